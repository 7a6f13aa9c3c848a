/* Independent probabilities become normal scores z, then L z with L L' the correlation matrix, then probabilities. */
#include "sampling/copula.h"

#include "base/arena.h"
#include "kernels/draw/draw.h"
#include "sampling/refuse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JOINED = 2048 };

struct tp_copula {
    tp_arena arena;
    const tp_draw_kernels *kernels;
    int count;
    int *draws;
    double *factor; /* L by rows, count by count */
};

static const char *name_of(const tp_plan *plan, int draw) {
    return plan->parameters[plan->design.draws[draw].parameter].name;
}

static tp_status check_pair(const tp_plan *plan, const tp_correlation *pair, tp_error *err) {
    for (int side = 0; side < 2; side++)
        if (plan->parameters[plan->design.draws[pair->draw[side]].parameter].role != TP_ROLE_RANDOM)
            return TP_REFUSE(plan, pair->origin, err, "'%s' is not random, so it cannot be correlated",
                             name_of(plan, pair->draw[side]));
    if (pair->draw[0] == pair->draw[1])
        return TP_REFUSE(plan, pair->origin, err, "'%s' cannot be correlated with itself",
                         name_of(plan, pair->draw[0]));
    if (!(fabs(pair->value) < 1))
        return TP_REFUSE(plan, pair->origin, err,
                         "the correlation of '%s' and '%s' is %g; it must lie strictly between -1 and 1. To tie them "
                         "together, derive one from the other",
                         name_of(plan, pair->draw[0]), name_of(plan, pair->draw[1]), pair->value);
    return TP_OK;
}

/* Lists the joined draws, and fills the lower triangle of `factor` with their correlations. */
static tp_status gather(const tp_plan *plan, tp_copula *c, tp_error *err) {
    const tp_design *design = &plan->design;
    int *place = TP_TAKE(&c->arena, int, design->n_draws);
    c->draws = TP_TAKE(&c->arena, int, design->n_draws);
    if (!place || !c->draws) return tp_out_of_memory(err);
    for (int k = 0; k < design->n_correlations; k++) {
        TP_TRY(check_pair(plan, &design->correlations[k], err));
        place[design->correlations[k].draw[0]] = place[design->correlations[k].draw[1]] = 1;
    }
    for (int d = 0; d < design->n_draws; d++)
        if (place[d]) c->draws[place[d] = c->count++] = d;
    if (c->count > MAX_JOINED)
        return TP_REFUSE(plan, design->origin, err, "%d parameters are correlated; the limit is %d", c->count,
                         MAX_JOINED);
    int cells = c->count * c->count;
    c->factor = TP_TAKE(&c->arena, double, cells);
    bool *given = TP_TAKE(&c->arena, bool, cells);
    if (!c->factor || !given) return tp_out_of_memory(err);
    for (int k = 0; k < design->n_correlations; k++) {
        const tp_correlation *pair = &design->correlations[k];
        int i = place[pair->draw[0]], j = place[pair->draw[1]], at = i > j ? i * c->count + j : j * c->count + i;
        if (given[at])
            return TP_REFUSE(plan, pair->origin, err, "the correlation of '%s' and '%s' is given twice",
                             name_of(plan, pair->draw[0]), name_of(plan, pair->draw[1]));
        given[at] = true;
        c->factor[at] = pair->value;
    }
    return TP_OK;
}

static tp_status refuse_contradiction(const tp_plan *plan, int draw, tp_error *err) {
    tp_origin origin = plan->design.origin;
    for (int k = 0; k < plan->design.n_correlations; k++) {
        const int *ends = plan->design.correlations[k].draw;
        if ((ends[0] > ends[1] ? ends[0] : ends[1]) == draw) origin = plan->design.correlations[k].origin;
    }
    return TP_REFUSE(plan, origin, err,
                     "the correlations of '%s' contradict the others: their matrix is not positive definite. Pairs "
                     "that are not listed count as 0, so list those too, or weaken these",
                     name_of(plan, draw));
}

/* Cholesky's method, written out because LAPACK's bits depend on the CPU. */
static tp_status factorise(const tp_plan *plan, tp_copula *c, tp_error *err) {
    for (int i = 0; i < c->count; i++) {
        double *row = c->factor + i * c->count, rest = 1;
        for (int j = 0; j < i; j++) {
            const double *earlier = c->factor + j * c->count;
            for (int k = 0; k < j; k++) row[j] -= row[k] * earlier[k];
            row[j] /= earlier[j];
            rest -= row[j] * row[j];
        }
        if (!(rest > 1e-14)) return refuse_contradiction(plan, c->draws[i], err);
        row[i] = sqrt(rest);
    }
    return TP_OK;
}

tp_status tp_copula_create(const tp_plan *plan, tp_isa isa, tp_copula **copula, tp_error *err) {
    tp_copula *c = *copula = calloc(1, sizeof *c);
    if (!c) return tp_out_of_memory(err);
    c->kernels = TP_KERNELS(tp_draw_kernel, isa);
    tp_status status = gather(plan, c, err);
    if (status == TP_OK) status = factorise(plan, c, err);
    if (status == TP_OK) return TP_OK;
    tp_copula_destroy(c);
    *copula = NULL;
    return status;
}

void tp_copula_destroy(tp_copula *copula) {
    if (!copula) return;
    tp_arena_free(&copula->arena);
    free(copula);
}

const int *tp_copula_draws(const tp_copula *copula, int *count) {
    *count = copula->count;
    return copula->draws;
}

/* From the last to the first, since each needs the independent scores before it. */
void tp_copula_mix(const tp_copula *c, tp_pack *scores) {
    for (int k = c->count - 1; k >= 0; k--) c->kernels->mix(k, c->factor + k * c->count, c->draws, scores);
}

void tp_copula_apply(const tp_copula *c, const tp_scores *scores, tp_pack *draws) {
    tp_to_scores(scores, c->count, c->draws, draws);
    tp_copula_mix(c, draws);
    tp_to_probabilities(scores, c->count, c->draws, draws);
}
