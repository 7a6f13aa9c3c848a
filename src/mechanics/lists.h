/* One thread's lists of near features: one for each group in each lane, kept in the slots of a frame. */
#pragma once

#include "geometry/near_list.h"
#include "mechanics/groups.h"

typedef struct tp_lists tp_lists;

tp_lists *tp_lists_create(const tp_groups *groups, tp_arena *arena); /* NULL without memory */
void tp_lists_destroy(tp_lists *lists);

/* Empties the lists of a lane that holds a new row, and makes its solids. False without memory. */
bool tp_lists_start(tp_lists *lists, const tp_pack *frame, int64_t lane);

/* Of two rows that change lanes, and have been lent nothing. */
void tp_lists_exchange(tp_lists *lists, int a, int b);

/* Has a lane's only group take these solids and regions, which are another scene's, as its sides. */
void tp_lists_lend(tp_lists *lists, int64_t lane, const tp_side side[2]);

/* A group in one lane, at the pose that `measure` has left in a frame. */
typedef struct tp_lane_group {
    const tp_group *group;
    tp_near_list *list;
    tp_side side[2];
    tp_motion a_to_b;
} tp_lane_group;

tp_near_list *tp_list_in_lane(tp_lists *lists, int group, int64_t row);
/* The row is in lane `row` of the thread, and its state in lane `lane` of the frame. */
tp_lane_group tp_group_in_lane(tp_lists *lists, int group, int64_t row, const tp_pack *frame, int64_t lane);
tp_listing tp_renew_group(tp_lists *lists, const tp_lane_group *g, bool afresh, double travel);
/* Copies the slots that have changed to the frame, and gives whether any had. */
bool tp_store_list(const tp_lane_group *g, tp_pack *frame, int64_t lane);
/* Finds the sides' nearest points for the witness. */
void tp_store_witness(const tp_lane_group *g, tp_pack *frame, int64_t lane);
