/* Under scrambling, the covariance of a term's values at two points is a product over its coordinates. Where the points
 * share z digits of one, its part is the sum of the factors before digit z, less that of digit z. The expected power is
 * the Walsh transform of that covariance. The fit multiplies each factor by the ratio of what its frequencies have to
 * what is expected of them, as in non-negative factorisation. */
#include "sampling/spectrum.h"

#include <math.h>
#include <string.h>

/* The frequencies of the last so many levels are most like that of the mean, so each level counts twice the one before.
 */
enum { COARSE_LEVELS = 6 };
/* The floor is at least this share of the variance, since the transforms round. */
static const double ROUNDING = 1e-11;
static const double LEAST_DECAY = 0.25;
static const double MOST_DECAY = 0.6;
/* The most by which one step changes the logarithm of a decay. */
static const double LARGEST_TILT = 0.3;
/* No free digit has more than so many times what the tail would give it. Else a term could be one lone peak. */
static const double STEEPEST = 20;
/* So many frequencies that agree with a term's shape are imagined beside those that it has. */
static const double DAMPING = 0.5, TILT_DAMPING = 2;

static const double CHI_SQUARED_MEDIAN = 0.455;

/* Sums over frequencies of a part of the expected power over the whole: times the power over that whole, and plain. */
typedef double evidence __attribute__((vector_size(2 * sizeof(double))));
enum { FOUND, DUE };

/* Of both halves of each pair. */
static void transform_pairs(evidence *x, int count) {
    int step = 1;
    for (; 4 * step <= count; step *= 4)
        for (evidence *first = x; first < x + count; first += 4 * step)
            for (evidence *e = first; e < first + step; e++) {
                evidence a = e[0] + e[step], b = e[0] - e[step];
                evidence c = e[2 * step] + e[3 * step], d = e[2 * step] - e[3 * step];
                e[0] = a + c, e[step] = b + d, e[2 * step] = a - c, e[3 * step] = b - d;
            }
    for (evidence *e = x; step < count && e < x + step; e++) {
        evidence sum = e[0] + e[step];
        e[step] = e[0] - e[step], e[0] = sum;
    }
}

static void transform(double *x, int count) {
    evidence pairs[TP_SPECTRUM_POINTS / 2];
    for (int i = 0; i < count / 2; i++) pairs[i] = (evidence){x[2 * i] + x[2 * i + 1], x[2 * i] - x[2 * i + 1]};
    transform_pairs(pairs, count / 2);
    memcpy(x, pairs, (size_t)count * sizeof *x);
}

/* Within a factor of two. */
static double median_of(const double *x, int count) {
    uint16_t with_exponent[1 << 11] = {0};
    for (int i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &x[i], sizeof bits);
        with_exponent[bits >> 52 & 0x7ff]++;
    }
    int exponent = 0x7ff;
    for (int above = with_exponent[exponent]; 2 * above < count;) above += with_exponent[--exponent];
    return ldexp(1.5, exponent - 1023);
}

bool tp_spectrum_start(tp_spectrum *s, const double *values, int bits) {
    int count = 1 << bits;
    double variance = 0;
    s->bits = bits, s->n_terms = 0;
    memcpy(s->power, values, (size_t)count * sizeof *values);
    transform(s->power, count);
    s->power[0] = 0; /* the mean */
    for (int f = 0; f < count; f++) variance += (s->power[f] *= s->power[f] / count) / count;
    s->variance = variance;
    s->floor = fmax(median_of(s->power, count) / CHI_SQUARED_MEDIAN, ROUNDING * variance);
    for (int f = 0; f < count; f++) s->expected[f] = s->floor;
    return variance > 1e-100 && variance < 1e100;
}

bool tp_spectrum_has(const tp_spectrum *s, int dimension) {
    for (const tp_term *term = s->terms; term < s->terms + s->n_terms; term++)
        for (int k = 0; k < term->set.order; k++)
            if (term->set.dimensions[k] == dimension) return true;
    return false;
}

typedef struct coordinate {
    const uint8_t *shared;
    double factors[TP_SPECTRUM_BITS + 1], covariances[TP_SPECTRUM_BITS + 1];
} coordinate;

static void list_coordinates(const tp_spectrum *s, const tp_term *term, coordinate *of) {
    for (coordinate *c = of; c < of + term->set.order; c++) {
        c->shared = s->shared[term->set.dimensions[c - of]];
        double total = tp_list_factors(&term->profiles[c - of], s->bits, c->factors), before = 0;
        for (int z = 0; z < s->bits; before += c->factors[z++]) c->covariances[z] = before - c->factors[z];
        c->covariances[TP_SPECTRUM_BITS] = total;
    }
}

static inline void add_covariance(tp_spectrum *s, const coordinate *of, int order) {
    for (int i = 0, count = 1 << s->bits; i < count; i++) {
        double product = 1;
        for (int k = 0; k < order; k++) product *= of[k].covariances[of[k].shared[i]];
        s->expected[i] += product;
    }
}

/* Calls a function whose last argument is the order, as a constant where that is low. */
#define BY_ORDER(order, function, ...)                                                                                 \
    ((order) == 1   ? function(__VA_ARGS__, 1)                                                                         \
     : (order) == 2 ? function(__VA_ARGS__, 2)                                                                         \
     : (order) == 3 ? function(__VA_ARGS__, 3)                                                                         \
                    : function(__VA_ARGS__, order))

void tp_spectrum_expect(tp_spectrum *s) {
    int count = 1 << s->bits;
    memset(s->expected, 0, (size_t)count * sizeof *s->expected);
    for (const tp_term *term = s->terms; term < s->terms + s->n_terms; term++) {
        coordinate of[TP_MOST_ORDER];
        list_coordinates(s, term, of);
        BY_ORDER(term->set.order, add_covariance, s, of);
    }
    transform(s->expected, count);
    for (int f = 0; f < count; f++) s->expected[f] = (s->expected[f] > 0 ? s->expected[f] : 0) + s->floor;
}

/* For each coordinate and each number of shared digits, what its covariance there is multiplied by. */
static inline void sum_by_shared(const evidence *of_point, int bits, const coordinate *of,
                                 evidence sums[TP_MOST_ORDER][TP_SPECTRUM_BITS + 1], int order) {
    for (int i = 0; i < 1 << bits; i++)
        for (int k = 0; k < order; k++) {
            double others = 1;
            for (int j = 0; j < order; j++) others *= j == k ? 1 : of[j].covariances[of[j].shared[i]];
            sums[k][of[k].shared[i]] += others * of_point[i];
        }
}

/* Turns those sums into each digit's evidence, and gives that of all. */
static evidence sum_by_digit(const coordinate *c, int bits, evidence *sums) {
    evidence later = sums[TP_SPECTRUM_BITS], all = sums[bits] = later * c->factors[bits];
    for (int a = bits - 1; a >= 0; a--) {
        evidence own = c->factors[a] * (later - sums[a]);
        later += sums[a];
        all += sums[a] = own[FOUND] > 0 && own[DUE] > 0 ? own : (evidence){0, 0};
    }
    return all;
}

static double clamped(double x, double low, double high) { return x > low ? (x < high ? x : high) : low; }

/* Changes a profile's shape, given the `gain` of its whole term. */
static void reshape(tp_profile *p, const evidence *of_digit, int bits, double gain) {
    evidence tail = {0, 0}, moment = {0, 0};
    double second = 0;
    for (int k = 0; TP_FREE_DIGITS + k <= bits; k++) {
        evidence e = of_digit[TP_FREE_DIGITS + k];
        tail += e, moment += (double)k * e, second += k * k * e[DUE];
    }
    for (int a = 0; a <= TP_FREE_DIGITS; a++) {
        evidence e = a < TP_FREE_DIGITS ? of_digit[a] : tail;
        p->of_digit[a] *= (e[FOUND] / gain + DAMPING) / (e[DUE] + DAMPING);
    }
    if (tail[FOUND] > 0 && tail[DUE] > 0) {
        double centre = moment[DUE] / tail[DUE], spread = second - centre * moment[DUE];
        double tilt = tail[DUE] * (moment[FOUND] / tail[FOUND] - centre) / (spread + TILT_DAMPING);
        double decay = clamped(p->decay * exp(clamped(tilt, -LARGEST_TILT, LARGEST_TILT)), LEAST_DECAY, MOST_DECAY);
        p->of_digit[TP_FREE_DIGITS] *= pow(p->decay / decay, centre);
        p->decay = decay;
    }
    double most = STEEPEST * p->of_digit[TP_FREE_DIGITS];
    for (int a = TP_FREE_DIGITS - 1; a >= 0; a--) p->of_digit[a] = fmin(p->of_digit[a], most /= p->decay);
}

static void improve_term(const tp_spectrum *s, tp_term *term, const evidence *of_point) {
    coordinate of[TP_MOST_ORDER];
    evidence sums[TP_MOST_ORDER][TP_SPECTRUM_BITS + 1] = {0}, all = {0, 0};
    list_coordinates(s, term, of);
    BY_ORDER(term->set.order, sum_by_shared, of_point, s->bits, of, sums);
    for (int k = 0; k < term->set.order; k++) all = sum_by_digit(&of[k], s->bits, sums[k]);
    double gain = all[FOUND] > 0 && all[DUE] > 0 ? all[FOUND] / all[DUE] : 0;
    for (int k = 0; gain > 0 && k < term->set.order; k++) reshape(&term->profiles[k], sums[k], s->bits, gain);
    for (int a = 0; a <= TP_FREE_DIGITS; a++) term->profiles->of_digit[a] *= gain;
}

void tp_spectrum_improve(tp_spectrum *s, double freedom) {
    int count = 1 << s->bits;
    evidence of_point[TP_SPECTRUM_POINTS];
    for (int f = 0; f < count; f++) {
        double inverse = 1 / s->expected[f], ratio = s->power[f] * inverse;
        of_point[f] = (evidence){inverse * ratio * (freedom + 1) / (freedom + ratio), inverse};
    }
    of_point[0] = (evidence){0, 0};
    for (int step = count >> COARSE_LEVELS; step < count; step *= 2)
        for (int f = step; f < count; f += step) of_point[f] *= 2;
    transform_pairs(of_point, count);
    for (int t = 0; t < s->n_terms; t++) improve_term(s, &s->terms[t], of_point);
    s->floor = fmax(s->floor * of_point[0][FOUND] / of_point[0][DUE], ROUNDING * s->variance);
    tp_spectrum_expect(s);
}
