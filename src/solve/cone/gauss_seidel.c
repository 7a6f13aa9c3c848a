#include "solve/cone/methods.h"

#include <math.h>
#include <string.h>

enum { SLIDING_PASSES = 2, FIRST_CHECKS = 2, SWEEPS_BETWEEN_CHECKS = 8 };

/* One contact, with its own tile of W. */
typedef struct contact {
    const double (*w)[3];
    double weight, mu, *p, u[3];
} contact;

static void move(contact *c, const double next[3]) {
    double change[3] = {next[0] - c->p[0], next[1] - c->p[1], next[2] - c->p[2]};
    for (int k = 0; k < 3; k++) c->u[k] += c->w[k][0] * change[0] + c->w[k][1] * change[1] + c->w[k][2] * change[2];
    memcpy(c->p, next, sizeof change);
}

/* The normal impulse that closes the contact, then a step against the slip that is cut back to the friction disc. */
static void slide(contact *c) {
    const double(*w)[3] = c->w;
    double normal = c->p[0] - c->u[0] / (w[0][0] > 0 ? w[0][0] : c->weight);
    double next[3] = {normal > 0 ? normal : 0, c->p[1], c->p[2]};
    move(c, next);
    double largest = (w[1][1] > w[2][2] ? w[1][1] : w[2][2]) + fabs(w[1][2]);
    double step = 1 / (largest > 0 ? largest : c->weight);
    for (int k = 1; k < 3; k++) next[k] -= step * c->u[k];
    double length = sqrt(next[1] * next[1] + next[2] * next[2]), limit = c->mu * next[0];
    for (int k = 1; k < 3 && length > limit; k++) next[k] *= limit / length;
    move(c, next);
}

/* Takes the impulses that make u = 0, if they lie in the cone. A singular tile gives none that do. */
static bool stick(const contact *c, int rows) {
    double a[3][4] = {0}, stuck[3] = {0};
    for (int i = 0; i < rows; i++) memcpy(a[i], (double[]){c->w[i][0], c->w[i][1], c->w[i][2], c->u[i]}, sizeof a[i]);
    for (int k = 0; k < rows; k++)
        for (int i = k + 1; i < rows; i++)
            for (int j = 3; j > k; j--) a[i][j] -= a[i][k] / a[k][k] * a[k][j];
    for (int k = rows - 1; k >= 0; k--) {
        double change = a[k][3] / a[k][k];
        for (int i = 0; i < k; i++) a[i][3] -= a[i][k] * change;
        stuck[k] = c->p[k] - change;
    }
    double limit = c->mu * stuck[0];
    if (!(stuck[0] > 0 && stuck[0] < INFINITY && stuck[1] * stuck[1] + stuck[2] * stuck[2] <= limit * limit))
        return false;
    memcpy(c->p, stuck, sizeof stuck);
    return true;
}

/* Open, stuck, or else a few steps towards sliding. */
static void relax(const tp_island *island, int i, double *x) {
    static const tp_tile zero;
    const tp_tiled *w = island->w;
    contact c = {zero.at, island->weight[i], island->friction[i], x + TP_NODE * i, {0}};
    for (int k = w->row_start[i]; k < w->row_start[i + 1]; k++)
        if (w->column[k] == i) c.w = w->tiles[k].at;
    for (int k = 0; k < 3; k++) c.u[k] = island->q.at[k][i];
    tp_tiled_row_times(w, i, x, c.u);
    if (c.u[0] >= c.w[0][0] * c.p[0] + c.w[0][1] * c.p[1] + c.w[0][2] * c.p[2])
        c.p[0] = c.p[1] = c.p[2] = 0;
    else if (!stick(&c, island->rows))
        for (int pass = 0; pass < SLIDING_PASSES; pass++) slide(&c);
}

bool tp_gauss_seidel(const tp_island *island, int most, double *x, int *done) {
    tp_island_motion(island, &island->p, x);
    for (int sweep = 1; sweep <= most; sweep++) {
        for (int i = 0; i < island->count; i++) relax(island, i, x);
        ++*done;
        if (sweep > FIRST_CHECKS && sweep < most && sweep % SWEEPS_BETWEEN_CHECKS) continue;
        if (!isfinite(tp_dot_product(island->columns, x, x))) break;
        for (int i = 0; i < island->count; i++)
            for (int k = 0; k < 3; k++) island->p.at[k][i] = x[TP_NODE * i + k];
        if (island->judge(island->context)) return true;
    }
    return false;
}
