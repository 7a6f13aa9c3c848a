/* Fills a step's contact problem, and solves it. */
#include "rigid/step/work.h"

enum { LANE_ITERATIONS = 8, LEVER_ROUNDS = 4, REVISIONS = 60 };

static void note_findings(tp_step_work *work, const tp_findings *findings) {
    work->raised[TP_TOO_FAST] |= findings->of[TP_STEP_TOO_LONG];
    work->raised[TP_STARTS_DEEP] |= findings->of[TP_SWALLOWED];
    work->raised[TP_TOO_DEEP] |= findings->of[TP_SWALLOWED];
    tp_fail_lanes(work, findings->of[TP_NO_ROOM], work->stepper->reasons.no_slot);
}

void tp_predict(tp_step_work *work, tp_lane_set lanes) {
    if (work->forces_read_witness) tp_fill_witnesses(work->slotter, work->frame, lanes & work->lanes);
    tp_run(work->stepper->predict, work->frame);
}

/* Gives the lanes that have too many points. */
static tp_lane_set list_near_points(tp_step_work *work, tp_lane_set lanes) {
    tp_near_faults faults = tp_near_list(work->near, work->frame, lanes & work->lanes, work->raised);
    tp_fail_lanes(work, faults.not_finite, work->stepper->reasons.not_finite);
    note_findings(work, &faults.findings);
    return faults.no_room;
}

tp_lane_set tp_fill_problem(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    for (int flag = 0; flag < TP_FLAGS; flag++) work->raised[flag] = 0;
    if (work->slotter) {
        tp_findings findings = tp_fill_slots(work->slotter, work->frame, lanes & work->lanes);
        note_findings(work, &findings);
    }
    tp_run(stepper->fill, work->frame);
    if (stepper->flags >= 0)
        TP_EACH_LANE (lane, lanes & tp_nonzero_lanes(&work->frame[stepper->flags]))
            tp_note_flags(work->frame[stepper->flags].lane[lane], (int)lane, work->raised);
    tp_list_blocks(work, lanes);
    if (!work->near) return 0;
    tp_run(stepper->crowd->guess_leeways, work->frame);
    return list_near_points(work, lanes);
}

tp_lane_set tp_focus_problem(tp_step_work *work, tp_lane_set lanes) {
    if (!work->near) return lanes;
    int lane = __builtin_ctz(lanes);
    work->problem.count = work->n_filled + tp_near_blocks(work->near, lane, work->listed + work->n_filled);
    return (tp_lane_set)1 << lane;
}

static void solve_one_by_one(tp_step_work *work, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) {
        int reason = tp_fallback_solve(work->fallback, &work->problem, work->frame, (int)lane, &work->wedged);
        if (reason) tp_fail_lanes(work, (tp_lane_set)1 << lane, reason);
    }
}

/* Unless the scene is crowded, the lanes try first. Rows that they leave are solved one by one, and come back for the
 * same check. A demand that is put off meanwhile lowers the scale of that check, so a row may need a second round. */
static void solve(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    lanes &= work->lanes;
    if (work->near) {
        solve_one_by_one(work, lanes);
        return;
    }
    lanes &=
        ~work->kernels->solve(&work->problem, work->frame, work->scratch, lanes, stepper->large ? 0 : LANE_ITERATIONS);
    for (int round = 0; lanes && round < 2; round++) {
        solve_one_by_one(work, lanes);
        lanes &= work->lanes;
        work->problem.shared = true;
        lanes &= ~work->kernels->solve(&work->problem, work->frame, work->scratch, lanes, 0);
        work->problem.shared = false;
    }
    tp_fail_lanes(work, lanes, stepper->reasons.unsolved);
}

/* A contact that is nearly locked, such as one beside a hinge, could make its correction only if its bodies flew apart.
 * The projection makes it instead. Joints go all together, since redundant ones must agree. */
static void put_off_levered(tp_step_work *work, int lane, bool joints_too) {
    for (const tp_listed *listed = work->listed; listed < work->listed + work->problem.count; listed++) {
        const tp_row_block block = tp_block_in(listed, work->frame, lane);
        if (!(listed->lanes >> lane & 1) || block.slots->correction[0] < 0) continue;
        double rate = TP_IMPULSE(block, 0) * TP_NUMBER(block, weight);
        if (block.slots->bilateral ? joints_too : rate > TP_LEVERAGE * TP_NUMBER(block, correction[0]))
            tp_put_off_correction(block);
    }
}

/* As the kernels' find_levered, for a crowded row. */
static bool is_levered(const tp_step_work *work, int lane) {
    const tp_step_problem *problem = &work->problem;
    double gain = -TP_NOTICED_GAIN * work->frame[problem->energy].lane[lane];
    for (const tp_listed *listed = problem->listed; listed < problem->listed + problem->count; listed++) {
        const tp_row_block block = tp_block_in(listed, work->frame, lane);
        double impulse = TP_IMPULSE(block, 0),
               asked = block.slots->correction[0] < 0 ? 0 : TP_NUMBER(block, correction[0]);
        if (impulse != 0 && (block.slots->bilateral || asked > 0))
            gain += asked * (impulse - TP_LEVERAGE * asked / TP_NUMBER(block, weight));
    }
    for (int j = 0; gain > 0 && j < problem->velocities; j++) {
        double x = work->frame[problem->change + j].lane[lane];
        gain -= 0.5 * x * x;
    }
    return gain > 0;
}

static void solve_with_bounded_corrections(tp_step_work *work, tp_lane_set lanes) {
    solve(work, lanes);
    if (work->stepper->corrects >= 0) lanes &= tp_nonzero_lanes(&work->frame[work->stepper->corrects]);
    for (int round = 0; lanes && round < LEVER_ROUNDS && !work->problem.frictionless; round++) {
        lanes &= work->lanes;
        if (!work->near)
            lanes = work->kernels->find_levered(&work->problem, work->frame, lanes);
        else if (lanes && !is_levered(work, __builtin_ctz(lanes)))
            lanes = 0;
        if (!lanes) return;
        TP_EACH_LANE (lane, lanes) put_off_levered(work, (int)lane, round > 0);
        work->wedged |= lanes;
        solve(work, lanes);
    }
}

/* Rotational friction enters as a damper. That of a stuck shaft would swallow any blow, so it follows the answer. */
static void solve_with_brakes(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    solve_with_bounded_corrections(work, lanes);
    for (int k = 0; stepper->revise_friction && !work->problem.frictionless; k++) {
        TP_EACH_LANE (lane, lanes) work->frame[stepper->revised].bits[lane] = -1;
        tp_run(stepper->revise_friction, work->frame);
        lanes &= work->lanes & tp_nonzero_lanes(&work->frame[stepper->revised]);
        work->frame[stepper->revised] = (tp_pack){0};
        if (k == REVISIONS) tp_fail_lanes(work, lanes, stepper->reasons.brake);
        if (!(lanes & work->lanes)) return;
        solve_with_bounded_corrections(work, lanes);
    }
}

static void solve_with_impacts(tp_step_work *work, tp_lane_set lanes) {
    solve_with_brakes(work, lanes);
    tp_lane_set gaining = 0;
    TP_EACH_LANE (lane, work->problem.frictionless ? 0 : lanes & work->lanes & work->raised[TP_REBOUNDS])
        gaining |= (tp_lane_set)tp_limit_rebounds(work->impacts, &work->problem, work->frame, (int)lane) << lane;
    if (gaining) solve_with_brakes(work, gaining);
}

void tp_solve_problem(tp_step_work *work, tp_lane_set lanes) {
    while (lanes) {
        for (tp_lane_set left = lanes, alike; (left &= work->lanes); left &= ~alike) {
            alike = tp_focus_problem(work, left);
            solve_with_impacts(work, alike);
        }
        lanes = work->near ? tp_near_widen(work->near, work->frame, lanes & work->lanes) : 0;
        if (lanes) tp_fail_lanes(work, list_near_points(work, lanes), work->stepper->reasons.no_room);
    }
}

void tp_share_redundant(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    if (work->near) tp_near_keep_impulses(work->near, lanes);
    if (stepper->sharing < 0 || !(lanes &= tp_nonzero_lanes(&work->frame[stepper->sharing]))) return;
    tp_save_lanes(work, &work->impulses, lanes);
    work->shared |= lanes;
    TP_EACH_LANE (lane, lanes) {
        tp_focus_problem(work, (tp_lane_set)1 << lane);
        work->frame[stepper->unshared].lane[lane] =
            tp_fallback_share(work->fallback, &work->problem, work->frame, (int)lane);
    }
}

void tp_unshare(tp_step_work *work, tp_lane_set lanes) {
    tp_restore_lanes(work, &work->impulses, lanes & work->shared);
    work->shared &= ~lanes | work->previewed;
}
