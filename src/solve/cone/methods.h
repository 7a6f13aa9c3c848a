/* The iterative methods for an island. Each starts from its impulses, and none proves anything when it fails. */
#pragma once

#include "kernels/cone/barrier.h"
#include "solve/cone/island.h"

/* The scratch that they share. A Newton step changes each block's impulses by e - D du. */
typedef struct tp_newton {
    const tp_contact_kernels *contact;
    const tp_barrier_kernels *barrier;
    tp_triples u, e;
    tp_stiffness stiffness; /* D */
    double *x, *errors;
    tp_triples best;    /* the impulses with the least error so far */
    double least, load; /* that error; and the greatest weight p_n at the last measure [m/s] */
    tp_pack *path;      /* the interior point method's */
    /* The proximal method's. */
    tp_triples gx, gd; /* G x; and G d for the Newton step d */
    tp_cone_arrays law;
    double *rho, *d, *residual, *start;
} tp_newton;

tp_newton *tp_newton_create(const tp_island_sizes *sizes, tp_isa isa, tp_arena *arena); /* NULL without memory */

/* Sets u + softness p, e and D at the island's impulses, and notes those if they are the best. Gives the most by which
 * they miss a law, with their rounding, as the lanes measure it [m/s]. */
double tp_newton_measure(tp_newton *s, const tp_island *island);
/* Gives the island the best impulses since `least` was made infinite. */
void tp_newton_take_best(const tp_newton *s, const tp_island *island);

/* These two leave the best impulses of up to `steps` Newton steps, and are true if those are within the tolerance.
 * The first is the lanes' method (kernels/cone/contact.c): from the last step's impulses it nearly always ends in a few
 * steps, but it can cycle. The second solves a series of softened problems, of which the first has `stiffness`. */
bool tp_active_set_solve(tp_newton *s, const tp_island *island, int least_steps, int steps);
bool tp_proximal_solve(tp_newton *s, const tp_island *island, double stiffness, int steps);

/* A level is the root of the mean product of impulse and rate, in scales. */
typedef struct tp_interior_path {
    double first, low, last; /* levels. From the second on, a fold of the path ends it too */
    int steps;
    /* A step past a fold leaves the slacks off their rates. The level then stays this many times their miss, or a long
     * path would reach the boundary before they agree. */
    double level_over_miss;
} tp_interior_path;

/* An interior point method on the exact cone. It has no active set, so it gets past the degenerate states in which
 * Newton's method cycles. It leaves impulses that are near enough for those two to finish. */
void tp_interior_solve(tp_newton *s, const tp_island *island, tp_interior_path path);

/* For the local form: each contact in turn, with the others held. It needs no factors, and is quick where contacts
 * hardly touch the same bodies. Sweeps until the island's judge accepts, or `most` times, and adds them to `*done`. */
bool tp_gauss_seidel(const tp_island *island, int most, double *x, int *done);
