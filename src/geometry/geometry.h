/* Where two shapes touch, as expressions of their bodies' poses. Every analysis uses these. */
#pragma once

#include "base/arena.h"
#include "expr/vector.h"
#include "geometry/hertz.h"
#include "geometry/shapes/shape.h"

typedef struct tp_outline tp_outline;
typedef struct tp_changing_law tp_changing_law;

/* Of a number: with a shift of side A, and with a turn of each side about its centre of mass. In world axes. */
typedef struct tp_pose_gradient {
    tp_vec by_shift, by_turn[2];
} tp_pose_gradient;

/* The centre of mass is at start + shift. `start` varies per row at most: take differences of starts first, and a scene
 * far from the origin loses no digits as it moves. */
typedef struct tp_pose {
    tp_vec start, shift;
    tp_mat rotation; /* body to world */
} tp_pose;

/* A rounded edge that leaves a point, and may lie on the other side: see lying.h. */
typedef struct tp_lying_edge {
    tp_expr rounding, length; /* the latter is 0 if there is none [m] */
    tp_expr rise;             /* the sine at which it leaves the other side */
    tp_pose_gradient by;      /* of that */
    tp_expr bend;             /* its far end's gap is greater by rise (length + bend |rise|) */
    tp_expr bow;              /* the curvature along it of a ridge on which it lies; else 0 [1/m] */
    tp_vec bow_by_turn;       /* with a turn of side A against side B; world */
} tp_lying_edge;

/* One of the fixed number of points at which a pair of shapes can touch. */
typedef struct tp_touch {
    /* Signed distance along the normal [m], negative in overlap. It has finite derivatives. */
    tp_expr gap;
    /* The least of these over a pair's points, existing or not, is the signed distance of the shapes. Of a solid, that
     * is its witness's. */
    tp_expr distance;
    tp_expr exists;  /* a mask. Where it fails the point takes no part, and its gap is finite and positive */
    tp_vec normal;   /* world, unit, into side A */
    tp_vec arm[2];   /* world, from each centre of mass to the point of application, midway between the surfaces */
    tp_vec lever[2]; /* arm x normal, in a form that is the constant 0 for a round shape about the centre of mass */
    /* Each arm is base - back normal, so in a plane its moment about the tangent is base . normal - back. */
    tp_vec base[2];
    tp_expr back[2];
    tp_expr concentric; /* a mask, or NULL: two round shapes share a centre, and their normal is made up */
    tp_expr size;       /* the pair's smallest length [m], per row; NULL if it has none, like a point on a line */
    /* Hertz's theory, for `penalty`. Its `conforms` is per row, and holds if it does in any smooth region of the pair.
     */
    tp_hertz hertz;
    const tp_outline *outline;  /* the arcs about the point, if the patch can reach a jump of curvature; else NULL */
    tp_vec stiffness_gradient;  /* of K with the centre of side `round_side`, world; 0 but for a conservative blend */
    tp_pose_gradient hardening; /* of ln K, where the curvatures in space change with the pose; else NULLs */
    const tp_changing_law *changing_law; /* of a slot on contours whose K is Hertz's for a point; else NULL */
    tp_lying_edge lying[3];              /* of a rounded corner or a crossing; else NULLs */
    /* Of a slot, else NULL: a mask that holds while it has a pair; what is negative while it acts [m]; the share of a
     * point's energy that it holds; and the gradient of that with a shift of side A, and with a turn of each side about
     * its centre of mass. */
    tp_expr is_used, level, share;
    tp_vec share_by_shift, share_by_turn[2];
    /* Where dents can merge, else NULL: the share's derivative as all of their depths grow alike [1/m]. */
    tp_expr share_by_sinking;
    /* Of a slot on contours, else NULL: what is negative once the point has left the arcs that the slot holds [m]. The
     * touch is smooth for a little way beyond that, and the search must then write the slot again. */
    tp_expr room;
    tp_expr play; /* of such a slot in a rigid analysis: that of a round arc in a hollow one, else huge [m] */
    /* Of a turned shape's point, else NULL. The gap along its ring varies by twice `relief` [m]; and the surface stays
     * the same along `hoop`, whose square is the share of a motion that way which does not count. */
    tp_expr relief;
    tp_expr is_outside; /* of its fences: a mask, with located events */
    tp_vec hoop;
    tp_expr corner;        /* a mask: a corner makes the contact, so there is no K */
    tp_expr too_deep;      /* a mask: the overlap is beyond what the shapes can model; only where the point exists */
    tp_expr is_miscounted; /* NULL, or a mask: its dent lies across a valley, and the shares do not make it one */
    int round_side;
    bool is_smooth; /* the gap's rate is always the relative velocity along the normal */
    /* Of a turned shape's point. It comes and goes at its fences, so it may be found in overlap; it is a slice of a
     * line contact. */
    bool is_fenced, is_line;
} tp_touch;

/* Whether the shapes can be paired, in either order. */
bool tp_shapes_meet(const tp_shape *a, const tp_shape *b);

/* Whether they touch along a line across the plane: neither is crowned, and one has a width. */
bool tp_are_prisms(const tp_shape *a, const tp_shape *b);

/* Hertz's K of a ball on a flat face of a polygon or box; NaN if it has none. */
tp_expr tp_stiffness_on_face(const tp_shape *ball, const tp_shape *solid);

/* The points of a pair that can meet and is not searched, whose expressions are in the poses' graph. NULL without
 * memory. */
tp_touch *tp_pair_touches(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2], int *count);
/* The same, but a box on a plane has the lower end of each diagonal for one point, and the upper for another. However
 * the lanes' boxes lie, the same four points then do the touching. */
tp_touch *tp_touches_by_height(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2],
                               int *count);

tp_touch tp_with_sides_swapped(tp_touch touch);

/* A quick look at a pair whose points are costly: a ball and a pocket with a reach. */
typedef struct tp_proximity {
    /* A mask, which always holds for other pairs. It fails where the clearance is at least twice the sum of the radii:
     * that far out, the jump between clearance and gap cannot pass for a touch. */
    tp_expr near;
    tp_expr clearance; /* between spheres that hold the shapes [m]; NULL for other pairs */
} tp_proximity;

tp_proximity tp_pair_proximity(const tp_shape *const shape[2], const tp_pose *const pose[2]);

/* The radius about the body's centre of mass that holds the shape [m], per row; NULL for one without end. */
tp_expr tp_shape_extent(const tp_shape *shape);

/* Whether the shape ends, so that another can come out on its far side. */
bool tp_is_bounded(const tp_shape *shape);
