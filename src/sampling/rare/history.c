#include "sampling/rare/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

tp_rare_search *tp_rare_search_create(const tp_rare_study *study, int64_t point) {
    const tp_plan *plan = study->plan;
    tp_rare_search *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    *s = (tp_rare_search){.study = study, .point = point, .n_branches = plan->margins[plan->n_margins - 1].branch + 2};
    s->scales = TP_TAKE(&s->arena, double, plan->n_margins);
    s->branches = TP_TAKE(&s->arena, tp_branch_search, s->n_branches);
    if (s->arena.failed) {
        tp_rare_search_destroy(s);
        return NULL;
    }
    for (int b = 0; b < s->n_branches; b++)
        s->branches[b] = (tp_branch_search){.level = INFINITY, .probability = 1, .is_active = b + 1 < s->n_branches};
    return s;
}

void tp_rare_search_destroy(tp_rare_search *s) {
    if (!s) return;
    free(s->rows);
    free(s->margins);
    tp_arena_free(&s->arena);
    tp_arena_free(&s->scratch);
    free(s);
}

static bool make_room(tp_rare_search *s) {
    if (s->n_rows < s->capacity) return true;
    size_t capacity = 2 * (size_t)s->capacity + 1024;
    tp_tried_row *rows = realloc(s->rows, capacity * sizeof *rows);
    if (rows) s->rows = rows;
    double *margins = rows ? realloc(s->margins, capacity * (size_t)s->study->plan->n_margins * sizeof *margins) : NULL;
    if (!margins) return false;
    s->margins = margins;
    s->capacity = (int64_t)capacity;
    return true;
}

bool tp_rare_search_take(tp_rare_search *s, const tp_row *row) {
    const tp_plan *plan = s->study->plan;
    if (!make_room(s)) return false;
    double event = row->values[plan->n_varying + plan->design.goals[0].output];
    memcpy(s->margins + s->n_rows * plan->n_margins, row->values + tp_first_margin(plan),
           (size_t)plan->n_margins * sizeof(double));
    s->rows[s->n_rows++] = (tp_tried_row){.verdict = isnan(event) ? TP_UNKNOWN : event != 0 ? TP_HIT : TP_SAFE};
    return true;
}

void tp_load_scores(const tp_rare_search *s, const int64_t *replicates, int count) {
    const tp_rare_study *study = s->study;
    int64_t rows[TP_LANES];
    for (int l = 0; l < TP_LANES; l++)
        rows[l] = s->point * study->plan->design.replicates + replicates[l < count ? l : 0];
    tp_sampler_scores(study->sampler, study->proposals, rows, study->draws, study->x);
}

int tp_load_scores_from(const tp_rare_search *s, int64_t first) {
    int64_t replicates[TP_LANES];
    int count = s->n_rows - first < TP_LANES ? (int)(s->n_rows - first) : TP_LANES;
    for (int l = 0; l < TP_LANES; l++) replicates[l] = first + l;
    tp_load_scores(s, replicates, count);
    return count;
}

double tp_branch_margin(const tp_rare_search *s, int64_t row, int branch) {
    const tp_plan *plan = s->study->plan;
    const double *margins = s->margins + row * plan->n_margins;
    if (branch + 1 == s->n_branches) return s->rows[row].verdict == TP_UNKNOWN ? -1 : INFINITY;
    if (s->rows[row].verdict == TP_UNKNOWN) return INFINITY;
    double greatest = -INFINITY;
    for (int k = branch; k < plan->n_margins && plan->margins[k].branch <= branch; k++) {
        if (plan->margins[k].branch < branch) continue;
        /* The division must not take a margin's sign. */
        double scaled = margins[k] < 0 ? -1 : margins[k] / s->scales[k];
        greatest = isnan(scaled) ? INFINITY : fmax(greatest, scaled);
    }
    return greatest;
}

void tp_weigh_new_rows(tp_rare_search *s) {
    const tp_rare_study *study = s->study;
    for (int count; s->n_weighed < s->n_rows; s->n_weighed += count) {
        tp_pack ratio;
        count = tp_load_scores_from(s, s->n_weighed);
        tp_proposal_ratio(study->functions, s->stages[s->n_stages - 1].stage, study->d, study->x, &ratio);
        for (int l = 0; l < count; l++) {
            tp_tried_row *row = &s->rows[s->n_weighed + l];
            double weight = row->verdict == TP_HIT ? 1 / ratio.lane[l] : 0;
            row->ratio = ratio.lane[l];
            s->unknown += row->verdict == TP_UNKNOWN ? 1 / row->ratio : 0;
            s->hits.rows++, s->hits.count += row->verdict == TP_HIT;
            s->hits.sum += weight, s->hits.squares += weight * weight;
        }
    }
}

/* Rows of one pack are all pooled or all new, since each round is whole packs but for the last. */
void tp_close_stage(tp_rare_search *s) {
    const tp_rare_study *study = s->study;
    if (s->n_closed == s->n_stages) return;
    for (int64_t first = 0; first < s->n_rows; first += TP_LANES) {
        int count = tp_load_scores_from(s, first);
        for (int k = first < s->n_pooled ? s->n_closed : 0; k < s->n_stages; k++) {
            tp_pack ratio;
            double rows = (double)(tp_end_of_stage(s, k) - s->stages[k].first);
            tp_proposal_ratio(study->functions, s->stages[k].stage, study->d, study->x, &ratio);
            for (int l = 0; l < count; l++) s->rows[first + l].pooled += rows * ratio.lane[l];
        }
    }
    s->n_closed = s->n_stages;
    s->n_pooled = s->n_rows;
}
