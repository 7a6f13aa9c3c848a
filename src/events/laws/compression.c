/* The law of mechanics/damping.c, in plain numbers, and the places where it has kinks. */
#include "events/laws/chain.h"
#include "expr/scalar.h"
#include "mechanics/damping.h"

#include <math.h>

/* A kink at a share x of a step from either end costs about x^2 times this share of the step's change of speed. */
static const double HARM = 0.1;

static double elastic_force(const tp_cluster_point *p, double depth) {
    if (!(depth > 0)) return 0;
    return p->stiffness * (p->exponent == 1.5 ? depth * sqrt(depth) : tp_scalar_pow(depth, p->exponent));
}

double tp_stored_speed(const tp_cluster_point *p, double depth) {
    return depth > 0 ? sqrt(2 * p->weight * elastic_force(p, depth) * depth / (p->exponent + 1)) : 0;
}

tp_pressure tp_pressure_at(const tp_cluster_point *p, const tp_link *link, double depth, double approach) {
    tp_pressure at = {.elastic = elastic_force(p, depth)};
    if (p->damping.factor == 0) return at;
    bool follows = approach > 0 && approach - link->slack >= link->approach;
    double speed = follows ? approach - link->slack : approach > 0 ? link->approach : link->rebound;
    double floor = p->damping.floor * p->inverse_mass * at.elastic * depth / (p->exponent + 1), slope = follows;
    at.lack = floor - speed * speed;
    if (at.lack > 0) {
        double raised = sqrt(floor + p->damping.rise * at.lack * (at.lack / floor));
        slope *= -2 * p->damping.rise * (at.lack / floor) * speed / raised;
        speed = raised;
    }
    if (!(speed > 0)) return at;
    at.damping = p->damping.factor / speed;
    at.drag = at.elastic * at.damping * tp_most(1 - slope * approach / speed, 0);
    return at;
}

void tp_remember_compression(const tp_chain *s, int i, double before) {
    tp_link *link = &s->links[i];
    const double *own = tp_point_state(s, s->state, i);
    double approach = -tp_rate_after(s->c, &s->c->points[i], 0, s->state), depth = own[TP_DEPTH];
    if (depth <= 0 || depth < -before) {
        /* A step ends near the touch, but not on it. */
        double at_touch = approach > 0 ? sqrt(tp_most(approach * approach - 2 * own[TP_HASTENING] * depth, 0)) : 0;
        *link = (tp_link){.approach = at_touch, .slack = TP_IMPACT_SLACK * at_touch, .rebound = at_touch};
    } else if (approach > 0) {
        link->rebound = link->approach = tp_most(approach - link->slack, link->approach);
    } else {
        link->approach = link->slack = 0;
    }
}

/* These change sign where a point closes or parts; its approach begins to raise the impact's speed; that approach
 * peaks; the floor takes over; and the damper would pull. */
enum { TOUCH, RAISE, PEAK, FLOOR, PULL, KINKS };

typedef struct levels {
    double of[KINKS], approach, impulse;
} levels;

static levels levels_at(const tp_chain *s, double *state, int i) {
    const tp_cluster_point *p = &s->c->points[i];
    const tp_link *link = &s->links[i];
    const double *own = tp_point_state(s, state, i);
    double approach = -tp_rate_after(s->c, p, 0, state);
    tp_pressure at = tp_pressure_at(p, link, own[TP_DEPTH], approach);
    return (levels){{own[TP_DEPTH], link->approach - (approach - link->slack), own[TP_HASTENING], at.lack,
                     1 + at.damping * approach},
                    approach,
                    own[TP_IMPULSES]};
}

static bool matters(int kink, const levels *a, const levels *b, double h) {
    bool is_pressed_anew = a->approach <= 0 && b->approach > 0; /* the impact's speed jumps, with no force on it */
    switch (kink) {
    case RAISE: return a->of[RAISE] > 0;
    case PEAK: return a->of[PEAK] > 0 && tp_least(a->of[RAISE], b->of[RAISE]) <= h * tp_most(-b->of[PEAK], 0) / 2;
    case FLOOR: return !is_pressed_anew;
    default: return true;
    }
}

/* `change` is that of the speed which the kink bears on, in the trial step. */
static double share_to_level(const tp_chain *s, double before, double after, double change, double h) {
    double share = before / (before - after), harm = HARM * change;
    if (!(share > 0)) return INFINITY;
    /* One that lies ahead may be near enough to the start of the next step. */
    double off = share > 1 ? share - 1 : tp_least(share, 1 - share);
    return off * off * harm * (share > 1 ? h / s->wish : 1) <= s->allowed ? INFINITY : share;
}

static double share_to_normal_kink(const tp_chain *s, int i, double h) {
    const tp_cluster_point *p = &s->c->points[i];
    levels a = levels_at(s, s->state, i), b = levels_at(s, s->table[0], i);
    double change = p->weight * fabs(b.impulse - a.impulse);
    /* What a touch is about to give counts too. */
    double coming = a.of[TOUCH] < 0 ? p->weight * h * elastic_force(p, b.of[TOUCH]) : 0;
    double share = share_to_level(s, a.of[TOUCH], b.of[TOUCH], change + coming + fabs(b.approach - a.approach), h);
    for (int k = RAISE; p->damping.factor > 0 && k < KINKS; k++)
        if (matters(k, &a, &b, h)) share = tp_least(share, share_to_level(s, a.of[k], b.of[k], change, h));
    return share;
}

/* The force jumps where a slip stops, so steps close in on that until the slip is within what is allowed. */
static double share_to_stop(const tp_chain *s, int i) {
    const tp_cluster_point *p = &s->c->points[i];
    double square = 0, kept = 0;
    for (int k = 1; k < p->rows; k++) {
        double before = tp_rate_after(s->c, p, k, s->state);
        square += before * before;
        kept += before * tp_rate_after(s->c, p, k, s->table[0]);
    }
    double pressed = tp_point_state(s, s->table[0], i)[TP_IMPULSES] - tp_point_state(s, s->state, i)[TP_IMPULSES];
    if (square <= s->allowed * s->allowed || kept >= square || fabs(pressed) * p->friction * p->weight <= s->allowed)
        return INFINITY;
    return kept > 1e-3 * square ? square / (square - kept) : 0.5 * square / (square - tp_least(kept, 0));
}

double tp_share_to_kink(const tp_chain *s, double h) {
    double share = INFINITY;
    for (int i = 0; i < s->c->n_points; i++) {
        const tp_cluster_point *p = &s->c->points[i];
        if (p->restitution > 0 && !p->leader) share = tp_least(share, share_to_normal_kink(s, i, h));
        share = tp_least(share, share_to_stop(s, i));
    }
    return share;
}
