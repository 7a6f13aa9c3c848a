/* What the files that write a scene's equations for the integrator share. */
#pragma once

#include "mechanics/compliant.h"
#include "mechanics/masses.h"
#include "penalty/equations.h"
#include "penalty/search.h"

/* A body that has come to rest is held to its resting indentation, and not to that of its first impact. */
#define TP_INDENTATION_MEMORY 0.99

typedef struct tp_read_signal {
    const tp_signal *signal;
    tp_expr value;
} tp_read_signal;

typedef struct tp_writer {
    tp_build *build;
    tp_ode_writer *ode;
    tp_scene *scene;
    tp_map *initial; /* to values at t = 0 */
    tp_contact_latch *latches;
    tp_switch **touches;              /* of each point */
    tp_switch **slides, **shakedowns; /* of each point that sticks, else NULL */
    const tp_compression *at_touch;   /* of each point that remembers one */
    const tp_response *response;
    tp_point_laws *laws;
    const tp_expr *indentations; /* of each contact: its greatest recent depth, for `observe` [m] */
    tp_map *observers[TP_USES];  /* the plan's expressions to the engine's */
    bool traces;
    struct tp_crowd_writer *crowd; /* NULL unless the scene is crowded */
    tp_point_memory *memories;     /* of each point */
    /* Of each of the scene's states: it is part of a quaternion that only a trace or a series reads; some gap depends
     * on it; and its variable, or -1 if it never changes. */
    const bool *unread, *in_gaps;
    int *variable_of;
    int first_work; /* the variable of the first pair whose work is integrated */
    /* The signals that frozen expressions read. */
    int n_signals;
    tp_read_signal *signals;
    bool reads_slip; /* one of them is a contact's `slip` */
} tp_writer;

static inline tp_equations tp_equations_of(const tp_writer *w) { return (tp_equations){w->ode, w->scene, w->response}; }

/* touches.c. Makes a switch and a latch of each contact point. False without memory, like the next. */
bool tp_latch_contacts(tp_writer *w);

/* What is dormant while a point's slot is empty, or also while the point is open. */
tp_wake tp_wake_when_used(const tp_writer *w, int point);
tp_wake tp_wake_when_closed(const tp_writer *w, int point);
/* Has `held` take the value `now` after each step that stands, and `at_touch` at the point's touch. Gives the slot in
 * which the next value waits. */
int tp_keep_while_closed(tp_writer *w, int point, tp_register held, tp_expr now, tp_expr at_touch);

/* compressions.c. Gives the latches their compressions, and has the steps keep them. */
bool tp_latch_compressions(tp_writer *w);
/* The greater of `squared_error` and that of a peak of the approach speed which a step has passed over. */
tp_expr tp_weigh_compressions(tp_writer *w, tp_expr squared_error);

/* continuity.c. Adds the work of each turned shape's pair, as the last of the states; and, once the methods are
 * written, ends a row in which that does not match the pair's energy. */
bool tp_count_dents_once(tp_writer *w); /* after the latches. False without memory */
void tp_add_work_states(tp_writer *w);
void tp_check_continuity(tp_writer *w);

/* grips.c. Gives the latches their grips; ties these to the laws, once the response is known; adds their states; and,
 * once the methods are written, says how closely to find where they start and stop sliding. */
bool tp_latch_grips(tp_writer *w);
void tp_switch_grips(tp_writer *w);
void tp_add_grip_states(tp_writer *w);
void tp_locate_grips(tp_writer *w);
static inline int tp_shear_parts(const tp_writer *w) { return w->scene->model.dimensions == 3 ? 3 : 1; }

/* shakedown.c. Three of those, for one point's shakedown. */
bool tp_latch_shakedown(tp_writer *w, int point);
void tp_switch_shakedown(tp_writer *w, int point);
void tp_add_core_states(tp_writer *w, int point, tp_expr allowed);

/* states.c */
bool tp_add_states(tp_writer *w);

/* method.c. It comes once the equations and the outputs are frozen. */
void tp_choose_method(tp_writer *w);

/* bounds.c. Says how to bound, over a step, the gaps and signals that are not plain expressions of the state. */
void tp_bound_signals(tp_writer *w);

/* search.c. Ties in the search for near features, once the methods are written, and gives the greater of
 * `squared_error` and the search's limit on the step. The second comes after every signal has been read. */
tp_expr tp_watch_search(tp_writer *w, tp_expr squared_error);
void tp_ask_for_witnesses(tp_writer *w);

/* spin.c. `allowed` is the error estimate that a step's turn may have [rad]. */
const bool *tp_find_unread_states(tp_writer *w); /* NULL without memory */
bool tp_records_unread_states(tp_writer *w);     /* a trace or a series needs one */
void tp_add_axis_velocities(tp_writer *w);
/* The squared error that unread quaternions would have, in units of `allowed`. */
tp_expr tp_weigh_unread_turns(const tp_writer *w, tp_expr allowed);
/* A mask: an implicit step that is long enough to pay could follow every body's turn. */
tp_expr tp_spin_allows_implicit(const tp_writer *w, tp_expr allowed);

/* accuracy.c. The first is false without memory, and the second gives all but `stop`. */
bool tp_find_indentations(tp_writer *w);
tp_ode_control tp_weigh_motion(tp_writer *w);
/* The squared error by which the points limit a step: `limit`, or more. */
tp_expr tp_weigh_points(tp_writer *w, tp_expr limit);
/* The error that a step may have in a quantity of this size at a point, which rounding of its gap disturbs. */
tp_expr tp_allowed_at(const tp_writer *w, const tp_scene_point *point, tp_expr size);
