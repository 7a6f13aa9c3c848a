#include "sampling/rare/draft.h"

#include "expr/scalar.h"

#include <math.h>

/* So much of the components' rows is dealt evenly among the clusters, since the share of a small one is unsure. */
static const double EVEN_SHARE = 0.2;
/* The scout's reach at first, and at most: that of the draws. */
static const double FIRST_REACH = 4, MOST_REACH = 8.2;
/* Beyond a probe lies about this share of the event's probability. */
static const double PROBED = 1e-3;
/* A roving scout stands at this share of the way to its cluster, since the jump that it seeks goes the rest. */
static const double ROVING_PLACE = 0.65;
/* A cluster with this share of the event matters. */
static const double NOTABLE = 0.01;
/* Rows without a verdict get this share of an estimate, once they are sought. */
static const double UNKNOWN_SHARE = 0.2;

/* The shares of phi, of a scout about the origin, and of each cluster's three components. The narrow one is efficient.
 * The broad one is nowhere narrower than phi, which bounds the weights and leads the search on. The roving one is a
 * scout, which meets what needs a jump in some scores on top of the cluster's. Scouts reach out to `scouted` times the
 * level's probability. */
typedef struct recipe {
    double plain, scout, broad, narrow, roving, scouted;
} recipe;
static const recipe RECIPES[] = {[TP_TO_START] = {0.6, 0.4, 0, 0, 0, 0},
                                 [TP_TO_SEARCH] = {0.05, 0.15, 0.42, 0.23, 0.15, 1e-3},
                                 [TP_TO_UNSTALL] = {0.1, 0.35, 0.25, 0.1, 0.2, 1e-3},
                                 [TP_TO_ESTIMATE] = {0.03, 0.07, 0.28, 0.55, 0.07, 1e-2},
                                 [TP_TO_COUNT] = {1, 0, 0, 0, 0, 0},
                                 [TP_TO_WANDER] = {0.5, 0.2, 0.15, 0.05, 0.1, 0}};

static void append(tp_rare_search *s, tp_draft *to, const void *numbers, size_t count) {
    for (size_t i = 0; i < count && !s->scratch.failed; i++) {
        double *longer = tp_arena_grow(&s->scratch, to->numbers, (size_t)to->count, sizeof(double));
        if (longer)
            memcpy(&(to->numbers = longer)[to->count++], (const char *)numbers + i * sizeof(double), sizeof(double));
    }
}

static tp_proposal_head *head_of(const tp_draft *draft) { return (tp_proposal_head *)draft->numbers; }

static void begin_component(tp_rare_search *s, tp_draft *to, double share, double sd, int n_axes) {
    append(s, to, (const double[]){share, sd, n_axes}, tp_component_numbers(0, 0));
    head_of(to)->n_components++;
}

static void add_gaussian(tp_rare_search *s, tp_draft *to, const tp_cluster *c, double share, bool is_broad) {
    int d = s->study->d, n_axes = 0;
    double sds[TP_MOST_AXES];
    for (int a = 0; a < c->n_axes; a++) {
        sds[a] = is_broad ? fmax(c->axis_sd[a], 1) : c->axis_sd[a];
        n_axes += sds[a] != c->sd;
    }
    begin_component(s, to, share, c->sd, n_axes);
    append(s, to, c->mean, (size_t)d);
    for (int a = 0; a < c->n_axes; a++) {
        if (sds[a] == c->sd) continue;
        append(s, to, &sds[a], 1);
        append(s, to, c->axes + (size_t)a * d, (size_t)d);
    }
}

/* A component without axes. `mean` is NULL for the origin. */
static void add_round(tp_rare_search *s, tp_draft *to, double share, double sd, const double *mean, double factor) {
    begin_component(s, to, share, sd, 0);
    for (int j = 0; j < s->study->d; j++) append(s, to, &(double){mean ? factor * mean[j] : 0}, 1);
}

/* Noise in a mean of n rows multiplies the weights' variance by about exp(d / n), unless it is shrunk. */
static void note_if_thin(tp_rare_search *s, tp_draft *to, const tp_cluster *c, double share) {
    int d = s->study->d;
    if (share < NOTABLE || c->size >= fmin(2 + 2 * d, 20 + d / 2.0)) return;
    int64_t *thin = tp_arena_grow(&s->scratch, to->thin, (size_t)to->n_thin, sizeof *thin);
    if (thin) (to->thin = thin)[to->n_thin++] = to->count;
}

static void add_branch(tp_rare_search *s, tp_draft *to, int branch, const recipe *r, double share) {
    tp_cloud cloud;
    tp_cluster clusters[TP_MOST_CLUSTERS];
    if (!tp_gather_cloud(s, branch, &cloud)) return;
    int count = tp_find_clusters(s->study->functions, &cloud, &s->scratch, clusters);
    s->branches[branch].clusters = count;
    double total = 0;
    for (int k = 0; k < count; k++) total += clusters[k].share;
    for (int k = 0; k < count && tp_shape_cluster(&cloud, &s->scratch, &clusters[k]); k++) {
        double own = share * ((1 - EVEN_SHARE) * clusters[k].share / total + EVEN_SHARE / count);
        if (branch + 1 < s->n_branches) note_if_thin(s, to, &clusters[k], share * clusters[k].share / total);
        add_gaussian(s, to, &clusters[k], r->broad * own, true);
        add_gaussian(s, to, &clusters[k], r->narrow * own, false);
        add_round(s, to, r->roving * own, 0, clusters[k].mean, ROVING_PLACE);
    }
}

double tp_reach_for(double probability) {
    double squared = -2 * tp_scalar_log(fmax(probability, 1e-300));
    return sqrt(fmax(squared - tp_scalar_log(2 * M_PI * fmax(squared, 1)), 0));
}

static double bounded_reach(double probability, int stalls) {
    return fmin(fmax(tp_reach_for(probability), FIRST_REACH) + stalls, MOST_REACH);
}

static bool is_fitted(const recipe *r, const tp_branch_search *b) {
    return r->broad > 0 && b->is_active && b->level < INFINITY;
}

/* Over the branches that a stage is fitted to. */
typedef struct survey {
    int count, of_event, stalls;
    double total, rarest; /* probabilities; the first is of the event's */
} survey;

static survey survey_branches(const tp_rare_search *s, const recipe *r) {
    survey all = {.rarest = 1};
    for (const tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++) {
        if (b->is_active && b->level > 0 && b->stalls > all.stalls) all.stalls = b->stalls;
        if (!is_fitted(r, b)) continue;
        all.count++, all.rarest = fmin(all.rarest, b->probability);
        if (b != tp_unknown_branch(s)) all.of_event++, all.total += b->probability;
    }
    return all;
}

/* An estimate deals its rows by the branches' probabilities, and a search evenly. */
static double share_of(const tp_rare_search *s, tp_purpose purpose, const survey *all, const tp_branch_search *b) {
    if (purpose != TP_TO_ESTIMATE) return 1.0 / all->count;
    if (b == tp_unknown_branch(s)) return UNKNOWN_SHARE;
    return (all->count > all->of_event ? 1 - UNKNOWN_SHARE : 1) *
           (EVEN_SHARE / all->of_event + (1 - EVEN_SHARE) * b->probability / all->total);
}

bool tp_draft_fit(tp_rare_search *s, tp_purpose purpose, tp_draft *draft) {
    const recipe *r = &RECIPES[purpose];
    survey all = survey_branches(s, r);
    double reach = bounded_reach(r->scouted * (purpose == TP_TO_ESTIMATE ? all.total : all.rarest), all.stalls);
    tp_proposal_head head = {(double)s->point, (double)s->n_rows, r->plain,
                             purpose == TP_TO_START ? FIRST_REACH : reach, 0};
    *draft = (tp_draft){0};
    append(s, draft, &head, sizeof head / sizeof(double));
    if (s->scratch.failed || !draft->numbers) return false;
    for (int k = 0; k < s->n_branches; k++)
        if (is_fitted(r, &s->branches[k])) add_branch(s, draft, k, r, share_of(s, purpose, &all, &s->branches[k]));
    add_round(s, draft, all.count ? r->scout : 1 - r->plain, 0, NULL, 0);
    s->seeks_unknown = is_fitted(r, tp_unknown_branch(s));
    return !s->scratch.failed;
}

/* Gives the number of components. */
static int scale_shares(const tp_rare_search *s, tp_draft *draft, double factor) {
    int count = 0;
    head_of(draft)->plain_share *= factor;
    for (double *at = (double *)(head_of(draft) + 1); at < draft->numbers + draft->count; count++) {
        tp_component *c = (tp_component *)at;
        c->share *= factor;
        at += tp_component_numbers(s->study->d, (int)c->n_axes);
    }
    return count;
}

bool tp_draft_without_probes(tp_rare_search *s, int64_t count, double probability, tp_draft *draft) {
    const recipe *r = &RECIPES[TP_TO_ESTIMATE];
    *draft = (tp_draft){0};
    append(s, draft, s->stages[s->n_stages - 1].stage->head, (size_t)count);
    if (s->scratch.failed || !draft->numbers) return false;
    tp_proposal_head *head = head_of(draft);
    head->n_components = scale_shares(s, draft, r->plain / head->plain_share);
    head->first = (double)s->n_rows, head->reach = bounded_reach(r->scouted * probability, 0);
    return true;
}

void tp_draft_for_thin(tp_rare_search *s, tp_draft *draft, double share) {
    scale_shares(s, draft, 1 - share);
    for (int k = 0; k < draft->n_thin; k++) {
        tp_component *c = (tp_component *)(draft->numbers + draft->thin[k]);
        c->share += share / draft->n_thin / TP_GAUSSIANS_A_CLUSTER;
        ((tp_component *)tp_next_component(c, s->study->d))->share += share / draft->n_thin / TP_GAUSSIANS_A_CLUSTER;
    }
}

/* Each cluster has probes by its share. The arena keeps the old numbers when the draft grows. */
void tp_draft_probes(tp_rare_search *s, tp_draft *draft, double probability, double share, double of_pairs) {
    int d = s->study->d, count = scale_shares(s, draft, 1 - share);
    head_of(draft)->reach = bounded_reach(PROBED * probability, 0);
    const tp_component *first = (const tp_component *)(head_of(draft) + 1), *c;
    double to_share = share / (RECIPES[TP_TO_ESTIMATE].broad * (1 - share));
    for (int jumps = 1; jumps <= (of_pairs > 0 ? 2 : 1); jumps++) {
        c = first;
        for (int k = 0, gaussians = 0; k < count; k++, c = tp_next_component(c, d)) {
            if (!(c->sd > 0) || gaussians++ % TP_GAUSSIANS_A_CLUSTER) continue;
            double length = sqrt(tp_dot_product(d, c->numbers, c->numbers));
            add_round(s, draft, to_share * c->share * (jumps == 1 ? 1 - of_pairs : of_pairs), -jumps, c->numbers,
                      length > 0 ? 1 / length : 0);
        }
    }
}

void tp_draft_leads(tp_rare_search *s, tp_draft *draft, const tp_leads *leads, double share) {
    scale_shares(s, draft, 1 - share);
    for (int k = 0; k < leads->count; k++)
        add_round(s, draft, share / leads->count, 1, leads->centres + (size_t)k * s->study->d, 1);
}
