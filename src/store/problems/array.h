/* A numeric dataset of someone else's HDF5 file, trusted in nothing. */
#pragma once

#include "store/h5.h"

#define TP_ARRAY_MOST_AXES 3

typedef struct tp_dataset {
    const char *path; /* of the file */
    char name[64];
    hid_t dataset;
    int rank;
    int64_t shape[TP_ARRAY_MOST_AXES], size;
    int64_t offset; /* where the file holds the values as plain doubles, or -1 */
} tp_dataset;

/* Takes a name with slashes too. */
bool tp_dataset_exists(hid_t file, const char *name);
/* H5Fclose closes it. */
tp_status tp_dataset_open(hid_t file, const char *path, const char *name, tp_dataset *array, tp_error *err);
/* `count` whole entries of the first axis, from `first` on; or a scalar. */
tp_status tp_dataset_read(const tp_dataset *array, int64_t first, int64_t count, double *values, tp_error *err);
/* "'path': dataset 'name' ...", as bad input. */
__attribute__((format(printf, 3, 4))) tp_status tp_dataset_refuse(const tp_dataset *array, tp_error *err,
                                                                  const char *format, ...);
