/* Machine code for compiled programs, in AVX2, AVX-512 or NEON. It gives the interpreter's bits. */
#pragma once

#include "base/isa.h"
#include "plan/instruction.h"

#include <stddef.h>

/* A study with a program of more instructions than this waits for its code to be fetched, and for little else. So each
 * instruction is written once, in a loop over the lanes. */
enum { TP_LARGE_PROGRAM = 2048 };

typedef struct tp_native {
    void *memory;
    size_t size;
} tp_native;

/* Points each program's `run` at machine code. Whatever stands in the way, the interpreter stays in place: another CPU,
 * TIPPE_NATIVE=0, a lack of memory, or a system that forbids executable pages. */
tp_native tp_native_install(tp_code *const *codes, int count, tp_isa isa, int slots, int constants);
void tp_native_release(tp_native native);
