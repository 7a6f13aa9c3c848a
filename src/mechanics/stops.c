/* A joint's limits and friction, and a coupling's backlash, as contact points: so each analysis treats them by its own
 * laws. A stop's gap is the room that the coordinate has left, times the joint's lever. A brake is a point that slips
 * with the coordinate, under a constant normal force: that of a fixed overlap in `penalty`, and elsewhere that on a
 * shoe, an inner body which can move along the normal alone. */
#include "mechanics/details.h"

bool tp_add_inner_point(tp_scene *scene, tp_scene_point point, const tp_constraint rows[3], tp_scene_point **points) {
    tp_graph *graph = scene->build->graph;
    tp_constraint *inner = TP_TAKE(scene->build->arena, tp_constraint, 3);
    *points = tp_arena_grow(scene->build->arena, *points, (size_t)scene->n_points, sizeof **points);
    if (!inner || !*points) return false;
    for (int k = 0; k < 3; k++) inner[k] = rows[k];
    point.inner = inner;
    tp_touch *touch = &point.touch;
    touch->normal = tp_mat_identity(graph).row[scene->model.dimensions - 1];
    for (int side = 0; side < 2; side++) {
        touch->arm[side] = touch->lever[side] = touch->base[side] = tp_vec_zero(graph);
        touch->back[side] = tp_constant(graph, 0);
    }
    point.gap_rate = tp_constraint_rate(scene, &inner[0]);
    point.relative_velocity = tp_vec_scale(point.gap_rate, touch->normal);
    for (int k = 1; k < scene->model.dimensions; k++)
        point.relative_velocity.at[k - 1] = tp_constraint_rate(scene, &inner[k]);
    (*points)[scene->n_points++] = point;
    return true;
}

void tp_add_inner_load(tp_load *load, const tp_scene_point *point, int side, tp_expr normal_force, tp_vec friction) {
    if (!point->follows) tp_add_multiplier(load, &point->inner[0], side, normal_force);
    for (int k = 0; k < 2; k++) tp_add_multiplier(load, &point->inner[1 + k], side, friction.at[k]);
}

static bool add_point(tp_scene *scene, tp_scene_point point, tp_expr gap, const tp_constraint rows[2],
                      tp_scene_point **points) {
    tp_graph *graph = scene->build->graph;
    point.shape[0] = point.shape[1] = scene->model.n_shapes;
    point.touch = (tp_touch){.gap = gap,
                             .distance = gap,
                             .is_smooth = true,
                             .hertz = tp_no_hertz(graph),
                             .stiffness_gradient = tp_vec_zero(graph)};
    point.touch.exists = point.proximity.near = tp_boolean(graph, true);
    point.touch.corner = point.touch.too_deep = tp_boolean(graph, false);
    const tp_constraint all[3] = {rows[0], rows[1], tp_constraint_times(tp_like(gap, 0), rows[1])};
    return tp_add_inner_point(scene, point, all, points);
}

/* What a stop's gap gains for each unit of the coordinate. The lower one is the first. */
static tp_expr stop_lever(const tp_joint *joint, int upper) { return upper ? tp_neg(joint->lever) : joint->lever; }
static tp_expr limit_of(const tp_joint *joint, int upper) { return upper ? joint->max : joint->min; }

static bool add_stops(tp_scene *scene, const tp_joint *joint, const tp_joint_row *coordinate, tp_scene_point **points) {
    tp_constraint row = tp_sorted_sides(scene, &coordinate->constraint);
    for (int upper = 0; upper < 2; upper++) {
        if (!limit_of(joint, upper)) continue;
        tp_expr lever = stop_lever(joint, upper),
                gap = tp_mul(lever, tp_sub(coordinate->violation, limit_of(joint, upper)));
        const tp_constraint rows[2] = {tp_constraint_times(lever, row), tp_constraint_times(tp_like(lever, 0), row)};
        tp_scene_point point = {.contact = joint->stops, .body = {joint->body[0], joint->body[1]}};
        if (!add_point(scene, point, gap, rows, points)) return false;
    }
    return true;
}

static bool add_brake(tp_scene *scene, const tp_joint *joint, const tp_joint_row *coordinate, tp_scene_point **points) {
    tp_expr zero = tp_like(joint->lever, 0);
    tp_scene_point point = {.contact = joint->brake, .body = {joint->body[0], joint->body[1]}, .is_brake = true};
    tp_constraint slip = tp_constraint_times(joint->lever, coordinate->constraint);
    tp_constraint rows[2] = {tp_constraint_times(zero, slip), slip};
    if (joint->shoe < 0)
        return add_point(scene, point, tp_neg(tp_div(joint->pressing, scene->model.contacts[joint->brake].stiffness)),
                         rows, points);
    tp_constraint shoe = tp_on_inner_body(scene, joint->shoe);
    for (int k = 0; k < 2; k++) {
        tp_constraint both =
            tp_constraint_sum(tp_constraint_times(tp_like(zero, k == 0), shoe), tp_like(zero, 1), &rows[k]);
        rows[k] = tp_sorted_sides(scene, &both);
    }
    for (int side = 0; side < 2; side++) point.body[side] = rows[0].body[side];
    return add_point(scene, point, scene->bodies[joint->shoe].pose.shift.at[0], rows, points);
}

bool tp_add_inner_points(tp_scene *scene, int contact, tp_scene_point **points) {
    if (scene->model.contacts[contact].resists) return tp_add_followers(scene, contact, points);
    for (int j = 0; j < scene->model.n_joints; j++) {
        const tp_joint *joint = &scene->model.joints[j];
        if (joint->stops != contact && joint->brake != contact) continue;
        tp_joint_row coordinate = tp_joint_coordinate(scene, j, joint->is_angular);
        return (joint->stops == contact ? add_stops : add_brake)(scene, joint, &coordinate, points);
    }
    return true;
}

/* A shoe has no weight. */
void tp_press_shoes(const tp_scene *scene, tp_load *loads) {
    for (const tp_joint *joint = scene->model.joints; joint < scene->model.joints + scene->model.n_joints; joint++)
        if (joint->shoe >= 0)
            loads[joint->shoe].force.at[0] =
                tp_neg(tp_fma(scene->bodies[joint->shoe].mass, scene->model.gravity.at[0], joint->pressing));
}

tp_expr tp_inner_effort(const tp_scene *scene, const tp_response *response, const tp_joint *joint) {
    const int *first = scene->details->first_point;
    tp_expr sum = tp_constant(scene->build->graph, 0);
    if (!response->normal_force) return sum; /* a drive's impulse alone */
    for (int upper = 0, k = 0; upper < 2 && joint->stops >= 0; upper++)
        if (limit_of(joint, upper))
            sum = tp_fma(stop_lever(joint, upper), response->normal_force[first[joint->stops] + k++], sum);
    return joint->brake < 0 ? sum : tp_fma(joint->lever, response->friction[first[joint->brake]].at[0], sum);
}
