/* A cluster's complementarity problems, for the cone solver and the solver of least norms. */
#pragma once

#include "events/laws/cluster.h"
#include "solve/least_norm/least_norm.h"
#include "solve/least_norm/shares.h"

typedef struct tp_problems {
    tp_cone_solver *solver;
    tp_sharing *sharing;
    tp_facets polygon, disc;
    tp_cone_problem problem; /* the last that was posed; its caller sets `tolerance` and `driven` */
    double *x;
    tp_least_norm least;
    tp_condition *conditions;
    /* NULL, or told of each problem of forces or impulses. */
    void (*list)(void *context, tp_lcp problem);
    void *context;
} tp_problems;

/* `limits` needs no polygon or facets. NULL without memory. */
tp_problems *tp_problems_create(tp_cone_limits limits, int dimensions, tp_isa isa, tp_arena *arena);
void tp_problems_destroy(tp_problems *s);

/* The problem of the instant, among points with no normal speed. Those that are not `from_rest` slide along their
 * headings. Sets each point's acceleration, and the least forces that give them. */
tp_cone_verdict tp_solve_instant(tp_problems *s, tp_cluster *c, double scale);

/* A plastic impact, together with the loads of a time step, which may be 0 [s]. With `closes`, that may close the gaps.
 * Sets each point's impulse, and the cluster's x. */
tp_cone_verdict tp_solve_step(tp_problems *s, tp_cluster *c, double step, bool closes);

/* Hand those problems to `list`, if there is one. */
void tp_list_instant(tp_problems *s, tp_cluster *c, double scale);
void tp_list_step(tp_problems *s, tp_cluster *c, double step, bool closes);

/* Sets the cluster's x to the least displacement that leaves no overlap, or none beyond `allowance` where there is no
 * choice. False if there is none. */
bool tp_open_gaps(tp_problems *s, tp_cluster *c, double allowance);

/* Whether no motion opens all the points that `among` marks. */
bool tp_are_wedged(tp_problems *s, const tp_cluster *c, const bool *among);

void tp_clear_impulses(tp_cluster *c);
/* Sets the cluster's x from its points' impulses. */
void tp_sum_impulses(tp_cluster *c);
static inline double tp_rate_after(const tp_cluster *c, const tp_cluster_point *p, int k, const double *x) {
    return p->rate[k] + tp_dot_product(c->size, p->row[k], x);
}
