/* One time step with rigid contact, compiled: its programs, and the slots through which they meet the solvers. */
#pragma once

#include "rigid/jacobian.h"

/* Blocks that one program fills. A small scene has one group. A large one has a group for each pair of shapes, which is
 * filled only while the pair is near. */
typedef struct tp_group {
    const tp_program *fill;
    int first_block, blocks;
    int too_deep;    /* a slot with a mask, or -1 */
    int starts_deep; /* likewise, in a large scene; it has meaning in the first step */
} tp_group;

typedef struct tp_slots {
    int first, count;
} tp_slots;

typedef struct tp_stepper {
    tp_isa isa;
    bool large;  /* too large to solve over lanes */
    bool driven; /* some body has a prescribed motion; without one nothing can jam */
    bool stop_on_jam, spatial;
    int bodies, velocities;
    tp_facets facets, listed_facets; /* the cone's; and those of a problem that is written out */

    /* In order of use. Any but `predict` and `advance` may be NULL. */
    const tp_program *half_step, *predict, *revise_friction, *measure_travel, *advance, *separate;
    const tp_program *measure_joints, *close_joints, *mend_velocities;

    int n_blocks, n_springs; /* springs come first, then joint rows, then contact points */
    int n_bilateral;
    const tp_block *blocks;
    int n_groups, n_constant_groups; /* the first are always filled; each of the others has a pair of bounds */
    const tp_group *groups;
    const tp_bound *bounds;
    const int (*bound_pairs)[2];

    tp_slots state, carried; /* with the time, all that a step changes of a row, but the impulses */
    tp_slots impulses, predicted;
    int time, steps, worst_residual;
    int tolerance, speed, energy, scale, change, residual;
    int reach, travel; /* [m]: within which pairs count as near; and how much nearer any two shapes came */
    int revised;       /* a mask: rotational friction has changed the problem, which must be solved again */
    int apart, broken; /* masks: the joints need closing; they are too far apart to go on */
    int overlaps;      /* a per-row mask: shapes may need to be separated at the start; -1 if they never do */

    struct {
        int jammed, locked, locked_cone, joints, unsolved, not_finite, too_deep, starts_deep;
    } reasons;
} tp_stepper;

/* What a step leaves for the signals. */
typedef struct tp_step_results {
    tp_response response;
    tp_expr step;  /* per row: the nominal one */
    tp_expr ended; /* a mask: the duration is over */
    int jammed;    /* a slot, for the caller to set to 1 */
} tp_step_results;

/* Both results are in the build's arena. NULL on a failure, which tp_build_status tells. */
const tp_stepper *tp_compile_step(tp_scene *scene, double refinement, const tp_step_results **results);
