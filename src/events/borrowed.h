/* What does not depend on the law of contact is written as in `penalty`, whose writer.h describes these. */
#pragma once

#include "mechanics/scene.h"
#include "ode/ode.h"

typedef struct tp_equations {
    tp_ode_writer *ode;
    tp_scene *scene;
    const tp_response *response;
} tp_equations;

void tp_borrow_noise_bound(tp_equations of, const tp_signal *signal, tp_expr value);
tp_expr tp_borrow_drive_jumps(tp_equations of, tp_compiled *compiled, tp_expr stop);
void tp_borrow_short_slopes(tp_equations of);
