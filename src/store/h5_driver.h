/* An HDF5 file driver that hides failed writes from HDF5, which cannot close a file after one and crashes at exit.
 * It works on file->staged.fd, and leaves the first errno in file->cause. */
#pragma once

#include "store/h5.h"

/* Registers the driver as file->driver, and sets it in the access list. Negative on failure. */
herr_t tp_h5_use_driver(tp_h5 *file, hid_t access);
