/* A spatial shape in plain numbers, and the stretches of a line that lie in it. */
#pragma once

#include "base/arena.h"
#include "geometry/mass/convex.h"
#include "geometry/mass/union.h"

/* A piece of an outline along which z rises: r = centre + slope (z - level), or centre + side sqrt(radius^2 - (z -
 * level)^2) on an arc. A flat has no height. */
typedef struct tp_rise {
    tp_span r, z; /* at its ends */
    double centre, level, slope, radius, side;
} tp_rise;

typedef struct tp_lump {
    tp_lump_kind kind;
    tp_motion frame;     /* its own axes as rows, and its `at` */
    tp_triple low, high; /* of the box along those that holds it */
    int most_spans;      /* of one line */
    int n_rises;
    tp_rise *rises;
    /* Of a polytope's core, which a ball of its rounding sweeps. */
    double rounding;
    int n_sides, n_edges;
    tp_bounding_plane *sides;
    tp_triple (*edges)[2];
    double *cuts; /* room to work in */
} tp_lump;

/* False without memory, or if it has no hull. */
bool tp_read_lump(tp_arena *arena, const tp_lump_form *form, const double *numbers, tp_lump *lump);

/* The points from + t way, with t in `range`, and `way` of unit length. */
typedef struct tp_line {
    tp_triple from, way;
    tp_span range;
} tp_line;

/* Of a line in the body's axes: fills in the spans in order, and counts them. */
int tp_chords_of(const tp_lump *lump, tp_line line, tp_span *spans);

/* overlaps.c. The moments of what two lumps have in common outside the `covers`, to about `tolerance` [m^3]. `spans` is
 * room for three times as many as all of them can have. */
typedef struct tp_overlap {
    const tp_lump *of[2];
    const tp_lump **covers;
    int n_covers;
    double tolerance;
    tp_span *spans;
} tp_overlap;
tp_figure tp_weigh_overlap(tp_weighing *w, const tp_overlap *overlap);
