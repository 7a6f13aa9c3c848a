/* The second round of an event: impacts. */
#include "events/event.h"

#include <math.h>
#include <string.h>

/* The error of a speed in an impact, in tolerances. */
static const double IMPACT_ERROR = 0.2;
/* The impulses of a piece of its path are noise below this share of that. */
static const double PIECE_NOISE = 1e-2;
/* A point that has bounced touches again this share of the skin further in, at the latest. */
static const double BOUNCING = 1.0 / 128;

/* The most slip that counts as tied to a point's closing speed, over that speed. */
static const double TIED_SLIP = 8;

/* What a step's error may have left of a held row's speed. */
static double held_speed(const tp_event *e) {
    return TP_DRIFT_SPEED / 2.0 * tp_event_tolerance(e) * tp_event_value(e, e->system->speed);
}

/* Points whose stiffness is not all known count as equally stiff. One without restitution does not yield, as that of a
 * joint's friction does not, and so needs none. */
static void take_laws(const tp_event *e) {
    tp_cluster *c = &e->work->cluster;
    bool is_known = true;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &e->system->points[p->index];
        double pressing = tp_most(*tp_at(e->lane, slots->pressing), 0);
        p->slow = tp_most(TP_STANDSTILL * c->still, sqrt(2 * pressing * tp_event_value(e, e->system->skin)));
        if (tp_holds(e->lane, slots->bears)) p->slow = tp_most(p->slow, held_speed(e));
        if (e->work->stepping & tp_event_bit(e))
            p->slow = tp_most(p->slow, pressing * tp_time_step(e->system, e->lane));
        if (e->system->is_instant) p->slow = c->still + tp_event_value(e, e->system->band);
        const tp_contact_slots *contact = tp_contact_of(e, p);
        p->restitution = *tp_at(e->lane, contact->restitution);
        p->damping.factor = p->restitution > 0 ? *tp_at(e->lane, contact->damping[0]) : 0;
        p->damping.floor = *tp_at(e->lane, contact->damping[1]);
        p->damping.rise = *tp_at(e->lane, contact->damping[2]);
        p->inverse_mass = *tp_at(e->lane, slots->inverse_mass);
        p->exponent = *tp_at(e->lane, contact->exponent);
        p->stiffness = *tp_at(e->lane, slots->stiffness);
        if (p->stiffness > 0 && p->stiffness < INFINITY) continue;
        is_known &= p->restitution == 0;
        p->stiffness = 1;
    }
    for (int i = 0; !is_known && i < c->n_points; i++) c->points[i].stiffness = 1, c->points[i].exponent = 1.5;
}

/* Has the outputs take in a piece of the impact's path. */
static void tell_piece(void *context, double weight) {
    const tp_event *e = context;
    tp_cluster *c = &e->work->cluster;
    double least = PIECE_NOISE * IMPACT_ERROR * tp_event_tolerance(e) * tp_event_value(e, e->system->speed);
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows && k < 3; k++) {
            double piece = fabs(p->piece[k]) * p->weight > least ? p->piece[k] : 0;
            *tp_at(e->lane, e->system->points[p->index].pieces + k) = piece;
            p->told[k] += weight * piece;
        }
    *tp_at(e->lane, e->system->piece_weight.slot) = weight;
    tp_run(e->system->piece, e->lane.frame);
}

/* The outputs get the whole impulse later, so they keep only what its path adds to that. */
static void end_path(tp_event *e) {
    tp_cluster *c = &e->work->cluster;
    for (int i = 0; i < c->n_points; i++) memcpy(c->points[i].piece, c->points[i].told, sizeof c->points[i].piece);
    tell_piece(e, -1);
    c->path.tell = NULL;
    c->path.context = NULL;
}

/* Gives the speed that an impulse must pass to count; or infinity if there was no impact. */
static double strike(tp_event *e) {
    tp_rigid_work *work = e->work;
    tp_cluster *c = &work->cluster;
    double speed = tp_event_value(e, e->system->speed);
    tp_impact_errors errors = {IMPACT_ERROR * tp_event_tolerance(e) * speed, speed,
                               sqrt(tp_event_tolerance(e)) * speed};
    const tp_cluster_point *closing = NULL;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (p->rate[0] < -p->slow) closing = p;
    if (closing && e->system->is_instant)
        tp_fail_event(e, e->system->reasons.closing[e->system->scene->points[closing->index].contact]);
    /* An impact at the start comes an instant later, so that the initial state is seen. */
    if (closing ? tp_is_first_event(e) : !(work->jolting & tp_event_bit(e))) return INFINITY;
    if (e->system->piece) c->path.tell = tell_piece, c->path.context = e;
    tp_cone_verdict verdict = closing ? tp_strike(work->problems, work->chain, c, errors)
                                      : tp_jolt(work->problems, c, TP_JOLT_STEP * tp_time_step(e->system, e->lane),
                                                *tp_at(e->lane, e->system->scale));
    if (e->system->piece) end_path(e);
    if (!tp_event_is_solved(e, verdict)) return INFINITY;
    memcpy(work->x, c->x, (size_t)c->size * sizeof(double));
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows; k++) p->rate[k] = tp_rate_after(c, p, k, work->x);
    return errors.allowed;
}

static void count_impulse(const tp_event *e, const tp_cluster_point *p, double least) {
    const tp_contact_slots *contact = tp_contact_of(e, p);
    const tp_point_slots *slots = &e->system->points[p->index];
    if (!(p->impulse[0] * p->weight > least)) return;
    *tp_at(e->lane, contact->impulse.slot) += p->impulse[0];
    *tp_at(e->lane, contact->impacts.slot) += tp_event_value(e, contact->struck_at) != tp_event_time(e);
    *tp_at(e->lane, contact->struck_at.slot) = tp_event_time(e);
    tp_set_mask(e->lane, e->system->is_struck, true);
    for (int k = 0; slots->impulses >= 0 && k < p->rows; k++)
        *tp_at(e->lane, slots->impulses + k) = fabs(p->impulse[k]) * p->weight > least ? p->impulse[k] : 0;
}

/* Closes the open points that have no normal speed to speak of once the cluster's x is added, and gives whether there
 * are any. */
static bool close_slow_points(const tp_event *e, bool spares_parting) {
    tp_cluster *c = &e->work->cluster;
    bool any = false;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (p->mode != TP_POINT_OPEN || fabs(tp_rate_after(c, p, 0, c->x)) > p->slow) continue;
        if (spares_parting && p->rate[0] > TP_STANDSTILL * c->still) continue;
        bool was_held = tp_holds(e->lane, e->system->points[p->index].sticks) || p->impulse[0] > 0;
        double slip = sqrt(p->rate[1] * p->rate[1] + p->rate[2] * p->rate[2]);
        double none = tp_most(TP_STANDSTILL * c->still, was_held ? held_speed(e) : 0);
        /* An impact ends while a point still closes slowly, so a slip that a joint ties to that is as good as over. */
        if (p->impulse[0] > 0 && !(e->work->stepping & tp_event_bit(e))) none = tp_most(none, -TIED_SLIP * p->rate[0]);
        p->mode = p->rows > 1 && slip <= none ? TP_POINT_STICKS : TP_POINT_SLIDES;
        any = true;
    }
    return any;
}

/* That may stop other points too, as three corners of a face do the fourth. */
static bool hold_slow_points(const tp_event *e, bool spares_parting) {
    tp_cluster *c = &e->work->cluster;
    bool any = false;
    memset(c->x, 0, (size_t)c->size * sizeof(double));
    for (int i = 0; i < c->n_points; i++) c->points[i].mode = TP_POINT_OPEN;
    while (close_slow_points(e, spares_parting) && !e->system->is_instant) {
        tp_hold_rows(c, -1);
        tp_cancel(c, TP_RATES, c->y);
        memcpy(c->x, c->y, (size_t)c->size * sizeof(double));
        tp_turn_back(c, c->x);
        any = true;
    }
    return any;
}

/* Where one tooth takes over from another, to hold the one that parts would undo the impact, and close the other. */
static void bring_to_rest(const tp_event *e) {
    tp_cluster *c = &e->work->cluster;
    bool any = hold_slow_points(e, false), is_undone = false;
    for (const tp_cluster_point *p = c->points; any && p < c->points + c->n_points; p++)
        is_undone |= p->rate[0] >= -p->slow && tp_rate_after(c, p, 0, c->x) < -p->slow;
    if (is_undone) any = hold_slow_points(e, true);
    if (!any) return;
    tp_add_impulses_of(c, c->y);
    tp_add_scaled(c->size, 1, c->x, e->work->x);
}

void tp_change_velocities(tp_event *e) {
    tp_rigid_work *work = e->work;
    tp_cluster *c = &work->cluster;
    take_laws(e);
    memset(work->x, 0, (size_t)c->size * sizeof(double));
    double least = strike(e);
    if (!(e->lanes & tp_event_bit(e))) return;
    bring_to_rest(e);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const tp_point_slots *slots = &e->system->points[p->index];
        count_impulse(e, p, least);
        *tp_at(e->lane, slots->mode) = p->mode;
        if (p->mode != TP_POINT_OPEN) continue;
        tp_open_point(slots, e->lane);
        tp_let_part(e, p, BOUNCING);
    }
    tp_put_motion(work, e->lane, work->x, e->system->boost);
    tp_set_mask(e->lane, e->system->moves, true);
}
