/* The curves of drawings: rational B-splines and ellipses. */
#pragma once

#include "geometry/outline/tracer.h"

enum { TP_HIGHEST_DEGREE = 11 };

typedef struct tp_nurbs {
    int degree, count; /* of its control points */
    const tp_xy *points;
    const double *weights, *knots; /* the latter do not fall, and are count + degree + 1 */
} tp_nurbs;

void tp_trace_nurbs(tp_tracer *t, const tp_nurbs *spline);

/* A point that a spline passes through, and the spline's derivative there by the length of its chords. */
typedef struct tp_fit_point {
    tp_xy at, rate;
    bool has_rate; /* it is given */
} tp_fit_point;

/* The cubic spline through two or more points, of which no neighbours are the same. A closed one returns to the first.
 * An end without a rate has no curvature. Fills in the rates. */
void tp_trace_fit_points(tp_tracer *t, tp_fit_point *points, int count, bool is_closed);
/* centre + axes[0] cos u + axes[1] sin u */
void tp_trace_ellipse(tp_tracer *t, tp_xy centre, const tp_xy axes[2], double from, double to);
