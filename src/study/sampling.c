/* The section `sampling`: how many rows there are, and how they are drawn. */
#include "study/fields.h"
#include "study/goals.h"
#include "study/parameters.h"
#include "study/sections.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SAMPLES = 1000 };

tp_yaml tp_read_method(tp_reader *r, tp_yaml sampling) {
    static const tp_field fields[] = {{.key = "method"},    {.key = "samples"},      {.key = "seed"},
                                      {.key = "file"},      {.key = "correlations"}, {.key = "event"},
                                      {.key = "precision"}, {.key = "until"},        {0}};
    static const char *const methods[] = {"random", "lhs", "sobol", "saltelli", "table", "rare", NULL};
    tp_design *design = &r->plan->design;
    if (!sampling) return NULL;
    r->subject = "sampling";
    tp_read_fields(r, sampling, "'sampling'", fields, NULL, NULL);
    tp_yaml method = tp_get(sampling, "method"), file = tp_get(sampling, "file");
    design->origin = sampling->origin;
    if (method) design->method = tp_read_word(r, method, "method", methods);
    if (file && design->method != TP_METHOD_TABLE) TP_REJECT(r, file->origin, "'file' needs 'method: table'");
    if (!file && design->method == TP_METHOD_TABLE)
        TP_REJECT(r, sampling->origin, "'method: table' needs a 'file', as in file: design.csv");
    return file;
}

/* Digits alone are read exactly, as a double does not hold every seed. */
static uint64_t read_seed(tp_reader *r, tp_yaml node) {
    if (*node->text && !node->text[strspn(node->text, "0123456789")]) {
        errno = 0;
        uint64_t seed = strtoull(node->text, NULL, 10);
        if (errno) TP_REJECT(r, node->origin, "'seed' must be below 2^64");
        return seed;
    }
    return (uint64_t)tp_read_whole(r, node, "seed", 0, 0x1p53);
}

static const tp_parameter_source *read_correlated(tp_reader *r, tp_yaml node) {
    const char *name = tp_read_scalar(r, node, "correlations", "a random parameter's name");
    const tp_definition *definition = tp_names_find(&r->definitions, name);
    if (!definition) {
        tp_offer offer = {.guess.written = name};
        for (int i = 0; i < r->plan->n_parameters; i++)
            if (r->plan->parameters[i].role == TP_ROLE_RANDOM) tp_offer_name(r, &offer, r->plan->parameters[i].name);
        TP_REJECT(r, node->origin, "unknown parameter '%.60s'%s", name,
                  tp_offer_text(r, &offer, "the random ones are"));
    }
    const tp_parameter_source *source = definition->context;
    if (!source->setting && source->role != TP_ROLE_TABLE && source->role != TP_ROLE_RANDOM)
        TP_REJECT(r, node->origin, "'%s' is not random, so it cannot be correlated; give it a distribution", name);
    return source;
}

/* A pair is left out if --set has made one of them constant, or if neither is drawn. */
static void read_correlations(tp_reader *r, tp_yaml list) {
    if (!list || (!list->count && list->kind != TP_YAML_TEXT)) return;
    tp_expect_list(r, list, "correlations", 0, "[[a, b, 0.8]]");
    tp_correlation *correlations = TP_KEEP(r, tp_correlation, list->count);
    r->plan->design.correlations = correlations;
    for (int i = 0; i < list->count; i++) {
        tp_yaml item = list->items[i];
        if (item->kind != TP_YAML_LIST)
            TP_REJECT(r, item->origin, "'correlations' is a list of lists, as in [[a, b, 0.8]]");
        tp_expect_list(r, item, "a correlation", 3, "[a, b, 0.8]");
        tp_correlation pair = {.origin = item->origin};
        const tp_parameter_source *sides[2];
        for (int side = 0; side < 2; side++)
            pair.draw[side] = (sides[side] = read_correlated(r, item->items[side]))->draw;
        pair.value = tp_read_constant(r, item->items[2], (tp_expected){"correlation", .unit = "1"});
        for (int side = 0; side < 2; side++)
            if (sides[side]->role == TP_ROLE_TABLE && sides[!side]->role == TP_ROLE_RANDOM && pair.value != 0)
                TP_REJECT(r, item->origin,
                          "'%s' %s, so '%s' cannot be drawn in correlation with it; give values for both, or remove "
                          "the correlation",
                          item->items[side]->text, sides[side]->is_given ? "is given values" : "comes from the table",
                          item->items[!side]->text);
        if (sides[0]->role == TP_ROLE_RANDOM && sides[1]->role == TP_ROLE_RANDOM)
            correlations[r->plan->design.n_correlations++] = pair;
    }
}

/* A table has set the samples already, and fewer may be asked for. */
static void choose_samples(tp_reader *r, tp_yaml node, int n_random, int64_t cap) {
    tp_design *design = &r->plan->design;
    int64_t asked = node ? tp_read_whole(r, node, "samples", 1, TP_MAX_ROWS) : 0;
    tp_origin at = node ? node->origin : design->origin;
    if (r->plan->source.samples > 0) asked = r->plan->source.samples;
    if (r->plan->source.reached > 0) asked = r->plan->source.reached;
    if (design->method != TP_METHOD_TABLE) {
        design->samples = asked ? asked : !n_random ? 1 : cap ? cap : DEFAULT_SAMPLES;
        if (asked > 1 && !n_random)
            tp_warn(r, at, "no parameter is random, so all %" PRId64 " samples are alike", asked);
        return;
    }
    if (asked > design->samples)
        TP_REJECT(r, at, "%" PRId64 " samples are asked for, but the table has %" PRId64 " rows; leave 'samples' out",
                  asked, design->samples);
    if (!asked || asked == design->samples) return;
    if (!r->plan->source.reached)
        tp_warn(r, at, "only the first %" PRId64 " of the table's %" PRId64 " rows are run", asked, design->samples);
    design->samples = asked;
}

void tp_read_sampling(tp_reader *r, tp_yaml sampling) {
    tp_plan *plan = r->plan;
    tp_design *design = &plan->design;
    r->subject = "sampling";
    double points = 1;
    int n_random = 0;
    for (const tp_draw *draw = design->draws; draw < design->draws + design->n_draws; draw++) {
        tp_role role = plan->parameters[draw->parameter].role;
        if (role == TP_ROLE_SWEPT) points *= (double)draw->n_levels;
        n_random += role == TP_ROLE_RANDOM;
    }
    choose_samples(r, tp_get(sampling, "samples"), n_random, tp_default_cap(r, sampling, n_random));
    if (tp_get(sampling, "seed")) design->seed = read_seed(r, tp_get(sampling, "seed"));
    if (plan->source.has_seed) design->seed = plan->source.seed;
    read_correlations(r, tp_get(sampling, "correlations"));

    double replicates = (double)design->samples * (design->method == TP_METHOD_SALTELLI ? n_random + 2 : 1);
    if (points * replicates > TP_MAX_ROWS)
        tp_reject(r, design->origin,
                  "%.6g sweep points of %.6g replicates each pass the limit of %.0f rows; use fewer samples or values",
                  points, replicates, TP_MAX_ROWS);
    design->points = (int64_t)points;
    design->replicates = (int64_t)replicates;
    design->rows = design->points * design->replicates;
}
