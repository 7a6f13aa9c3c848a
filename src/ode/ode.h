/* Ordinary differential equations with events, over lanes, with a step size for each lane.
 *
 * A client writes its system as expressions of slots, in this order:
 *   1. tp_ode_begin
 *   2. its equations, with their switches frozen; then tp_ode_reduce for the plan's outputs
 *   3. tp_ode_add_state for each state, tp_ode_add_velocity if it likes, and tp_ode_write_methods
 *   4. what each state's error is relative to, and tp_ode_finish
 * It then gives the tp_ode as its driver's data, with the last five functions here. Like the builders of expressions,
 * nothing fails but through the build. */
#pragma once

#include "expr/enclosure.h"
#include "expr/notes.h"
#include "ode/system.h"

/* The implicit method keeps a dense matrix in each lane. */
enum { TP_MOST_IMPLICIT_STATES = 1000 };

typedef struct tp_ode_def {
    tp_expr duration, tolerance; /* per row, like the next two */
    tp_expr max_step, max_steps; /* may be NULL */
    tp_integrator integrator;
    const tp_runge_kutta *explicit_method;
    const tp_rosenbrock *implicit_method; /* with no more stages than the explicit one; NULL for none */
    tp_origin origin;
} tp_ode_def;

typedef struct tp_state_def {
    int slot;
    tp_expr initial; /* per row */
    tp_expr rate;
    tp_expr projected; /* NULL, or what it becomes at the end of each step */
    /* NULL, or the error that a step may have in it, as an expression for `observe`. Else the client weighs it. */
    tp_expr allowed;
    tp_wake wake; /* no rate may read a dormant state, and what wakes it sets it */
    /* Only a series or a trace reads it, so it changes no other's bits. These must be added last. */
    bool is_passive;
} tp_state_def;

/* The parts of a variable's error, as expressions for `observe`. */
enum {
    TP_ERROR_RATE,     /* an explicit step's error over h */
    TP_IMPLICIT_ERROR, /* an implicit step's error */
    /* How its rate and, over h, its value differ between the last two explicit stages: their ratio is h lambda. */
    TP_RATE_CHANGE,
    TP_STATE_CHANGE,
    TP_ERROR_PARTS
};
typedef struct tp_error_parts {
    tp_expr of[TP_ERROR_PARTS];
} tp_error_parts;

/* Something that is integrated: a state, an integral over time, or a velocity that lasts one explicit step. */
typedef struct tp_variable {
    tp_expr rate, allowed;
    tp_expr scale;     /* NULL, or the size beside which its rounding is judged, for `observe`. The client may set it */
    tp_register now;   /* at the present stage; after the last, at the step's end */
    tp_register start; /* at the step's start */
    int velocity;      /* the variable that is its rate, or -1. Such a position stores no stages of its own */
    int rate_slot, stage_slot; /* the latest rate, and those of the stages before it; -1 if not stored */
    bool feeds_rates, is_projected;
    tp_wake wake;
    tp_error_parts error;
} tp_variable;

typedef struct tp_integral {
    tp_expr integrand;
    tp_expr counts; /* a mask: the trial step lies in its window. A step that does not count leaves the total alone */
    tp_register total;
    int variable; /* once the methods are written */
} tp_integral;

typedef struct tp_ode_writer {
    tp_build *build;
    tp_ode *out;
    tp_ode_def def;
    tp_expr moving;   /* a mask: the trial step is not 0 */
    tp_map *slope;    /* d/dt along the motion. A client may set shorter forms, before tp_ode_write_methods */
    tp_map *unfrozen; /* latched switches to their live values */
    /* The variables: states that are read, passive ones, integrals, and velocities; and where each kind ends. */
    tp_variable *variables;
    int n_read, n_states, n_variables, n_staged;
    int n_integrals;
    tp_integral *integrals;
    int n_checks;
    tp_check *checks;
    /* What satellites read at each stage, so that the rates depend on it too. Set before tp_ode_write_methods. */
    int n_shared;
    const tp_expr *shared;
    /* What a client's `refresh` sets and the rates read, each followed by what its `differentiate` sets. Likewise. */
    int n_refreshed;
    const tp_expr (*refreshed)[2];
    tp_expr responds; /* NULL, or a mask: those may answer to a change of the other forces. Likewise */
    int n_burdens;
    const tp_expr *burdens; /* those that act, weighted for a mix to relieve them [N]. Likewise */
    /* A frozen rate or integrand has a table, or a function that can be steep. Its steps must follow that. */
    bool has_steep_rates;
    struct tp_ode_details *details;
} tp_ode_writer;

/* NULL without memory. */
tp_ode_writer *tp_ode_begin(tp_build *build, const tp_ode_def *def);

/* In place of the definition's explicit method, at any time before tp_ode_write_methods. */
static inline void tp_ode_use_method(tp_ode_writer *w, const tp_runge_kutta *method) {
    w->out->method = w->def.explicit_method = method;
}

/* Registers. */

static inline tp_expr tp_number_in(const tp_ode_writer *w, double value) { return tp_constant(w->build->graph, value); }
static inline tp_expr tp_negative(tp_expr x) { return tp_lt(x, tp_like(x, 0)); }
static inline bool tp_is_slot(tp_expr x) { return x->op == TP_OP_INPUT; }

static inline tp_expr tp_tenth_power(tp_expr x) {
    tp_expr square = tp_square(x);
    return tp_mul(square, tp_square(tp_square(square)));
}

static inline tp_register tp_register_at(const tp_ode_writer *w, int slot) {
    return (tp_register){slot, tp_slot(w->build->compiler, slot, TP_PER_STEP)};
}

static inline tp_register tp_new_register(const tp_ode_writer *w) {
    return tp_register_at(w, tp_reserve(w->build->compiler, 1));
}

/* A register that `program` sets to `value`. */
static inline tp_register tp_result(const tp_ode_writer *w, tp_program *program, tp_expr value) {
    tp_register held = tp_new_register(w);
    tp_assign(program, held.slot, value);
    return held;
}

/* A register that each row starts with `initial`. */
static inline tp_register tp_memory(const tp_ode_writer *w, tp_expr initial) {
    return tp_result(w, tp_setup_program(w->build->compiler), initial);
}

/* In `commit`, sets `held` where the mask holds. */
static inline void tp_update(const tp_ode_writer *w, tp_register held, tp_expr mask, tp_expr value) {
    tp_assign(w->out->commit, held.slot, tp_select(mask, value, held.value));
}

/* In `commit`: a mask of the lanes whose step stands and whose switches are all up to date. */
static inline tp_expr tp_settled(const tp_ode_writer *w) {
    return tp_and(w->out->accepted.value, tp_not(w->out->unsettled.value));
}

/* Has these slots, or those made since `mark`, sleep with a dormant part. */
static inline int tp_mark(const tp_ode_writer *w) { return tp_reserve(w->build->compiler, 0); }

static inline void tp_sleep_slots(const tp_ode_writer *w, const tp_wake *wake, int first, int count) {
    if (wake->innermost.value) tp_gate_slots(w->build->compiler, first, count, wake->innermost.value);
    if (wake->inner.value) tp_gate_slots(w->build->compiler, first, count, wake->inner.value);
    if (wake->outer.value) tp_gate_slots(w->build->compiler, first, count, wake->outer.value);
}

static inline void tp_sleep_with(const tp_ode_writer *w, const tp_wake *wake, int mark) {
    tp_sleep_slots(w, wake, mark, tp_mark(w) - mark);
}

static inline tp_expr tp_when_awake(const tp_wake *wake, tp_expr value, tp_expr otherwise) {
    if (wake->innermost.value) value = tp_when(wake->innermost.value, value, otherwise);
    if (wake->inner.value) value = tp_when(wake->inner.value, value, otherwise);
    return wake->outer.value ? tp_when(wake->outer.value, value, otherwise) : value;
}

static inline tp_expr tp_by_method(const tp_ode_writer *w, tp_expr if_implicit, tp_expr if_explicit) {
    return w->out->implicit.n ? tp_when(w->out->is_implicit.value, if_implicit, if_explicit) : if_explicit;
}

/* In `observe`, the greatest that `value` has been, the trial step's end included. Each step keeps the share `memory`
 * of what came before. */
tp_expr tp_fading_peak(tp_ode_writer *w, tp_expr value, double memory);
/* For each slot reserved so far, whether the roots read it. NULL without memory. */
const bool *tp_slots_read(tp_ode_writer *w, const tp_expr *roots, int count);

/* Switches. */

/* What an expression is for, which decides what its kinks and jumps need. */
typedef enum tp_use { TP_AS_IT_IS, TP_IN_EQUATION, TP_IN_INTEGRAND, TP_IN_EXTREME, TP_IN_CONDITION, TP_USES } tp_use;

/* What takes the place of one node of an expression, whose arguments have been through here already. */
tp_expr tp_ode_freeze(tp_ode_writer *w, tp_use use, tp_expr node);
/* A switch on `live`, which is a < b or a <= b. The client then sets what it needs of `hard`, `timed`, `depth`,
 * `fades`, `is_graded` and `first_step`; the last is an expression for `observe`, and its slot is left alone. A frozen
 * comparison that is `live` shares the switch. NULL without memory. */
tp_switch *tp_ode_add_switch(tp_ode_writer *w, tp_expr live);
/* A hard switch between two sets of equations, each with its own condition for ending. It starts as false, and is true
 * while the level that tp_ode_set_level later gives it is negative. A switch that its level reads does not become hard,
 * so must not turn it. NULL without memory. */
tp_switch *tp_ode_add_mode(tp_ode_writer *w);
void tp_ode_set_level(tp_switch *mode, tp_expr level);
/* In place of a level, for a mode that seldom turns, on a condition that is known no better than to a small share of a
 * step. It costs a step less, and is found to that share by bisection. */
void tp_ode_set_condition(tp_switch *mode, tp_expr live);

/* A switch that has the client's `jump` called as `level` falls to within `depth` of 0. After that, the level must
 * be at least half the depth. NULL without memory. */
tp_switch *tp_ode_add_trigger(tp_ode_writer *w, tp_expr level, tp_register depth);

/* When the switch changes, `slot` gets `value` as it was just before. The slot is a register's, or a state's own. Where
 * the rates jump with it, the switch must be hard. A switch with a reset for its rise alone starts as false. */
void tp_ode_reset(tp_ode_writer *w, tp_switch *s, tp_edge_kind on, int slot, tp_expr value);
/* Gives the switches made so far their values in `initial`, the state at t = 0. Later ones start as false. */
void tp_ode_start_switches(tp_ode_writer *w, tp_map *initial);
void tp_ode_start_switch(tp_ode_writer *w, tp_switch *s, tp_map *initial);

/* Lets the motion slide along switches of these states, once the `forces` are frozen, and before anything reads them.
 * Each may be NULL, and becomes the mix that it is while sliding. */
void tp_ode_let_slide(tp_ode_writer *w, const tp_expr *states, int n_states, tp_expr *forces, int n_forces);

/* A function over the trial step, in `observe`: its values, and its slopes times the step. */
typedef struct tp_step_course {
    tp_expr value[2], rise[2], end_slope;
} tp_step_course;

/* Gives the interval that holds a function's bow, as in expr/enclosure.h. */
typedef tp_interval (*tp_bow_rule)(void *context, int index, const tp_step_course *course);
/* That of the cubic through the course. It suits whatever feeds the rates, since error control resolves that. */
tp_interval tp_cubic_bow(void *context, int index, const tp_step_course *course);
/* Has `node` bounded over a step by the rule, and not through the operations that it is made of. */
void tp_ode_bound_by(tp_ode_writer *w, tp_expr node, tp_bow_rule rule, void *context, int index);
/* Keeps a costly function of the states from step to step, for the bounds that need it at a step's start. */
void tp_ode_carry(tp_ode_writer *w, tp_expr node);
/* Says that a state, or a node that has a rule, may change by `noise` however short the step. */
void tp_ode_allow_noise(tp_ode_writer *w, tp_expr node, tp_expr noise);

/* Outputs. */

/* Writes the plan's reducers. `observers` take the plan's expressions to the system's, frozen for each use. */
void tp_ode_reduce(tp_ode_writer *w, tp_map *const observers[TP_USES], tp_compiled *compiled);
/* Gives its index among the integrals. */
int tp_ode_add_integral(tp_ode_writer *w, tp_expr integrand, tp_expr counts);
/* Has a step end at this time. */
void tp_ode_stop_at(tp_ode_writer *w, tp_expr time);
/* Has the row fail if `value`, a frozen part of the equations, passes a pole. `kind` and `name` say whose it is. */
void tp_ode_forbid_poles(tp_ode_writer *w, tp_expr value, const char *kind, const char *name);
/* Checks are expressions for `observe`; the first that is broken counts. */
void tp_ode_add_check(tp_ode_writer *w, tp_check check);
/* The values of the plan's series, and of its signals for a trace. Either may be NULL. */
void tp_ode_record(tp_ode_writer *w, const tp_expr *series, const tp_expr *signals);

/* States. */

/* Gives its index among the variables. */
int tp_ode_add_state(tp_ode_writer *w, const tp_state_def *def);
/* The rates of the plan's own states, from `observer`. The first call comes before tp_ode_reduce. NULL without memory.
 */
const tp_expr *tp_ode_own_rates(tp_ode_writer *w, tp_map *observer);
/* Adds the plan's own states, whose slots these are, with the rates that `observer` gives. Their error is weighed. */
void tp_ode_add_own_states(tp_ode_writer *w, tp_map *observer, const tp_expr *states);
/* Has explicit steps integrate a state from its acceleration, which can be much smoother than its rate. */
void tp_ode_add_velocity(tp_ode_writer *w, int state, tp_expr velocity, tp_expr acceleration);
/* After this, each variable has its error. */
void tp_ode_write_methods(tp_ode_writer *w);

typedef struct tp_ode_control {
    tp_error_parts squares; /* of the errors that the client weighs, summed, in units of what is allowed */
    tp_expr limit;          /* NULL, or a further squared error of that kind, which says nothing of stiffness */
    tp_expr may_be_stiff;   /* NULL, or a mask: longer steps are not ruled out already */
    tp_expr longest_step;   /* NULL, or a bound on the step from the present state [s] */
    tp_expr stop;           /* NULL, or a frozen condition that ends the row */
} tp_ode_control;

void tp_ode_finish(tp_ode_writer *w, const tp_ode_control *control);

/* The parts of a tp_driver. */
void *tp_ode_create_work(const void *data, const tp_compiler *compiler, tp_arena *arena);
void tp_ode_destroy_work(void *work);
void tp_ode_step(const void *data, void *work, tp_feed *feed, tp_lane_set fresh);
void tp_ode_flush(const void *data, void *work, tp_feed *feed);
void tp_ode_disturb(const void *data, void *work, tp_feed *feed, int lane);
