/* In the log-odds t = log(x / (1 - x)) the density f = x^a (1 - x)^b / B(a, b) is log-concave, and so is its integral
 * F. Newton's method on log F therefore converges from any start, and keeps its accuracy in the far tail. */
#include "sampling/beta.h"

#include "expr/scalar.h"

#include <math.h>

enum { MAX_TERMS = 1000000, MAX_ITERATIONS = 200 };
#define LOG_2_PI 1.8378770664093456

typedef struct shape {
    double a, b;
    double mode;     /* of t: log(a / b) */
    double log_peak; /* log f there */
} shape;

/* log Gamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2): Stirling's series, after raising x to 10 or more. */
static double stirling_rest(double x) {
    static const double c[] = {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156};
    int raise = x < 10 ? 10 - (int)x : 0;
    double y = x + raise, w = 1 / (y * y), sum = 0, product = 1;
    for (int k = 6; k >= 0; k--) sum = sum * w + c[k];
    if (!raise) return sum / y;
    for (int k = 1; k <= raise; k++) product *= y / (x + k);
    return sum / y + (x + 0.5) * tp_scalar_log(y / x) + tp_scalar_log(product) - raise;
}

static shape make_shape(double a, double b) {
    double rests = stirling_rest(a + b) - stirling_rest(a) - stirling_rest(b);
    return (shape){a, b, tp_scalar_log(a / b), 0.5 * (tp_scalar_log(a / (a + b) * b) - LOG_2_PI) + rests};
}

/* log f at d = t - mode, less its peak: -b d - (a + b) log(1 + b / (a + b) (e^-d - 1)). The terms cancel unless b is
 * the smaller shape; swapping the shapes and the sign of d changes nothing else. */
static double log_fall(double a, double b, double d) {
    if (d < -600) return a * d - (a + b) * tp_scalar_log(b / (a + b));
    return -b * d - (a + b) * tp_scalar_log1p(b / (a + b) * tp_scalar_expm1(-d));
}

/* F / f by the even part of the continued fraction DLMF 8.17.22, which converges quickly for x < (a + 1) / (a + b + 2).
 * It takes y = 1 - x too, so that nothing cancels where x is near 1. */
static double tail_ratio(double a, double b, double x, double y) {
    double lead = a * y - b * x + 1, value = (a + 1) / (a * lead), last_top = 0, last_bottom = value;
    for (int m = 1; m < MAX_TERMS; m++) {
        double s = a + (2 * m - 1), shared = m * (b - m) * x / s;
        double numerator = (a + (m - 1)) * (a + b + (m - 1)) * x / s * shared;
        double denominator = m + shared + (a + m) * (lead + m * (1 + y)) / (s + 2);
        /* The recurrence of convergents, scaled so that the newest has a denominator of 1. */
        double scale = 1 / (denominator + numerator * last_bottom);
        double next = (denominator * value + numerator * last_top) * scale;
        if (!(fabs(next - value) > 0x1p-50 * fabs(next))) return next;
        last_top = value * scale;
        last_bottom = scale;
        value = next;
    }
    return NAN;
}

static double logistic(double t) {
    double e = tp_scalar_exp(-fabs(t));
    return (t < 0 ? e : 1) / (1 + e);
}

/* log F at t. `ratio` is F / f. */
static double log_cdf_at(const shape *s, double t, double x, double y, double *ratio) {
    double a = s->a, b = s->b, d = t - s->mode;
    double log_f = s->log_peak + (b < a ? log_fall(a, b, d) : log_fall(b, a, -d));
    if ((b + 1) * x < (a + 1) * y) {
        *ratio = tail_ratio(a, b, x, y);
        return log_f + tp_scalar_log(*ratio);
    }
    double f = tp_scalar_exp(log_f), cdf = 1 - f * tail_ratio(b, a, y, x);
    *ratio = cdf / f;
    return tp_scalar_log(cdf);
}

/* The change of t towards log F = log_p: Newton's step, with Halley's correction once that is small. */
static double step_at(const shape *s, double t, double log_p, double *correction) {
    double a = s->a, b = s->b, x = logistic(t), y = logistic(-t), ratio;
    double log_cdf = log_cdf_at(s, t, x, y, &ratio), step = (log_p - log_cdf) * ratio;
    *correction = 0.5 * step * (a * y - b * x - 1 / ratio);
    return fabs(*correction) < 0.5 ? step / (1 + *correction) : step;
}

/* It starts from a normal approximation, or from F = e^(a t) / (a B), which bounds the root below. */
double tp_beta_log_odds(double p, double a, double b) {
    shape s = make_shape(a, b);
    double log_p = tp_scalar_log(p), r = sqrt(-2 * log_p);
    double score = (2.30753 + 0.27061 * r) / (1 + r * (0.99229 + 0.04481 * r)) - r;
    double log_beta = -a * tp_scalar_log1p(b / a) - b * tp_scalar_log1p(a / b) - s.log_peak;
    double t = (log_p + tp_scalar_log(a) + log_beta) / a;
    if (a >= 1 && b >= 1) {
        double skew = (1 / b - 1 / a) * (score * score + 2) / 6;
        t = fmax(t, s.mode + score * sqrt(1 / a + 1 / b) + skew);
    }
    for (int k = 0; k < MAX_ITERATIONS && isfinite(t); k++) {
        double correction, step = step_at(&s, t, log_p, &correction);
        t += step;
        if (fabs(correction) < 1e-6 && fabs(step) < 1e-5 * fmax(1, fabs(t) - 40)) return t;
    }
    return NAN;
}

double tp_beta_quantile(double probability, double alpha, double beta) {
    if (!(probability > 0 && probability < 1 && alpha > 0 && beta > 0 && isfinite(alpha + beta))) return NAN;
    return logistic(probability <= 0.5 ? tp_beta_log_odds(probability, alpha, beta)
                                       : -tp_beta_log_odds(1 - probability, beta, alpha));
}

double tp_beta_below(double log_odds, double alpha, double beta) {
    if (!(alpha > 0 && beta > 0 && isfinite(alpha + beta)) || isnan(log_odds)) return NAN;
    if (isinf(log_odds)) return log_odds > 0;
    shape s = make_shape(alpha, beta);
    double ratio;
    return tp_scalar_exp(log_cdf_at(&s, log_odds, logistic(log_odds), logistic(-log_odds), &ratio));
}
