/* A body's mass and inertia in world axes, in the shortest form that its symmetry allows. */
#include "mechanics/details.h"

static tp_mat zero_matrix(tp_graph *graph) {
    tp_vec zero = tp_vec_zero(graph);
    return (tp_mat){{zero, zero, zero}};
}

static bool is_diagonal(const tp_mat *m) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            if (i != j && !tp_is_value(m->row[i].at[j], 0)) return false;
    return true;
}

/* A tensor that is the same about every direction across one of the body's axes: across + excess e e'. */
typedef struct symmetry {
    bool holds;
    tp_vec axis; /* e, in world axes */
    tp_expr across, excess;
} symmetry;

static symmetry symmetry_of(const tp_mat *tensor, const tp_mat *rotation) {
    for (int i = 2; i >= 0 && is_diagonal(tensor); i--) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        tp_expr across = tensor->row[j].at[j];
        if (across == tensor->row[k].at[k])
            return (symmetry){true, tp_transpose(*rotation).row[i], across, tp_sub(tensor->row[i].at[i], across)};
    }
    return (symmetry){0};
}

/* R tensor R' v */
static tp_vec world_product(const tp_mat *tensor, const tp_mat *rotation, tp_vec v) {
    symmetry s = symmetry_of(tensor, rotation);
    if (s.holds) return tp_vec_fma(tp_mul(s.excess, tp_dot(s.axis, v)), s.axis, tp_vec_scale(s.across, v));
    return tp_mat_vec(*rotation, tp_mat_vec(*tensor, tp_mat_transposed_vec(*rotation, v)));
}

static tp_mat world_tensor(const tp_mat *tensor, const tp_mat *rotation) {
    tp_mat world = tp_mat_identity(tensor->row[0].at[0]->graph);
    for (int i = 0; i < 3; i++) {
        world.row[i] = world_product(tensor, rotation, world.row[i]);
        for (int j = 0; j < i; j++) world.row[i].at[j] = world.row[j].at[i];
    }
    return world;
}

/* In a plane, the inverse about z alone. */
static tp_mat inverse_tensor(const tp_mat *m, int dimensions) {
    tp_mat inverse = zero_matrix(m->row[0].at[0]->graph);
    if (is_diagonal(m)) {
        for (int i = dimensions == 2 ? 2 : 0; i < 3; i++) inverse.row[i].at[i] = tp_inverse(m->row[i].at[i]);
        return inverse;
    }
    tp_expr scale = tp_inverse(tp_dot(m->row[0], tp_cross(m->row[1], m->row[2])));
    for (int i = 0; i < 3; i++)
        inverse.row[i] = tp_vec_scale(scale, tp_cross(m->row[(i + 1) % 3], m->row[(i + 2) % 3]));
    return inverse;
}

static tp_mat own_inertia(const tp_scene *scene, int body) {
    const tp_mat *given = &scene->model.bodies[body].inertia;
    return given->row[2].at[2] ? *given : zero_matrix(scene->build->graph);
}

static tp_expr length_of(const tp_scene *scene, int body) {
    const tp_body *given = &scene->model.bodies[body];
    const tp_vec *inertia = given->inertia.row;
    if (given->mass && inertia[2].at[2]) {
        tp_expr largest = tp_max(inertia[0].at[0], tp_max(inertia[1].at[1], inertia[2].at[2]));
        return tp_sqrt(tp_div(largest, given->mass));
    }
    tp_expr zero = tp_constant(scene->build->graph, 0), extent = zero;
    for (int s = 0; s < scene->model.n_shapes; s++) {
        tp_expr radius = scene->model.shapes[s].body == body ? tp_shape_extent(&scene->model.shapes[s]) : NULL;
        if (radius) extent = tp_max(extent, radius);
    }
    return tp_select(tp_gt(extent, zero), extent, tp_like(zero, 1));
}

void tp_weigh_body(const tp_scene *scene, int index, tp_scene_body *body) {
    tp_expr zero = tp_constant(scene->build->graph, 0), mass = scene->model.bodies[index].mass;
    body->mass = mass ? mass : zero;
    for (int i = 0; i < 3; i++) body->inverse_mass.at[i] = body->velocity[i] >= 0 ? tp_inverse(body->mass) : zero;
    tp_mat inertia = own_inertia(scene, index);
    tp_mat inverse =
        tp_turns_freely(body) ? inverse_tensor(&inertia, scene->model.dimensions) : zero_matrix(zero->graph);
    body->inertia = world_tensor(&inertia, &body->pose.rotation);
    body->inverse_inertia = world_tensor(&inverse, &body->pose.rotation);
    body->length = length_of(scene, index);
}

tp_vec tp_angular_momentum(const tp_scene *scene, int body) {
    tp_mat inertia = own_inertia(scene, body);
    return world_product(&inertia, &scene->bodies[body].pose.rotation, scene->bodies[body].angular);
}

tp_vec tp_angular_acceleration(const tp_scene *scene, int body, tp_vec torque) {
    const tp_mat *rotation = &scene->bodies[body].pose.rotation;
    tp_vec spin = scene->bodies[body].angular;
    tp_mat inertia = own_inertia(scene, body), inverse = inverse_tensor(&inertia, scene->model.dimensions);
    symmetry s = symmetry_of(&inertia, rotation);
    if (s.holds) {
        /* The gyroscopic torque, excess (e . w) e x w, lies across the axis. */
        tp_vec driven = world_product(&inverse, rotation, torque);
        if (scene->model.dimensions == 2) return driven;
        return tp_vec_fma(tp_mul(tp_div(s.excess, s.across), tp_dot(s.axis, spin)), tp_cross(s.axis, spin), driven);
    }
    tp_vec own_spin = tp_mat_transposed_vec(*rotation, spin);
    tp_vec net =
        tp_vec_add(tp_mat_transposed_vec(*rotation, torque), tp_cross(tp_mat_vec(inertia, own_spin), own_spin));
    return tp_mat_vec(*rotation, tp_mat_vec(inverse, net));
}
