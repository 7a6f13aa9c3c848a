/* What the files that write the integrator's programs share. */
#pragma once

#include "ode/ode.h"

/* An argument that can make a narrow pulse out of a smooth function. That function is smooth over a change in it of
 * about its own size plus `scale`, which is 0 for a divisor. */
typedef struct tp_sharp {
    tp_expr argument;
    double scale;
} tp_sharp;

/* A signal that is reduced or integrated over time, and may have a pole. */
typedef struct tp_reduced_signal {
    tp_expr signal, holds_step;
    bool only_rising; /* a pole towards minus infinity does no harm */
    const char *kind, *name;
} tp_reduced_signal;

typedef struct tp_velocity {
    int state;
    tp_expr value, rate;
} tp_velocity;

typedef struct tp_approximation {
    tp_expr node;
    tp_bow_rule rule;
    void *context;
    int index;
} tp_approximation;

typedef struct tp_ode_details {
    tp_encloser *encloser;
    tp_notes switches; /* by their live values */
    tp_notes domains;  /* by a frozen function: what must not be negative for it to exist */
    tp_notes jumps;    /* by their latched values: the comparisons and signs with which a rate or an integrand jumps */
    tp_map *initial;   /* NULL, or to values at t = 0 */
    const tp_expr *own_rates;
    tp_notes courses; /* by what they follow */
    int n_sharp, n_reduced, n_velocities, n_approximations;
    tp_sharp *sharp;
    tp_reduced_signal *reduced;
    tp_velocity *velocities;
    tp_approximation *approximations;
    int first_own, n_own;       /* the variables that are the study's own states */
    struct tp_sliding *sliding; /* NULL if the motion may not slide along switches */
    tp_expr slides;             /* NULL, or a mask: it does */
    int n_mixes;
    tp_expr *mixes; /* what is worked out before each stage, so that the rates depend on it too */
    bool rates_read_time;
    int rates_size; /* in operations */
    /* In `observe`. */
    tp_expr passed, next_wish; /* a mask: error control accepts the step; and what it would take next */
    tp_expr stiff;             /* a mask: h lambda is near the explicit method's limit */
    /* NULL, or a mask: an extreme, or one of a few switches, needs its fine bound. What those share is skipped without.
     */
    tp_expr suspected;
    /* In `commit`. */
    tp_expr next_start, next_stop; /* the next trial's start; the first edge of a window, or the duration, after it */
} tp_ode_details;

/* Appends to a list in the build's arena. Without memory the item is dropped, and the build fails. */
#define TP_APPEND(w, list, count, item)                                                                                \
    do {                                                                                                               \
        __typeof__(list) grown_ =                                                                                      \
            tp_arena_grow((w)->build->arena, (void *)(list), (size_t)(count), sizeof(__typeof__(item)));               \
        if (grown_) (list) = grown_, grown_[(count)++] = (item);                                                       \
    } while (0)

/* course.c. Follows `value` from step to step. `course` may be NULL. */
tp_step_course tp_follow(tp_ode_writer *w, tp_expr value, const tp_course **course);
/* Makes time and the states the leaves of enclosures. */
void tp_bound_states(tp_ode_writer *w);
/* From masks: the bound leaves room for something, if all the sieves hold, of which the cheapest comes first; for more
 * than is harmless; and the function is in a tie. Gives a mask: the verdict is not clear, or `flag` holds. */
tp_expr tp_write_verdict(tp_ode_writer *w, const tp_expr *sieves, int n_sieves, tp_expr is_material, tp_expr is_tie,
                         tp_expr flag, tp_bound *bound);

/* switches.c. The switch on `live`, which is made if there is none. NULL without memory. */
tp_switch *tp_switch_on(tp_ode_writer *w, tp_expr live, tp_switch_kind kind, tp_expr level);
void tp_watch_switches(tp_ode_writer *w);

/* extremes.c. The first gives a mask: some signal may have a record inside the step. The second follows the switches.
 */
tp_expr tp_suspect_extremes(tp_ode_writer *w);
void tp_watch_extremes(tp_ode_writer *w);
void tp_check_poles(tp_ode_writer *w);

/* explicit.c and implicit.c. Each method's dense output gives the interval that holds a state's bow. */
void tp_write_explicit(tp_ode_writer *w);
tp_interval tp_explicit_bow(const tp_ode_writer *w, const tp_variable *v);
void tp_write_implicit(tp_ode_writer *w);
tp_interval tp_implicit_bow(const tp_ode_writer *w, int variable);

/* error.c: the square of the trial step's error, in units of what is allowed. */
tp_expr tp_weigh_error(tp_ode_writer *w, const tp_ode_control *control);
/* In `observe`, how much of a rate may be rounding. */
tp_expr tp_rounding_of_rate(tp_ode_writer *w, tp_expr rate);
/* A squared error, or less in steps that are far too short for it to be more than noise. No step is excused in which
 * `least` is above 1. */
tp_expr tp_excuse_noise(tp_ode_writer *w, tp_expr worst, tp_expr pace, tp_expr least);
/* own_states.c. Gives their squared error, and adds what tells of stiffness to `total`. */
tp_expr tp_weigh_own_states(tp_ode_writer *w, tp_expr pace, tp_error_parts *total);
/* sliding.c */
void tp_mix_own_rates(tp_ode_writer *w, tp_expr *rates, int count);
/* Adds a state for each mix, so that error control resolves it. */
void tp_resolve_mixes(tp_ode_writer *w);
/* What an output's comparison gives. On a level that the motion slides along, the two sides are equal; but a relay
 * keeps the side that it has reached. */
tp_expr tp_compare_at_rest(const tp_ode_writer *w, tp_expr comparison, tp_expr otherwise);
/* What an output sees of a value at an instant: a condition as above, and anything else as the mix. */
tp_expr tp_value_while_sliding(tp_ode_writer *w, tp_expr value);
/* Whether a condition may hold for a share of the time, as a relay's does while it slides. */
bool tp_may_have_duty(const tp_ode_writer *w);
/* Has a substitution take every slide to be off. */
void tp_take_no_slides(const tp_ode_writer *w, tp_map *map);
/* Completes a derivative that has those of the states. */
void tp_differentiate_mixes(const tp_ode_writer *w, tp_map *derivative);
/* sliding_modes.c. It comes once all variables have their rates. */
void tp_write_sliding(tp_ode_writer *w);
/* control.c. Accepting a step and choosing the next; then ending the row. */
void tp_write_control(tp_ode_writer *w, tp_expr squared_error, const tp_ode_control *control);
