/* Loading a study, changing it, and asking what it holds. */
#include "api/study.h"

#include "base/arena.h"
#include "study/study.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *tp_version(void) { return TP_VERSION; }

static void unload(tp_study *study) {
    tp_engine_destroy(study->engine);
    tp_plan_destroy(study->plan);
}

/* `source` may point into the study's present plan. */
static tp_status reload(tp_study *study, const tp_source *source, tp_error *err) {
    tp_study next = {0};
    tp_status status = tp_isa_choose(&next.isa, err);
    if (status == TP_OK) status = tp_plan_load(source, &next.plan, err);
    if (status == TP_OK)
        status = tp_engine_create(next.plan, &(tp_engine_options){.isa = next.isa, .refinement = 1}, &next.engine, err);
    unload(status == TP_OK ? study : &next);
    if (status == TP_OK) *study = next;
    return status;
}

static tp_status load(const tp_source *source, tp_study **study, tp_error *err) {
    *study = calloc(1, sizeof **study);
    if (!*study) return tp_out_of_memory(err);
    tp_status status = reload(*study, source, err);
    if (status == TP_OK) return TP_OK;
    free(*study);
    *study = NULL;
    return status;
}

tp_status tp_study_load_file(const char *path, tp_study **study, tp_error *err) {
    TP_NEED(study);
    *study = NULL;
    TP_NEED(path);
    return load(&(tp_source){.path = path}, study, err);
}

tp_status tp_study_load_text(const char *text, const char *path, tp_study **study, tp_error *err) {
    TP_NEED(study);
    *study = NULL;
    TP_NEED(text);
    return load(&(tp_source){.path = path ? path : "study", .text = text}, study, err);
}

void tp_study_free(tp_study *study) {
    if (study) unload(study);
    free(study);
}

tp_status tp_study_set(tp_study *study, const char *parameter, const char *expression, tp_error *err) {
    TP_NEED(study);
    TP_NEED(parameter);
    TP_NEED(expression);
    tp_source source = study->plan->source;
    tp_arena arena = {0};
    const char **settings = TP_TAKE(&arena, const char *, source.n_settings + 1);
    const char *setting = tp_arena_print(&arena, "%s=%s", parameter, expression);
    tp_status status = arena.failed ? tp_out_of_memory(err) : TP_OK;
    if (status == TP_OK) {
        int count = 0;
        for (int i = 0; i < source.n_settings; i++)
            if (strncmp(source.settings[i], setting, strlen(parameter) + 1) != 0)
                settings[count++] = source.settings[i];
        settings[count++] = setting;
        source.settings = settings;
        source.n_settings = count;
        status = reload(study, &source, err);
    }
    tp_arena_free(&arena);
    return status;
}

tp_status tp_study_set_number(tp_study *study, const char *parameter, double value, tp_error *err) {
    TP_NEED(parameter);
    if (!isfinite(value)) return tp_fail(err, TP_ERR_INPUT, "parameter '%s' cannot be set to %g", parameter, value);
    /* The caller's locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return tp_out_of_memory(err);
    locale_t own = uselocale(plain);
    char text[32];
    snprintf(text, sizeof text, "%.17g", value);
    uselocale(own);
    freelocale(plain);
    return tp_study_set(study, parameter, text, err);
}

tp_status tp_study_set_samples(tp_study *study, int64_t samples, tp_error *err) {
    TP_NEED(study);
    if (samples < 1) return tp_fail(err, TP_ERR_INPUT, "samples is %lld; it must be at least 1", (long long)samples);
    tp_source source = study->plan->source;
    source.samples = samples;
    return reload(study, &source, err);
}

tp_status tp_study_set_seed(tp_study *study, uint64_t seed, tp_error *err) {
    TP_NEED(study);
    tp_source source = study->plan->source;
    source.has_seed = true;
    source.seed = seed;
    return reload(study, &source, err);
}

int32_t tp_study_count(const tp_study *study, tp_list list) {
    if (!study) return 0;
    switch (list) {
    case TP_PARAMETERS: return study->plan->n_parameters;
    case TP_OUTPUTS: return study->plan->n_outputs;
    case TP_SERIES: return study->plan->n_series;
    case TP_SIGNALS: return study->plan->n_signals;
    }
    return 0;
}

typedef struct label {
    const char *name, *unit;
} label;

static label label_of(const tp_study *study, tp_list list, int32_t index) {
    if (index < 0 || index >= tp_study_count(study, list)) return (label){0};
    const tp_plan *plan = study->plan;
    switch (list) {
    case TP_PARAMETERS: return (label){plan->parameters[index].name, plan->parameters[index].unit};
    case TP_OUTPUTS: return (label){plan->outputs[index].name, plan->outputs[index].unit};
    case TP_SERIES: return (label){plan->series[index].name, plan->series[index].unit};
    case TP_SIGNALS: return (label){plan->signals[index].name, plan->signals[index].unit};
    }
    return (label){0};
}

const char *tp_study_name(const tp_study *study, tp_list list, int32_t index) {
    return label_of(study, list, index).name;
}

const char *tp_study_unit(const tp_study *study, tp_list list, int32_t index) {
    return label_of(study, list, index).unit;
}

int32_t tp_study_find(const tp_study *study, tp_list list, const char *name) {
    const char *listed;
    for (int32_t i = 0; name && (listed = tp_study_name(study, list, i)); i++)
        if (strcmp(listed, name) == 0) return i;
    return -1;
}

const char *tp_study_warning(const tp_study *study, int32_t index) {
    return study && index >= 0 && index < study->plan->n_warnings ? study->plan->warnings[index] : NULL;
}

const char *tp_study_reason(const tp_study *study, int32_t reason) {
    return study && reason >= 0 && reason < tp_engine_reason_count(study->engine)
               ? tp_engine_reason(study->engine, reason)
               : NULL;
}

int64_t tp_study_rows(const tp_study *study) { return study ? study->plan->design.rows : 0; }
int64_t tp_study_series_points(const tp_study *study) { return study ? study->plan->n_times : 0; }
double tp_study_series_spacing(const tp_study *study) { return tp_study_series_points(study) ? study->plan->every : 0; }
