/* Each contact has two pairs, whose products follow a common value down to 0:
 *     p_n and u_n, both positive;     X = (mu p_n, p_t) and Y = (sliding speed, u_t), both in the second-order cone.
 * The second pair is scaled as Nesterov and Todd do. Impulses are multiplied by their weight here, and so are speeds.
 */
#include "kernels/cone/barrier.h"

#include "kernels/cone/coulomb.h"

#define LEAST_COMPLIANCE 1e-13 /* added to the softness in the Newton step alone, which bounds D */

enum { BISECTIONS = 24 };

typedef struct cone_vector {
    tp_real at[3];
} cone_vector;

/* The unknowns of a block, or a change of them. `slack` becomes the rate u as the steps remove what they differ by. */
typedef struct unknowns {
    tp_real p[3], slack[3], sliding;
} unknowns;

/* A register of blocks. */
typedef struct pair {
    tp_mask real, contact, rubs;
    tp_real mu, mass, softness, compliance;
    unknowns now, step;
    tp_real miss[3];              /* u - slack */
    tp_real lift;                 /* convexity times mu: the normal rate counts less by this times d(sliding speed) */
    cone_vector w, lambda;        /* the scaling W, which is eta times a hyperbolic turn to w; and W Y */
    tp_real eta, by_eta, by_turn; /* eta, 1 / eta, and 1 / (1 + w_0) */
    tp_real gain, lean[3];        /* the first row of W^2 is (1, lean) / gain */
    tp_real e[3], aim;            /* the change of p if u stays; and the first entry of dX + W^2 dY */
    tp_real shift[3];             /* the miss of a tangent, with what the compliance makes of the rest of dX + W^2 dY */
    tp_real d[3][3];
} pair;

#define EACH_PAIR(c, i, b)                                                                                             \
    pair *(c) = (pair *)(b)->state;                                                                                    \
    for (int(i) = 0; (i) < (b)->count; (i) += TP_WIDTH, (c)++)

/* Calls a function whose last argument is the count of rows, as a constant. */
#define BY_ROWS(b, function, ...) ((b)->spatial ? function(__VA_ARGS__, 3) : function(__VA_ARGS__, 2))

TP_INLINE tp_real tangential_dot(cone_vector a, cone_vector b, int rows) {
    return rows == 2 ? a.at[1] * b.at[1] : a.at[1] * b.at[1] + a.at[2] * b.at[2];
}
TP_INLINE tp_real dot(cone_vector a, cone_vector b, int rows) { return a.at[0] * b.at[0] + tangential_dot(a, b, rows); }
TP_INLINE tp_real hyperbolic_dot(cone_vector a, cone_vector b, int rows) {
    return a.at[0] * b.at[0] - tangential_dot(a, b, rows);
}
TP_INLINE cone_vector primal(const pair *c, const unknowns *v) {
    return (cone_vector){{c->mu * v->p[0], v->p[1], v->p[2]}};
}
TP_INLINE cone_vector dual(const unknowns *v) { return (cone_vector){{v->sliding, v->slack[1], v->slack[2]}}; }

/* W v for a `sign` of 1, and its inverse for -1. */
TP_INLINE cone_vector scaled(const pair *c, cone_vector v, double sign, int rows) {
    tp_real along = sign * tangential_dot(c->w, v, rows), size = sign > 0 ? c->eta : c->by_eta;
    tp_real shift = sign * (v.at[0] + along * c->by_turn);
    cone_vector result = {{size * (c->w.at[0] * v.at[0] + along)}};
    for (int k = 1; k < rows; k++) result.at[k] = size * (v.at[k] + shift * c->w.at[k]);
    return result;
}

static size_t state_packs(int blocks) { return ((size_t)blocks / TP_WIDTH + 1) * sizeof(pair) / sizeof(tp_pack) + 1; }

TP_INLINE void give_impulses(const tp_barrier *b, const pair *c, int i) {
    for (int k = 0; k < 3; k++) tp_store(b->p.at[k] + i, c->now.p[k] * c->mass);
}

/* Finds the pairs on the path that have p - slack = z. On it, Y is the product times the inverse of X. */
static void centre(pair *c, const tp_real z[3], double product) {
    tp_real larger = 0.5 * (tp_vabs(z[0]) + tp_vsqrt(z[0] * z[0] + 4 * product));
    tp_real normal = tp_vselect(z[0] > 0, larger, product / larger);
    c->now.p[0] = tp_vselect(c->contact, normal, c->now.p[0]);
    c->now.slack[0] = tp_where(c->contact, product / normal);
    tp_real radius = c->mu * normal, length = tp_vsqrt(z[1] * z[1] + z[2] * z[2]), share = tp_splat(0);
    for (int k = 1; k <= BISECTIONS; k++) {
        tp_real more = share + 1.0 / (1 << k);
        share = tp_vselect((length - more * radius) * radius * (1 - more * more) > product * more, more, share);
    }
    tp_real sliding = product / (radius * (1 - share * share)), along = tp_where(length > 0, share / length);
    c->now.sliding = tp_where(c->rubs, sliding);
    for (int k = 1; k < 3; k++) {
        c->now.p[k] = tp_where(c->rubs, radius * along * z[k]);
        c->now.slack[k] = tp_where(c->rubs, -sliding * along * z[k]);
    }
}

static void start(const tp_barrier *b, double level) {
    static const double numbers[TP_WIDEST_REGISTER] = {0, 1, 2, 3, 4, 5, 6, 7};
    EACH_PAIR(c, i, b) {
        tp_real index = tp_load(numbers) + (double)i, weight = tp_load(b->weight + i), z[3];
        *c = (pair){.real = index < (double)b->count, .mu = tp_load(b->friction + i)};
        c->mass = tp_where(c->real, 1 / weight);
        c->softness = tp_load(b->softness + i) * c->mass;
        c->compliance = LEAST_COMPLIANCE + c->softness;
        c->contact = c->real & (index >= (double)b->bilateral);
        c->rubs = c->contact & (c->mu > 0);
        c->now.p[0] = tp_where(c->real, weight * tp_load(b->p.at[0] + i));
        for (int k = 0; k < 3; k++) z[k] = weight * tp_load(b->p.at[k] + i) - tp_load(b->u.at[k] + i);
        centre(c, z, level * level);
        give_impulses(b, c, i);
    }
}

TP_INLINE unknowns after(const pair *c, double length, int rows) {
    unknowns v = c->now;
    for (int k = 0; k < rows; k++) {
        v.p[k] += length * c->step.p[k];
        v.slack[k] += length * c->step.slack[k];
    }
    v.sliding += length * c->step.sliding;
    return v;
}

static void advance(const tp_barrier *b, double length) {
    EACH_PAIR(c, i, b) {
        c->now = after(c, length, 3);
        give_impulses(b, c, i);
    }
}

static double measure(const tp_barrier *b) {
    tp_real worst = tp_splat(0);
    EACH_PAIR(c, i, b) {
        for (int k = 0; k < 3; k++) c->miss[k] = tp_load(b->u.at[k] + i) - c->now.slack[k] + c->softness * c->now.p[k];
        for (int k = 0; k < 3; k++) worst = tp_worse(worst, tp_where(c->real, tp_vabs(c->miss[k])));
    }
    return tp_worst_lane(worst);
}

/* Where there is no friction, all of it is 0. */
TP_INLINE void find_scaling(pair *c, int rows) {
    cone_vector x = primal(c, &c->now), y = dual(&c->now);
    tp_real x_size = tp_vsqrt(hyperbolic_dot(x, x, rows)), y_size = tp_vsqrt(hyperbolic_dot(y, y, rows));
    tp_real by_x = 1 / x_size, by_y = 1 / y_size, half = 1 / tp_vsqrt(2 + 2 * dot(x, y, rows) * by_x * by_y);
    for (int k = 0; k < rows; k++)
        c->w.at[k] = tp_where(c->rubs, half * (x.at[k] * by_x + (k ? -y.at[k] : y.at[k]) * by_y));
    c->eta = tp_where(c->rubs, tp_vsqrt(x_size * by_y));
    c->by_eta = tp_where(c->rubs, c->eta * y_size * by_x);
    c->by_turn = 1 / (1 + c->w.at[0]);
    c->lambda = scaled(c, y, 1, rows);
    tp_real by_first = 1 / (2 * c->w.at[0] * c->w.at[0] - 1);
    c->gain = c->by_eta * c->by_eta * by_first;
    for (int k = 1; k < rows; k++) c->lean[k] = 2 * c->w.at[0] * c->w.at[k] * by_first;
}

/* D, once the sliding speed is eliminated. The compliance takes a share of the lean: without that, a step near the
 * path's end would leave the cones of contacts that stick. */
TP_INLINE void linearise_pair(pair *c, int rows) {
    find_scaling(c, rows);
    tp_real softness = c->by_eta * c->by_eta, length = tangential_dot(c->w, c->w, rows);
    tp_real along = tp_where(c->rubs, 1 / (c->compliance + (2 * c->w.at[0] * c->w.at[0] - 1) * softness));
    tp_real across = rows == 2 ? along : tp_where(c->rubs, 1 / (c->compliance + softness));
    tp_real excess = rows == 2 ? tp_splat(0) : tp_where(length > 0, (along - across) / length);
    tp_real kept = along * (2 * c->w.at[0] * c->w.at[0] - 1) * softness; /* 1 - compliance along */
    for (int k = 1; k < rows; k++) {
        c->gain += c->compliance * kept * c->lean[k] * c->lean[k];
        c->lean[k] *= kept;
    }
    tp_real compliance = c->compliance + tp_where(c->contact, c->now.slack[0] / c->now.p[0]);
    c->d[0][0] = 1 / (compliance + c->lift * c->mu * c->gain);
    for (int k = 1; k < rows; k++) c->d[0][k] = c->d[0][0] * c->lift * c->lean[k];
    for (int k = 1; k < rows; k++) {
        for (int j = 0; j < rows; j++) c->d[k][j] = c->lean[k] * c->mu * c->d[0][j];
        for (int j = 1; j < rows; j++) c->d[k][j] += (k == j ? across : tp_splat(0)) + excess * c->w.at[k] * c->w.at[j];
    }
}

static void linearise(const tp_barrier *b, double convexity) {
    EACH_PAIR(c, i, b) {
        c->lift = convexity * c->mu;
        c->step = (unknowns){0};
        BY_ROWS(b, linearise_pair, c);
        for (int k = 0; k < 3; k++)
            for (int j = 0; j < 3; j++) tp_store(b->stiffness.d[k][j] + i, c->d[k][j] * c->mass);
    }
}

/* dX + W^2 dY, for a step after which the product is `target`. */
TP_INLINE cone_vector cone_aim(const pair *c, double target, int rows) {
    cone_vector a = scaled(c, primal(c, &c->step), -1, rows), b = scaled(c, dual(&c->step), 1, rows);
    cone_vector wanted = {{target - dot(a, b, rows)}};
    for (int k = 1; k < rows; k++) wanted.at[k] = -(a.at[0] * b.at[k] + b.at[0] * a.at[k]);
    cone_vector z = {{hyperbolic_dot(c->lambda, wanted, rows) / hyperbolic_dot(c->lambda, c->lambda, rows)}};
    for (int k = 1; k < rows; k++) z.at[k] = (wanted.at[k] - z.at[0] * c->lambda.at[k]) / c->lambda.at[0];
    cone_vector aim = scaled(c, z, 1, rows), x = primal(c, &c->now);
    for (int k = 0; k < rows; k++) aim.at[k] = tp_where(c->rubs, aim.at[k] - x.at[k]);
    return aim;
}

/* The compliance acts as though each rate grew by that times dp. */
TP_INLINE void aim_pair(pair *c, double target, int rows) {
    const unknowns *v = &c->now;
    tp_real rate =
        c->miss[0] + tp_where(c->contact, v->slack[0] - (target - c->step.p[0] * c->step.slack[0]) / v->p[0]);
    cone_vector aim = cone_aim(c, target, rows);
    c->aim = aim.at[0];
    c->e[0] = c->d[0][0] * (c->lift * c->aim * c->gain - rate);
    for (int k = 1; k < rows; k++) c->shift[k] = c->miss[k] + c->compliance * aim.at[k];
    for (int k = 1; k < rows; k++) {
        c->e[k] = aim.at[k] - c->lean[k] * (aim.at[0] - c->mu * c->e[0]);
        for (int j = 1; j < rows; j++) c->e[k] -= c->d[k][j] * c->shift[j];
    }
    for (int k = 1; k < rows; k++) c->e[0] -= c->d[0][k] * c->shift[k];
}

static void aim(const tp_barrier *b, double target, double second_order) {
    EACH_PAIR(c, i, b) {
        for (int k = 0; k < 3; k++) c->step.p[k] *= second_order;
        BY_ROWS(b, aim_pair, c, target);
        for (int k = 0; k < 3; k++) tp_store(b->e.at[k] + i, c->e[k] * c->mass);
    }
}

/* 1 over the length of step at which v + length dv leaves the cone; not positive if it never does. */
TP_INLINE tp_real nearness(cone_vector v, cone_vector dv, int rows) {
    tp_real size = hyperbolic_dot(v, v, rows), b = hyperbolic_dot(v, dv, rows);
    return (tp_vsqrt(tp_vmax(b * b - size * hyperbolic_dot(dv, dv, rows), tp_splat(0))) - b) / size;
}

TP_INLINE tp_real complete_pair(const tp_barrier *b, pair *c, int i, int rows) {
    tp_real du[3];
    for (int k = 0; k < rows; k++) du[k] = tp_load(b->u.at[k] + i);
    for (int k = 0; k < rows; k++) {
        c->step.p[k] = c->e[k];
        for (int j = 0; j < rows; j++) c->step.p[k] -= c->d[k][j] * du[j];
        c->step.slack[k] = tp_where(c->contact, du[k] + c->miss[k] + c->compliance * c->step.p[k]);
    }
    c->step.sliding = (c->aim - c->mu * c->step.p[0]) * c->gain;
    for (int k = 1; k < rows; k++) c->step.sliding -= c->lean[k] * (du[k] + c->shift[k]);
    c->step.slack[0] -= c->lift * c->step.sliding;
    tp_real normal = tp_worse(-c->step.p[0] / c->now.p[0], -c->step.slack[0] / c->now.slack[0]);
    tp_real friction = tp_worse(nearness(primal(c, &c->now), primal(c, &c->step), rows),
                                nearness(dual(&c->now), dual(&c->step), rows));
    return tp_worse(tp_where(c->contact, normal), tp_where(c->rubs, friction));
}

static double complete_step(const tp_barrier *b) {
    tp_real most = tp_splat(0);
    EACH_PAIR(c, i, b) most = tp_worse(most, BY_ROWS(b, complete_pair, b, c, i));
    return tp_worst_lane(most);
}

TP_INLINE tp_real products(const pair *c, double length, int rows) {
    unknowns v = after(c, length, rows);
    return tp_where(c->contact, v.p[0] * v.slack[0]) + tp_where(c->rubs, dot(primal(c, &v), dual(&v), rows));
}

/* The partial sums are those of the widest register, so that the bits do not depend on the width. */
static double mean_product(const tp_barrier *b, double length) {
    double sums[TP_WIDEST_REGISTER] = {0}, sum = 0;
    int count = 0;
    EACH_PAIR(c, i, b) {
        double *partial = sums + i % TP_WIDEST_REGISTER;
        tp_store(partial, tp_load(partial) + BY_ROWS(b, products, c, length));
        count += __builtin_popcount(tp_mask_bits(c->contact)) + __builtin_popcount(tp_mask_bits(c->rubs));
    }
    for (int k = 0; k < TP_WIDEST_REGISTER; k++) sum += sums[k];
    return count ? sum / count : 0;
}

const tp_barrier_kernels TP_ISA(tp_barrier) = {state_packs, start, advance,       measure,
                                               linearise,   aim,   complete_step, mean_product};
