/* How often an output passes each value, on a logarithmic scale, with the limits that other outputs compare it with. */
#include "expr/transform.h"
#include "report/result/parts.h"
#include "stats/weighted.h"
#include "store/computed.h"

#include <math.h>
#include <string.h>

enum { BINS = 64, FEWEST_ROWS = 32, MOST_LIMITS = 4, MOST_COMPARISONS = 16 };

typedef struct limit {
    double value;
    bool is_upper; /* the other output holds above it */
    const char *name;
} limit;

typedef struct limits {
    int column; /* the output's place among the result's */
    const char *name;
    int count;
    limit at[MOST_LIMITS];
} limits;

static void note_limit(void *context, tp_expr node) {
    limits *l = context;
    for (int side = 0; (node->op == TP_OP_LT || node->op == TP_OP_LE) && side < 2; side++) {
        tp_expr x = node->arg[side], bound = node->arg[1 - side];
        if (x->op == TP_OP_SELECT && tp_is_value(x->arg[1], INFINITY)) x = x->arg[2]; /* a `first`, as it is compared */
        bool is_own = x->op == TP_OP_INPUT && x->input.index == l->column;
        if (is_own && tp_is_constant(bound) && isfinite(bound->value) && l->count < MOST_LIMITS)
            l->at[l->count++] = (limit){bound->value, side == 1, l->name};
    }
}

/* A parameter that is the same throughout the point is a limit too. */
static void fix_parameters(const tp_summary *s, const char *text, tp_rows rows, tp_stored_name *names) {
    for (int k = 0; k < s->result->n_columns; k++) {
        const tp_column *column = &s->result->columns[k];
        if (column->role != TP_COLUMN_PARAMETER || !strstr(text, column->name)) continue;
        tp_range range = tp_survey_column(s->reader, column, (tp_selection){rows, TP_ROW_OK, NULL}).range;
        names[k].is_constant = range.low == range.high, names[k].value = range.low;
    }
}

/* A description that is no expression over the columns, as a reducer's is not, has no limits. */
static tp_status read_limits(const tp_summary *s, const tp_column *event, tp_rows rows, tp_arena *scratch, limits *l,
                             tp_error *err) {
    tp_stored_name *names;
    TP_TRY(tp_stored_names(s->result, scratch, &names, err));
    const char *text = tp_arena_print(scratch, "%s = %s", event->name, event->description);
    if (!text) return tp_out_of_memory(err);
    names[event - s->result->columns].name = NULL;
    fix_parameters(s, event->description, rows, names);
    tp_formulas read;
    tp_error cause;
    tp_status status = tp_read_formulas(names, s->result->n_columns, &text, 1, &read, &cause);
    l->name = event->name;
    if (status == TP_OK) {
        tp_visit(&read.formulas->value, 1, note_limit, l);
        status = tp_graph_status(read.graph, &cause);
    }
    tp_formulas_free(&read);
    return status == TP_OK || status == TP_ERR_INPUT ? TP_OK : tp_fail(err, status, "%s", cause.message);
}

static tp_status find_limits(const tp_digest *d, const tp_column *output, tp_rows rows, limits *l, tp_error *err) {
    const tp_summary *s = d->summary;
    *l = (limits){.column = (int)(output - s->result->columns)};
    for (int k = 0, tried = 0; k < s->n_outputs && tried < MOST_COMPARISONS; k++) {
        if (!d->overall[k].is_probability || !strstr(s->outputs[k]->description, output->name)) continue;
        tp_arena scratch = {0};
        tp_status status = read_limits(s, s->outputs[k], rows, &scratch, l, err);
        tp_arena_free(&scratch);
        TP_TRY(status);
        tried++;
    }
    return TP_OK;
}

typedef struct tail {
    tp_axis axis;
    tp_tail bins[BINS];
} tail;

static tp_tail *bin_at(tail *t, double share) {
    return &t->bins[share >= 1 ? BINS - 1 : share > 0 ? (int)(share * BINS) : 0];
}

static void add_plain_rows(void *context, double *values, const double *weights, int count) {
    tail *t = context;
    tp_axis_shares(&t->axis, values, count);
    for (int i = 0; i < count; i++) tp_add_to_tail(bin_at(t, values[i]), weights[i], false);
}

static void add_weighted_rows(const tp_summary *s, const tp_column *column, tp_rows rows, tail *t) {
    for (int64_t row = rows.first; row < rows.end; row++) {
        double x = *tp_reader_values(s->reader, column, row, 1);
        if (*tp_reader_outcomes(s->reader, row, 1) != TP_ROW_OK || !isfinite(x)) continue;
        tp_axis_shares(&t->axis, &x, 1);
        bool has_event = *tp_reader_values(s->reader, s->outputs[s->event], row, 1) == 1;
        tp_add_to_tail(bin_at(t, x), tp_reader_weight(s->reader, row), has_event);
    }
}

static tp_tail join_bins(const tail *t, int first, int end) {
    tp_tail all = {0};
    for (int bin = first; bin < end; bin++) tp_join_tails(&all, &t->bins[bin]);
    return all;
}

static void put_tail(const tp_digest *d, const tail *t, const limits *l, bool is_upper) {
    const tp_summary *s = d->summary;
    double x[BINS + 1], share[BINS + 1], low[BINS + 1], high[BINS + 1];
    tp_range range = {0.01, 1};
    for (int k = 0; k <= BINS; k++) {
        tp_tail sides[2] = {join_bins(t, 0, k), join_bins(t, k, BINS)};
        double p = sides[is_upper].all.sum / (sides[0].all.sum + sides[1].all.sum);
        tp_interval interval =
            p > 0 ? tp_weighted_share_interval(&sides[is_upper], &sides[!is_upper]) : (tp_interval){NAN, NAN};
        x[k] = tp_axis_value(&t->axis, (double)k / BINS), share[k] = p > 0 ? p : NAN;
        low[k] = interval.low, high[k] = interval.high;
        tp_range_add(&range, &share[k], 1);
    }
    range.low /= 2;
    tp_chart chart = {d->page, t->axis,
                      .y = tp_axis_over(is_upper ? "probability of more" : "probability of less", "", range, true)};
    tp_chart_begin(
        &chart,
        tp_words_of("%s%s", is_upper ? "Exceedance" : "Shortfall", tp_at_words(s, tp_middle_point(s)).text).text);
    tp_chart_band(&chart, x, low, high, BINS + 1, TP_BLUE);
    tp_chart_line(&chart, x, share, BINS + 1, TP_BLUE);
    for (const limit *own = l->at; own < l->at + l->count; own++)
        if (own->is_upper == is_upper) tp_chart_rule(&chart, own->value, tp_shortened(own->name, 16).text);
    bool is_spread = s->layout.method == TP_METHOD_LHS || s->layout.method == TP_METHOD_SOBOL ||
                     s->layout.method == TP_METHOD_SALTELLI || s->weights;
    tp_chart_end(&chart, is_spread ? "The band is the 95% interval that independent rows would have."
                                   : "The band is the 95% interval.");
}

/* The upper tail, unless all its limits are lower ones; and the lower tail if some are. */
tp_status tp_put_tail_charts(const tp_digest *d, int output, tp_error *err) {
    const tp_summary *s = d->summary;
    const tp_column *column = s->outputs[output];
    if (d->overall[output].is_probability || s->layout.replicates < FEWEST_ROWS) return TP_OK;
    tp_selection ok = {tp_rows_at(s, tp_middle_point(s)), TP_ROW_OK, NULL};
    tp_range range = s->points == 1 ? (tp_range){d->overall[output].min, d->overall[output].max}
                                    : tp_survey_column(s->reader, column, ok).range;
    if (!(range.low < range.high)) return TP_OK;
    limits l;
    TP_TRY(find_limits(d, column, ok.rows, &l, err));
    bool has_side[2] = {false, l.count == 0};
    double width = range.high - range.low;
    for (const limit *own = l.at; own < l.at + l.count; own++) {
        has_side[own->is_upper] = true;
        /* A limit far beyond the rows would squeeze their curve to nothing. */
        if (own->value > range.low - 2 * width && own->value < range.high + 2 * width)
            tp_range_add(&range, &own->value, 1);
    }
    bool log = d->overall[output].quantiles[TP_MEDIAN] < 0.05 * range.high;
    tail t = {.axis = tp_axis_over(column->name, column->unit, range, log)};
    if (s->weights)
        add_weighted_rows(s, column, ok.rows, &t);
    else
        tp_visit_values(s->reader, column, ok, add_plain_rows, &t);
    for (int side = 1; side >= 0; side--)
        if (has_side[side]) put_tail(d, &t, &l, side);
    return TP_OK;
}
