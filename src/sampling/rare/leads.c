/* Hits that the fitted regions do not explain. A probe meets a hidden region far from its likeliest point, so the weight
 * of such a hit says little of the region's probability, until rows have been drawn nearer in. */
#include "sampling/rare/history.h"

#include <math.h>
#include <stdlib.h>

/* A hit is unexplained if the Gaussians alone would give it so many times the event's probability as its weight. It is a
 * lead if its own weight is over the second share of that, as a probe's is. */
static const double UNEXPLAINED = 200, LEAST_WEIGHT = 1e-4;
/* Leads nearer to each other than this are one. */
static const double APART = 1.5;
/* So many are followed, and one more for so many parameters. Up to the last number of those, no score is taken as noise. */
enum { MOST_LEADS = 6, PARAMETERS_A_LEAD = 4, FEW_PARAMETERS = 4 };

typedef struct suspect {
    int64_t replicate;
    double ratio; /* of the Gaussians */
    int likeliest;
} suspect;

static int by_ratio(const void *left, const void *right) {
    const suspect *a = left, *b = right;
    if (a->ratio != b->ratio) return a->ratio < b->ratio ? -1 : 1;
    return (a->replicate > b->replicate) - (a->replicate < b->replicate);
}

static int64_t list_suspects(const tp_rare_search *s, double probability, suspect *suspects) {
    const tp_rare_study *study = s->study;
    int64_t count = 0, replicates[TP_LANES];
    for (int64_t i = 0; i < s->n_rows;) {
        int lanes = 0;
        for (; i < s->n_rows && lanes < TP_LANES; i++)
            if (s->rows[i].verdict == TP_HIT && LEAST_WEIGHT * probability * s->rows[i].pooled < 1)
                replicates[lanes++] = i;
        if (!lanes) break;
        tp_pack ratio, likeliest;
        tp_load_scores(s, replicates, lanes);
        tp_gaussian_ratio(study->functions, s->stages[s->n_stages - 1].stage, study->d, study->x, &ratio, &likeliest);
        for (int l = 0; l < lanes; l++)
            if (UNEXPLAINED * probability * ratio.lane[l] < 1)
                suspects[count++] = (suspect){replicates[l], ratio.lane[l], (int)likeliest.lane[l]};
    }
    return count;
}

/* NULL if the stage has none. */
static const double *mean_of_gaussian(const tp_stage *stage, int d, int number) {
    const tp_component *c = tp_first_component(stage);
    for (int k = 0; k < stage->head->n_components; k++, c = tp_next_component(c, d))
        if (c->sd > 0 && number-- == 0) return c->numbers;
    return NULL;
}

/* The hit's part along the nearest region's mean, and the scores that stand out from that; drawn in to `radius`. */
static void find_centre(const tp_rare_search *s, const suspect *hit, double radius, double *centre) {
    int d = s->study->d;
    const double *mean = mean_of_gaussian(s->stages[s->n_stages - 1].stage, d, hit->likeliest);
    tp_load_scores(s, &hit->replicate, 1);
    for (int j = 0; j < d; j++) centre[j] = s->study->x[j].lane[0];
    double along = mean ? tp_dot_product(d, mean, centre) / (tp_dot_product(d, mean, mean) + 1e-300) : 0;
    double significance = d > FEW_PARAMETERS ? tp_significance(d) : 0;
    for (int j = 0; j < d; j++) {
        double explained = mean ? along * mean[j] : 0;
        if (fabs(centre[j] - explained) < significance) centre[j] = explained;
    }
    double factor = fmin(1, radius / sqrt(tp_dot_product(d, centre, centre) + 1e-300));
    for (int j = 0; j < d; j++) centre[j] *= factor;
}

static bool is_new(const tp_leads *leads, int d, const double *centre) {
    for (const double *other = leads->centres; other < centre; other += d) {
        double squares = 0;
        for (int j = 0; j < d; j++) squares += (centre[j] - other[j]) * (centre[j] - other[j]);
        if (squares < APART * APART) return false;
    }
    return true;
}

bool tp_find_leads(tp_rare_search *s, double probability, double radius, tp_leads *leads) {
    int d = s->study->d, most = MOST_LEADS + d / PARAMETERS_A_LEAD;
    suspect *suspects = TP_TAKE(&s->scratch, suspect, s->n_rows);
    *leads = (tp_leads){0, TP_TAKE(&s->scratch, double, (size_t)most *d)};
    if (!suspects || !leads->centres) return false;
    int64_t count = list_suspects(s, probability, suspects);
    qsort(suspects, (size_t)count, sizeof *suspects, by_ratio);
    for (int64_t i = 0; i < count && leads->count < most; i++) {
        double *centre = leads->centres + (size_t)leads->count * d;
        find_centre(s, &suspects[i], radius, centre);
        leads->count += is_new(leads, d, centre);
    }
    return true;
}
