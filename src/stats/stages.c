/* The stages are scrambled apart, so their variances add, and Satterthwaite's rule gives the freedom of the sum. */
#include "stats/stages.h"

#include "sampling/net.h"
#include "sampling/rare/proposal.h"

#include <math.h>

enum { BATCH = 512 };

struct tp_stages {
    const tp_summary *summary;
    tp_proposals *proposals;
    tp_aliasing *aliasing;
    tp_net net;
};

tp_stages *tp_stages_create(const tp_summary *s, tp_arena *arena) {
    const tp_source *source = &s->result->source;
    tp_stages *stages = TP_TAKE(arena, tp_stages, 1);
    if (!stages || !source->n_proposed) return NULL;
    stages->summary = s;
    stages->proposals = tp_proposals_create(arena, s->n_inputs, s->points);
    stages->aliasing = tp_aliasing_create(arena, 1 + tp_even_scores(s->n_inputs));
    return !arena->failed && tp_proposals_add(stages->proposals, arena, source->proposed, source->n_proposed) ? stages
                                                                                                              : NULL;
}

/* The rows from `first` to the end of its stage, or of `rows`. */
static tp_rows stage_from(const tp_stages *stages, int64_t first, tp_rows rows) {
    int64_t replicates = stages->summary->layout.replicates, point = first / replicates;
    for (const tp_stage *stage = stages->proposals->latest[point]; stage; stage = stage->earlier) {
        int64_t start = point * replicates + (int64_t)stage->head->first;
        if (start > first && start < rows.end) rows.end = start;
    }
    return (tp_rows){first, rows.end, 0};
}

/* Gives the largest term's size. */
static double fill_net(tp_stages *stages, const tp_column *output, tp_rows rows, const double *limit, double centre) {
    tp_reader *reader = stages->summary->reader;
    double largest = 0, terms[BATCH];
    tp_net_clear(&stages->net);
    for (int64_t first = rows.first, size; first < rows.end; first += size) {
        size = rows.end - first < BATCH ? rows.end - first : BATCH;
        const double *values = tp_reader_values(reader, output, first, size);
        const double *weights = tp_reader_values(reader, reader->weights, first, size);
        const int8_t *outcomes = tp_reader_outcomes(reader, first, size);
        for (int64_t i = 0; i < size; i++) {
            bool has_value = outcomes[i] == TP_ROW_OK && isfinite(values[i]);
            terms[i] = has_value ? weights[i] * ((limit ? values[i] > *limit : values[i]) - centre) : 0;
            largest = fabs(terms[i]) > largest ? fabs(terms[i]) : largest;
        }
        tp_net_add_run(&stages->net, terms, size);
    }
    return largest;
}

double tp_error_over_stages(tp_stages *stages, const tp_column *output, tp_rows rows, const double *limit,
                            double centre) {
    if (!stages) return NAN;
    long double variance = 0, squares = 0;
    for (tp_rows stage = {.end = rows.first}; stage.end < rows.end;) {
        stage = stage_from(stages, stage.end, rows);
        double largest = fill_net(stages, output, stage, limit, centre);
        if (largest == 0) continue;
        tp_standard_error error = tp_net_error(&stages->net, stages->aliasing);
        if (isnan(error.size)) error = tp_net_plain_error(&stages->net);
        /* No spread balances one heavy row, and the coarsest twins may have left it out. */
        long double size = fmax(error.size * (double)(stage.end - stage.first), largest);
        variance += size * size, squares += size * size * size * size / fmax(error.freedom, 1);
    }
    if (!(variance > 0 && isfinite(squares))) return NAN;
    int64_t freedom = (int64_t)fmin((double)(variance * variance / squares) + 0.5, 1e9);
    return (double)sqrtl(variance) * tp_student_bound(0.95, freedom) / tp_student_bound(0.95, INT64_MAX);
}
