/* The own numbers of a box. */
#pragma once

#include "geometry/shapes/shape.h"

/* Its full widths, along its `axes`. */
static inline tp_vec tp_box_size(const tp_shape *box) { return tp_vec_of(box->own[0], box->own[1], box->own[2]); }
/* Half of those of the box that a ball of its `rounding` sweeps into it. */
static inline tp_vec tp_half_core(const tp_shape *box) {
    tp_vec half;
    for (int k = 0; k < 3; k++) half.at[k] = tp_sub(tp_scale(0.5, box->own[k]), box->rounding);
    return half;
}
