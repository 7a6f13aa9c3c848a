/* A contact problem as the methods see it: u = W p + q. In the global form W is G G', and a vector x is a change of
 * the scaled velocities. In the local form W is given, and x is a set of impulses that stands for the motion it causes.
 * The methods do not tell the two apart. */
#pragma once

#include "solve/cone/cone.h"
#include "solve/sparse/tiled.h"
#include "solve/sparse/vector.h"

/* A run of the problem's velocities. */
typedef struct tp_velocity_run {
    int first, size;
    int place; /* of the first, among the island's velocities */
} tp_velocity_run;

/* The most that an island can hold. */
typedef struct tp_island_sizes {
    int blocks, nodes;
} tp_island_sizes;

/* The arrays have an entry for each block, and room for a register more. Rows that a block lacks are 0. */
typedef struct tp_island {
    int count, bilateral; /* the bilateral blocks come first */
    int rows;             /* the most that a block has */
    int velocities;       /* or in the local form, unknowns */
    int columns;          /* the length of a vector, which has TP_NODE numbers for each node */
    tp_triples q, p;
    double *weight, *friction, *softness;
    const tp_facets *facets;
    double scale, tolerance;
    bool driven;       /* as in tp_cone_problem */
    bool is_soft;      /* as in self_stress.c. Its p shows the best guess at the states */
    tp_system *system; /* planned for this island; NULL if its factors would be too large */

    /* The global form. */
    tp_constraint_block **blocks;
    tp_velocity_run *nodes;
    tp_jacobian *g;

    /* The local form, where `w` is not NULL. Each contact is a node. */
    const tp_tiled *w;
    tp_tiled_plan *plan;

    /* If not NULL, it says whether p is an answer, in place of the scale and the tolerance. */
    bool (*judge)(void *context);
    void *context;
} tp_island;

/* Arrays like an island's, and an island with its own. The arena tells of a failure. */
double *tp_take_per_block(const tp_island_sizes *sizes, tp_arena *arena);
tp_triples tp_take_triples(const tp_island_sizes *sizes, tp_arena *arena);
tp_stiffness tp_take_stiffness(const tp_island_sizes *sizes, tp_arena *arena);
double *tp_take_vector(const tp_island_sizes *sizes, tp_arena *arena);
tp_island tp_take_island(const tp_island_sizes *sizes, tp_arena *arena);
void tp_copy_triples(const tp_island *island, const tp_triples *from, const tp_triples *to);

/* Whether p is an answer, given the most by which it misses a law [m/s]. */
bool tp_island_accepts(const tp_island *island, double error);

/* x = G'p */
void tp_island_motion(const tp_island *island, const tp_triples *p, double *x);
/* u = G x */
void tp_island_rates(const tp_island *island, const double *x, const tp_triples *u);
/* Both of those for the island's own impulses, with q added to u. */
void tp_island_state(const tp_island *island, double *x, const tp_triples *u);
/* The product of two motions that gives twice the kinetic energy. */
double tp_island_inner(const tp_island *island, const double *a, const double *b);
/* The first factors I + G'D G. The second replaces b by its solution. */
void tp_island_factor(const tp_island *island, const tp_stiffness *stiffness);
void tp_island_solve(const tp_island *island, double *b);

bool tp_island_is_finite(const tp_island *island); /* in the global form */
