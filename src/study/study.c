#include "study/study.h"

#include "geometry/turned/meridian.h"
#include "study/fields.h"
#include "study/goals.h"
#include "study/outside.h"
#include "study/sections.h"
#include "study/states.h"
#include "study/text.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1 };

/* A plan, and what holds its parts. */
typedef struct owned_plan {
    tp_plan plan;
    tp_arena arena;
    tp_graph *graph;
} owned_plan;

static const tp_field study_fields[] = {
    {.key = "tippe"},    {.key = "title"},   {.key = "parameters"}, {.key = "sampling"}, {.key = "model"},
    {.key = "analysis"}, {.key = "outputs"}, {.key = "series"},     {.key = "tables"},   {0}};

static void keep_values(tp_reader *r) {
    tp_source *source = &r->plan->source;
    if (!source->n_given) return;
    if (source->samples < 1 || (double)source->samples > TP_MAX_ROWS)
        tp_reject_in(r, source->path, "each parameter must be given from 1 to %.0f values", TP_MAX_ROWS);
    const char **names = TP_KEEP(r, const char *, source->n_given);
    for (int i = 0; i < source->n_given; i++) names[i] = TP_KEEP_TEXT(r, "%s", source->given[i]);
    size_t count = (size_t)source->n_given * (size_t)source->samples;
    source->given = names;
    source->values = memcpy(TP_KEEP(r, double, count), source->values, count * sizeof(double));
}

static void keep_source(tp_reader *r, const tp_source *given) {
    tp_source *source = &r->plan->source;
    *source = *given;
    source->path = TP_KEEP_TEXT(r, "%s", given->path ? given->path : "study");
    const char **settings = TP_KEEP(r, const char *, given->n_settings);
    for (int i = 0; i < given->n_settings; i++) settings[i] = TP_KEEP_TEXT(r, "%s", given->settings[i]);
    source->settings = settings;
    keep_values(r);
    source->table = given->table ? TP_KEEP_TEXT(r, "%s", given->table) : NULL;
    source->files = given->files ? TP_KEEP_TEXT(r, "%s", given->files) : NULL;
    double *proposed = TP_KEEP(r, double, given->n_proposed);
    for (int64_t i = 0; i < given->n_proposed; i++) proposed[i] = given->proposed[i];
    source->proposed = proposed;
    if (given->text && strlen(given->text) > (size_t)3 * TP_MAX_STUDY_MEGABYTES << 20)
        tp_reject_in(r, source->path, "the study is larger than the limit of %d MB", TP_MAX_STUDY_MEGABYTES);
    source->text = given->text ? TP_KEEP_TEXT(r, "%s", given->text)
                               : tp_read_text(r, source->path, TP_MAX_STUDY_MEGABYTES, source->path, "the study");
}

/* A later format may have other keys, so its number is looked at first. */
static void check_outline(tp_reader *r, tp_yaml root) {
    r->subject = "the study";
    if (root->kind != TP_YAML_MAP)
        tp_reject(r, root->origin,
                  "this is not a study, which is a map of keys that starts with 'tippe: 1'; "
                  "'tippe example' lists some to start from");
    tp_yaml format = tp_get(root, "tippe");
    if (format && tp_read_constant(r, format, (tp_expected){.key = "tippe"}) != FORMAT)
        tp_reject(r, format->origin,
                  "this program reads studies of format %d, not '%.20s'; write 'tippe: %d', or use "
                  "a newer version",
                  FORMAT, format->text, FORMAT);
    tp_read_fields(r, root, "the study", study_fields, NULL, NULL);
    if (!format) tp_reject(r, root->origin, "the key 'tippe' is missing; start the study with the line 'tippe: 1'");
    tp_yaml model = tp_get(root, "model"), analysis = tp_get(root, "analysis");
    if (model && !analysis)
        tp_reject(r, model->origin, "a 'model' needs an 'analysis', as in analysis: {type: penalty, duration: 1 s}");
    if (analysis && !model) tp_reject(r, analysis->origin, "an 'analysis' needs a 'model'; add one, or remove this");
}

static const char *read_title(tp_reader *r, tp_yaml node) {
    if (!node || node->kind == TP_YAML_EMPTY) return "";
    char *title = TP_KEEP_TEXT(r, "%s", tp_read_scalar(r, node, "title", "a text in quotes"));
    tp_make_printable(title);
    for (size_t end = strlen(title); end && title[end - 1] == ' '; end--) title[end - 1] = '\0';
    return title;
}

static void read_study(tp_reader *r, const tp_source *source) {
    keep_source(r, source);
    tp_yaml root = tp_parse_document(r, r->plan->source.text);
    check_outline(r, root);
    tp_yaml parameters = tp_get(root, "parameters"), sampling = tp_get(root, "sampling");
    tp_yaml analysis = tp_get(root, "analysis"), outputs = tp_get(root, "outputs");
    r->plan->title = read_title(r, tp_get(root, "title"));
    r->plan->design.origin = (parameters ? parameters : root)->origin;
    r->plan->analysis.origin = root->origin;
    tp_read_parameters(r, parameters, sampling, tp_get(root, "tables"));
    tp_read_tables(r);
    tp_read_sampling(r, sampling);
    tp_read_analysis(r, analysis);
    tp_read_model(r, tp_get(root, "model"), analysis);
    tp_finish_analysis(r, analysis);
    if (!outputs)
        tp_reject(r, root->origin, "the key 'outputs' is missing; add one, as in outputs: {top: {max: ball.y}}");
    tp_read_outputs(r, outputs);
    tp_read_goals(r, root);
    tp_read_series(r, tp_get(root, "series"));
    tp_watch_rates(r);
    tp_watch_tables(r);
}

static tp_status try_reading(tp_reader *r, const tp_source *source) {
    if (setjmp(r->escape)) return r->error.status;
    read_study(r, source);
    return tp_graph_status(r->graph, &r->error);
}

tp_status tp_plan_load(const tp_source *source, tp_plan **plan, tp_error *err) {
    *plan = NULL;
    owned_plan *owned = calloc(1, sizeof *owned);
    if (!owned) return tp_out_of_memory(err);
    owned->graph = tp_graph_create();
    tp_reader r = {.plan = &owned->plan, .graph = owned->graph, .kept = &owned->arena};
    tp_status status = owned->graph ? try_reading(&r, source) : tp_out_of_memory(&r.error);
    tp_close_document(&r);
    tp_arena_free(&r.scratch);
    if (status == TP_OK) {
        *plan = &owned->plan;
        return TP_OK;
    }
    tp_plan_destroy(&owned->plan);
    if (err) *err = r.error;
    return status;
}

bool tp_plan_takes_any_values(const tp_plan *plan, int64_t count) {
    const tp_analysis *analysis = &plan->analysis;
    tp_expr span = analysis->type == TP_ANALYSIS_ASSEMBLY ? analysis->step : analysis->duration;
    for (int i = 0; i < plan->model.n_shapes; i++)
        if (plan->model.shapes[i].meridian) return false;
    return !plan->source.table && (!plan->n_series || tp_is_constant(span)) &&
           (double)count * (double)plan->design.points <= TP_MAX_ROWS;
}

/* A turned shape, and a ball that meets one, take their form from a typical row. */
static bool have_same_form(const tp_shape *a, const tp_shape *b) {
    if (a->typical_radius != b->typical_radius) return false;
    if (!a->meridian) return true;
    if (a->meridian->count != b->meridian->count || a->meridian->digest != b->meridian->digest) return false;
    for (int i = 0; i < a->meridian->count; i++) {
        const tp_zone_form *f = &a->meridian->forms[i], *g = &b->meridian->forms[i];
        if (f->radius != g->radius || f->turning != g->turning) return false;
        for (int end = 0; end < 2; end++)
            if (f->end[end].x != g->end[end].x || f->end[end].y != g->end[end].y) return false;
    }
    return true;
}

bool tp_plan_compiles_alike(const tp_plan *plan, const tp_plan *other) {
    for (int i = 0; i < plan->model.n_shapes; i++)
        if (!have_same_form(&plan->model.shapes[i], &other->model.shapes[i])) return false;
    return plan->n_times == other->n_times;
}

void tp_plan_give(tp_plan *plan, const double *values, int64_t count) {
    tp_design *design = &plan->design;
    tp_source *source = &plan->source;
    tp_draw *draws = (tp_draw *)design->draws; /* the plan's own */
    for (int d = 0; d < design->n_draws; d++)
        for (int i = 0; i < source->n_given; i++)
            if (strcmp(plan->parameters[draws[d].parameter].name, source->given[i]) == 0)
                draws[d] = (tp_draw){draws[d].parameter, count, values + i * count};
    source->values = values;
    source->samples = design->samples = design->replicates = count;
    design->rows = design->points * count;
}

void tp_plan_destroy(tp_plan *plan) {
    if (!plan) return;
    owned_plan *owned = (owned_plan *)plan;
    if (owned->graph) tp_graph_destroy(owned->graph);
    tp_arena_free(&owned->arena);
    free(owned);
}
