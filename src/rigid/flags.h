/* What a step's `fill` can tell of a row. It leaves one number, the sum of 2^flag, so that a quiet step costs one look.
 */
#pragma once

#include "base/pack.h"

typedef enum tp_flag {
    TP_TOO_DEEP,    /* shapes overlap further than they can model */
    TP_STARTS_DEEP, /* or further than a row may start with; of what is searched */
    TP_TOO_FAST,    /* the step is too long for a point that could touch, or for a joint */
    TP_TOO_STIFF,   /* or for a user's force */
    TP_SUNK,        /* there is overlap for the projection to undo */
    TP_LEAVING,     /* a point is on its way out of overlap, which an impact elsewhere may stop */
    TP_REBOUNDS,
    TP_STRUCK, /* the step may hold an impact; raised only if the stepper watches for them */
    TP_FLAGS
} tp_flag;

static inline void tp_note_flags(double sum, int lane, tp_lane_set raised[TP_FLAGS]) {
    for (int flag = 0; flag < TP_FLAGS; flag++) raised[flag] |= (tp_lane_set)((int)sum >> flag & 1) << lane;
}
