/* A YAML document as a tree that knows its places, with aliases and merges resolved. */
#pragma once

#include "study/reader.h"

typedef enum tp_yaml_kind { TP_YAML_EMPTY, TP_YAML_TEXT, TP_YAML_LIST, TP_YAML_MAP } tp_yaml_kind;

typedef const struct tp_yaml_node *tp_yaml;
typedef struct tp_yaml_node {
    tp_yaml_kind kind;
    tp_origin origin;
    int count;                         /* of a list's items, or of a map's pairs */
    int weight;                        /* its share of TP_MAX_VALUES, with all that it holds */
    unsigned char height;              /* how many levels it holds */
    bool quoted;                       /* a text's first character is one column on */
    bool verbatim;                     /* a text stands on one line of the file, as it is here */
    bool after_bare_comma;             /* no space parts it from the text before it */
    const char *text;                  /* "" in a list or a map */
    const tp_yaml *items;              /* a list's; or a map's keys, which are texts, and values in turn */
    const struct tp_counter *counters; /* of the repeats around an entry that has its own */
} tp_yaml_node;

tp_yaml tp_parse_document(tp_reader *r, const char *text);
/* Frees what a parse that was cut short still holds. */
void tp_close_document(tp_reader *r);

static inline tp_yaml tp_key_at(tp_yaml map, int i) { return map->items[2 * i]; }
static inline tp_yaml tp_value_at(tp_yaml map, int i) { return map->items[2 * i + 1]; }
/* The value of a key; NULL if there is none, or if `map` is NULL or no map. */
tp_yaml tp_get(tp_yaml map, const char *key);

/* Counts `weight` towards TP_MAX_VALUES. */
void tp_spend_values(tp_reader *r, tp_origin at, size_t weight);
/* Whether a text and the next look like one number with a decimal comma. */
bool tp_split_by_comma(tp_yaml first, tp_yaml second);
_Noreturn void tp_reject_decimal_comma(tp_reader *r, tp_yaml first, tp_yaml second);
