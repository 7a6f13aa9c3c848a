#include "study/states.h"

#include "rigid/impulsive.h"
#include "study/conditions.h"
#include "study/model.h"
#include "study/outside.h"
#include "study/signals.h"
#include "study/undefined.h"

/* The context of a signal's definition. */
typedef struct reading {
    tp_scope scope;
    const char *user, *key; /* what first needed it in that scope */
} reading;

static tp_operand read_signal(tp_reader *r, tp_definition *definition) {
    static const tp_field fields[] = {{"value", .presence = TP_REQUIRED}, {.key = "unit"}, {0}};
    const reading *how = definition->context;
    tp_yaml node = definition->node;
    if (node->kind == TP_YAML_MAP) {
        tp_read_fields(r, node, "a signal", fields, NULL, NULL);
        node = tp_get(node, "value");
    }
    if (how->scope != TP_SCOPE_RUN) r->subject = TP_TEXT(r, "%.200s, by way of %s", how->user, r->subject);
    tp_operand x =
        tp_parse_operand(r, node, how->scope == TP_SCOPE_RUN ? definition->name : how->key, how->scope, NULL);
    x.dimension = tp_read_unit(r, definition->node, x.dimension);
    if (how->scope != TP_SCOPE_RUN && x.dimension.certainty) x.dimension.certainty = TP_INFERRED;
    return x;
}

tp_definition *tp_signal_in_scope(tp_reader *r, tp_definition *signal, tp_scope scope, const char *key) {
    reading *how = signal[scope].context;
    if (!how->user) *how = (reading){scope, r->subject, key};
    return &signal[scope];
}

/* Outputs and series may repeat these names, as in current: {final: current}. */
static tp_definition *declare(tp_reader *r, const tp_entry *entry, tp_definition_kind kind, int copies) {
    tp_check_name(r, entry);
    const tp_definition *earlier = tp_names_find(&r->definitions, entry->name);
    if (!earlier) earlier = tp_names_find(&r->own_names, entry->name);
    if (earlier)
        tp_reject(r, entry->origin,
                  "'%s' is also a name on line %d; parameters, signals and states need different names", entry->name,
                  earlier->origin.line);
    tp_definition *made = TP_SCRATCH(r, tp_definition, copies);
    for (int i = 0; i < copies; i++)
        made[i] = (tp_definition){entry->name, entry->origin,       entry->value,
                                  kind,        .read = read_signal, .context = TP_SCRATCH(r, reading, 1)};
    tp_remember(r, &r->own_names, entry->name, made);
    return made;
}

void tp_declare_own_names(tp_reader *r, tp_yaml model) {
    tp_entries signals = tp_read_entries(r, tp_get(model, "signals"), "signals");
    tp_entries states = tp_read_entries(r, tp_get(model, "states"), "states");
    if (states.count > TP_MAX_STATES)
        tp_reject(r, tp_get(model, "states")->origin, "there are %d states, and the limit is %d", states.count,
                  TP_MAX_STATES);
    r->plan->model.named = r->named = TP_KEEP(r, tp_named_signal, signals.count);
    r->plan->model.states = r->states = TP_KEEP(r, tp_own_state, states.count);
    r->plan->model.n_named = signals.count;
    r->plan->model.n_states = states.count;
    for (int i = 0; i < signals.count; i++)
        r->named[i].name = declare(r, &signals.at[i], TP_DEFINES_SIGNAL, TP_SCOPE_RUN + 1)->name;
    for (int i = 0; i < states.count; i++)
        r->states[i] =
            (tp_own_state){declare(r, &states.at[i], TP_DEFINES_STATE, 1)->name, .origin = states.at[i].origin};
}

/* The name that a replay or a session knows it by, since an output may have the bare one. */
static tp_expr list(tp_reader *r, const tp_definition *of, tp_dimension dimension, tp_quantity quantity, int item) {
    const char *name = TP_KEEP_TEXT(r, "model.%s", of->name);
    return tp_list_signal(r, (tp_signal){name, tp_unit_label(r, dimension), TP_OF_MODEL, item, quantity, 0});
}

void tp_list_states(tp_reader *r) {
    static const tp_field fields[] = {{"rate", .presence = TP_REQUIRED}, {.key = "initial"}, {.key = "unit"}, {0}};
    for (int i = 0; i < r->plan->model.n_states; i++) {
        tp_definition *state = tp_names_find(&r->own_names, r->states[i].name);
        r->subject = TP_TEXT(r, "state '%s'", state->name);
        if (state->node->kind == TP_YAML_TEXT)
            TP_REJECT(r, state->node->origin, "it needs a rate, as in {rate: %.60s, initial: 0}", state->node->text);
        tp_read_fields(r, state->node, "a state", fields, NULL, NULL);
        tp_yaml given = tp_get(state->node, "initial");
        tp_operand initial = {.expr = tp_constant(r->graph, 0)};
        if (given) initial = tp_read_operand(r, given, "initial", TP_SCOPE_ROW, NULL);
        tp_demand(r, state->origin, tp_is_finite(initial.expr), initial.expr, "initial must be finite");
        r->states[i].initial = initial.expr;
        tp_dimension dimension = tp_read_unit(r, state->node, initial.dimension);
        if (dimension.certainty) dimension.certainty = TP_INFERRED;
        dimension.written = 0;
        state->value = (tp_operand){list(r, state, dimension, TP_SIGNAL_STATE, i), dimension};
    }
}

static void read_rate(tp_reader *r, tp_own_state *own) {
    const tp_definition *state = tp_names_find(&r->own_names, own->name);
    tp_yaml node = tp_get(state->node, "rate");
    r->subject = TP_TEXT(r, "state '%s'", own->name);
    tp_operand rate = tp_read_operand(r, node, "rate", TP_SCOPE_RUN, NULL);
    tp_check_dimension(r, node, "rate", rate.dimension,
                       tp_dimension_product(state->value.dimension, tp_dimension_of("s"), -1));
    tp_keep_within_tables(r, node->origin, rate.expr);
    own->rate = tp_nan_if_undefined(r, rate.expr);
    if (own->rate->variation != TP_PER_STEP)
        tp_demand(r, node->origin, tp_is_finite(own->rate), own->rate, "rate must be finite");
}

void tp_read_rates_and_signals(tp_reader *r) {
    const tp_item *namesake = tp_names_find(&r->items, "model");
    if (namesake && r->own_names.count)
        tp_reject(r, namesake->origin, "a replay lists the states and signals under the name 'model'; rename this");
    for (int i = 0; i < r->plan->model.n_named; i++) {
        tp_definition *signal = tp_signal_in_scope(r, tp_names_find(&r->own_names, r->named[i].name), TP_SCOPE_RUN, "");
        tp_resolve(r, signal, signal->origin);
        r->named[i].value = tp_nan_outside_tables(r, signal->value.expr, tp_nan_if_undefined(r, signal->value.expr));
        list(r, signal, signal->value.dimension, TP_SIGNAL_NAMED, i);
    }
    for (int i = 0; i < r->plan->model.n_states; i++) read_rate(r, &r->states[i]);
}

/* In `timestep` a state has a value as far as the integral of its rate has. */
void tp_watch_rates(tp_reader *r) {
    for (int i = 0; r->plan->analysis.type == TP_ANALYSIS_TIMESTEP && i < r->plan->model.n_states; i++) {
        const tp_own_state *state = &r->states[i];
        tp_output sum = {.name = state->name,
                         .origin = state->origin,
                         .reducer = TP_REDUCE_INTEGRAL,
                         .value = state->rate,
                         .fails = TP_FAILS_IN_IMPACT,
                         .is_of_model = true};
        if (tp_impact_effect_on(r->plan, &sum, &r->scratch) != TP_IMPACT_HARMLESS) tp_add_watch(r, sum);
        if (r->scratch.failed) tp_reject_memory(r);
    }
}
