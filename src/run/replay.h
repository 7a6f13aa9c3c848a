/* Running one row of a result again, from that file alone, with every signal recorded at every step. */
#pragma once

#include "run/run.h"
#include "store/result.h"

typedef struct tp_replay {
    tp_plan *plan;
    tp_engine *engine;
    tp_row *row;
    int64_t moments;
    double end_time;
    char *working;       /* of an `assembly` row; otherwise NULL */
    bool was_run;        /* the result has this row, to compare with */
    const char *differs; /* the first column whose stored bits differ, or NULL */
} tp_replay;

/* Free `replay` even after a failure. */
tp_status tp_replay_run(const tp_result *result, int64_t sample, tp_isa isa, const char *output, const tp_hooks *hooks,
                        tp_replay *replay, tp_error *err);
void tp_replay_free(tp_replay *replay);
/* Writes the same file without a result. */
tp_status tp_replay_study(const tp_plan *plan, int64_t sample, tp_isa isa, const char *output, const tp_hooks *hooks,
                          tp_error *err);
