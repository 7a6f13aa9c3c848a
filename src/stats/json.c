#include "stats/json.h"

#include "base/utf8.h"
#include "stats/format.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

json_t *tp_json_text(const char *text) {
    char *valid = tp_utf8_repair(strdup(text));
    json_t *value = json_string_nocheck(valid);
    free(valid);
    return value;
}

json_t *tp_json_number(double x) {
    if (!isfinite(x)) return json_null();
    bool whole = fabs(x) < 0x1p53 && x == trunc(x) && !(x == 0 && signbit(x));
    return whole ? json_integer((json_int_t)x) : json_real(x);
}

json_t *tp_json_row(int64_t row) { return row < 0 ? json_null() : json_integer(row); }

json_t *tp_json_interval(tp_interval interval) {
    return tp_json_append(tp_json_append(json_array(), tp_json_number(interval.low)), tp_json_number(interval.high));
}

static json_t *unless_failed(json_t *value, int failed) {
    if (!failed) return value;
    json_decref(value);
    return NULL;
}

json_t *tp_json_set(json_t *object, const char *key, json_t *value) {
    char *valid = tp_utf8_repair(strdup(key));
    int failed = json_object_set_new_nocheck(object, valid, value);
    free(valid);
    return unless_failed(object, failed);
}

json_t *tp_json_append(json_t *array, json_t *value) {
    return unless_failed(array, json_array_append_new(array, value));
}

json_t *tp_json_object(const tp_json_member *members) {
    json_t *object = json_object();
    for (; members->key; members++)
        object = unless_failed(object, json_object_set_new_nocheck(object, members->key, members->value));
    return object;
}

tp_status tp_json_write(json_t *value, size_t flags, const char *after, FILE *out, tp_error *err) {
    /* In ASCII, no character of a user's text can steer a terminal, and any locale reads the file alike. */
    char *text = json_dumps(value, flags | JSON_ENSURE_ASCII);
    json_decref(value);
    if (!text) return tp_out_of_memory(err);
    fputs(text, out);
    fputs(after, out);
    free(text);
    return TP_OK;
}

static bool put_key(const char *key, FILE *out) {
    const char *end = key;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\') end++;
    if (!*end) {
        putc_unlocked('"', out), fputs_unlocked(key, out), putc_unlocked('"', out);
        return true;
    }
    json_t *text = json_string_nocheck(key);
    bool is_whole = text && (json_dumpf(text, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) == 0 || ferror(out));
    json_decref(text);
    return is_whole;
}

/* False without memory. */
static bool put_value(json_t *value, FILE *out) {
    char text[TP_NUMBER_SIZE];
    bool is_object = json_is_object(value), is_whole = true;
    if (json_is_real(value) || (json_is_integer(value) && fabs(json_number_value(value)) < 0x1p49)) {
        tp_format_exact(json_number_value(value), text);
        fputs_unlocked(text, out);
        return true;
    }
    if (!is_object && !json_is_array(value))
        return json_dumpf(value, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) == 0 || ferror(out);
    putc_unlocked(is_object ? '{' : '[', out);
    void *member = json_object_iter(value);
    for (size_t i = 0; is_whole && (member || i < json_array_size(value)); i++) {
        if (i) fputs_unlocked(", ", out);
        if (member) is_whole = put_key(json_object_iter_key(member), out), fputs_unlocked(": ", out);
        is_whole &= put_value(member ? json_object_iter_value(member) : json_array_get(value, i), out);
        member = json_object_iter_next(value, member);
    }
    putc_unlocked(is_object ? '}' : ']', out);
    return is_whole;
}

tp_status tp_json_write_numbers(json_t *value, const char *after, FILE *out, tp_error *err) {
    bool is_whole = value && put_value(value, out);
    json_decref(value);
    fputs(after, out);
    return is_whole ? TP_OK : tp_out_of_memory(err);
}
