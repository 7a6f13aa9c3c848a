/* Work that loses nothing: find the rows that the journals lack, compute them, and merge. Resuming, shards and ranks
 * are all this one path. */
#pragma once

#include "base/isa.h"
#include "run/merge.h"

/* Rows that an earlier result has. `copy` gives the sink those that are among `rows`. */
typedef struct tp_inheritance {
    void *context;
    tp_status (*copy)(void *context, tp_span rows, const tp_sink *sink, tp_error *err);
} tp_inheritance;

typedef struct tp_job {
    tp_stamp stamp;
    const tp_source *source; /* kept with the journals, for `merge`; may be NULL */
    tp_isa isa;
    bool uses_blas;
    tp_work work;
    tp_writer writer;
    struct tp_growth *growth; /* NULL, or it says how many of the stamp's rows to run */
    tp_inheritance inherits;  /* optional; the result that it comes from is then replaced */
} tp_job;

typedef struct tp_errand {
    void *context;
    tp_status (*run)(void *context, tp_error *err);
} tp_errand;

typedef struct tp_job_options {
    const char *output;
    bool force;        /* replace the result, and discard the journals of any other job */
    bool reuse;        /* a whole result of this job counts as its work, unless `force` */
    bool extend;       /* of a study: keep the rows of the result that is there */
    int shard, shards; /* with shards above 0, only that shard's journal is written */
    bool last_merges;  /* unless the shards are copies of one launch: then the last at work finishes the job */
    tp_team team;
    tp_errand before_merge; /* optional; if it fails the journals stay, so that the same job can try again */
} tp_job_options;

typedef struct tp_job_report {
    bool merged;
    bool kept;              /* after a failure: there are journals to go on from */
    int64_t rows, computed; /* of the shard, and of this call */
} tp_job_report;

/* Every rank calls it. Rank 0 alone merges, and gets the report. */
tp_status tp_job_run(const tp_job *job, const tp_job_options *options, tp_job_report *report, tp_error *err);

/* Warns if a journal was computed with other BLAS kernels than `core`, or with no `core` than another journal. */
void tp_job_check_blas(const tp_parts *parts, const char *core, const tp_hooks *hooks);
