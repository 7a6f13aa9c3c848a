/* Resistance to rolling and to spinning. Each point of the contact gets a follower: a point with its gap and its normal
 * force, whose slip is the relative spin across the normal, or about it, times a lever. The follower's friction is then
 * a torque of at most the resistance times that force, and sticks as any friction does. */
#include "mechanics/details.h"

static bool add_follower(tp_scene *scene, int index, int leader, tp_scene_point **points) {
    const tp_contact *contact = &scene->model.contacts[index];
    tp_scene_point point = (*points)[leader];
    tp_vec normal = point.touch.normal, axes[2] = {normal, tp_vec_zero(scene->build->graph)};
    bool spatial = scene->model.dimensions == 3;
    if (!spatial)
        axes[0] = tp_vec_constant(scene->build->graph, 0, 0, 1);
    else if (contact->resists == TP_RESISTS_ROLLING)
        tp_tangents(3, normal, axes);
    tp_constraint rows[3] = {tp_point_constraint(&point, normal)};
    for (int k = 0; k < 2; k++) {
        rows[1 + k] = tp_about(point.body, tp_vec_scale(contact->lever, axes[k]));
        rows[1 + k].only_turns[0] = rows[1 + k].only_turns[1] = spatial;
    }
    point.contact = index;
    point.is_brake = point.follows = true;
    point.leader = leader;
    return tp_add_inner_point(scene, point, rows, points);
}

bool tp_add_followers(tp_scene *scene, int index, tp_scene_point **points) {
    const tp_contact *contact = &scene->model.contacts[index];
    const int *first = &scene->details->first_point[contact->leader];
    for (int leader = first[0]; leader < first[1]; leader++)
        if (!add_follower(scene, index, leader, points)) return false;
    return true;
}

int tp_count_followers(const tp_scene *scene) {
    int count = 0;
    for (int i = 0; i < scene->n_points; i++) count += scene->points[i].follows;
    return count;
}

/* They are the first of the inner points. */
int tp_follower_column(const tp_scene *scene, int point) {
    return scene->n_velocities + point -
           scene->details->first_point[scene->model.n_contacts - scene->model.n_inner_contacts];
}
