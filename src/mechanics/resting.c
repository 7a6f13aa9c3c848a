#include "mechanics/resting.h"

#include "mechanics/details.h"
#include "mechanics/groups.h"
#include "mechanics/laws.h"

/* Rigid forces are elastic ones to within about this share, while they are above the preload. */
static const double PRELOAD_SLACK = 0.1;

static const tp_expr *rest_of_point(const tp_scene *scene, int point) {
    return scene->build->rest + scene->n_positions + scene->model.n_contacts + (ptrdiff_t)TP_RESTING_SIZE * point;
}

static tp_vec resting(const tp_scene *scene, int point, int part) {
    const tp_expr *own = rest_of_point(scene, point) + part;
    return tp_vec_of(own[0], own[1], own[2]);
}

/* A slot may have had another pair in the search for rest, so it takes the friction of the one that was nearest. */
tp_vec tp_resting_rho(const tp_scene *scene, int point) {
    if (!scene->points[point].touch.is_used) return resting(scene, point, TP_RESTING_RHO);
    int leader = scene->points[point].follows ? scene->points[point].leader : point;
    const tp_group *group = scene->groups->of;
    while (group->first_point + group->n_slots <= leader) group++;
    tp_vec rho = tp_vec_zero(scene->build->graph);
    tp_expr least = tp_constant(scene->build->graph, __builtin_inf());
    for (int first = group->first_point + point - leader, i = first; i < first + group->n_slots; i++) {
        tp_vec apart = tp_vec_sub(scene->points[leader].touch.arm[0], resting(scene, i, TP_RESTING_ARM));
        tp_expr squared = tp_dot(apart, apart);
        rho = tp_vec_select(tp_lt(squared, least), resting(scene, i, TP_RESTING_RHO), rho);
        least = tp_min(squared, least);
    }
    return rho;
}

bool tp_may_wedge(const tp_scene *scene, int contact) {
    return scene->build->plan->analysis.type != TP_ANALYSIS_PENALTY &&
           contact < scene->model.n_contacts - scene->model.n_inner_contacts &&
           tp_has_friction(&scene->model.contacts[contact].friction);
}

bool tp_may_be_wedged(const tp_scene *scene) {
    for (int c = 0; c < scene->model.n_contacts; c++)
        if (tp_may_wedge(scene, c)) return true;
    return false;
}

int tp_end_of_body_pair(const tp_scene *scene, int first) {
    const tp_scene_point *own = &scene->points[first];
    int end = first + 1;
    while (end < scene->details->first_point[own->contact + 1] && scene->points[end].body[0] == own->body[0] &&
           scene->points[end].body[1] == own->body[1])
        end++;
    return end;
}

static tp_expr is_below(tp_expr force, tp_expr preload) {
    return tp_and(tp_truth(preload), tp_lt(force, tp_scale(1 - PRELOAD_SLACK, preload)));
}

/* A crowded scene knows only the sum of a contact's forces. */
static tp_expr falls_below_preload(tp_scene *scene, const tp_response *response, int contact, tp_expr total) {
    const tp_signal sum = {.owner = TP_OF_CONTACT, .item = contact, .quantity = TP_SIGNAL_FORCE};
    if (scene->tallies) return is_below(tp_scene_signal(scene, response, &sum), total);
    tp_expr falls = tp_boolean(total->graph, false);
    for (int i = scene->details->first_point[contact]; i < scene->details->first_point[contact + 1];) {
        tp_expr force = tp_like(total, 0), preload = rest_of_point(scene, i)[TP_RESTING_PRELOAD];
        for (int end = tp_end_of_body_pair(scene, i); i < end; i++) force = tp_add(force, response->normal_force[i]);
        falls = tp_or(falls, is_below(force, preload));
    }
    return falls;
}

tp_check tp_preload_check(tp_scene *scene, const tp_response *response, int contact) {
    tp_expr never = tp_boolean(scene->build->graph, false);
    if (!scene->build->rest || !tp_may_wedge(scene, contact)) return (tp_check){never, 0};
    tp_expr total = scene->build->rest[scene->n_positions + contact];
    return (tp_check){tp_when(tp_truth(total), falls_below_preload(scene, response, contact, total), never),
                      tp_add_reason(scene->build, TP_ROW_OUT_OF_MODEL,
                                    "contact '%s' starts wedged, and only its preload would now hold it, which rigid "
                                    "contact does not have; use the analysis 'penalty'",
                                    scene->model.contacts[contact].name)};
}
