/* The substeps are Shampine and Reichelt's Rosenbrock triple, of order 2. With W = 1 - d gamma J and T = d gamma df/dt:
 *
 *     W k1 = f(0, y) + T,   W (k2 - k1) = f(d/2, y + d k1 / 2) - k1,   y' = y + d k2,
 *     W k3 = f(d, y') - (6 + sqrt 2) (k2 - f1) - 2 (k1 - f0) + T,      error = d (k1 - 2 k2 + k3) / 6
 */
#include "rigid/own_states.h"

#include "expr/enclosure.h"

#include <float.h>
#include <math.h>

static const double GAMMA = 1 / (2 + M_SQRT2), THIRD_STAGE = 6 + M_SQRT2;
/* A substep's error, as a share of the state's greatest size: well below that of any step's coupling. */
static const double TOLERANCE = 1e-5;
/* A rate that turns back and forth, as with the noise of a floor(), takes substeps in proportion to the tolerance. So
 * that is eased after the first number of them in a step, by up to the second. */
static const double MANY_SUBSTEPS = 200, MOST_EASING = 100;
/* A state that starts from 0 counts as large as its rate would make it in this share of a step. */
static const double FIRST_SIZE = 1e-2;
/* A rate is known to this share of its terms. The second is no error in any SI unit. */
static const double ROUNDING = 64 * DBL_EPSILON, LEAST_ERROR = 1e-30;
static const double SAFETY = 0.8, LEAST_GROWTH = 0.1, MOST_GROWTH = 5;
enum { MOST_SUBSTEPS = 10000 };

static tp_expr new_slot(const tp_build *build, tp_expr initial) {
    int slot = tp_reserve(build->compiler, 1);
    tp_assign(tp_setup_program(build->compiler), slot, initial);
    return tp_slot(build->compiler, slot, TP_PER_STEP);
}

static tp_expr new_zero(const tp_build *build) { return new_slot(build, tp_constant(build->graph, 0)); }
static void set(tp_program *program, tp_expr slot, tp_expr value) { tp_assign(program, slot->input.index, value); }
static tp_expr finite_or_zero(tp_expr x) { return tp_select(tp_is_finite(x), x, tp_like(x, 0)); }

static tp_expr hold(void *context, const tp_signal *signal) {
    tp_own_states *states = context;
    const tp_scene *scene = states->scene;
    bool is_given = signal->owner == TP_OF_FORCE && scene->model.forces[signal->item].type <= TP_FORCE_TORQUE;
    if (is_given || signal->owner == TP_OF_MODEL || signal->quantity <= TP_SIGNAL_ANGULAR_MOMENTUM) return NULL;
    tp_held_signal made = {signal, new_zero(scene->build)};
    tp_held_signal *all = tp_arena_grow(scene->build->arena, states->held, (size_t)states->n_held, sizeof made);
    if (all) (states->held = all)[states->n_held++] = made;
    return made.slot;
}

tp_own_states *tp_own_states_create(tp_scene *scene) {
    const tp_build *build = scene->build;
    int count = scene->model.n_states;
    if (!count) return NULL;
    tp_own_states *states = TP_TAKE(build->arena, tp_own_states, 1);
    tp_expr *room = TP_TAKE(build->arena, tp_expr, 3 * count);
    if (!states || !room) return NULL;
    *states = (tp_own_states){scene, count, .rates = room, .values = room + count, .drifts = room + 2 * count};
    const tp_response holding = {.own_signal = hold, .context = states};
    tp_map *observer = tp_scene_observer(scene, &holding, NULL);
    for (int i = 0; i < count; i++) {
        states->rates[i] = tp_map_get(observer, scene->model.states[i].rate);
        states->values[i] = new_slot(build, tp_map_get(build->per_row, scene->model.states[i].initial));
        states->drifts[i] = new_zero(build);
    }
    states->trouble = new_zero(build);
    states->pending = new_zero(build);
    return build->arena->failed ? NULL : states;
}

/* df/dy, by rows. NULL without memory, like the next. */
static const tp_expr *jacobian_of(const tp_own_states *states, const tp_expr *f, const tp_expr *y) {
    int n = states->count;
    tp_expr *slopes = TP_TAKE(states->scene->build->arena, tp_expr, n * n);
    for (int j = 0; slopes && j < n; j++) {
        tp_map *by_state = tp_derivative(y[j]->graph);
        tp_map_set(by_state, y[j], tp_like(y[j], 1));
        for (int i = 0; i < n; i++) slopes[i * n + j] = finite_or_zero(tp_map_get(by_state, f[i]));
    }
    return slopes;
}

/* The LU factors of 1 - h J, with the pivots inverted. Only a growing mode can spoil a pivot, and error control then
 * shortens the substep. */
static const tp_expr *factor(const tp_own_states *states, const tp_expr *jacobian, tp_expr h) {
    int n = states->count;
    tp_expr *w = jacobian ? TP_TAKE(states->scene->build->arena, tp_expr, n * n) : NULL;
    for (int i = 0; w && i < n * n; i++) w[i] = tp_fms(h, jacobian[i], tp_like(h, i % (n + 1) == 0));
    for (int k = 0; w && k < n; k++) {
        w[k * n + k] = tp_inverse(w[k * n + k]);
        for (int i = k + 1; i < n; i++) {
            if (tp_is_value(w[i * n + k], 0)) continue;
            w[i * n + k] = tp_mul(w[i * n + k], w[k * n + k]);
            for (int j = k + 1; j < n; j++) w[i * n + j] = tp_fms(w[i * n + k], w[k * n + j], w[i * n + j]);
        }
    }
    return w;
}

static void solve(int n, const tp_expr *w, tp_expr *x) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) x[i] = tp_fms(w[i * n + j], x[j], x[i]);
    for (int i = n - 1; i >= 0; i--) {
        for (int j = i + 1; j < n; j++) x[i] = tp_fms(w[i * n + j], x[j], x[i]);
        x[i] = tp_mul(x[i], w[i * n + i]);
    }
}

const tp_expr *tp_mean_own_rates(const tp_own_states *states, tp_expr length) {
    const tp_expr *w = factor(states, jacobian_of(states, states->rates, states->scene->own_state), length);
    tp_expr *rates = TP_TAKE(states->scene->build->arena, tp_expr, states->count);
    if (!w || !rates) return NULL;
    for (int i = 0; i < states->count; i++) rates[i] = states->rates[i];
    solve(states->count, w, rates);
    return rates;
}

tp_map *tp_after_own_step(const tp_own_states *states, tp_expr length) {
    const tp_expr *rates = tp_mean_own_rates(states, length), *now = states->scene->own_state;
    tp_map *after = tp_substitution(length->graph, NULL, NULL);
    for (int i = 0; rates && i < states->count; i++) tp_map_set(after, now[i], tp_fma(length, rates[i], now[i]));
    return after;
}

void tp_foresee_own_states(const tp_own_states *states, tp_program *program, tp_expr time) {
    for (int i = 0; i < states->count; i++)
        set(program, states->scene->own_state[i], tp_fma(time, states->drifts[i], states->values[i]));
}

typedef struct writer {
    tp_own_states *states;
    const tp_build *build;
    tp_program *begin, *attempt, *finish;
    tp_expr step, tolerance, tries;
    tp_expr then, span;    /* the step's start and its length [s] */
    tp_expr done, length;  /* of the step, and the substep that is tried [s] */
    int n_moving;          /* of the scene's state: those that move along a line within the step */
    tp_expr *before;       /* of each of them, its slot; NULL if no rate reads it */
    tp_encloser *encloser; /* for the size of a rate's terms */
} writer;

static tp_interval no_bow(void *graph, int index) {
    (void)index;
    return tp_just(tp_constant(graph, 0));
}

static void note_input(void *context, tp_expr node) {
    writer *w = context;
    if (node->op != TP_OP_INPUT || node->variation != TP_PER_STEP) return;
    tp_add_leaf(w->encloser, node, tp_like(node, 0), no_bow, node->graph, 0);
    int index = node->input.index - w->states->scene->state_slot;
    if (index < 0 || index >= w->n_moving) return;
    w->before[index] = new_zero(w->build);
    set(w->finish, w->before[index], node);
}

/* The rates at `elapsed` into the step. */
static void rates_at(const writer *w, tp_expr elapsed, const tp_expr *y, tp_expr *f) {
    const tp_scene *scene = w->states->scene;
    tp_map *then = tp_substitution(w->build->graph, NULL, NULL);
    tp_expr share = tp_div(elapsed, w->span);
    tp_map_set(then, w->build->time, tp_add(w->then, elapsed));
    for (int i = 0; i < w->n_moving; i++)
        if (w->before[i])
            tp_map_set(then, scene->state[i], tp_fma(share, tp_sub(scene->state[i], w->before[i]), w->before[i]));
    for (int i = 0; i < w->states->count; i++) tp_map_set(then, scene->own_state[i], y[i]);
    for (int i = 0; i < w->states->count; i++) f[i] = tp_map_get(then, w->states->rates[i]);
}

typedef struct stages {
    tp_expr *f[3], *k[3], *drift, *end;
    const tp_expr *jacobian;
} stages;

static bool take_stages(const writer *w, stages *s) {
    int n = w->states->count;
    tp_expr *room = TP_TAKE(w->build->arena, tp_expr, 8 * n), d = w->length, half = tp_scale(0.5, d);
    if (!room) return false;
    *s = (stages){
        {room, room + n, room + 2 * n}, {room + 3 * n, room + 4 * n, room + 5 * n}, room + 6 * n, room + 7 * n, NULL};
    const tp_expr *y = w->states->values;
    rates_at(w, w->done, y, s->f[0]);
    s->jacobian = jacobian_of(w->states, s->f[0], y);
    const tp_expr *lu = factor(w->states, s->jacobian, tp_scale(GAMMA, d));
    if (!lu) return false;
    tp_map *by_time = tp_derivative(w->build->graph);
    tp_map_set(by_time, w->done, tp_like(d, 1));
    for (int i = 0; i < n; i++) {
        s->drift[i] = tp_mul(tp_scale(GAMMA, d), finite_or_zero(tp_map_get(by_time, s->f[0][i])));
        s->k[0][i] = tp_add(s->f[0][i], s->drift[i]);
    }
    solve(n, lu, s->k[0]);
    for (int i = 0; i < n; i++) s->end[i] = tp_fma(half, s->k[0][i], y[i]);
    rates_at(w, tp_add(w->done, half), s->end, s->f[1]);
    for (int i = 0; i < n; i++) s->k[1][i] = tp_sub(s->f[1][i], s->k[0][i]);
    solve(n, lu, s->k[1]);
    for (int i = 0; i < n; i++) {
        s->k[1][i] = tp_add(s->k[1][i], s->k[0][i]);
        s->end[i] = tp_fma(d, s->k[1][i], y[i]);
    }
    rates_at(w, tp_add(w->done, d), s->end, s->f[2]);
    for (int i = 0; i < n; i++) {
        tp_expr side = tp_fms(tp_like(d, THIRD_STAGE), tp_sub(s->k[1][i], s->f[1][i]), tp_add(s->f[2][i], s->drift[i]));
        s->k[2][i] = tp_fms(tp_like(d, 2), tp_sub(s->k[0][i], s->f[0][i]), side);
    }
    solve(n, lu, s->k[2]);
    return true;
}

/* The time over which a state keeps its rate: a share of the step, or less if the states act on it fast. */
static tp_expr time_scale(const writer *w, const stages *s, int i) {
    tp_expr fastest = tp_inverse(tp_scale(FIRST_SIZE, w->step));
    for (int j = 0; j < w->states->count; j++) fastest = tp_add(fastest, tp_abs(s->jacobian[i * w->states->count + j]));
    return tp_inverse(fastest);
}

static tp_expr squared_error(const writer *w, const stages *s, int i) {
    const tp_own_states *states = w->states;
    tp_expr peak = new_zero(w->build), size = tp_max(peak, tp_abs(states->values[i])), d = w->length;
    set(w->attempt, peak, size);
    size = tp_fma(time_scale(w, s, i), tp_max(tp_abs(s->k[1][i]), tp_abs(s->k[2][i])), size);
    tp_expr allowed = tp_fma(w->tolerance, size, tp_like(d, LEAST_ERROR));
    allowed = tp_fma(tp_scale(ROUNDING, d), finite_or_zero(tp_magnitude(w->encloser, states->rates[i])), allowed);
    tp_expr bend = tp_fms(tp_like(d, 2), s->k[1][i], tp_add(s->k[0][i], s->k[2][i]));
    return tp_square(tp_div(tp_mul(tp_scale(1.0 / 6, d), bend), allowed));
}

static tp_expr trouble_of(const writer *w, const stages *s) {
    const tp_scene *scene = w->states->scene;
    tp_expr tries = w->tries, reason = tp_like(tries, 0);
    set(w->begin, tries, reason);
    set(w->attempt, tries, tp_offset(tries, 1));
    int too_many = tp_add_reason(scene->build, TP_ROW_STEP_LIMIT,
                                 "the states need over %d substeps in one step: one runs away, or its rate jumps back "
                                 "and forth; smooth it, or shorten the step",
                                 MOST_SUBSTEPS);
    reason = tp_select(tp_ge(tries, tp_like(tries, MOST_SUBSTEPS)), tp_like(tries, too_many), reason);
    for (int i = w->states->count - 1; i >= 0; i--) {
        int own = tp_add_reason(scene->build, TP_ROW_NON_FINITE, TP_RATE_NOT_FINITE, scene->model.states[i].name);
        reason = tp_select(tp_is_finite(s->f[0][i]), reason, tp_like(tries, own));
    }
    return reason;
}

static void write_attempt(writer *w) {
    tp_own_states *states = w->states;
    tp_expr wish = new_slot(w->build, w->step), left = tp_sub(w->span, w->done), is_last = tp_ge(wish, left);
    tp_expr d = w->length = tp_min(wish, left), error = tp_like(d, 0), pending = states->pending;
    stages s;
    if (!take_stages(w, &s)) return;
    for (int i = 0; i < states->count; i++) error = tp_add(error, squared_error(w, &s, i));
    tp_expr stands = tp_and(pending, tp_le(error, tp_like(d, 1))), arrives = tp_and(stands, is_last);
    for (int i = 0; i < states->count; i++)
        set(w->attempt, states->values[i], tp_select(stands, s.end[i], states->values[i]));
    set(w->attempt, w->done, tp_select(stands, tp_add(w->done, d), w->done));

    tp_expr growth = tp_scale(SAFETY, tp_rough_pow(error, tp_like(d, -1.0 / 6)));
    growth = tp_select(tp_is_finite(error), tp_max(growth, tp_like(d, LEAST_GROWTH)), tp_like(d, LEAST_GROWTH));
    tp_expr next = tp_mul(tp_min(growth, tp_like(d, MOST_GROWTH)), d);
    set(w->attempt, wish, tp_select(pending, tp_select(arrives, tp_max(next, wish), next), wish));
    tp_expr trouble = tp_select(pending, trouble_of(w, &s), states->trouble);
    set(w->attempt, states->trouble, trouble);
    set(w->attempt, pending, tp_and(tp_and(pending, tp_not(arrives)), tp_eq(trouble, tp_like(d, 0))));
}

/* Takes expressions to the states' values at the step's end. */
static tp_map *on_arrival(const tp_own_states *states) {
    tp_map *arrived = tp_substitution(states->scene->build->graph, NULL, NULL);
    for (int i = 0; i < states->count; i++) tp_map_set(arrived, states->scene->own_state[i], states->values[i]);
    return arrived;
}

static void write_finish(const writer *w, bool foresees) {
    const tp_own_states *states = w->states;
    const tp_expr *drifts = foresees ? tp_mean_own_rates(states, w->step) : NULL;
    tp_map *arrived = on_arrival(states);
    set(w->finish, w->then, w->build->time);
    for (int i = 0; i < states->count; i++) set(w->finish, states->scene->own_state[i], states->values[i]);
    for (int i = 0; drifts && i < states->count; i++)
        set(w->finish, states->drifts[i], finite_or_zero(tp_map_get(arrived, drifts[i])));
}

static void write_sliding(const writer *w) {
    tp_own_states *states = w->states;
    const tp_scene *scene = states->scene;
    tp_map *moving = tp_derivative(w->build->graph);
    tp_map_set(moving, w->build->time, tp_like(w->step, 1));
    for (int i = 0; i < w->n_moving; i++) {
        if (!w->before[i]) continue;
        tp_expr slope = new_zero(w->build), change = tp_sub(scene->state[i], w->before[i]);
        set(w->begin, slope, tp_select(tp_gt(w->span, tp_like(slope, 0)), tp_div(change, w->span), slope));
        tp_map_set(moving, scene->state[i], slope);
    }
    tp_expr takes_force = tp_let_states_slide(states, moving, w->step);
    tp_write_mean_rates(states, w->begin, w->finish, w->span);
    if (tp_is_never(takes_force)) return;
    int reason = tp_add_reason(scene->build, TP_ROW_STEP_LIMIT,
                               "a force jumps with a switch that the states turn back and forth; use the analysis "
                               "'rigid', or smooth it, as with tanh");
    tp_expr stops = tp_and(tp_map_get(on_arrival(states), takes_force), tp_not(tp_truth(states->trouble)));
    set(w->finish, states->trouble, tp_select(stops, tp_like(w->step, reason), states->trouble));
}

void tp_write_own_states(tp_own_states *states, const tp_response *response, tp_expr step, double refinement,
                         bool chords, tp_program *observe) {
    tp_scene *scene = states->scene;
    tp_build *build = scene->build;
    writer w = {.states = states, .build = build, .step = step};
    states->begin = w.begin = tp_program_begin(build->compiler);
    states->attempt = w.attempt = tp_program_begin(build->compiler);
    states->finish = w.finish = tp_program_begin(build->compiler);
    w.tries = new_zero(build);
    tp_expr easing = tp_max(tp_square(tp_scale(1 / MANY_SUBSTEPS, w.tries)), tp_like(step, 1));
    w.tolerance = tp_scale(TOLERANCE / refinement, tp_min(easing, tp_like(step, MOST_EASING)));
    w.then = new_zero(build);
    w.done = new_zero(build);
    w.span = tp_sub(build->time, w.then);
    w.n_moving = scene->n_positions + (chords ? 0 : scene->n_velocities);
    w.before = TP_TAKE(build->arena, tp_expr, w.n_moving);
    w.encloser = tp_encloser_create(build->graph, build->arena);
    if (build->arena->failed) return;
    tp_visit(states->rates, states->count, note_input, &w);
    for (int k = 0; k < states->n_held; k++) {
        tp_expr value = tp_scene_signal(scene, response, states->held[k].signal);
        set(w.begin, states->held[k].slot, value);
        set(observe, new_zero(build), value);
    }
    set(w.begin, w.done, tp_like(step, 0));
    set(w.begin, states->pending, tp_gt(w.span, tp_like(step, 0)));
    tp_find_own_boundaries(states);
    if (states->boundaries) write_sliding(&w);
    write_attempt(&w);
    write_finish(&w, !chords);
}

void tp_follow_own_states(const tp_own_states *states, tp_pack *frame, tp_lane_set lanes) {
    tp_run(states->begin, frame);
    while (lanes & tp_nonzero_lanes(&frame[states->pending->input.index])) tp_run(states->attempt, frame);
    tp_run(states->finish, frame);
}
