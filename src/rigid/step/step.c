#include "rigid/step/work.h"

#include <math.h>

enum { RETRIES = 3 }; /* halvings of a step that was not solved */

/* Stewart-Trinkle's impact takes two steps: one closes the gap, and the next stops the approach. */
static void note_impacts(tp_step_work *work) {
    const tp_stepper *stepper = work->stepper;
    if (!stepper->watches_impacts) return;
    if (stepper->stops >= 0) work->raised[TP_STRUCK] |= tp_nonzero_lanes(&work->frame[stepper->stops]);
    TP_EACH_LANE (lane, work->lanes & (work->raised[TP_STRUCK] | tp_nonzero_lanes(&work->frame[stepper->struck]))) {
        double *left = &work->frame[stepper->struck].lane[lane];
        *left = work->raised[TP_STRUCK] >> lane & 1 ? (stepper->half_step ? 1 : 2) : fmax(*left - 1, 0);
    }
}

static void advance(const tp_step_work *work) {
    const tp_stepper *stepper = work->stepper;
    tp_lane_set bouncing = stepper->bouncing < 0 ? 0 : work->raised[TP_REBOUNDS];
    TP_EACH_LANE (lane, bouncing) work->frame[stepper->bouncing].bits[lane] = -1;
    tp_run(stepper->advance, work->frame);
    if (bouncing) work->frame[stepper->bouncing] = (tp_pack){0};
}

static void begin(tp_step_work *work, tp_pack *frame, tp_lane_set lanes) {
    work->frame = frame;
    work->lanes = lanes;
    work->outcome.stalled = work->outcome.failed = 0;
}

static void preview_first_step(tp_step_work *work) {
    const tp_lane_set all = work->lanes, deflected = tp_preview_forces(work, all);
    work->lanes = all & ~deflected;
    note_impacts(work);
    work->lanes = deflected;
    if (deflected) {
        tp_clear_lanes(work, work->stepper->impulses, deflected);
        TP_EACH_LANE (lane, work->near ? deflected : 0) tp_near_scale(work->near, (int)lane, 0);
        tp_fit_step_to_ending(work, deflected);
        tp_preview_forces(work, deflected);
        note_impacts(work);
    }
    work->lanes = all;
}

const tp_step_outcome *tp_step_start(tp_step_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    begin(work, frame, lanes);
    tp_clear_lanes(work, stepper->impulses, lanes);
    tp_blank_gated_blocks(work, lanes);
    if (work->near) tp_fail_lanes(work, tp_near_start(work->near, frame, lanes), stepper->reasons.no_memory);
    if (work->slotter) tp_fail_lanes(work, tp_slotter_start(work->slotter, frame, lanes), stepper->reasons.no_memory);
    work->cut &= ~lanes;
    work->shared &= ~lanes;
    work->previewed &= ~lanes;
    TP_EACH_LANE (lane, lanes)
        work->last_fraction[lane] = work->parts[lane] = work->held[lane] = work->refusals[lane] = 0;
    tp_lane_set overlapping = stepper->overlaps < 0 ? 0 : lanes & tp_nonzero_lanes(&frame[stepper->overlaps]);
    if (overlapping) tp_project_overlap(work, overlapping, true);
    tp_end_on_time(work, lanes);
    preview_first_step(work);
    tp_trace_preview(work, true);
    TP_EACH_LANE (lane, lanes) {
        work->last_fraction[lane] = frame[stepper->fraction].lane[lane];
        if (!stepper->bounces) continue;
        /* The first step starts unloaded, or it could take its own impact for a point at rest. */
        for (int i = 0; i < stepper->impulses.count; i++) work->impulses.packs[i].lane[lane] = 0;
        if (work->near) tp_near_scale(work->near, (int)lane, 0);
        work->shared |= (tp_lane_set)1 << lane;
    }
    return &work->outcome;
}

static void list_problem(tp_step_work *work, int lane, const tp_problem_sink *sink) {
    tp_focus_problem(work, (tp_lane_set)1 << lane);
    tp_lcp problem = tp_fallback_problem(work->fallback, &work->problem, work->frame, lane);
    int64_t step = (int64_t)work->frame[work->stepper->steps].lane[lane];
    if (problem.n > 0) sink->take(sink->context, lane, step, problem.n, problem.m, problem.q);
}

/* Those of `lanes` that have failed where a shorter step may not. Only a drive can take joints beyond their reach, so
 * without one some step is short enough for them. */
static tp_lane_set retriable(const tp_step_work *work, tp_lane_set lanes, bool unsolved_too) {
    const tp_stepper *stepper = work->stepper;
    tp_lane_set found = 0;
    TP_EACH_LANE (lane, lanes & work->outcome.failed) {
        int reason = work->outcome.reason[lane];
        bool too_long = (reason == stepper->reasons.unsolved && unsolved_too) ||
                        (reason == stepper->reasons.joints && !stepper->driven);
        found |= (tp_lane_set)(too_long && tp_can_halve(work, (int)lane)) << lane;
    }
    return found;
}

static void set_aside(tp_step_work *work, tp_lane_set lanes) {
    work->outcome.failed &= ~lanes;
    if (work->stepper->half_step) tp_restore_lanes(work, &work->at_start, lanes);
    tp_save_lanes(work, &work->aside, lanes);
}

/* Takes out of the step the lanes that it deflects for the first time, and gives them. */
static tp_lane_set take_deflected(tp_step_work *work) {
    tp_lane_set found = tp_find_deflected(work, work->lanes & ~work->deflected);
    tp_restore_lanes(work, &work->last_impulses, found);
    work->lanes &= ~found;
    work->deflected |= found;
    return found;
}

/* Gives those of `lanes` that need another attempt: the deflected, the torn, and the unsolved if they `may_retry`. They
 * are then as they were, but for their forces. */
static tp_lane_set attempt(tp_step_work *work, tp_lane_set lanes, bool may_retry, const tp_problem_sink *sink) {
    const tp_stepper *stepper = work->stepper;
    tp_lane_set first = work->previewed;
    tp_choose_step(work, lanes);
    work->wedged = 0;
    if (stepper->gates.blocks.count) tp_list_impulses(work, &work->last_impulses.slots);
    if (stepper->measure_deflection && lanes & (lanes - 1))
        tp_save_slots(work, &work->last_impulses);
    else if (stepper->measure_deflection)
        tp_save_lanes(work, &work->last_impulses, lanes);
    tp_solve_problem(work, lanes);
    tp_lane_set deflected = take_deflected(work), again = deflected | retriable(work, lanes, may_retry);
    set_aside(work, again);
    lanes &= ~deflected;
    if (sink)
        TP_EACH_LANE (lane, lanes) list_problem(work, (int)lane, sink);
    tp_copy_problem(work, work->lanes & ~first, false);
    tp_share_redundant(work, work->lanes & ~first);
    bool may_tear = stepper->close_joints && !stepper->driven;
    if (may_tear) tp_save_slots(work, &work->progress);
    advance(work);
    tp_save_lanes(work, &work->ending, deflected);
    work->previewed &= ~tp_find_jolts(work, work->previewed & ~first);
    if (work->near) tp_near_remember(work->near, work->frame, work->lanes & ~work->previewed);
    tp_restore_lanes(work, &work->previews, work->previewed);
    if (work->lanes) tp_trace_preview(work, work->previewed != 0);
    work->previewed = 0;
    note_impacts(work);
    tp_close_joints(work, lanes);
    tp_lane_set torn = may_tear ? retriable(work, lanes, may_retry) : 0;
    tp_restore_lanes(work, &work->progress, torn);
    set_aside(work, torn);
    again |= torn;
    tp_lane_set stopped = work->raised[TP_LEAVING] & work->raised[TP_REBOUNDS];
    tp_lane_set sunk = (work->raised[TP_SUNK] | stopped | work->wedged) & work->lanes;
    if (sunk) tp_project_overlap(work, sunk, false);
    if (stepper->mend_velocities) tp_run(stepper->mend_velocities, work->frame);
    tp_restore_lanes(work, &work->aside, again);
    return again;
}

/* A shorter step is another problem, and one with fewer changes of state. */
const tp_step_outcome *tp_step(tp_step_work *work, tp_pack *frame, tp_lane_set lanes, const tp_problem_sink *sink) {
    begin(work, frame, lanes);
    if (work->stepper->stop_on_jam) tp_save_slots(work, &work->at_jam);
    tp_unshare(work, lanes);
    work->was_cut = work->cut;
    tp_lane_set lengthened = tp_lengthen_step(work, lanes & ~work->previewed);
    work->deflected = 0;
    tp_lane_set again = attempt(work, lanes, true, sink), fitted = 0;
    for (int k = 1; again; k++) {
        tp_lane_set others = ~again, deflected = work->deflected & ~fitted;
        tp_save_lanes(work, &work->aside, others);
        TP_EACH_LANE (lane, again & ~deflected) tp_scale_step(work, (int)lane, 0.5);
        if (deflected) tp_fit_step_to_ending(work, deflected);
        fitted |= deflected;
        work->lanes = again;
        again = attempt(work, again, k < RETRIES, sink);
        tp_restore_lanes(work, &work->aside, others);
    }
    tp_hold_refused_steps(work, lengthened);
    TP_EACH_LANE (lane, lanes & (work->was_cut | work->cut))
        work->last_fraction[lane] = frame[work->stepper->fraction].lane[lane];
    tp_restore_lanes(work, &work->at_jam, work->outcome.stalled);
    return &work->outcome;
}
