/* A small LCP in each lane. Sizes are padded with zeros to a multiple of 4, and each padded size has its own code.
 * A lane's answer does not depend on the others: a loop ends when all lanes are done, or at a fixed limit. */
#pragma once

#include "kernels/lcp/parts.h"

#define TP_SMALL TP_LCP_LANE_SIZE

typedef struct tp_lane_problems {
    tp_real m[TP_SMALL * TP_SMALL]; /* row by row, `n` apart */
    tp_real q[TP_SMALL], z[TP_SMALL];
    tp_real weight[TP_SMALL]; /* 1 / sqrt(M_ii), or 0 */
    int n;
    tp_upcoming upcoming;
} tp_lane_problems;

/* Each sets z, unchecked, in the `live` lanes alone, and gives their iterations. Block pivoting needs a symmetric M. */
tp_real TP_ISA(tp_lanes_block_pivot)(tp_lane_problems *p, tp_test live);
tp_real TP_ISA(tp_lanes_lemke)(tp_lane_problems *p, tp_test live);

/* function(size, ...) with the size as a constant. */
#define TP_FOR_SIZE(n, function, ...)                                                                                  \
    ((n) == 4    ? function(4, __VA_ARGS__)                                                                            \
     : (n) == 8  ? function(8, __VA_ARGS__)                                                                            \
     : (n) == 12 ? function(12, __VA_ARGS__)                                                                           \
                 : function(16, __VA_ARGS__))

#define TP_UP_TO(i, n) TP_UNROLL for (int(i) = 0; (i) < (n); (i)++)
