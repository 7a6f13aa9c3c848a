/* Tippe: a batch solver for rigid-body contact. The library never prints, never exits and keeps no global state.
 * A NULL handle, as a failed call leaves one, is an error to a call that gives a status, and empty to the others.
 * Later versions may add values to every enum. */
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

/* As in "0.1.0". */
TP_API const char *tp_version(void);

/* Fill each tp_*_def with its defaults function, then set what you need. Later versions may add members at the end;
 * `size` tells the library which ones the caller was compiled with, and the others keep their defaults. */

/* ---- Studies ---- */

/* A study that has been read and checked. Any number of threads may use one through a const pointer. The texts that
 * it gives last until it is changed or freed. */
typedef struct tp_study tp_study;

TP_API tp_status tp_study_load_file(const char *path, tp_study **study, tp_error *err);
/* `text` is UTF-8. `path`, which may be NULL, names it in messages, and a design table is looked for beside it. */
TP_API tp_status tp_study_load_text(const char *text, const char *path, tp_study **study, tp_error *err);
TP_API void tp_study_free(tp_study *study);

/* All that makes a study. What tp_study_source gives needs no file, so another process can load it. */
typedef struct tp_source_def {
    size_t size;
    const char *path, *text;   /* as above; without `text`, the file is read */
    const char *table, *files; /* `tippe_table` and `tippe_files` of a result file, or NULL to read the files */
    int32_t n_settings;
    const char *const *settings; /* NAME=EXPRESSION, as for --set */
    int64_t samples;             /* 0 for the study's */
    int32_t has_seed;            /* 0 for the study's */
    uint64_t seed;
    int32_t n_given; /* as for tp_study_give, with `samples` as the count */
    const char *const *given;
    const double *values;
    /* `tippe_reached` and `tippe_proposals` of a run that ended at its goals, or 0. The study then has that run's rows,
     * to replay or compute again, until it is changed. It writes no result file. */
    int64_t reached, n_proposals;
    const double *proposals;
} tp_source_def;

TP_API void tp_source_def_init(tp_source_def *def, size_t size);

static inline tp_source_def tp_source_defaults(void) {
    tp_source_def def;
    tp_source_def_init(&def, sizeof def);
    return def;
}

TP_API tp_status tp_study_load(const tp_source_def *source, tp_study **study, tp_error *err);
/* Fills a def that has its defaults. */
TP_API tp_status tp_study_source(const tp_study *study, tp_source_def *source, tp_error *err);

/* What --set, --samples and --seed do. Each checks the study again, and leaves it as it was if it fails. */
TP_API tp_status tp_study_set(tp_study *study, const char *parameter, const char *expression, tp_error *err);
TP_API tp_status tp_study_set_number(tp_study *study, const char *parameter, double value, tp_error *err);
TP_API tp_status tp_study_set_samples(tp_study *study, int64_t samples, tp_error *err);
TP_API tp_status tp_study_set_seed(tp_study *study, uint64_t seed, tp_error *err);

/* Gives parameters the caller's values, as a design table would: `count` samples at each point of the sweeps that
 * remain. `values` is n_names x count, in SI units, and is copied. It replaces what was given before. The study is
 * compiled again only for other names than the last, or if its series get another length. */
TP_API tp_status tp_study_give(tp_study *study, int32_t n_names, const char *const *names, const double *values,
                               int64_t count, tp_error *err);

/* A study's lists of named values; the parameters include the constant ones. Find an index by its name, after the last
 * change to the study: setting the count of a `repeat` moves indices, and a later version may add signals. */
typedef enum tp_list { TP_PARAMETERS = 0, TP_OUTPUTS = 1, TP_SERIES = 2, TP_SIGNALS = 3 } tp_list;

TP_API int32_t tp_study_count(const tp_study *study, tp_list list);
/* -1 if the list has no such name. */
TP_API int32_t tp_study_find(const tp_study *study, tp_list list, const char *name);
/* NULL if there is no such index. A unit is in SI symbols, and "" if it is not known. */
TP_API const char *tp_study_name(const tp_study *study, tp_list list, int32_t index);
TP_API const char *tp_study_unit(const tp_study *study, tp_list list, int32_t index);
/* For people, as in "max of hit.force". NULL if there is no such index, and "" if it has none. */
TP_API const char *tp_study_description(const tp_study *study, tp_list list, int32_t index);
/* NaN unless the parameter is the same in every row. */
TP_API double tp_study_constant(const tp_study *study, int32_t parameter);
/* What was accepted but may be a mistake, from index 0 until NULL. */
TP_API const char *tp_study_warning(const tp_study *study, int32_t index);

TP_API int64_t tp_study_rows(const tp_study *study);
/* A series has this many points, at t = 0, spacing, 2 spacing, ... [s]. Both are 0 without series. */
TP_API int64_t tp_study_series_points(const tp_study *study);
TP_API double tp_study_series_spacing(const tp_study *study);

/* A root attribute of the study's result file: texts or else numbers. */
typedef struct tp_attribute {
    const char *name;
    int32_t count; /* of a list; 0 for a single value */
    const char *const *texts;
    const uint64_t *numbers;
} tp_attribute;

/* Those that are known before any row is run, from index 0 until NULL. */
TP_API const tp_attribute *tp_study_attribute(const tp_study *study, int32_t index);

/* ---- Running rows ---- */

/* How a row ended: `status` in a result file. */
typedef enum tp_outcome {
    TP_ROW_OK = 0,
    TP_ROW_INVALID_PARAMETERS = 1,
    TP_ROW_STEP_LIMIT = 2,
    TP_ROW_NON_FINITE = 3,
    TP_ROW_UNSOLVED_CONTACT = 4,
    TP_ROW_JAMMED = 5,
    TP_ROW_NOT_RUN = 6,
    TP_ROW_OUT_OF_MODEL = 7
} tp_outcome;

/* As in "step_limit". */
TP_API const char *tp_outcome_name(tp_outcome outcome);
/* The rule that a failed row broke, in words. "" for a row that is ok, and NULL if there is no such reason. */
TP_API const char *tp_study_reason(const tp_study *study, int32_t reason);

/* Whether it has `until` or `method: rare`. Its rows are then a cap, and only tp_study_run_file and tp_study_run_image
 * end at its goals, or draw towards its event; rows that are run in any other way are plain ones. */
TP_API int tp_study_has_goals(const tp_study *study);

/* How to run. The callbacks may be NULL. They are called on the caller's thread, the first two many times a second.
 * They must return, and must not change the study. */
typedef struct tp_run_def {
    size_t size;
    int32_t threads; /* 1; 0 for OpenMP's default. The results have the same bits for any count. */
    int32_t replace; /* 0; else an existing result file is replaced, and another study's journals are discarded */
    void *context;
    void (*progress)(void *context, int64_t rows_done, int64_t rows);
    int (*cancel)(void *context); /* once it gives other than 0, the run soon ends with TP_ERR_INTERRUPTED */
    void (*message)(void *context, int is_warning, const char *text);
    int32_t reuse;  /* 0; else a file that is already this run's whole result is no error, and stays as it is */
    int32_t extend; /* 0; else the file is a finished result with fewer samples, whose rows are kept */
} tp_run_def;

TP_API void tp_run_def_init(tp_run_def *def, size_t size);

static inline tp_run_def tp_run_defaults(void) {
    tp_run_def def;
    tp_run_def_init(&def, sizeof def);
    return def;
}

/* Some of a study's rows, and where they go. All but `outcomes` may be NULL. */
typedef struct tp_rows_def {
    size_t size;
    int64_t first, count;
    int8_t *outcomes;   /* count: tp_outcome. A row that is not ok has NaN for its outputs and series. */
    int32_t *reasons;   /* count: for tp_study_reason */
    double *parameters; /* count x parameters */
    double *outputs;    /* count x outputs */
    double *series;     /* count x series x points */
    int64_t *steps;     /* count */
    double *residuals;  /* count */
    /* The same values, apart: an array for each parameter, then each output, then each series (count x points). Any of
     * them may be NULL. */
    double *const *columns;
} tp_rows_def;

TP_API void tp_rows_def_init(tp_rows_def *def, size_t size);

static inline tp_rows_def tp_rows_defaults(void) {
    tp_rows_def def;
    tp_rows_def_init(&def, sizeof def);
    return def;
}

/* Computes rows into the caller's memory. After a cancel, those that were not finished are TP_ROW_NOT_RUN. `run` may be
 * NULL for the defaults, here and below. */
TP_API tp_status tp_study_run_rows(const tp_study *study, const tp_rows_def *rows, const tp_run_def *run,
                                   tp_error *err);
/* Writes the result file of `tippe run`. After a cancel or a crash, the same call computes only what is missing. HDF5
 * is not safe for threads unless it was built so: let one thread at a time write files. */
TP_API tp_status tp_study_run_file(const tp_study *study, const char *path, const tp_run_def *run, tp_error *err);
/* Writes that file from all of the study's rows, computed before. It reads `outcomes`, `reasons`, `steps`, `residuals`
 * and `columns`, where only a constant's may be NULL. */
TP_API tp_status tp_study_save_rows(const tp_study *study, const tp_rows_def *rows, const char *path,
                                    const tp_run_def *run, tp_error *err);
/* Writes the file of `tippe replay`: one row, with every signal at every step. */
TP_API tp_status tp_study_replay(const tp_study *study, int64_t row, const char *path, const tp_run_def *run,
                                 tp_error *err);

/* What `tippe summary`, `tippe summary --json` and `tippe report` make of a file. */
typedef enum tp_rendering { TP_SUMMARY_TEXT = 0, TP_SUMMARY_JSON = 1, TP_REPORT_HTML = 2 } tp_rendering;

/* What more is asked of a result. */
typedef struct tp_view_def {
    size_t size;
    int32_t n_outputs;
    const char *const *outputs; /* NAME = EXPRESSION, as for --with */
    int32_t n_quantiles;
    const double *quantiles; /* levels between 0 and 1, as for --quantiles */
    void *context;
    void (*message)(void *context, int is_warning, const char *text); /* or NULL */
} tp_view_def;

TP_API void tp_view_def_init(tp_view_def *def, size_t size);

static inline tp_view_def tp_view_defaults(void) {
    tp_view_def def;
    tp_view_def_init(&def, sizeof def);
    return def;
}

/* `view` may be NULL. `*text` is UTF-8, and is for tp_text_free. */
TP_API tp_status tp_file_render(const char *path, tp_rendering rendering, const tp_view_def *view, char **text,
                                tp_error *err);
TP_API void tp_text_free(char *text);

/* ---- Results in memory ---- */

typedef enum tp_dtype {
    TP_DTYPE_INT8 = 0,
    TP_DTYPE_INT32 = 1,
    TP_DTYPE_INT64 = 2,
    TP_DTYPE_UINT64 = 3,
    TP_DTYPE_DOUBLE = 4,
    TP_DTYPE_TEXT = 5 /* const char *, in UTF-8 */
} tp_dtype;

enum { TP_OF_RESULT = -1, TP_DATASET = -2 };

/* A dataset or an attribute of a result file. */
typedef struct tp_array {
    const char *name;
    int32_t owner; /* TP_DATASET; or, of an attribute, TP_OF_RESULT or its dataset's index in the list */
    tp_dtype type;
    int32_t rank; /* 0, 1 or 2 */
    int64_t shape[2];
    const void *values;
} tp_array;

/* All that a result file would hold. These calls use neither files nor HDF5. */
typedef struct tp_image tp_image;

/* The run of tp_study_run_file. `*image` is NULL at first. After a cancel it holds the finished rows but no arrays, and
 * the same call goes on with it, if the study has not been changed. Free it whatever the status. */
TP_API tp_status tp_study_run_image(const tp_study *study, const tp_run_def *run, tp_image **image, tp_error *err);
/* Like tp_study_save_rows. */
TP_API tp_status tp_study_image_of_rows(const tp_study *study, const tp_rows_def *rows, const tp_run_def *run,
                                        tp_image **image, tp_error *err);
/* They last as long as the image, which does not need its study. */
TP_API const tp_array *tp_image_arrays(const tp_image *image, int32_t *count);
TP_API void tp_image_free(tp_image *image);
/* Like tp_file_render, for an image's arrays or a copy of them. */
TP_API tp_status tp_arrays_render(const tp_array *arrays, int32_t count, tp_rendering rendering,
                                  const tp_view_def *view, char **text, tp_error *err);

/* ---- Interactive stepping ---- */

/* One row of a `penalty` or `timestep` study, advanced a step at a time. It is for one thread at a time, and does not
 * need its study once open. From then on, nothing allocates, but for a crowded `penalty` scene as more of its
 * pairs come near. */
typedef struct tp_session tp_session;

/* `step` is the time that tp_session_step advances [s]. In `timestep` it replaces the study's, which 0 keeps. */
TP_API tp_status tp_session_open(const tp_study *study, int64_t row, double step, tp_session **session, tp_error *err);
TP_API void tp_session_free(tp_session *session);

/* Takes a signal over from the study, by its index in TP_SIGNALS. It keeps the value until it is set again.
 *  - A prescribed coordinate (hand.x, hand.angle) moves there at a steady speed during the next step.
 *  - A body with a prescribed rotation in space turns to hand.qw, qx, qy, qz, about any axis.
 *  - A component of a `force` or `torque` element (push.fx, twist.torque) acts from the next step's start. */
TP_API tp_status tp_session_set(tp_session *session, int32_t signal, double value, tp_error *err);
/* TP_OK means that the step was tried: the row may have ended in it. To step a row that has ended is an error. */
TP_API tp_status tp_session_step(tp_session *session, tp_error *err);

/* Any of TP_SIGNALS, now. NaN if there is no such index, or if the row has failed. */
TP_API double tp_session_get(const tp_session *session, int32_t signal);
TP_API double tp_session_time(const tp_session *session);
/* Whether the row has reached its `duration`, met its `stop` or failed; then which, and why. */
TP_API int tp_session_ended(const tp_session *session);
TP_API tp_outcome tp_session_outcome(const tp_session *session);
TP_API const char *tp_session_reason(const tp_session *session);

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
