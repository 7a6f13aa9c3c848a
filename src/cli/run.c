#include "run/run.h"
#include "cli/options.h"
#include "cli/session.h"
#include "run/dump.h"
#include "store/staged.h"
#include "study/study.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    tp_source source;
    tp_job_options job;
    const char *dump;
    int64_t threads;
    bool quiet;
} request;

static int parse_shard(const char *text, tp_job_options *job) {
    char *slash, *end = NULL;
    long shard = strtol(text, &slash, 10), shards = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
    if (!isdigit((unsigned char)*text) || !end || *end || shards < 1 || shards > TP_MOST_SHARDS)
        return cli_refuse("--shard is '%s'; it must be I/N, as in 0/8, with N from 1 to %d", text, TP_MOST_SHARDS);
    if (shard >= shards)
        return cli_refuse("--shard is '%s', but %ld shards are numbered from 0 to %ld", text, shards, shards - 1);
    job->shard = (int)shard;
    job->shards = (int)shards;
    return CLI_DONE;
}

static tp_status check_dump(const request *r, const tp_plan *plan, tp_error *err) {
    if (plan->analysis.type == TP_ANALYSIS_NONE || plan->analysis.type == TP_ANALYSIS_PENALTY)
        return tp_fail(err, TP_ERR_INPUT,
                       "--dump-problems needs a rigid analysis: rigid, timestep, forces or assembly");
    if (r->job.shards && !r->job.last_merges)
        return tp_fail(err, TP_ERR_INPUT, "--dump-problems does not go with --shard, which writes only its journal");
    if (strcmp(r->dump, r->job.output) == 0)
        return tp_fail(err, TP_ERR_INPUT, "--dump-problems names the result file itself");
    TP_TRY(cli_check_distinct(r->source.path, r->dump, err));
    TP_TRY(cli_check_distinct(r->job.output, r->dump, err));
    return tp_check_output(r->dump, r->job.force || tp_dump_is_from_unfinished_run(r->dump, r->job.output), err);
}

typedef struct dump_request {
    const tp_runner *runner;
    const char *path;
    const tp_hooks *hooks;
} dump_request;

static tp_status dump_problems(void *context, tp_error *err) {
    const dump_request *dump = context;
    tp_dump_report report;
    TP_TRY(tp_run_dump(dump->runner, dump->path, dump->hooks, &report, err));
    if (!report.problems)
        tp_hooks_note(dump->hooks, true, "'%s' is empty, since the rows posed no LCP; friction in 3D needs 'facets'",
                      dump->path);
    else
        tp_hooks_note(dump->hooks, false, "wrote %s, with %" PRId64 " problems from %s%" PRId64 " rows%s", dump->path,
                      report.problems, report.capped ? "the first " : "", report.rows,
                      report.capped ? ", which is the limit of a dump" : "");
    return TP_OK;
}

static tp_status prepare(const request *r, tp_plan **plan, tp_engine **engine, tp_isa *isa, tp_error *err) {
    TP_TRY(tp_isa_choose(isa, err));
    TP_TRY(tp_plan_load(&r->source, plan, err));
    TP_TRY(tp_engine_create(*plan, &(tp_engine_options){.isa = *isa, .refinement = 1}, engine, err));
    TP_TRY(cli_check_distinct(r->source.path, r->job.output, err));
    return r->dump ? check_dump(r, *plan, err) : TP_OK;
}

static void print_working(void *context, const tp_row *row, const char *text) {
    (void)context, (void)row;
    printf("%s\n", text);
}

static tp_status explain_only_row(const tp_runner *runner, tp_error *err) {
    tp_worker *worker;
    TP_TRY(tp_worker_create(runner->engine, &worker, err));
    tp_row *row = calloc(1, tp_row_bytes(runner->plan));
    tp_status status =
        row ? tp_run_row(worker, row, &(tp_row_stream){.explain = print_working}, err) : tp_out_of_memory(err);
    free(row);
    tp_worker_destroy(worker);
    return status;
}

static int conclude(const request *r, const tp_runner *runner, const tp_job_report *report, const tp_hooks *hooks) {
    if (r->job.shards && !r->job.last_merges)
        tp_hooks_note(hooks, false, "shard %d/%d %s %" PRId64 " rows; when all shards are done, run 'tippe merge %s'",
                      r->job.shard, r->job.shards, report->computed || !report->rows ? "has its" : "already had its",
                      report->rows, r->job.output);
    if (!report->merged) return CLI_DONE;
    tp_hooks_note(hooks, false, "wrote %s", r->job.output);
    tp_error err;
    const tp_plan *plan = runner->plan;
    if (!r->quiet && plan->analysis.type == TP_ANALYSIS_ASSEMBLY && plan->design.rows == 1 &&
        explain_only_row(runner, &err) != TP_OK)
        return cli_fail(&err);
    return cli_conclude(r->job.output, !r->quiet);
}

static int run(request *r) {
    cli_session session;
    cli_session_start(&session, "rows", r->quiet);
    tp_plan *plan = NULL;
    tp_engine *engine = NULL;
    tp_isa isa = TP_ISA_GENERIC;
    tp_error err;
    tp_job_report report = {0};
    tp_status status = cli_session_join(&session, (int)r->threads, &r->job, &err);
    if (status == TP_OK) status = tp_ranks_agree(r->job.team.ranks, prepare(r, &plan, &engine, &isa, &err), &err);
    for (int i = 0; plan && status == TP_OK && session.speaks && !session.launch.copy && i < plan->n_warnings; i++)
        fprintf(stderr, "%s\n", plan->warnings[i]);
    tp_runner runner = {plan, engine, .isa = isa};
    dump_request dump = {&runner, r->dump, &session.hooks};
    tp_job_options job = r->job;
    if (r->dump) job.before_merge = (tp_errand){&dump, dump_problems};
    if (status == TP_OK) status = tp_run_to_file(&runner, &job, &report, &err);

    int exit_status = status == TP_OK ? CLI_DONE : cli_session_fail(&session, &report, &err);
    cli_session_end(&session);
    if (plan && status == TP_OK && session.speaks) exit_status = conclude(r, &runner, &report, &session.hooks);
    if (engine) tp_engine_destroy(engine);
    if (plan) tp_plan_destroy(plan);
    return exit_status;
}

int cli_run(int argc, char **argv) {
    request r = {0};
    cli_words settings = {0};
    const char *shard = NULL;
    const cli_option options[] = {
        CLI_OUTPUT("OUT.h5", "the result file (default: the study's name, with .h5)", &r.job.output),
        CLI_OVERRIDES(&r.source, &settings),
        CLI_THREADS(&r.threads),
        {.name = "shard",
         .value = "I/N",
         .help = "run part I of N, from 0, and write only its journal",
         .text = &shard},
        {.name = "dump-problems",
         .value = "FILE.h5",
         .help = "also write the LCPs of a rigid analysis, for 'tippe solve'",
         .text = &r.dump},
        {.name = "force", .help = "replace an existing result, and another run's journals", .flag = &r.job.force},
        {.name = "extend",
         .help = "grow the result to more samples, computing only the new rows",
         .flag = &r.job.extend},
        CLI_QUIET(&r.quiet),
        {0}};
    const cli_syntax syntax = {"STUDY", 1, 1,
                               "Run a study, write its result file and print its summary.\n"
                               "If a run is stopped or killed, the same command computes only what is missing.\n"
                               "Under mpirun or srun, the ranks share the rows.",
                               options};
    int exit_status;
    if (cli_parse(&syntax, argc, argv, &exit_status) &&
        (!shard || (exit_status = parse_shard(shard, &r.job)) == CLI_DONE)) {
        r.source.path = argv[1];
        r.source.n_settings = settings.count;
        r.source.settings = settings.items;
        char *named = r.job.output ? NULL : cli_default_output(argv[1], ".h5");
        if (named) r.job.output = named;
        exit_status = r.job.output ? run(&r) : cli_out_of_memory();
        free(named);
    }
    free(settings.items);
    return exit_status;
}
