/* The share that a notch's fence leaves a slot. notch.c has the same in plain numbers. */
#include "geometry/feature_pair.h"
#include "geometry/slot_parts.h"

/* No length in a divisor is below this [m]. */
static const double LEAST_LENGTH = 1e-30;

/* How far the mate's centre is from the ridge's end, and its gradient. */
static tp_fence_view way_to_end(const tp_slot_parts *s, const tp_expr *numbers) {
    const tp_expr *points = s->numbers + TP_SLOT_POINTS;
    tp_vec a =
        s->def->radius ? s->shift : tp_vec_add(tp_mat_vec(s->pose.rotation, tp_slot_vector(s, points)), s->shift);
    tp_vec b = tp_slot_vector(s, points + 3), axis = tp_slot_vector(s, s->numbers + TP_SLOT_DIRECTIONS + 3), centre = a;
    if (!s->def->radius) {
        axis = tp_vec_sub(s->ridges[1], s->ridges[0]);
        centre = tp_vec_select(numbers[TP_FENCE_ON_B], b, a);
    }
    tp_vec inward = tp_vec_select(tp_is_positive(numbers[TP_FENCE_SLOPE]), tp_vec_neg(axis), axis);
    return (tp_fence_view){tp_add(tp_dot(inward, tp_vec_sub(a, b)), numbers[TP_FENCE_SLOPE]), inward,
                           .moment = tp_cross(centre, inward)};
}

tp_factor tp_notch_factor(const tp_slot_parts *s, const tp_expr *numbers, const tp_fence_view *fence, tp_expr *level) {
    tp_factor lead = tp_unit_factor(s);
    tp_fence_view way = way_to_end(s, numbers);
    tp_expr least = tp_like(s->zero, LEAST_LENGTH), beyond = tp_like(least, -TP_NEVER_REACHED);
    tp_cross_fence(s, fence->inside, fence->inward, fence->moment, s->zero, tp_like(least, TP_RAMP_DEPTH), &lead,
                   &beyond);
    *level = tp_max(tp_min(tp_neg(way.inside), beyond), *level);

    tp_expr depth = tp_max(tp_neg(s->gap), least), past = tp_max(way.inside, s->zero), per_depth = tp_inverse(depth);
    tp_expr core = tp_max(tp_sub(tp_add(tp_rounding_of_side(s, 0), tp_rounding_of_side(s, 1)), depth), least);
    tp_expr distance = tp_sqrt(tp_fma(core, core, tp_square(past))), per_distance = tp_inverse(distance);
    tp_expr ratio = tp_max(tp_fms(per_depth, tp_div(tp_square(past), tp_add(core, distance)), s->one), least);
    tp_expr power = tp_mul(ratio, tp_sqrt(ratio)), energy = tp_mul(ratio, power), part = tp_sub(s->one, lead.value);
    tp_expr by_vertex = tp_mul(tp_scale(2.5, power), tp_mul(part, per_depth));
    tp_expr by_way = tp_mul(by_vertex, tp_mul(past, per_distance));
    tp_expr by_sinking = tp_mul(by_vertex, tp_fms(core, per_distance, ratio));
    return (tp_factor){tp_fms(part, energy, s->one), tp_fma(energy, lead.by_depth, by_sinking),
                       tp_vec_fma(by_way, way.inward, tp_vec_scale(energy, lead.by_shift)),
                       tp_vec_fma(by_way, way.moment, tp_vec_scale(energy, lead.by_turn)), by_sinking};
}
