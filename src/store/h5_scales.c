#include "store/h5_scales.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

typedef struct reference {
    hobj_ref_t dataset;
    int dimension;
} reference;

struct tp_h5_attachment {
    hid_t scale; /* H5I_INVALID_HID once it is listed */
    reference by;
};

/* Closes `type`. */
static int write_list(hid_t object, const char *name, hid_t type, hsize_t count, const void *values) {
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool failed = H5Awrite(attribute, type, values) < 0;
    failed |= H5Aclose(attribute) < 0;
    H5Sclose(space);
    H5Tclose(type);
    return -failed;
}

int tp_h5_attach_scales(tp_h5_scales *all, hid_t dataset, int rank, const hid_t *scales) {
    if (!rank) return 0;
    if (all->count + rank > all->capacity) {
        size_t capacity = 2 * all->capacity + 64;
        void *larger = realloc(all->attachments, capacity * sizeof *all->attachments);
        if (!larger) return ENOMEM;
        all->attachments = larger;
        all->capacity = capacity;
    }
    hobj_ref_t own, of_scale[TP_MOST_AXES];
    hvl_t lists[TP_MOST_AXES];
    if (H5Rcreate(&own, dataset, ".", H5R_OBJECT, -1) < 0) return -1;
    for (int axis = 0; axis < rank; axis++) {
        if (H5Rcreate(&of_scale[axis], scales[axis], ".", H5R_OBJECT, -1) < 0) return -1;
        lists[axis] = (hvl_t){1, &of_scale[axis]};
        all->attachments[all->count++] = (struct tp_h5_attachment){scales[axis], {own, axis}};
    }
    return write_list(dataset, "DIMENSION_LIST", H5Tvlen_create(H5T_STD_REF_OBJ), (hsize_t)rank, lists);
}

static hid_t reference_type(void) {
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(reference));
    if (H5Tinsert(type, "dataset", offsetof(reference, dataset), H5T_STD_REF_OBJ) >= 0 &&
        H5Tinsert(type, "dimension", offsetof(reference, dimension), H5T_NATIVE_INT) >= 0)
        return type;
    H5Tclose(type);
    return H5I_INVALID_HID;
}

int tp_h5_list_attachments(tp_h5_scales *all) {
    if (!all->count) return 0;
    reference *list = calloc(all->count, sizeof *list); /* its padding is written too */
    int cause = list ? 0 : ENOMEM;
    struct tp_h5_attachment *end = all->attachments + all->count;
    for (struct tp_h5_attachment *first = all->attachments; first < end && !cause; first++) {
        hid_t scale = first->scale;
        if (scale == H5I_INVALID_HID) continue;
        hsize_t count = 0;
        for (struct tp_h5_attachment *it = first; it < end; it++) {
            if (it->scale != scale) continue;
            list[count].dataset = it->by.dataset;
            list[count++].dimension = it->by.dimension;
            it->scale = H5I_INVALID_HID;
        }
        cause = write_list(scale, "REFERENCE_LIST", reference_type(), count, list);
    }
    free(list);
    return cause;
}

void tp_h5_scales_free(tp_h5_scales *all) {
    free(all->attachments);
    *all = (tp_h5_scales){0};
}
