/* The camera: an orthographic view that holds the whole model through all its motion. */
#pragma once

#include "geometry/shapes/shape.h"
#include "report/scene/specimen.h"

typedef struct tp_view {
    int width, height;         /* of the picture, whose centre is its origin [pixels] */
    tp_xyz centre;             /* the point of the world that is there */
    double scale;              /* [pixels/m] */
    tp_xyz right, up, towards; /* unit vectors of the world; the last points at the viewer */
    tp_xyz vertical;           /* against gravity */
    tp_xyz low, high;          /* the corners of a box about all that must show */
    double body_size;          /* across the moving bodies, at the start [m] */
    bool valid;                /* false if a length or a pose is not finite */
} tp_view;

/* `poses` holds each body's, for one frame after another. */
tp_view tp_view_of(const tp_specimen *specimen, const tp_placement *poses, int frames, int width, int height);

/* A point of a body at which a joint or a force element acts. */
typedef struct tp_anchor {
    int body; /* -1 where there is none */
    tp_xyz at;
} tp_anchor;

/* `element` counts the joints, and then the forces. */
tp_anchor tp_anchor_of(const tp_specimen *specimen, int element, int side);

/* Whether a shape has no volume of its own, as one that others move in or on. */
static inline bool tp_surrounds(const tp_shape *shape) {
    if (shape->recipe || shape->meridian) return !tp_bound_of_shape(shape).radius;
    return !tp_has_surface(shape, TP_SURFACE_BALL) && !tp_has_surface(shape, TP_SURFACE_FACETED) &&
           !tp_has_surface(shape, TP_SURFACE_ELLIPSOID);
}

/* A box about a shape's `at` that holds its vertices, and the radius of a ball [m]. */
typedef struct tp_hull {
    tp_xyz half, axes[3];
    double radius;
} tp_hull;
tp_hull tp_hull_of(const tp_specimen *specimen, const tp_shape *shape);

/* Corner k of 8. */
static inline tp_xyz tp_corner(tp_xyz low, tp_xyz high, int k) {
    return (tp_xyz){k & 1 ? high.x : low.x, k & 2 ? high.y : low.y, k & 4 ? high.z : low.z};
}
