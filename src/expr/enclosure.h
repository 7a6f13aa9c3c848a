/* Bounds on an expression along a path, from bounds on its leaves. With s from 0 to 1, each node is its chord and a
 * bow:
 *
 *     f(s) = (1 - s) f(0) + s f(1) + s (1 - s) c(s),    |c(s) - bend| <= spread
 *
 * That is exact at both ends, so a function that starts on a threshold can be shown to leave it. For a smooth f, the
 * bend is of second order in the path's length and the spread of third. Across a jump or a pole they are NaN, and plain
 * interval arithmetic gives the range. The graph's own value of a node is taken as f(1). */
#pragma once

#include "base/arena.h"
#include "expr/interval.h"

typedef struct tp_enclosure {
    tp_expr at[2];
    tp_expr change; /* NULL, or at[1] - at[0] in a form that other nodes share */
    tp_expr bend, spread;
    tp_interval range;
    tp_interval natural; /* by interval arithmetic alone: wider than `range`, and much cheaper */
    /* Without values, or an interval that holds c(s) and costs next to nothing: of a leaf, a vector's length, and
     * sums, products and sines of such. It need not narrow beyond second order. */
    tp_interval rough_bow;
    bool is_polynomial; /* in the leaves, and in sines and cosines of such: it is finite, and its bow bounds it well */
    bool may_have_pole;
} tp_enclosure;

/* A mask: a function whose bow is at least `low` stays above the lesser of 0 and its ends. If both ends are positive,
 * it is then at least (1 - s)^2 f(0) + s^2 f(1); else f(s) - f(1) >= (1 - s)^2 (f(0) - f(1)). */
static inline tp_expr tp_hides_no_dip(const tp_expr ends[2], tp_expr low) {
    return tp_le(tp_neg(low), tp_add(ends[0], tp_abs(ends[1])));
}

typedef struct tp_encloser tp_encloser;
/* Gives the interval that holds a leaf's c(s). It is called once, and only for a leaf that is needed. */
typedef tp_interval (*tp_bend_source)(void *context, int index);

/* NULL without memory, which the calls below take; the arena tells of their failures. */
tp_encloser *tp_encloser_create(tp_graph *graph, tp_arena *arena);
/* Any node may be a leaf, which is not looked into. An input that is no leaf is constant along the path. */
void tp_add_leaf(tp_encloser *e, tp_expr node, tp_expr at_start, tp_bend_source source, void *context, int index);
/* Spares working out a node at the path's start, before anything that reads it is enclosed. */
void tp_give_start(tp_encloser *e, tp_expr node, tp_expr at_start);
bool tp_is_leaf_of(const tp_encloser *e, tp_expr node);

tp_enclosure tp_enclose(tp_encloser *e, tp_expr node);
/* The size of the terms that make up a node, at the path's end: rounding changes it by this times the precision. */
tp_expr tp_magnitude(tp_encloser *e, tp_expr node);
/* For a leaf that has rounding errors of its own, before anything that reads it is enclosed. */
void tp_raise_magnitude(tp_encloser *e, tp_expr leaf, tp_expr least);
/* How much it would change along the path if none of its terms' changes cancelled. */
tp_expr tp_travel(tp_encloser *e, tp_expr node);
