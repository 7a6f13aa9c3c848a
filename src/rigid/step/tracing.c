#include "rigid/step/tracing.h"

#include "rigid/step/work.h"

#include <math.h>
#include <string.h>

/* A block's slots: G, q and the impulse of each row, its weight and its law. */
enum { BLOCK_SLOTS = 3 * (TP_BLOCK_WIDTH + 2) + 2 };

/* A solved problem, with all that `advance` reads to turn its impulses into forces. */
typedef struct problem_copy {
    tp_step_problem problem;
    tp_block *blocks;
    tp_listed *listed;
    tp_slot_list slots;
    int64_t *bits;   /* of each slot, in the row's lane */
    double *numbers; /* of a crowd's points */
} problem_copy;

struct tp_tracing {
    problem_copy of_step, of_preview;
    bool is_preview;
    int lane;
    const int *advance_reads;
    int n_advance_reads;
    int64_t *present;           /* what a copy's slots hold, while it is in the frame */
    double (*loads)[3];         /* of a crowd's points */
    tp_slot_copy row, response; /* without the shares, and with them */
};

tp_tracing *tp_tracing_create(const tp_stepper *stepper, tp_arena *arena) {
    tp_tracing *tracing = TP_TAKE(arena, tp_tracing, 1);
    if (!tracing) return NULL;
    tracing->advance_reads = tp_read_slots(stepper->advance, &tracing->n_advance_reads);
    size_t room = (size_t)tp_filled_blocks(stepper) * BLOCK_SLOTS + (size_t)tracing->n_advance_reads + 1;
    size_t numbers = stepper->crowd ? (size_t)stepper->crowd->room * (size_t)stepper->crowd->stride : 0;
    problem_copy *copies[] = {&tracing->of_step, &tracing->of_preview};
    for (int i = 0; i < 2; i++)
        *copies[i] = (problem_copy){.blocks = TP_TAKE(arena, tp_block, stepper->n_blocks),
                                    .listed = TP_TAKE(arena, tp_listed, stepper->n_blocks),
                                    .slots.at = TP_TAKE(arena, int, room),
                                    .bits = TP_TAKE(arena, int64_t, room),
                                    .numbers = TP_TAKE(arena, double, numbers)};
    tracing->present = TP_TAKE(arena, int64_t, room);
    tracing->loads = tp_arena_take(arena, (size_t)stepper->n_blocks, sizeof *tracing->loads);
    tracing->row = (tp_slot_copy){stepper->whole, TP_TAKE(arena, tp_pack, stepper->whole.count)};
    tracing->response = (tp_slot_copy){stepper->response, TP_TAKE(arena, tp_pack, stepper->response.count)};
    return arena->failed ? NULL : tracing;
}

/* The G of a point that does not exist plays no part. */
static void list_block(const tp_block *block, bool exists, tp_slot_list *slots) {
    int *at = slots->at + slots->count;
    for (int k = 0; k < block->rows; k++) {
        for (int j = 0; exists && j < block->width; j++) *at++ = block->g[k][j];
        *at++ = block->q[k];
        *at++ = block->impulse + k;
    }
    *at++ = block->weight;
    *at++ = block->law;
    slots->count = (int)(at - slots->at);
}

static void save(const tp_pack *frame, int lane, tp_slot_list slots, int64_t *bits) {
    for (int i = 0; i < slots.count; i++) bits[i] = frame[slots.at[i]].bits[lane];
}

static void restore(tp_pack *frame, int lane, tp_slot_list slots, const int64_t *bits) {
    for (int i = 0; i < slots.count; i++) frame[slots.at[i]].bits[lane] = bits[i];
}

void tp_copy_problem(tp_step_work *work, tp_lane_set lanes, bool is_preview) {
    tp_tracing *tracing = work->tracing;
    if (!tracing || !lanes) return;
    problem_copy *copy = is_preview ? &tracing->of_preview : &tracing->of_step;
    tp_focus_problem(work, lanes);
    tracing->lane = __builtin_ctz(lanes);
    copy->problem = work->problem;
    copy->problem.listed = copy->listed;
    copy->slots.count = 0;
    for (int i = 0; i < tracing->n_advance_reads; i++) copy->slots.at[copy->slots.count++] = tracing->advance_reads[i];
    copy->slots.at[copy->slots.count++] = work->problem.scale;
    for (int i = 0; i < work->problem.count; i++) {
        copy->listed[i] = work->listed[i];
        if (!work->listed[i].own) {
            const tp_block *block = copy->listed[i].block;
            list_block(block, work->frame[block->q[0]].lane[tracing->lane] != INFINITY, &copy->slots);
            continue;
        }
        const size_t stride = (size_t)work->stepper->crowd->stride;
        copy->blocks[i] = *work->listed[i].block;
        copy->listed[i].block = &copy->blocks[i];
        copy->listed[i].own =
            memcpy(copy->numbers + (size_t)(i - work->n_filled) * stride, work->listed[i].own, stride * sizeof(double));
    }
    save(work->frame, tracing->lane, copy->slots, copy->bits);
}

void tp_trace_preview(const tp_step_work *work, bool is_preview) {
    if (work->tracing) work->tracing->is_preview = is_preview;
}

/* Takes the impulses of a crowd's points as the loads. With `back`, it gives them the earlier loads. */
static void exchange_loads(const tp_step_work *work, const problem_copy *copy, bool back) {
    for (int i = work->n_filled; i < copy->problem.count; i++) {
        double *load = work->tracing->loads[i - work->n_filled],
               *impulse = copy->listed[i].own + copy->blocks[i].impulse;
        for (int k = 0; k < 3; k++) {
            double earlier = load[k];
            load[k] = k < copy->blocks[i].rows ? impulse[k] : 0;
            if (back && k < copy->blocks[i].rows) impulse[k] = earlier;
        }
    }
}

bool tp_show_shares(tp_step_work *work) {
    tp_tracing *tracing = work->tracing;
    const problem_copy *copy = tracing->is_preview ? &tracing->of_preview : &tracing->of_step;
    const int lane = tracing->lane;
    const tp_lane_set row = (tp_lane_set)1 << lane;
    tp_pack *frame = work->frame;
    tp_save_lanes(work, &tracing->row, row);
    save(frame, lane, copy->slots, tracing->present);
    if (work->stepper->gates.blocks.count) tp_clear_lanes(work, work->stepper->impulses, row); /* of the unlisted too */
    restore(frame, lane, copy->slots, copy->bits);
    exchange_loads(work, copy, false);
    bool found = copy->problem.listed && !tp_fallback_share(work->fallback, &copy->problem, frame, lane);
    if (found) tp_run(work->stepper->advance, frame);
    tp_save_lanes(work, &tracing->response, row);
    exchange_loads(work, copy, true);
    restore(frame, lane, copy->slots, tracing->present);
    tp_restore_lanes(work, &tracing->row, row);
    if (!found) return false;
    tp_restore_lanes(work, &tracing->response, row);
    if (work->near) tp_near_swap_loads(work->near, lane, tracing->loads);
    return true;
}

void tp_hide_shares(tp_step_work *work) {
    tp_tracing *tracing = work->tracing;
    tp_restore_lanes(work, &tracing->row, (tp_lane_set)1 << tracing->lane);
    if (work->near) tp_near_swap_loads(work->near, tracing->lane, tracing->loads);
}
