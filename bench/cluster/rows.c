/* cluster_rows STUDY SAMPLES SHARDS, on one thread. With 0 shards it prints the seconds that the rows take when thrown
 * away, and then through a journal into rows.h5. Otherwise it leaves that many shards' journals for rows.h5. */
#include "base/clock.h"
#include "run/run.h"
#include "study/study.h"

#include <stdio.h>
#include <stdlib.h>

static tp_status to_file(const tp_runner *runner, int shard, int shards, tp_error *err) {
    tp_job_options options = {.output = "rows.h5", .force = true, .shard = shard, .shards = shards, .team.threads = 1};
    return tp_run_to_file(runner, &options, &(tp_job_report){0}, err);
}

static tp_status discard(void *context, void *records, int64_t count, tp_error *err) {
    (void)context, (void)records, (void)count, (void)err;
    return TP_OK;
}

static tp_status time_both(const tp_runner *runner, tp_error *err) {
    tp_span rows = {0, runner->plan->design.rows};
    double start = tp_seconds();
    TP_TRY(tp_run_to_sink(runner, &(tp_team){.threads = 1}, rows, &(tp_sink){NULL, discard}, err));
    double middle = tp_seconds();
    TP_TRY(to_file(runner, 0, 0, err));
    printf("%g %g\n", middle - start, tp_seconds() - middle);
    return TP_OK;
}

static tp_status run(const tp_source *source, int shards, tp_error *err) {
    tp_isa isa;
    tp_plan *plan;
    tp_engine *engine;
    TP_TRY(tp_isa_choose(&isa, err));
    TP_TRY(tp_plan_load(source, &plan, err));
    tp_status status = tp_engine_create(plan, &(tp_engine_options){.isa = isa, .refinement = 1}, &engine, err);
    tp_runner runner = {plan, engine, isa};
    if (status == TP_OK && !shards) status = time_both(&runner, err);
    for (int shard = 0; status == TP_OK && shard < shards; shard++) status = to_file(&runner, shard, shards, err);
    tp_engine_destroy(engine);
    tp_plan_destroy(plan);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    tp_error err;
    tp_source source = {.path = argv[1], .samples = strtoll(argv[2], NULL, 10)};
    if (run(&source, (int)strtol(argv[3], NULL, 10), &err) == TP_OK) return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
