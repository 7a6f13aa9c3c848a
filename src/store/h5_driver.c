#include "store/h5_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

enum { WRITE_BEHIND_BYTES = 8 << 20 };

typedef struct open_file {
    H5FD_t base;
    tp_h5 *owner;
    haddr_t allocated, written;
    size_t dirty;
} open_file;

typedef struct settings {
    tp_h5 *owner;
} settings;

static H5FD_t *open_staged(const char *name, unsigned flags, hid_t access, haddr_t largest) {
    (void)name, (void)flags, (void)largest;
    const settings *given = H5Pget_driver_info(access);
    open_file *file = given ? calloc(1, sizeof *file) : NULL;
    if (file) file->owner = given->owner;
    if (given && !file) given->owner->cause = ENOMEM;
    return (H5FD_t *)file;
}

static herr_t close_staged(H5FD_t *file) {
    free(file);
    return 0;
}

static herr_t features(const H5FD_t *file, unsigned long *flags) {
    (void)file;
    *flags = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return ((const open_file *)file)->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t type, haddr_t end) {
    (void)type;
    ((open_file *)file)->allocated = end;
    return 0;
}

static haddr_t get_written(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return ((const open_file *)file)->written;
}

static herr_t read_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t at, size_t size, void *bytes) {
    (void)type, (void)transfer;
    tp_h5 *owner = ((open_file *)base)->owner;
    memset(bytes, 0, size);
    int cause = tp_read_at(owner->staged.fd, bytes, size, (int64_t)at);
    if (cause != ENODATA && !owner->cause) owner->cause = cause;
    return 0;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t at, size_t size, const void *bytes) {
    (void)type, (void)transfer;
    open_file *file = (open_file *)base;
    tp_h5 *owner = file->owner;
    if (!owner->cause) owner->cause = tp_write_at(owner->staged.fd, bytes, size, (int64_t)at);
    if (at + size > file->written) file->written = at + size;
#ifdef SYNC_FILE_RANGE_WRITE
    /* The disk works while the rest is being written, so that the final sync is short. */
    file->dirty += size;
    if (file->dirty >= WRITE_BEHIND_BYTES) {
        sync_file_range(owner->staged.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        file->dirty = 0;
    }
#endif
    return 0;
}

static herr_t set_length(H5FD_t *base, hid_t transfer, hbool_t closing) {
    (void)transfer, (void)closing;
    open_file *file = (open_file *)base;
    tp_h5 *owner = file->owner;
    if (file->written != file->allocated && !owner->cause && ftruncate(owner->staged.fd, (off_t)file->allocated) != 0)
        owner->cause = errno;
    file->written = file->allocated;
    return 0;
}

herr_t tp_h5_use_driver(tp_h5 *file, hid_t access) {
    static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION
        .version = H5FD_CLASS_VERSION,
        .value = 500, /* of the range for drivers that are not published */
#endif
        .name = "tippe",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_STRONG,
        .fapl_size = sizeof(settings),
        .open = open_staged,
        .close = close_staged,
        .query = features,
        .get_eoa = get_allocated,
        .set_eoa = set_allocated,
        .get_eof = get_written,
        .read = read_bytes,
        .write = write_bytes,
        .truncate = set_length,
        .fl_map = H5FD_FLMAP_DICHOTOMY,
    };
    file->driver = H5FDregister(&driver);
    return file->driver < 0 ? -1 : H5Pset_driver(access, file->driver, &(settings){file});
}
