/* The part of the contact laws that plain code works out at each stage. */
#include "mechanics/overlaps.h"
#include "penalty/search.h"

void tp_refresh_overlaps(const void *data, void *lists, tp_pack *frame, tp_lane_set lanes, const int *rows) {
    const tp_search *search = data;
    bool is_measured = false;
    for (int index = 0; index < search->groups->count; index++) {
        const tp_group *group = &search->groups->of[index];
        tp_lane_set closed[TP_MOST_OVERLAP_SLOTS], any = 0;
        for (int i = 0; group->overlaps && i < group->n_slots; i++)
            any |= closed[i] = tp_flagged(search->ode, frame, search->points[group->first_point + i].closed_slot);
        TP_EACH_LANE (lane, any & lanes) {
            if (!is_measured) tp_run(search->groups->measure, frame);
            is_measured = true;
            tp_lane_group g = tp_group_in_lane(lists, index, rows ? rows[lane] : lane, frame, lane);
            tp_store_overlaps(&g, closed, frame, lane);
        }
    }
}
