/* Tippe: a batch solver for rigid-body contact. The library never prints, never exits and keeps no global state. */
#ifndef TIPPE_H
#define TIPPE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TP_API __attribute__((visibility("default")))

/* What every call that can fail returns. A row or a problem that fails is a result, not an error. */
typedef enum tp_status {
    TP_OK = 0,
    TP_ERR_INPUT = 1,      /* bad usage, or a bad study or file */
    TP_ERR_MEMORY = 2,     /* an allocation failed */
    TP_ERR_IO = 3,         /* a file could not be written or read back */
    TP_ERR_INTERRUPTED = 4 /* stopped on request; finished work is kept */
} tp_status;

/* The cause of a failure, in words for a user. Any call takes NULL in its place. */
typedef struct tp_error {
    tp_status status;
    char message[1024];
} tp_error;

/* ---- Linear complementarity problems: find z >= 0 with w = M z + q >= 0 and z'w = 0 ---- */

typedef enum tp_lcp_method {
    TP_LCP_AUTO = 0, /* the fastest that suits, then the others; in a result, no method ran */
    TP_LCP_BLOCK_PIVOT = 1,
    TP_LCP_LEMKE = 2,
    TP_LCP_NEWTON = 3,
    TP_LCP_GAUSS_SEIDEL = 4,
    TP_LCP_ENUMERATE = 5
} tp_lcp_method;

typedef enum tp_lcp_status {
    TP_LCP_SOLVED = 0,       /* z is finite, z >= 0 exactly, and the residual is within the tolerance */
    TP_LCP_NO_SOLUTION = 1,  /* proved, by a certificate or by a search of all supports */
    TP_LCP_UNSOLVED = 2,     /* neither */
    TP_LCP_INVALID_INPUT = 3 /* a number that is not finite, or a mass that is not positive definite */
} tp_lcp_status;

/* Fill each tp_*_def with its defaults function, then set what you need. Later versions may add members at the end;
 * `size` tells the library which ones the caller was compiled with, and the others keep their defaults. */

/* A batch of problems of one size, and where their results go. Matrices are stored row by row, and problems follow
 * each other without gaps. Give `m`, or else `j` with one of `mass` and `mass_diagonal`: M = J mass^-1 J'. */
typedef struct tp_lcp_batch_def {
    size_t size;
    int64_t count;               /* problems */
    int32_t n;                   /* unknowns in each */
    int32_t dof;                 /* columns of J */
    const double *q;             /* count x n */
    const double *m;             /* count x n x n */
    const double *j;             /* count x n x dof */
    const double *mass;          /* count x dof x dof, symmetric positive definite */
    const double *mass_diagonal; /* count x dof, positive */
    uint32_t shared;             /* TP_LCP_SHARED_* for each array that holds one problem's values, used by all */
    tp_lcp_method method;        /* TP_LCP_AUTO */
    double tolerance;            /* 1e-8 */
    int32_t threads;             /* 1; 0 for OpenMP's default. The results have the same bits for any count. */
    int32_t blas_threads;        /* 1. More are used only where one thread solves, and they change the bits. */

    /* Results. All but `z` and `statuses` may be NULL. What a problem's status does not give is NaN. */
    double *z, *w;        /* count x n */
    double *certificates; /* count x n: for an infeasible problem, y >= 0 with q'y < 0 and M'y <= 0 */
    double *residuals;
    int32_t *iterations;
    int8_t *methods;  /* tp_lcp_method: the last that ran */
    int8_t *statuses; /* tp_lcp_status */
} tp_lcp_batch_def;

enum { TP_LCP_SHARED_Q = 1, TP_LCP_SHARED_M = 2, TP_LCP_SHARED_J = 4, TP_LCP_SHARED_MASS = 8 };

TP_API void tp_lcp_batch_def_init(tp_lcp_batch_def *def, size_t size);

static inline tp_lcp_batch_def tp_lcp_batch_defaults(void) {
    tp_lcp_batch_def def;
    tp_lcp_batch_def_init(&def, sizeof def);
    return def;
}

/* Solves and checks every problem. TP_OK means that each has a status, not that each is solved. */
TP_API tp_status tp_lcp_solve_batch(const tp_lcp_batch_def *def, tp_error *err);

/* One problem, and where its result goes. */
typedef struct tp_lcp_def {
    size_t size;
    int32_t n;
    tp_lcp_method method; /* TP_LCP_AUTO */
    double tolerance;     /* 1e-8 */
    const double *m;      /* n x n, row by row */
    const double *q;
    const double *start; /* or NULL. A guess of z, such as the last step's; it may be `z` itself, NaN or not. */
    double *z;
    double *w, *certificate; /* or NULL */
} tp_lcp_def;

TP_API void tp_lcp_def_init(tp_lcp_def *def, size_t size);

static inline tp_lcp_def tp_lcp_defaults(void) {
    tp_lcp_def def;
    tp_lcp_def_init(&def, sizeof def);
    return def;
}

/* Memory for problems of up to `capacity` unknowns, so that solving allocates nothing. Workspaces share nothing: any
 * number of threads may solve at once, each with its own. A result never depends on earlier calls. */
typedef struct tp_lcp_workspace tp_lcp_workspace;

TP_API tp_status tp_lcp_workspace_create(int32_t capacity, tp_lcp_workspace **workspace, tp_error *err);
TP_API void tp_lcp_workspace_free(tp_lcp_workspace *workspace);

/* Solves and checks one problem. TP_OK means that `*status` is set, not that it is TP_LCP_SOLVED. */
TP_API tp_status tp_lcp_solve(tp_lcp_workspace *workspace, const tp_lcp_def *def, tp_lcp_status *status, tp_error *err);

/* Of the workspace's last problem. The residual is NaN unless it was solved. */
TP_API double tp_lcp_residual(const tp_lcp_workspace *workspace);
TP_API int32_t tp_lcp_iterations(const tp_lcp_workspace *workspace);
TP_API tp_lcp_method tp_lcp_last_method(const tp_lcp_workspace *workspace);

#ifdef __cplusplus
}
#endif
#endif
