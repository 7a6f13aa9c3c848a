/* The forces at rest, and their derivatives. Joints and rigid contacts enter by an augmented Lagrangian, so the matrix
 * is symmetric, is positive definite just where the rest is stable, and does not mind redundant rows. */
#include "equilibrium/writer.h"
#include "mechanics/compliant.h"
#include "mechanics/groups.h"
#include "mechanics/lengths.h"
#include "mechanics/linkage.h"
#include "mechanics/resting.h"

/* At first, a joint gives by this share of a body's size under the greatest load. More could let a toggle snap through,
 * and less shortens the steps along a curved path. */
static const double FIRST_GIVE = 1e-5;
/* Where nothing is loaded at the start, a joint is as stiff as a body's mass times this [1/s^2]. */
static const double LEAST_HARDNESS = 1e-6;

static tp_expr *zeros(const tp_scene *scene, int count) {
    tp_expr *values = TP_TAKE(scene->build->arena, tp_expr, count);
    for (int i = 0; values && i < count; i++) values[i] = tp_constant(scene->build->graph, 0);
    return values;
}

static void find_sizes(const tp_rest_writer *w, const tp_linkage *linkage) {
    const tp_model *model = &w->scene->model;
    for (int b = 0; b < model->n_bodies; b++) w->size[b] = tp_max(w->scene->bodies[b].length, linkage->reach[b]);
    for (const tp_shape *shape = model->shapes; shape < model->shapes + model->n_shapes; shape++)
        if (tp_shape_extent(shape)) w->size[shape->body] = tp_max(w->size[shape->body], tp_shape_extent(shape));
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++)
        for (int side = 0; side < 2 && joint->shift == TP_AT_DISTANCE; side++)
            w->size[joint->body[side]] =
                tp_max(w->size[joint->body[side]], tp_norm(tp_vec_sub(joint->at[0], joint->at[1])));
}

static void describe_velocities(tp_rest_writer *w) {
    const tp_scene *scene = w->scene;
    w->step_slot = tp_reserve(w->build->compiler, scene->n_velocities);
    w->span = tp_like(w->zero, TP_TINY);
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        if (!tp_count_free(body)) continue;
        tp_expr size = w->size[b], span = tp_add(tp_add(tp_norm(body->pose.start), tp_norm(body->pose.shift)), size);
        if (scene->model.dimensions == 2) span = tp_fma(size, tp_abs(body->angle), span);
        w->span = tp_max(tp_map_get(w->still, span), w->span);
        tp_expr mass = scene->model.bodies[b].mass;
        if (!mass) mass = tp_div(scene->model.bodies[b].inertia.row[2].at[2], tp_square(size));
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            int j = body->velocity[k];
            if (j < 0) continue;
            w->body_of[j] = b;
            w->arm[j] = k < 3 ? tp_like(size, 1) : size;
            w->mass[j] = tp_mul(mass, tp_square(w->arm[j]));
            w->step[j] = tp_held(w, w->step_slot + j);
        }
    }
}

static tp_expr size_of(const tp_rest_writer *w, int body, tp_vec force, tp_vec torque) {
    return tp_add(tp_norm(force), tp_div(tp_norm(torque), w->size[body]));
}

/* A contact's normal is a unit vector, and its arm is within the body's size. */
static void add_sizes(const tp_rest_writer *w, const tp_constraint *row, tp_expr amount, bool is_contact) {
    for (int side = 0; side < tp_count_sides(row); side++) {
        int body = row->body[side];
        tp_expr own = is_contact ? tp_like(amount, 1) : size_of(w, body, row->linear[side], row->angular[side]);
        w->load[body] = tp_fma(tp_abs(amount), own, w->load[body]);
    }
}

static tp_expr first_hardness(const tp_rest_writer *w) {
    tp_expr most = w->zero;
    for (int j = 0; j < w->scene->n_velocities; j++) {
        int body = w->body_of[j];
        most = tp_max(tp_div(tp_map_get(w->still, w->load[body]), tp_scale(FIRST_GIVE, w->size[body])), most);
        most = tp_max(tp_div(tp_scale(LEAST_HARDNESS, w->mass[j]), tp_square(w->arm[j])), most);
    }
    return tp_map_get(tp_initial_state_map(w->scene), tp_offset(most, TP_TINY));
}

/* A spring beside the multiplier in `slot`. `arm` makes a length of the stretch, and `touch` is NULL for a joint. Gives
 * the force that they would have if they could pull. */
static tp_expr hold(tp_rest_writer *w, const tp_constraint *row, tp_expr stretch, tp_expr arm, int slot,
                    const tp_touch *touch, tp_load *loads) {
    tp_expr multiplier = tp_held(w, slot), hardness = tp_held(w, w->out->hardness);
    tp_expr whole = tp_fms(tp_mul(hardness, tp_square(arm)), stretch, multiplier), force = whole;
    if (touch) {
        whole = tp_select(touch->exists, whole, tp_neg(tp_mul(hardness, stretch)));
        force = tp_select(tp_gt(whole, w->zero), whole, w->zero);
    }
    for (int side = 0; side < tp_count_sides(row); side++) tp_add_multiplier(&loads[row->body[side]], row, side, force);
    add_sizes(w, row, force, touch != NULL);
    force = tp_map_get(w->still, force);
    w->violation = tp_max(tp_div(tp_abs(tp_sub(force, multiplier)), tp_mul(hardness, arm)), w->violation);
    tp_assign(w->out->start, slot, w->zero);
    tp_commit_where(w, w->out->updates, slot, force);
    return whole;
}

static void apply_all(tp_rest_writer *w, tp_load *loads) {
    const tp_scene *scene = w->scene;
    tp_expr one = tp_like(w->zero, 1);
    for (int b = 0; b < scene->model.n_bodies; b++) {
        loads[b] = (tp_load){scene->bodies[b].force, scene->bodies[b].torque};
        w->load[b] = size_of(w, b, loads[b].force, loads[b].torque);
    }
    for (int i = 0; w->is_compliant && i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        if (point->follows) continue;
        tp_constraint normal = tp_point_constraint(point, point->touch.normal);
        add_sizes(w, &normal, w->pressing[i] = tp_add_elastic_load(scene, point, loads), !point->inner);
    }
    tp_assign(w->out->start, w->out->hardness, first_hardness(w));
    tp_assign(w->out->start, w->out->loading, one);
    tp_expr loading = tp_may_be_wedged(scene) ? tp_held(w, w->out->loading) : one;
    for (int b = 0; b < scene->model.n_bodies; b++)
        loads[b] = (tp_load){tp_vec_scale(loading, loads[b].force), tp_vec_scale(loading, loads[b].torque)};
    for (const tp_joint_row *row = scene->joint_rows; row < scene->joint_rows + scene->n_joint_rows; row++) {
        const int *body = row->constraint.body;
        tp_expr arm = row->rotational ? w->size[body[!tp_count_free(&scene->bodies[body[0]])]] : one;
        hold(w, &row->constraint, row->violation, arm, tp_reserve(w->build->compiler, 1), NULL, loads);
    }
    for (int i = 0; !w->is_compliant && i < scene->n_points; i++) {
        if (scene->points[i].follows) continue;
        const tp_touch *touch = &scene->points[i].touch;
        tp_constraint normal = tp_point_constraint(&scene->points[i], touch->normal);
        int slot = w->out->memory + i * TP_POINT_MEMORY + TP_MULTIPLIER;
        w->pressing[i] = hold(w, &normal, touch->gap, one, slot, touch, loads);
    }
}

bool tp_write_statics(tp_rest_writer *w) {
    tp_scene *scene = w->scene;
    if (!tp_pass_on_saddles(scene, NULL)) return false;
    tp_expr **of_velocities[] = {&w->arm, &w->mass, &w->force, &w->step};
    for (int i = 0; i < TP_COUNT(of_velocities); i++) *of_velocities[i] = zeros(scene, scene->n_velocities);
    w->body_of = TP_TAKE(w->build->arena, int, scene->n_velocities);
    w->size = zeros(scene, scene->model.n_bodies);
    w->load = zeros(scene, scene->model.n_bodies);
    w->pressing = zeros(scene, scene->n_points);
    w->violation = w->zero;
    tp_load *loads = tp_zero_loads(scene);
    const tp_linkage *linkage = tp_linkage_create(scene, scene->details->initial);
    if (!linkage || w->build->arena->failed) return false;
    tp_map_set(w->still, w->build->time, w->zero);
    for (int j = 0; j < scene->n_velocities; j++) tp_map_set(w->still, scene->state[scene->n_positions + j], w->zero);
    find_sizes(w, linkage);
    describe_velocities(w);
    apply_all(w, loads);
    if (!tp_write_friction(w, loads)) return false;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        w->load[b] = tp_map_get(w->still, w->load[b]);
        for (int k = 0; k < TP_DIRECTIONS; k++)
            if (scene->bodies[b].velocity[k] >= 0)
                w->force[scene->bodies[b].velocity[k]] = tp_map_get(w->still, *tp_load_along(&loads[b], k));
    }
    return true;
}

tp_map *tp_derivative_along(const tp_scene *scene, const tp_expr *step) {
    tp_map *along = tp_derivative(scene->build->graph);
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        for (int k = 0; k < 3; k++)
            if (body->position[k] >= 0) tp_map_set(along, scene->state[body->position[k]], step[body->velocity[k]]);
        if (!tp_turns_freely(body)) continue;
        if (scene->model.dimensions == 2) {
            tp_map_set(along, body->angle, step[body->velocity[5]]);
            continue;
        }
        tp_vec turn = tp_vec_of(step[body->velocity[3]], step[body->velocity[4]], step[body->velocity[5]]);
        tp_quat rate = tp_quat_rate(body->orientation, turn);
        for (int k = 0; k < 4; k++) tp_map_set(along, scene->state[body->rotation + k], tp_quat_part(rate, k));
        tp_mat axes = tp_transpose(body->pose.rotation);
        for (int k = 0; k < 9; k++)
            tp_map_set(along, axes.row[k / 3].at[k % 3], tp_cross(turn, axes.row[k / 3]).at[k % 3]);
    }
    return along;
}

typedef struct reading {
    const tp_scene *scene;
    bool *reads; /* of each position */
} reading;

static void note_position(void *context, tp_expr node) {
    const reading *r = context;
    int index = node->op == TP_OP_INPUT ? node->input.index - r->scene->state_slot : -1;
    if (index >= 0 && index < r->scene->n_positions && r->scene->state[index] == node) r->reads[index] = true;
}

/* Whether a force that reads these positions may change along a body's direction. */
static bool feels(const tp_scene *scene, const bool *reads, const tp_scene_body *body, int direction) {
    if (direction < 3) return reads[body->position[direction]];
    bool any = false;
    for (int k = 0; k < (scene->model.dimensions == 2 ? 1 : 4); k++) any |= reads[body->rotation + k];
    return any;
}

tp_expr *tp_stiffness_matrix(const tp_rest_writer *w) {
    const tp_scene *scene = w->scene;
    int n = scene->n_velocities, positions = scene->n_positions;
    tp_expr *matrix = TP_TAKE(scene->build->arena, tp_expr, n * n), *unit = zeros(scene, n);
    bool *reads = TP_TAKE(scene->build->arena, bool, n *positions);
    if (!matrix || !unit || !reads) return NULL;
    for (int i = 0; i < n; i++) tp_visit(&w->force[i], 1, note_position, &(reading){scene, reads + i * positions});
    for (int d = 0; d < TP_DIRECTIONS * scene->model.n_bodies; d++) {
        const tp_scene_body *body = &scene->bodies[d / TP_DIRECTIONS];
        int j = body->velocity[d % TP_DIRECTIONS];
        if (j < 0) continue;
        tp_expr zero = unit[j];
        unit[j] = tp_like(zero, 1);
        tp_map *along = tp_derivative_along(scene, unit);
        unit[j] = zero;
        for (int i = 0; i < n; i++) {
            tp_expr slope =
                feels(scene, reads + i * positions, body, d % TP_DIRECTIONS) ? tp_map_get(along, w->force[i]) : zero;
            if (!tp_is_value(slope, 0)) matrix[i * n + j] = tp_neg(slope);
        }
    }
    return matrix;
}
