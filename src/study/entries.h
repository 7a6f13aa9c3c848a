/* The named entries of a section, with `repeat` written out. */
#pragma once

#include "study/values.h"

typedef struct tp_entry {
    const char *name; /* kept with the plan */
    tp_origin origin;
    tp_yaml value; /* without `repeat` */
} tp_entry;

typedef struct tp_entries {
    tp_entry *at;
    int count;
} tp_entries;

/* `section` may be NULL. Its entries' names differ. */
tp_entries tp_read_entries(tp_reader *r, tp_yaml section, const char *key);
/* Refuses a name that is not letters, digits and _. */
void tp_check_spelling(tp_reader *r, const tp_entry *entry);
/* Also refuses one that an expression could not use, or that is reserved. */
void tp_check_name(tp_reader *r, const tp_entry *entry);

/* Whether `name` is `pattern`, or starts as a pattern that ends in * does. */
bool tp_name_matches(const char *pattern, const char *name);
/* Counts towards TP_MAX_COMPARISONS. */
void tp_spend_comparisons(tp_reader *r, tp_origin at, size_t count);
