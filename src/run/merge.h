/* From a run's journals to its file. */
#pragma once

#include "run/team.h"
#include "store/pages.h"

/* What a writer is given. It creates the file, pulls every page, and finishes the file. */
typedef struct tp_merge {
    const char *output, *folder;
    uint64_t stamp;               /* its hash, for the file's attribute `tippe_stamp` */
    char isa[64], blas_core[256]; /* of all journals, joined by commas */
    int64_t rows, missing;
    bool partial;
    int threads; /* that the writer may compute on */
    tp_pages *pages;
    int64_t group, replicates, record_bytes; /* the journals' rows of a sweep point, and those of them that are taken */
    tp_page rest;                            /* of the journals' last page */
    const tp_hooks *hooks;
} tp_merge;

/* Fails at a missing row, unless the merge is partial. */
tp_status tp_merge_next(tp_merge *merge, tp_page *page, tp_error *err);

typedef struct tp_writer {
    void *context;
    tp_status (*write)(void *context, tp_merge *merge, tp_error *err);
    int threads;        /* 0 for the default */
    int64_t replicates; /* 0, or it takes just so many rows of each sweep point, numbered afresh */
} tp_writer;

/* Writes `output` from surveyed `parts`, and removes them unless `partial`. `*missing` counts the rows found missing,
 * even if the merge fails for that reason. */
tp_status tp_merge_parts(const tp_parts *parts, const tp_stamp *stamp, const char *output, bool partial,
                         const tp_writer *writer, const tp_hooks *hooks, int64_t *missing, tp_error *err);

typedef enum tp_output_state {
    TP_OUTPUT_NONE, /* absent, unreadable, or not made by a merge */
    TP_OUTPUT_PARTIAL,
    TP_OUTPUT_WHOLE
} tp_output_state;

/* What an earlier merge left at `output`, and the hash of its stamp. */
tp_output_state tp_output_inspect(const char *output, uint64_t *stamp);
