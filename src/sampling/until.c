#include "sampling/until.h"

#include "sampling/intervals.h"

#include <math.h>

/* A first round much smaller could miss a rare large value, and so look precise. */
enum { FIRST_SAMPLES = 1024 };
/* A round goes a little further than seems needed, and multiplies the samples by no more than the second factor. */
static const double SPARE = 1.05, MOST_GROWTH = 4;

/* Welford's sums. */
typedef struct running_mean {
    int64_t count, ones, zeros;
    double mean, squares;
} running_mean;

struct tp_until {
    const tp_plan *plan;
    running_mean *means; /* of each goal, at each point */
};

tp_until *tp_until_create(const tp_plan *plan, tp_arena *arena) {
    tp_until *until = TP_TAKE(arena, tp_until, 1);
    running_mean *means = TP_TAKE(arena, running_mean, plan->design.points * plan->design.n_goals);
    if (!until || !means) return NULL;
    *until = (tp_until){plan, means};
    return until;
}

static int64_t rows_a_sample(const tp_design *design) { return design->replicates / design->samples; }

void tp_until_take(tp_until *until, const tp_row *row) {
    const tp_design *design = &until->plan->design;
    if (row->index % rows_a_sample(design) > 1) return; /* in saltelli, it repeats the draws of A and B */
    running_mean *m = until->means + row->index / design->replicates * design->n_goals;
    for (const tp_goal *goal = design->goals; goal < design->goals + design->n_goals; goal++, m++) {
        double value = row->values[until->plan->n_varying + goal->output], off = value - m->mean;
        if (!isfinite(value)) continue;
        m->count++, m->ones += value == 1, m->zeros += value == 0;
        m->mean += off / (double)m->count;
        m->squares += off * (value - m->mean);
    }
}

/* The interval's half-width over what is wanted. NaN where that cannot be told. */
static double excess_of(const running_mean *m, double precision) {
    if (m->count < 2) return NAN;
    double n = (double)m->count, half = tp_student_bound(0.95, m->count - 1) * sqrt(m->squares / (n - 1) / n);
    if (m->ones + m->zeros == m->count) {
        tp_interval interval = tp_probability_interval(m->ones, m->count);
        half = (interval.high - interval.low) / 2;
    }
    return half / (precision * fabs(m->mean));
}

int64_t tp_until_more(const tp_until *until, int64_t replicates) {
    const tp_design *design = &until->plan->design;
    if (!replicates) return FIRST_SAMPLES * rows_a_sample(design);
    double growth = 0;
    for (int64_t i = 0; i < design->points * design->n_goals; i++) {
        double excess = excess_of(&until->means[i], design->goals[i % design->n_goals].precision);
        if (!(excess <= 1)) growth = fmax(growth, fmin(SPARE * excess * excess, MOST_GROWTH));
    }
    if (growth == 0) return 0;
    /* Sobol' points are at their best in powers of two. */
    if (design->method == TP_METHOD_SOBOL || design->method == TP_METHOD_SALTELLI) return replicates;
    return (int64_t)ceil((growth - 1) * (double)replicates);
}

int64_t tp_until_unmet(const tp_until *until, int goal) {
    const tp_design *design = &until->plan->design;
    int64_t unmet = 0;
    for (int64_t point = 0; point < design->points; point++)
        unmet += !(excess_of(&until->means[point * design->n_goals + goal], design->goals[goal].precision) <= 1);
    return unmet;
}
