/* With A = U S V' cut to its rank, the equalities fix V'x = -S^-1 U'b and leave the rest of x to G'p. */
#include "rigid/elimination.h"

#include <lapacke.h>

#define RANK_THRESHOLD 1e-7 /* of the largest singular value */

struct tp_elimination {
    int rows, columns, rank, least; /* least: the lesser of rows and columns */
    double *u, *s, *v;              /* u is rows x least, and v is least x columns */
    double *fixed;                  /* V'x */
    double *work;
    int work_size;
};

tp_elimination *tp_elimination_create(int rows, int columns, tp_arena *arena) {
    tp_elimination *e = TP_TAKE(arena, tp_elimination, 1);
    if (!e) return NULL;
    size_t least = (size_t)(rows < columns ? rows : columns);
    e->work_size = 5 * (rows + columns) + 1;
    e->u = TP_TAKE(arena, double, least *(size_t)rows);
    e->v = TP_TAKE(arena, double, least *(size_t)columns);
    e->s = TP_TAKE(arena, double, least);
    e->fixed = TP_TAKE(arena, double, least);
    e->work = TP_TAKE(arena, double, e->work_size);
    return arena->failed ? NULL : e;
}

bool tp_eliminate(tp_elimination *e, int rows, int columns, double *a, const double *b) {
    e->rows = rows;
    e->columns = columns;
    e->least = rows < columns ? rows : columns;
    e->rank = 0;
    if (e->least == 0) return true;
    /* By columns, `a` is A' = V S U'. */
    if (LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, 'S', 'S', columns, rows, a, columns, e->s, e->v, columns, e->u, e->least,
                            e->work, e->work_size))
        return false;
    while (e->rank < e->least && e->s[e->rank] > RANK_THRESHOLD * e->s[0]) e->rank++;
    for (int k = 0; k < e->rank; k++) {
        double sum = 0;
        for (int i = 0; i < rows; i++) sum += e->u[i * e->least + k] * b[i];
        e->fixed[k] = -sum / e->s[k];
    }
    return true;
}

static double along(const tp_elimination *e, int k, const double *x) {
    double sum = 0;
    for (int j = 0; j < e->columns; j++) sum += e->v[(size_t)k * (size_t)e->columns + (size_t)j] * x[j];
    return sum;
}

double tp_reduce_row(const tp_elimination *e, double *g, double q) {
    for (int k = 0; k < e->rank; k++) {
        const double *v = e->v + (size_t)k * (size_t)e->columns;
        double part = along(e, k, g);
        q += part * e->fixed[k];
        for (int j = 0; j < e->columns; j++) g[j] -= part * v[j];
    }
    return q;
}

void tp_equality_multipliers(const tp_elimination *e, const double *applied, double *f) {
    for (int i = 0; i < e->rows; i++) f[i] = 0;
    for (int k = 0; k < e->rank; k++) {
        double part = (e->fixed[k] - along(e, k, applied)) / e->s[k];
        for (int i = 0; i < e->rows; i++) f[i] += e->u[i * e->least + k] * part;
    }
}
