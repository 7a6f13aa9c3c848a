#include "run/job.h"

#include "base/blas.h"
#include "run/gaps.h"
#include "store/claim.h"
#include "store/staged.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

typedef struct run {
    const tp_job *job;
    const tp_job_options *options;
    const tp_hooks *hooks;
    tp_job_report *report;
    tp_journal_header header;
    uint64_t stamp;
    tp_parts parts;
    bool resumes; /* the folder was there at the start */
    tp_claim claim;
    tp_selection missing;
} run;

void tp_job_check_blas(const tp_parts *parts, const char *core, const tp_hooks *hooks) {
    for (int i = 0; i < parts->n_journals; i++) {
        if (!parts->journals[i].has_header) continue;
        const char *other = parts->journals[i].header.blas_core;
        if (!core) core = other;
        if (strcmp(core, other) == 0) continue;
        tp_hooks_note(hooks, true,
                      "this run mixes the BLAS cores %s and %s, whose results can differ in the last bits; "
                      "set OPENBLAS_CORETYPE to one that all nodes have",
                      core, other);
        return;
    }
}

static tp_output_state own_output(const run *r) {
    uint64_t stamp;
    tp_output_state state = tp_output_inspect(r->options->output, &stamp);
    return stamp == r->stamp ? state : TP_OUTPUT_NONE;
}

/* The job's own file may be replaced while its folder is there: it is a partial result, or a merge was cut short. */
static tp_status check_output(const run *r, tp_error *err) {
    const char *output = r->options->output;
    tp_output_state own = r->options->force ? TP_OUTPUT_NONE : own_output(r);
    if (own == TP_OUTPUT_WHOLE && !r->resumes)
        return tp_fail(err, TP_ERR_INPUT,
                       "'%s' exists, and is this run's whole result; give --force to compute it again", output);
    return tp_check_output(output, r->options->force || (r->resumes && own != TP_OUTPUT_NONE), err);
}

static tp_status adopt_folder(run *r, tp_error *err) {
    const char *difference = tp_parts_difference(&r->parts, &r->job->stamp);
    if (difference && !r->options->force)
        return tp_fail(err, TP_ERR_INPUT,
                       "the journals in '%s' were written %s; give --force to discard them and start afresh",
                       r->parts.folder, difference);
    if (difference) tp_parts_remove_foreign(&r->parts, &r->job->stamp);
    if (!r->options->shards) tp_parts_remove_temporaries(&r->parts);
    if (difference || !r->parts.has_manifest)
        TP_TRY(tp_parts_write_manifest(&r->parts, &r->header, r->job->source, err));
    return difference ? tp_parts_survey(&r->parts, err) : TP_OK;
}

static tp_status select_gap(void *selection, tp_span rows, tp_error *err) {
    return tp_selection_add(selection, rows, err);
}

static tp_status find_missing(run *r, tp_error *err) {
    int64_t damage;
    tp_pages_options own = {.shard = r->options->shard, .shards = r->options->shards};
    TP_TRY(tp_gaps_visit(&r->parts, &r->job->stamp, own, r->hooks, select_gap, &r->missing, &damage, err));
    int64_t done = r->report->rows - r->missing.count;
    if (damage && r->missing.count)
        tp_hooks_note(r->hooks, false,
                      "the journals are torn or corrupt in %" PRId64 " place%s; those rows are computed again", damage,
                      damage == 1 ? "" : "s");
    if (done)
        tp_hooks_note(r->hooks, false, "resuming: %" PRId64 " of %" PRId64 " rows are done", done, r->report->rows);
    return TP_OK;
}

/* Only a warning: room can be made while the rows are computed, and a full disk loses none. */
static void check_room(const run *r) {
    struct statvfs disk;
    if (!r->missing.count || statvfs(r->parts.folder, &disk) != 0 || !disk.f_blocks) return;
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    double needed = (double)(r->missing.count + r->job->stamp.rows) * (double)r->job->stamp.record_bytes;
    if (needed <= room) return;
    double unit = needed < 1e9 ? 1e6 : 1e9;
    const char *name = needed < 1e9 ? "MB" : "GB";
    tp_hooks_note(r->hooks, true,
                  "the journal and the result need %.1f %s together, and only %.1f %s is free beside '%s'",
                  needed / unit, name, room / unit, name, r->options->output);
}

/* Rank 0's part before the work. */
static tp_status prepare(run *r, tp_error *err) {
    const tp_job_options *options = r->options;
    bool busy;
    r->resumes = r->parts.exists;
    TP_TRY(check_output(r, err));
    TP_TRY(tp_claim_take(&r->claim, r->parts.folder, (tp_task){r->stamp, options->shard, options->shards}, &busy, err));
    TP_TRY(tp_parts_survey(&r->parts, err));
    TP_TRY(check_output(r, err)); /* another process may have finished meanwhile */
    if (!options->force && !r->parts.has_manifest && !tp_parts_difference(&r->parts, &r->job->stamp) &&
        own_output(r) == TP_OUTPUT_WHOLE) {
        if (!options->shards) tp_parts_remove_all(&r->parts);
        r->report->merged = true;
        return TP_OK;
    }
    TP_TRY(adopt_folder(r, err));
    TP_TRY(find_missing(r, err));
    check_room(r);
    return TP_OK;
}

static tp_status check_same_job(const run *r, tp_error *err) {
    const tp_job_options *options = r->options;
    int shard[] = {options->shard, options->shards};
    uint64_t own = tp_checksum(tp_checksum(r->stamp, shard, sizeof shard), options->output, strlen(options->output));
    uint64_t first = own;
    options->team.ranks->broadcast(&first, sizeof first);
    if (first == own) return TP_OK;
    return tp_fail(err, TP_ERR_INPUT,
                   "the ranks differ in their input, options or version of Tippe; all must run the same command, "
                   "unless TIPPE_ALONE=1 parts them");
}

static tp_status share_missing(run *r, tp_error *err) {
    const tp_ranks *ranks = r->options->team.ranks;
    int64_t sizes[] = {r->missing.count, r->missing.n_runs};
    ranks->broadcast(sizes, sizeof sizes);
    size_t bytes = sizes[1] * sizeof *r->missing.runs;
    if (ranks->rank && bytes)
        r->missing = (tp_selection){r->missing.shard, sizes[0], sizes[1], sizes[1], malloc(bytes)};
    TP_TRY(tp_ranks_agree(ranks, bytes && !r->missing.runs ? tp_out_of_memory(err) : TP_OK, err));
    ranks->broadcast(r->missing.runs, bytes);
    return TP_OK;
}

static tp_status append(void *journal, void *records, int64_t count, tp_error *err) {
    return tp_journal_append(journal, records, count, err);
}

static tp_status compute(run *r, tp_error *err) {
    const tp_team *team = &r->options->team;
    tp_journal *journal;
    tp_status status = tp_ranks_agree(team->ranks, tp_journal_create(r->parts.folder, &r->header, &journal, err), err);
    if (status == TP_OK)
        status = tp_team_run(team, &r->job->work, &r->missing, r->report->rows - r->missing.count,
                             &(tp_sink){journal, append}, err);
    /* A journal that is about to be merged and removed need not reach the disk first. */
    status = tp_journal_close(journal, status != TP_OK || r->options->shards, status, err);
    if (status == TP_OK) r->report->computed = r->missing.count;
    return tp_ranks_agree(team->ranks, status, err);
}

static tp_status merge(run *r, int64_t *missing, tp_error *err) {
    TP_TRY(tp_parts_survey(&r->parts, err));
    if (r->job->uses_blas) tp_job_check_blas(&r->parts, NULL, r->hooks);
    const tp_errand *errand = &r->options->before_merge;
    if (errand->run) TP_TRY(errand->run(errand->context, err));
    TP_TRY(
        tp_merge_parts(&r->parts, &r->job->stamp, r->options->output, false, &r->job->writer, r->hooks, missing, err));
    r->report->merged = true;
    return TP_OK;
}

static void count_task(void *count, tp_task task) {
    (void)task;
    ++*(int *)count;
}

/* Each shard lets go before it looks for others, so the last to end sees none. */
static tp_status merge_if_last(run *r, tp_error *err) {
    int others = 0;
    tp_claim_release(&r->claim);
    tp_claims_visit(r->parts.folder, count_task, &others);
    if (others) return TP_OK;
    bool busy;
    int64_t missing = 0;
    tp_status status = tp_claim_take(&r->claim, r->parts.folder, (tp_task){0}, &busy, err);
    if (status == TP_OK) status = merge(r, &missing, err);
    if (missing)
        tp_hooks_note(r->hooks, true,
                      "share %d of %d is done, but '%s' is not written, since others are missing. If the copies are "
                      "meant to run different studies, set TIPPE_ALONE=1 and run them again",
                      r->options->shard, r->options->shards, r->options->output);
    return busy || missing ? TP_OK : status;
}

static tp_status carry_out(run *r, tp_error *err) {
    const tp_ranks *ranks = r->options->team.ranks;
    TP_TRY(tp_ranks_agree(ranks, tp_parts_init(&r->parts, r->options->output, err), err));
    if (ranks) TP_TRY(tp_ranks_agree(ranks, check_same_job(r, err), err));
    TP_TRY(tp_ranks_agree(ranks, tp_is_first_rank(ranks) ? prepare(r, err) : TP_OK, err));
    if (ranks) TP_TRY(share_missing(r, err));
    if (r->missing.count && r->job->uses_blas && r->options->shards)
        tp_job_check_blas(&r->parts, tp_blas_core(), r->hooks);
    if (r->missing.count) TP_TRY(compute(r, err));
    if (!tp_is_first_rank(ranks) || r->report->merged) return TP_OK;
    if (r->options->shards) return r->options->last_merges ? merge_if_last(r, err) : TP_OK;
    int64_t missing;
    return merge(r, &missing, err);
}

/* A run that failed before it finished a row leaves nothing behind. */
static void settle_failure(run *r) {
    if (!r->claim.path || tp_parts_survey(&r->parts, NULL) != TP_OK || tp_parts_difference(&r->parts, &r->job->stamp))
        return;
    r->report->kept = r->parts.n_journals > 0;
    if (!r->report->kept && !r->options->shards) tp_parts_remove_all(&r->parts);
}

tp_status tp_job_run(const tp_job *job, const tp_job_options *options, tp_job_report *report, tp_error *err) {
    tp_shard shard = {options->shard, options->shards ? options->shards : 1, job->stamp.rows, job->stamp.group};
    *report = (tp_job_report){.rows = tp_shard_rows_before(&shard, shard.rows)};
    run r = {
        .job = job,
        .options = options,
        .hooks = &options->team.hooks,
        .report = report,
        .header = {.stamp = job->stamp, .shard = options->shard, .shards = options->shards, .replace = options->force},
        .stamp = tp_stamp_hash(&job->stamp),
        .missing.shard = shard};
    snprintf(r.header.isa, sizeof r.header.isa, "%s", tp_isa_name(job->isa));
    snprintf(r.header.blas_core, sizeof r.header.blas_core, "%s", tp_blas_core());
    tp_journal_header_seal(&r.header);

    tp_status status = carry_out(&r, err);
    if (status != TP_OK) settle_failure(&r);
    tp_claim_release(&r.claim);
    tp_parts_free(&r.parts);
    free(r.missing.runs);
    return status;
}
