/* The page of a file from `tippe bench`: each workload's throughput, by instruction set and number of threads. */
#include "report/page/chart.h"
#include "report/pages.h"

#include <math.h>

enum { WORKLOAD, ISA, THREADS, RATE, LOW, HIGH, ERROR, N_COLUMNS };
enum { MOST_MEASUREMENTS = 1000, MOST_WORKLOADS = 100 };

typedef struct measurements {
    int count;
    const tp_column *columns[N_COLUMNS];
    double values[N_COLUMNS][MOST_MEASUREMENTS];
} measurements;

/* Charts the workload's measurements from `first`, as many as fit. Gives where the next chart starts. */
static int put_workload(tp_html *page, const measurements *m, int workload, int first) {
    tp_words labels[TP_MOST_TICKS];
    const char *rows[TP_MOST_TICKS];
    int picks[TP_MOST_TICKS] = {0}, next = first;
    tp_range rates = {0, 0};
    tp_chart chart = {page, .wide = true, .rows = rows};
    for (; next < m->count && chart.n_rows < TP_MOST_TICKS; next++) {
        if (m->values[WORKLOAD][next] != workload) continue;
        double threads = m->values[THREADS][next];
        labels[chart.n_rows] = tp_words_of("%s, %.0f thread%s", tp_flag_word(m->columns[ISA], m->values[ISA][next]),
                                           threads, threads == 1 ? "" : "s");
        rows[chart.n_rows] = labels[chart.n_rows].text;
        picks[chart.n_rows++] = next;
        tp_range_add(&rates, (const double[]){m->values[RATE][next], m->values[HIGH][next]}, 2);
    }
    if (chart.n_rows == 0) return next;
    chart.x = tp_axis_over("throughput", m->columns[RATE]->unit, rates, false);
    chart.x.low = 0;
    tp_chart_begin(&chart, tp_flag_word(m->columns[WORKLOAD], workload));
    for (int row = 0; row < chart.n_rows; row++) {
        int k = picks[row];
        tp_chart_row(&chart, row, m->values[RATE][k], (int)fmin(fabs(m->values[ISA][k]), TP_COLOURS),
                     tp_number_words(m->values[RATE][k], 3).text);
        tp_chart_whisker(&chart, (tp_range){m->values[LOW][k], m->values[HIGH][k]}, (tp_range){row + 0.33, row + 0.33});
    }
    tp_chart_end(&chart, "");
    return next;
}

static void put_table(tp_html *page, const measurements *m) {
    int shown = 0;
    tp_table_begin(page, "Workload|Instruction set|#Threads|#Throughput|#Lowest|#Highest|#Error of the answer");
    for (tp_allowance room = tp_allow(page, 500); shown < m->count && tp_has_room(room); shown++) {
        tp_put(page, "<tr><th>%s</th><td>%s</td>", tp_flag_word(m->columns[WORKLOAD], m->values[WORKLOAD][shown]),
               tp_flag_word(m->columns[ISA], m->values[ISA][shown]));
        for (int k = THREADS; k < N_COLUMNS; k++)
            tp_put(page, "<td class=\"n\">%s</td>", tp_number_words(m->values[k][shown], k == THREADS ? 6 : 3).text);
        tp_put(page, "</tr>\n");
    }
    tp_table_end(page);
    tp_put_left_out(page, m->columns[RATE]->rows - shown, "measurements");
}

tp_status tp_put_bench_page(tp_html *page, const tp_result *file, tp_error *err) {
    measurements *m = TP_TAKE(&page->arena, measurements, 1);
    if (!m) return tp_out_of_memory(err);
    TP_TRY(tp_find_table(
        file, (const char *const[]){"workload", "isa", "threads", "rate", "rate_low", "rate_high", "error", NULL},
        m->columns, err));
    m->count = m->columns[RATE]->rows < MOST_MEASUREMENTS ? (int)m->columns[RATE]->rows : MOST_MEASUREMENTS;
    for (int k = 0; k < N_COLUMNS; k++) TP_TRY(tp_result_read(file, m->columns[k], 0, m->count, m->values[k], err));

    const char *cpu = tp_result_text(file, "cpu");
    tp_html_begin(page, "Benchmark", cpu && *cpu ? cpu : tp_file_name(file));
    tp_put(page, "<dl class=\"facts\">\n");
    tp_put_fact(page, "Measurements", tp_count_words(m->columns[RATE]->rows).text);
    if (*file->isa) tp_put_fact(page, "Instruction set", file->isa);
    if (*file->blas_core) tp_put_fact(page, "BLAS core", file->blas_core);
    tp_put(page, "</dl>\n");
    tp_section_begin(page, "throughput", "Throughput");
    const char *rate = m->columns[RATE]->description;
    tp_put(page, "<p class=\"note\">Bars show %s, and lines the lowest to the highest.</p>\n",
           *rate ? rate : "the rate");
    tp_put(page, "<div class=\"charts\">\n");
    for (int workload = 0; workload < MOST_WORKLOADS; workload++)
        for (int first = 0; first < m->count;) first = put_workload(page, m, workload, first);
    tp_put(page, "</div>\n");
    put_table(page, m);
    tp_section_end(page);
    return TP_OK;
}
