#include "rigid/motion.h"

static void turn_quaternion(const tp_expr q[4], tp_vec spin, tp_expr time, tp_expr turned[4]) {
    tp_expr half = tp_scale(0.5, time), rate = tp_max(tp_norm(spin), tp_like(time, 1e-100)), angle = tp_mul(half, rate);
    tp_expr c = tp_cos(angle);
    tp_vec s = tp_vec_scale(tp_div(tp_sin(angle), rate), spin), v = tp_vec_of(q[1], q[2], q[3]);
    tp_expr w = tp_fms(tp_like(c, 1), tp_dot(s, v), tp_mul(c, q[0]));
    v = tp_vec_fma(c, v, tp_vec_fma(q[0], s, tp_cross(s, v)));
    /* The length is 1 but for rounding, so one Newton step for its inverse is exact. */
    tp_expr mend = tp_fms(tp_like(c, 0.5), tp_fma(w, w, tp_dot(v, v)), tp_like(c, 1.5));
    turned[0] = tp_mul(mend, w);
    for (int k = 0; k < 3; k++) turned[1 + k] = tp_mul(mend, v.at[k]);
}

tp_expr *tp_positions_after(const tp_scene *scene, const tp_expr *velocities, tp_expr time) {
    tp_expr *after = TP_TAKE(scene->build->arena, tp_expr, scene->n_positions);
    if (!after) return NULL;
    for (int body = 0; body < scene->model.n_bodies; body++) {
        int first = scene->bodies[body].rotation;
        if (scene->model.dimensions == 3 && first >= 0)
            turn_quaternion(scene->state + first, tp_body_twist(scene, body, velocities).angular, time, after + first);
    }
    tp_map *moving = tp_substitution(scene->build->graph, NULL, NULL);
    for (int j = 0; j < scene->n_velocities; j++)
        tp_map_set(moving, scene->state[scene->n_positions + j], velocities[j]);
    for (int i = 0; i < scene->n_positions; i++)
        if (!after[i]) after[i] = tp_fma(time, tp_map_get(moving, scene->position_rate[i]), scene->state[i]);
    return after;
}

typedef struct instant {
    tp_map *per_row;
    tp_expr time;
} instant;

static tp_expr at_instant(void *context, tp_expr node, const tp_expr args[3]) {
    (void)args;
    const instant *when = context;
    if (node->op != TP_OP_INPUT) return NULL;
    return node->input.kind == TP_INPUT_TIME ? when->time : tp_map_get(when->per_row, node);
}

/* Of a function of t in the plan. `reach` [m] turns it into a length. */
static tp_expr mean_rate(const tp_build *build, tp_expr function, const tp_expr times[3], tp_expr reach,
                         tp_expr *noise) {
    tp_expr ends[2];
    for (int k = 0; k < 2; k++) {
        instant when = {build->per_row, times[k]};
        ends[k] = tp_map_get(tp_substitution(build->graph, at_instant, &when), function);
    }
    if (ends[0] != ends[1]) *noise = tp_max(*noise, tp_div(tp_mul(reach, tp_abs(ends[1])), times[2]));
    return tp_div(tp_sub(ends[1], ends[0]), times[2]);
}

tp_twist tp_driven_twist(const tp_scene *scene, int body, tp_expr start, tp_expr end, tp_expr step, tp_expr *noise) {
    const tp_build *build = scene->build;
    const tp_body *given = &build->plan->model.bodies[body];
    const tp_expr times[3] = {start, end, step};
    tp_twist twist = {tp_vec_zero(build->graph), tp_vec_zero(build->graph)};
    for (int k = 0; k < 3; k++)
        if (given->prescribed_position.at[k])
            twist.linear.at[k] = mean_rate(build, given->prescribed_position.at[k], times, tp_like(step, 1), noise);
    if (!given->prescribed_angle) return twist;
    instant when = {build->per_row, end};
    tp_vec axis = scene->model.dimensions == 2
                      ? tp_vec_constant(build->graph, 0, 0, 1)
                      : tp_map_vec(tp_substitution(build->graph, at_instant, &when), given->prescribed_axis);
    twist.angular =
        tp_vec_scale(mean_rate(build, given->prescribed_angle, times, scene->bodies[body].length, noise), axis);
    return twist;
}

static tp_vec solve_three(tp_mat a, tp_vec b) {
    tp_vec c0 = tp_cross(a.row[1], a.row[2]), c1 = tp_cross(a.row[2], a.row[0]), c2 = tp_cross(a.row[0], a.row[1]);
    tp_vec sum = tp_vec_fma(b.at[2], c2, tp_vec_fma(b.at[1], c1, tp_vec_scale(b.at[0], c0)));
    return tp_vec_scale(tp_inverse(tp_dot(a.row[0], c0)), sum);
}

/* a + factor [v], where [v] x is the cross product of v and x. */
static tp_mat plus_cross(tp_mat a, tp_expr factor, tp_vec v) {
    for (int k = 0; k < 3; k++) {
        int i = (k + 1) % 3, j = (k + 2) % 3;
        a.row[i].at[j] = tp_fms(factor, v.at[k], a.row[i].at[j]);
        a.row[j].at[i] = tp_fma(factor, v.at[k], a.row[j].at[i]);
    }
    return a;
}

/* The implicit midpoint rule for Euler's equations, in body axes: I d = h L x m, with m = w + d/2 and L = I m. Newton's
 * method finds L, which keeps the momentum. A last solve for d with L held keeps the energy, whatever L is. */
tp_vec tp_gyroscopic_change(const tp_scene *scene, int body, tp_vec spin, tp_expr step) {
    enum { NEWTON_STEPS = 2 };
    tp_mat rotation = scene->bodies[body].pose.rotation, inertia = scene->model.bodies[body].inertia;
    tp_vec w = tp_mat_transposed_vec(rotation, spin), middle = w, start = tp_mat_vec(inertia, w), momentum = start;
    tp_expr half = tp_scale(0.5, step);
    for (int k = 0; k < NEWTON_STEPS; k++) {
        tp_mat columns = tp_transpose(inertia);
        for (int j = 0; j < 3; j++) columns.row[j] = tp_vec_fma(half, tp_cross(middle, columns.row[j]), columns.row[j]);
        tp_vec miss = tp_vec_fma(half, tp_cross(momentum, middle), tp_vec_sub(start, momentum));
        middle = tp_vec_add(middle, solve_three(plus_cross(tp_transpose(columns), tp_neg(half), momentum), miss));
        momentum = tp_mat_vec(inertia, middle);
    }
    tp_vec turn = tp_vec_scale(step, tp_cross(momentum, w));
    return tp_mat_vec(rotation, solve_three(plus_cross(inertia, tp_neg(half), momentum), turn));
}
