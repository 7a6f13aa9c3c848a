/* Locating switches. A step that passes one is taken again, shorter, so the switch falls at a step's end and has the
 * method's full accuracy. That costs one lane a step, and its neighbours nothing. A step is cut too while an enclosure
 * leaves room for a crossing, or a peak, that its ends do not show. */
#include "ode/work.h"
#include "plan/live_lanes.h"

#include <float.h>
#include <math.h>

/* A step of this share of what error control would take is no part of a search. */
static const double LONG_STEP = 1e-3;
/* A mode that has a condition in place of a level is found to this share of that. */
static const double ROUGHLY = 1.0 / 64;
/* What is kept of a doubted step, at first and when that was not enough. */
static const double FIRST_CUT = 0.5, LATER_CUT = 0.2;
/* After a doubt, steps grow by 2, 4 and so on, up to this factor, before error control has them back. */
static const double LAST_EASING = 16;
/* A stair's level is known to this share of itself. */
static const double STAIR_ROUNDING = 2 * DBL_EPSILON;
/* Changes that are closer than this share of the duration count as chatter. */
static const double CHATTER_TIME = 1e-9;
enum { MOST_CHATTER = 200, NOISY_CHATTER = 16, GUESSES_BEFORE_BISECTION = 3 };
/* A bracket in which so many halves in a row held no change may have come from an error of the longer step. */
enum { HALVINGS_BEFORE_END = 3 };
/* A tie that has held down so many steps is judged at the steps' ends alone, for as long as it lasts. */
enum { LASTING_TIE = 4 };

/* One lane's trial step. */
typedef struct trial {
    tp_pack *frame;
    int64_t lane;
} trial;

/* What the switches have shown of the trial steps so far. */
typedef struct search {
    const tp_ode *p;
    tp_events *events;
    tp_pack *frame;
    bool has_begun; /* the events' `trials` are set */
    tp_lane_set changed, changed_twice, overshot, doubted;
} search;

static double *at(const trial *t, int slot) { return &t->frame[slot].lane[t->lane]; }
static bool holds(const trial *t, int slot) { return t->frame[slot].bits[t->lane] != 0; }

static void begin_trials(search *s) {
    if (s->has_begun) return;
    s->has_begun = true;
    const tp_ode *p = s->p;
    tp_trials *trials = &s->events->trials;
    const tp_pack *wish = s->frame + p->wish.slot;
    trials->step = s->frame + p->step.slot;
    trials->next_wish = s->frame + p->next_wish.slot;
    trials->tolerance = s->frame + p->tolerance_slot;
    trials->cap = s->frame + p->cap.slot;
    p->crossings->begin(trials, s->frame + p->end.slot, wish);
    /* Steps too short to change the state's last digit never reach a switch that a longer one passes. */
    TP_EACH_LANE (lane, s->events->missed) {
        int misses = s->events->misses[lane];
        double *window = &trials->window.lane[lane];
        if (misses > 1)
            *window = tp_greater(*window, tp_lesser(ldexp(*window, 2 * misses), LONG_STEP * wish->lane[lane]));
    }
}

/* Where the ends' tangents cross, if they show a dip: it lies near there, and right there at a kink. */
static double place_of_dip(const tp_cubic *m, int retries) {
    double change = m->value[1] - m->value[0], early = change - m->rise[0], late = m->rise[1] - change;
    if (m->rise[0] < 0 && m->rise[1] > 0 && early > 0 && late > 0 && retries < GUESSES_BEFORE_BISECTION)
        return tp_greater(tp_lesser(late / (early + late), 1 - LATER_CUT), LONG_STEP);
    return retries ? LATER_CUT : FIRST_CUT;
}

/* For a verdict that is not clear. `m` is what may dip. */
static void judge_bound(search *s, const tp_bound *bound, const tp_cubic *m, const trial *t) {
    tp_trials *trials = &s->events->trials;
    tp_doubt verdict = (tp_doubt)*at(t, bound->verdict_slot);
    double *ties = at(t, bound->ties_slot), h = *at(t, s->p->step.slot), *retry = &trials->retry.lane[t->lane];
    if (verdict == TP_DOUBTED) *ties = 0;
    if (*ties >= LASTING_TIE) return;
    if (verdict == TP_CLOSE_TIE || h <= 4 * trials->resolution.lane[t->lane]) {
        *ties += verdict != TP_DOUBTED;
        return;
    }
    *retry = tp_lesser(h * place_of_dip(m, s->events->retries[t->lane]), *retry);
    s->doubted |= tp_lane_bit(t->lane);
}

static bool differs(const tp_ode *p, const tp_switch *s, const trial *t) {
    double live = *at(t, s->live_slot), latched = *at(t, s->latched.slot);
    if (s->kind == TP_SIGN && latched == TP_PASSING) return *at(t, p->step.slot) > 0;
    return live != latched && !(isnan(live) && isnan(latched));
}

static tp_lane_set changes_of(const search *s, const tp_switch *of, tp_lane_set lanes) {
    if (of->kind == TP_COMPARISON)
        return lanes & (tp_flagged(s->p, s->frame, of->live_slot) ^ tp_flagged(s->p, s->frame, of->latched.slot));
    TP_EACH_LANE (lane, lanes)
        if (!differs(s->p, of, &(trial){s->frame, lane})) lanes &= ~tp_lane_bit(lane);
    return lanes;
}

/* The margin is sense (level - edge), towards the edge that the level has passed or is heading for. */
static double sense_of(const tp_switch *s, const trial *t, double *edge) {
    double latched = *at(t, s->latched.slot), level = *at(t, s->course->value[1].slot);
    *edge = 0;
    if (s->kind == TP_SIGN) return fabs(latched) == 1 ? latched : level > 0 ? -1 : 1;
    bool upwards = level >= latched + 1 || (level >= latched && *at(t, s->course->slope[1].slot) > 0);
    *edge = latched + upwards;
    return upwards ? -1 : 1;
}

/* A comparison's margin is its level or the negative of that. Others are worked out for just these lanes. */
static tp_margin margin_of(const search *s, const tp_switch *of, tp_lane_set lanes) {
    const tp_pack *frame = s->frame;
    tp_pack *own = s->events->margins;
    bool is_comparison = of->kind == TP_COMPARISON;
    tp_margin m;
    for (int i = 0; i < 2; i++) {
        m.value[i] = is_comparison ? frame + of->course->value[i].slot : own + i;
        m.slope[i] = is_comparison ? frame + of->course->slope[i].slot : own + 2 + i;
    }
    m.is_true = is_comparison ? frame + of->latched.slot : NULL;
    m.depth = of->depth.value ? frame + of->depth.slot : NULL;
    m.timed_rise = of->timed_rise.value ? frame + of->timed_rise.slot : NULL;
    m.timed = of->timed || !of->depth.value;
    m.grading = of->is_graded ? &s->p->method->grading : NULL;
    m.fades = of->fades && !of->timed && !of->hard;
    TP_EACH_LANE (lane, is_comparison ? 0 : lanes) {
        const trial t = {s->frame, lane};
        double edge = 0, sense = of->course ? sense_of(of, &t, &edge) : 0;
        /* A step that aims at a stair aims past its rounding, or it would often end just short. */
        if (of->kind == TP_STAIR && *at(&t, of->live_slot) == *at(&t, of->latched.slot))
            edge -= sense * STAIR_ROUNDING * fabs(edge);
        for (int i = 0; i < 2; i++) {
            own[i].lane[lane] = of->course ? sense * (*at(&t, of->course->value[i].slot) - edge) : 1;
            own[2 + i].lane[lane] = of->course ? sense * *at(&t, of->course->slope[i].slot) : 0;
        }
    }
    return m;
}

static tp_cubic cubic_of(const tp_margin *m, double h, int64_t lane) {
    double sense = m->is_true && m->is_true->bits[lane] ? -1 : 1;
    return (tp_cubic){{sense * m->value[0]->lane[lane], sense * m->value[1]->lane[lane]},
                      {sense * h * m->slope[0]->lane[lane], sense * h * m->slope[1]->lane[lane]}};
}

static bool is_noise(const tp_switch *s, const trial *t) {
    return s->flips.value && *at(t, s->flips.slot) >= TP_NOISY_FLIPS;
}

/* Gives the lanes in which the switch has changed. */
static tp_lane_set judge_switch(search *s, const tp_switch *of, tp_lane_set lanes) {
    const tp_ode *p = s->p;
    tp_trials *trials = &s->events->trials;
    tp_lane_set changed = changes_of(s, of, lanes);
    TP_EACH_LANE (lane, of->flips.value ? lanes : 0) {
        const trial t = {s->frame, lane};
        if (is_noise(of, &t)) lanes &= ~tp_lane_bit(lane);
        /* Noise may show a change that no shorter step has, so each search counts as a flip too. */
        if (lanes & changed & ~s->events->bracketed & tp_lane_bit(lane)) ++*at(&t, of->flips.slot);
    }
    begin_trials(s);
    tp_margin margin = margin_of(s, of, lanes);
    p->crossings->look_ahead(trials, &margin, lanes & ~changed);
    tp_lane_set located = lanes & changed & (margin.fades ? tp_flagged(p, s->frame, of->live_slot) : lanes);
    TP_EACH_LANE (lane, of->is_mode && of->kind == TP_OPAQUE ? located : 0)
        if (trials->step->lane[lane] <= ROUGHLY * s->frame[p->wish.slot].lane[lane]) located &= ~tp_lane_bit(lane);
    s->overshot |= p->crossings->look_back(trials, &margin, located);
    s->changed_twice |= s->changed & changed;
    s->changed |= changed;
    if (of->bound.verdict_slot < 0) return changed;
    TP_EACH_LANE (lane, lanes & ~s->overshot & p->kernels->lanes_not_zero(s->frame + of->bound.verdict_slot)) {
        tp_cubic m = cubic_of(&margin, trials->step->lane[lane], lane);
        judge_bound(s, &of->bound, &m, &(trial){s->frame, lane});
    }
    return changed;
}

static void judge_extreme(search *s, const tp_extreme *e, tp_lane_set doubted) {
    TP_EACH_LANE (lane, doubted & ~s->overshot) {
        begin_trials(s);
        tp_cubic f = tp_cubic_of(s->p, e->course, s->frame, lane);
        tp_cubic inverted = {{-f.value[0], -f.value[1]}, {-f.rise[0], -f.rise[1]}};
        judge_bound(s, &e->bound, &inverted, &(trial){s->frame, lane});
    }
}

/* Two changes within one window still come in their order. Gives the lanes whose step is to end between them. */
static tp_lane_set part_changes(const search *s) {
    tp_trials *trials = &s->events->trials;
    tp_lane_set parted = 0;
    TP_EACH_LANE (lane, s->changed_twice) {
        double earliest = trials->earliest.lane[lane], latest = trials->latest.lane[lane];
        double *retry = &trials->retry.lane[lane];
        if (!(earliest - latest > 4 * trials->resolution.lane[lane]) ||
            s->events->retries[lane] >= GUESSES_BEFORE_BISECTION)
            continue;
        *retry = tp_lesser(trials->step->lane[lane] - (earliest + latest) / 2, *retry);
        parted |= tp_lane_bit(lane);
    }
    return parted;
}

static void retry(const search *s, const trial *t) {
    const tp_ode *p = s->p;
    tp_events *events = s->events;
    double *cap = at(t, p->cap.slot);
    t->frame[p->accepted.slot].bits[t->lane] = 0;
    *cap = events->trials.retry.lane[t->lane];
    bool bisects = events->retries[t->lane]++ >= GUESSES_BEFORE_BISECTION;
    if (s->overshot & tp_lane_bit(t->lane)) {
        if (bisects) *cap = tp_lesser(*cap, *at(t, p->step.slot) / 2);
        events->bracket[t->lane] = *at(t, p->end.slot);
        events->halvings[t->lane] = 0;
        events->bracketed |= tp_lane_bit(t->lane);
    } else if (s->doubted & tp_lane_bit(t->lane)) {
        events->easing[t->lane] = 2;
        events->eased_step[t->lane] = *cap;
        events->eased |= tp_lane_bit(t->lane);
    }
}

static void ease(tp_events *events, int64_t lane, double h, double *cap) {
    double *step = &events->eased_step[lane], *easing = &events->easing[lane];
    if (h > 0) *step *= *easing;
    *cap = tp_lesser(*step, *cap);
    if (h > 0 && (*easing *= 2) > LAST_EASING) events->eased &= ~tp_lane_bit(lane);
}

/* For a step that stands, in a search or after one. */
static void conclude(search *s, const trial *t) {
    const tp_ode *p = s->p;
    tp_events *events = s->events;
    int64_t lane = t->lane;
    double *cap = at(t, p->cap.slot), h = *at(t, p->step.slot);
    events->retries[lane] = 0;
    if (events->missed & tp_lane_bit(lane) && h >= LONG_STEP * *at(t, p->wish.slot)) {
        events->misses[lane] = 0;
        events->missed &= ~tp_lane_bit(lane);
    }
    if (events->bracketed & tp_lane_bit(lane)) {
        double left = events->bracket[lane] - *at(t, p->end.slot);
        if (left <= 0) {
            events->bracketed &= ~tp_lane_bit(lane);
            events->missed |= tp_lane_bit(lane);
            events->misses[lane]++;
        } else if (!(*cap < left)) {
            bool goes_to_end =
                left <= events->trials.window.lane[lane] || ++events->halvings[lane] > HALVINGS_BEFORE_END;
            *cap = goes_to_end ? left : left / 2;
        }
    }
    if (events->eased & tp_lane_bit(lane)) ease(events, lane, h, cap);
}

static tp_lane_set lanes_to_judge(const tp_ode *p, const tp_switch *s, const tp_pack *frame, tp_lane_set lanes) {
    const tp_register *first = s->wake.inner.value ? &s->wake.inner : &s->wake.outer; /* the likelier to fail */
    if (first->value) lanes &= tp_flagged(p, frame, first->slot);
    if (lanes) lanes &= tp_flagged(p, frame, s->flag_slot);
    if (lanes && s->held.value) lanes &= ~tp_flagged(p, frame, s->held.slot);
    return lanes && s->wake.outer.value ? lanes & tp_flagged(p, frame, s->wake.outer.slot) : lanes;
}

void tp_locate_switches(const tp_ode *p, tp_events *events, tp_pack *frame, tp_lane_set busy) {
    tp_lane_set near = 0, passed = busy & tp_flagged(p, frame, p->accepted.slot);
    search s = {.p = p, .events = events, .frame = frame};
    events->n_changes = 0;
    for (int i = 0; i < p->n_switches; i++) {
        tp_lane_set flagged = lanes_to_judge(p, p->switches[i], frame, passed);
        if (!flagged) continue;
        near |= flagged;
        tp_lane_set changed = judge_switch(&s, p->switches[i], flagged);
        events->changes[events->n_changes] = (tp_change){p->switches[i], changed};
        events->n_changes += changed != 0;
    }
    for (const tp_extreme *e = p->extremes; e && e < p->extremes + p->n_extremes; e++)
        if (e->bound.verdict_slot >= 0) judge_extreme(&s, e, tp_flagged(p, frame, e->doubt_slot) & passed);
    tp_lane_set retried = s.overshot | s.doubted | part_changes(&s), standing = passed & ~retried;
    if (standing & events->bracketed) begin_trials(&s);
    TP_EACH_LANE (lane, standing & (events->retried | events->bracketed | events->eased | (events->missed & near)))
        conclude(&s, &(trial){frame, lane});
    TP_EACH_LANE (lane, retried) retry(&s, &(trial){frame, lane});
    for (int i = 0; i < events->n_changes; i++) events->changes[i].lanes &= ~retried;
    events->retried = (events->retried & ~standing) | retried;
}

/* Whether a sign has turned because its level went through 0, and did not jump over it. */
static bool passes_zero(const tp_ode *p, const tp_switch *s, const trial *t) {
    double latched = *at(t, s->latched.slot), h = *at(t, p->step.slot);
    if (h == 0 || *at(t, s->live_slot) * latched != -1) return false;
    double before = latched * *at(t, s->course->slope[0].slot), after = latched * *at(t, s->course->slope[1].slot);
    if (before > 0 && after > 0) return false; /* it went the other way, through a pole */
    double speed = tp_greater(fabs(before), fabs(after));
    return fabs(*at(t, s->course->value[1].slot)) <= 4 * h * speed + *at(t, s->rounding_slot);
}

static void pace_transient(const tp_ode *p, const tp_switch *s, tp_events *events, const trial *t) {
    double *wish = at(t, p->next_wish.slot);
    if (!holds(t, s->live_slot)) {
        if (*at(t, p->last_transient.slot) == s->latched.slot) *wish = tp_greater(events->step_before[t->lane], *wish);
        return;
    }
    *at(t, p->last_transient.slot) = s->latched.slot;
    events->step_before[t->lane] = *wish;
    events->in_transient |= tp_lane_bit(t->lane);
    double first = *at(t, s->first_step.slot) * (s->is_graded ? p->method->grading.first : 1);
    if (first > 0) *wish = tp_lesser(first, *wish);
}

/* A stair flips about one edge, which its `noise` holds. Chatter raises what counts as noise, until that covers it. */
static void count_flip(const tp_ode *p, const tp_switch *s, const tp_events *events, const trial *t) {
    double *flips = at(t, s->flips.slot), *noise = at(t, s->noise.slot), level = *at(t, s->course->value[1].slot);
    if (s->kind == TP_STAIR) {
        *flips = *noise == round(level) ? *flips + 1 : 1;
        *noise = round(level);
        return;
    }
    ++*flips;
    if (events->chatter[t->lane] > NOISY_CHATTER + p->n_switches) *noise = 4 * tp_greater(fabs(level), *noise);
}

static void change(const tp_ode *p, const tp_switch *s, tp_events *events, tp_pack *frame, int64_t lane) {
    const trial t = {.frame = frame, .lane = lane};
    bool rises = holds(&t, s->live_slot);
    if (s->is_trigger) {
        frame[p->unsettled.slot].bits[lane] = -1;
        return;
    }
    if (s->first_step.value) pace_transient(p, s, events, &t);
    for (const tp_reset *reset = s->resets; reset && reset < s->resets + s->n_resets; reset++)
        if (reset->on & (rises ? TP_RISES : TP_FALLS))
            frame[reset->slot].bits[lane] = frame[reset->value_slot].bits[lane];
    if (s->flips.value) count_flip(p, s, events, &t);
    if (s->kind == TP_SIGN && !is_noise(s, &t) && passes_zero(p, s, &t)) {
        *at(&t, s->latched.slot) = TP_PASSING;
        events->passing |= tp_lane_bit(lane);
    } else {
        frame[s->latched.slot].bits[lane] = frame[s->live_slot].bits[lane];
    }
    /* A level that is already deep changes the rates at once, as one that starts so does. */
    bool jumps = s->depth.value && s->course && (rises || !s->fades) &&
                 fabs(*at(&t, s->course->value[1].slot)) > 2 * *at(&t, s->depth.slot);
    if (s->hard || (rises && s->hard_rise) || jumps) frame[p->unsettled.slot].bits[lane] = -1;
}

/* Once a lane has been seen with a sign that is passing, the shortest of steps takes it on. */
static void release_signs(const tp_ode *p, tp_events *events, tp_pack *frame) {
    TP_EACH_LANE (lane, events->passing) {
        frame[p->cap.slot].lane[lane] = 0;
        if (!frame[p->unsettled.slot].bits[lane]) events->passing &= ~tp_lane_bit(lane);
    }
}

/* Runs an `at_change` for just the switches that need it. */
static void prepare_changes(const tp_ode *p, const tp_events *events, tp_pack *frame, bool rises) {
    const tp_change *end = events->changes + events->n_changes;
    tp_lane_set all_due = 0;
    for (const tp_change *c = events->changes; c < end; c++) {
        if (!c->of->due_slot[rises]) continue;
        tp_lane_set due = rises ? c->lanes & tp_flagged(p, frame, c->of->live_slot) : c->lanes;
        TP_EACH_LANE (lane, due) frame[c->of->due_slot[rises]].bits[lane] = -1;
        all_due |= due;
    }
    if (!all_due) return;
    tp_run_lanes(p->at_change[rises], frame, all_due);
    for (const tp_change *c = events->changes; c < end; c++)
        if (c->of->due_slot[rises]) p->kernels->fill(frame + c->of->due_slot[rises], 0);
}

/* A slide has been a tie of its switches, which lasts if their level is flat beyond it. */
static void leave_slides(const tp_ode *p, const tp_events *events, tp_pack *frame) {
    tp_lane_set leaving = 0;
    for (int i = 0; p->mixing.count && i < events->n_changes; i++)
        if (events->changes[i].of->is_slide) leaving |= events->changes[i].lanes;
    if (!leaving) return;
    tp_hold_on_levels(p, frame, leaving, true);
    for (int i = 0; i < p->n_switches; i++) {
        const tp_switch *s = p->switches[i];
        if (!s->held.value || s->bound.ties_slot < 0) continue;
        TP_EACH_LANE (lane, leaving & tp_flagged(p, frame, s->held.slot))
            frame[s->bound.ties_slot].lane[lane] = LASTING_TIE;
    }
}

tp_lane_set tp_apply_changes(const tp_ode *p, tp_events *events, tp_pack *frame) {
    tp_lane_set changed = 0, chattering = 0;
    events->in_transient = 0;
    leave_slides(p, events, frame);
    for (int rises = 0; rises < 2; rises++)
        if (p->at_change[rises]) prepare_changes(p, events, frame, rises);
    for (const tp_change *c = events->changes; c < events->changes + events->n_changes; c++)
        TP_EACH_LANE (lane, c->lanes) {
            if (!is_noise(c->of, &(trial){.frame = frame, .lane = lane})) changed |= tp_lane_bit(lane);
            change(p, c->of, events, frame, lane);
        }
    TP_EACH_LANE (lane, changed) {
        double now = frame[p->end.slot].lane[lane], least = CHATTER_TIME * frame[p->duration_slot].lane[lane];
        events->chatter[lane] = now - events->changed_at[lane] <= least ? events->chatter[lane] + 1 : 0;
        events->changed_at[lane] = now;
        events->misses[lane] = 0;
        if (events->chatter[lane] > MOST_CHATTER + p->n_switches) chattering |= tp_lane_bit(lane);
        if ((events->bracketed | events->eased) & tp_lane_bit(lane)) frame[p->cap.slot].lane[lane] = INFINITY;
    }
    events->bracketed &= ~changed;
    events->eased &= ~changed;
    release_signs(p, events, frame);
    return chattering;
}
