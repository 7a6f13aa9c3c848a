/* The last round of an event: the modes of the points that stay in touch. */
#include "events/event.h"
#include "events/laws/forces.h"
#include "events/laws/modes.h"

#include <math.h>

/* A point that lifts off touches again this share of the skin further in, at the latest. */
static const double PARTING = 1.0 / 8;

static void put_mode(const tp_event *e, const tp_cluster_point *p, bool is_lone) {
    const tp_rigid_system *system = e->system;
    const tp_point_slots *slots = &system->points[p->index];
    tp_open_point(slots, e->lane);
    if (p->mode == TP_POINT_OPEN) {
        tp_let_part(e, p, PARTING);
        return;
    }
    *tp_at(e->lane, slots->offset.slot) = TP_UNWATCHED * tp_event_value(e, system->length);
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
    *tp_at(e->lane, slots->stop) = p->stop;
    for (int k = 0; slots->rows.rows == 3 && k < TP_SLIP_NUMBERS; k++)
        *tp_at(e->lane, slots->slip_before + k) = *tp_at(e->lane, slots->slip + k);
}

static bool is_seated(const tp_event *e) {
    const tp_cluster *c = &e->work->cluster;
    bool suits = c->columns == 3 && c->by_points.count >= 2 && c->by_points.weakest > 10 * TP_FIRM_SEAT;
    for (const tp_cluster_point *p = c->points; suits && p < c->points + c->n_points; p++)
        suits = e->system->points[p->index].may_be_seated && p->rows == e->system->points[p->index].rows.rows;
    return suits;
}

/* Whether the lanes can take all that touch: inner points, whose held rows are independent. Of those with two tangents,
 * one may slide, if it is a follower. */
static bool is_inner(const tp_event *e) {
    const tp_cluster *c = &e->work->cluster;
    bool suits = !c->by_points.count || c->by_points.weakest > 10 * TP_FIRM_SEAT;
    int turning = 0;
    for (const tp_cluster_point *p = c->points; suits && p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &e->system->points[p->index];
        if (p->mode == TP_POINT_OPEN) continue;
        bool slides = p->mode == TP_POINT_SLIDES;
        if (slides && slots->inner_rows == 3) turning += p->leader ? 1 : 2;
        suits = slots->inner_rows && (slides || p->mode == TP_POINT_STICKS) && p->rows == slots->rows.rows &&
                p->rank == (slides ? 1 : slots->inner_rows) - tp_first_row(p);
    }
    return suits && turning <= 1;
}

static void put_modes(const tp_event *e) {
    const tp_cluster *c = &e->work->cluster;
    if (is_inner(e)) {
        for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) put_mode(e, p, true);
        return;
    }
    int count = 0;
    for (int i = 0; i < c->n_points; i++) count += c->points[i].mode != TP_POINT_OPEN;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        put_mode(e, p,
                 count == 1 && e->system->points[p->index].may_be_lone &&
                     p->rows == e->system->points[p->index].rows.rows &&
                     (p->mode == TP_POINT_SLIDES || p->mode == TP_POINT_STICKS) && p->rank == tp_held_rows(p));
    if (count < 2 || !is_seated(e)) return;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        tp_set_mask(e->lane, e->system->points[p->index].seated, p->mode != TP_POINT_OPEN);
}

/* The points keep, for one time step, the forces that meet their laws at its end. */
static void take_time_step(tp_event *e) {
    const tp_rigid_system *system = e->system;
    tp_cluster *c = &e->work->cluster;
    double h = tp_time_step(system, e->lane);
    tp_list_step(e->work->problems, c, h, true);
    if (!tp_event_is_solved(e, tp_solve_step(e->work->problems, c, h, true))) return;
    /* The next round looks for an impact without a collision; at the start, an instant later. */
    bool jolts =
        tp_is_jolt(c, h, *tp_at(e->lane, system->scale)) && e->work->pace[e->lane.index].jolted_at != tp_event_time(e);
    double *until = tp_at(e->lane, system->until.slot),
           end = tp_event_time(e) + (jolts ? tp_event_tolerance(e) * h : h);
    *until = *until > 0 ? tp_least(*until, end) : end;
    if (jolts && !tp_is_first_event(e)) e->work->pending |= tp_event_bit(e);
    if (jolts) tp_clear_impulses(c);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &system->points[p->index];
        double slip = 0;
        for (int k = 1; k < p->rows; k++) slip += fabs(tp_rate_after(c, p, k, c->x) + h * p->bias[k]);
        tp_open_point(slots, e->lane);
        tp_set_mask(e->lane, slots->bears, p->impulse[0] > 0);
        tp_set_mask(e->lane, slots->sticks, p->impulse[0] > 0 && p->rows > 1 && slip <= c->still);
        *tp_at(e->lane, slots->offset.slot) = TP_UNWATCHED * tp_event_value(e, system->length);
        for (int k = 0; k < 3; k++) {
            *tp_at(e->lane, slots->results + k) = p->impulse[k] / h;
            *tp_at(e->lane, slots->slopes + k) = 0;
        }
    }
}

/* In `forces` there is no time to step: a time step only tells why there is no answer. */
static void explain_instant(tp_event *e, double scale) {
    tp_cluster *c = &e->work->cluster;
    if (!tp_event_is_solved(e, tp_jolt(e->work->problems, c, TP_JOLT_STEP * tp_time_step(e->system, e->lane), scale)))
        return;
    tp_fail_event(e,
                  tp_dot_product(c->size, c->x, c->x) > 0 ? e->system->reasons.no_forces : e->system->reasons.unsolved);
}

void tp_give_modes(tp_event *e) {
    tp_rigid_work *work = e->work;
    tp_cluster *c = &work->cluster;
    double scale = *tp_at(e->lane, e->system->scale), residual = NAN;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &e->system->points[p->index];
        double slip = sqrt(p->rate[1] * p->rate[1] + p->rate[2] * p->rate[2]);
        p->from_rest =
            *tp_at(e->lane, slots->mode) == TP_POINT_STICKS || (p->rows > 1 && slip <= TP_STANDSTILL * c->still);
        p->slow = TP_STANDSTILL * c->still;
        p->stop = p->from_rest ? TP_PAST_STOP : TP_BEFORE_STOP;
        for (int k = 0; tp_holds(e->lane, slots->bears) && k < p->rows; k++)
            p->force_before[k] = *tp_at(e->lane, slots->results + k);
        p->restitution = *tp_at(e->lane, tp_contact_of(e, p)->restitution);
    }
    if (!(work->stepping & tp_event_bit(e))) residual = tp_choose_modes(work->problems, c, scale);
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
