#include "study/entries.h"

#include "study/typography.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NUMBER_BYTES = 16 };

/* The counter with the longest name that starts `text`, so that $i_x is $i and _x. */
static const tp_counter *counter_starting(const tp_counter *counters, const char *text) {
    const tp_counter *best = NULL;
    for (const tp_counter *c = counters; c; c = c->outer)
        if (!strncmp(text, c->name, strlen(c->name)) && (!best || strlen(c->name) > strlen(best->name))) best = c;
    return best;
}

/* The value of the (...) at *from, past which it moves. A $ before a counter in it does no harm. */
static int evaluate(tp_reader *r, tp_yaml node, const char **from, const tp_counter *counters) {
    size_t length = 1, used = 0;
    for (int open = 1; open; length++) {
        char c = (*from)[length];
        if (!c) TP_REJECT(r, node->origin, "'$(' has no closing ')' in '%.60s'", node->text);
        open += (c == '(') - (c == ')');
    }
    char *text = TP_SCRATCH(r, char, length + 1);
    for (const char *end = *from + length; *from < end; ++*from)
        if (**from != '$') text[used++] = **from;
    tp_yaml_node inner = {.kind = TP_YAML_TEXT, .origin = node->origin, .text = text};
    tp_expr x = tp_read_operand(r, &inner, "$( )", TP_SCOPE_ROW, counters).expr;
    if (!tp_is_constant(x) || !(fabs(x->value) <= 1e9) || x->value != floor(x->value))
        TP_REJECT(r, node->origin, "$%.60s must give a whole number that is the same in every row; round() gives one",
                  text);
    return (int)x->value;
}

/* The value of what follows a $ at *from, past which it moves. */
static int placeholder(tp_reader *r, tp_yaml node, const char **from, const tp_counter *counters) {
    if (**from == '(') return evaluate(r, node, from, counters);
    const tp_counter *counter = counter_starting(counters, *from);
    if (!counter)
        TP_REJECT(r, node->origin, "'$%.20s' names no counter of 'repeat'; write $%s, or an expression as $(%s + 1)",
                  *from, counters->name, counters->name);
    *from += strlen(counter->name);
    return counter->value;
}

static const char *fill_text(tp_reader *r, tp_yaml node, const tp_counter *counters) {
    size_t room = 1;
    for (const char *c = node->text; *c; c++) room += *c == '$' ? NUMBER_BYTES : 1;
    char *text = TP_SCRATCH(r, char, room), *to = text;
    for (const char *from = node->text; *from;) {
        if (*from++ != '$') {
            *to++ = from[-1];
            continue;
        }
        int value = placeholder(r, node, &from, counters);
        const char *next = from + strspn(from, " ");
        bool raised = value < 0 &&
                      (*next == '^' || !strncmp(next, "**", 2) || tp_starts_superscript(next)); /* -3^2 would be -9 */
        to += snprintf(to, NUMBER_BYTES, raised ? "(%d)" : "%d", value);
    }
    return text;
}

static tp_yaml_node *copy_of(tp_reader *r, tp_yaml node) {
    tp_yaml_node *copy = TP_SCRATCH(r, tp_yaml_node, 1);
    *copy = *node;
    return copy;
}

/* A node with the counters' values put in. An entry with its own `repeat` waits for its turn, and notes the counters.
 */
static tp_yaml fill(tp_reader *r, tp_yaml node, const tp_counter *counters) {
    if (!counters || (!node->count && !strchr(node->text, '$'))) return node;
    tp_yaml_node *copy = copy_of(r, node);
    if (node->kind == TP_YAML_TEXT) {
        copy->text = fill_text(r, node, counters);
        copy->verbatim = false;
    } else if (tp_get(node, "repeat")) {
        copy->counters = counters;
    } else {
        bool is_map = node->kind == TP_YAML_MAP;
        int count = is_map ? 2 * node->count : node->count;
        tp_yaml *items = TP_SCRATCH(r, tp_yaml, count);
        for (int i = 0; i < count; i++) {
            bool waits = is_map && i % 2 == 0 && tp_get(node->items[i + 1], "repeat");
            items[i] = waits ? node->items[i] : fill(r, node->items[i], counters);
        }
        copy->items = items;
    }
    return copy;
}

static tp_yaml without_repeat(tp_reader *r, tp_yaml map) {
    tp_yaml_node *copy = copy_of(r, map);
    tp_yaml *items = TP_SCRATCH(r, tp_yaml, 2 * map->count), *to = items;
    for (int i = 0; i < map->count; i++) {
        if (!strcmp(tp_key_at(map, i)->text, "repeat")) continue;
        *to++ = tp_key_at(map, i);
        *to++ = tp_value_at(map, i);
    }
    copy->items = items;
    copy->count--;
    return copy;
}

/* A section, while it is being written out. */
typedef struct expansion {
    tp_reader *r;
    const char *section;
    tp_entries entries;
    tp_names names;
    tp_yaml key, value, repeat; /* of the entry at hand */
} expansion;

static void add_entry(expansion *e, tp_yaml key, tp_yaml value) {
    tp_reader *r = e->r;
    tp_yaml earlier = tp_names_find(&e->names, key->text);
    if (earlier && earlier->origin.line == key->origin.line && e->repeat)
        tp_reject(r, key->origin,
                  "'repeat' gives the name '%.60s' twice; put each counter in it, as in ball$i or p$i_$j", key->text);
    if (earlier)
        tp_reject(r, key->origin, "the name '%.60s' is already given on line %d; rename one", key->text,
                  earlier->origin.line);
    if (e->entries.count == TP_MAX_ENTRIES)
        tp_reject(r, key->origin, "'%s' passes the limit of %d entries", e->section, TP_MAX_ENTRIES);
    tp_remember(r, &e->names, key->text, key);
    tp_entry entry = {TP_KEEP_TEXT(r, "%s", key->text), key->origin, value};
    TP_APPEND(r, &r->scratch, tp_entry, e->entries.at, e->entries.count, entry);
}

static void repeat_from(expansion *e, int level, const tp_counter *outer) {
    tp_reader *r = e->r;
    tp_spend_values(r, e->repeat->origin, level < e->repeat->count ? 1 : (size_t)(e->key->weight + e->value->weight));
    if (level == e->repeat->count) {
        tp_yaml key = fill(r, e->key, outer);
        add_entry(e, key, fill(r, e->value, outer));
        return;
    }
    tp_yaml name = tp_key_at(e->repeat, level);
    tp_check_name(r, &(tp_entry){.name = name->text, .origin = name->origin});
    int64_t count = tp_read_whole(r, fill(r, tp_value_at(e->repeat, level), outer), "repeat", 0, TP_MAX_ENTRIES);
    for (int i = 0; i < count; i++) {
        tp_counter *counter = TP_SCRATCH(r, tp_counter, 1);
        *counter = (tp_counter){name->text, i, .outer = outer};
        repeat_from(e, level + 1, counter);
    }
}

tp_entries tp_read_entries(tp_reader *r, tp_yaml section, const char *key) {
    expansion e = {.r = r, .section = key};
    if (!section) return e.entries;
    tp_expect_map(r, section, TP_TEXT(r, "'%s'", key));
    for (int i = 0; i < section->count; i++) {
        tp_yaml value = tp_value_at(section, i);
        e.key = tp_key_at(section, i);
        e.repeat = tp_get(value, "repeat");
        if (!e.repeat) {
            add_entry(&e, e.key, value);
            continue;
        }
        r->subject = TP_TEXT(r, "'%.100s'", e.key->text);
        if (e.repeat->kind != TP_YAML_MAP || !e.repeat->count || e.repeat->count > TP_MAX_COUNTERS)
            TP_REJECT(r, e.repeat->origin,
                      "'repeat' names from 1 to %d counters and their counts, as in repeat: {i: 8}", TP_MAX_COUNTERS);
        e.value = without_repeat(r, value);
        repeat_from(&e, 0, value->counters);
    }
    return e.entries;
}

void tp_check_spelling(tp_reader *r, const tp_entry *entry) {
    const char *name = entry->name, *end = name;
    while (tp_is_name_part(*end)) end++;
    if (*end || end == name)
        tp_reject(r, entry->origin, "'%.60s' cannot be a name; %s", name,
                  *end == '$'   ? "a $ needs 'repeat' in the entry, as in repeat: {i: 8}"
                  : *end == ':' ? "a key needs a space after its colon"
                                : "use only the letters A to Z and a to z, digits and _");
    if (end - name > TP_MAX_NAME_BYTES)
        tp_reject(r, entry->origin, "the name '%.40s...' is longer than the limit of %d", name, TP_MAX_NAME_BYTES);
}

void tp_check_name(tp_reader *r, const tp_entry *entry) {
    static const char *const reserved[] = {"t",      "pi",       "sample",   "time", "status", "steps", "residual",
                                           "energy", "assembly", "analysis", "and",  "or",     "not"};
    const char *name = entry->name;
    tp_check_spelling(r, entry);
    if (tp_is_digit(*name))
        tp_reject(r, entry->origin, "the name '%s' starts with a digit; start it with a letter", name);
    if (!strncmp(name, "tippe_", strlen("tippe_")))
        tp_reject(r, entry->origin, "names that start with 'tippe_' are reserved; rename '%s'", name);
    for (int i = 0; i < TP_COUNT(reserved); i++)
        if (!strcmp(name, reserved[i]))
            tp_reject(r, entry->origin, "the name '%s' is reserved; choose another, such as '%s_1'", name, name);
}

bool tp_name_matches(const char *pattern, const char *name) {
    while (*pattern && *pattern == *name) pattern++, name++;
    return *pattern == '*' ? !pattern[1] : *pattern == *name;
}

void tp_spend_comparisons(tp_reader *r, tp_origin at, size_t count) {
    r->comparisons += count;
    if (r->comparisons > TP_MAX_COMPARISONS)
        tp_reject(r, at, "wildcards and pairs pass the limit of %d comparisons; list fewer shapes on each side",
                  TP_MAX_COMPARISONS);
}
