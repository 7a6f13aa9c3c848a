/* With x = A'f + G'p, the bilateral rows ask A x + b = 0. A spring has a column of its own in A, which holds the root
 * of its softness. A complete orthogonal factorisation, cut to its rank, gives A'P = Q [T 0] Z, where P permutes and T
 * is triangular. That fixes the first coordinates of Q'x at -T'^-1 Z P'b, and leaves the rest to G'p. */
#include "solve/cone/reduction.h"

#include "solve/lcp/normal.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#define RANK_THRESHOLD 1e-7 /* of the first pivot: the square of less is lost to rounding in W */
#define NOISE 1e-18         /* of a row's square: what rounding may leave of a row that the joints hold */
enum { LAPACK_BLOCK = 64 };

struct tp_reduction {
    tp_isa isa;
    int rows, columns, rank; /* of A */
    double *a, *g;           /* row by row. Those of A have the length 1, until its factors replace it */
    lapack_int *pivots;
    double *q_scales, *z_scales; /* of the reflectors */
    double *fixed, *multipliers, *applied, *work;
    int work_size;
    tp_delassus dense;
};

tp_reduction *tp_reduction_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena) {
    tp_reduction *r = TP_TAKE(arena, tp_reduction, 1);
    if (!r) return NULL;
    size_t joints = (size_t)limits->bilateral, columns = (size_t)limits->velocities + joints;
    size_t rows = 3 * ((size_t)limits->blocks - joints);
    if (rows > TP_MOST_REDUCED_ROWS) rows = TP_MOST_REDUCED_ROWS;
    int work_size = joints ? ((int)(joints + columns + rows) + 2 * LAPACK_BLOCK) * LAPACK_BLOCK : 0;
    *r = (tp_reduction){.isa = isa,
                        .a = TP_TAKE(arena, double, joints *columns),
                        .g = TP_TAKE(arena, double, rows *columns),
                        .pivots = TP_TAKE(arena, lapack_int, joints),
                        .applied = TP_TAKE(arena, double, columns),
                        .work = TP_TAKE(arena, double, work_size),
                        .work_size = work_size,
                        .dense = {.w = TP_TAKE(arena, double, rows *rows), .q = TP_TAKE(arena, double, rows)}};
    double **vectors[] = {&r->q_scales, &r->z_scales, &r->fixed, &r->multipliers};
    for (int k = 0; k < TP_COUNT(vectors); k++) *vectors[k] = TP_TAKE(arena, double, joints);
    return arena->failed ? NULL : r;
}

/* These two can fail only on a wrong size. */
static void apply_q(const tp_reduction *r, int count, double *lines) {
    LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', r->columns, count, r->rank, r->a, r->columns, r->q_scales, lines,
                        r->columns, r->work, count > 1 ? r->work_size : 1);
}

static void apply_z(const tp_reduction *r, char transpose, double *x) {
    if (r->rank == r->rows) return;
    LAPACKE_dormrz_work(LAPACK_COL_MAJOR, 'L', transpose, r->rows, 1, r->rank, r->rows - r->rank, r->a, r->columns,
                        r->z_scales, x, r->rows, r->work, 1);
}

/* Adds `factor` times a block's row to a line over the island's velocities. */
static void add_row(const tp_island *island, int block, int row, double factor, double *line) {
    const tp_jacobian *g = &island->g[block];
    for (int a = 0; a < g->nodes; a++) {
        const tp_velocity_run *node = &island->nodes[g->node[a]];
        for (int j = 0; j < node->size; j++) line[node->place + j] += factor * g->g[a][row][j];
    }
}

static double *clear_line(const tp_reduction *r, double *matrix, int index) {
    return memset(matrix + (size_t)index * (size_t)r->columns, 0, (size_t)r->columns * sizeof *matrix);
}

static double unit_of(const tp_island *island, int i) { return 1 / sqrt(island->weight[i] + island->softness[i]); }

/* False if LAPACKE fails. */
static bool eliminate(tp_reduction *r, const tp_island *island) {
    int rows = island->bilateral, columns = island->velocities;
    for (int i = 0; i < rows; i++) columns += island->softness[i] > 0;
    r->rows = rows;
    r->columns = columns;
    r->rank = 0;
    if (rows == 0 || columns == 0) return true;
    for (int i = 0, own = island->velocities; i < rows; i++) {
        double unit = unit_of(island, i), *line = clear_line(r, r->a, i);
        add_row(island, i, 0, unit, line);
        if (island->softness[i] > 0) line[own++] = unit * sqrt(island->softness[i]);
        r->pivots[i] = 0;
    }
    double *a = r->a;
    if (LAPACKE_dgeqp3_work(LAPACK_COL_MAJOR, columns, rows, a, columns, r->pivots, r->q_scales, r->work, r->work_size))
        return false;
    while (r->rank < rows && r->rank < columns &&
           fabs(a[(size_t)r->rank * (size_t)(columns + 1)]) > RANK_THRESHOLD * fabs(a[0]))
        r->rank++;
    if (r->rank == 0) return true;
    if (LAPACKE_dtzrzf_work(LAPACK_COL_MAJOR, r->rank, rows, a, columns, r->z_scales, r->work, r->work_size))
        return false;
    for (int i = 0; i < rows; i++) r->fixed[i] = -unit_of(island, r->pivots[i] - 1) * island->q.at[0][r->pivots[i] - 1];
    apply_z(r, 'N', r->fixed);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, r->rank, a, columns, r->fixed, 1);
    return true;
}

/* Takes from the rows of G what the equalities fix, and adds its rate to q. A row that only they resist is left with
 * rounding errors, which a solver would take for leverage. */
static void reduce_rows(const tp_reduction *r, int count, double *g, double *q) {
    apply_q(r, count, g);
    for (int i = 0; i < count; i++, g += r->columns) {
        double held = tp_dot_product(r->rank, g, g),
               free = tp_dot_product(r->columns - r->rank, g + r->rank, g + r->rank);
        q[i] += tp_dot_product(r->rank, g, r->fixed);
        memset(g, 0, (size_t)(free < NOISE * held ? r->columns : r->rank) * sizeof *g);
    }
}

const tp_delassus *tp_reduce(tp_reduction *r, const tp_island *island, bool friction) {
    tp_delassus *d = &r->dense;
    d->contacts = island->count - island->bilateral;
    d->rows = friction ? island->rows : 1;
    int n = d->contacts * d->rows;
    if (n > TP_MOST_REDUCED_ROWS || !eliminate(r, island)) return NULL;
    for (int i = 0; i < n; i++) {
        add_row(island, island->bilateral + i / d->rows, i % d->rows, 1, clear_line(r, r->g, i));
        d->q[i] = island->q.at[i % d->rows][island->bilateral + i / d->rows];
    }
    if (n > 0 && r->rank > 0) reduce_rows(r, n, r->g, d->q);
    if (n > 0) tp_normal_matrix(r->isa, n, r->columns, r->g, d->w);
    return d;
}

void tp_restore_bilateral(tp_reduction *r, const tp_island *island) {
    double *applied = clear_line(r, r->applied, 0), *f = r->multipliers;
    memset(island->p.at[0], 0, (size_t)r->rows * sizeof *f);
    if (r->rank == 0) return;
    for (int i = island->bilateral; i < island->count; i++)
        for (int k = 0; k < island->g[i].rows; k++) add_row(island, i, k, island->p.at[k][i], applied);
    apply_q(r, 1, applied);
    for (int k = 0; k < r->rows; k++) f[k] = k < r->rank ? r->fixed[k] - applied[k] : 0;
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, r->rank, r->a, r->columns, f, 1);
    apply_z(r, 'T', f);
    for (int k = 0; k < r->rows; k++) island->p.at[0][r->pivots[k] - 1] = f[k] * unit_of(island, r->pivots[k] - 1);
}
