/* Loads in the norm of the inverse mass. No joint or gear lets one accelerate the bodies by more, in that of the mass.
 */
#pragma once

#include "mechanics/scene.h"

static inline tp_expr tp_squared_load(const tp_scene_body *body, tp_vec force, tp_vec torque) {
    tp_expr sum = tp_dot(torque, tp_mat_vec(body->inverse_inertia, torque));
    for (int k = 0; k < 3; k++) sum = tp_fma(tp_square(force.at[k]), body->inverse_mass.at[k], sum);
    return sum;
}

/* Whether the study gives the element's value as an expression. */
static inline bool tp_is_given(const tp_force *force) {
    return force->type == TP_FORCE_FORCE || force->type == TP_FORCE_TORQUE;
}

/* Of such an element, if it had this value. */
static inline tp_expr tp_given_load_norm(const tp_scene *scene, const tp_force *force, tp_vec value) {
    const tp_scene_body *body = &scene->bodies[force->body[0]];
    if (force->type == TP_FORCE_TORQUE) return tp_sqrt(tp_squared_load(body, tp_vec_zero(scene->build->graph), value));
    return tp_sqrt(tp_squared_load(body, value, tp_cross(tp_mat_vec(body->pose.rotation, force->at[0]), value)));
}
