/* A caller's tp_*_def starts with the size that it was compiled with, which may be an earlier or a later version's. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <string.h>

static inline void tp_def_init(void *def, size_t size, const void *defaults, size_t known) {
    memset(def, 0, size);
    memcpy(def, defaults, size < known ? size : known);
    memcpy(def, &size, sizeof size);
}

/* Copies the members that the caller knows of over the defaults in `own`. */
static inline tp_status tp_def_read(void *own, size_t known, const void *given, size_t size, tp_error *err) {
    if (size <= sizeof size) return tp_fail(err, TP_ERR_INPUT, "a def must be filled by its defaults function first");
    if (size > known) return tp_fail(err, TP_ERR_INPUT, "a def is of a later version of Tippe than this library");
    memcpy(own, given, size);
    return TP_OK;
}

static inline bool tp_holds_texts(int32_t count, const char *const *texts) {
    for (int i = 0; i < count; i++)
        if (!texts || !texts[i]) return false;
    return count >= 0;
}

#define TP_DEF_INIT(def, size, defaults) tp_def_init(def, size, &(defaults), sizeof(defaults))
#define TP_DEF_READ(own, given, err) tp_def_read(own, sizeof *(own), given, (given)->size, err)
