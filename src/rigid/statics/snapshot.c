/* Compiling a snapshot. All but what follows a search belongs to the set-up program, so what no parameter reaches is a
 * constant. */
#include "rigid/statics/snapshot.h"

#include "mechanics/linkage.h"
#include "rigid/overlap.h"

static void add_reasons(tp_build *build, int *reasons) {
    reasons[TP_JOINTS_CONFLICT] = tp_add_reason(build, TP_ROW_JAMMED, "the joints cannot follow the prescribed motion");
    reasons[TP_CRUSHED] =
        tp_add_reason(build, TP_ROW_JAMMED, "no motion keeps every gap open: a part is being crushed");
    reasons[TP_NOT_SOLVED] =
        tp_add_reason(build, TP_ROW_UNSOLVED_CONTACT, "the contact problem was not solved to the tolerance");
    reasons[TP_TOO_MANY_POINTS] =
        tp_add_reason(build, TP_ROW_UNSOLVED_CONTACT, "more than %d contact points are closed", TP_MOST_CLOSED_POINTS);
    reasons[TP_NOT_FINITE] = tp_add_reason(build, TP_ROW_NON_FINITE, "a position, velocity or force is not finite");
}

static bool write_search(tp_snapshot *snapshot) {
    const tp_scene *scene = snapshot->scene;
    tp_build *build = scene->build;
    snapshot->fill = tp_program_begin(build->compiler);
    snapshot->slotting = tp_write_slotting(scene, NULL, tp_constant(build->graph, 0));
    snapshot->no_memory = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_NO_MEMORY_FOR_SOLIDS);
    snapshot->no_room = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_NO_ROOM_IN_MANIFOLD);
    snapshot->starts_deep = tp_deep_start_reason(build);
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++)
        if (point->touch.is_used)
            tp_snapshot_fault(snapshot, tp_deep_overlap(scene, point, point->touch.gap), snapshot->starts_deep);
    return snapshot->slotting != NULL;
}

bool tp_snapshot_begin(tp_snapshot *snapshot, tp_build *build) {
    tp_scene *scene = snapshot->scene = tp_scene_create(build, NULL);
    snapshot->roots = scene ? TP_TAKE(build->arena, tp_mass_root, scene->model.n_bodies) : NULL;
    if (!snapshot->roots) return false;
    for (int body = 0; body < scene->model.n_bodies; body++) snapshot->roots[body] = tp_body_mass_root(scene, body);
    snapshot->initially = tp_initial_state_map(scene);
    tp_require_no_deep_overlap(scene, snapshot->initially);
    add_reasons(build, snapshot->reasons);

    tp_program *setup = tp_setup_program(build->compiler);
    snapshot->fault = tp_constant(build->graph, 0);
    tp_assign(setup, build->time_slot, tp_constant(build->graph, 0));
    for (int i = 0; i < scene->n_positions + scene->n_velocities; i++)
        tp_assign(setup, scene->state_slot + i, scene->initial_state[i]);
    return (!scene->groups->count || write_search(snapshot)) && tp_build_status(build, NULL) == TP_OK;
}

void tp_snapshot_fault(tp_snapshot *snapshot, tp_expr broken, int reason) {
    tp_expr first = tp_and(tp_map_get(snapshot->initially, broken), tp_eq(snapshot->fault, tp_like(broken, 0)));
    snapshot->fault = tp_select(first, tp_like(broken, reason), snapshot->fault);
}

static tp_expr sum_of_sizes(tp_vec v) { return tp_add(tp_add(tp_abs(v.at[0]), tp_abs(v.at[1])), tp_abs(v.at[2])); }

void tp_snapshot_require_finite(tp_snapshot *snapshot, const tp_expr *free_motion) {
    const tp_scene *scene = snapshot->scene;
    tp_expr size = tp_constant(scene->build->graph, 0);
    for (int j = 0; j < scene->n_velocities; j++) size = tp_add(size, tp_abs(free_motion[j]));
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        size = tp_add(size, tp_add(sum_of_sizes(body->linear), sum_of_sizes(body->angular)));
        size = tp_add(size, tp_add(sum_of_sizes(body->pose.start), sum_of_sizes(body->pose.rotation.row[0])));
    }
    tp_snapshot_fault(snapshot, tp_not(tp_is_finite(size)), snapshot->reasons[TP_NOT_FINITE]);
}

tp_snapshot_cell tp_snapshot_keep(const tp_snapshot *snapshot, tp_expr value) {
    tp_compiler *compiler = snapshot->scene->build->compiler;
    value = tp_map_get(snapshot->initially, value);
    if (tp_is_constant(value)) return (tp_snapshot_cell){-1, value->value};
    tp_snapshot_cell cell = {.slot = tp_reserve(compiler, 1)};
    tp_assign(value->variation == TP_PER_STEP && snapshot->fill ? snapshot->fill : tp_setup_program(compiler),
              cell.slot, value);
    return cell;
}

tp_expr tp_rate_size(const tp_scene *scene, const tp_constraint *constraint, const tp_twist *twists) {
    tp_expr sum = tp_constant(scene->build->graph, 0);
    for (int side = 0; side < tp_count_sides(constraint); side++) {
        int body = constraint->body[side];
        tp_expr push = sum_of_sizes(constraint->linear[side]);
        tp_expr lever = tp_fma(push, scene->bodies[body].length, sum_of_sizes(constraint->angular[side]));
        sum = tp_fma(push, sum_of_sizes(twists[body].linear), tp_fma(lever, sum_of_sizes(twists[body].angular), sum));
    }
    return sum;
}

tp_twist tp_applied_acceleration(const tp_scene_body *body) {
    tp_twist acceleration = {.angular = tp_mat_vec(body->inverse_inertia, body->torque)};
    for (int k = 0; k < 3; k++) acceleration.linear.at[k] = tp_mul(body->inverse_mass.at[k], body->force.at[k]);
    return acceleration;
}

/* A row that moves nothing but for rounding gets its size from the bodies' mobility. */
static tp_expr size_of(const tp_snapshot *snapshot, const tp_constraint *constraint, const tp_scaled_row *row) {
    tp_expr mobility =
        tp_add(snapshot->roots[constraint->body[0]].mobility, snapshot->roots[constraint->body[1]].mobility);
    if (tp_is_value(mobility, 0)) return tp_like(mobility, 1);
    tp_expr weight = tp_row_weight(mobility->graph, row);
    return tp_sqrt(tp_vec_is_zero(constraint->linear[0]) ? weight : tp_fma(tp_like(weight, 1e-6), mobility, weight));
}

static tp_snapshot_row keep_row(const tp_snapshot *snapshot, const tp_constraint *constraint, tp_row_terms terms) {
    tp_scaled_row scaled = tp_scale_row(snapshot->scene, snapshot->roots, constraint);
    tp_snapshot_row row = {.size = tp_snapshot_keep(snapshot, size_of(snapshot, constraint, &scaled))};
    row.standing = tp_snapshot_keep(snapshot, terms.standing);
    row.offset = tp_snapshot_keep(snapshot, terms.offset);
    row.noise = tp_snapshot_keep(snapshot, terms.noise);
    for (int j = 0; j < scaled.width; j++) {
        if (tp_is_value(tp_map_get(snapshot->initially, scaled.g[j]), 0)) continue;
        row.velocity[row.width] = scaled.velocity[j];
        row.g[row.width++] = tp_snapshot_keep(snapshot, scaled.g[j]);
    }
    return row;
}

/* C x, for an x in new slots. */
static tp_expr *unscaled_slots(const tp_snapshot *snapshot, int *first) {
    const tp_scene *scene = snapshot->scene;
    *first = tp_reserve(scene->build->compiler, scene->n_velocities);
    tp_expr *x = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    if (!x) return NULL;
    for (int j = 0; j < scene->n_velocities; j++) x[j] = tp_slot(scene->build->compiler, *first + j, TP_PER_STEP);
    return tp_unscale(scene, snapshot->roots, x);
}

/* The scene says which rows are redundant and shares the reactions among them, as in every analysis. */
static bool pose_joints(tp_snapshot *snapshot, const tp_row_terms *all_terms) {
    tp_scene *scene = snapshot->scene;
    const tp_expr *pushed = unscaled_slots(snapshot, &snapshot->applied_slot);
    const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
    tp_twist *twists = TP_TAKE(scene->build->arena, tp_twist, scene->model.n_bodies);
    tp_expr *rates = TP_TAKE(scene->build->arena, tp_expr, scene->n_joint_rows);
    snapshot->joints = TP_TAKE(scene->build->arena, tp_snapshot_row, scene->n_joint_rows);
    if (!pushed || !linkage || !twists || !rates || !snapshot->joints) return false;
    for (int body = 0; body < scene->model.n_bodies; body++) twists[body] = tp_body_twist(scene, body, pushed);
    for (int i = 0; i < scene->n_joint_rows; i++) {
        const tp_constraint *constraint = &scene->joint_rows[i].constraint;
        tp_expr redundant = tp_linkage_redundant_rows(linkage)[i];
        tp_row_terms terms = all_terms[i];
        terms.standing = tp_select(redundant, tp_like(redundant, TP_OPEN), tp_like(redundant, TP_CLOSED));
        snapshot->joints[i] = keep_row(snapshot, constraint, terms);
        rates[i] = tp_add(terms.offset, tp_rate_at(constraint, twists));
    }
    snapshot->joint_load = tp_scene_joint_multipliers(scene, rates);
    return snapshot->joint_load != NULL;
}

bool tp_snapshot_pose(tp_snapshot *snapshot, const tp_row_terms *joints, const tp_row_terms *points,
                      tp_expr allowance) {
    const tp_scene *scene = snapshot->scene;
    tp_build *build = scene->build;
    snapshot->change = unscaled_slots(snapshot, &snapshot->change_slot);
    snapshot->points = TP_TAKE(build->arena, tp_snapshot_row, scene->n_points);
    snapshot->point_load = TP_TAKE(build->arena, tp_expr, scene->n_points);
    snapshot->no_friction = TP_TAKE(build->arena, tp_vec, scene->n_points);
    if (build->arena->failed || !pose_joints(snapshot, joints)) return false;
    for (int i = 0; i < scene->n_points; i++) {
        snapshot->no_friction[i] = tp_vec_zero(build->graph);
        snapshot->point_load[i] = tp_constant(build->graph, 0);
        if (tp_is_value(tp_map_get(snapshot->initially, points[i].standing), TP_ABSENT)) continue;
        tp_constraint normal = tp_point_constraint(&scene->points[i], scene->points[i].touch.normal);
        tp_snapshot_row *row = &snapshot->points[snapshot->n_points++];
        *row = keep_row(snapshot, &normal, points[i]);
        row->point = i;
        row->load = tp_reserve(build->compiler, 1);
        snapshot->point_load[i] = tp_slot(build->compiler, row->load, TP_PER_STEP);
    }
    snapshot->allowance = tp_snapshot_keep(snapshot, allowance);
    snapshot->fault_cell = tp_snapshot_keep(snapshot, snapshot->fault);
    return tp_build_status(build, NULL) == TP_OK;
}

void tp_snapshot_watch(tp_snapshot *snapshot, const tp_response *response, tp_expr step,
                       const tp_driver_options *options, tp_compiled *compiled) {
    tp_scene *scene = snapshot->scene;
    tp_build *build = scene->build;
    tp_program *observe = tp_program_begin(build->compiler);
    snapshot->observe = observe;
    snapshot->recorder =
        tp_write_recorder(build, observe, tp_scene_observer(scene, response, NULL), NULL, step, compiled->reduced);
    if (!options->trace) return;
    tp_program *trace = tp_program_begin(build->compiler);
    snapshot->trace = trace;
    snapshot->signal_slot = tp_reserve(build->compiler, build->plan->n_signals);
    for (int i = 0; i < build->plan->n_signals; i++)
        tp_assign(trace, snapshot->signal_slot + i, tp_scene_signal(scene, response, &build->plan->signals[i]));
}
