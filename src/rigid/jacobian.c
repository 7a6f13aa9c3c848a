#include "rigid/jacobian.h"

static bool turns_freely(const tp_scene *scene, int body) { return scene->bodies[body].velocity[5] >= 0; }

bool tp_is_isotropic(const tp_scene *scene, int body) {
    if (scene->model.dimensions == 2 || !turns_freely(scene, body)) return true;
    const tp_mat *inertia = &scene->model.bodies[body].inertia;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            if (i == j ? inertia->row[i].at[j] != inertia->row[0].at[0] : !tp_is_value(inertia->row[i].at[j], 0))
                return false;
    return true;
}

/* L^-T, for the Cholesky factor L of m. */
static tp_mat inverse_root(tp_mat m) {
    tp_expr zero = tp_like(m.row[0].at[0], 0);
    tp_expr d0 = tp_inverse(tp_sqrt(m.row[0].at[0]));
    tp_expr l10 = tp_mul(m.row[1].at[0], d0), l20 = tp_mul(m.row[2].at[0], d0);
    tp_expr d1 = tp_inverse(tp_sqrt(tp_fms(l10, l10, m.row[1].at[1])));
    tp_expr l21 = tp_mul(tp_fms(l20, l10, m.row[2].at[1]), d1);
    tp_expr d2 = tp_inverse(tp_sqrt(tp_fms(l21, l21, tp_fms(l20, l20, m.row[2].at[2]))));
    tp_expr u01 = tp_neg(tp_mul(tp_mul(l10, d0), d1)), u12 = tp_neg(tp_mul(tp_mul(l21, d1), d2));
    tp_expr u02 = tp_neg(tp_mul(tp_fma(l21, u01, tp_mul(l20, d0)), d2));
    return (tp_mat){{tp_vec_of(d0, u01, u02), tp_vec_of(zero, d1, u12), tp_vec_of(zero, zero, d2)}};
}

tp_mass_root tp_body_mass_root(const tp_scene *scene, int body) {
    const tp_scene_body *moving = &scene->bodies[body];
    tp_vec none = tp_vec_zero(scene->build->graph);
    tp_mass_root root = {none, {{none, none, none}}, none.at[0]};
    for (int k = 0; k < 3; k++) {
        if (moving->velocity[k] < 0) continue;
        root.linear.at[k] = tp_sqrt(moving->inverse_mass.at[k]);
        root.mobility = moving->inverse_mass.at[k];
    }
    if (!turns_freely(scene, body)) return root;
    tp_mat inertia = scene->model.bodies[body].inertia;
    if (tp_is_value(root.mobility, 0)) root.mobility = tp_div(tp_square(moving->length), inertia.row[2].at[2]);
    if (scene->model.dimensions == 2)
        root.angular.row[2].at[2] = tp_inverse(tp_sqrt(inertia.row[2].at[2]));
    else if (tp_is_isotropic(scene, body))
        root.angular = inverse_root(inertia);
    else
        root.angular = tp_mat_mul(moving->pose.rotation, inverse_root(inertia));
    return root;
}

static void insert(tp_scaled_row *row, int velocity, tp_expr g) {
    if (row->width == TP_BLOCK_WIDTH) return; /* no row of a scene is wider */
    int at = row->width++;
    for (; at > 0 && row->velocity[at - 1] > velocity; at--) {
        row->velocity[at] = row->velocity[at - 1];
        row->g[at] = row->g[at - 1];
    }
    row->velocity[at] = velocity;
    row->g[at] = g;
}

tp_scaled_row tp_scale_row(const tp_scene *scene, const tp_mass_root *roots, const tp_constraint *constraint) {
    tp_scaled_row row = {0};
    for (int side = 0; side < tp_count_sides(constraint); side++) {
        int body = constraint->body[side];
        const int *velocity = scene->bodies[body].velocity;
        tp_vec angular = tp_mat_transposed_vec(roots[body].angular, constraint->angular[side]);
        for (int k = 0; k < 3; k++) {
            if (velocity[k] >= 0 && !constraint->only_turns[side])
                insert(&row, velocity[k], tp_mul(roots[body].linear.at[k], constraint->linear[side].at[k]));
            if (velocity[3 + k] >= 0 && !constraint->only_shifts[side]) insert(&row, velocity[3 + k], angular.at[k]);
        }
    }
    return row;
}

tp_expr tp_row_weight(tp_graph *graph, const tp_scaled_row *row) {
    tp_expr sum = tp_constant(graph, 0);
    for (int j = 0; j < row->width; j++) sum = tp_fma(row->g[j], row->g[j], sum);
    return sum;
}

tp_expr *tp_unscale(const tp_scene *scene, const tp_mass_root *roots, const tp_expr *x) {
    tp_expr *change = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    for (int body = 0; change && body < scene->model.n_bodies; body++) {
        tp_twist twist = tp_body_twist(scene, body, x);
        for (int k = 0; k < 3; k++) twist.linear.at[k] = tp_mul(roots[body].linear.at[k], twist.linear.at[k]);
        twist.angular = tp_mat_vec(roots[body].angular, twist.angular);
        tp_set_body_twist(scene, body, twist, change);
    }
    return change;
}

tp_twist tp_body_twist(const tp_scene *scene, int body, const tp_expr *velocities) {
    const int *index = scene->bodies[body].velocity;
    tp_vec none = tp_vec_zero(scene->build->graph);
    tp_twist twist = {none, none};
    for (int k = 0; k < 3; k++) {
        if (index[k] >= 0) twist.linear.at[k] = velocities[index[k]];
        if (index[3 + k] >= 0) twist.angular.at[k] = velocities[index[3 + k]];
    }
    return twist;
}

void tp_set_body_twist(const tp_scene *scene, int body, tp_twist twist, tp_expr *velocities) {
    const int *index = scene->bodies[body].velocity;
    for (int k = 0; k < 3; k++) {
        if (index[k] >= 0) velocities[index[k]] = twist.linear.at[k];
        if (index[3 + k] >= 0) velocities[index[3 + k]] = twist.angular.at[k];
    }
}

tp_expr tp_rate_at(const tp_constraint *constraint, const tp_twist *twists) {
    tp_expr rate = tp_like(constraint->linear[0].at[0], 0);
    for (int side = 0; side < tp_count_sides(constraint); side++) {
        const tp_twist *twist = &twists[constraint->body[side]];
        for (int k = 0; k < 3; k++) {
            rate = tp_fma(constraint->linear[side].at[k], twist->linear.at[k], rate);
            rate = tp_fma(constraint->angular[side].at[k], twist->angular.at[k], rate);
        }
    }
    return rate;
}

tp_twist tp_twist_sum(tp_twist a, tp_twist b) {
    return (tp_twist){tp_vec_add(a.linear, b.linear), tp_vec_add(a.angular, b.angular)};
}

tp_twist tp_respond(const tp_scene_body *body, tp_expr factor, tp_vec force, tp_vec torque) {
    for (int k = 0; k < 3; k++) force.at[k] = tp_mul(tp_mul(factor, body->inverse_mass.at[k]), force.at[k]);
    return (tp_twist){force, tp_vec_scale(factor, tp_mat_vec(body->inverse_inertia, torque))};
}
