#include "rigid/step/work.h"

bool tp_step_uses_blas(const tp_stepper *stepper) { return tp_fallback_uses_blas(stepper); }

static tp_slot_copy make_copy(tp_slot_list slots, tp_arena *arena) {
    return (tp_slot_copy){slots, TP_TAKE(arena, tp_pack, slots.count)};
}

tp_step_work *tp_step_work_create(const tp_stepper *stepper, tp_arena *arena) {
    tp_step_work *work = TP_TAKE(arena, tp_step_work, 1);
    if (!work) return NULL;
    work->stepper = stepper;
    work->kernels = TP_KERNELS(tp_contact, stepper->isa);
    work->listed = TP_TAKE(arena, tp_listed, stepper->n_blocks);
    work->n_filled = tp_filled_blocks(stepper);
    work->open_gates = TP_TAKE(arena, tp_pack, stepper->gates.open.count);
    work->existing = TP_TAKE(arena, tp_lane_set, stepper->gates.blocks.count);
    work->near = stepper->crowd ? tp_near_create(stepper, arena) : NULL;
    if (stepper->slotting) {
        work->slotter = tp_slotter_create(stepper->slotting, arena);
        work->forces_read_witness =
            tp_reads_witness(stepper->slotting, stepper->predict) || tp_reads_witness(stepper->slotting, stepper->fill);
    }
    work->impacts = tp_impacts_create(stepper->velocities, arena);
    if (stepper->traces_shares) work->tracing = tp_tracing_create(stepper, arena);
    if (!stepper->crowd)
        work->scratch = TP_TAKE(arena, tp_pack,
                                work->kernels->scratch_packs(stepper->n_blocks, stepper->velocities, !stepper->large));
    work->at_start = make_copy(stepper->positions, arena);
    work->ending = make_copy(stepper->free_velocities, arena);
    work->last_impulses = make_copy(stepper->impulses, arena);
    if (stepper->gates.blocks.count) work->last_impulses.slots.at = TP_TAKE(arena, int, stepper->impulses.count);
    work->at_jam = make_copy(stepper->carried, arena);
    work->aside = make_copy(stepper->whole, arena);
    work->progress = make_copy(stepper->progress, arena);
    work->solution = make_copy(stepper->solution, arena);
    work->previews = make_copy(stepper->response, arena);
    tp_slot_list accelerations = stepper->response;
    accelerations.count = stepper->velocities - stepper->followers;
    work->accelerations = make_copy(accelerations, arena);
    work->impulses = make_copy(stepper->impulses, arena);
    work->problem = (tp_step_problem){.velocities = stepper->velocities,
                                      .listed = work->listed,
                                      .facets = stepper->facets,
                                      .tolerance = stepper->tolerance,
                                      .speed = stepper->speed,
                                      .energy = stepper->energy,
                                      .steps = stepper->steps,
                                      .redundancy = stepper->residual + 1,
                                      .scale = stepper->scale,
                                      .change = stepper->change,
                                      .residual = stepper->residual};
    work->fallback = arena->failed ? NULL : tp_fallback_create(stepper, arena);
    return work->fallback ? work : NULL;
}

void tp_step_work_destroy(tp_step_work *work) {
    tp_fallback_destroy(work->fallback);
    tp_near_destroy(work->near);
    tp_slotter_destroy(work->slotter);
}

tp_near *tp_step_near(tp_step_work *work) { return work->near; }

const tp_slotter *tp_step_slotter(const tp_step_work *work) { return work->slotter; }

void tp_save_slots(const tp_step_work *work, const tp_slot_copy *to) {
    for (int i = 0; i < to->slots.count; i++) to->packs[i] = work->frame[to->slots.at[i]];
}

void tp_save_lanes(const tp_step_work *work, const tp_slot_copy *to, tp_lane_set lanes) {
    for (int i = 0; lanes && i < to->slots.count; i++)
        TP_EACH_LANE (lane, lanes) to->packs[i].bits[lane] = work->frame[to->slots.at[i]].bits[lane];
}

void tp_restore_lanes(const tp_step_work *work, const tp_slot_copy *from, tp_lane_set lanes) {
    for (int i = 0; lanes && i < from->slots.count; i++) {
        tp_pack *pack = &work->frame[from->slots.at[i]];
        if (lanes == TP_EVERY_LANE)
            *pack = from->packs[i];
        else
            TP_EACH_LANE (lane, lanes) pack->bits[lane] = from->packs[i].bits[lane];
    }
}

void tp_clear_lanes(const tp_step_work *work, tp_slot_list slots, tp_lane_set lanes) {
    for (int i = 0; i < slots.count; i++)
        TP_EACH_LANE (lane, lanes) work->frame[slots.at[i]].lane[lane] = 0;
}

void tp_fail_lanes(tp_step_work *work, tp_lane_set lanes, int reason) {
    const tp_stepper *stepper = work->stepper;
    lanes &= work->lanes;
    if (!lanes) return;
    bool jam = stepper->driven && (reason == stepper->reasons.jammed || reason == stepper->reasons.locked ||
                                   reason == stepper->reasons.locked_cone || reason == stepper->reasons.joints ||
                                   reason == stepper->reasons.misfit);
    work->lanes &= ~lanes;
    *(jam && stepper->stop_on_jam ? &work->outcome.stalled : &work->outcome.failed) |= lanes;
    TP_EACH_LANE (lane, lanes) work->outcome.reason[lane] = reason;
}
