#include "store/problems/batch_file.h"

#include "base/arena.h"
#include "store/problems/array.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { Q, M, J, MASS, MASS_DIAGONAL, INPUTS };
enum { BLOCK_BYTES = 256 << 10, MOST_BLOCK = 1024, MOST_ENTRIES = TP_LCP_MAX_SIZE * TP_LCP_MAX_SIZE };

static const struct role {
    const char *name, *axes;
    int rank; /* without the batch axis */
    uint32_t shared;
} roles[INPUTS] = {{"q", "n", 1, TP_LCP_SHARED_Q},
                   {"M", "n, n", 2, TP_LCP_SHARED_M},
                   {"J", "n, dof", 2, TP_LCP_SHARED_J},
                   {"mass", "dof, dof", 2, TP_LCP_SHARED_MASS},
                   {"mass_diagonal", "dof", 1, TP_LCP_SHARED_MASS}};

typedef struct input {
    bool present, shared;
    tp_dataset array;
    int64_t entries; /* for one problem */
    double *values;
} input;

struct tp_batch_file {
    const char *path;
    pthread_mutex_t *lock;
    hid_t file;
    int fd; /* for plain doubles, which all threads can then read at once */
    tp_arena arena;
    input inputs[INPUTS];
    const input *counted; /* the first with a batch axis */
    int64_t n, dof;
};

static tp_status check_names(const tp_batch_file *f, tp_error *err) {
    const input *in = f->inputs;
    const char *fault = NULL;
    if (in[M].present && in[J].present)
        fault = "has both 'M' and 'J'; give one";
    else if (!in[M].present && !in[J].present)
        fault = "has neither the dataset 'M' nor 'J', and is no FCLIB file; a batch has 'q' and one of those";
    else if (in[J].present && in[MASS].present == in[MASS_DIAGONAL].present)
        fault = "has 'J', so it needs exactly one of 'mass' and 'mass_diagonal'";
    return fault ? tp_fail(err, TP_ERR_INPUT, "'%s' %s", f->path, fault) : TP_OK;
}

static tp_status refuse_shape(const tp_batch_file *f, int role, tp_error *err) {
    const tp_dataset *a = &f->inputs[role].array;
    char shape[80] = "", known[96] = "";
    for (int axis = 0, used = 0; axis < a->rank; axis++)
        used += snprintf(shape + used, sizeof shape - used, "%s%" PRId64, axis ? ", " : "", a->shape[axis]);
    if (role == M || role == J) snprintf(known, sizeof known, ", where 'q' has n = %" PRId64, f->n);
    if (role > J) snprintf(known, sizeof known, ", where 'J' has dof = %" PRId64, f->dof);
    return tp_dataset_refuse(a, err, "has shape (%s); it must be (%s) or (batch, %s)%s", shape, roles[role].axes,
                             roles[role].axes, known);
}

static tp_status open_input(tp_batch_file *f, int role, tp_error *err) {
    input *in = &f->inputs[role];
    const tp_dataset *a = &in->array;
    TP_TRY(tp_dataset_open(f->file, f->path, roles[role].name, &in->array, err));
    in->shared = a->rank == roles[role].rank;
    if (!in->shared && a->rank != roles[role].rank + 1) return refuse_shape(f, role, err);
    int64_t rows = a->shape[!in->shared], columns = a->shape[a->rank - 1];
    if (role == Q) f->n = rows;
    if (role == J) f->dof = columns;
    if (rows != (role <= J ? f->n : f->dof) || columns != (role <= M ? f->n : f->dof))
        return refuse_shape(f, role, err);
    in->entries = roles[role].rank == 1 ? rows : rows * columns;
    if (f->n > TP_LCP_MAX_SIZE)
        return tp_dataset_refuse(a, err, "has %" PRId64 " unknowns; the most is %d", f->n, TP_LCP_MAX_SIZE);
    if (in->entries > MOST_ENTRIES || f->dof > TP_LCP_MAX_DOF)
        return tp_dataset_refuse(a, err, "is too large: it has %" PRId64 " values for one problem", in->entries);
    if (in->shared) return TP_OK;
    if (!f->counted) f->counted = in;
    if (a->shape[0] == f->counted->array.shape[0]) return TP_OK;
    return tp_dataset_refuse(a, err,
                             "has a batch of %" PRId64 ", but '%s' has one of %" PRId64
                             "; to share an array, leave out its batch axis",
                             a->shape[0], f->counted->array.name, f->counted->array.shape[0]);
}

static tp_status open_inputs(tp_batch_file *f, tp_error *err) {
    TP_TRY(tp_h5_open(f->path, &f->file, err));
    for (int role = 0; role < INPUTS; role++)
        f->inputs[role].present =
            role == Q || ((role <= J || f->inputs[J].present) && tp_dataset_exists(f->file, roles[role].name));
    TP_TRY(check_names(f, err));
    for (int role = 0; role < INPUTS; role++)
        if (f->inputs[role].present) TP_TRY(open_input(f, role, err));
    f->fd = open(f->path, O_RDONLY | O_CLOEXEC);
    return TP_OK;
}

tp_status tp_batch_file_open(const char *path, pthread_mutex_t *lock, tp_batch_file **file, tp_error *err) {
    tp_batch_file *f = *file = malloc(sizeof *f);
    if (!f) return tp_out_of_memory(err);
    *f = (tp_batch_file){.path = path, .lock = lock, .file = H5I_INVALID_HID, .fd = -1};
    pthread_mutex_lock(lock);
    tp_status status = open_inputs(f, err);
    pthread_mutex_unlock(lock);
    if (status == TP_OK) return TP_OK;
    tp_batch_file_close(f);
    *file = NULL;
    return status;
}

void tp_batch_file_close(tp_batch_file *file) {
    if (!file) return;
    pthread_mutex_lock(file->lock);
    for (int role = 0; role < INPUTS; role++)
        if (file->inputs[role].array.dataset > 0) H5Dclose(file->inputs[role].array.dataset);
    if (file->file >= 0) H5Fclose(file->file);
    pthread_mutex_unlock(file->lock);
    if (file->fd >= 0) close(file->fd);
    tp_arena_free(&file->arena);
    free(file);
}

void tp_batch_file_describe(const tp_batch_file *file, tp_lcp_batch_def *def) {
    def->count = file->counted ? file->counted->array.shape[0] : 1;
    def->n = (int32_t)file->n;
    def->dof = (int32_t)file->dof;
    def->shared = 0;
    for (int role = 0; role < INPUTS; role++)
        if (file->inputs[role].shared) def->shared |= roles[role].shared;
}

static tp_status read_input(const tp_batch_file *f, const input *in, int64_t first, int64_t count, tp_error *err) {
    int64_t bytes = in->entries * (int64_t)sizeof(double);
    if (in->array.offset >= 0 && tp_read_at(f->fd, in->values, count * bytes, in->array.offset + first * bytes) == 0)
        return TP_OK;
    pthread_mutex_lock(f->lock);
    tp_status status = tp_dataset_read(&in->array, first, in->shared ? in->array.shape[0] : count, in->values, err);
    pthread_mutex_unlock(f->lock);
    return status;
}

tp_status tp_batch_file_prepare(tp_batch_file *file, tp_lcp_batch_def *def, int64_t *room, tp_error *err) {
    const double **pointers[INPUTS] = {&def->q, &def->m, &def->j, &def->mass, &def->mass_diagonal};
    int64_t entries = 1 + 3 * file->n; /* with the results */
    for (input *in = file->inputs; in < file->inputs + INPUTS; in++) entries += in->shared ? 0 : in->entries;
    for (*room = MOST_BLOCK; *room > 1 && *room * entries * (int64_t)sizeof(double) > BLOCK_BYTES;) *room /= 2;
    for (int role = 0; role < INPUTS; role++) {
        input *in = &file->inputs[role];
        if (!in->present) continue;
        *pointers[role] = in->values = TP_TAKE(&file->arena, double, in->entries *(in->shared ? 1 : *room));
        if (!in->values) return tp_out_of_memory(err);
        if (in->shared) TP_TRY(read_input(file, in, 0, 1, err));
    }
    return TP_OK;
}

tp_status tp_batch_file_read(tp_batch_file *file, int64_t first, int64_t count, tp_error *err) {
    for (const input *in = file->inputs; in < file->inputs + INPUTS; in++)
        if (in->present && !in->shared) TP_TRY(read_input(file, in, first, count, err));
    return TP_OK;
}
