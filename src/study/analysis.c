/* The section `analysis`. */
#include "geometry/shapes/shape.h"
#include "study/conditions.h"
#include "study/fields.h"
#include "study/outside.h"
#include "study/sections.h"

#include <string.h>

#define AT(member) offsetof(tp_analysis, member)
#define DURATION                                                                                                       \
    { "duration", TP_REQUIRED, TP_NUMBER, AT(duration), "s", .range = TP_NOT_NEGATIVE }
#define STEP                                                                                                           \
    { "step", TP_REQUIRED, TP_NUMBER, AT(step), "s", .range = TP_POSITIVE }
#define START                                                                                                          \
    { .key = "start" }
#define MAX_STEP                                                                                                       \
    { "max_step", TP_OPTIONAL, TP_NUMBER, AT(max_step), "s", .range = TP_POSITIVE }
#define MAX_STEPS                                                                                                      \
    { "max_steps", TP_OPTIONAL, TP_NUMBER, AT(max_steps), "1", .range = TP_POSITIVE }
#define GAP_TOLERANCE                                                                                                  \
    { "gap_tolerance", TP_OPTIONAL, TP_NUMBER, AT(gap_tolerance), "m", .range = TP_NOT_NEGATIVE }

static const tp_field common_fields[] = {
    {.key = "type"}, {"tolerance", TP_DEFAULTED, TP_NUMBER, AT(tolerance), "1", TP_POSITIVE, .fallback = 1e-8}, {0}};
static const tp_field rigid_fields[] = {DURATION, START, MAX_STEP, MAX_STEPS, {.key = "on_jam"}, {.key = "stop"}, {0}};

static const tp_field penalty_fields[] = {DURATION,        START, {.key = "integrator"}, MAX_STEP, MAX_STEPS,
                                          {.key = "stop"}, {0}};
static const tp_field timestep_fields[] = {
    DURATION,        START,         STEP, {.key = "scheme"}, {.key = "facets"}, {.key = "on_jam"},
    {.key = "stop"}, GAP_TOLERANCE, {0}};
static const tp_field forces_fields[] = {GAP_TOLERANCE, {0}};
static const tp_field assembly_fields[] = {
    STEP, {"close", .presence = TP_REQUIRED}, {.key = "fingers"}, GAP_TOLERANCE, {0}};

/* The index of a key's word; the first if the key is left out. */
static int choice_of(tp_reader *r, tp_yaml map, const char *key, const char *const *words) {
    return tp_get(map, key) ? tp_read_word(r, tp_get(map, key), key, words) : 0;
}

static void finish_penalty(tp_reader *r, tp_yaml map, void *target) {
    tp_analysis *analysis = target;
    analysis->integrator = choice_of(r, map, "integrator", (const char *[]){"auto", "explicit", "implicit", NULL});
}

static void finish_equilibrium(tp_reader *r, tp_yaml map, void *target) {
    (void)r, (void)map;
    tp_analysis *analysis = target;
    analysis->is_static = analysis->starts_at_rest = true;
    analysis->integrator = TP_INTEGRATOR_EXPLICIT;
}

static void read_on_jam(tp_reader *r, tp_yaml map, void *target) {
    tp_analysis *analysis = target;
    analysis->stop_on_jam = choice_of(r, map, "on_jam", (const char *[]){"fail", "stop", NULL});
}

static void finish_timestep(tp_reader *r, tp_yaml map, void *target) {
    tp_analysis *analysis = target;
    analysis->scheme = choice_of(r, map, "scheme", (const char *[]){"stewart-trinkle", "moreau", NULL});
    read_on_jam(r, map, target);
    tp_yaml facets = tp_get(map, "facets");
    if (facets) analysis->facets = (int)tp_read_whole(r, facets, "facets", 3, TP_MAX_FACETS);
    tp_demand(r, tp_get(map, "step")->origin, tp_le(analysis->duration, tp_scale(TP_MAX_TIME_STEPS, analysis->step)),
              NULL, "duration / step must not pass the limit of %g steps", TP_MAX_TIME_STEPS);
}

static const tp_kind analyses[] = {
    {"penalty", TP_ANALYSIS_PENALTY, .fields = penalty_fields, .finish = finish_penalty},
    {"timestep", TP_ANALYSIS_TIMESTEP, .fields = timestep_fields, .finish = finish_timestep},
    {"rigid", TP_ANALYSIS_RIGID, .fields = rigid_fields, .finish = read_on_jam},
    {"forces", TP_ANALYSIS_FORCES, .fields = forces_fields},
    {"assembly", TP_ANALYSIS_ASSEMBLY, .fields = assembly_fields},
    {"equilibrium", TP_ANALYSIS_PENALTY, .finish = finish_equilibrium},
    {0}};

static void refuse_keys_of_others(tp_reader *r, tp_yaml map, const tp_kind *chosen) {
    for (int i = 0; i < map->count; i++) {
        tp_yaml key = tp_key_at(map, i);
        if (tp_find_field(chosen->fields, key->text)) continue;
        if (chosen->code == TP_ANALYSIS_RIGID && !strcmp(key->text, "step"))
            tp_reject(r, key->origin,
                      "the analysis 'rigid' chooses its own steps; leave 'step' out, and set "
                      "'tolerance' if the default of 1e-8 does not suit");
        const char *owners = NULL;
        for (const tp_kind *other = analyses; other->name; other++)
            if (tp_find_field(other->fields, key->text))
                owners = owners ? TP_TEXT(r, "%s' or '%s", owners, other->name) : other->name;
        if (owners)
            tp_reject(r, key->origin, "the analysis '%s' has no key '%s'; remove it, or use the analysis '%s'",
                      chosen->name, key->text, owners);
    }
}

void tp_read_analysis(tp_reader *r, tp_yaml map) {
    tp_analysis *analysis = &r->plan->analysis;
    analysis->duration = analysis->step = tp_constant(r->graph, 0);
    analysis->tolerance = tp_constant(r->graph, 1e-8);
    analysis->gap_tolerance = tp_constant(r->graph, 1e-9);
    if (!map) return;
    r->subject = "analysis";
    const tp_kind *kind = tp_read_kind(r, map, analyses);
    analysis->type = kind->code;
    analysis->origin = map->origin;
    refuse_keys_of_others(r, map, kind);
    tp_read_fields(r, map, TP_TEXT(r, "the analysis '%s'", kind->name), common_fields, kind->fields, analysis);
    tp_yaml tolerance = tp_get(map, "tolerance");
    if (tolerance)
        tp_demand(r, tolerance->origin, tp_lt(analysis->tolerance, tp_constant(r->graph, 1)), analysis->tolerance,
                  "tolerance is relative, and must be below 1");
    analysis->starts_at_rest = choice_of(r, map, "start", (const char *[]){"given", "equilibrium", NULL});
    if (kind->finish) kind->finish(r, map, analysis);
}

void tp_finish_analysis(tp_reader *r, tp_yaml map) {
    tp_analysis *analysis = &r->plan->analysis;
    tp_yaml stop = tp_get(map, "stop");
    r->subject = "analysis";
    if (stop) {
        tp_operand condition = tp_read_operand(r, stop, "stop", TP_SCOPE_RUN, NULL);
        analysis->stop = tp_as_condition(r, stop, "stop", condition);
        r->stop = condition.expr;
        tp_keep_within_tables(r, stop->origin, condition.expr);
    }
    if (analysis->facets && r->plan->model.dimensions == 2) {
        tp_note_unused(r, tp_get(map, "facets")->origin, "facets", "friction in a plane is exact without it");
        analysis->facets = 0;
    }
}
