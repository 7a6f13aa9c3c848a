#include "mechanics/resting.h"

#include "mechanics/details.h"
#include "mechanics/groups.h"
#include "mechanics/laws.h"
#include "mechanics/load_norm.h"

/* Rigid forces are elastic ones to within about this share, while they are above the preload. */
static const double PRELOAD_SLACK = 0.1;
/* Bodies have left their rest if they accelerate by the first share of what their loads alone would give them, and by
 * the second number times what a change of those could. */
static const double LEAST_FALL = 5e-3, LOAD_MARGIN = 10;
/* The share of the duration in which that change counts, where there is no step. */
static const double FIRST_INSTANT = 1e-9;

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

/* The sum of the norms of what the given forces and torques gain when `later` is applied. */
static tp_expr change_of_loads(tp_scene *scene, tp_map *later) {
    tp_map *observer = tp_scene_observer(scene, NULL, NULL);
    tp_expr sum = tp_constant(scene->build->graph, 0);
    for (int f = 0; f < scene->model.n_forces; f++) {
        if (!tp_is_given(&scene->model.forces[f])) continue;
        tp_vec now = tp_map_vec(observer, scene->build->plan->model.forces[f].value);
        sum = tp_add(sum, tp_given_load_norm(scene, &scene->model.forces[f], tp_vec_sub(tp_map_vec(later, now), now)));
    }
    return sum;
}

/* A mask: the bodies accelerate, though nothing moves or drives them. */
static tp_expr leaves_rest(tp_scene *scene, const tp_response *response, tp_map *later) {
    tp_expr zero = tp_constant(scene->build->graph, 0), speed = zero, loads = zero, fall = zero;
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        tp_vec part[2];
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            tp_expr own = tp_velocity_along(body, k);
            speed = tp_add(speed, tp_add(tp_abs(own), tp_abs(tp_map_get(later, own))));
            part[k / 3].at[k % 3] = body->velocity[k] < 0 ? zero : response->acceleration[body->velocity[k]];
        }
        loads = tp_add(loads, tp_squared_load(body, body->force, body->torque));
        fall = tp_add(
            fall, tp_fma(body->mass, tp_dot(part[0], part[0]), tp_dot(part[1], tp_mat_vec(body->inertia, part[1]))));
    }
    tp_expr allowed =
        tp_add(tp_scale(LEAST_FALL, tp_sqrt(loads)), tp_scale(LOAD_MARGIN, change_of_loads(scene, later)));
    return tp_and(tp_eq(speed, zero), tp_gt(tp_sqrt(fall), allowed));
}

/* A step has other friction than the rest had if it has facets, and may feel the states' first change. */
tp_check tp_rest_check(tp_scene *scene, const tp_response *response) {
    tp_build *build = scene->build;
    const tp_analysis *analysis = &build->plan->analysis;
    tp_expr never = tp_boolean(build->graph, false), zero = tp_constant(build->graph, 0), load = zero;
    bool steps = analysis->type == TP_ANALYSIS_TIMESTEP;
    if (!build->rest || !tp_may_be_wedged(scene) || (steps && (analysis->facets || scene->model.n_states)))
        return (tp_check){never, 0};
    for (int c = 0; c < scene->model.n_contacts; c++) {
        const tp_signal force = {.owner = TP_OF_CONTACT, .item = c, .quantity = TP_SIGNAL_FORCE};
        if (tp_may_wedge(scene, c)) load = tp_add(load, tp_scene_signal(scene, response, &force));
    }
    tp_map *later = tp_substitution(build->graph, NULL, NULL);
    tp_map_set(later, build->time,
               tp_map_get(build->per_row, steps ? analysis->step : tp_scale(FIRST_INSTANT, analysis->duration)));
    return (tp_check){
        tp_when(tp_eq(build->time, zero), tp_and(tp_gt(load, zero), leaves_rest(scene, response, later)), never),
        tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                      "rigid friction lets the bodies both stay at their equilibrium and leave it; use the analysis "
                      "'penalty'")};
}
