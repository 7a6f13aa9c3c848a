/* Attaching dimension scales, in the attributes of HDF5's Dimension Scale Specification. H5DSattach_scale writes a
 * scale's whole REFERENCE_LIST again for each dataset, which is quadratic; here it is written once. */
#pragma once

#include <hdf5.h>

enum { TP_MOST_AXES = 3 };

typedef struct tp_h5_scales {
    struct tp_h5_attachment *attachments;
    size_t count, capacity;
} tp_h5_scales;

/* These give 0, ENOMEM, or -1 for a failure inside HDF5. The scales stay open until they are listed. */
int tp_h5_attach_scales(tp_h5_scales *all, hid_t dataset, int rank, const hid_t *scales);
int tp_h5_list_attachments(tp_h5_scales *all);
void tp_h5_scales_free(tp_h5_scales *all);
