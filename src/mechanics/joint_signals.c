/* What can be observed of a joint. */
#include "mechanics/details.h"
#include "mechanics/lengths.h"

/* What acts along the coordinate: the drive or the coupling, the stops and the friction. */
static tp_expr effort_of(const tp_scene *scene, const tp_response *response, int index, bool with_inner) {
    const tp_joint *joint = &scene->model.joints[index];
    tp_expr sum = with_inner ? tp_inner_effort(scene, response, joint) : tp_constant(scene->build->graph, 0);
    for (int r = 0; r < scene->n_joint_rows; r++)
        if (scene->joint_rows[r].joint == index && scene->joint_rows[r].is_geared)
            sum = tp_add(sum, response->joint_force[r]);
    return sum;
}

/* Every force acts at the first body's point, so the moment about that is the sum of the torques. */
static void add_row(tp_load *load, const tp_joint_row *row, tp_expr amount) {
    if (row->rotational)
        load->torque = tp_vec_fma(amount, row->constraint.angular[0], load->torque);
    else
        load->force = tp_vec_fma(amount, row->constraint.linear[0], load->force);
}

/* The moment about the joint's point of all that acts along it, if that acts elsewhere. */
static tp_vec moment_of_efforts(const tp_scene *scene, const tp_response *response, int index) {
    const tp_joint *joints = scene->model.joints, *joint = &joints[index];
    if (tp_centred_side(scene, index) < 0) return tp_vec_zero(scene->build->graph);
    tp_expr effort = effort_of(scene, response, index, true);
    for (int j = 0; j < scene->model.n_joints; j++)
        for (int k = 0; k < 2 && tp_is_coupling(&joints[j]); k++)
            if (joints[j].coupled[k] == index)
                effort = tp_fma(k ? tp_neg(joints[j].ratio) : tp_like(effort, 1), effort_of(scene, response, j, true),
                                effort);
    tp_constraint row = tp_joint_coordinate(scene, index, false).constraint;
    tp_vec arm = tp_carried_arm(scene, scene->bodies, joint->body[0], joint->at[0]);
    return tp_vec_scale(effort, tp_vec_sub(row.angular[0], tp_cross(arm, row.linear[0])));
}

/* On the first body; or without a response, the same sum of the violations. */
static tp_load load_of(const tp_scene *scene, const tp_response *response, int index) {
    const tp_joint *joint = &scene->model.joints[index];
    tp_vec none = tp_vec_zero(scene->build->graph);
    tp_load load = {none, none};
    for (int r = 0; r < scene->n_joint_rows; r++) {
        const tp_joint_row *row = &scene->joint_rows[r];
        if (row->joint == index) add_row(&load, row, response ? response->joint_force[r] : row->violation);
    }
    if (response) load.torque = tp_vec_add(load.torque, moment_of_efforts(scene, response, index));
    if (!response || (joint->stops < 0 && joint->brake < 0)) return load;
    tp_joint_row coordinate = tp_joint_coordinate(scene, index, joint->is_angular);
    add_row(&load, &coordinate, tp_inner_effort(scene, response, joint));
    return load;
}

static tp_expr error_of(const tp_scene *scene, int index) {
    const tp_joint *joint = &scene->model.joints[index];
    if (!tp_is_coupling(joint)) return tp_size(load_of(scene, NULL, index).force);
    tp_expr size = tp_abs(tp_joint_coordinate(scene, index, joint->is_angular).violation);
    return joint->max ? tp_max(tp_sub(size, joint->max), tp_like(size, 0)) : size;
}

int tp_stops_of(const tp_scene *scene, const tp_signal *signal) {
    if (signal->owner != TP_OF_JOINT) return -1;
    const tp_joint *joint = &scene->model.joints[signal->item];
    return signal->quantity == (joint->is_angular ? TP_SIGNAL_ANGLE : TP_SIGNAL_POSITION) ? joint->stops : -1;
}

tp_expr tp_at_stop(const tp_scene *scene, const tp_signal *signal, tp_expr touches) {
    const tp_joint *joint = &scene->model.joints[signal->item];
    tp_expr value = tp_joint_coordinate(scene, signal->item, joint->is_angular).violation;
    tp_expr limit = joint->min ? joint->min : joint->max;
    if (joint->min && joint->max)
        limit = tp_select(tp_lt(value, tp_scale(0.5, tp_add(joint->min, joint->max))), joint->min, joint->max);
    return tp_when(touches, limit, value);
}

/* While rigid friction holds it, it is 0 and not what rounding leaves. */
static tp_expr speed_of(const tp_scene *scene, const tp_response *response, int index) {
    const tp_joint *joint = &scene->model.joints[index];
    tp_joint_row coordinate = tp_joint_coordinate(scene, index, joint->is_angular);
    tp_expr speed = tp_constraint_rate(scene, &coordinate.constraint);
    if (joint->shoe < 0 || !response || !response->sticks) return speed;
    return tp_select(response->sticks[scene->details->first_point[joint->brake]], tp_like(speed, 0), speed);
}

tp_expr tp_joint_signal(const tp_scene *scene, const tp_response *response, const tp_signal *signal) {
    int index = signal->item;
    const tp_joint *joint = &scene->model.joints[index];
    switch (signal->quantity) {
    case TP_SIGNAL_ANGLE:
    case TP_SIGNAL_POSITION: return tp_joint_coordinate(scene, index, signal->quantity == TP_SIGNAL_ANGLE).violation;
    case TP_SIGNAL_VELOCITY: return speed_of(scene, response, index);
    case TP_SIGNAL_ERROR: return error_of(scene, index);
    default: break;
    }
    if (!response) return NULL;
    switch (signal->quantity) {
    case TP_SIGNAL_FORCE: return tp_size(load_of(scene, response, index).force);
    case TP_SIGNAL_FORCE_VECTOR: return load_of(scene, response, index).force.at[signal->component];
    case TP_SIGNAL_TORQUE: return load_of(scene, response, index).torque.at[signal->component];
    default: return effort_of(scene, response, index, tp_is_coupling(joint));
    }
}
