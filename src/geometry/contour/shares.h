/* A meeting of arcs in a slot, as expressions, and its share of a point's energy. */
#pragma once

#include "geometry/contour/numbers.h"
#include "geometry/slot_parts.h"

/* One side. Vectors are in side 1's frame. */
typedef struct tp_slot_arc {
    unsigned forms;
    const tp_expr *numbers;
    tp_vec normal;
    tp_expr is_round, sense, base;
    tp_vec beside;                             /* from its origin to a spline's point */
    tp_expr radius;                            /* of a round one, at the meeting */
    tp_expr at;                                /* w */
    tp_expr speed, turn;                       /* as in a tp_spot */
    tp_expr speed_rate, turn_rate, sharpening; /* the rates of those with w, and of its curvature */
} tp_slot_arc;

typedef struct tp_slot_meeting {
    tp_slot_parts s;
    tp_slot_arc arc[2];
    tp_vec apart, tangent; /* the first is from side 1's origin to side 0's */
    tp_vec point;          /* on side 0 */
    tp_expr height;        /* the gap, with the radii */
    tp_expr bare_gap, convexity, has_spline;
    tp_expr settled; /* NULL, or what is negative where the search for a spline's point has not converged [m] */
} tp_slot_meeting;

/* The gradient of the sum of each side's parameter times its factor, times the convexity. */
tp_factor tp_gradient_of_parameters(const tp_slot_meeting *m, const tp_expr factor[2]);
/* Completes the touch with what its fences leave it. */
void tp_share_meeting(const tp_slot_meeting *m, tp_touch *touch);
