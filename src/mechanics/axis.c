/* In `penalty`, a body whose round shapes lie along one of its axes has that axis in its state, beside its quaternion.
 *
 * A Runge-Kutta stage is far less accurate than its step. The stages of a fast top's quaternion miss the height of its
 * foot by a good part of the indentation, and the stiff contact turns that into force. The gap to a plane is linear in
 * the axis and the centre of mass. Integrate both from their accelerations, and its stages' errors come from its own
 * small motion alone. */
#include "mechanics/details.h"

enum { ALL_AXES = 7 };

/* A bit for each of its body's axes that the shape's place depends on. */
static unsigned axes_under(const tp_shape *shape) {
    if (!tp_shape_is_round(shape)) return ALL_AXES;
    unsigned axes = 0;
    for (int j = 0; j < 3; j++) axes |= (unsigned)!tp_is_value(shape->at.at[j], 0) << j;
    return axes;
}

int tp_axis_to_follow(const tp_scene *scene, int body) {
    const tp_model *model = &scene->model;
    if (model->dimensions == 2 || scene->build->plan->analysis.type != TP_ANALYSIS_PENALTY || scene->left_out)
        return -1;
    if (scene->build->plan->analysis.starts_at_rest) return -1; /* the search for rest turns quaternions alone */
    /* Redundant joint rows stay so only among axes that are exactly orthogonal. */
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++)
        if (joint->body[0] == body || joint->body[1] == body) return -1;
    unsigned axes = 0;
    for (const tp_contact *contact = model->contacts; contact < model->contacts + model->n_contacts; contact++)
        for (int i = 0; i < 2 * contact->n_pairs; i++) {
            const tp_shape *shape = &model->shapes[contact->pairs[i / 2].shape[i % 2]];
            if (shape->body == body) axes |= axes_under(shape);
        }
    for (int j = 0; j < 3; j++)
        if (axes == 1U << j) return j;
    return -1;
}

tp_vec tp_project_axis(const tp_scene_body *body, tp_expr *state) {
    tp_vec axis = tp_followed_axis(body);
    /* Newton's step towards 1 / |e|. */
    tp_expr scale = tp_fma(tp_like(body->mass, -0.5), tp_dot(axis, axis), tp_like(body->mass, 1.5));
    for (int i = 0; i < 3; i++) state[body->axis_position + i] = tp_mul(scale, axis.at[i]);
    tp_mat rotation = tp_quat_matrix(body->orientation, tp_quat_squared(body->orientation));
    return tp_cross(tp_transpose(rotation).row[body->axis], axis);
}
