/* Keeps the slots of polygons, boxes and outlines filled. A compliant group is listed afresh at each pose, as an
 * analysis lists it at its start, so its forces depend on the pose alone. */
#include "equilibrium/system.h"
#include "mechanics/overlaps.h"

/* A point takes the memory of one whose marks differ by less than this share of the group's size. */
static const double SAME_POINT = 0.05;

tp_rest_work *tp_rest_work_create(const tp_equilibrium *of, tp_arena *arena) {
    tp_rest_work *work = TP_TAKE(arena, tp_rest_work, 1);
    if (!work) return NULL;
    work->of = of;
    if (!of->groups) return work;
    work->recalled = TP_TAKE(arena, double, of->scene->n_points *TP_POINT_MEMORY);
    if (of->slotting)
        tp_create_manifolds(work, arena);
    else
        work->lists = tp_lists_create(of->scene->groups, arena);
    return arena->failed ? NULL : work;
}

void tp_rest_work_destroy(tp_rest_work *work) {
    if (!work) return;
    tp_lists_destroy(work->lists);
    tp_destroy_manifolds(work);
}

tp_lane_set tp_start_features(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes) {
    tp_lane_set failed = work->slotter ? tp_start_manifolds(work, frame, lanes) : 0;
    TP_EACH_LANE (lane, work->lists ? lanes : 0)
        failed |= (tp_lane_set)!tp_lists_start(work->lists, frame, lane) << lane;
    TP_EACH_LANE (lane, failed) *tp_in_lane(frame, work->of->verdict, lane) = work->of->no_memory;
    return failed;
}

static tp_lane_set list_pairs(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_equilibrium *of = work->of;
    tp_lane_set failed = 0;
    tp_run(of->scene->groups->measure, frame);
    for (int index = 0; index < of->scene->groups->count; index++) {
        const tp_group_slots *slots = &of->groups[index];
        TP_EACH_LANE (lane, lanes & ~failed) {
            tp_lane_group g = tp_group_in_lane(work->lists, index, lane, frame, lane);
            double along = *tp_in_lane(frame, of->along, lane);
            double travel = along > 0 ? along * *tp_in_lane(frame, slots->motion, lane) : 0;
            tp_listing outcome = tp_renew_group(work->lists, &g, true, travel);
            tp_store_list(&g, frame, lane);
            *tp_in_lane(frame, slots->room, lane) = g.list->skin;
            if (outcome == TP_LISTED) continue;
            *tp_in_lane(frame, of->verdict, lane) =
                outcome == TP_LIST_IS_FULL ? slots->full_reason : slots->deep_reason;
            failed |= (tp_lane_set)1 << lane;
        }
    }
    return failed;
}

void tp_weigh_overlaps(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_groups *groups = work->of->scene->groups;
    bool is_measured = false;
    for (int index = 0; work->lists && index < groups->count; index++) {
        const tp_group *group = &groups->of[index];
        if (!group->overlaps) continue;
        if (!is_measured) tp_run(groups->measure, frame);
        is_measured = true;
        tp_lane_set used[TP_MOST_OVERLAP_SLOTS];
        for (int i = 0; i < group->n_slots; i++)
            used[i] = tp_nonzero_lanes(&frame[group->numbers_slot + i * group->slot_size + TP_SLOT_IS_USED]);
        TP_EACH_LANE (lane, lanes) {
            tp_lane_group g = tp_group_in_lane(work->lists, index, lane, frame, lane);
            tp_store_overlaps(&g, used, frame, lane);
        }
    }
}

/* The slot that held the point which is now in `slot`, or -1. */
static int forerunner(const tp_pack *marks, int n_slots, int slot, int64_t lane, double within) {
    const tp_pack *now = marks + (ptrdiff_t)2 * (1 + TP_MARKS) * slot;
    double least = within * within;
    int found = -1;
    for (int i = 0; i < n_slots && now->lane[lane] != 0; i++) {
        const tp_pack *before = marks + (ptrdiff_t)(2 * i + 1) * (1 + TP_MARKS);
        if (before->lane[lane] == 0) continue;
        double squared = 0;
        for (int k = 1; k <= TP_MARKS; k++) {
            double apart = now[k].lane[lane] - before[k].lane[lane];
            squared += apart * apart;
        }
        if (squared < least) least = squared, found = i;
    }
    return found;
}

/* `first` is the group's first point, or one that follows it. */
static void hand_on_memory(const tp_rest_work *work, tp_pack *frame, int index, int first, int64_t lane) {
    const tp_group *group = &work->of->scene->groups->of[index];
    const tp_group_slots *slots = &work->of->groups[index];
    tp_pack *memory = frame + work->of->memory + (ptrdiff_t)first * TP_POINT_MEMORY;
    double within = SAME_POINT * *tp_in_lane(frame, slots->size, lane);
    for (int i = 0; i < group->n_slots * TP_POINT_MEMORY; i++) work->recalled[i] = memory[i].lane[lane];
    for (int slot = 0; slot < group->n_slots; slot++) {
        int from = forerunner(frame + slots->marks, group->n_slots, slot, lane, within);
        for (int k = 0; k < TP_POINT_MEMORY; k++)
            memory[slot * TP_POINT_MEMORY + k].lane[lane] = from >= 0 ? work->recalled[from * TP_POINT_MEMORY + k]
                                                            : k == TP_CLEARANCE ? TP_UNSEEN
                                                                                : 0;
    }
}

tp_lane_set tp_find_features(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_equilibrium *of = work->of;
    if (!of->groups) return 0;
    tp_run(of->mark, frame);
    tp_lane_set failed = (of->slotting ? tp_find_manifolds : list_pairs)(work, frame, lanes);
    tp_run(of->mark, frame);
    for (int index = 0; index < of->scene->groups->count; index++)
        for (int i = 0; i < of->scene->n_points; i++) {
            const tp_scene_point *point = &of->scene->points[i];
            if ((point->follows ? point->leader : i) != of->scene->groups->of[index].first_point) continue;
            TP_EACH_LANE (lane, lanes & ~failed) hand_on_memory(work, frame, index, i, lane);
        }
    return failed;
}
