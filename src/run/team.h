/* Dealing rows, in blocks and on demand, to the threads of all ranks, and collecting their records. */
#pragma once

#include "run/ranks.h"
#include "run/shard.h"

typedef enum tp_phase { TP_PHASE_SCAN, TP_PHASE_COMPUTE, TP_PHASE_MERGE, TP_PHASE_CHECK } tp_phase;

/* How a long call keeps in touch. All is called on the caller's thread, and any may be NULL. */
typedef struct tp_hooks {
    void *context;
    /* Called several times a second. After `false` the call soon ends with TP_ERR_INTERRUPTED. */
    bool (*progress)(void *context, tp_phase phase, int64_t done, int64_t total);
    void (*note)(void *context, bool warning, const char *text);
} tp_hooks;

static inline bool tp_hooks_progress(const tp_hooks *hooks, tp_phase phase, int64_t done, int64_t total) {
    return !hooks->progress || hooks->progress(hooks->context, phase, done, total);
}
__attribute__((format(printf, 3, 4))) void tp_hooks_note(const tp_hooks *hooks, bool warning, const char *format, ...);

/* One thread's end of the deal. */
typedef struct tp_share tp_share;

/* Up to `most` rows that follow each other. A count of 0 means that no more will come. */
tp_span tp_share_next(tp_share *share, int64_t most);
/* Whether the rows that were dealt to this thread are used up, so that the next ones would be the pool's. */
bool tp_share_is_spent(const tp_share *share);
/* Room for one finished record, to be filled before the next call. */
void *tp_share_record(tp_share *share);
/* Call it many times a second, and return once it is false. */
bool tp_share_proceed(tp_share *share);

/* What to compute. */
typedef struct tp_work {
    void *context;
    /* Runs on each thread, until its share has no more rows. */
    tp_status (*compute)(void *context, tp_share *share, tp_error *err);
    size_t record_bytes;
    int64_t grain; /* the fewest rows that a thread computes efficiently */
} tp_work;

/* Where records go, within about a second of being finished. Several threads call it at once; it may reorder them. */
typedef struct tp_sink {
    void *context;
    tp_status (*put)(void *context, void *records, int64_t count, tp_error *err);
} tp_sink;

typedef struct tp_team {
    int threads;
    const tp_ranks *ranks;
    tp_hooks hooks;
} tp_team;

/* Every rank calls it, with the same `rows`, and gets its own status. Progress counts from `done_before`. */
tp_status tp_team_run(const tp_team *team, const tp_work *work, const tp_selection *rows, int64_t done_before,
                      const tp_sink *sink, tp_error *err);
