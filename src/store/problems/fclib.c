#include "store/problems/fclib.h"

#include "store/problems/array.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

enum { BY_COLUMNS = -1, BY_ROWS = -2 };

typedef struct reader {
    const char *path, *top;
    hid_t file;
    tp_arena *arena;
    tp_dataset array; /* the last that was read */
    tp_error *err;
} reader;

tp_status tp_fclib_recognise(const char *path, bool *is_fclib, tp_error *err) {
    hid_t file;
    TP_TRY(tp_h5_open(path, &file, err));
    *is_fclib = tp_dataset_exists(file, "fclib_local") || tp_dataset_exists(file, "fclib_global") ||
                tp_dataset_exists(file, "fclib_global_rolling");
    H5Fclose(file);
    return TP_OK;
}

static bool has(const reader *r, const char *name) {
    char full[sizeof r->array.name];
    snprintf(full, sizeof full, "%s/%s", r->top, name);
    return tp_dataset_exists(r->file, full);
}

/* A whole dataset, which must hold from `least` to `most` values. Integers are read as doubles too, so that none is
 * clipped or rounded on the way. */
static tp_status read_values(reader *r, const char *group, const char *name, int64_t least, int64_t most,
                             double **values) {
    char full[sizeof r->array.name];
    snprintf(full, sizeof full, "%s/%s%s%s", r->top, group, *group ? "/" : "", name);
    const tp_dataset *a = &r->array;
    TP_TRY(tp_dataset_open(r->file, r->path, full, &r->array, r->err));
    bool few = a->size < least;
    if (few || a->size > most) {
        tp_dataset_refuse(a, r->err, "has %" PRId64 " values; it must have %s%" PRId64, a->size,
                          least == most ? ""
                          : few         ? "at least "
                                        : "at most ",
                          few ? least : most);
        return TP_ERR_INPUT;
    }
    if (!(*values = TP_TAKE(r->arena, double, a->size))) return tp_out_of_memory(r->err);
    return tp_dataset_read(a, 0, a->rank ? a->shape[0] : 1, *values, r->err);
}

static tp_status check_whole(const reader *r, double value, int least, int most) {
    if (value >= least && value <= most && value == floor(value)) return TP_OK;
    if (least == most)
        tp_dataset_refuse(&r->array, r->err, "holds %.15g where the other datasets call for %d", value, least);
    else
        tp_dataset_refuse(&r->array, r->err, "holds %.15g, which is out of the range %d to %d", value, least, most);
    return TP_ERR_INPUT;
}

static tp_status read_whole(reader *r, const char *group, const char *name, int least, int most, int *value) {
    double *values;
    TP_TRY(read_values(r, group, name, 1, 1, &values));
    TP_TRY(check_whole(r, values[0], least, most));
    *value = (int)values[0];
    return TP_OK;
}

static tp_status read_indices(reader *r, const char *group, const char *name, int count, int limit, double **indices) {
    TP_TRY(read_values(r, group, name, count, INT_MAX, indices));
    for (int k = 0; k < count; k++) TP_TRY(check_whole(r, (*indices)[k], 0, limit - 1));
    return TP_OK;
}

static tp_status read_pointers(reader *r, const char *group, int lines, double **pointers) {
    TP_TRY(read_values(r, group, "p", lines + 1, INT_MAX, pointers));
    for (int k = 0; k <= lines; k++)
        TP_TRY(check_whole(r, (*pointers)[k], k ? (int)(*pointers)[k - 1] : 0, k ? INT_MAX : 0));
    return TP_OK;
}

/* In triplets, p holds the columns and i the rows, as in CSparse and in the files; fclib.h's comment has them the other
 * way round. nzmax is never used: it may exceed the datasets' lengths. */
static tp_status read_matrix(reader *r, const char *group, int rows, int columns, tp_entries *matrix) {
    int layout = 0;
    double *p, *i, *x;
    TP_TRY(read_whole(r, group, "m", rows, rows, &rows));
    TP_TRY(read_whole(r, group, "n", columns, columns, &columns));
    TP_TRY(read_whole(r, group, "nz", BY_ROWS, INT_MAX, &layout));
    int lines = layout == BY_ROWS ? rows : columns;
    TP_TRY(layout < 0 ? read_pointers(r, group, lines, &p) : read_indices(r, group, "p", layout, columns, &p));
    int count = layout < 0 ? (int)p[lines] : layout;
    TP_TRY(read_indices(r, group, "i", count, layout == BY_ROWS ? columns : rows, &i));
    TP_TRY(read_values(r, group, "x", count, INT_MAX, &x));
    *matrix = (tp_entries){(size_t)count, TP_TAKE(r->arena, tp_entry, count)};
    if (!matrix->at) return tp_out_of_memory(r->err);
    for (int k = 0, line = 0; k < count; k++) {
        if (layout >= 0) line = (int)p[k];
        while (layout < 0 && k >= p[line + 1]) line++;
        matrix->at[k] = layout == BY_ROWS ? (tp_entry){line, (int)i[k], x[k]} : (tp_entry){(int)i[k], line, x[k]};
    }
    return TP_OK;
}

static tp_status refuse_kind(reader *r, bool local) {
    const char *equalities = !local ? (has(r, "G") ? "G" : NULL) : has(r, "V") ? "V" : has(r, "R") ? "R" : NULL;
    if (!equalities) return TP_OK;
    return tp_fail(r->err, TP_ERR_INPUT,
                   "'%s' is an FCLIB problem with equality constraints ('%s/%s'), which are not supported", r->path,
                   r->top, equalities);
}

static tp_status read_problem(reader *r, tp_sparse_cone *p) {
    bool local = tp_dataset_exists(r->file, "fclib_local");
    bool rolls = !local && tp_dataset_exists(r->file, "fclib_global_rolling");
    r->top = local ? "fclib_local" : rolls ? "fclib_global_rolling" : "fclib_global";
    rolls |= has(r, "vectors/mu_r");
    TP_TRY(refuse_kind(r, local));
    double *mu, *mu_r = NULL, *q, *f;
    TP_TRY(read_whole(r, "", "spacedim", rolls ? 3 : 2, rolls ? 5 : 3, &p->dimension));
    if (p->dimension == 4)
        return tp_dataset_refuse(&r->array, r->err,
                                 "holds 4; with rolling friction it is 3 in a plane, and 5 in space");
    TP_TRY(read_values(r, "vectors", "mu", 0, TP_CONE_MAX_SIZE / (rolls ? 6 : 3), &mu));
    p->mu = mu;
    p->contacts = (int)r->array.size;
    if (rolls) TP_TRY(read_values(r, "vectors", "mu_r", p->contacts, p->contacts, &mu_r));
    p->mu_r = mu_r;
    int unknowns = p->dimension * p->contacts;
    TP_TRY(read_values(r, "vectors", local ? "q" : "w", 0, TP_CONE_MAX_SIZE, &q));
    p->q = q;
    if (r->array.size != unknowns)
        return tp_dataset_refuse(&r->array, r->err,
                                 "has %" PRId64 " values; it must have %d, for the %d contacts in 'mu'", r->array.size,
                                 unknowns, p->contacts);
    if (local) return read_matrix(r, "W", unknowns, unknowns, &p->w);
    TP_TRY(read_values(r, "vectors", "f", 1, TP_CONE_MAX_SIZE, &f));
    p->f = f;
    p->dof = (int)r->array.size;
    TP_TRY(read_matrix(r, "M", p->dof, p->dof, &p->mass));
    return read_matrix(r, "H", p->dof, unknowns, &p->h);
}

tp_status tp_fclib_read(const char *path, tp_arena *arena, tp_sparse_cone *problem, tp_error *err) {
    reader r = {.path = path, .arena = arena, .err = err};
    *problem = (tp_sparse_cone){0};
    TP_TRY(tp_h5_open(path, &r.file, err));
    tp_status status = read_problem(&r, problem);
    H5Fclose(r.file);
    return status;
}
