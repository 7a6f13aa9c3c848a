/* Which lanes of a frame its programs must work out. They pass over a register that has none of these, and what they
 * assign in the other lanes is of no use. */
#pragma once

#include "plan/program.h"

/* These slots tell what is idle, so that all is live in a frame of zeros. The first one's words have the lanes; and,
 * for machine code, the first lane of each part of 4 and of 8. The second is a mask of them. */
enum { TP_IDLE_LANES_SLOT = 0, TP_IDLE_MASK_SLOT, TP_FIRST_FREE_SLOT };
static inline int tp_word_of_parts(int part_lanes) { return part_lanes / 4; }
static inline tp_lane_set tp_part_starts(int part_lanes) { return TP_ALL_LANES / ((1U << part_lanes) - 1); }

static inline tp_lane_set tp_live_lanes(const tp_pack *frame) {
    return ~(tp_lane_set)frame[TP_IDLE_LANES_SLOT].bits[0];
}

/* Machine code needs at least one. */
static inline void tp_set_live_lanes(tp_pack *frame, tp_lane_set lanes) {
    int64_t *words = frame[TP_IDLE_LANES_SLOT].bits;
    tp_lane_set idle = ~(lanes ? lanes : 1), pairs = idle & idle >> 1, fours = pairs & pairs >> 2;
    if (words[0] != idle)
        for (int lane = 0; lane < TP_LANES; lane++) frame[TP_IDLE_MASK_SLOT].bits[lane] = -(int64_t)(idle >> lane & 1);
    words[0] = idle;
    words[tp_word_of_parts(4)] = fours & tp_part_starts(4);
    words[tp_word_of_parts(8)] = fours & fours >> 4 & tp_part_starts(8);
}

static inline tp_lane_set tp_first_lanes(int count) { return (tp_lane_set)(((uint64_t)1 << count) - 1); }

/* One run for these lanes, in place of the live ones. */
static inline void tp_run_lanes(const tp_program *program, tp_pack *frame, tp_lane_set lanes) {
    tp_lane_set live = tp_live_lanes(frame);
    tp_set_live_lanes(frame, lanes);
    tp_run(program, frame);
    tp_set_live_lanes(frame, live);
}
