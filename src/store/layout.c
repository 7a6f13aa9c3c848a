#include "store/layout_internal.h"

#include "expr/transform.h"

#include <string.h>

static const char *const method_names[] = {"random", "lhs", "sobol", "saltelli", "table"};

const char *tp_method_name(tp_method method) { return method_names[method]; }

bool tp_method_named(const char *name, tp_method *method) {
    for (*method = 0; (int)*method < TP_COUNT(method_names); ++*method)
        if (strcmp(name, method_names[*method]) == 0) return true;
    return false;
}

bool tp_is_event(const tp_column *output) {
    return strncmp(output->description, "first of ", strlen("first of ")) == 0;
}

typedef struct draw_count {
    const tp_plan *plan;
    int random;
} draw_count;

static void count_random_draws(void *context, tp_expr node) {
    draw_count *count = context;
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_DRAW) return;
    int parameter = count->plan->design.draws[node->input.index].parameter;
    count->random += count->plan->parameters[parameter].role == TP_ROLE_RANDOM;
}

static const char *find_dependent(const tp_plan *plan) {
    for (int k = 0; k < plan->n_parameters; k++) {
        if (plan->parameters[k].role != TP_ROLE_RANDOM) continue;
        draw_count count = {plan, 0};
        tp_visit(&plan->parameters[k].value, 1, count_random_draws, &count);
        if (count.random > 1) return plan->parameters[k].name;
    }
    return NULL;
}

void tp_write_layout(tp_h5 *file, tp_arena *arena, const tp_plan *plan) {
    static const char *const analyses[] = {[TP_ANALYSIS_PENALTY] = "penalty",
                                           [TP_ANALYSIS_TIMESTEP] = "timestep",
                                           [TP_ANALYSIS_FORCES] = "forces",
                                           [TP_ANALYSIS_ASSEMBLY] = "assembly",
                                           [TP_ANALYSIS_RIGID] = "rigid"};
    const tp_design *design = &plan->design;
    const char **sweeps = TP_TAKE(arena, const char *, design->n_draws);
    const char **inputs = TP_TAKE(arena, const char *, design->n_draws);
    int64_t *counts = TP_TAKE(arena, int64_t, design->n_draws);
    if (arena->failed) return;
    int n_sweeps = 0, n_inputs = 0;
    for (const tp_draw *draw = design->draws; draw < design->draws + design->n_draws; draw++) {
        const tp_parameter *parameter = &plan->parameters[draw->parameter];
        if (parameter->role == TP_ROLE_SWEPT)
            counts[n_sweeps] = draw->n_levels, sweeps[n_sweeps++] = parameter->name;
        else
            inputs[n_inputs++] = parameter->name;
    }
    tp_h5_set_text(file, file->root, "tippe_method", tp_method_name(design->method));
    tp_h5_set_texts(file, file->root, "tippe_sweeps", n_sweeps, sweeps);
    tp_h5_set_numbers(file, file->root, "tippe_sweep_counts", H5T_NATIVE_INT64, n_sweeps, counts);
    tp_h5_set_texts(file, file->root, "tippe_inputs", n_inputs, inputs);
    const char *dependent = design->method == TP_METHOD_SALTELLI ? find_dependent(plan) : NULL;
    if (dependent) tp_h5_set_text(file, file->root, "tippe_dependent", dependent);
    if (plan->analysis.type == TP_ANALYSIS_NONE) return;
    tp_h5_set_text(file, file->root, "tippe_analysis",
                   plan->analysis.is_static ? "equilibrium" : analyses[plan->analysis.type]);
    tp_h5_set_number(file, file->root, "tippe_dimensions", H5T_NATIVE_INT, &plan->model.dimensions);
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
