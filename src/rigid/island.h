/* One row's contact problem, taken out of the lanes and split into parts that share no body. */
#pragma once

#include "base/arena.h"
#include "kernels/rigid/envelope.h"

/* A block's numbers. Rows beyond `rows` are 0. */
typedef struct tp_item {
    const tp_block *block;
    int rows, width;
    int column[TP_BLOCK_WIDTH]; /* within its island */
    int first_column, last_column;
    double g[3][TP_PADDED_WIDTH];
    double q[3], p[3];
    double weight, law;
} tp_item;

typedef struct tp_island {
    int count, columns;
    tp_item **items;
    const tp_facets *facets;
    double scale, tolerance; /* the error may reach their product [m/s] */
} tp_island;

typedef struct tp_splitter tp_splitter;

tp_splitter *tp_splitter_create(int items, int velocities, tp_arena *arena); /* NULL without memory */
/* Starts on `items`, whose blocks name their velocities. */
void tp_split(tp_splitter *splitter, tp_item *items, int count);
/* Fills the first three members of the next island, and its items' columns. False if none is left. */
bool tp_next_island(tp_splitter *splitter, tp_island *island);
/* The same for all the items as one. */
void tp_whole_island(tp_splitter *splitter, tp_island *island);

/* x = G'p */
void tp_island_motion(const tp_island *island, double *x);

static inline double tp_item_times(const tp_item *item, int row, const double *x) {
    double sum = 0;
    for (int j = 0; j < item->width; j++) sum += item->g[row][j] * x[item->column[j]];
    return sum;
}

/* x += factor times a row. */
static inline void tp_item_add(const tp_item *item, int row, double factor, double *x) {
    for (int j = 0; j < item->width; j++) x[item->column[j]] += item->g[row][j] * factor;
}
