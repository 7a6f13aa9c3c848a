/* Failing with a message. */
#pragma once

#include "tippe.h"

/* Fills `err`, if given, and returns `status`. */
__attribute__((format(printf, 3, 4))) tp_status tp_fail(tp_error *err, tp_status status, const char *format, ...);

static inline tp_status tp_out_of_memory(tp_error *err) {
    tp_fail(err, TP_ERR_MEMORY, "out of memory");
    return TP_ERR_MEMORY;
}

/* Returns from the caller if `call` fails. */
#define TP_TRY(call)                                                                                                   \
    do {                                                                                                               \
        tp_status tried_ = (call);                                                                                     \
        if (tried_ != TP_OK) return tried_;                                                                            \
    } while (0)

#define TP_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
