/* Asking what a study holds. */
#include "api/study.h"

#include <math.h>
#include <string.h>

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
    const char *name, *unit, *description;
} label;

static label label_of(const tp_study *study, tp_list list, int32_t index) {
    if (index < 0 || index >= tp_study_count(study, list)) return (label){0};
    const tp_plan *plan = study->plan;
    switch (list) {
    case TP_PARAMETERS:
        return (label){plan->parameters[index].name, plan->parameters[index].unit, plan->parameters[index].description};
    case TP_OUTPUTS:
        return (label){plan->outputs[index].name, plan->outputs[index].unit, plan->outputs[index].description};
    case TP_SERIES: return (label){plan->series[index].name, plan->series[index].unit, NULL};
    case TP_SIGNALS: return (label){plan->signals[index].name, plan->signals[index].unit, NULL};
    }
    return (label){0};
}

const char *tp_study_name(const tp_study *study, tp_list list, int32_t index) {
    return label_of(study, list, index).name;
}

const char *tp_study_unit(const tp_study *study, tp_list list, int32_t index) {
    return label_of(study, list, index).unit;
}

const char *tp_study_description(const tp_study *study, tp_list list, int32_t index) {
    label found = label_of(study, list, index);
    return found.name && !found.description ? "" : found.description;
}

double tp_study_constant(const tp_study *study, int32_t parameter) {
    if (parameter < 0 || parameter >= tp_study_count(study, TP_PARAMETERS)) return NAN;
    const tp_parameter *p = &study->plan->parameters[parameter];
    return p->role == TP_ROLE_CONSTANT ? p->value->value : NAN;
}

const tp_attribute *tp_study_attribute(const tp_study *study, int32_t index) {
    return study && index >= 0 && index < study->n_attributes ? &study->attributes[index] : NULL;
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
