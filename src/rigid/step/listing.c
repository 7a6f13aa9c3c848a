/* Lists the blocks that `fill` has written. A gated point's is blank where it does not exist, and is left out unless
 * some lane has the point, or an impulse of it that the solver has yet to take back. */
#include "plan/live_lanes.h"
#include "rigid/step/work.h"

#include <math.h>

static void blank(const tp_step_work *work, const tp_block *block, tp_lane_set lanes) {
    tp_pack *frame = work->frame;
    TP_EACH_LANE (lane, lanes) {
        for (int k = 0; k < block->rows; k++) {
            for (int j = 0; j < block->width; j++) frame[block->g[k][j]].lane[lane] = 0;
            frame[block->q[k]].lane[lane] = k ? 0 : INFINITY;
            frame[block->correction[k]].lane[lane] = 0;
            if (work->stepper->bounces) frame[block->arriving[k]].lane[lane] = 0;
        }
        frame[block->weight].lane[lane] = 1;
        if (block->rebound >= 0) frame[block->rebound].lane[lane] = 0;
    }
}

void tp_blank_gated_blocks(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    for (int i = 0; i < stepper->gates.blocks.count; i++)
        blank(work, &stepper->blocks[stepper->gates.blocks.at[i]], lanes);
}

/* `fill` runs in every live lane, whichever asked for it. */
static void follow_gates(tp_step_work *work) {
    const tp_stepper *stepper = work->stepper;
    for (int word = 0; word < stepper->gates.open.count; word++) {
        const int first = word * TP_GATES_A_SLOT;
        TP_EACH_LANE (lane, tp_live_lanes(work->frame)) {
            int64_t *known = &work->open_gates[word].bits[lane];
            int64_t open = (int64_t)work->frame[stepper->gates.open.at[word]].lane[lane];
            TP_EACH_LANE (bit, open ^ *known) {
                work->existing[first + bit] ^= (tp_lane_set)1 << lane;
                if (*known >> bit & 1)
                    blank(work, &stepper->blocks[stepper->gates.blocks.at[first + bit]], (tp_lane_set)1 << lane);
            }
            *known = open;
        }
    }
}

static bool has_impulse(const tp_pack *impulse, tp_lane_set lanes) {
    if (lanes & (lanes - 1)) return tp_nonzero_lanes(impulse) & lanes;
    return lanes && impulse->bits[__builtin_ctz(lanes)];
}

void tp_list_blocks(tp_step_work *work, tp_lane_set lanes) {
    const tp_stepper *stepper = work->stepper;
    const tp_slot_list gated = stepper->gates.blocks;
    follow_gates(work);
    int count = 0;
    for (int i = 0, gate = 0; i < work->n_filled; i++) {
        const tp_block *block = &stepper->blocks[i];
        bool is_absent = gate < gated.count && gated.at[gate] == i && !(work->existing[gate++] & lanes);
        if (is_absent && !has_impulse(&work->frame[block->impulse], lanes)) continue;
        work->listed[count] = (tp_listed){block, lanes, i - count, NULL};
        count++;
    }
    work->problem.count = count;
}

void tp_list_impulses(const tp_step_work *work, tp_slot_list *slots) {
    slots->count = 0;
    for (const tp_listed *listed = work->listed; listed < work->listed + work->problem.count; listed++)
        for (int k = 0; k < listed->block->rows; k++) slots->at[slots->count++] = listed->block->impulse + k;
}
