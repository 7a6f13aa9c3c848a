/* The text's table of a rare event: the inputs that drive it, with their values in the likeliest row of each region. */
#include "stats/tables.h"
#include "stats/weighted.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_DRIVERS = 10 };

void tp_head_regions(tp_tables *t) {
    t->regions.keys++;
    TP_GRID_WORDS(&t->regions, "parameter");
    TP_GRID_TEXTS(&t->regions, "importance", "shift [sd]");
    for (int k = 0; k < TP_MOST_REGIONS; k++) tp_grid_add(&t->regions, "region %d", k + 1);
}

static void start_row(tp_tables *t, const tp_group *group, const char *label) {
    t->regions.section = 0;
    TP_GRID_WORDS(&t->regions, t->summary->outputs[t->summary->event]->name);
    tp_add_place(t, group, &t->regions);
    TP_GRID_WORDS(&t->regions, label);
}

static void add_driver(tp_tables *t, const tp_group *group, const tp_finding *finding, int input) {
    const tp_summary *s = t->summary;
    tp_grid *grid = &t->regions;
    tp_display display = tp_display_of(&grid->arena, s->result, s->inputs[input]);
    tp_driver_of_event driver = tp_driver_at(finding, tp_total_departure(finding, s->n_inputs), input);
    if (grid->arena.failed) return;
    start_row(t, group, display.label);
    tp_grid_add(grid, "%.0f%%", 100 * driver.importance);
    tp_grid_add(grid, "%+.1f", round(10 * driver.shift) / 10 + 0.0);
    for (int k = 0; k < TP_MOST_REGIONS && tp_likeliest_row(group, finding, k) >= 0; k++) {
        double value = *tp_reader_values(s->reader, s->inputs[input], tp_likeliest_row(group, finding, k), 1);
        tp_grid_number(grid, display.factor * value, TP_DIGITS);
    }
    tp_grid_end_row(grid);
}

void tp_add_regions(tp_tables *t, const tp_group *group, const tp_finding *finding) {
    int n_inputs = t->summary->n_inputs;
    if (tp_likeliest_row(group, finding, 0) < 0) return;
    double ceiling = INFINITY, total = tp_total_departure(finding, n_inputs);
    for (int shown = 0; shown < MOST_DRIVERS && shown < n_inputs; shown++) {
        int next = -1;
        double most = -1;
        for (int j = 0; j < n_inputs; j++) {
            double importance = tp_driver_at(finding, total, j).importance;
            if (importance < ceiling && importance > most) next = j, most = importance;
        }
        if (next >= 0) add_driver(t, group, finding, next);
        ceiling = most;
    }
    for (int line = 0; line < 2; line++) {
        start_row(t, group, line ? "sample to replay" : "share of the event");
        TP_GRID_TEXTS(&t->regions, "", "");
        for (int k = 0; k < TP_MOST_REGIONS && tp_likeliest_row(group, finding, k) >= 0; k++)
            if (line)
                tp_grid_add(&t->regions, "%" PRId64, tp_likeliest_row(group, finding, k));
            else
                tp_grid_add(&t->regions, "%.1f%%", 100 * finding->regions[k].share);
        tp_grid_end_row(&t->regions);
    }
}
