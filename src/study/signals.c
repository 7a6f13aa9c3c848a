#include "study/signals.h"

#include "study/model.h"

#include <string.h>

/* What a study must be for a signal to exist. */
typedef enum need {
    ALWAYS,
    PLANAR,
    SPATIAL,
    PENALTY,
    IMPULSIVE,
    RIGID,
    JAMMING,
    ASSEMBLY,
    FINGER,
    DRIVEN,
    /* Of a joint. */
    JOINS,
    COUPLES,
    TURNS,
    SLIDES,
    MOVES,
    EXERTS,
    ANGULAR,
    LINEAR
} need;

typedef struct signal_row {
    const char *name, *unit;
    tp_quantity quantity;
    int component;
    need needs[2];
    unsigned force_types; /* a bit for each that has it; 0 for all */
} signal_row;

#define ONE(name, unit, quantity, ...)                                                                                 \
    {                                                                                                                  \
        name, unit, TP_SIGNAL_##quantity, .needs = { __VA_ARGS__ }                                                     \
    }
#define PART(name, unit, quantity, part, ...)                                                                          \
    {                                                                                                                  \
        name, unit, TP_SIGNAL_##quantity, part, .needs = { __VA_ARGS__ }                                               \
    }
/* A vector's parts; a planar model has no z. */
#define VECTOR(prefix, unit, quantity, need)                                                                           \
    PART(prefix "x", unit, quantity, 0, need), PART(prefix "y", unit, quantity, 1, need),                              \
        PART(prefix "z", unit, quantity, 2, need, SPATIAL)
#define OF_FORCES(types, name, unit, quantity, part, need)                                                             \
    { name, unit, TP_SIGNAL_##quantity, part, {need}, types }

static const signal_row of_bodies[] = {VECTOR("", "m", POSITION, ALWAYS),
                                       PART("angle", "rad", ANGLE, 2, PLANAR),
                                       PART("qw", "1", QUATERNION, 0, SPATIAL),
                                       PART("qx", "1", QUATERNION, 1, SPATIAL),
                                       PART("qy", "1", QUATERNION, 2, SPATIAL),
                                       PART("qz", "1", QUATERNION, 3, SPATIAL),
                                       ONE("tilt", "rad", TILT, SPATIAL),
                                       VECTOR("v", "m/s", VELOCITY, ALWAYS),
                                       PART("spin", "rad/s", SPIN, 2, PLANAR),
                                       VECTOR("w", "rad/s", SPIN, SPATIAL),
                                       VECTOR("l", "kg*m^2/s", ANGULAR_MOMENTUM, SPATIAL),
                                       VECTOR("a", "m/s^2", ACCELERATION, ALWAYS),
                                       PART("alpha", "rad/s^2", ALPHA, 2, PLANAR),
                                       VECTOR("drive_f", "N", DRIVE_FORCE, DRIVEN),
                                       PART("drive_torque", "N*m", DRIVE_TORQUE, 2, DRIVEN, PLANAR),
                                       PART("drive_tx", "N*m", DRIVE_TORQUE, 0, DRIVEN, SPATIAL),
                                       PART("drive_ty", "N*m", DRIVE_TORQUE, 1, DRIVEN, SPATIAL),
                                       PART("drive_tz", "N*m", DRIVE_TORQUE, 2, DRIVEN, SPATIAL),
                                       {0}};
static const signal_row of_shapes[] = {VECTOR("", "m", POSITION, ALWAYS), {0}};
static const signal_row of_contacts[] = {ONE("gap", "m", GAP, ALWAYS),
                                         ONE("depth", "m", DEPTH, ALWAYS),
                                         ONE("force", "N", FORCE, ALWAYS),
                                         ONE("peak", "N", PEAK, ALWAYS),
                                         ONE("friction", "N", FRICTION, ALWAYS),
                                         VECTOR("f", "N", FORCE_VECTOR, ALWAYS),
                                         ONE("points", "1", POINTS, ALWAYS),
                                         ONE("slip", "m/s", SLIP, ALWAYS),
                                         ONE("stiffness", NULL, STIFFNESS, PENALTY),
                                         ONE("pressure", "Pa", PRESSURE, PENALTY),
                                         ONE("impulse", "N*s", IMPULSE, IMPULSIVE),
                                         ONE("impacts", "1", IMPACTS, RIGID),
                                         ONE("rate", "m/s", RATE, ASSEMBLY, FINGER),
                                         {0}};
static const signal_row of_joints[] = {VECTOR("f", "N", FORCE_VECTOR, JOINS),
                                       ONE("force", "N", FORCE, JOINS),
                                       PART("torque", "N*m", TORQUE, 2, JOINS, PLANAR),
                                       PART("tx", "N*m", TORQUE, 0, JOINS, SPATIAL),
                                       PART("ty", "N*m", TORQUE, 1, JOINS, SPATIAL),
                                       PART("tz", "N*m", TORQUE, 2, JOINS, SPATIAL),
                                       ONE("angle", "rad", ANGLE, TURNS),
                                       ONE("position", "m", POSITION, SLIDES),
                                       ONE("speed", "rad/s", VELOCITY, MOVES, ANGULAR),
                                       ONE("speed", "m/s", VELOCITY, MOVES, LINEAR),
                                       ONE("effort", "N*m", DRIVE_TORQUE, EXERTS, ANGULAR),
                                       ONE("effort", "N", DRIVE_FORCE, EXERTS, LINEAR),
                                       ONE("error", "m", ERROR, JOINS),
                                       ONE("error", "rad", ERROR, COUPLES, ANGULAR),
                                       ONE("error", "m", ERROR, COUPLES, LINEAR),
                                       {0}};

enum {
    SPRINGS = 1 << TP_FORCE_SPRING,
    PUSHING = SPRINGS | 1 << TP_FORCE_FORCE | 1 << TP_FORCE_BUSHING,
    TWISTING = 1 << TP_FORCE_TORQUE | 1 << TP_FORCE_BUSHING,
    SHAFTS = 1 << TP_FORCE_TORSION_SPRING | 1 << TP_FORCE_ROTATIONAL_FRICTION
};
static const signal_row of_forces[] = {VECTOR("f", "N", FORCE_VECTOR, ALWAYS),
                                       OF_FORCES(PUSHING, "force", "N", FORCE, 0, ALWAYS),
                                       OF_FORCES(SPRINGS, "length", "m", LENGTH, 0, ALWAYS),
                                       OF_FORCES(TWISTING, "torque", "N*m", TORQUE, 2, PLANAR),
                                       OF_FORCES(TWISTING, "tx", "N*m", TORQUE, 0, SPATIAL),
                                       OF_FORCES(TWISTING, "ty", "N*m", TORQUE, 1, SPATIAL),
                                       OF_FORCES(TWISTING, "tz", "N*m", TORQUE, 2, SPATIAL),
                                       OF_FORCES(SHAFTS, "torque", "N*m", TORQUE, 2, ALWAYS),
                                       OF_FORCES(SHAFTS, "speed", "rad/s", SPEED, 0, ALWAYS),
                                       {0}};
static const signal_row of_energy[] = {ONE("kinetic", "J", KINETIC, ALWAYS),
                                       ONE("potential", "J", POTENTIAL, ALWAYS),
                                       ONE("total", "J", TOTAL, ALWAYS),
                                       {0}};
static const signal_row of_analysis[] = {ONE("jammed", "1", JAMMED, JAMMING), ONE("stepped", "s", STEPPED, RIGID), {0}};
static const signal_row of_assembly[] = {
    ONE("feasible", "1", FEASIBLE, ASSEMBLY), ONE("form_closure", "1", FORM_CLOSURE, ASSEMBLY), {0}};

/* Something that has signals. */
typedef struct holder {
    const char *name;
    tp_owner owner;
    int item;
    const signal_row *rows;
} holder;

static const holder of_the_whole[] = {{"energy", TP_OF_ENERGY, 0, of_energy},
                                      {"analysis", TP_OF_ANALYSIS, 0, of_analysis},
                                      {"assembly", TP_OF_ANALYSIS, 0, of_assembly}};
static const signal_row *const rows_of[] = {of_bodies, of_shapes, of_contacts, of_joints, of_forces};

static bool is_driven(const tp_body *body) {
    const tp_expr *position = body->prescribed_position.at;
    return position[0] || position[1] || position[2] || body->prescribed_angle;
}

static const char *joint_lacks(const tp_joint *joint, need wanted) {
    bool turns = joint->turn == TP_ABOUT_AXIS, slides = joint->shift == TP_ON_LINE;
    switch (wanted) {
    case JOINS: return tp_is_coupling(joint) ? "joints between bodies have it" : NULL;
    case COUPLES: return tp_is_coupling(joint) ? NULL : "couplings have it";
    case TURNS: return turns ? NULL : "revolute and cylindrical joints have it";
    case SLIDES: return slides ? NULL : "prismatic and cylindrical joints have it";
    case MOVES: return turns || slides ? NULL : "revolute, prismatic and cylindrical joints have it";
    case EXERTS:
        return joint->driver >= 0 || tp_is_coupling(joint) ? NULL : "couplings and joints with a 'drive' have it";
    default: return joint->is_angular == (wanted == ANGULAR) ? NULL : "other joints have it";
    }
}

/* What a study lacks to meet a need; NULL if nothing. */
static const char *lack_of(const tp_plan *plan, const holder *h, need wanted) {
    tp_analysis_type analysis = plan->analysis.type;
    switch (wanted) {
    case PLANAR: return plan->model.dimensions == 2 ? NULL : "2D models have it";
    case SPATIAL: return plan->model.dimensions == 3 ? NULL : "3D models have it";
    case PENALTY: return analysis == TP_ANALYSIS_PENALTY ? NULL : "the analysis 'penalty' has it";
    case RIGID: return analysis == TP_ANALYSIS_RIGID ? NULL : "the analysis 'rigid' has it";
    case JAMMING:
        if (analysis == TP_ANALYSIS_RIGID || analysis == TP_ANALYSIS_TIMESTEP) return NULL;
        return "the analyses 'rigid' and 'timestep' have it";
    case ASSEMBLY: return analysis == TP_ANALYSIS_ASSEMBLY ? NULL : "the analysis 'assembly' has it";
    case IMPULSIVE:
        if (analysis == TP_ANALYSIS_RIGID || analysis == TP_ANALYSIS_TIMESTEP || analysis == TP_ANALYSIS_ASSEMBLY)
            return NULL;
        return "the analyses 'rigid', 'timestep' and 'assembly' have it (an 'integral' of the force is the whole "
               "impulse)";
    case FINGER: return plan->model.contacts[h->item].finger ? NULL : "the contacts in 'fingers' have it";
    case DRIVEN: return is_driven(&plan->model.bodies[h->item]) ? NULL : "'prescribed' bodies have it";
    default: return wanted >= JOINS ? joint_lacks(&plan->model.joints[h->item], wanted) : NULL;
    }
}

static bool suits_type(const tp_plan *plan, const holder *h, const signal_row *row) {
    return !row->force_types || row->force_types >> plan->model.forces[h->item].type & 1;
}

static const char *lack_for(const tp_plan *plan, const holder *h, const signal_row *row) {
    const char *lack = lack_of(plan, h, row->needs[0]);
    return lack ? lack : lack_of(plan, h, row->needs[1]);
}

tp_expr tp_list_signal(tp_reader *r, tp_signal signal) {
    tp_expr input = tp_input_node(r->graph, TP_INPUT_SIGNAL, r->plan->n_signals, TP_PER_STEP);
    TP_APPEND(r, r->kept, tp_signal, r->signal_list, r->plan->n_signals, signal);
    r->plan->signals = r->signal_list;
    return input;
}

static void list_signals(tp_reader *r, holder h) {
    tp_plan *plan = r->plan;
    for (const signal_row *row = h.rows; row->name; row++) {
        if (!suits_type(plan, &h, row) || lack_for(plan, &h, row)) continue;
        const char *unit = row->unit ? row->unit : tp_stiffness_unit(r, plan->model.contacts[h.item].exponent);
        tp_signal signal = {
            TP_KEEP_TEXT(r, "%s.%s", h.name, row->name), unit, h.owner, h.item, row->quantity, row->component};
        tp_remember(r, &r->signals, signal.name, tp_list_signal(r, signal));
    }
    if (tp_graph_status(r->graph, NULL) != TP_OK) tp_reject(r, plan->analysis.origin, "the model is too large");
}

void tp_list_body_signals(tp_reader *r) {
    const tp_model *m = &r->plan->model;
    for (int i = 0; i < m->n_bodies; i++) list_signals(r, (holder){m->bodies[i].name, TP_OF_BODY, i, of_bodies});
    for (int i = 0; i < m->n_shapes; i++) list_signals(r, (holder){m->shapes[i].name, TP_OF_SHAPE, i, of_shapes});
}

void tp_list_joint_signals(tp_reader *r) {
    const tp_model *m = &r->plan->model;
    for (int i = 0; i < m->n_contacts; i++)
        list_signals(r, (holder){m->contacts[i].name, TP_OF_CONTACT, i, of_contacts});
    for (int i = 0; i < m->n_joints; i++) list_signals(r, (holder){m->joints[i].name, TP_OF_JOINT, i, of_joints});
}

void tp_list_other_signals(tp_reader *r) {
    const tp_model *m = &r->plan->model;
    for (int i = 0; i < m->n_forces; i++) list_signals(r, (holder){m->forces[i].name, TP_OF_FORCE, i, of_forces});
    for (int i = 0; i < TP_COUNT(of_the_whole); i++) list_signals(r, of_the_whole[i]);
}

bool tp_is_motion(const tp_signal *signal) { return signal->quantity <= TP_SIGNAL_ANGULAR_MOMENTUM; }

/* Its rows are NULL if there is none of this name. */
static holder find_holder(const tp_reader *r, const char *name) {
    const tp_item *item = tp_names_find(&r->items, name);
    if (item) return (holder){name, item->owner, item->index, rows_of[item->owner]};
    for (int i = 0; i < TP_COUNT(of_the_whole); i++)
        if (!strcmp(name, of_the_whole[i].name)) return of_the_whole[i];
    for (int i = 0; i < r->plan->model.n_shapes; i++)
        if (!strcmp(name, r->shapes[i].name)) return (holder){name, TP_OF_SHAPE, i, of_shapes};
    return (holder){0};
}

bool tp_may_be_of_body(tp_reader *r, const char *name) {
    holder h = find_holder(r, TP_TEXT(r, "%.*s", (int)strcspn(name, "."), name));
    return !h.rows || h.owner == TP_OF_BODY || h.owner == TP_OF_JOINT;
}

_Noreturn static void reject_holder(tp_reader *r, tp_origin at, const char *name, const char *holder_name) {
    tp_offer offer = {.guess.written = holder_name};
    for (size_t i = 0; i < r->items.capacity; i++)
        if (r->items.slots[i].name) tp_offer_name(r, &offer, r->items.slots[i].name);
    for (int i = 0; i < r->plan->model.n_shapes; i++) tp_offer_name(r, &offer, r->shapes[i].name);
    tp_offer_name(r, &offer, "energy");
    if (offer.guess.best) offer.guess.best = TP_TEXT(r, "%s%s", offer.guess.best, strrchr(name, '.'));
    TP_REJECT(r, at, "unknown signal '%s': the model has no '%s'%s", name, holder_name,
              tp_offer_text(r, &offer, "those with signals are"));
}

void tp_reject_signal(tp_reader *r, tp_origin at, const char *name) {
    const char *part = strrchr(name, '.') + 1, *holder_name = TP_TEXT(r, "%.*s", (int)(part - 1 - name), name);
    holder h = find_holder(r, holder_name);
    if (!h.rows) reject_holder(r, at, name, holder_name);
    tp_offer offer = {.guess.written = part};
    const char *lack = NULL;
    for (const signal_row *row = h.rows; row->name; row++) {
        if (!suits_type(r->plan, &h, row)) continue;
        if (!lack_for(r->plan, &h, row)) tp_offer_name(r, &offer, row->name);
        if (!strcmp(row->name, part)) lack = lack_for(r->plan, &h, row);
    }
    if (offer.guess.best) offer.guess.best = lack ? NULL : TP_TEXT(r, "%s.%s", holder_name, offer.guess.best);
    const char *fix = tp_offer_text(r, &offer, TP_TEXT(r, "here '%s' has", holder_name));
    if (lack) TP_REJECT(r, at, "this study has no signal '%s': only %s%s", name, lack, fix);
    TP_REJECT(r, at, "unknown signal '%s'%s", name, fix);
}
