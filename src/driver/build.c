#include "driver/build.h"

#include "base/print.h"

#include <stdio.h>
#include <string.h>

enum { TEXT_BYTES = 768 };

int tp_add_reason(tp_build *build, tp_outcome outcome, const char *format, ...) {
    char text[TEXT_BYTES];
    TP_FORMAT_INTO(text, format);
    const int *known = tp_names_find(&build->reason_numbers[outcome], text);
    if (known) return *known;
    tp_reason *reasons = tp_arena_grow(build->arena, build->reasons, (size_t)build->n_reasons, sizeof *reasons);
    const char *kept = tp_arena_print(build->arena, "%s", text);
    int *number = TP_TAKE(build->arena, int, 1);
    if (!reasons || !kept || !number) return 0;
    *number = build->n_reasons;
    if (!tp_names_put(&build->reason_numbers[outcome], build->arena, kept, number)) return 0;
    build->reasons = reasons;
    reasons[build->n_reasons] = (tp_reason){outcome, kept};
    return build->n_reasons++;
}

void tp_require(tp_build *build, tp_expr broken, tp_origin origin, const char *format, ...) {
    if (tp_is_never(broken)) return;
    char text[TEXT_BYTES];
    TP_FORMAT_INTO(text, format);
    if (tp_is_always(broken)) {
        tp_refuse(build, origin, "%s", text);
        return;
    }
    tp_expr reason = tp_like(broken, tp_add_reason(build, TP_ROW_INVALID_PARAMETERS, "%s", text));
    tp_expr first = tp_and(broken, tp_eq(build->invalid, tp_like(broken, 0)));
    build->invalid = tp_select(first, reason, build->invalid);
}

void tp_refuse(tp_build *build, tp_origin origin, const char *format, ...) {
    if (build->error.status != TP_OK) return;
    char text[TEXT_BYTES];
    TP_FORMAT_INTO(text, format);
    tp_fail(&build->error, TP_ERR_INPUT, "%s:%d:%d: %s", build->plan->source.path, origin.line, origin.column, text);
}

tp_status tp_build_status(const tp_build *build, tp_error *err) {
    /* A failed graph gives NaN, which breaks requirements: its own failure is the cause. */
    TP_TRY(tp_graph_status(build->graph, err));
    if (build->arena->failed) return tp_out_of_memory(err);
    if (build->error.status != TP_OK && err) *err = build->error;
    return build->error.status;
}
