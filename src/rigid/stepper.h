/* One time step with rigid contact, compiled: its programs, and the slots through which they meet the solvers. */
#pragma once

#include "driver/driver.h"
#include "rigid/crowd.h"
#include "rigid/flags.h"
#include "rigid/jacobian.h"
#include "rigid/own_states.h"
#include "rigid/slots.h"

typedef struct tp_slot_list {
    int *at;
    int count;
} tp_slot_list;

/* A turned pair has many points, of which few exist at once. `fill` writes the block of such a *gated* point only where
 * it does, and tells which do: a bit each, in whole numbers of so many bits. */
enum { TP_GATES_A_SLOT = 48 };
typedef struct tp_gates {
    tp_slot_list blocks; /* their indices, ascending */
    tp_slot_list open;
} tp_gates;

typedef struct tp_stepper {
    tp_isa isa;
    bool large;           /* too large to solve over lanes */
    bool has_piles;       /* crowded, with enough bodies and a tolerance for an island whose points may give */
    bool driven;          /* some body has a prescribed motion; without one nothing can jam */
    bool gyroscopic;      /* some body is not isotropic */
    bool bounces;         /* some contact has a restitution */
    bool watches_impacts; /* some output depends on their forces */
    bool traces_shares;   /* a trace has signals that depend on how redundant contacts share their load */
    bool stop_on_jam, spatial;
    int bodies, velocities, followers; /* the velocities include a column for each follower */
    double refinement;                 /* divides the longest step, and those that are cut likewise */
    int most_parts;                    /* into which the longest step may be cut */
    tp_facets facets, listed_facets;   /* the cone's; and those of a problem that is written out */

    /* In order of use. Any but `predict`, `fill` and `advance` may be NULL. */
    const tp_program *half_step, *predict, *fill, *revise_friction, *measure_deflection, *advance, *separate;
    const tp_program *measure_joints, *close_joints, *mend_velocities;

    int n_blocks, n_springs; /* springs come first, then joint rows, then contact points */
    int n_bilateral;
    tp_gates gates;
    const tp_block *blocks;      /* those that `fill` fills: all, or the bilateral ones of a crowded scene */
    const tp_crowd *crowd;       /* NULL unless the scene is crowded; each row lists the other blocks */
    const tp_slotting *slotting; /* NULL unless some of its points are slots */
    tp_own_states *own_states;   /* NULL unless the study has some */

    tp_slot_list positions, free_velocities, predicted, impulses;
    tp_slot_list progress; /* the time, the state, and what else a step advances */
    tp_slot_list response; /* its forces and accelerations, the impulses included */
    tp_slot_list carried;  /* both, and the fraction */
    tp_slot_list solution; /* the response, and the parts of the contact problem that the signals read */
    tp_slot_list whole;    /* that, and the progress */
    int time, steps, worst_residual;
    int fraction, elapsed; /* the step's length, and the time, in longest steps */
    int total;             /* a session's duration in those, else -1 */
    int lead;              /* Stewart-Trinkle's, else -1: in a preview, 1 more than the last step's fraction; else 0 */
    int tolerance, speed, energy, scale, change, residual;
    int give;          /* with piles: by how many tolerances their points may miss their laws */
    int flags;         /* see tp_note_flags; -1 if none is ever raised */
    int struck;        /* for how many more steps, this one included, the forces may be those of an impact */
    int corrects;      /* a mask: some row asks for a correction; -1 if that is not known */
    int bouncing;      /* a mask, for `advance`: some point rebounds in this step; -1 if it does not ask */
    int stops;         /* a mask, or -1: friction has struck a body in the last step */
    int deflected;     /* a mask: the step's impulses and forces take a body far from the path of its old velocities */
    int projecting;    /* a mask: `fill` is to write the problem of undoing overlap */
    int dissipated;    /* what contact has taken from the row's energy, less the lifts out of overlap [J]; or -1 */
    int rationed;      /* then a mask: `separate` may spend no more than that */
    int sharing;       /* a mask: redundant contacts are to get the shares of equally stiff points; -1 if never */
    int unshared;      /* then 0, or the reason why they did not */
    int revised;       /* a mask: where `revise_friction` is to act; then, where it has changed the problem */
    int apart, broken; /* masks: the joints need closing; they are too far apart to go on */
    int stays;         /* a mask, or -1: closing them has changed nothing, as at a singular pose */
    int overlaps;      /* a per-row mask: shapes may need to be separated at the start; -1 if they never do */

    struct {
        int jammed, locked, locked_cone, joints, unsolved, not_finite, too_deep, too_fast, too_stiff, brake, misfit,
            starts_tight, starts_deep, no_room, no_slot, no_memory, no_shares;
    } reasons;
} tp_stepper;

static inline int tp_filled_blocks(const tp_stepper *stepper) {
    return stepper->crowd ? stepper->n_bilateral : stepper->n_blocks;
}

/* A listed block, as one row has it. */
typedef struct tp_row_block {
    const tp_block *slots;
    double *numbers;
    ptrdiff_t stride;
} tp_row_block;

static inline tp_row_block tp_block_in(const tp_listed *listed, tp_pack *frame, int lane) {
    return listed->own ? (tp_row_block){listed->block, listed->own, 1}
                       : (tp_row_block){listed->block, (double *)frame + lane, TP_LANES};
}

/* One of its numbers, by the member of tp_block that has the slot. */
#define TP_NUMBER(block, member) ((block).numbers[((block).slots->member) * (block).stride])
#define TP_IMPULSE(block, row) ((block).numbers[((block).slots->impulse + (row)) * (block).stride])

/* u = q + G x for one of its rows, with x from the slot `change` on [m/s]. */
static inline double tp_row_rate(tp_row_block block, int row, const tp_pack *frame, int change, int lane) {
    double rate = TP_NUMBER(block, q[row]);
    for (int j = 0; j < block.slots->width; j++)
        rate += TP_NUMBER(block, g[row][j]) * frame[change + block.slots->velocity[j]].lane[lane];
    return rate;
}

/* What a step leaves for the signals. */
typedef struct tp_step_results {
    tp_response response;
    tp_expr step;  /* per row: the longest */
    tp_expr ended; /* a mask: the duration is over */
    /* 0, or the reason why the shares of redundant contacts are unknown; and a mask: a window or series reads them. */
    tp_expr unshared, reads_shares;
    int jammed; /* a slot, for the caller to set to 1 */
} tp_step_results;

/* Whether a signal depends on how redundant contacts share their load. */
bool tp_follows_shares(const tp_scene *scene, const tp_signal *signal);

/* Both results are in the build's arena. NULL on a failure, which tp_build_status tells. */
const tp_stepper *tp_compile_step(tp_scene *scene, const tp_driver_options *options, const tp_step_results **results);
