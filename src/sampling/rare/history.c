#include "sampling/rare/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT_SCORES = 1 << 22 }; /* over all points */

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
    free(s->live);
    free(s->kept);
    tp_arena_free(&s->arena);
    tp_arena_free(&s->scratch);
    free(s);
}

static int64_t room_for_scores(const tp_rare_search *s, int64_t rows) {
    int64_t most = MOST_KEPT_SCORES / s->study->plan->design.points / s->study->d;
    return rows < most ? rows : most;
}

static bool make_room(tp_rare_search *s) {
    if (s->n_rows < s->capacity) return true;
    size_t capacity = 2 * (size_t)s->capacity + 1024;
    tp_tried_row *rows = realloc(s->rows, capacity * sizeof *rows);
    if (rows) s->rows = rows;
    double *margins = rows ? realloc(s->margins, capacity * (size_t)s->study->plan->n_margins * sizeof *margins) : NULL;
    if (margins) s->margins = margins;
    int64_t *live = margins ? realloc(s->live, capacity * sizeof *live) : NULL;
    if (live) s->live = live;
    size_t scores = (size_t)(room_for_scores(s, (int64_t)capacity) * s->study->d) + 1;
    double *kept = live ? realloc(s->kept, scores * sizeof *kept) : NULL;
    if (!kept) return false;
    s->kept = kept;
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
    int64_t rows[TP_LANES], last = 0;
    for (int l = 0; l < TP_LANES; l++) rows[l] = replicates[l < count ? l : 0], last = rows[l] > last ? rows[l] : last;
    if (last < s->n_kept) {
        for (int j = 0; j < study->d; j++)
            for (int l = 0; l < TP_LANES; l++) study->x[j].lane[l] = s->kept[rows[l] * study->d + j];
        return;
    }
    for (int l = 0; l < TP_LANES; l++) rows[l] += s->point * study->plan->design.replicates;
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
        greatest = isnan(scaled) ? INFINITY : scaled > greatest ? scaled : greatest;
    }
    return greatest;
}

void tp_weigh_new_rows(tp_rare_search *s) {
    const tp_rare_study *study = s->study;
    for (int count; s->n_weighed < s->n_rows; s->n_weighed += count) {
        tp_pack ratio;
        count = tp_load_scores_from(s, s->n_weighed);
        for (int64_t end = room_for_scores(s, s->n_weighed + count); s->n_kept < end; s->n_kept++)
            for (int j = 0; j < study->d; j++)
                s->kept[s->n_kept * study->d + j] = study->x[j].lane[s->n_kept - s->n_weighed];
        tp_prepare_scouts(study->functions, study->d, study->x);
        tp_proposal_ratio(study->functions, s->stages[s->n_stages - 1].stage, study->d, study->x, &ratio);
        for (int l = 0; l < count; l++) {
            tp_tried_row *row = &s->rows[s->n_weighed + l];
            double weight = row->verdict == TP_HIT ? 1 / ratio.lane[l] : 0;
            row->ratio = ratio.lane[l];
            s->unknown += row->verdict == TP_UNKNOWN ? 1 / row->ratio : 0;
            s->hits.rows++, s->hits.count += row->verdict == TP_HIT;
            s->hits.sum += weight, s->hits.squares += weight * weight, s->hits.cubes += weight * weight * weight;
        }
    }
}

static bool is_live(const tp_rare_search *s, int64_t row) {
    bool is_below = s->rows[row].verdict != TP_SAFE;
    for (int b = 0; !is_below && b + 1 < s->n_branches; b++)
        is_below = tp_branch_margin(s, row, b) < s->branches[b].level;
    return is_below;
}

static double rows_of_stage(const tp_rare_search *s, int k) {
    return (double)(tp_end_of_stage(s, k) - s->stages[k].first);
}

/* Adds the stages from `first` up to `end` to the rows' `pooled`. */
static void pool(tp_rare_search *s, const int64_t *replicates, int64_t count, int first, int end) {
    const tp_rare_study *study = s->study;
    for (int64_t at = 0; first < end && at < count; at += TP_LANES) {
        int lanes = count - at < TP_LANES ? (int)(count - at) : TP_LANES;
        tp_load_scores(s, replicates + at, lanes);
        tp_prepare_scouts(study->functions, study->d, study->x);
        for (int k = first; k < end; k++) {
            tp_pack ratio;
            double rows = rows_of_stage(s, k);
            tp_proposal_ratio(study->functions, s->stages[k].stage, study->d, study->x, &ratio);
            for (int l = 0; l < lanes; l++) s->rows[replicates[at + l]].pooled += rows * ratio.lane[l];
        }
    }
}

void tp_close_stage(tp_rare_search *s) {
    if (s->n_closed == s->n_stages) return;
    int last = s->n_stages - 1;
    int64_t earlier = 0;
    for (int64_t k = 0; k < s->n_live; k++)
        if (is_live(s, s->live[k])) s->live[earlier++] = s->live[k];
    s->n_live = earlier;
    for (int64_t i = s->stages[last].first; i < s->n_rows; i++)
        if (is_live(s, i)) s->live[s->n_live++] = i, s->rows[i].pooled = rows_of_stage(s, last) * s->rows[i].ratio;
    pool(s, s->live, earlier, last, last + 1);
    pool(s, s->live + earlier, s->n_live - earlier, 0, last);
    s->n_closed = s->n_stages;
}
