/* Copies that a launcher started and MPI did not join. The environment says that there are others, but they may have
 * died, run something else, or never have been started. So the job's end never rests on them. */
#include "base/clock.h"
#include "run/job_state.h"

#include <stdlib.h>

static const double LAUNCH_SECONDS = 2; /* between the starts of copies that were launched together */
static const double NAP_SECONDS = 0.05;

typedef struct search {
    uint64_t stamp;
    bool found;
} search;

static bool seek_finisher(void *context, tp_task task) {
    search *s = context;
    s->found = task.finishes && task.stamp == s->stamp;
    return !s->found;
}

/* A copy may end once the result is whole, or another process that will finish the job is at work. Each lets go of its
 * claim before it looks, so that two cannot each rely on the other. */
static tp_status may_leave(tp_job_state *r, bool *leaves, tp_error *err) {
    tp_claim_release(&r->claim);
    search sibling = {.stamp = r->stamp};
    TP_TRY(tp_claims_visit(tp_run_claims(&r->parts, r->hooks), seek_finisher, &sibling, err));
    if (!sibling.found) TP_TRY(tp_parts_survey(&r->parts, err));
    *leaves = sibling.found || tp_job_is_merged(r);
    return TP_OK;
}

/* Lists the shards that lack rows, unless this copy may leave. Copies get time to start before that. */
static tp_status find_abandoned(tp_job_state *r, tp_run_state *state, bool *leaves, tp_error *err) {
    double deadline = tp_seconds() + LAUNCH_SECONDS;
    TP_TRY(may_leave(r, leaves, err));
    if (*leaves) return TP_OK;
    tp_status status = tp_run_inspect(r->options->output, r->options->shards, r->hooks, state, err);
    if (status == TP_OK && !state->merged && state->done == state->rows) return TP_OK;
    /* Another copy's merge can take the journals away in the midst of that inspection. */
    for (;; tp_sleep(NAP_SECONDS)) {
        TP_TRY(may_leave(r, leaves, err));
        if (*leaves) return TP_OK;
        if (status != TP_OK || tp_seconds() > deadline) return status;
        if (!tp_hooks_progress(r->hooks, TP_PHASE_SCAN, 0, 0)) return tp_fail(err, TP_ERR_INTERRUPTED, "interrupted");
    }
}

/* Shard by shard, so that a copy which starts later still finds work. */
static tp_status take_over(tp_job_state *r, const tp_run_state *state, tp_error *err) {
    if (state->done < state->rows)
        tp_hooks_note(r->hooks, false, "no other copy is at work on '%s', so this one takes their shares too",
                      r->options->output);
    for (int shard = 0; shard < state->shards; shard++) {
        if (state->shard_states[shard] == TP_SHARD_DONE) continue;
        bool leaves;
        TP_TRY(tp_job_run_shard(r, shard, err));
        TP_TRY(may_leave(r, &leaves, err));
        if (leaves) return TP_OK;
    }
    TP_TRY(tp_job_claim(r, 0, TP_CLAIM_ALL, err));
    return tp_job_is_merged(r) ? TP_OK : tp_job_merge(r, err);
}

static tp_status see_through(tp_job_state *r, tp_error *err) {
    bool leaves;
    tp_run_state state = {0};
    TP_TRY(tp_job_run_shard(r, r->options->shard, err));
    tp_status status = find_abandoned(r, &state, &leaves, err);
    if (status == TP_OK && !leaves) status = take_over(r, &state, err);
    free(state.shard_states);
    return status;
}

/* A rival for a claim is most often another copy. */
tp_status tp_job_run_copy(tp_job_state *r, tp_error *err) {
    enum { TRIES = 2 }; /* the rival may have been between two claims when it was looked for */
    tp_status status = TP_OK;
    for (int i = 0; i < TRIES; i++) {
        status = r->job->growth ? tp_job_run_whole(r, err) : see_through(r, err);
        if (status == TP_OK || !r->busy) return status;
        bool leaves;
        r->busy = false;
        TP_TRY(may_leave(r, &leaves, err));
        if (leaves) return TP_OK;
    }
    return status;
}
