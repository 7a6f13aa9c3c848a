/* The share that a valley's fence leaves a slot, which valley.c has in plain numbers; and that of fences that meet.
 *
 * A vector here is a number, with its derivatives by two others. */
#include "geometry/slot_parts.h"
#include "geometry/valley.h"

/* No length in a divisor is below this [m]. */
static const double LEAST_LENGTH = 1e-30;
/* The odds ratio of two fences is kept from 0 and infinity by this angle [rad]. */
static const double LEAST_WEDGE = 0.001;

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

/* The share of a second dent. */
static tp_expr apart_of(tp_expr opening) {
    tp_expr zero = tp_like(opening, 0), angle = tp_scale(2, tp_atan2(opening, tp_like(zero, 1)));
    tp_expr x = tp_scale(1 / TP_SHARP_VALLEY_RAMP, tp_offset(angle, -TP_SHARP_VALLEY));
    tp_expr is_sharp = tp_gt(opening, tp_like(zero, tan((TP_SHARP_VALLEY - TP_SHARP_VALLEY_RAMP) / 2)));
    return tp_when(is_sharp, smooth_step(tp_vec_of(x, zero, zero)).at[0], zero);
}

static tp_expr sine_of(tp_expr opening) { return tp_div(tp_scale(2, opening), tp_offset(tp_square(opening), 1)); }

/* One over tp_ramp_of_slope. */
static tp_expr per_ramp_of(tp_expr opening) {
    return tp_max(tp_scale(1 / TP_RAMP_DEPTH, sine_of(opening)), tp_like(opening, 1 / tp_ramp_of_slope(0)));
}

/* The face goes on by `cover` beyond the valley. */
static tp_vec share_at(tp_expr slope, tp_expr cover, tp_vec way, tp_vec depth) {
    tp_expr zero = tp_like(slope, 0), opening = tp_abs(slope), per_ramp = per_ramp_of(opening),
            apart = apart_of(opening);
    tp_vec per_depth = inverse_of(depth), ahead = shifted(times(way, per_depth), opening);
    tp_vec lead = smooth_step(tp_vec_scale(per_ramp, ahead));
    tp_vec far = smooth_step(tp_vec_scale(per_ramp, tp_vec_fma(cover, per_depth, ahead)));
    tp_vec share = tp_vec_fma(apart, tp_vec_sub(far, lead), lead);

    tp_vec other = rest_of(tp_vec_scale(sine_of(opening), ahead)); /* the half-space's depth, over this one */
    tp_expr x = tp_max(other.at[0], zero), power = tp_mul(x, tp_sqrt(x));
    tp_vec ridge = times(lead, through(tp_mul(x, power), tp_scale(2.5, power), other));
    return tp_vec_when(tp_gt(slope, zero), tp_vec_fma(tp_offset(apart, -1), ridge, share), share);
}

/* Both dents deepen alike as the point sinks along the valley's bisector, and so nears the fence by the opening. */
static tp_factor valley_factor(const tp_slot_parts *s, const tp_expr *numbers, const tp_fence_view *fence) {
    tp_expr zero = s->zero, slope = numbers[TP_FENCE_SLOPE], cover = tp_neg(numbers[TP_FENCE_RAMP]);
    tp_expr way = tp_sub(fence->inside, cover), depth = tp_max(tp_neg(s->gap), tp_like(zero, LEAST_LENGTH));
    tp_vec share = share_at(slope, cover, tp_vec_of(way, s->one, zero), tp_vec_of(depth, zero, s->one));
    return (tp_factor){share.at[0], share.at[2], tp_vec_scale(share.at[1], fence->inward),
                       tp_vec_scale(share.at[1], fence->moment), tp_fms(tp_abs(slope), share.at[1], share.at[2])};
}

/* t / (pi - t) to 0.3%, for tan(t / 2) = p / q. A call of atan2 would have all lanes go through the slot together. */
static tp_expr angle_over_rest(tp_expr p, tp_expr q) {
    static const double terms[] = {M_2_PI, 1.04, 1}, reversed[] = {1, 1.04, M_2_PI};
    tp_expr least = tp_like(p, LEAST_WEDGE / 2), x = tp_div(tp_fma(least, q, p), tp_fma(least, p, q));
    return tp_div(tp_mul(x, tp_polynomial(x, terms, TP_COUNT(terms))), tp_polynomial(x, reversed, TP_COUNT(reversed)));
}

/* Two fences of one side that meet at the angle t bound a wedge, which has t / 2 pi of a dent at its tip. The product
 * of their shares would give it a quarter. Plackett's copula with the odds ratio (t / (pi - t))^2 has that value, and
 * the same margins. This is its ratio to the product. */
static tp_vec wedge_of(const tp_valley_seen *own, const tp_valley_seen *other) {
    tp_expr zero = tp_like(own->cuts, 0), one = tp_like(zero, 1), a = own->share.value, b = other->share.value;
    tp_vec u = tp_vec_scale(tp_safe_norm(other->outward), own->outward);
    tp_vec v = tp_vec_scale(tp_safe_norm(own->outward), other->outward);
    tp_expr are_of_one_side = tp_select(own->is_on_b, other->is_on_b, tp_not(other->is_on_b));
    tp_expr odds = tp_square(angle_over_rest(tp_safe_norm(tp_vec_add(u, v)), tp_safe_norm(tp_vec_sub(u, v))));
    tp_expr excess = tp_sub(odds, one), twice = tp_scale(2, odds), sum = tp_fma(excess, tp_add(a, b), one);
    tp_expr root = tp_sqrt(tp_fms(tp_scale(2, tp_mul(twice, excess)), tp_mul(a, b), tp_square(sum)));
    tp_expr ratio = tp_div(twice, tp_add(sum, root)), slope = tp_div(tp_mul(ratio, excess), root);
    return tp_vec_when(
        tp_and(tp_and(own->cuts, other->cuts), are_of_one_side),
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
    if (!s->valleys) {
        tp_cross_fence(s, fence->inside, fence->inward, fence->moment, slope, ramp, share, level);
        return;
    }
    tp_factor own = tp_unit_factor(s);
    tp_cross_fence(s, fence->inside, fence->inward, fence->moment, slope, ramp, &own, level);
    if (s->def->has_valleys) {
        tp_expr is_valley = tp_is_negative(ramp), opening = tp_abs(slope);
        tp_expr foot = tp_add(opening, tp_inverse(per_ramp_of(opening)));
        own = tp_factor_when(is_valley, valley_factor(s, numbers, fence), own);
        *level = tp_when(is_valley, tp_max(tp_fma(foot, s->gap, tp_neg(fence->inside)), before), *level);
    }
    s->valleys[index] = (tp_valley_seen){own, fence->outward, fence->is_on_b,
                                         tp_and(numbers[TP_FENCE_IS_MUTUAL], tp_lt(own.value, s->one))};
    *share = tp_factor_product(in_pit(s, index), *share);
}
