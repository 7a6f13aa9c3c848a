/* A plan to equations with events: the stages of the `penalty` analysis. */
#include "penalty/crowd/writer.h"
#include "penalty/penalty.h"

/* No tolerance below this can be met in double precision. */
static const double FINEST_TOLERANCE = 1e-14;

static tp_ode_writer *begin(tp_build *build, double refinement) {
    const tp_analysis *analysis = &build->plan->analysis;
    tp_expr tolerance = tp_map_get(build->per_row, analysis->tolerance);
    tolerance = tp_max(tp_div(tolerance, tp_like(tolerance, refinement)), tp_like(tolerance, FINEST_TOLERANCE));
    return tp_begin_equations(build, tolerance, analysis->integrator);
}

static bool is_kinematic(const tp_signal *signal) {
    int quantity = signal->quantity;
    return signal->owner == TP_OF_SHAPE || (signal->owner == TP_OF_JOINT && quantity <= TP_SIGNAL_VELOCITY) ||
           (signal->owner == TP_OF_BODY && quantity != TP_SIGNAL_ACCELERATION && quantity != TP_SIGNAL_ALPHA &&
            quantity != TP_SIGNAL_DRIVE_FORCE && quantity != TP_SIGNAL_DRIVE_TORQUE);
}

static void notice(void *context, const tp_signal *signal, tp_expr value) {
    tp_writer *w = context;
    bool is_gap = signal->quantity == TP_SIGNAL_GAP || signal->quantity == TP_SIGNAL_DEPTH;
    tp_bound_noisy_signal(tp_equations_of(w), signal, value);
    /* The contact laws hold past their switches, so what follows from them needs no unfrozen twin. */
    if (!is_gap && !is_kinematic(signal)) tp_map_set(w->ode->unfrozen, value, value);
    w->reads_slip |= signal->quantity == TP_SIGNAL_SLIP;
    tp_read_signal *signals = tp_arena_grow(w->build->arena, w->signals, (size_t)w->n_signals, sizeof *signals);
    if (signals) (w->signals = signals)[w->n_signals++] = (tp_read_signal){signal, value};
}

static bool write_equations(tp_writer *w) {
    w->scene = tp_scene_without(w->build, tp_freezer(w->ode, TP_IN_EQUATION, notice, w), tp_choose_crowd(w));
    if (!w->scene || (w->crowd && !tp_add_crowd_loads(w->crowd))) return false;
    w->initial = tp_initial_state_map(w->scene);
    tp_ode_start_switches(w->ode, w->initial);
    w->laws = TP_TAKE(w->build->arena, tp_point_laws, w->scene->n_points);
    if (!w->laws || !tp_latch_contacts(w) || !tp_latch_compressions(w) || !tp_latch_grips(w)) return false;
    w->response = tp_compliant_response(w->scene, w->latches, w->laws);
    if (!w->response || (w->crowd && !tp_write_pair_kinds(w->crowd))) return false;
    tp_switch_grips(w);
    /* At an equilibrium, a touch that sets nothing need not be found, which would take a second evaluation. */
    for (int i = 0; w->build->plan->analysis.is_static && i < w->scene->n_points; i++)
        if (!w->touches[i]->n_resets && !w->scene->points[i].touch.is_used)
            tp_ode_start_switch(w->ode, w->touches[i], w->initial);
    for (int i = 0; i < w->response->n_checks; i++) tp_ode_add_check(w->ode, w->response->checks[i]);
    for (tp_use use = 0; use < TP_USES; use++)
        w->observers[use] = tp_scene_observer(w->scene, w->response, tp_freezer(w->ode, use, notice, w));
    return !w->build->arena->failed;
}

static void compile(tp_build *build, const tp_driver_options *options, tp_compiled *compiled) {
    const tp_analysis *analysis = &build->plan->analysis;
    tp_writer *w = TP_TAKE(build->arena, tp_writer, 1);
    tp_ode_writer *ode = begin(build, options->refinement);
    if (!w || !ode) return;
    compiled->data = ode->out;
    *w = (tp_writer){.build = build, .ode = ode, .traces = options->trace};
    if (!write_equations(w)) return;
    if (w->crowd) compiled->unused_lanes = tp_lanes_beyond_memory(w->crowd->out);

    tp_equations equations = tp_equations_of(w);
    tp_forbid_poles_in_forces(equations, w->observers[TP_IN_EQUATION]);
    if (analysis->pause) tp_ode_stop_at(ode, tp_map_get(build->per_row, analysis->pause));
    tp_ode_add_own_states(ode, w->observers[TP_IN_EQUATION], w->scene->own_state);
    tp_ode_reduce(ode, w->observers, compiled);
    tp_expr stop = tp_map_get(w->observers[TP_IN_CONDITION], analysis->stop);
    stop = tp_watch_jumps(equations, compiled, stop);
    tp_resolve_drives(equations);
    if (!tp_find_indentations(w) || !tp_add_states(w)) return;
    tp_shorten_slopes(equations);
    tp_choose_method(w);
    tp_ode_write_methods(ode);
    if (tp_build_status(build, NULL) != TP_OK) return;

    tp_locate_grips(w);
    tp_check_continuity(w);
    tp_bound_signals(w);
    tp_ode_control control = tp_weigh_motion(w);
    control.stop = stop;
    tp_ode_finish(ode, &control);
    tp_write_records(equations, w->observers[TP_AS_IT_IS], w->traces);
    tp_ask_for_witnesses(w);
}

const tp_driver tp_penalty_driver = {compile,     tp_ode_create_work, tp_ode_destroy_work,
                                     tp_ode_step, tp_ode_flush,       tp_ode_disturb};
