#include "store/problems/array.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A dataset with more values than this needs a byte in the file for every MOST_PACKED, which no filter exceeds. */
#define TRUSTED_VALUES 0x1p22
#define MOST_PACKED 1e4
#define MOST_VALUES 0x1p48
#define MOST_CACHE_BYTES 0x1p28

enum { CACHE_SLOTS = 65521 };

tp_status tp_dataset_refuse(const tp_dataset *array, tp_error *err, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return tp_fail(err, TP_ERR_INPUT, "'%s': dataset '%s' %s", array->path, array->name, cause);
}

bool tp_dataset_exists(hid_t file, const char *name) { return H5Lexists(file, name, H5P_DEFAULT) > 0; }

static tp_status take_shape(tp_dataset *array, hid_t creation, tp_error *err) {
    hsize_t shape[H5S_MAX_RANK];
    hid_t space = H5Dget_space(array->dataset);
    array->rank = H5Sget_simple_extent_type(space) == H5S_NULL ? -1 : H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    if (array->rank < 0) return tp_dataset_refuse(array, err, "has no values");
    if (array->rank > TP_ARRAY_MOST_AXES)
        return tp_dataset_refuse(array, err, "has %d axes, which is too many", array->rank);
    double values = 1, extent = 1;
    for (int axis = 0; axis < array->rank; axis++) {
        array->shape[axis] = (int64_t)shape[axis];
        values *= (double)shape[axis];
        extent *= fmax((double)shape[axis], 1);
    }
    double stored = H5Pget_layout(creation) == H5D_VIRTUAL ? values : (double)H5Dget_storage_size(array->dataset);
    if (extent > MOST_VALUES || (values > TRUSTED_VALUES && values > MOST_PACKED * stored))
        return tp_dataset_refuse(array, err, "is too large: it claims %.3g values, and the file holds %.0f bytes of it",
                                 extent, stored);
    array->size = (int64_t)values;
    return TP_OK;
}

static tp_status take_type(tp_dataset *array, tp_error *err) {
    hid_t type = H5Dget_type(array->dataset);
    H5T_class_t class = H5Tget_class(type);
    char holder[PATH_MAX] = ""; /* a link may lead to another file */
    bool plain = H5Tequal(type, H5T_NATIVE_DOUBLE) > 0 && H5Fget_name(array->dataset, holder, sizeof holder) > 0 &&
                 strcmp(holder, array->path) == 0 && H5Dget_storage_size(array->dataset) > 0;
    H5Tclose(type);
    haddr_t offset = plain ? H5Dget_offset(array->dataset) : HADDR_UNDEF;
    array->offset = offset < INT64_MAX / 2 ? (int64_t)offset : -1;
    if (class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM) return TP_OK;
    return tp_dataset_refuse(array, err, "does not hold real numbers");
}

static tp_status check_filters(const tp_dataset *array, hid_t creation, tp_error *err) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[32] = "";
        H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return tp_dataset_refuse(
                array, err, "is compressed by filter %d (%s), which this HDF5 lacks; use gzip or none", filter, name);
    }
    return TP_OK;
}

/* A problem may be spread over many chunks. Unless the cache holds them all, each is unpacked again for every read. */
static void widen_cache(hid_t file, tp_dataset *array, hid_t creation) {
    hsize_t chunk[TP_ARRAY_MOST_AXES];
    if (array->rank < 2 || H5Pget_layout(creation) != H5D_CHUNKED || H5Pget_chunk(creation, array->rank, chunk) < 0)
        return;
    double bytes = 2.0 * sizeof(double) * (double)chunk[0];
    for (int axis = 1; axis < array->rank; axis++)
        bytes *= ceil((double)array->shape[axis] / (double)chunk[axis]) * (double)chunk[axis];
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, (size_t)fmin(bytes, MOST_CACHE_BYTES), 1);
    H5Dclose(array->dataset);
    array->dataset = H5Dopen2(file, array->name, access);
    H5Pclose(access);
}

tp_status tp_dataset_open(hid_t file, const char *path, const char *name, tp_dataset *array, tp_error *err) {
    *array = (tp_dataset){.path = path, .offset = -1};
    snprintf(array->name, sizeof array->name, "%s", name);
    if (!tp_dataset_exists(file, name)) return tp_dataset_refuse(array, err, "is missing");
    array->dataset = H5Dopen2(file, name, H5P_DEFAULT);
    if (array->dataset < 0) return tp_dataset_refuse(array, err, "is damaged, or is not a dataset");
    hid_t creation = H5Dget_create_plist(array->dataset);
    tp_status status = take_shape(array, creation, err);
    if (status == TP_OK) status = take_type(array, err);
    if (status == TP_OK) status = check_filters(array, creation, err);
    if (status == TP_OK) widen_cache(file, array, creation);
    H5Pclose(creation);
    return status;
}

tp_status tp_dataset_read(const tp_dataset *array, int64_t first, int64_t count, double *values, tp_error *err) {
    if (!array->size || !count) return TP_OK;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* each thread has its own setting */
    hid_t in_file, in_memory;
    bool read = tp_h5_select_rows(array->dataset, first, count, &in_file, &in_memory) >= 0 &&
                H5Dread(array->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read ? TP_OK : tp_dataset_refuse(array, err, "cannot be read; the file is truncated or damaged");
}
