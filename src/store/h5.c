#include "store/h5.h"

#include "store/h5_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5_hl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ORDERED = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED, INDEX_BATCH = 1 << 15 };

const char *tp_hdf5_version(void) { return H5_VERSION; }

/* The first cause stands, which may be the driver's. */
static void note(tp_h5 *file, int cause) {
    if (!file->cause) file->cause = cause;
}

/* Passes on what an HDF5 call returned, and notes a failure. */
static hid_t checked(tp_h5 *file, hid_t returned) {
    if (returned < 0) note(file, -1);
    return returned;
}

static hid_t access_list(tp_h5 *file) {
    hid_t access = checked(file, H5Pcreate(H5P_FILE_ACCESS));
    checked(file, tp_h5_use_driver(file, access));
    checked(file, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    /* Metadata stays in memory, so that HDF5 never reads back what the driver could not write. */
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    checked(file, H5Pget_mdc_config(access, &cache));
    cache.evictions_enabled = false;
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    checked(file, H5Pset_mdc_config(access, &cache));
    return access;
}

static hid_t creation_list(tp_h5 *file, hid_t class) {
    hid_t creation = checked(file, H5Pcreate(class));
    checked(file, H5Pset_attr_creation_order(creation, ORDERED));
    checked(file, H5Pset_obj_track_times(creation, false));
    return creation;
}

tp_status tp_h5_create(tp_h5 *file, const char *path, const char *folder, tp_file_kind kind, tp_error *err) {
    *file = (tp_h5){.root = H5I_INVALID_HID, .driver = H5I_INVALID_HID};
    TP_TRY(tp_staged_open(&file->staged, path, folder, err));
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = access_list(file), creation = creation_list(file, H5P_FILE_CREATE);
    checked(file, H5Pset_link_creation_order(creation, ORDERED));
    if (!file->cause) file->root = checked(file, H5Fcreate(file->staged.temporary, H5F_ACC_TRUNC, creation, access));
    H5Pclose(creation);
    H5Pclose(access);
    tp_h5_set_number(file, file->root, "format_version", H5T_NATIVE_INT32, &(int32_t){TP_FORMAT_VERSION});
    tp_h5_set_text(file, file->root, "tippe_kind", tp_file_kind_name(kind));
    tp_h5_set_text(file, file->root, "tippe_version", TP_VERSION);
    return file->cause ? tp_h5_finish(file, TP_OK, err) : TP_OK;
}

tp_status tp_h5_status(const tp_h5 *file, tp_error *err) {
    if (file->cause > 0) return tp_cannot_write(err, file->staged.path, file->cause);
    if (file->cause < 0) return tp_fail(err, TP_ERR_IO, "cannot write '%s': HDF5 failed", file->staged.path);
    return TP_OK;
}

tp_status tp_h5_finish(tp_h5 *file, tp_status so_far, tp_error *err) {
    if (so_far != TP_OK && !file->cause) file->cause = ECANCELED;
    if (!file->cause) note(file, tp_h5_list_attachments(&file->scales));
    tp_h5_scales_free(&file->scales);
    if (file->root >= 0) checked(file, H5Fclose(file->root));
    if (file->driver >= 0) H5FDunregister(file->driver);
    file->root = file->driver = H5I_INVALID_HID;
    return tp_staged_finish(&file->staged, so_far == TP_OK ? tp_h5_status(file, err) : so_far, err);
}

static hid_t create_dataset(tp_h5 *file, const char *name, hid_t type, int rank, const hsize_t *shape,
                            const void *fill) {
    if (file->cause) return H5I_INVALID_HID;
    hid_t space = checked(file, rank ? H5Screate_simple(rank, shape, NULL) : H5Screate(H5S_SCALAR));
    hid_t creation = creation_list(file, H5P_DATASET_CREATE), link = checked(file, H5Pcreate(H5P_LINK_CREATE));
    if (fill)
        checked(file, H5Pset_fill_value(creation, type, fill));
    else if (H5Tget_class(type) != H5T_STRING)
        checked(file, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    checked(file, H5Pset_char_encoding(link, H5T_CSET_UTF8));
    hid_t dataset = checked(file, H5Dcreate2(file->root, name, type, space, link, creation, H5P_DEFAULT));
    H5Pclose(link);
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

hid_t tp_h5_scale(tp_h5 *file, const char *name, hid_t type, int64_t length) {
    hid_t scale = create_dataset(file, name, type, 1, &(hsize_t){(hsize_t)length}, NULL);
    if (!file->cause) checked(file, H5DSset_scale(scale, name));
    return scale;
}

hid_t tp_h5_index_scale(tp_h5 *file, const char *name, int64_t length) {
    hid_t scale = tp_h5_scale(file, name, H5T_NATIVE_INT64, length);
    int64_t *values = malloc(INDEX_BATCH * sizeof *values);
    if (!values && !file->cause) file->cause = ENOMEM;
    for (int64_t first = 0; values && first < length && !file->cause; first += INDEX_BATCH) {
        int64_t count = length - first < INDEX_BATCH ? length - first : INDEX_BATCH;
        for (int64_t i = 0; i < count; i++) values[i] = first + i;
        tp_h5_write(file, scale, H5T_NATIVE_INT64, first, count, values);
    }
    free(values);
    return scale;
}

static hid_t create_over(tp_h5 *file, const char *name, hid_t type, int rank, const hid_t *scales, const void *fill) {
    hsize_t shape[TP_MOST_AXES] = {0};
    for (int axis = 0; axis < rank && !file->cause; axis++) {
        hid_t space = checked(file, H5Dget_space(scales[axis]));
        checked(file, H5Sget_simple_extent_dims(space, &shape[axis], NULL));
        H5Sclose(space);
    }
    hid_t dataset = create_dataset(file, name, type, rank, shape, fill);
    if (!file->cause) note(file, tp_h5_attach_scales(&file->scales, dataset, rank, scales));
    return dataset;
}

hid_t tp_h5_dataset(tp_h5 *file, const char *name, hid_t type, int rank, const hid_t *scales) {
    return create_over(file, name, type, rank, scales, NULL);
}

hid_t tp_h5_uniform_dataset(tp_h5 *file, const char *name, double value, int rank, const hid_t *scales) {
    return create_over(file, name, H5T_NATIVE_DOUBLE, rank, scales, &value);
}

herr_t tp_h5_select_rows(hid_t dataset, int64_t first, int64_t count, hid_t *in_file, hid_t *in_memory) {
    hsize_t start[H5S_MAX_RANK] = {(hsize_t)first}, shape[H5S_MAX_RANK];
    *in_file = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(*in_file, shape, NULL);
    shape[0] = (hsize_t)count;
    *in_memory = rank > 0 ? H5Screate_simple(rank, shape, NULL) : H5Screate(H5S_SCALAR);
    if (rank < 0 || *in_memory < 0) return -1;
    return rank ? H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, start, NULL, shape, NULL) : 0;
}

void tp_h5_write(tp_h5 *file, hid_t dataset, hid_t type, int64_t first, int64_t count, const void *values) {
    if (file->cause || !count) return;
    hid_t in_file, in_memory;
    checked(file, tp_h5_select_rows(dataset, first, count, &in_file, &in_memory));
    if (!file->cause) checked(file, H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, values));
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

/* Variable-length UTF-8. The caller closes it. */
static hid_t text_type(void) {
    hid_t type = H5Tcopy(H5T_C_S1);
    if (H5Tset_size(type, H5T_VARIABLE) >= 0 && H5Tset_cset(type, H5T_CSET_UTF8) >= 0) return type;
    H5Tclose(type);
    return H5I_INVALID_HID;
}

void tp_h5_text_dataset(tp_h5 *file, const char *name, const char *text) {
    hid_t type = checked(file, text_type());
    tp_h5_write(file, create_dataset(file, name, type, 0, NULL, NULL), type, 0, 1, &text);
    H5Tclose(type);
}

/* A `count` of 0 makes a scalar. */
static void set_attribute(tp_h5 *file, hid_t object, const char *name, hid_t type, hsize_t count, const void *values) {
    if (file->cause) return;
    hid_t space = checked(file, count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR));
    hid_t attribute = checked(file, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    checked(file, H5Awrite(attribute, type, values));
    checked(file, H5Aclose(attribute));
    H5Sclose(space);
}

void tp_h5_set_text(tp_h5 *file, hid_t object, const char *name, const char *text) {
    hid_t type = checked(file, text_type());
    set_attribute(file, object, name, type, 0, &text);
    H5Tclose(type);
}

void tp_h5_set_texts(tp_h5 *file, hid_t object, const char *name, int count, const char *const *texts) {
    if (!count) return;
    hid_t type = checked(file, text_type());
    set_attribute(file, object, name, type, (hsize_t)count, texts);
    H5Tclose(type);
}

void tp_h5_set_number(tp_h5 *file, hid_t object, const char *name, hid_t type, const void *value) {
    set_attribute(file, object, name, type, 0, value);
}

void tp_h5_set_numbers(tp_h5 *file, hid_t object, const char *name, hid_t type, int64_t count, const void *values) {
    if (count) set_attribute(file, object, name, type, (hsize_t)count, values);
}

void tp_h5_set_flags(tp_h5 *file, hid_t dataset, int count, const char *const *meanings) {
    int8_t values[INT8_MAX];
    char words[2048] = "";
    for (int i = 0; i < count; i++) {
        values[i] = (int8_t)i;
        size_t used = strlen(words);
        snprintf(words + used, sizeof words - used, "%s%s", i ? " " : "", meanings[i]);
    }
    set_attribute(file, dataset, "flag_values", H5T_NATIVE_INT8, (hsize_t)count, values);
    tp_h5_set_text(file, dataset, "flag_meanings", words);
}

/* Why HDF5 would not open a file. */
static tp_status explain_refusal(const char *path, tp_error *err) {
    static const char signature[] = "\211HDF\r\n\032\n";
    char head[sizeof signature - 1];
    int fd = open(path, O_RDONLY | O_CLOEXEC), cause = fd < 0 ? errno : tp_read_at(fd, head, sizeof head, 0);
    if (fd >= 0) close(fd);
    if (cause && cause != ENODATA) return tp_fail(err, TP_ERR_INPUT, "cannot read '%s': %s", path, strerror(cause));
    if (cause) return tp_fail(err, TP_ERR_INPUT, "'%s' is empty or truncated", path);
    if (memcmp(head, signature, sizeof head) != 0) return tp_fail(err, TP_ERR_INPUT, "'%s' is not an HDF5 file", path);
    return tp_fail(err, TP_ERR_INPUT, "'%s' is truncated or damaged", path);
}

tp_status tp_h5_open(const char *path, hid_t *file, tp_error *err) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (access < 0) return tp_out_of_memory(err);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    H5Pset_sieve_buf_size(access, 4096); /* each open dataset keeps one, and a study may have thousands */
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, false, true);
#endif
    *file = H5Fopen(path, H5F_ACC_RDONLY, access);
    /* HDF5 refuses a file that the host program has open with other settings. Under another driver it is another file.
     */
    if (*file < 0 && H5Pset_fapl_stdio(access) >= 0) *file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return *file < 0 ? explain_refusal(path, err) : TP_OK;
}
