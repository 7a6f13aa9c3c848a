/* Every sum runs in a fixed order over quads, so the bits are the same on every instruction set. A quad's store
 * may alias anything, so each kernel works on its own copies of the pointers that it is given. */
#include "kernels/cone/sparse.h"

#include "kernels/lanes/quad.h"

#include <string.h>

typedef double tile[3][TP_NODE];

/* Runs `statement` for each block i, with its counts of `rows` and `nodes` as constants where that pays. Blocks of one
 * shape come in runs. */
#define RUN_OF(r, n, statement)                                                                                        \
    for (const int rows = (r), nodes = (n); i < count && blocks[i].rows == rows && blocks[i].nodes == nodes; i++)      \
    statement
#define EACH_BLOCK(statement)                                                                                          \
    for (int i = 0; i < count;) {                                                                                      \
        const int first = i;                                                                                           \
        RUN_OF(2, 2, statement);                                                                                       \
        RUN_OF(2, 1, statement);                                                                                       \
        RUN_OF(3, 4, statement);                                                                                       \
        RUN_OF(3, 2, statement);                                                                                       \
        if (i > first) continue;                                                                                       \
        const int nodes = blocks[i].nodes;                                                                             \
        if (blocks[i].rows == 1) {                                                                                     \
            const int rows = 1;                                                                                        \
            statement;                                                                                                 \
        } else {                                                                                                       \
            const int rows = 3;                                                                                        \
            statement;                                                                                                 \
        }                                                                                                              \
        i++;                                                                                                           \
    }

TP_INLINE void spread_block(const tp_jacobian *block, const tp_triples *p, int i, double *x, int rows, int nodes) {
    tp_quad factors[3];
    for (int k = 0; k < rows; k++) factors[k] = tp_quad_splat(p->at[k][i]);
    for (int a = 0; a < nodes; a++) {
        double *entries = x + TP_NODE * block->node[a];
        tp_quad sum = tp_quad_mul(tp_quad_load(block->g[a][0]), factors[0]);
        for (int k = 1; k < rows; k++) sum = tp_quad_fma(tp_quad_load(block->g[a][k]), factors[k], sum);
        tp_quad_store(entries,
                      tp_quad_fma(sum, tp_quad_splat(1), tp_quad_load(entries))); /* the next block waits less */
    }
}

static void spread(int count, const tp_jacobian *blocks, const tp_triples *p, double *x) {
    const tp_triples own = *p;
    EACH_BLOCK(spread_block(&blocks[i], &own, i, x, rows, nodes));
}

TP_INLINE void block_rates(const tp_jacobian *block, const double *x, const tp_triples *u, int i, int rows, int nodes) {
    tp_quad sums[3] = {tp_quad_splat(0), tp_quad_splat(0), tp_quad_splat(0)};
    for (int a = 0; a < nodes; a++) {
        tp_quad entries = tp_quad_load(x + TP_NODE * block->node[a]);
        for (int k = 0; k < rows; k++) sums[k] = tp_quad_fma(tp_quad_load(block->g[a][k]), entries, sums[k]);
    }
    for (int k = 0; k < 3; k++) u->at[k][i] = k < rows ? tp_quad_sum3(sums[k]) : 0;
}

static void rates(int count, const tp_jacobian *blocks, const double *x, const tp_triples *u) {
    const tp_triples own = *u;
    EACH_BLOCK(block_rates(&blocks[i], x, &own, i, rows, nodes));
}

/* Line c of `to` gains the sum of left[k] right[k][c]. */
TP_INLINE void add_product(tile to, const tp_quad *left, tp_quad right[3][3], int rows) {
    for (int c = 0; c < 3; c++) {
        tp_quad sum = tp_quad_load(to[c]);
        for (int k = 0; k < rows; k++) sum = tp_quad_fma(left[k], right[k][c], sum);
        tp_quad_store(to[c], sum);
    }
}

TP_INLINE void add_block(const tp_sparse *m, const tp_jacobian *block, const tp_stiffness *stiffness, int i, int rows,
                         int nodes) {
    if (stiffness->d[0][0][i] == 0) return;
    tp_quad gd[TP_BLOCK_NODES][3], dg[TP_BLOCK_NODES][3];
    for (int a = 0; a < nodes; a++)
        for (int k = 0; k < rows; k++) {
            gd[a][k] = dg[a][k] = tp_quad_splat(0);
            for (int j = 0; j < rows; j++) {
                tp_quad g = tp_quad_load(block->g[a][j]);
                gd[a][k] = tp_quad_fma(g, tp_quad_splat(stiffness->d[j][k][i]), gd[a][k]);
                dg[a][k] = tp_quad_fma(g, tp_quad_splat(stiffness->d[k][j][i]), dg[a][k]);
            }
        }
    for (int a = 0, pair = 0; a < nodes; a++) {
        tp_quad right[3][3];
        for (int k = 0; k < rows; k++)
            for (int c = 0; c < 3; c++) right[k][c] = tp_quad_splat(block->g[a][k][c]);
        add_product(m->diagonal[block->node[a]], gd[a], right, rows);
        for (int b = a + 1; b < nodes; b++) {
            tp_link *link = &m->links[block->link[pair++]];
            add_product(link->side[0], gd[b], right, rows);
            add_product(link->side[1], dg[b], right, rows);
        }
    }
}

static void assemble(const tp_sparse *a, int count, const tp_jacobian *blocks, const tp_stiffness *stiffness) {
    static const tile identity = {{1}, {0, 1}, {0, 0, 1}};
    const tp_sparse own = *a;
    const tp_stiffness d = *stiffness;
    memset(own.links, 0, (size_t)own.start[own.nodes] * sizeof *own.links);
    for (int j = 0; j < own.nodes; j++) memcpy(own.diagonal[j], identity, sizeof identity);
    EACH_BLOCK(add_block(&own, &blocks[i], &d, i, rows, nodes));
}

TP_INLINE void subtract_product(tile to, const tile left, tp_quad right[3][3]) {
    tp_quad lines[3] = {tp_quad_load(left[0]), tp_quad_load(left[1]), tp_quad_load(left[2])};
    for (int c = 0; c < 3; c++) {
        tp_quad sum = tp_quad_load(to[c]);
        for (int k = 0; k < 3; k++) sum = tp_quad_less(sum, lines[k], right[k][c]);
        tp_quad_store(to[c], sum);
    }
}

TP_INLINE void apply_update(const tp_sparse *a, int node, tp_link_span update) {
    tp_link *links = a->links;
    const int *to = a->to, *link_to = a->link_to;
    for (int side = 0; side < 2; side++) {
        tp_quad right[3][3];
        for (int k = 0; k < 3; k++)
            for (int c = 0; c < 3; c++) right[k][c] = tp_quad_splat(links[update.first].side[!side][k][c]);
        if (side == 0) subtract_product(a->diagonal[node], links[update.first].side[0], right);
        for (int at = update.first + 1; at < update.end; at++)
            subtract_product(links[link_to[to[at]]].side[side], links[at].side[side], right);
    }
}

/* The tile's inverse would lose the square of its condition, so it is factored like the rest. */
TP_INLINE void factor_diagonal(tile stored, tp_quad splats[3][3]) {
    double d[3][3];
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 3; i++) d[k][i] = stored[k][i];
    for (int k = 0; k < 3; k++) {
        d[k][k] = 1 / d[k][k];
        for (int i = k + 1; i < 3; i++) {
            d[k][i] *= d[k][k];
            for (int j = k + 1; j < 3; j++) d[j][i] -= d[k][i] * d[j][k];
        }
    }
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 3; i++) splats[k][i] = tp_quad_splat(stored[k][i] = d[k][i]);
}

TP_INLINE void divide_link(tp_link *link, tp_quad d[3][3]) {
    tp_quad lower[3], upper[3];
    for (int c = 0; c < 3; c++) {
        lower[c] = tp_quad_load(link->side[0][c]);
        upper[c] = tp_quad_load(link->side[1][c]);
        for (int k = 0; k < c; k++) {
            lower[c] = tp_quad_less(lower[c], lower[k], d[c][k]);
            upper[c] = tp_quad_less(upper[c], upper[k], d[k][c]);
        }
        lower[c] = tp_quad_mul(lower[c], d[c][c]);
        tp_quad_store(link->side[0][c], lower[c]);
        if (c > 0) tp_quad_store(link->side[1][c], upper[c]);
    }
}

static void factor(const tp_sparse *matrix, int first, int end) {
    const tp_sparse own = *matrix, *a = &own;
    for (int j = first; j < end; j++) {
        const int start = a->start[j], stop = a->start[j + 1];
        for (int at = start; at < stop; at++) a->link_to[a->to[at]] = at;
        for (int k = a->first_update[j], last = a->first_update[j + 1]; k < last; k++)
            apply_update(a, j, a->updates[k]);
        tp_quad d[3][3];
        factor_diagonal(a->diagonal[j], d);
        for (int at = start; at < stop; at++) divide_link(&a->links[at], d);
    }
}

/* The quad that is read ends on a number of the next tile, which the factor 0 drops. */
TP_INLINE void subtract_columns(tile to, const double *from, size_t stride) {
    static const double kept[TP_NODE] = {1, 1, 1, 0};
    for (size_t c = 0; c < 3; c++)
        tp_quad_store(to[c], tp_quad_less(tp_quad_load(to[c]), tp_quad_load(from + c * stride), tp_quad_load(kept)));
}

static void subtract(const tp_sparse *a, const int *nodes, int count, int width, int side, const double *dense) {
    size_t stride = 3 * (size_t)count;
    for (size_t j = 0; j < (size_t)width; j++) {
        const double *columns = dense + 3 * j * stride;
        if (side == 0) subtract_columns(a->diagonal[nodes[j]], columns + 3 * j, stride);
        int at = a->start[nodes[j]];
        for (size_t i = j + 1; i < (size_t)count; i++) {
            while (a->to[at] != nodes[i]) at++;
            subtract_columns(a->links[at].side[side], columns + 3 * i, stride);
        }
    }
}

/* A node's unknowns are stored as one quad, since the load of one would otherwise wait for three stores to retire. */
static void solve(const tp_sparse *matrix, double *b) {
    const tp_sparse own = *matrix, *a = &own;
    for (int j = 0; j < a->nodes; j++) {
        double(*d)[TP_NODE] = a->diagonal[j], *x = b + TP_NODE * j;
        double y = x[1] - d[0][1] * x[0], z = x[2] - d[0][2] * x[0] - d[1][2] * y;
        tp_quad factors[3] = {tp_quad_splat(x[0]), tp_quad_splat(y), tp_quad_splat(z)};
        x[1] = y, x[2] = z;
        for (int at = a->start[j], end = a->start[j + 1]; at < end; at++) {
            double *later = b + TP_NODE * a->to[at];
            tp_quad sum = tp_quad_load(later);
            for (int k = 0; k < 3; k++) sum = tp_quad_less(sum, tp_quad_load(a->links[at].side[0][k]), factors[k]);
            tp_quad_store(later, sum);
        }
    }
    for (int j = a->nodes - 1; j >= 0; j--) {
        double(*d)[TP_NODE] = a->diagonal[j], *x = b + TP_NODE * j;
        tp_quad sums[3] = {tp_quad_splat(0), tp_quad_splat(0), tp_quad_splat(0)};
        for (int at = a->start[j + 1] - 1; at >= a->start[j]; at--) {
            tp_quad later = tp_quad_load(b + TP_NODE * a->to[at]);
            for (int k = 0; k < 3; k++) sums[k] = tp_quad_fma(tp_quad_load(a->links[at].side[1][k]), later, sums[k]);
        }
        double z = (x[2] - tp_quad_sum3(sums[2])) * d[2][2];
        double y = (x[1] - tp_quad_sum3(sums[1]) - d[2][1] * z) * d[1][1];
        tp_quad_store(x, tp_quad_of3((x[0] - tp_quad_sum3(sums[0]) - d[2][0] * z - d[1][0] * y) * d[0][0], y, z));
    }
}

const tp_sparse_kernels TP_ISA(tp_sparse) = {spread, rates, assemble, factor, subtract, solve};
