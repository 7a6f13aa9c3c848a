/* Steers each lane downhill to rest. A step ends no further than where the forces oppose it half as much as they drove
 * it, so it loses energy, and needs no energy to tell: a user's force has none. */
#include "equilibrium/system.h"

#include <math.h>

static const double FIRST_RADIUS = 0.1, LONGEST_RADIUS = 1e15, OVERSHOOT = 0.5;
/* The radius grows after a whole step that leaves this share of the descent, and shrinks by at most the second. */
static const double STILL_DOWNHILL = 0.25, SHRINK = 0.25, GROWTH = 3;
/* Springs that multipliers fail to relieve to this share become so many times stiffer, up to so many times. */
static const double RELIEF = 0.1, HARDENING = 30;
enum { MOST_HARDENINGS = 20, MOST_ITERATIONS = 40000, NEWTON_PROBES = 24, MOST_PROBES = 80 };
/* The multipliers need not wait for the balance once a step has this share of the last one's descent, and leaves this
 * share of its own. */
static const double CONVERGING = 1e-2;
/* They soften again after an increment that has moved a body by this share of its size. */
static const double LEAST_SOFTENING_WAY = 1e-6;
/* An increment aims at this share of the turn that it may have, and Newton's steps at so many times its reach. */
static const double AIMED_TURN = 0.7, RADIUS_OVER_REACH = 4;
/* The reach grows after an increment of up to so many iterations. It is cut after each so many, by the third number. */
enum { EASY_ITERATIONS = 30, PATIENCE = 100, STALLED_CUT = 8 };
/* What is left of the forces after so many iterations without the loads counts as a preload. */
enum { MOST_UNLOADING = 400 };
/* So many times, rigid contacts may yield to tip a body that is balanced. */
enum { MOST_YIELDS = 16 };

typedef struct lane_state {
    double violation;           /* at the last update of the multipliers */
    double turned;              /* at the last cut of the increment */
    double descent;             /* of the last step */
    double least_viscosity;     /* what is left of that of the last cut */
    int hardenings, iterations; /* the second are the increment's */
    int n_yields;
    bool yields; /* rigid contacts are their springs alone, until the next rest */
} lane_state;

typedef struct searching {
    const tp_equilibrium *of;
    tp_rest_work *work;
    tp_pack *frame;
    tp_lane_set lanes; /* that go on */
    tp_lane_set moved; /* whose pose is new */
    lane_state in[TP_LANES];
    bool unloads; /* the springs then stay springs, and the verdict stands */
} searching;

static double *at(const searching *s, int slot, int64_t lane) { return tp_in_lane(s->frame, slot, lane); }

static void end(searching *s, int64_t lane, double reason) {
    if (!s->unloads) *at(s, s->of->verdict, lane) = reason;
    s->lanes &= ~((tp_lane_set)1 << lane);
}

static bool needs_relief(const searching *s, int64_t lane) {
    return *at(s, s->of->violation, lane) > 1 && !s->unloads && !s->in[lane].yields;
}

static void relieve_springs(searching *s, int64_t lane) {
    const tp_equilibrium *of = s->of;
    double violation = *at(s, of->violation, lane);
    *at(s, of->updates, lane) = 1;
    *at(s, of->radius, lane) = FIRST_RADIUS;
    if (violation > RELIEF * s->in[lane].violation) {
        *at(s, of->hardness, lane) *= HARDENING;
        *at(s, of->updates, lane) = 0; /* what they carry now is that of the softer springs */
        violation = INFINITY;
        if (++s->in[lane].hardenings > MOST_HARDENINGS) end(s, lane, of->contradiction);
    }
    s->in[lane].violation = violation;
}

/* Only an increment that its viscosity has held back says how long the next may be. The viscosity of a cut fades
 * slowly: near a crest the forces are small and ask for none, yet an increment without it would only be cut again. */
static void start_increment(searching *s, int64_t lane) {
    const tp_equilibrium *of = s->of;
    lane_state *own = &s->in[lane];
    double *reach = at(s, of->reach, lane), moved = *at(s, of->moved, lane);
    double growth = fmin(AIMED_TURN / *at(s, of->turned, lane), own->iterations <= EASY_ITERATIONS ? GROWTH : 1);
    if (moved > SHRINK * *reach) *reach = growth * moved;
    *at(s, of->radius, lane) = RADIUS_OVER_REACH * *reach;
    *at(s, of->anchors, lane) = *at(s, of->at_anchor, lane) = 1;
    *at(s, of->viscosity, lane) = own->least_viscosity /= GROWTH;
    own->violation = INFINITY;
    own->turned = 1;
    own->descent = own->iterations = 0;
    if (!own->hardenings || moved < LEAST_SOFTENING_WAY) return;
    own->hardenings--;
    *at(s, of->hardness, lane) /= HARDENING;
}

/* Raises the viscosity of an increment that goes too far or takes too long, so that it ends nearer its anchor. */
static bool cut_increment(searching *s, int64_t lane) {
    const tp_equilibrium *of = s->of;
    double turned = *at(s, of->turned, lane), moved = *at(s, of->moved, lane), *viscosity = at(s, of->viscosity, lane);
    bool stalls = ++s->in[lane].iterations % PATIENCE == 0;
    if (!(moved > 0) || (!stalls && turned <= s->in[lane].turned)) return false;
    double cut = stalls ? STALLED_CUT : turned / AIMED_TURN;
    s->in[lane].least_viscosity = *viscosity = cut * (*viscosity + *at(s, of->pull, lane) / moved);
    *at(s, of->reach, lane) = fmin(moved / cut, *at(s, of->reach, lane));
    s->in[lane].turned = fmax(turned, 1);
    s->in[lane].violation = INFINITY;
    return true;
}

static void start_lane(searching *s, int64_t lane) {
    *at(s, s->of->radius, lane) = *at(s, s->of->reach, lane) = FIRST_RADIUS;
    *at(s, s->of->at_anchor, lane) = 1;
    *at(s, s->of->viscosity, lane) = 0;
    s->in[lane] = (lane_state){.violation = INFINITY, .turned = 1};
}

/* A rigid wall sets one ball exactly on another, where any real one would let the lower sink in and the upper roll off.
 * So a body counts as balanced only if it is so on contacts that yield, too. */
static void come_to_rest(searching *s, int64_t lane, double unstable) {
    lane_state before = s->in[lane];
    bool goes_on = before.yields ? unstable == 0 : unstable != 0 && before.n_yields < MOST_YIELDS;
    if (!goes_on || s->unloads) {
        end(s, lane, unstable);
        return;
    }
    start_lane(s, lane);
    s->in[lane].hardenings = before.hardenings;
    s->in[lane].yields = !before.yields;
    s->in[lane].n_yields = before.n_yields + !before.yields;
    for (int i = 0; i < s->of->scene->n_points; i++)
        *at(s, s->of->memory + i * TP_POINT_MEMORY + TP_MULTIPLIER, lane) = 0;
}

/* Whether the lane has a step to take. */
static bool judge(searching *s, int64_t lane) {
    const tp_equilibrium *of = s->of;
    double unstable = *at(s, of->unstable, lane), *radius = at(s, of->radius, lane);
    if (*at(s, of->fault, lane) != 0) {
        end(s, lane, *at(s, of->fault, lane));
    } else if (of->rub && cut_increment(s, lane)) {
        return false;
    } else if (*at(s, of->balanced, lane) != 0) {
        if (needs_relief(s, lane))
            relieve_springs(s, lane);
        else if (of->rub && *at(s, of->at_anchor, lane) == 0)
            start_increment(s, lane);
        else
            come_to_rest(s, lane, unstable);
    } else if (unstable == 0 && isfinite(*at(s, of->descent, lane))) {
        return true;
    } else if ((*radius *= SHRINK) < 1e-30) {
        end(s, lane, of->not_finite);
    }
    return false;
}

static bool accept(searching *s, int64_t lane, int probes) {
    const tp_equilibrium *of = s->of;
    double slope = *at(s, of->slope, lane), descent = *at(s, of->descent, lane), along = *at(s, of->along, lane);
    if (!(slope >= -OVERSHOOT * descent) && probes < MOST_PROBES) return false;
    *at(s, of->radius, lane) *= along == 1 && slope > STILL_DOWNHILL * descent ? GROWTH : fmax(along, SHRINK);
    *at(s, of->radius, lane) = fmin(*at(s, of->radius, lane), LONGEST_RADIUS);
    *at(s, of->accepts, lane) = 1;
    bool converges = along == 1 && fabs(slope) < CONVERGING * descent && descent < CONVERGING * s->in[lane].descent;
    *at(s, of->updates, lane) = converges && needs_relief(s, lane);
    s->in[lane].descent = descent;
    return true;
}

/* By Newton's method, which comes out of a contact from its deep side. */
static void cut(const searching *s, int64_t lane, int probes) {
    double *along = at(s, s->of->along, lane);
    double next = *along + *at(s, s->of->slope, lane) / *at(s, s->of->curvature, lane);
    *along = probes < NEWTON_PROBES && next > 0 && next < *along ? next : *along / 2;
}

static void search_lines(searching *s, tp_lane_set moving) {
    const tp_equilibrium *of = s->of;
    for (int probes = 0; moving; probes++) {
        tp_run(of->move, s->frame);
        tp_weigh_overlaps(s->work, s->frame, moving);
        if (of->rub) tp_run(of->rub, s->frame);
        tp_run(of->probe, s->frame);
        TP_EACH_LANE (lane, moving)
            if (accept(s, lane, probes)) moving &= ~((tp_lane_set)1 << lane);
        if (moving) tp_run(of->bend, s->frame);
        TP_EACH_LANE (lane, moving) cut(s, lane, probes);
    }
}

static void iterate(searching *s) {
    const tp_equilibrium *of = s->of;
    if (!s->unloads) s->lanes &= ~tp_find_features(s->work, s->frame, s->moved);
    tp_weigh_overlaps(s->work, s->frame, s->lanes);
    if (of->rub) {
        tp_run(of->weigh, s->frame);
        tp_run(of->rub, s->frame);
    }
    tp_run(of->newton, s->frame);
    s->frame[of->along] = s->frame[of->accepts] = s->frame[of->updates] = s->frame[of->anchors] = (tp_pack){0};
    s->moved = 0;
    TP_EACH_LANE (lane, s->lanes) {
        if (!judge(s, lane)) continue;
        s->moved |= (tp_lane_set)1 << lane;
        *at(s, of->along, lane) = *at(s, of->longest, lane);
        *at(s, of->at_anchor, lane) = 0;
    }
    search_lines(s, s->moved);
    if (s->lanes) tp_run(of->commit, s->frame);
}

/* Lets the springs of joints and contacts relax, which moves nothing far enough for other features to touch. */
static void unload(searching *s, tp_lane_set lanes) {
    const tp_equilibrium *of = s->of;
    s->unloads = true;
    s->lanes = lanes;
    s->frame[of->loading] = (tp_pack){0};
    TP_EACH_LANE (lane, lanes) start_lane(s, lane);
    for (int iteration = 0;; iteration++) {
        tp_run(of->release, s->frame);
        s->lanes &= tp_nonzero_lanes(&s->frame[of->preload]);
        if (!s->lanes || iteration == MOST_UNLOADING) return;
        iterate(s);
    }
}

void tp_find_equilibrium(tp_rest_work *work, tp_pack *frame, int count) {
    const tp_equilibrium *of = work->of;
    tp_lane_set all = TP_ALL_LANES >> (TP_LANES - count);
    searching s = {of, work, frame, .lanes = all};
    tp_run(of->start, frame);
    s.lanes &= ~tp_nonzero_lanes(&frame[of->verdict]);
    s.moved = s.lanes &= ~tp_start_features(work, frame, s.lanes);
    TP_EACH_LANE (lane, s.lanes) start_lane(&s, lane);
    for (int iteration = 0; s.lanes && iteration < MOST_ITERATIONS; iteration++) iterate(&s);
    TP_EACH_LANE (lane, s.lanes) end(&s, lane, *at(&s, of->wanderer, lane));
    tp_run(of->finish, frame);
    if (of->release) unload(&s, all & ~tp_nonzero_lanes(&frame[of->verdict]));
    tp_run(of->set_up, frame);
}
