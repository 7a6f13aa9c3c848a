#include "store/layout_internal.h"

#include <string.h>

static const char *const method_names[] = {"random", "lhs", "sobol", "saltelli", "table", "rare"};

const char *tp_method_name(tp_method method) { return method_names[method]; }

bool tp_method_named(const char *name, tp_method *method) {
    for (*method = 0; (int)*method < TP_COUNT(method_names); ++*method)
        if (strcmp(name, method_names[*method]) == 0) return true;
    return false;
}

bool tp_is_event(const tp_column *output) {
    return strncmp(output->description, "first of ", strlen("first of ")) == 0;
}

static tp_status damaged(const tp_result *result, const char *what, tp_error *err) {
    return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: '%s' is missing, or does not suit its rows", result->path,
                   what);
}

static tp_status find_named(const tp_result *result, const char *attribute, const tp_column **columns, int *count,
                            tp_error *err) {
    const char *const *names = tp_result_texts(result, attribute, count);
    if (*count > result->n_columns) return damaged(result, attribute, err);
    for (int k = 0; k < *count; k++) {
        columns[k] = tp_result_find(result, names[k]);
        if (!columns[k] || columns[k]->role != TP_COLUMN_PARAMETER) return damaged(result, names[k], err);
    }
    return TP_OK;
}

static tp_status read_attributes(const tp_result *result, const char *method, tp_layout *layout, tp_error *err) {
    const char *analysis = tp_result_text(result, "tippe_analysis");
    double dimensions = tp_result_number(result, "tippe_dimensions");
    layout->analysis = analysis ? analysis : "";
    layout->dimensions = dimensions == 2 ? 2 : dimensions == 3 ? 3 : 0;
    layout->dependent = tp_result_text(result, "tippe_dependent");
    if (!tp_method_named(method, &layout->method))
        return tp_fail(err, TP_ERR_INPUT, "'%s' has the sampling method '%.40s', which is new; upgrade Tippe",
                       result->path, method);
    TP_TRY(find_named(result, "tippe_sweeps", layout->sweeps, &layout->n_sweeps, err));
    TP_TRY(find_named(result, "tippe_inputs", layout->inputs, &layout->n_inputs, err));
    int n_counts, n_values;
    const double *counts = tp_result_numbers(result, NULL, "tippe_sweep_counts", &n_counts);
    if (n_counts != layout->n_sweeps) return damaged(result, "tippe_sweep_counts", err);
    for (int k = 0; k < n_counts; k++) {
        const double *values = tp_result_numbers(result, layout->sweeps[k], "tippe_levels", &n_values);
        int64_t count = counts[k] >= 1 && counts[k] < 0x1p62 ? (int64_t)counts[k] : 0;
        layout->levels[k] = (tp_levels){count, n_values == count ? values : NULL};
    }
    return TP_OK;
}

static tp_status divide_rows(const tp_result *result, tp_layout *layout, tp_error *err) {
    layout->replicates = result->rows;
    for (int k = 0; k < layout->n_sweeps; k++) {
        int64_t count = layout->levels[k].count;
        if (count < 1 || layout->replicates % count) return damaged(result, layout->sweeps[k]->name, err);
        layout->replicates /= count;
    }
    int period = layout->method == TP_METHOD_SALTELLI ? layout->n_inputs + 2 : 1;
    if (layout->replicates < 1 || layout->replicates % period) return damaged(result, "sample", err);
    layout->points = result->rows / layout->replicates;
    layout->samples = layout->replicates / period;
    return TP_OK;
}

tp_status tp_read_layout(const tp_result *result, tp_arena *arena, tp_layout *layout, tp_error *err) {
    *layout = (tp_layout){.sweeps = TP_TAKE(arena, const tp_column *, result->n_columns)};
    layout->levels = TP_TAKE(arena, tp_levels, result->n_columns);
    layout->inputs = TP_TAKE(arena, const tp_column *, result->n_columns);
    if (arena->failed) return tp_out_of_memory(err);
    const char *method = tp_result_text(result, "tippe_method");
    tp_status status =
        method ? read_attributes(result, method, layout, err) : tp_infer_layout(result, arena, layout, err);
    TP_TRY(tp_result_status(result, err));
    return status == TP_OK && result->kind == TP_FILE_RESULT ? divide_rows(result, layout, err) : status;
}
