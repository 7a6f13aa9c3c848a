/* A figure's moments about an origin, up to the second, in plain numbers: the integrals of 1, r and r r'. */
#pragma once

#include "geometry/triple.h"

typedef struct tp_figure {
    double size; /* length, area or volume */
    tp_triple first, second[3];
} tp_figure;

static inline void tp_add_figure(tp_figure *sum, double k, tp_figure part) {
    sum->size += k * part.size;
    sum->first = tp_plus(sum->first, k, part.first);
    for (int i = 0; i < 3; i++) sum->second[i] = tp_plus(sum->second[i], k, part.second[i]);
}

/* Adds k a a' to the second moments. */
static inline void tp_add_square(tp_figure *f, double k, tp_triple a) {
    for (int i = 0; i < 3; i++) f->second[i] = tp_plus(f->second[i], k * a.at[i], a);
}

static inline tp_figure tp_figure_shifted(tp_figure f, tp_triple shift) {
    tp_triple first = tp_plus(f.first, f.size, shift);
    for (int i = 0; i < 3; i++) f.second[i] = tp_plus(tp_plus(f.second[i], f.first.at[i], shift), shift.at[i], first);
    f.first = first;
    return f;
}

/* The cone from the origin to a flat base that lies `height` along its normal; it has the height's sign. For a
 * homogeneous function of degree k, its integral is height / (dimensions + k) times the base's. */
static inline tp_figure tp_cone_over(tp_figure base, double height, int dimensions) {
    base.size *= height / dimensions;
    base.first = tp_times(height / (dimensions + 1), base.first);
    for (int i = 0; i < 3; i++) base.second[i] = tp_times(height / (dimensions + 2), base.second[i]);
    return base;
}
