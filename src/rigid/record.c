#include "rigid/record.h"

#include "rigid/chatter.h"
#include "rigid/impulsive.h"

#include <math.h>

#define ROUNDING 1e-7 /* of a step: times that differ by less are the same */
/* An output keeps its value if the steps with an impact change it by no more than this share. */
#define IMPACT_SHARE 0.01

typedef struct observing {
    tp_build *build;
    tp_program *program;
    tp_expr previous_time, rounding;
    tp_map *observer;
    const tp_own_states *states; /* may be NULL */
    tp_expr step;
} observing;

/* A slot that starts each row as `initial`. */
typedef struct memory {
    int slot;
    tp_expr value;
} memory;

static memory remember(const observing *o, double initial) {
    int slot = tp_reserve(o->build->compiler, 1);
    tp_assign(tp_setup_program(o->build->compiler), slot, tp_constant(o->build->graph, initial));
    return (memory){slot, tp_slot(o->build->compiler, slot, TP_PER_STEP)};
}

static tp_expr update(const observing *o, memory kept, tp_expr mask, tp_expr value) {
    tp_assign(o->program, kept.slot, tp_select(mask, value, kept.value));
    return kept.value;
}

typedef struct window {
    tp_expr inside;  /* a mask: this instant counts */
    tp_expr first;   /* a mask: none has before */
    tp_expr overlap; /* [s] of the step that ends here */
} window;

/* A window that holds no step's end takes the end of the step that holds it. */
static window open_window(const observing *o, const tp_output *output) {
    tp_expr now = o->build->time, start = o->previous_time, end = now, zero = tp_like(now, 0);
    tp_expr from = tp_map_get(o->build->per_row, output->from), to = tp_map_get(o->build->per_row, output->to);
    memory seen = remember(o, 0);
    window w = {.inside = tp_boolean(o->build->graph, true), .first = tp_eq(seen.value, zero)};
    if (from) {
        w.inside = tp_ge(tp_add(now, o->rounding), from);
        start = tp_max(start, from);
    }
    if (to) {
        tp_expr spans = tp_and(w.first, tp_lt(o->previous_time, to));
        w.inside = tp_and(w.inside, tp_or(tp_le(tp_sub(now, o->rounding), to), spans));
        end = tp_min(end, to);
    }
    w.overlap = tp_sub(end, start);
    if (from || to) w.overlap = tp_select(tp_gt(w.overlap, o->rounding), w.overlap, zero);
    update(o, seen, w.inside, tp_like(now, 1));
    return w;
}

static tp_expr integral(const observing *o, const window *w, tp_expr value) {
    memory sum = remember(o, 0);
    value = tp_mixed_integrand(o->states, value, o->step);
    return update(o, sum, tp_gt(w->overlap, tp_like(value, 0)), tp_apply(TP_OP_FMA, value, w->overlap, sum.value));
}

static tp_expr mean(const observing *o, const window *w, tp_expr value) {
    tp_expr sum = integral(o, w, value), span = integral(o, w, tp_like(value, 1));
    tp_expr latest = update(o, remember(o, NAN), w->inside, value);
    return tp_select(tp_gt(span, tp_like(span, 0)), tp_apply(TP_OP_DIV, sum, span, NULL), latest);
}

/* NaN, once met, stays. */
static tp_expr extreme(const observing *o, const window *w, tp_op op, tp_expr value) {
    memory best = remember(o, NAN);
    tp_expr counts = tp_and(w->inside, tp_or(w->first, tp_eq(best.value, best.value)));
    return update(o, best, counts, tp_apply(op, best.value, value, NULL));
}

static tp_expr first_time(const observing *o, const window *w, tp_expr holds) {
    memory time = remember(o, NAN);
    return update(o, time, tp_and(tp_and(w->inside, holds), tp_is_nan(time.value)), o->build->time);
}

static tp_expr rises(const observing *o, const window *w, tp_expr holds) {
    tp_expr held = update(o, remember(o, 0), w->inside, tp_number(holds));
    return tp_and(tp_and(w->inside, holds), tp_eq(held, tp_like(held, 0)));
}

static tp_expr count(const observing *o, tp_expr counts) {
    memory total = remember(o, 0);
    return update(o, total, counts, tp_offset(total.value, 1));
}

static tp_expr at_event(const observing *o, const window *w, const tp_output *output, tp_expr value) {
    tp_expr holds = tp_map_get(o->observer, output->when), nth = tp_map_get(o->build->per_row, output->nth);
    tp_expr counts = rises(o, w, holds);
    if (nth) counts = tp_and(counts, tp_eq(tp_offset(count(o, counts), 1), nth));
    return update(o, remember(o, NAN), counts, value);
}

static tp_expr reduce(const observing *o, const tp_output *output, tp_expr value) {
    if (output->reducer == TP_REDUCE_FINAL && !output->from && !output->to) return value; /* worked out once */
    window w = open_window(o, output);
    switch (output->reducer) {
    case TP_REDUCE_FINAL: return update(o, remember(o, NAN), w.inside, value);
    case TP_REDUCE_INITIAL: return update(o, remember(o, NAN), tp_and(w.inside, w.first), value);
    case TP_REDUCE_MAX: return extreme(o, &w, TP_OP_MAX, value);
    case TP_REDUCE_MIN: return extreme(o, &w, TP_OP_MIN, value);
    case TP_REDUCE_MEAN: return mean(o, &w, value);
    case TP_REDUCE_RMS: return tp_sqrt(mean(o, &w, tp_square(value)));
    case TP_REDUCE_INTEGRAL: return integral(o, &w, value);
    case TP_REDUCE_FIRST: return first_time(o, &w, value);
    case TP_REDUCE_COUNT: return count(o, rises(o, &w, value));
    case TP_REDUCE_EVENT: return at_event(o, &w, output, value);
    case TP_REDUCE_DURATION: return integral(o, &w, tp_number(value));
    case TP_REDUCE_NONE: break;
    }
    return NULL;
}

tp_recorder tp_write_recorder(tp_build *build, tp_program *observe, tp_map *observer, const tp_own_states *states,
                              tp_expr step, tp_expr *reduced) {
    const tp_plan *plan = build->plan;
    observing o = {.build = build,
                   .program = observe,
                   .rounding = tp_scale(ROUNDING, step),
                   .observer = observer,
                   .states = states,
                   .step = step};
    memory time = remember(&o, 0);
    o.previous_time = time.value;
    tp_assign(observe, time.slot, build->time);
    for (int i = 0; i < tp_outputs_and_watches(plan); i++)
        if (plan->outputs[i].reducer != TP_REDUCE_NONE)
            reduced[i] = reduce(&o, &plan->outputs[i], tp_map_get(observer, plan->outputs[i].value));

    int first = tp_reserve(build->compiler, 2 + 2 * plan->n_series);
    tp_recorder recorder = {plan, time.slot, first, first + 2, first + 2 + plan->n_series, first + 1};
    if (plan->n_series == 0) return recorder;
    tp_assign(observe, recorder.previous_time, time.value);
    tp_assign(tp_setup_program(build->compiler), recorder.step, step);
    for (int i = 0; i < plan->n_series; i++) {
        tp_assign(observe, recorder.series + i, tp_map_get(observer, plan->series[i].value));
        tp_assign(observe, recorder.previous_series + i, tp_slot(build->compiler, recorder.series + i, TP_PER_STEP));
    }
    return recorder;
}

typedef struct withholding {
    observing o;
    tp_expr struck;
} withholding;

/* `value`, but during an impact what it was before; `at_start` if there is no before. */
static tp_expr held(const withholding *w, tp_expr value, tp_expr at_start) {
    tp_expr starts = tp_eq(w->o.build->time, tp_like(value, 0));
    memory last = remember(&w->o, 0);
    tp_expr now = tp_select(w->struck, tp_select(starts, at_start, last.value), value);
    tp_assign(w->o.program, last.slot, now);
    return now;
}

static tp_expr hold_velocities(void *context, tp_expr node, const tp_expr args[3]) {
    (void)args;
    const withholding *w = context;
    if (node->variation == TP_PER_STEP && node->op != TP_OP_INPUT) return NULL;
    tp_expr value = tp_map_get(w->o.observer, node);
    bool is_signal = node->op == TP_OP_INPUT && node->input.kind == TP_INPUT_SIGNAL;
    return is_signal && tp_jumps_in_impact(&w->o.build->plan->signals[node->input.index]) ? held(w, value, value)
                                                                                          : value;
}

/* A mask: it matters whether the impulses are taken at the velocities before or after. */
static tp_expr work_is_in_doubt(withholding *w, const tp_output *output) {
    tp_expr value = tp_map_get(w->o.observer, output->value);
    tp_expr before = tp_map_get(tp_substitution(w->o.build->graph, hold_velocities, w), output->value);
    tp_expr doubt = tp_select(w->struck, tp_abs(tp_sub(value, before)), tp_like(value, 0));
    return tp_gt(reduce(&w->o, output, doubt), tp_scale(IMPACT_SHARE, reduce(&w->o, output, tp_abs(value))));
}

/* A mask: the output, which is `whole`, would be another without the steps that hold an impact. */
static tp_expr rests_on_peak(const withholding *w, const tp_output *output, tp_expr whole) {
    tp_expr value = tp_map_get(w->o.observer, output->value), zero = tp_like(value, 0), quiet;
    if (output->reducer == TP_REDUCE_MAX || output->reducer == TP_REDUCE_MIN)
        quiet = tp_select(w->struck, tp_like(value, output->reducer == TP_REDUCE_MAX ? -INFINITY : INFINITY), value);
    else if (output->reducer == TP_REDUCE_FINAL) /* which may not have been worked out before */
        quiet = tp_select(w->struck, zero, value);
    else
        quiet = held(w, value, zero);
    return tp_gt(tp_abs(tp_sub(whole, reduce(&w->o, output, quiet))), tp_scale(IMPACT_SHARE, tp_abs(whole)));
}

void tp_withhold_impacts(tp_build *build, tp_program *observe, tp_map *observer, const tp_recorder *recorder,
                         tp_expr step, tp_expr struck, tp_expr *reduced) {
    const tp_plan *plan = build->plan;
    tp_expr previous_time = tp_slot(build->compiler, recorder->time, TP_PER_STEP);
    withholding w = {{build, observe, previous_time, tp_scale(ROUNDING, step), .observer = observer}, struck};
    for (int i = 0; i < tp_outputs_and_watches(plan); i++) {
        const tp_output *output = &plan->outputs[i];
        if (!tp_needs_value(plan, output)) continue;
        tp_impact_effect effect = tp_impact_effect_on(plan, output, build->arena);
        if (effect == TP_IMPACT_HARMLESS) continue;
        tp_expr meaningless =
            effect == TP_IMPACT_WORK ? work_is_in_doubt(&w, output) : rests_on_peak(&w, output, reduced[i]);
        reduced[i] = tp_select(meaningless, tp_like(step, NAN), reduced[i]);
    }
}

/* A mask: `chatters` held, or was about to show, at an instant at which `counts` did. */
static tp_expr meets(const observing *o, tp_chatter *chatter, tp_expr chatters, tp_expr counts) {
    if (tp_is_never(chatters)) return chatters;
    tp_expr latest = tp_select(counts, o->build->time, update(o, remember(o, NAN), counts, o->build->time));
    tp_expr now = tp_and(chatters, tp_ge(latest, tp_chatter_onset(chatter)));
    return tp_or(now, tp_truth(update(o, remember(o, 0), now, tp_like(latest, 1))));
}

/* A mask: the output, which is `so_far`, rests on chatter. */
static tp_expr rests_on_chatter(const observing *o, tp_chatter *chatter, const tp_output *output, tp_expr so_far) {
    tp_expr chatters = tp_chatters(chatter, output->value, output->reducer), event = tp_boolean(so_far->graph, false);
    bool is_first = output->nth && tp_is_value(output->nth, 1);
    if (output->when) event = tp_chatters(chatter, output->when, is_first ? TP_REDUCE_FIRST : TP_REDUCE_COUNT);
    if (tp_is_never(tp_or(chatters, event))) return chatters;
    if (output->reducer == TP_REDUCE_FINAL || output->reducer == TP_REDUCE_EVENT)
        chatters = tp_is_never(chatters) ? chatters : tp_gt(reduce(o, output, tp_number(chatters)), tp_like(so_far, 0));
    if (output->reducer == TP_REDUCE_FINAL) return chatters;
    window w = open_window(o, output);
    bool ends = output->reducer == TP_REDUCE_FIRST || output->reducer == TP_REDUCE_INITIAL || output->nth;
    tp_expr counts = ends ? tp_and(w.inside, tp_is_nan(so_far)) : w.inside;
    return output->when ? tp_or(chatters, meets(o, chatter, event, counts)) : meets(o, chatter, chatters, counts);
}

/* `otherwise`, or a reason where the mask holds. */
static tp_expr refusal(const tp_chatter *chatter, tp_expr mask, const char *kind, const char *name, tp_expr otherwise) {
    return tp_is_never(mask) ? otherwise : tp_select(mask, tp_chatter_reason(chatter, kind, name), otherwise);
}

/* A `first` that is NaN would pass for one that never came, so it fails its row. */
tp_expr tp_withhold_chatter(tp_scene *scene, tp_program *observe, tp_map *observer, const tp_recorder *recorder,
                            tp_expr step, tp_expr *reduced) {
    const tp_plan *plan = recorder->plan;
    tp_expr previous_time = tp_slot(scene->build->compiler, recorder->time, TP_PER_STEP), reason = tp_like(step, 0);
    observing o = {scene->build, observe, previous_time, tp_scale(ROUNDING, step), .observer = observer};
    tp_chatter *chatter = tp_chatter_create(scene, observe, observer, previous_time);
    if (!chatter) return reason;
    for (int i = 0; i < plan->n_outputs; i++) {
        const tp_output *output = &plan->outputs[i];
        if (output->reducer == TP_REDUCE_NONE) continue;
        tp_expr spoilt = rests_on_chatter(&o, chatter, output, reduced[i]);
        if (output->reducer == TP_REDUCE_FIRST)
            reason = refusal(chatter, spoilt, "output", output->name, reason);
        else
            reduced[i] = tp_select(spoilt, tp_like(step, NAN), reduced[i]);
    }
    for (int i = 0; i < plan->n_series; i++)
        tp_assign(observe, recorder->series + i,
                  tp_select(tp_chatters(chatter, plan->series[i].value, TP_REDUCE_FINAL), tp_like(step, NAN),
                            tp_map_get(observer, plan->series[i].value)));
    for (int i = 0; i < plan->model.n_states; i++)
        reason = refusal(chatter, tp_chatters(chatter, plan->model.states[i].rate, TP_REDUCE_INTEGRAL), "state",
                         plan->model.states[i].name, reason);
    if (!plan->analysis.stop) return reason;
    return refusal(chatter, tp_chatters(chatter, plan->analysis.stop, TP_REDUCE_FIRST), "the condition", "stop",
                   reason);
}

void tp_record_series(const tp_recorder *recorder, const tp_pack *frame, int lane, tp_row *row, int64_t *next) {
    const tp_plan *plan = recorder->plan;
    double now = frame[recorder->time].lane[lane], before = frame[recorder->previous_time].lane[lane];
    double rounding = ROUNDING * fmin(frame[recorder->step].lane[lane], plan->every);
    for (; *next < plan->n_times && (double)*next * plan->every <= now + rounding; ++*next) {
        double early = now - (double)*next * plan->every;
        for (int i = 0; i < plan->n_series; i++) {
            double value = frame[recorder->series + i].lane[lane];
            if (early > rounding)
                value += (frame[recorder->previous_series + i].lane[lane] - value) * (early / (now - before));
            tp_row_series(plan, row, i)[*next] = value;
        }
    }
}
