/* A sign, in a run's folder, that a live process is working there. It takes no file lock, and one that a dead process
 * left stops nobody. Claims save work and give clear messages; no record's safety rests on them. */
#pragma once

#include "base/ticker.h"

/* A count of shards that stands for something else. */
enum {
    TP_CLAIM_ALL = 0,     /* a whole run, or a merge that removes the journals */
    TP_CLAIM_PREVIEW = -1 /* a merge that keeps them, beside which shards may run */
};

typedef struct tp_task {
    uint64_t stamp; /* its hash, or 0 for a merge */
    int shard, shards;
} tp_task;

/* A zeroed one holds nothing. Do not move one that is held. */
typedef struct tp_claim {
    char *path;
    int fd;
    tp_ticker heartbeat;
} tp_claim;

/* Makes `folder` if need be. If a live process has a task there that clashes, waits a few seconds for it to end, and
 * then fails with `*busy` set. */
tp_status tp_claim_take(tp_claim *claim, const char *folder, tp_task task, bool *busy, tp_error *err);
/* Removes the folder too, if that is now empty. */
void tp_claim_release(tp_claim *claim);

/* Calls `visit` for each task whose process is, or on another machine lately was, alive. */
void tp_claims_visit(const char *folder, void (*visit)(void *context, tp_task task), void *context);
