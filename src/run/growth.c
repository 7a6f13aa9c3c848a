#include "run/growth.h"

#include "sampling/rare/search.h"
#include "sampling/until.h"

#include <inttypes.h>
#include <stdlib.h>

struct tp_growth {
    const tp_plan *plan;
    tp_arena arena;
    int64_t points, replicates; /* the latter so far */
    tp_until *until;            /* or else the following */
    tp_proposals *proposals;
    tp_rare_study study;
    tp_rare_search **searches; /* of each point */
    tp_rare_state *states;
    double *proposed;
    int64_t n_proposed;
    tp_plan outcome;
    tp_run_findings findings;
};

static tp_status prepare_search(tp_growth *g, const tp_runner *runner, tp_error *err) {
    const tp_design *design = &g->plan->design;
    int d = 0;
    for (int k = 0; k < design->n_draws; k++)
        d += g->plan->parameters[design->draws[k].parameter].role == TP_ROLE_RANDOM;
    g->proposals = tp_proposals_create(&g->arena, d, design->points);
    g->study = (tp_rare_study){g->plan, tp_engine_sampler(runner->engine), TP_KERNELS(tp_functions, runner->isa),
                               g->proposals, .d = d};
    g->study.draws = TP_TAKE(&g->arena, tp_pack, design->n_draws);
    g->study.x = TP_TAKE(&g->arena, tp_pack, 2 * d);
    g->searches = TP_TAKE(&g->arena, tp_rare_search *, design->points);
    g->states = TP_TAKE(&g->arena, tp_rare_state, design->points);
    return g->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

tp_status tp_growth_create(const tp_runner *runner, tp_growth **growth, tp_error *err) {
    const tp_plan *plan = runner->plan;
    tp_growth *g = *growth = calloc(1, sizeof *g);
    if (!g) return tp_out_of_memory(err);
    g->plan = plan, g->points = plan->design.points;
    if (plan->design.method == TP_METHOD_RARE) return prepare_search(g, runner, err);
    g->until = tp_until_create(plan, &g->arena);
    return g->until ? TP_OK : tp_out_of_memory(err);
}

void tp_growth_destroy(tp_growth *g) {
    if (!g) return;
    for (int64_t point = 0; g->searches && point < g->points; point++) tp_rare_search_destroy(g->searches[point]);
    free(g->proposed);
    tp_arena_free(&g->arena);
    free(g);
}

const struct tp_proposals *tp_growth_proposals(const tp_growth *growth) { return growth->proposals; }

tp_status tp_growth_take(tp_growth *g, const tp_row *row, tp_error *err) {
    if (!g->until)
        return tp_rare_search_take(g->searches[row->index / g->plan->design.replicates], row) ? TP_OK
                                                                                              : tp_out_of_memory(err);
    tp_until_take(g->until, row);
    return TP_OK;
}

static bool resize_proposed(tp_growth *g, int64_t count) {
    double *longer = realloc(g->proposed, ((size_t)count + 1) * sizeof *longer);
    if (longer) g->proposed = longer, g->n_proposed = count;
    return longer != NULL;
}

/* While any point searches, the round is no longer than that needs. */
static bool review_searches(tp_growth *g, int64_t *more) {
    const tp_design *design = &g->plan->design;
    int64_t most[2] = {0, 0};
    for (int64_t point = 0; point < design->points; point++) {
        tp_rare_wish wish;
        if (!g->searches[point]) g->searches[point] = tp_rare_search_create(&g->study, point);
        if (!g->searches[point] ||
            !tp_rare_search_review(g->searches[point], g->replicates == design->replicates, &wish))
            return false;
        int64_t before = g->n_proposed, *rows = &most[wish.state == TP_RARE_SEARCHING];
        if (wish.stage && !resize_proposed(g, before + wish.n_numbers)) return false;
        if (wish.stage) memcpy(g->proposed + before, wish.stage, (size_t)wish.n_numbers * sizeof(double));
        if (wish.rows > *rows) *rows = wish.rows;
        g->states[point] = wish.state;
    }
    *more = most[1] ? most[1] : most[0];
    return true;
}

tp_status tp_growth_next_round(tp_growth *g, const tp_ranks *ranks, tp_span *replicates, tp_error *err) {
    int64_t known = g->n_proposed, more = 0, left = g->plan->design.replicates - g->replicates;
    bool ok = true;
    if (tp_is_first_rank(ranks) && g->until) more = tp_until_more(g->until, g->replicates);
    if (tp_is_first_rank(ranks) && !g->until) ok = review_searches(g, &more);
    int64_t sizes[] = {more < left ? more : left, g->n_proposed};
    if (ranks) ranks->broadcast(sizes, sizeof sizes);
    TP_TRY(tp_ranks_agree(ranks, ok && resize_proposed(g, sizes[1]) ? TP_OK : tp_out_of_memory(err), err));
    if (ranks) ranks->broadcast(g->proposed + known, (size_t)(g->n_proposed - known) * sizeof(double));
    ok = g->until || tp_proposals_add(g->proposals, &g->arena, g->proposed + known, g->n_proposed - known);
    *replicates = (tp_span){g->replicates, sizes[0]};
    g->replicates += sizes[0];
    return tp_ranks_agree(ranks, ok ? TP_OK : tp_out_of_memory(err), err);
}

/* Of the points that are in a state, as in " at 3 of the 5 points". NULL if there are none. */
static const char *where(tp_growth *g, int64_t count) {
    int64_t points = g->plan->design.points;
    if (!count || points == 1) return count ? "" : NULL;
    return tp_arena_print(&g->arena, " at %" PRId64 " of the %" PRId64 " points", count, points);
}

static void note(tp_growth *g, const char *text) {
    const char **notes = tp_arena_grow(&g->arena, g->findings.notes, (size_t)g->findings.n_notes, sizeof *notes);
    if (notes) (g->findings.notes = notes)[g->findings.n_notes++] = text;
}

static void note_shortfall(tp_growth *g, const tp_goal *goal, int64_t points) {
    const char *at = where(g, points);
    if (at)
        note(g,
             tp_arena_print(&g->arena,
                            "The run ended at its cap of %" PRId64 " samples, before '%s' was within %g%%%s. Give a "
                            "larger --samples with --extend to go on.",
                            g->outcome.design.samples, g->plan->outputs[goal->output].name, 100 * goal->precision, at));
}

static void conclude_searches(tp_growth *g) {
    const tp_design *design = &g->plan->design;
    const char *name = g->plan->outputs[design->goals[0].output].name, *at;
    int64_t in_state[TP_RARE_FLAT + 1] = {0}, numbers = tp_finding_numbers(g->study.d);
    const double **weights = TP_TAKE(&g->arena, const double *, design->points);
    double *found = TP_TAKE(&g->arena, double, design->points *numbers);
    for (int64_t point = 0; point < design->points && !g->arena.failed; point++) {
        weights[point] = tp_rare_search_conclude(g->searches[point], (tp_finding *)(found + point * numbers));
        g->arena.failed = !weights[point];
        in_state[g->states[point]]++;
    }
    g->findings = (tp_run_findings){.weights = weights, .n_found = design->points * numbers, .found = found};
    note_shortfall(g, design->goals, in_state[TP_RARE_SEARCHING] + in_state[TP_RARE_ESTIMATING]);
    if ((at = where(g, in_state[TP_RARE_UNREACHED])))
        note(g, tp_arena_print(&g->arena,
                               "The margin of '%s' stopped falling short of 0%s, so the event may be impossible. Where "
                               "no row has it, its interval is an upper bound.",
                               name, at));
    if ((at = where(g, in_state[TP_RARE_FLAT])))
        note(g,
             tp_arena_print(&g->arena,
                            "The event '%s' has no margin to follow%s: what it compares was the same in every row, as "
                            "a count that is always 0 is. Compare a number that tells how near a row came, such as "
                            "the min of a gap. Where no row has the event, its interval is an upper bound.",
                            name, at));
}

tp_status tp_growth_conclude(tp_growth *g, const tp_plan **plan, const tp_run_findings **findings, tp_error *err) {
    const tp_design *cap = &g->plan->design;
    *plan = &g->outcome;
    *findings = &g->findings;
    if (g->outcome.source.reached) return TP_OK;
    g->outcome = *g->plan;
    tp_design *design = &g->outcome.design;
    design->replicates = g->replicates;
    design->rows = design->points * design->replicates;
    design->proposals = g->proposals;
    g->outcome.source.reached = design->samples = g->replicates / (cap->replicates / cap->samples);
    g->outcome.source.n_proposed = g->n_proposed;
    g->outcome.source.proposed = g->proposed;
    if (!g->until) conclude_searches(g);
    for (int k = 0; g->until && k < cap->n_goals; k++) note_shortfall(g, &cap->goals[k], tp_until_unmet(g->until, k));
    return g->arena.failed ? tp_out_of_memory(err) : TP_OK;
}
