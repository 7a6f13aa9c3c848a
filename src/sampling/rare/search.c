/* After each round: whether to search on, to probe, to estimate, or to stop. */
#include "sampling/rare/draft.h"
#include "sampling/rare/probe.h"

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
/* Rows without a verdict are sought once they seem this likely beside the event. */
static const double NOTABLE_UNKNOWN = 1e-4;
/* Each tail gets so many probes, for each of up to so many regions: a hidden region with a twentieth of the event's
 * probability then holds one. So do pairs of tails, but no more in all than so many stages have rows. */
enum { PROBES_A_TAIL = 8, MOST_PROBED = 3, PROBES_A_PAIR = 7, STAGES_OF_PAIRS = 2 };
/* Each lead gets so many rows, in at most so many stages. */
enum { ROWS_A_LEAD = 32, MOST_FOLLOW_UPS = 3 };
/* Clusters that rest on too few rows get at most so many stages of their own, with this share of the usual rows. */
enum { MOST_REFINEMENTS = 3 };
static const double THIN_STAGE = 0.75;
/* The share of the probes or the leads in a stage of their own; and of the leads that are left, in an estimate. */
static const double EXPLORING = 0.85, LEFT_LEADS = 0.15;

static int64_t whole_packs(double rows) { return TP_LANES * (int64_t)ceil(rows / TP_LANES); }
static int64_t stage_rows(const tp_rare_search *s) {
    return STAGE_ROWS + STAGE_ROWS_A_PARAMETER * (int64_t)s->study->d;
}
static double level_size(const tp_rare_search *s, int clusters) {
    return LEVEL_SIZE + LEVEL_SIZE_A_PARAMETER * s->study->d + LEVEL_SIZE_A_CLUSTER * fmax(clusters - 1, 0);
}

static bool has_level(const tp_branch_search *b) { return b->level < INFINITY; }
static bool is_unknown(const tp_rare_search *s, const tp_branch_search *b) { return b == tp_unknown_branch(s); }

static bool start_draft(tp_rare_search *s, tp_purpose purpose, const tp_draft *draft, tp_rare_wish *wish) {
    double *levels = TP_TAKE(&s->arena, double, s->n_branches);
    tp_tried_stage *stages = tp_arena_grow(&s->arena, s->stages, (size_t)s->n_stages, sizeof *stages);
    if (!levels || !stages || s->scratch.failed) return false;
    for (int k = 0; k < s->n_branches; k++) {
        const tp_branch_search *b = &s->branches[k];
        levels[k] = purpose == TP_TO_START || purpose == TP_TO_COUNT ? INFINITY : b->is_active ? b->level : 0;
    }
    (s->stages = stages)[s->n_stages++] = (tp_tried_stage){.first = s->n_rows, .levels = levels};
    s->hits = (tp_hits){.is_plain = purpose == TP_TO_COUNT};
    s->unknown = 0;
    s->n_fitted = 0;
    wish->stage = draft->numbers, wish->n_numbers = draft->count;
    return true;
}

static bool start_stage(tp_rare_search *s, tp_purpose purpose, tp_rare_wish *wish) {
    tp_draft draft;
    return tp_draft_fit(s, purpose, &draft) && start_draft(s, purpose, &draft, wish);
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
        for (int64_t i = 0; i < s->n_live; i++)
            sum += tp_branch_margin(s, s->live[i], k) < 0 ? 1 / s->rows[s->live[i]].pooled : 0;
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
    double sum = 0;
    for (int64_t i = 0; i < s->n_live; i++)
        sum += s->rows[s->live[i]].verdict == TP_HIT ? 1 / s->rows[s->live[i]].pooled : 0;
    return sum;
}

static bool start_probes(tp_rare_search *s, tp_draft *draft, double probability, tp_rare_wish *wish) {
    int d = s->study->d, regions = 0;
    for (int k = 0; k < s->n_branches; k++) regions += s->branches[k].is_active ? s->branches[k].clusters : 0;
    double singles = PROBES_A_TAIL * tp_probed_tails(d, 1) * fmin(regions, MOST_PROBED);
    double pairs = d > 2 ? fmin(PROBES_A_PAIR * tp_probed_tails(d, 2), STAGES_OF_PAIRS * (double)stage_rows(s)) : 0;
    if (pairs < tp_probed_tails(d, 2) / 2) pairs = 0; /* too few to tell */
    int64_t fitted = draft->n_thin ? 0 : draft->count;
    tp_draft_probes(s, draft, probability, EXPLORING, pairs / (singles + pairs));
    if (!start_draft(s, TP_TO_ESTIMATE, draft, wish)) return false;
    wish->rows = whole_packs((singles + pairs) / EXPLORING);
    s->state = TP_RARE_SEARCHING, s->has_probed = true, s->n_fitted = fitted;
    /* A region that turns up may need the search again. */
    for (int k = 0; k < s->n_branches; k++)
        if (s->branches[k].level == 0) s->branches[k].stalls = 0;
    return true;
}

/* Once the margins lead no further: the probes; then the leads, until a fit covers those that matter, and
 * from enough rows; and then the estimate. */
static bool start_from_hits(tp_rare_search *s, tp_rare_wish *wish) {
    tp_draft draft;
    tp_leads leads = {0};
    double probability = pooled_probability(s);
    bool is_fitted = s->n_fitted && s->seeks_unknown == tp_unknown_branch(s)->is_active;
    if (!(is_fitted ? tp_draft_without_probes(s, s->n_fitted, probability, &draft)
                    : tp_draft_fit(s, TP_TO_ESTIMATE, &draft)))
        return false;
    if (!s->has_probed && probability > 0) return start_probes(s, &draft, probability, wish);
    tp_stage fit = {(const tp_proposal_head *)draft.numbers, NULL};
    if (probability > 0 && !tp_find_leads(s, &fit, probability, tp_reach_for(probability), s->follow_ups > 0, &leads))
        return false;
    bool follows = leads.count && s->follow_ups < MOST_FOLLOW_UPS;
    bool refines = draft.n_thin && s->refinements < MOST_REFINEMENTS;
    double lead_rows = follows ? ROWS_A_LEAD * (leads.count + s->follow_ups) : 0;
    double thin_rows = refines ? (double)stage_rows(s) * sqrt(draft.n_thin) * THIN_STAGE : 0;
    if (refines) tp_draft_for_thin(s, &draft, EXPLORING);
    if (leads.count)
        tp_draft_leads(s, &draft, &leads, follows ? EXPLORING * lead_rows / (lead_rows + thin_rows) : LEFT_LEADS);
    if (follows || refines) {
        wish->rows = whole_packs((lead_rows + thin_rows) / EXPLORING);
        s->state = TP_RARE_SEARCHING, s->follow_ups += follows, s->refinements += refines;
    }
    return start_draft(s, TP_TO_ESTIMATE, &draft, wish);
}

static bool start_next_stage(tp_rare_search *s, tp_rare_wish *wish) {
    if (s->n_stages == 1 && !find_scales(s)) return false;
    tp_close_stage(s);
    int active = advance_branches(s);
    if (active < 0) return false;
    bool is_common = pooled_probability(s) > COMMON, has_varied = false, has_stalled = false;
    for (const tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++)
        has_varied |= has_level(b) && !is_unknown(s, b), has_stalled |= b->is_active && b->level > 0 && b->stalls;
    if (active && !is_common) {
        s->state = TP_RARE_SEARCHING;
        if (!start_stage(s, has_stalled ? TP_TO_UNSTALL : TP_TO_SEARCH, wish)) return false;
        double size = level_size(s, 1);
        for (const tp_branch_search *b = s->branches; b < s->branches + s->n_branches; b++)
            size += b->is_active ? level_size(s, b->clusters) : 0;
        wish->rows = whole_packs((double)stage_rows(s) * size / (2 * level_size(s, 1)));
        return true;
    }
    wish->rows = whole_packs(LEAST_ESTIMATE * (double)stage_rows(s));
    s->state = TP_RARE_ESTIMATING;
    if (activate_hit_branches(s) > 0) return is_common ? start_stage(s, TP_TO_COUNT, wish) : start_from_hits(s, wish);
    s->state = has_varied ? TP_RARE_UNREACHED : TP_RARE_FLAT;
    for (int k = 0; k + 1 < s->n_branches; k++) s->branches[k].is_active = true;
    return start_stage(s, TP_TO_WANDER, wish);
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
    if (!s->n_stages) return start_stage(s, TP_TO_START, wish);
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
