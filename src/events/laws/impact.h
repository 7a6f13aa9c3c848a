/* Impacts, with friction followed through them. The pose does not change while one lasts. */
#pragma once

#include "events/laws/problems.h"

/* The memory for following several points through an impact. */
typedef struct tp_chain tp_chain;
tp_chain *tp_chain_create(int columns, int points, tp_arena *arena); /* NULL without memory */

/* A curved piece of a path has at most this share of the impulse, or turns a slip by this angle. A kink in an integrand
 * then costs less than its square. */
#define TP_PATH_PIECE 4e-3

typedef struct tp_impact_errors {
    double allowed; /* in a speed [m/s] */
    double speed;   /* that this is relative to */
    double faint;   /* a rattle that lasts is not followed below this speed, whose energy is within the tolerance */
} tp_impact_errors;

/* These set each point's impulse, and the cluster's x. */

/* After it, no point approaches faster than its `slow`. */
tp_cone_verdict tp_strike(tp_problems *problems, tp_chain *chain, tp_cluster *c, tp_impact_errors errors);

/* Painleve's impact without a collision, among points that have no forces. `step` is a short time [s]. The impulses are
 * 0 if no such impact is due. */
tp_cone_verdict tp_jolt(tp_problems *problems, tp_cluster *c, double step, double scale);

/* Whether the cluster's x is far more than accelerations of this scale give in a step. */
bool tp_is_jolt(const tp_cluster *c, double step, double scale);

/* Stronge's energetic restitution at one point. False if that is not the whole impact, unless it `goes_first`: other
 * points are then struck after it. */
bool tp_strike_alone(tp_cluster *c, tp_cluster_point *p, double allowed, bool goes_first);

/* Whether pressing on a sliding point would draw it further in. */
bool tp_digs_in(tp_cluster *c, tp_cluster_point *p);

/* Points rattle without end if they have no room to part, or if friction feeds them. */
typedef enum tp_chain_end { TP_CHAIN_PARTED, TP_CHAIN_RATTLES, TP_CHAIN_ENDLESS } tp_chain_end;

/* The general case of tp_strike. */
tp_chain_end tp_follow_chain(tp_problems *problems, tp_chain *chain, tp_cluster *c, tp_impact_errors errors);
