/* Loading a study, and changing it. */
#include "api/study.h"

#include "api/def.h"
#include "base/blas.h"
#include "engine/version.h"
#include "store/kind.h"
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
    free(study->values);
    tp_arena_free(&study->arena);
}

static tp_status describe(tp_study *study, tp_error *err) {
    tp_attributes list = {.arena = &study->arena};
    tp_add_number_attribute(&list, "format_version", TP_FORMAT_VERSION);
    tp_add_text_attribute(&list, "tippe_kind", tp_file_kind_name(TP_FILE_RESULT));
    tp_add_text_attribute(&list, "tippe_version", TP_VERSION);
    tp_provenance provenance = {tp_isa_name(study->isa), tp_blas_core(), .engine_version = TP_ENGINE_VERSION};
    tp_add_study_attributes(&list, study->plan, &provenance);
    study->attributes = list.at;
    study->n_attributes = list.count;
    return study->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

/* `source` may point into the study's present plan. */
static tp_status reload(tp_study *study, const tp_source *source, tp_error *err) {
    tp_study next = {0};
    tp_status status = tp_isa_choose(&next.isa, err);
    if (status == TP_OK) status = tp_plan_load(source, &next.plan, err);
    if (status == TP_OK)
        status = tp_engine_create(next.plan, &(tp_engine_options){.isa = next.isa, .refinement = 1}, &next.engine, err);
    if (status == TP_OK) status = describe(&next, err);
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

static const tp_source_def source_defaults = {.size = sizeof(tp_source_def)};

void tp_source_def_init(tp_source_def *def, size_t size) { TP_DEF_INIT(def, size, source_defaults); }

static tp_status check_samples(int64_t samples, tp_error *err) {
    if (samples >= 1) return TP_OK;
    return tp_fail(err, TP_ERR_INPUT, "samples is %lld; it must be at least 1", (long long)samples);
}

tp_status tp_study_load(const tp_source_def *source, tp_study **study, tp_error *err) {
    TP_NEED(study);
    *study = NULL;
    TP_NEED(source);
    tp_source_def d = source_defaults;
    TP_TRY(TP_DEF_READ(&d, source, err));
    if (!d.path && !d.text) return tp_fail(err, TP_ERR_INPUT, "a source needs a path or a text");
    if (!tp_holds_texts(d.n_settings, d.settings) || !tp_holds_texts(d.n_given, d.given) || (d.n_given && !d.values) ||
        d.n_proposals < 0 || (d.n_proposals && !d.proposals))
        return tp_fail(err, TP_ERR_INPUT, "a source lacks some of the settings, names or values that it counts");
    if (d.samples) TP_TRY(check_samples(d.samples, err));
    if (d.reached < 0 || (d.n_proposals && !d.reached) || (d.reached && d.n_given))
        return tp_fail(err, TP_ERR_INPUT, "'reached' is at least 1 with proposals, and 0 with given values");
    tp_source own = {.path = d.path,
                     .text = d.text,
                     .n_settings = d.n_settings,
                     .settings = d.settings,
                     .samples = d.samples,
                     .has_seed = d.has_seed,
                     .seed = d.seed,
                     .table = d.table,
                     .files = d.files,
                     .n_given = d.n_given,
                     .given = d.given,
                     .values = d.values,
                     .reached = d.reached,
                     .n_proposed = d.n_proposals,
                     .proposed = d.proposals};
    return load(&own, study, err);
}

tp_status tp_study_source(const tp_study *study, tp_source_def *source, tp_error *err) {
    TP_NEED(study);
    TP_NEED(source);
    tp_source_def whole;
    TP_TRY(TP_DEF_READ(&whole, source, err));
    const tp_source *s = &study->plan->source;
    whole = (tp_source_def){.size = source->size,
                            .path = s->path,
                            .text = s->text,
                            .table = s->table,
                            .files = s->files,
                            .n_settings = s->n_settings,
                            .settings = s->settings,
                            .samples = s->samples,
                            .has_seed = s->has_seed,
                            .seed = s->seed,
                            .n_given = s->n_given,
                            .given = s->given,
                            .values = s->values,
                            .reached = s->reached,
                            .n_proposals = s->n_proposed,
                            .proposals = s->proposed};
    memcpy(source, &whole, whole.size);
    return TP_OK;
}

void tp_study_free(tp_study *study) {
    if (study) unload(study);
    free(study);
}

/* Where an earlier run ended says nothing of the changed study. */
static tp_source source_to_change(const tp_study *study) {
    tp_source source = study->plan->source;
    source.reached = source.n_proposed = 0;
    return source;
}

tp_status tp_study_set(tp_study *study, const char *parameter, const char *expression, tp_error *err) {
    TP_NEED(study);
    TP_NEED(parameter);
    TP_NEED(expression);
    tp_source source = source_to_change(study);
    for (int i = 0; i < source.n_given; i++)
        if (strcmp(source.given[i], parameter) == 0)
            return tp_fail(err, TP_ERR_INPUT, "parameter '%s' has been given values, so it cannot be set", parameter);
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
    TP_TRY(check_samples(samples, err));
    tp_source source = source_to_change(study);
    if (source.n_given) return tp_fail(err, TP_ERR_INPUT, "the study has one sample for each value that was given");
    source.samples = samples;
    return reload(study, &source, err);
}

tp_status tp_study_set_seed(tp_study *study, uint64_t seed, tp_error *err) {
    TP_NEED(study);
    tp_source source = source_to_change(study);
    source.has_seed = true;
    source.seed = seed;
    return reload(study, &source, err);
}

static bool has_same_names(const tp_source *a, const tp_source *b) {
    for (int i = 0; a->n_given == b->n_given && i < a->n_given; i++)
        if (strcmp(a->given[i], b->given[i]) != 0) return false;
    return a->n_given == b->n_given;
}

/* Whether the programs of `plan` serve `source` too. */
static tp_status serves(const tp_plan *plan, const tp_source *source, bool *answer, tp_error *err) {
    *answer = has_same_names(&plan->source, source);
    if (!*answer || tp_plan_takes_any_values(plan, source->samples)) return TP_OK;
    tp_plan *other;
    TP_TRY(tp_plan_load(source, &other, err));
    *answer = tp_plan_compiles_alike(plan, other);
    tp_plan_destroy(other);
    return TP_OK;
}

tp_status tp_study_give(tp_study *study, int32_t n_names, const char *const *names, const double *values, int64_t count,
                        tp_error *err) {
    TP_NEED(study);
    TP_NEED(values);
    if (n_names < 1 || !tp_holds_texts(n_names, names))
        return tp_fail(err, TP_ERR_INPUT, "values must be given for at least one parameter, and each must have a name");
    TP_TRY(check_samples(count, err));
    tp_source source = source_to_change(study);
    source.n_given = n_names;
    source.given = names;
    source.values = values;
    source.samples = count;
    bool is_compiled;
    TP_TRY(serves(study->plan, &source, &is_compiled, err));
    if (!is_compiled) return reload(study, &source, err);
    size_t bytes = (size_t)n_names * (size_t)count * sizeof *values;
    double *copy = malloc(bytes);
    if (!copy) return tp_out_of_memory(err);
    tp_plan_give(study->plan, memcpy(copy, values, bytes), count);
    free(study->values);
    study->values = copy;
    return TP_OK;
}
