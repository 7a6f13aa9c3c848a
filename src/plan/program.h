/* A compiled list of assignments to the slots of a frame. expr/compile.h makes them. */
#pragma once

#include "base/pack.h"

typedef struct tp_program tp_program;
struct tp_program {
    void (*run)(const tp_program *program, tp_pack *frame);
    int operations; /* a measure of its cost */
};

/* Runs over all lanes. Any thread may, on a frame of its own. */
static inline void tp_run(const tp_program *program, tp_pack *frame) { program->run(program, frame); }
