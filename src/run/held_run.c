/* Rows are numbered as if the run would reach its cap, like those of a job that grows, until the result is written. */
#include "run/held_run.h"

#include "base/clock.h"
#include "run/growth.h"
#include "run/step_check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 256 << 10 };
static const double REPORT_SECONDS = 0.015;

typedef struct round_rows {
    tp_span replicates;
    char *records; /* by point, then replicate; TP_ROW_NOT_RUN until they are finished */
} round_rows;

struct tp_held_run {
    const tp_plan *plan;
    tp_stamp stamp;
    tp_growth *growth; /* NULL without goals */
    tp_arena arena;
    round_rows *rounds;
    int n_rounds;
    bool is_open, has_ended; /* the last round lacks rows; or no other will come */
};

void tp_held_run_destroy(tp_held_run *run) {
    if (!run) return;
    tp_growth_destroy(run->growth);
    tp_arena_free(&run->arena);
    free(run);
}

static tp_row *record_at(const tp_held_run *run, const round_rows *r, int64_t point, int64_t offset) {
    return (tp_row *)(r->records + (point * r->replicates.count + offset) * run->stamp.record_bytes);
}

static tp_status keep_records(void *context, void *records, int64_t count, tp_error *err) {
    (void)err;
    const tp_held_run *run = context;
    const round_rows *r = &run->rounds[run->n_rounds - 1];
    int64_t group = run->stamp.group, bytes = run->stamp.record_bytes, point = 0;
    for (int64_t i = 0; i < count; i++) {
        const tp_row *row = (const tp_row *)((const char *)records + i * bytes);
        if (row->index < point * group || row->index >= (point + 1) * group) point = row->index / group;
        memcpy(record_at(run, r, point, row->index - point * group - r->replicates.first), row, (size_t)bytes);
    }
    return TP_OK;
}

/* Opens none if the run has ended. */
static tp_status open_round(tp_held_run *run, tp_error *err) {
    int64_t points = run->plan->design.points;
    tp_span next = {0, run->n_rounds ? 0 : run->stamp.group};
    if (run->growth) TP_TRY(tp_growth_next_round(run->growth, NULL, &next, err));
    if (!next.count) return TP_OK;
    /* The system may grant more than it has, and end the process once that is used. */
    double bytes = 2 * (double)points * (double)(next.first + next.count) * (double)run->stamp.record_bytes;
    if (bytes > (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE))
        return tp_fail(err, TP_ERR_MEMORY, "these rows need %.0f GB, which this machine has not; run them into a file",
                       bytes / 1e9);
    round_rows *rounds = tp_arena_grow(&run->arena, run->rounds, (size_t)run->n_rounds, sizeof *rounds);
    round_rows r = {next, tp_arena_take(&run->arena, (size_t)(points * next.count), (size_t)run->stamp.record_bytes)};
    if (!rounds || !r.records) return tp_out_of_memory(err);
    for (int64_t i = 0; i < points * next.count; i++) record_at(run, &r, 0, i)->outcome = TP_ROW_NOT_RUN;
    (run->rounds = rounds)[run->n_rounds++] = r;
    run->is_open = true;
    return TP_OK;
}

static tp_status select_lacking(const tp_held_run *run, const round_rows *r, tp_selection *lacking, tp_error *err) {
    for (int64_t point = 0; point < run->plan->design.points; point++)
        for (int64_t first = 0, end; first < r->replicates.count; first = end + 1) {
            end = first;
            while (end < r->replicates.count && record_at(run, r, point, end)->outcome == TP_ROW_NOT_RUN) end++;
            tp_span rows = {point * run->stamp.group + r->replicates.first + first, end - first};
            if (rows.count) TP_TRY(tp_selection_add(lacking, rows, err));
        }
    return TP_OK;
}

static tp_status finish_round(tp_held_run *run, const tp_runner *runner, const tp_team *team, tp_error *err) {
    const round_rows *r = &run->rounds[run->n_rounds - 1];
    int64_t points = run->plan->design.points, rows = points * (r->replicates.first + r->replicates.count);
    tp_selection lacking = {.shard = {0, 1, run->stamp.rows, run->stamp.group}};
    tp_status status = select_lacking(run, r, &lacking, err);
    if (status == TP_OK && lacking.count)
        status = tp_run_selection(runner, team, &lacking, rows - lacking.count, &(tp_sink){run, keep_records}, err);
    free(lacking.runs);
    for (int64_t i = 0; status == TP_OK && run->growth && i < points * r->replicates.count; i++)
        status = tp_growth_take(run->growth, record_at(run, r, 0, i), err);
    run->is_open = status != TP_OK;
    return status;
}

/* Gives the system back the whole pages from `start` up to `end`, and returns where they stop. */
static char *release(char *start, const char *end) {
    ptrdiff_t page = sysconf(_SC_PAGESIZE), lead = (ptrdiff_t)(-(uintptr_t)start % (uintptr_t)page);
    ptrdiff_t bytes = (end - start - lead) / page * page;
    if (bytes < PAGE_BYTES) return start;
    madvise(start + lead, (size_t)bytes, MADV_DONTNEED); /* if it fails, they are freed with the run */
    return start + lead + bytes;
}

/* The records are lost as they are written, so that the rows are never held twice. */
static tp_status move_rounds(const tp_held_run *run, int64_t replicates, tp_result_writer *writer, tp_error *err) {
    int64_t most = 1 + PAGE_BYTES / run->stamp.record_bytes;
    uint8_t *have = malloc((size_t)most);
    if (!have) return tp_out_of_memory(err);
    memset(have, 1, (size_t)most);
    tp_status status = TP_OK;
    for (const round_rows *r = run->rounds; r < run->rounds + run->n_rounds; r++) {
        char *held = r->records;
        for (int64_t point = 0; point < run->plan->design.points; point++)
            for (int64_t at = 0; status == TP_OK && at < r->replicates.count; at += most) {
                int64_t count = r->replicates.count - at < most ? r->replicates.count - at : most;
                tp_page page = {point * replicates + r->replicates.first + at, count, count, have,
                                (const char *)record_at(run, r, point, at)};
                for (int64_t i = 0; i < count; i++) record_at(run, r, point, at + i)->index = page.first + i;
                status = tp_result_writer_add(writer, &page, err);
                held = release(held, page.records + count * run->stamp.record_bytes);
            }
    }
    free(have);
    return status;
}

static tp_status write_result(tp_held_run *run, tp_runner ended, const tp_team *team, tp_array_list *result,
                              tp_error *err) {
    const tp_run_findings *findings = NULL;
    if (run->growth) TP_TRY(tp_growth_conclude(run->growth, &ended.plan, &findings, err));
    tp_merge merge = tp_run_own_merge(&ended, &run->stamp, team);
    tp_result_writer *writer;
    tp_status status = tp_run_start_result(&ended, &merge, (tp_result_place){.list = result}, &writer, err);
    /* The check can be interrupted, so it comes while the records are still there. */
    if (status == TP_OK) status = tp_check_step(&ended, &merge, writer, err);
    if (status == TP_OK) status = move_rounds(run, ended.plan->design.replicates, writer, err);
    if (status == TP_OK && findings) tp_result_writer_add_findings(writer, findings);
    return tp_result_writer_finish(writer, status, err);
}

static tp_status go_on(tp_held_run *run, tp_runner runner, const tp_team *team, tp_array_list *result, tp_error *err) {
    if (!run->growth && run->plan->design.n_goals) TP_TRY(tp_growth_create(&runner, &run->growth, err));
    runner.growth = run->growth;
    while (!run->has_ended) {
        if (!run->is_open) TP_TRY(open_round(run, err));
        run->has_ended = !run->is_open;
        if (run->is_open) TP_TRY(finish_round(run, &runner, team, err));
    }
    return write_result(run, runner, team, result, err);
}

/* Each round would report at its start, however short it is. */
typedef struct paced {
    const tp_hooks *hooks;
    double next;
} paced;

static bool pass_progress(void *context, tp_phase phase, int64_t done, int64_t total) {
    paced *pace = context;
    double now = tp_seconds();
    if (now < pace->next) return true;
    pace->next = now + REPORT_SECONDS;
    return tp_hooks_progress(pace->hooks, phase, done, total);
}

tp_status tp_run_to_arrays(const tp_runner *runner, const tp_team *team, tp_held_run **run, tp_array_list *result,
                           tp_error *err) {
    tp_stamp stamp = tp_stamp_of_plan(runner->plan, TP_ENGINE_VERSION);
    if (*run && ((*run)->plan != runner->plan || tp_stamp_difference(&(*run)->stamp, &stamp)))
        return tp_fail(err, TP_ERR_INPUT, "the unfinished run is another study's");
    if (!*run && !(*run = calloc(1, sizeof **run))) return tp_out_of_memory(err);
    (*run)->plan = runner->plan, (*run)->stamp = stamp;
    paced pace = {&team->hooks, 0};
    tp_team own = {team->threads, NULL, {&pace, pass_progress, NULL}};
    tp_status status = go_on(*run, *runner, &own, result, err);
    if (status == TP_ERR_INTERRUPTED) return status;
    tp_held_run_destroy(*run);
    *run = NULL;
    return status;
}
