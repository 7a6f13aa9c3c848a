/* HDF5 as every Tippe file uses it: the 1.8 format, creation order, no times, no locks, and readable as netCDF-4. */
#pragma once

#include "store/h5_scales.h"
#include "store/kind.h"
#include "store/staged.h"

#include <hdf5.h>

/* A file being written, by one thread at a time. A failure sticks, later calls do nothing, and tp_h5_status or
 * tp_h5_finish reports it; so a writer need not check each call. Do not move it while it is open. */
typedef struct tp_h5 {
    hid_t root; /* the file, for attributes */
    hid_t driver;
    tp_staged staged;
    tp_h5_scales scales;
    int cause; /* the errno of the first failure, or -1 for one inside HDF5 */
} tp_h5;

/* Starts a file with the attributes format_version, tippe_kind and tippe_version. See tp_staged_open for `folder`.
 * After a failure there is nothing to finish. */
tp_status tp_h5_create(tp_h5 *file, const char *path, const char *folder, tp_file_kind kind, tp_error *err);
tp_status tp_h5_status(const tp_h5 *file, tp_error *err);
/* Closes the file and all its datasets. Gives it its name if `so_far` and all else is TP_OK, and otherwise removes it.
 */
tp_status tp_h5_finish(tp_h5 *file, tp_status so_far, tp_error *err);

/* A contiguous dataset that is a dimension scale, to be written by the caller. */
hid_t tp_h5_scale(tp_h5 *file, const char *name, hid_t type, int64_t length);
/* An int64 scale that holds 0, 1, 2, ... */
hid_t tp_h5_index_scale(tp_h5 *file, const char *name, int64_t length);
/* A contiguous dataset with an axis for each of up to 3 scales; with none, a scalar. It is not filled: write it all. */
hid_t tp_h5_dataset(tp_h5 *file, const char *name, hid_t type, int rank, const hid_t *scales);
/* The same, but it reads as `value` throughout and takes no room. Do not write it. */
hid_t tp_h5_uniform_dataset(tp_h5 *file, const char *name, double value, int rank, const hid_t *scales);
/* Writes `count` whole entries of the first axis, from `first` on; or a scalar. `type` is that of `values`. */
void tp_h5_write(tp_h5 *file, hid_t dataset, hid_t type, int64_t first, int64_t count, const void *values);
/* A scalar dataset that holds text of any length. */
void tp_h5_text_dataset(tp_h5 *file, const char *name, const char *text);

/* Attributes of a dataset, or of file->root. Text is variable-length UTF-8. */
void tp_h5_set_text(tp_h5 *file, hid_t object, const char *name, const char *text);
void tp_h5_set_texts(tp_h5 *file, hid_t object, const char *name, int count, const char *const *texts);
void tp_h5_set_number(tp_h5 *file, hid_t object, const char *name, hid_t type, const void *value);
void tp_h5_set_numbers(tp_h5 *file, hid_t object, const char *name, hid_t type, int64_t count, const void *values);
/* flag_values 0, 1, ... as int8, and flag_meanings. */
void tp_h5_set_flags(tp_h5 *file, hid_t dataset, int count, const char *const *meanings);

/* Opens any HDF5 file to read, with errors that name the file and the cause. H5Fclose closes all that is open in it. */
tp_status tp_h5_open(const char *path, hid_t *file, tp_error *err);
/* The spaces for moving `count` whole entries of the first axis. The caller closes both, even after a failure. */
herr_t tp_h5_select_rows(hid_t dataset, int64_t first, int64_t count, hid_t *in_file, hid_t *in_memory);
