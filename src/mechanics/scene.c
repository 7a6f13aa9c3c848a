#include "mechanics/branch.h"

#include <string.h>

static void number_hinges(tp_scene *scene) {
    int *position = scene->details->turn_position;
    for (int j = 0; j < scene->model.n_joints; j++) {
        bool counts = scene->model.dimensions == 3 && scene->model.joints[j].turn == TP_ABOUT_AXIS;
        position[j] = counts ? scene->n_positions++ : -1;
    }
}

static bool reserve_state(tp_scene *scene) {
    tp_build *build = scene->build;
    tp_scene_details *details = scene->details;
    scene->bodies = details->bodies = TP_TAKE(build->arena, tp_scene_body, scene->model.n_bodies);
    details->turn_position = TP_TAKE(build->arena, int, scene->model.n_joints);
    if (build->arena->failed) return false;
    tp_number_coordinates(scene);
    number_hinges(scene);
    int count = scene->n_positions + scene->n_velocities;
    tp_expr *state = TP_TAKE(build->arena, tp_expr, count);
    if (!state) return false;
    scene->state_slot = tp_reserve(build->compiler, count);
    for (int i = 0; i < count; i++) state[i] = tp_slot(build->compiler, scene->state_slot + i, TP_PER_STEP);
    scene->state = state;
    return true;
}

static bool reserve_own_state(tp_scene *scene) {
    tp_build *build = scene->build;
    tp_expr *state = TP_TAKE(build->arena, tp_expr, scene->model.n_states);
    for (int i = 0; state && i < scene->model.n_states; i++) {
        int slot = tp_reserve(build->compiler, 1);
        state[i] = tp_slot(build->compiler, slot, TP_PER_STEP);
        tp_assign(tp_setup_program(build->compiler), slot, tp_map_get(build->per_row, scene->model.states[i].initial));
    }
    return (scene->own_state = state);
}

static bool set_in_motion(tp_scene *scene, const tp_inspector *inspector) {
    tp_build *build = scene->build;
    tp_expr *start = TP_TAKE(build->arena, tp_expr, scene->n_positions + scene->n_velocities);
    tp_expr *rate = TP_TAKE(build->arena, tp_expr, scene->n_positions);
    tp_scene_body *initial = TP_TAKE(build->arena, tp_scene_body, scene->model.n_bodies);
    if (!start || !rate || !initial) return false;
    scene->initial_state = start;
    scene->position_rate = rate;
    scene->details->initial = initial;
    scene->coasting = tp_derivative(build->graph);
    tp_map_set(scene->coasting, build->time, tp_like(build->time, 1));

    tp_initial_coordinates(scene, start);
    tp_place_bodies(scene, inspector, start, initial, rate);
    for (int j = 0; j < scene->model.n_joints; j++) {
        if (scene->details->turn_position[j] < 0) continue;
        tp_constraint hinge = tp_joint_coordinate(scene, j, true).constraint;
        rate[scene->details->turn_position[j]] = tp_constraint_rate(scene, &hinge);
    }
    for (int i = 0; i < scene->n_positions; i++) tp_map_set(scene->coasting, scene->state[i], rate[i]);

    scene->n_joint_rows = tp_count_joint_rows(&scene->model);
    scene->joint_rows = tp_joint_rows(scene, scene->bodies);
    for (int i = 0; build->rest && i < scene->n_positions; i++) start[i] = build->rest[i];
    const tp_scene_body *starting = build->rest ? tp_bodies_starting_at(scene, start) : initial;
    const tp_linkage *linkage = starting ? tp_linkage_create(scene, starting) : NULL;
    return linkage && tp_linkage_keep_velocities(linkage, start + scene->n_positions);
}

tp_scene *tp_scene_create(tp_build *build, const tp_inspector *inspector) {
    return tp_scene_without(build, inspector, NULL);
}

tp_scene *tp_scene_without(tp_build *build, const tp_inspector *inspector, const bool *left_out) {
    tp_scene *scene = TP_TAKE(build->arena, tp_scene, 1);
    tp_scene_details *details = TP_TAKE(build->arena, tp_scene_details, 1);
    if (!scene || !details) return NULL;
    *scene = (tp_scene){.build = build, .left_out = left_out, .details = details};
    bool made = tp_copy_model(build, &scene->model) && reserve_state(scene) && reserve_own_state(scene) &&
                set_in_motion(scene, inspector) && tp_sink_buried_shapes(scene) && tp_find_points(scene) &&
                tp_apply_elements(scene, inspector);
    return made && tp_build_status(build, NULL) == TP_OK ? scene : NULL;
}

static tp_expr *no_motion(const tp_scene *scene) {
    tp_expr *motion = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    for (int i = 0; motion && i < scene->n_velocities; i++) motion[i] = tp_constant(scene->build->graph, 0);
    return motion;
}

const tp_expr *tp_scene_joint_multipliers(tp_scene *scene, const tp_expr *rates) {
    tp_expr *multipliers = TP_TAKE(scene->build->arena, tp_expr, scene->n_joint_rows);
    const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
    tp_expr *motion = no_motion(scene);
    if (!multipliers || !linkage || !motion) return NULL;
    for (int r = 0; r < scene->n_joint_rows; r++) multipliers[r] = rates[r];
    return tp_linkage_correct(linkage, multipliers, motion) && tp_linkage_relax(linkage, multipliers) ? multipliers
                                                                                                      : NULL;
}

/* `step` has a small displacement for each velocity. */
static void displace(const tp_scene *scene, const tp_scene_body *body, const tp_expr *step, tp_expr *state) {
    for (int i = 0; i < 3; i++)
        if (body->position[i] >= 0) state[body->position[i]] = tp_add(body->pose.shift.at[i], step[body->velocity[i]]);
    if (!tp_turns_freely(body)) return;
    if (scene->model.dimensions == 2) {
        state[body->rotation] = tp_add(body->angle, step[body->velocity[5]]);
        return;
    }
    tp_vec turn = tp_vec_of(step[body->velocity[3]], step[body->velocity[4]], step[body->velocity[5]]);
    if (body->axis >= 0) turn = tp_project_axis(body, state);
    tp_quat q = body->orientation, change = tp_quat_rate(q, turn);
    q = tp_quat_unit((tp_quat){tp_add(q.w, change.w), tp_vec_add(q.v, change.v)});
    for (int i = 0; i < 4; i++) state[body->rotation + i] = tp_quat_part(q, i);
}

tp_expr *tp_scene_displaced(const tp_scene *scene, const tp_expr *step) {
    tp_expr *positions = TP_TAKE(scene->build->arena, tp_expr, scene->n_positions);
    for (int i = 0; positions && i < scene->n_positions; i++) positions[i] = scene->state[i];
    for (int b = 0; positions && b < scene->model.n_bodies; b++) displace(scene, &scene->bodies[b], step, positions);
    return positions;
}

const tp_expr *tp_scene_projection(tp_scene *scene) {
    tp_arena *arena = scene->build->arena;
    int count = scene->n_positions + scene->n_velocities;
    tp_expr *state = TP_TAKE(arena, tp_expr, count);
    tp_expr *step = no_motion(scene);
    tp_expr *violation = TP_TAKE(arena, tp_expr, scene->n_joint_rows);
    const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
    if (!state || !step || !violation || !linkage) return scene->state;
    memcpy(state, scene->state, (size_t)count * sizeof(tp_expr));
    for (int r = 0; r < scene->n_joint_rows; r++) violation[r] = scene->joint_rows[r].violation;
    if (!tp_linkage_correct(linkage, violation, step) ||
        !tp_linkage_keep_velocities(linkage, state + scene->n_positions))
        return scene->state;
    for (int b = 0; b < scene->model.n_bodies; b++) displace(scene, &scene->bodies[b], step, state);
    const tp_branch *branch = tp_branch_create(linkage, NULL, NULL);
    if (branch) tp_branch_project(branch, state);
    for (int j = 0; j < scene->model.n_joints; j++)
        if (scene->details->turn_position[j] >= 0)
            state[scene->details->turn_position[j]] = tp_joint_coordinate(scene, j, true).violation;
    return state;
}

tp_map *tp_initial_state_map(const tp_scene *scene) {
    tp_map *initially = tp_substitution(scene->build->graph, NULL, NULL);
    tp_map_set(initially, scene->build->time, tp_constant(scene->build->graph, 0));
    for (int i = 0; i < scene->n_positions + scene->n_velocities; i++)
        tp_map_set(initially, scene->state[i], scene->initial_state[i]);
    for (int i = 0; scene->own_state && i < scene->model.n_states; i++)
        tp_map_set(initially, scene->own_state[i], tp_map_get(scene->build->per_row, scene->model.states[i].initial));
    return initially;
}
