/* Each aligned block of 2^m points is a scrambled net of its own. Let h_m be the mean square difference of the sums of
 * two twin blocks, over their 2^(m + 1) points. Independent points would have their variance at every level; a net's
 * falls by a factor between 1 and 4 a level. By Haar's expansion, the sum of the first n points has the variance
 *   sum over m of h_m w_m^2 / 2^(m + 1),    where w_m is the distance from n to the nearest multiple of 2^(m + 1).
 * The levels that matter most are larger than the sample, so h is carried on from the coarsest that it has. */
#include "sampling/net.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* So many levels are pooled: seven pairs of twins, where n is a power of two. */
enum { POOLED = 3, FEWEST_POINTS = 1 << 2 * POOLED };
/* The fall comes in fits and starts, so it is taken to go on at this power of its pace. */
static const double CAUTION = 0.55;
/* A model of the terms gives their variance to within about this factor, and their error has long tails. */
static const double MODEL_CAUTION = 3;
/* The model is fitted to so many levels before the last, beside a rest with one of these falls. A few Walsh functions
 * may make most of a level's h, so none counts for more than so many degrees of freedom. */
enum { BLENDED = 7, BLENDING_ROUNDS = 8 };
static const double FALLS[] = {0.25, 0.5, 0.8}, MOST_FREEDOM = 2;

/* Twins' differences have ceased if all later ones are so many times smaller than even a smooth function would leave.
 */
static const double ABRUPT = 4;

/* An edge across one parameter gives the sum a variance of under so many squares of its jump. */
static const double MANY_JUMPS = 4;

/* No spread balances the outermost values of a long tail, and twins understate them when they happen to be mild. The
 * sum has at least this share of the squared distance from the outermost value to that so many places in, if that is
 * over so many standard deviations. */
static const double OF_TAIL = 0.8, LONG_TAIL = 2;
enum { TAIL_PLACES = 10 };

/* Points are added so many at a time where they can be, with so many accumulators, which the compiler vectorises. */
enum { RUN_LEVELS = 6, RUN = 1 << RUN_LEVELS, WAYS = 4 };

void tp_net_clear(tp_net *net) { memset(net, 0, offsetof(tp_net, tops)); }

static void add_products(tp_net_sums *sums, double top, double bottom) {
    sums->top_top += top * top, sums->top_bottom += top * bottom, sums->bottom_bottom += bottom * bottom;
}

/* Takes the sums of a block of 2^first points. */
static void add_block(tp_net *net, int first, double top, double bottom) {
    net->whole.top += top, net->whole.bottom += bottom;
    tp_net_sums *level = net->levels + first;
    for (int64_t waiting = net->count >> first; waiting & 1; waiting >>= 1, level++) {
        add_products(level, level->top - top, level->bottom - bottom);
        top += level->top, bottom += level->bottom;
    }
    level->top = top, level->bottom = bottom;
    net->count += (int64_t)1 << first;
}

void tp_net_add(tp_net *net, double top, double bottom) {
    if (net->count < TP_SPECTRUM_POINTS) net->tops[net->count] = (float)top, net->bottoms[net->count] = (float)bottom;
    add_products(&net->whole, top, bottom);
    add_block(net, 0, top, bottom);
}

/* The first value is the origin, and the first that differs sets the scale, so that squares stay in range. */
void tp_net_add_values(tp_net *net, const double *values, int count) {
    double top = 0, bottom = 0;
    for (int i = 0; i < count; i++) {
        if (!isfinite(values[i])) continue;
        if (net->whole.bottom + bottom++ == 0) net->origin = values[i];
        double off = values[i] - net->origin;
        if (net->scale == 0 && off != 0) net->scale = 1 / fmax(fabs(off), 1e-300);
        top += net->scale * off;
    }
    tp_net_add(net, top, bottom);
}

static inline double sum_of_squares(const double *x, int count) {
    double sums[WAYS] = {0};
    for (int i = 0; i < count; i += WAYS)
        for (int k = 0; k < WAYS; k++) sums[k] += i + k < count ? x[i + k] * x[i + k] : 0;
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* False unless all values are finite, and the scale can stay as it is. */
static bool add_whole_run(tp_net *net, const double *values) {
    double tops[RUN], sums[RUN / 2], differences[RUN / 2], scale = net->scale > 0 ? net->scale : 1;
    for (int i = 0; i < RUN; i++) tops[i] = scale * (values[i] - net->origin);
    double squares = sum_of_squares(tops, RUN);
    if (!isfinite(squares) || net->whole.bottom == 0) return false;
    for (int i = 0; net->scale == 0 && i < RUN; i++)
        if (tops[i] != 0) return false;
    for (int i = 0; net->count < TP_SPECTRUM_POINTS && i < RUN; i++)
        net->tops[net->count + i] = (float)tops[i], net->bottoms[net->count + i] = 1;
#pragma GCC unroll 6
    for (int level = 0; level < RUN_LEVELS; level++) {
        int twins = RUN / 2 >> level;
        for (int i = 0; i < twins; i++)
            differences[i] = tops[2 * i] - tops[2 * i + 1], sums[i] = tops[2 * i] + tops[2 * i + 1];
        net->levels[level].top_top += sum_of_squares(differences, twins);
        memcpy(tops, sums, (size_t)twins * sizeof *sums);
    }
    net->whole.top_top += squares, net->whole.top_bottom += tops[0], net->whole.bottom_bottom += RUN;
    add_block(net, RUN_LEVELS, tops[0], RUN);
    return true;
}

void tp_net_add_run(tp_net *net, const double *values, int64_t count) {
    for (int64_t i = 0; i < count;)
        if (net->count % RUN == 0 && count - i >= RUN && add_whole_run(net, values + i))
            i += RUN;
        else
            tp_net_add_values(net, values + i++, 1);
}

/* The sum of (top - ratio bottom)^2, which is what the ratio's error is made of. */
static double squares_of(const tp_net *net, const tp_net_sums *sums) {
    double ratio = net->whole.top / net->whole.bottom;
    double squares = sums->top_top - ratio * (2 * sums->top_bottom - ratio * sums->bottom_bottom);
    return squares < 0 ? 0 : squares;
}

static tp_standard_error error_of(const tp_net *net, double variance, double freedom) {
    double size = sqrt(variance) / net->whole.bottom / (net->scale > 0 ? net->scale : 1);
    return isfinite(size) ? (tp_standard_error){size, freedom} : TP_INDEPENDENT;
}

static double twins_at(int64_t count, int level) { return (double)(count >> (level + 1)); }
static int last_level(int64_t count) { return 62 - __builtin_clzll((uint64_t)count); }

/* The mean of h over POOLED levels up to `last`, each carried up to that one by `fall` a level. */
static double pooled(const double *h, int64_t count, int last, double fall) {
    double sum = 0, twins = 0, carried = 1;
    for (int level = last; level > last - POOLED; level--, carried *= fall)
        sum += carried * h[level] * twins_at(count, level), twins += twins_at(count, level);
    return sum / twins;
}

/* From h at the levels up to `last`. Beyond, each has `fall` times the h of the one before. */
static double variance_of(const double *h, int64_t count, int last, double fall) {
    double variance = 0, at_level = 0, size = 2, n = (double)count;
    int level = 0;
    for (; level <= last || size < 2 * n; level++, size *= 2) {
        double rest = (double)(count & (((int64_t)2 << level) - 1)), w = rest < size - rest ? rest : size - rest;
        at_level = level <= last ? h[level] : at_level * fall;
        variance += at_level * w * w / size;
    }
    return variance + at_level * fall * n * n / size / (1 - fall / 2); /* all further levels, where w = n */
}

/* From the levels that the points have. */
static double extrapolated_variance(const double *h, int64_t count) {
    int last = last_level(count);
    /* The slower of the recent pace, and of that since the finest level. The pool's centre is 1.4 levels down. */
    double coarse = pooled(h, count, last, 1), recent = cbrt(coarse / pooled(h, count, last - POOLED, 1));
    double overall = pow(coarse / h[0], 1 / (last - 1.4));
    double fall = pow(fmin(fmax(fmax(recent, overall), 0.25), 1), CAUTION), smoothed[TP_NET_LEVELS];
    memcpy(smoothed, h, (size_t)(last + 1) * sizeof *h);
    smoothed[last] = pooled(h, count, last, fall);
    for (int level = last - 1; level > last - POOLED; level--) smoothed[level] = smoothed[level + 1] / fall;
    return variance_of(smoothed, count, last, fall);
}

/* h = terms model + rest fall^level, over the last levels. */
typedef struct blend {
    double terms, rest, log_likelihood;
    double of_rest[TP_NET_LEVELS]; /* the part of each level's h */
} blend;

/* By expectation-maximisation, with each h a multiple of chi-squared. The spectrum has measured the terms, which counts
 * as one level more. */
static void fit_blend(const double *h, const double *model, double fall, int64_t count, blend *b) {
    int last = last_level(count), first = last > BLENDED ? last - BLENDED : 0;
    double shape[TP_NET_LEVELS], freedom[TP_NET_LEVELS], all = 0;
    *b = (blend){.terms = 1};
    for (int level = 0; level <= last; level++) {
        shape[level] = level ? shape[level - 1] * fall : 1;
        freedom[level] = level < first                           ? 0
                         : twins_at(count, level) < MOST_FREEDOM ? twins_at(count, level)
                                                                 : MOST_FREEDOM;
        all += freedom[level], b->rest += freedom[level] * h[level] / shape[level];
    }
    b->rest /= all;
    for (int round = 0; round < BLENDING_ROUNDS; round++) {
        double terms[2] = {MOST_FREEDOM / b->terms, MOST_FREEDOM}, rest[2] = {0, 0};
        for (int level = first; level <= last; level++) {
            double inverse = 1 / (b->terms * model[level] + b->rest * shape[level]),
                   share = b->rest * shape[level] * inverse;
            terms[0] += freedom[level] * (1 - share) * h[level] * inverse, terms[1] += freedom[level] * (1 - share);
            rest[0] += freedom[level] * share * h[level] * inverse, rest[1] += freedom[level] * share;
        }
        b->terms *= terms[0] / terms[1], b->rest *= rest[0] / rest[1];
    }
    b->log_likelihood = -MOST_FREEDOM * (log(b->terms) + 1 / b->terms) / 2;
    for (int level = 0; level <= last; level++) {
        double rest = b->rest * shape[level], expected = b->terms * model[level] + rest, share = rest / expected;
        b->of_rest[level] = share * (share * h[level] + (1 - share) * expected);
        if (level >= first) b->log_likelihood -= freedom[level] * (log(expected) + h[level] / expected) / 2;
    }
}

/* The terms that stand out in the spectrum have an h that their model knows at every level, so only the rest is
 * extrapolated. Each of its falls counts by its likelihood. NaN if no term stands out. `stray` is that of
 * tp_model_terms. */
static double variance_with_terms(const tp_net *net, tp_aliasing *aliasing, const double *h, double *stray) {
    double values[TP_SPECTRUM_POINTS], model[TP_NET_LEVELS] = {0}, ratio = net->whole.top / net->whole.bottom;
    int last = last_level(net->count), bits = last < TP_SPECTRUM_BITS ? last + 1 : TP_SPECTRUM_BITS;
    for (int i = 0; i < 1 << bits; i++) values[i] = net->tops[i] - ratio * net->bottoms[i];
    if (last + 2 > TP_LAST_MODELLED || !tp_model_terms(aliasing, values, bits, last + 2, model, stray)) return NAN;
    double of_terms = MODEL_CAUTION * variance_of(model, net->count, last + 2, 0), sum = 0, weights = 0,
           best = -INFINITY;
    for (int i = 0; i < (int)(sizeof FALLS / sizeof *FALLS); i++) {
        blend b;
        fit_blend(h, model, FALLS[i], net->count, &b);
        double higher = fmax(best, b.log_likelihood), earlier = exp(best - higher),
               own = exp(b.log_likelihood - higher);
        if (last < TP_SPECTRUM_BITS) b.terms = fmax(b.terms, 1); /* the spectrum has seen these levels already */
        sum = earlier * sum + own * (b.terms * of_terms + extrapolated_variance(b.of_rest, net->count));
        weights = earlier * weights + own, best = higher;
    }
    return sum / weights;
}

typedef struct extremes {
    double span, tail; /* from the least to the most; and the longer of their distances to TAIL_PLACES further in */
} extremes;

/* Of the first points' terms. */
static extremes extremes_of(const tp_net *net) {
    double ends[2][TAIL_PLACES + 1], ratio = net->whole.top / net->whole.bottom; /* the lowest; the highest, negated */
    for (int at = 0; at <= TAIL_PLACES; at++) ends[0][at] = ends[1][at] = INFINITY;
    for (int i = 0; i < net->count && i < TP_SPECTRUM_POINTS; i++)
        for (int end = 0; end < 2; end++) {
            double term = (end ? -1 : 1) * (net->tops[i] - ratio * net->bottoms[i]), *kept = ends[end];
            int at = TAIL_PLACES;
            if (!(term < kept[at])) continue;
            for (; at > 0 && kept[at - 1] > term; at--) kept[at] = kept[at - 1];
            kept[at] = term;
        }
    return (extremes){-ends[1][0] - ends[0][0],
                      fmax(ends[0][TAIL_PLACES] - ends[0][0], ends[1][TAIL_PLACES] - ends[1][0])};
}

/* Twins of any size differ by one jump along a parameter, or not at all. If it lies near a round binary fraction, all
 * the larger ones may agree by chance, while the sum is still off by a part of it. This gives that variance. */
static double variance_of_hidden_jump(const tp_net *net, const double *h, double span) {
    int last = last_level(net->count);
    double later =
        0; /* the most that the later twins' mean square difference implies for this level, if it is smooth */
    for (int level = last; level >= 1 && level >= last - BLENDED; level--) {
        double own = ldexp(h[level], level + 1),
               earlier = ldexp(fmax(h[level - 1], level > 1 ? h[level - 2] / 2 : 0), level);
        double squares = fmin(own, earlier);
        if (level < last - 1 && squares > ABRUPT * later) return own < 2 * span * span ? squares / 3 : 0;
        later = 2 * fmax(later, own);
    }
    return 0;
}

tp_standard_error tp_net_error(const tp_net *net, tp_aliasing *aliasing) {
    if (net->count < FEWEST_POINTS) return TP_INDEPENDENT;
    int last = last_level(net->count);
    double h[TP_NET_LEVELS] = {0}, freedom = 0;
    for (int level = 0; level <= last; level++) {
        h[level] = squares_of(net, &net->levels[level]) / (double)((int64_t)2 << level) / twins_at(net->count, level);
        if (level > last - POOLED) freedom += twins_at(net->count, level);
    }
    double n = (double)net->count, seen = fmin(TP_SPECTRUM_POINTS / n, 1), stray = 0;
    double plain = extrapolated_variance(h, net->count), modelled = variance_with_terms(net, aliasing, h, &stray);
    extremes of = extremes_of(net);
    /* An event's values are flat at both ends. If its edge slants, it cuts many strata and has no product of profiles.
     */
    bool slants = of.tail == 0 && modelled > MANY_JUMPS * of.span * of.span;
    if (slants) modelled = fmax(modelled, fmin(plain, MODEL_CAUTION * modelled));
    /* Few points have too few frequencies to tell terms apart. At the fewest, the plain estimate is added in full. */
    double doubt = FEWEST_POINTS / n;
    double variance = modelled > 0 ? modelled : plain;
    variance += fmax(doubt * variance, pow(doubt, 4) * plain);
    /* Beyond the points that were looked at, stray terms fade as h does, and at least as a jump would. The tail fades
     * as a smooth function's. */
    double faded =
        last < TP_SPECTRUM_BITS ? 1 : pooled(h, net->count, last, 1) / pooled(h, net->count, TP_SPECTRUM_BITS - 1, 1);
    variance += stray * n * fmin(faded, sqrt(seen));
    if (of.tail > LONG_TAIL * sqrt(squares_of(net, &net->whole) / n))
        variance = fmax(variance, OF_TAIL * of.tail * of.tail * seen);
    return error_of(net, fmax(variance, variance_of_hidden_jump(net, h, of.span)), freedom);
}

tp_standard_error tp_net_plain_error(const tp_net *net) {
    double n = (double)net->count;
    return error_of(net, squares_of(net, &net->whole) * n / (n - 1), n - 1);
}
