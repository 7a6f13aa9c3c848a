/* cluster_rows STUDY SAMPLES SHARDS, on one thread. With 0 shards it prints the seconds that it takes to compute the
 * rows, and then to put them through a journal into rows.h5. Otherwise it leaves that many shards' journals. */
#include "base/clock.h"
#include "run/run.h"
#include "study/study.h"

#include <stdio.h>
#include <stdlib.h>

static const tp_job_options OPTIONS = {.output = "rows.h5", .force = true, .team.threads = 1};

typedef struct memory {
    char *records;
    size_t bytes; /* of one */
} memory;

static tp_status keep(void *context, void *records, int64_t count, tp_error *err) {
    (void)err;
    const memory *m = context;
    for (const char *row = records; count--; row += m->bytes)
        memcpy(m->records + tp_record_index(row) * m->bytes, row, m->bytes);
    return TP_OK;
}

static tp_status recall(void *context, tp_share *share, tp_error *err) {
    (void)err;
    const memory *m = context;
    for (tp_span rows; tp_share_proceed(share) && (rows = tp_share_next(share, INT32_MAX)).count;)
        for (int64_t row = rows.first; row < rows.first + rows.count; row++)
            memcpy(tp_share_record(share), m->records + row * m->bytes, m->bytes);
    return TP_OK;
}

static tp_status time_both(const tp_runner *runner, tp_error *err) {
    tp_stamp stamp = tp_stamp_of_plan(runner->plan, TP_ENGINE_VERSION);
    memory m = {malloc(stamp.rows * stamp.record_bytes), stamp.record_bytes};
    if (!m.records) return tp_out_of_memory(err);
    tp_job job = {.stamp = stamp, .work = {&m, recall, m.bytes, 32}, .writer = tp_run_writer(runner)};
    double start = tp_seconds();
    tp_status status = tp_run_to_sink(runner, &OPTIONS.team, (tp_span){0, stamp.rows}, &(tp_sink){&m, keep}, err);
    double middle = tp_seconds();
    if (status == TP_OK) status = tp_job_run(&job, &OPTIONS, &(tp_job_report){0}, err);
    printf("%g %g\n", middle - start, tp_seconds() - middle);
    free(m.records);
    return status;
}

static tp_status run(const tp_source *source, int shards, tp_error *err) {
    tp_isa isa;
    tp_plan *plan;
    tp_engine *engine;
    TP_TRY(tp_isa_choose(&isa, err));
    TP_TRY(tp_plan_load(source, &plan, err));
    tp_status status = tp_engine_create(plan, &(tp_engine_options){.isa = isa, .refinement = 1}, &engine, err);
    tp_runner runner = {.plan = plan, .engine = engine, .isa = isa};
    if (status == TP_OK && !shards) status = time_both(&runner, err);
    tp_job_options split = OPTIONS;
    for (split.shards = shards; status == TP_OK && split.shard < shards; split.shard++)
        status = tp_run_to_file(&runner, &split, &(tp_job_report){0}, err);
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
