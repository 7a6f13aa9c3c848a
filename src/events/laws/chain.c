/* An impact at several points, as the stiff limit of compliant contact (Liu, Zhao and Brogliato). Each point has a
 * depth d and the force K d^n. It unloads 1 / e^2 times as fast as it parts, and so gives back e^2 of its work.
 * If it is pressed again before it parts, it goes back up that line (Walton and Braun): else a light body that rings
 * between two heavy ones would use up all their work.
 * Friction is Coulomb's, and rigid. Time is the impact's own.
 *
 * A substep is Euler's symplectic one, with the friction that leaves the least kinetic energy. That is stable however
 * slow a slip is. Steps extrapolate from several counts of substeps, under error control, and end where a point turns
 * from loading to unloading, or a slip stops. */
#include "events/laws/impact.h"
#include "expr/scalar.h"

#include <math.h>
#include <string.h>

enum { ORDER = 5, MOST_SWEEPS = 100, MOST_DISC_ITERATIONS = 30 };
/* After every so many trial steps, a chain is tested for a rattle that need not end. */
enum { CHECK_PERIOD = 256, MOST_TRIALS = 100000 };
/* Points that friction has locked would ring without end. After so many trials each reloading starts anew, which damps
 * it. */
enum { RINGING_TRIALS = 50000 };
static const double FIRST_STEP = 0.02; /* of the fastest point's compression */
static const double SAFETY = 0.8, MOST_GROWTH = 8, LEAST_GROWTH = 0.1;
/* A lower order serves if its error is below this share of what is allowed; the next step is then longer. */
static const double EARLY_ERROR = 0.5, EARLY_GROWTH = 2.5;
/* Extrapolation magnifies the error of friction, so its sweeps go on to this share of what is allowed. */
static const double SWEEP_SHARE = 1e-3;
/* A step that nears the stop of a slip goes this share of the way. */
static const double TOWARDS_STOP = 0.97;

/* A point closes or parts within this share of a step from its end. */
static const double NEAR_END = 0.02;
/* A point may pass its deepest by this share of the root of its stored speed times what is allowed. */
static const double PAST_DEEPEST = 0.3;
/* Below this restitution a point would ring on its line of unloading for too long, and has next to nothing to give. */
static const double LEAST_RINGING = 0.01;

/* A state is x, and then these of each point. */
enum { DEPTH, IMPULSE, POINT_STATES = IMPULSE + 3 };

typedef struct link {
    bool unloads;                /* it is on the line of unloading, in either direction */
    double deepest;              /* where that line began; 0 if it is left as soon as the point closes */
    double w[3];                 /* the tangents' block of G G' */
    double pressed, friction[2]; /* the impulses of the substep */
    double ratio[2];             /* of the last friction to its normal impulse */
} link;

struct tp_chain {
    tp_cluster *c;
    double allowed;
    double wish; /* the step that error control would take */
    int length;
    bool may_ring;
    link *links;
    bool *was_loaded;
    double *state, *table[ORDER];
};

tp_chain *tp_chain_create(int columns, int points, tp_arena *arena) {
    tp_chain *s = TP_TAKE(arena, tp_chain, 1);
    if (!s) return NULL;
    s->links = TP_TAKE(arena, link, points);
    s->was_loaded = TP_TAKE(arena, bool, points);
    s->state = TP_TAKE(arena, double, columns + POINT_STATES * points);
    for (int k = 0; k < ORDER; k++) s->table[k] = TP_TAKE(arena, double, columns + POINT_STATES * points);
    return arena->failed ? NULL : s;
}

static double *own(const tp_chain *s, double *state, int i) { return state + s->c->size + POINT_STATES * i; }

static double force_at(const tp_cluster_point *p, double depth) {
    if (!(depth > 0)) return 0;
    return p->stiffness * (p->exponent == 1.5 ? depth * sqrt(depth) : tp_scalar_pow(depth, p->exponent));
}

/* The speed that the work stored in a point would give it. */
static double stored_speed(const tp_chain *s, int i, double depth) {
    const tp_cluster_point *p = &s->c->points[i];
    return depth > 0 ? sqrt(2 * p->weight * force_at(p, depth) * depth / (p->exponent + 1)) : 0;
}

/* Minimises p'w p / 2 + b . p within a disc: p = -(w + shift)^-1 b, with Newton's method on 1 / |p|. */
static void least_in_disc(const double w[3], const double b[2], double radius, double p[2]) {
    double shift = 0, length = 0;
    for (int i = 0; i < MOST_DISC_ITERATIONS; i++) {
        double a = w[0] + shift, d = w[2] + shift, inverse = 1 / (a * d - w[1] * w[1]);
        p[0] = (w[1] * b[1] - d * b[0]) * inverse;
        p[1] = (w[1] * b[0] - a * b[1]) * inverse;
        length = sqrt(p[0] * p[0] + p[1] * p[1]);
        if (length <= radius * (1 + 1e-9)) break;
        double slope = (d * p[0] * p[0] - 2 * w[1] * p[0] * p[1] + a * p[1] * p[1]) * inverse;
        shift += (length / radius - 1) * length * length / slope;
    }
    for (int k = 0; length > radius && k < 2; k++) p[k] *= radius / length;
}

/* Gives the change of speed. */
static double rub(const tp_chain *s, int i, double *x) {
    const tp_cluster_point *p = &s->c->points[i];
    link *l = &s->links[i];
    double b[2] = {0}, next[2] = {0}, radius = p->friction * l->pressed, change = 0;
    for (int k = 1; k < p->rows && k < 3; k++)
        b[k - 1] = tp_rate_after(s->c, p, k, x) - l->w[k - 1] * l->friction[0] - l->w[k] * l->friction[1];
    if (p->rows == 2)
        next[0] = tp_most(-radius, tp_least(-b[0] / l->w[0], radius));
    else
        least_in_disc(l->w, b, radius, next);
    for (int k = 1; k < p->rows && k < 3; k++) {
        tp_add_scaled(s->c->size, next[k - 1] - l->friction[k - 1], p->row[k], x);
        change += fabs(next[k - 1] - l->friction[k - 1]) * p->weight;
        l->friction[k - 1] = next[k - 1];
    }
    return change;
}

static void substep(const tp_chain *s, double *state, double h) {
    const tp_cluster *c = s->c;
    int rubbing = 0;
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        double gain = s->links[i].unloads ? 1 / (p->restitution * p->restitution) : 1;
        own(s, state, i)[DEPTH] -= h * gain * tp_rate_after(c, p, 0, state);
    }
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        link *l = &s->links[i];
        l->pressed = h * force_at(p, own(s, state, i)[DEPTH]);
        for (int k = 0; k < 2; k++) l->friction[k] = l->ratio[k] * l->pressed;
        for (int k = tp_first_row(p); l->pressed > 0 && k < p->rows && k < 3; k++)
            tp_add_scaled(c->size, k ? l->friction[k - 1] : l->pressed, p->row[k], state);
        rubbing += l->pressed > 0 && p->rows > 1;
    }
    for (int sweep = 0; rubbing && sweep < MOST_SWEEPS; sweep++) {
        double change = 0;
        for (int i = 0; i < c->n_points; i++)
            if (s->links[i].pressed > 0 && c->points[i].rows > 1) change += rub(s, i, state);
        if (rubbing == 1 || change <= SWEEP_SHARE * s->allowed) break;
    }
    for (int i = 0; i < c->n_points; i++) {
        link *l = &s->links[i];
        double *impulse = own(s, state, i) + IMPULSE;
        if (!(l->pressed > 0)) continue;
        impulse[0] += l->pressed;
        for (int k = 0; k < 2; k++) {
            impulse[1 + k] += l->friction[k];
            l->ratio[k] = l->friction[k] / l->pressed;
        }
    }
}

/* The difference between the table's first two rows, in units of what is allowed. */
static double error_of(const tp_chain *s) {
    const tp_cluster *c = s->c;
    double error = 0, *apart = c->scratch;
    for (int j = 0; j < c->size; j++) apart[j] = s->table[0][j] - s->table[1][j];
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        for (int k = 0; k < p->rows; k++) error = tp_most(error, fabs(tp_dot_product(c->size, p->row[k], apart)));
        double stored = stored_speed(s, i, own(s, s->table[0], i)[DEPTH]);
        stored -= stored_speed(s, i, own(s, s->table[1], i)[DEPTH]);
        error = tp_most(error, fabs(stored) * (s->links[i].unloads ? p->restitution : 1));
    }
    return isfinite(tp_dot_product(s->length, s->table[0], s->table[0])) ? error / s->allowed : INFINITY;
}

/* Aitken and Neville's scheme, up to the first order that is good enough. It leaves the result in the table's first
 * row, and that of one order less in its second. Gives the error, and the growth of the step that it calls for. */
static double try_step(const tp_chain *s, double h, double *growth) {
    double error = 0;
    *growth = MOST_GROWTH;
    for (int k = 0; k < ORDER; k++) {
        memcpy(s->table[k], s->state, (size_t)s->length * sizeof(double));
        for (int i = 0; i <= k; i++) substep(s, s->table[k], h / (k + 1));
        for (int j = k - 1; j >= 0; j--) {
            double factor = (double)(j + 1) / (k - j), *coarse = s->table[j];
            const double *fine = s->table[j + 1];
            for (int i = 0; i < s->length; i++) coarse[i] = fine[i] + factor * (fine[i] - coarse[i]);
        }
        if (k == 0) continue;
        error = error_of(s);
        if (k == ORDER - 1 || error > EARLY_ERROR) continue;
        if (k > 1) *growth = EARLY_GROWTH;
        return error;
    }
    *growth = tp_least(tp_most(SAFETY * tp_scalar_pow(error, -1.0 / ORDER), LEAST_GROWTH), MOST_GROWTH);
    return error;
}

/* The share of the trial step at which a point turns between loading and unloading; 1 or more if it has not passed
 * that by enough to matter. */
static double share_to_turn(const tp_chain *s, int i) {
    const tp_cluster_point *p = &s->c->points[i];
    double sense = s->links[i].unloads ? -1 : 1, e = p->restitution;
    double before = sense * tp_rate_after(s->c, p, 0, s->state), past = sense * tp_rate_after(s->c, p, 0, s->table[0]);
    double stored = stored_speed(s, i, tp_most(own(s, s->state, i)[DEPTH], own(s, s->table[0], i)[DEPTH]));
    if (tp_least(past, stored) <= s->allowed || past * past * (1 - e * e) <= 2 * s->allowed * e * stored) return 1;
    return before < -s->allowed ? (s->allowed / 2 - before) / (past - before) : 0.5;
}

/* The same for where it is pressed past its deepest again. That kink does harm only to second order. */
static double share_to_deepest(const tp_chain *s, int i) {
    double deepest = stored_speed(s, i, s->links[i].deepest), slack = PAST_DEEPEST * sqrt(s->allowed * deepest);
    double before = stored_speed(s, i, own(s, s->state, i)[DEPTH]),
           after = stored_speed(s, i, own(s, s->table[0], i)[DEPTH]);
    if (after <= deepest + slack) return 1;
    return tp_most((deepest + slack / 2 - before) / (after - before), LEAST_GROWTH);
}

/* The same for where it closes or parts, which could hide in a substep. */
static double share_to_touch(const tp_chain *s, int i) {
    double before = own(s, s->state, i)[DEPTH], after = own(s, s->table[0], i)[DEPTH],
           share = before / (before - after);
    if (!(before * after < 0) || (before > 0 ? share > 1 - NEAR_END : share < NEAR_END)) return 1;
    double stored = stored_speed(s, i, tp_most(before, after));
    return stored * stored <= s->allowed * tp_most(stored, fabs(tp_rate_after(s->c, &s->c->points[i], 0, s->state)))
               ? 1
               : share;
}

/* The same for the stop of its slip, which could hide in the first substep. It is above 1 if the stop lies ahead. */
static double share_to_stop(const tp_chain *s, int i) {
    const tp_cluster_point *p = &s->c->points[i];
    double square = 0, kept = 0;
    for (int k = 1; k < p->rows; k++) {
        double before = tp_rate_after(s->c, p, k, s->state);
        square += before * before;
        kept += before * tp_rate_after(s->c, p, k, s->table[0]);
    }
    bool is_loaded = own(s, s->state, i)[DEPTH] > 0 || own(s, s->table[0], i)[DEPTH] > 0;
    if (!is_loaded || square <= s->allowed * s->allowed || kept >= square) return INFINITY;
    return kept > 1e-3 * square ? square / (square - kept) : 0.5 * square / (square - tp_least(kept, 0));
}

static void turn_points(tp_chain *s) {
    for (int i = 0; i < s->c->n_points; i++) {
        const tp_cluster_point *p = &s->c->points[i];
        double *depth = &own(s, s->state, i)[DEPTH], e = p->restitution;
        if (s->links[i].unloads && *depth < 0) *depth *= e * e;
        s->was_loaded[i] |= *depth > 0;
        link *l = &s->links[i];
        bool is_below = s->may_ring && l->deepest > 0 && *depth < l->deepest;
        if (l->deepest > 0 && *depth > l->deepest) *depth = l->deepest + e * e * (*depth - l->deepest);
        l->unloads = *depth > 0 && (is_below || tp_rate_after(s->c, p, 0, s->state) > 0);
        if (l->unloads && !(e * stored_speed(s, i, *depth) > s->allowed)) *depth = 0, l->unloads = false;
        l->deepest = l->unloads && s->may_ring && e >= LEAST_RINGING ? tp_most(l->deepest, *depth) : 0;
    }
}

/* Nothing approaches, and what is still loaded has next to nothing to give back, or is locked by friction. `before` is
 * the state a time h ago. */
static bool has_ended(const tp_chain *s, double *before, double h) {
    for (int i = 0; i < s->c->n_points; i++) {
        const tp_cluster_point *p = &s->c->points[i];
        double rate = tp_rate_after(s->c, p, 0, s->state), depth = own(s, s->state, i)[DEPTH];
        double stored = stored_speed(s, i, depth), change = fabs(rate - tp_rate_after(s->c, p, 0, before));
        if (rate < -p->slow) return false;
        if (p->restitution * stored <= s->allowed) continue;
        if (rate > p->slow || change * depth > p->slow * stored * h) return false;
    }
    return true;
}

/* Gives the first step. */
static double begin(tp_chain *s, tp_cluster *c, double allowed) {
    s->c = c;
    s->allowed = allowed;
    s->may_ring = true;
    s->length = c->size + POINT_STATES * c->n_points;
    memset(s->state, 0, (size_t)s->length * sizeof(double));
    double h = INFINITY;
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        link *l = &s->links[i];
        *l = (link){.w = {1e-12 * p->weight, 0, 1e-12 * p->weight}};
        for (int j = 1; j < p->rows && j < 3; j++)
            for (int k = j; k < p->rows && k < 3; k++) l->w[j + k - 2] += tp_dot_product(c->size, p->row[j], p->row[k]);
        s->was_loaded[i] = false;
        double speed = -p->rate[0], power = speed * speed / (p->weight * p->stiffness);
        if (speed > p->slow) h = tp_least(h, FIRST_STEP * tp_scalar_pow(power, 1 / (p->exponent + 1)) / speed);
    }
    return h;
}

/* Takes a trial step, and sets the next one. Gives whether the impact has ended. */
static bool advance(tp_chain *s, double *step) {
    double h = *step, growth, error = try_step(s, h, &growth), turn = 1, stop = INFINITY;
    s->wish = growth >= EARLY_GROWTH ? tp_most(s->wish, growth * h) : growth * h;
    for (int i = 0; error < INFINITY && i < s->c->n_points; i++) {
        turn = tp_least(turn, tp_least(s->links[i].deepest > 0 ? share_to_deepest(s, i) : share_to_turn(s, i),
                                       share_to_touch(s, i)));
        stop = tp_least(stop, share_to_stop(s, i));
    }
    if (error > 1 || turn < 1 || stop < 1) {
        *step = h * tp_least(error > 1 ? growth : 1, tp_least(turn, stop));
        return false;
    }
    double *before = s->state;
    s->state = s->table[0];
    s->table[0] = before;
    *step = tp_least(s->wish, h * TOWARDS_STOP * (stop - 1));
    turn_points(s);
    return has_ended(s, before, h);
}

static bool is_faint(const tp_chain *s, double faint) {
    for (int i = 0; i < s->c->n_points; i++)
        if (tp_rate_after(s->c, &s->c->points[i], 0, s->state) < -faint ||
            stored_speed(s, i, own(s, s->state, i)[DEPTH]) > faint)
            return false;
    return true;
}

tp_chain_end tp_follow_chain(tp_problems *problems, tp_chain *s, tp_cluster *c, tp_impact_errors errors) {
    tp_chain_end end = TP_CHAIN_PARTED;
    double h = s->wish = begin(s, c, errors.allowed);
    for (int trial = 1; end == TP_CHAIN_PARTED && !advance(s, &h); trial++) {
        if (trial == MOST_TRIALS || !(h > 0 && h < INFINITY)) return TP_CHAIN_ENDLESS;
        s->may_ring = trial < RINGING_TRIALS;
        if (trial % CHECK_PERIOD) continue;
        if (is_faint(s, errors.faint) || tp_are_wedged(problems, c, s->was_loaded)) end = TP_CHAIN_RATTLES;
        memset(s->was_loaded, 0, (size_t)c->n_points * sizeof(bool));
    }
    for (int i = 0; i < c->n_points; i++)
        memcpy(c->points[i].impulse, own(s, s->state, i) + IMPULSE, sizeof c->points[i].impulse);
    tp_sum_impulses(c);
    return end;
}
