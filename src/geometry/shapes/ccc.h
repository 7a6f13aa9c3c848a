/* A ccc is an outline, whose `numbers` are a path as a profile's are. Its `radius` is the concave arc's, and the path's
 * y axis is its `direction`. */
#pragma once

#include "geometry/shapes/shape.h"

enum {
    TP_CCC_OFFSET,                     /* left and right: l_s */
    TP_CCC_RADIUS = TP_CCC_OFFSET + 2, /* left and right: r_s */
    TP_CCC_BLEND = TP_CCC_RADIUS + 2,  /* NULL if not given, like those below */
    TP_CCC_REACH,
    TP_CCC_CONSERVATIVE /* a constant mask */
};

/* The corners of each side. The path goes through the right ones in this order, and then back through the left ones. */
enum { TP_CCC_FOOT, TP_CCC_LAND_END, TP_CCC_CREST, TP_CCC_JUNCTION, TP_CCC_CORNERS };

/* Its x and y, and the angle through which the path turns on the way there. `side` is 1 for the right. */
static inline const tp_expr *tp_ccc_corner(const tp_shape *pocket, int side, int corner) {
    return pocket->numbers + 3 * (side ? corner : 2 * TP_CCC_CORNERS - 1 - corner);
}
/* phi_s, through which the side's convex arc turns. */
static inline tp_expr tp_ccc_angle(const tp_shape *pocket, int side) {
    return tp_ccc_corner(pocket, side, side ? TP_CCC_JUNCTION : TP_CCC_CREST)[2];
}

/* Gives a pocket with both its convex radii the path, for which `numbers` is room. */
enum { TP_CCC_NUMBERS = 3 * 2 * TP_CCC_CORNERS };
void tp_write_ccc(tp_shape *pocket, tp_expr *numbers);

static inline bool tp_ccc_is_conservative(const tp_shape *pocket) {
    return pocket->own[TP_CCC_CONSERVATIVE] && tp_is_always(pocket->own[TP_CCC_CONSERVATIVE]);
}
