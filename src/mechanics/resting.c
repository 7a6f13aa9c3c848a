#include "mechanics/resting.h"

#include "mechanics/groups.h"

static tp_vec resting(const tp_scene *scene, int point, int part) {
    const tp_expr *own = scene->build->rest + scene->n_positions + (ptrdiff_t)TP_RESTING_SIZE * point + part;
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
