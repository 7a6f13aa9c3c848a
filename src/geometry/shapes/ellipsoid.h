/* The own numbers of an ellipsoid. */
#pragma once

#include "geometry/shapes/shape.h"

/* The most that its radii may differ by; and that of two which meet, so that a few steps find their normal. */
enum { TP_MOST_ASPECT = 100, TP_MOST_ASPECT_IN_PAIR = 30 };

static inline tp_expr tp_least_radius(const tp_shape *shape) {
    return tp_min(shape->own[0], tp_min(shape->own[1], shape->own[2]));
}
static inline tp_expr tp_greatest_radius(const tp_shape *shape) {
    return tp_max(shape->own[0], tp_max(shape->own[1], shape->own[2]));
}
