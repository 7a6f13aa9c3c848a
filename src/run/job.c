#include "run/job.h"

#include "base/blas.h"
#include "base/clock.h"
#include "run/job_state.h"
#include "store/staged.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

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

static tp_output_state own_output(const tp_job_state *r) {
    uint64_t stamp;
    tp_output_state state = tp_output_inspect(r->options->output, &stamp);
    return stamp == r->stamp ? state : TP_OUTPUT_NONE;
}

/* The job's own file may be replaced while its folder is there: it is a partial result, or a merge was cut short. */
static tp_status check_output(const tp_job_state *r, tp_error *err) {
    const char *output = r->options->output;
    if (r->job->inherits.copy) return tp_check_output(output, true, err);
    tp_output_state own = r->options->force ? TP_OUTPUT_NONE : own_output(r);
    if (own == TP_OUTPUT_WHOLE && !r->resumes)
        return tp_fail(err, TP_ERR_INPUT,
                       "'%s' exists, and is this run's whole result; give --force to compute it again", output);
    return tp_check_output(output, r->options->force || (r->resumes && own != TP_OUTPUT_NONE), err);
}

static tp_status adopt_folder(tp_job_state *r, tp_error *err) {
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

static tp_status select_gaps(tp_job_state *r, int64_t *damage, tp_error *err) {
    tp_pages_options own = {.shard = r->header.shard, .shards = r->header.shards};
    r->missing.count = r->missing.n_runs = 0;
    return tp_gaps_visit(&r->parts, &r->job->stamp, own, r->hooks, select_gap, &r->missing, damage, err);
}

static tp_status append(void *journal, void *records, int64_t count, tp_error *err) {
    return tp_journal_append(journal, records, count, err);
}

/* A little at a time, so that it can be interrupted. */
static tp_status inherit(tp_job_state *r, tp_error *err) {
    enum { MOST_ROWS = 1 << 20 };
    const tp_inheritance *from = &r->job->inherits;
    tp_journal *journal;
    tp_status status = tp_journal_create(r->parts.folder, &r->header, &journal, err);
    for (int64_t position = 0; status == TP_OK && position < r->missing.count;) {
        tp_span rows = tp_selection_rows_from(&r->missing, position);
        position += rows.count = rows.count < MOST_ROWS ? rows.count : MOST_ROWS;
        status = tp_hooks_progress(r->hooks, TP_PHASE_SCAN, position, r->missing.count)
                     ? from->copy(from->context, rows, &(tp_sink){journal, append}, err)
                     : tp_fail(err, TP_ERR_INTERRUPTED, "interrupted");
    }
    TP_TRY(tp_journal_close(journal, r->options->shards, status, err));
    TP_TRY(tp_parts_survey(&r->parts, err));
    return select_gaps(r, &(int64_t){0}, err);
}

static tp_status find_missing(tp_job_state *r, tp_error *err) {
    int64_t damage;
    TP_TRY(select_gaps(r, &damage, err));
    if (r->job->inherits.copy) TP_TRY(inherit(r, err));
    int64_t done = r->report->rows - r->missing.count;
    if (damage && r->missing.count)
        tp_hooks_note(r->hooks, false,
                      "the journals are torn or corrupt in %" PRId64 " place%s; those rows are computed again", damage,
                      damage == 1 ? "" : "s");
    if (done && r->job->growth)
        tp_hooks_note(r->hooks, false, "resuming: %" PRId64 " rows are done", done);
    else if (done)
        tp_hooks_note(r->hooks, false, "resuming: %" PRId64 " of %" PRId64 " rows are done", done, r->report->rows);
    return TP_OK;
}

/* Only a warning: room can be made while the rows are computed, and a full disk loses none. */
static void check_room(const tp_job_state *r) {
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

tp_status tp_job_claim(tp_job_state *r, int shard, int shards, tp_error *err) {
    tp_task task = {r->stamp, shard, shards, .finishes = !shards || r->options->last_merges};
    TP_TRY(tp_claim_take(&r->claim, tp_run_claims(&r->parts, r->hooks), task, &r->busy, err));
    return tp_parts_survey(&r->parts, err);
}

bool tp_job_is_merged(const tp_job_state *r) {
    return (r->begun || !r->options->force) && !r->parts.has_manifest &&
           !tp_parts_difference(&r->parts, &r->job->stamp) && own_output(r) == TP_OUTPUT_WHOLE;
}

/* Rank 0's part before the work. */
static tp_status prepare(tp_job_state *r, tp_error *err) {
    const tp_job_options *options = r->options;
    /* A copy that starts late may find the others' result. */
    r->resumes |= options->reuse || r->parts.exists || r->begun || (options->last_merges && options->shard > 0);
    TP_TRY(check_output(r, err));
    TP_TRY(tp_job_claim(r, r->header.shard, r->header.shards, err));
    TP_TRY(check_output(r, err)); /* another process may have finished meanwhile */
    if (tp_job_is_merged(r)) {
        if (!options->shards) tp_parts_remove_all(&r->parts);
        r->report->merged = !options->last_merges;
        return TP_OK;
    }
    TP_TRY(adopt_folder(r, err));
    r->begun = true;
    TP_TRY(find_missing(r, err));
    if (!r->job->growth) check_room(r);
    return TP_OK;
}

static tp_status check_same_job(const tp_job_state *r, tp_error *err) {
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

static tp_status share_missing(tp_job_state *r, tp_error *err) {
    const tp_ranks *ranks = r->options->team.ranks;
    int64_t sizes[] = {r->missing.count, r->missing.n_runs, r->begun};
    ranks->broadcast(sizes, sizeof sizes);
    r->begun = sizes[2];
    size_t bytes = sizes[1] * sizeof *r->missing.runs;
    if (ranks->rank && bytes)
        r->missing = (tp_selection){r->missing.shard, sizes[0], sizes[1], sizes[1], malloc(bytes)};
    TP_TRY(tp_ranks_agree(ranks, bytes && !r->missing.runs ? tp_out_of_memory(err) : TP_OK, err));
    ranks->broadcast(r->missing.runs, bytes);
    return TP_OK;
}

tp_status tp_job_compute(tp_job_state *r, double patience, tp_error *err) {
    double start = tp_seconds();
    const tp_team *team = &r->team;
    tp_journal *journal;
    tp_status status = tp_ranks_agree(team->ranks, tp_journal_create(r->parts.folder, &r->header, &journal, err), err);
    if (status == TP_OK)
        status = tp_team_run(team, &r->job->work, &r->missing, r->report->rows - r->missing.count,
                             &(tp_sink){journal, append}, err);
    /* A journal that is about to be merged and removed need not reach the disk first. */
    bool syncs = status != TP_OK || r->options->shards || tp_seconds() - start > patience;
    status = tp_journal_close(journal, syncs, status, err);
    if (status == TP_OK) r->report->computed += r->missing.count;
    return tp_ranks_agree(team->ranks, status, err);
}

tp_status tp_job_merge(tp_job_state *r, tp_error *err) {
    TP_TRY(tp_parts_survey(&r->parts, err));
    if (r->job->uses_blas) tp_job_check_blas(&r->parts, NULL, r->hooks);
    const tp_errand *errand = &r->options->before_merge;
    if (errand->run) TP_TRY(errand->run(errand->context, err));
    int64_t missing;
    tp_writer writer = r->job->writer;
    writer.replicates = r->replicates;
    TP_TRY(tp_merge_parts(&r->parts, &r->job->stamp, r->options->output, false, &writer, r->hooks, &missing, err));
    r->report->merged = true;
    return TP_OK;
}

tp_status tp_job_run_shard(tp_job_state *r, int index, tp_error *err) {
    const tp_ranks *ranks = r->team.ranks;
    tp_shard shard = {index, r->header.shards ? r->header.shards : 1, r->job->stamp.rows, r->job->stamp.group};
    free(r->missing.runs);
    r->missing = (tp_selection){.shard = shard};
    r->report->rows = tp_shard_rows_before(&shard, shard.rows);
    r->header.shard = index;
    tp_journal_header_seal(&r->header);
    TP_TRY(tp_ranks_agree(ranks, tp_is_first_rank(ranks) ? prepare(r, err) : TP_OK, err));
    if (ranks) TP_TRY(share_missing(r, err));
    if (r->job->growth && r->begun) return tp_job_run_rounds(r, err);
    if (!r->missing.count) return TP_OK;
    if (r->job->uses_blas && r->header.shards) tp_job_check_blas(&r->parts, tp_blas_core(), r->hooks);
    return tp_job_compute(r, INFINITY, err);
}

tp_status tp_job_run_whole(tp_job_state *r, tp_error *err) {
    TP_TRY(tp_job_run_shard(r, 0, err));
    return !tp_is_first_rank(r->team.ranks) || !r->begun ? TP_OK : tp_job_merge(r, err);
}

static void limit_threads(tp_job_state *r) {
    int wanted = r->team.threads;
    if (r->job->uses_blas) r->team.threads = tp_blas_limit_callers(wanted);
    if (r->team.threads < wanted)
        tp_hooks_note(r->hooks, false,
                      "using %d of %d threads, which is as many as this OpenBLAS can serve; to use all, start several "
                      "ranks on a node",
                      r->team.threads, wanted);
}

static tp_status carry_out(tp_job_state *r, tp_error *err) {
    const tp_ranks *ranks = r->team.ranks;
    limit_threads(r);
    TP_TRY(tp_ranks_agree(ranks, tp_parts_init(&r->parts, r->options->output, err), err));
    if (ranks) TP_TRY(tp_ranks_agree(ranks, check_same_job(r, err), err));
    if (r->options->last_merges) return tp_job_run_copy(r, err);
    return r->options->shards ? tp_job_run_shard(r, r->options->shard, err) : tp_job_run_whole(r, err);
}

/* A run that failed before it finished a row leaves nothing behind. */
static void settle_failure(tp_job_state *r) {
    if (!r->claim.path || tp_parts_survey(&r->parts, NULL) != TP_OK || tp_parts_difference(&r->parts, &r->job->stamp))
        return;
    r->report->kept = r->parts.n_journals > 0;
    if (!r->report->kept && !r->options->shards) tp_parts_remove_all(&r->parts);
}

tp_status tp_job_run(const tp_job *job, const tp_job_options *options, tp_job_report *report, tp_error *err) {
    *report = (tp_job_report){0};
    tp_job_state r = {.job = job,
                      .options = options,
                      .team = options->team,
                      .hooks = &options->team.hooks,
                      .report = report,
                      .header = {.stamp = job->stamp,
                                 .shard = options->shard,
                                 .shards = options->shards,
                                 .replace = options->force || options->extend},
                      .stamp = tp_stamp_hash(&job->stamp)};
    snprintf(r.header.isa, sizeof r.header.isa, "%s", tp_isa_name(job->isa));
    snprintf(r.header.blas_core, sizeof r.header.blas_core, "%s", tp_blas_core());

    tp_status status = carry_out(&r, err);
    if (status != TP_OK) settle_failure(&r);
    tp_claim_release(&r.claim);
    tp_parts_free(&r.parts);
    free(r.missing.runs);
    return status;
}
