/* What the check of a step's contact problem and its Newton steps share: the work on one register. */
#pragma once

#include "kernels/cone/coulomb.h"

enum { GROUP = 4 }; /* registers that are checked together */
_Static_assert(TP_REGISTERS % GROUP == 0, "a pack is a whole number of groups");

typedef struct block_state {
    tp_real p[3], u[3];
    tp_mask engaged; /* it carries load, or is about to */
} block_state;

typedef struct linear_law {
    tp_real e[3], d[3][3];
} linear_law;

/* The work on one register. */
typedef struct solver {
    tp_mask live, pressed, done; /* unsolved; with something to stop; solved by the last check */
    tp_mask idle, softened;      /* a point is closed and carries nothing; the points have been made soft */
    tp_real softness, steps;     /* of the points, or 0 [1/kg]; the Newton steps since it was last not 0 */
    tp_real scale, slack;        /* [m/s] */
    tp_real error, load;         /* the worst of weight |p - P|, and of weight |p| [m/s] */
    const tp_step_problem *problem;
    tp_pack *frame;
    block_state *states; /* of each block, GROUP apart */
    int r;
    int n_engaged, *engaged; /* the blocks that are so in some lane, ascending */
    linear_law *laws;        /* of each of those */
    tp_real *step, *matrix;
    int *first; /* of each row of the matrix, and of each column: its first entry that may not be 0 */
} solver;

#define SLOT(s, slot) TP_REAL((s)->frame[slot], (s)->r)

TP_INLINE block_state *state_of(const solver *s, int block) { return s->states + (ptrdiff_t)block * GROUP; }

/* A block's sizes, as constants where they are the usual ones. */
typedef struct shape {
    int rows, width;
} shape;

#define BY_WIDTH(block, rows, function, ...)                                                                           \
    ((block)->width == 3    ? function(__VA_ARGS__, (shape){rows, 3})                                                  \
     : (block)->width == 6  ? function(__VA_ARGS__, (shape){rows, 6})                                                  \
     : (block)->width == 12 ? function(__VA_ARGS__, (shape){rows, 12})                                                 \
                            : function(__VA_ARGS__, (shape){rows, (block)->width}))
/* Calls a function whose last argument is the block's shape. */
#define BY_SHAPE(block, function, ...)                                                                                 \
    ((block)->rows == 1   ? BY_WIDTH(block, 1, function, __VA_ARGS__)                                                  \
     : (block)->rows == 2 ? BY_WIDTH(block, 2, function, __VA_ARGS__)                                                  \
                          : BY_WIDTH(block, 3, function, __VA_ARGS__))

/* u += G x, for the rows from `first` to before `end`. */
TP_INLINE void add_rates(const solver *s, const tp_block *block, int first, int end, int width, const tp_real *x,
                         tp_real u[3]) {
    for (int j = 0; j < width; j++)
        for (int row = first; row < end; row++)
            u[row] = tp_vfma(SLOT(s, block->g[row][j]), x[block->velocity[j]], u[row]);
}

/* x += G'p. */
TP_INLINE void add_impulses(const solver *s, const tp_block *block, const tp_real *impulses, tp_real *x, shape size) {
    const tp_pack *frame = s->frame;
    const int r = s->r;
    tp_real p[3];
    for (int row = 0; row < size.rows; row++) p[row] = impulses[row];
    for (int j = 0; j < size.width; j++) {
        tp_real sum = x[block->velocity[j]];
        for (int row = 0; row < size.rows; row++) sum = tp_vfma(TP_REAL(frame[block->g[row][j]], r), p[row], sum);
        x[block->velocity[j]] = sum;
    }
}

/* What a contact's law depends on, besides its state. */
typedef struct contact {
    tp_real weight, mu, softness, slack;
    const tp_facets *facets;
} contact;

TP_INLINE contact contact_of(const solver *s, const tp_block *block) {
    tp_real mu = s->problem->frictionless ? tp_splat(0) : SLOT(s, block->law);
    return (contact){SLOT(s, block->weight), mu, s->softness, s->slack, &s->problem->facets};
}

TP_INLINE tp_coulomb law_of(contact c, const block_state *state, int rows) {
    tp_real z[3] = {0}, mass = 1 / c.weight;
    for (int row = 0; row < rows; row++)
        z[row] = tp_vfma(-mass, tp_vfma(c.softness, state->p[row], state->u[row]), state->p[row]);
    return tp_coulomb_law(z, c.mu, c.slack * mass, rows, c.facets);
}

/* [N s] */
TP_INLINE tp_real breach_of(contact c, const block_state *state, int rows) {
    tp_coulomb law = law_of(c, state, rows);
    tp_real error = tp_splat(0);
    for (int row = 0; row < rows; row++) error = tp_worse(error, tp_vabs(state->p[row] - law.impulse[row]));
    return error;
}

/* Improves the impulses of the blocks that the last check found engaged. */
void TP_ISA(tp_newton_step)(solver *s);
/* As in tp_contact_kernels. */
void TP_ISA(tp_project_laws)(const tp_facets *facets, int count, int rows, double along, const tp_cone_arrays *arrays);
void TP_ISA(tp_subtract_response)(int count, int rows, const tp_stiffness *d, const tp_triples *du,
                                  const tp_triples *e);
double TP_ISA(tp_largest)(int count, int rows, const double *weight, const tp_triples *values);
void TP_ISA(tp_linearise_laws)(const tp_facets *facets, int count, int rows, double slack, const tp_law_arrays *arrays);
