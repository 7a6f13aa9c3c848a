/* A plan to equations with events: the stages of the `penalty` analysis. */
#include "penalty/crowd/writer.h"
#include "penalty/penalty.h"

/* No tolerance below this can be met in double precision. */
static const double FINEST_TOLERANCE = 1e-14;

static tp_ode_writer *begin(tp_build *build, double refinement) {
    const tp_analysis *analysis = &build->plan->analysis;
    tp_expr tolerance = tp_map_get(build->per_row, analysis->tolerance);
    tolerance = tp_max(tp_div(tolerance, tp_like(tolerance, refinement)), tp_like(tolerance, FINEST_TOLERANCE));
    return tp_ode_begin(build, &(tp_ode_def){.duration = tp_map_get(build->per_row, analysis->duration),
                                             .tolerance = tolerance,
                                             .max_step = tp_map_get(build->per_row, analysis->max_step),
                                             .max_steps = tp_map_get(build->per_row, analysis->max_steps),
                                             .integrator = analysis->integrator,
                                             .explicit_method = &tp_dormand_prince,
                                             .implicit_method = &tp_rodas,
                                             .origin = analysis->origin});
}

typedef struct freezer {
    tp_inspector inspector;
    tp_writer *w;
    tp_use use;
} freezer;

static tp_expr freeze(void *context, tp_expr copy) {
    const freezer *f = context;
    return tp_ode_freeze(f->w->ode, f->use, copy);
}

static bool is_kinematic(const tp_signal *signal) {
    int quantity = signal->quantity;
    return signal->owner == TP_OF_SHAPE || (signal->owner == TP_OF_JOINT && quantity <= TP_SIGNAL_VELOCITY) ||
           (signal->owner == TP_OF_BODY && quantity != TP_SIGNAL_ACCELERATION && quantity != TP_SIGNAL_ALPHA &&
            quantity != TP_SIGNAL_DRIVE_FORCE && quantity != TP_SIGNAL_DRIVE_TORQUE);
}

static void notice(void *context, const tp_signal *signal, tp_expr value) {
    tp_writer *w = ((const freezer *)context)->w;
    bool is_gap = signal->quantity == TP_SIGNAL_GAP || signal->quantity == TP_SIGNAL_DEPTH;
    tp_bound_noisy_signal(w, signal, value);
    /* The contact laws hold past their switches, so what follows from them needs no unfrozen twin. */
    if (!is_gap && !is_kinematic(signal)) tp_map_set(w->ode->unfrozen, value, value);
    w->reads_slip |= signal->quantity == TP_SIGNAL_SLIP;
    tp_read_signal *signals = tp_arena_grow(w->build->arena, w->signals, (size_t)w->n_signals, sizeof *signals);
    if (signals) (w->signals = signals)[w->n_signals++] = (tp_read_signal){signal, value};
}

/* NULL for expressions that stay as they are, and without memory. */
static const tp_inspector *inspector_for(tp_writer *w, tp_use use) {
    freezer *f = use == TP_AS_IT_IS ? NULL : TP_TAKE(w->build->arena, freezer, 1);
    if (!f) return NULL;
    *f = (freezer){{freeze, f, notice}, w, use};
    return &f->inspector;
}

static void forbid_poles_in_forces(tp_writer *w) {
    const tp_model *model = &w->build->plan->model;
    for (const tp_force *f = model->forces; f < model->forces + model->n_forces; f++)
        for (int k = 0; k < 3; k++)
            if (f->value.at[k])
                tp_ode_forbid_poles(w->ode, tp_map_get(w->observers[TP_IN_EQUATION], f->value.at[k]), "force", f->name);
}

static bool write_equations(tp_writer *w) {
    w->scene = tp_scene_without(w->build, inspector_for(w, TP_IN_EQUATION), tp_choose_crowd(w));
    if (!w->scene || (w->crowd && !tp_add_crowd_loads(w->crowd))) return false;
    w->initial = tp_initial_state_map(w->scene);
    tp_ode_start_switches(w->ode, w->initial);
    w->laws = TP_TAKE(w->build->arena, tp_point_laws, w->scene->n_points);
    if (!w->laws || !tp_latch_contacts(w) || !tp_latch_compressions(w) || !tp_latch_grips(w)) return false;
    w->response = tp_compliant_response(w->scene, w->latches, w->laws);
    if (!w->response || (w->crowd && !tp_write_pair_kinds(w->crowd))) return false;
    tp_switch_grips(w);
    for (int i = 0; i < w->response->n_checks; i++) tp_ode_add_check(w->ode, w->response->checks[i]);
    for (tp_use use = 0; use < TP_USES; use++)
        w->observers[use] = tp_scene_observer(w->scene, w->response, inspector_for(w, use));
    return !w->build->arena->failed;
}

/* Integrating a prescribed velocity makes error control resolve it like a free one. */
static void resolve_prescribed_motion(tp_writer *w) {
    const tp_scene *scene = w->scene;
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            tp_expr speed = k < 3 ? body->linear.at[k] : body->angular.at[k - 3];
            if (body->velocity[k] < 0 && speed->variation == TP_PER_STEP)
                tp_ode_add_integral(w->ode, speed, tp_boolean(w->build->graph, true));
        }
}

void tp_shorten_slopes(tp_writer *w) {
    const tp_scene *scene = w->scene;
    tp_map *slope = w->ode->slope;
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        for (int k = 0; scene->model.dimensions == 3 && body->rotation >= 0 && k < 9; k++) {
            tp_expr entry = body->pose.rotation.row[k / 3].at[k % 3];
            tp_map_set(slope, entry, tp_map_get(scene->coasting, entry));
        }
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
        if (!point->touch.is_smooth || point->touch.gap->variation != TP_PER_STEP) continue;
        tp_map_set(slope, point->touch.gap, point->gap_rate);
        tp_map_set(slope, tp_neg(point->touch.gap), tp_neg(point->gap_rate));
    }
}

static void write_records(tp_writer *w) {
    const tp_plan *plan = w->build->plan;
    tp_expr *series = TP_TAKE(w->build->arena, tp_expr, plan->n_series);
    tp_expr *signals = w->traces ? TP_TAKE(w->build->arena, tp_expr, plan->n_signals) : NULL;
    for (int i = 0; series && i < plan->n_series; i++)
        series[i] = tp_map_get(w->observers[TP_AS_IT_IS], plan->series[i].value);
    for (int i = 0; signals && i < plan->n_signals; i++)
        signals[i] = tp_scene_signal(w->scene, w->response, &plan->signals[i]);
    tp_ode_record(w->ode, series, signals);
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

    forbid_poles_in_forces(w);
    if (analysis->pause) tp_ode_stop_at(ode, tp_map_get(build->per_row, analysis->pause));
    tp_ode_add_own_states(ode, w->observers[TP_IN_EQUATION], w->scene->own_state);
    tp_ode_reduce(ode, w->observers, compiled);
    tp_expr stop = tp_map_get(w->observers[TP_IN_CONDITION], analysis->stop);
    stop = tp_watch_jumps(w, compiled, stop);
    resolve_prescribed_motion(w);
    if (!tp_find_indentations(w) || !tp_add_states(w)) return;
    tp_shorten_slopes(w);
    tp_ode_write_methods(ode);
    if (tp_build_status(build, NULL) != TP_OK) return;

    tp_locate_grips(w);
    tp_bound_signals(w);
    tp_ode_control control = tp_weigh_motion(w);
    control.stop = stop;
    tp_ode_finish(ode, &control);
    write_records(w);
    tp_ask_for_witnesses(w);
}

const tp_driver tp_penalty_driver = {compile,     tp_ode_create_work, tp_ode_destroy_work,
                                     tp_ode_step, tp_ode_flush,       tp_ode_disturb};
