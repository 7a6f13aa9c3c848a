/* The chord method serves unless the contacts barely hold some motion. Its first trial then flies far past the seat, so
 * Newton's method starts again from where the parts are, and backtracks. Its steps come from Walker and Zhou's simpler
 * GMRES on finite differences, which needs about one probe for each such motion. */
#include "rigid/statics/settling.h"

#include "solve/least_norm/basis.h"

#include <math.h>

enum { MOST_PROBES = 12, MOST_NEWTON_STEPS = 100 };
/* The chord method's misses must keep below a bound that starts at a multiple of the first, and shrinks in each trial.
 * They may rise for a while, as redundant contacts turn out to disagree. */
#define FIRST_BOUND 16
#define CONTRACTION 0.8
#define FORCING 1e-4     /* the share of the misses that Newton's step may leave, to first order */
#define LEAST_SHARE 1e-8 /* of that step; less is needed only where the misses have a minimum that is not 0 */

tp_settling tp_settling_create(int points, tp_arena *arena) {
    tp_settling s = {.n = points,
                     .directions = TP_TAKE(arena, double, (size_t)points *MOST_PROBES),
                     .effects = TP_TAKE(arena, double, (size_t)points *MOST_PROBES)};
    double **vectors[] = {&s.corrections, &s.misses, &s.unmoved, &s.base, &s.base_misses, &s.step, &s.left};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) *vectors[i] = TP_TAKE(arena, double, points);
    return s;
}

void tp_settling_start(tp_settling *s, double hair) {
    for (int i = 0; i < s->n; i++) s->corrections[i] = 0;
    s->stage = TP_CHORD;
    s->hair = hair;
    s->size = INFINITY;
    s->newton_steps = 0;
}

static double norm_of(const tp_settling *s, const double *v) { return sqrt(tp_dot_product(s->n, v, v)); }
static double *column(const tp_settling *s, double *matrix, int k) { return matrix + (size_t)k * (size_t)s->n; }

static bool try_along(tp_settling *s, tp_settling_stage stage, double length, const double *direction) {
    s->stage = stage;
    for (int i = 0; i < s->n; i++) s->corrections[i] = s->base[i] + length * direction[i];
    return true;
}

static bool probe(tp_settling *s, const double *along) {
    double *direction = column(s, s->directions, s->probes), size = norm_of(s, along);
    for (int i = 0; i < s->n; i++) direction[i] = along[i] / size;
    return try_along(s, TP_PROBE, s->hair, direction);
}

static bool begin_newton_step(tp_settling *s, double size) {
    if (!isfinite(size) || s->newton_steps++ == MOST_NEWTON_STEPS) return false;
    for (int i = 0; i < s->n; i++) {
        s->base[i] = s->corrections[i];
        s->left[i] = s->base_misses[i] = s->misses[i];
        s->step[i] = 0;
    }
    s->size = size;
    s->probes = 0;
    return probe(s, s->left);
}

static bool take_probe(tp_settling *s) {
    const int n = s->n;
    double *direction = column(s, s->directions, s->probes), *effect = column(s, s->effects, s->probes);
    for (int i = 0; i < n; i++) effect[i] = (s->base_misses[i] - s->misses[i]) / s->hair;
    for (int k = 0; k < s->probes; k++) {
        double along = tp_dot_product(n, column(s, s->effects, k), effect);
        tp_add_scaled(n, -along, column(s, s->effects, k), effect);
        tp_add_scaled(n, -along, column(s, s->directions, k), direction);
    }
    double size = norm_of(s, effect);
    if (!isnormal(size)) return false;
    for (int i = 0; i < n; i++) effect[i] /= size, direction[i] /= size;
    double along = tp_dot_product(n, effect, s->left);
    tp_add_scaled(n, along, direction, s->step);
    tp_add_scaled(n, -along, effect, s->left);
    if (++s->probes < MOST_PROBES && norm_of(s, s->left) > FORCING * s->size) return probe(s, effect);
    return try_along(s, TP_BACKTRACK, s->share = 1, s->step);
}

bool tp_settle_further(tp_settling *s, bool solved) {
    double size = solved ? norm_of(s, s->misses) : INFINITY;
    switch (s->stage) {
    case TP_CHORD:
        if (!(size < s->size)) s->stage = TP_RESTART;
        for (int i = 0; i < s->n; i++)
            s->corrections[i] = s->stage == TP_CHORD ? s->corrections[i] + s->misses[i] : s->unmoved[i];
        s->size = isinf(s->size) ? FIRST_BOUND * size : CONTRACTION * s->size;
        return true;
    case TP_RESTART: return begin_newton_step(s, size);
    case TP_PROBE: return solved && take_probe(s);
    default:
        if (size < s->size) return begin_newton_step(s, size);
        s->share *= fmax(0.5 * sqrt(s->size / size), 0.01); /* what turning adds grows as its square */
        return s->share > LEAST_SHARE && try_along(s, TP_BACKTRACK, s->share, s->step);
    }
}
