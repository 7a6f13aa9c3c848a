/* The largest size is known only at the end, so the problems wait in a spool file. Smaller ones are then padded with
 * zeros, which leaves their solutions and residuals as they are. */
#include "store/problem_dump.h"

#include "base/arena.h"
#include "store/h5.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 20, LABELS = 3 };

static const char *const label_names[LABELS] = {"size", "sample", "step"};

/* In the spool, a problem is its labels, then M, then q. */
struct tp_problem_dump {
    tp_staged spool;
    int64_t end, count;
    int largest;
};

typedef struct block {
    double *m, *q;
    int64_t *labels[LABELS];
} block;

tp_status tp_problem_dump_create(const char *path, tp_problem_dump **dump, tp_error *err) {
    *dump = calloc(1, sizeof **dump);
    if (!*dump) return tp_out_of_memory(err);
    tp_status status = tp_staged_open(&(*dump)->spool, path, NULL, err);
    if (status != TP_OK) {
        free(*dump);
        *dump = NULL;
    }
    return status;
}

static int append(tp_problem_dump *dump, const void *bytes, size_t size) {
    dump->end += (int64_t)size;
    return tp_write_at(dump->spool.fd, bytes, size, dump->end - (int64_t)size);
}

tp_status tp_problem_dump_add(tp_problem_dump *dump, const tp_lcp *problem, int64_t sample, int64_t step,
                              tp_error *err) {
    size_t n = (size_t)problem->n;
    int64_t labels[LABELS] = {problem->n, sample, step};
    int cause = append(dump, labels, sizeof labels);
    if (!cause) cause = append(dump, problem->m, n * n * sizeof(double));
    if (!cause) cause = append(dump, problem->q, n * sizeof(double));
    if (cause) return tp_cannot_write(err, dump->spool.path, cause);
    dump->count++;
    if (problem->n > dump->largest) dump->largest = problem->n;
    return TP_OK;
}

static int take(const tp_problem_dump *dump, int64_t *at, void *bytes, size_t size) {
    *at += (int64_t)size;
    return tp_read_at(dump->spool.fd, bytes, size, *at - (int64_t)size);
}

/* Reads the problem at `*at` into place k of the block. Gives 0 or an errno. */
static int unspool(const tp_problem_dump *dump, int64_t *at, const block *b, int64_t k) {
    int64_t labels[LABELS];
    int cause = take(dump, at, labels, sizeof labels);
    if (cause) return cause;
    for (int i = 0; i < LABELS; i++) b->labels[i][k] = labels[i];
    size_t n = (size_t)labels[0], wide = (size_t)dump->largest;
    double *m = b->m + k * wide * wide, *q = b->q + k * wide;
    memset(m, 0, wide * wide * sizeof *m);
    memset(q, 0, wide * sizeof *q);
    cause = take(dump, at, m, n * n * sizeof *m);
    for (size_t i = n; i-- > 0;) {
        memmove(m + i * wide, m + i * n, n * sizeof *m);
        memset(m + i * wide + n, 0, (wide - n) * sizeof *m);
    }
    return cause ? cause : take(dump, at, q, n * sizeof *q);
}

static void write_problems(const tp_problem_dump *dump, tp_h5 *file, const block *b, int64_t room) {
    hid_t axes[] = {tp_h5_index_scale(file, "problem", dump->count), tp_h5_index_scale(file, "unknown", dump->largest),
                    tp_h5_index_scale(file, "column", dump->largest)};
    hid_t m = tp_h5_dataset(file, "M", H5T_NATIVE_DOUBLE, 3, axes);
    hid_t q = tp_h5_dataset(file, "q", H5T_NATIVE_DOUBLE, 2, axes), labels[LABELS];
    for (int i = 0; i < LABELS; i++) labels[i] = tp_h5_dataset(file, label_names[i], H5T_NATIVE_INT64, 1, axes);
    for (int64_t first = 0, at = 0; first < dump->count && !file->cause; first += room) {
        int64_t count = dump->count - first < room ? dump->count - first : room;
        for (int64_t k = 0; k < count && !file->cause; k++) file->cause = unspool(dump, &at, b, k);
        tp_h5_write(file, m, H5T_NATIVE_DOUBLE, first, count, b->m);
        tp_h5_write(file, q, H5T_NATIVE_DOUBLE, first, count, b->q);
        for (int i = 0; i < LABELS; i++) tp_h5_write(file, labels[i], H5T_NATIVE_INT64, first, count, b->labels[i]);
    }
}

tp_status tp_problem_dump_finish(tp_problem_dump *dump, tp_error *err) {
    size_t n = (size_t)dump->largest, room = 1 + BLOCK_BYTES / ((n * n + n + LABELS) * sizeof(double));
    tp_arena arena = {0};
    block b = {.m = TP_TAKE(&arena, double, room *n *n), .q = TP_TAKE(&arena, double, room *n)};
    for (int i = 0; i < LABELS; i++) b.labels[i] = TP_TAKE(&arena, int64_t, room);
    tp_h5 file;
    tp_status status =
        arena.failed ? tp_out_of_memory(err) : tp_h5_create(&file, dump->spool.path, NULL, TP_FILE_PROBLEMS, err);
    if (status == TP_OK) {
        write_problems(dump, &file, &b, (int64_t)room);
        status = tp_h5_finish(&file, TP_OK, err);
    }
    tp_arena_free(&arena);
    tp_problem_dump_discard(dump);
    return status;
}

void tp_problem_dump_discard(tp_problem_dump *dump) {
    if (dump) tp_staged_finish(&dump->spool, TP_ERR_INTERRUPTED, NULL);
    free(dump);
}
