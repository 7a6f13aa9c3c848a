/* The contact forces between events, and the projection that keeps closed points from drifting. */
#include "events/features.h"
#include "events/laws/forces.h"
#include "events/work.h"

#include <math.h>

void tp_put_results(const tp_rigid_work *work, tp_lane lane, const tp_cluster_point *p) {
    const tp_point_slots *slots = &work->system->points[p->index];
    double levels[2], numbers[TP_SLIP_NUMBERS] = {
                          p->heading[0], p->heading[1], p->along, [TP_SLIP_LOAD] = p->force[0],
                          [TP_STOP_SPEED] = p->forward > TP_UNDER_WAY * work->cluster.still ? TP_BEFORE_STOP : p->stop};
    tp_find_levels(&work->cluster, p, levels);
    for (int k = 0; k < TP_RESULTS; k++) *tp_at(lane, slots->results + k) = k < 3 ? p->force[k] : levels[k - 3];
    if (slots->rows.rows < 3) return;
    bool slides = p->mode == TP_POINT_SLIDES && p->rows == 3;
    if (slides) tp_find_slip_times(&work->cluster, p, &numbers[TP_SETTLING], &numbers[TP_STOPPING]);
    for (int k = 0; k < TP_SLIP_NUMBERS; k++) *tp_at(lane, slots->slip + k) = numbers[k];
    *tp_at(lane, slots->lag_error) =
        slides && p->lag > 0 ? fabs(p->heading[0] * p->rate[2] - p->heading[1] * p->rate[1]) : 0;
}

/* Gives the rank that the points had at the last event. */
static int take_modes(tp_rigid_work *work, tp_lane lane) {
    const tp_rigid_system *system = work->system;
    int rank = 0;
    for (tp_cluster_point *p = work->cluster.points; p < work->cluster.points + work->cluster.n_points; p++) {
        const tp_point_slots *slots = &system->points[p->index];
        p->mode = (tp_point_mode)*tp_at(lane, slots->mode);
        p->margin = *tp_at(lane, slots->margin.slot);
        p->gap = *tp_at(lane, slots->miss);
        p->stop = *tp_at(lane, slots->stop);
        for (int k = 0; k < p->rows; k++) p->prestress[k] = *tp_at(lane, slots->prestress + k);
        p->heading[0] = *tp_at(lane, slots->slip_before);
        rank += (int)*tp_at(lane, slots->rows.rank);
        if (p->rows < 3) continue;
        p->heading[1] = *tp_at(lane, slots->slip_before + 1);
        p->along = *tp_at(lane, slots->slip_before + TP_ALONG);
        p->force[0] = *tp_at(lane, slots->slip_before + TP_SLIP_LOAD);
        p->lag = tp_lag_for(*tp_at(lane, system->ode->step.slot), *tp_at(lane, slots->slip_before + TP_SETTLING),
                            *tp_at(lane, slots->slip_before + TP_STOPPING));
    }
    return rank;
}

static void project_cluster(tp_rigid_work *work, tp_lane lane) {
    const tp_rigid_system *system = work->system;
    tp_cluster *c = &work->cluster;
    tp_hold_rows(c, take_modes(work, lane));
    bool is_stale = tp_rank_is_stale(c) ||
                    (c->by_points.weakest < TP_FIRM_SEAT && tp_holds(lane, system->points[c->points->index].seated));
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        is_stale |= !tp_is_loaded(p->mode) && p->gap > *tp_at(lane, system->band.slot);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (p->mode == TP_POINT_SLIDES && p->rows == 3 && p->stop < 0) work->creeping |= tp_lane_bit(lane.index);
    if (is_stale) work->stale |= tp_lane_bit(lane.index);
    for (tp_order order = TP_GAPS; order <= TP_RATES; order++) {
        tp_cancel(c, order, work->x);
        tp_turn_back(c, work->x);
        tp_put_motion(work, lane, work->x, order == TP_GAPS ? system->shift : system->boost);
    }
}

/* A stage without forces has its step refused; elsewhere the nearest ones serve. */
static void solve_cluster(tp_rigid_work *work, tp_lane lane, bool is_stage) {
    tp_cluster *c = &work->cluster;
    tp_hold_rows(c, take_modes(work, lane));
    tp_balance balance = tp_find_forces(c);
    bool verges = false, lags = false;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        verges |= p->mode == TP_POINT_VERGES;
        lags |= p->mode == TP_POINT_SLIDES && p->lag > 0;
    }
    /* Beyond the most that points on the verge can carry, their directions have no solution: that is an event. */
    bool gives_way = balance == TP_UNSETTLED && verges;
    bool fails = balance == TP_SINGULAR || (balance == TP_UNSETTLED && lags && !verges && is_stage);
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (fails) p->force[0] = NAN;
        tp_put_results(work, lane, p);
        if (gives_way) *tp_at(lane, work->system->points[p->index].results + TP_GRIP_LEVEL) = -1;
    }
}

/* `measure` has run, like the one after next. */
static void find_contact_forces(tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes, bool is_stage) {
    const tp_rigid_system *system = work->system;
    tp_lane_set lone = lanes & tp_lanes_with(work, frame, system->has_lone);
    if (lone) tp_run(system->lone, frame);
    lanes = tp_list_points(work, frame, lanes & tp_lanes_with(work, frame, system->has_listed), false);
    TP_EACH_LANE (index, lanes) {
        tp_lane lane = {frame, index};
        tp_begin_clusters(work, lane);
        while (tp_next_cluster(work, lane, false)) solve_cluster(work, lane, is_stage);
    }
}

static void respond(void *context, tp_pack *frame, tp_lane_set lanes) {
    tp_rigid_work *work = context;
    tp_run(work->system->measure, frame);
    find_contact_forces(work, frame, lanes, false);
}

static void find_forces(tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes, bool is_stage) {
    const tp_ode *ode = work->system->ode;
    tp_lane_set sliding = lanes & tp_sliding_lanes(ode, frame);
    if (sliding) {
        tp_gauge_mixes(ode, frame, sliding, respond, work);
        tp_run(work->system->measure, frame);
    }
    find_contact_forces(work, frame, lanes, is_stage);
}

void tp_refresh_forces(const void *system, void *memory, tp_pack *frame, tp_lane_set lanes, const int *rows) {
    (void)system;
    tp_rigid_work *work = memory;
    find_forces(work, frame, lanes, !rows);
    if (rows && work->features) tp_find_witnesses(work->features, frame, lanes, rows);
}

/* Whether some lane has forces that are found here. */
static bool any_forces(const tp_rigid_work *work, const tp_pack *frame, tp_lane_set lanes) {
    return lanes & (tp_lanes_with(work, frame, work->system->has_lone) |
                    tp_lanes_with(work, frame, work->system->has_listed) | tp_sliding_lanes(work->system->ode, frame));
}

static void find_slopes(tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes, const tp_program *nudge) {
    tp_keep_mixes(work->system->ode, frame);
    tp_run(nudge, frame);
    tp_run(work->system->measure, frame);
    find_forces(work, frame, lanes, false);
    tp_run(work->system->back, frame);
    tp_difference_mixes(work->system->ode, frame, frame + work->system->per_length);
}

void tp_differentiate_forces(const void *system, void *work, tp_pack *frame, tp_lane_set lanes) {
    if (any_forces(work, frame, lanes)) find_slopes(work, frame, lanes, ((const tp_rigid_system *)system)->tweak);
}

/* Brings the closed points back to their gaps, and to rest. */
static void project(tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_rigid_system *system = work->system;
    tp_run(system->measure, frame);
    TP_EACH_LANE (index, tp_list_points(work, frame, lanes & tp_lanes_with(work, frame, system->has_listed), true)) {
        tp_lane lane = {frame, index};
        tp_begin_clusters(work, lane);
        while (tp_next_cluster(work, lane, false)) project_cluster(work, lane);
    }
    tp_run(system->correct, frame);
    tp_run(system->move, frame);
}

void tp_conclude_forces(const void *data, void *memory, tp_pack *frame, tp_lane_set lanes, const int *rows) {
    const tp_rigid_system *system = data;
    tp_rigid_work *work = memory;
    if (!rows) work->stale = work->creeping = 0;
    if (any_forces(work, frame, lanes)) {
        if (!rows) project(work, frame, lanes);
        tp_run(system->measure, frame);
        find_forces(work, frame, lanes, !rows);
        find_slopes(work, frame, lanes, system->nudge);
    }
    if (work->features) tp_find_witnesses(work->features, frame, lanes, rows);
}
