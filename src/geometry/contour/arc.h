/* An arc of a planar outline, in plain numbers: straight, circular, involute, or a spline's polynomial. Its parameter w
 * grows along it, with the solid on the left. With N its `normal`, and T a quarter turn on from that:
 *
 *   straight  P = origin + w T
 *   spline    P = origin + w T - f(w) N
 *   round     P = origin + (radius + base a) n + base t,  where n and t are N and T turned by a = sense w
 *
 * A round arc is an involute if it has a `base`, and a convex corner if it has no radius. */
#pragma once

#include "geometry/contour/xy.h"

#include <stdbool.h>

/* Bits, so that they can say which forms a solid may have. An involute's own form is round. */
typedef enum tp_arc_form { TP_STRAIGHT = 1, TP_ROUND = 2, TP_SPLINE = 4, TP_INVOLUTE = 8 } tp_arc_form;
enum { TP_SPLINE_TERMS = 8 };

typedef struct tp_polynomial_arc {
    double terms[TP_SPLINE_TERMS];
    double limit; /* of |w|, to which it may be carried on past its ends [m] */
} tp_polynomial_arc;

/* What is within `radius` of a segment. */
typedef struct tp_strip {
    tp_xy end[2];
    double radius;
} tp_strip;

typedef struct tp_arc {
    tp_arc_form form;
    int region;
    bool ends_loop; /* in a list of loops */
    tp_xy origin, normal;
    double range[2];
    double radius, base, sense; /* a concave arc has the sense -1 and a negative radius */
    const tp_polynomial_arc *spline;

    /* What tp_measure_arc works out. Curvatures are positive where it is convex [1/m]. */
    tp_xy end[2], end_normal[2];
    double end_curvature[2], least_curvature, length;
    double turning; /* the sum of all that its normal turns [rad] */
    tp_strip bound;

    /* In a contour, at each end: the arc beyond, or NULL; the angle of a concave corner there, else 0 [rad]; and by how
     * much the curvature next jumps, how far on [m]. */
    const struct tp_arc *next[2];
    double kink[2], jump[2], jump_distance[2];
} tp_arc;

/* Closed loops, one after the other; or the one arc of a half-plane. */
typedef struct tp_loops {
    int count;
    const tp_arc *arcs;
    bool is_endless; /* the solid is outside them */
    double width;    /* of its slender parts, roughly [m]; 0 leaves that to the loops' area and length */
} tp_loops;

typedef struct tp_spot {
    tp_xy point, normal;
    double speed, turn; /* the length and the angle that a unit of w covers */
} tp_spot;

static inline bool tp_is_corner(const tp_arc *arc) { return arc->form == TP_ROUND && !arc->radius && !arc->base; }
static inline double tp_middle_of(const tp_arc *arc) { return (arc->range[0] + arc->range[1]) / 2; }

tp_xy tp_xy_at_angle(double angle);
/* From a to b, between -pi and pi. */
double tp_xy_angle(tp_xy a, tp_xy b);

tp_spot tp_arc_at(const tp_arc *arc, double w);
/* The parameter of a round arc's normal, within half a turn of `near`. */
double tp_angle_on(const tp_arc *arc, tp_xy normal, double near);
void tp_measure_arc(tp_arc *arc);
/* Measured. `turning` is the angle from its start to its end, positive counter-clockwise. */
tp_arc tp_straight_arc(tp_xy from, tp_xy to);
tp_arc tp_circular_arc(tp_xy from, tp_xy to, double turning);
/* Of a hollow if the radius is negative. */
tp_arc tp_whole_circle(double radius);
void tp_move_arc(tp_arc *arc, const tp_xy_motion *motion);
/* Twice the area that it sweeps about a point: exactly if it is straight or circular, and else nearly. */
double tp_swept_area(const tp_arc *arc, tp_xy about);
/* Puts the solid on its other side. A spline's polynomial goes to `room`, which may be its own. */
void tp_reverse_arc(tp_arc *arc, tp_polynomial_arc *room);

/* The point of an arc that is nearest to p. */
typedef struct tp_foot {
    double at, distance;
    tp_xy point, normal;
} tp_foot;
tp_foot tp_foot_on(const tp_arc *arc, tp_xy p);

/* Gives the number of places at which two arcs cross by more than `tolerance`, and each one's parameters. */
enum { TP_MOST_CROSSINGS = 8 };
int tp_cross_arcs(const tp_arc *const arc[2], double tolerance, double at[TP_MOST_CROSSINGS][2]);
