/* A contact obeys its law if three pairs (a, b) are not negative, and each has the product 0:
 *     (p_n, u_n),    (mu p_n + p_t, b_1),    (mu p_n - p_t, b_2),    with u_t = b_1 - b_2.
 * In space p_t and u_t lie along a heading, which turns with them. A Newton step takes each pair along the tangent of
 * the hyperbola a b = product, at a point of its own that stays positive: b = intercept - slope a.
 * Impulses are multiplied by their weight here, and so are speeds. */
#include "kernels/cone/barrier.h"

#include "kernels/cone/coulomb.h"

#define LEAST_COMPLIANCE 1e-11 /* added to the softness in the Newton step alone, which bounds D */
/* A member of a pair keeps at least the first share of what it was, and the second of how far it would pass 0. */
#define KEPT 0.08
#define REFLECTED 0.15
#define FURTHER 0.2 /* one that falls will go on falling, and is taken this much further, in proportion */

enum { PAIRS = 3 };

/* A register of blocks. */
typedef struct contacts {
    tp_mask real, unilateral, rubs;
    tp_real mu, weight, mass, softness;
    tp_real a[PAIRS], b[PAIRS];
    tp_real inverse[PAIRS], slope[PAIRS], intercept[PAIRS]; /* the first is 1 / (a b) */
    tp_real heading[2], turning;                            /* across the heading, u_t = -turning p_t */
} contacts;

#define EACH_REGISTER(c, i, b)                                                                                         \
    contacts *(c) = (contacts *)(b)->state;                                                                            \
    for (int(i) = 0; (i) < (b)->count; (i) += TP_WIDTH, (c)++)

static size_t state_packs(int blocks) {
    return ((size_t)blocks / TP_WIDTH + 1) * sizeof(contacts) / sizeof(tp_pack) + 1;
}

/* u gains the softness. */
TP_INLINE void read_state(const tp_barrier *b, const contacts *c, int i, tp_real p[3], tp_real u[3], int rows) {
    for (int k = 0; k < rows; k++) {
        p[k] = c->weight * tp_load(b->p.at[k] + i);
        u[k] = tp_vfma(c->softness, p[k], tp_load(b->u.at[k] + i));
    }
}

TP_INLINE tp_real along(const contacts *c, const tp_real v[3], int rows) {
    return rows == 2 ? v[1] : tp_vfma(c->heading[0], v[1], c->heading[1] * v[2]);
}

/* Turns the heading to p_t - u_t / turning, or to the opposite if that is nearer. */
TP_INLINE void turn(contacts *c, const tp_real p[3], const tp_real u[3]) {
    const tp_real z[3] = {{0}, c->turning * p[1] - u[1], c->turning * p[2] - u[2]};
    tp_real length = tp_vsqrt(tp_vfma(z[1], z[1], z[2] * z[2]));
    tp_real inverse = 1 / tp_vselect(along(c, z, 3) < 0, -length, length);
    for (int k = 0; k < 2; k++) c->heading[k] = tp_vselect(length > 0, z[k + 1] * inverse, c->heading[k]);
}

/* Each pair keeps its a - b. */
static void start(const tp_barrier *b, double product) {
    static const double numbers[TP_WIDEST_REGISTER] = {0, 1, 2, 3, 4, 5, 6, 7};
    const tp_real zero = tp_splat(0), one = tp_splat(1);
    EACH_REGISTER(c, i, b) {
        tp_real index = tp_load(numbers) + (double)i, p[3], u[3];
        c->real = index < (double)b->count;
        c->mu = tp_load(b->friction + i);
        c->weight = tp_load(b->weight + i);
        c->mass = 1 / c->weight;
        c->softness = tp_load(b->softness + i) * c->mass;
        c->unilateral = c->real & (index >= (double)b->bilateral);
        c->rubs = c->unilateral & (c->mu > 0);
        c->heading[0] = c->turning = one, c->heading[1] = zero;
        read_state(b, c, i, p, u, 3);
        if (b->spatial) turn(c, p, u);
        tp_real limit = c->mu * p[0], friction = along(c, p, 3), slip = along(c, u, 3);
        const tp_real z[PAIRS] = {p[0] - u[0], limit + friction - tp_vmax(slip, zero),
                                  limit - friction + tp_vmin(slip, zero)};
        for (int j = 0; j < PAIRS; j++) {
            tp_real larger = 0.5 * (tp_vabs(z[j]) + tp_vsqrt(z[j] * z[j] + 4 * product)), smaller = product / larger;
            c->a[j] = tp_vselect(z[j] > 0, larger, smaller);
            c->b[j] = tp_vselect(z[j] > 0, smaller, larger);
        }
    }
}

/* The normal impulse that limits friction. */
TP_INLINE tp_real lagging(const contacts *c, tp_real normal, double lag) { return normal + lag * (c->a[0] - normal); }

TP_INLINE void linearise_rows(const tp_barrier *b, tp_barrier_aim aim, int rows) {
    double *const(*d)[3] = b->stiffness.d;
    EACH_REGISTER(c, i, b) {
        tp_real p[3], u[3], *k = c->slope, *beta = c->intercept;
        read_state(b, c, i, p, u, rows);
        for (int j = 0; j < PAIRS; j++) {
            c->inverse[j] = 1 / (c->a[j] * c->b[j]);
            tp_real by_a = c->b[j] * c->inverse[j];
            k[j] = tp_where(c->unilateral, c->b[j] * by_a);
            beta[j] = tp_where(c->unilateral, c->b[j] + aim.product * by_a);
        }
        tp_real compliance = c->softness + LEAST_COMPLIANCE, sum = k[1] + k[2], lean = c->mu * (k[2] - k[1]);
        tp_real normal = c->mass / (compliance + k[0] + tp_where(c->unilateral, tp_splat(aim.damping)));
        tp_real yield = tp_where(c->rubs, 1 / (compliance + sum)), radial = yield * c->mass;
        tp_real follows = tp_where(c->rubs, (1 - aim.lag) * lean * yield);
        tp_real push = normal * (beta[0] - k[0] * p[0] - u[0]);
        tp_real miss =
            beta[1] - beta[2] + lean * lagging(c, p[0], aim.lag) - sum * along(c, p, rows) - along(c, u, rows);
        tp_real drag = tp_where(c->rubs, follows * push + radial * miss);
        tp_store(b->e.at[0] + i, push);
        tp_store(d[0][0] + i, normal);
        for (int j = 1; j < rows; j++) tp_store(d[0][j] + i, tp_splat(0));
        if (rows == 2) {
            tp_store(b->e.at[1] + i, drag);
            tp_store(d[1][0] + i, follows * normal);
            tp_store(d[1][1] + i, radial);
            continue;
        }
        c->turning = 2 * (c->b[1] + c->b[2]) / (c->a[1] + c->a[2]);
        const tp_real *t = c->heading, n[2] = {-t[1], t[0]};
        tp_real across = tp_where(c->rubs, c->mass / (compliance + c->turning));
        tp_real swing =
            tp_where(c->rubs, -across * (n[0] * (c->turning * p[1] + u[1]) + n[1] * (c->turning * p[2] + u[2])));
        for (int j = 0; j < 2; j++) {
            tp_store(b->e.at[j + 1] + i, t[j] * drag + n[j] * swing);
            tp_store(d[j + 1][0] + i, t[j] * follows * normal);
            for (int m = 0; m < 2; m++) tp_store(d[j + 1][m + 1] + i, radial * t[j] * t[m] + across * n[j] * n[m]);
        }
    }
}

static void linearise(const tp_barrier *given, tp_barrier_aim aim) {
    const tp_barrier b = *given;
    if (b.spatial)
        linearise_rows(&b, aim, 3);
    else
        linearise_rows(&b, aim, 2);
}

/* The next value of a member, given the ratio of the step's to its last. */
TP_INLINE tp_real follow(tp_real last, tp_real ratio) {
    ratio = tp_vmax(tp_vmax(ratio, -REFLECTED * ratio), tp_splat(KEPT));
    return last * ratio * tp_vmin(1 - FURTHER + FURTHER * ratio, tp_splat(1));
}

TP_INLINE tp_real error_of(const contacts *c, const tp_real p[3], const tp_real u[3], int rows) {
    static const tp_facets exact_cone;
    tp_real z[3] = {0}, error = tp_splat(0);
    for (int k = 0; k < rows; k++) z[k] = p[k] - u[k];
    tp_coulomb law = tp_coulomb_law(z, c->mu, tp_splat(0), rows, &exact_cone);
    for (int k = 0; k < rows; k++) error = tp_worse(error, tp_vabs(p[k] - law.impulse[k]));
    return tp_where(c->real, tp_vselect(c->unilateral, error, tp_vabs(u[0]) / (1 + c->softness)));
}

/* The partial sums are those of the widest register, so that the bits do not depend on the width. */
TP_INLINE tp_barrier_trial advance_rows(const tp_barrier *b, tp_barrier_aim aim, int rows) {
    double sums[2][TP_WIDEST_REGISTER] = {0};
    tp_real worst = tp_splat(0), largest = tp_splat(0);
    EACH_REGISTER(c, i, b) {
        tp_real du[3], p[3], u[3];
        for (int k = 0; k < rows; k++) du[k] = tp_load(b->du.at[k] + i);
        for (int k = 0; k < rows; k++) {
            tp_real change = tp_load(b->e.at[k] + i);
            for (int j = 0; j < (k ? rows : 1); j++)
                change = tp_vfma(-tp_load(b->stiffness.d[k][j] + i), du[j], change);
            tp_store(b->p.at[k] + i, tp_where(c->real, tp_load(b->p.at[k] + i) + change));
            tp_store(b->u.at[k] + i, tp_where(c->real, tp_load(b->u.at[k] + i) + du[k]));
        }
        read_state(b, c, i, p, u, rows);
        worst = tp_worse(worst, error_of(c, p, u, rows));
        tp_real limit = c->mu * lagging(c, p[0], aim.lag), friction = along(c, p, rows);
        tp_real first[PAIRS] = {p[0], limit + friction, limit - friction}, second[PAIRS];
        for (int j = 0; j < PAIRS; j++) second[j] = c->intercept[j] - c->slope[j] * first[j];
        if (rows == 3) {
            turn(c, p, u);
            tp_real gained = 0.5 * (along(c, u, rows) - second[1] + second[2]);
            first[1] = limit + along(c, p, rows), first[2] = limit - along(c, p, rows);
            second[1] += gained, second[2] -= gained;
        }
        tp_real inside = tp_splat(0), outside = tp_splat(0);
        for (int j = 0; j < PAIRS; j++) {
            tp_mask counts = j ? c->rubs : c->unilateral;
            tp_real product = tp_where(counts, first[j] * second[j]), a = c->a[j], slack = c->b[j];
            inside += tp_vmax(product, tp_splat(0));
            if (j == 0) largest = tp_vmax(product, largest);
            outside -= tp_vmin(product, tp_splat(0));
            c->a[j] = tp_vselect(counts, follow(a, first[j] * slack * c->inverse[j]), a);
            c->b[j] = tp_vselect(counts, follow(slack, second[j] * a * c->inverse[j]), slack);
        }
        int lane = i % TP_WIDEST_REGISTER;
        tp_store(sums[0] + lane, tp_load(sums[0] + lane) + inside);
        tp_store(sums[1] + lane, tp_load(sums[1] + lane) + outside);
    }
    tp_barrier_trial trial = {.error = tp_worst_lane(worst), .largest = tp_worst_lane(largest)};
    for (int k = 0; k < TP_WIDEST_REGISTER; k++) trial.inside += sums[0][k], trial.outside += sums[1][k];
    return trial;
}

static tp_barrier_trial advance(const tp_barrier *given, tp_barrier_aim aim) {
    const tp_barrier b = *given;
    return b.spatial ? advance_rows(&b, aim, 3) : advance_rows(&b, aim, 2);
}

const tp_barrier_kernels TP_ISA(tp_barrier) = {state_packs, start, linearise, advance};
