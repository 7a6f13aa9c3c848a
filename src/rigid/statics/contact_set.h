/* One row's frictionless contact problem, for `forces` and `assembly`, and what their solvers share.
 *
 * Velocities are scaled so that the mass matrix is the identity (jacobian.h). Loads p >= 0 on the closed points, and
 * the joints' reactions, change the motion by x = G'p + A'f. A condition's value is then an acceleration in `forces`,
 * and a rate in `assembly`. */
#pragma once

#include "solve/lcp/lcp.h"
#include "solve/least_norm/least_norm.h"

enum { TP_MOST_CLOSED_POINTS = 4096 };

/* Why a row has no answer. */
typedef enum tp_trouble {
    TP_NO_TROUBLE,
    TP_JOINTS_CONFLICT,
    TP_CRUSHED,
    TP_NOT_SOLVED,
    TP_TOO_MANY_POINTS,
    TP_NOT_FINITE,
    TP_TROUBLE_COUNT
} tp_trouble;

typedef struct tp_contact_set {
    int velocities;
    int n_joints, n_independent; /* the redundant rows come last */
    int n_points, n_closed;      /* the closed points come first */
    tp_condition *joints, *points;
    int *scene_point; /* of each point */

    tp_least_norm motion; /* its x is the answer */
    int joint_rank;       /* the joints are the first rows of its basis */
    tp_least_norm loads;  /* its x is p */
    double *applied;      /* G'p */
    double residual;

    tp_condition *bounds, *chosen; /* scratch, with room for all points */
    double *scratch;               /* for the velocities */
    double *matrix, *vector;       /* of tp_contact_lcp */
} tp_contact_set;

/* For a scene of this size. The arena tells of a failure. */
tp_contact_set tp_contact_set_create(int velocities, int joint_rows, int points, tp_arena *arena);
static inline int tp_closed_capacity(int points) {
    return points < TP_MOST_CLOSED_POINTS ? points : TP_MOST_CLOSED_POINTS;
}

/* Starts `motion` with the joints' equations. */
tp_trouble tp_hold_joints(tp_contact_set *set);
/* Sets `applied` from the loads of the closed points. */
void tp_apply_loads(tp_contact_set *set, const double *loads);
/* Sets loads that are negative, or no more than rounding, to 0. */
void tp_clear_rounding(const tp_contact_set *set, double *loads);

/* The answer is checked against the conditions as they were given. The first call raises `residual` to what a value
 * misses by, beyond its allowance and relative to its scale. The second adds the joints and the equation of motion, and
 * judges the whole. */
void tp_check_miss(tp_contact_set *set, const tp_condition *condition, double miss);
tp_trouble tp_check_balance(tp_contact_set *set, const double *loads);

/* The LCP of all points, with the joints eliminated; its size is 0 if it is too large. It starts `motion` anew. */
tp_lcp tp_contact_lcp(tp_contact_set *set);
