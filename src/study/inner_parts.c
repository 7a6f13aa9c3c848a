/* A joint's `drive`, `limits` and `friction`, a coupling's `backlash`, and a contact's resistance: the bodies and
 * contacts that they are made of. mechanics/stops.c and resistance.c tell how they work. */
#include "expr/vector.h"
#include "study/model.h"

/* In `penalty`, a joint that friction holds gives by about this angle, or this share of its body's length. */
static const double BRAKE_GIVE = 1e-6;
/* A drive that starts within this of 0 does so but for rounding [m or rad]. */
static const double DRIVE_ROUNDING = 1e-12;

typedef struct reading {
    tp_reader *r;
    tp_joint *joint;
    tp_body *bodies;
    tp_contact *contacts;
    /* Those of the body that the joint moves. Inner parts take them, so as to change no scale of the scene. */
    tp_expr mass, length;
    const char *unit; /* of the coordinate */
} reading;

static void find_scales(reading *in, const int bodies[2]) {
    const tp_model *model = &in->r->plan->model;
    const tp_body *body = &model->bodies[bodies[!tp_may_move_freely(model, bodies[0])]];
    const tp_vec *row = body->inertia.row;
    tp_expr one = tp_constant(in->r->graph, 1);
    tp_expr inertia = row[2].at[2] ? tp_max(row[0].at[0], tp_max(row[1].at[1], row[2].at[2])) : NULL;
    in->mass = body->mass ? body->mass : inertia ? inertia : one;
    in->length = body->mass && inertia ? tp_sqrt(tp_div(inertia, body->mass)) : one;
}

/* It moves along x alone: as prescribed, or freely if that is NULL. */
static int add_body(const reading *in, tp_expr x) {
    tp_model *model = &in->r->plan->model;
    tp_vec none = tp_vec_zero(in->r->graph);
    tp_expr zero = none.at[0];
    int index = model->n_bodies + model->n_inner_bodies++;
    tp_body *body = &in->bodies[index];
    *body = (tp_body){in->joint->name,
                      in->joint->origin,
                      .mass = in->mass,
                      .inertia = {{none, none, none}},
                      .centre = none,
                      .position = none,
                      .velocity = none,
                      .spin = none,
                      .angle = zero,
                      .orientation = {tp_like(zero, 1), zero, zero, zero},
                      .prescribed_position = {{x, zero, model->dimensions == 3 ? zero : NULL}},
                      .prescribed_angle = zero,
                      .prescribed_axis = tp_vec_constant(in->r->graph, 0, 0, 1)};
    for (int k = model->dimensions == 2 ? 2 : 0; k < 3; k++)
        body->inertia.row[k].at[k] = tp_mul(in->mass, tp_square(in->length));
    return index;
}

static int add_contact(const reading *in, const char *key, tp_origin origin) {
    tp_model *model = &in->r->plan->model;
    int index = model->n_contacts + model->n_inner_contacts++;
    in->contacts[index] = (tp_contact){TP_KEEP_TEXT(in->r, "%s.%s", in->joint->name, key), origin,
                                       .friction.coulomb = tp_like(in->mass, 0), .exponent = tp_like(in->mass, 1)};
    return index;
}

static void read_drive(const reading *in, tp_yaml node) {
    tp_reader *r = in->r;
    tp_expr drive = tp_read_number(r, node, (tp_expected){"drive", in->unit, .scope = TP_SCOPE_TIME});
    tp_expr first = tp_at_time_zero(r, drive);
    tp_demand(r, node->origin, tp_le(tp_abs(first), tp_like(first, DRIVE_ROUNDING)), first,
              "drive must be 0 at t = 0, since a joint's %s is measured from the given pose",
              in->joint->is_angular ? "angle" : "position");
    in->joint->driver = add_body(in, tp_mul(in->joint->lever, r->plan->analysis.is_static ? first : drive));
}

/* `map` has the stops' restitution and stiffness. */
static void add_stops(const reading *in, tp_yaml map, const char *key) {
    tp_reader *r = in->r;
    tp_contact *stops = &in->contacts[in->joint->stops = add_contact(in, key, map->origin)];
    tp_yaml restitution = tp_get(map, "restitution"), stiffness = tp_get(map, "stiffness");
    if (r->plan->analysis.is_static) stops->damping = restitution ? NULL : tp_constant(r->graph, 0);
    if (r->plan->analysis.type == TP_ANALYSIS_PENALTY && (!stiffness || !(restitution || stops->damping)))
        TP_REJECT(r, map->origin, "with '%s', this analysis needs a '%s'; the analysis 'rigid' needs none", key,
                  stiffness ? "restitution" : "stiffness");
    if (restitution)
        stops->restitution = tp_read_number(r, restitution, (tp_expected){"restitution", "1", .range = TP_FRACTION});
    if (stiffness) {
        tp_expected expected = {"stiffness", in->joint->is_angular ? "N*m/rad" : "N/m", .range = TP_POSITIVE};
        stops->stiffness = tp_div(tp_read_number(r, stiffness, expected), tp_square(in->joint->lever));
    }
    tp_check_contact_law(r, map, stops);
}

static void read_limits(const reading *in, tp_yaml map) {
    tp_reader *r = in->r;
    tp_joint *joint = in->joint;
    const tp_field fields[] = {{"min", TP_OPTIONAL, TP_NUMBER, offsetof(tp_joint, min), .unit = in->unit},
                               {"max", TP_OPTIONAL, TP_NUMBER, offsetof(tp_joint, max), .unit = in->unit},
                               {.key = "restitution"},
                               {.key = "stiffness"},
                               {0}};
    static const char from_start[] = "since it is measured from the given pose";
    tp_read_fields(r, map, "'limits'", fields, NULL, joint);
    tp_expr zero = tp_constant(r->graph, 0);
    if (!joint->min && !joint->max) TP_REJECT(r, map->origin, "'limits' needs a 'min' or a 'max'");
    if (joint->min && joint->max)
        tp_demand(r, map->origin, tp_lt(joint->min, joint->max), NULL, "min must be below max");
    if (joint->min)
        tp_demand(r, tp_get(map, "min")->origin, tp_le(joint->min, zero), joint->min, "min must not be above 0, %s",
                  from_start);
    if (joint->max)
        tp_demand(r, tp_get(map, "max")->origin, tp_ge(joint->max, zero), joint->max, "max must not be below 0, %s",
                  from_start);
    add_stops(in, map, "limits");
}

static void read_backlash(const reading *in, tp_yaml map) {
    tp_yaml node = tp_get(map, "backlash");
    tp_expr play =
        node ? tp_read_number(in->r, node, (tp_expected){"backlash", in->unit, .range = TP_NOT_NEGATIVE}) : NULL;
    if (play && !tp_is_value(play, 0)) {
        in->joint->max = tp_scale(0.5, play);
        in->joint->min = tp_neg(in->joint->max);
        add_stops(in, map, "backlash");
        return;
    }
    for (const char *const *key = (const char *const[]){"restitution", "stiffness", NULL}; *key; key++)
        if (tp_get(map, *key)) tp_note_unused(in->r, tp_get(map, *key)->origin, *key, "the coupling has no backlash");
}

/* The coefficient is 1. In a row without friction it is 0, and the brake stays pressed. */
static void read_friction(const reading *in, tp_yaml node) {
    tp_reader *r = in->r;
    tp_joint *joint = in->joint;
    tp_expr most =
        tp_read_number(r, node, (tp_expected){"friction", joint->is_angular ? "N*m" : "N", .range = TP_NOT_NEGATIVE});
    if (tp_is_value(most, 0)) return;
    tp_expr zero = tp_like(most, 0), rubs = tp_gt(most, zero);
    tp_contact *brake = &in->contacts[joint->brake = add_contact(in, "friction", node->origin)];
    brake->friction.coulomb = tp_number(rubs);
    joint->pressing = tp_select(rubs, tp_div(most, joint->lever), tp_mul(in->mass, in->length));
    if (r->plan->analysis.type != TP_ANALYSIS_PENALTY) {
        brake->restitution = zero;
        joint->shoe = add_body(in, NULL);
        return;
    }
    tp_expr give = tp_scale(BRAKE_GIVE, in->length);
    brake->stiffness = tp_div(joint->pressing, give);
    /* About critical, for the body on its own. */
    brake->damping = tp_scale(2, tp_sqrt(tp_div(in->mass, tp_mul(joint->pressing, give))));
}

void tp_read_inner_parts(tp_reader *r, tp_yaml map, tp_joint *joint, tp_body *bodies, tp_contact *contacts) {
    reading in = {r, joint, bodies, contacts, .unit = joint->is_angular ? "rad" : "m"};
    for (const char *const *key = (const char *const[]){"drive", "limits", "friction", "backlash", NULL}; *key; key++) {
        if (!tp_get(map, *key)) continue;
        if (r->plan->analysis.type == TP_ANALYSIS_ASSEMBLY)
            TP_REJECT(r, tp_get(map, *key)->origin,
                      "the analysis 'assembly' takes no '%s'; remove it, or use the analysis 'rigid'", *key);
        find_scales(&in, joint->body);
        joint->lever = joint->is_angular ? in.length : tp_like(in.length, 1);
    }
    if (tp_get(map, "drive")) read_drive(&in, tp_get(map, "drive"));
    if (tp_get(map, "limits")) read_limits(&in, tp_get(map, "limits"));
    if (tp_get(map, "friction")) read_friction(&in, tp_get(map, "friction"));
    if (tp_is_coupling(joint)) read_backlash(&in, map);
}

void tp_read_resistances(tp_reader *r, tp_yaml map, tp_contact *contacts, int index) {
    static const char *const keys[] = {
        [TP_RESISTS_ROLLING] = "rolling_resistance", [TP_RESISTS_SPIN] = "spin_resistance"};
    tp_model *model = &r->plan->model;
    tp_contact *leader = &contacts[index];
    for (tp_resistance kind = TP_RESISTS_ROLLING; kind <= TP_RESISTS_SPIN; kind++) {
        tp_yaml node = tp_get(map, keys[kind]);
        tp_expr arm = node ? tp_read_number(r, node, (tp_expected){keys[kind], "m", .range = TP_NOT_NEGATIVE}) : NULL;
        if (!arm || tp_is_value(arm, 0) || !leader->n_pairs) continue;
        if (r->plan->analysis.type == TP_ANALYSIS_ASSEMBLY)
            TP_REJECT(r, node->origin, "the analysis 'assembly' takes no '%s'; remove it, or use the analysis 'rigid'",
                      keys[kind]);
        reading in = {.r = r};
        find_scales(&in, (int[]){r->shapes[leader->pairs->shape[0]].body, r->shapes[leader->pairs->shape[1]].body});
        tp_contact *inner = &contacts[model->n_contacts + model->n_inner_contacts++];
        *inner = *leader;
        inner->origin = node->origin;
        inner->n_pairs = 0;
        inner->friction = (tp_friction){.coulomb = tp_div(arm, in.length)};
        inner->slip_velocity = NULL;
        inner->resists = kind;
        inner->leader = index;
        inner->lever = in.length;
        leader->is_resisted = true;
    }
}
