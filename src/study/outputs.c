/* The section `outputs`. */
#include "study/conditions.h"
#include "study/definitions.h"
#include "study/fields.h"
#include "study/outside.h"
#include "study/sections.h"
#include "study/undefined.h"

/* An output has up to two watches of its condition, and two of the tables that it reads. */
enum { MOST_WATCHES = 4 };

/* In the order of tp_reducer. Without `when`, `value` holds a plain expression that has a unit, or is repeated. */
static const tp_field reducers[] = {{.key = "value"}, {.key = "final"}, {.key = "initial"},  {.key = "max"},
                                    {.key = "min"},   {.key = "mean"},  {.key = "rms"},      {.key = "integral"},
                                    {.key = "first"}, {.key = "count"}, {.key = "duration"}, {0}};
static const tp_field options[] = {
    {"from", TP_OPTIONAL, TP_NUMBER, offsetof(tp_output, from), "s", .range = TP_NOT_NEGATIVE},
    {"to", TP_OPTIONAL, TP_NUMBER, offsetof(tp_output, to), "s", .range = TP_NOT_NEGATIVE},
    {.key = "unit"},
    {.key = "when"},
    {"nth", TP_OPTIONAL, TP_NUMBER, offsetof(tp_output, nth), "1", .range = TP_POSITIVE},
    {.key = "last"},
    {0}};

static void choose_event(tp_reader *r, tp_yaml map, tp_output *output) {
    tp_yaml when = tp_get(map, "when"), nth = tp_get(map, "nth"), last = tp_get(map, "last");
    if (!when && (nth || last))
        TP_REJECT(r, (nth ? nth : last)->origin, "'%s' picks an event, as in {value: t, when: ball.vy > 0, %s}",
                  nth ? "nth" : "last", nth ? "nth: 3" : "last: true");
    if (!when) return;
    if (!tp_get(map, "value") || output->reducer != TP_REDUCE_NONE)
        TP_REJECT(r, when->origin, "'when' goes with 'value' and no reducer, as in {value: ball.x, when: ball.vy > 0}");
    bool is_last = tp_read_flag(r, last, "last");
    if (nth && is_last) TP_REJECT(r, last->origin, "it has both 'nth' and 'last'; remove one");
    if (nth)
        tp_demand(r, nth->origin, tp_eq(output->nth, tp_floor(output->nth)), output->nth, "nth must be a whole number");
    if (!nth && !is_last) output->nth = tp_constant(r->graph, 1);
    output->reducer = TP_REDUCE_EVENT;
}

/* Gives the expression that it reduces. */
static tp_yaml read_reducer(tp_reader *r, tp_yaml map, tp_output *output) {
    tp_read_fields(r, map, r->subject, reducers, options, output);
    tp_yaml found = NULL;
    for (int i = 0; reducers[i].key; i++) {
        tp_yaml node = tp_get(map, reducers[i].key);
        if (!node) continue;
        if (found)
            TP_REJECT(r, node->origin, "it has both '%s' and '%s'; an output is one number, so make two of it",
                      reducers[output->reducer].key, reducers[i].key);
        found = node;
        output->reducer = i;
    }
    choose_event(r, map, output);
    if (!found) TP_REJECT(r, map->origin, "it needs a reducer, as in {max: hit.force} or {final: ball.x}");
    if (output->reducer == TP_REDUCE_NONE && (output->from || output->to))
        TP_REJECT(r, map->origin, "'from' and 'to' need a reducer, such as 'max', in place of 'value'");
    if (output->from && output->to)
        tp_demand(r, map->origin, tp_le(output->from, output->to), NULL, "from must not be after to");
    return found;
}

static tp_dimension reduced_dimension(tp_reducer reducer, tp_dimension of_value) {
    switch (reducer) {
    case TP_REDUCE_INTEGRAL: return tp_dimension_product(of_value, tp_dimension_of("s"), 1);
    case TP_REDUCE_FIRST:
    case TP_REDUCE_DURATION: return tp_dimension_of("s");
    case TP_REDUCE_COUNT: return tp_dimension_of("1");
    default: return of_value;
    }
}

static void read_event(tp_reader *r, tp_yaml map, tp_output *output) {
    tp_yaml when = tp_get(map, "when"), nth = tp_get(map, "nth");
    tp_operand condition = tp_read_operand(r, when, "when", TP_SCOPE_RUN, NULL);
    output->when = tp_as_condition(r, when, "when", condition);
    tp_output time = *output;
    time.value = tp_input_node(r->graph, TP_INPUT_TIME, 0, TP_PER_STEP);
    output->watch = tp_watch_condition(r, condition.expr, output);
    if (output->watch && output->nth) tp_add_watch(r, time);
    tp_keep_output_within_tables(r, condition.expr, output, true);
    const char *which = nth ? TP_TEXT(r, ", time number %s", nth->text) : output->nth ? "" : ", the last time";
    output->description = TP_KEEP_TEXT(r, "%s when %s%s", tp_get(map, "value")->text, when->text, which);
}

static tp_operand read_reduced(tp_reader *r, tp_yaml map, tp_yaml node, tp_output *output) {
    bool is_event = output->reducer == TP_REDUCE_EVENT, is_condition = output->reducer >= TP_REDUCE_FIRST && !is_event;
    const char *key = is_event ? "when" : reducers[output->reducer].key;
    if (r->plan->analysis.type == TP_ANALYSIS_NONE)
        TP_REJECT(r, node->origin,
                  "'%s' reduces over time, which needs a 'model' and an 'analysis'; without them, "
                  "write a plain expression",
                  key);
    tp_operand x = tp_read_operand(r, node, is_event ? "value" : key, TP_SCOPE_RUN, NULL);
    output->value = is_condition ? tp_as_condition(r, node, key, x) : tp_nan_if_undefined(r, x.expr);
    if (is_condition) output->watch = tp_watch_condition(r, x.expr, output);
    output->description = TP_KEEP_TEXT(r, "%s of %s", key, node->text);
    if (is_event) read_event(r, map, output);
    tp_keep_output_within_tables(r, x.expr, output, output->reducer > TP_REDUCE_INITIAL && !is_event);
    return (tp_operand){tp_input_node(r->graph, TP_INPUT_REDUCED, (int)(output - r->plan->outputs), TP_PER_ROW),
                        reduced_dimension(output->reducer, x.dimension)};
}

static tp_operand read_output(tp_reader *r, tp_definition *definition) {
    tp_output *output = definition->context;
    tp_yaml node = definition->node->kind == TP_YAML_MAP ? read_reducer(r, definition->node, output) : definition->node;
    tp_operand result;
    if (output->reducer == TP_REDUCE_NONE) {
        result = tp_read_operand(r, node, output->name, TP_SCOPE_OUTPUTS, NULL);
        output->value = tp_nan_if_undefined(r, result.expr); /* other outputs build on it as it was parsed */
        output->description = TP_KEEP_TEXT(r, "%s", node->text);
        tp_keep_output_within_tables(r, result.expr, output, false);
    } else {
        result = read_reduced(r, definition->node, node, output);
    }
    result.dimension = tp_read_unit(r, definition->node, result.dimension);
    output->unit = tp_unit_label(r, result.dimension);
    return result;
}

void tp_read_outputs(tp_reader *r, tp_yaml section) {
    tp_entries entries = tp_read_entries(r, section, "outputs");
    if (!entries.count) tp_reject(r, section->origin, "'outputs' is empty; add one, as in height: {max: ball.y}");
    /* `stop`, the tables and each state may have a watch too. */
    tp_output *outputs = TP_KEEP(r, tp_output, (1 + MOST_WATCHES) * entries.count + 2 + r->plan->model.n_states);
    r->plan->outputs = r->outputs = outputs;
    r->plan->n_outputs = entries.count;
    for (int i = 0; i < entries.count; i++) {
        outputs[i] = (tp_output){.name = entries.at[i].name, .origin = entries.at[i].origin};
        tp_definition *definition = tp_define(r, &entries.at[i], TP_DEFINES_OUTPUT);
        definition->read = read_output;
        definition->context = &outputs[i];
    }
    for (int i = 0; i < entries.count; i++)
        tp_resolve(r, tp_names_find(&r->definitions, outputs[i].name), outputs[i].origin);
    tp_analysis *analysis = &r->plan->analysis;
    if (r->stop)
        analysis->stop_watch = tp_watch_condition(r, r->stop, &(tp_output){.name = "stop", .origin = analysis->origin});
}
