/* Lengths of vectors that may vanish, with derivatives that stay finite. */
#pragma once

#include "expr/vector.h"

/* Far below any length or speed, while its square and its inverse square are ordinary numbers. */
#define TP_TINY 1e-40

/* |v|, but never 0: safe to divide by. */
static inline tp_expr tp_positive_norm(tp_vec v) {
    tp_expr squared = tp_like(v.at[0], TP_TINY * TP_TINY);
    for (int i = 0; i < 3; i++) squared = tp_fma(v.at[i], v.at[i], squared);
    return tp_sqrt(squared);
}

/* |v| exactly; where that is 0, so is its derivative. */
static inline tp_expr tp_size(tp_vec v) {
    tp_expr norm = tp_norm(v), zero = tp_like(norm, 0);
    return norm->op == TP_OP_SQRT ? tp_select(tp_eq(norm, zero), zero, norm) : norm;
}
