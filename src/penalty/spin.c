/* Rotation in space: the followed axes, the quaternions that nothing reads, and the steps that spin allows. */
#include "penalty/writer.h"

static bool has_quaternion(const tp_scene *scene, const tp_scene_body *body) {
    return scene->model.dimensions == 3 && body->rotation >= 0;
}

static tp_vec alpha_of(const tp_writer *w, const tp_scene_body *body) {
    const tp_expr *acceleration = w->response->acceleration;
    return tp_vec_of(acceleration[body->velocity[3]], acceleration[body->velocity[4]], acceleration[body->velocity[5]]);
}

/* The slots that the equations and the outputs read. A quaternion's own rate does not count. NULL without memory. */
static const bool *slots_in_use(tp_writer *w, const bool *in_quaternion) {
    const tp_scene *scene = w->scene;
    const tp_plan *plan = w->build->plan;
    int count = 0, most = scene->n_positions + scene->n_velocities + scene->n_joint_rows + w->response->n_checks +
                          w->ode->out->n_switches + w->ode->n_integrals + tp_outputs_and_watches(plan) + 1 +
                          w->ode->n_shared + w->ode->n_states;
    tp_expr *roots = TP_TAKE(w->build->arena, tp_expr, most);
    if (!roots) return NULL;
    for (int i = 0; i < scene->n_positions; i++)
        if (!in_quaternion[i]) roots[count++] = scene->position_rate[i];
    for (int i = 0; i < scene->n_velocities; i++) roots[count++] = w->response->acceleration[i];
    for (int i = 0; i < scene->n_joint_rows; i++) roots[count++] = scene->joint_rows[i].violation;
    for (int i = 0; i < w->response->n_checks; i++) roots[count++] = w->response->checks[i].broken;
    for (int i = 0; i < w->ode->out->n_switches; i++) roots[count++] = w->ode->out->switches[i]->live;
    for (int i = 0; i < w->ode->n_shared; i++) roots[count++] = w->ode->shared[i];
    for (int i = 0; i < w->ode->n_states; i++) roots[count++] = w->ode->variables[i].rate;
    for (int i = 0; i < w->ode->n_integrals; i++) roots[count++] = w->ode->integrals[i].integrand;
    for (const tp_output *output = plan->outputs; output < plan->outputs + tp_outputs_and_watches(plan); output++)
        if (output->reducer != TP_REDUCE_NONE) roots[count++] = tp_map_get(w->observers[TP_AS_IT_IS], output->value);
    roots[count++] = tp_map_get(w->observers[TP_AS_IT_IS], plan->analysis.stop);
    return tp_slots_read(w->ode, roots, count);
}

const bool *tp_find_unread_states(tp_writer *w) {
    const tp_scene *scene = w->scene;
    const tp_scene_body *end = scene->bodies + scene->model.n_bodies;
    bool *unread = TP_TAKE(w->build->arena, bool, scene->n_positions + scene->n_velocities);
    if (!unread || scene->model.dimensions == 2) return unread;
    for (const tp_scene_body *body = scene->bodies; body < end; body++)
        for (int k = 0; k < 4 && has_quaternion(scene, body); k++) unread[body->rotation + k] = true;
    const bool *in_use = slots_in_use(w, unread);
    if (!in_use) return NULL;
    for (const tp_scene_body *body = scene->bodies; body < end; body++) {
        if (!has_quaternion(scene, body)) continue;
        const bool *part = in_use + scene->state_slot + body->rotation;
        for (int k = 0; k < 4; k++) unread[body->rotation + k] = !(part[0] || part[1] || part[2] || part[3]);
    }
    return unread;
}

bool tp_records_unread_states(tp_writer *w) {
    const tp_plan *plan = w->build->plan;
    tp_expr *roots = TP_TAKE(w->build->arena, tp_expr, plan->n_series);
    for (int i = 0; roots && i < plan->n_series; i++)
        roots[i] = tp_map_get(w->observers[TP_AS_IT_IS], plan->series[i].value);
    const bool *read = roots ? tp_slots_read(w->ode, roots, plan->n_series) : NULL;
    for (int i = 0; read && i < w->scene->n_positions; i++)
        if (w->unread[i] && read[w->scene->state_slot + i]) return true;
    return w->traces;
}

/* de/dt = w x e, whose own rate is alpha x e + w x de/dt. Only the components that move a gap need it. */
static void add_axis_velocity(tp_writer *w, const tp_scene_body *body) {
    tp_vec axis = tp_followed_axis(body), alpha = alpha_of(w, body);
    tp_vec velocity = tp_cross(body->angular, axis), inward = tp_cross(body->angular, velocity);
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3, position = w->variable_of[body->axis_position + i];
        if (position < 0 || !w->in_gaps[body->axis_position + i]) continue;
        tp_ode_add_velocity(w->ode, position, velocity.at[i],
                            tp_fma(alpha.at[j], axis.at[k], tp_fms(alpha.at[k], axis.at[j], inward.at[i])));
    }
}

void tp_add_axis_velocities(tp_writer *w) {
    for (const tp_scene_body *body = w->scene->bodies; body < w->scene->bodies + w->scene->model.n_bodies; body++)
        if (body->axis >= 0) add_axis_velocity(w, body);
}

/* A steady turn of x radians in a step has the error estimate `unit` x^order. */
static tp_expr squared_turn_error(tp_expr fourth_power, double unit, int order) {
    return tp_scale(unit * unit, tp_pow(fourth_power, tp_like(fourth_power, order / 2.0)));
}

/* A spin that changes counts as the root of its rate, if that is more. */
tp_expr tp_weigh_unread_turns(const tp_writer *w, tp_expr allowed) {
    const tp_scene *scene = w->scene;
    tp_expr fastest = tp_number_in(w->ode, 0); /* [rad^4/s^4] */
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        if (!has_quaternion(scene, body) || !w->unread[body->rotation]) continue;
        tp_vec alpha = alpha_of(w, body);
        tp_expr own = tp_max(tp_square(tp_dot(body->angular, body->angular)), tp_dot(alpha, alpha));
        fastest = tp_is_value(fastest, 0) ? own : tp_max(own, fastest);
    }
    if (tp_is_value(fastest, 0)) return fastest;
    tp_expr fourth = tp_mul(fastest, tp_square(tp_square(w->ode->out->step.value))); /* of the turn */
    const tp_runge_kutta *explicit = w->ode->def.explicit_method;
    const tp_rosenbrock *implicit = w->ode->def.implicit_method;
    tp_expr error = tp_by_method(w->ode, squared_turn_error(fourth, implicit->turn_error, implicit->error_order),
                                 squared_turn_error(fourth, explicit->turn_error, explicit->error_order));
    return tp_div(error, tp_square(allowed));
}

tp_expr tp_spin_allows_implicit(const tp_writer *w, tp_expr allowed) {
    const tp_scene *scene = w->scene;
    tp_expr fastest = tp_number_in(w->ode, 0); /* [rad^2/s^2] */
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        if (has_quaternion(scene, body)) fastest = tp_max(tp_dot(body->angular, body->angular), fastest);
    if (tp_is_constant(fastest)) return tp_boolean(w->build->graph, true);
    double cost = tp_implicit_cost(w->ode->out->implicit.n_steady);
    const tp_rosenbrock *method = w->ode->def.implicit_method;
    tp_expr squared_turn =
        tp_pow(tp_scale(1 / method->turn_error, allowed), tp_like(allowed, 2.0 / method->error_order));
    tp_expr most = tp_scale(1 / (cost * cost), squared_turn);
    return tp_lt(tp_mul(fastest, tp_square(w->ode->out->step.value)), most);
}
