#include "penalty/equations.h"

/* Near a singular pose, rounding reaches this share of a loop's greatest reaction or acceleration. */
static const double LOOP_NOISE = 1e-5;

tp_ode_writer *tp_begin_equations(tp_build *build, tp_expr tolerance, tp_integrator integrator) {
    const tp_analysis *analysis = &build->plan->analysis;
    return tp_ode_begin(build, &(tp_ode_def){.duration = tp_map_get(build->per_row, analysis->duration),
                                             .tolerance = tolerance,
                                             .max_step = tp_map_get(build->per_row, analysis->max_step),
                                             .max_steps = tp_map_get(build->per_row, analysis->max_steps),
                                             .integrator = integrator,
                                             .explicit_method = &tp_dormand_prince,
                                             .implicit_method = &tp_rodas,
                                             .origin = analysis->origin});
}

typedef struct freezer {
    tp_inspector inspector;
    tp_ode_writer *ode;
    tp_use use;
    tp_signal_notice *notice;
    void *context;
} freezer;

static tp_expr freeze(void *context, tp_expr copy) {
    const freezer *f = context;
    return tp_ode_freeze(f->ode, f->use, copy);
}

static void pass_on(void *context, const tp_signal *signal, tp_expr value) {
    const freezer *f = context;
    f->notice(f->context, signal, value);
}

/* Nothing slides in an analysis of one instant. */
static void let_slide(void *context, const tp_scene *scene, tp_expr *forces, int n_forces) {
    tp_ode_writer *ode = ((const freezer *)context)->ode;
    const tp_analysis *analysis = &ode->build->plan->analysis;
    if (analysis->is_static || analysis->type == TP_ANALYSIS_FORCES || !(n_forces + scene->model.n_states)) return;
    int first_own = scene->n_positions + scene->n_velocities, count = first_own + scene->model.n_states;
    tp_expr *states = TP_TAKE(ode->build->arena, tp_expr, count);
    if (ode->build->arena->failed) return;
    for (int i = 0; i < count; i++) states[i] = i < first_own ? scene->state[i] : scene->own_state[i - first_own];
    tp_ode_let_slide(ode, states, count, forces, n_forces);
}

const tp_inspector *tp_freezer(tp_ode_writer *ode, tp_use use, tp_signal_notice *notice, void *context) {
    freezer *f = use == TP_AS_IT_IS ? NULL : TP_TAKE(ode->build->arena, freezer, 1);
    if (!f) return NULL;
    *f = (freezer){{freeze, f, pass_on, let_slide}, ode, use, notice, context};
    return &f->inspector;
}

static tp_expr noise_of(tp_equations of, const tp_expr *values, int count) {
    tp_expr greatest = tp_number_in(of.ode, 0);
    for (int i = 0; i < count; i++) greatest = tp_max(tp_abs(values[i]), greatest);
    return tp_scale(LOOP_NOISE, greatest);
}

/* A joint's error is rounding alone. Steps that were cut until such noise had a shape would never get on. */
void tp_bound_noisy_signal(tp_equations of, const tp_signal *signal, tp_expr value) {
    tp_quantity quantity = signal->quantity;
    bool accelerates = quantity == TP_SIGNAL_ACCELERATION || quantity == TP_SIGNAL_ALPHA;
    bool may_be_singular = of.response && of.response->joint_loads && (accelerates || tp_is_reaction(signal));
    if (quantity != TP_SIGNAL_ERROR && !may_be_singular) return;
    tp_expr bare = value->op == TP_OP_NEG ? value->arg[0] : value;
    tp_ode_bound_by(of.ode, bare, tp_cubic_bow, NULL, 0);
    if (!may_be_singular) return;
    tp_ode_allow_noise(of.ode, bare,
                       accelerates ? noise_of(of, of.response->acceleration, of.scene->n_velocities)
                                   : noise_of(of, of.response->joint_force, of.scene->n_joint_rows));
}

void tp_forbid_poles_in_forces(tp_equations of, tp_map *observer) {
    const tp_model *model = &of.ode->build->plan->model;
    for (const tp_force *f = model->forces; f < model->forces + model->n_forces; f++)
        for (int k = 0; k < 3; k++)
            if (f->value.at[k]) tp_ode_forbid_poles(of.ode, tp_map_get(observer, f->value.at[k]), "force", f->name);
}

void tp_resolve_drives(tp_equations of) {
    const tp_scene *scene = of.scene;
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        for (int k = 0; k < TP_DIRECTIONS; k++)
            if (body->velocity[k] < 0 && tp_velocity_along(body, k)->variation == TP_PER_STEP)
                tp_ode_add_integral(of.ode, tp_velocity_along(body, k), tp_boolean(scene->build->graph, true));
}

void tp_shorten_slopes(tp_equations of) {
    const tp_scene *scene = of.scene;
    tp_map *slope = of.ode->slope;
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        for (int k = 0; scene->model.dimensions == 3 && body->rotation >= 0 && k < 9; k++) {
            tp_expr entry = body->pose.rotation.row[k / 3].at[k % 3];
            tp_map_set(slope, entry, tp_map_get(scene->coasting, entry));
        }
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
        for (int k = 0; k < 3 && scene->model.dimensions == 3 && point->touch.is_used; k++) {
            tp_expr part = point->touch.normal.at[k];
            if (part->op == TP_OP_NEG) part = part->arg[0];
            tp_map_set(slope, part, tp_map_get(scene->coasting, part));
        }
        if (!point->touch.is_smooth || point->touch.gap->variation != TP_PER_STEP) continue;
        tp_map_set(slope, point->touch.gap, point->gap_rate);
        tp_map_set(slope, tp_neg(point->touch.gap), tp_neg(point->gap_rate));
    }
}

void tp_write_records(tp_equations of, tp_map *observer, bool traces) {
    const tp_build *build = of.ode->build;
    const tp_plan *plan = build->plan;
    tp_expr *series = TP_TAKE(build->arena, tp_expr, plan->n_series);
    tp_expr *signals = traces ? TP_TAKE(build->arena, tp_expr, plan->n_signals) : NULL;
    for (int i = 0; series && i < plan->n_series; i++) series[i] = tp_map_get(observer, plan->series[i].value);
    for (int i = 0; signals && i < plan->n_signals; i++)
        signals[i] = tp_scene_signal(of.scene, of.response, &plan->signals[i]);
    tp_ode_record(of.ode, series, signals);
}
