#include "study/values.h"

#include "expr/vector.h"
#include "study/definitions.h"
#include "study/lookups.h"
#include "study/outside.h"
#include "study/signals.h"
#include "study/states.h"
#include "study/text.h"
#include "study/typography.h"
#include "study/undefined.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A node's text with plain signs. */
typedef struct formula {
    tp_yaml node;
    const char *text;
    const int *offsets; /* of its bytes in the node's own text; NULL if it is that text */
} formula;

/* One expression, while it is being parsed. */
typedef struct lookup {
    tp_reader *r;
    formula formula;
    const char *key;
    tp_scope scope;
    const tp_counter *counters;
    tp_definition **waiting; /* the names in it that have no value yet */
    int n_waiting;
} lookup;

static tp_origin origin_within(formula f, const char *at) {
    tp_origin origin = f.node->origin;
    if (f.offsets) at = f.node->text + f.offsets[at - f.text];
    if (f.node->verbatim) origin.column += f.node->quoted + tp_count_characters(f.node->text, at);
    return origin;
}

static formula formula_of(tp_reader *r, tp_yaml node) {
    formula written = {node, node->text, NULL};
    size_t length = strlen(node->text);
    if (!tp_is_typeset(node->text, length)) return written;
    char *plain = TP_SCRATCH(r, char, TP_PLAIN_GROWTH *length + 1);
    int *offsets = TP_SCRATCH(r, int, TP_PLAIN_GROWTH *length + 1);
    if (!tp_make_plain(node->text, plain, offsets, &r->parser.error))
        TP_REJECT(r, origin_within(written, r->parser.error.at), "%s", r->parser.error.text);
    return (formula){node, plain, offsets};
}

const char *tp_plain_text(tp_reader *r, tp_yaml node) { return formula_of(r, node).text; }

static const char *what_scope_allows(const lookup *l) {
    static const char *const allowed[] = {
        [TP_SCOPE_ROW] = "it is fixed before the run, and may use only parameters",
        [TP_SCOPE_TIME] = "it may use only t and parameters",
        [TP_SCOPE_MOTION] = "it may use only t, parameters, and the bodies' positions and velocities, or the joints'",
        [TP_SCOPE_RUN] = "it may use only t, parameters and signals; combine outputs in a plain output",
        [TP_SCOPE_OUTPUTS] = "a plain output may use only parameters and other outputs"};
    return allowed[l->scope];
}

_Noreturn static void reject_out_of_scope(const lookup *l, const char *name, const char *at, bool changes) {
    const char *fix = changes && l->scope == TP_SCOPE_OUTPUTS
                          ? TP_TEXT(l->r, "; reduce it over time, as in {final: %s} or {max: %s}", name, name)
                          : "";
    if (!l->r->plan->source.text)
        fix = "; a result keeps no signals, so make it an output of the study and run that again";
    if (changes && l->scope == TP_SCOPE_MOTION)
        fix = ", and states. Any other signal could make an algebraic loop; let a state follow it, with a short lag";
    TP_REJECT(l->r, origin_within(l->formula, at), "'%s' cannot use '%s': %s%s", l->key, name, what_scope_allows(l),
              fix);
}

_Noreturn static void reject_unknown(const lookup *l, const char *name, const char *at) {
    tp_reader *r = l->r;
    tp_offer offer = {.guess.written = name};
    for (size_t i = 0; i < r->definitions.capacity; i++) {
        const tp_definition *known = r->definitions.slots[i].value;
        if (known && known != r->resolving && (known->kind == TP_DEFINES_PARAMETER || l->scope == TP_SCOPE_OUTPUTS))
            tp_offer_name(r, &offer, known->name);
    }
    for (size_t i = 0; l->scope > TP_SCOPE_ROW && l->scope < TP_SCOPE_OUTPUTS && i < r->own_names.capacity; i++)
        if (r->own_names.slots[i].name) tp_offer_name(r, &offer, r->own_names.slots[i].name);
    if (!r->plan->source.text) /* there is no study, only a result's columns */
        TP_REJECT(r, origin_within(l->formula, at), "unknown name '%s'%s", name,
                  tp_offer_text(r, &offer, "the result has"));
    const char *fix = tp_offer_text(r, &offer, "define it under 'parameters', or use one of");
    if (!*fix) fix = "; define it under 'parameters'";
    if (!offer.guess.best && tp_parse_unit(name, &(tp_conversion){0}, &(tp_complaint){0}))
        fix = TP_TEXT(r, "; a unit follows a number and has no spaces, as in 1 %s. Or define it under 'parameters'",
                      name);
    if (tp_names_find(&r->tables, name)) fix = TP_TEXT(r, "; a table needs an argument, as in %s(t)", name);
    if (!strcmp(name, "time")) fix = "; the time is 't'";
    if (tp_names_find(&r->items, name)) fix = TP_TEXT(r, "; name one of its signals, after '%s.'", name);
    TP_REJECT(r, origin_within(l->formula, at), "unknown name '%s'%s", name, fix);
}

static tp_operand find_changing(const lookup *l, const char *name, const char *at) {
    tp_reader *r = l->r;
    if (l->scope == TP_SCOPE_ROW || l->scope == TP_SCOPE_OUTPUTS) reject_out_of_scope(l, name, at, true);
    if (!strcmp(name, "t")) {
        tp_dimension time = tp_dimension_of("s");
        time.certainty = TP_INFERRED; /* `angle: t` is 1 rad/s, and no wrong unit */
        return (tp_operand){tp_input_node(r->graph, TP_INPUT_TIME, 0, TP_PER_STEP), time};
    }
    if (l->scope == TP_SCOPE_TIME) reject_out_of_scope(l, name, at, true);
    tp_expr input = tp_names_find(&r->signals, name);
    if (!input && l->scope == TP_SCOPE_MOTION && !tp_may_be_of_body(r, name)) reject_out_of_scope(l, name, at, true);
    if (!input) tp_reject_signal(r, origin_within(l->formula, at), name);
    const tp_signal *signal = &r->signal_list[input->input.index];
    if (l->scope == TP_SCOPE_MOTION && !tp_is_motion(signal)) reject_out_of_scope(l, name, at, true);
    tp_dimension dimension = tp_dimension_of(signal->unit);
    /* Likewise, a force of -ball.x is a spring of 1 N/m. */
    if (l->scope == TP_SCOPE_MOTION && dimension.certainty) dimension.certainty = TP_INFERRED;
    return (tp_operand){input, dimension};
}

/* Its value, or a stand-in until it is resolved. */
static tp_operand await(lookup *l, tp_definition *definition) {
    if (definition->value.expr) return definition->value;
    TP_APPEND(l->r, &l->r->scratch, tp_definition *, l->waiting, l->n_waiting, definition);
    return (tp_operand){.expr = tp_constant(l->r->graph, NAN)};
}

static tp_operand find_own(lookup *l, tp_definition *own, const char *at) {
    bool is_state = own->kind == TP_DEFINES_STATE;
    if (l->scope == TP_SCOPE_ROW || l->scope == TP_SCOPE_OUTPUTS || (is_state && l->scope == TP_SCOPE_TIME))
        reject_out_of_scope(l, own->name, at, true);
    return is_state ? own->value : await(l, tp_signal_in_scope(l->r, own, l->scope, l->key));
}

static tp_operand find_defined(lookup *l, const char *name, const char *at) {
    tp_definition *definition = tp_names_find(&l->r->definitions, name), *own = tp_names_find(&l->r->own_names, name);
    if (own && !(definition && l->scope == TP_SCOPE_OUTPUTS && definition != l->r->resolving))
        return find_own(l, own, at);
    if (!definition) reject_unknown(l, name, at);
    if (definition->kind == TP_DEFINES_SERIES ||
        (definition->kind == TP_DEFINES_OUTPUT && l->scope != TP_SCOPE_OUTPUTS))
        reject_out_of_scope(l, name, at, false);
    return await(l, definition);
}

static bool is_table(tp_parser *parser, const char *name) {
    const lookup *l = parser->parameters.context;
    return tp_names_find(&l->r->tables, name) != NULL;
}

static tp_operand look_up(tp_parser *parser, const char *name, const char *at, tp_operand argument) {
    lookup *l = parser->parameters.context;
    tp_definition *table = tp_names_find(&l->r->tables, name);
    return table->value.expr ? tp_call_table(l->r, table, argument, l->scope, at) : await(l, table);
}

static bool find(tp_parser *parser, const char *name, const char *at, tp_operand *found) {
    lookup *l = parser->parameters.context;
    const tp_counter *counter = l->counters;
    while (counter && strcmp(counter->name, name) != 0) counter = counter->outer;
    if (counter)
        *found = (tp_operand){.expr = counter->expr ? counter->expr : tp_constant(l->r->graph, counter->value)};
    else
        *found = !strcmp(name, "t") || strchr(name, '.') ? find_changing(l, name, at) : find_defined(l, name, at);
    return true;
}

static bool is_parameter(void *context, const char *name) {
    const lookup *l = context;
    const tp_definition *definition = tp_names_find(&l->r->definitions, name);
    return (definition && definition->kind == TP_DEFINES_PARAMETER) || tp_names_find(&l->r->own_names, name);
}

static bool is_name(void *context, const char *name) {
    const lookup *l = context;
    for (const tp_counter *counter = l->counters; counter; counter = counter->outer)
        if (!strcmp(counter->name, name)) return true;
    return l->scope == TP_SCOPE_OUTPUTS ? tp_names_find(&l->r->definitions, name) != NULL : is_parameter(context, name);
}

static tp_operand parse(lookup *l) {
    tp_reader *r = l->r;
    tp_operand result;
    r->parser = (tp_parser){.graph = r->graph,
                            .find = find,
                            .is_table = is_table,
                            .look_up = look_up,
                            .parameters = {is_parameter, l, is_name}};
    if (!tp_parse(&r->parser, l->formula.text, &result))
        TP_REJECT(r, origin_within(l->formula, r->parser.error.at), "%s", r->parser.error.text);
    return result;
}

const char *tp_read_scalar(tp_reader *r, tp_yaml node, const char *key, const char *wanted) {
    if (node->kind == TP_YAML_EMPTY) TP_REJECT(r, node->origin, "'%s' has no value; give it %s", key, wanted);
    if (node->kind != TP_YAML_TEXT)
        TP_REJECT(r, node->origin, "'%s' must be %s, not a %s", key, wanted,
                  node->kind == TP_YAML_MAP ? "map" : "list");
    return node->text;
}

/* Names that have no value yet get theirs between two parses, so that one parse never stands inside another. */
tp_operand tp_parse_operand(tp_reader *r, tp_yaml node, const char *key, tp_scope scope, const tp_counter *counters) {
    if (tp_get(node, "distribution") || tp_get(node, "values") || tp_get(node, "count"))
        TP_REJECT(r, node->origin, "'%s' cannot be drawn or swept here; do that under 'parameters', and name it here",
                  key);
    tp_read_scalar(r, node, key, "a number or an expression");
    lookup l = {.r = r, .formula = formula_of(r, node), .key = key, .scope = scope, .counters = counters};
    tp_operand result = parse(&l);
    for (int i = 0; i < l.n_waiting; i++) tp_resolve(r, l.waiting[i], node->origin);
    if (l.n_waiting) result = parse(&l);
    if (r->parser.doubt.at) tp_warn(r, origin_within(l.formula, r->parser.doubt.at), "%s", r->parser.doubt.text);
    r->parser.parameters.context = NULL;
    return result;
}

tp_operand tp_read_operand(tp_reader *r, tp_yaml node, const char *key, tp_scope scope, const tp_counter *counters) {
    tp_operand result = tp_parse_operand(r, node, key, scope, counters);
    if (scope == TP_SCOPE_RUN || scope == TP_SCOPE_OUTPUTS) return result;
    tp_expr parsed = result.expr;
    result.expr = tp_nan_if_undefined(r, parsed);
    if (scope == TP_SCOPE_ROW && parsed->variation == TP_PER_STEP)
        result.expr = tp_keep_outline_within_tables(r, node->origin, parsed, result.expr);
    else
        tp_keep_within_tables(r, node->origin, parsed);
    return result;
}

void tp_check_dimension(tp_reader *r, tp_yaml node, const char *key, tp_dimension found, tp_dimension wanted) {
    if (tp_dimensions_agree(found, wanted)) return;
    const char *is = tp_unit_label(r, found), *needs = tp_unit_label(r, wanted);
    needs = !strcmp(needs, "1") ? "a number without a unit" : TP_TEXT(r, "a value in %s", needs);
    if (tp_is_share(found))
        TP_REJECT(r, node->origin, "'%s' needs %s, but '%.60s' is a plain number; multiply it by what it is a share of",
                  key, needs, node->text);
    if (found.certainty == TP_STATED && wanted.certainty == TP_STATED)
        TP_REJECT(r, node->origin, "'%s' needs %s, but '%.60s' is in %s%s", key, needs, node->text, is,
                  !strcmp(is, "Hz") && wanted.power[TP_ANGLE] == 1 ? "; write rad/s or rpm" : "; check the unit");
    if (!tp_is_pure(found))
        tp_warn(r, node->origin, "'%s' needs %s, but '%.60s' seems to be in %s", key, needs, node->text, is);
}

static void demand_range(tp_reader *r, tp_origin at, tp_expr x, tp_expected expected) {
    tp_expr zero = tp_like(x, 0);
    const char *key = expected.key;
    switch (expected.range) {
    case TP_POSITIVE: tp_demand(r, at, tp_gt(x, zero), x, "%s must be positive", key); break;
    case TP_NOT_NEGATIVE: tp_demand(r, at, tp_ge(x, zero), x, "%s must not be negative", key); break;
    case TP_FRACTION:
        tp_demand(r, at, tp_and(tp_ge(x, zero), tp_le(x, tp_like(x, 1))), x, "%s must be from 0 to 1", key);
        return;
    case TP_FINITE: break;
    }
    tp_demand(r, at, tp_is_finite(x), x, "%s must be finite", key);
}

tp_expr tp_read_function(tp_reader *r, tp_yaml node, tp_expected expected, const tp_counter *variable) {
    tp_operand x = tp_read_operand(r, node, expected.key, expected.scope, variable);
    if (expected.unit && x.dimension.certainty)
        tp_check_dimension(r, node, expected.key, x.dimension, tp_dimension_of(expected.unit));
    if (x.expr->variation != TP_PER_STEP) demand_range(r, node->origin, x.expr, expected);
    return x.expr;
}

tp_expr tp_read_number(tp_reader *r, tp_yaml node, tp_expected expected) {
    return tp_read_function(r, node, expected, NULL);
}

double tp_read_constant(tp_reader *r, tp_yaml node, tp_expected expected) {
    tp_expr x = tp_read_number(r, node, expected);
    if (!tp_is_constant(x))
        TP_REJECT(r, node->origin, "'%s' must be the same in every row, but '%.60s' varies; use a constant",
                  expected.key, node->text);
    return x->value;
}

int64_t tp_read_whole(tp_reader *r, tp_yaml node, const char *key, double least, double most) {
    double value = tp_read_constant(r, node, (tp_expected){.key = key, .unit = "1"}), whole = round(value);
    if (fabs(value - whole) > 1e-9 || whole < least || whole > most)
        TP_REJECT(r, node->origin, "'%s' must be a whole number from %.0f to the limit of %.0f, but is %.12g", key,
                  least, most, value);
    return (int64_t)whole;
}

void tp_expect_list(tp_reader *r, tp_yaml node, const char *key, int count, const char *example) {
    if (node->kind != TP_YAML_LIST) TP_REJECT(r, node->origin, "'%s' must be a list, as in %s", key, example);
    if (!node->count) TP_REJECT(r, node->origin, "'%s' is empty; write it as %s", key, example);
    /* [1,2,3] is a list of three; [0,5, 0,7] and a list that is too long are suspect. */
    bool spaced = false;
    for (int i = 1; i < node->count; i++) spaced |= !node->items[i]->after_bare_comma;
    for (int i = 1; i < node->count && (count ? node->count > count && (spaced || count == 1) : spaced); i++)
        if (tp_split_by_comma(node->items[i - 1], node->items[i]))
            tp_reject_decimal_comma(r, node->items[i - 1], node->items[i]);
    if (count && node->count != count)
        TP_REJECT(r, node->origin, "'%s' needs %d items, as in %s, but has %d", key, count, example, node->count);
}

void tp_expect_map(tp_reader *r, tp_yaml node, const char *key) {
    if (node->kind == TP_YAML_MAP || node->kind == TP_YAML_EMPTY) return;
    const char *fix = node->kind == TP_YAML_LIST ? "not a list; remove the dashes or [ ], and name each entry"
                      : strchr(node->text, ':')  ? "and a key needs a space after its colon"
                                                 : "as in {key: value}";
    tp_reject(r, node->origin, "%s must be a map of keys and values, %s", key, fix);
}

tp_vec tp_read_vector(tp_reader *r, tp_yaml node, tp_expected expected) {
    int dimensions = r->plan->model.dimensions;
    tp_expect_list(r, node, expected.key, dimensions,
                   dimensions == 2 ? "[x, y] for a model of 2 dimensions" : "[x, y, z] for a model of 3 dimensions");
    tp_vec v = tp_vec_zero(r->graph);
    for (int i = 0; i < dimensions; i++) v.at[i] = tp_read_number(r, node->items[i], expected);
    return v;
}

void tp_normalise(tp_reader *r, tp_yaml node, const char *key, tp_expr *parts, int count) {
    tp_expr zero = tp_like(parts[0], 0), largest = zero, squares = zero;
    for (int i = 0; i < count; i++) largest = tp_max(largest, tp_abs(parts[i]));
    tp_demand(r, node->origin, tp_gt(largest, zero), NULL, "%s must not be zero, as it gives a direction", key);
    for (int i = 0; i < count; i++) {
        parts[i] = tp_div(parts[i], largest); /* so that no square overflows or vanishes */
        squares = tp_add(squares, tp_square(parts[i]));
    }
    for (int i = 0; i < count; i++) parts[i] = tp_div(parts[i], tp_sqrt(squares));
}

int tp_read_word(tp_reader *r, tp_yaml node, const char *key, const char *const *words) {
    const char *text = tp_read_scalar(r, node, key, "a word");
    for (int i = 0; words[i]; i++)
        if (!strcmp(text, words[i])) return i;
    tp_offer offer = {.guess.written = text};
    for (int i = 0; words[i]; i++) tp_offer_name(r, &offer, words[i]);
    TP_REJECT(r, node->origin, "unknown %s '%.60s'%s", key, text, tp_offer_text(r, &offer, "it is one of"));
}

bool tp_read_flag(tp_reader *r, tp_yaml node, const char *key) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    if (!node) return false;
    const char *text = tp_read_scalar(r, node, key, "true or false");
    for (int i = 0; i < TP_COUNT(words); i++)
        if (!strcasecmp(text, words[i])) return i % 2;
    TP_REJECT(r, node->origin, "'%s' must be true or false, not '%.40s'", key, text);
}
