#include "cli/session.h"

#include "cli/cli.h"
#include "run/cores.h"
#include "stats/summary.h"
#include "store/result.h"

#include <stdio.h>

static bool show_progress(void *context, tp_phase phase, int64_t done, int64_t total) {
    cli_session *session = context;
    if (phase != session->phase) {
        const char *const nouns[] = {[TP_PHASE_SCAN] = "checked",
                                     [TP_PHASE_COMPUTE] = session->noun,
                                     [TP_PHASE_MERGE] = "written",
                                     [TP_PHASE_CHECK] = "verified"};
        cli_progress_end(&session->progress);
        session->progress =
            cli_progress_start(nouns[phase], session->quiet || !session->speaks || session->launch.copy);
        session->phase = phase;
    }
    cli_progress_update(&session->progress, done, total);
    return !cli_interrupted();
}

static void show_note(void *context, bool warning, const char *text) {
    cli_session *session = context;
    if (!session->speaks || (session->quiet && !warning)) return;
    cli_progress_end(&session->progress);
    cli_say("%s%s", warning ? "warning: " : "", text);
}

void cli_session_start(cli_session *session, const char *noun, bool quiet) {
    *session = (cli_session){.quiet = quiet,
                             .speaks = true,
                             .noun = noun,
                             .phase = TP_PHASE_SCAN,
                             .progress = cli_progress_start("checked", quiet),
                             .launch.copies = 1,
                             .hooks = {session, show_progress, show_note}};
    cli_catch_signals();
}

static void warn_of_crowding(cli_session *session, int threads) {
    const tp_ranks *ranks = session->launch.ranks;
    int cores = session->launch.cores;
    int64_t below, crowded = ranks ? ranks->sum(threads > cores, &below) : threads > cores;
    if (!crowded) return;
    if (!ranks)
        tp_hooks_note(&session->hooks, true, "%d threads outnumber the %d core%s that this process has", threads, cores,
                      cores == 1 ? "" : "s");
    else
        tp_hooks_note(&session->hooks, true,
                      "on %d of %d ranks the threads outnumber the cores that the rank has; give each more with "
                      "'mpirun --map-by slot:PE=%d' or 'srun --cpus-per-task=%d', or lower --threads",
                      (int)crowded, ranks->size, threads, threads);
}

tp_status cli_session_join(cli_session *session, int threads, tp_job_options *options, tp_error *err) {
    tp_launch *launch = &session->launch;
    tp_status status = tp_launcher_join(launch, err);
    session->speaks = tp_is_first_rank(launch->ranks);
    TP_TRY(status);
    cli_catch_signals(); /* MPI may have set its own handlers */
    if (!threads) threads = tp_default_threads(launch->cores);
    options->team = (tp_team){threads, launch->ranks, session->hooks};
    warn_of_crowding(session, threads);
    if (launch->copies == 1 || options->shards) return TP_OK;
    options->shard = launch->copy;
    options->shards = launch->copies;
    options->last_merges = true;
    if (launch->copy == 0)
        tp_hooks_note(
            &session->hooks, true,
            "it seems that %d copies were launched without MPI, so each takes a fixed share of the work and the last "
            "to end finishes it; for work on demand, use a build with MPI and 'mpirun' or 'srun --mpi=pmix'",
            launch->copies);
    return TP_OK;
}

void cli_session_end(cli_session *session) {
    cli_progress_end(&session->progress);
    tp_launcher_leave(&session->launch);
}

int cli_session_fail(cli_session *session, const tp_job_report *report, const tp_error *err) {
    cli_progress_end(&session->progress);
    if (!session->speaks) return CLI_DONE; /* a launcher would end rank 0 at another's failure */
    int exit_status = cli_fail(err);
    if (report->kept && exit_status == CLI_UNFINISHED)
        cli_say("the finished %s are kept; run the same command again to resume", session->noun);
    else if (err->status == TP_ERR_INTERRUPTED)
        cli_say("run the same command again to go on");
    return exit_status;
}

static tp_status find_failure(const tp_result *result, bool *failed, tp_error *err) {
    enum { BATCH = 1 << 16 };
    int8_t outcomes[BATCH], any = 0;
    tp_status status = TP_OK;
    for (int64_t first = 0, rows = result->status ? result->status->rows : 0; first < rows && !any && status == TP_OK;
         first += BATCH) {
        int64_t count = rows - first < BATCH ? rows - first : BATCH;
        status = tp_result_read_status(result, first, count, outcomes, err);
        for (int64_t i = 0; status == TP_OK && i < count; i++) any |= outcomes[i];
    }
    *failed = any;
    return status;
}

int cli_conclude(const char *output, bool summarise) {
    tp_error err;
    bool failed = false;
    cli_release_signals();
    tp_result *result;
    tp_status status = tp_result_open(output, TP_FILE_RESULT | TP_FILE_SOLVE, &result, &err);
    if (status == TP_OK) status = find_failure(result, &failed, &err);
    if (status == TP_OK && summarise) status = tp_summarise(result, stdout, &err);
    tp_result_close(result);
    if (status == TP_OK) return failed ? CLI_SOME_FAILED : CLI_DONE;
    cli_say("'%s' is written, but could not be read back: %s", output, err.message);
    return CLI_UNFINISHED;
}
