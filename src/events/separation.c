/* The first round of an event. Overlap is undone by the least displacement, which changes no velocity. */
#include "events/event.h"
#include "events/features.h"

/* Overlap of this share of the length is no error of a step. */
static const double DEEP = 0.05;
/* While overlap is undone, the points within so many times of it take part. */
static const double OVERLAP_REACH = 8;
enum { MOST_PROJECTIONS = 24 };

static void undo_overlap(tp_event *e) {
    tp_cluster *c = &e->work->cluster;
    const tp_event_reasons *r = &e->system->reasons;
    double band = tp_event_value(e, e->system->band), depth = 0;
    for (int i = 0; i < c->n_points; i++) depth = tp_most(depth, -c->points[i].gap);
    if (depth <= band) return;
    if (!tp_is_first_event(e) && depth > DEEP * tp_event_value(e, e->system->length)) {
        tp_fail_event(e, r->overlaps);
    } else if (!tp_open_gaps(e->work->problems, c, band / 2)) {
        tp_fail_event(e, tp_is_first_event(e) ? r->starts_tight : e->system->is_driven ? r->crushed : r->unsolved);
    } else {
        tp_put_motion(e->work, e->lane, c->x, e->system->shift);
        tp_set_mask(e->lane, e->system->moves, true);
        *tp_at(e->lane, e->system->reach.slot) = tp_most(tp_event_value(e, e->system->reach), OVERLAP_REACH * depth);
    }
}

static void relist(tp_event *e, tp_lane_set lanes) {
    tp_relisting found = tp_relist_features(e->work->features, e->lane.frame, lanes, true);
    const tp_event_reasons *r = &e->system->reasons;
    TP_EACH_LANE (index, found.deep | found.no_room) {
        e->lane.index = index;
        tp_fail_event(e, !(found.deep & tp_event_bit(e)) ? r->no_room
                         : tp_is_first_event(e)          ? r->starts_deep
                                                         : r->overlaps);
    }
}

/* Lists the points that touch, and gives the lanes in which some overlap. */
static tp_lane_set survey(tp_event *e) {
    const tp_rigid_system *system = e->system;
    tp_pack *frame = e->lane.frame;
    tp_lane_set overlapping = 0;
    tp_run(system->survey, frame);
    if (!tp_list_points(e->work, frame, e->lanes, true)) return 0;
    tp_run(system->measure, frame);
    tp_run(system->examine, frame);
    for (const tp_listed_point *p = e->work->listed; p < e->work->listed + e->work->n_listed; p++)
        TP_EACH_LANE (index, p->lanes)
            if (frame[system->points[p->index].gap].lane[index] < -frame[system->band.slot].lane[index])
                overlapping |= tp_lane_bit(index);
    return system->is_instant ? 0 : overlapping;
}

void tp_separate(tp_event *e) {
    tp_lane_set moved = 0;
    for (int round = 0;; round++) {
        tp_lane_set overlapping = survey(e);
        if (!overlapping) break;
        TP_EACH_LANE (index, round == MOST_PROJECTIONS ? overlapping : 0) {
            e->lane.index = index;
            tp_fail_event(e, tp_is_first_event(e) ? e->system->reasons.starts_tight : e->system->reasons.unsolved);
        }
        tp_for_clusters(e, overlapping, undo_overlap);
        tp_run(e->system->move, e->lane.frame);
        if (e->work->features) relist(e, overlapping & e->lanes);
        moved |= overlapping;
    }
    TP_EACH_LANE (index, moved) e->lane.frame[e->system->reach.slot].lane[index] = 0;
    if (moved) survey(e);
}
