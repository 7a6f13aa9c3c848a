/* The section `forces`. */
#include "expr/vector.h"
#include "study/model.h"

#define AT(member) offsetof(tp_force, member)
#define NEEDS(key)                                                                                                     \
    { key, .presence = TP_REQUIRED }
#define SPRING(stiffness_unit, damping_unit)                                                                           \
    {"stiffness", TP_REQUIRED, TP_NUMBER, AT(stiffness), stiffness_unit, .range = TP_NOT_NEGATIVE}, {                  \
        "damping", TP_DEFAULTED, TP_NUMBER, AT(damping), damping_unit, .range = TP_NOT_NEGATIVE                        \
    }
#define SHAFT                                                                                                          \
    {"between", TP_REQUIRED, .dimensions = 2, .instead = "joint"}, {                                                   \
        "joint", TP_REQUIRED, .dimensions = 3, .instead = "between"                                                    \
    }
#define BUSHING(member, presence, form, unit)                                                                          \
    { #member, presence, form, AT(bushing.member), unit, .range = TP_NOT_NEGATIVE }
#define FRICTION(key, member, unit, range, value)                                                                      \
    { key, TP_DEFAULTED, TP_NUMBER, AT(friction.member), unit, range, .fallback = (value) }

static const tp_field type_field[] = {{.key = "type"}, {0}};
static const tp_field force_fields[] = {NEEDS("body"),
                                        {"value", TP_REQUIRED, TP_VECTOR, AT(value), "N", .scope = TP_SCOPE_MOTION},
                                        {"at", TP_DEFAULTED, TP_VECTOR, AT(at[0]), .unit = "m"},
                                        {0}};
static const tp_field torque_fields[] = {
    NEEDS("body"), {"value", TP_REQUIRED, TP_AXIAL, AT(value), "N*m", .scope = TP_SCOPE_MOTION}, {0}};
static const tp_field spring_fields[] = {NEEDS("between"),
                                         {.key = "at"},
                                         SPRING("N/m", "N*s/m"),
                                         {"length", TP_OPTIONAL, TP_NUMBER, AT(slack), "m", .range = TP_NOT_NEGATIVE},
                                         {0}};
static const tp_field bushing_fields[] = {NEEDS("between"),
                                          {"at", TP_REQUIRED, TP_VECTOR, AT(at[0]), .unit = "m"},
                                          BUSHING(stiffness, TP_REQUIRED, TP_VECTOR, "N/m"),
                                          BUSHING(damping, TP_DEFAULTED, TP_VECTOR, "N*s/m"),
                                          BUSHING(rotational_stiffness, TP_DEFAULTED, TP_AXIAL, "N*m/rad"),
                                          BUSHING(rotational_damping, TP_DEFAULTED, TP_AXIAL, "N*m*s/rad"),
                                          {0}};
static const tp_field torsion_fields[] = {
    SHAFT, SPRING("N*m/rad", "N*m*s/rad"), {"angle", TP_OPTIONAL, TP_NUMBER, AT(slack), .unit = "rad"}, {0}};
static const tp_field friction_fields[] = {
    SHAFT,
    FRICTION("breakaway_torque", breakaway, "N*m", TP_NOT_NEGATIVE, 25),
    FRICTION("breakaway_velocity", breakaway_velocity, "rad/s", TP_POSITIVE, 0.1),
    FRICTION("coulomb_torque", coulomb, "N*m", TP_NOT_NEGATIVE, 20),
    FRICTION("viscous", viscous, "N*m*s/rad", TP_NOT_NEGATIVE, 0.001),
    {0}};

static void finish_spring(tp_reader *r, tp_yaml map, void *target) {
    tp_force *force = target;
    tp_yaml at = tp_get(map, "at");
    if (!at) return;
    if (at->kind != TP_YAML_LIST || at->count != 2 || at->items[0]->kind != TP_YAML_LIST)
        TP_REJECT(r, at->origin, "a spring's 'at' is a point on each body, as in [[0, 1], [0, 0]]");
    for (int side = 0; side < 2; side++)
        force->at[side] = tp_read_vector(r, at->items[side], (tp_expected){"at", .unit = "m"});
}

/* The defaults describe one particular shaft, so a torque of the study's own sets the others aside. */
static void finish_friction(tp_reader *r, tp_yaml map, void *target) {
    tp_friction *friction = &((tp_force *)target)->friction;
    tp_yaml breakaway = tp_get(map, "breakaway_torque"), coulomb = tp_get(map, "coulomb_torque");
    if (!breakaway && !coulomb) return;
    if (!tp_get(map, "viscous")) friction->viscous = tp_constant(r->graph, 0);
    if (!breakaway)
        friction->breakaway = friction->coulomb;
    else if (!coulomb)
        friction->coulomb = friction->breakaway;
    else
        tp_demand(r, breakaway->origin, tp_ge(friction->breakaway, friction->coulomb), friction->breakaway,
                  "breakaway_torque must not be below coulomb_torque");
}

static const tp_kind force_kinds[] = {
    {"force", TP_FORCE_FORCE, .fields = force_fields},
    {"torque", TP_FORCE_TORQUE, .fields = torque_fields},
    {"spring", TP_FORCE_SPRING, .fields = spring_fields, .finish = finish_spring},
    {"bushing", TP_FORCE_BUSHING, .fields = bushing_fields},
    {"torsion-spring", TP_FORCE_TORSION_SPRING, .fields = torsion_fields},
    {"rotational-friction", TP_FORCE_ROTATIONAL_FRICTION, .fields = friction_fields, .finish = finish_friction},
    {0}};

static void read_attachment(tp_reader *r, tp_yaml map, tp_force *force) {
    tp_yaml body = tp_get(map, "body"), joint = tp_get(map, "joint");
    if (body) {
        force->body[0] = tp_read_item(r, body, "body", TP_OF_BODY);
    } else if (joint) {
        force->joint = tp_read_item(r, joint, "joint", TP_OF_JOINT);
        const tp_joint *hinge = &r->plan->model.joints[force->joint];
        if (hinge->turn != TP_ABOUT_AXIS)
            TP_REJECT(r, joint->origin, "the joint '%s' has no axis to act about; name a revolute or cylindrical joint",
                      hinge->name);
        for (int side = 0; side < 2; side++) force->body[side] = hinge->body[side];
    } else {
        tp_read_between(r, map, force->body);
    }
}

/* A point on a body is given in the frame of its shapes. */
static void measure_from_centres(tp_reader *r, tp_yaml map, tp_force *force) {
    if (!tp_get(map, "at") || force->type == TP_FORCE_BUSHING) return;
    for (int side = 0; side < 2 && force->body[side] >= 0; side++)
        force->at[side] = tp_vec_sub(force->at[side], r->plan->model.bodies[force->body[side]].centre);
}

void tp_read_forces(tp_reader *r, tp_yaml section) {
    tp_entries entries = tp_read_entries(r, section, "forces");
    tp_force *forces = TP_KEEP(r, tp_force, entries.count);
    tp_vec origin = tp_vec_zero(r->graph);
    for (int i = 0; i < entries.count; i++) {
        const tp_entry *entry = &entries.at[i];
        tp_declare(r, entry, TP_OF_FORCE, i);
        const tp_kind *kind = tp_read_kind(r, entry->value, force_kinds);
        forces[i] = (tp_force){entry->name, entry->origin, kind->code, {-1, -1}, .joint = -1, .at = {origin, origin}};
        tp_read_fields(r, entry->value, tp_kind_noun(r, kind), type_field, kind->fields, &forces[i]);
        read_attachment(r, entry->value, &forces[i]);
        if (kind->finish) kind->finish(r, entry->value, &forces[i]);
        measure_from_centres(r, entry->value, &forces[i]);
    }
    r->plan->model.forces = forces;
    r->plan->model.n_forces = entries.count;
}
