/* Running compiled programs, and the functions that they call. */
#pragma once

#include "base/isa.h"
#include "plan/instruction.h"

/* The result may be an argument. A function of one argument ignores b. Registers without any of `lanes` are left out.
 */
typedef void (*tp_pack_function)(tp_pack *result, const tp_pack *a, const tp_pack *b, tp_lane_set lanes);

typedef struct tp_function_kernels {
    tp_pack_function of_packs[TP_OP_COUNT]; /* from TP_OP_EXP to TP_OP_PART */
    double (*of_numbers[TP_OP_COUNT])(double a, double b);
    void (*sincos)(tp_pack *sine, const tp_pack *a, tp_pack *cosine, tp_lane_set lanes);
    void (*call)(tp_pack *result, const tp_pack *a, const tp_pack *b, const tp_pack *c, tp_scalar_function function,
                 tp_lane_set lanes);
} tp_function_kernels;
TP_DECLARE_KERNELS(tp_function_kernels, tp_functions);

typedef struct tp_interpreter_kernels {
    void (*run)(const tp_program *program, tp_pack *frame); /* of a tp_code */
} tp_interpreter_kernels;
TP_DECLARE_KERNELS(tp_interpreter_kernels, tp_interpreter);
