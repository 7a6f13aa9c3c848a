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
    tp_triples best;           /* the impulses with the least error so far */
    double least, error, load; /* that error; the present ones'; and their greatest weight p_n [m/s] */
    tp_pack *path;             /* the interior point method's */
    /* The proximal method's. */
    tp_triples gx, gd; /* G x; and G d for the Newton step d */
    tp_cone_arrays law;
    double *rho, *d, *residual, *start;
} tp_newton;

tp_newton *tp_newton_create(const tp_island_sizes *sizes, tp_isa isa, tp_arena *arena); /* NULL without memory */

/* Sets u + softness p, e and D at the island's impulses, and notes those if they are the best. Gives the most by which
 * they miss a law, with their rounding, as the lanes measure it [m/s]. */
double tp_newton_measure(tp_newton *s, const tp_island *island);
/* The first notes the island's impulses if they are the best since `least` was made infinite. The second restores
 * those. */
void tp_newton_note(tp_newton *s, const tp_island *island, double error);
void tp_newton_take_best(tp_newton *s, const tp_island *island);

/* These two leave the best impulses of up to `steps` Newton steps, and are true if those are within the tolerance.
 * The first is the lanes' method (kernels/cone/contact.c): from the last step's impulses it nearly always ends in a few
 * steps, but it can cycle. The second solves a series of softened problems, of which the first has `stiffness`. */
bool tp_active_set_solve(tp_newton *s, const tp_island *island, int least_steps, int steps);
bool tp_proximal_solve(tp_newton *s, const tp_island *island, double stiffness, int steps);

/* A few active-set steps on a soft problem, from the states that its impulses show, for as long as they promise to
 * reach `goal` [m/s]. */
bool tp_active_set_resume(tp_newton *s, const tp_island *island, double goal);

/* The root of the first product of impulse and rate, and the error to reach, both in scales. */
typedef struct tp_interior_path {
    double level, error;
    int steps;
    bool is_cautious; /* the impulses change more slowly, which costs steps unless the bodies are wedged */
} tp_interior_path;

#define TP_SOFT_LEVEL 0.08 /* a soft problem starts from the last step's answer, which still has most states right */

/* An interior point method on the exact cone. It has no active set, so it gets past the degenerate states in which
 * Newton's method cycles. If it reaches that error, u is as tp_newton_measure leaves it. Else it leaves its best. */
bool tp_interior_solve(tp_newton *s, const tp_island *island, tp_interior_path path);

/* For the local form: each contact in turn, with the others held. It needs no factors, and is quick where contacts
 * hardly touch the same bodies. Sweeps until the island's judge accepts, or `most` times, and adds them to `*done`. */
bool tp_gauss_seidel(const tp_island *island, int most, double *x, int *done);
