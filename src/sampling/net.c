/* Each aligned block of 2^m points is a scrambled net of its own. Let h_m be the mean square difference of the sums of
 * two twin blocks, over their 2^(m + 1) points. Independent points would have their variance at every level; a net's
 * falls by a factor between 1 and 4 a level. By Haar's expansion, the sum of the first n points has the variance
 *   sum over m of h_m w_m^2 / 2^(m + 1),    where w_m is the distance from n to the nearest multiple of 2^(m + 1).
 * The levels that matter most are larger than the sample, so h is carried on from the coarsest that it has. */
#include "sampling/net.h"

#include <math.h>

/* So many levels are pooled: seven pairs of twins, where n is a power of two. */
enum { POOLED = 3, FEWEST_POINTS = 1 << 2 * POOLED };
/* The fall comes in fits and starts, so it is taken to go on at this power of its pace. Over 20 functions of 1 to 12
 * parameters, intervals then cover 98% on average, and are twice as wide as the true error would have them. */
static const double CAUTION = 0.55;

static void add_products(tp_net_sums *sums, double top, double bottom) {
    sums->top_top += top * top, sums->top_bottom += top * bottom, sums->bottom_bottom += bottom * bottom;
}

void tp_net_add(tp_net *net, double top, double bottom) {
    net->whole.top += top, net->whole.bottom += bottom;
    add_products(&net->whole, top, bottom);
    tp_net_sums *level = net->levels;
    for (int64_t waiting = net->count++; waiting & 1; waiting >>= 1, level++) {
        add_products(level, level->top - top, level->bottom - bottom);
        top += level->top, bottom += level->bottom;
    }
    level->top = top, level->bottom = bottom;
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

static double twins_at(const tp_net *net, int level) { return (double)(net->count >> (level + 1)); }

/* The mean of h over `count` levels up to `last`, each carried up to that one by `fall` a level. */
static double pooled(const tp_net *net, int last, int count, double fall) {
    double sum = 0, twins = 0, carried = 1;
    for (int level = last; level > last - count; level--, carried *= fall) {
        sum += carried * ldexp(squares_of(net, &net->levels[level]), -level - 1);
        twins += twins_at(net, level);
    }
    return sum / twins;
}

tp_standard_error tp_net_error(const tp_net *net) {
    if (net->count < FEWEST_POINTS) return TP_INDEPENDENT;
    int last = 62 - __builtin_clzll((uint64_t)net->count);
    /* The slower of the recent pace, and of that since the finest level. The pool's centre is 1.4 levels down. */
    double coarse = pooled(net, last, POOLED, 1), recent = cbrt(coarse / pooled(net, last - POOLED, POOLED, 1));
    double overall = pow(coarse / pooled(net, 0, 1, 1), 1 / (last - 1.4));
    double fall = pow(fmin(fmax(fmax(recent, overall), 0.25), 1), CAUTION);
    double top = pooled(net, last, POOLED, fall), n = (double)net->count, variance = 0, freedom = 0;
    for (int level = 0; level <= last + 1; level++) {
        double size = ldexp(2, level), rest = fmod(n, size), w = fmin(rest, size - rest);
        variance += (level > last - POOLED ? top * pow(fall, level - last) : pooled(net, level, 1, 1)) * w * w / size;
        if (level > last - POOLED) freedom += twins_at(net, level);
    }
    variance += top * fall * fall * ldexp(n * n, -last - 3) / (1 - fall / 2); /* all further levels, where w = n */
    return error_of(net, variance, freedom);
}

tp_standard_error tp_net_plain_error(const tp_net *net) {
    double n = (double)net->count;
    return error_of(net, squares_of(net, &net->whole) * n / (n - 1), n - 1);
}
