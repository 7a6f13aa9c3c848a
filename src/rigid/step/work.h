/* One thread's memory for stepping, and the stages of a step. */
#pragma once

#include "rigid/step/fallback.h"
#include "rigid/step/impact.h"
#include "rigid/step/tracing.h"

#define TP_EVERY_LANE (~(tp_lane_set)0)

/* Some slots, and a copy of them. */
typedef struct tp_slot_copy {
    tp_slot_list slots;
    tp_pack *packs;
} tp_slot_copy;

struct tp_step_work {
    const tp_stepper *stepper;
    const tp_contact_kernels *kernels;
    tp_fallback *fallback;
    tp_impacts *impacts;
    tp_tracing *tracing; /* NULL unless the stepper traces shares */
    tp_step_problem problem;
    tp_listed *listed;
    tp_near *near;
    tp_slotter *slotter;
    bool forces_read_witness;
    int n_filled;          /* the blocks that every row has; a crowd's follow them */
    tp_pack *open_gates;   /* as the last `fill` left them, in integers */
    tp_lane_set *existing; /* the same, for each gated point */
    tp_pack *scratch;
    tp_slot_copy at_start, at_jam, aside, progress, solution, previews, impulses, accelerations, ending, last_impulses;

    /* What a row's last step leaves to its next. */
    tp_lane_set cut, was_cut; /* the step is shorter than the longest; the last one was */
    tp_lane_set previewed;    /* the next step's forces are known already */
    tp_lane_set shared;       /* the frame's impulses are for the signals, and the next step starts from `impulses` */
    double last_fraction[TP_LANES];
    int parts[TP_LANES];    /* into which the present longest step has been cut so far */
    int held[TP_LANES];     /* for how many more steps the step may not double */
    int refusals[TP_LANES]; /* how often in a row the doubled step has been too long */

    /* The step under way. */
    tp_pack *frame;
    tp_lane_set lanes; /* those that have neither failed nor stalled */
    tp_lane_set raised[TP_FLAGS];
    tp_lane_set wedged;    /* corrections were left to the projection */
    tp_lane_set deflected; /* the step's length is chosen again, from the velocities in `ending` */
    tp_step_outcome outcome;
};

/* work.c */
void tp_save_slots(const tp_step_work *work, const tp_slot_copy *to);
void tp_save_lanes(const tp_step_work *work, const tp_slot_copy *to, tp_lane_set lanes);
void tp_restore_lanes(const tp_step_work *work, const tp_slot_copy *from, tp_lane_set lanes);
void tp_clear_lanes(const tp_step_work *work, tp_slot_list slots, tp_lane_set lanes);
/* Takes lanes out of the step, as failed or as stalled. */
void tp_fail_lanes(tp_step_work *work, tp_lane_set lanes, int reason);

/* listing.c */
void tp_blank_gated_blocks(tp_step_work *work, tp_lane_set lanes);
/* Those of the listed blocks, which are all that a solver can change. */
void tp_list_impulses(const tp_step_work *work, tp_slot_list *slots);
/* Follows each run of `fill`. */
void tp_list_blocks(tp_step_work *work, tp_lane_set lanes);

/* problem.c */
void tp_predict(tp_step_work *work, tp_lane_set lanes);
/* Writes the contact problem, and notes the flags that it raises. Gives the lanes that have too many points. */
tp_lane_set tp_fill_problem(tp_step_work *work, tp_lane_set lanes);
/* Makes the problem that of the first of `lanes`, and gives all of them that share its blocks. */
tp_lane_set tp_focus_problem(tp_step_work *work, tp_lane_set lanes);
/* A crowded row is solved again if its answer brings more points within reach. */
void tp_solve_problem(tp_step_work *work, tp_lane_set lanes);
/* Gives redundant contacts the shares of equally stiff ones, where the study reads them. */
void tp_share_redundant(tp_step_work *work, tp_lane_set lanes);
/* Puts back the solver's own impulses, to start the next step from. */
void tp_unshare(tp_step_work *work, tp_lane_set lanes);

/* projection.c */
void tp_close_joints(tp_step_work *work, tp_lane_set lanes);
/* Moves overlapping bodies apart as little as it can, by frictionless steps from rest that change nothing else. One is
 * enough after an impact, since the next step sees what it has left. */
void tp_project_overlap(tp_step_work *work, tp_lane_set lanes, bool starting);

/* length.c. The impulses change with the step, so that they stand for the same forces. */
void tp_scale_step(tp_step_work *work, int lane, double factor);
bool tp_can_halve(const tp_step_work *work, int lane);
/* A step that was cut doubles wherever the longer one would have begun. Gives those that did. */
tp_lane_set tp_lengthen_step(tp_step_work *work, tp_lane_set lanes);
/* A row with gated points, whose `fill` is costly, waits longer to try again each time that this was in vain. */
void tp_hold_refused_steps(tp_step_work *work, tp_lane_set lengthened);
/* A session's period need not divide its duration. */
void tp_end_on_time(tp_step_work *work, tp_lane_set lanes);
/* Fills the contact problem, for a step that is halved until it is short enough. */
void tp_set_up_step(tp_step_work *work, tp_lane_set lanes);

/* Those of `lanes`, which are solved, that the step takes far from the path that it was chosen for. */
tp_lane_set tp_find_deflected(const tp_step_work *work, tp_lane_set lanes);
/* Halves the step of `lanes` until it is short enough for the velocities in `ending`. */
void tp_fit_step_to_ending(tp_step_work *work, tp_lane_set lanes);

/* preview.c. Leaves the forces of the next step in `lanes`, and changes no more of them than that step's length.
 * Gives those that the step would deflect, with their velocities in `ending`. */
tp_lane_set tp_preview_forces(tp_step_work *work, tp_lane_set lanes);
/* Sets up a step of the length that each lane allows, with a preview of Stewart-Trinkle's forces if that changed. */
void tp_choose_step(tp_step_work *work, tp_lane_set lanes);
/* A preview takes the curvature for steady. Gives the lanes in which the accelerations that it corrects have changed by
 * more than that, since the last step. */
tp_lane_set tp_find_jolts(const tp_step_work *work, tp_lane_set lanes);
