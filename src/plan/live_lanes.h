/* Which lanes of a frame its programs must work out. They pass over a register that has none of these, and what they
 * assign in the other lanes is of no use. */
#pragma once

#include "plan/program.h"

/* The first word of this slot has the lanes that are not live, so all are in a frame of zeros. */
enum { TP_IDLE_LANES_SLOT = 0 };

static inline tp_lane_set tp_live_lanes(const tp_pack *frame) {
    return ~(tp_lane_set)frame[TP_IDLE_LANES_SLOT].bits[0];
}

/* Machine code needs at least one. */
static inline void tp_set_live_lanes(tp_pack *frame, tp_lane_set lanes) {
    frame[TP_IDLE_LANES_SLOT].bits[0] = ~(lanes ? lanes : 1);
}

static inline tp_lane_set tp_first_lanes(int count) { return (tp_lane_set)(((uint64_t)1 << count) - 1); }

/* One run for these lanes, in place of the live ones. */
static inline void tp_run_lanes(const tp_program *program, tp_pack *frame, tp_lane_set lanes) {
    tp_lane_set live = tp_live_lanes(frame);
    tp_set_live_lanes(frame, lanes);
    tp_run(program, frame);
    tp_set_live_lanes(frame, live);
}
