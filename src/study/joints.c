/* The section `joints`. */
#include "expr/vector.h"
#include "study/model.h"

#include <string.h>

/* The axes of a universal joint are square if their cosine is below this, as they are when typed to three digits. */
static const double SQUARE = 2e-3;

#define AT(presence)                                                                                                   \
    { "at", presence, TP_VECTOR, offsetof(tp_joint, at), .unit = "m" }
#define AXIS(only)                                                                                                     \
    { "axis", TP_REQUIRED, TP_DIRECTION, offsetof(tp_joint, axis), .dimensions = (only) }
#define INNER_PARTS                                                                                                    \
    {.key = "drive"}, {.key = "limits"}, { .key = "friction" }

static const tp_field common_fields[] = {{.key = "type"}, {"between", .presence = TP_REQUIRED}, {0}};
static const tp_field hinge_fields[] = {AT(TP_REQUIRED), AXIS(3), INNER_PARTS, {0}};
static const tp_field slider_fields[] = {AT(TP_REQUIRED), AXIS(0), INNER_PARTS, {0}};
static const tp_field ball_fields[] = {AT(TP_REQUIRED), {0}};
static const tp_field cross_fields[] = {AT(TP_REQUIRED), {"axes", .presence = TP_REQUIRED}, {0}};
static const tp_field weld_fields[] = {AT(TP_OPTIONAL), {0}};
static const tp_field rod_fields[] = {{.key = "at"}, {0}};
static const tp_field coupling_fields[] = {
    {"ratio", .presence = TP_REQUIRED}, {.key = "backlash"}, {.key = "restitution"}, {.key = "stiffness"}, {0}};

static void read_two_vectors(tp_reader *r, tp_yaml list, tp_expected expected, const char *what, tp_vec both[2]) {
    if (list->kind != TP_YAML_LIST || list->count != 2 || list->items[0]->kind != TP_YAML_LIST)
        TP_REJECT(r, list->origin, "'%s' is %s on each body, as in %s", expected.key, what,
                  r->plan->model.dimensions == 2 ? "[[0, 1], [1, 0]]" : "[[0, 1, 0], [0, 0, 1]]");
    for (int side = 0; side < 2; side++) both[side] = tp_read_vector(r, list->items[side], expected);
}

static void finish_universal(tp_reader *r, tp_yaml map, void *target) {
    tp_vec *axis = ((tp_joint *)target)->axis;
    tp_yaml axes = tp_get(map, "axes");
    read_two_vectors(r, axes, (tp_expected){.key = "axes"}, "a direction", axis);
    for (int side = 0; side < 2; side++) tp_normalise(r, axes->items[side], "axes", axis[side].at, 3);
    tp_expr cosine = tp_dot(axis[0], axis[1]);
    tp_demand(r, axes->origin, tp_le(tp_abs(cosine), tp_like(cosine, SQUARE)), NULL,
              "its 'axes' must be at right angles: they are the arms of its cross, and not the shafts");
}

/* Of mass, at t = 0. */
static tp_vec centre_of(tp_reader *r, int index) {
    const tp_body *body = &r->plan->model.bodies[index];
    tp_vec centre = body->position;
    for (int k = 0; k < 3; k++)
        if (body->prescribed_position.at[k]) centre.at[k] = tp_at_time_zero(r, body->prescribed_position.at[k]);
    return centre;
}

static void finish_weld(tp_reader *r, tp_yaml map, void *target) {
    tp_joint *joint = target;
    if (!tp_get(map, "at")) joint->at[0] = joint->at[1] = centre_of(r, joint->body[0]);
}

static void finish_rod(tp_reader *r, tp_yaml map, void *target) {
    tp_joint *joint = target;
    tp_yaml at = tp_get(map, "at");
    for (int side = 0; side < 2; side++) joint->at[side] = centre_of(r, joint->body[side]);
    if (at) read_two_vectors(r, at, (tp_expected){"at", .unit = "m"}, "a point", joint->at);
    tp_expr length = tp_norm(tp_vec_sub(joint->at[0], joint->at[1]));
    tp_demand(r, (at ? at : map)->origin, tp_gt(length, tp_like(length, 0)), NULL,
              "a rod's ends must be apart; its 'at' has both in the world's coordinates");
}

#define TYPE(shift, turn) (4 * (shift) + (turn))
static const tp_kind joint_kinds[] = {
    {"revolute", TYPE(TP_AT_POINT, TP_ABOUT_AXIS), .fields = hinge_fields},
    {"prismatic", TYPE(TP_ON_LINE, TP_NO_TURN), .fields = slider_fields},
    {"cylindrical", TYPE(TP_ON_LINE, TP_ABOUT_AXIS), 3, slider_fields, .instead = "prismatic"},
    {"ball", TYPE(TP_AT_POINT, TP_ANY_TURN), 3, ball_fields, .instead = "revolute"},
    {"universal", TYPE(TP_AT_POINT, TP_ABOUT_CROSS), 3, cross_fields, finish_universal, .instead = "revolute"},
    {"weld", TYPE(TP_AT_POINT, TP_NO_TURN), .fields = weld_fields, .finish = finish_weld},
    {"rod", TYPE(TP_AT_DISTANCE, TP_ANY_TURN), .fields = rod_fields, .finish = finish_rod},
    {"coupling", TYPE(TP_ANY_SHIFT, TP_ANY_TURN), .fields = coupling_fields},
    {0}};

static void read_joint(tp_reader *r, const tp_entry *entry, tp_joint *joint) {
    const tp_kind *kind = tp_read_kind(r, entry->value, joint_kinds);
    *joint = (tp_joint){
        entry->name,  entry->origin, kind->code / 4, kind->code % 4, .axis = {tp_vec_constant(r->graph, 0, 0, 1)},
        .driver = -1, .stops = -1,   .brake = -1,    .shoe = -1};
    joint->is_angular = joint->turn == TP_ABOUT_AXIS;
    tp_read_fields(r, entry->value, TP_TEXT(r, "a %s joint", kind->name), common_fields, kind->fields, joint);
    joint->at[1] = joint->at[0];
    joint->axis[1] = joint->axis[0];
    if (joint->shift != TP_ANY_SHIFT) tp_read_between(r, entry->value, joint->body);
    if (kind->finish) kind->finish(r, entry->value, joint);
}

/* Once every joint has been read. */
static void couple(tp_reader *r, tp_yaml map, tp_joint *coupling) {
    tp_yaml list = tp_get(map, "between"), ratio = tp_get(map, "ratio");
    bool is_angular[2];
    tp_expect_list(r, list, "between", 2, "[one_joint, another]");
    for (int k = 0; k < 2; k++) {
        coupling->coupled[k] = tp_read_item(r, list->items[k], "between", TP_OF_JOINT);
        const tp_joint *joint = &r->plan->model.joints[coupling->coupled[k]];
        if (joint->turn != TP_ABOUT_AXIS && joint->shift != TP_ON_LINE)
            TP_REJECT(
                r, list->items[k]->origin,
                "the joint '%s' has no angle or position to couple; name a revolute, prismatic or cylindrical one",
                joint->name);
        int side = !tp_may_move_freely(&r->plan->model, joint->body[0]);
        coupling->body[k] = joint->body[side];
        coupling->at[k] = joint->at[side];
        is_angular[k] = joint->is_angular;
    }
    if (coupling->coupled[0] == coupling->coupled[1])
        TP_REJECT(r, list->origin, "'between' names '%s' twice; name two joints", list->items[0]->text);
    const char *unit = is_angular[0] == is_angular[1] ? "1" : is_angular[0] ? "rad/m" : "m/rad";
    coupling->is_angular = is_angular[0];
    coupling->ratio = tp_read_number(r, ratio, (tp_expected){"ratio", .unit = unit});
    tp_demand(r, ratio->origin, tp_ne(coupling->ratio, tp_like(coupling->ratio, 0)), NULL,
              "ratio must not be 0; to hold a joint, give it 'drive: 0'");
}

static void *with_room(tp_reader *r, const void *items, int count, int more, size_t size) {
    void *room = tp_granted(r, tp_arena_take(r->kept, (size_t)count + (size_t)more, size));
    return count ? memcpy(room, items, (size_t)count * size) : room;
}

void tp_read_joints(tp_reader *r, tp_yaml section) {
    tp_model *model = &r->plan->model;
    tp_entries entries = tp_read_entries(r, section, "joints");
    tp_joint *joints = TP_KEEP(r, tp_joint, entries.count);
    const char **subjects = TP_SCRATCH(r, const char *, entries.count);
    for (int i = 0; i < entries.count; i++) {
        tp_declare(r, &entries.at[i], TP_OF_JOINT, i);
        subjects[i] = r->subject;
        read_joint(r, &entries.at[i], &joints[i]);
    }
    model->joints = joints;
    model->n_joints = entries.count;
    if (!entries.count) return;
    tp_body *bodies = with_room(r, model->bodies, model->n_bodies, 2 * entries.count, sizeof *bodies);
    tp_contact *contacts =
        with_room(r, model->contacts, model->n_contacts + model->n_inner_contacts, 2 * entries.count, sizeof *contacts);
    model->bodies = bodies;
    model->contacts = contacts;
    for (int i = 0; i < entries.count; i++) {
        r->subject = subjects[i];
        if (joints[i].shift == TP_ANY_SHIFT) couple(r, entries.at[i].value, &joints[i]);
        tp_read_inner_parts(r, entries.at[i].value, &joints[i], bodies, contacts);
    }
}
