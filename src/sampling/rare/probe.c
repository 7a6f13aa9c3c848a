#include "sampling/rare/probe.h"

#include "expr/scalar.h"
#include "sampling/rare/cluster.h"

#include <math.h>

/* The shares of the reach between which a score lies, for one jump and for two. Nearer in, a probe would meet nothing
 * but the known region. */
static const double SPANS[2][2] = {{0.4, 1}, {0.3, 0.7}};
/* The sd along the direction; and the least part of that, squared, that the other scores must have. */
static const double THICKNESS = 0.2, LEAST_ACROSS = 0.02;
/* A term with a lesser exponent is lost beside phi's share. */
static const double LEAST_EXPONENT = -40;

/* Of the direction without the scores j and k, which are one for one jump. */
typedef struct course {
    double factor; /* one over its length; 0 where too little is left to follow */
    double distance;
} course;

static course course_of(const tp_probe_density *p, double length, int j, int k, double first, double second) {
    const double *u = p->direction;
    double across = length - u[j] * u[j] - (k == j ? 0 : u[k] * u[k]);
    double left = p->reach * p->reach - first * first - (k == j ? 0 : second * second);
    return (course){across > LEAST_ACROSS ? 1 / sqrt(across) : 0, left > 0 ? sqrt(left) : 0};
}

static double squared_length(const tp_probe_density *p) { return tp_dot_product(p->d, p->direction, p->direction); }

/* The choice tells which tails, and how far out, so Sobol' points leave no gaps in any. Its late digits tell how far in
 * the second. */
void tp_move_probe(const tp_probe_density *p, double choice, const int *which, tp_pack *packs, int lane) {
    double place = tp_probed_tails(p->d, p->jumps) * fmax(0, fmin(choice, 1 - 0x1p-52)), rest = place - floor(place);
    double low = SPANS[p->jumps - 1][0] * p->reach, high = SPANS[p->jumps - 1][1] * p->reach, along = 0;
    int tail = (int)place, j = tail / 2, k = j;
    if (p->jumps == 2)
        for (j = 1, k = tail / 4; k >= j; j++) k -= j;
    double late = 0x1p16 * rest - floor(0x1p16 * rest);
    double first = fmin(low + (high - low) * rest, high), second = fmin(low + (high - low) * late, high);
    course c = course_of(p, squared_length(p), j, k, first, second);
    for (int i = 0; i < p->d; i++) along += i == j || i == k ? 0 : p->direction[i] * packs[which[i]].lane[lane];
    double step = c.factor * (c.distance + (THICKNESS - 1) * c.factor * along);
    for (int i = 0; i < p->d; i++) packs[which[i]].lane[lane] += step * p->direction[i];
    packs[which[k]].lane[lane] = tail & 2 ? second : -second;
    packs[which[j]].lane[lane] = tail & 1 ? first : -first;
}

/* `whole` is the lane's part along the whole direction. */
static double term_of(const tp_probe_density *p, double length, int j, int k, double first, double second,
                      double whole) {
    course c = course_of(p, length, j, k, first, second);
    double along = c.factor * (whole - p->direction[j] * first - (k == j ? 0 : p->direction[k] * second));
    double off = c.factor > 0 ? (along - c.distance) / THICKNESS : 0;
    double exponent = (first * first + (k == j ? 0 : second * second) + along * along - off * off) / 2;
    return exponent < LEAST_EXPONENT ? 0 : tp_scalar_exp(exponent) / (c.factor > 0 ? THICKNESS : 1);
}

tp_pack tp_probe_ratio(const tp_probe_density *p, const tp_pack *x) {
    double low = SPANS[p->jumps - 1][0] * p->reach, high = SPANS[p->jumps - 1][1] * p->reach;
    double height = sqrt(2 * M_PI) / (high - low), length = squared_length(p);
    tp_pack sum = {{0}}, whole = {{0}};
    for (int j = 0; j < p->d; j++)
        for (int l = 0; l < TP_LANES; l++) whole.lane[l] += p->direction[j] * x[j].lane[l];
    for (int l = 0; l < TP_LANES; l++) {
        for (int j = 0; j < p->d; j++) {
            double first = x[j].lane[l];
            if (!(fabs(first) >= low && fabs(first) <= high)) continue;
            if (p->jumps == 1) sum.lane[l] += term_of(p, length, j, j, first, first, whole.lane[l]);
            for (int k = 0; p->jumps == 2 && k < j; k++)
                if (fabs(x[k].lane[l]) >= low && fabs(x[k].lane[l]) <= high)
                    sum.lane[l] += height * term_of(p, length, j, k, first, x[k].lane[l], whole.lane[l]);
        }
        sum.lane[l] *= height / tp_probed_tails(p->d, p->jumps);
    }
    return sum;
}
