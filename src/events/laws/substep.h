/* The impulses of a short time within an impact, under Coulomb's friction. Each law holds at its end, so it is stable
 * however slow a slip is, and however strong a damper. */
#pragma once

#include "events/laws/cluster.h"

/* What a point does in a substep. Its normal impulse is max(0, push - damper rate). */
typedef struct tp_blow {
    double push, damper;   /* [N s], [kg] */
    double impulse[3];     /* the normal one starts as a guess, which is final without a damper */
    double grip[2];        /* the friction, in the unit disc of its limit; the last is the next one's guess */
    double w_normal, w[3]; /* the normal's and the tangents' blocks of G G' */
    double rate[3];        /* in Newton's method */
} tp_blow;

tp_blow tp_blow_at(const tp_cluster *c, const tp_cluster_point *p);

/* These find the impulses to within the speed `allowed`, and add them to x. */

/* Without dampers, by Gauss and Seidel's sweeps. False if the points are too tightly coupled for that. */
bool tp_sweep_blows(const tp_cluster *c, tp_blow *blows, double allowed, double *x);
/* In general. A point that sticks may creep at up to `creep` [m/s], in proportion to its grip, so that redundant points
 * have shares. */
void tp_solve_blows(tp_cluster *c, tp_blow *blows, double creep, double allowed, double *x);

/* Minimises p'w p / 2 + b . p within a disc, for w = (w00, w01, w11). Gives whether p is on the rim. */
bool tp_least_in_disc(const double w[3], const double b[2], double radius, double p[2]);
