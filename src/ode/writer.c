/* Beginning and finishing a system, and what it records. */
#include "ode/details.h"

/* The first step that a row tries, as a share of its duration. */
static const double FIRST_STEP = 1e-2;

static void start_clock(tp_ode_writer *w) {
    tp_ode *out = w->out;
    tp_expr zero = tp_number_in(w, 0);
    out->tolerance_slot = tp_memory(w, w->def.tolerance).slot;
    out->duration_slot = tp_memory(w, w->def.duration).slot;
    tp_register *from_zero[] = {&out->start, &out->end, &out->step, &out->steps, &out->last_transient};
    for (int i = 0; i < TP_COUNT(from_zero); i++) *from_zero[i] = tp_memory(w, zero);
    tp_register *scratch[] = {&out->fraction, &out->accepted, &out->next_wish, &out->cap, &out->unsettled};
    for (int i = 0; i < TP_COUNT(scratch); i++) *scratch[i] = tp_new_register(w);
    out->wish = tp_memory(w, tp_scale(FIRST_STEP, w->def.duration));
    out->is_implicit = tp_memory(w, tp_boolean(w->build->graph, w->def.integrator == TP_INTEGRATOR_IMPLICIT));
    w->moving = tp_gt(out->step.value, zero);
    w->details->next_start = tp_select(out->accepted.value, out->end.value, out->start.value);
    w->details->next_stop = w->def.duration;
    tp_map_set(w->slope, w->build->time, tp_like(zero, 1));
}

tp_ode_writer *tp_ode_begin(tp_build *build, const tp_ode_def *def) {
    tp_ode_writer *w = TP_TAKE(build->arena, tp_ode_writer, 1);
    tp_ode_details *details = TP_TAKE(build->arena, tp_ode_details, 1);
    tp_ode *out = TP_TAKE(build->arena, tp_ode, 1);
    if (!w || !details || !out) return NULL;
    *out = (tp_ode){.plan = build->plan,
                    .kernels = TP_KERNELS(tp_integrate, build->isa),
                    .crossings = TP_KERNELS(tp_crossing, build->isa),
                    .method = def->explicit_method,
                    .implicit.method = def->implicit_method};
    *w = (tp_ode_writer){.build = build,
                         .out = out,
                         .def = *def,
                         .slope = tp_derivative(build->graph),
                         .unfrozen = tp_substitution(build->graph, NULL, NULL),
                         .details = details};
    details->encloser = tp_encloser_create(build->graph, build->arena);
    tp_program **programs[] = {&out->rates, &out->observe, &out->commit, &out->peaks};
    for (int i = 0; i < TP_COUNT(programs); i++) *programs[i] = tp_program_begin(build->compiler);
    start_clock(w);
    out->chatter_reason = tp_add_reason(build, TP_ROW_STEP_LIMIT,
                                        "a switch turns back and forth without end, and no mix of its two sides keeps "
                                        "it still; smooth it, as with tanh");
    out->stall_reason = tp_add_reason(build, TP_ROW_STEP_LIMIT,
                                      "time has stopped: thousands of steps were too short to count, as at a "
                                      "singularity, or where a force jumps back and forth");
    return w;
}

void tp_ode_add_check(tp_ode_writer *w, tp_check check) { TP_APPEND(w, w->checks, w->n_checks, check); }

static tp_program *write_values(tp_ode_writer *w, const tp_expr *values, int count, int *slot) {
    tp_program *program = tp_program_begin(w->build->compiler);
    *slot = tp_reserve(w->build->compiler, count);
    for (int i = 0; i < count; i++) tp_assign(program, *slot + i, tp_value_while_sliding(w, values[i]));
    return program;
}

void tp_ode_record(tp_ode_writer *w, const tp_expr *series, const tp_expr *signals) {
    const tp_plan *plan = w->build->plan;
    tp_ode *out = w->out;
    if (signals) out->trace = write_values(w, signals, plan->n_signals, &out->trace_slot);
    if (!series || !plan->n_series) return;
    out->series = write_values(w, series, plan->n_series, &out->series_slot);
    out->series_time = tp_memory(w, tp_number_in(w, 0));
    out->series_due = tp_result(w, out->observe, tp_ge(out->end.value, out->series_time.value));
}

void tp_ode_finish(tp_ode_writer *w, const tp_ode_control *control) {
    if (tp_build_status(w->build, NULL) != TP_OK) return;
    tp_bound_states(w);
    tp_check_poles(w);
    tp_write_control(w, tp_weigh_error(w, control), control);
    tp_watch_switches(w);
    tp_watch_extremes(w);
}
