/* A plan to equations with events: the stages of the `rigid` analysis. */
#include "events/events.h"
#include "events/writer.h"
#include "mechanics/resting.h"
#include "penalty/equations.h"
#include "rigid/overlap.h"

/* No tolerance below the first can be met in double precision. Above the second, one projection would leave more of a
 * step's error than counts as a touch. */
static const double FINEST_TOLERANCE = 1e-13, COARSEST_TOLERANCE = 1e-4;
/* Each point has code of its own, and a cluster's matrices are dense. */
enum { MOST_POINTS = 4096, MOST_VELOCITIES = 600, MOST_TOUCHING = 1024 };

static tp_ode_writer *begin(tp_build *build, double refinement) {
    const tp_analysis *analysis = &build->plan->analysis;
    tp_expr tolerance = tp_map_get(build->per_row, analysis->tolerance);
    tolerance = tp_div(tp_min(tolerance, tp_like(tolerance, COARSEST_TOLERANCE)), tp_like(tolerance, refinement));
    /* Rigid contact itself is never stiff. */
    bool is_explicit =
        build->plan->model.n_forces + build->plan->model.n_states == 0 || analysis->type == TP_ANALYSIS_FORCES;
    return tp_begin_equations(build, tp_max(tolerance, tp_like(tolerance, FINEST_TOLERANCE)),
                              is_explicit ? TP_INTEGRATOR_EXPLICIT : TP_INTEGRATOR_AUTO);
}

static tp_equations equations_of(const tp_rigid_writer *w) { return (tp_equations){w->ode, w->scene, &w->response}; }

static bool has_slots(const tp_scene *scene, int contact) {
    for (int i = 0; i < scene->n_points; i++)
        if (scene->points[i].contact == contact &&
            (scene->points[i].touch.is_used || !scene->points[i].touch.is_smooth))
            return true;
    return false;
}

/* Only what follows from the state alone is enclosed operation by operation. */
static void notice(void *context, const tp_signal *signal, tp_expr value) {
    tp_rigid_writer *w = context;
    bool is_gap = signal->quantity == TP_SIGNAL_GAP || signal->quantity == TP_SIGNAL_DEPTH;
    if (signal->quantity <= TP_SIGNAL_ANGULAR_MOMENTUM || (is_gap && !has_slots(w->scene, signal->item))) return;
    if (signal->owner == TP_OF_ENERGY || signal->owner == TP_OF_FORCE) return;
    tp_bound_noisy_signal(equations_of(w), signal, value);
    tp_map_set(w->ode->unfrozen, value, value);
    tp_ode_bound_by(w->ode, value->op == TP_OP_NEG ? value->arg[0] : value, tp_cubic_bow, NULL, 0);
}

static bool fits(tp_build *build, int points, int velocities) {
    if (points > MOST_POINTS || (points && velocities > MOST_VELOCITIES))
        tp_refuse(build, build->plan->analysis.origin,
                  "%s takes up to %d contact points, among bodies with up to %d velocities; use the analysis "
                  "'timestep' for a model of this size",
                  build->plan->analysis.type == TP_ANALYSIS_RIGID ? "the analysis 'rigid'" : "with friction, 'forces'",
                  MOST_POINTS, MOST_VELOCITIES);
    return tp_build_status(build, NULL) == TP_OK;
}

static void add_reasons(tp_rigid_writer *w) {
    tp_build *build = w->build;
    tp_event_reasons *r = &w->out->reasons;
    r->crushed = tp_add_reason(build, TP_ROW_JAMMED, "no motion keeps every gap open: a part is being crushed");
    r->locked = tp_add_reason(build, TP_ROW_JAMMED, "friction locks a driven part");
    r->unsolved = tp_add_reason(build, TP_ROW_UNSOLVED_CONTACT, "the contact problem was not solved to the tolerance");
    r->not_finite = tp_add_reason(build, TP_ROW_NON_FINITE, "a force or an acceleration is not finite");
    r->endless =
        tp_add_reason(build, TP_ROW_STEP_LIMIT, "time has stopped: the contacts change their state without end");
    r->too_many =
        tp_add_reason(build, TP_ROW_OUT_OF_MODEL, "bodies touch each other at more than %d points", MOST_TOUCHING);
    r->overlaps = tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                                "two shapes are in deep overlap, as after a jump of a prescribed position");
    r->starts_deep = tp_deep_start_reason(build);
    r->starts_tight = tp_add_reason(
        build, TP_ROW_INVALID_PARAMETERS,
        "two shapes start in overlap, and no motion separates them; use the analysis 'penalty' for a press fit");
    r->no_room = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_NO_ROOM_IN_MANIFOLD);
    r->no_memory = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_NO_MEMORY_FOR_SOLIDS);
    if (!w->out->is_instant) return;
    r->no_forces = tp_add_reason(build, TP_ROW_INVALID_PARAMETERS,
                                 "friction allows no finite forces at the initial state: that is an impact without a "
                                 "collision, which 'forces' cannot answer; use the analysis 'rigid'");
    r->closing = TP_TAKE(build->arena, int, w->scene->model.n_contacts);
    for (int c = 0; r->closing && c < w->scene->model.n_contacts; c++)
        r->closing[c] = tp_add_reason(build, TP_ROW_INVALID_PARAMETERS,
                                      "contact '%s' is closing at the initial state: that is an impact, which 'forces' "
                                      "cannot answer; use the analysis 'rigid'",
                                      w->scene->model.contacts[c].name);
}

static void add_registers(tp_rigid_writer *w) {
    tp_rigid_system *out = w->out;
    tp_register *from_zero[] = {&out->has_listed, &out->has_lone, &out->decides, &out->moves,
                                &out->is_struck,  &out->jammed,   &out->stepped, &out->until};
    for (int i = 0; i < TP_COUNT(from_zero); i++) *from_zero[i] = tp_memory(w->ode, tp_number_in(w->ode, 0));

    out->measure = tp_program_begin(w->build->compiler);
}

static void add_checks(tp_rigid_writer *w) {
    w->jams = tp_boolean(w->build->graph, false);
    for (int i = 0; i < w->response.n_checks; i++) {
        tp_check check = w->response.checks[i];
        if (w->build->plan->analysis.stop_on_jam && w->build->reasons[check.reason].outcome == TP_ROW_JAMMED)
            w->jams = tp_or(w->jams, check.broken);
        else
            tp_ode_add_check(w->ode, check);
    }
    for (int c = 0; c < w->scene->model.n_contacts; c++)
        tp_ode_add_check(w->ode, tp_preload_check(w->scene, &w->response, c));
    tp_ode_add_check(w->ode, tp_rest_check(w->scene, &w->response));
    tp_forbid_poles_in_forces(equations_of(w), w->observers[TP_IN_EQUATION]);
}

static bool add_sides(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    const tp_groups *groups = scene->groups;
    if (!groups->count) return true;
    w->out->sides = tp_sides_create(scene);
    for (int i = 0; w->out->sides && i < 2 * groups->count; i++) {
        const tp_scene_body *body = &scene->bodies[groups->of[i / 2].body[i % 2]];
        tp_moving_frame frame;
        if (!tp_add_side(w->out->sides, groups->of[i / 2].shape[i % 2], (tp_vec[]){body->linear, body->angular},
                         &frame))
            return false;
    }
    return w->out->sides != NULL;
}

static bool write_equations(tp_rigid_writer *w) {
    tp_rigid_system *out = w->out;
    const tp_model *model = &w->build->plan->model;
    int pairs = 0;
    for (int c = 0; c < model->n_contacts; c++) pairs += model->contacts[c].n_pairs;
    if (!fits(w->build, pairs, 0)) return false;
    out->scene = w->scene = tp_scene_create(w->build, tp_freezer(w->ode, TP_IN_EQUATION, notice, w));
    if (!w->scene || !fits(w->build, w->scene->n_points, w->scene->n_velocities)) return false;
    out->most_points = w->scene->n_points < MOST_TOUCHING ? w->scene->n_points : MOST_TOUCHING;
    w->initial = tp_initial_state_map(w->scene);
    tp_ode_start_switches(w->ode, w->initial);
    tp_require_no_deep_overlap(w->scene, w->initial);
    add_reasons(w);
    int first = tp_mark(w->ode);
    add_registers(w);
    tp_add_scales(w);
    if (!tp_add_points(w) || !add_sides(w)) return false;
    tp_ode_client client = {
        &tp_rigid_hooks, out, out->measure, true, .first_slot = first, .n_slots = tp_mark(w->ode) - first};
    if (!tp_write_rigid_response(w)) return false;
    for (tp_use use = 0; use < TP_USES; use++)
        w->observers[use] = tp_scene_observer(w->scene, &w->response, tp_freezer(w->ode, use, notice, w));
    add_checks(w);
    if (!(w->own_rates = tp_ode_own_rates(w->ode, w->observers[TP_IN_EQUATION]))) return false;
    if (!w->scene->n_points) return true;
    w->ode->responds = tp_or(out->has_listed.value, out->has_lone.value);
    tp_write_survey(w);
    tp_write_lone_forces(w);
    tp_write_inner_forces(w);
    if (!tp_write_moves(w)) return false;
    const tp_program *in_probes[] = {out->lone, out->nudge, out->back, out->sides ? out->sides->measure : NULL};
    for (int i = 0; i < TP_COUNT(in_probes); i++) client.programs[i] = in_probes[i];
    w->ode->out->client = client;
    if (!out->is_instant) tp_add_triggers(w);
    return tp_build_status(w->build, NULL) == TP_OK;
}

static void compile(tp_build *build, const tp_driver_options *options, tp_compiled *compiled) {
    const tp_analysis *analysis = &build->plan->analysis;
    tp_rigid_writer *w = TP_TAKE(build->arena, tp_rigid_writer, 1);
    tp_rigid_system *out = TP_TAKE(build->arena, tp_rigid_system, 1);
    tp_ode_writer *ode = begin(build, options->refinement);
    if (!w || !out || !ode) return;
    compiled->data = ode->out;
    *out = (tp_rigid_system){.ode = ode->out, .is_instant = analysis->type == TP_ANALYSIS_FORCES};
    *w = (tp_rigid_writer){.build = build, .ode = ode, .out = out};
    if (!write_equations(w)) return;
    tp_ode_reduce(ode, w->observers, compiled);
    tp_expr stop = tp_watch_jumps(equations_of(w), compiled, tp_map_get(w->observers[TP_IN_CONDITION], analysis->stop));
    tp_expr jammed = tp_or(w->jams, tp_truth(out->jammed.value));
    if (analysis->stop_on_jam) stop = stop ? tp_or(stop, jammed) : jammed;
    if (w->scene->n_points) tp_add_impacts(w, compiled);
    tp_resolve_drives(equations_of(w));
    if (!tp_add_rigid_states(w)) return;
    tp_shorten_slopes(equations_of(w));
    tp_ode_write_methods(ode);
    if (tp_build_status(build, NULL) != TP_OK) return;
    if (w->scene->n_points && ode->out->implicit.n) tp_write_tweak(w);
    tp_expr zero = tp_number_in(ode, 0);
    tp_ode_finish(ode, &(tp_ode_control){{{zero, zero, zero, zero}}, tp_weigh_rigid_points(w), .stop = stop});
    tp_write_records(equations_of(w), w->observers[TP_AS_IT_IS], options->trace);
    compiled->uses_blas = w->scene->n_points && tp_events_use_blas(out);
}

const tp_driver tp_events_driver = {compile,     tp_ode_create_work, tp_ode_destroy_work,
                                    tp_ode_step, tp_ode_flush,       tp_ode_disturb};
