/* The section `series`. */
#include "study/definitions.h"
#include "study/fields.h"
#include "study/outside.h"
#include "study/rows.h"
#include "study/sections.h"
#include "study/undefined.h"

#include <math.h>
#include <string.h>

/* A list of signals is short for a map with their dots as underscores. */
static tp_entries read_recorded(tp_reader *r, tp_yaml record) {
    if (record->kind == TP_YAML_MAP || record->kind == TP_YAML_EMPTY) return tp_read_entries(r, record, "record");
    tp_entries entries = {TP_SCRATCH(r, tp_entry, tp_item_count(record)), tp_item_count(record)};
    for (int i = 0; i < entries.count; i++) {
        tp_yaml item = tp_item_at(record, i);
        char *name = TP_KEEP_TEXT(r, "%s", tp_read_scalar(r, item, "record", "a signal, such as ball.x"));
        for (char *c = name; *c; c++) {
            if (*c == '.') *c = '_';
            if (!tp_is_name_part(*c))
                TP_REJECT(r, item->origin,
                          "a list in 'record' holds signals alone; to record '%.60s', name it in a "
                          "map, as in record: {name: expression}",
                          item->text);
        }
        entries.at[i] = (tp_entry){name, item->origin, item};
    }
    return entries;
}

static tp_series read_one(tp_reader *r, const tp_entry *entry) {
    static const tp_field fields[] = {{"value", .presence = TP_REQUIRED}, {.key = "unit"}, {0}};
    tp_yaml node = entry->value;
    r->subject = TP_TEXT(r, "series '%.100s'", entry->name);
    if (node->kind == TP_YAML_MAP) {
        tp_read_fields(r, node, r->subject, fields, NULL, NULL);
        node = tp_get(node, "value");
    }
    tp_operand x = tp_read_operand(r, node, entry->name, TP_SCOPE_RUN, NULL);
    tp_define(r, entry, TP_DEFINES_SERIES);
    tp_keep_within_tables(r, node->origin, x.expr);
    return (tp_series){entry->name, tp_unit_label(r, tp_read_unit(r, entry->value, x.dimension)),
                       tp_nan_if_undefined(r, x.expr)};
}

void tp_read_series(tp_reader *r, tp_yaml map) {
    static const tp_field fields[] = {{"every", .presence = TP_REQUIRED}, {"record", .presence = TP_REQUIRED}, {0}};
    if (!map) return;
    tp_plan *plan = r->plan;
    r->subject = "series";
    if (plan->analysis.type == TP_ANALYSIS_NONE)
        TP_REJECT(r, map->origin, "histories need a 'model' and an 'analysis'; add them, or remove 'series'");
    tp_read_fields(r, map, "'series'", fields, NULL, NULL);
    tp_yaml every = tp_get(map, "every"), record = tp_get(map, "record");
    plan->every = tp_read_constant(r, every, (tp_expected){"every", "s", .range = TP_POSITIVE});
    tp_entries entries = read_recorded(r, record);
    if (!entries.count) TP_REJECT(r, record->origin, "'record' is empty; list signals, as in [ball.x, ball.y]");
    tp_series *series = TP_KEEP(r, tp_series, entries.count);
    for (int i = 0; i < entries.count; i++) series[i] = read_one(r, &entries.at[i]);

    r->subject = "series";
    bool one_step = plan->analysis.type == TP_ANALYSIS_ASSEMBLY;
    double longest = tp_largest_over_rows(r, map->origin, one_step ? "step" : "duration",
                                          one_step ? plan->analysis.step : plan->analysis.duration);
    double times = floor(longest / plan->every * (1 + 1e-12)) + 1; /* 0.3 ms at 10 us is 31 */
    if (times * entries.count > TP_MAX_SERIES_VALUES)
        TP_REJECT(r, every->origin,
                  "%d series of %.6g times each pass the limit of %d values a row; make 'every' longer", entries.count,
                  times, TP_MAX_SERIES_VALUES);
    plan->series = series;
    plan->n_series = entries.count;
    plan->n_times = (int64_t)times;
}
