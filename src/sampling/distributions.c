#include "sampling/distributions.h"

#include "sampling/beta_series.h"
#include "sampling/normal.h"

#include <math.h>
#include <stddef.h>

#define EULER 0.57721566490153286
/* A beta's odds, times a second shape as large as this, follow the gamma distribution to within rounding. */
#define VAST_SHAPE 0x1p60
/* A draw's share of a smaller probability than this could underflow. */
#define LEAST_TAIL 1e-280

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

/* Either may be NULL. */
typedef struct bounds {
    tp_expr min, max;
} bounds;

static void keep_within(tp_drawn *drawn, bounds b) {
    if (b.min) drawn->value = tp_max(b.min, drawn->value);
    if (b.max) drawn->value = tp_min(b.max, drawn->value);
    if (b.min && b.max) require(drawn, tp_le(b.min, b.max), "min must not be above max");
}

static void require_mean_within(tp_drawn *drawn, tp_expr mean, tp_expr sd, bounds b) {
    if (b.min)
        require(drawn, tp_or(is_positive(sd), tp_le(b.min, mean)), "with an sd of 0, mean must not be below min");
    if (b.max)
        require(drawn, tp_or(is_positive(sd), tp_le(mean, b.max)), "with an sd of 0, mean must not be above max");
}

typedef tp_tails tails_function(tp_expr x, const tp_expr *arguments);

/* The tails of the point that is a share p of the way from min's probability to max's. Nothing cancels. */
static tp_tails truncated(tp_drawn *drawn, tp_expr p, bounds b, tails_function *tails_at, const tp_expr *arguments) {
    tp_expr q = complement(p), zero = tp_like(p, 0), one = tp_like(p, 1);
    tp_tails low = b.min ? tails_at(b.min, arguments) : (tp_tails){zero, one};
    tp_tails high = b.max ? tails_at(b.max, arguments) : (tp_tails){one, zero};
    require(drawn, tp_not(tp_lt(tp_min(low.above, high.below), tp_like(p, LEAST_TAIL))),
            "min and max must leave it some probability");
    return (tp_tails){tp_fma(q, low.below, tp_mul(p, high.below)), tp_fma(q, low.above, tp_mul(p, high.above))};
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
    require_mean_within(&drawn, mean, sd, (bounds){min, max});
    return drawn;
}

static tp_expr log_over(tp_expr bound_or_null, tp_expr mean) {
    return bound_or_null ? tp_log(tp_max(tp_like(mean, LEAST_TAIL), tp_div(bound_or_null, mean))) : NULL;
}

/* mean exp(s z - s^2 / 2), with s^2 = log(1 + (sd / mean)^2) */
static tp_drawn lognormal(tp_expr p, const tp_expr *arguments) {
    tp_expr mean = arguments[0], sd = arguments[1], variance = tp_log1p(tp_square(tp_div(sd, mean)));
    bounds b = {arguments[2], arguments[3]};
    tp_expr exponent = tp_truncated_normal(p, tp_scale(-0.5, variance), tp_sqrt(variance), log_over(b.min, mean),
                                           log_over(b.max, mean));
    tp_drawn drawn = {.value = tp_mul(mean, tp_exp(exponent))};
    require(&drawn, is_positive(mean), "mean must be positive");
    require(&drawn, is_not_negative(sd), "sd must not be negative");
    if (b.max) require(&drawn, is_positive(b.max), "max must be positive");
    keep_within(&drawn, b);
    require_mean_within(&drawn, mean, sd, b);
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

/* The cumulative hazard H = -log(1 - F) of a draw, given those of the bounds. Beyond any H it is exponential again. */
static tp_expr hazard(tp_expr p, bounds of) {
    tp_expr least = of.min ? of.min : tp_like(p, 0);
    return tp_sub(least, tp_log1p(of.max ? tp_mul(p, tp_expm1(tp_sub(least, of.max))) : tp_neg(p)));
}

static tp_expr excess(tp_expr x, tp_expr origin, tp_expr scale) {
    return tp_max(tp_like(x, 0), tp_div(tp_sub(x, origin), scale));
}

static tp_drawn weibull(tp_expr p, const tp_expr *arguments) {
    tp_expr shape = arguments[0], scale = arguments[1], shift = arguments[2] ? arguments[2] : tp_like(p, 0);
    bounds b = {arguments[3], arguments[4]};
    tp_expr h = hazard(p, (bounds){b.min ? tp_pow(excess(b.min, shift, scale), shape) : NULL,
                                   b.max ? tp_pow(excess(b.max, shift, scale), shape) : NULL});
    tp_drawn drawn = {.value = tp_add(tp_mul(scale, tp_pow(h, tp_inverse(shape))), shift)};
    require(&drawn, is_positive(shape), "shape must be positive");
    require(&drawn, is_positive(scale), "scale must be positive");
    if (b.max) require(&drawn, tp_gt(b.max, shift), "max must be above shift, which is 0 unless given");
    if (b.min) require(&drawn, tp_is_finite(h), "min and max must leave it some probability");
    keep_within(&drawn, b);
    return drawn;
}

static tp_drawn exponential(tp_expr p, const tp_expr *arguments) {
    tp_expr mean = arguments[0], zero = tp_like(p, 0);
    bounds b = {arguments[1], arguments[2]};
    tp_expr h = hazard(p, (bounds){b.min ? excess(b.min, zero, mean) : NULL, b.max ? excess(b.max, zero, mean) : NULL});
    tp_drawn drawn = {.value = tp_mul(mean, h)};
    require(&drawn, is_positive(mean), "mean must be positive");
    if (b.max) require(&drawn, is_positive(b.max), "max must be positive");
    keep_within(&drawn, b);
    return drawn;
}

/* x - mean in scales, of which there may be none. */
static tp_expr standardised(tp_expr x, tp_expr mean, tp_expr scale) {
    return tp_select(tp_eq(x, mean), tp_like(x, 0), tp_div(tp_sub(x, mean), scale));
}

static tp_expr gumbel_scale(tp_expr sd) { return tp_scale(sqrt(6) / M_PI, sd); }

/* Of maxima: F = exp(-exp(-(x - mean) / scale - EULER)). */
static tp_tails gumbel_tails(tp_expr x, const tp_expr *arguments) {
    tp_expr log_f = tp_neg(tp_exp(tp_neg(tp_offset(standardised(x, arguments[0], gumbel_scale(arguments[1])), EULER))));
    return (tp_tails){tp_exp(log_f), tp_neg(tp_expm1(log_f))};
}

static tp_drawn gumbel(tp_expr p, const tp_expr *arguments) {
    tp_expr mean = arguments[0], sd = arguments[1];
    bounds b = {arguments[2], arguments[3]};
    tp_drawn drawn = {0};
    require(&drawn, tp_is_finite(mean), "mean must be finite");
    require(&drawn, is_not_negative(sd), "sd must not be negative");
    tp_tails at = truncated(&drawn, p, b, gumbel_tails, arguments);
    tp_expr log_f = tp_select(tp_lt(at.below, at.above), tp_log(at.below), tp_log1p(tp_neg(at.above)));
    drawn.value = tp_fms(gumbel_scale(sd), tp_offset(tp_log(tp_neg(log_f)), EULER), mean);
    keep_within(&drawn, b);
    return drawn;
}

static tp_tails gamma_tails(tp_expr x, const tp_expr *arguments) {
    return tp_beta_tails(tp_scale(1 / VAST_SHAPE, excess(x, tp_like(x, 0), arguments[1])), arguments[0],
                         tp_like(x, VAST_SHAPE));
}

static tp_drawn gamma_law(tp_expr p, const tp_expr *arguments) {
    tp_expr shape = arguments[0], scale = arguments[1];
    bounds b = {arguments[2], arguments[3]};
    tp_drawn drawn = {0};
    require(&drawn, is_positive(shape), "shape must be positive");
    require(&drawn, is_positive(scale), "scale must be positive");
    tp_tails at = truncated(&drawn, p, b, gamma_tails, arguments);
    drawn.value = tp_mul(scale, tp_scale(VAST_SHAPE, tp_beta_odds(at, shape, tp_like(p, VAST_SHAPE))));
    keep_within(&drawn, b);
    return drawn;
}

/* t^2 / dof is the odds of a beta with the shapes 1/2 and dof / 2. */
static tp_tails student_tails(tp_expr x, const tp_expr *arguments) {
    tp_expr t = standardised(x, arguments[0], arguments[1]), dof = arguments[2], is_low = tp_lt(t, tp_like(t, 0));
    tp_expr tail = tp_scale(0.5, tp_beta_tails(tp_div(tp_square(t), dof), tp_like(t, 0.5), tp_scale(0.5, dof)).above);
    return (tp_tails){tp_select(is_low, tail, complement(tail)), tp_select(is_low, complement(tail), tail)};
}

static tp_drawn student(tp_expr p, const tp_expr *arguments) {
    tp_expr mean = arguments[0], scale = arguments[1], dof = arguments[2];
    bounds b = {arguments[3], arguments[4]};
    tp_drawn drawn = {0};
    require(&drawn, tp_is_finite(mean), "mean must be finite");
    require(&drawn, is_not_negative(scale), "scale must not be negative");
    require(&drawn, is_positive(dof), "dof must be positive");
    tp_tails at = truncated(&drawn, p, b, student_tails, arguments);
    tp_expr outside = tp_scale(2, tp_min(at.below, at.above));
    tp_tails of_size = {tp_max(tp_like(p, 0x1p-106), complement(outside)), outside}; /* the median has odds too */
    tp_expr size = tp_sqrt(tp_mul(dof, tp_beta_odds(of_size, tp_like(p, 0.5), tp_scale(0.5, dof))));
    drawn.value = tp_fma(scale, tp_select(tp_lt(at.below, at.above), tp_neg(size), size), mean);
    keep_within(&drawn, b);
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
// clang-format off
#define BOUNDS {"min", true, true}, {"max", true, true}
// clang-format on
const tp_distribution tp_distributions[] = {
    {"uniform", {{"min", false, true}, {"max", false, true}}, uniform},
    {"loguniform", {{"min", false, true}, {"max", false, true}}, loguniform},
    {"normal", {{"mean", false, true}, {"sd", false, true}, BOUNDS}, normal},
    {"lognormal", {{"mean", false, true}, {"sd", false, true}, BOUNDS}, lognormal},
    {"triangular", {{"min", false, true}, {"mode", false, true}, {"max", false, true}}, triangular},
    {"weibull", {{"shape", false, false}, {"scale", false, true}, {"shift", true, true}, BOUNDS}, weibull},
    {"beta", {{"alpha", false, false}, {"beta", false, false}, BOUNDS}, beta},
    {"gumbel", {{"mean", false, true}, {"sd", false, true}, BOUNDS}, gumbel},
    {"exponential", {{"mean", false, true}, BOUNDS}, exponential},
    {"gamma", {{"shape", false, false}, {"scale", false, true}, BOUNDS}, gamma_law},
    {"student", {{"mean", false, true}, {"scale", false, true}, {"dof", false, false}, BOUNDS}, student},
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
