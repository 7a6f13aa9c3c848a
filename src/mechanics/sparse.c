#include "mechanics/sparse.h"

/* A column of L below its diagonal, with the inverse of its pivot. */
typedef struct column {
    int row, count;
    int *rows;
    tp_expr *factors, *across; /* the second are the row of U: the first, unless the matrix is unsymmetric */
    tp_expr inverse_pivot;
} column;

struct tp_sparse {
    tp_arena *arena;
    tp_expr zero;
    int n;
    tp_expr *lower; /* the triangle, by rows; NULL outside the pattern */
    tp_expr *upper; /* its mirror image: the same, unless the matrix is unsymmetric */
    int *degree;    /* -1 once the row is eliminated */
    tp_expr *noise;
    column *columns; /* in the order of elimination */
};

static tp_expr *entry(const tp_sparse *matrix, int i, int j) {
    size_t high = (size_t)(i > j ? i : j), low = (size_t)(i > j ? j : i);
    return &(i < j ? matrix->upper : matrix->lower)[high * (high + 1) / 2 + low];
}

tp_sparse *tp_sparse_create(tp_arena *arena, tp_graph *graph, int n) {
    tp_sparse *matrix = TP_TAKE(arena, tp_sparse, 1);
    if (!matrix) return NULL;
    *matrix = (tp_sparse){.arena = arena, .zero = tp_constant(graph, 0), .n = n};
    matrix->upper = matrix->lower = TP_TAKE(arena, tp_expr, (size_t)n * ((size_t)n + 1) / 2);
    matrix->degree = TP_TAKE(arena, int, n);
    matrix->noise = TP_TAKE(arena, tp_expr, n);
    matrix->columns = TP_TAKE(arena, column, n);
    return arena->failed ? NULL : matrix;
}

tp_sparse *tp_sparse_create_unsymmetric(tp_arena *arena, tp_graph *graph, int n) {
    tp_sparse *matrix = tp_sparse_create(arena, graph, n);
    if (matrix) matrix->upper = TP_TAKE(arena, tp_expr, (size_t)n * ((size_t)n + 1) / 2);
    return arena->failed ? NULL : matrix;
}

tp_expr tp_sparse_get(const tp_sparse *matrix, int i, int j) {
    tp_expr value = *entry(matrix, i, j);
    return value ? value : matrix->zero;
}

void tp_sparse_set(tp_sparse *matrix, int i, int j, tp_expr value) {
    if (i != j && !*entry(matrix, i, j)) {
        matrix->degree[i]++;
        matrix->degree[j]++;
        *entry(matrix, j, i) = matrix->zero;
    }
    *entry(matrix, i, j) = value;
}

static int least_degree(const tp_sparse *matrix) {
    int best = -1;
    for (int i = 0; i < matrix->n; i++)
        if (matrix->degree[i] >= 0 && (best < 0 || matrix->degree[i] < matrix->degree[best])) best = i;
    return best;
}

static bool eliminate(tp_sparse *matrix, column *c) {
    int k = c->row;
    c->rows = TP_TAKE(matrix->arena, int, matrix->degree[k]);
    c->factors = TP_TAKE(matrix->arena, tp_expr, matrix->degree[k]);
    bool is_symmetric = matrix->upper == matrix->lower;
    c->across = is_symmetric ? c->factors : TP_TAKE(matrix->arena, tp_expr, matrix->degree[k]);
    if (!c->rows || !c->factors || !c->across) return false;
    matrix->degree[k] = -1;
    for (int i = 0; i < matrix->n; i++) {
        if (matrix->degree[i] < 0 || !*entry(matrix, i, k)) continue;
        tp_expr factor = tp_mul(*entry(matrix, i, k), c->inverse_pivot);
        c->rows[c->count] = i;
        c->across[c->count] = tp_mul(*entry(matrix, k, i), c->inverse_pivot);
        c->factors[c->count++] = factor;
        matrix->degree[i]--;
        matrix->noise[i] = tp_fma(tp_square(factor), matrix->noise[k], matrix->noise[i]);
        for (int m = 0; m < c->count; m++) {
            int j = c->rows[m];
            tp_sparse_set(matrix, i, j, tp_fms(factor, *entry(matrix, k, j), tp_sparse_get(matrix, i, j)));
            if (!is_symmetric && j != i)
                tp_sparse_set(matrix, j, i, tp_fms(c->factors[m], *entry(matrix, k, i), tp_sparse_get(matrix, j, i)));
        }
    }
    return tp_graph_status(matrix->zero->graph, NULL) == TP_OK;
}

bool tp_sparse_factor(tp_sparse *matrix, tp_pivot_test test, void *context) {
    for (int i = 0; i < matrix->n; i++) matrix->noise[i] = tp_sparse_get(matrix, i, i);
    for (int step = 0; step < matrix->n; step++) {
        column *c = &matrix->columns[step];
        c->row = least_degree(matrix);
        tp_expr pivot = tp_sparse_get(matrix, c->row, c->row);
        c->inverse_pivot = tp_inverse(pivot);
        if (test)
            c->inverse_pivot =
                tp_select(test(context, c->row, pivot, matrix->noise[c->row]), matrix->zero, c->inverse_pivot);
        if (!eliminate(matrix, c)) return false;
    }
    return true;
}

int tp_sparse_updates(const tp_sparse *matrix, int row) {
    const column *c = matrix->columns;
    while (c->row != row) c++;
    return c->count * (c->count + 1) / 2;
}

void tp_sparse_forward(const tp_sparse *matrix, tp_expr *b) {
    for (int step = 0; step < matrix->n; step++) {
        const column *c = &matrix->columns[step];
        for (int m = 0; m < c->count; m++) b[c->rows[m]] = tp_fms(c->factors[m], b[c->row], b[c->rows[m]]);
    }
}

void tp_sparse_solve(const tp_sparse *matrix, tp_expr *b) {
    tp_sparse_forward(matrix, b);
    for (int step = matrix->n - 1; step >= 0; step--) {
        const column *c = &matrix->columns[step];
        b[c->row] = tp_mul(b[c->row], c->inverse_pivot);
        for (int m = 0; m < c->count; m++) b[c->row] = tp_fms(c->across[m], b[c->rows[m]], b[c->row]);
    }
}
