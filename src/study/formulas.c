#include "study/formulas.h"

#include "study/definitions.h"
#include "study/undefined.h"
#include "study/values.h"

#include <string.h>

static void define_stored(tp_reader *r, const tp_stored_name *stored, int index) {
    tp_definition *definition = TP_SCRATCH(r, tp_definition, 1);
    *definition = (tp_definition){stored->name, .kind = stored->is_constant ? TP_DEFINES_PARAMETER : TP_DEFINES_OUTPUT};
    definition->value.expr = stored->is_constant ? tp_constant(r->graph, stored->value)
                                                 : tp_input_node(r->graph, TP_INPUT_REDUCED, index, TP_PER_ROW);
    tp_conversion unit;
    if (*stored->unit && tp_parse_unit(stored->unit, &unit, &(tp_complaint){0}))
        definition->value.dimension = unit.dimension;
    r->outputs[index].reducer = stored->is_first ? TP_REDUCE_FIRST : TP_REDUCE_FINAL;
    tp_remember(r, &r->definitions, stored->name, definition);
}

static tp_operand read_formula(tp_reader *r, tp_definition *definition) {
    tp_formula *formula = definition->context;
    tp_operand result = tp_read_operand(r, definition->node, formula->name, TP_SCOPE_OUTPUTS, NULL);
    formula->value = tp_nan_if_undefined(r, result.expr);
    formula->unit = tp_unit_label(r, result.dimension);
    return result;
}

/* In messages, the texts are the lines of a file named --with. */
static void define_formula(tp_reader *r, const char *text, int line, tp_formula *formula) {
    const char *name = text + strspn(text, " "), *end = name;
    while (tp_is_name_part(*end)) end++;
    const char *equals = end + strspn(end, " ");
    tp_origin origin = {line, 1};
    if (end == name || *equals != '=' || equals[1] == '=')
        tp_reject(r, origin, "write NAME = EXPRESSION, as in --with \"late = closes > 2 s\"");
    const char *expression = equals + 1 + strspn(equals + 1, " ");
    *formula =
        (tp_formula){TP_KEEP_TEXT(r, "%.*s", (int)(end - name), name), .text = TP_KEEP_TEXT(r, "%s", expression)};
    if (tp_names_find(&r->definitions, formula->name))
        tp_reject(r, origin, "the result has a '%s' already; choose another name", formula->name);
    tp_yaml_node *node = TP_SCRATCH(r, tp_yaml_node, 1);
    *node = (tp_yaml_node){*expression ? TP_YAML_TEXT : TP_YAML_EMPTY,
                           {line, 1 + (int)(expression - text)},
                           .verbatim = true,
                           .text = formula->text};
    tp_definition *definition =
        tp_define(r, &(tp_entry){.name = formula->name, .origin = origin, .value = node}, TP_DEFINES_OUTPUT);
    definition->read = read_formula;
    definition->context = formula;
}

static void read_all(tp_reader *r, const tp_stored_name *stored, int n_stored, const char *const *texts,
                     tp_formulas *f) {
    r->plan->outputs = r->outputs = TP_SCRATCH(r, tp_output, n_stored);
    f->formulas = TP_KEEP(r, tp_formula, f->count);
    for (int k = 0; k < n_stored; k++)
        if (stored[k].name) define_stored(r, &stored[k], k);
    for (int k = 0; k < f->count; k++) define_formula(r, texts[k], k + 1, &f->formulas[k]);
    for (int k = 0; k < f->count; k++)
        tp_resolve(r, tp_names_find(&r->definitions, f->formulas[k].name), (tp_origin){k + 1, 1});
    f->warnings = r->plan->warnings, f->n_warnings = r->plan->n_warnings;
}

static tp_status try_reading(tp_reader *r, const tp_stored_name *stored, int n_stored, const char *const *texts,
                             tp_formulas *f) {
    if (setjmp(r->escape)) return r->error.status;
    read_all(r, stored, n_stored, texts, f);
    return tp_graph_status(r->graph, &r->error);
}

tp_status tp_read_formulas(const tp_stored_name *stored, int n_stored, const char *const *texts, int count,
                           tp_formulas *f, tp_error *err) {
    *f = (tp_formulas){.graph = tp_graph_create(), .count = count};
    if (!f->graph) return tp_out_of_memory(err);
    tp_plan plan = {.source.path = "--with"};
    tp_reader r = {.plan = &plan, .graph = f->graph, .kept = &f->arena};
    tp_status status = try_reading(&r, stored, n_stored, texts, f);
    tp_arena_free(&r.scratch);
    if (status != TP_OK && err) *err = r.error;
    return status;
}

void tp_formulas_free(tp_formulas *f) {
    if (f->graph) tp_graph_destroy(f->graph);
    tp_arena_free(&f->arena);
}
