/* One row's G, and the LU factors of its matrix I + G'D G, without pivoting.
 *
 * A node is up to three velocities of one body. A vector has TP_NODE numbers for each, of which the spare ones are 0,
 * and the matrix is sparse in tiles of a node by a node. */
#pragma once

#include "kernels/cone/contact.h"

enum { TP_NODE = 4, TP_BLOCK_NODES = TP_BLOCK_WIDTH / 3, TP_BLOCK_LINKS = TP_BLOCK_NODES * (TP_BLOCK_NODES - 1) / 2 };

/* A block's rows of G. Those beyond `rows` are 0. What most passes read of a planar one lies in three cache lines. */
typedef struct tp_jacobian {
    _Alignas(64) int rows;
    int nodes, node[TP_BLOCK_NODES]; /* ascending */
    double g[TP_BLOCK_NODES][3][TP_NODE];
    int link[TP_BLOCK_LINKS]; /* of the nodes 0 and 1, 0 and 2, and so on */
} tp_jacobian;

/* The tile below the diagonal, by columns, and its mirror above, by rows. */
typedef struct tp_link {
    double side[2][3][TP_NODE];
} tp_link;

/* The links from `first` to `end` - 1 of an earlier node, which change the node that `first` leads to. */
typedef struct tp_link_span {
    int first, end;
} tp_link_span;

typedef struct tp_sparse {
    int nodes;
    int *start, *to; /* node j has the links from start[j] to start[j + 1] - 1, to later nodes in ascending order */
    int *first_update;
    tp_link_span *updates;
    double (*diagonal)[3][TP_NODE]; /* by columns; once factored, it holds 1 / pivot */
    tp_link *links;
    int *link_to; /* scratch, for each node */
} tp_sparse;

typedef struct tp_sparse_kernels {
    /* x += G'p, and u = G x. The second leaves the rows that a block lacks at 0. */
    void (*spread)(int count, const tp_jacobian *blocks, const tp_triples *p, double *x);
    void (*rates)(int count, const tp_jacobian *blocks, const double *x, const tp_triples *u);
    /* Sets the matrix. It skips a block whose d[0][0] is 0. */
    void (*assemble)(const tp_sparse *a, int count, const tp_jacobian *blocks, const tp_stiffness *stiffness);
    /* Applies their updates to the nodes from `first` to `end` - 1, and factors them. */
    void (*factor)(const tp_sparse *a, int first, int end);
    /* Takes a dense matrix, stored by columns, from one side of the tiles among the `count` ascending `nodes`. Its
     * columns are those of the first `width`. It reads one number more, which must be finite. */
    void (*subtract)(const tp_sparse *a, const int *nodes, int count, int width, int side, const double *dense);
    void (*solve)(const tp_sparse *a, double *b);
} tp_sparse_kernels;

TP_DECLARE_KERNELS(tp_sparse_kernels, tp_sparse);
