/* Where an ellipsoid is nearest to another body, as expressions. All is in its own axes, from its centre.
 *
 * With M the matrix of its squared radii, it reaches h = sqrt(n' M n) along a unit n, at the point M n / h. Its
 * distance from a convex body is the greatest gap between two such planes. docs/convex.md has the equations. */
#pragma once

#include "geometry/ellipsoid/depths.h"
#include "geometry/pair.h"

/* An ellipsoid's M and its inverse. All is 0 for a point, and a disc has M alone. */
typedef struct tp_quadric {
    tp_mat squares, inverse;
    tp_expr least_radius;
} tp_quadric;

/* Of one whose own axes are the columns of `axes`. */
tp_quadric tp_quadric_of(const tp_shape *shape, tp_mat axes);

/* The core of the other body: a point, a line through it, a plane, or an ellipsoid or a disc about it. */
typedef struct tp_other_core {
    tp_vec at;
    tp_vec line; /* a unit vector, or 0 */
    tp_quadric quadric;
    tp_expr is_line, is_flat; /* masks */
    tp_expr disc_radius;      /* NULL unless it is a disc; or 0 for a capsule's end */
    tp_vec disc_axis;
} tp_other_core;

tp_other_core tp_point_core(tp_vec at);

typedef struct tp_ellipsoid_contact {
    tp_quadric own;
    tp_other_core other;
    tp_vec normal, tangent[2]; /* into the ellipsoid. The second tangent is along a line */
    tp_expr reach[2];          /* each one's h */
    tp_vec point;              /* on the ellipsoid */
    tp_expr distance;          /* from the core, along the normal [m] */
    tp_expr unique_depth;      /* see depths.h [m] */
    tp_expr too_deep;          /* a mask: the core is half way to where the normal has no one value */
    tp_curvature_tensor give;  /* the turn of the normal for a shift along the tangents [1/m] */
} tp_ellipsoid_contact;

/* For a normal that is known, as a plane's is. */
tp_ellipsoid_contact tp_contact_along(const tp_shape *shape, const tp_other_core *other, tp_vec normal);

/* nearest.c. These find the normal, which has its first derivatives. */
tp_vec tp_normal_from_core(const tp_shape *shape, const tp_other_core *point_or_line);
/* Or from a disc, which needs a `hint`: a normal that leaves a greater gap than its axis does. */
tp_vec tp_normal_from_ellipsoid(const tp_shape *shape, const tp_other_core *other, const tp_vec *hint);
/* At the ellipsoid's point that is furthest from `centre`, and towards that. */
tp_vec tp_normal_in_hollow(const tp_shape *shape, tp_vec centre);

/* The parts of a contact that its normal and distance give, for those. */
tp_ellipsoid_contact tp_frame_of_contact(const tp_quadric *own, const tp_other_core *other, tp_vec normal);
void tp_find_give(tp_ellipsoid_contact *c, tp_expr distance);
/* The turn of the normal for a shift. */
tp_vec tp_turn_of_normal(const tp_ellipsoid_contact *c, tp_vec shift);

/* Of a number: with a shift of the ellipsoid, and with a turn about its centre. */
typedef struct tp_own_gradient {
    tp_vec by_shift, by_turn;
} tp_own_gradient;

/* That of by_point . (its point of contact) + by_normal . normal. */
tp_own_gradient tp_gradient_of_contact(const tp_ellipsoid_contact *c, tp_vec by_point, tp_vec by_normal);

/* Hertz's theory, where the other's core is swept by a ball of this `curvature`, which is 0 for a plane or an
 * ellipsoid. `hardening` is the gradient of ln K. */
tp_hertz tp_ellipsoid_hertz(const tp_ellipsoid_contact *c, const tp_shape *const shape[2], tp_expr curvature,
                            tp_own_gradient *hardening);

/* pairs.c */
tp_mat tp_axes_in_world(tp_placed side);
/* The other's `at`. */
tp_vec tp_place_beside(tp_placed ellipsoid, tp_placed other);
/* Of the ellipsoid `a`, at a `point` of its own axes; the normal is in the world's. It has no K yet. */
tp_touch tp_ellipsoid_touch(tp_placed a, tp_placed b, tp_vec point, tp_expr gap, tp_vec normal);
void tp_set_ellipsoid_hertz(tp_touch *touch, tp_placed a, tp_placed b, tp_hertz hertz, tp_own_gradient hardening,
                            tp_expr corner);
