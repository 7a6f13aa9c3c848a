/* A Rosenbrock pair with the exact Jacobian, written out for one system's variables. */
#include "ode/details.h"

static const tp_rosenbrock *method_of(const tp_ode_writer *w) { return w->out->implicit.method; }

static tp_register stage_of(const tp_ode_writer *w, int stage, int variable) {
    return tp_register_at(w, w->out->implicit.stage_slot + stage * w->n_variables + variable);
}

static tp_expr combine(const tp_ode_writer *w, int variable, const double *weights) {
    tp_expr sum = tp_number_in(w, 0);
    for (int j = 0; j < method_of(w)->n_stages; j++)
        sum = tp_fma(tp_like(sum, weights[j]), stage_of(w, j, variable).value, sum);
    return sum;
}

static tp_expr stage_rate(const tp_ode_writer *w, const tp_variable *v, int stage) {
    if (v->stage_slot < 0) return v->rate;
    return tp_register_at(w, stage ? v->rate_slot : v->stage_slot).value;
}

static void write_jacobian(tp_ode_writer *w) {
    tp_compiler *compiler = w->build->compiler;
    tp_implicit *implicit = &w->out->implicit;
    implicit->rewind = tp_program_begin(compiler);
    implicit->tangent = tp_program_begin(compiler);
    implicit->diagonal_slot =
        tp_result(w, implicit->rewind, tp_inverse(tp_scale(method_of(w)->gamma, w->out->step.value))).slot;
    tp_map *along_seed = tp_derivative(w->build->graph);
    for (int i = 0; i < w->n_refreshed; i++) tp_map_set(along_seed, w->refreshed[i][0], w->refreshed[i][1]);
    tp_assign(implicit->rewind, w->build->time_slot, w->out->start.value);
    tp_map_set(along_seed, w->build->time, tp_register_at(w, implicit->seed_slot + w->n_states).value);
    for (int i = 0; i < w->n_states; i++) {
        tp_assign(implicit->rewind, w->variables[i].now.slot, w->variables[i].start.value);
        tp_map_set(along_seed, w->variables[i].now.value, tp_register_at(w, implicit->seed_slot + i).value);
    }
    tp_differentiate_mixes(w, along_seed);
    for (int i = 0; i < w->n_variables; i++) {
        /* Where a rate has no derivative, as sqrt(x) at 0, error control makes up for a 0. */
        tp_expr slope = tp_map_get(along_seed, w->variables[i].rate);
        tp_assign(implicit->tangent, implicit->tangent_slot + i,
                  tp_select(tp_is_finite(slope), slope, tp_like(slope, 0)));
    }
}

static void write_stage(tp_ode_writer *w, int stage) {
    tp_ode *out = w->out;
    tp_program *load = out->implicit.load[stage] = tp_program_begin(w->build->compiler);
    tp_program *advance = out->implicit.advance[stage] = tp_program_begin(w->build->compiler);
    tp_expr h = out->step.value, mine = tp_and(out->is_implicit.value, w->moving);
    tp_expr time = method_of(w)->c[stage + 1] == 1
                       ? out->end.value
                       : tp_fma(tp_like(h, method_of(w)->c[stage + 1]), h, out->start.value);
    tp_assign(advance, w->build->time_slot, tp_select(mine, time, w->build->time));
    for (int i = 0; i < w->n_variables; i++) {
        const tp_variable *v = &w->variables[i];
        tp_expr side = tp_fma(tp_inverse(h), combine(w, i, method_of(w)->coupling[stage]), stage_rate(w, v, stage));
        tp_expr drift = tp_register_at(w, out->implicit.tangent_slot + i).value;
        if (w->details->rates_read_time) side = tp_fma(tp_scale(method_of(w)->drift[stage], h), drift, side);
        tp_assign(load, stage_of(w, stage, i).slot, side);
        tp_assign(advance, v->now.slot,
                  tp_select(mine, tp_add(v->start.value, combine(w, i, method_of(w)->a[stage + 1])), v->now.value));
    }
}

static void write_interpolation(tp_ode_writer *w) {
    tp_ode *out = w->out;
    tp_program *program = out->implicit.interpolate = tp_program_begin(w->build->compiler);
    tp_expr theta = out->fraction.value, mine = tp_and(out->is_implicit.value, w->moving);
    for (int i = 0; i < w->n_states; i++) {
        const tp_variable *v = &w->variables[i];
        tp_expr bend = tp_like(theta, 0);
        for (int p = method_of(w)->n_dense - 1; p >= 0; p--)
            bend = tp_fma(theta, bend, combine(w, i, method_of(w)->dense[p]));
        tp_expr chord =
            tp_fma(tp_sub(tp_like(theta, 1), theta), bend, combine(w, i, method_of(w)->a[method_of(w)->n_stages]));
        tp_assign(program, v->now.slot, tp_select(mine, tp_fma(theta, chord, v->start.value), v->now.value));
    }
}

/* On [0, 1], a polynomial lies among the partial sums of its coefficients. */
tp_interval tp_implicit_bow(const tp_ode_writer *w, int variable) {
    tp_expr sum = combine(w, variable, method_of(w)->dense[0]);
    tp_interval bow = tp_just(sum);
    for (int p = 1; p < method_of(w)->n_dense; p++) {
        sum = tp_add(sum, combine(w, variable, method_of(w)->dense[p]));
        bow = tp_hull(tp_just(sum), bow);
    }
    return bow;
}

static void let_sleep(tp_ode_writer *w) {
    tp_implicit *implicit = &w->out->implicit;
    int *awake = TP_TAKE(w->build->arena, int, w->n_variables);
    implicit->awake_slots = awake;
    for (int i = 0; awake && i < w->n_variables; i++) {
        const tp_wake *wake = &w->variables[i].wake;
        awake[i] = tp_awake(wake) ? tp_awake(wake)->slot : -1;
        implicit->n_steady += i < w->n_read && awake[i] < 0;
        tp_sleep_slots(w, wake, implicit->tangent_slot + i, 1);
        for (int stage = 0; stage < method_of(w)->n_stages; stage++)
            tp_sleep_slots(w, wake, stage_of(w, stage, i).slot, 1);
    }
    /* Where parts sleep, an implicit step is dear, so lanes seldom take one together. */
    if (implicit->n_steady < w->n_read && w->out->may_switch_method)
        tp_gate_slots(w->build->compiler, implicit->tangent_slot, w->n_variables, w->out->is_implicit.value);
}

void tp_write_implicit(tp_ode_writer *w) {
    tp_compiler *compiler = w->build->compiler;
    tp_implicit *implicit = &w->out->implicit;
    implicit->n = w->n_variables;
    implicit->n_columns = w->n_states;
    implicit->n_read = w->n_read;
    implicit->reads_time = w->details->rates_read_time;
    implicit->seed_slot = tp_reserve(compiler, w->n_states + 1);
    implicit->tangent_slot = tp_reserve(compiler, w->n_variables);
    implicit->stage_slot = tp_reserve(compiler, method_of(w)->n_stages * w->n_variables);
    let_sleep(w);
    write_jacobian(w);
    for (int stage = 0; stage < method_of(w)->n_stages; stage++) write_stage(w, stage);
    write_interpolation(w);
    for (int i = 0; i < w->n_variables; i++)
        w->variables[i].error.of[TP_IMPLICIT_ERROR] = stage_of(w, method_of(w)->n_stages - 1, i).value;
}
