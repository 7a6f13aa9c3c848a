/* The root attributes that a result has from its study, as plain data. */
#pragma once

#include "base/arena.h"
#include "plan/plan.h"

/* Where the rows came from. */
typedef struct tp_provenance {
    const char *isa, *blas_core; /* several are joined by commas */
    uint64_t stamp;              /* its hash */
    int64_t engine_version;
    int n_reasons;
    const char *const *reasons;
} tp_provenance;

/* The list is whole unless the arena has failed. */
typedef struct tp_attributes {
    tp_arena *arena;
    int count;
    tp_attribute *at;
} tp_attributes;

void tp_add_text_attribute(tp_attributes *list, const char *name, const char *text);
void tp_add_number_attribute(tp_attributes *list, const char *name, uint64_t number);
/* Those that say how to run the study again, and how its rows are laid out. They point into `plan`. */
void tp_add_study_attributes(tp_attributes *list, const tp_plan *plan, const tp_provenance *provenance);
