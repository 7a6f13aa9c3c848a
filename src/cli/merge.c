#include "cli/options.h"
#include "cli/session.h"
#include "cli/status.h"
#include "run/run.h"

#include <inttypes.h>
#include <stdlib.h>

static void explain_gaps(const char *output, cli_session *session) {
    tp_run_state state;
    tp_status status = tp_run_inspect(output, 0, &session->hooks, &state, NULL);
    cli_progress_end(&session->progress);
    if (status == TP_OK) {
        fprintf(stderr, "tippe: %" PRId64 " of %" PRId64 " rows are missing; ", state.rows - state.done, state.rows);
        if (cli_list_shards(NULL, &state, TP_SHARD_MISSING)) {
            fputs("submit their shards again (sbatch --array=", stderr);
            cli_list_shards(stderr, &state, TP_SHARD_MISSING);
            fputc(')', stderr);
        } else {
            fputs("run the study again", stderr);
        }
        fputs(", or give --partial to mark them not_run\n", stderr);
    }
    free(state.shard_states);
}

int cli_merge(int argc, char **argv) {
    tp_merge_options merge = {0};
    bool quiet = false;
    const cli_option options[] = {
        {.name = "partial", .help = "mark missing rows not_run, and keep the journals", .flag = &merge.partial},
        CLI_FORCE(&merge.force),
        CLI_QUIET(&quiet),
        {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Turn the journals in OUT.h5.parts into the result file, remove them, and print\n"
                               "the summary. It needs no study file, and refuses if any row is missing.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return exit_status;
    cli_strip_parts(argv[1]);
    cli_session session;
    cli_session_start(&session, "rows", quiet);
    merge.output = argv[1];
    merge.hooks = session.hooks;
    tp_merge_report report = {0};
    tp_error err;
    tp_status status = tp_isa_choose(&merge.isa, &err);
    if (status == TP_OK) status = tp_run_merge(&merge, &report, &err);
    cli_session_end(&session);
    if (status != TP_OK) {
        exit_status = cli_session_fail(&session, &(tp_job_report){0}, &err);
        if (report.missing && !merge.partial) explain_gaps(merge.output, &session);
        return exit_status;
    }
    if (report.missing)
        tp_hooks_note(&session.hooks, true, "%" PRId64 " rows are marked not_run; the journals are kept",
                      report.missing);
    tp_hooks_note(&session.hooks, false, report.already ? "%s is already complete" : "wrote %s", merge.output);
    return cli_conclude(merge.output, !quiet);
}
