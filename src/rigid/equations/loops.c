#include "rigid/equations/loops.h"

int tp_loop_memory(const tp_scene *scene) {
    const tp_linkage *linkage = scene->n_joint_rows ? tp_linkage_create(scene, scene->bodies) : NULL;
    return linkage && tp_linkage_has_loop(linkage) ? 1 + TP_DIRECTIONS * scene->model.n_bodies : 0;
}

static tp_expr *velocities_in(const tp_scene *scene, const tp_twist *twists) {
    tp_expr *velocities = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    for (int b = 0; velocities && b < scene->model.n_bodies; b++) tp_set_body_twist(scene, b, twists[b], velocities);
    return velocities;
}

static tp_expr *accelerations_to(const tp_scene *scene, const tp_expr *velocities, tp_expr h) {
    tp_expr *accelerations = velocities ? TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities) : NULL;
    for (int j = 0; accelerations && j < scene->n_velocities; j++)
        accelerations[j] = tp_mul(tp_sub(velocities[j], scene->state[scene->n_positions + j]), tp_inverse(h));
    return accelerations;
}

bool tp_predict_loops(tp_step_writer *writer, const tp_branch_step *step, const tp_twist *unconstrained,
                      tp_twist *twists, tp_step_loops *loops) {
    const tp_scene *scene = writer->scene;
    const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
    if (!linkage || !tp_linkage_has_loop(linkage)) return linkage != NULL;
    tp_expr *velocities = velocities_in(scene, twists), *plain = accelerations_to(scene, velocities, step->length);
    loops->unconstrained = velocities_in(scene, unconstrained);
    const tp_branch *branch = plain && loops->unconstrained ? tp_branch_create(linkage, plain, step) : NULL;
    if (!branch || !tp_branch_advance(branch, loops->unconstrained, velocities)) return false;
    if (!tp_branch_is_empty(branch)) loops->branch = branch;
    for (int b = 0; b < scene->model.n_bodies; b++) twists[b] = tp_body_twist(scene, b, velocities);
    return true;
}

/* Takes from `velocities` what the joints' impulses in the contact problem have added. */
static void release_joints(const tp_step_writer *writer, tp_expr *velocities) {
    const tp_scene *scene = writer->scene;
    for (int i = 0; i < scene->n_joint_rows; i++) {
        const tp_constraint *row = &scene->joint_rows[i].constraint;
        for (int side = 0; side < tp_count_sides(row); side++) {
            int body = row->body[side];
            tp_twist added = tp_respond(&scene->bodies[body], tp_neg(writer->joint_impulse[i]), row->linear[side],
                                        row->angular[side]);
            tp_set_body_twist(scene, body, tp_twist_sum(tp_body_twist(scene, body, velocities), added), velocities);
        }
    }
}

static int load_slot(const tp_step_loops *loops, int body, int k) {
    return loops->slots + 1 + TP_DIRECTIONS * body + k;
}

bool tp_advance_loops(tp_step_writer *writer, tp_program *advance, const tp_step_loops *loops, const tp_expr *change,
                      tp_expr *forces) {
    const tp_scene *scene = writer->scene;
    if (!loops->branch) return true;
    tp_expr *velocities = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    if (!velocities) return false;
    for (int j = 0; j < scene->n_velocities; j++) velocities[j] = tp_add(loops->unconstrained[j], change[j]);
    release_joints(writer, velocities);
    const tp_expr *unconstrained = accelerations_to(scene, velocities, writer->h);
    tp_joint_response response = {.reactions = forces};
    if (!unconstrained || !tp_branch_respond(loops->branch, unconstrained, &response)) return false;
    tp_assign(advance, loops->slots, response.at_pole);
    for (int b = 0; b < scene->model.n_bodies; b++)
        for (int k = 0; k < TP_DIRECTIONS; k++)
            if (scene->bodies[b].velocity[k] < 0)
                tp_assign(advance, load_slot(loops, b, k), *tp_load_along(&response.loads[b], k));
    return true;
}

bool tp_write_loop_response(tp_step_writer *writer, const tp_step_loops *loops, tp_step_results *results) {
    tp_scene *scene = writer->scene;
    tp_response *response = &results->response;
    if (!loops->branch) return true;
    tp_load *loads = TP_TAKE(scene->build->arena, tp_load, scene->model.n_bodies);
    if (!loads) return false;
    for (int b = 0; b < scene->model.n_bodies; b++)
        for (int k = 0; k < TP_DIRECTIONS; k++) *tp_load_along(&loads[b], k) = tp_read(writer, load_slot(loops, b, k));
    response->joint_loads = loads;
    response->n_checks = tp_check_reactions(scene, response, tp_read(writer, loops->slots), &response->checks);
    return true;
}
