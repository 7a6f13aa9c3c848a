#include "study/definitions.h"

#include "study/undefined.h"
#include "study/values.h"

#include <string.h>

static const char *const kind_names[] = {"parameter", "output", "series", "signal", "state", "table"};

tp_definition *tp_define(tp_reader *r, const tp_entry *entry, tp_definition_kind kind) {
    tp_check_name(r, entry);
    const tp_definition *earlier = tp_names_find(&r->definitions, entry->name);
    if (earlier)
        tp_reject(r, entry->origin,
                  "'%s' is already the name of the %s on line %d; parameters, outputs and series need different names",
                  entry->name, kind_names[earlier->kind], earlier->origin.line);
    tp_definition *definition = TP_SCRATCH(r, tp_definition, 1);
    *definition = (tp_definition){.name = entry->name, .origin = entry->origin, .node = entry->value, .kind = kind};
    tp_remember(r, &r->definitions, entry->name, definition);
    return definition;
}

_Noreturn static void reject_cycle(tp_reader *r, const tp_definition *first, tp_origin at) {
    const char *chain = first->name;
    for (const tp_definition *d = r->resolving; d != first; d = d->wanted_by)
        chain = TP_TEXT(r, "%s -> %.300s", d->name, chain);
    tp_reject(r, at, "%s '%s' depends on itself, in the cycle %s -> %s; give one of them a value of its own",
              kind_names[first->kind], first->name, first->name, chain);
}

void tp_resolve(tp_reader *r, tp_definition *definition, tp_origin at) {
    if (definition->value.expr) return;
    if (definition->depth) reject_cycle(r, definition, at);
    definition->wanted_by = r->resolving;
    definition->depth = r->resolving ? r->resolving->depth + 1 : 1;
    if (definition->depth > TP_MAX_CHAIN)
        tp_reject(r, at, "the chain of names that each wait for a later one passes the limit of %d; write '%s' earlier",
                  TP_MAX_CHAIN, definition->name);
    const char *subject = r->subject;
    r->subject = TP_TEXT(r, "%s '%s'", kind_names[definition->kind], definition->name);
    r->resolving = definition;
    definition->value = definition->read(r, definition);
    if (definition->kind == TP_DEFINES_PARAMETER) tp_assume_finite(r, definition->value.expr);
    r->resolving = definition->wanted_by;
    r->subject = subject;
}

const char *tp_unit_label(tp_reader *r, tp_dimension dimension) {
    if (!dimension.certainty && dimension.symbol) return TP_KEEP_TEXT(r, "%s", dimension.symbol);
    /* A radius times a spin is in m/s. */
    bool has_extent = dimension.power[TP_MASS] != 0 || dimension.power[TP_LENGTH] != 0;
    if (dimension.certainty == TP_INFERRED && has_extent) dimension.power[TP_ANGLE] = 0;
    char room[TP_UNIT_TEXT_BYTES];
    return TP_KEEP_TEXT(r, "%s", tp_dimension_text(dimension, room));
}

static bool is_among(const char *word, size_t length, const char *list) {
    for (size_t own; *list; list += own + 1)
        if ((own = strcspn(list, " ")) == length && !strncmp(list, word, length)) return true;
    return false;
}

bool tp_is_foreign_unit(const char *text) {
    static const char between[] = "*/^()-.0123456789";
    bool any = false;
    for (size_t length; *(text += strspn(text, between)); text += length) {
        length = strcspn(text, between);
        if (is_among(text, length, "A V K C F H T S Wb ohm Ohm \u03a9 degC \u00b0C mol "))
            any = true;
        else if (!is_among(text, length, "kg m s rad N Pa J W Hz "))
            return false;
    }
    return any;
}

tp_dimension tp_read_unit(tp_reader *r, tp_yaml map, tp_dimension found) {
    tp_yaml node = tp_get(map, "unit");
    if (!node) return found;
    tp_read_scalar(r, node, "unit", "an SI unit, such as m/s");
    if (tp_is_foreign_unit(node->text) && found.certainty != TP_STATED) return (tp_dimension){.symbol = node->text};
    const char *text = tp_plain_text(r, node);
    tp_conversion unit;
    r->parser.error.at = NULL;
    if (!tp_parse_unit(text, &unit, &r->parser.error)) TP_REJECT(r, node->origin, "%s", r->parser.error.text);
    if (!unit.coherent)
        TP_REJECT(r, node->origin,
                  "'unit' only labels values, which are in SI without a prefix; write '%s' in place of '%.40s'",
                  tp_unit_label(r, unit.dimension), text);
    if (!tp_dimensions_agree(found, unit.dimension)) {
        const char *is = tp_unit_label(r, found);
        if (found.certainty == TP_STATED)
            TP_REJECT(r, node->origin, "'unit' says %.40s, but the value is in %s; correct one of them", text, is);
        if (!tp_is_pure(found))
            tp_warn(r, node->origin, "'unit' says %.40s, but the value seems to be in %s", text, is);
    }
    unit.dimension.symbol = text;
    return unit.dimension;
}
