/* Tippe's values as Jansson's. Each function takes over the values that it is given. NULL stands for a lack of memory,
 * and passes up through them all, so that only tp_json_write need be checked. */
#pragma once

#include "base/error.h"
#include "sampling/intervals.h"

#include <jansson.h>

json_t *tp_json_text(const char *text);
json_t *tp_json_number(double x); /* null unless finite, and an integer if whole */
json_t *tp_json_row(int64_t row); /* null if negative */
json_t *tp_json_interval(tp_interval interval);

/* Each gives its first argument, with one more member. */
json_t *tp_json_set(json_t *object, const char *key, json_t *value);
json_t *tp_json_append(json_t *array, json_t *value);

typedef struct tp_json_member {
    const char *key;
    json_t *value;
} tp_json_member;

/* The members end at one without a key. */
json_t *tp_json_object(const tp_json_member *members);

/* Writes the value, with Jansson's `flags`, and then `after`. The caller checks the stream for errors. */
tp_status tp_json_write(json_t *value, size_t flags, const char *after, FILE *out, tp_error *err);
/* The same without flags, for what is mostly numbers. With the C library's digits, those take most of the time of a
 * long sweep's summary. */
tp_status tp_json_write_numbers(json_t *value, const char *after, FILE *out, tp_error *err);
