#include "store/attributes.h"

#include "base/utf8.h"
#include "expr/transform.h"
#include "store/layout.h"

#include <inttypes.h>
#include <string.h>

static void add(tp_attributes *list, tp_attribute attribute) {
    tp_attribute *longer = tp_arena_grow(list->arena, list->at, (size_t)list->count, sizeof attribute);
    if (!longer) return;
    list->at = longer;
    longer[list->count++] = attribute;
}

void tp_add_text_attribute(tp_attributes *list, const char *name, const char *text) {
    const char **kept = TP_TAKE(list->arena, const char *, 1);
    if (kept) *kept = text;
    add(list, (tp_attribute){name, .texts = kept});
}

void tp_add_number_attribute(tp_attributes *list, const char *name, uint64_t number) {
    uint64_t *kept = TP_TAKE(list->arena, uint64_t, 1);
    if (kept) *kept = number;
    add(list, (tp_attribute){name, .numbers = kept});
}

static void add_texts(tp_attributes *list, const char *name, int count, const char *const *texts) {
    if (count) add(list, (tp_attribute){name, count, .texts = texts});
}

/* The study as written, then the command line's overrides as comments. */
static const char *study_text(tp_arena *arena, const tp_source *source) {
    const char *overrides = "";
    for (int i = 0; overrides && i < source->n_settings; i++) {
        char *line = tp_arena_print(arena, "%s# --set %s\n", overrides, source->settings[i]);
        for (char *c = line ? line + strlen(overrides) : NULL; c && c[1]; c++)
            if (*c == '\n' || *c == '\r') *c = ' ';
        overrides = line;
    }
    for (int i = 0; overrides && i < source->n_given; i++)
        overrides = tp_arena_print(arena, "%s# given values of %s\n", overrides, source->given[i]);
    if (overrides && source->samples && !source->n_given)
        overrides = tp_arena_print(arena, "%s# --samples %" PRId64 "\n", overrides, source->samples);
    if (overrides && source->has_seed)
        overrides = tp_arena_print(arena, "%s# --seed %" PRIu64 "\n", overrides, source->seed);
    if (!overrides) return NULL;
    return *overrides ? tp_arena_print(arena, "%s\n# Run with:\n%s", source->text, overrides) : source->text;
}

typedef struct draw_count {
    const tp_plan *plan;
    int random;
    tp_expr last; /* that was visited */
} draw_count;

static void count_random_draws(void *context, tp_expr node) {
    draw_count *count = context;
    count->last = node;
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_DRAW) return;
    int parameter = count->plan->design.draws[node->input.index].parameter;
    count->random += count->plan->parameters[parameter].role == TP_ROLE_RANDOM;
}

static bool is_dependent(tp_attributes *list, const tp_plan *plan, const tp_parameter *parameter) {
    if (parameter->role != TP_ROLE_RANDOM) return false;
    draw_count count = {plan, 0, NULL};
    tp_visit(&parameter->value, 1, count_random_draws, &count);
    list->arena->failed |= count.last != parameter->value; /* without memory, a visit ends before its root */
    return count.random > 1;
}

static const char *find_dependent(tp_attributes *list, const tp_plan *plan) {
    for (int k = 0; k < plan->n_parameters; k++)
        if (is_dependent(list, plan, &plan->parameters[k])) return plan->parameters[k].name;
    return NULL;
}

static void add_stratified(tp_attributes *list, const tp_plan *plan) {
    const char **names = TP_TAKE(list->arena, const char *, plan->n_parameters);
    int count = 0;
    for (const tp_parameter *p = plan->parameters; names && p < plan->parameters + plan->n_parameters; p++)
        if (p->role == TP_ROLE_RANDOM && !is_dependent(list, plan, p)) names[count++] = p->name;
    add_texts(list, "tippe_stratified", count, names);
}

/* For each, the places of its two draws among the inputs, and 2^52 (1 + rho). */
static void add_correlations(tp_attributes *list, const tp_plan *plan) {
    const tp_design *design = &plan->design;
    uint64_t *places = TP_TAKE(list->arena, uint64_t, design->n_draws + 1);
    uint64_t *numbers = TP_TAKE(list->arena, uint64_t, 3 * design->n_correlations), *next = numbers;
    if (!places || !numbers || !design->n_correlations) return;
    for (int d = 0; d < design->n_draws; d++)
        places[d + 1] = places[d] + (plan->parameters[design->draws[d].parameter].role != TP_ROLE_SWEPT);
    for (const tp_correlation *c = design->correlations; c < design->correlations + design->n_correlations; c++) {
        *next++ = places[c->draw[0]];
        *next++ = places[c->draw[1]];
        *next++ = (uint64_t)((1 + c->value) * 0x1p52);
    }
    add(list, (tp_attribute){"tippe_correlations", 3 * design->n_correlations, .numbers = numbers});
}

/* What tp_read_layout reads. */
static void add_layout(tp_attributes *list, const tp_plan *plan) {
    static const char *const analyses[] = {[TP_ANALYSIS_PENALTY] = "penalty",
                                           [TP_ANALYSIS_TIMESTEP] = "timestep",
                                           [TP_ANALYSIS_FORCES] = "forces",
                                           [TP_ANALYSIS_ASSEMBLY] = "assembly",
                                           [TP_ANALYSIS_RIGID] = "rigid"};
    const tp_design *design = &plan->design;
    const char **sweeps = TP_TAKE(list->arena, const char *, design->n_draws);
    const char **inputs = TP_TAKE(list->arena, const char *, design->n_draws);
    uint64_t *counts = TP_TAKE(list->arena, uint64_t, design->n_draws);
    if (list->arena->failed) return;
    int n_sweeps = 0, n_inputs = 0;
    for (const tp_draw *draw = design->draws; draw < design->draws + design->n_draws; draw++) {
        const tp_parameter *parameter = &plan->parameters[draw->parameter];
        if (parameter->role == TP_ROLE_SWEPT)
            counts[n_sweeps] = (uint64_t)draw->n_levels, sweeps[n_sweeps++] = parameter->name;
        else
            inputs[n_inputs++] = parameter->name;
    }
    tp_add_text_attribute(list, "tippe_method", tp_method_name(design->method));
    add_texts(list, "tippe_sweeps", n_sweeps, sweeps);
    if (n_sweeps) add(list, (tp_attribute){"tippe_sweep_counts", n_sweeps, .numbers = counts});
    add_texts(list, "tippe_inputs", n_inputs, inputs);
    const char *dependent =
        design->method == TP_METHOD_SALTELLI || design->method == TP_METHOD_LHS ? find_dependent(list, plan) : NULL;
    if (dependent) tp_add_text_attribute(list, "tippe_dependent", dependent);
    if (dependent && design->method == TP_METHOD_LHS) add_stratified(list, plan), add_correlations(list, plan);
    if (plan->analysis.type == TP_ANALYSIS_NONE) return;
    tp_add_text_attribute(list, "tippe_analysis",
                          plan->analysis.is_static ? "equilibrium" : analyses[plan->analysis.type]);
    tp_add_number_attribute(list, "tippe_dimensions", (uint64_t)plan->model.dimensions);
}

void tp_add_study_attributes(tp_attributes *list, const tp_plan *plan, const tp_provenance *provenance) {
    const tp_source *source = &plan->source;
    if (*plan->title) tp_add_text_attribute(list, "title", plan->title);
    tp_add_text_attribute(list, "study", study_text(list->arena, source));
    tp_add_number_attribute(list, "seed", plan->design.seed);
    tp_add_text_attribute(list, "isa", provenance->isa);
    tp_add_text_attribute(list, "blas_core", provenance->blas_core);
    tp_add_number_attribute(list, "tippe_engine_version", (uint64_t)provenance->engine_version);
    /* A file's name may be any bytes, and readers refuse an attribute that is not UTF-8. */
    tp_add_text_attribute(list, "tippe_study_path",
                          tp_utf8_repair(tp_arena_print(list->arena, "%s", source->path ? source->path : "")));
    tp_add_number_attribute(list, "tippe_study_bytes", strlen(source->text));
    add_texts(list, "tippe_settings", source->n_settings, source->settings);
    add_texts(list, "tippe_given", source->n_given, source->given);
    /* Not a copy, since tp_plan_give changes it. */
    if (source->samples) add(list, (tp_attribute){"tippe_samples", .numbers = (const uint64_t *)&source->samples});
    add_layout(list, plan);
}
