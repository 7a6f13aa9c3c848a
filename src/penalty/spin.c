/* Rotation in space: the followed axes, the quaternions that nothing reads, and the steps that spin allows. */
#include "penalty/writer.h"

/* A steady turn of x radians in a step has an error estimate of so much times x^5, or x^4 in the implicit pair. */
static const double EXPLICIT_ERROR = 5.05e-5, IMPLICIT_ERROR = 6.05e-4;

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
                          w->out->n_switches + w->n_integrals + plan->n_outputs + 1;
    tp_expr *roots = TP_TAKE(w->build->arena, tp_expr, most);
    if (!roots) return NULL;
    for (int i = 0; i < scene->n_positions; i++)
        if (!in_quaternion[i]) roots[count++] = scene->position_rate[i];
    for (int i = 0; i < scene->n_velocities; i++) roots[count++] = w->response->acceleration[i];
    for (int i = 0; i < scene->n_joint_rows; i++) roots[count++] = scene->joint_rows[i].violation;
    for (int i = 0; i < w->response->n_checks; i++) roots[count++] = w->response->checks[i].broken;
    for (int i = 0; i < w->out->n_switches; i++) roots[count++] = w->out->switches[i].live;
    for (int i = 0; i < w->n_integrals; i++) roots[count++] = w->integrals[i].integrand;
    for (const tp_output *output = plan->outputs; output < plan->outputs + plan->n_outputs; output++)
        if (output->reducer != TP_REDUCE_NONE) roots[count++] = tp_map_get(w->observer, output->value);
    roots[count++] = tp_map_get(w->observer, plan->analysis.stop);
    return tp_slots_read(w, roots, count);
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
    for (int i = 0; roots && i < plan->n_series; i++) roots[i] = tp_map_get(w->observer, plan->series[i].value);
    const bool *read = roots ? tp_slots_read(w, roots, plan->n_series) : NULL;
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
        w->variables[position].velocity = w->n_staged;
        tp_variable *v = &w->variables[w->n_staged++];
        *v = (tp_variable){.rate = tp_fma(alpha.at[j], axis.at[k], tp_fms(alpha.at[k], axis.at[j], inward.at[i])),
                           .now = tp_result(w, w->out->observe, velocity.at[i]),
                           .start = tp_new_register(w),
                           .velocity = -1};
        tp_update(w, v->start, w->out->accepted.value, v->now.value);
    }
}

void tp_add_axis_velocities(tp_writer *w) {
    w->n_staged = w->n_variables;
    for (const tp_scene_body *body = w->scene->bodies; body < w->scene->bodies + w->scene->model.n_bodies; body++)
        if (body->axis >= 0) add_axis_velocity(w, body);
}

/* A spin that changes counts as the root of its rate, if that is more. */
tp_expr tp_weigh_unread_turns(const tp_writer *w, tp_expr allowed) {
    const tp_scene *scene = w->scene;
    tp_expr fastest = tp_number_in(w, 0); /* [rad^4/s^4] */
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        if (!has_quaternion(scene, body) || !w->unread[body->rotation]) continue;
        tp_vec alpha = alpha_of(w, body);
        tp_expr own = tp_max(tp_square(tp_dot(body->angular, body->angular)), tp_dot(alpha, alpha));
        fastest = tp_is_value(fastest, 0) ? own : tp_max(own, fastest);
    }
    if (tp_is_value(fastest, 0)) return fastest;
    tp_expr fourth = tp_mul(fastest, tp_square(tp_square(w->out->step.value))); /* of the turn */
    tp_expr factor = tp_by_method(w, tp_like(fourth, IMPLICIT_ERROR * IMPLICIT_ERROR),
                                  tp_scale(EXPLICIT_ERROR * EXPLICIT_ERROR, tp_sqrt(fourth)));
    return tp_div(tp_mul(factor, tp_square(fourth)), tp_square(allowed));
}

tp_expr tp_spin_allows_implicit(const tp_writer *w, tp_expr allowed) {
    const tp_scene *scene = w->scene;
    tp_expr fastest = tp_number_in(w, 0); /* [rad^2/s^2] */
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        if (has_quaternion(scene, body)) fastest = tp_max(tp_dot(body->angular, body->angular), fastest);
    if (tp_is_constant(fastest)) return tp_boolean(w->build->graph, true);
    double cost = tp_implicit_cost(w->out);
    tp_expr most = tp_scale(1 / (cost * cost), tp_sqrt(tp_scale(1 / IMPLICIT_ERROR, allowed)));
    return tp_lt(tp_mul(fastest, tp_square(w->out->step.value)), most);
}
