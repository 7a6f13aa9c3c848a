#include "sampling/until.h"

#include "sampling/net.h"

#include <math.h>

/* A first round much smaller could miss a rare large value, and so look precise. */
enum { FIRST_SAMPLES = 1024 };
/* A round goes a little further than seems needed, and multiplies the samples by no more than the second factor. */
static const double SPARE = 1.05, MOST_GROWTH = 4;

struct tp_until {
    const tp_plan *plan;
    tp_moments *moments; /* of each goal, at each point */
    tp_net *nets;        /* likewise, with Sobol' points; else NULL */
    tp_aliasing *aliasing;
    double *firsts;      /* likewise, in saltelli: the value of the last row A */
    bool *is_continuous; /* of each goal: some value is neither 0 nor 1 */
};

static bool is_net(const tp_design *design) {
    return design->method == TP_METHOD_SOBOL || design->method == TP_METHOD_SALTELLI;
}

tp_until *tp_until_create(const tp_plan *plan, tp_arena *arena) {
    int64_t count = plan->design.points * plan->design.n_goals;
    tp_until *until = TP_TAKE(arena, tp_until, 1);
    if (!until) return NULL;
    until->plan = plan;
    until->moments = TP_TAKE(arena, tp_moments, count);
    until->nets = is_net(&plan->design) ? TP_TAKE(arena, tp_net, count) : NULL;
    int dimensions = 0;
    for (int k = 0; k < plan->design.n_draws; k++)
        if (plan->parameters[plan->design.draws[k].parameter].role == TP_ROLE_RANDOM)
            dimensions += plan->design.method == TP_METHOD_SALTELLI ? 2 : 1;
    until->aliasing = until->nets ? tp_aliasing_create(arena, dimensions) : NULL;
    until->firsts = TP_TAKE(arena, double, count);
    until->is_continuous = TP_TAKE(arena, bool, plan->design.n_goals);
    return arena->failed ? NULL : until;
}

static int64_t rows_a_sample(const tp_design *design) { return design->replicates / design->samples; }

void tp_until_take(tp_until *until, const tp_row *row) {
    const tp_design *design = &until->plan->design;
    int64_t member = row->index % rows_a_sample(design), at = row->index / design->replicates * design->n_goals;
    for (int k = 0; k < design->n_goals; k++, at++) {
        double value = row->outcome == TP_ROW_OK ? row->values[until->plan->n_varying + design->goals[k].output] : NAN;
        until->is_continuous[k] |= isfinite(value) && value != 0 && value != 1;
        if (member > 1) continue; /* in saltelli, it repeats the draws of A and B */
        if (isfinite(value)) tp_moments_add(&until->moments[at], &value, 1);
        if (design->method == TP_METHOD_SOBOL) tp_net_add_values(&until->nets[at], &value, 1);
        if (member == 0)
            until->firsts[at] = value;
        else
            tp_net_add_values(&until->nets[at], (const double[]){until->firsts[at], value}, 2);
    }
}

/* How far the interval reaches, over what is wanted. NaN where that cannot be told. */
static double excess_of(const tp_until *until, int64_t point, int goal) {
    const tp_design *design = &until->plan->design;
    int64_t at = point * design->n_goals + goal;
    double mean = tp_moments_mean(&until->moments[at]);
    /* A value that has not varied yet may still have a rare one that moves its mean. */
    if (until->is_continuous[goal] && until->moments[at].min == until->moments[at].max) return NAN;
    tp_interval interval =
        tp_mean_interval(&until->moments[at], !until->is_continuous[goal],
                         until->nets ? tp_net_error(&until->nets[at], until->aliasing) : TP_INDEPENDENT);
    return tp_reach(interval, mean) / (design->goals[goal].precision * fabs(mean));
}

int64_t tp_until_more(const tp_until *until, int64_t replicates) {
    const tp_design *design = &until->plan->design;
    if (!replicates) return FIRST_SAMPLES * rows_a_sample(design);
    double growth = 0;
    for (int64_t i = 0; i < design->points * design->n_goals; i++) {
        double excess = excess_of(until, i / design->n_goals, (int)(i % design->n_goals));
        if (!(excess <= 1)) growth = fmax(growth, fmin(SPARE * excess * excess, MOST_GROWTH));
    }
    if (growth == 0) return 0;
    /* Sobol' points are at their best in powers of two. */
    if (is_net(design)) return replicates;
    return (int64_t)ceil((growth - 1) * (double)replicates);
}

int64_t tp_until_unmet(const tp_until *until, int goal) {
    const tp_design *design = &until->plan->design;
    int64_t unmet = 0;
    for (int64_t point = 0; point < design->points; point++) unmet += !(excess_of(until, point, goal) <= 1);
    return unmet;
}
