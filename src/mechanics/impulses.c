#include "mechanics/impulses.h"

#include "mechanics/details.h"

/* An impulse below this share of the greatest jump, times the greatest mass, is rounding. */
static const double ROUNDING = 1e-11;

struct tp_impulses {
    tp_scene *scene;
    tp_scene_body *bodies; /* with the changes for their velocities */
    tp_load *loads;        /* the joints' impulses on each */
    tp_response response;  /* with their rows' impulses for forces */
    tp_expr least_speed, least_momentum;
};

static void find_floors(tp_impulses *made) {
    tp_expr speed = tp_constant(made->scene->build->graph, 0), mass = speed;
    for (const tp_scene_body *body = made->bodies; body < made->bodies + made->scene->model.n_bodies; body++) {
        speed = tp_max(tp_fma(body->length, tp_norm(body->angular), tp_norm(body->linear)), speed);
        mass = tp_max(body->mass, mass);
    }
    made->least_speed = tp_scale(ROUNDING, speed);
    made->least_momentum = tp_mul(mass, made->least_speed);
}

const tp_impulses *tp_impulses_create(tp_scene *scene, const tp_expr *jumps) {
    tp_arena *arena = scene->build->arena;
    tp_impulses *made = TP_TAKE(arena, tp_impulses, 1);
    tp_scene_body *bodies = TP_TAKE(arena, tp_scene_body, scene->model.n_bodies);
    tp_expr *rates = TP_TAKE(arena, tp_expr, scene->n_joint_rows);
    tp_load *loads = tp_zero_loads(scene);
    if (arena->failed) return NULL;
    for (int b = 0; b < scene->model.n_bodies; b++, jumps += TP_DIRECTIONS) {
        bodies[b] = scene->bodies[b];
        bodies[b].linear = tp_vec_of(jumps[0], jumps[1], jumps[2]);
        bodies[b].angular = tp_vec_of(jumps[3], jumps[4], jumps[5]);
    }
    for (int r = 0; r < scene->n_joint_rows; r++) rates[r] = tp_rate_among(bodies, &scene->joint_rows[r].constraint);
    const tp_expr *reactions = tp_scene_joint_multipliers(scene, rates);
    if (!reactions) return NULL;
    *made = (tp_impulses){.scene = scene, .bodies = bodies, .loads = loads, .response.joint_force = reactions};
    find_floors(made);

    for (int r = 0; r < scene->n_joint_rows; r++) {
        const tp_constraint *row = &scene->joint_rows[r].constraint;
        for (int side = 0; side < tp_count_sides(row); side++)
            tp_add_multiplier(&loads[row->body[side]], row, side, reactions[r]);
    }
    for (int b = 0; b < scene->model.n_bodies; b++) {
        tp_scene_body *body = &bodies[b];
        for (int i = 0; i < 3; i++)
            body->linear.at[i] = tp_fma(body->inverse_mass.at[i], loads[b].force.at[i], body->linear.at[i]);
        body->angular = tp_vec_add(body->angular, tp_mat_vec(body->inverse_inertia, loads[b].torque));
    }
    return made;
}

static tp_expr beyond(tp_expr impulse, tp_expr least) {
    return tp_is_value(impulse, 0) ? NULL : tp_select(tp_le(tp_abs(impulse), least), tp_like(impulse, 0), impulse);
}

tp_expr tp_impulse_of(const tp_impulses *impulses, const tp_signal *signal) {
    tp_expr speed = impulses->least_speed, momentum = impulses->least_momentum;
    if (signal->owner == TP_OF_JOINT && tp_is_reaction(signal))
        return beyond(tp_scene_signal(impulses->scene, &impulses->response, signal), momentum);
    if (signal->owner != TP_OF_BODY) return NULL;
    const tp_scene_body *body = &impulses->bodies[signal->item];
    const tp_load *load = &impulses->loads[signal->item];
    int i = signal->component;
    switch (signal->quantity) {
    case TP_SIGNAL_ACCELERATION: return beyond(body->linear.at[i], speed);
    case TP_SIGNAL_ALPHA: return beyond(body->angular.at[i], tp_div(speed, body->length));
    case TP_SIGNAL_DRIVE_FORCE:
        if (body->velocity[i] >= 0) return NULL;
        return beyond(tp_sub(tp_mul(body->mass, body->linear.at[i]), load->force.at[i]), momentum);
    case TP_SIGNAL_DRIVE_TORQUE:
        if (body->velocity[3 + i] >= 0) return NULL;
        return beyond(tp_sub(tp_dot(body->inertia.row[i], body->angular), load->torque.at[i]),
                      tp_mul(momentum, body->length));
    default: return NULL;
    }
}
