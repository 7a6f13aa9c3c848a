/* An orthonormal basis of some sparse rows, which grows and shrinks a row at a time: the thin QR factors of their
 * transpose. Sums run in a fixed order, so the bits are the same on every machine. */
#pragma once

#include "base/arena.h"
#include "solve/sparse/vector.h"

/* A row with less than this share of its size outside the basis depends on the rows in it. */
#define TP_DEPENDENT_SHARE 1e-9

typedef struct tp_sparse_row {
    int count;
    const int *index; /* entries of one index add up */
    const double *value;
    double size; /* its length, or more if its entries could be all rounding */
} tp_sparse_row;

typedef struct tp_basis {
    int n, rank; /* the length of a vector, and how many there are. Lowering `rank` drops the latest rows */
    double *q;   /* the vectors, one after another */
    double *r;   /* the coordinates of each row: k + 1 of them for row k */
    /* The row that was split last is the sum of along[k] times vector k, and `rest`, whose length is `beyond`. */
    double *along, *rest, beyond;
} tp_basis;

/* For vectors of up to `capacity` numbers. The arena tells of a failure. */
tp_basis tp_basis_create(int capacity, tp_arena *arena);
static inline double *tp_basis_vector(const tp_basis *basis, int k) { return basis->q + (size_t)k * (size_t)basis->n; }

/* Sets `along`, `rest` and `beyond`, and tells whether the row is independent. */
bool tp_basis_split(tp_basis *basis, const tp_sparse_row *row);
/* Takes in the row that was split last, which must be independent. */
void tp_basis_append(tp_basis *basis);
/* Takes out row k; the later ones move down. */
void tp_basis_remove(tp_basis *basis, int k);
/* Turns `along`, from `first` on, into the weights with which the rows make up the split row's part in the basis. */
void tp_basis_weights(const tp_basis *basis, int first, double *weights);
/* Takes from x its part along the first `count` vectors. */
void tp_basis_reject(const tp_basis *basis, int count, double *x);

static inline double tp_row_times(const tp_sparse_row *row, const double *x) {
    double sum = 0;
    for (int j = 0; j < row->count; j++) sum += row->value[j] * x[row->index[j]];
    return sum;
}

/* x += factor row */
static inline void tp_add_row(const tp_sparse_row *row, double factor, double *x) {
    for (int j = 0; j < row->count; j++) x[row->index[j]] += factor * row->value[j];
}
