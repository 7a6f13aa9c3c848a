#include "geometry/turned/circle.h"

#include "geometry/turned/pairing.h"

enum { SECULAR_STEPS = 2 };
/* There are two minima only where g is over half of |(p, q)|. Its sides count from this share. */
static const double HAS_SIDES = 0.25;

tp_quadratic tp_linear_form(tp_vec linear) {
    tp_expr zero = tp_like(linear.at[0], 0);
    return (tp_quadratic){linear, zero, zero, zero};
}

void tp_add_square(tp_quadratic *form, tp_expr weight, tp_harmonic x) {
    tp_vec weighted = tp_vec_scale(weight, x.swing);
    form->linear = tp_vec_fma(tp_scale(2, x.mean), weighted, form->linear);
    form->xx = tp_fma(weighted.at[0], x.swing.at[0], form->xx);
    form->yy = tp_fma(weighted.at[1], x.swing.at[1], form->yy);
    form->xy = tp_fma(weighted.at[0], x.swing.at[1], form->xy);
}

/* There are two minima within the astroid p^(2/3) + q^(2/3) = (2 g)^(2/3). */
tp_circle_form tp_principal_form(const tp_quadratic *form, tp_vec reference) {
    tp_expr half = tp_scale(0.5, tp_sub(form->xx, form->yy)), spread = tp_safe_norm(tp_rz(half, form->xy));
    tp_expr most = tp_add(spread, tp_abs(half));
    tp_vec y = tp_unit(tp_vec_select(tp_is_negative(half), tp_rz(form->xy, most), tp_rz(most, form->xy)));
    y = tp_vec_select(tp_is_negative(tp_dot(y, reference)), tp_vec_neg(y), y);
    tp_circle_form c = {tp_left_of(y), y, .g = tp_scale(2, spread)};
    c.p = tp_dot(form->linear, c.x);
    c.q = tp_dot(form->linear, c.y);
    tp_expr scale = tp_inverse(tp_scale(2, c.g)), p = tp_square(tp_mul(scale, c.p)), q = tp_square(tp_mul(scale, c.q));
    tp_expr rest = tp_sub(tp_like(p, 1), tp_add(p, q));
    c.has_two = tp_gt(tp_mul(rest, tp_square(rest)), tp_scale(27, tp_mul(p, q)));
    return c;
}

tp_expr tp_lowest_side(const tp_circle_form *form) {
    return tp_select(tp_is_positive(form->p), tp_like(form->p, -1), tp_like(form->p, 1));
}

/* With the multiplier m, x = -p / 2m and y = -q / 2(m + g). Newton's method on 1 / |(x, y)| = 1 goes outwards to the
 * least minimum's m, as in a trust region; and inwards from -|p| / 2 to the other's, which is above -g. */
tp_vec tp_minimum_on(const tp_circle_form *form, tp_expr side) {
    tp_expr p = tp_scale(0.5, tp_abs(form->p)), q = tp_scale(-0.5, form->q), one = tp_like(p, 1);
    tp_expr is_higher = tp_is_positive(tp_mul(side, form->p)), sign = tp_select(is_higher, tp_neg(one), one);
    tp_expr least = tp_above_zero(tp_select(is_higher, p, tp_max(p, tp_sub(tp_abs(q), form->g)))), size = least;
    for (int i = 0; i < SECULAR_STEPS; i++) {
        tp_expr first = tp_inverse(size), second = tp_inverse(tp_above_zero(tp_fma(sign, size, form->g)));
        tp_expr xx = tp_square(tp_mul(p, first)), yy = tp_square(tp_mul(q, second)), squared = tp_add(xx, yy);
        tp_expr slope = tp_fma(xx, first, tp_mul(yy, tp_mul(sign, second)));
        tp_expr step = tp_select(tp_is_positive(slope), tp_div(squared, slope), tp_like(p, 0));
        size = tp_max(tp_fma(tp_sub(tp_sqrt(squared), one), step, size), least);
    }
    tp_expr m = tp_mul(sign, size);
    tp_expr y = tp_clamp(tp_div(q, tp_above_zero(tp_add(m, form->g))), tp_neg(one), one);
    return tp_vec_fma(tp_mul(side, tp_sqrt(tp_fms(y, y, one))), form->x, tp_vec_scale(y, form->y));
}

tp_expr tp_claim_of_first(const tp_circle_form *form, tp_vec e) {
    tp_expr ratio = tp_div(form->g, tp_safe_norm(tp_rz(form->p, form->q)));
    tp_expr wider = tp_positive_part(tp_offset(tp_scale(-2 / HAS_SIDES, ratio), 2));
    return tp_add(tp_offset(tp_dot(e, form->x), TP_SAME_ANGLE / 4), wider);
}
