#include "geometry/notch.h"

#include "geometry/solid/layout.h"
#include "geometry/solid/segment.h"

bool tp_has_notches(const tp_solid *solid) {
    for (int r = 0; r < solid->n_regions; r++)
        for (int i = 0; i < solid->regions[r].features.n_entries; i++) {
            const tp_entry *entry = &solid->regions[r].features.entries[i];
            const tp_ridge *ridge = entry->item;
            if (entry->kind == TP_RIDGE_ITEM && (ridge->twin[0] || ridge->twin[1])) return true;
        }
    return false;
}

tp_fence tp_fence_notch(const tp_ridge *ridge, int end, int point_side, tp_triple point) {
    tp_fence fence = {&ridge->end[end], point_side, .slope = end * tp_distance(ridge->end[0], ridge->end[1])};
    fence.vector[point_side] = point;
    fence.vector[!point_side] = tp_direction(tp_plus(*ridge->twin[end], end ? 1 : -1, ridge->direction));
    fence.offset = tp_inner(fence.vector[!point_side], ridge->end[end]);
    return fence;
}

double tp_way_to_notch(const tp_fence *fence, const tp_motion *a_to_b) {
    const tp_triple *end = fence->key, *far = fence->slope > 0 ? end - 1 : end + 1;
    tp_triple point = fence->point_side ? tp_unturned(a_to_b, tp_minus(fence->vector[1], a_to_b->shift))
                                        : tp_moved(a_to_b, fence->vector[0]);
    return tp_inner(tp_minus(point, *end), tp_direction(tp_minus(*far, *end)));
}

/* In plain numbers, what notch_slot.c writes. */
double tp_share_at_notch(double way, double inside, double depth, double radius) {
    if (!(depth > 0)) return way > 0 || inside > 0;
    double past = tp_greater(way, 0), core = radius - depth;
    double ratio = past > 0 ? tp_greater(1 - past * past / (depth * (core + sqrt(core * core + past * past))), 0) : 1;
    return 1 - tp_smooth_step(-inside / (TP_RAMP_DEPTH * depth)) * ratio * ratio * sqrt(ratio);
}
