/* Steers each lane downhill to rest. A step ends no further than where the forces oppose it half as much as they drove
 * it, so it loses energy, and needs no energy to tell: a user's force has none. */
#include "equilibrium/system.h"

#include <math.h>

static const double FIRST_RADIUS = 0.1, OVERSHOOT = 0.5;
/* The radius grows after a whole step that leaves this share of the descent, and shrinks by at most the second. */
static const double STILL_DOWNHILL = 0.25, SHRINK = 0.25, GROWTH = 3;
/* Springs that multipliers fail to relieve to this share become so many times stiffer, up to so many times. */
static const double RELIEF = 0.1, HARDENING = 30;
enum { MOST_HARDENINGS = 16, MOST_ITERATIONS = 20000, NEWTON_PROBES = 24, MOST_PROBES = 80 };

typedef struct searching {
    const tp_equilibrium *of;
    tp_pack *frame;
    tp_lane_set lanes; /* that go on */
    double violation[TP_LANES];
    int hardenings[TP_LANES];
} searching;

static double *at(const searching *s, int slot, int64_t lane) { return &s->frame[slot].lane[lane]; }

static void end(searching *s, int64_t lane, double reason) {
    *at(s, s->of->verdict, lane) = reason;
    s->lanes &= ~((tp_lane_set)1 << lane);
}

static void relieve_springs(searching *s, int64_t lane) {
    const tp_equilibrium *of = s->of;
    double violation = *at(s, of->violation, lane);
    *at(s, of->updates, lane) = 1;
    *at(s, of->radius, lane) = FIRST_RADIUS;
    if (violation > RELIEF * s->violation[lane]) {
        *at(s, of->hardness, lane) *= HARDENING;
        *at(s, of->updates, lane) = 0; /* what they carry now is that of the softer springs */
        violation = INFINITY;
        if (++s->hardenings[lane] > MOST_HARDENINGS) end(s, lane, of->contradiction);
    }
    s->violation[lane] = violation;
}

/* Whether the lane has a step to take. */
static bool judge(searching *s, int64_t lane) {
    const tp_equilibrium *of = s->of;
    double unstable = *at(s, of->unstable, lane), *radius = at(s, of->radius, lane);
    if (*at(s, of->fault, lane) != 0) {
        end(s, lane, *at(s, of->fault, lane));
    } else if (*at(s, of->balanced, lane) != 0) {
        if (*at(s, of->violation, lane) <= 1)
            end(s, lane, unstable);
        else
            relieve_springs(s, lane);
    } else if (unstable == 0 && isfinite(*at(s, of->descent, lane))) {
        return true;
    } else if ((*radius *= SHRINK) < 1e-30) {
        end(s, lane, of->not_finite);
    }
    return false;
}

static bool accept(const searching *s, int64_t lane, int probes) {
    const tp_equilibrium *of = s->of;
    double slope = *at(s, of->slope, lane), descent = *at(s, of->descent, lane), along = *at(s, of->along, lane);
    if (!(slope >= -OVERSHOOT * descent) && probes < MOST_PROBES) return false;
    *at(s, of->radius, lane) *= along == 1 && slope > STILL_DOWNHILL * descent ? GROWTH : fmax(along, SHRINK);
    *at(s, of->accepts, lane) = 1;
    return true;
}

/* By Newton's method, which comes out of a contact from its deep side. */
static void cut(const searching *s, int64_t lane, int probes) {
    double *along = at(s, s->of->along, lane);
    double next = *along + *at(s, s->of->slope, lane) / *at(s, s->of->curvature, lane);
    *along = probes < NEWTON_PROBES && next > 0 && next < *along ? next : *along / 2;
}

static void iterate(searching *s) {
    const tp_equilibrium *of = s->of;
    tp_lane_set moving = 0;
    tp_run(of->newton, s->frame);
    s->frame[of->along] = s->frame[of->accepts] = s->frame[of->updates] = (tp_pack){0};
    TP_EACH_LANE (lane, s->lanes) {
        if (!judge(s, lane)) continue;
        moving |= (tp_lane_set)1 << lane;
        *at(s, of->along, lane) = *at(s, of->longest, lane);
    }
    /* Each lane's state is made anew, whether or not another moves. */
    if (!moving) tp_run(of->move, s->frame);
    for (int probes = 0; moving; probes++) {
        tp_run(of->move, s->frame);
        tp_run(of->probe, s->frame);
        TP_EACH_LANE (lane, moving)
            if (accept(s, lane, probes)) moving &= ~((tp_lane_set)1 << lane);
        if (moving) tp_run(of->bend, s->frame);
        TP_EACH_LANE (lane, moving) cut(s, lane, probes);
    }
    tp_run(of->commit, s->frame);
}

void tp_find_equilibrium(const tp_equilibrium *of, tp_pack *frame, int count) {
    searching s = {of, frame, .lanes = TP_ALL_LANES >> (TP_LANES - count)};
    TP_EACH_LANE (lane, s.lanes) {
        *at(&s, of->radius, lane) = FIRST_RADIUS;
        s.violation[lane] = INFINITY;
    }
    tp_run(of->start, frame);
    for (int iteration = 0; s.lanes && iteration < MOST_ITERATIONS; iteration++) iterate(&s);
    TP_EACH_LANE (lane, s.lanes) end(&s, lane, *at(&s, of->wanderer, lane));
    for (int i = 0; i < of->n_positions; i++) frame[of->answer + i] = frame[of->pose + i];
}
