/* The forces at rest, and their derivatives. Joints and rigid contacts enter by an augmented Lagrangian, so the matrix
 * is symmetric, is positive definite just where the rest is stable, and does not mind redundant rows. */
#include "equilibrium/system.h"

#include "mechanics/compliant.h"
#include "mechanics/lengths.h"
#include "mechanics/linkage.h"

/* At first, a joint gives by this share of a body's size under the greatest load. More could let a toggle snap through,
 * and less shortens the steps along a curved path. */
static const double FIRST_GIVE = 1e-5;

static tp_expr *zeros(const tp_scene *scene, int count) {
    tp_expr *values = TP_TAKE(scene->build->arena, tp_expr, count);
    for (int i = 0; values && i < count; i++) values[i] = tp_constant(scene->build->graph, 0);
    return values;
}

static void find_sizes(tp_statics *s, const tp_linkage *linkage) {
    const tp_model *model = &s->scene->model;
    for (int b = 0; b < model->n_bodies; b++) s->size[b] = tp_max(s->scene->bodies[b].length, linkage->reach[b]);
    for (const tp_shape *shape = model->shapes; shape < model->shapes + model->n_shapes; shape++)
        if (tp_shape_extent(shape)) s->size[shape->body] = tp_max(s->size[shape->body], tp_shape_extent(shape));
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++)
        for (int side = 0; side < 2 && joint->shift == TP_AT_DISTANCE; side++)
            s->size[joint->body[side]] =
                tp_max(s->size[joint->body[side]], tp_norm(tp_vec_sub(joint->at[0], joint->at[1])));
}

static void add_size(tp_statics *s, int body, tp_expr amount, tp_vec force, tp_vec torque) {
    tp_expr own = tp_add(tp_norm(force), tp_div(tp_norm(torque), s->size[body]));
    s->load[body] = tp_fma(tp_abs(amount), own, s->load[body]);
}

static void add_sizes(tp_statics *s, const tp_constraint *row, tp_expr amount) {
    for (int side = 0; side < tp_count_sides(row); side++)
        add_size(s, row->body[side], amount, row->linear[side], row->angular[side]);
}

static tp_expr first_hardness(const tp_statics *s) {
    const tp_scene *scene = s->scene;
    tp_expr most = tp_constant(scene->build->graph, TP_TINY);
    for (int b = 0; b < scene->model.n_bodies; b++)
        if (tp_count_free(&scene->bodies[b])) most = tp_max(tp_div(tp_map_get(s->still, s->load[b]), s->size[b]), most);
    return tp_map_get(tp_initial_state_map(scene), tp_scale(1 / FIRST_GIVE, most));
}

/* `arm` makes a length of the stretch. */
static tp_expr hold(tp_statics *s, const tp_constraint *row, tp_expr stretch, tp_expr arm, tp_expr hardness,
                    tp_expr touches, tp_load *loads) {
    int index = s->n_multipliers++;
    tp_expr multiplier = tp_slot(s->scene->build->compiler, s->multiplier_slot + index, TP_PER_STEP);
    tp_expr force = tp_fms(tp_mul(hardness, tp_square(arm)), stretch, multiplier), zero = tp_like(force, 0);
    if (touches) force = tp_select(tp_and(touches, tp_gt(force, zero)), force, zero);
    for (int side = 0; side < tp_count_sides(row); side++) tp_add_multiplier(&loads[row->body[side]], row, side, force);
    add_sizes(s, row, force);
    s->carried[index] = tp_map_get(s->still, force);
    s->violation = tp_max(tp_div(tp_abs(tp_sub(s->carried[index], multiplier)), tp_mul(hardness, arm)), s->violation);
    return force;
}

static void apply_all(tp_statics *s, tp_expr hardness, tp_load *loads) {
    const tp_scene *scene = s->scene;
    bool is_compliant = scene->build->plan->analysis.type == TP_ANALYSIS_PENALTY;
    tp_expr one = tp_like(hardness, 1);
    for (int b = 0; b < scene->model.n_bodies; b++) {
        loads[b] = (tp_load){scene->bodies[b].force, scene->bodies[b].torque};
        add_size(s, b, one, loads[b].force, loads[b].torque);
    }
    for (int i = 0; is_compliant && i < scene->n_points; i++) {
        if (scene->points[i].follows) continue;
        tp_constraint normal = tp_point_constraint(&scene->points[i], scene->points[i].touch.normal);
        add_sizes(s, &normal, s->normal[i] = tp_add_elastic_load(scene, &scene->points[i], loads));
    }
    s->first_hardness = first_hardness(s);
    for (const tp_joint_row *row = scene->joint_rows; row < scene->joint_rows + scene->n_joint_rows; row++) {
        const int *body = row->constraint.body;
        tp_expr arm = row->rotational ? s->size[body[!tp_count_free(&scene->bodies[body[0]])]] : one;
        hold(s, &row->constraint, row->violation, arm, hardness, NULL, loads);
    }
    for (int i = 0; !is_compliant && i < scene->n_points; i++) {
        if (scene->points[i].follows) continue;
        const tp_touch *touch = &scene->points[i].touch;
        tp_constraint normal = tp_point_constraint(&scene->points[i], touch->normal);
        s->normal[i] = hold(s, &normal, touch->gap, one, hardness, touch->exists, loads);
    }
}

bool tp_write_statics(tp_scene *scene, tp_expr hardness, tp_statics *s) {
    tp_build *build = scene->build;
    int most = scene->n_joint_rows + scene->n_points;
    *s = (tp_statics){.scene = scene,
                      .still = tp_substitution(build->graph, NULL, NULL),
                      .size = zeros(scene, scene->model.n_bodies),
                      .load = zeros(scene, scene->model.n_bodies),
                      .force = zeros(scene, scene->n_velocities),
                      .normal = zeros(scene, scene->n_points),
                      .multiplier_slot = tp_reserve(build->compiler, most),
                      .carried = zeros(scene, most),
                      .violation = tp_like(hardness, 0)};
    tp_load *loads = tp_zero_loads(scene);
    const tp_linkage *linkage = tp_linkage_create(scene, scene->details->initial);
    if (!linkage || build->arena->failed) return false;
    tp_map_set(s->still, build->time, tp_like(hardness, 0));
    for (int j = 0; j < scene->n_velocities; j++)
        tp_map_set(s->still, scene->state[scene->n_positions + j], tp_like(hardness, 0));
    find_sizes(s, linkage);
    apply_all(s, hardness, loads);
    for (int b = 0; b < scene->model.n_bodies; b++) {
        s->load[b] = tp_map_get(s->still, s->load[b]);
        for (int k = 0; k < TP_DIRECTIONS; k++)
            if (scene->bodies[b].velocity[k] >= 0)
                s->force[scene->bodies[b].velocity[k]] = tp_map_get(s->still, *tp_load_along(&loads[b], k));
    }
    for (int i = 0; i < scene->n_points; i++) s->normal[i] = tp_map_get(s->still, s->normal[i]);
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

const tp_expr *tp_stiffness_matrix(const tp_statics *s) {
    const tp_scene *scene = s->scene;
    int n = scene->n_velocities, positions = scene->n_positions;
    tp_expr *matrix = TP_TAKE(scene->build->arena, tp_expr, n * n), *unit = zeros(scene, n);
    bool *reads = TP_TAKE(scene->build->arena, bool, n *positions);
    if (!matrix || !unit || !reads) return NULL;
    for (int i = 0; i < n; i++) tp_visit(&s->force[i], 1, note_position, &(reading){scene, reads + i * positions});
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
                feels(scene, reads + i * positions, body, d % TP_DIRECTIONS) ? tp_map_get(along, s->force[i]) : zero;
            if (tp_is_value(slope, 0)) continue;
            tp_expr *entry = &matrix[i * n + j];
            *entry = matrix[j * n + i] = tp_fma(tp_like(zero, i == j ? -1 : -0.5), slope, *entry ? *entry : zero);
        }
    }
    return matrix;
}
