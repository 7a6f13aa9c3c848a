/* With A and B half the sums of curvatures, and k the ratio of the contact ellipse's axes:
 *   K = 4 pi C / (3 compliance sqrt(A + B)),   peak pressure = (3 f k ((A + B) / (compliance Em))^2 / (2 pi))^(1/3)
 * C, k and Em depend on L = ln(B/A) alone, and are even in it. Two series take the place of solving for k. */
#include "geometry/hertz.h"

#include "expr/scalar.h"
#include "geometry/ellipticity.h"

#include <math.h>

/* Principal curvatures differ by at least this share, so that a round patch has finite derivatives. K feels its square.
 */
#define LEAST_SPREAD 1e-8

/* Chebyshev series in s = ln(1 + (L/4)^2), from 0 to SERIES_END, which covers every ratio of doubles. With q =
 * cosh(L/2) they give ln(pi C / q) and ln(q k (pi / (2 Em))^2). scripts/fit_hertz.py prints them. */
enum { TERMS = 52 };
#define SERIES_END 10.5
static const double stiffness_series[TERMS] = {
    -2.3746003110809597,     -2.371463732036091,      -0.06229452256701757,   -0.017387038771959757,
    0.02403008915133944,     -0.013632009894040021,   0.006010925934683001,   -0.0024589962980268304,
    0.0010141813968686866,   -0.0004383684590411491,  0.00020698080082327933, -0.0001105855460714965,
    6.470240280075117e-05,   -3.795065832631076e-05,  2.066995055958865e-05,  -1.005091880142562e-05,
    4.37852818849541e-06,    -1.8547599159608138e-06, 9.197689675539438e-07,  -5.795149561817027e-07,
    3.879826300468621e-07,   -2.305611468023973e-07,  1.1244538070096276e-07, -4.458016482016489e-08,
    1.6651499817036064e-08,  -9.094876506923331e-09,  7.2637738746402956e-09, -5.317083190838292e-09,
    2.9384466535485656e-09,  -1.1521901673632469e-09, 3.271743441463908e-10,  -1.3890877029944056e-10,
    1.4769678712914293e-10,  -1.3311512224908044e-10, 7.775224673893432e-11,  -2.7446849181823963e-11,
    4.781419006462866e-12,   -1.88750118931473e-12,   3.923049671426129e-12,  -3.842099535920955e-12,
    1.991356811631955e-12,   -4.61359043192832e-13,   -2.791668216545699e-14, -5.2973246122360653e-14,
    1.5257633691747638e-13,  -1.1777341516739566e-13, 3.8559283501059334e-14, 2.4604737369969845e-15,
    -3.5460564298305063e-15, -4.750382816794791e-15,  6.33832768851234e-15,   -3.1974991820359283e-15};
static const double pressure_series[TERMS] = {
    -1.4641200244637322,    -1.3192370678290952,     0.042216381628699555,   -0.04300875510205379,
    0.028584693001311307,   -0.015684738903614485,   0.007913332198748442,   -0.0038554896851969883,
    0.001847230107444016,   -0.0008813817353458925,  0.00042776294890029855, -0.0002163747105947163,
    0.00011489091947400863, -6.267012316135391e-05,  3.3856303646092776e-05, -1.760237923527834e-05,
    8.757389299629027e-06,  -4.275813172483328e-06,  2.157112698367174e-06,  -1.169458857206607e-06,
    6.672899818341563e-07,  -3.7554798509481956e-07, 1.9757968546338747e-07, -9.622732392072562e-08,
    4.570333063239949e-08,  -2.3495307753175256e-08, 1.3720696749148986e-08, -8.330591374471695e-09,
    4.67562761636944e-09,   -2.30089416521992e-09,   1.0322744972639742e-09, -4.967011135494397e-10,
    2.9699834364378964e-10, -1.9479455367126456e-10, 1.144173950795508e-10,  -5.5304542559408894e-11,
    2.3101796232440734e-11, -1.0821708321291763e-11, 7.09352152150238e-12,   -4.9756213862865145e-12,
    2.847295173020579e-12,  -1.2414309964377724e-12, 4.726232209015936e-13,  -2.560130147602648e-13,
    2.0213368765146066e-13, -1.376446220893422e-13,  6.594897005930353e-14,  -2.2388068112034812e-14,
    8.96554070060364e-15,   -7.754075372821304e-15,  6.400681475421979e-15,  -3.2686315059399003e-15};

/* Clenshaw's recurrence, for x in [-1, 1]. */
static tp_expr chebyshev(tp_expr x, const double *terms) {
    tp_expr twice = tp_scale(2, x), last = tp_like(x, 0), before = last;
    for (int n = TERMS - 1; n >= 0; n--) {
        tp_expr next = tp_fma(n > 0 ? twice : x, last, tp_sub(tp_like(x, terms[n]), before));
        before = last;
        last = next;
    }
    return last;
}

static tp_expr chebyshev_slope(tp_expr x, const double *terms) {
    double slope[TERMS + 1] = {0};
    for (int n = TERMS - 1; n > 0; n--) slope[n - 1] = slope[n + 1] + 2 * n * terms[n];
    slope[0] /= 2;
    return chebyshev(x, slope);
}

/* What `along_axes` writes. Its series is summed along with its slope. */
tp_ellipticity tp_ellipticity_of(double ratio) {
    if (fabs(ratio - 1) < LEAST_SPREAD) return (tp_ellipticity){1, {0.5, 0.5}, 0};
    double log_ratio = tp_scalar_log(ratio), quarter = log_ratio / 4;
    double x = tp_scalar_log1p(quarter * quarter) * (2 / SERIES_END) - 1, sum[2] = {0, 0}, slope[2] = {0, 0};
    for (int n = TERMS - 1; n >= 0; n--) {
        double twice = n > 0 ? 2 : 1, next = twice * x * sum[0] + (stiffness_series[n] - sum[1]);
        double next_slope = twice * x * slope[0] + (twice * sum[0] - slope[1]);
        sum[1] = sum[0], sum[0] = next;
        slope[1] = slope[0], slope[0] = next_slope;
    }
    double end_gap = 1 / (1 + ratio) - 2 / SERIES_END * quarter / (1 + quarter * quarter) * slope[0];
    return (tp_ellipticity){(ratio + 1) / (2 * sqrt(ratio)) * tp_scalar_exp(sum[0]), {end_gap, 1 - end_gap}, log_ratio};
}

static tp_hertz without_numbers(tp_expr conforms) {
    tp_expr none = tp_like(conforms, NAN);
    return (tp_hertz){none, none, {none, none}, none, none, conforms};
}

static tp_expr most_force(const tp_hertz *hertz, const tp_expr *const curvature[2]) {
    tp_expr size = tp_like(hertz->stiffness, 0); /* per sqrt(d) */
    for (int i = 0; i < 2; i++)
        size = tp_fma(hertz->half_axis[i], tp_max(tp_abs(curvature[i][0]), tp_abs(curvature[i][1])), size);
    return tp_mul(hertz->stiffness, tp_pow(tp_div(tp_like(size, TP_LARGEST_PATCH), size), tp_like(size, 3)));
}

/* `x` and `y` are each body's part of the two sums. */
static tp_hertz along_axes(tp_expr compliance, tp_expr curvature_x, tp_expr curvature_y, const tp_expr x[2],
                           const tp_expr y[2]) {
    tp_expr zero = tp_like(compliance, 0), one = tp_like(compliance, 1);
    tp_expr sum = curvature_x, stiffer = one, cubed_pressure = one; /* A + B, and factors on a circular contact's */
    tp_hertz hertz = {.end_gap = tp_like(compliance, 0.5)};
    if (curvature_x != curvature_y) {
        sum = tp_scale(0.5, tp_add(curvature_x, curvature_y));
        tp_expr root = tp_div(tp_sqrt(curvature_x), tp_sqrt(curvature_y));
        tp_expr q = tp_scale(0.5, tp_add(root, tp_inverse(root)));
        tp_expr quarter = tp_scale(0.5, tp_log(root)), s = tp_log1p(tp_square(quarter));
        tp_expr at = tp_fma(s, tp_like(s, 2 / SERIES_END), tp_like(s, -1));
        stiffer = tp_mul(q, tp_exp(chebyshev(at, stiffness_series)));
        cubed_pressure = tp_div(tp_exp(chebyshev(at, pressure_series)), q);
        tp_expr rate = tp_div(tp_scale(2 / SERIES_END, quarter), tp_fma(quarter, quarter, one));
        hertz.end_gap = tp_fms(rate, chebyshev_slope(at, stiffness_series), tp_div(tp_scale(0.5, curvature_y), sum));
    }
    hertz.stiffness = tp_div(tp_scale(4.0 / 3, stiffer), tp_mul(compliance, tp_sqrt(sum)));
    cubed_pressure = tp_mul(tp_scale(6 / (M_PI * M_PI * M_PI), cubed_pressure), tp_square(tp_div(sum, compliance)));
    hertz.pressure_factor = tp_pow(cubed_pressure, tp_like(sum, 1.0 / 3));
    /* The gaps at the ends of the two axes add up to d. */
    hertz.half_axis[0] = tp_sqrt(tp_div(tp_scale(2, hertz.end_gap), curvature_x));
    hertz.half_axis[1] = tp_sqrt(tp_div(tp_scale(2, tp_sub(one, hertz.end_gap)), curvature_y));
    hertz.most_force = most_force(&hertz, (const tp_expr *[]){x, y});
    hertz.conforms = tp_not(tp_and(tp_gt(curvature_x, zero), tp_gt(curvature_y, zero)));
    return tp_hertz_select(hertz.conforms, without_numbers(hertz.conforms), hertz);
}

tp_hertz tp_hertz_contact(tp_expr compliance, const tp_expr x[2], const tp_expr y[2]) {
    return along_axes(compliance, tp_add(x[0], x[1]), tp_add(y[0], y[1]), x, y);
}

tp_curvature_tensor tp_principal_curvatures(tp_expr first, tp_expr second, tp_expr cosine, tp_expr sine) {
    tp_expr cc = tp_square(cosine), ss = tp_square(sine);
    return (tp_curvature_tensor){tp_fma(first, cc, tp_mul(second, ss)), tp_fma(first, ss, tp_mul(second, cc)),
                                 tp_mul(tp_sub(first, second), tp_mul(cosine, sine))};
}

/* The patch lies along the principal axes of the tensors' sum, whose values are mean +- spread. */
tp_hertz tp_oblique_hertz(tp_expr compliance, const tp_curvature_tensor of[2], tp_curvature_tensor *slope) {
    tp_expr xx = tp_add(of[0].xx, of[1].xx), yy = tp_add(of[0].yy, of[1].yy), xy = tp_add(of[0].xy, of[1].xy);
    tp_expr mean = tp_scale(0.5, tp_add(xx, yy)), half = tp_scale(0.5, tp_sub(xx, yy));
    tp_expr spread = tp_sqrt(tp_fma(half, half, tp_fma(xy, xy, tp_square(tp_scale(LEAST_SPREAD, mean)))));
    tp_expr most = tp_add(mean, spread), least = tp_div(tp_fms(xy, xy, tp_mul(xx, yy)), most);
    tp_expr cosine = tp_div(half, spread), sine = tp_div(xy, spread), x[2], y[2]; /* of twice the short axis's angle */
    for (int i = 0; i < 2; i++) {
        tp_expr own = tp_scale(0.5, tp_add(of[i].xx, of[i].yy));
        tp_expr more = tp_fma(sine, of[i].xy, tp_mul(cosine, tp_scale(0.5, tp_sub(of[i].xx, of[i].yy))));
        x[i] = tp_add(own, more);
        y[i] = tp_sub(own, more);
    }
    tp_hertz hertz = along_axes(compliance, most, least, x, y);
    if (!slope) return hertz;
    tp_expr by_most = tp_div(tp_scale(-0.25, hertz.end_gap), most);
    tp_expr by_least = tp_div(tp_scale(0.25, tp_offset(hertz.end_gap, -1)), least);
    tp_expr both = tp_add(by_most, by_least), apart = tp_sub(by_most, by_least);
    *slope = (tp_curvature_tensor){tp_fma(apart, cosine, both), tp_fms(apart, cosine, both), tp_mul(apart, sine)};
    return hertz;
}

/* Hertz has no approach for a line, as that depends on the bodies' depth. This is Palmgren's:
 *   d = 3.81 (compliance f / pi)^0.9 / length^0.8 */
tp_hertz tp_line_contact(tp_expr compliance, const tp_expr x[2], tp_expr length) {
    tp_expr curvature = tp_add(x[0], x[1]), softness = tp_scale(1 / M_PI, compliance);
    tp_expr span =
        tp_pow(tp_div(length, tp_pow(tp_like(length, 3.81), tp_like(length, 1.25))), tp_like(length, 8.0 / 9));
    tp_expr squared = tp_div(tp_div(tp_scale(4, softness), length), curvature); /* the half width's square, over f */
    tp_expr sharpest = tp_scale(2 / TP_LARGEST_PATCH, tp_max(tp_abs(x[0]), tp_abs(x[1])));
    tp_hertz hertz = without_numbers(tp_not(tp_gt(curvature, tp_like(length, 0))));
    hertz.stiffness = tp_div(span, softness);
    hertz.half_axis[0] = tp_sqrt(squared);
    hertz.pressure_factor = tp_div(tp_div(tp_like(length, 2 / M_PI), length), hertz.half_axis[0]);
    hertz.most_force = tp_inverse(tp_mul(squared, tp_square(sharpest)));
    return hertz;
}

tp_hertz tp_no_hertz(tp_graph *graph) { return without_numbers(tp_boolean(graph, false)); }

static tp_hertz choose(tp_op op, tp_expr mask, tp_hertz yes, tp_hertz no) {
#define PICK(field) .field = tp_apply(op, mask, yes.field, no.field)
    return (tp_hertz){PICK(stiffness), PICK(pressure_factor), PICK(half_axis[0]),     PICK(half_axis[1]),
                      PICK(end_gap),   PICK(most_force),      .conforms = no.conforms};
#undef PICK
}

tp_hertz tp_hertz_select(tp_expr mask, tp_hertz yes, tp_hertz no) { return choose(TP_OP_SELECT, mask, yes, no); }
tp_hertz tp_hertz_when(tp_expr mask, tp_hertz yes, tp_hertz no) { return choose(TP_OP_WHEN, mask, yes, no); }
