/* What an analysis gives the engine, and what the engine gives it. The engine draws and checks rows, runs the set-up
 * program, and turns what the analysis leaves into outputs; the analysis steps the lanes of one frame. */
#pragma once

#include "driver/build.h"

/* The engine's side, for one thread. */
typedef struct tp_feed tp_feed;
struct tp_feed {
    tp_pack *frame;
    tp_row *rows[TP_LANES]; /* each busy lane's. Its series start as NaN, steps as 0 and residual as NaN */
    tp_lane_set busy;       /* idle lanes hold stale numbers, NaN perhaps */
    /* Loads valid rows into idle lanes, and gives those lanes. Call it once a step, until no lane is busy. */
    tp_lane_set (*refill)(tp_feed *feed);
    /* Ends a lane's row, with a reason from tp_add_reason or 0 if all is well. The analysis has set its steps, residual
     * and series; those of a failed row become NaN. */
    void (*retire)(tp_feed *feed, int lane, int reason);
    /* NULL unless wanted; see tp_row_stream. */
    void *context;
    void (*trace)(void *context, const tp_row *row, double time, const double *signals);
    void (*problem)(void *context, const tp_row *row, int64_t step, int n, const double *m, const double *q);
    void (*explain)(void *context, const tp_row *row, const char *text);
};

/* What an analysis made of a plan. */
typedef struct tp_compiled {
    const void *data; /* its own, in the build's arena */
    /* For each output with a reducer, its value once the row has ended: any expression of slots and per-row values. It
     * is worked out later, on a copy of the slots that it reads. Infinity in it makes the row non_finite. */
    tp_expr *reduced;
    /* For each output, -1 or a slot into which that copy gets what the analysis has left in the row's own output. */
    int *deferred_slot;
    bool uses_blas;
    tp_lane_set unused_lanes; /* the highest ones, if rows are so large that only a few fit in memory at once */
    bool row_by_row;          /* most of the work is outside the lanes, so that an idle one costs little */
    /* A session's trace may leave a costly signal NaN. This works it out for that instant; NULL if none ever is. */
    double (*deferred_signal)(const void *data, void *work, tp_feed *feed, int signal);
} tp_compiled;

typedef struct tp_driver_options {
    double refinement; /* at least 1 */
    bool trace;
} tp_driver_options;

/* Loading a row copies into its lane every slot that the analysis assigned in tp_setup_program, and the per-row values
 * of all its programs. */
typedef struct tp_driver {
    /* Writes the programs, and fills `compiled`, whose lists the engine has allocated. Fails through the build. */
    void (*compile)(tp_build *build, const tp_driver_options *options, tp_compiled *compiled);
    /* A thread's workspace, from `arena`; NULL without memory. The compiler has finished. */
    void *(*create)(const void *data, const tp_compiler *compiler, tp_arena *arena);
    void (*destroy)(void *work); /* may be NULL */
    /* Advances each busy lane by one step, or an attempt at one, and retires those that end. `fresh` were just loaded.
     */
    void (*step)(const void *data, void *work, tp_feed *feed, tp_lane_set fresh);
    /* Completes what was put off for rows that have retired, before they are read; may be NULL. */
    void (*flush)(const void *data, void *work, tp_feed *feed);
    /* Told between steps that a lane's controls have changed; may be NULL. */
    void (*disturb)(const void *data, void *work, tp_feed *feed, int lane);
} tp_driver;
