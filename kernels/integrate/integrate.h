/* What an integrator needs over lanes beyond its programs. */
#pragma once

#include "base/isa.h"
#include "base/pack.h"

typedef struct tp_integrate_kernels {
    tp_lane_set (*lanes_where)(const tp_pack *masks);
    tp_lane_set (*lanes_not_zero)(const tp_pack *numbers);
    void (*fill)(tp_pack *pack, double value);
    void (*copy)(tp_pack *to, const tp_pack *from, const tp_pack *mask); /* 0 where a mask, if given, fails */
    /* Overwrites J, n by n with column j at matrix + j n, with the LU factors of diagonal I - J. There is no pivoting:
     * for a short enough step the diagonal dominates, and a small pivot shows in the step's error. Zeros are skipped
     * where all of `lanes` have them; other lanes get nothing of use. Columns from `n_columns` on are 0, and are not
     * stored. */
    void (*factor)(tp_pack *matrix, int n, int n_columns, const tp_pack *diagonal, tp_lane_set lanes);
    void (*solve)(const tp_pack *factors, int n, int n_columns, const tp_pack *diagonal, tp_pack *side,
                  tp_lane_set lanes);
} tp_integrate_kernels;

TP_DECLARE_KERNELS(tp_integrate_kernels, tp_integrate);
