/* The tables of the summary's text. Each has a section for each output, and in it a row for each sweep point. */
#pragma once

#include "stats/display.h"
#include "stats/grid.h"
#include "stats/summary.h"

enum { TP_DIGITS = 5, TP_PLACE_DIGITS = 7 };

typedef struct tp_tables {
    const tp_summary *summary;
    const tp_display *sweeps, *outputs;
    int n_sweeps; /* 0 for all points together */
    tp_grid values, quantiles, probabilities, gaps, sensitivities, regions;
    int64_t least_basis, most_basis; /* of the sensitivities */
} tp_tables;

/* Once the first four fields are filled. */
void tp_tables_start(tp_tables *tables);
void tp_tables_add(tp_tables *tables, const tp_group *group);
/* Writes those that have rows, unless `so_far` is a failure, and frees them. */
tp_status tp_tables_finish(tp_tables *tables, const char *title, tp_status so_far, FILE *out, tp_error *err);

/* Cells for the sweeps: their labels, and their values at a point. */
void tp_head_place(const tp_tables *tables, tp_grid *grid);
void tp_add_place(const tp_tables *tables, const tp_group *group, tp_grid *grid);

/* regions.c. The table of a rare event's regions. */
void tp_head_regions(tp_tables *tables);
void tp_add_regions(tp_tables *tables, const tp_group *group, const tp_finding *finding);
