#include "sampling/normal.h"

#include <stddef.h>

#define SQRT_2_PI 2.5066282746310005
#define FAR_OUT 30.0    /* standard deviations, beyond which Q is too near underflow to work with */
#define UNBOUNDED 1e100 /* standard deviations; its square is finite */

/* R(x) = Q(x) exp(x^2 / 2) for x >= 0. The polynomial interpolates (x + 4) R at Chebyshev points of
 * t = (x - 4) / (x + 4). */
static tp_expr scaled_tail(tp_expr x) {
    static const double c[] = {
        0.7552851304157515,     -0.6078966419718923,     0.38713740074221453,    -0.18652185795963533,
        0.06039657489093607,    -0.007540188967419565,   -0.0034796923673884156, 0.0016308184678064444,
        0.00013334431270030784, -0.00023109501999200649, -1.908265085342679e-06, 3.5145122560125815e-05,
        7.167263978705016e-07,  -5.921638801978817e-06,  -6.299974265164222e-07, 1.0248325060946323e-06,
        2.727176083262385e-07,  -1.5982676610438677e-07, -8.713294621467491e-08, 1.7881872409503415e-08,
        2.1604426842720404e-08, -6.021003727951476e-10,  -3.798041859957449e-09, -1.1742107539247065e-10,
        3.51569242668093e-10};
    tp_expr inverse = tp_inverse(tp_offset(x, 4));
    return tp_mul(tp_polynomial(tp_mul(tp_offset(x, -4), inverse), c, TP_COUNT(c)), inverse);
}

tp_expr tp_normal_tail(tp_expr x) {
    tp_expr size = tp_min(tp_like(x, 40), tp_abs(x)), square = tp_square(size);
    tp_expr rounding = tp_fma(size, size, tp_neg(square));
    tp_expr tail = tp_mul(tp_exp(tp_scale(-0.5, square)), scaled_tail(size));
    tail = tp_fms(tp_scale(0.5, rounding), tail, tail);
    return tp_select(tp_lt(x, tp_like(x, 0)), tp_sub(tp_like(x, 1), tail), tail);
}

static tp_expr rational(tp_expr x, const double c[2][8]) {
    return tp_div(tp_polynomial(x, c[0], 8), tp_polynomial(x, c[1], 8));
}

/* The three rational functions of M. J. Wichura's algorithm AS 241 (1988). */
tp_expr tp_normal_score(tp_expr below, tp_expr above) {
    static const double centre[2][8] = {
        {3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
         45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727},
        {1, 42.313330701600911252, 687.18700749205790830, 5394.1960214247511077, 21213.794301586595867,
         39307.895800092710610, 28729.085735721942674, 5226.4952788528545610}};
    static const double near[2][8] = {
        {1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550, 3.64784832476320460504,
         1.27045825245236838258, 0.241780725177450611770, 2.27238449892691845833e-2, 7.74545014278341407640e-4},
        {1, 2.05319162663775882187, 1.67638483018380384940, 0.689767334985100004550, 0.148103976427480074590,
         1.51986665636164571966e-2, 5.47593808499534494600e-4, 1.05075007164441684324e-9}};
    static const double far[2][8] = {
        {6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580, 0.296560571828504891230,
         2.65321895265761230930e-2, 1.24266094738807843860e-3, 2.71155556874348757815e-5, 2.01033439929228813265e-7},
        {1, 0.599832206555887937690, 0.136929880922735805310, 1.48753612908506148525e-2, 7.86869131145613259100e-4,
         1.84631831751005468180e-5, 1.42151175831644588870e-7, 2.04426310338993978564e-15}};
    tp_expr tail = tp_min(below, above), q = tp_sub(tp_like(tail, 0.5), tail);
    tp_expr central = tp_mul(q, rational(tp_fms(q, q, tp_like(q, 0.180625)), centre));
    tp_expr r = tp_sqrt(tp_neg(tp_log(tail)));
    tp_expr outer =
        tp_when(tp_gt(r, tp_like(r, 5)), rational(tp_offset(r, -5), far), rational(tp_offset(r, -1.6), near));
    tp_expr size = tp_when(tp_gt(q, tp_like(q, 0.425)), outer, central);
    return tp_select(tp_lt(below, above), tp_neg(size), size);
}

/* log(Q(a) / Q(a + d)) */
static tp_expr tail_decay(tp_expr a, tp_expr d) {
    return tp_fma(d, tp_fma(tp_like(d, 0.5), d, a), tp_log(tp_div(scaled_tail(a), scaled_tail(tp_add(a, d)))));
}

/* The d in [0, width] at which Q(a + d) = v Q(a) + u Q(a + width), for a large: Newton's method on the logarithm,
 * from the root of a d + d^2 / 2 = decay, whose relative error is 1 / a^2. */
static tp_expr far_excess(tp_expr u, tp_expr v, tp_expr a, tp_expr width) {
    tp_expr decay = tp_neg(tp_log(tp_fma(u, tp_exp(tp_neg(tail_decay(a, width))), v)));
    tp_expr twice = tp_scale(2, decay), d = tp_div(twice, tp_add(a, tp_sqrt(tp_fma(a, a, twice))));
    for (int k = 0; k < 2; k++)
        d = tp_fms(tp_sub(tail_decay(a, d), decay), tp_scale(SQRT_2_PI, scaled_tail(tp_add(a, d))), d);
    return d;
}

/* A probability u of the way from F(a) to F(b), counted from each side so that nothing cancels. */
static tp_expr near_score(tp_expr u, tp_expr v, tp_expr a, tp_expr b) {
    return tp_normal_score(tp_fma(v, tp_normal_tail(tp_neg(a)), tp_mul(u, tp_normal_tail(tp_neg(b)))),
                           tp_fma(v, tp_normal_tail(a), tp_mul(u, tp_normal_tail(b))));
}

static tp_expr standardise(tp_expr distance, tp_expr sd) {
    return tp_max(tp_min(tp_div(distance, sd), tp_like(sd, UNBOUNDED)), tp_like(sd, -UNBOUNDED));
}

tp_expr tp_truncated_normal(tp_expr probability, tp_expr mean, tp_expr sd, tp_expr min, tp_expr max) {
    tp_expr u = probability, v = tp_sub(tp_like(u, 1), u);
    if (!min && !max) return tp_fma(sd, tp_normal_score(u, v), mean);
    tp_expr a = min ? standardise(tp_sub(min, mean), sd) : tp_like(u, -UNBOUNDED);
    tp_expr b = max ? standardise(tp_sub(max, mean), sd) : tp_like(u, UNBOUNDED);
    tp_expr width = min && max ? standardise(tp_sub(max, min), sd) : tp_like(u, UNBOUNDED);
    tp_expr x = tp_fma(sd, near_score(u, v, a, b), mean);
    if (min) x = tp_when(tp_gt(a, tp_like(a, FAR_OUT)), tp_fma(sd, far_excess(u, v, a, width), min), x);
    if (max) x = tp_when(tp_lt(b, tp_like(b, -FAR_OUT)), tp_fms(sd, far_excess(v, u, tp_neg(b), width), max), x);
    x = tp_select(tp_eq(sd, tp_like(sd, 0)), mean, x);
    if (min) x = tp_max(min, x);
    return max ? tp_min(max, x) : x;
}
