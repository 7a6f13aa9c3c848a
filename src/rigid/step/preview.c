/* The forces at a row's start, and where Stewart-Trinkle's step changes its length, come from a solve of their own. */
#include "rigid/step/work.h"

#include <math.h>

tp_lane_set tp_preview_forces(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    const tp_step_outcome outcome = work->outcome;
    const tp_lane_set all = work->lanes;
    tp_save_slots(work, &work->progress);
    tp_save_slots(work, &work->solution);
    TP_EACH_LANE (lane, stepper->lead < 0 ? 0 : lanes)
        work->frame[stepper->lead].lane[lane] = 1 + work->last_fraction[lane];
    tp_set_up_step(work, lanes);
    tp_solve_problem(work, lanes);
    lanes &= work->lanes;
    tp_copy_problem(work, lanes, true);
    tp_share_redundant(work, lanes);
    tp_lane_set deflected = tp_find_deflected(work, lanes);
    tp_run(stepper->advance, work->frame);
    tp_save_lanes(work, &work->ending, deflected);
    if (work->near) tp_near_remember(work->near, work->frame, lanes);
    if (stepper->lead >= 0) {
        work->frame[stepper->lead] = (tp_pack){0};
        work->previewed |= lanes;
        tp_save_lanes(work, &work->previews, lanes);
    }
    tp_restore_lanes(work, &work->progress, TP_EVERY_LANE);
    tp_restore_lanes(work, &work->solution, ~lanes);
    work->outcome = outcome;
    work->lanes = all;
    return deflected;
}

void tp_choose_step(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    tp_lane_set changed = 0;
    tp_end_on_time(work, lanes);
    tp_set_up_step(work, lanes);
    tp_lane_set maybe = lanes & (work->was_cut | work->cut);
    TP_EACH_LANE (lane, stepper->lead < 0 ? 0 : maybe & work->lanes & ~work->previewed)
        changed |= (tp_lane_set)(work->frame[stepper->fraction].lane[lane] != work->last_fraction[lane]) << lane;
    if (changed) {
        tp_save_lanes(work, &work->accelerations, changed);
        tp_preview_forces(work, changed);
        tp_unshare(work, changed);
        tp_set_up_step(work, lanes);
    }
}

tp_lane_set tp_find_jolts(const tp_step_work *work, tp_lane_set lanes) {
    tp_lane_set found = 0;
    TP_EACH_LANE (lane, lanes) {
        double excess = 0;
        for (int i = 0; i < work->accelerations.slots.count; i++) {
            double previewed = work->previews.packs[i].lane[lane];
            double correction = fabs(previewed - work->frame[work->accelerations.slots.at[i]].lane[lane]);
            excess += correction * (fabs(previewed - work->accelerations.packs[i].lane[lane]) - correction);
        }
        found |= (tp_lane_set)(excess > 0) << lane;
    }
    return found;
}
