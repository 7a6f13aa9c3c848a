/* The section `parameters`, with what --set, a design table and a caller's arrays put in their place. */
#include "study/parameters.h"

#include "study/fields.h"
#include "study/sections.h"

#include <math.h>
#include <string.h>

static const tp_field plain_fields[] = {{"value", .presence = TP_REQUIRED}, {.key = "unit"}, {0}};

static bool is_swept(tp_yaml node) {
    return tp_get(node, "values") || tp_get(node, "from") || tp_get(node, "to") || tp_get(node, "count");
}

static bool refuse_names(tp_parser *parser, const char *name, const char *at, tp_operand *found) {
    (void)found;
    return tp_complain(&parser->error, at, "%s", name);
}

static bool names_nothing(void *context, const char *name) {
    (void)context, (void)name;
    return false;
}

tp_operand tp_written_value(tp_reader *r, const tp_definition *parameter) {
    static const char *const keys[] = {"value", "mean", "mode", "max", "to", "values", "scale"};
    tp_yaml node = NULL;
    for (int i = 0; !node && i < TP_COUNT(keys); i++) node = tp_get(parameter->node, keys[i]);
    if (!node) node = parameter->node;
    if (node->kind == TP_YAML_LIST && node->count) node = node->items[node->count - 1];
    tp_operand value;
    const char *text = tp_plain_text(r, node);
    r->parser = (tp_parser){.graph = r->graph, .find = refuse_names, .parameters.is_parameter = names_nothing};
    if (!tp_parse(&r->parser, text, &value)) value = (tp_operand){.expr = tp_constant(r->graph, NAN)};
    value.dimension = tp_read_unit(r, parameter->node, value.dimension);
    return value;
}

static tp_operand read_expression(tp_reader *r, tp_yaml node, tp_parameter_source *source) {
    tp_operand value = tp_read_operand(r, node, "value", TP_SCOPE_ROW, NULL);
    if (tp_is_constant(value.expr))
        tp_demand(r, node->origin, tp_is_finite(value.expr), value.expr, "it must be finite");
    source->description = TP_KEEP_TEXT(r, "%s", node->text);
    return value;
}

static tp_operand read_setting(tp_reader *r, const tp_definition *definition, tp_parameter_source *source) {
    tp_operand value = read_expression(r, source->setting, source);
    tp_dimension written = tp_written_value(r, definition).dimension;
    tp_check_dimension(r, source->setting, definition->name, value.dimension, written);
    if (!value.dimension.certainty) value.dimension = written;
    return value;
}

static tp_operand read_column(tp_reader *r, const tp_definition *definition, tp_parameter_source *source) {
    r->draws[source->draw].levels = source->column;
    r->draws[source->draw].n_levels = r->plan->design.samples;
    source->description = source->is_given ? "given" : "from the table";
    tp_dimension dimension = source->column_dimension;
    return (tp_operand){tp_input_node(r->graph, TP_INPUT_DRAW, source->draw, TP_PER_ROW),
                        dimension.certainty ? dimension : tp_written_value(r, definition).dimension};
}

/* A map that is none of the forms: it has a misspelt key, or lacks one. */
_Noreturn static void reject_form(tp_reader *r, tp_yaml map) {
    static const char *const keys[] = {"value", "values", "distribution", "from"};
    for (int i = 0; i < map->count; i++) {
        tp_guess guess = {.written = tp_key_at(map, i)->text};
        for (int k = 0; k < TP_COUNT(keys); k++) tp_consider(&guess, keys[k]);
        if (guess.best)
            TP_REJECT(r, tp_key_at(map, i)->origin, "unknown key '%s'; did you mean '%s'?", guess.written, guess.best);
    }
    TP_REJECT(r, map->origin,
              "it needs 'value', 'values', 'from' or 'distribution', as in "
              "{distribution: normal, mean: 10 mm, sd: 0.1 mm}");
}

static tp_operand read_written(tp_reader *r, tp_yaml node, tp_parameter_source *source) {
    if (source->role == TP_ROLE_RANDOM) return tp_read_distribution(r, node, source);
    if (source->role == TP_ROLE_SWEPT) return tp_read_sweep(r, node, source);
    if (node->kind == TP_YAML_LIST)
        TP_REJECT(r, node->origin, "a parameter is one number; to sweep it, write {values: [a, b, c]}");
    if (node->kind != TP_YAML_MAP) return read_expression(r, node, source);
    if (!tp_get(node, "value")) reject_form(r, node);
    tp_read_fields(r, node, "a constant or derived parameter", plain_fields, NULL, NULL);
    return read_expression(r, tp_get(node, "value"), source);
}

static tp_operand read_parameter(tp_reader *r, tp_definition *definition) {
    tp_parameter_source *source = definition->context;
    if (source->role != TP_ROLE_DERIVED && !r->rows_laid_out)
        TP_REJECT(r, definition->origin, "'repeat' uses it, so it must be the same in every row; make it a constant");
    if (source->setting) return read_setting(r, definition, source);
    if (source->column) return read_column(r, definition, source);
    tp_operand value = read_written(r, definition->node, source);
    value.dimension = tp_read_unit(r, definition->node, value.dimension);
    return value;
}

/* The expressions of --set, by name. The last for a name counts. */
static tp_names read_settings(tp_reader *r) {
    const tp_source *given = &r->plan->source;
    tp_names settings = {0};
    for (int i = 0; i < given->n_settings; i++) {
        const char *text = given->settings[i] + strspn(given->settings[i], " "), *equals = strchr(text, '=');
        if (!equals || equals == text)
            tp_reject(r, tp_setting_origin(i), "write NAME=EXPRESSION, as in --set 'R=10 mm'");
        int length = (int)(equals - text);
        while (text[length - 1] == ' ') length--;
        tp_yaml_node *node = TP_SCRATCH(r, tp_yaml_node, 1);
        *node = (tp_yaml_node){.kind = TP_YAML_TEXT, .origin = tp_setting_origin(i), .text = equals + 1};
        tp_remember(r, &settings, TP_TEXT(r, "%.*s", length, text), node);
    }
    return settings;
}

static void check_name(tp_reader *r, tp_origin at, const char *name, tp_entries entries) {
    if (tp_names_find(&r->definitions, name)) return;
    tp_offer offer = {.guess.written = name};
    for (int k = 0; k < entries.count; k++) tp_offer_name(r, &offer, entries.at[k].name);
    tp_reject(r, at, "%s has no parameter '%.60s'%s", r->plan->source.path, name,
              tp_offer_text(r, &offer, "its parameters are"));
}

static void check_settings(tp_reader *r, const tp_names *settings, tp_entries entries) {
    for (size_t i = 0; i < settings->capacity; i++) {
        const tp_named *setting = &settings->slots[i];
        if (setting->name) check_name(r, ((tp_yaml)setting->value)->origin, setting->name, entries);
    }
}

/* The caller's values replace what is written, what --set says, and a table's column. */
static void take_given(tp_reader *r, tp_entries entries) {
    const tp_source *given = &r->plan->source;
    for (int i = 0; i < given->n_given; i++) {
        check_name(r, r->plan->design.origin, given->given[i], entries);
        const tp_definition *definition = tp_names_find(&r->definitions, given->given[i]);
        tp_parameter_source *source = definition->context;
        if (source->is_given) tp_reject(r, definition->origin, "parameter '%s' is given twice", definition->name);
        if (definition->value.expr)
            tp_reject(r, definition->origin,
                      "'repeat' uses parameter '%s', so it must be the same in every row; set it", definition->name);
        *source = (tp_parameter_source){
            .role = TP_ROLE_TABLE, .draw = -1, .column = given->values + i * given->samples, .is_given = true};
    }
}

/* They make a design table. The study's own, if any, goes on beside them line by line. */
static void lay_out_given(tp_reader *r, tp_entries entries) {
    tp_design *design = &r->plan->design;
    int64_t count = r->plan->source.samples;
    for (int i = 0; i < entries.count; i++) {
        const tp_definition *definition = tp_names_find(&r->definitions, entries.at[i].name);
        const tp_parameter_source *source = definition->context;
        if (source->column && !source->is_given && count > design->samples)
            tp_reject(r, design->origin, "%lld values are given, but the table has %lld for '%s'; give it values too",
                      (long long)count, (long long)design->samples, definition->name);
    }
    design->method = TP_METHOD_TABLE;
    design->samples = count;
}

static void define(tp_reader *r, const tp_entry *entry, const tp_names *settings) {
    tp_parameter_source *source = TP_SCRATCH(r, tp_parameter_source, 1);
    *source =
        (tp_parameter_source){.role = TP_ROLE_DERIVED, .draw = -1, .setting = tp_names_find(settings, entry->name)};
    if (!source->setting && is_swept(entry->value)) source->role = TP_ROLE_SWEPT;
    if (!source->setting && tp_get(entry->value, "distribution")) source->role = TP_ROLE_RANDOM;
    tp_definition *definition = tp_define(r, entry, TP_DEFINES_PARAMETER);
    definition->read = read_parameter;
    definition->context = source;
}

/* Those without `repeat` come first, since they may give the others' counts. */
static tp_entries define_all(tp_reader *r, tp_yaml section) {
    tp_names settings = read_settings(r);
    for (int i = 0; section && section->kind == TP_YAML_MAP && i < section->count; i++) {
        tp_yaml key = tp_key_at(section, i), value = tp_value_at(section, i);
        if (!tp_get(value, "repeat")) define(r, &(tp_entry){key->text, key->origin, value}, &settings);
    }
    tp_entries entries = tp_read_entries(r, section, "parameters");
    for (int i = 0; i < entries.count; i++)
        if (!tp_names_find(&r->definitions, entries.at[i].name)) define(r, &entries.at[i], &settings);
    check_settings(r, &settings, entries);
    return entries;
}

static void number_draws(tp_reader *r, tp_entries entries) {
    tp_design *design = &r->plan->design;
    design->draws = r->draws = TP_KEEP(r, tp_draw, entries.count);
    for (int i = 0; i < entries.count; i++) {
        const tp_definition *definition = tp_names_find(&r->definitions, entries.at[i].name);
        tp_parameter_source *source = definition->context;
        if (source->role == TP_ROLE_DERIVED) continue;
        source->draw = design->n_draws++;
        r->draws[source->draw].parameter = i;
    }
    r->rows_laid_out = true;
}

void tp_read_parameters(tp_reader *r, tp_yaml section, tp_yaml sampling, tp_yaml tables) {
    tp_entries entries = define_all(r, section);
    take_given(r, entries);
    tp_declare_tables(r, tables);
    tp_yaml table = tp_read_method(r, sampling);
    if (table) tp_read_table(r, table);
    if (r->plan->source.n_given) lay_out_given(r, entries);
    number_draws(r, entries);
    tp_parameter *parameters = TP_KEEP(r, tp_parameter, entries.count);
    for (int i = 0; i < entries.count; i++) {
        tp_definition *definition = tp_names_find(&r->definitions, entries.at[i].name);
        const tp_parameter_source *source = definition->context;
        tp_resolve(r, definition, definition->origin);
        bool constant = source->role == TP_ROLE_DERIVED && tp_is_constant(definition->value.expr);
        parameters[i] = (tp_parameter){.name = entries.at[i].name,
                                       .unit = tp_unit_label(r, definition->value.dimension),
                                       .description = source->description,
                                       .role = constant ? TP_ROLE_CONSTANT : source->role,
                                       .value = definition->value.expr};
        r->plan->n_varying += !constant;
    }
    r->plan->parameters = parameters;
    r->plan->n_parameters = entries.count;
}
