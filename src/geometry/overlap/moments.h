/* The integrals over an overlap that its law needs. A motion of either side changes the depth p by a quadratic on each
 * piece, so one pass gives the loads of every pressure that is a quadratic in the place, plus one in p. */
#pragma once

#include "geometry/overlap/cover.h"

enum { TP_ONE, TP_X, TP_Y, TP_XX, TP_XY, TP_YY, TP_MONOMIALS, TP_P = TP_MONOMIALS, TP_PP, TP_PRESSURES };
/* The force and the moment on side 0, and the moment on side 1 about x and y: each in its own axes. */
enum { TP_FORCE_ON_A, TP_MOMENT_ON_A = 3, TP_MOMENT_ON_B = 6, TP_LOADS = 8 };
enum { TP_MOST_BUMPS = 16 };

/* A piece that is curved both ways. */
typedef struct tp_bump {
    double trace, determinant; /* of its curvature */
    double depth, share;       /* of Hertz's overlap that it is a part of */
} tp_bump;

typedef struct tp_overlap_moments {
    double of_depth[TP_MONOMIALS]; /* p times each */
    double of_square, of_cube;     /* of p */
    double loads[TP_PRESSURES][TP_LOADS];
    double slopes[2][3]; /* p times each side's slope squared: xx, xy and yy */
    int n_bumps;
    tp_bump bumps[TP_MOST_BUMPS]; /* those that are pressed most */
} tp_overlap_moments;

/* False if the cover is too large. */
bool tp_integrate_overlap(tp_cover *cover, tp_overlap_moments *moments);
