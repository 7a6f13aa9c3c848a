/* After each round: whether to search on, to estimate, or to stop; and the proposal for that. */
#include "sampling/rare/history.h"

#include "expr/scalar.h"

#include <math.h>
#include <stdlib.h>

/* The rows of a stage of the search, and the effective rows that a level needs: so many, and so many a parameter. */
enum { STAGE_ROWS = 192, STAGE_ROWS_A_PARAMETER = 16, LEVEL_SIZE = 20, LEVEL_SIZE_A_PARAMETER = 1 };
/* A level needs so many more for each further cluster, or chance would drop some of them on the way down. */
enum { LEVEL_SIZE_A_CLUSTER = 12 };
/* A branch is given up after so many stalls, or stages. An estimate starts afresh at most so often. */
enum { MOST_STALLS = 4, MOST_STAGES = 60, MOST_REFITS = 3 };
/* An estimate has at least so many rows for each of a stage's, and grows by at most the second factor in a round. */
static const double LEAST_ESTIMATE = 1.5, MOST_GROWTH = 4;
/* A branch whose level is this much less likely than the rest of the event, or than the second, is left to the scout.
 */
static const double NEGLIGIBLE = 1e-3, UNRESOLVED = 1e-17;
/* Where the event is this likely, plain rows do best. */
static const double COMMON = 0.4;
/* An estimate whose rows each have a relative variance above this may gain by a new fit. */
static const double POOR_VARIANCE = 4;
/* So much of the components' rows is dealt evenly among the clusters, since the share of a small one is unsure. */
static const double EVEN_SHARE = 0.2;
/* The scout's reach at first, and at most: that of the draws. */
static const double FIRST_REACH = 4, MOST_REACH = 8.2;

/* Each tail gets so many probes, for each of up to so many regions: a hidden region with a twentieth of the event's
 * probability then holds one. Each lead gets so many rows, in at most so many stages. */
enum { PROBES_A_TAIL = 8, MOST_PROBED = 3, ROWS_A_LEAD = 32, MOST_FOLLOW_UPS = 2 };

/* The shares of phi, of a scout about the origin, of each cluster's components, and of the leads. The narrow Gaussian is
 * efficient. The broad one is nowhere narrower than phi, which bounds the weights and leads the search on. The roving
 * scout and the probe meet what needs a jump in some scores on top of the cluster's. They reach out to `scouted` times
 * the level's probability. */
typedef struct recipe {
    double plain, scout, broad, narrow, roving, probe, leads, scouted;
} recipe;
static const recipe FIRST = {.plain = 0.6, .scout = 0.4}, PLAIN = {.plain = 1};
static const recipe SEARCH = {0.05, 0.15, 0.42, 0.23, .roving = 0.15, .scouted = 1e-3};
static const recipe STALLED = {0.1, 0.35, 0.25, 0.1, .roving = 0.2, .scouted = 1e-3};
static const recipe PROBE = {0.01, 0.01, 0.06, 0.12, .probe = 0.8, .scouted = 1e-3};
static const recipe FOLLOW = {0.01, 0.01, 0.06, 0.12, .leads = 0.8, .scouted = 1e-3};
static const recipe ESTIMATE = {0.03, 0.07, 0.28, 0.55, .roving = 0.07, .scouted = 1e-2};
static const recipe BLIND = {0.5, 0.2, 0.15, 0.05, .roving = 0.1};
/* A roving scout stands at this share of the way to its cluster, since the jump that it seeks goes the rest. */
static const double ROVING_PLACE = 0.65;
/* Rows without a verdict are sought once they seem this likely beside the event, and get this share of an estimate. */
static const double NOTABLE_UNKNOWN = 1e-4, UNKNOWN_SHARE = 0.2;

/* A stage while it is being written, in the scratch. */
typedef struct draft {
    double *numbers;
    int64_t count;
} draft;

static int64_t whole_packs(double rows) { return TP_LANES * (int64_t)ceil(rows / TP_LANES); }
static int64_t stage_rows(const tp_rare_search *s) {
    return STAGE_ROWS + STAGE_ROWS_A_PARAMETER * (int64_t)s->study->d;
}
static double level_size(const tp_rare_search *s, int clusters) {
    return LEVEL_SIZE + LEVEL_SIZE_A_PARAMETER * s->study->d + LEVEL_SIZE_A_CLUSTER * fmax(clusters - 1, 0);
}

static void append(tp_rare_search *s, draft *to, const void *numbers, size_t count) {
    for (size_t i = 0; i < count && !s->scratch.failed; i++) {
        to->numbers = tp_arena_grow(&s->scratch, to->numbers, (size_t)to->count, sizeof(double));
        if (to->numbers) memcpy(&to->numbers[to->count++], (const char *)numbers + i * sizeof(double), sizeof(double));
    }
}

static void add_component(tp_rare_search *s, draft *to, const tp_cluster *c, double share, bool is_broad) {
    int d = s->study->d, n_axes = 0;
    double sds[TP_MOST_AXES];
    for (int a = 0; a < c->n_axes; a++) {
        sds[a] = is_broad ? fmax(c->axis_sd[a], 1) : c->axis_sd[a];
        n_axes += sds[a] != c->sd;
    }
    append(s, to, (const double[]){share, c->sd, n_axes}, tp_component_numbers(0, 0));
    append(s, to, c->mean, (size_t)d);
    for (int a = 0; a < c->n_axes; a++) {
        if (sds[a] == c->sd) continue;
        append(s, to, &sds[a], 1);
        append(s, to, c->axes + (size_t)a * d, (size_t)d);
    }
}

/* `mean` is NULL for the origin. */
static void add_scout(tp_rare_search *s, draft *to, const double *mean, double share) {
    append(s, to, (const double[]){share, 0, 0}, tp_component_numbers(0, 0));
    for (int j = 0; j < s->study->d; j++) append(s, to, &(double){mean ? ROVING_PLACE * mean[j] : 0}, 1);
}

static void add_probe(tp_rare_search *s, draft *to, const double *mean, double share) {
    double length = sqrt(tp_dot_product(s->study->d, mean, mean));
    append(s, to, (const double[]){share, TP_PROBE, 0}, tp_component_numbers(0, 0));
    for (int j = 0; j < s->study->d; j++) append(s, to, &(double){length > 1e-9 ? mean[j] / length : 0}, 1);
}

/* Gives the number of components. */
static int add_branch(tp_rare_search *s, draft *to, int branch, const recipe *r, double share) {
    tp_cloud cloud;
    tp_cluster clusters[TP_MOST_CLUSTERS];
    if (!tp_gather_cloud(s, branch, &cloud)) return 0;
    int count = tp_find_clusters(s->study->functions, &cloud, &s->scratch, clusters);
    s->branches[branch].clusters = count;
    double total = 0;
    for (int k = 0; k < count; k++) total += clusters[k].share;
    for (int k = 0; k < count && tp_shape_cluster(&cloud, &s->scratch, &clusters[k]); k++) {
        double own = share * ((1 - EVEN_SHARE) * clusters[k].share / total + EVEN_SHARE / count);
        add_component(s, to, &clusters[k], r->broad * own, true);
        add_component(s, to, &clusters[k], r->narrow * own, false);
        if (r->roving > 0) add_scout(s, to, clusters[k].mean, r->roving * own);
        if (r->probe > 0) add_probe(s, to, clusters[k].mean, r->probe * own);
    }
    return (TP_GAUSSIANS_A_CLUSTER + (r->roving > 0) + (r->probe > 0)) * count;
}

/* The score that leaves about this probability above it. */
static double reach_for(double probability) {
    double squared = -2 * tp_scalar_log(fmax(probability, 1e-300));
    return sqrt(fmax(squared - tp_scalar_log(2 * M_PI * fmax(squared, 1)), 0));
}

static bool has_level(const tp_branch_search *b) { return b->level < INFINITY; }

static bool is_unknown(const tp_rare_search *s, const tp_branch_search *b) { return b == tp_unknown_branch(s); }
static bool is_fitted(const recipe *r, const tp_branch_search *b) {
    return r->broad > 0 && b->is_active && has_level(b);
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
        if (!is_unknown(s, b)) all.of_event++, all.total += b->probability;
    }
    return all;
}

static bool is_fitted_to_hits(const recipe *r) { return r == &PROBE || r == &FOLLOW || r == &ESTIMATE; }

/* A search deals its rows evenly, and what follows by the branches' probabilities. */
static double share_of(const tp_rare_search *s, const recipe *r, const survey *all, const tp_branch_search *b) {
    if (!is_fitted_to_hits(r) || !all->of_event) return 1.0 / all->count;
    if (is_unknown(s, b)) return UNKNOWN_SHARE;
    return (all->count > all->of_event ? 1 - UNKNOWN_SHARE : 1) *
           (EVEN_SHARE / all->of_event + (1 - EVEN_SHARE) * b->probability / all->total);
}

static bool start_stage(tp_rare_search *s, const recipe *r, tp_leads leads, tp_rare_wish *wish) {
    double *levels = TP_TAKE(&s->arena, double, s->n_branches);
    tp_tried_stage *stages = tp_arena_grow(&s->arena, s->stages, (size_t)s->n_stages, sizeof *stages);
    if (!levels || !stages) return false;
    survey all = survey_branches(s, r);
    double reach = r == &BLIND ? MOST_REACH : reach_for(r->scouted * (is_fitted_to_hits(r) ? all.total : all.rarest));
    reach = r == &FIRST ? FIRST_REACH : fmin(fmax(reach, FIRST_REACH) + all.stalls, MOST_REACH);
    tp_proposal_head head = {(double)s->point, (double)s->n_rows, r->plain, reach, 1};
    draft stage = {0};
    append(s, &stage, &head, sizeof head / sizeof(double));
    for (int k = 0; k < s->n_branches; k++) {
        const tp_branch_search *b = &s->branches[k];
        levels[k] = r == &FIRST || r == &PLAIN ? INFINITY : b->is_active ? b->level : 0;
        if (is_fitted(r, b)) head.n_components += add_branch(s, &stage, k, r, share_of(s, r, &all, b));
    }
    for (int k = 0; k < leads.count; k++, head.n_components++)
        add_component(s, &stage, &(tp_cluster){.mean = leads.centres + (size_t)k * s->study->d, .sd = 1},
                      r->leads / leads.count, true);
    add_scout(s, &stage, NULL, all.count ? r->scout : 1 - r->plain);
    s->seeks_unknown = is_fitted(r, tp_unknown_branch(s));
    if (s->scratch.failed || !stage.numbers) return false;
    memcpy(stage.numbers, &head, sizeof head);
    (s->stages = stages)[s->n_stages++] = (tp_tried_stage){.first = s->n_rows, .levels = levels};
    s->hits = (tp_hits){.is_plain = r == &PLAIN};
    s->unknown = 0;
    wish->stage = stage.numbers, wish->n_numbers = stage.count;
    return true;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Comparisons that must all hold are measured against their spreads: between the quartiles, or else the extremes. */
static bool find_scales(tp_rare_search *s) {
    int n_margins = s->study->plan->n_margins;
    double *values = TP_TAKE(&s->scratch, double, s->n_rows);
    for (int k = 0; values && k < n_margins; k++) {
        size_t count = 0;
        for (int64_t i = 0; i < s->n_rows; i++)
            if (isfinite(s->margins[i * n_margins + k])) values[count++] = s->margins[i * n_margins + k];
        qsort(values, count, sizeof *values, ascending);
        double spread = count ? values[3 * count / 4] - values[count / 4] : 0;
        if (count && spread == 0) spread = fmax(values[count - 1] - values[0], fabs(values[0]));
        s->scales[k] = spread > 0 ? spread : 1;
    }
    return values != NULL;
}

/* Lowers the levels, and leaves active the branches that need more stages. Gives how many, or -1 without memory. */
static int advance_branches(tp_rare_search *s) {
    double found = 0;
    int active = 0;
    for (int k = 0; k < s->n_branches; k++) {
        if (!tp_lower_level(s, k, level_size(s, s->branches[k].clusters))) return -1;
        if (s->branches[k].level == 0 && k + 1 < s->n_branches) found += s->branches[k].probability;
    }
    double expected = found;
    for (int k = 0; found == 0 && k + 1 < s->n_branches; k++) expected += s->branches[k].probability;
    for (tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++) {
        bool matters = is_unknown(s, b) ? has_level(b) && b->probability > NOTABLE_UNKNOWN * expected
                                        : b->probability > fmax(NEGLIGIBLE * found, UNRESOLVED);
        b->is_active = matters && (b->level > 0 || b->size < level_size(s, b->clusters)) && b->stalls < MOST_STALLS &&
                       s->n_stages < MOST_STAGES;
        active += b->is_active;
    }
    return active;
}

/* The branches that the rows have hit. Gives their probability, in which an overlap counts twice. */
static double activate_hit_branches(tp_rare_search *s) {
    double total = 0;
    for (int k = 0; k < s->n_branches; k++) {
        double sum = 0;
        for (int64_t i = 0; i < s->n_rows; i++) sum += tp_branch_margin(s, i, k) < 0 ? 1 / s->rows[i].pooled : 0;
        tp_branch_search *b = &s->branches[k];
        if (sum > 0) b->level = 0, b->probability = sum;
        b->is_active = sum > 0;
        if (!is_unknown(s, b)) total += sum;
    }
    for (tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++)
        b->is_active &= b->probability > (is_unknown(s, b) ? NOTABLE_UNKNOWN : NEGLIGIBLE * NEGLIGIBLE) * total;
    return total;
}

static double pooled_probability(const tp_rare_search *s) {
    double hit = 0, all = 0;
    for (const tp_tried_row *row = s->rows; row < s->rows + s->n_rows; row++)
        hit += row->verdict == TP_HIT ? 1 / row->pooled : 0, all += 1 / row->pooled;
    return hit / all;
}

static const tp_leads NO_LEADS = {0};

/* Once the margins lead no further: the probes, then what they have met, and then the estimate. */
static bool start_from_hits(tp_rare_search *s, tp_rare_wish *wish) {
    tp_leads leads = NO_LEADS;
    double probability = pooled_probability(s);
    if (s->has_probed && s->follow_ups < MOST_FOLLOW_UPS && !tp_find_leads(s, probability, reach_for(probability), &leads))
        return false;
    const recipe *r = !s->has_probed && probability > 0 ? &PROBE : leads.count ? &FOLLOW : &ESTIMATE;
    if (!start_stage(s, r, leads, wish)) return false;
    if (r == &ESTIMATE) return true;
    int regions = 0;
    for (tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++) {
        if (b->is_active) regions += b->clusters;
        if (b->is_active && !s->refits) b->stalls = 0; /* a region that turns up may need the search again */
    }
    double probes = 2.0 * s->study->d * PROBES_A_TAIL * fmin(regions, MOST_PROBED);
    wish->rows = whole_packs(r == &PROBE ? probes / r->probe : ROWS_A_LEAD * leads.count / r->leads);
    s->state = TP_RARE_SEARCHING;
    s->has_probed = true, s->follow_ups += r == &FOLLOW;
    return true;
}

static bool start_next_stage(tp_rare_search *s, tp_rare_wish *wish) {
    tp_close_stage(s);
    if (s->n_stages == 1 && !find_scales(s)) return false;
    int active = advance_branches(s);
    if (active < 0) return false;
    bool is_common = pooled_probability(s) > COMMON, has_varied = false, has_stalled = false;
    for (const tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++)
        has_varied |= has_level(b) && !is_unknown(s, b), has_stalled |= b->is_active && b->level > 0 && b->stalls;
    if (active && !is_common) {
        s->state = TP_RARE_SEARCHING;
        if (!start_stage(s, has_stalled ? &STALLED : &SEARCH, NO_LEADS, wish)) return false;
        double size = level_size(s, 1);
        for (const tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++)
            size += b->is_active ? level_size(s, b->clusters) : 0;
        wish->rows = whole_packs((double)stage_rows(s) * size / (2 * level_size(s, 1)));
        return true;
    }
    wish->rows = whole_packs(LEAST_ESTIMATE * (double)stage_rows(s));
    s->state = TP_RARE_ESTIMATING;
    if (activate_hit_branches(s) > 0) return is_common ? start_stage(s, &PLAIN, NO_LEADS, wish) : start_from_hits(s, wish);
    s->state = has_varied ? TP_RARE_UNREACHED : TP_RARE_FLAT;
    for (int k = 0; k + 1 < s->n_branches; k++) s->branches[k].is_active = true;
    return start_stage(s, &BLIND, NO_LEADS, wish);
}

/* The rows that the last stage needs in all, as far as it can tell. */
static double rows_needed(const tp_rare_search *s) {
    const tp_hits *hits = &s->hits;
    tp_interval interval = tp_hits_interval(hits, s->study->d);
    double n = (double)hits->rows, wanted = s->study->plan->design.goals[0].precision * hits->sum / n;
    double excess = (interval.high - interval.low) / 2 / wanted;
    return isnan(excess) ? 2 * n : excess * excess * n;
}

/* Only where the rows that are thrown away are few beside those that the estimate still needs. */
static bool needs_refit(const tp_rare_search *s) {
    const tp_hits *hits = &s->hits;
    if (s->state >= TP_RARE_UNREACHED) return hits->count > 0;
    if (hits->is_plain || s->refits >= MOST_REFITS) return false;
    double variance = (double)hits->rows * hits->squares / (hits->sum * hits->sum) - 1;
    double error = s->study->plan->design.goals[0].precision / 1.96;
    return !(variance <= POOR_VARIANCE || variance <= MOST_GROWTH * (double)hits->rows * error * error);
}

static bool has_met_unknown(const tp_rare_search *s) {
    return !s->seeks_unknown && !s->hits.is_plain && s->refits < MOST_REFITS && s->unknown > NEGLIGIBLE * s->hits.sum;
}

bool tp_rare_search_review(tp_rare_search *s, bool is_last, tp_rare_wish *wish) {
    tp_arena_free(&s->scratch);
    *wish = (tp_rare_wish){TP_RARE_SEARCHING, .rows = whole_packs((double)stage_rows(s))};
    if (!s->n_stages) return start_stage(s, &FIRST, NO_LEADS, wish);
    s->stages[s->n_stages - 1].stage = s->study->proposals->latest[s->point];
    tp_weigh_new_rows(s);
    double n = (double)s->hits.rows, needed = rows_needed(s);
    bool is_estimate = s->state == TP_RARE_ESTIMATING, ok = true;
    /* A little more than seems needed spares a round. */
    wish->rows = whole_packs(fmin(1.05 * needed, MOST_GROWTH * n) - n);
    bool is_surprised = !is_last && is_estimate && has_met_unknown(s);
    if (is_estimate && needed <= n && !is_surprised) {
        *wish = (tp_rare_wish){.state = TP_RARE_PRECISE};
        return true;
    }
    if (is_last && s->n_stages == 1) ok = find_scales(s);
    if (!is_last && (s->state == TP_RARE_SEARCHING || is_surprised || needs_refit(s))) {
        s->refits += is_estimate;
        ok = start_next_stage(s, wish);
    }
    wish->state = s->state;
    return ok;
}
