/* Each joint as scalar constraints. */
#include "mechanics/details.h"

typedef struct equation {
    tp_joint_row row;
    tp_expr curvature; /* its second derivative while the bodies keep their velocities */
} equation;

enum { MOST_EQUATIONS = 6 };

/* One joint among bodies in some state. */
typedef struct posed {
    const tp_scene *scene;
    const tp_scene_body *bodies, *a, *b;
    int index;
    const tp_joint *joint;
    bool curves;          /* curvatures are wanted; else they are 0 */
    tp_vec arm[2], apart; /* to each body's point, and from the second point to the first */
    tp_expr zero;
} posed;

static posed pose(const tp_scene *scene, const tp_scene_body *bodies, int index, bool curves) {
    const tp_joint *joint = &scene->model.joints[index];
    posed p = {scene, bodies, &bodies[joint->body[0]], &bodies[joint->body[1]], index, joint, .curves = curves};
    for (int side = 0; side < 2; side++)
        p.arm[side] = tp_carried_arm(scene, bodies, joint->body[side], joint->at[side]);
    p.apart = tp_point_offset(bodies, joint->body, p.arm);
    p.zero = tp_constant(scene->build->graph, 0);
    return p;
}

static equation linear(const posed *p, tp_expr violation, const tp_vec arm[2], tp_vec direction) {
    return (equation){{p->index, .violation = violation, tp_along(p->joint->body, arm, direction)}, p->zero};
}

static equation angular(const posed *p, tp_expr violation, tp_vec direction) {
    return (equation){{p->index, true, .violation = violation, tp_about(p->joint->body, direction)}, p->zero};
}

static tp_vec carried(const posed *p, int side, tp_vec direction) {
    return tp_carried_direction(p->scene, p->bodies, p->joint->body[side], direction);
}

/* The first or second unit vector across the joint's axis, at the initial pose. */
static tp_vec across_axis(const posed *p, int which) {
    tp_graph *graph = p->zero->graph;
    tp_vec axis = p->joint->axis[0];
    if (p->scene->model.dimensions == 2) return tp_cross(tp_vec_constant(graph, 0, 0, 1), axis);
    tp_expr along_x = tp_gt(tp_abs(axis.at[0]), tp_constant(graph, 0.6));
    tp_vec first = tp_unit(
        tp_cross(axis, tp_vec_select(along_x, tp_vec_constant(graph, 0, 1, 0), tp_vec_constant(graph, 1, 0, 0))));
    return which ? tp_cross(axis, first) : first;
}

static tp_vec centripetal(tp_vec spin, tp_vec arm) { return tp_cross(spin, tp_cross(spin, arm)); }

/* The rates of `apart`. */
static tp_vec parting(const posed *p) {
    return tp_vec_sub(tp_vec_add(p->a->linear, tp_cross(p->a->angular, p->arm[0])),
                      tp_vec_add(p->b->linear, tp_cross(p->b->angular, p->arm[1])));
}

static tp_vec bending(const posed *p) {
    return tp_vec_sub(centripetal(p->a->angular, p->arm[0]), centripetal(p->b->angular, p->arm[1]));
}

/* How far the points are apart along an axis of the world. */
static equation offset_in_world(const posed *p, int axis) {
    equation e = linear(p, p->apart.at[axis], p->arm, tp_mat_identity(p->zero->graph).row[axis]);
    if (p->curves) e.curvature = bending(p).at[axis];
    return e;
}

/* The same along a direction that the second body carries. Both bodies take the force at the first one's point. */
static equation offset_along(const posed *p, tp_vec initial_direction) {
    tp_vec direction = carried(p, 1, initial_direction);
    equation e =
        linear(p, tp_dot(direction, p->apart), (tp_vec[]){p->arm[0], tp_vec_add(p->arm[1], p->apart)}, direction);
    if (!p->curves) return e;
    tp_expr coriolis = tp_scale(2, tp_dot(tp_cross(p->b->angular, direction), parting(p)));
    tp_expr turning = tp_dot(centripetal(p->b->angular, direction), p->apart);
    e.curvature = tp_add(tp_dot(direction, bending(p)), tp_add(coriolis, turning));
    return e;
}

static equation stretch(const posed *p) {
    tp_expr length = tp_norm(p->apart), initial = tp_norm(tp_vec_sub(p->joint->at[0], p->joint->at[1]));
    tp_vec direction = tp_vec_scale(tp_inverse(length), p->apart);
    equation e = linear(p, tp_sub(length, initial), p->arm, direction);
    if (!p->curves) return e;
    tp_vec swing = tp_cross(direction, parting(p));
    e.curvature = tp_add(tp_dot(direction, bending(p)), tp_div(tp_dot(swing, swing), length));
    return e;
}

/* The cosine between a direction of each body. */
static equation skew(const posed *p, tp_vec on_first, tp_vec on_second) {
    tp_vec u = carried(p, 0, on_first), v = carried(p, 1, on_second);
    equation e = angular(p, tp_dot(u, v), tp_cross(u, v));
    if (!p->curves) return e;
    tp_vec turning = tp_vec_add(tp_cross(tp_cross(p->a->angular, u), v), tp_cross(u, tp_cross(p->b->angular, v)));
    e.curvature = tp_dot(turning, tp_vec_sub(p->a->angular, p->b->angular));
    return e;
}

/* The angle since the start. In space the quaternions give it but for whole turns, so it is measured from the joint's
 * own position, which counts those. */
static equation twist(const posed *p) {
    const tp_scene *scene = p->scene;
    const int *body = p->joint->body;
    const tp_scene_body *initial = scene->details->initial;
    if (scene->model.dimensions == 2)
        return angular(p,
                       tp_sub(tp_sub(p->a->angle, p->b->angle), tp_sub(initial[body[0]].angle, initial[body[1]].angle)),
                       tp_vec_constant(p->zero->graph, 0, 0, 1));
    tp_quat turn = tp_relative_turn(scene, p->bodies, body);
    tp_expr v = tp_dot(turn.v, tp_mat_transposed_vec(initial[body[1]].pose.rotation, p->joint->axis[0]));
    tp_expr counted = scene->state[scene->details->turn_position[p->index]];
    tp_expr c = tp_cos(tp_scale(0.5, counted)), s = tp_sin(tp_scale(0.5, counted));
    tp_expr half_more = tp_atan2(tp_fms(turn.w, s, tp_mul(v, c)), tp_fma(v, s, tp_mul(turn.w, c)));
    equation e = angular(p, tp_fma(tp_like(c, 2), half_more, counted), carried(p, 1, p->joint->axis[0]));
    e.row.constraint.only_turns[0] = e.row.constraint.only_turns[1] = true;
    return e;
}

static int count_joints_of(const tp_model *model, int body) {
    int count = 0;
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++)
        count += !tp_is_coupling(joint) && (joint->body[0] == body || joint->body[1] == body);
    return count;
}

/* That is the body with fewer joints, as a coupling's other joint more likely turns the other. */
int tp_centred_side(const tp_scene *scene, int index) {
    const tp_model *model = &scene->model;
    const tp_joint *joint = &model->joints[index];
    if (model->dimensions == 2 || joint->shift != TP_ON_LINE || joint->turn != TP_NO_TURN ||
        scene->build->plan->analysis.type == TP_ANALYSIS_PENALTY)
        return -1;
    const tp_scene_body *a = &scene->bodies[joint->body[0]], *b = &scene->bodies[joint->body[1]];
    bool is_wide = joint->brake >= 0 && tp_count_free(a) && tp_count_free(b);
    for (const tp_joint *other = model->joints; other < model->joints + model->n_joints; other++)
        is_wide |= tp_is_coupling(other) && (other->coupled[0] == index || other->coupled[1] == index);
    if (!is_wide || (!tp_turns_freely(a) && !tp_turns_freely(b))) return -1;
    if (!tp_turns_freely(a) || !tp_turns_freely(b)) return tp_turns_freely(b);
    return count_joints_of(model, joint->body[1]) < count_joints_of(model, joint->body[0]);
}

/* Bodies that cannot turn against each other slide as far at any point. */
static equation slide_of_centre(const posed *p, int side) {
    const tp_pose *first = &p->scene->details->initial[p->joint->body[side]].pose;
    tp_joint joint = {.body = {p->joint->body[side], p->joint->body[!side]}};
    posed at_centre = {p->scene, p->bodies, side ? p->b : p->a, side ? p->a : p->b,
                       p->index, &joint,    p->curves,          .zero = p->zero};
    at_centre.arm[0] = tp_vec_zero(p->zero->graph);
    at_centre.arm[1] = tp_carried_arm(p->scene, p->bodies, joint.body[1], tp_vec_add(first->start, first->shift));
    at_centre.apart = tp_point_offset(p->bodies, joint.body, at_centre.arm);
    equation e = offset_along(&at_centre, side ? tp_vec_neg(p->joint->axis[0]) : p->joint->axis[0]);
    tp_constraint found = e.row.constraint, *row = &e.row.constraint;
    for (int k = 0; k < 2; k++) {
        row->body[k ^ side] = found.body[k];
        row->linear[k ^ side] = found.linear[k];
        row->angular[k ^ side] = found.angular[k];
    }
    row->only_shifts[side] = true;
    return e;
}

static equation own_coordinate(const posed *p, bool is_angular) {
    if (is_angular) return twist(p);
    int side = tp_centred_side(p->scene, p->index);
    return side < 0 ? offset_along(p, p->joint->axis[0]) : slide_of_centre(p, side);
}

static equation coordinate(const posed *p, bool is_angular) {
    if (!tp_is_coupling(p->joint)) return own_coordinate(p, is_angular);
    equation of[2];
    for (int k = 0; k < 2; k++) {
        posed other = pose(p->scene, p->bodies, p->joint->coupled[k], p->curves);
        of[k] = own_coordinate(&other, other.joint->is_angular);
    }
    tp_expr factor = tp_neg(p->joint->ratio);
    tp_constraint sum = tp_constraint_sum(of[0].row.constraint, factor, &of[1].row.constraint);
    tp_joint_row row = {p->index, is_angular, true, tp_fma(factor, of[1].row.violation, of[0].row.violation),
                        tp_sorted_sides(p->scene, &sum)};
    return (equation){row, tp_fma(factor, of[1].curvature, of[0].curvature)};
}

/* The coordinate follows an inner body, so a drive is prescribed motion like any other. */
static equation lag_behind_drive(const posed *p) {
    equation e = own_coordinate(p, p->joint->is_angular);
    tp_constraint driver = tp_on_inner_body(p->scene, p->joint->driver);
    tp_expr factor = tp_neg(tp_inverse(p->joint->lever));
    e.row.violation = tp_fma(factor, p->bodies[p->joint->driver].pose.shift.at[0], e.row.violation);
    e.row.constraint = tp_constraint_sum(e.row.constraint, factor, &driver);
    e.row.is_geared = true;
    return e;
}

static int count_shift_rows(const tp_joint *joint, int dimensions) {
    return (int[]){[TP_AT_POINT] = dimensions, [TP_ON_LINE] = dimensions - 1, [TP_AT_DISTANCE] = 1, [TP_ANY_SHIFT] = 0}
        [joint->shift];
}

static equation hold_shift(const posed *p, int k) {
    if (p->joint->shift == TP_AT_POINT) return offset_in_world(p, k);
    return p->joint->shift == TP_ON_LINE ? offset_along(p, across_axis(p, k)) : stretch(p);
}

static int count_turn_rows(const tp_joint *joint, int dimensions) {
    if (dimensions == 2) return joint->turn == TP_NO_TURN;
    return (int[]){[TP_NO_TURN] = 3, [TP_ABOUT_AXIS] = 2, [TP_ABOUT_CROSS] = 1, [TP_ANY_TURN] = 0}[joint->turn];
}

static equation hold_turn(const posed *p, int k) {
    const tp_vec *axis = p->joint->axis;
    if (p->scene->model.dimensions == 2) return twist(p);
    if (p->joint->turn != TP_ABOUT_CROSS)
        return k < 2 ? skew(p, axis[0], across_axis(p, k)) : skew(p, across_axis(p, 0), across_axis(p, 1));
    equation e = skew(p, axis[0], axis[1]);
    e.row.violation = tp_sub(e.row.violation, tp_dot(axis[0], axis[1])); /* as typed, they are only nearly square */
    return e;
}

/* A coupling with backlash has stops in place of its row. */
static bool is_geared(const tp_joint *joint) {
    return joint->driver >= 0 || (tp_is_coupling(joint) && joint->stops < 0);
}

int tp_count_joint_rows(const tp_model *model) {
    int count = 0;
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++)
        count +=
            count_shift_rows(joint, model->dimensions) + count_turn_rows(joint, model->dimensions) + is_geared(joint);
    return count;
}

static int write_equations(posed p, equation all[MOST_EQUATIONS]) {
    int count = 0, dimensions = p.scene->model.dimensions;
    for (int k = 0; k < count_shift_rows(p.joint, dimensions); k++) all[count++] = hold_shift(&p, k);
    for (int k = 0; k < count_turn_rows(p.joint, dimensions); k++) all[count++] = hold_turn(&p, k);
    if (is_geared(p.joint) && count < MOST_EQUATIONS)
        all[count++] = tp_is_coupling(p.joint) ? coordinate(&p, p.joint->is_angular) : lag_behind_drive(&p);
    return count;
}

tp_joint_row *tp_joint_rows(const tp_scene *scene, const tp_scene_body *bodies) {
    tp_joint_row *rows = TP_TAKE(scene->build->arena, tp_joint_row, scene->n_joint_rows);
    equation own[MOST_EQUATIONS];
    for (int j = 0, row = 0; rows && j < scene->model.n_joints; j++)
        for (int k = 0, count = write_equations(pose(scene, bodies, j, false), own); k < count; k++)
            rows[row++] = own[k].row;
    return rows;
}

tp_expr *tp_joint_curvatures(const tp_scene *scene, const tp_scene_body *bodies) {
    tp_expr *curvatures = TP_TAKE(scene->build->arena, tp_expr, scene->n_joint_rows);
    equation own[MOST_EQUATIONS];
    for (int j = 0, row = 0; curvatures && j < scene->model.n_joints; j++)
        for (int k = 0, count = write_equations(pose(scene, bodies, j, true), own); k < count; k++)
            curvatures[row++] = own[k].curvature;
    return curvatures;
}

tp_joint_row tp_joint_coordinate(const tp_scene *scene, int joint, bool is_angular) {
    posed p = pose(scene, scene->bodies, joint, false);
    return coordinate(&p, is_angular).row;
}
