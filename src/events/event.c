/* What happens at an event, in three rounds over the lanes that have one: overlap is undone; impacts change the
 * velocities; and the points that stay in touch get their modes. */
#include "events/event.h"

#include <math.h>

/* A speed or an acceleration counts as none at this share of the tolerance times the scene's; with the tolerance taken
 * between the other two numbers. */
static const double NONE = 0.1, FINEST = 1e-10, COARSEST = 1e-6;
/* Without forces, the scene's acceleration is this share of what would stop it within its length. */
static const double LEAST_ACCELERATION = 1e-4;

void tp_fail_event(tp_event *e, int reason) {
    const tp_build *build = e->system->scene->build;
    e->lanes &= ~tp_event_bit(e);
    e->work->pending &= ~tp_event_bit(e);
    tp_set_mask(e->lane, e->system->moves, false);
    if (build->plan->analysis.stop_on_jam && build->reasons[reason].outcome == TP_ROW_JAMMED) {
        *tp_at(e->lane, e->system->jammed.slot) = 1;
        tp_set_mask(e->lane, e->system->ode->unsettled, false);
        return;
    }
    e->instant->failed |= tp_event_bit(e);
    e->instant->reason[e->lane.index] = reason;
}

bool tp_event_is_solved(tp_event *e, tp_cone_verdict verdict) {
    const tp_event_reasons *r = &e->system->reasons;
    if (verdict != TP_CONE_SOLVED)
        tp_fail_event(e, verdict == TP_CONE_CRUSHED      ? r->crushed
                         : verdict == TP_CONE_UNSOLVED   ? r->unsolved
                         : verdict == TP_CONE_NOT_FINITE ? r->not_finite
                                                         : r->locked);
    return verdict == TP_CONE_SOLVED;
}

void tp_for_clusters(tp_event *e, tp_lane_set lanes, void (*attend)(tp_event *e)) {
    TP_EACH_LANE (index, lanes & e->lanes) {
        e->lane.index = index;
        e->work->problems->problem.tolerance = tp_most(tp_least(tp_event_tolerance(e), 1e-8), FINEST);
        if (!tp_begin_clusters(e->work, e->lane)) tp_fail_event(e, e->system->reasons.too_many);
        while (e->lanes & tp_event_bit(e) && tp_next_cluster(e->work, e->lane, true)) {
            tp_cluster *c = &e->work->cluster;
            for (int i = 0; i < c->n_points; i++)
                c->points[i].gap = *tp_at(e->lane, e->system->points[c->points[i].index].gap);
            attend(e);
        }
    }
}

void tp_open_point(const tp_point_slots *point, tp_lane lane) {
    const tp_register masks[] = {point->listed, point->lone,    point->seated,
                                 point->bears,  point->watched, point->sticks};
    for (int i = 0; i < TP_COUNT(masks); i++) tp_set_mask(lane, masks[i], false);
    *tp_at(lane, point->offset.slot) = 0;
}

void tp_let_part(const tp_event *e, const tp_cluster_point *p, double share) {
    *tp_at(e->lane, e->system->points[p->index].offset.slot) =
        tp_most(share * tp_event_value(e, e->system->skin) - p->gap, 0);
}

static double acceleration_of(const tp_rigid_system *system, tp_lane lane) {
    double speed = *tp_at(lane, system->speed.slot);
    return *tp_at(lane, system->acceleration.slot) +
           LEAST_ACCELERATION * speed * speed / *tp_at(lane, system->length.slot);
}

double tp_time_step(const tp_rigid_system *system, tp_lane lane) {
    double speed = *tp_at(lane, system->present_speed), length = *tp_at(lane, system->length.slot);
    double acceleration = tp_most(*tp_at(lane, system->scale), speed * speed / length);
    return sqrt(2 * *tp_at(lane, system->ode->tolerance_slot) * length / acceleration);
}

static void set_scales(tp_event *e) {
    const tp_rigid_system *system = e->system;
    double scale = acceleration_of(system, e->lane),
           share = NONE * tp_most(tp_least(tp_event_tolerance(e), COARSEST), FINEST);
    double *speed = tp_at(e->lane, system->speed.slot);
    *speed = tp_most(*speed, sqrt(tp_event_value(e, system->acceleration) * tp_event_value(e, system->length)));
    for (const tp_listed_point *p = e->work->listed; p < e->work->listed + e->work->n_listed; p++)
        if (p->lanes & tp_event_bit(e))
            scale = tp_most(scale, fabs(*tp_at(e->lane, system->points[p->index].rows.bias)));
    *tp_at(e->lane, system->scale) = scale;
    *tp_at(e->lane, system->slack) = share * scale;
    *tp_at(e->lane, system->still.slot) = share * *speed;
}

static void list_problem(void *context, tp_lcp problem) {
    const tp_event *e = context;
    e->feed->problem(e->feed->context, e->feed->rows[e->lane.index], (int64_t)tp_event_value(e, e->system->ode->steps),
                     problem.n, problem.m, problem.q);
}

/* Points that no longer touch lose their modes. */
static void open_the_rest(const tp_event *e) {
    const tp_rigid_system *system = e->system;
    for (const tp_point_slots *point = system->points; point < system->points + system->scene->n_points; point++) {
        tp_lane_set acting = system->ode->kernels->lanes_not_zero(e->lane.frame + point->offset.slot) |
                             tp_lanes_with(e->work, e->lane.frame, point->watched);
        TP_EACH_LANE (index, acting & e->lanes & ~tp_lanes_with(e->work, e->lane.frame, point->listed))
            tp_open_point(point, (tp_lane){e->lane.frame, index});
    }
}

static void sum_up(const tp_event *e, tp_lane_set lanes) {
    const tp_rigid_system *system = e->system;
    tp_lane_set listed = 0, lone = 0;
    for (const tp_point_slots *point = system->points; point < system->points + system->scene->n_points; point++) {
        listed |= tp_lanes_with(e->work, e->lane.frame, point->listed);
        if (point->may_be_lone || point->inner_rows) lone |= tp_lanes_with(e->work, e->lane.frame, point->lone);
        if (point->may_be_seated) lone |= tp_lanes_with(e->work, e->lane.frame, point->seated);
    }
    TP_EACH_LANE (index, lanes) {
        tp_lane lane = {e->lane.frame, index};
        tp_set_mask(lane, system->decides, false);
        tp_set_mask(lane, system->is_struck, false);
        tp_set_mask(lane, system->has_listed, (listed & e->lanes) >> index & 1);
        tp_set_mask(lane, system->has_lone, (lone & e->lanes) >> index & 1);
    }
}

void tp_take_events(tp_rigid_work *work, tp_feed *feed, tp_lane_set lanes, tp_instant *instant) {
    const tp_rigid_system *system = work->system;
    tp_pack *frame = feed->frame;
    tp_event e = {work, system, feed, instant, lanes, {frame, 0}};
    work->problems->list = feed->problem ? list_problem : NULL;
    work->problems->context = &e;
    work->pending &= ~lanes;
    TP_EACH_LANE (index, lanes) {
        const tp_register masks[] = {system->decides, system->has_listed, system->ode->unsettled};
        for (int i = 0; i < TP_COUNT(masks); i++) tp_set_mask((tp_lane){frame, index}, masks[i], true);
    }
    tp_separate(&e);
    open_the_rest(&e);
    TP_EACH_LANE (index, e.lanes) {
        e.lane.index = index;
        set_scales(&e);
        if (work->jolting & tp_event_bit(&e)) work->pace[index].jolted_at = tp_event_time(&e);
    }
    if (work->n_listed) {
        tp_for_clusters(&e, lanes, tp_change_velocities);
        if (system->strike[0]) tp_run(system->strike[0], frame);
        tp_run(system->move, frame);
        if (system->strike[1]) tp_run(system->strike[1], frame);
    }
    tp_lane_set touching = tp_list_points(work, frame, e.lanes, true);
    if (touching) tp_run(system->measure, frame);
    tp_for_clusters(&e, touching, tp_give_modes);
    sum_up(&e, lanes);
    work->jolting = (work->jolting & ~lanes) | (work->pending & e.lanes);
    work->fresh &= ~lanes;
    work->problems->context = NULL;
}
