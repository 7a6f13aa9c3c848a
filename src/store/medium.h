/* Where a result is written: an HDF5 file, or a list of arrays. A failure sticks, as in tp_h5. */
#pragma once

#include "store/h5.h"
#include "store/image.h"

typedef struct tp_medium {
    tp_array_list *list; /* or else the file. With it, HDF5 is never called */
    tp_h5 file;
    hid_t root; /* like a dataset's, a place in the list or a handle */
} tp_medium;

hid_t tp_h5_type(tp_dtype type);

/* `list`, if given, is empty. Otherwise these are as those of tp_h5. */
tp_status tp_medium_create(tp_medium *to, tp_array_list *list, const char *path, const char *folder, tp_file_kind kind,
                           tp_error *err);
tp_status tp_medium_status(const tp_medium *to, tp_error *err);
tp_status tp_medium_finish(tp_medium *to, tp_status so_far, tp_error *err);

hid_t tp_medium_scale(tp_medium *to, const char *name, tp_dtype type, int64_t length);
hid_t tp_medium_dataset(tp_medium *to, const char *name, tp_dtype type, int rank, const hid_t *scales);
void tp_medium_uniform_dataset(tp_medium *to, const char *name, double value, int rank, const hid_t *scales);
void tp_medium_write(tp_medium *to, hid_t dataset, tp_dtype type, int64_t first, int64_t count, const void *values);
void tp_medium_text_dataset(tp_medium *to, const char *name, const char *text);

/* Attributes: a single value, whose address is given even for a text; and a list, which is left out if it is empty. */
void tp_medium_set(tp_medium *to, hid_t object, const char *name, tp_dtype type, const void *value);
void tp_medium_set_list(tp_medium *to, hid_t object, const char *name, tp_dtype type, int64_t count,
                        const void *values);
static inline void tp_medium_set_text(tp_medium *to, hid_t object, const char *name, const char *text) {
    tp_medium_set(to, object, name, TP_DTYPE_TEXT, &text);
}
/* flag_values and flag_meanings of the outcomes. */
void tp_medium_name_outcomes(tp_medium *to, hid_t dataset);
