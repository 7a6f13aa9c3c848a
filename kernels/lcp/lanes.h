/* A small LCP in each lane. Sizes are padded with zeros to a multiple of 4, and each padded size has its own code.
 * Several registers go through each phase together, so that their chains of dependent operations overlap. A lane's
 * answer does not depend on the others: a loop ends when all lanes are done, or at a fixed limit. */
#pragma once

#include "kernels/lcp/parts.h"

#define TP_SMALL TP_LCP_LANE_SIZE
#define TP_DEEPEST (TP_WIDTH > 4 ? 4 : 8) /* registers that go together */

/* function(size, ...) with the size as a constant. */
#define TP_FOR_SIZE(n, function, ...)                                                                                  \
    ((n) == 4    ? function(4, __VA_ARGS__)                                                                            \
     : (n) == 8  ? function(8, __VA_ARGS__)                                                                            \
     : (n) == 12 ? function(12, __VA_ARGS__)                                                                           \
                 : function(16, __VA_ARGS__))

#define TP_UP_TO(i, n) TP_UNROLL for (int(i) = 0; (i) < (n); (i)++)

/* One register's problems. */
typedef struct tp_lane_problems {
    tp_real q[TP_SMALL], z[TP_SMALL], w[TP_SMALL]; /* a method leaves z >= 0, and w = M z + q */
    tp_real inverse[TP_SMALL];     /* 1 / M_ii, or 0: the residual's weights, squared to spare the roots */
    tp_real size, weighted_square; /* max |q_i|, and max q_i^2 / M_ii; NaN if that underflows */
    tp_real iterations;
    tp_test for_blocks, for_lemke; /* the lanes of each method */
    tp_test active[TP_SMALL];      /* of block pivoting */
    const tp_real *m;              /* row by row */
} tp_lane_problems;

typedef struct tp_lanes {
    tp_real matrices[TP_SMALL * TP_SMALL];
    tp_lane_problems registers[TP_DEEPEST];
    int n, depth;
    uint32_t for_blocks, for_lemke; /* a bit for each lane of all those */
    uintptr_t ahead;                /* later problems' matrices, which may not exist */
} tp_lanes;

/* Neither checks its answers. Block pivoting needs a symmetric M, and comes first. */
void TP_ISA(tp_lanes_block_pivot)(tp_lanes *lanes);
void TP_ISA(tp_lanes_lemke)(tp_lanes *lanes);

/* Asks for the cache lines of so many more numbers in each lane. Memory delivers slowly, so loading, two phases of the
 * method, and the check each ask for a quarter of a matrix. */
TP_INLINE void tp_fetch_ahead(uintptr_t *ahead, int numbers) {
    const int bytes = numbers * (int)sizeof(tp_real);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array */
    TP_UP_TO (i, (bytes + 63) / 64) __builtin_prefetch((const void *)(*ahead + 64 * i));
    *ahead += bytes;
}

/* w = M z + q, eight rows at a time. */
TP_INLINE void tp_lanes_multiply(int n, tp_lane_problems *p) {
    const tp_real *m = p->m;
    TP_UNROLL for (int top = 0; top < n; top += 8) {
        int rows = n - top < 8 ? n - top : 8;
        tp_real sum[8];
        TP_UP_TO (r, rows) sum[r] = p->q[top + r];
        _Pragma("GCC unroll 4") for (int j = 0; j < n; j++) {
            TP_UP_TO (r, rows) sum[r] = tp_vfma(m[(top + r) * n + j], p->z[j], sum[r]);
        }
        TP_UP_TO (r, rows) p->w[top + r] = sum[r];
    }
}
