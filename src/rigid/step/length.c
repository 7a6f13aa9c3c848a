/* Each row's step is the longest one, or a half, a quarter and so on. */
#include "rigid/step/work.h"

#include <math.h>

/* A step is halved no further than this, so that the count of elapsed steps stays exact. */
#define LEAST_FRACTION 0x1p-20
/* Stewart-Trinkle's step loses energy if it doubles on the way into a force and is halved on the way out. So one that a
 * user's force has cut stays so for these steps, in which a jump that just needed the cut turns its body round. */
#define HELD_STEPS 128
/* A doubling that is tried in vain once in so many steps costs little. */
#define LONGEST_WAIT 16

void tp_scale_step(tp_step_work *work, int lane, double factor) {
    const tp_stepper *stepper = work->stepper;
    double fraction = work->frame[stepper->fraction].lane[lane] *= factor;
    work->cut = (work->cut & ~((tp_lane_set)1 << lane)) | (tp_lane_set)(fraction < 1) << lane;
    for (int i = 0; i < stepper->impulses.count; i++) work->frame[stepper->impulses.at[i]].lane[lane] *= factor;
    if (work->near) tp_near_scale(work->near, lane, factor);
}

bool tp_can_halve(const tp_step_work *work, int lane) {
    const tp_stepper *stepper = work->stepper;
    return work->parts[lane] < stepper->most_parts && work->frame[stepper->fraction].lane[lane] > LEAST_FRACTION;
}

tp_lane_set tp_lengthen_step(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    tp_lane_set doubled = 0;
    TP_EACH_LANE (lane, lanes & work->cut) {
        double elapsed = work->frame[stepper->elapsed].lane[lane];
        work->parts[lane] = elapsed == floor(elapsed) ? 0 : work->parts[lane] + 1;
        if (work->held[lane] > 0 &&
            work->parts[lane] < stepper->most_parts / 2) /* the rest are for cuts that must be */
            work->held[lane]--;
        else if (fmod(elapsed, 2 * work->frame[stepper->fraction].lane[lane]) == 0)
            doubled |= (tp_lane_set)1 << lane;
    }
    TP_EACH_LANE (lane, doubled) tp_scale_step(work, (int)lane, 2);
    return doubled;
}

void tp_hold_refused_steps(tp_step_work *work, tp_lane_set lengthened) {
    const tp_stepper *stepper = work->stepper;
    TP_EACH_LANE (lane, stepper->gates.blocks.count ? lengthened : 0) {
        int *refusals = &work->refusals[lane];
        if (work->frame[stepper->fraction].lane[lane] > work->last_fraction[lane]) {
            *refusals = 0;
            continue;
        }
        if (work->held[lane] < *refusals) work->held[lane] = *refusals;
        if (*refusals < LONGEST_WAIT) ++*refusals;
    }
}

void tp_end_on_time(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    const tp_pack *frame = work->frame;
    TP_EACH_LANE (lane, stepper->total < 0 ? 0 : lanes) {
        double left = frame[stepper->total].lane[lane] - frame[stepper->elapsed].lane[lane];
        double factor = left / frame[stepper->fraction].lane[lane];
        if (factor > 0 && factor < 1) tp_scale_step(work, (int)lane, factor);
    }
}

void tp_set_up_step(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    if (stepper->half_step) tp_save_slots(work, &work->at_start);
    for (;;) {
        if (stepper->half_step) {
            tp_run(stepper->half_step, work->frame);
            tp_close_joints(work, lanes);
        }
        tp_predict(work, lanes);
        tp_lane_set full = tp_fill_problem(work, lanes & work->lanes), stiff = work->raised[TP_TOO_STIFF];
        tp_lane_set too_long = (work->raised[TP_TOO_FAST] | stiff) & work->lanes;
        if (!too_long) {
            tp_fail_lanes(work, work->raised[TP_TOO_DEEP], stepper->reasons.too_deep);
            tp_fail_lanes(work, full, stepper->reasons.no_room);
            return;
        }
        TP_EACH_LANE (lane, stepper->half_step ? 0 : stiff & too_long)
            work->held[lane] = (int)(HELD_STEPS * stepper->refinement);
        TP_EACH_LANE (lane, too_long) {
            if (tp_can_halve(work, (int)lane))
                tp_scale_step(work, (int)lane, 0.5);
            else
                tp_fail_lanes(work, (tp_lane_set)1 << lane,
                              stiff >> lane & 1 ? stepper->reasons.too_stiff : stepper->reasons.too_fast);
        }
        if (stepper->half_step) tp_restore_lanes(work, &work->at_start, TP_EVERY_LANE);
    }
}

tp_lane_set tp_find_deflected(const tp_step_work *work, tp_lane_set lanes) {
    if (!work->stepper->measure_deflection) return 0;
    tp_run(work->stepper->measure_deflection, work->frame);
    return lanes & tp_nonzero_lanes(&work->frame[work->stepper->deflected]);
}

void tp_fit_step_to_ending(tp_step_work *work, tp_lane_set lanes) {
    const tp_step_outcome outcome = work->outcome;
    const tp_lane_set all = work->lanes;
    tp_save_slots(work, &work->progress);
    tp_restore_lanes(work, &work->ending, lanes);
    work->lanes = lanes;
    tp_set_up_step(work, lanes);
    tp_restore_lanes(work, &work->progress, TP_EVERY_LANE);
    work->outcome = outcome;
    work->lanes = all;
}
