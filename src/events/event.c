/* What happens at an event, in three rounds over the lanes that have one: overlap is undone; impacts change the
 * velocities; and the points that stay in touch get their modes. */
#include "events/features.h"
#include "events/laws/forces.h"
#include "events/laws/modes.h"

#include <math.h>
#include <string.h>

/* A speed or an acceleration counts as none at this share of the tolerance times the scene's; with the tolerance taken
 * between the other two numbers. */
static const double NONE = 0.1, FINEST = 1e-10, COARSEST = 1e-6;
/* A slip stops within `still` of 0; so many times that is a standstill. */
static const double STANDSTILL = 4;
/* The error of a speed in an impact, in tolerances. */
static const double IMPACT_ERROR = 0.2;
/* A point that has just parted is touched again this share of the skin further in; or the second, if it bounced. */
static const double PARTING = 1.0 / 8, BOUNCING = 1.0 / 128;
/* Without forces, the scene's acceleration is this share of what would stop it within its length. */
static const double LEAST_ACCELERATION = 1e-4;
/* Overlap of this share of the length is no error of a step. */
static const double DEEP = 0.05;
/* While overlap is undone, the points within so many times of it take part. */
static const double OVERLAP_REACH = 8;
enum { MOST_PROJECTIONS = 24 };
/* The share of a time step whose loads set off an impact without a collision. */
static const double JOLT_STEP = 1e-2;

typedef struct event {
    tp_rigid_work *work;
    const tp_rigid_system *system;
    tp_feed *feed;
    tp_instant *instant;
    tp_lane_set lanes; /* that go on */
    tp_lane lane;      /* in hand */
} event;

static double value(const event *e, tp_register of) { return *tp_at(e->lane, of.slot); }
static tp_lane_set bit_of(const event *e) { return tp_lane_bit(e->lane.index); }
static double tolerance_of(const event *e) { return *tp_at(e->lane, e->system->ode->tolerance_slot); }
static double now_of(const event *e) { return value(e, e->system->ode->end); }
static bool is_first(const event *e) { return e->work->fresh & bit_of(e); }

static const tp_contact_slots *contact_of(const event *e, const tp_cluster_point *p) {
    return &e->system->contacts[e->system->scene->points[p->index].contact];
}

/* With `on_jam: stop`, a jam ends the row normally, in its present state. */
static void fail(event *e, int reason) {
    const tp_build *build = e->system->scene->build;
    e->lanes &= ~bit_of(e);
    e->work->pending &= ~bit_of(e);
    tp_set_mask(e->lane, e->system->moves, false);
    if (build->plan->analysis.stop_on_jam && build->reasons[reason].outcome == TP_ROW_JAMMED) {
        *tp_at(e->lane, e->system->jammed.slot) = 1;
        tp_set_mask(e->lane, e->system->ode->unsettled, false);
        return;
    }
    e->instant->failed |= bit_of(e);
    e->instant->reason[e->lane.index] = reason;
}

static bool is_solved(event *e, tp_cone_verdict verdict) {
    const tp_event_reasons *r = &e->system->reasons;
    if (verdict != TP_CONE_SOLVED)
        fail(e, verdict == TP_CONE_CRUSHED      ? r->crushed
                : verdict == TP_CONE_UNSOLVED   ? r->unsolved
                : verdict == TP_CONE_NOT_FINITE ? r->not_finite
                                                : r->locked);
    return verdict == TP_CONE_SOLVED;
}

/* Runs `attend` on each cluster of the listed points in these lanes. */
static void for_clusters(event *e, tp_lane_set lanes, void (*attend)(event *e)) {
    TP_EACH_LANE (index, lanes & e->lanes) {
        e->lane.index = index;
        e->work->problems->problem.tolerance = tp_most(tp_least(tolerance_of(e), 1e-8), FINEST);
        if (!tp_begin_clusters(e->work, e->lane)) fail(e, e->system->reasons.too_many);
        while (e->lanes & bit_of(e) && tp_next_cluster(e->work, e->lane, true)) {
            tp_cluster *c = &e->work->cluster;
            for (int i = 0; i < c->n_points; i++)
                c->points[i].gap = *tp_at(e->lane, e->system->points[c->points[i].index].gap);
            attend(e);
        }
    }
}

/* Overlap. */

static void undo_overlap(event *e) {
    tp_cluster *c = &e->work->cluster;
    const tp_event_reasons *r = &e->system->reasons;
    double band = value(e, e->system->band), depth = 0;
    for (int i = 0; i < c->n_points; i++) depth = tp_most(depth, -c->points[i].gap);
    if (depth <= band) return;
    if (!is_first(e) && depth > DEEP * value(e, e->system->length)) {
        fail(e, r->overlaps);
    } else if (!tp_open_gaps(e->work->problems, c, band / 2)) {
        fail(e, is_first(e) ? r->starts_tight : e->system->is_driven ? r->crushed : r->unsolved);
    } else {
        tp_put_motion(e->work, e->lane, c->x, e->system->shift);
        tp_set_mask(e->lane, e->system->moves, true);
        *tp_at(e->lane, e->system->reach.slot) = tp_most(value(e, e->system->reach), OVERLAP_REACH * depth);
    }
}

static void relist(event *e, tp_lane_set lanes) {
    tp_relisting found = tp_relist_features(e->work->features, e->lane.frame, lanes, true);
    const tp_event_reasons *r = &e->system->reasons;
    TP_EACH_LANE (index, found.deep | found.no_room) {
        e->lane.index = index;
        fail(e, !(found.deep & bit_of(e)) ? r->no_room : is_first(e) ? r->starts_deep : r->overlaps);
    }
}

/* Lists the points that touch, and gives the lanes in which some overlap. */
static tp_lane_set survey(event *e) {
    const tp_rigid_system *system = e->system;
    tp_pack *frame = e->lane.frame;
    tp_lane_set overlapping = 0;
    tp_run(system->survey, frame);
    if (!tp_list_points(e->work, frame, e->lanes)) return 0;
    tp_run(system->measure, frame);
    tp_run(system->examine, frame);
    for (const tp_listed_point *p = e->work->listed; p < e->work->listed + e->work->n_listed; p++)
        TP_EACH_LANE (index, p->lanes)
            if (frame[system->points[p->index].gap].lane[index] < -frame[system->band.slot].lane[index])
                overlapping |= tp_lane_bit(index);
    return system->is_instant ? 0 : overlapping;
}

static void separate(event *e) {
    tp_lane_set moved = 0;
    for (int round = 0;; round++) {
        tp_lane_set overlapping = survey(e);
        if (!overlapping) break;
        TP_EACH_LANE (index, round == MOST_PROJECTIONS ? overlapping : 0) {
            e->lane.index = index;
            fail(e, is_first(e) ? e->system->reasons.starts_tight : e->system->reasons.unsolved);
        }
        for_clusters(e, overlapping, undo_overlap);
        tp_run(e->system->move, e->lane.frame);
        if (e->work->features) relist(e, overlapping & e->lanes);
        moved |= overlapping;
    }
    TP_EACH_LANE (index, moved) e->lane.frame[e->system->reach.slot].lane[index] = 0;
    if (moved) survey(e);
}

/* Impacts. */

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

static void set_scales(event *e) {
    const tp_rigid_system *system = e->system;
    double scale = acceleration_of(system, e->lane),
           share = NONE * tp_most(tp_least(tolerance_of(e), COARSEST), FINEST);
    double *speed = tp_at(e->lane, system->speed.slot);
    *speed = tp_most(*speed, sqrt(value(e, system->acceleration) * value(e, system->length)));
    for (const tp_listed_point *p = e->work->listed; p < e->work->listed + e->work->n_listed; p++)
        if (p->lanes & bit_of(e)) scale = tp_most(scale, fabs(*tp_at(e->lane, system->points[p->index].rows.bias)));
    *tp_at(e->lane, system->scale) = scale;
    *tp_at(e->lane, system->slack) = share * scale;
    *tp_at(e->lane, system->still.slot) = share * *speed;
}

/* What a step's error may have left of a held row's speed. */
static double held_speed(const event *e) { return TP_DRIFT_SPEED / 2 * tolerance_of(e) * value(e, e->system->speed); }

/* Points whose stiffness is not all known count as equally stiff. */
static void take_laws(const event *e) {
    tp_cluster *c = &e->work->cluster;
    bool is_known = true;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &e->system->points[p->index];
        double pressing = tp_most(*tp_at(e->lane, slots->pressing), 0);
        p->slow = tp_most(STANDSTILL * c->still, sqrt(2 * pressing * value(e, e->system->skin)));
        if (tp_holds(e->lane, slots->bears)) p->slow = tp_most(p->slow, held_speed(e));
        if (e->work->stepping & bit_of(e)) p->slow = tp_most(p->slow, pressing * tp_time_step(e->system, e->lane));
        if (e->system->is_instant) p->slow = c->still + value(e, e->system->band);
        p->restitution = *tp_at(e->lane, contact_of(e, p)->restitution);
        p->exponent = *tp_at(e->lane, contact_of(e, p)->exponent);
        p->stiffness = *tp_at(e->lane, slots->stiffness);
        is_known &= p->stiffness > 0 && p->stiffness < INFINITY;
    }
    for (int i = 0; !is_known && i < c->n_points; i++) c->points[i].stiffness = 1, c->points[i].exponent = 1.5;
}

/* Gives the speed that an impulse must pass to count; or infinity if there was no impact. */
static double strike(event *e) {
    tp_rigid_work *work = e->work;
    tp_cluster *c = &work->cluster;
    double speed = value(e, e->system->speed);
    tp_impact_errors errors = {IMPACT_ERROR * tolerance_of(e) * speed, speed, sqrt(tolerance_of(e)) * speed};
    const tp_cluster_point *closing = NULL;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (p->rate[0] < -p->slow) closing = p;
    if (closing && e->system->is_instant)
        fail(e, e->system->reasons.closing[e->system->scene->points[closing->index].contact]);
    /* An impact at the start comes an instant later, so that the initial state is seen. */
    if (closing ? is_first(e) : !(work->jolting & bit_of(e))) return INFINITY;
    tp_cone_verdict verdict = closing ? tp_strike(work->problems, work->chain, c, errors)
                                      : tp_jolt(work->problems, c, JOLT_STEP * tp_time_step(e->system, e->lane),
                                                *tp_at(e->lane, e->system->scale));
    if (!is_solved(e, verdict)) return INFINITY;
    memcpy(work->x, c->x, (size_t)c->size * sizeof(double));
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows; k++) p->rate[k] = tp_rate_after(c, p, k, work->x);
    return errors.allowed;
}

static void count_impulse(const event *e, const tp_cluster_point *p, double least) {
    const tp_contact_slots *contact = contact_of(e, p);
    const tp_point_slots *slots = &e->system->points[p->index];
    if (!(p->impulse[0] * p->weight > least)) return;
    *tp_at(e->lane, contact->impulse.slot) += p->impulse[0];
    *tp_at(e->lane, contact->impacts.slot) += value(e, contact->struck_at) != now_of(e);
    *tp_at(e->lane, contact->struck_at.slot) = now_of(e);
    tp_set_mask(e->lane, e->system->is_struck, true);
    for (int k = 0; slots->impulses >= 0 && k < p->rows; k++)
        *tp_at(e->lane, slots->impulses + k) = fabs(p->impulse[k]) * p->weight > least ? p->impulse[k] : 0;
}

void tp_open_point(const tp_point_slots *point, tp_lane lane) {
    const tp_register masks[] = {point->listed, point->lone, point->bears, point->watched, point->sticks};
    for (int i = 0; i < TP_COUNT(masks); i++) tp_set_mask(lane, masks[i], false);
    *tp_at(lane, point->offset.slot) = 0;
}

static void let_part(const event *e, const tp_cluster_point *p, double share) {
    *tp_at(e->lane, e->system->points[p->index].offset.slot) = tp_most(share * value(e, e->system->skin) - p->gap, 0);
}

/* After the impact, if there is one, the points that are all but at rest are brought to rest. They alone stay listed.
 */
static void change_velocities(event *e) {
    tp_rigid_work *work = e->work;
    tp_cluster *c = &work->cluster;
    take_laws(e);
    memset(work->x, 0, (size_t)c->size * sizeof(double));
    double least = strike(e);
    if (!(e->lanes & bit_of(e))) return;
    bool any = false;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &e->system->points[p->index];
        bool was_held = tp_holds(e->lane, slots->sticks) || p->impulse[0] > 0;
        double slip = sqrt(p->rate[1] * p->rate[1] + p->rate[2] * p->rate[2]);
        bool sticks = p->rows > 1 && slip <= tp_most(STANDSTILL * c->still, was_held ? held_speed(e) : 0);
        p->mode = fabs(p->rate[0]) > p->slow ? TP_POINT_OPEN : sticks ? TP_POINT_STICKS : TP_POINT_SLIDES;
        *tp_at(e->lane, slots->mode) = p->mode;
        any |= p->mode != TP_POINT_OPEN;
        if (p->mode != TP_POINT_OPEN) continue;
        tp_open_point(slots, e->lane);
        let_part(e, p, BOUNCING);
    }
    if (any && !e->system->is_instant) {
        tp_hold_rows(c, -1);
        tp_cancel(c, TP_RATES, c->y);
        memcpy(c->x, c->y, (size_t)c->size * sizeof(double));
        tp_add_impulses_of(c, c->y);
        tp_turn_back(c, c->x);
        tp_add_scaled(c->size, 1, c->x, work->x);
    }
    for (int i = 0; i < c->n_points; i++) count_impulse(e, &c->points[i], least);
    tp_put_motion(work, e->lane, work->x, e->system->boost);
    tp_set_mask(e->lane, e->system->moves, true);
}

/* Modes. */

static void put_mode(const event *e, const tp_cluster_point *p, bool is_lone) {
    const tp_rigid_system *system = e->system;
    const tp_point_slots *slots = &system->points[p->index];
    tp_open_point(slots, e->lane);
    if (p->mode == TP_POINT_OPEN) {
        let_part(e, p, PARTING);
        return;
    }
    *tp_at(e->lane, slots->offset.slot) = TP_UNWATCHED * value(e, system->length);
    tp_set_mask(e->lane, is_lone ? slots->lone : slots->listed, true);
    tp_set_mask(e->lane, slots->watched, true);
    tp_set_mask(e->lane, slots->bears, tp_is_loaded(p->mode));
    tp_set_mask(e->lane, slots->sticks, tp_is_held(p->mode));
    *tp_at(e->lane, slots->mode) = p->mode;
    *tp_at(e->lane, slots->rows.rank) = p->rank;
    *tp_at(e->lane, slots->rest.slot) = p->gap;
    *tp_at(e->lane, slots->margin.slot) = p->margin;
    for (int k = 0; k < p->rows; k++) *tp_at(e->lane, slots->prestress + k) = p->prestress[k];
    tp_put_results(e->work, e->lane, p);
    *tp_at(e->lane, slots->lag_error) = 0;
    *tp_at(e->lane, slots->slip_before) = p->heading[0];
    for (int k = 0; slots->rows.rows == 3 && k < TP_SLIP_NUMBERS; k++)
        *tp_at(e->lane, slots->slip_before + k) = *tp_at(e->lane, slots->slip + k);
}

static void put_modes(const event *e) {
    const tp_cluster *c = &e->work->cluster;
    int count = 0;
    for (int i = 0; i < c->n_points; i++) count += c->points[i].mode != TP_POINT_OPEN;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        put_mode(e, p,
                 count == 1 && e->system->points[p->index].may_be_lone &&
                     p->rows == e->system->points[p->index].rows.rows &&
                     (p->mode == TP_POINT_SLIDES || p->mode == TP_POINT_STICKS) && p->rank == tp_held_rows(p));
}

/* The points keep, for one time step, the forces that meet their laws at its end. */
static void take_time_step(event *e) {
    const tp_rigid_system *system = e->system;
    tp_cluster *c = &e->work->cluster;
    double h = tp_time_step(system, e->lane);
    tp_list_step(e->work->problems, c, h, true);
    if (!is_solved(e, tp_solve_step(e->work->problems, c, h, true))) return;
    /* The next round looks for an impact without a collision; at the start, an instant later. */
    bool jolts =
        tp_is_jolt(c, h, *tp_at(e->lane, system->scale)) && e->work->pace[e->lane.index].jolted_at != now_of(e);
    double *until = tp_at(e->lane, system->until.slot), end = now_of(e) + (jolts ? tolerance_of(e) * h : h);
    *until = *until > 0 ? tp_least(*until, end) : end;
    if (jolts && !is_first(e)) e->work->pending |= bit_of(e);
    for (int i = 0; jolts && i < c->n_points; i++) memset(c->points[i].impulse, 0, sizeof c->points[i].impulse);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &system->points[p->index];
        double slip = 0;
        for (int k = 1; k < p->rows; k++) slip += fabs(tp_rate_after(c, p, k, c->x) + h * p->bias[k]);
        tp_open_point(slots, e->lane);
        tp_set_mask(e->lane, slots->bears, p->impulse[0] > 0);
        tp_set_mask(e->lane, slots->sticks, p->impulse[0] > 0 && p->rows > 1 && slip <= c->still);
        *tp_at(e->lane, slots->offset.slot) = TP_UNWATCHED * value(e, system->length);
        for (int k = 0; k < 3; k++) {
            *tp_at(e->lane, slots->results + k) = p->impulse[k] / h;
            *tp_at(e->lane, slots->slopes + k) = 0;
        }
    }
}

/* In `forces` there is no time to step: a time step only tells why there is no answer. */
static void explain_instant(event *e, double scale) {
    tp_cluster *c = &e->work->cluster;
    if (!is_solved(e, tp_jolt(e->work->problems, c, JOLT_STEP * tp_time_step(e->system, e->lane), scale))) return;
    fail(e, tp_dot_product(c->size, c->x, c->x) > 0 ? e->system->reasons.no_forces : e->system->reasons.unsolved);
}

static void choose_modes(event *e) {
    tp_rigid_work *work = e->work;
    tp_cluster *c = &work->cluster;
    double scale = *tp_at(e->lane, e->system->scale), residual = NAN;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &e->system->points[p->index];
        double slip = sqrt(p->rate[1] * p->rate[1] + p->rate[2] * p->rate[2]);
        p->from_rest =
            *tp_at(e->lane, slots->mode) == TP_POINT_STICKS || (p->rows > 1 && slip <= STANDSTILL * c->still);
        p->slow = STANDSTILL * c->still;
        p->stop = p->from_rest ? TP_PAST_STOP : TP_BEFORE_STOP;
        for (int k = 0; tp_holds(e->lane, slots->bears) && k < p->rows; k++)
            p->force_before[k] = *tp_at(e->lane, slots->results + k);
        p->restitution = *tp_at(e->lane, contact_of(e, p)->restitution);
    }
    if (!(work->stepping & bit_of(e))) residual = tp_choose_modes(work->problems, c, scale);
    double *worst = &e->feed->rows[e->lane.index]->residual;
    if (!isnan(residual)) {
        *worst = tp_most(*worst, residual);
        put_modes(e);
    } else if (e->system->is_instant) {
        explain_instant(e, scale);
    } else {
        take_time_step(e);
    }
}

static void list_problem(void *context, tp_lcp problem) {
    const event *e = context;
    e->feed->problem(e->feed->context, e->feed->rows[e->lane.index], (int64_t)value(e, e->system->ode->steps),
                     problem.n, problem.m, problem.q);
}

/* Points that no longer touch lose their modes. */
static void open_the_rest(const event *e) {
    const tp_rigid_system *system = e->system;
    for (const tp_point_slots *point = system->points; point < system->points + system->scene->n_points; point++) {
        tp_lane_set acting = system->ode->kernels->lanes_not_zero(e->lane.frame + point->offset.slot) |
                             tp_lanes_with(e->work, e->lane.frame, point->watched);
        TP_EACH_LANE (index, acting & e->lanes & ~tp_lanes_with(e->work, e->lane.frame, point->listed))
            tp_open_point(point, (tp_lane){e->lane.frame, index});
    }
}

static void sum_up(const event *e, tp_lane_set lanes) {
    const tp_rigid_system *system = e->system;
    tp_lane_set listed = 0, lone = 0;
    for (const tp_point_slots *point = system->points; point < system->points + system->scene->n_points; point++) {
        listed |= tp_lanes_with(e->work, e->lane.frame, point->listed);
        if (point->may_be_lone) lone |= tp_lanes_with(e->work, e->lane.frame, point->lone);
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
    event e = {work, system, feed, instant, lanes, {frame, 0}};
    work->problems->list = feed->problem ? list_problem : NULL;
    work->problems->context = &e;
    work->pending &= ~lanes;
    TP_EACH_LANE (index, lanes) {
        const tp_register masks[] = {system->decides, system->has_listed, system->ode->unsettled};
        for (int i = 0; i < TP_COUNT(masks); i++) tp_set_mask((tp_lane){frame, index}, masks[i], true);
    }
    separate(&e);
    open_the_rest(&e);
    TP_EACH_LANE (index, e.lanes) {
        e.lane.index = index;
        set_scales(&e);
        if (work->jolting & bit_of(&e)) work->pace[index].jolted_at = now_of(&e);
    }
    if (work->n_listed) {
        for_clusters(&e, lanes, change_velocities);
        if (system->strike[0]) tp_run(system->strike[0], frame);
        tp_run(system->move, frame);
        if (system->strike[1]) tp_run(system->strike[1], frame);
    }
    tp_lane_set touching = tp_list_points(work, frame, e.lanes);
    if (touching) tp_run(system->measure, frame);
    for_clusters(&e, touching, choose_modes);
    sum_up(&e, lanes);
    work->jolting = (work->jolting & ~lanes) | (work->pending & e.lanes);
    work->fresh &= ~lanes;
    work->problems->context = NULL;
}
