/* The rows' final weights, and what the event's rows have in common.
 *
 * A stage's proposal was fitted to the rows before it, so pooled weights are a little biased. Instead each stage speaks
 * alone for a band of margins: those below its level that no later stage has. The last has the event. */
#include "sampling/rare/history.h"

#include <math.h>

/* The last stage that has the row below some level. */
static int stage_for(const tp_rare_search *s, int64_t row) {
    int last = s->rows[row].verdict == TP_SAFE ? 0 : s->n_stages - 1;
    for (int b = 0; b < s->n_branches && last + 1 < s->n_stages; b++) {
        double margin = tp_branch_margin(s, row, b);
        for (int k = s->n_stages - 1; k > last; k--)
            if (s->stages[k].levels[b] == INFINITY || margin < s->stages[k].levels[b]) last = k;
    }
    return last;
}

/* Rows without a verdict go with the event if the last stage sought them, and else take their pooled weights. */
static void weigh(tp_rare_search *s, double *weights) {
    double all = (double)s->n_rows, safe = 0, others = 0;
    for (int k = 0; k < s->n_stages; k++)
        for (int64_t first = s->stages[k].first, end = tp_end_of_stage(s, k), i = first; i < end; i++) {
            const tp_tried_row *row = &s->rows[i];
            bool is_pooled = row->verdict == TP_UNKNOWN && !s->seeks_unknown;
            if (is_pooled) tp_close_stage(s);
            weights[i] = is_pooled              ? all / row->pooled
                         : stage_for(s, i) == k ? all / (double)(end - first) / row->ratio
                                                : 0;
            *(row->verdict == TP_SAFE ? &safe : &others) += weights[i];
        }
    for (int64_t i = 0; safe > 0 && i < s->n_rows; i++)
        if (s->rows[i].verdict == TP_SAFE) weights[i] *= fmax(all - others, 0) / safe;
}

static const double LEAST_SHARE = 5e-4; /* of a region that is listed, which would show as 0.0% */

typedef struct region {
    double weight, distance;
    int64_t replicate;
} region;

static void list_regions(region *regions, int count, double total, tp_finding *finding) {
    for (int k = 0; k < TP_MOST_REGIONS; k++) {
        region *heaviest = regions;
        for (region *r = regions; r < regions + count; r++) heaviest = r->weight > heaviest->weight ? r : heaviest;
        bool is_listed = heaviest->weight > LEAST_SHARE * total;
        finding->regions[k].share = is_listed ? heaviest->weight / total : NAN;
        finding->regions[k].replicate = is_listed ? (double)heaviest->replicate : NAN;
        heaviest->weight = 0;
    }
}

/* A region is what the components of one cluster cover. */
static bool describe_hits(tp_rare_search *s, const double *weights, tp_finding *finding) {
    const tp_rare_study *study = s->study;
    const tp_tried_stage *last = &s->stages[s->n_stages - 1];
    int d = study->d, n_regions = 1 + (int)last->stage->head->n_components / TP_GAUSSIANS_A_CLUSTER;
    region *regions = TP_TAKE(&s->scratch, region, n_regions);
    if (!regions) return false;
    double *moments = (double *)(finding + 1), total = 0;
    for (int64_t first = last->first; s->hits.count && first < s->n_rows; first += TP_LANES) {
        tp_pack ratio, component, distance = {{0}};
        int count = tp_load_scores_from(s, first);
        tp_gaussian_ratio(study->functions, last->stage, d, study->x, &ratio, &component);
        for (int j = 0; j < d; j++)
            for (int l = 0; l < count; l++) distance.lane[l] += study->x[j].lane[l] * study->x[j].lane[l];
        tp_sampler_correlate(study->sampler, study->draws, study->x);
        for (int l = 0; l < count; l++) {
            if (s->rows[first + l].verdict != TP_HIT) continue;
            region *r = &regions[(int)component.lane[l] / TP_GAUSSIANS_A_CLUSTER];
            double weight = weights[first + l];
            if (r->weight == 0 || distance.lane[l] < r->distance)
                r->distance = distance.lane[l], r->replicate = first + l;
            r->weight += weight, total += weight;
            for (int j = 0; j < d; j++) {
                moments[2 * j] += weight * study->x[j].lane[l];
                moments[2 * j + 1] += weight * study->x[j].lane[l] * study->x[j].lane[l];
            }
        }
    }
    for (int j = 0; j < 2 * d; j++) moments[j] = total > 0 ? moments[j] / total : NAN;
    list_regions(regions, n_regions, total, finding);
    return true;
}

const double *tp_rare_search_conclude(tp_rare_search *s, tp_finding *finding) {
    double *weights = TP_TAKE(&s->arena, double, s->n_rows);
    if (!weights) return NULL;
    weigh(s, weights);
    *finding = (tp_finding){(double)s->stages[s->n_stages - 1].first, .is_plain = s->hits.is_plain,
                            .is_estimate = s->state == TP_RARE_ESTIMATING};
    for (int k = 0; k < s->n_stages; k++)
        finding->plain_rows +=
            s->stages[k].stage->head->plain_share * (double)(tp_end_of_stage(s, k) - s->stages[k].first);
    for (int64_t i = 0; i < s->n_rows; i++) finding->hits += s->rows[i].verdict == TP_HIT;
    return describe_hits(s, weights, finding) ? weights : NULL;
}
