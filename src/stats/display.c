#include "stats/display.h"

#include "stats/quantiles.h"

#include <math.h>
#include <string.h>

enum { PROBES = 5, PROBE_ROWS = 8 };

/* The median size of some values from all over the column, zeros aside; NaN if there are none. */
static double typical_size(const tp_result *result, const tp_column *column) {
    double sizes[PROBES * PROBE_ROWS], values[PROBE_ROWS], median;
    int64_t rows = column->rows < PROBE_ROWS ? column->rows : PROBE_ROWS, count = 0;
    for (int k = 0; k < PROBES; k++) {
        tp_error ignored; /* reading the statistics reports it */
        if (tp_result_read(result, column, (column->rows - rows) / (PROBES - 1) * k, rows, values, &ignored) != TP_OK)
            break;
        for (int i = 0; i < rows; i++)
            if (isnormal(values[i])) sizes[count++] = fabs(values[i]);
    }
    tp_quantiles(sizes, count, (const double[]){0.5}, 1, &median);
    return median;
}

/* Whether `unit` starts with one of `bases`, to the first power. */
static bool leads_with(const char *unit, const char *const *bases) {
    size_t length = strcspn(unit, "*/ ");
    while (*bases && !(strlen(*bases) == length && strncmp(unit, *bases, length) == 0)) bases++;
    return *bases != NULL;
}

/* The power of 1000 that the prefix stands for. Sizes that read well as they are, or look like rounding, get none. */
static int prefix_power(const tp_result *result, const tp_column *column) {
    bool rises = leads_with(column->unit, (const char *const[]){"N", "Pa", "J", "W", "Hz", NULL});
    if (!rises && !leads_with(column->unit, (const char *const[]){"m", "s", "rad", NULL})) return 0;
    double size = typical_size(result, column);
    if (size >= 1e-10 && size < 0.1) return size >= 5e-4 ? -1 : size >= 5e-7 ? -2 : -3;
    if (rises && size >= 1e4 && size < 1e14) return size < 5e5 ? 1 : size < 5e8 ? 2 : 3;
    return 0;
}

tp_display tp_display_of(tp_arena *arena, const tp_result *result, const tp_column *column) {
    static const tp_display prefixes[] = {{"n", 1e9},  {"u", 1e6},  {"m", 1e3}, {"", 1},
                                          {"k", 1e-3}, {"M", 1e-6}, {"G", 1e-9}};
    tp_display bare = {column->name, 1};
    if (!*column->unit || strcmp(column->unit, "1") == 0) return bare;
    tp_display prefix = prefixes[3 + prefix_power(result, column)];
    const char *label = tp_arena_print(arena, "%s [%s%s]", column->name, prefix.label, column->unit);
    return label ? (tp_display){label, prefix.factor} : bare;
}
