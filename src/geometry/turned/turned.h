/* Where a turned shape touches another shape. A pair has a fixed list of points, each with fences outside which it does
 * not exist. docs/turned.md has the rules. */
#pragma once

#include "geometry/geometry.h"

/* What the points are for. Conforming surfaces touch along a line or over an area, for which each has its own few. */
typedef enum tp_contact_model {
    TP_RIGID_EVENTS,
    TP_RIGID_STEPS,
    TP_RIGID_MIDPOINTS, /* Moreau's steps */
    TP_RIGID_INSTANT,
    TP_GIVEN_STIFFNESS,
    TP_ELASTIC
} tp_contact_model;

/* Up to so many edges of a `convex` have points of their own against each ring. A fixed one with more is *fine*. */
enum { TP_MOST_CREASES = 48 };
/* A search gives an index in 15 bits. */
enum { TP_MOST_LISTED = 32766 };
/* An ellipsoid has a point of its own against a cylinder or a capsule. */
static inline bool tp_meet_by_zones(const tp_shape *a, const tp_shape *b) {
    if (a->type == &tp_revolved_type || b->type == &tp_revolved_type) return true;
    return (a->meridian || b->meridian) && a->type != &tp_ellipsoid_type && b->type != &tp_ellipsoid_type;
}
bool tp_meets_turned(const tp_shape *other);

/* How far a point is outside a turned shape, near its surface [m]. The point is in its own axes, from its `at`. NULL
 * without memory. */
tp_expr tp_height_over_turned(tp_arena *arena, const tp_shape *shape, tp_vec point);

/* The catalogue of a `convex` that is the same in every row, and has too many edges to write out. NULL for any other
 * shape, or without memory. */
struct tp_catalogue *tp_catalogue_if_fine(tp_arena *arena, const tp_shape *shape);
/* Over the plane of its core that a point is highest over, likewise. */
tp_expr tp_height_over_core(const struct tp_catalogue *c, tp_vec point, tp_vec *normal);

/* A mask: the shapes overlap so far that no point of theirs need know of it. NULL without memory. */
tp_expr tp_turned_are_sunk(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2]);

/* The other shapes of a side's solid, whose `height` is negative in them or on them [m]. A place is in the side's own
 * axes, from its `at`. */
typedef struct tp_rest_of_solid {
    const void *context;
    tp_expr (*height)(const void *context, tp_vec place);
} tp_rest_of_solid;

/* `rest` may be NULL, or either of its two. Where a face goes on in it, so does its point for a little way, and the
 * caller must give that dent to one of the parts. NULL without memory. */
tp_touch *tp_turned_touches(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2],
                            const tp_rest_of_solid *const *rest, tp_contact_model model, int *count);
