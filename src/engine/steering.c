#include "engine/steering.h"

#include "geometry/mass/mass.h"

#include <math.h>

typedef struct rewriter {
    tp_plan *plan;
    tp_graph *graph;
    tp_expr *controls;
    tp_body *bodies;
    tp_force *forces;
    tp_expr has_begun; /* a mask. At t = 0 it folds to false, so the initial pose stays the study's own */
    tp_expr progress;  /* through the step, from 0 to 1 */
} rewriter;

static tp_expr add_control(rewriter *r, tp_expr initial) {
    r->controls[r->plan->n_controls] = initial;
    return tp_input_node(r->graph, TP_INPUT_CONTROL, r->plan->n_controls++, TP_PER_STEP);
}

static tp_expr add_line(rewriter *r, double initial) {
    tp_expr first = add_control(r, tp_constant(r->graph, initial)), last = add_control(r, tp_like(first, initial));
    return tp_fma(tp_sub(last, first), r->progress, first);
}

static void add_ramp(rewriter *r, tp_expr *coordinate) {
    tp_expr weight = add_line(r, 1), value = add_line(r, 0);
    *coordinate = tp_select(r->has_begun, tp_fma(weight, *coordinate, value), *coordinate);
}

static void add_settings(rewriter *r, tp_expr *values, int count) {
    for (int i = 0; i < count; i++) values[i] = tp_select(r->has_begun, add_control(r, values[i]), values[i]);
}

static tp_handle steer_position(rewriter *r, const tp_signal *signal) {
    tp_expr *coordinate = &r->bodies[signal->item].prescribed_position.at[signal->component];
    if (!*coordinate) return (tp_handle){0};
    tp_handle handle = {TP_HANDLE_RAMP, r->plan->n_controls};
    add_ramp(r, coordinate);
    return handle;
}

static tp_handle steer_turning(rewriter *r, const tp_signal *signal, const tp_handle *previous) {
    tp_body *body = &r->bodies[signal->item];
    tp_handle handle = {TP_HANDLE_RAMP, r->plan->n_controls};
    if (!body->prescribed_angle || (signal->quantity != TP_SIGNAL_ANGLE && signal->quantity != TP_SIGNAL_QUATERNION))
        return (tp_handle){0};
    if (signal->quantity == TP_SIGNAL_QUATERNION && signal->component > 0) return *previous;
    add_ramp(r, &body->prescribed_angle);
    if (signal->quantity == TP_SIGNAL_ANGLE) return handle;
    add_settings(r, body->prescribed_axis.at, 3);
    add_settings(r, body->orientation, 4);
    return (tp_handle){TP_HANDLE_TURN, handle.control};
}

/* Where the study prescribes the origin of a body's shapes, its centre of mass goes round that as the caller turns it.
 */
static void carry_centre(const tp_body *given, tp_body *steered, int dimensions) {
    if (!given->prescribed_angle || tp_vec_is_zero(given->centre)) return;
    tp_vec moved = tp_vec_sub(tp_centre_offset(steered, dimensions), tp_centre_offset(given, dimensions));
    for (int i = 0; i < 3; i++)
        if (given->prescribed_position.at[i])
            steered->prescribed_position.at[i] = tp_add(given->prescribed_position.at[i], moved.at[i]);
}

static tp_handle steer_force(rewriter *r, const tp_signal *signal) {
    tp_force *force = &r->forces[signal->item];
    if (!(force->type == TP_FORCE_FORCE && signal->quantity == TP_SIGNAL_FORCE_VECTOR) &&
        !(force->type == TP_FORCE_TORQUE && signal->quantity == TP_SIGNAL_TORQUE))
        return (tp_handle){0};
    tp_handle handle = {TP_HANDLE_LOAD, r->plan->n_controls};
    tp_expr taken = add_control(r, tp_boolean(r->graph, false)), value = add_control(r, tp_constant(r->graph, 0));
    force->value.at[signal->component] = tp_select(taken, value, force->value.at[signal->component]);
    return handle;
}

static void add_clock(rewriter *r, double period) {
    tp_analysis *analysis = &r->plan->analysis;
    tp_expr zero = tp_constant(r->graph, 0), time = tp_input_node(r->graph, TP_INPUT_TIME, 0, TP_PER_STEP);
    if (period > 0) analysis->step = tp_like(zero, period);
    if (!analysis->max_steps) analysis->max_steps = tp_like(zero, INFINITY);
    tp_expr start = add_control(r, zero), length = add_control(r, analysis->step);
    analysis->pause = add_control(r, analysis->step);
    r->has_begun = tp_gt(time, zero);
    r->progress = tp_div(tp_sub(time, start), length);
}

static tp_status check_period(const tp_plan *plan, double period, tp_error *err) {
    tp_analysis_type type = plan->analysis.type;
    if (type == TP_ANALYSIS_RIGID)
        return tp_fail(err, TP_ERR_INPUT, "%s: a session cannot take the analysis rigid; use timestep or penalty",
                       plan->source.path);
    if (type != TP_ANALYSIS_PENALTY && type != TP_ANALYSIS_TIMESTEP)
        return tp_fail(err, TP_ERR_INPUT, "%s: a session needs an analysis that runs in time: penalty or timestep",
                       plan->source.path);
    if (!(period >= 0 && period < INFINITY))
        return tp_fail(err, TP_ERR_INPUT, "a session's step is %g s; it must be finite and positive", period);
    if (period == 0 && type == TP_ANALYSIS_PENALTY)
        return tp_fail(err, TP_ERR_INPUT, "%s: penalty has no fixed step, so give the session one", plan->source.path);
    return TP_OK;
}

tp_status tp_steer(const tp_plan *plan, double period, tp_arena *arena, tp_steering *steering, tp_error *err) {
    TP_TRY(check_period(plan, period, err));
    const tp_model *model = &plan->model;
    /* A signal has four controls at most: a quaternion's four share eleven. */
    rewriter r = {.plan = &steering->plan,
                  .graph = plan->analysis.duration->graph,
                  .controls = TP_TAKE(arena, tp_expr, TP_CONTROL_PAUSE + 1 + TP_RAMP_CONTROLS * plan->n_signals),
                  .bodies = TP_TAKE(arena, tp_body, model->n_bodies + model->n_inner_bodies),
                  .forces = TP_TAKE(arena, tp_force, model->n_forces)};
    tp_output *watches = TP_TAKE(arena, tp_output, plan->n_watches);
    *steering = (tp_steering){*plan, TP_TAKE(arena, tp_handle, plan->n_signals)};
    if (arena->failed) return tp_out_of_memory(err);
    for (int i = 0; i < model->n_bodies + model->n_inner_bodies; i++) r.bodies[i] = model->bodies[i];
    for (int i = 0; i < model->n_forces; i++) r.forces[i] = model->forces[i];
    r.plan->model.bodies = r.bodies;
    r.plan->model.forces = r.forces;
    r.plan->controls = r.controls;
    r.plan->n_outputs = r.plan->n_watches = r.plan->analysis.stop_watch = r.plan->n_series = 0;
    r.plan->n_times = r.plan->n_margins = 0;
    r.plan->outputs = watches;
    for (int i = plan->n_outputs; i < tp_outputs_and_watches(plan); i++)
        if (plan->outputs[i].is_of_model) watches[r.plan->n_watches++] = plan->outputs[i];

    add_clock(&r, period);
    for (int i = 0; i < plan->n_signals; i++) {
        const tp_signal *signal = &plan->signals[i];
        if (signal->owner == TP_OF_BODY)
            steering->handles[i] = steer_turning(&r, signal, &steering->handles[i ? i - 1 : 0]);
        if (signal->owner == TP_OF_FORCE) steering->handles[i] = steer_force(&r, signal);
    }
    for (int i = 0; i < model->n_bodies; i++) carry_centre(&model->bodies[i], &r.bodies[i], model->dimensions);
    for (int i = 0; i < plan->n_signals; i++)
        if (plan->signals[i].owner == TP_OF_BODY && plan->signals[i].quantity == TP_SIGNAL_POSITION)
            steering->handles[i] = steer_position(&r, &plan->signals[i]);
    return tp_graph_status(r.graph, err);
}
