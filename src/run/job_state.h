/* A job under way, and the steps of it that job.c shares with copies.c. */
#pragma once

#include "run/gaps.h"
#include "run/job.h"

typedef struct tp_job_state {
    const tp_job *job;
    const tp_job_options *options;
    tp_team team;
    const tp_hooks *hooks;
    tp_job_report *report;
    tp_journal_header header; /* its shard is the one in hand */
    uint64_t stamp;
    tp_parts parts;
    bool resumes; /* the folder was there at the start */
    bool begun;   /* this process has seen or written the job's manifest */
    bool busy;    /* the last claim was refused */
    tp_claim claim;
    tp_selection missing;
    int64_t replicates; /* of a job that grows: each point's rows so far */
} tp_job_state;

/* Takes the claim, and surveys the folder. */
tp_status tp_job_claim(tp_job_state *r, int shard, int shards, tp_error *err);
/* Computes what the journals lack of one shard, or of all rows if the job is not split. */
tp_status tp_job_run_shard(tp_job_state *r, int index, tp_error *err);
/* Computes the `missing` rows. A journal that took over `patience` [s] is synced. */
tp_status tp_job_compute(tp_job_state *r, double patience, tp_error *err);
/* For a job that grows, in its place. */
tp_status tp_job_run_rounds(tp_job_state *r, tp_error *err);
/* Computes and merges a job that is not split. */
tp_status tp_job_run_whole(tp_job_state *r, tp_error *err);
/* Whether the folder, as last surveyed, is at most what a merge of this job left. */
bool tp_job_is_merged(const tp_job_state *r);
tp_status tp_job_merge(tp_job_state *r, tp_error *err);

/* One copy's part in the job: its own shard, and whatever else no other copy is at work on. A job that grows has
 * no shards, so one copy does it all. */
tp_status tp_job_run_copy(tp_job_state *r, tp_error *err);
