#include "sampling/distributions.h"

#include "sampling/beta_series.h"
#include "sampling/normal.h"

#include <stddef.h>

static void require(tp_drawn *drawn, tp_expr holds, const char *text) {
    drawn->rules[drawn->n_rules].broken = tp_not(holds);
    drawn->rules[drawn->n_rules++].text = text;
}

static tp_expr is_positive(tp_expr x) { return tp_and(tp_gt(x, tp_like(x, 0)), tp_is_finite(x)); }
static tp_expr is_not_negative(tp_expr x) { return tp_and(tp_ge(x, tp_like(x, 0)), tp_is_finite(x)); }
static tp_expr complement(tp_expr p) { return tp_sub(tp_like(p, 1), p); }
/* Rounding must not take a draw past its bounds. NaN passes through. */
static tp_expr clamp(tp_expr x, tp_expr min, tp_expr max) { return tp_min(max, tp_max(min, x)); }
static tp_expr between(tp_expr min, tp_expr max, tp_expr share) {
    return tp_min(max, tp_fma(tp_sub(max, min), share, min));
}

static void require_range(tp_drawn *drawn, tp_expr min, tp_expr max) {
    require(drawn, tp_is_finite(tp_sub(max, min)), "min and max must be finite");
    require(drawn, tp_le(min, max), "min must not be above max");
}

static tp_drawn uniform(tp_expr p, const tp_expr *arguments) {
    tp_expr min = arguments[0], max = arguments[1];
    tp_drawn drawn = {.value = between(min, max, p)};
    require_range(&drawn, min, max);
    return drawn;
}

static tp_drawn loguniform(tp_expr p, const tp_expr *arguments) {
    tp_expr min = arguments[0], max = arguments[1], ratio = tp_div(max, min);
    tp_expr usual = tp_mul(min, tp_exp(tp_mul(p, tp_log(ratio))));
    tp_expr vast = tp_exp(between(tp_log(min), tp_log(max), p));
    tp_drawn drawn = {.value = clamp(tp_when(tp_not(tp_is_finite(ratio)), vast, usual), min, max)};
    require(&drawn, is_positive(min), "min must be positive");
    require_range(&drawn, min, max);
    return drawn;
}

static tp_drawn normal(tp_expr p, const tp_expr *arguments) {
    tp_expr mean = arguments[0], sd = arguments[1], min = arguments[2], max = arguments[3];
    tp_drawn drawn = {.value = tp_truncated_normal(p, mean, sd, min, max)};
    require(&drawn, tp_is_finite(mean), "mean must be finite");
    require(&drawn, is_not_negative(sd), "sd must not be negative");
    if (min && max) require(&drawn, tp_le(min, max), "min must not be above max");
    if (min) require(&drawn, tp_or(is_positive(sd), tp_le(min, mean)), "with an sd of 0, mean must not be below min");
    if (max) require(&drawn, tp_or(is_positive(sd), tp_le(mean, max)), "with an sd of 0, mean must not be above max");
    return drawn;
}

/* mean exp(s z - s^2 / 2), with s^2 = log(1 + (sd / mean)^2) */
static tp_drawn lognormal(tp_expr p, const tp_expr *arguments) {
    tp_expr mean = arguments[0], sd = arguments[1];
    tp_expr variance = tp_log1p(tp_square(tp_div(sd, mean)));
    tp_expr exponent = tp_fma(tp_sqrt(variance), tp_normal_score(p, complement(p)), tp_scale(-0.5, variance));
    tp_drawn drawn = {.value = tp_mul(mean, tp_exp(exponent))};
    require(&drawn, is_positive(mean), "mean must be positive");
    require(&drawn, is_not_negative(sd), "sd must not be negative");
    return drawn;
}

/* With the mode a share c of the way, the draw's share is sqrt(p c) below it and 1 - sqrt((1 - p)(1 - c)) above,
 * which is written as a quotient so that it does not cancel. */
static tp_drawn triangular(tp_expr p, const tp_expr *arguments) {
    tp_expr min = arguments[0], mode = arguments[1], max = arguments[2], q = complement(p);
    tp_expr c = tp_select(tp_lt(min, max), tp_div(tp_sub(mode, min), tp_sub(max, min)), tp_like(p, 0));
    tp_expr rising = tp_lt(p, c), root = tp_sqrt(tp_select(rising, tp_mul(p, c), tp_mul(q, complement(c))));
    tp_drawn drawn = {.value = between(min, max, tp_select(rising, root, tp_div(tp_fma(q, c, p), tp_offset(root, 1))))};
    require_range(&drawn, min, max);
    require(&drawn, tp_and(tp_le(min, mode), tp_le(mode, max)), "mode must lie between min and max");
    return drawn;
}

static tp_drawn weibull(tp_expr p, const tp_expr *arguments) {
    tp_expr shape = arguments[0], scale = arguments[1];
    tp_drawn drawn = {.value = tp_mul(scale, tp_pow(tp_neg(tp_log1p(tp_neg(p))), tp_inverse(shape)))};
    require(&drawn, is_positive(shape), "shape must be positive");
    require(&drawn, is_positive(scale), "scale must be positive");
    return drawn;
}

static tp_drawn beta(tp_expr p, const tp_expr *arguments) {
    tp_expr a = arguments[0], b = arguments[1];
    tp_expr min = arguments[2] ? arguments[2] : tp_like(p, 0), max = arguments[3] ? arguments[3] : tp_like(p, 1);
    tp_drawn drawn = {.value = between(min, max, tp_beta_draw(p, a, b))};
    require(&drawn, is_positive(a), "alpha must be positive");
    require(&drawn, is_positive(b), "beta must be positive");
    require_range(&drawn, min, max);
    return drawn;
}

/* Each key is {name, optional, in_units}. */
const tp_distribution tp_distributions[] = {
    {"uniform", {{"min", false, true}, {"max", false, true}}, uniform},
    {"loguniform", {{"min", false, true}, {"max", false, true}}, loguniform},
    {"normal", {{"mean", false, true}, {"sd", false, true}, {"min", true, true}, {"max", true, true}}, normal},
    {"lognormal", {{"mean", false, true}, {"sd", false, true}}, lognormal},
    {"triangular", {{"min", false, true}, {"mode", false, true}, {"max", false, true}}, triangular},
    {"weibull", {{"shape", false, false}, {"scale", false, true}}, weibull},
    {"beta", {{"alpha", false, false}, {"beta", false, false}, {"min", true, true}, {"max", true, true}}, beta},
    {0}};

/* The last value with a weight, of those whose forerunners' weights sum to no more than the probability's share. */
tp_drawn tp_choice_quantile(tp_expr probability, int count, const tp_expr *values, const tp_expr *weights_or_null) {
    tp_expr zero = tp_like(probability, 0), one = tp_like(probability, 1);
    tp_expr total = zero, before = zero, usable = tp_boolean(probability->graph, true);
    for (int k = 0; k < count; k++) total = tp_add(total, weights_or_null ? weights_or_null[k] : one);
    tp_expr share = tp_mul(probability, total);
    tp_drawn drawn = {.value = count > 0 ? values[0] : zero};
    for (int k = 0; k < count; k++) {
        tp_expr weight = weights_or_null ? weights_or_null[k] : one;
        if (k > 0) drawn.value = tp_select(tp_and(tp_le(before, share), tp_gt(weight, zero)), values[k], drawn.value);
        before = tp_add(before, weight);
        usable = tp_and(usable, is_not_negative(weight));
    }
    require(&drawn, usable, "weights must not be negative");
    require(&drawn, is_positive(total), "weights must not all be 0");
    return drawn;
}
