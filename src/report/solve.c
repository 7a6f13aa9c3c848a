/* The page of a file from `tippe solve`: what became of the problems, their residuals, and the throughput. */
#include "report/page/histogram.h"
#include "report/pages.h"

#include <math.h>

enum { SOLVED = 0, MOST_FLAGS = TP_MOST_TICKS, MOST_LISTED = 50, MOST_DOTS = 1000 };

typedef struct solutions {
    tp_html *page;
    tp_reader reader;
    int64_t count;
    const tp_column *size, *residual, *iterations, *method, *status;
} solutions;

static tp_selection with_status(const solutions *s, int status) {
    return (tp_selection){{0, s->count, 0}, status, NULL};
}
static double value_of(solutions *s, const tp_column *column, int64_t k) {
    return *tp_reader_values(&s->reader, column, k, 1);
}

/* Bars of how many problems have each flag of a column. */
static void put_tally(solutions *s, const tp_column *column, const char *title) {
    int64_t counts[MOST_FLAGS] = {0};
    for (int64_t k = 0; k < s->count; k++) {
        double flag = value_of(s, column, k);
        if (flag >= 0 && flag < MOST_FLAGS) counts[(int)flag]++;
    }
    const char *names[MOST_FLAGS];
    int flags[MOST_FLAGS];
    tp_chart chart = {s->page, {"problems", "", 0, 1.04 * fmax((double)s->count, 1), .whole = true}, .rows = names};
    for (int flag = 0; flag < MOST_FLAGS; flag++)
        if (counts[flag]) flags[chart.n_rows] = flag, names[chart.n_rows++] = tp_flag_word(column, flag);
    tp_chart_begin(&chart, title);
    for (int k = 0; k < chart.n_rows; k++) {
        int colour = column != s->status ? TP_BLUE : flags[k] == SOLVED ? TP_GREEN : TP_RED;
        tp_chart_row(&chart, k, (double)counts[flags[k]], colour, tp_count_words(counts[flags[k]]).text);
    }
    tp_chart_end(&chart, "");
}

static void put_counts(solutions *s, const tp_column *column, const char *title) {
    tp_survey survey = tp_survey_column(&s->reader, column, with_status(s, TP_ANY_OUTCOME));
    if (!(survey.range.low < survey.range.high)) return;
    tp_histogram histogram = tp_histogram_for(column, &survey, survey.range.high > 200 * survey.range.low);
    tp_histogram_fill(&histogram, &s->reader, column, with_status(s, TP_ANY_OUTCOME));
    tp_chart chart = tp_histogram_chart(s->page, &histogram, title, "problems", TP_BLUE);
    tp_chart_end(&chart, "");
}

static void put_against_size(solutions *s, tp_axis residuals) {
    double x[MOST_DOTS], y[MOST_DOTS];
    int count = s->count < MOST_DOTS ? (int)s->count : MOST_DOTS;
    tp_range sizes = TP_NO_RANGE;
    for (int k = 0; k < count; k++)
        x[k] = value_of(s, s->size, s->count * k / count), y[k] = value_of(s, s->residual, s->count * k / count);
    tp_range_add(&sizes, x, count);
    if (!(sizes.low < sizes.high)) return;
    tp_chart chart = {s->page, tp_axis_over("size", "", sizes, true), .y = residuals};
    chart.x.whole = true;
    tp_chart_begin(&chart, "Residual against size");
    tp_chart_dots(&chart, x, y, count, TP_BLUE);
    tp_chart_end(&chart, count < s->count ? tp_words_of("%d problems from all over the file.", count).text : "");
}

static void put_residuals(solutions *s, tp_survey survey, double tolerance) {
    if (!isfinite(survey.least_positive)) return;
    /* Residuals of 0 lie off the logarithmic axis. */
    survey.range = (tp_range){survey.least_positive / 5, 5 * fmax(survey.range.high, tolerance)};
    tp_histogram histogram = tp_histogram_for(s->residual, &survey, true);
    tp_histogram_fill(&histogram, &s->reader, s->residual, with_status(s, SOLVED));
    tp_chart chart = tp_histogram_chart(s->page, &histogram, "Residuals of the solved problems", "problems", TP_BLUE);
    tp_chart_rule(&chart, tolerance, "tolerance");
    tp_chart_end(&chart,
                 histogram.below ? tp_words_of("Exactly 0: %s.", tp_count_words(histogram.below).text).text : "");
    put_against_size(s, histogram.axis);
}

static void put_unsolved(solutions *s, int64_t unsolved) {
    int shown = 0;
    tp_section_begin(s->page, "unsolved", "Not solved");
    tp_table_begin(s->page, "#Problem|Status|#Size|Method|#Iterations");
    for (int64_t k = 0; k < s->count && shown < MOST_LISTED; k++) {
        if (value_of(s, s->status, k) == SOLVED) continue;
        tp_put(s->page,
               "<tr><td class=\"n\">%lld</td><td>%s</td><td class=\"n\">%.0f</td><td>%s</td><td "
               "class=\"n\">%.0f</td></tr>\n",
               (long long)k, tp_flag_word(s->status, value_of(s, s->status, k)), value_of(s, s->size, k),
               tp_flag_word(s->method, value_of(s, s->method, k)), value_of(s, s->iterations, k));
        shown++;
    }
    tp_table_end(s->page);
    tp_put_left_out(s->page, unsolved - shown, "problems");
    tp_section_end(s->page);
}

static void put_facts(solutions *s, const tp_result *file, const tp_survey *solved) {
    double seconds = tp_result_number(file, "seconds"), threads = tp_result_number(file, "threads");
    tp_survey sizes = tp_survey_column(&s->reader, s->size, with_status(s, TP_ANY_OUTCOME));
    tp_put(s->page, "<dl class=\"facts\">\n");
    tp_put_fact(s->page, "Problems", tp_count_words(s->count).text);
    tp_put_fact(s->page, "Solved", tp_count_words(solved->count).text);
    if (sizes.count) tp_put_fact(s->page, "Size", tp_range_words(sizes.range.low, sizes.range.high, "").text);
    if (solved->count) tp_put_fact(s->page, "Worst residual", tp_number_words(solved->range.high, 2).text);
    if (seconds > 0) {
        tp_put_fact(s->page, "Time", tp_quantity_words(seconds, "s", 3).text);
        tp_put_fact(s->page, "Problems a second", tp_number_words((double)s->count / seconds, 3).text);
    }
    if (threads > 0) tp_put_fact(s->page, "Threads", tp_number_words(threads, 4).text);
    tp_put(s->page, "</dl>\n");
    if (!(seconds > 0))
        tp_put(s->page, "<p class=\"note\">The file records no time, so the throughput is not known.</p>\n");
}

static tp_status put_sections(solutions *s, const tp_result *file, tp_error *err) {
    const tp_column *columns[5];
    TP_TRY(tp_find_table(file, (const char *const[]){"size", "residual", "iterations", "method", "status", NULL},
                         columns, err));
    s->size = columns[0], s->residual = columns[1], s->iterations = columns[2], s->method = columns[3],
    s->status = columns[4];
    s->count = s->status->rows;
    tp_survey solved = tp_survey_column(&s->reader, s->residual, with_status(s, SOLVED));
    tp_html_begin(s->page, "Complementarity problems", tp_file_name(file));
    put_facts(s, file, &solved);
    tp_section_begin(s->page, "solutions", "Solutions");
    tp_put(s->page, "<div class=\"charts\">\n");
    put_residuals(s, solved, tp_result_number(file, "tolerance"));
    put_counts(s, s->iterations, "Iterations");
    put_counts(s, s->size, "Sizes");
    put_tally(s, s->status, "Status");
    put_tally(s, s->method, "The method that settled it");
    tp_put(s->page, "</div>\n");
    tp_section_end(s->page);
    if (solved.count < s->count) put_unsolved(s, s->count - solved.count);
    return tp_reader_status(&s->reader, err);
}

tp_status tp_put_solve_page(tp_html *page, const tp_result *file, tp_error *err) {
    solutions s = {.page = page};
    tp_status status = tp_reader_open(&s.reader, file, err);
    if (status == TP_OK) status = put_sections(&s, file, err);
    tp_reader_close(&s.reader);
    return status;
}
