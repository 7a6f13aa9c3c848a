#include "mechanics/blends.h"

#include "geometry/overlap/overlap.h"
#include "geometry/pair.h"
#include "mechanics/overlaps.h"

/* The share of the normal force that the blends may add. Mid-way between a face and an edge they add over 10%. */
static const double MOST_PUSH = 0.01;

/* A sharp edge has no K at all, so both sides are round. */
static bool has_blends(const tp_scene *scene, const tp_group *group) {
    const tp_shape *a = &scene->model.shapes[group->shape[0]], *b = &scene->model.shapes[group->shape[1]];
    if (scene->model.contacts[group->contact].stiffness || !group->n_fences || !b->rounding ||
        (tp_has_surface(a, TP_SURFACE_FACETED) && !a->rounding))
        return false;
    tp_overlap_mate mate = group->overlaps ? group->overlaps->mate : TP_NO_MATE;
    return tp_may_lack_overlap(mate) ||
           (mate == TP_FLUSH_PARTS && scene->groups->solids->shapes[group->shape[1]].n_shapes > TP_MOST_FLUSH_PARTS);
}

/* A mask: a point on a rounded edge or corner has only a part of its dent. Shares at a saddle are a law of their own.
 */
static tp_expr is_blending(const tp_scene *scene, const tp_group *group, const tp_contact_latch *latches) {
    tp_compiler *compiler = scene->build->compiler;
    tp_expr any = tp_boolean(scene->build->graph, false);
    for (int slot = 0; slot < group->n_slots; slot++) {
        int index = group->first_point + slot, first = group->numbers_slot + slot * group->slot_size;
        const tp_scene_point *point = &scene->points[index];
        tp_expr own = tp_and(tp_slot(compiler, first + TP_SLOT_IS_CURVED, TP_PER_STEP),
                             tp_is_positive(tp_dot(point->touch.share_by_shift, point->touch.share_by_shift)));
        if (group->has_saddles)
            own = tp_and(own, tp_ge(tp_slot(compiler, first + TP_SLOT_SADDLE, TP_PER_STEP), tp_like(any, 0)));
        any = tp_when_closed(point, &latches[index], tp_or(any, own), any);
    }
    return any;
}

/* The pushes of points that share a dent cancel if they have one K, as along a flush seam. */
tp_expr tp_is_pushed_by_blend(const tp_scene *scene, int group, const tp_contact_latch *latches, const tp_expr *energy,
                              const tp_expr *force) {
    const tp_group *all = scene->groups->of, *own = &all[group];
    if (!has_blends(scene, own)) return tp_boolean(scene->build->graph, false);
    tp_vec push = tp_vec_zero(scene->build->graph);
    tp_expr load = push.at[0];
    do {
        for (int i = own->first_point; i < own->first_point + own->n_slots; i++) {
            const tp_scene_point *point = &scene->points[i];
            tp_vec more = tp_vec_fma(energy[i], point->touch.share_by_shift, push);
            for (int k = 0; k < 3; k++) push.at[k] = tp_when_closed(point, &latches[i], more.at[k], push.at[k]);
            load = tp_add(load, force[i]);
        }
    } while ((own = &all[own->next_sibling]) != &all[group]);
    return tp_and(is_blending(scene, own, latches), tp_gt(tp_dot(push, push), tp_square(tp_scale(MOST_PUSH, load))));
}
