/* One number for each of the rows that are computed together. Every instruction set uses the same layout. */
#pragma once

#include <stdint.h>

#define TP_LANES 32

/* A truth value in a pack is a mask: all bits set, or none. */
typedef union tp_pack {
    _Alignas(64) double lane[TP_LANES];
    int64_t bits[TP_LANES];
} tp_pack;

/* A set of lanes, a bit each. */
typedef uint32_t tp_lane_set;
#define TP_ALL_LANES ((tp_lane_set)(((uint64_t)1 << TP_LANES) - 1))

/* Runs its statement with `int name` set to each lane of `set`, lowest first. */
#define TP_EACH_LANE(name, set)                                                                                        \
    for (int64_t name##_left = (set), (name) = 0; name##_left && ((name) = __builtin_ctzll(name##_left), 1);           \
         name##_left &= name##_left - 1)
