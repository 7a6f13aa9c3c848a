#include "study/lookups.h"

#include "expr/intern.h"
#include "expr/lookup.h"
#include "expr/parse_functions.h"
#include "study/fields.h"
#include "study/files.h"
#include "study/outside.h"
#include "study/scale.h"
#include "study/sections.h"

#include <math.h>
#include <string.h>

/* The context of a table's definition, whose own dimension is that of y. */
typedef struct table_source {
    tp_lookup *table;
    tp_dimension argument;
} table_source;

static tp_operand read_point(tp_reader *r, tp_yaml node, const char *key) {
    tp_operand point = tp_read_operand(r, node, key, TP_SCOPE_ROW, NULL);
    if (!tp_is_constant(point.expr))
        TP_REJECT(r, node->origin,
                  "a table is the same in every row, but '%.60s' varies; scale or shift it where it is used, as in "
                  "k * NAME(t - delay)",
                  node->text);
    if (!isfinite(point.expr->value)) TP_REJECT(r, node->origin, "'%s' must be finite", key);
    return point;
}

static tp_named_column read_list(tp_reader *r, tp_yaml list, const char *key) {
    if (list->kind == TP_YAML_TEXT)
        TP_REJECT(r, list->origin, "'%s' must be a list of numbers, or name a column of a 'file'", key);
    tp_expect_list(r, list, key, 0, "[0, 1, 2]");
    double *values = TP_SCRATCH(r, double, list->count);
    bool *is_bare = TP_SCRATCH(r, bool, list->count);
    tp_named_column column = {key, values, {0}};
    tp_neighbours stated = {0};
    const char *largest = "";
    for (int i = 0; i < list->count; i++) {
        tp_operand point = read_point(r, list->items[i], key);
        values[i] = point.expr->value;
        if ((is_bare[i] = !point.dimension.certainty)) continue;
        if (!column.dimension.certainty) column.dimension = point.dimension;
        tp_check_dimension(r, list->items[i], key, point.dimension, column.dimension);
        if (tp_add_neighbour(&stated, values[i], point.dimension)) largest = list->items[i]->text;
    }
    for (int i = 0; i < list->count; i++)
        if (is_bare[i] && tp_is_out_of_scale(stated, values[i]))
            TP_REJECT(r, list->items[i]->origin, "%s", tp_describe_scale(r, stated, largest, values[i]));
    return column;
}

static int64_t read_inline(tp_reader *r, tp_yaml x, tp_yaml y, tp_named_column columns[2]) {
    columns[0] = read_list(r, x, "x");
    columns[1] = read_list(r, y, "y");
    if (x->count != y->count)
        TP_REJECT(r, y->origin, "'x' has %d values and 'y' has %d; give each x one y", x->count, y->count);
    for (int i = 1; i < x->count; i++)
        if (columns[0].values[i] <= columns[0].values[i - 1])
            TP_REJECT(r, x->items[i]->origin, "x must rise, but row %d has '%.40s' after '%.40s'", i + 1,
                      x->items[i]->text, x->items[i - 1]->text);
    return x->count;
}

static int64_t read_points(tp_reader *r, tp_yaml map, tp_named_column columns[2]) {
    tp_yaml x = tp_get(map, "x"), y = tp_get(map, "y"), named = tp_get(map, "file");
    if (!named) return read_inline(r, x, y, columns);
    columns[0].name = tp_read_scalar(r, x, "x", "the name of a column of the 'file'");
    columns[1].name = tp_read_scalar(r, y, "y", "the name of a column of the 'file'");
    tp_data_file file = tp_read_data_file(r, named, TP_MAX_LOOKUP_MEGABYTES);
    return tp_read_rising_columns(r, file.path, file.text, columns);
}

static bool is_finite(const tp_lookup *table) {
    double zero = 0 * table->per_bin + 0 * (table->high - table->low);
    for (int i = 0; i < table->count; i++)
        for (int part = 0; part < TP_KNOT_PARTS; part++) zero += 0 * table->lists->pieces[i].part[part];
    return zero == 0;
}

static tp_operand read_table(tp_reader *r, tp_definition *definition) {
    static const tp_field fields[] = {{"x", .presence = TP_REQUIRED},
                                      {"y", .presence = TP_REQUIRED},
                                      {.key = "file"},
                                      {.key = "interpolation"},
                                      {.key = "outside"},
                                      {0}};
    table_source *source = definition->context;
    tp_lookup *table = source->table;
    tp_yaml map = definition->node, interpolation = tp_get(map, "interpolation"), outside = tp_get(map, "outside");
    tp_read_fields(r, map, "a table", fields, NULL, NULL);
    if (interpolation)
        table->is_cubic = tp_read_word(r, interpolation, "interpolation", (const char *[]){"linear", "cubic", NULL});
    if (outside) table->outside = tp_read_word(r, outside, "outside", (const char *[]){"fail", "hold", "repeat", NULL});
    tp_named_column columns[2] = {0};
    int64_t count = read_points(r, map, columns);
    if (count < 2) TP_REJECT(r, map->origin, "it has one point, and needs at least two");
    table->count = (int)count;
    if (!tp_fit_lookup(table, columns[0].values, columns[1].values, r->kept, &r->scratch)) tp_reject_memory(r);
    if (!is_finite(table)) TP_REJECT(r, map->origin, "its range or its slopes pass the limit of about 1e308");
    source->argument = columns[0].dimension;
    return (tp_operand){tp_constant(r->graph, 0), columns[1].dimension};
}

void tp_declare_tables(tp_reader *r, tp_yaml section) {
    tp_entries entries = tp_read_entries(r, section, "tables");
    tp_lookup *tables = TP_KEEP(r, tp_lookup, entries.count);
    r->plan->tables = tables;
    r->plan->n_tables = entries.count;
    for (int i = 0; i < entries.count; i++) {
        const tp_entry *entry = &entries.at[i];
        tp_check_name(r, entry);
        for (const tp_function *function = tp_functions; function->name; function++)
            if (!strcmp(function->name, entry->name))
                tp_reject(r, entry->origin, "'%s' is the name of a function; rename the table", entry->name);
        table_source *source = TP_SCRATCH(r, table_source, 1);
        source->table = &tables[i];
        tables[i].name = entry->name;
        tp_definition *definition = TP_SCRATCH(r, tp_definition, 1);
        *definition = (tp_definition){entry->name,      entry->origin,      entry->value,
                                      TP_DEFINES_TABLE, .read = read_table, .context = source};
        tp_remember(r, &r->tables, entry->name, definition);
    }
}

void tp_read_tables(tp_reader *r) {
    for (int i = 0; i < r->plan->n_tables; i++) {
        tp_definition *definition = tp_names_find(&r->tables, r->plan->tables[i].name);
        tp_resolve(r, definition, definition->origin);
    }
}

static tp_expr wrapped(const tp_lookup *table, tp_expr x) {
    tp_expr period = tp_like(x, table->high - table->low);
    tp_expr turns = tp_floor(tp_apply(TP_OP_DIV, tp_offset(x, -table->low), period, NULL));
    return tp_apply(TP_OP_FMA, tp_neg(turns), period, x);
}

/* Of the two ends, those that x may pass. Time passes none that lies outside the run. */
static void find_ends(const tp_reader *r, const tp_lookup *table, tp_expr x, bool passes[2]) {
    tp_expr duration = r->plan->analysis.duration;
    bool is_time = x->op == TP_OP_INPUT && x->input.kind == TP_INPUT_TIME;
    passes[0] = !is_time || table->low > 0;
    passes[1] = !is_time || !tp_is_constant(duration) || table->high < duration->value;
}

/* The argument is held at the ends even where the row is to fail, since the call may be in a branch that is not taken.
 * For the same reason a constant beyond them stays in the expression. */
static tp_expr value_at(tp_reader *r, const tp_lookup *table, tp_expr x, tp_scope scope) {
    if (table->outside == TP_OUTSIDE_REPEAT) {
        x = wrapped(table, x);
        return tp_value_in_piece(table, tp_piece_of(table, x), x);
    }
    bool passes[2] = {true, true};
    if (scope != TP_SCOPE_ROW) find_ends(r, table, x, passes); /* there, an outline's variable is written as time */
    tp_expr beyond = table->outside == TP_OUTSIDE_FAIL ? tp_is_beyond(table, x, passes) : tp_boolean(r->graph, false);
    if (tp_is_always(beyond)) x = tp_intern(TP_OP_ADD, x, tp_like(x, 0), NULL);
    if (passes[0]) x = tp_max(tp_like(x, table->low), x);
    if (passes[1]) x = tp_min(tp_like(x, table->high), x);
    tp_expr piece = tp_piece_of(table, x);
    tp_note_call(r, table, piece, beyond);
    return tp_value_in_piece(table, piece, x);
}

tp_operand tp_call_table(tp_reader *r, const tp_definition *table, tp_operand argument, tp_scope scope,
                         const char *at) {
    const table_source *source = table->context;
    if (!tp_dimensions_agree(argument.dimension, source->argument) && !tp_is_pure(argument.dimension))
        tp_complain(&r->parser.doubt, at, "the table '%s' has x in %s, and is given a value in %s", table->name,
                    tp_unit_label(r, source->argument), tp_unit_label(r, argument.dimension));
    tp_operand result = {value_at(r, source->table, argument.expr, scope), table->value.dimension};
    if (result.dimension.certainty) result.dimension.certainty = TP_INFERRED;
    result.dimension.written = 0;
    return result;
}
