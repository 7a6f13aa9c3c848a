/* Quadrature over the overlap of two rounded surfaces: the convex part of the plane where their heights add up to less
 * than 0. It falls into pieces, each on one tile of either side, which are found from the origin outwards. */
#pragma once

#include "geometry/overlap/tiles.h"

enum { TP_MOST_PIECES = 4096 };

typedef struct tp_cover_node {
    tp_xy at;
    double area, depth;
} tp_cover_node;

/* It is given each piece's nodes in several calls, and then a `count` of 0. */
typedef void tp_cover_visit(void *context, const tp_tile tile[2], const tp_cover_node *nodes, int count);

typedef struct tp_cover {
    const tp_tiling *tiling; /* of both sides */
    double depth, reach;     /* about the greatest; and more than the overlap goes from the origin [m] */
    double miss;             /* how far the origin is outside the first piece; or minus how far inside [m] */
    int count;
    int pieces[TP_MOST_PIECES][2]; /* the tiles of each */
} tp_cover;

/* Starts at the origin, whose tiles are near `from`. */
void tp_begin_cover(tp_cover *cover, const tp_tiling tiling[2], const int from[2], double depth, double reach);
/* The nodes integrate the cube of the depth, or its square times a quadratic, to about 1e-7. False if there are too
 * many pieces, or a piece has too many corners. */
bool tp_visit_cover(tp_cover *cover, tp_cover_visit *visit, void *context);

/* The trace and the determinant of the sum of two tiles' curvatures. */
void tp_sum_curvatures(const tp_tile tile[2], double *trace, double *determinant);
