#include "store/result_plan.h"

#include "engine/version.h"
#include "study/study.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool tp_engine_differs(const tp_result *result) { return result->engine_version != TP_ENGINE_VERSION; }

tp_engine_words tp_engines_of(const tp_result *result) {
    tp_engine_words words;
    snprintf(words.text, sizeof words.text,
             "'%.250s' was computed by engine version %" PRId64 ", and this Tippe has engine version %d", result->path,
             result->engine_version, TP_ENGINE_VERSION);
    return words;
}

tp_status tp_blame_engine(const tp_result *result, tp_status status, tp_error *err) {
    if (status != TP_ERR_INPUT || !err || !tp_engine_differs(result)) return status;
    tp_error cause = *err;
    return tp_fail(err, status,
                   "%s, which cannot run its study again ('summary', 'export' and 'report' still read it): %s",
                   tp_engines_of(result).text, cause.message);
}

/* The values that a caller gave are the first sweep point's. A replay has its own row's alone, which stand for all. */
static tp_status read_given(const tp_result *result, double *values, tp_error *err) {
    const tp_source *source = &result->source;
    int64_t stored = result->kind == TP_FILE_REPLAY ? 1 : source->samples;
    for (int i = 0; i < source->n_given; i++, values += source->samples) {
        const tp_column *column = tp_result_find(result, source->given[i]);
        if (!column || column->role != TP_COLUMN_PARAMETER || source->samples < 1)
            return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: it lacks '%s'", result->path, source->given[i]);
        TP_TRY(tp_result_read(result, column, 0, stored, values, err));
        for (int64_t k = stored; k < source->samples; k++) values[k] = values[0];
    }
    return TP_OK;
}

static tp_status load(const tp_result *result, tp_plan **plan, tp_error *err) {
    tp_source source = result->source;
    if (!source.n_given) return tp_plan_load(&source, plan, err);
    *plan = NULL;
    double *values = calloc(source.samples > 0 ? (size_t)source.samples : 1, (size_t)source.n_given * sizeof *values);
    tp_status status = values ? read_given(result, values, err) : tp_out_of_memory(err);
    source.values = values;
    if (status == TP_OK) status = tp_plan_load(&source, plan, err);
    free(values);
    return status;
}

tp_status tp_result_plan(const tp_result *result, tp_plan **plan, tp_error *err) {
    tp_status status = load(result, plan, err);
    if (status == TP_OK && result->kind == TP_FILE_RESULT && (*plan)->design.rows != result->rows) {
        status = tp_fail(err, TP_ERR_INPUT, "the study of '%s' has %" PRId64 " rows, and the file holds %" PRId64,
                         result->path, (*plan)->design.rows, result->rows);
        tp_plan_destroy(*plan);
        *plan = NULL;
    }
    return tp_blame_engine(result, status, err);
}
