/* The datasets and attributes of a file, or of a list of arrays. An object is `root`, or a column's handle. */
#pragma once

#include "base/arena.h"
#include "store/result.h"

typedef struct tp_contents {
    tp_arena *arena;        /* for what is read */
    int64_t root;           /* TP_OF_RESULT until a file is open */
    const tp_array *arrays; /* or NULL for a file. With them, HDF5 is never called */
    int32_t count;
} tp_contents;

/* Checks the arrays, or else opens the file. */
tp_status tp_contents_open(tp_contents *in, const char *path, tp_error *err);
void tp_contents_close(tp_contents *in);

/* Gives `add` each dataset of numbers, with its handle and its size, in the order written or else `by_name`. False if
 * that or the listing fails. */
typedef bool tp_add_column(void *context, const char *name, tp_column column);
bool tp_contents_list(const tp_contents *in, tp_add_column *add, void *context, bool *by_name);
bool tp_contents_read(const tp_contents *in, const tp_column *column, int64_t first, int64_t count, tp_dtype type,
                      void *values);
/* False if it is there, and is no text. */
bool tp_contents_text_dataset(const tp_contents *in, const char *name, const char **text);

/* Attributes. NULL, with a count of 0, or false if there is none of that kind. */
const char **tp_contents_texts(const tp_contents *in, int64_t object, const char *name, int *count);
const double *tp_contents_numbers(const tp_contents *in, int64_t object, const char *name, int *count);
bool tp_contents_number(const tp_contents *in, int64_t object, const char *name, tp_dtype type, void *value);
