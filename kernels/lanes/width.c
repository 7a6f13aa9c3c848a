#include "kernels/lanes/lanes.h"

_Static_assert(TP_LANES % TP_WIDTH == 0, "a pack is a whole number of registers");
_Static_assert(sizeof(tp_lane_set) * 8 >= TP_LANES, "a lane set has a bit for each lane");
