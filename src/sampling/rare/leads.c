/* Hits that the fitted regions do not explain. A probe meets a hidden region far from its likeliest point, so the
 * weight of such a hit says little of the region's probability, until rows have been drawn nearer in. */
#include "sampling/rare/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A hit is unexplained if the Gaussians alone would give it so many times the event's probability as its weight. It is
 * a lead if its own weight is over the second share of that, as a probe's is. */
static const double UNEXPLAINED = 200, LEAST_WEIGHT = 1e-4;
/* A lead that has been followed matters if its hits have this share of the probability. */
static const double NOTABLE = 5e-3;
/* Leads nearer to each other than this are one. */
static const double APART = 1.5;
/* So many are followed, and one more for so many parameters. Up to the last number of those, no score is taken as
 * noise. */
enum { MOST_LEADS = 6, PARAMETERS_A_LEAD = 4, FEW_PARAMETERS = 4 };

typedef struct suspect {
    int64_t replicate;
    double weight, rank; /* the lowest rank first */
    int likeliest;
} suspect;

static int by_rank(const void *left, const void *right) {
    const suspect *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->replicate > b->replicate) - (a->replicate < b->replicate);
}

static int64_t list_suspects(const tp_rare_search *s, const tp_stage *fit, double probability, suspect *suspects) {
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
        tp_gaussian_ratio(study->functions, fit, study->d, study->x, &ratio, &likeliest);
        for (int l = 0; l < lanes; l++)
            if (UNEXPLAINED * probability * ratio.lane[l] < 1)
                suspects[count++] =
                    (suspect){replicates[l], 1 / s->rows[replicates[l]].pooled, ratio.lane[l], (int)likeliest.lane[l]};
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
static void find_centre(const tp_rare_search *s, const tp_stage *fit, const suspect *hit, double radius,
                        double *centre) {
    int d = s->study->d;
    const double *mean = mean_of_gaussian(fit, d, hit->likeliest);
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

/* The lead nearest to `centre`, or -1; and the square of its distance. */
static int nearest_lead(const tp_leads *leads, int d, const double *centre, double *least) {
    int nearest = -1;
    *least = INFINITY;
    for (int k = 0; k < leads->count; k++) {
        const double *other = leads->centres + (size_t)k * d;
        double squares = 0;
        for (int j = 0; j < d; j++) squares += (centre[j] - other[j]) * (centre[j] - other[j]);
        if (squares < *least) *least = squares, nearest = k;
    }
    return nearest;
}

static void keep_notable(tp_leads *leads, int d) {
    int kept = 0;
    for (int k = 0; k < leads->count; k++) {
        if (leads->shares[k] < NOTABLE) continue;
        memmove(leads->centres + (size_t)kept * d, leads->centres + (size_t)k * d, (size_t)d * sizeof(double));
        leads->shares[kept++] = leads->shares[k];
    }
    leads->count = kept;
}

/* The least explained hits come first; or, once their weights mean something, the heaviest. */
bool tp_find_leads(tp_rare_search *s, const tp_stage *fit, double probability, double radius, bool were_followed,
                   tp_leads *leads) {
    int d = s->study->d, most = MOST_LEADS + d / PARAMETERS_A_LEAD;
    suspect *suspects = TP_TAKE(&s->scratch, suspect, s->n_live);
    *leads = (tp_leads){0, TP_TAKE(&s->scratch, double, (size_t)(most + 1) * d), TP_TAKE(&s->scratch, double, most)};
    if (!suspects || !leads->centres || !leads->shares) return false;
    int64_t count = list_suspects(s, fit, probability, suspects);
    for (int64_t i = 0; were_followed && i < count; i++) suspects[i].rank = -suspects[i].weight;
    qsort(suspects, (size_t)count, sizeof *suspects, by_rank);
    for (int64_t i = 0; i < count; i++) {
        double *centre = leads->centres + (size_t)leads->count * d, squares;
        find_centre(s, fit, &suspects[i], radius, centre);
        int lead = nearest_lead(leads, d, centre, &squares);
        if (lead < 0 || (squares > APART * APART && leads->count < most)) lead = leads->count++;
        leads->shares[lead] += suspects[i].weight / probability;
    }
    if (were_followed) keep_notable(leads, d);
    return true;
}
