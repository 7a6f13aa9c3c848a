/* The figures of `tippe bench`, for people and for programs. */
#include "stats/format.h"
#include "stats/grid.h"
#include "throughput/throughput.h"

#include <math.h>

tp_status tp_throughput_write_text(const tp_bench_table *table, FILE *out, tp_error *err) {
    fprintf(out, "Tippe %s, workloads of version %d, on ", TP_VERSION, table->version);
    tp_write_plain(out, table->cpu);
    fprintf(out, " with the BLAS core %s", table->blas_core);
    if (table->ranks > 1) fprintf(out, ", over %d ranks", table->ranks);
    fprintf(out, "\nRates are medians of %d stints of %g s, and the spread is their range.\n", table->repeats,
            table->seconds);
    tp_grid grid = {.keys = 3};
    TP_GRID_WORDS(&grid, "workload", "isa");
    TP_GRID_TEXTS(&grid, "threads", "rate");
    TP_GRID_WORDS(&grid, "of");
    TP_GRID_TEXTS(&grid, "spread", "error", "lanes in use");
    tp_grid_end_row(&grid);
    for (const tp_bench_row *row = table->rows; row < table->rows + table->count; row++) {
        TP_GRID_TEXTS(&grid, table->workloads[row->workload], tp_isa_name(row->isa));
        tp_grid_count(&grid, row->threads);
        tp_grid_add(&grid, "%.2e", row->rate);
        tp_grid_add(&grid, "%s/s", table->nouns[row->workload]);
        tp_grid_add(&grid, "%.0f%%", 100 * (row->high - row->low) / row->rate);
        tp_grid_add(&grid, "%.1e", row->error);
        if (!isnan(row->occupancy)) tp_grid_add(&grid, "%.0f%%", 100 * row->occupancy);
        tp_grid_end_row(&grid);
    }
    return tp_grid_finish(&grid, "Throughput", TP_OK, out, err);
}

void tp_throughput_write_json(const tp_bench_table *table, FILE *out) {
    tp_json_text(out, "{\"tippe_version\": ", TP_VERSION);
    tp_json_integer(out, ", \"workloads_version\": ", table->version);
    tp_json_text(out, ", \"cpu\": ", table->cpu);
    tp_json_text(out, ", \"blas_core\": ", table->blas_core);
    tp_json_integer(out, ", \"ranks\": ", table->ranks);
    tp_json_integer(out, ", \"repeats\": ", table->repeats);
    tp_json_number(out, ", \"seconds\": ", table->seconds);
    fputs(", \"measurements\": [", out);
    for (const tp_bench_row *row = table->rows; row < table->rows + table->count; row++) {
        fputs(row > table->rows ? ",\n" : "\n", out);
        tp_json_text(out, " {\"workload\": ", table->workloads[row->workload]);
        tp_json_text(out, ", \"isa\": ", tp_isa_name(row->isa));
        tp_json_integer(out, ", \"threads\": ", row->threads);
        tp_json_text(out, ", \"counts\": ", table->nouns[row->workload]);
        tp_json_number(out, ", \"rate\": ", row->rate);
        tp_json_number(out, ", \"rate_low\": ", row->low);
        tp_json_number(out, ", \"rate_high\": ", row->high);
        tp_json_number(out, ", \"error\": ", row->error);
        tp_json_number(out, ", \"occupancy\": ", row->occupancy);
        fputc('}', out);
    }
    fputs("]}\n", out);
}
