/* Hertz's law for a smooth body on an outline whose curvature jumps. A patch that lies across a junction of two arcs
 * feels the curvature of both. docs/ccc.md derives the law. */
#pragma once

#include "geometry/pair.h"

enum { TP_MOST_ARCS = 10 };

/* The arcs about a point of contact, which meet without kinks. The first and the last have no end. Distances along the
 * outline grow to the right, with the other body above it. */
struct tp_outline {
    const tp_shape *other, *surface;
    tp_expr other_curvature; /* [1/m] */
    tp_expr usual_curvature; /* positive: the other body's, if it is round [1/m] */
    int n_arcs;
    tp_expr curvature[TP_MOST_ARCS];    /* [1/m], convex ones positive; 0 for a straight piece */
    tp_expr junction[TP_MOST_ARCS - 1]; /* the distance at which each arc gives way to the next [m] */
    tp_expr position;                   /* that of the point of contact. Only a patch across a junction reads it */
    tp_expr own_curvature;              /* of the arc that the point is on */
    tp_expr margin;                     /* at most the slope of the gap at either end of that arc */
    /* The gradient of the gap's slope at the point, with the other body's place: for a circle, the tangent towards
     * greater distances, over its radius. */
    tp_vec tangent;
};

/* What K depends on in a slot on contours. Each outline's tangent is x, for the gradient in `slope`. */
struct tp_changing_law {
    int n_outlines;
    tp_outline outlines[2];
    tp_pose_gradient slope[2];
    tp_pose_gradient curvature; /* of the logarithm of the sum of both sides' */
};

/* The law at the overlap `depth` [m], given `own`: the law of the arc that the point is on, which holds unchanged while
 * the patch is clear of every junction. */
tp_elastic_law tp_transition(const tp_outline *outline, tp_elastic_law own, tp_expr depth);
