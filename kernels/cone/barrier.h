/* The arithmetic of the interior point method (src/solve/cone/interior.c), over the blocks of one row's island. */
#pragma once

#include "kernels/cone/contact.h"

/* The arrays have an entry for each block. */
typedef struct tp_barrier {
    int count, bilateral; /* the bilateral blocks come first */
    bool spatial;         /* some block has three rows */
    const double *weight, *friction, *softness;
    tp_triples p, u;  /* the impulses, and their rates without the softness */
    tp_triples e, du; /* a Newton step changes the impulses by e - D du */
    tp_stiffness stiffness;
    tp_pack *state;
} tp_barrier;

/* What a Newton step aims at. */
typedef struct tp_barrier_aim {
    double product; /* of each pair [m^2/s^2] */
    double lag;     /* the share of the normal impulse's change that friction does not follow */
    double damping; /* a compliance against the change of the impulses, relative to the weight */
} tp_barrier_aim;

/* Where it ends. */
typedef struct tp_barrier_trial {
    double error;           /* the most by which the impulses miss a law [m/s] */
    double inside, outside; /* the sum of the pairs' positive products, and of their negative ones [m^2/s^2] */
    double largest;         /* of the normal pairs' products */
} tp_barrier_trial;

typedef struct tp_barrier_kernels {
    size_t (*state_packs)(int blocks);
    /* Puts each pair near p and u, with the given product. */
    void (*start)(const tp_barrier *b, double product);
    /* Sets e and D. */
    void (*linearise)(const tp_barrier *b, tp_barrier_aim aim);
    /* Takes the whole step in p and u, given du. Each pair follows as far as it stays positive. */
    tp_barrier_trial (*advance)(const tp_barrier *b, tp_barrier_aim aim);
} tp_barrier_kernels;

TP_DECLARE_KERNELS(tp_barrier_kernels, tp_barrier);
