/* The list of switches, and flagging the lanes in which one has changed, may have, or is about to. */
#include "ode/details.h"

#include <float.h>
#include <math.h>

/* A level is known to this share of its terms' size. */
static const double ROUNDING = 32 * DBL_EPSILON;
/* Rounding that has gathered in the state, or been magnified by a stiffness, stays below this share of it. */
static const double NOISE = 1e-10;
/* An excursion by this share of a switch's depth does no harm. */
static const double OF_DEPTH = 1e-2;
/* A trigger rises at this share of its depth before 0. */
static const double OF_TRIGGER_DEPTH = 0.25;
/* A switch is aimed at once a straight line would reach it within so many of the next step. */
static const double LOOK_AHEAD = 1.3;
/* A graded fall is so from where its grade would shorten that step, if the speed is yet to change by this share. */
static const double FIRST_CHANGE = 0.1;
/* Of fewer switches than the first, each is likely to be near in some lane. More are tested in groups of the second. */
enum { MANY_SWITCHES = 4, GROUP_SIZE = 8 };

tp_switch *tp_switch_on(tp_ode_writer *w, tp_expr live, tp_switch_kind kind, tp_expr level) {
    tp_switch *s = tp_note(&w->details->switches, live);
    if (s) return s;
    s = TP_TAKE(w->build->arena, tp_switch, 1);
    if (!s) return NULL;
    *s = (tp_switch){.kind = kind, .live = live, .level = level, .latched = tp_new_register(w)};
    TP_APPEND(w, w->out->switches, w->out->n_switches, s);
    tp_set_note(&w->details->switches, w->build->arena, live, s);
    tp_map_set(w->unfrozen, s->latched.value, tp_map_get(w->unfrozen, live));
    return s;
}

tp_switch *tp_ode_add_switch(tp_ode_writer *w, tp_expr live) {
    tp_switch *s = tp_is_constant(live) ? tp_switch_on(w, live, TP_OPAQUE, NULL)
                                        : tp_switch_on(w, live, TP_COMPARISON, tp_sub(live->arg[0], live->arg[1]));
    if (!s) return NULL;
    s->drives = true;
    s->hard |= tp_is_always(live); /* it has no level to show that it starts deep */
    return s;
}

tp_switch *tp_ode_add_mode(tp_ode_writer *w) {
    tp_switch *s = TP_TAKE(w->build->arena, tp_switch, 1);
    if (!s) return NULL;
    *s = (tp_switch){.kind = TP_COMPARISON, .latched = tp_new_register(w), .hard = true, .is_mode = true};
    TP_APPEND(w, w->out->switches, w->out->n_switches, s);
    return s;
}

void tp_ode_set_level(tp_switch *mode, tp_expr level) {
    mode->level = level;
    mode->live = tp_negative(level);
}

void tp_ode_set_condition(tp_switch *mode, tp_expr live) {
    mode->kind = TP_OPAQUE;
    mode->live = live;
}

tp_switch *tp_ode_add_trigger(tp_ode_writer *w, tp_expr level, tp_register depth) {
    tp_switch *s = tp_ode_add_mode(w);
    if (!s) return NULL;
    /* Steps aim at 0, and one that ends just short of it serves too: the next could be too short to change the level.
     */
    s->level = level;
    s->live = tp_lt(level, tp_scale(OF_TRIGGER_DEPTH, depth.value));
    s->hard = false;
    s->is_trigger = s->drives = s->fades = true;
    s->depth = depth;

    return s;
}

void tp_ode_reset(tp_ode_writer *w, tp_switch *s, tp_edge_kind on, int slot, tp_expr value) {
    tp_reset reset = {on, slot, -1, value};
    TP_APPEND(w, s->resets, s->n_resets, reset);
    s->is_started &= on != TP_RISES;
}

void tp_ode_start_switch(tp_ode_writer *w, tp_switch *s, tp_map *initial) {
    tp_expr value = tp_map_get(initial, tp_map_get(w->unfrozen, s->live));
    tp_map_set(initial, s->latched.value, value);
    tp_assign(tp_setup_program(w->build->compiler), s->latched.slot, value);
    s->is_started = true;
}

void tp_ode_start_switches(tp_ode_writer *w, tp_map *initial) {
    tp_take_no_slides(w, w->details->initial = initial);
    for (int i = 0; i < w->out->n_switches; i++) tp_ode_start_switch(w, w->out->switches[i], initial);
}

static tp_expr has_changed(const tp_switch *s) {
    tp_expr live = s->live, latched = s->latched.value;
    if (s->kind == TP_STAIR || s->kind == TP_SIGN) return tp_not(tp_eq(live, latched));
    return tp_select(latched, tp_not(live), live);
}

/* The least margin of a level that lies in `range`. It is not negative while the latched value is right. */
static tp_expr least_margin(const tp_switch *s, tp_interval range) {
    tp_expr latched = s->latched.value, above = range.low, below = tp_neg(range.high);
    switch (s->kind) {
    case TP_STAIR: return tp_min(tp_sub(above, latched), tp_add(below, tp_offset(latched, 1)));
    case TP_SIGN:
        return tp_select(tp_le(tp_abs(latched), tp_like(latched, TP_PASSING)), tp_min(above, below),
                         tp_select(tp_negative(latched), below, above));
    default: return tp_select(latched, below, above);
    }
}

static bool is_fall_watched(const tp_switch *s) { return !s->fades || s->timed || s->hard; }

static tp_expr least_watched_margin(const tp_switch *s, tp_interval range) {
    return is_fall_watched(s) ? least_margin(s, range) : range.low;
}

static tp_expr is_watched(const tp_ode_writer *w, const tp_switch *s) {
    tp_expr watched = tp_and(w->moving, w->details->passed);
    return is_fall_watched(s) ? watched : tp_and(watched, tp_not(s->latched.value));
}

static bool has_rough_bow(const tp_switch *s, tp_enclosure bounds) {
    return s->kind == TP_COMPARISON && bounds.rough_bow.low;
}

static tp_expr level_ahead(tp_ode_writer *w, const tp_switch *s, bool is_graded) {
    tp_expr steps = tp_like(s->level, LOOK_AHEAD);
    if (is_graded) {
        const tp_grading *grading = &w->out->method->grading;
        tp_expr power = tp_scale(grading->per_tolerance / FIRST_CHANGE, w->def.tolerance);
        steps = tp_max(tp_inverse(tp_min(tp_sqrt(tp_sqrt(tp_sqrt(power))), tp_like(power, grading->steepest))), steps);
    }
    return tp_fma(tp_mul(steps, w->details->next_wish), tp_map_get(w->slope, s->level), s->level);
}

/* NULL, or for one of many touches a mask: it is true, or its level is within its bow of 0, at the step's end or ahead.
 * Elsewhere it needs no other test. */
static tp_expr is_near(tp_ode_writer *w, const tp_switch *s) {
    if (w->out->n_switches < MANY_SWITCHES || !s->level || !s->drives || is_fall_watched(s) || tp_awake(&s->wake))
        return NULL;
    tp_enclosure bounds = tp_enclose(w->details->encloser, s->level);
    if (!has_rough_bow(s, bounds)) return NULL;
    tp_expr sag = tp_max(tp_like(s->level, 0), tp_neg(bounds.rough_bow.low));
    return tp_or(tp_not(tp_lt(sag, tp_min(level_ahead(w, s, false), s->level))), s->latched.value);
}

/* Noise changes with the steps that are taken, so a search for its crossings need never end. Gives a mask that holds
 * with `suspected` or after a flip: under it alone is the level's magnitude needed. */
static tp_expr count_flips(tp_ode_writer *w, tp_switch *s, tp_expr suspected) {
    tp_expr zero = tp_like(s->level, 0), size = tp_magnitude(w->details->encloser, s->level);
    s->flips = tp_memory(w, zero);
    s->noise = tp_memory(w, zero);
    tp_expr noise = tp_mul(tp_min(w->def.tolerance, tp_like(zero, NOISE)), size), margin = s->level;
    if (s->kind == TP_STAIR)
        margin = tp_sub(margin, s->noise.value);
    else
        noise = tp_max(noise, s->noise.value);
    tp_expr stays = tp_or(tp_le(tp_abs(margin), noise), tp_not(w->details->passed));
    tp_expr has_flipped = tp_gt(s->flips.value, zero), either = tp_or(suspected, has_flipped);
    tp_expr flips = tp_when(has_flipped, tp_select(stays, s->flips.value, zero), s->flips.value);
    tp_assign(w->out->observe, s->flips.slot, tp_when(either, flips, s->flips.value));
    return either;
}

/* A mask: the cheapest bound leaves room for the margin to be lower, within the step, than both 0 and its end. */
static tp_expr is_suspected(tp_ode_writer *w, tp_switch *s) {
    tp_step_course level = tp_follow(w, s->level, &s->course);
    tp_enclosure bounds = tp_enclose(w->details->encloser, s->level);
    if (bounds.at[0] == bounds.at[1]) return tp_boolean(w->build->graph, false);
    const tp_expr margin[2] = {least_watched_margin(s, tp_just(level.value[0])),
                               least_watched_margin(s, tp_just(level.value[1]))};
    tp_expr is_clear = has_rough_bow(s, bounds)
                           ? tp_hides_no_dip(margin, least_watched_margin(s, bounds.rough_bow))
                           : tp_ge(least_watched_margin(s, bounds.natural), tp_min(margin[1], tp_like(s->level, 0)));
    return tp_and(is_watched(w, s), tp_not(is_clear));
}

/* Gives `flag` with the `suspected` lanes in which the finest bound does so too. Those must be among the lanes of both
 * `gates`. */
static tp_expr judge_enclosure(tp_ode_writer *w, tp_switch *s, const tp_expr gates[2], tp_expr suspected,
                               tp_expr flag) {
    tp_step_course level = tp_follow(w, s->level, &s->course);
    tp_enclosure bounds = tp_enclose(w->details->encloser, s->level);
    const tp_expr margin[2] = {least_watched_margin(s, tp_just(level.value[0])),
                               least_watched_margin(s, tp_just(level.value[1]))};
    tp_expr least = least_watched_margin(s, bounds.range), harmless = tp_min(margin[1], tp_like(s->level, 0));
    /* A bound that is NaN says that the level is undefined all along, which its ends then are too. */
    tp_expr doubted = tp_or(tp_lt(least, harmless), tp_and(tp_is_nan(least), tp_is_finite(margin[1])));
    const tp_expr sieves[] = {gates[0], s->drives ? gates[1] : count_flips(w, s, suspected), suspected, doubted};

    tp_expr size = tp_magnitude(w->details->encloser, s->level), slack = tp_scale(ROUNDING, size);
    if (s->depth.value) slack = tp_max(slack, tp_scale(OF_DEPTH, s->depth.value));
    tp_expr is_tie = tp_le(tp_max(tp_abs(margin[0]), tp_abs(margin[1])), tp_mul(w->def.tolerance, size));
    if (s->kind == TP_SIGN) s->rounding_slot = tp_result(w, w->out->observe, slack).slot;
    tp_expr is_material = tp_not(tp_ge(tp_add(least, slack), harmless));
    if (w->details->slides) is_material = tp_and(is_material, tp_not(tp_and(is_tie, w->details->slides)));
    return tp_write_verdict(w, sieves, TP_COUNT(sieves), is_material, tp_or(is_tie, tp_eq(margin[0], margin[1])), flag,
                            &s->bound);
}

static bool joins_extremes(const tp_ode_writer *w, const tp_switch *s) {
    return w->out->n_switches < MANY_SWITCHES && s->level && s->drives && !tp_awake(&s->wake);
}

/* Makes the details' `suspected`. */
static void share_gate(tp_ode_writer *w) {
    tp_expr any = tp_suspect_extremes(w);
    if (tp_is_never(any)) return;
    for (int i = 0; i < w->out->n_switches; i++)
        if (joins_extremes(w, w->out->switches[i])) any = tp_or(any, is_suspected(w, w->out->switches[i]));
    w->details->suspected = any;
}

/* Masks of a group of switches: some is near; and NULL, or some is suspected. */
typedef struct group {
    tp_expr near, suspected;
} group;

static tp_expr is_near_and_suspected(tp_ode_writer *w, tp_switch *s, const group *of) {
    return tp_when(tp_and(of->near, is_near(w, s)), is_suspected(w, s), tp_boolean(w->build->graph, false));
}

/* Gives the switch's flag. It is in no group if that has no masks. */
static tp_expr watch_level(tp_ode_writer *w, tp_switch *s, const group *of) {
    tp_expr always = tp_boolean(w->build->graph, true), never = tp_not(always), suspected = is_suspected(w, s);
    tp_interval ahead = {level_ahead(w, s, false), level_ahead(w, s, s->is_graded)};
    tp_expr flag = tp_or(has_changed(s), tp_negative(least_margin(s, ahead)));
    if (w->details->suspected && joins_extremes(w, s))
        return judge_enclosure(w, s, (tp_expr[]){always, w->details->suspected}, suspected, flag);
    if (!of->near)
        return judge_enclosure(w, s, (tp_expr[]){always, is_fall_watched(s) ? always : is_watched(w, s)}, suspected,
                               flag);
    /* The sieves take in those before them, and the flag's regions must be the same. */
    tp_expr near = tp_and(of->near, is_near(w, s));
    flag = of->suspected ? judge_enclosure(w, s, (tp_expr[]){of->near, of->suspected}, is_near_and_suspected(w, s, of),
                                           tp_when(near, flag, never))
                         : tp_when(near, judge_enclosure(w, s, (tp_expr[]){of->near, near}, suspected, flag), never);
    return tp_when(of->near, flag, never);
}

/* What is needed only in the step in which the switch changes. In `observe`, whatever it shared with a closed contact
 * would be worked out for an open one too. */
static int kept_at_change(tp_ode_writer *w, tp_switch *s, tp_edge_kind on, tp_expr value) {
    if (value->variation < TP_PER_STEP) return tp_memory(w, value).slot;
    bool rises = on == TP_RISES;
    if (!w->out->at_change[rises]) w->out->at_change[rises] = tp_program_begin(w->build->compiler);
    if (!s->due_slot[rises]) s->due_slot[rises] = tp_reserve(w->build->compiler, 1);
    tp_register kept = tp_new_register(w);
    tp_assign(w->out->at_change[rises], kept.slot,
              tp_when(tp_register_at(w, s->due_slot[rises]).value, value, kept.value));
    tp_sleep_slots(w, &(tp_wake){.outer = s->wake.outer}, kept.slot, 1);
    return kept.slot;
}

static void watch(tp_ode_writer *w, tp_switch *s, const group *of) {
    tp_program *observe = w->out->observe;
    int mark = tp_mark(w);
    s->bound = (tp_bound){-1, -1};
    s->flag_slot = tp_result(w, observe, s->level ? watch_level(w, s, of) : has_changed(s)).slot;
    tp_register live = tp_new_register(w);
    tp_assign(observe, s->live_slot = live.slot, of->near ? tp_when(of->near, s->live, live.value) : s->live);
    if (s->timed_rise.value) s->timed_rise.slot = tp_result(w, observe, s->timed_rise.value).slot;
    tp_sleep_with(w, &s->wake, mark);
    if (s->first_step.value) s->first_step.slot = kept_at_change(w, s, TP_RISES, s->first_step.value);
    for (tp_reset *reset = s->resets; reset && reset < s->resets + s->n_resets; reset++)
        reset->value_slot = kept_at_change(w, s, reset->on, reset->value);
    if (!s->is_started) tp_assign(tp_setup_program(w->build->compiler), s->latched.slot, tp_number_in(w, 0));
}

/* Watches the switch at `first` and any that make a group with it, and gives how many that is. Neighbours mostly belong
 * to one body, so what their bounds share is skipped too. A rotation in space, with its quotient, has so dear a bound
 * that it waits until some level is suspected. */
static int watch_group(tp_ode_writer *w, int first) {
    tp_switch **switches = w->out->switches + first;
    group of = {.near = is_near(w, switches[0])};
    int count = 1;
    for (; of.near && count < GROUP_SIZE && first + count < w->out->n_switches; count++) {
        tp_expr near = is_near(w, switches[count]);
        if (!near) break;
        of.near = tp_or(of.near, near);
    }
    if (of.near && tp_enclose(w->details->encloser, switches[0]->level).may_have_pole) {
        of.suspected = tp_boolean(w->build->graph, false);
        for (int i = 0; i < count; i++) of.suspected = tp_or(of.suspected, is_near_and_suspected(w, switches[i], &of));
    }
    for (int i = 0; i < count; i++) watch(w, switches[i], &of);
    return count;
}

static void list_wakes(tp_ode_writer *w) {
    tp_ode *out = w->out;
    bool *listed = TP_TAKE(w->build->arena, bool, tp_mark(w));
    for (int i = 0; listed && i < 2 * out->n_switches; i++) {
        const tp_wake *wake = &out->switches[i / 2]->wake;
        const tp_register *mask = i % 2 ? &wake->inner : &wake->outer;
        if (!mask->value || listed[mask->slot]) continue;
        listed[mask->slot] = true;
        TP_APPEND(w, out->wake_slots, out->n_wakes, (int){mask->slot});
    }
}

void tp_watch_switches(tp_ode_writer *w) {
    tp_ode *out = w->out;
    /* A switch that another one reads is hard. */
    tp_expr *lives = TP_TAKE(w->build->arena, tp_expr, out->n_switches);
    for (int i = 0; lives && i < out->n_switches; i++)
        lives[i] = out->switches[i]->is_mode ? NULL : out->switches[i]->live;
    const bool *nested = lives ? tp_slots_read(w, lives, out->n_switches) : NULL;
    for (int i = 0; nested && i < out->n_switches; i++)
        out->switches[i]->hard |= nested[out->switches[i]->latched.slot];
    share_gate(w);
    for (int i = 0; i < out->n_switches;) i += watch_group(w, i);
    list_wakes(w);
}
