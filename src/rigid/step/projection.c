/* Brings positions back to the joints, and out of overlap. */
#include "rigid/step/work.h"

enum { JOINT_ITERATIONS = 12, PROJECTIONS = 16 };

void tp_close_joints(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    if (!stepper->close_joints) return;
    tp_run(stepper->measure_joints, work->frame);
    tp_lane_set closing = lanes;
    for (int k = 0; k < JOINT_ITERATIONS && closing; k++) {
        if (!(lanes & work->lanes & tp_nonzero_lanes(&work->frame[stepper->apart]))) return;
        tp_run(stepper->close_joints, work->frame);
        tp_run(stepper->measure_joints, work->frame);
        if (stepper->stays < 0) continue;
        closing &= tp_nonzero_lanes(&work->frame[stepper->apart]) & ~tp_nonzero_lanes(&work->frame[stepper->stays]);
    }
    tp_fail_lanes(work, lanes & tp_nonzero_lanes(&work->frame[stepper->broken]), stepper->reasons.joints);
}

void tp_project_overlap(tp_step_work *work, tp_lane_set lanes, bool starting) {
    const tp_stepper *stepper = work->stepper;
    int misfit = starting ? stepper->reasons.starts_tight : stepper->reasons.misfit;
    tp_save_slots(work, &work->solution);
    work->problem.frictionless = true;
    TP_EACH_LANE (lane, lanes) work->frame[stepper->projecting].bits[lane] = -1;
    for (int k = 0; (lanes &= work->lanes); k++, lanes &= starting ? lanes : work->wedged) {
        tp_predict(work, lanes);
        tp_clear_lanes(work, stepper->predicted, lanes);
        tp_clear_lanes(work, stepper->impulses, lanes);
        tp_fail_lanes(work, tp_fill_problem(work, lanes), stepper->reasons.no_room);
        if (starting) tp_fail_lanes(work, work->raised[TP_STARTS_DEEP], stepper->reasons.starts_deep);
        lanes &= work->raised[TP_SUNK];
        if (k == PROJECTIONS) tp_fail_lanes(work, lanes, misfit);
        if (!(lanes &= work->lanes)) break;
        tp_step_outcome before = work->outcome;
        tp_solve_problem(work, lanes);
        tp_lane_set lost = lanes & ~work->lanes;
        work->outcome = before;
        work->lanes |= lost;
        tp_fail_lanes(work, lost, misfit);
        tp_save_slots(work, &work->at_start);
        TP_EACH_LANE (lane, stepper->dissipated < 0 ? 0 : lanes)
            work->frame[stepper->rationed].bits[lane] = starting || work->wedged >> lane & 1 ? 0 : -1;
        tp_run(stepper->separate, work->frame);
        tp_close_joints(work, lanes);
        tp_restore_lanes(work, &work->at_start, ~lanes);
    }
    work->frame[stepper->projecting] = (tp_pack){0};
    work->problem.frictionless = false;
    tp_restore_lanes(work, &work->solution, TP_EVERY_LANE);
}
