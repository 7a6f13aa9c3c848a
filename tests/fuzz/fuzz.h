/* What the fuzz targets share. A broken promise aborts, which libFuzzer reports with its input. */
#pragma once

#include "study/study.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void demand(bool promise) {
    if (!promise) abort();
}

/* The caller frees it. */
static inline char *text_of(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    demand(text != NULL);
    return memcpy(text, data, size);
}

/* A study is either read, or refused as bad input in one line. NULL in the second case. */
static inline tp_plan *load_source(tp_source source) {
    tp_plan *plan;
    tp_error err;
    if (tp_plan_load(&source, &plan, &err) == TP_OK) return plan;
    demand(err.status == TP_ERR_INPUT && *err.message && !strchr(err.message, '\n'));
    return NULL;
}

static inline tp_plan *load(const char *study, const char *table) {
    return load_source((tp_source){.path = "in.yaml", .text = study, .table = table});
}
