/* What the equations of a scene's motion have under any law of contact. `rigid` shares it. */
#pragma once

#include "mechanics/scene.h"
#include "ode/ode.h"

typedef struct tp_equations {
    tp_ode_writer *ode;
    tp_scene *scene;
    const tp_response *response; /* NULL until it is written */
} tp_equations;

/* Starts on the plan's analysis. NULL without memory. */
tp_ode_writer *tp_begin_equations(tp_build *build, tp_expr tolerance, tp_integrator integrator);

/* Freezes the switches of expressions for a use, and tells `notice` of each signal that they read. NULL for expressions
 * that stay as they are, and without memory. */
typedef void tp_signal_notice(void *context, const tp_signal *signal, tp_expr value);
const tp_inspector *tp_freezer(tp_ode_writer *ode, tp_use use, tp_signal_notice *notice, void *context);

/* Says how to bound, over a step, a signal whose rounding is far above its terms'. */
void tp_bound_noisy_signal(tp_equations of, const tp_signal *signal, tp_expr value);

/* The observer is that of TP_IN_EQUATION. */
void tp_forbid_poles_in_forces(tp_equations of, tp_map *observer);

/* Integrates the prescribed velocities, so that error control resolves them like free ones. */
void tp_resolve_drives(tp_equations of);

/* Gives the integrator the rates that the scene has in a shorter form than the chain rule's. */
void tp_shorten_slopes(tp_equations of);

/* The series, and with `traces` every signal. The observer is that of TP_AS_IT_IS. */
void tp_write_records(tp_equations of, tp_map *observer, bool traces);

/* jumps.c. Adds the impulses of drives whose velocity jumps to the reduced outputs, and gives `stop` with them. */
tp_expr tp_watch_jumps(tp_equations of, tp_compiled *compiled, tp_expr stop);
