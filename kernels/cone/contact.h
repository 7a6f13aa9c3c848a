/* One time step's contact problem, as it lies in a frame, and the kernels that solve it over lanes.
 *
 * Velocities are scaled so that the mass matrix is the identity. Impulses p change them by x = G'p, and the rows of G
 * then move at u = q + G x [m/s]. A contact's rows are its normal and up to two tangents, under Coulomb's law. A
 * bilateral row keeps u + softness p = 0: a joint's softness is 0, and a spring's is not. */
#pragma once

#include "base/isa.h"
#include "base/pack.h"

#include <float.h>
#include <stddef.h>

/* The widest rows are those of a coupling of two prismatic joints among four bodies in space. */
enum { TP_BLOCK_WIDTH = 18, TP_WIDEST_REGISTER = 8 };

/* The rows that share a law. All but the first four members are slots. */
typedef struct tp_block {
    bool bilateral;
    int rows, width;
    int velocity[TP_BLOCK_WIDTH]; /* the columns that are not 0, ascending */
    int q[3];                     /* q[0] is infinite where a contact does not exist */
    int weight;                   /* positive, and near the diagonal of G G' [1/kg] */
    int law;                      /* a contact's coefficient of friction, or a bilateral row's softness [1/kg] */
    int impulse;                  /* the first of `rows`: the last step's, until this one's replace them */
    /* What q asks of each row, beyond standing still, to keep it closed as the bodies turn [m/s]; -1 if nothing. */
    int correction[3];
    /* Of a contact in a scene with impacts: what q[0] asks of it to bounce, else -1; e; and each row's earlier rate. */
    int rebound, restitution, arriving[3];
    int g[3][TP_BLOCK_WIDTH];
} tp_block;

/* A block, and the lanes in which it takes part. Its impulses are 0 in the others. */
typedef struct tp_listed {
    const tp_block *block;
    tp_lane_set lanes;
    int omitted; /* the blocks before it that are left out, which depends on the other lanes */
    double *own; /* if not NULL, it is one row's alone, and its slots are places here. The kernels take none such */
} tp_listed;

/* The regular polygon that stands for the friction disc; it has a corner on the first tangent. */
typedef struct tp_facets {
    int count;                   /* 0 for the disc itself */
    double apothem, half_side;   /* for a radius of 1 */
    const double (*corners)[2];  /* unit */
    const double (*outwards)[2]; /* each side's unit normal */
} tp_facets;

/* Where Newton's method converges at once, it goes on to this share of the tolerance. */
#define TP_STEP_GOAL 0.01
/* Within this share of it, a contact counts as closed or as sticking. */
#define TP_STEP_SLACK (TP_STEP_GOAL / 8)
/* What is added to a step's scale, so that the goal is above the rounding of q [m/s]. */
#define TP_LEAST_SCALE(speed, tolerance) ((speed) * (16 * DBL_EPSILON) / ((tolerance)*TP_STEP_GOAL) + 1e-100)
/* The compliance of a rigid row in a Newton step, relative to its weight. */
#define TP_REGULARISATION 1e-8

/* Redundant contacts with friction have many solutions, whose motions differ with their self-stress. That of equally
 * stiff points is found by first giving all contacts one softness, and then going on from there without it. This is
 * the softness, relative to the geometric mean of the extreme weights; and the residual at which it has done its job.
 */
#define TP_SOFTNESS 1e-5
#define TP_SOFT_TOLERANCE 1e-8

/* An island of more velocities than this is a pile: a dozen bodies in a plane, or half as many in space. */
enum { TP_PILE_VELOCITIES = 36 };

/* A correction is levered if it does this many times the work that it would on its own two bodies. */
#define TP_LEVERAGE 16
/* The share of the kinetic energy that levered corrections may add. */
#define TP_NOTICED_GAIN 0.01

typedef struct tp_step_problem {
    int count, velocities;
    const tp_listed *listed;
    tp_facets facets;
    bool frictionless;    /* take every coefficient of friction for 0 */
    bool shared;          /* the frame's impulses are known to be those of equally stiff points */
    int tolerance, speed; /* slots; `speed` [m/s] is the size of the terms that q is a sum of */
    int energy;           /* a slot: about the kinetic energy without impulses [J] */
    int steps;            /* a slot: how many the row has taken */
    int redundancy;       /* a slot that starts each row as 0, for the solver's own use */
    int scale;            /* a slot that gets what the residual is relative to [m/s], in every lane tried */
    int change, residual; /* slots that get x and the residual, in the lanes that are solved; the last
 residual is read too */
} tp_step_problem;

/* Arrays with an entry for each block of one row, padded to a multiple of TP_WIDEST_REGISTER: a vector, and D. */
typedef struct tp_triples {
    double *at[3];
} tp_triples;

typedef struct tp_stiffness {
    double *d[3][3];
} tp_stiffness;

/* Coulomb's law for many contacts of one row. */
typedef struct tp_cone_arrays {
    tp_triples p, u, du[2]; /* given, like the next two */
    const double *friction, *rho;
    double *trial;              /* the normal part of p - rho (u + du[0] + along du[1]) */
    tp_triples impulse, change; /* the trial, moved into the cone; and less p */
    /* Its derivatives, along the unit vector `heading` and across it: by the normal impulse, and by the trial. */
    double *heading[2], *by_normal[2], *by_trial[2];
} tp_cone_arrays;

/* Likewise for a Newton step, in which each contact's impulses change by e - D du. */
typedef struct tp_law_arrays {
    tp_triples p, u; /* given, like the next three; u then gains softness p */
    const double *weight, *friction, *softness;
    double *error; /* by how much they break the law [m/s] */
    tp_triples e;
    tp_stiffness stiffness;
} tp_law_arrays;

typedef struct tp_contact_kernels {
    /* The packs of scratch for `blocks` listed blocks; `iterates` is whether `iterations` will ever be above 0. */
    size_t (*scratch_packs)(int blocks, int velocities, bool iterates);
    /* Checks the impulses in the frame, and improves them by up to `iterations` Newton steps. Gives those of `lanes`
     * that are within the tolerance; the others keep their impulses. */
    tp_lane_set (*solve)(const tp_step_problem *problem, tp_pack *frame, tp_pack *scratch, tp_lane_set lanes,
                         int iterations);
    /* Those of `lanes`, which are solved, in which levered corrections add more than that. */
    tp_lane_set (*find_levered)(const tp_step_problem *problem, const tp_pack *frame, tp_lane_set lanes);
    /* The rest are for the blocks of one row. */
    void (*project)(const tp_facets *facets, int count, int rows, double along, const tp_cone_arrays *arrays);
    void (*linearise)(const tp_facets *facets, int count, int rows, double slack, const tp_law_arrays *arrays);
    /* e -= D du */
    void (*subtract_response)(int count, int rows, const tp_stiffness *d, const tp_triples *du, const tp_triples *e);
    /* The largest sum of a block's first `rows` magnitudes, times its weight if there are weights. NaN if any is. */
    double (*largest)(int count, int rows, const double *weight, const tp_triples *values);
} tp_contact_kernels;

TP_DECLARE_KERNELS(tp_contact_kernels, tp_contact);
