#include "stats/design_error.h"

#include "sampling/net.h"
#include "stats/latin_passes.h"

#include <math.h>

enum { BATCH = 512 };
static const double LEAST_FREEDOM = 5;

struct tp_design_work {
    const tp_summary *summary;
    tp_arena *arena;
    tp_latin *latin;         /* without it, the rows are Sobol' points */
    tp_latin_passes *passes; /* once some output has needed them */
    tp_latin_keys *keys;
    tp_aliasing *aliasing;
    tp_net *nets; /* one for each level */
};

/* A partial result has holes in its design. */
tp_design_work *tp_design_work_create(const tp_summary *s, tp_arena *arena) {
    tp_method method = s->layout.method;
    if (s->not_run || !(method == TP_METHOD_LHS || method == TP_METHOD_SOBOL || method == TP_METHOD_SALTELLI))
        return NULL;
    tp_design_work *w = TP_TAKE(arena, tp_design_work, 1);
    if (!w) return NULL;
    *w = (tp_design_work){s, .arena = arena};
    if (method == TP_METHOD_LHS) {
        w->keys = tp_latin_keys_create(arena, s);
        w->latin = w->keys ? tp_latin_create(arena, s, w->keys) : NULL;
        if (!w->latin) tp_design_work_destroy(w);
        return w->latin ? w : NULL;
    }
    w->aliasing = tp_aliasing_create(arena, (method == TP_METHOD_SALTELLI ? 2 : 1) * s->n_inputs);
    w->nets = TP_TAKE(arena, tp_net, TP_MOST_LEVELS);
    return arena->failed ? NULL : w;
}

void tp_design_work_destroy(tp_design_work *w) {
    if (w) tp_latin_keys_destroy(w->keys);
}

/* What is averaged: the value; or, given a limit, whether it is above that. NaN if there is none. */
static double term_of(double value, int8_t outcome, const double *limit) {
    if (outcome != TP_ROW_OK || !isfinite(value)) return NAN;
    return limit ? value > *limit : value;
}

static int64_t count_above(const double *values, const int8_t *outcomes, int64_t count, double limit) {
    int64_t hits = 0;
    for (int64_t i = 0; i < count; i++)
        hits += (values[i] > limit) & (values[i] < INFINITY) & (outcomes[i] == TP_ROW_OK);
    return hits;
}

/* Of a block of rows. */
static void add_rows(tp_net *net, const double *values, const int8_t *outcomes, int64_t count, const double *limit,
                     int64_t *hits) {
    bool all_ok = tp_all_ok(outcomes, count);
    if (limit) *hits += count_above(values, outcomes, count, *limit);
    for (int64_t first = 0; first < count; first += BATCH) {
        int64_t size = count - first < BATCH ? count - first : BATCH;
        const double *x = values + first;
        double terms[BATCH];
        /* 0 x is NaN unless x is finite. */
        for (int64_t i = 0; all_ok && limit && i < size; i++) terms[i] = (x[i] > *limit ? 1 : 0) + 0 * x[i];
        for (int64_t i = 0; !all_ok && i < size; i++) terms[i] = term_of(x[i], outcomes[first + i], limit);
        tp_net_add_run(net, all_ok && !limit ? x : terms, size);
    }
}

/* The same after saltelli. */
static void add_groups(tp_net *net, const double *values, const int8_t *outcomes, int64_t count, int period,
                       const double *limit, int64_t *hits) {
    for (int64_t i = 0; i < count; i += period) {
        double terms[] = {term_of(values[i], outcomes[i], limit), term_of(values[i + 1], outcomes[i + 1], limit)};
        *hits += (terms[0] == 1) + (terms[1] == 1);
        tp_net_add_values(net, terms, 2);
    }
}

/* Fills a net for each limit; or, without limits, one for the values. In a hypercube, it only counts the hits. */
static void fill_nets(tp_design_work *w, const tp_column *output, tp_rows rows, int count, const double *limits,
                      int64_t *hits) {
    tp_reader *reader = w->summary->reader;
    for (int k = 0; w->nets && k < count; k++) tp_net_clear(&w->nets[k]);
    for (int64_t first = rows.first, size; first < rows.end; first += size) {
        size = tp_rows_block(reader, rows, first);
        const double *values = tp_reader_values(reader, output, first, size);
        const int8_t *outcomes = tp_reader_outcomes(reader, first, size);
        for (int k = 0; k < count; k++) {
            const double *limit = limits ? &limits[k] : NULL;
            if (w->nets && rows.period)
                add_groups(&w->nets[k], values, outcomes, size, rows.period, limit, &hits[k]);
            else if (w->nets)
                add_rows(&w->nets[k], values, outcomes, size, limit, &hits[k]);
            else if (limit)
                hits[k] += count_above(values, outcomes, size, *limit);
        }
    }
}

typedef struct scaled_terms {
    tp_reader *reader;
    const tp_column *output;
    const double *limit;
    double mean, sd;
} scaled_terms;

static void list_terms(const void *context, int64_t first, int count, double *terms) {
    const scaled_terms *of = context;
    const double *values = tp_reader_values(of->reader, of->output, first, count);
    const int8_t *outcomes = tp_reader_outcomes(of->reader, first, count);
    for (int i = 0; i < count; i++) {
        double term = term_of(values[i], outcomes[i], of->limit);
        terms[i] = isnan(term) ? 0 : (term - of->mean) / of->sd;
    }
}

static tp_variance_parts fit_hypercube(tp_design_work *w, const scaled_terms *of, tp_rows rows, double range) {
    int64_t count;
    double *terms = tp_latin_terms(w->latin, rows, &count);
    for (int64_t first = 0; first < count; first += TP_KEY_BLOCK)
        list_terms(of, rows.first + first, count - first < TP_KEY_BLOCK ? (int)(count - first) : TP_KEY_BLOCK,
                   terms + first);
    tp_latin_finding first = tp_latin_estimate(w->latin, range / of->sd);
    if (first.n_active && !w->passes) w->passes = tp_latin_passes_create(w->arena, w->summary, w->keys);
    if (!first.n_active || !w->passes) return first.variance;
    tp_variance_parts all = tp_latin_variance(w->passes, rows, (tp_term_source){list_terms, of}, &first);
    return TP_CLEARLY_LESS * all.sum < first.variance.sum ? all : first.variance;
}

static tp_standard_error latin_error(tp_design_work *w, const tp_column *output, tp_rows rows, const double *limit,
                                     double mean, double sd, double range, int64_t valued) {
    /* The first rows of a hypercube are not one. */
    if (!(isnormal(sd) && sd > 0) || rows.end - rows.first < w->summary->layout.replicates) return TP_INDEPENDENT;
    tp_variance_parts p = fit_hypercube(w, &(scaled_terms){w->summary->reader, output, limit, mean, sd}, rows, range);
    if (!(p.sum < (double)valued - 1)) return TP_INDEPENDENT; /* a hypercube is never much worse than that */
    return (tp_standard_error){sqrt(p.sum) * sd / (double)valued, fmax(LEAST_FREEDOM, p.sum * p.sum / p.squares)};
}

tp_standard_error tp_error_of_mean(tp_design_work *w, const tp_column *output, tp_rows rows, const tp_moments *m) {
    if (!w || !(m->min < m->max)) return TP_INDEPENDENT;
    if (w->latin)
        return latin_error(w, output, rows, NULL, tp_moments_mean(m), tp_moments_sd(m), m->max - m->min, m->count);
    fill_nets(w, output, rows, 1, NULL, &(int64_t){0});
    return tp_net_error(w->nets, w->aliasing);
}

void tp_errors_of_shares(tp_design_work *w, const tp_column *output, tp_rows rows, int64_t valued, int count,
                         const double *limits, tp_standard_error *errors) {
    int64_t hits[TP_MOST_LEVELS] = {0};
    if (w) fill_nets(w, output, rows, count, limits, hits);
    for (int k = 0; k < count; k++) {
        double n = (double)valued, share = (double)hits[k] / n, sd = sqrt(share * (1 - share) * n / (n - 1));
        errors[k] = !w || tp_has_few_events(hits[k], valued) ? TP_INDEPENDENT
                    : w->latin ? latin_error(w, output, rows, &limits[k], share, sd, 1, valued)
                               : tp_net_error(&w->nets[k], w->aliasing);
    }
}
