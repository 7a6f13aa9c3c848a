/* The share that a valley's fence leaves a slot. valley.c has the same in plain numbers.
 *
 * A vector here is a number, with its derivatives by two others. */
#include "geometry/slot_parts.h"
#include "geometry/valley.h"

/* No length in a divisor is below this [m]. */
static const double LEAST_LENGTH = 1e-30;

static tp_vec through(tp_expr value, tp_expr slope, tp_vec a) {
    return tp_vec_of(value, tp_mul(slope, a.at[1]), tp_mul(slope, a.at[2]));
}

static tp_vec shifted(tp_vec a, tp_expr k) { return tp_vec_of(tp_add(a.at[0], k), a.at[1], a.at[2]); }
static tp_vec rest_of(tp_vec a) { return shifted(tp_vec_neg(a), tp_like(a.at[0], 1)); }

static tp_vec times(tp_vec a, tp_vec b) { return tp_vec_fma(a.at[0], b, through(tp_like(a.at[0], 0), b.at[0], a)); }

static tp_vec inverse_of(tp_vec a) {
    tp_expr inverse = tp_inverse(a.at[0]);
    return through(inverse, tp_neg(tp_square(inverse)), a);
}

static tp_vec smooth_step(tp_vec a) {
    static const double terms[] = {15.0 / 16, -10.0 / 16, 3.0 / 16};
    tp_expr one = tp_like(a.at[0], 1), x = tp_clamp(a.at[0], tp_neg(one), one);
    return through(tp_fma(x, tp_polynomial(tp_square(x), terms, TP_COUNT(terms)), tp_like(x, 0.5)),
                   tp_scale(terms[0], tp_square(tp_fms(x, x, one))), a);
}

/* From 0 at `middle` less `ramp` to 1 at their sum. */
static tp_vec step_about(tp_vec a, double middle, double ramp) {
    return smooth_step(tp_vec_scale(tp_like(a.at[0], 1 / ramp), shifted(a, tp_like(a.at[0], -middle))));
}

static tp_vec ridge_of(tp_vec own, tp_vec way, tp_vec bend, tp_vec per_depth) {
    tp_expr zero = tp_like(own.at[0], 0), past = tp_max(way.at[0], zero);
    tp_vec ratio = times(tp_vec_sub(own, times(bend, through(tp_square(past), tp_scale(2, past), way))), per_depth);
    tp_expr x = tp_max(ratio.at[0], zero), power = tp_mul(x, tp_sqrt(x));
    return through(tp_mul(x, power), tp_scale(2.5, power), ratio);
}

static tp_vec apart_of(tp_expr opening, tp_expr radius, tp_vec depth) {
    tp_expr zero = tp_like(opening, 0);
    tp_vec angle = tp_vec_of(tp_scale(2, tp_atan2(opening, tp_like(zero, 1))), zero, zero);
    tp_vec sunk = tp_vec_scale(tp_inverse(tp_max(radius, tp_like(zero, LEAST_LENGTH))), depth);
    return times(step_about(angle, TP_SHARP_VALLEY, TP_SHARP_VALLEY_RAMP),
                 step_about(sunk, TP_SHARP_DEPTH, TP_SHARP_RAMP));
}

static tp_expr sine_of(tp_expr opening) { return tp_div(tp_scale(2, opening), tp_offset(tp_square(opening), 1)); }

/* One over tp_ramp_of_slope. */
static tp_expr per_ramp_of(tp_expr opening) {
    return tp_max(tp_scale(1 / TP_RAMP_DEPTH, sine_of(opening)), tp_like(opening, 1 / tp_ramp_of_slope(0)));
}

/* The face goes on by `cover` beyond the valley. */
static tp_vec share_at(tp_expr slope, tp_expr radius, tp_expr cover, tp_vec way, tp_vec depth, tp_vec middle) {
    tp_expr zero = tp_like(slope, 0), opening = tp_abs(slope), sine = sine_of(opening), per_ramp = per_ramp_of(opening);
    tp_vec blur = tp_vec_scale(tp_inverse(per_ramp), depth), per_depth = inverse_of(depth);
    tp_vec per_square = inverse_of(tp_vec_add(times(blur, blur), times(middle, middle)));
    tp_expr per_width = tp_sqrt(per_square.at[0]);
    tp_vec bend = times(tp_vec_scale(tp_scale(0.5, opening), middle), per_square);
    tp_vec ahead = tp_vec_sub(tp_vec_fma(opening, depth, way), middle);
    tp_vec lead = smooth_step(times(ahead, through(per_width, tp_scale(0.5, tp_inverse(per_width)), per_square)));
    tp_vec near = rest_of(times(rest_of(lead), ridge_of(depth, way, bend, per_depth)));

    tp_vec far = smooth_step(tp_vec_scale(per_ramp, shifted(times(shifted(way, cover), per_depth), opening)));
    tp_expr is_sharp = tp_gt(opening, tp_like(zero, tan((TP_SHARP_VALLEY - TP_SHARP_VALLEY_RAMP) / 2)));
    tp_vec share =
        tp_vec_when(is_sharp, tp_vec_add(near, times(apart_of(opening, radius, depth), tp_vec_sub(far, near))), near);

    tp_vec other = tp_vec_fma(tp_neg(sine), ahead, depth);
    tp_vec other_way = tp_vec_sub(middle, tp_vec_fma(opening, other, ahead));
    tp_vec part = tp_vec_when(is_sharp, times(rest_of(apart_of(opening, radius, other)), lead), lead);
    return tp_vec_when(tp_gt(slope, zero), tp_vec_sub(share, times(part, ridge_of(other, other_way, bend, per_depth))),
                       share);
}

/* Both dents deepen alike as the point sinks along the valley's bisector, and so nears the fence by the opening. */
static tp_factor valley_factor(const tp_slot_parts *s, const tp_expr *numbers, const tp_fence_view *fence) {
    tp_expr zero = s->zero, slope = numbers[TP_FENCE_SLOPE], opening = tp_abs(slope),
            cover = tp_neg(numbers[TP_FENCE_RAMP]);
    tp_expr way = tp_sub(fence->inside, cover), depth = tp_max(tp_neg(s->gap), tp_like(zero, LEAST_LENGTH));
    tp_expr middle = fence->middle ? fence->middle : tp_mul(opening, fence->radius);
    tp_vec share = share_at(slope, fence->radius, cover, tp_vec_of(way, s->one, zero), tp_vec_of(depth, zero, s->one),
                            tp_vec_of(middle, zero, zero));
    tp_factor own = {share.at[0], share.at[2], tp_vec_scale(share.at[1], fence->inward),
                     tp_vec_scale(share.at[1], fence->moment), tp_fms(opening, share.at[1], share.at[2])};
    if (!fence->middle) return own;
    share = share_at(slope, fence->radius, cover, tp_vec_of(way, zero, zero), tp_vec_of(depth, zero, zero),
                     tp_vec_of(middle, s->one, zero));
    own.by_turn = tp_vec_fma(share.at[1], fence->middle_by_turn, own.by_turn);
    return own;
}

/* Two valleys or seams that meet at the angle t bound a wedge, which has t / 2 pi of a dent at its tip. The product of
 * their shares would give it a quarter. Plackett's copula with the odds ratio (t / (pi - t))^2 has that value, and the
 * same margins. This is its ratio to the product. */
static tp_vec wedge_of(const tp_valley_seen *own, const tp_valley_seen *other) {
    tp_expr zero = tp_like(own->cuts, 0), one = tp_like(zero, 1), a = own->share.value, b = other->share.value;
    tp_expr angle = tp_scale(2, tp_atan2(tp_safe_norm(tp_vec_add(own->outward, other->outward)),
                                         tp_safe_norm(tp_vec_sub(own->outward, other->outward))));
    tp_expr odds = tp_square(tp_div(tp_offset(angle, TP_LEAST_WEDGE), tp_offset(tp_neg(angle), M_PI + TP_LEAST_WEDGE)));
    tp_expr excess = tp_sub(odds, one), twice = tp_scale(2, odds), sum = tp_fma(excess, tp_add(a, b), one);
    tp_expr root = tp_sqrt(tp_fms(tp_scale(2, tp_mul(twice, excess)), tp_mul(a, b), tp_square(sum)));
    tp_expr ratio = tp_div(twice, tp_add(sum, root)), slope = tp_div(tp_mul(ratio, excess), root);
    return tp_vec_when(
        tp_and(own->cuts, other->cuts),
        tp_vec_of(ratio, tp_mul(slope, tp_fma(ratio, b, tp_neg(one))), tp_mul(slope, tp_fma(ratio, a, tp_neg(one)))),
        tp_vec_of(one, zero, zero));
}

static tp_factor plus(tp_factor sum, tp_expr k, tp_factor a) {
    return (tp_factor){sum.value, tp_fma(k, a.by_depth, sum.by_depth), tp_vec_fma(k, a.by_shift, sum.by_shift),
                       tp_vec_fma(k, a.by_turn, sum.by_turn), tp_fma(k, a.by_sinking, sum.by_sinking)};
}

/* The last fence's share, times its wedges with those before. */
static tp_factor in_pit(const tp_slot_parts *s, int last) {
    const tp_valley_seen *seen = s->valleys;
    tp_factor logarithm = tp_unit_factor(s); /* the product, and the derivatives of its logarithm */
    tp_expr any = tp_boolean(s->zero->graph, false), by_last = s->zero;
    for (int i = 0; i < last; i++) {
        tp_vec wedge = wedge_of(&seen[last], &seen[i]);
        tp_expr inverse = tp_inverse(wedge.at[0]);
        logarithm = plus(logarithm, tp_mul(inverse, wedge.at[2]), seen[i].share);
        logarithm.value = tp_mul(wedge.at[0], logarithm.value);
        by_last = tp_fma(inverse, wedge.at[1], by_last);
        any = tp_or(any, seen[i].cuts);
    }
    tp_factor all = tp_unit_factor(s);
    all.value = logarithm.value;
    all = plus(all, all.value, plus(logarithm, by_last, seen[last].share));
    return tp_factor_when(tp_and(any, seen[last].cuts), tp_factor_product(all, seen[last].share), seen[last].share);
}

void tp_cross_border(const tp_slot_parts *s, int index, const tp_fence_view *fence, tp_factor *share, tp_expr *level) {
    const tp_expr *numbers = s->numbers + tp_slot_size(index);
    tp_expr slope = numbers[TP_FENCE_SLOPE], ramp = numbers[TP_FENCE_RAMP], before = *level;
    if (!s->valleys && !s->def->has_notches) {
        tp_cross_fence(s, fence->inside, fence->inward, fence->moment, slope, ramp, share, level);
        return;
    }
    tp_factor own = tp_unit_factor(s);
    tp_cross_fence(s, fence->inside, fence->inward, fence->moment, slope, ramp, &own, level);
    tp_expr is_mutual = tp_and(tp_and(tp_eq(slope, s->zero), tp_eq(ramp, tp_like(ramp, tp_ramp_of_slope(0)))),
                               tp_not(s->numbers[TP_SLOT_IS_CURVED]));
    if (s->def->has_notches) {
        tp_expr is_notch = tp_eq(ramp, s->zero), own_level = before;
        own = tp_factor_when(is_notch, tp_notch_factor(s, numbers, fence, &own_level), own);
        *level = tp_when(is_notch, own_level, *level);
    }
    if (s->def->has_valleys) {
        tp_expr is_valley = tp_is_negative(ramp), opening = tp_abs(slope);
        tp_expr foot = tp_add(opening, tp_inverse(per_ramp_of(opening)));
        own = tp_factor_when(is_valley, valley_factor(s, numbers, fence), own);
        *level = tp_when(is_valley, tp_max(tp_fma(foot, s->gap, tp_neg(fence->inside)), before), *level);
        is_mutual = tp_or(is_mutual, tp_and(is_valley, tp_is_negative(slope)));
    }
    if (s->valleys) {
        s->valleys[index] = (tp_valley_seen){own, fence->outward, tp_and(is_mutual, tp_lt(own.value, s->one))};
        own = in_pit(s, index);
    }
    *share = tp_factor_product(own, *share);
}
