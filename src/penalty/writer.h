/* What the files that write the integrator's programs share. */
#pragma once

#include "mechanics/compliant.h"
#include "mechanics/driver.h"
#include "penalty/model.h"

/* Something that is integrated: a coordinate, or an integral over time. */
typedef struct tp_variable {
    tp_expr rate;
    tp_register now;           /* at the present stage; after the last, at the step's end */
    tp_register start;         /* at the step's start */
    int velocity;              /* the variable that is its rate, or -1. Such a position stores no stages of its own */
    int rate_slot, stage_slot; /* the latest rate, and the TP_STAGES before it; -1 if not stored */
    bool feeds_rates;
    /* In `observe`: an explicit step's error over h, and an implicit one's error. */
    tp_expr error_rate, implicit_error;
    /* How its rate and, over h, its value differ between the last two explicit stages. */
    tp_expr rate_change, state_change;
} tp_variable;

typedef struct tp_integral {
    tp_expr integrand;
    tp_expr counts; /* a mask: the trial step lies in its window */
    tp_register total;
} tp_integral;

typedef struct tp_writer {
    tp_build *build;
    tp_penalty *out;
    tp_scene *scene;
    const tp_response *response;
    /* The plan's expressions to the engine's: as they are, and with their switches frozen for each use. */
    tp_map *observer, *signal_observer, *condition_observer;
    tp_expr tolerance, duration;
    tp_expr moving;   /* a mask: the trial step is not 0 */
    tp_map *slope;    /* d/dt along the motion */
    tp_map *unfrozen; /* latched switches to their live values */
    bool traces;
    /* Of each of the scene's states: it is part of a quaternion that only a trace or a series reads; some gap depends
     * on it. */
    const bool *unread, *in_gaps;
    /* Where each kind of variable ends: the coordinates that are read; those that are not, which exist only for a
     * record and change no other's bits; the integrals; and the followed axes' velocities, which last one explicit
     * step. */
    int n_read, n_coordinates, n_variables, n_staged;
    tp_variable *variables;
    int *variable_of; /* each of the scene's states', or -1 if it never changes */
    bool rates_read_time;
    int rates_size; /* in operations */
    int n_integrals;
    tp_integral *integrals;
    int n_sharp;
    tp_expr *sharp; /* arguments of users' exp, tanh and atan */
    /* In `observe`. */
    tp_expr passed, next_wish; /* a mask: error control accepts the step; and what it would take next */
    tp_expr stiff;             /* a mask: h lambda is near the explicit method's limit */
    tp_expr may_be_stiff;      /* a mask: longer steps are not ruled out already */
    /* In `commit`. */
    tp_expr next_start, next_stop; /* the next trial's start; the first edge of a window, or the duration, after it */
} tp_writer;

static inline tp_expr tp_number_in(const tp_writer *w, double value) { return tp_constant(w->build->graph, value); }

static inline tp_register tp_register_at(const tp_writer *w, int slot) {
    return (tp_register){slot, tp_slot(w->build->compiler, slot, TP_PER_STEP)};
}

static inline tp_register tp_new_register(const tp_writer *w) {
    return tp_register_at(w, tp_reserve(w->build->compiler, 1));
}

/* A register that `program` sets to `value`. */
static inline tp_register tp_result(const tp_writer *w, tp_program *program, tp_expr value) {
    tp_register held = tp_new_register(w);
    tp_assign(program, held.slot, value);
    return held;
}

/* A register that each row starts with `initial`. */
static inline tp_register tp_memory(const tp_writer *w, tp_expr initial) {
    return tp_result(w, tp_setup_program(w->build->compiler), initial);
}

/* In `commit`, sets `held` where the mask holds. */
static inline void tp_update(const tp_writer *w, tp_register held, tp_expr mask, tp_expr value) {
    tp_assign(w->out->commit, held.slot, tp_select(mask, value, held.value));
}

/* In `commit`: a mask of the lanes whose step stands and whose switches are all up to date. */
static inline tp_expr tp_settled(const tp_writer *w) {
    return tp_and(w->out->accepted.value, tp_not(w->out->unsettled.value));
}

static inline tp_expr tp_by_method(const tp_writer *w, tp_expr if_implicit, tp_expr if_explicit) {
    return w->out->implicit.n ? tp_when(w->out->is_implicit.value, if_implicit, if_explicit) : if_explicit;
}

static inline tp_expr tp_negative(tp_expr x) { return tp_lt(x, tp_like(x, 0)); }
static inline bool tp_is_slot(tp_expr x) { return x->op == TP_OP_INPUT; }

/* A course over the trial step, in `observe`: its values, and its slopes times the step. */
typedef struct tp_step_course {
    tp_expr value[2], rise[2], end_slope;
    /* Masks: the cubic through these may pass above, or below, both ends. Its inner Bezier points do. */
    tp_expr bulges, dips;
} tp_step_course;

/* course.c. Follows `value` from step to step; the flag is the caller's to set. */
tp_step_course tp_follow(tp_writer *w, tp_expr value, tp_course *course);
/* For each slot reserved so far, whether the roots read it. NULL without memory. */
const bool *tp_slots_read(tp_writer *w, const tp_expr *roots, int count);

/* switches.c. Inspectors that freeze the switches in a user's expression; the context is the writer. */
tp_expr tp_freeze_in_equation(void *context, tp_expr copy);
tp_expr tp_freeze_in_signal(void *context, tp_expr copy);
tp_expr tp_freeze_in_condition(void *context, tp_expr copy);
/* If the condition is a contact's touch, its latched value, located where it becomes true alone. Otherwise NULL. */
tp_expr tp_onset_of_touch(tp_writer *w, tp_expr condition);
/* Gives the switches made so far their values in `initial`, the state at t = 0. Later ones start as false. */
void tp_start_switches(tp_writer *w, tp_map *initial);
/* Makes a switch of each contact point. NULL without memory. */
tp_contact_latch *tp_latch_contacts(tp_writer *w);
void tp_watch_switches(tp_writer *w, int n_started);

/* accounts.c. Adds the accounts to the latches; and, once the variables and switches are known, ties them in. */
void tp_open_accounts(tp_writer *w, tp_contact_latch *latches, tp_map *initial);
void tp_watch_accounts(tp_writer *w);
/* The greater of `squared_error` and those of the accounts' work. */
tp_expr tp_weigh_accounts(tp_writer *w, tp_expr squared_error);
/* compile.c: about the most acceleration that a unit force can give a point of the body [1/kg]. */
tp_expr tp_mobility(const tp_scene_body *body);

/* reducers.c */
void tp_write_reducers(tp_writer *w, tp_compiled *compiled);
void tp_watch_extremes(tp_writer *w);
tp_register tp_add_integral(tp_writer *w, tp_expr integrand, tp_expr counts);

/* spin.c. `allowed` is the error estimate that a step's turn may have [rad]. */
const bool *tp_find_unread_states(tp_writer *w); /* NULL without memory */
bool tp_records_unread_states(tp_writer *w);     /* a trace or a series needs one */
void tp_add_axis_velocities(tp_writer *w);
/* The squared error that unread quaternions would have, in units of `allowed`. */
tp_expr tp_weigh_unread_turns(const tp_writer *w, tp_expr allowed);
/* A mask: an implicit step that is long enough to pay could follow every body's turn. */
tp_expr tp_spin_allows_implicit(const tp_writer *w, tp_expr allowed);

/* variables.c. False without memory. */
bool tp_choose_variables(tp_writer *w);
/* explicit.c */
void tp_write_explicit(tp_writer *w);
/* implicit.c */
void tp_write_implicit(tp_writer *w);
/* accuracy.c: the square of the trial step's error, in units of what is allowed. */
tp_expr tp_weigh_error(tp_writer *w, const tp_contact_latch *latches);
/* control.c. Accepting a step and choosing the next; then ending the row. `stop` may be NULL. */
void tp_write_control(tp_writer *w, tp_expr squared_error, tp_expr stop);

/* passage.c. `touches` are the switches of the scene's points. */
void tp_measure_passages(tp_writer *w, tp_switch *touches);
/* A mask, for a touch that has a thickness. */
tp_expr tp_may_have_passed(const tp_writer *w, const tp_switch *touch, const tp_step_course *gap);
