/* Writes the programs that find a drive's jumps, and adds what they give to the outputs. */
#include "penalty/jumps.h"
#include "mechanics/impulses.h"
#include "penalty/equations.h"

#include <float.h>
#include <math.h>

/* A switch is located well within this share of the tolerance times the step, and this share of the time. */
static const double INSTANT = 0.05, OF_TIME = 64 * DBL_EPSILON;
/* A speed below this share of a body's length over the duration is rounding. */
static const double ROUNDING = 1e-12;

typedef struct jump_writer {
    tp_build *build;
    tp_equations of;
    tp_jumps *out;
    tp_expr instant;
    tp_expr jumps, displaced; /* masks */
    const tp_impulses *impulses;
    tp_map *on_ramp; /* the plan's expressions to their values there */
    tp_response response;
    bool reads_impulse; /* the expression in hand does */
} jump_writer;

static tp_jump_memory remember(jump_writer *j, tp_expr value) {
    tp_ode_writer *ode = j->of.ode;
    tp_jumps *out = j->out;
    if (value->variation != TP_PER_STEP) return (tp_jump_memory){{-1, value}, {-1, value}};
    tp_jump_memory made = {tp_result(ode, ode->out->observe, value), tp_new_register(ode)};
    tp_expr is_past = tp_and(ode->moving, tp_gt(ode->out->end.value, out->until.value));
    tp_update(ode, made.before, tp_and(ode->out->accepted.value, is_past), made.now.value);
    tp_jump_memory *all = tp_arena_grow(ode->build->arena, out->memories, (size_t)out->n_memories, sizeof made);
    if (all) (out->memories = all)[out->n_memories++] = made;
    return made;
}

static tp_expr change_of(tp_jump_memory m) { return tp_sub(m.now.value, m.before.value); }
static tp_expr size_of(tp_jump_memory m) { return tp_add(tp_abs(m.now.value), tp_abs(m.before.value)); }

/* Whether a direction is prescribed by something that reads a switch or a control. */
static bool may_jump(const jump_writer *j, const tp_scene_body *body, int k) {
    if (body->velocity[k] >= 0) return false;
    bool planar = j->of.scene->model.dimensions == 2;
    if (planar && k >= 2 && k < 5) return false;
    tp_expr place = k < 3 ? body->pose.shift.at[k] : planar ? body->angle : tp_quat_part(body->orientation, k - 2);
    const bool *read = place->variation == TP_PER_STEP ? tp_slots_read(j->of.ode, &place, 1) : NULL;
    for (int slot = 0; read && slot < tp_reserve(j->build->compiler, 0); slot++)
        if (read[slot] && slot != j->build->time_slot) return true;
    return false;
}

/* How far the body has gone along a direction since before the jump. A whole turn is none. */
static tp_expr displacement_of(jump_writer *j, const tp_scene_body *body, int k) {
    if (k < 3) return tp_abs(change_of(remember(j, body->pose.shift.at[k])));
    const tp_vec *row = &body->pose.rotation.row[(k + 1) % 3];
    tp_vec change;
    for (int i = 0; i < 3; i++) change.at[i] = change_of(remember(j, row->at[i]));
    return tp_norm(change);
}

/* The jump along a direction. It is 0 within the tolerance, and NaN if the position jumps. */
static tp_expr find_jump(jump_writer *j, const tp_scene_body *body, int k) {
    tp_ode_writer *ode = j->of.ode;
    tp_expr speed = tp_velocity_along(body, k), zero = tp_like(speed, 0),
            unit = k < 3 ? body->length : tp_like(speed, 1);
    tp_jump_memory velocity = remember(j, speed), acceleration = remember(j, tp_map_get(j->of.scene->coasting, speed));
    tp_expr peak = remember(j, tp_fading_peak(ode, k < 3 ? tp_abs(speed) : tp_norm(body->angular), 1)).now.value;
    tp_expr allowed = tp_fma(ode->def.tolerance, peak, tp_div(tp_scale(ROUNDING, unit), ode->def.duration));
    allowed = tp_fma(j->instant, size_of(acceleration), allowed);
    tp_expr jumps = tp_gt(tp_abs(change_of(velocity)), allowed);
    tp_expr travel = tp_mul(ode->def.tolerance, k < 3 ? tp_add(unit, tp_abs(body->pose.shift.at[k])) : unit);
    tp_expr displaced = tp_gt(displacement_of(j, body, k), tp_fma(tp_scale(2, j->instant), peak, travel));
    j->jumps = tp_or(j->jumps, tp_or(jumps, displaced));
    j->displaced = tp_or(j->displaced, displaced);
    return tp_select(displaced, tp_like(zero, NAN), tp_select(jumps, change_of(velocity), zero));
}

/* With `exactly` false it writes nothing, and its impulses only tell which signals have any. NULL if no drive jumps. */
static const tp_impulses *find_impulses(jump_writer *j, bool exactly) {
    tp_scene *scene = j->of.scene;
    tp_expr *jumps = TP_TAKE(j->build->arena, tp_expr, TP_DIRECTIONS * scene->model.n_bodies);
    bool any = false;
    for (int i = 0; jumps && i < TP_DIRECTIONS * scene->model.n_bodies; i++) {
        const tp_scene_body *body = &scene->bodies[i / TP_DIRECTIONS];
        jumps[i] = tp_number_in(j->of.ode, 0);
        if (!may_jump(j, body, i % TP_DIRECTIONS)) continue;
        any = true;
        jumps[i] = exactly ? find_jump(j, body, i % TP_DIRECTIONS) : tp_new_register(j->of.ode).value;
    }
    return any ? tp_impulses_create(scene, jumps) : NULL;
}

static void note_impulse(void *context, tp_expr node) {
    jump_writer *j = context;
    if (node->op == TP_OP_INPUT && node->input.kind == TP_INPUT_SIGNAL)
        j->reads_impulse |= tp_impulse_of(j->impulses, &j->build->plan->signals[node->input.index]) != NULL;
}

static bool reads_impulse(jump_writer *j, tp_expr value) {
    j->reads_impulse = false;
    if (value) tp_visit(&value, 1, note_impulse, j);
    return j->reads_impulse;
}

static bool is_reader(jump_writer *j, const tp_output *output) {
    tp_reducer reducer = output->reducer;
    if (output->when) return reads_impulse(j, output->when);
    bool takes_no_time = reducer == TP_REDUCE_FINAL || reducer == TP_REDUCE_INITIAL || reducer == TP_REDUCE_DURATION;
    return reducer != TP_REDUCE_NONE && !takes_no_time && reads_impulse(j, output->value);
}

static tp_expr signal_on_ramp(void *context, const tp_signal *signal) {
    jump_writer *j = context;
    const tp_jumps *out = j->out;
    tp_jump_memory m = remember(j, tp_scene_signal(j->of.scene, j->of.response, signal));
    tp_expr value = tp_fma(out->share.value, change_of(m), m.before.value),
            impulse = tp_impulse_of(j->impulses, signal);
    if (!impulse) return value;
    impulse = tp_result(j->of.ode, out->strike, impulse).value;
    tp_expr skew = tp_scale(sqrt(2.0 + (double)(signal - j->build->plan->signals)), out->skew.value);
    return tp_fma(tp_fma(skew, impulse, impulse), out->rate.value, value);
}

/* A jump on the edge between two windows is in the earlier, as the state there is that after it. */
static tp_jump_reader *add_reader(jump_writer *j, const tp_output *output) {
    tp_ode_writer *ode = j->of.ode;
    tp_jumps *out = j->out;
    tp_expr now = ode->out->end.value, from = tp_map_get(ode->build->per_row, output->from);
    tp_expr to =
        output->to ? tp_min(tp_map_get(ode->build->per_row, output->to), ode->def.duration) : ode->def.duration;
    tp_expr counts = tp_le(now, to), inside = tp_lt(tp_add(now, j->instant), to);
    if (from) {
        counts = tp_and(counts, tp_gt(now, from));
        inside = tp_and(inside, tp_gt(tp_sub(now, j->instant), from));
    }
    tp_expr value = tp_map_get(j->on_ramp, output->value), nothing = tp_like(now, tp_without_jumps(output->reducer));
    if (output->reducer == TP_REDUCE_FIRST || output->reducer == TP_REDUCE_COUNT) value = tp_number(value);
    if (output->reducer == TP_REDUCE_MIN) value = tp_neg(value);
    if (output->reducer == TP_REDUCE_RMS) value = tp_square(value);
    tp_jump_reader *reader = &out->readers[out->n_readers++];
    *reader = (tp_jump_reader){.reducer = output->reducer,
                               .value_slot = tp_result(ode, out->ramp, value).slot,
                               .counts_slot = tp_result(ode, out->strike, counts).slot,
                               .inside_slot = tp_result(ode, out->strike, inside).slot,
                               .earlier = tp_memory(ode, nothing),
                               .latest = tp_memory(ode, nothing)};
    return reader;
}

/* The greater, or NaN if either is. */
static tp_expr greater(tp_expr a, tp_expr b) { return tp_select(tp_is_nan(a), a, tp_max(a, b)); }

static tp_expr with_jumps(const jump_writer *j, const tp_output *output, const tp_jump_reader *reader,
                          tp_expr reduced) {
    const tp_ode_writer *ode = j->of.ode;
    tp_expr earlier = reader->earlier.value, latest = reader->latest.value, sum = tp_add(earlier, latest);
    tp_expr zero = tp_like(sum, 0), end = ode->out->start.value;
    tp_expr from = output->from ? tp_max(tp_map_get(ode->build->per_row, output->from), zero) : zero;
    tp_expr span = tp_sub(output->to ? tp_min(tp_map_get(ode->build->per_row, output->to), end) : end, from);
    tp_expr none = tp_eq(sum, zero), mean = tp_apply(TP_OP_DIV, sum, span, NULL);
    switch (output->reducer) {
    case TP_REDUCE_MAX: return greater(greater(earlier, latest), reduced);
    case TP_REDUCE_MIN: return tp_apply(TP_OP_SUB, zero, greater(greater(earlier, latest), tp_neg(reduced)), NULL);
    case TP_REDUCE_MEAN: return tp_select(none, reduced, tp_add(reduced, mean));
    case TP_REDUCE_RMS: return tp_select(none, reduced, tp_sqrt(tp_fma(reduced, reduced, mean)));
    case TP_REDUCE_FIRST: {
        tp_expr first = tp_min(earlier, latest);
        return tp_select(tp_is_finite(first), tp_min(reduced, first), reduced);
    }
    default: return tp_add(reduced, sum);
    }
}

static void fail_if_infinite(const jump_writer *j, tp_jump_reader *reader, int reason) {
    tp_ode_writer *ode = j->of.ode;
    tp_expr is_past = tp_gt(ode->out->end.value, j->out->until.value);
    reader->reason = reason;
    tp_ode_add_check(ode, (tp_check){tp_and(is_past, tp_eq(j->out->fault.value, tp_number_in(ode, reason))), reason});
}

static void guard_state(jump_writer *j, const tp_own_state *state) {
    int reason = tp_add_reason(j->build, TP_ROW_NON_FINITE,
                               "the rate of state '%s' is infinite: a prescribed velocity or position jumps, which "
                               "takes an impulse; smooth the motion",
                               state->name);
    for (tp_reducer reducer = TP_REDUCE_MAX; reducer <= TP_REDUCE_MIN; reducer++)
        fail_if_infinite(j, add_reader(j, &(tp_output){.reducer = reducer, .value = state->rate}), reason);
}

/* An event that only an impulse brings about has no instant at which to take a value. */
static void guard_event(jump_writer *j, tp_output event, tp_expr *reduced) {
    event.reducer = TP_REDUCE_COUNT;
    event.value = event.when;
    const tp_jump_reader *reader = add_reader(j, &event);
    tp_expr rises = tp_add(reader->earlier.value, reader->latest.value);
    *reduced = tp_select(tp_eq(rises, tp_like(rises, 0)), *reduced, tp_like(rises, NAN));
}

static void add_output(jump_writer *j, const tp_output *output, tp_expr *reduced) {
    tp_ode_writer *ode = j->of.ode;
    if (output->when) {
        guard_event(j, *output, reduced);
        return;
    }
    tp_jump_reader *reader = add_reader(j, output);
    *reduced = with_jumps(j, output, reader, *reduced);
    if (output->reducer == TP_REDUCE_FIRST || output->reducer == TP_REDUCE_COUNT) return;
    /* Among rigid bodies a jump is one more impact, across which such an output is undefined. */
    if (j->build->plan->analysis.type == TP_ANALYSIS_RIGID) {
        tp_expr most = greater(reader->earlier.value, reader->latest.value);
        *reduced = tp_select(tp_eq(most, tp_like(most, INFINITY)), tp_like(most, NAN), *reduced);
        return;
    }
    /* A session goes on, and has the infinite output at its end. */
    if (ode->build->plan->n_controls) return;
    int reason = tp_add_reason(ode->build, TP_ROW_NON_FINITE,
                               "output '%s' is infinite: a prescribed velocity or position jumps, which takes an "
                               "impulse; smooth the motion, or leave that instant out with from and to",
                               output->name);
    fail_if_infinite(j, reader, reason);
}

static bool begin(jump_writer *j) {
    tp_ode_writer *ode = j->of.ode;
    tp_jumps *out = j->out = TP_TAKE(j->build->arena, tp_jumps, 1);
    int most = tp_outputs_and_watches(j->build->plan) + 1 + 2 * j->of.scene->model.n_states;
    tp_jump_reader *readers = TP_TAKE(j->build->arena, tp_jump_reader, most);
    if (!out || !readers) return false;
    *out = (tp_jumps){.ode = ode->out, .readers = readers};
    out->strike = tp_program_begin(j->build->compiler);
    out->ramp = tp_program_begin(j->build->compiler);
    tp_register *inputs[] = {&out->share, &out->rate, &out->skew};
    for (int i = 0; i < TP_COUNT(inputs); i++) *inputs[i] = tp_new_register(ode);
    out->until = tp_memory(ode, tp_number_in(ode, -1));
    out->fault = tp_memory(ode, tp_number_in(ode, 0));

    j->instant =
        tp_fma(tp_scale(INSTANT, ode->def.tolerance), ode->out->wish.value, tp_scale(OF_TIME, ode->out->end.value));
    j->jumps = j->displaced = tp_boolean(j->build->graph, false);
    j->impulses = find_impulses(j, true);
    out->instant_slot = tp_result(ode, out->strike, j->instant).slot;
    out->jumps_slot = tp_result(ode, out->strike, j->jumps).slot;
    out->displaced_slot = tp_result(ode, out->strike, j->displaced).slot;
    j->response = (tp_response){.own_signal = signal_on_ramp, .context = j};
    j->on_ramp = tp_scene_observer(j->of.scene, &j->response, NULL);
    ode->out->refresh = tp_take_jumps;
    ode->out->refresh_context = out;
    return j->impulses != NULL;
}

tp_expr tp_watch_jumps(tp_equations of, tp_compiled *compiled, tp_expr stop) {
    const tp_plan *plan = of.ode->build->plan;
    jump_writer j = {of.ode->build, .of = of};
    j.impulses = find_impulses(&j, false);
    if (!j.impulses) return stop;
    bool stops = reads_impulse(&j, plan->analysis.stop), any = stops;
    for (int i = 0; i < tp_outputs_and_watches(plan); i++) any |= is_reader(&j, &plan->outputs[i]);
    for (int i = 0; i < plan->model.n_states; i++) any |= reads_impulse(&j, plan->model.states[i].rate);
    if (!any || !begin(&j)) return stop;
    for (int i = 0; i < plan->model.n_states; i++)
        if (reads_impulse(&j, plan->model.states[i].rate)) guard_state(&j, &plan->model.states[i]);
    for (int i = 0; i < tp_outputs_and_watches(plan); i++)
        if (is_reader(&j, &plan->outputs[i])) add_output(&j, &plan->outputs[i], &compiled->reduced[i]);
    if (!stops) return stop;
    const tp_jump_reader *reader =
        add_reader(&j, &(tp_output){.reducer = TP_REDUCE_FIRST, .value = plan->analysis.stop});
    return tp_or(stop, tp_is_finite(reader->latest.value));
}
