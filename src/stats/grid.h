/* A table for a terminal. Start from {0}, add cells and end rows, and then write it. The first row is the heading. */
#pragma once

#include "base/arena.h"
#include "store/result.h"

#include <stdio.h>

enum { TP_TEXT_WIDTH = 118 };

typedef struct tp_grid {
    tp_arena arena;
    int keys;       /* leading columns that name a row, and are repeated where a wide table is split */
    uint32_t words; /* a bit for each of the first 32 columns that is aligned to the left */
    int columns;    /* known once the first row ends */
    size_t count;
    const char **cells;
} tp_grid;

__attribute__((format(printf, 2, 3))) void tp_grid_add(tp_grid *grid, const char *format, ...);
/* To so many significant digits; a dash for NaN. */
void tp_grid_number(tp_grid *grid, double x, int digits);
/* A column's name and its unit. */
void tp_grid_label(tp_grid *grid, const tp_column *column);
/* Fills the rest of the row with empty cells. */
void tp_grid_end_row(tp_grid *grid);

/* Writes it, unless `so_far` is a failure, and frees it. Columns that are empty below their heading are left out. */
tp_status tp_grid_finish(tp_grid *grid, tp_status so_far, FILE *out, tp_error *err);
