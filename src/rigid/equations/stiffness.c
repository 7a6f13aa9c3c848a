/* A user's force or torque is explicit, and so stable only in steps that resolve it. With F its value, w the inverse
 * mass that it meets and w_j that of coordinate j, a step must keep, summed over a body's forces,
 *     h |dF/dv_j| sqrt(w w_j) + h^2 |dF/dq_j| sqrt(w w_j) <= 1. */
#include "rigid/equations/writer.h"

typedef struct search {
    const tp_step_writer *writer;
    tp_vec value;
    tp_expr sum;
} search;

static tp_expr largest_diagonal(tp_vec v) { return tp_max(v.at[0], tp_max(v.at[1], v.at[2])); }

/* At least the largest inverse moment of inertia, in every pose. */
static tp_expr inverse_moment(const tp_scene *scene, int body) {
    const tp_mat *inverse = &scene->bodies[body].inverse_inertia;
    tp_expr trace = tp_add(inverse->row[0].at[0], tp_add(inverse->row[1].at[1], inverse->row[2].at[2]));
    return tp_map_get(tp_initial_state_map(scene), trace);
}

/* Of the state's entry `index`. A quaternion changes by half of the angle. */
static tp_expr inverse_mass_of(const tp_scene *scene, int index) {
    int turns = scene->model.dimensions == 3 ? 4 : 1, velocity = index - scene->n_positions;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        if (body->rotation >= 0 && index >= body->rotation && index < body->rotation + turns)
            return tp_scale(1.0 / turns, inverse_moment(scene, b));
        for (int k = 0; k < 3; k++) {
            if (velocity >= 0 && body->velocity[3 + k] == velocity) return inverse_moment(scene, b);
            if (body->position[k] == index || (velocity >= 0 && body->velocity[k] == velocity))
                return body->inverse_mass.at[k];
        }
    }
    return tp_constant(scene->build->graph, 0);
}

static void add_slope(void *context, tp_expr node) {
    search *s = context;
    const tp_scene *scene = s->writer->scene;
    int index = node->op == TP_OP_INPUT ? node->input.index - scene->state_slot : -1;
    if (index < 0 || index >= scene->n_positions + scene->n_velocities || scene->state[index] != node) return;
    tp_map *by_node = tp_derivative(node->graph);
    tp_map_set(by_node, node, tp_like(node, 1));
    tp_vec slope = tp_map_vec(by_node, s->value);
    tp_expr size = tp_add(tp_abs(slope.at[0]), tp_add(tp_abs(slope.at[1]), tp_abs(slope.at[2])));
    tp_expr h = s->writer->h, time = index < scene->n_positions ? tp_square(h) : h;
    size = tp_select(tp_is_finite(size), size, tp_like(size, 0)); /* as of a root at 0, which the next step leaves */
    s->sum = tp_fma(tp_mul(size, tp_sqrt(inverse_mass_of(scene, index))), time, s->sum);
}

void tp_raise_stiff_forces(tp_step_writer *writer) {
    tp_scene *scene = writer->scene;
    tp_map *observer = tp_scene_observer(scene, NULL, NULL);
    tp_expr *sums = TP_TAKE(writer->build->arena, tp_expr, scene->model.n_bodies);
    for (int f = 0; sums && f < scene->model.n_forces; f++) {
        const tp_force *force = &scene->model.forces[f];
        if (force->type != TP_FORCE_FORCE && force->type != TP_FORCE_TORQUE) continue;
        int body = force->body[0];
        search s = {writer, tp_map_vec(observer, writer->build->plan->model.forces[f].value), tp_like(writer->h, 0)};
        tp_visit(s.value.at, 3, add_slope, &s);
        tp_expr mobility = inverse_moment(scene, body);
        if (force->type == TP_FORCE_FORCE)
            mobility = tp_fma(tp_dot(force->at[0], force->at[0]), mobility,
                              largest_diagonal(scene->bodies[body].inverse_mass));
        sums[body] = tp_fma(tp_sqrt(mobility), s.sum, sums[body] ? sums[body] : tp_like(mobility, 0));
    }
    for (int body = 0; sums && body < scene->model.n_bodies; body++)
        if (sums[body]) tp_raise(writer, TP_TOO_STIFF, tp_gt(sums[body], tp_like(sums[body], 1)));
}
