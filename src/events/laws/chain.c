/* An impact at several points, as the stiff limit of `penalty`. Each point has a depth d and the force
 * K d^n max(0, 1 + alpha d'), in the impact's own time. Friction is Coulomb's, and rigid. A point with no restitution
 * has an infinite alpha, and so does not yield at all.
 *
 * A substep is Euler's symplectic one. Steps extrapolate from several counts of substeps, under error control, and end
 * where a law has a kink. */
#include "events/laws/chain.h"

#include "expr/scalar.h"

#include <math.h>
#include <string.h>

/* After every so many trial steps, a chain is tested for a rattle that need not end. */
enum { CHECK_PERIOD = 256, MOST_TRIALS = 200000 };
static const double FIRST_STEP = 0.02; /* of the fastest point's compression */
static const double SAFETY = 0.8, MOST_GROWTH = 8, LEAST_GROWTH = 0.1;
/* A lower order serves if its error is below this share of what is allowed; the next step is then longer. */
static const double EARLY_ERROR = 0.5, EARLY_GROWTH = 2.5;
/* Extrapolation magnifies the error of a substep's impulses, so they are found to this share of what is allowed. */
static const double SUBSTEP_SHARE = 1e-3;
/* A step that nears a kink goes this share of the way. */
static const double TOWARDS_KINK = 0.97;
/* Damping is taken implicitly in a step that is longer than this share of the time in which it acts. */
static const double STIFF_STEP = 0.5;
/* Where points are tightly coupled, one that sticks is a damper of so many times the mass that can be behind it; but of
 * no more than the second number times its own effective mass, for rounding's sake. A plastic point is a share of that,
 * as its load counts for friction. What either yields is of first order in the substep, and is extrapolated away. */
static const double HOLDING = 1e5, MOST_HOLDING = 1e11, PLASTIC = 1e-2;
/* The least creep, as a share of what is allowed; and the least of that, as a share of the speed. */
static const double LEAST_CREEP = 1e-2, LEAST_ERROR = 1e-12;
/* Substeps of no time, each of which leaves a thousandth of the plastic points' approach. */
enum { FIRST_BLOWS = 5 };

tp_chain *tp_chain_create(int columns, int points, tp_arena *arena) {
    tp_chain *s = TP_TAKE(arena, tp_chain, 1);
    if (!s) return NULL;
    s->links = TP_TAKE(arena, tp_link, points);
    s->blows = TP_TAKE(arena, tp_blow, points);
    s->kept_blows = TP_TAKE(arena, tp_blow, points);
    s->was_loaded = TP_TAKE(arena, bool, points);
    s->state = TP_TAKE(arena, double, columns + TP_POINT_STATES * points);
    for (int k = 0; k < TP_CHAIN_ORDER; k++) s->table[k] = TP_TAKE(arena, double, columns + TP_POINT_STATES * points);
    return arena->failed ? NULL : s;
}

static bool is_plastic(const tp_cluster_point *p) { return p->restitution == 0 && !p->leader; }

static void set_blow(const tp_chain *s, double *state, int i, double h) {
    const tp_cluster_point *p = &s->c->points[i];
    tp_blow *b = &s->blows[i];
    double rate = s->links[i].rate = tp_rate_after(s->c, p, 0, state);
    if (p->leader) {
        const tp_blow *leader = &s->blows[p->leader - s->c->points];
        b->push = leader->push, b->damper = leader->damper, b->impulse[0] = leader->impulse[0];
    } else if (is_plastic(p)) {
        b->damper = PLASTIC * s->holding;
        if (h == 0) b->impulse[0] = 0;
    } else {
        double depth = tp_point_state(s, state, i)[TP_DEPTH] -= h * rate;
        tp_pressure at = depth > 0 ? tp_pressure_at(p, &s->links[i], depth, -rate) : (tp_pressure){0};
        double pressed = h * at.elastic * (1 - at.damping * rate);
        b->damper = s->is_stiff ? h * at.drag : 0;
        b->push = pressed + b->damper * rate;
        b->impulse[0] = tp_most(pressed, 0);
    }
}

/* The cluster's path is told of it with this weight. False if it takes Newton's method. */
static bool substep(const tp_chain *s, double *state, double h, bool is_last, double weight) {
    tp_cluster *c = s->c;
    for (int i = 0; i < c->n_points; i++) set_blow(s, state, i, h);
    double allowed = SUBSTEP_SHARE * s->allowed;
    if (s->is_tight)
        tp_solve_blows(c, s->blows, tp_most(h > 0 ? h * s->creeping : s->creeping, LEAST_CREEP * s->allowed), allowed,
                       state);
    else if (!tp_sweep_blows(c, s->blows, allowed, state))
        return false;
    for (int i = 0; i < c->n_points; i++) {
        double *own = tp_point_state(s, state, i);
        for (int k = 0; k < 3; k++) own[TP_IMPULSES + k] += c->points[i].piece[k] = s->blows[i].impulse[k];
        if (is_last) own[TP_HASTENING] = (s->links[i].rate - tp_rate_after(c, &c->points[i], 0, state)) / h;
    }
    if (c->path.tell && weight != 0) c->path.tell(c->path.context, weight);
    return true;
}

static bool take_substeps(const tp_chain *s, double *state, double h, int count, double weight) {
    memcpy(state, s->state, (size_t)s->length * sizeof(double));
    for (int i = 1; i <= count; i++)
        if (!substep(s, state, h / count, i == count, weight)) return false;
    return true;
}

/* The difference between the table's first two rows, in units of what is allowed. */
static double error_of(const tp_chain *s) {
    const tp_cluster *c = s->c;
    double error = 0, *apart = c->scratch;
    for (int j = 0; j < c->size; j++) apart[j] = s->table[0][j] - s->table[1][j];
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        for (int k = 0; k < p->rows; k++) error = tp_most(error, fabs(tp_dot_product(c->size, p->row[k], apart)));
        error = tp_most(error, fabs(tp_stored_speed(p, tp_point_state(s, s->table[0], i)[TP_DEPTH]) -
                                    tp_stored_speed(p, tp_point_state(s, s->table[1], i)[TP_DEPTH])));
    }
    return isfinite(tp_dot_product(s->length, s->table[0], s->table[0])) ? error / s->allowed : INFINITY;
}

static tp_pressure present_pressure(const tp_chain *s, int i) {
    const tp_cluster_point *p = &s->c->points[i];
    return tp_pressure_at(p, &s->links[i], tp_point_state(s, s->state, i)[TP_DEPTH],
                          -tp_rate_after(s->c, p, 0, s->state));
}

static void choose_method(tp_chain *s, double h) {
    double damping = 0, load = 0;
    for (int i = 0; i < s->c->n_points; i++) {
        tp_pressure at = present_pressure(s, i);
        damping += s->blows[i].w_normal * tp_most(at.drag, at.elastic * at.damping);
        load += at.elastic * tp_most(1 - at.damping * tp_rate_after(s->c, &s->c->points[i], 0, s->state), 1);
    }
    s->is_stiff = h * damping > STIFF_STEP;
    s->is_tight = s->is_stiff || s->has_plastic;
    s->creeping = load / s->holding;
}

/* Aitken and Neville's scheme, up to the first order that is good enough. It leaves the result in the table's first
 * row, and that of one order less in its second. Gives the error, and the growth of the step that it calls for. */
static double try_step(tp_chain *s, double h, double *growth) {
    double error = 0;
    *growth = MOST_GROWTH;
    if (s->c->path.tell) memcpy(s->kept_blows, s->blows, (size_t)s->c->n_points * sizeof(tp_blow));
    for (int k = 0; k < TP_CHAIN_ORDER; k++) {
        if (!take_substeps(s, s->table[k], h, s->order = k + 1, 0)) {
            s->is_tight = true;
            return try_step(s, h, growth);
        }
        for (int j = k - 1; j >= 0; j--) {
            double factor = (double)(j + 1) / (k - j), *coarse = s->table[j];
            const double *fine = s->table[j + 1];
            for (int i = 0; i < s->length; i++) coarse[i] = fine[i] + factor * (fine[i] - coarse[i]);
        }
        if (k == 0) continue;
        error = error_of(s);
        if (k == TP_CHAIN_ORDER - 1 || error > EARLY_ERROR) continue;
        if (k > 1) *growth = EARLY_GROWTH;
        return error;
    }
    *growth = tp_least(tp_most(SAFETY * tp_scalar_pow(error, -1.0 / TP_CHAIN_ORDER), LEAST_GROWTH), MOST_GROWTH);
    return error;
}

/* An output's integrand may have kinks of its own. This gives the trial step over the longest that it allows. */
static double length_for_outputs(const tp_chain *s) {
    double change = 0, total = s->fastest;
    for (int i = 0; i < s->c->n_points; i++) {
        double weight = s->c->points[i].weight, impulse = tp_point_state(s, s->table[0], i)[TP_IMPULSES];
        change = tp_most(weight * (impulse - tp_point_state(s, s->state, i)[TP_IMPULSES]), change);
        total = tp_most(weight * impulse, total);
    }
    return change / (TP_PATH_PIECE * total);
}

/* Takes the trial's substeps again, from the same guesses, with the weights that the extrapolation gave them. */
static void tell_step(const tp_chain *s, double h) {
    memcpy(s->blows, s->kept_blows, (size_t)s->c->n_points * sizeof(tp_blow));
    for (int count = 1; count <= s->order; count++) {
        double weight = 1;
        for (int other = 1; other <= s->order; other++) weight *= other == count ? 1 : (double)count / (count - other);
        take_substeps(s, s->table[1], h, count, weight);
    }
}

/* Nothing approaches, and what is still loaded has next to nothing to give back, or is locked by friction. `before` is
 * the state a time h ago. */
static bool has_ended(const tp_chain *s, double *before, double h) {
    for (int i = 0; i < s->c->n_points; i++) {
        const tp_cluster_point *p = &s->c->points[i];
        double rate = tp_rate_after(s->c, p, 0, s->state), depth = tp_point_state(s, s->state, i)[TP_DEPTH];
        double stored = tp_stored_speed(p, depth), change = fabs(rate - tp_rate_after(s->c, p, 0, before));
        if (rate < -p->slow) return false;
        if (stored <= s->allowed || present_pressure(s, i).damping * (rate + s->allowed) >= 1) continue;
        if (rate > p->slow || change * depth > p->slow * stored * h) return false;
    }
    return true;
}

/* No step goes further into a new compression than the first does: a longer one could pass through it unseen. */
static double step_to_touches(const tp_chain *s) {
    double h = INFINITY;
    for (int i = 0; i < s->c->n_points; i++) {
        const tp_cluster_point *p = &s->c->points[i];
        double speed = -tp_rate_after(s->c, p, 0, s->state), gap = -tp_point_state(s, s->state, i)[TP_DEPTH];
        if (p->leader || is_plastic(p) || !(speed > p->slow && gap >= 0) ||
            TOWARDS_KINK * gap > speed * tp_least(h, s->wish))
            continue;
        double power = speed * speed / (p->weight * p->stiffness * (1 + p->damping.factor));
        h = tp_least(h, tp_most(TOWARDS_KINK * gap, FIRST_STEP * tp_scalar_pow(power, 1 / (p->exponent + 1))) / speed);
    }
    return h;
}

static void stop_plastic_points(tp_chain *s) {
    s->is_tight = true;
    for (int round = 0; round < FIRST_BLOWS; round++) {
        double fastest = 0;
        for (const tp_cluster_point *p = s->c->points; p < s->c->points + s->c->n_points; p++)
            if (is_plastic(p)) fastest = tp_most(-tp_rate_after(s->c, p, 0, s->state), fastest);
        if (fastest <= s->allowed) return;
        s->creeping = fastest / HOLDING;
        substep(s, s->state, 0, false, 1);
    }
}

/* Gives the first step; infinity if no point approaches once the plastic ones have stopped. */
static double begin(tp_chain *s, tp_cluster *c, double allowed) {
    s->c = c;
    s->allowed = allowed;
    s->length = c->size + TP_POINT_STATES * c->n_points;
    memset(s->state, 0, (size_t)s->length * sizeof(double));
    s->has_plastic = false;
    s->fastest = 0;
    s->holding = INFINITY;
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        s->blows[i] = tp_blow_at(c, p);
        s->was_loaded[i] = false;
        s->has_plastic |= is_plastic(p);
        if (!p->leader)
            s->holding = tp_least(tp_least(HOLDING / p->inverse_mass, MOST_HOLDING / p->weight), s->holding);
    }
    stop_plastic_points(s);
    for (int i = 0; i < c->n_points; i++) {
        s->fastest = tp_most(-tp_rate_after(c, &c->points[i], 0, s->state), s->fastest);
        tp_remember_compression(s, i, 0);
    }
    s->wish = INFINITY;
    return step_to_touches(s);
}

/* Takes a trial step, and sets the next one. Gives whether the impact has ended. */
static bool advance(tp_chain *s, double *step) {
    choose_method(s, *step);
    double h = *step, growth, error = try_step(s, h, &growth), wish = s->wish;
    s->wish = growth >= EARLY_GROWTH ? tp_most(wish, growth * h) : growth * h;
    /* A trial that has overflowed leaves no guesses for the next. */
    for (int i = 0; !(error < INFINITY) && i < s->c->n_points; i++) s->blows[i] = tp_blow_at(s->c, &s->c->points[i]);
    double kink = error < INFINITY ? tp_share_to_kink(s, h) : INFINITY;
    if (kink < 1) {
        /* The error is then mostly the kink's. */
        s->wish = tp_most(s->wish, h / 2);
        *step = h * tp_least(TOWARDS_KINK * kink, error > 1 ? tp_most(growth, 0.5) : 1);
        return false;
    }
    *step = s->wish;
    if (error > 1) return false;
    double length = s->c->path.tell ? length_for_outputs(s) : 0;
    *step = tp_least(SAFETY * h / length, *step);
    if (length > 1) return false;
    if (s->c->path.tell) tell_step(s, h);
    double *before = s->state;
    s->state = s->table[0];
    s->table[0] = before;
    *step = tp_least(*step, h * TOWARDS_KINK * (kink - 1));
    for (int i = 0; i < s->c->n_points; i++) {
        const double *then = tp_point_state(s, before, i);
        tp_remember_compression(s, i, then[TP_DEPTH]);
        s->was_loaded[i] |= tp_point_state(s, s->state, i)[TP_IMPULSES] > then[TP_IMPULSES];
    }
    *step = tp_least(step_to_touches(s), *step);
    return has_ended(s, before, h);
}

static bool is_faint(const tp_chain *s, double faint) {
    for (int i = 0; i < s->c->n_points; i++)
        if (tp_rate_after(s->c, &s->c->points[i], 0, s->state) < -faint ||
            tp_stored_speed(&s->c->points[i], tp_point_state(s, s->state, i)[TP_DEPTH]) > faint)
            return false;
    return true;
}

tp_chain_end tp_follow_chain(tp_problems *problems, tp_chain *s, tp_cluster *c, tp_impact_errors errors) {
    tp_chain_end end = TP_CHAIN_PARTED;
    double h = s->wish = begin(s, c, tp_most(errors.allowed, LEAST_ERROR * errors.speed));
    bool is_over = h == INFINITY;
    for (int i = 0; is_over && i < c->n_points; i++)
        if (tp_rate_after(c, &c->points[i], 0, s->state) < -c->points[i].slow) return TP_CHAIN_ENDLESS;
    for (int trial = 1; !is_over && end == TP_CHAIN_PARTED && !advance(s, &h); trial++) {
        if (trial == MOST_TRIALS || !(h > 0 && h < INFINITY)) return TP_CHAIN_ENDLESS;
        if (trial % CHECK_PERIOD) continue;
        if (is_faint(s, errors.faint) || tp_are_wedged(problems, c, s->was_loaded)) end = TP_CHAIN_RATTLES;
        memset(s->was_loaded, 0, (size_t)c->n_points * sizeof(bool));
    }
    for (int i = 0; i < c->n_points; i++)
        memcpy(c->points[i].impulse, tp_point_state(s, s->state, i) + TP_IMPULSES, sizeof c->points[i].impulse);
    memcpy(c->x, s->state, (size_t)c->size * sizeof(double));
    return end;
}
