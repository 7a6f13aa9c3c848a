/* Locating switches. A step that passes one is taken again, shorter, so the switch falls at a step's end and has the
 * method's full accuracy. That costs one lane a step, and its neighbours nothing. */
#include "expr/scalar.h"
#include "penalty/work.h"

#include <float.h>
#include <math.h>

/* An instant is located to this share of the tolerance times the local time scale. */
static const double TIME_SHARE = 1e-2;
/* A step that aims at an opening goes this share further, so as not to fall just short of it. */
static const double PAST_OPENING = 1e-3;
/* A step of this share of what error control would take is no part of a search. */
static const double LONG_STEP = 1e-3;
enum { MOST_CHATTER = 200, GUESSES_BEFORE_BISECTION = 3 };

/* One lane's trial step, and what its switches ask of the next. */
typedef struct trial {
    double start, h;
    double resolution, window; /* of t, and how late a switch may be found [s] */
    double depth;              /* how deep a touch may be found [m] */
    double retry, ahead;       /* the step to take in its place, and the most to take after it [s] */
    bool overshot;
    bool timed; /* the switch in hand needs its instant */
} trial;

static trial trial_of(const tp_penalty *p, const tp_events *events, const tp_pack *frame, int64_t lane) {
    double end = frame[p->end.slot].lane[lane], wish = frame[p->wish.slot].lane[lane];
    double resolution = 4 * DBL_EPSILON * end + 1e-24 * wish;
    double window = TIME_SHARE * frame[p->tolerance_slot].lane[lane] * tp_lesser(wish, tp_greater(end, 1e-3 * wish));
    window += 2 * resolution;
    /* Steps too short to change the state's last digit never reach a switch that a longer one passes. */
    if (events->misses[lane] > 1)
        window = tp_greater(window, tp_lesser(ldexp(window, 2 * events->misses[lane]), LONG_STEP * wish));
    return (trial){.start = frame[p->start.slot].lane[lane],
                   .h = frame[p->step.slot].lane[lane],
                   .resolution = resolution,
                   .window = window,
                   .depth = frame[p->depth_slot].lane[lane],
                   .retry = INFINITY,
                   .ahead = INFINITY};
}

/* How late the switch may be found when its margin falls at `speed` [s]. */
static double allowed_lag(const tp_switch *s, const trial *t, double speed) {
    if (s->contact < 0) return t->window;
    double by_depth = t->depth / speed;
    return tp_greater(t->timed || !(by_depth < INFINITY) ? tp_lesser(by_depth, t->window) : by_depth,
                      2 * t->resolution);
}

/* The first root in [0, 1] of a cubic that starts above 0 and ends below: Newton's method from the end, in a bracket.
 */
static double root_of(const tp_cubic *m) {
    double c[4], low = 0, high = 1, x = 1;
    tp_cubic_powers(m, c);
    for (int i = 0; i < 40; i++) {
        double value = c[0] + x * (c[1] + x * (c[2] + x * c[3])), slope = c[1] + x * (2 * c[2] + 3 * x * c[3]);
        *(value > 0 ? &low : &high) = x;
        double next = x - value / slope;
        if (fabs(next - x) < 1e-8 * x) return next;
        x = next > low && next < high ? next : (low + high) / 2;
    }
    return x;
}

static void judge_change(const tp_switch *s, const tp_cubic *m, trial *t, int retries) {
    if (t->h == 0) return;
    double speed = -m->rise[1] / t->h, past = -m->value[1], lag = allowed_lag(s, t, fabs(speed));
    if (t->h <= tp_lesser(lag, t->window) || (speed > 0 && past >= 0 && past <= speed * lag)) return;
    if (s->contact >= 0 && !t->timed && past <= t->depth) return;
    double theta = m->value[0] >= 0 && past >= 0 ? root_of(m) : 0.5;
    double step = theta * t->h + tp_lesser(lag, t->window) / 2;
    if (retries >= GUESSES_BEFORE_BISECTION || !(step < t->h)) step = tp_lesser(step, t->h / 2);
    t->retry = tp_lesser(step, t->retry);
    t->overshot = true;
}

/* The margin is positive at both ends, but may not be between. If it is convex, as the distance of two passing bodies
 * is however sharp its turn, it lies above both ends' tangents, which cross at theta. */
static void judge_dip(const tp_switch *s, const tp_cubic *m, trial *t) {
    double lowest = tp_lesser(m->value[0], m->value[1]), change = m->value[1] - m->value[0];
    if (t->h <= t->window || !(tp_lesser(m->value[0] + m->rise[0] / 3, m->value[1] - m->rise[1] / 3) < lowest)) return;
    /* Rounding holds a falling margin still, as when a body starts from rest on a threshold. */
    if (change == 0 && m->rise[0] <= 0 && m->rise[1] <= 0) return;
    double early = change - m->rise[0], late = m->rise[1] - change; /* how far the chord is above each tangent's end */
    double theta = 0.5, bound = lowest - tp_greater(early, late) / 2;
    if (early > 0 && late > 0) {
        theta = late / (early + late);
        bound =
            tp_lesser(m->value[0] + theta * m->rise[0], lowest - tp_greater(early - 4 * late, late - 4 * early) / 4);
    }
    if (bound < (s->contact < 0 ? 0 : -1e-2 * t->depth))
        t->retry = tp_lesser(t->h * tp_greater(tp_lesser(theta, 0.9), 0.1), t->retry);
}

/* The test of passage.c. */
static void judge_passage(const tp_switch *s, const tp_cubic *m, const tp_pack *frame, int64_t lane, trial *t) {
    double thickness = frame[s->thickness.slot].lane[lane], reach = m->rise[1];
    if (s->surge.value) reach = tp_greater(t->h * t->h * frame[s->surge.slot].lane[lane], reach);
    reach -= m->rise[0];
    if (t->h <= t->window || !(reach > m->value[0] + m->value[1] + thickness)) return;
    double share = sqrt((tp_greater(m->value[0], 0) + thickness) / reach);
    t->retry = tp_lesser(t->h * tp_greater(tp_lesser(share, 0.5), 0.01), t->retry);
}

/* Ends the next step where the margin's parabola meets 0, or, if it never does, not far past its lowest point. */
static void look_ahead(const tp_switch *s, const tp_cubic *m, double slope, bool only_opens, trial *t) {
    double margin = m->value[1];
    if (!(slope < 0 && margin > 0) || (t->h > 0 && margin == m->value[0])) return;
    if (s->contact >= 0 && !t->timed && margin <= t->depth) return;
    /* Over a very short step, rounding hides the curvature. */
    double bend = 0;
    if (t->h > 0) {
        double second = 2 * m->rise[0] + 4 * m->rise[1] - 6 * (margin - m->value[0]);
        bend = (-t->h * slope > 1e-3 * margin ? second : m->rise[1] - m->rise[0]) / (t->h * t->h);
    }
    double straight = margin / -slope, discriminant = slope * slope - 2 * bend * margin;
    double time = 2 * margin / (sqrt(tp_greater(discriminant, 0)) - slope);
    double beyond =
        tp_lesser(fabs(time - straight) + 1e-13 * time, tp_lesser(allowed_lag(s, t, -slope), t->window) / 2);
    if (only_opens) beyond = PAST_OPENING * time;
    t->ahead = tp_lesser(time + beyond + t->resolution, t->ahead);
}

static bool differs(const tp_switch *s, const tp_pack *frame, int64_t lane) {
    const tp_pack *live = frame + s->live_slot, *latched = frame + s->latched.slot;
    return live->lane[lane] != latched->lane[lane] && !(isnan(live->lane[lane]) && isnan(latched->lane[lane]));
}

/* Gives whether the switch has changed. */
static bool judge(const tp_penalty *p, const tp_switch *s, const tp_pack *frame, int64_t lane, trial *t, int retries) {
    tp_cubic m = tp_cubic_of(p, &s->margin, frame, lane);
    /* A contact's force fades by itself, so its opening needs no instant unless something else does. */
    bool closed = s->contact >= 0 && frame[s->latched.slot].bits[lane], only_opens = closed && !s->timed && !s->hard;
    t->timed = s->timed || (s->timed_onset && !closed);
    if (s->thickness.value && !closed) judge_passage(s, &m, frame, lane, t);
    bool changed = differs(s, frame, lane);
    if (changed && !only_opens) judge_change(s, &m, t, retries);
    if (changed) return true;
    if (t->h > 0) judge_dip(s, &m, t);
    look_ahead(s, &m, frame[s->margin.slope[1].slot].lane[lane], only_opens, t);
    return false;
}

static void conclude(const tp_penalty *p, tp_events *events, tp_pack *frame, int64_t lane, const trial *t) {
    double *cap = &frame[p->cap.slot].lane[lane], end = t->start + t->h;
    if (!frame[p->accepted.slot].bits[lane]) return;
    if (t->retry < INFINITY) {
        frame[p->accepted.slot].bits[lane] = 0;
        *cap = t->retry;
        events->retries[lane]++;
        if (!t->overshot) return;
        events->bracket[lane] = end;
        events->bracketed |= tp_lane_bit(lane);
        return;
    }
    events->retries[lane] = 0;
    *cap = t->ahead;
    if (events->misses[lane] && t->h >= LONG_STEP * frame[p->wish.slot].lane[lane]) events->misses[lane] = 0;
    if (!(events->bracketed & tp_lane_bit(lane))) return;
    double left = events->bracket[lane] - end;
    if (left <= 0) {
        events->bracketed &= ~tp_lane_bit(lane);
        events->misses[lane]++;
    } else if (!(t->ahead < left)) {
        *cap = left <= t->window ? left : left / 2;
    }
}

void tp_locate_switches(const tp_penalty *p, tp_events *events, tp_pack *frame, tp_lane_set busy) {
    trial trials[TP_LANES];
    tp_lane_set attended = events->bracketed & busy;
    TP_EACH_LANE (lane, attended) trials[lane] = trial_of(p, events, frame, lane);
    events->n_changes = 0;
    for (int i = 0; i < p->n_switches; i++) {
        const tp_switch *s = &p->switches[i];
        tp_lane_set flagged = tp_flagged(p, frame, s->margin.flag) & busy, changed = 0;
        TP_EACH_LANE (lane, flagged & ~attended) trials[lane] = trial_of(p, events, frame, lane);
        attended |= flagged;
        TP_EACH_LANE (lane, flagged)
            if (judge(p, s, frame, lane, &trials[lane], events->retries[lane])) changed |= tp_lane_bit(lane);
        if (changed) events->changes[events->n_changes++] = (tp_change){i, changed};
    }
    TP_EACH_LANE (lane, attended) conclude(p, events, frame, lane, &trials[lane]);
}

static void start_impact(const tp_penalty *p, const tp_switch *s, tp_pack *frame, int64_t lane) {
    if (s->damping.slot >= 0) frame[s->damping.slot].lane[lane] = frame[s->new_damping_slot].lane[lane];
    double speed = -frame[s->margin.slope[1].slot].lane[lane], *wish = &frame[p->next_wish.slot].lane[lane];
    const tp_pack *impact = frame + p->impact_slot + 2 * s->contact;
    if (!(speed > 0)) return;
    double first_step = impact[0].lane[lane] * tp_scalar_apply(TP_OP_ROUGH_POW, speed, impact[1].lane[lane], 0);
    if (first_step > 0) *wish = tp_lesser(first_step, *wish);
}

static void change(const tp_penalty *p, const tp_switch *s, tp_events *events, tp_pack *frame, int64_t lane) {
    double *margin = &frame[s->margin.value[1].slot].lane[lane], *slope = &frame[s->margin.slope[1].slot].lane[lane];
    bool touches = s->contact >= 0 && frame[s->live_slot].bits[lane];
    double *wish = &frame[p->next_wish.slot].lane[lane];
    if (touches) {
        events->last_touch[lane] = s;
        events->flight_step[lane] = *wish;
        events->touched |= tp_lane_bit(lane);
        start_impact(p, s, frame, lane);
    } else if (s == events->last_touch[lane]) {
        *wish = tp_greater(events->flight_step[lane], *wish);
    }
    frame[s->latched.slot].bits[lane] = frame[s->live_slot].bits[lane];
    /* A point that is already deep brings a force at once, as one that starts in overlap does. */
    bool jumps = touches && -*margin > 2 * frame[p->depth_slot].lane[lane];
    if (s->hard || jumps) frame[p->unsettled.slot].bits[lane] = -1;
    if (s->displaces) frame[p->displaced.slot].bits[lane] = -1;
    if (s->live->op != TP_OP_LT && s->live->op != TP_OP_LE) return;
    *margin = -*margin;
    *slope = -*slope;
}

tp_lane_set tp_apply_changes(const tp_penalty *p, tp_events *events, tp_pack *frame) {
    tp_lane_set changed = 0, chattering = 0;
    events->touched = 0;
    for (const tp_change *c = events->changes; c < events->changes + events->n_changes; c++)
        TP_EACH_LANE (lane, c->lanes) {
            if (!frame[p->accepted.slot].bits[lane]) continue;
            change(p, &p->switches[c->index], events, frame, lane);
            changed |= tp_lane_bit(lane);
        }
    TP_EACH_LANE (lane, changed) {
        double now = frame[p->end.slot].lane[lane], least = 1e-9 * frame[p->duration_slot].lane[lane];
        events->chatter[lane] = now - events->changed_at[lane] <= least ? events->chatter[lane] + 1 : 0;
        events->changed_at[lane] = now;
        events->misses[lane] = 0;
        if (events->chatter[lane] > MOST_CHATTER + p->n_switches) chattering |= tp_lane_bit(lane);
        if (events->bracketed & tp_lane_bit(lane)) frame[p->cap.slot].lane[lane] = INFINITY;
    }
    events->bracketed &= ~changed;
    return chattering;
}
