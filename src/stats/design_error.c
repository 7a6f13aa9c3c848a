#include "stats/design_error.h"

#include "sampling/net.h"
#include "stats/latin.h"

#include <math.h>

struct tp_design_work {
    const tp_summary *summary;
    tp_latin *latin; /* or else the rows are Sobol' points */
    tp_net nets[TP_MOST_LEVELS];
};

/* A partial result has holes in its design. A dependent input's value does not tell its stratum. */
tp_design_work *tp_design_work_create(const tp_summary *s, tp_arena *arena) {
    tp_method method = s->layout.method;
    tp_latin *latin = method == TP_METHOD_LHS && !s->layout.dependent
                          ? tp_latin_create(arena, s->reader, s->n_inputs, s->inputs, s->layout.replicates)
                          : NULL;
    if (s->not_run || !(latin || method == TP_METHOD_SOBOL || method == TP_METHOD_SALTELLI)) return NULL;
    tp_design_work *w = TP_TAKE(arena, tp_design_work, 1);
    if (w) w->summary = s, w->latin = latin;
    return w;
}

/* What is averaged: the value; or, given a limit, whether it is above that. NaN if there is none. */
static double term_of(double value, int8_t outcome, const double *limit) {
    if (outcome != TP_ROW_OK || !isfinite(value)) return NAN;
    return limit ? value > *limit : value;
}

/* Fills a net for each limit; or, without limits, one for the values. */
static void fill_nets(tp_design_work *w, const tp_column *output, tp_rows rows, int count, const double *limits,
                      int64_t *hits) {
    tp_reader *reader = w->summary->reader;
    int stride = rows.period ? rows.period : 1, members = rows.period ? 2 : 1;
    for (int k = 0; k < count; k++) w->nets[k] = (tp_net){0};
    for (int64_t first = rows.first, size; first < rows.end; first += size) {
        size = tp_rows_block(reader, rows, first);
        const double *values = tp_reader_values(reader, output, first, size);
        const int8_t *outcomes = tp_reader_outcomes(reader, first, size);
        for (int k = 0; k < count; k++)
            for (int64_t i = 0; i < size; i += stride) {
                double terms[2];
                for (int m = 0; m < members; m++) {
                    terms[m] = term_of(values[i + m], outcomes[i + m], limits ? &limits[k] : NULL);
                    hits[k] += terms[m] == 1;
                }
                tp_net_add_values(&w->nets[k], terms, members);
            }
    }
}

static tp_standard_error latin_error(tp_design_work *w, const tp_column *output, tp_rows rows, const double *limit,
                                     double mean, double sd, double range, int64_t valued) {
    tp_reader *reader = w->summary->reader;
    /* The first rows of a hypercube are not one. */
    if (!(isnormal(sd) && sd > 0) || rows.end - rows.first < w->summary->layout.replicates) return TP_INDEPENDENT;
    int64_t count;
    double *terms = tp_latin_terms(w->latin, rows, &count);
    for (int64_t first = 0, size; first < count; first += size) {
        size = count - first < reader->block ? count - first : reader->block;
        const double *values = tp_reader_values(reader, output, rows.first + first, size);
        const int8_t *outcomes = tp_reader_outcomes(reader, rows.first + first, size);
        for (int64_t i = 0; i < size; i++) {
            double term = term_of(values[i], outcomes[i], limit);
            terms[first + i] = isnan(term) ? 0 : (term - mean) / sd;
        }
    }
    tp_standard_error error = tp_latin_error(w->latin, (double)valued - 1, range / sd);
    error.size *= sd / (double)valued;
    return error;
}

tp_standard_error tp_error_of_mean(tp_design_work *w, const tp_column *output, tp_rows rows, const tp_moments *m) {
    if (!w || !(m->min < m->max)) return TP_INDEPENDENT;
    if (w->latin)
        return latin_error(w, output, rows, NULL, tp_moments_mean(m), tp_moments_sd(m), m->max - m->min, m->count);
    fill_nets(w, output, rows, 1, NULL, &(int64_t){0});
    return tp_net_error(w->nets);
}

static void count_hits(tp_reader *reader, const tp_column *output, tp_rows rows, int count, const double *limits,
                       int64_t *hits) {
    for (int64_t first = rows.first, size; first < rows.end; first += size) {
        size = tp_rows_block(reader, rows, first);
        const double *values = tp_reader_values(reader, output, first, size);
        const int8_t *outcomes = tp_reader_outcomes(reader, first, size);
        for (int k = 0; k < count; k++)
            for (int64_t i = 0; i < size; i++) hits[k] += term_of(values[i], outcomes[i], &limits[k]) == 1;
    }
}

void tp_rows_for_shares(tp_design_work *w, const tp_column *output, tp_rows rows, int64_t valued, int count,
                        const double *limits, double *effective) {
    int64_t hits[TP_MOST_LEVELS] = {0};
    if (w && w->latin) count_hits(w->summary->reader, output, rows, count, limits, hits);
    if (w && !w->latin) fill_nets(w, output, rows, count, limits, hits);
    for (int k = 0; k < count; k++) {
        double n = (double)valued, share = (double)hits[k] / n;
        tp_standard_error error = TP_INDEPENDENT;
        if (w && hits[k])
            error = w->latin ? latin_error(w, output, rows, &limits[k], share, sqrt(share * (1 - share) * n / (n - 1)),
                                           1, valued)
                             : tp_net_error(&w->nets[k]);
        effective[k] = tp_effective_rows(hits[k], valued, error);
    }
}
