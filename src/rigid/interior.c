/* Mehrotra's predictor and corrector. Each contact has two pairs, whose products follow a common value down to 0:
 *     p_n and u_n, both positive;     X = (mu p_n, p_t) and Y = (sliding speed, u_t), both in the second-order cone.
 * The second pair is scaled as Nesterov and Todd do. Impulses are multiplied by their weight here, and so are speeds.
 */
#include "rigid/interior.h"

#include <math.h>
#include <string.h>

#define GIVE 1e-12       /* a compliance in the Newton step alone, which bounds D */
#define TO_BOUNDARY 0.99 /* the share of the way that a step may go */
#define SHORT_STEP 0.1
enum { MOST_STEPS = 50 };

typedef struct cone_vector {
    double at[3];
} cone_vector;

/* The unknowns of an item, or a change of them. `slack` becomes the rate u as the steps remove what they differ by. */
typedef struct unknowns {
    double p[3], slack[3], sliding;
} unknowns;

typedef struct pair {
    unknowns now, step;
    double miss[3]; /* u - slack */
    bool bilateral, rubs;
    double mu;
    double
        lift; /* mu in a convex step, else 0: the normal rate counts less by this times the change of sliding speed */
    cone_vector w, lambda; /* the scaling W, which is eta times a hyperbolic turn to w; and W Y */
    double eta;
    double e[3], aim; /* the change of p if u stays; and the first entry of dX + W^2 dY */
    double d[3][3];
} pair;

struct tp_interior {
    tp_system *system;
    const tp_island *island;
    pair *pairs;
    double *x;
};

tp_interior *tp_interior_create(int items, int velocities, tp_system *system, tp_arena *arena) {
    tp_interior *s = TP_TAKE(arena, tp_interior, 1);
    if (!s) return NULL;
    *s = (tp_interior){
        .system = system, .pairs = TP_TAKE(arena, pair, items), .x = TP_TAKE(arena, double, velocities + TP_PANEL)};
    return arena->failed ? NULL : s;
}

static double tangential_dot(cone_vector a, cone_vector b) { return a.at[1] * b.at[1] + a.at[2] * b.at[2]; }
static double dot(cone_vector a, cone_vector b) { return a.at[0] * b.at[0] + tangential_dot(a, b); }
static double hyperbolic_dot(cone_vector a, cone_vector b) { return a.at[0] * b.at[0] - tangential_dot(a, b); }
static cone_vector primal(const pair *c, const unknowns *v) {
    return (cone_vector){{c->mu * v->p[0], v->p[1], v->p[2]}};
}
static cone_vector dual(const unknowns *v) { return (cone_vector){{v->sliding, v->slack[1], v->slack[2]}}; }

/* W v for a `sign` of 1, and its inverse for -1. */
static cone_vector scaled(const pair *c, cone_vector v, double sign) {
    double along = sign * tangential_dot(c->w, v), size = sign > 0 ? c->eta : 1 / c->eta;
    double shift = sign * (v.at[0] + along / (1 + c->w.at[0]));
    return (cone_vector){{size * (c->w.at[0] * v.at[0] + along), size * (v.at[1] + shift * c->w.at[1]),
                          size * (v.at[2] + shift * c->w.at[2])}};
}

static void find_scaling(pair *c) {
    cone_vector x = primal(c, &c->now), y = dual(&c->now);
    double x_size = sqrt(hyperbolic_dot(x, x)), y_size = sqrt(hyperbolic_dot(y, y));
    double half = 1 / sqrt(2 + 2 * dot(x, y) / (x_size * y_size));
    for (int k = 0; k < 3; k++) c->w.at[k] = half * (x.at[k] / x_size + (k ? -y.at[k] : y.at[k]) / y_size);
    c->eta = sqrt(x_size / y_size);
    c->lambda = scaled(c, y, 1);
}

/* The first row of W^2, over eta^2, is (this, 2 w_0 w_t). */
static double first_entry(const pair *c) { return 2 * c->w.at[0] * c->w.at[0] - 1; }
static double lean(const pair *c, int k) { return 2 * c->w.at[0] * c->w.at[k] / first_entry(c); }
static double sliding_gain(const pair *c) { return 1 / (c->eta * c->eta * first_entry(c)); }

/* D, once the sliding speed is eliminated. */
static void linearise(pair *c, const tp_item *item) {
    memset(c->d, 0, sizeof c->d);
    double compliance = GIVE + (c->bilateral ? item->law / item->weight : c->now.slack[0] / c->now.p[0]);
    c->d[0][0] = 1 / compliance;
    if (!c->rubs) return;
    find_scaling(c);
    c->d[0][0] = 1 / (compliance + c->lift * c->mu * sliding_gain(c));
    for (int k = 1; k < item->rows; k++) c->d[0][k] = c->d[0][0] * c->lift * lean(c, k);
    double squared = c->eta * c->eta, across = 1 / (GIVE + 1 / squared), along = 1 / (GIVE + first_entry(c) / squared);
    double length = tangential_dot(c->w, c->w), excess = length > 0 ? (along - across) / length : 0;
    for (int k = 1; k < item->rows; k++) {
        for (int j = 0; j < item->rows; j++) c->d[k][j] = lean(c, k) * c->mu * c->d[0][j];
        for (int j = 1; j < item->rows; j++) c->d[k][j] += (k == j ? across : 0) + excess * c->w.at[k] * c->w.at[j];
    }
}

/* dX + W^2 dY, for a step after which the product is `target`. The last step's second-order term is allowed for. */
static cone_vector cone_aim(const pair *c, double target) {
    cone_vector a = scaled(c, primal(c, &c->step), -1), b = scaled(c, dual(&c->step), 1), wanted, z;
    wanted.at[0] = target - dot(a, b);
    for (int k = 1; k < 3; k++) wanted.at[k] = -(a.at[0] * b.at[k] + b.at[0] * a.at[k]);
    z.at[0] = hyperbolic_dot(c->lambda, wanted) / hyperbolic_dot(c->lambda, c->lambda);
    for (int k = 1; k < 3; k++) z.at[k] = (wanted.at[k] - z.at[0] * c->lambda.at[k]) / c->lambda.at[0];
    cone_vector aim = scaled(c, z, 1), x = primal(c, &c->now);
    for (int k = 0; k < 3; k++) aim.at[k] -= x.at[k];
    return aim;
}

/* Sets e. The compliance acts as though each rate grew by GIVE dp. */
static void aim_at(pair *c, double target) {
    const unknowns *v = &c->now;
    double rate = c->miss[0];
    if (!c->bilateral) rate += v->slack[0] - (target - c->step.p[0] * c->step.slack[0]) / v->p[0];
    c->e[0] = -c->d[0][0] * rate;
    c->e[1] = c->e[2] = 0;
    if (!c->rubs) return;
    cone_vector aim = cone_aim(c, target);
    c->aim = aim.at[0];
    c->e[0] += c->d[0][0] * c->lift * c->aim * sliding_gain(c) - c->d[0][1] * c->miss[1] - c->d[0][2] * c->miss[2];
    double rigid[3];
    for (int k = 1; k < 3; k++) rigid[k] = aim.at[k] - lean(c, k) * (aim.at[0] - c->mu * c->e[0]);
    for (int k = 1; k < 3; k++) {
        c->e[k] = rigid[k];
        for (int j = 1; j < 3; j++)
            c->e[k] -= (c->d[k][j] - lean(c, k) * c->mu * c->d[0][j]) * (c->miss[j] + GIVE * rigid[j]);
    }
}

static void find_step(tp_interior *s, double target) {
    const tp_island *island = s->island;
    memset(s->x, 0, (size_t)island->columns * sizeof *s->x);
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        aim_at(&s->pairs[i], target);
        for (int k = 0; k < item->rows; k++) tp_item_add(item, k, s->pairs[i].e[k] / item->weight, s->x);
    }
    tp_system_solve(s->system, island, s->x);
    for (int i = 0; i < island->count; i++) {
        pair *c = &s->pairs[i];
        double du[3] = {0};
        for (int k = 0; k < island->items[i]->rows; k++) du[k] = tp_item_times(island->items[i], k, s->x);
        for (int k = 0; k < 3; k++) {
            c->step.p[k] = c->e[k] - c->d[k][0] * du[0] - c->d[k][1] * du[1] - c->d[k][2] * du[2];
            c->step.slack[k] = c->bilateral ? 0 : du[k] + c->miss[k] + GIVE * c->step.p[k];
        }
        if (!c->rubs) continue;
        c->step.sliding = (c->aim - c->mu * c->step.p[0]) * sliding_gain(c) - lean(c, 1) * c->step.slack[1] -
                          lean(c, 2) * c->step.slack[2];
        c->step.slack[0] -= c->lift * c->step.sliding;
    }
}

/* 1 over the length of step at which v + length dv leaves the cone; not positive if it never does. */
static double nearness(cone_vector v, cone_vector dv) {
    double size = hyperbolic_dot(v, v), b = hyperbolic_dot(v, dv), square = b * b - size * hyperbolic_dot(dv, dv);
    return ((square > 0 ? sqrt(square) : 0) - b) / size;
}

static double larger(double a, double b) { return b > a || isnan(b) ? b : a; }

static double longest_step(const tp_interior *s, double share) {
    double most = share;
    for (const pair *c = s->pairs; c < s->pairs + s->island->count; c++) {
        if (c->bilateral) continue;
        most = larger(larger(most, -c->step.p[0] / c->now.p[0]), -c->step.slack[0] / c->now.slack[0]);
        if (!c->rubs) continue;
        most = larger(most, nearness(primal(c, &c->now), primal(c, &c->step)));
        most = larger(most, nearness(dual(&c->now), dual(&c->step)));
    }
    return share / most;
}

static unknowns after(const pair *c, double length) {
    unknowns v = c->now;
    for (int k = 0; k < 3; k++) {
        v.p[k] += length * c->step.p[k];
        v.slack[k] += length * c->step.slack[k];
    }
    v.sliding += length * c->step.sliding;
    return v;
}

static double mean_product(const tp_interior *s, double length) {
    double sum = 0;
    int count = 0;
    for (const pair *c = s->pairs; c < s->pairs + s->island->count; c++) {
        if (c->bilateral) continue;
        unknowns v = after(c, length);
        sum += v.p[0] * v.slack[0] + (c->rubs ? dot(primal(c, &v), dual(&v)) : 0);
        count += 1 + c->rubs;
    }
    return count ? sum / count : 0;
}

/* Gives the items their impulses, and finds how far the slacks are from the rates. */
static double measure(tp_interior *s) {
    const tp_island *island = s->island;
    for (int i = 0; i < island->count; i++)
        for (int k = 0; k < 3; k++) island->items[i]->p[k] = s->pairs[i].now.p[k] / island->items[i]->weight;
    tp_island_motion(island, s->x);
    double worst = 0;
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        pair *c = &s->pairs[i];
        for (int k = 0; k < item->rows; k++) {
            c->miss[k] = item->q[k] + tp_item_times(item, k, s->x);
            c->miss[k] += c->bilateral ? item->law * item->p[0] : -c->now.slack[k];
            worst = larger(worst, fabs(c->miss[k]));
        }
    }
    return worst;
}

static void factor(tp_interior *s, bool convex) {
    for (int i = 0; i < s->island->count; i++) {
        const tp_item *item = s->island->items[i];
        pair *c = &s->pairs[i];
        tp_stiffness *stiffness = &s->system->stiffness[i];
        c->lift = convex ? c->mu : 0;
        linearise(c, item);
        c->step = (unknowns){0};
        stiffness->acts = true;
        for (int k = 0; k < 3; k++)
            for (int j = 0; j < 3; j++) stiffness->d[k][j] = c->d[k][j] / item->weight;
    }
    tp_system_factor(s->system, s->island);
}

/* Both set each pair's step, and give its length. */
static double exact_step(tp_interior *s, double product) {
    factor(s, false);
    find_step(s, 0);
    double left = mean_product(s, longest_step(s, 1)) / product;
    find_step(s, product * fmin(1, left * left * left));
    return longest_step(s, TO_BOUNDARY);
}

static double convex_step(tp_interior *s, double product, double miss) {
    factor(s, true);
    find_step(s, fmin(product, fmax(0.2 * product, 0.1 * miss * miss)));
    return longest_step(s, 0.9);
}

void tp_interior_solve(tp_interior *s, const tp_island *island, const tp_interior_options *options) {
    s->island = island;
    double push = options->push * island->scale, allowed = options->accuracy * island->scale;
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        pair *c = &s->pairs[i];
        *c = (pair){.bilateral = item->block->bilateral, .rubs = item->rows > 1, .mu = item->law};
        if (!c->bilateral) c->now = (unknowns){{push}, {push}, c->rubs ? push / c->mu : 0};
    }
    for (int k = 0, convex_until = 0;; k++) {
        double miss = measure(s), product = mean_product(s, 0);
        if (k == MOST_STEPS + 2 * options->convex_steps || (miss < allowed && product < allowed * allowed)) return;
        double length = k < convex_until ? convex_step(s, product, miss) : exact_step(s, product);
        if (options->convex_steps && k >= convex_until && length < SHORT_STEP) {
            convex_until = k + 1 + options->convex_steps;
            length *= 0.5;
        } else if (!(length > 1e-4)) {
            return;
        }
        for (int i = 0; i < island->count; i++) s->pairs[i].now = after(&s->pairs[i], length);
    }
}
