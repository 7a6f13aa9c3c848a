#include "study/document.h"

#include "expr/units.h"
#include "study/syntax.h"

#include <string.h>
#include <yaml.h>

enum { BYTES_PER_VALUE = 16 };

/* What is needed of a libyaml event, in the reader's memory. */
typedef struct event {
    yaml_event_type_t type;
    yaml_mark_t start, end;
    const char *text, *anchor, *tag;
    bool plain, flow, holds_zero;
} event;

typedef struct builder {
    tp_reader *r;
    const char *text;
    tp_names anchors;
    event last;
} builder;

static tp_origin origin_of(yaml_mark_t mark) { return (tp_origin){(int)mark.line + 1, (int)mark.column + 1}; }

static const char *copy(tp_arena *arena, const yaml_char_t *text) {
    return text ? tp_arena_print(arena, "%s", (const char *)text) : NULL;
}

static event next_event(builder *b) {
    yaml_event_t e;
    tp_arena *arena = &b->r->scratch;
    if (!yaml_parser_parse(b->r->yaml, &e)) tp_reject_syntax(b->r, b->text);
    event kept = {.type = e.type, .start = e.start_mark, .end = e.end_mark, .text = ""};
    if (e.type == YAML_SCALAR_EVENT) {
        kept.text = copy(arena, e.data.scalar.value);
        kept.anchor = copy(arena, e.data.scalar.anchor);
        kept.tag = copy(arena, e.data.scalar.tag);
        kept.plain = e.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        kept.holds_zero = strlen((const char *)e.data.scalar.value) != e.data.scalar.length;
    } else if (e.type == YAML_ALIAS_EVENT) {
        kept.text = copy(arena, e.data.alias.anchor);
    } else if (e.type == YAML_SEQUENCE_START_EVENT) {
        kept.anchor = copy(arena, e.data.sequence_start.anchor);
        kept.tag = copy(arena, e.data.sequence_start.tag);
        kept.flow = e.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    } else if (e.type == YAML_MAPPING_START_EVENT) {
        kept.anchor = copy(arena, e.data.mapping_start.anchor);
        kept.tag = copy(arena, e.data.mapping_start.tag);
        kept.flow = e.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    }
    yaml_event_delete(&e);
    if (arena->failed) tp_reject_memory(b->r);
    return kept;
}

void tp_spend_values(tp_reader *r, tp_origin at, size_t weight) {
    r->values += weight;
    if (r->values > TP_MAX_VALUES)
        tp_reject(r, at, "with its aliases and repeats written out, the study passes the limit of %d values",
                  TP_MAX_VALUES);
}

tp_yaml tp_get(tp_yaml map, const char *key) {
    for (int i = 0; map && map->kind == TP_YAML_MAP && i < map->count; i++)
        if (!strcmp(tp_key_at(map, i)->text, key)) return tp_value_at(map, i);
    return NULL;
}

bool tp_split_by_comma(tp_yaml first, tp_yaml second) {
    const char *start = first->text, *end = start + strlen(start), *digits = end;
    while (digits > start && tp_is_digit(digits[-1])) digits--;
    bool whole = digits < end && (digits == start || (digits[-1] != '.' && !tp_is_letter(digits[-1])));
    return whole && second->after_bare_comma && tp_is_digit(*second->text) &&
           second->text[strspn(second->text, "0123456789")] != '.';
}

void tp_reject_decimal_comma(tp_reader *r, tp_yaml first, tp_yaml second) {
    tp_reject(r, first->origin,
              "'%.40s,%.40s' seems to have a decimal comma; write %.40s.%.40s, or put a space after a comma that parts "
              "two values",
              first->text, second->text, first->text, second->text);
}

static int open_parentheses(const char *text) {
    int open = 0;
    for (; *text; text++) open += (*text == '(') - (*text == ')');
    return open;
}

/* Inside { } and [ ], YAML ends a text at any comma. */
static void check_commas(tp_reader *r, const tp_yaml_node *node, int n_items) {
    tp_yaml opened = NULL;
    for (int i = 0; i < n_items; i++) {
        tp_yaml item = node->items[i];
        int open = item->quoted ? 0 : open_parentheses(item->text);
        if (open < 0 && opened)
            tp_reject(r, opened->origin,
                      "a comma cuts '%.60s' short; inside { } or [ ], put quotes around an expression that has a comma",
                      opened->text);
        if (open > 0 && !opened) opened = item;
    }
    for (int i = 2; node->kind == TP_YAML_MAP && i < n_items; i += 2)
        if (node->items[i + 1]->kind == TP_YAML_EMPTY && tp_split_by_comma(node->items[i - 1], node->items[i]))
            tp_reject_decimal_comma(r, node->items[i - 1], node->items[i]);
}

typedef struct pairs {
    tp_yaml *items;
    int n_items;
    tp_names keys;
} pairs;

static void add_pair(tp_reader *r, pairs *map, tp_yaml key, tp_yaml value) {
    TP_APPEND(r, &r->scratch, tp_yaml, map->items, map->n_items, key);
    TP_APPEND(r, &r->scratch, tp_yaml, map->items, map->n_items, value);
}

static void merge(tp_reader *r, pairs *map, tp_yaml key, tp_yaml from) {
    if (from->kind != TP_YAML_MAP)
        tp_reject(r, key->origin, "'<<' merges a map, or a list of maps, as in <<: *name after an earlier &name");
    for (int i = 0; i < from->count; i++) {
        tp_yaml merged = tp_key_at(from, i);
        if (tp_names_find(&map->keys, merged->text)) continue;
        tp_remember(r, &map->keys, merged->text, merged);
        add_pair(r, map, merged, tp_value_at(from, i));
    }
}

/* A map's own keys come before merged ones, and an earlier merge before a later. */
static void finish_map(tp_reader *r, tp_yaml_node *node) {
    pairs map = {0};
    for (int i = 0; i < node->count; i++) {
        tp_yaml key = tp_key_at(node, i), earlier = tp_names_find(&map.keys, key->text);
        if (key->kind > TP_YAML_TEXT)
            tp_reject(r, key->origin, "a key must be a word, not a list or a map; look for doubled braces");
        if (earlier)
            tp_reject(r, key->origin, "repeated key '%.60s', first given on line %d; remove or rename one", key->text,
                      earlier->origin.line);
        tp_remember(r, &map.keys, key->text, key);
    }
    if (!tp_names_find(&map.keys, "<<")) return;
    for (int i = 0; i < node->count; i++) {
        tp_yaml key = tp_key_at(node, i), value = tp_value_at(node, i);
        if (strcmp(key->text, "<<") != 0)
            add_pair(r, &map, key, value);
        else if (value->kind != TP_YAML_LIST)
            merge(r, &map, key, value);
        else
            for (int k = 0; k < value->count; k++) merge(r, &map, key, value->items[k]);
    }
    node->items = map.items;
    node->count = map.n_items / 2;
}

static tp_yaml build_node(builder *b, const event *e, int depth);

static void build_collection(builder *b, const event *start, int depth, tp_yaml_node *node) {
    tp_yaml *items = NULL;
    int count = 0;
    for (event e = next_event(b); e.type != YAML_SEQUENCE_END_EVENT && e.type != YAML_MAPPING_END_EVENT;
         e = next_event(b)) {
        tp_yaml item = build_node(b, &e, depth + 1);
        TP_APPEND(b->r, &b->r->scratch, tp_yaml, items, count, item);
        node->weight += item->weight;
        if (item->height >= node->height) node->height = item->height + 1;
    }
    node->kind = start->type == YAML_MAPPING_START_EVENT ? TP_YAML_MAP : TP_YAML_LIST;
    node->items = items;
    node->count = node->kind == TP_YAML_MAP ? count / 2 : count;
    if (start->flow) check_commas(b->r, node, count);
    if (node->kind == TP_YAML_MAP) finish_map(b->r, node);
}

static void build_text(builder *b, const event *e, tp_yaml_node *node) {
    if (e->holds_zero) tp_reject(b->r, node->origin, "this text holds a zero character; remove it");
    bool empty = e->plain && (!*e->text || !strcmp(e->text, "~") || !strcmp(e->text, "null"));
    node->kind = empty ? TP_YAML_EMPTY : TP_YAML_TEXT;
    node->quoted = !e->plain;
    node->verbatim = e->start.line == e->end.line && !e->anchor && !e->tag;
    node->after_bare_comma =
        e->plain && b->last.plain && b->last.end.line == e->start.line && b->last.end.column + 1 == e->start.column;
    b->last = *e;
}

static void check_depth(tp_reader *r, tp_origin at, int depth) {
    if (depth > TP_MAX_NESTING) tp_reject(r, at, "lists and maps are nested beyond the limit of %d", TP_MAX_NESTING);
}

static tp_yaml build_node(builder *b, const event *e, int depth) {
    tp_reader *r = b->r;
    tp_origin origin = origin_of(e->start);
    if (e->type == YAML_ALIAS_EVENT) {
        tp_yaml target = tp_names_find(&b->anchors, e->text);
        if (!target) tp_reject(r, origin, "the alias *%.60s has no finished anchor &%.60s before it", e->text, e->text);
        check_depth(r, origin, depth + target->height);
        tp_spend_values(r, origin, (size_t)target->weight);
        return target;
    }
    check_depth(r, origin, depth);
    if (e->tag && strncmp(e->tag, "tag:yaml.org,2002:", strlen("tag:yaml.org,2002:")) != 0)
        tp_reject(r, origin, "YAML reads '%.40s' as a tag, and studies have none; to negate, write 'not'", e->tag);
    tp_yaml_node *node = TP_SCRATCH(r, tp_yaml_node, 1);
    *node = (tp_yaml_node){.origin = origin, .text = e->text, .weight = 1 + (int)(strlen(e->text) / BYTES_PER_VALUE)};
    tp_spend_values(r, origin, (size_t)node->weight);
    if (e->type == YAML_SCALAR_EVENT)
        build_text(b, e, node);
    else
        build_collection(b, e, depth, node);
    if (e->anchor) tp_remember(r, &b->anchors, e->anchor, node);
    return node;
}

tp_yaml tp_parse_document(tp_reader *r, const char *text) {
    builder b = {.r = r, .text = tp_tidy_yaml(r, text)};
    yaml_parser_t *parser = TP_SCRATCH(r, yaml_parser_t, 1);
    if (!yaml_parser_initialize(parser)) tp_reject_memory(r);
    r->yaml = parser;
    yaml_parser_set_encoding(parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(parser, (const unsigned char *)b.text, strlen(b.text));
    tp_yaml root = NULL;
    for (event e = next_event(&b); e.type != YAML_STREAM_END_EVENT; e = next_event(&b)) {
        if (e.type != YAML_DOCUMENT_START_EVENT) continue;
        event first = next_event(&b);
        tp_yaml document = build_node(&b, &first, 0);
        if (document->kind == TP_YAML_EMPTY) continue;
        if (root) tp_reject(r, origin_of(e.start), "a second document starts here; a file holds one study");
        root = document;
    }
    tp_close_document(r);
    if (!root) tp_reject(r, (tp_origin){1, 1}, "the study is empty; 'tippe example' lists some to start from");
    return root;
}

void tp_close_document(tp_reader *r) {
    if (r->yaml) yaml_parser_delete(r->yaml);
    r->yaml = NULL;
}
