#include "engine/live.h"

#include "engine/internal.h"
#include "engine/steering.h"
#include "expr/scalar.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The row is alone in its worker, so it has the first lane. */
enum { LANE = 0 };

struct tp_live {
    tp_live_state state;
    tp_arena arena;
    tp_steering steering;
    tp_engine *engine;
    tp_worker *worker;
    tp_row_stream stream;
    tp_feed *feed;
    tp_row *row;
    bool claimed, traced;
    bool peeking; /* only the first instant is wanted */
    int64_t steps;
    double *signals;
    double *targets; /* of each signal: what it was last set to, or NaN */
};

static double *control(const tp_live *live, int index) {
    return &live->feed->frame[live->engine->control_slot + index].lane[LANE];
}

static int claim(void *context, tp_row **rows, int most) {
    tp_live *live = context;
    if (live->claimed || most < 1) return 0;
    rows[0] = live->row;
    live->claimed = true;
    return 1;
}

static void finish(void *context, tp_row *const *rows, int count) {
    (void)count;
    tp_live *live = context;
    if (live->peeking && live->traced) return;
    live->state.ended = true;
    live->state.outcome = rows[0]->outcome;
    live->state.reason = tp_engine_reason(live->engine, rows[0]->reason);
    for (int i = 0; rows[0]->outcome != TP_ROW_OK && i < live->steering.plan.n_signals; i++) live->signals[i] = NAN;
}

static void trace(void *context, const tp_row *row, double time, const double *signals) {
    (void)row;
    tp_live *live = context;
    if (live->peeking && live->traced) return;
    live->traced = true;
    live->state.time = time;
    memcpy(live->signals, signals, (size_t)live->steering.plan.n_signals * sizeof *signals);
    for (int i = 0; live->peeking && i < live->steering.plan.n_signals; i++)
        if (isnan(live->signals[i])) live->signals[i] = tp_worker_deferred_signal(live->worker, i);
}

static tp_lane_set load_row(tp_live *live) {
    live->claimed = false;
    live->feed = tp_worker_attach(live->worker, &live->stream);
    return live->feed->refill(live->feed);
}

/* An analysis tells of t = 0 only as it takes a step, so the row takes one that is thrown away, and starts again. */
static void peek_at_start(tp_live *live) {
    live->peeking = true;
    for (tp_lane_set fresh = load_row(live); live->feed->busy && !live->traced; fresh = 0)
        tp_worker_step(live->worker, fresh);
    tp_worker_hand_over(live->worker);
    live->peeking = false;
    if (!live->state.ended) load_row(live);
}

static tp_status prepare(tp_live *live, const tp_plan *plan, tp_isa isa, int64_t row, double period, tp_error *err) {
    if (row < 0 || row >= plan->design.rows)
        return tp_fail(err, TP_ERR_INPUT, "there is no row %" PRId64 "; the study has rows 0 to %" PRId64, row,
                       plan->design.rows - 1);
    TP_TRY(tp_steer(plan, period, &live->arena, &live->steering, err));
    tp_engine_options options = {.isa = isa, .refinement = 1, .trace = true};
    TP_TRY(tp_engine_create(&live->steering.plan, &options, &live->engine, err));
    TP_TRY(tp_worker_create(live->engine, &live->worker, err));
    live->row = tp_arena_take(&live->arena, 1, tp_row_bytes(&live->steering.plan));
    live->signals = TP_TAKE(&live->arena, double, plan->n_signals);
    live->targets = TP_TAKE(&live->arena, double, plan->n_signals);
    if (live->arena.failed) return tp_out_of_memory(err);

    for (int i = 0; i < plan->n_signals; i++) live->targets[i] = NAN;
    live->row->index = row;
    live->state = (tp_live_state){.signals = live->signals, .reason = ""};
    live->stream = (tp_row_stream){.context = live, .claim = claim, .finish = finish, .trace = trace};
    peek_at_start(live);
    return TP_OK;
}

tp_status tp_live_open(const tp_plan *plan, tp_isa isa, int64_t row, double period, tp_live **live, tp_error *err) {
    *live = calloc(1, sizeof **live);
    if (!*live) return tp_out_of_memory(err);
    tp_status status = prepare(*live, plan, isa, row, period, err);
    if (status == TP_OK) return TP_OK;
    tp_live_close(*live);
    *live = NULL;
    return status;
}

void tp_live_close(tp_live *live) {
    if (!live) return;
    tp_worker_destroy(live->worker);
    tp_engine_destroy(live->engine);
    tp_arena_free(&live->arena);
    free(live);
}

const tp_live_state *tp_live_view(const tp_live *live) { return &live->state; }

double tp_live_signal(tp_live *live, int signal) {
    bool may_be_deferred = live->steps > 0 && live->state.outcome == TP_ROW_OK && isnan(live->signals[signal]);
    return may_be_deferred ? tp_worker_deferred_signal(live->worker, signal) : live->signals[signal];
}

tp_status tp_live_set(tp_live *live, int signal, double value, tp_error *err) {
    const tp_plan *plan = &live->steering.plan;
    if (signal < 0 || signal >= plan->n_signals) return tp_fail(err, TP_ERR_INPUT, "there is no signal %d", signal);
    const char *name = plan->signals[signal].name;
    if (live->steering.handles[signal].kind == TP_HANDLE_NONE)
        return tp_fail(err, TP_ERR_INPUT,
                       "'%s' cannot be set: only a prescribed coordinate can, or a component of a force or torque",
                       name);
    if (!isfinite(value)) return tp_fail(err, TP_ERR_INPUT, "'%s' cannot be set to %g", name, value);
    live->targets[signal] = value;
    return TP_OK;
}

static void aim_ramp(const tp_live *live, int ramp, double target) {
    for (int line = ramp + TP_RAMP_WEIGHT; line <= ramp + TP_RAMP_VALUE; line += 2)
        *control(live, line) = *control(live, line + 1);
    *control(live, ramp + TP_RAMP_WEIGHT + 1) = 0;
    *control(live, ramp + TP_RAMP_VALUE + 1) = target;
}

/* The quaternion that the signals from `first` are to reach, of any length; false if none of them was ever set. */
static bool wanted_orientation(const tp_live *live, int first, double q[4]) {
    bool any = false;
    for (int k = 0; k < 4; k++) {
        any |= !isnan(live->targets[first + k]);
        q[k] = isnan(live->targets[first + k]) ? live->signals[first + k] : live->targets[first + k];
    }
    return any;
}

/* Turns from the present orientation p to q the short way, by the rotation q p*. */
static void aim_turn(const tp_live *live, int turn, const double p[4], const double q[4]) {
    double w = q[0] * p[0] + q[1] * p[1] + q[2] * p[2] + q[3] * p[3], v[3];
    for (int k = 0; k < 3; k++) {
        int i = 1 + (k + 1) % 3, j = 1 + (k + 2) % 3;
        v[k] = copysign(1, w) * (p[0] * q[1 + k] - q[0] * p[1 + k] - (q[i] * p[j] - q[j] * p[i]));
    }
    double sine = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    for (int k = 0; k < 3; k++) *control(live, turn + TP_TURN_AXIS + k) = sine > 0 ? v[k] / sine : k == 2;
    for (int k = 0; k < 4; k++) *control(live, turn + TP_TURN_FROM + k) = p[k];
    for (int k = 0; k < TP_RAMP_CONTROLS; k++) *control(live, turn + k) = 0;
    *control(live, turn + TP_RAMP_VALUE + 1) = 2 * tp_scalar_atan2(sine, fabs(w));
}

static bool starts_quaternion(const tp_live *live, int signal) {
    return live->steering.handles[signal].kind == TP_HANDLE_TURN && live->steering.plan.signals[signal].component == 0;
}

static tp_status check_orientations(const tp_live *live, tp_error *err) {
    const tp_plan *plan = &live->steering.plan;
    for (int i = 0; i < plan->n_signals; i++) {
        double q[4];
        if (starts_quaternion(live, i) && wanted_orientation(live, i, q) &&
            !isnormal(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]))
            return tp_fail(err, TP_ERR_INPUT, "the quaternion set for body '%s' cannot be normalised",
                           plan->model.bodies[plan->signals[i].item].name);
    }
    return TP_OK;
}

static void apply_targets(const tp_live *live) {
    for (int i = 0; i < live->steering.plan.n_signals; i++) {
        tp_handle handle = live->steering.handles[i];
        double q[4];
        if (starts_quaternion(live, i) && wanted_orientation(live, i, q))
            aim_turn(live, handle.control, live->signals + i, q);
        if (isnan(live->targets[i])) continue;
        if (handle.kind == TP_HANDLE_RAMP) aim_ramp(live, handle.control, live->targets[i]);
        if (handle.kind != TP_HANDLE_LOAD) continue;
        *control(live, handle.control + TP_LOAD_TAKEN) = tp_scalar_mask(true);
        *control(live, handle.control + TP_LOAD_VALUE) = live->targets[i];
    }
}

tp_status tp_live_step(tp_live *live, tp_error *err) {
    if (live->state.ended)
        return tp_fail(err, TP_ERR_INPUT, "the row ended at t = %g s%s%s", live->state.time,
                       *live->state.reason ? ": " : "", live->state.reason);
    TP_TRY(check_orientations(live, err));
    apply_targets(live);
    double period = *control(live, TP_CONTROL_PERIOD), pause = (double)(live->steps + 1) * period;
    *control(live, TP_CONTROL_START) = live->state.time;
    *control(live, TP_CONTROL_PAUSE) = pause;
    tp_worker_disturb(live->worker, LANE);

    tp_lane_set fresh = live->steps++ ? 0 : live->feed->busy;
    for (; live->feed->busy && live->state.time < pause * (1 - 4 * DBL_EPSILON); fresh = 0)
        tp_worker_step(live->worker, fresh);
    if (!live->feed->busy) tp_worker_hand_over(live->worker);
    return TP_OK;
}
