/* An outline of a few lines and circular arcs that meet without kinks, as expressions. A circle or a point finds its
 * arc in the lanes, with no search. A chain is open, with one hollow and a line at each end; or it is a convex hole. */
#pragma once

#include "expr/enclosure.h"
#include "expr/transform.h"
#include "geometry/geometry.h"

enum { TP_MOST_IN_CHAIN = 8 };

typedef struct tp_chain_arc {
    int sense; /* 1 if it is convex, -1 if it is hollow, and 0 if it is straight */
    tp_vec centre;
    tp_expr radius; /* not negative; a line is so far above its `centre` */
    tp_expr length; /* 0 if it has no end [m] */
    /* Where it gives way to the next, and its normal there. */
    tp_vec end, normal;
} tp_chain_arc;

/* The arcs go from left to right, with the solid below them, in the axes of the shape's outline. */
typedef struct tp_chain {
    int count;
    tp_chain_arc arcs[TP_MOST_IN_CHAIN];
    bool is_closed;
    bool is_symmetric; /* it is open, and its own mirror image in the y axis */
    /* Each may be NULL. Beyond this distance of the origin only the round arcs are there [m]; and K changes over this
     * share of a convex arc at each end, in place of the law of transition.h. */
    tp_expr reach, blend;
    bool is_conservative; /* the forces of such a blend are a gradient */
} tp_chain;

/* Of a `ccc`, or a shape whose recipe is a chain. */
tp_chain tp_chain_of(const tp_shape *shape);
tp_chain tp_chain_of_ccc(const tp_shape *pocket);

struct tp_loops;
/* If the loops are a hole that is a chain, the radius of the largest circle that rolls all round it; else 0 [m]. */
double tp_rolling_radius_of(const struct tp_loops *loops);

/* Between the walls of a hollow, the gap has a ridge. A circle may cross that, strike the far wall and come back within
 * a step whose ends show none of it. But the gap is concave there, so it bows no lower than the path does. */
typedef struct tp_swerve {
    tp_expr acceleration; /* of the circle's centre, as the chain sees it; NULL unless the shapes are such [m/s^2] */
    tp_expr play;         /* a path that bows by less than this cannot do so [m] */
} tp_swerve;
/* Of a pair that is not searched. `slope` gives rates in time. */
tp_swerve tp_swerve_in_chain(const tp_shape *const shape[2], const tp_pose *const pose[2], tp_map *slope);
/* Widens the bow of its gap over a step to allow for that. */
tp_interval tp_bow_with_swerve(tp_interval bow, tp_swerve swerve, tp_expr step);
