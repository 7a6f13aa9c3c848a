/* The section `bodies`. */
#include "expr/vector.h"
#include "study/model.h"

#define AT(member) offsetof(tp_body, member)

static const tp_field body_fields[] = {
    {"mass", TP_OPTIONAL, TP_NUMBER, AT(mass), "kg", .range = TP_POSITIVE},
    {.key = "inertia"},
    {"density", TP_OPTIONAL, TP_NUMBER, AT(density), "kg/m^3", .range = TP_POSITIVE},
    {"position", TP_DEFAULTED, TP_VECTOR, AT(position), .unit = "m"},
    {"velocity", TP_DEFAULTED, TP_VECTOR, AT(velocity), .unit = "m/s"},
    {"angle", TP_DEFAULTED, TP_NUMBER, AT(angle), "rad", .dimensions = 2, .instead = "orientation"},
    {"orientation", .dimensions = 3, .instead = "angle"},
    {"spin", TP_DEFAULTED, TP_AXIAL, AT(spin), .unit = "rad/s"},
    {.key = "fixed"},
    {.key = "prescribed"},
    {.key = "shapes"},
    {0}};

static const tp_field prescribed_fields[] = {
    {"x", TP_OPTIONAL, TP_NUMBER, AT(prescribed_position.at[0]), "m", .scope = TP_SCOPE_TIME},
    {"y", TP_OPTIONAL, TP_NUMBER, AT(prescribed_position.at[1]), "m", .scope = TP_SCOPE_TIME},
    {"z", TP_OPTIONAL, TP_NUMBER, AT(prescribed_position.at[2]), "m", .scope = TP_SCOPE_TIME, .dimensions = 3},
    {"angle", TP_OPTIONAL, TP_NUMBER, AT(prescribed_angle), "rad", .scope = TP_SCOPE_TIME, .dimensions = 2,
     .instead = "rotation"},
    {"rotation", .dimensions = 3, .instead = "angle"},
    {0}};

static const tp_expected moment = {"inertia", "kg*m^2", .range = TP_POSITIVE};

/* Sylvester's criterion. */
static tp_expr is_positive_definite(tp_mat m) {
    tp_expr zero = tp_like(m.row[0].at[0], 0);
    tp_vec cofactors = tp_cross(m.row[0], m.row[1]);
    return tp_and(tp_and(tp_gt(m.row[0].at[0], zero), tp_gt(cofactors.at[2], zero)),
                  tp_gt(tp_dot(cofactors, m.row[2]), zero));
}

/* The triangle inequality holds if the second moments of mass, trace / 2 - inertia, are not negative. A flat body has
 * one that is 0, so rounding is allowed for. */
static void demand_possible(tp_reader *r, tp_origin at, tp_mat *inertia) {
    tp_vec *row = inertia->row;
    tp_expr trace = tp_add(row[0].at[0], tp_add(row[1].at[1], row[2].at[2]));
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < i; j++) {
            if (row[i].at[j] == row[j].at[i]) continue;
            tp_demand(r, at, tp_le(tp_abs(tp_sub(row[i].at[j], row[j].at[i])), tp_scale(1e-9, trace)), NULL,
                      "inertia must be symmetric; compare row %d, column %d with row %d, column %d", j + 1, i + 1,
                      i + 1, j + 1);
            row[i].at[j] = row[j].at[i];
        }
    tp_mat scaled, second;
    for (int i = 0; i < 3; i++) {
        scaled.row[i] = tp_vec_scale(tp_inverse(trace), row[i]);
        second.row[i] = tp_vec_neg(scaled.row[i]);
        second.row[i].at[i] = tp_offset(second.row[i].at[i], 0.5 + 1e-6);
    }
    tp_demand(r, at, is_positive_definite(scaled), NULL,
              "inertia must be positive definite; its products of inertia are too large");
    tp_demand(r, at, is_positive_definite(second), NULL,
              "inertia must keep the triangle inequality: no principal moment is above the sum of the other two");
}

static tp_mat read_inertia(tp_reader *r, tp_yaml node) {
    static const char example[] = "[Ixx, Iyy, Izz], or three rows of three";
    tp_vec zero = tp_vec_zero(r->graph);
    tp_mat inertia = {{zero, zero, zero}};
    bool planar = r->plan->model.dimensions == 2;
    if (planar || node->kind != TP_YAML_LIST) {
        tp_expr value = tp_read_number(r, node, moment);
        for (int i = planar ? 2 : 0; i < 3; i++) inertia.row[i].at[i] = value;
        return inertia;
    }
    tp_expect_list(r, node, "inertia", 3, example);
    bool full = node->items[0]->kind == TP_YAML_LIST;
    for (int i = 0; i < 3; i++) {
        if (full) inertia.row[i] = tp_read_vector(r, node->items[i], (tp_expected){moment.key, .unit = moment.unit});
        inertia.row[i].at[i] = tp_read_number(r, full ? node->items[i]->items[i] : node->items[i], moment);
    }
    demand_possible(r, node->origin, &inertia);
    return inertia;
}

void tp_read_orientation(tp_reader *r, tp_yaml node, tp_expr quaternion[4]) {
    for (int i = 0; i < 4; i++) quaternion[i] = tp_constant(r->graph, i == 0);
    if (!node) return;
    if (node->kind == TP_YAML_MAP) {
        tp_axis_angle turn = tp_read_turn(r, node, "orientation", TP_SCOPE_ROW);
        tp_expr half = tp_scale(0.5, turn.angle);
        quaternion[0] = tp_cos(half);
        for (int i = 0; i < 3; i++) quaternion[i + 1] = tp_mul(tp_sin(half), turn.axis.at[i]);
        return;
    }
    tp_expect_list(r, node, "orientation", 4, "the quaternion [w, x, y, z]; or write {axis: [0, 0, 1], angle: 30 deg}");
    for (int i = 0; i < 4; i++)
        quaternion[i] = tp_read_number(r, node->items[i], (tp_expected){"orientation", .unit = "1"});
    tp_normalise(r, node, "orientation", quaternion, 4);
}

static void report_overruled(tp_reader *r, tp_yaml map, const tp_body *body) {
    static const char why[] = "a prescribed coordinate takes it from its expression, at t = 0 too";
    for (int i = 0; i < 3; i++) {
        if (!body->prescribed_position.at[i]) continue;
        if (!tp_is_value(body->position.at[i], 0)) tp_note_unused(r, tp_get(map, "position")->origin, "position", why);
        if (!tp_is_value(body->velocity.at[i], 0))
            tp_warn(r, tp_get(map, "velocity")->origin, "the velocity along %c is not used: %s", 'x' + i, why);
    }
    if (!body->prescribed_angle) return;
    if (!tp_is_value(body->angle, 0)) tp_note_unused(r, tp_get(map, "angle")->origin, "angle", why);
    if (!tp_vec_is_zero(body->spin)) tp_warn(r, tp_get(map, "spin")->origin, "the spin is not used: %s", why);
}

static void read_prescribed(tp_reader *r, tp_yaml map, tp_body *body) {
    tp_yaml prescribed = tp_get(map, "prescribed"), rotation = tp_get(prescribed, "rotation");
    body->prescribed_axis = tp_vec_constant(r->graph, 0, 0, 1);
    if (!prescribed) return;
    if (body->fixed)
        TP_REJECT(r, prescribed->origin,
                  "a fixed body cannot be 'prescribed'; remove 'fixed', and prescribe all of its "
                  "coordinates");
    tp_read_fields(r, prescribed, "'prescribed'", prescribed_fields, NULL, body);
    if (rotation) {
        tp_axis_angle turn = tp_read_turn(r, rotation, "rotation", TP_SCOPE_TIME);
        body->prescribed_axis = turn.axis;
        body->prescribed_angle = turn.angle;
    }
    report_overruled(r, map, body);
}

static void check_fixed(tp_reader *r, tp_yaml map, const tp_body *body) {
    const char *key = !tp_vec_is_zero(body->velocity) ? "velocity" : !tp_vec_is_zero(body->spin) ? "spin" : NULL;
    if (key)
        TP_REJECT(r, tp_get(map, key)->origin,
                  "a fixed body cannot have a %s; to drive it, replace 'fixed' with 'prescribed', as in {x: 0.1 * t}",
                  key);
}

static void check_free(tp_reader *r, const tp_body *body) {
    bool planar = r->plan->model.dimensions == 2;
    for (int i = 0; i < r->plan->model.dimensions; i++)
        if (!body->mass && !body->prescribed_position.at[i])
            TP_REJECT(r, body->origin,
                      "it is free to move along %c, so it needs a 'mass'; or write 'fixed: true', or "
                      "prescribe %c",
                      'x' + i, 'x' + i);
    if (!body->inertia.row[2].at[2] && !body->prescribed_angle)
        TP_REJECT(r, body->origin, "it is free to turn, so it needs an 'inertia'; or hold it with prescribed: {%s}",
                  planar ? "angle: 0" : "rotation: {axis: [0, 0, 1], angle: 0}");
}

static void read_body(tp_reader *r, const tp_entry *entry, tp_body *body) {
    tp_yaml map = entry->value;
    *body = (tp_body){.name = entry->name, .origin = entry->origin, .centre = tp_vec_zero(r->graph)};
    tp_read_fields(r, map, r->subject, body_fields, NULL, body);
    body->fixed = tp_read_flag(r, tp_get(map, "fixed"), "fixed");
    if (tp_get(map, "inertia")) body->inertia = read_inertia(r, tp_get(map, "inertia"));
    tp_read_orientation(r, tp_get(map, "orientation"), body->orientation);
    read_prescribed(r, map, body);
    if (body->fixed)
        check_fixed(r, map, body);
    else if (!body->density)
        check_free(r, body);
}

/* In the analysis `equilibrium`, a body stays as it is at t = 0. */
static void hold_still(tp_reader *r, tp_body *body) {
    body->velocity = body->spin = tp_vec_zero(r->graph);
    for (int k = 0; k < 3; k++) body->prescribed_position.at[k] = tp_at_time_zero(r, body->prescribed_position.at[k]);
    body->prescribed_angle = tp_at_time_zero(r, body->prescribed_angle);
}

void tp_read_bodies(tp_reader *r, tp_yaml section) {
    tp_entries entries = tp_read_entries(r, section, "bodies");
    if (!entries.count) tp_reject(r, section->origin, "'bodies' is empty; add one, as in ball: {mass: 1, inertia: 1}");
    tp_body *bodies = TP_KEEP(r, tp_body, entries.count);
    r->plan->model.bodies = bodies;
    r->plan->model.n_bodies = entries.count;
    for (int i = 0; i < entries.count; i++) {
        tp_item *item = tp_declare(r, &entries.at[i], TP_OF_BODY, i);
        read_body(r, &entries.at[i], &bodies[i]);
        tp_read_shapes(r, tp_get(entries.at[i].value, "shapes"), bodies[i].name, item);
        if (bodies[i].density) tp_weigh_shapes(r, entries.at[i].value, item, &bodies[i]);
        if (r->plan->analysis.is_static) hold_still(r, &bodies[i]);
    }
}
