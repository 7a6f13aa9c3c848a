/* A table of a study, as the lanes read it: a polynomial on each piece between two knots, and one from the last knot.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What is kept of a piece, in one cache line. With u = x - knot, its value is the sum of POWER[k] u^k. */
typedef enum tp_piece_part {
    TP_KNOT_X,
    TP_KNOT_POWER,
    TP_KNOT_PER_WIDTH = TP_KNOT_POWER + 4,
    TP_KNOT_STEEPNESS, /* its rise over its width, as a share of all that the table's values span */
    TP_KNOT_PARTS
} tp_piece_part;

typedef struct tp_table_piece {
    _Alignas(64) double part[TP_KNOT_PARTS];
} tp_table_piece;

/* One part of every piece. */
typedef struct tp_piece_list {
    const tp_table_piece *pieces;
    int last;
    tp_piece_part part;
} tp_piece_list;

typedef enum tp_outside { TP_OUTSIDE_FAIL, TP_OUTSIDE_HOLD, TP_OUTSIDE_REPEAT } tp_outside;

typedef struct tp_lookup {
    const char *name;
    bool is_cubic;
    tp_outside outside;
    int count;        /* of knots, and so of pieces */
    double low, high; /* the first and last knot */
    tp_piece_list lists[TP_KNOT_PARTS];
    /* The range is cut into `count` equal bins. Of each, and of one more: how many knots lie in earlier ones. */
    double per_bin;
    const int32_t *knots_before;
} tp_lookup;

/* These three give the first for NaN, and the nearest for what is out of range. */
static inline int tp_index_within(double x, int last) { return x > 0 ? (x < last ? (int)x : last) : 0; }

static inline int tp_bin_of(const tp_lookup *table, double x) {
    return tp_index_within((x - table->low) * table->per_bin, table->count - 1);
}

static inline int tp_piece_at(const tp_lookup *table, double x) {
    int bin = tp_bin_of(table, x), low = table->knots_before[bin], high = table->knots_before[bin + 1];
    while (low < high) {
        int middle = (low + high) / 2;
        if (table->lists->pieces[middle].part[TP_KNOT_X] <= x)
            low = middle + 1;
        else
            high = middle;
    }
    return low - (low > 0);
}

static inline double tp_part_at(const tp_piece_list *list, double piece) {
    return list->pieces[tp_index_within(piece, list->last)].part[list->part];
}

/* An operation names its table or list by a constant, the address, which a double holds exactly. So it folds, and is
 * copied and compiled, like any other function of two numbers. */
static inline double tp_as_number(const void *address) { return (double)(uintptr_t)address; }
static inline const void *tp_as_address(double number) {
    return (const void *)(uintptr_t)number; // NOLINT(performance-no-int-to-ptr)
}
