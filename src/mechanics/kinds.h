/* Sorting a crowd's pairs into kinds, each of which can share programs.
 *
 * A pair reads its numbers from three sources: its two shapes, each with its body, and its contact. Sources whose
 * numbers have the same form are of one sort. What all of a sort have in common is a constant of its programs, and the
 * rest is copied in. A kind is three sorts. */
#pragma once

#include "geometry/search/neighbours.h"
#include "mechanics/scene.h"

enum { TP_OF_ITS_CONTACT = 2, TP_PAIR_SOURCES };

typedef struct tp_pair_source {
    void *traits; /* the analysis's own: all that a pair's equations depend on */
    int count;
    tp_expr **numbers; /* places in the traits */
    uint64_t key;      /* of its form */
    int sort;
    tp_arena *arena;
} tp_pair_source;

/* What an analysis says of its sources. */
typedef struct tp_sorting {
    size_t traits_size;
    /* These fill in the traits, which start as 0, and add to the form all else that the builders decide by. */
    void (*describe_shape)(const void *context, int shape, bool is_searched, tp_pair_source *source);
    void (*describe_contact)(const void *context, int contact, tp_pair_source *source);
    void (*list_numbers)(tp_pair_source *source);
    const void *context; /* needed only while the pairs are sorted */
} tp_sorting;

void tp_add_to_form(tp_pair_source *source, const int *values, int count);
/* These add the numbers that are not NULL. The shape gets vertices of its own. */
void tp_add_numbers(tp_pair_source *source, tp_expr *numbers, int count);
void tp_add_shape_numbers(tp_pair_source *source, tp_shape *shape);

typedef struct tp_sort {
    const tp_pair_source *first, *last;
    tp_variation *variation; /* of each number among its sources; constants that differ vary per row */
} tp_sort;

typedef struct tp_kind {
    int sorts[TP_PAIR_SOURCES];
    bool is_searched;
    int first_pair, end_pair;
} tp_kind;

typedef struct tp_kinds {
    tp_sorting sorting;
    int n_shapes, n_sources, n_sorts, count, n_pairs;
    tp_pair_source **sources; /* NULL where no pair has one */
    tp_sort *sorts;
    tp_kind *of;
    tp_listed_pair
        *pairs; /* by kind. A region's pairs are all found by the search of its first, which stands for them */
} tp_kinds;

/* Each shape is two sources, since a search needs less of it. The contacts follow. */
static inline int tp_source_of(const tp_kinds *kinds, const tp_listed_pair *pair, bool is_searched, int which) {
    return which == TP_OF_ITS_CONTACT ? 2 * kinds->n_shapes + pair->contact : 2 * pair->shape[which] + is_searched;
}
static inline bool tp_is_paired(const tp_kinds *kinds, int shape) {
    return kinds->sources[2 * (ptrdiff_t)shape] || kinds->sources[2 * (ptrdiff_t)shape + 1];
}

/* Of the contacts that are `wanted`, or all if that is NULL. Prepares the solids that are searched. NULL without
 * memory, like the next. */
tp_kinds *tp_sort_pairs(const tp_scene *scene, const bool *wanted, const tp_sorting *sorting);
/* A sort's traits, with new and adjacent slots of `compiler` for the numbers that vary, in their order. Each slot
 * varies at least as `least` does. */
tp_pair_source *tp_pattern_of(const tp_kinds *kinds, int sort, tp_compiler *compiler, tp_variation least);
