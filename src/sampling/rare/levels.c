/* How far a branch's level can fall, and the rows that then lie below it. */
#include "sampling/rare/history.h"

#include <math.h>
#include <stdlib.h>

/* A cloud takes the latest rows, up to so many and so many more for each random parameter. */
enum { MOST_POINTS = 1024, POINTS_A_PARAMETER = 40 };

typedef struct ranked {
    double margin, weight;
} ranked;

static int by_margin(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->margin != b->margin) return a->margin < b->margin ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

/* The lowest level below which the rows are worth `least_size`; failing that, the one at which they are worth most. It
 * leaves out some row that the last level had, so a plateau of the margin holds nothing up. */
bool tp_lower_level(tp_rare_search *s, int branch, double least_size) {
    tp_branch_search *b = &s->branches[branch], best = *b;
    best.size = 0;
    ranked *below = TP_TAKE(&s->scratch, ranked, s->n_live);
    if (!below) return false;
    int64_t count = 0;
    for (int64_t k = 0; k < s->n_live; k++) {
        int64_t i = s->live[k];
        double margin = tp_branch_margin(s, i, branch);
        if (margin < b->level) below[count++] = (ranked){margin, 1 / s->rows[i].pooled};
    }
    /* Hits are all alike, and often enough. */
    int64_t hits = 0;
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!(below[i].margin < 0)) continue;
        ranked hit = below[i];
        below[i] = below[hits], below[hits++] = hit;
        sum += hit.weight, squares += hit.weight * hit.weight;
    }
    if (!(sum * sum / squares >= least_size)) qsort(below + hits, (size_t)(count - hits), sizeof *below, by_margin);
    sum = squares = 0;
    for (int64_t i = 0; i < count && best.size < least_size; i++) {
        sum += below[i].weight, squares += below[i].weight * below[i].weight;
        bool is_event = below[i].margin < 0, is_last = i + 1 == count;
        if (is_last ? !is_event : below[i + 1].margin == below[i].margin) continue;
        if (!(sum * sum / squares > best.size)) continue;
        best.level = is_event ? 0 : below[i + 1].margin;
        best.probability = sum, best.size = sum * sum / squares;
    }
    best.stalls = best.level < b->level ? 0 : b->stalls + 1;
    *b = best;
    return true;
}

/* Ionides's truncation, so that one heavy row does not hide the others. Gives their effective number. */
static double normalise(double *weights, int count) {
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += weights[i];
    double most = sum / sqrt(count);
    sum = 0;
    for (int i = 0; i < count; i++) sum += weights[i] = fmin(weights[i], most);
    for (int i = 0; i < count; i++) weights[i] /= sum, squares += weights[i] * weights[i];
    return 1 / squares;
}

bool tp_gather_cloud(tp_rare_search *s, int branch, tp_cloud *cloud) {
    int d = s->study->d, most = MOST_POINTS + POINTS_A_PARAMETER * d, count = 0;
    int64_t *replicates = TP_TAKE(&s->scratch, int64_t, most);
    double *weights = TP_TAKE(&s->scratch, double, most), least_pooled = INFINITY;
    if (!replicates || !weights) return false;
    /* Beyond that, an earlier row still takes a place if it is heavier than all: it shows what the proposals miss. */
    for (int64_t k = s->n_live - 1, replaced = 0; k >= 0; k--) {
        int64_t i = s->live[k];
        if (!(tp_branch_margin(s, i, branch) < s->branches[branch].level)) continue;
        if (count == most && !(s->rows[i].pooled < least_pooled)) continue;
        int at = count < most ? count++ : (int)(replaced++ % MOST_POINTS);
        replicates[at] = i, weights[at] = 1 / s->rows[i].pooled;
        if (!replaced) least_pooled = fmin(least_pooled, s->rows[i].pooled);
    }
    double *x = TP_TAKE(&s->scratch, double, (size_t)count *d);
    if (!x) return false;
    for (int first = 0; first < count; first += TP_LANES) {
        int lanes = count - first < TP_LANES ? count - first : TP_LANES;
        tp_load_scores(s, replicates + first, lanes);
        for (int l = 0; l < lanes; l++)
            for (int j = 0; j < d; j++) x[(size_t)(first + l) * d + j] = s->study->x[j].lane[l];
    }
    *cloud = (tp_cloud){d, count, x, weights, count ? normalise(weights, count) : 0};
    return true;
}
