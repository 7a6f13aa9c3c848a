#include "store/solutions.h"

#include "store/h5.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_VALUES = 1 << 16 };
enum { Z, W, CERTIFICATE, VECTORS };
enum { SIZE, RESIDUAL, ITERATIONS, METHOD, STATUS, RESIDUAL_OVER_Q, SCALARS };

/* One member of tp_solution, as a dataset. */
typedef struct scalar {
    const char *name;
    size_t offset, bytes;
    hid_t type, dataset;
} scalar;

struct tp_solutions {
    tp_h5 h5;
    size_t unknowns, record_bytes;
    int64_t room; /* problems in the buffer */
    hid_t vectors[VECTORS];
    scalar scalars[SCALARS];
    int n_scalars;
    double buffer[];
};

static void set_attributes(tp_h5 *h5, const tp_solutions_def *def) {
    char stamp[17];
    snprintf(stamp, sizeof stamp, "%016" PRIx64, def->stamp);
    tp_h5_set_texts(h5, h5->root, "inputs", def->n_inputs, def->inputs);
    tp_h5_set_text(h5, h5->root, "requested_method", tp_lcp_method_name(def->options.method));
    tp_h5_set_number(h5, h5->root, "tolerance", H5T_NATIVE_DOUBLE, &def->options.tolerance);
    tp_h5_set_text(h5, h5->root, "isa", def->isa);
    tp_h5_set_text(h5, h5->root, "blas_core", def->blas_core);
    tp_h5_set_text(h5, h5->root, "tippe_stamp", stamp);
    if (def->seconds == 0) return;
    tp_h5_set_number(h5, h5->root, "seconds", H5T_NATIVE_DOUBLE, &def->seconds);
    tp_h5_set_number(h5, h5->root, "threads", H5T_NATIVE_INT32, &def->threads);
}

#define SCALAR(member, type)                                                                                           \
    (scalar) { #member, offsetof(tp_solution, member), sizeof(((tp_solution *)0)->member), (type), 0 }

static void create_datasets(tp_solutions *f, const tp_solutions_def *def) {
    static const char *const vectors[VECTORS] = {"z", "w", "certificate"};
    hid_t axes[2];
    axes[0] = tp_h5_index_scale(&f->h5, "problem", def->problems);
    axes[1] = tp_h5_index_scale(&f->h5, "unknown", def->unknowns);
    for (int v = 0; v < VECTORS; v++) f->vectors[v] = tp_h5_dataset(&f->h5, vectors[v], H5T_NATIVE_DOUBLE, 2, axes);
    f->scalars[SIZE] = SCALAR(size, H5T_NATIVE_INT32);
    f->scalars[RESIDUAL] = SCALAR(residual, H5T_NATIVE_DOUBLE);
    f->scalars[ITERATIONS] = SCALAR(iterations, H5T_NATIVE_INT32);
    f->scalars[METHOD] = SCALAR(method, H5T_NATIVE_INT8);
    f->scalars[STATUS] = SCALAR(status, H5T_NATIVE_INT8);
    f->scalars[RESIDUAL_OVER_Q] = SCALAR(residual_over_q, H5T_NATIVE_DOUBLE);
    f->n_scalars = def->has_cones ? SCALARS : RESIDUAL_OVER_Q;
    for (scalar *s = f->scalars; s < f->scalars + f->n_scalars; s++)
        s->dataset = tp_h5_dataset(&f->h5, s->name, s->type, 1, axes);

    const char *methods[TP_LCP_METHOD_COUNT] = {"none"}, *statuses[TP_LCP_STATUS_COUNT];
    for (int i = 1; i < TP_LCP_METHOD_COUNT; i++) methods[i] = tp_lcp_method_name(i);
    for (int i = 0; i < TP_LCP_STATUS_COUNT; i++) statuses[i] = tp_lcp_status_name(i);
    tp_h5_set_flags(&f->h5, f->scalars[METHOD].dataset, TP_LCP_METHOD_COUNT, methods);
    tp_h5_set_flags(&f->h5, f->scalars[STATUS].dataset, TP_LCP_STATUS_COUNT, statuses);
}

tp_status tp_solutions_create(const char *path, const char *folder, const tp_solutions_def *def, tp_solutions **file,
                              tp_error *err) {
    size_t unknowns = (size_t)def->unknowns, room = 1 + BUFFER_VALUES / (unknowns + 1);
    tp_solutions *f = *file = malloc(sizeof *f + room * (unknowns + 1) * sizeof(double));
    if (!f) return tp_out_of_memory(err);
    *f = (tp_solutions){.unknowns = unknowns, .record_bytes = tp_solution_bytes(def->unknowns), .room = (int64_t)room};
    tp_status status = tp_h5_create(&f->h5, path, folder, TP_FILE_SOLVE, err);
    if (status != TP_OK) {
        free(f);
        *file = NULL;
        return status;
    }
    set_attributes(&f->h5, def);
    create_datasets(f, def);
    return tp_h5_status(&f->h5, err);
}

static void copy_vector(const tp_solution *s, int vector, double *to, size_t unknowns) {
    bool given = vector == CERTIFICATE ? s->certified : s->status == TP_LCP_SOLVED;
    size_t count = given && (size_t)s->size <= unknowns ? (size_t)s->size : 0;
    const double *from = s->values + (vector == W ? count : 0);
    for (size_t i = 0; i < unknowns; i++) to[i] = i < count ? from[i] : NAN;
}

static void write_records(tp_solutions *f, const char *records, int64_t first, int64_t count) {
    for (int v = 0; v < VECTORS && f->unknowns; v++) {
        for (int64_t k = 0; k < count; k++)
            copy_vector((const tp_solution *)(records + k * f->record_bytes), v, f->buffer + k * f->unknowns,
                        f->unknowns);
        tp_h5_write(&f->h5, f->vectors[v], H5T_NATIVE_DOUBLE, first, count, f->buffer);
    }
    for (const scalar *s = f->scalars; s < f->scalars + f->n_scalars; s++) {
        for (int64_t k = 0; k < count; k++) {
            const char *from = records + k * f->record_bytes + s->offset;
            char *to = (char *)f->buffer + k * s->bytes;
            if (s->bytes == 1)
                *to = *from;
            else if (s->bytes == 4)
                memcpy(to, from, 4);
            else
                memcpy(to, from, 8);
        }
        tp_h5_write(&f->h5, s->dataset, s->type, first, count, f->buffer);
    }
}

tp_status tp_solutions_add(tp_solutions *file, const tp_page *page, tp_error *err) {
    for (int64_t done = 0; done < page->count; done += file->room)
        write_records(file, page->records + done * file->record_bytes, page->first + done,
                      page->count - done < file->room ? page->count - done : file->room);
    return tp_h5_status(&file->h5, err);
}

tp_status tp_solutions_finish(tp_solutions *file, tp_status so_far, tp_error *err) {
    tp_status status = file ? tp_h5_finish(&file->h5, so_far, err) : so_far;
    free(file);
    return status;
}
