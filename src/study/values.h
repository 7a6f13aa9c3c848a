/* Reading one value of a study: an expression, a vector, a word or a flag. `key` names it in messages. */
#pragma once

#include "plan/field.h"
#include "study/document.h"

/* What a key takes. */
typedef struct tp_expected {
    const char *key;
    const char *unit; /* SI; NULL for any */
    tp_allowed range;
    tp_scope scope;
} tp_expected;

/* The values of `repeat`'s counters, innermost first. */
typedef struct tp_counter {
    const char *name;
    int value;
    const struct tp_counter *outer;
    tp_expr expr; /* stands in place of the value, unless it is NULL */
} tp_counter;

const char *tp_read_scalar(tp_reader *r, tp_yaml node, const char *key, const char *wanted);
/* A text with plain signs in place of typeset ones. */
const char *tp_plain_text(tp_reader *r, tp_yaml node);
/* `counters` may be NULL. */
tp_operand tp_read_operand(tp_reader *r, tp_yaml node, const char *key, tp_scope scope, const tp_counter *counters);
/* The same as it is parsed, with nothing done about undefined conditions or the ends of tables. */
tp_operand tp_parse_operand(tp_reader *r, tp_yaml node, const char *key, tp_scope scope, const tp_counter *counters);
/* Refuses a stated unit that is not `wanted`, and warns of an inferred one. */
void tp_check_dimension(tp_reader *r, tp_yaml node, const char *key, tp_dimension found, tp_dimension wanted);
tp_expr tp_read_number(tp_reader *r, tp_yaml node, tp_expected expected);
/* Of one that may use a variable. */
tp_expr tp_read_function(tp_reader *r, tp_yaml node, tp_expected expected, const tp_counter *variable);
/* Of one that must be the same in every row. */
double tp_read_constant(tp_reader *r, tp_yaml node, tp_expected expected);
int64_t tp_read_whole(tp_reader *r, tp_yaml node, const char *key, double least, double most);

/* Demands a list of `count` items, or of at least one if `count` is 0. `example` shows one. */
void tp_expect_list(tp_reader *r, tp_yaml node, const char *key, int count, const char *example);
/* Demands a map, of which an empty value is one. */
void tp_expect_map(tp_reader *r, tp_yaml node, const char *key);
/* One with the model's dimensions. */
tp_vec tp_read_vector(tp_reader *r, tp_yaml node, tp_expected expected);
/* Scales `parts` to unit length. */
void tp_normalise(tp_reader *r, tp_yaml node, const char *key, tp_expr *parts, int count);

/* The index of a word among `words`, which end in NULL. */
int tp_read_word(tp_reader *r, tp_yaml node, const char *key, const char *const *words);
/* False for NULL. */
bool tp_read_flag(tp_reader *r, tp_yaml node, const char *key);

/* The items of a list; anything else is its own only item. */
static inline int tp_item_count(tp_yaml node) { return node->kind == TP_YAML_LIST ? node->count : 1; }
static inline tp_yaml tp_item_at(tp_yaml node, int i) { return node->kind == TP_YAML_LIST ? node->items[i] : node; }
