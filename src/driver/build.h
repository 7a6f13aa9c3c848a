/* What the parts of an engine share while its programs are being written. */
#pragma once

#include "base/arena.h"
#include "base/names.h"
#include "expr/compile.h"
#include "expr/transform.h"
#include "plan/plan.h"

typedef struct tp_reason {
    tp_outcome outcome;
    const char *text;
} tp_reason;

/* A row ends with `reason`, from tp_add_reason, if the mask `broken` holds at its start or after an accepted step. */
typedef struct tp_check {
    tp_expr broken;
    int reason;
} tp_check;

typedef struct tp_build {
    const tp_plan *plan;
    tp_isa isa;
    tp_arena *arena; /* lives as long as the engine */
    tp_graph *graph;
    tp_compiler *compiler;
    tp_map *per_row; /* the plan's per-row expressions to this graph's */
    tp_expr time;    /* the slot time_slot; the analysis sets it */
    int time_slot;
    /* NULL, or the positions that scenes start from in place of the given ones, and their friction; per row. */
    const tp_expr *rest;
    tp_expr invalid; /* per row: the reason of the first requirement that is broken, or 0 */
    int n_reasons;
    tp_reason *reasons;
    tp_names reason_numbers[TP_OUTCOME_COUNT]; /* an int for each text */
    tp_error error;                            /* the first failure; it sticks */
} tp_build;

/* The index of a reason for failing a row, from 1; equal texts share one. */
__attribute__((format(printf, 3, 4))) int tp_add_reason(tp_build *build, tp_outcome outcome, const char *format, ...);
/* A row in which the per-row mask `broken` holds is invalid_parameters. If it always holds, the study is refused. */
__attribute__((format(printf, 4, 5))) void tp_require(tp_build *build, tp_expr broken, tp_origin origin,
                                                      const char *format, ...);
/* Refuses the study. */
__attribute__((format(printf, 3, 4))) void tp_refuse(tp_build *build, tp_origin origin, const char *format, ...);
/* Whether all has gone well so far, in the graph and the arena too. */
tp_status tp_build_status(const tp_build *build, tp_error *err);
