/* Scalar constraints between bodies: their rates, and the loads of their multipliers. */
#include "mechanics/details.h"

tp_constraint tp_along(const int body[2], const tp_vec arm[2], tp_vec direction) {
    return (tp_constraint){.body = {body[0], body[1]},
                           .linear = {direction, tp_vec_neg(direction)},
                           .angular = {tp_cross(arm[0], direction), tp_vec_neg(tp_cross(arm[1], direction))}};
}

tp_constraint tp_about(const int body[2], tp_vec direction) {
    tp_vec zero = tp_vec_zero(direction.at[0]->graph);
    return (tp_constraint){
        .body = {body[0], body[1]}, .linear = {zero, zero}, .angular = {direction, tp_vec_neg(direction)}};
}

tp_constraint tp_on_inner_body(const tp_scene *scene, int body) {
    tp_graph *graph = scene->build->graph;
    return (tp_constraint){{body}, {tp_vec_constant(graph, 1, 0, 0)}, {tp_vec_zero(graph)}, .more = -1};
}

tp_constraint tp_constraint_sum(tp_constraint a, tp_expr factor, const tp_constraint *b) {
    for (int from = 0; from < tp_count_sides(b); from++) {
        int to = 0;
        while (to < tp_count_sides(&a) && a.body[to] != b->body[from]) to++;
        if (to >= TP_MOST_SIDES) continue;
        if (to == tp_count_sides(&a)) {
            a.more++;
            a.body[to] = b->body[from];
            a.linear[to] = a.angular[to] = tp_vec_zero(factor->graph);
            a.only_turns[to] = a.only_shifts[to] = true;
        }
        a.linear[to] = tp_vec_fma(factor, b->linear[from], a.linear[to]);
        a.angular[to] = tp_vec_fma(factor, b->angular[from], a.angular[to]);
        a.only_turns[to] &= b->only_turns[from];
        a.only_shifts[to] &= b->only_shifts[from];
    }
    return a;
}

tp_constraint tp_constraint_times(tp_expr factor, tp_constraint a) {
    return tp_constraint_sum((tp_constraint){.more = -2}, factor, &a);
}

tp_constraint tp_sorted_sides(const tp_scene *scene, const tp_constraint *constraint) {
    tp_constraint sorted = *constraint;
    int count = 0;
    for (int free = 1; free >= 0; free--)
        for (int side = 0; side < tp_count_sides(constraint); side++) {
            const tp_scene_body *body = &scene->bodies[constraint->body[side]];
            if ((tp_count_free(body) > 0) != free) continue;
            sorted.body[count] = constraint->body[side];
            sorted.linear[count] = constraint->linear[side];
            sorted.angular[count] = constraint->angular[side];
            sorted.only_shifts[count] = constraint->only_shifts[side];
            sorted.only_turns[count++] = constraint->only_turns[side];
        }
    return sorted;
}

/* sum + a . x + b . y, with one product where b = -a. */
static tp_expr add_both_sides(tp_expr sum, const tp_vec factor[2], tp_vec x, tp_vec y) {
    for (int i = 0; i < 3; i++) {
        tp_expr a = factor[0].at[i], b = factor[1].at[i];
        sum = b == tp_neg(a) ? tp_fma(a, tp_sub(x.at[i], y.at[i]), sum) : tp_fma(b, y.at[i], tp_fma(a, x.at[i], sum));
    }
    return sum;
}

tp_expr tp_rate_among(const tp_scene_body *bodies, const tp_constraint *constraint) {
    const tp_scene_body *a = &bodies[constraint->body[0]], *b = &bodies[constraint->body[1]];
    tp_expr rate = add_both_sides(tp_like(a->mass, 0), constraint->linear, a->linear, b->linear);
    rate = add_both_sides(rate, constraint->angular, a->angular, b->angular);
    for (int side = 2; side < tp_count_sides(constraint); side++) {
        const tp_scene_body *c = &bodies[constraint->body[side]];
        rate = tp_add(
            rate, tp_add(tp_dot(constraint->linear[side], c->linear), tp_dot(constraint->angular[side], c->angular)));
    }
    return rate;
}

tp_expr tp_constraint_rate(const tp_scene *scene, const tp_constraint *constraint) {
    return tp_rate_among(scene->bodies, constraint);
}

void tp_add_multiplier(tp_load *load, const tp_constraint *constraint, int side, tp_expr multiplier) {
    load->force = tp_vec_fma(multiplier, constraint->linear[side], load->force);
    load->torque = tp_vec_fma(multiplier, constraint->angular[side], load->torque);
}

void tp_add_force_at(tp_load *load, tp_vec arm, tp_vec force) {
    load->force = tp_vec_add(load->force, force);
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        load->torque.at[i] = tp_fma(arm.at[j], force.at[k], tp_fms(arm.at[k], force.at[j], load->torque.at[i]));
    }
}

void tp_add_pair_load(tp_load *load, const tp_pair_load *pair, int side) {
    load->force = side ? tp_vec_sub(load->force, pair->force) : tp_vec_add(load->force, pair->force);
    load->torque = tp_vec_add(load->torque, pair->torque[side]);
}

tp_load *tp_zero_loads(const tp_scene *scene) {
    tp_load *loads = TP_TAKE(scene->build->arena, tp_load, scene->model.n_bodies);
    tp_vec zero = tp_vec_zero(scene->build->graph);
    for (int b = 0; loads && b < scene->model.n_bodies; b++) loads[b] = (tp_load){zero, zero};
    return loads;
}
