/* A job that grows. Its journals number the rows as if it would reach its cap, so each round leaves the others' alone.
 */
#include "run/growth.h"
#include "run/job_state.h"

#include <inttypes.h>
#include <stdlib.h>

/* A round that took longer than this [s] is worth the wait for the disk. */
static const double LONG_ROUND = 1;

/* Those of `lacking` that are among the replicates. Its runs are of whole rows, since such a job has no shards. */
static tp_status select_round(tp_job_state *r, const tp_selection *lacking, tp_span replicates, tp_error *err) {
    int64_t group = r->job->stamp.group;
    for (int64_t position = 0; position < lacking->count;) {
        tp_span rows = tp_selection_rows_from(lacking, position);
        position += rows.count;
        for (int64_t start = rows.first / group * group; start < rows.first + rows.count; start += group) {
            int64_t first = start + replicates.first, end = first + replicates.count;
            if (first < rows.first) first = rows.first;
            if (end > rows.first + rows.count) end = rows.first + rows.count;
            if (first < end) TP_TRY(tp_selection_add(&r->missing, (tp_span){first, end - first}, err));
        }
    }
    return TP_OK;
}

static tp_status hand_over_page(const tp_job_state *r, const tp_page *page, tp_span replicates, tp_error *err) {
    int64_t group = r->job->stamp.group, end = page->first + page->count;
    for (int64_t start = page->first / group * group + replicates.first; start < end; start += group)
        for (int64_t row = start > page->first ? start : page->first; row < end && row < start + replicates.count;
             row++) {
            if (!page->present || !page->have[row - page->first])
                return tp_fail(err, TP_ERR_IO, "the journal of row %" PRId64 " in '%s' is lost or damaged", row,
                               r->parts.folder);
            const char *record = page->records + (row - page->first) * r->job->stamp.record_bytes;
            TP_TRY(tp_growth_take(r->job->growth, (const tp_row *)record, err));
        }
    return TP_OK;
}

static tp_status hand_over(tp_job_state *r, tp_span replicates, tp_error *err) {
    tp_pages *pages;
    TP_TRY(tp_parts_survey(&r->parts, err));
    TP_TRY(tp_pages_open(&r->parts, &r->job->stamp, (tp_pages_options){0}, &pages, err));
    tp_status status = TP_OK;
    for (tp_page page; status == TP_OK && (status = tp_pages_next(pages, &page, err)) == TP_OK && page.count;)
        status = tp_hooks_progress(r->hooks, TP_PHASE_COMPUTE, r->report->rows, r->report->rows)
                     ? hand_over_page(r, &page, replicates, err)
                     : tp_fail(err, TP_ERR_INTERRUPTED, "interrupted");
    tp_pages_close(pages);
    return status;
}

static tp_status run_round(tp_job_state *r, const tp_selection *lacking, tp_span replicates, tp_error *err) {
    const tp_ranks *ranks = r->team.ranks;
    free(r->missing.runs);
    r->missing = (tp_selection){.shard = lacking->shard};
    r->replicates = replicates.first + replicates.count;
    r->report->rows = r->job->stamp.rows / r->job->stamp.group * r->replicates;
    TP_TRY(tp_ranks_agree(ranks, select_round(r, lacking, replicates, err), err));
    if (r->missing.count) TP_TRY(tp_job_compute(r, LONG_ROUND, err));
    return tp_ranks_agree(ranks, tp_is_first_rank(ranks) ? hand_over(r, replicates, err) : TP_OK, err);
}

tp_status tp_job_run_rounds(tp_job_state *r, tp_error *err) {
    tp_selection lacking = r->missing;
    r->missing = (tp_selection){0};
    tp_status status = TP_OK;
    for (tp_span replicates;
         status == TP_OK && (status = tp_growth_next_round(r->job->growth, r->team.ranks, &replicates, err)) == TP_OK &&
         replicates.count;)
        status = run_round(r, &lacking, replicates, err);
    free(lacking.runs);
    return status;
}
