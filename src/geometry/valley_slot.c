/* The share that a valley's fence leaves a slot. valley.c has the same in plain numbers.
 *
 * A vector here is a number, with its derivatives by the distance inside the fence and by the depth. */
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

tp_expr tp_is_near_valley(tp_expr opening, tp_expr radius, tp_expr gap, tp_expr way) {
    tp_expr zero = tp_like(gap, 0), depth = tp_neg(gap), middle = tp_mul(opening, radius);
    tp_expr blur = tp_mul(tp_inverse(per_ramp_of(opening)), depth), squared = tp_fma(blur, blur, tp_square(middle));
    tp_expr rise = tp_mul(tp_scale(0.5, tp_mul(opening, middle)), tp_square(tp_max(way, zero)));
    return tp_and(tp_lt(way, tp_add(tp_scale(2, middle), blur)), tp_lt(rise, tp_mul(depth, squared)));
}

tp_vec tp_valley_share(tp_expr slope, tp_expr radius, tp_expr gap, tp_expr to_valley, tp_expr cover) {
    tp_expr zero = tp_like(gap, 0), one = tp_like(gap, 1), least = tp_like(gap, LEAST_LENGTH), opening = tp_abs(slope);
    tp_expr sine = sine_of(opening), middle = tp_mul(opening, radius), per_ramp = per_ramp_of(opening);
    tp_vec way = tp_vec_of(to_valley, one, zero), depth = tp_vec_of(tp_max(tp_neg(gap), least), zero, one);
    tp_vec blur = tp_vec_scale(tp_inverse(per_ramp), depth), per_depth = inverse_of(depth);
    tp_vec per_square = inverse_of(shifted(times(blur, blur), tp_square(middle)));
    tp_expr per_width = tp_sqrt(per_square.at[0]);
    tp_vec bend = tp_vec_scale(tp_scale(0.5, tp_mul(opening, middle)), per_square);
    tp_vec ahead = shifted(tp_vec_fma(opening, depth, way), tp_neg(middle));
    tp_vec lead = smooth_step(times(ahead, through(per_width, tp_scale(0.5, tp_inverse(per_width)), per_square)));
    tp_vec near = rest_of(times(rest_of(lead), ridge_of(depth, way, bend, per_depth)));

    tp_vec far = cover ? smooth_step(tp_vec_scale(per_ramp, shifted(times(shifted(way, cover), per_depth), opening)))
                       : tp_vec_of(one, zero, zero);
    tp_expr is_sharp = tp_gt(opening, tp_like(zero, tan((TP_SHARP_VALLEY - TP_SHARP_VALLEY_RAMP) / 2)));
    tp_vec share =
        tp_vec_when(is_sharp, tp_vec_add(near, times(apart_of(opening, radius, depth), tp_vec_sub(far, near))), near);

    tp_vec other = tp_vec_fma(tp_neg(sine), ahead, depth);
    tp_vec other_way = shifted(tp_vec_neg(tp_vec_fma(opening, other, ahead)), middle);
    tp_vec part = tp_vec_when(is_sharp, times(rest_of(apart_of(opening, radius, other)), lead), lead);
    return tp_vec_when(tp_gt(slope, zero), tp_vec_sub(share, times(part, ridge_of(other, other_way, bend, per_depth))),
                       share);
}

/* Both dents deepen alike as the point sinks along the valley's bisector, and so nears the fence by the opening. */
tp_factor tp_valley_factor(const tp_slot_parts *s, const tp_expr *numbers, tp_expr radius, tp_expr inside,
                           tp_vec inward, tp_vec moment, tp_expr *level) {
    tp_expr opening = tp_abs(numbers[TP_FENCE_SLOPE]), cover = tp_neg(numbers[TP_FENCE_RAMP]);
    *level = tp_max(tp_fma(tp_add(opening, tp_inverse(per_ramp_of(opening))), s->gap, tp_neg(inside)), *level);
    tp_vec share = tp_valley_share(numbers[TP_FENCE_SLOPE], radius, s->gap, tp_sub(inside, cover), cover);
    return (tp_factor){share.at[0], share.at[2], tp_vec_scale(share.at[1], inward), tp_vec_scale(share.at[1], moment),
                       tp_fms(opening, share.at[1], share.at[2])};
}
