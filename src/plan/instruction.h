/* What a program is made of: the compiler writes it, and the interpreter and the native back end read it. */
#pragma once

#include "plan/node.h"
#include "plan/program.h"

/* An instruction does a tp_op or one of these. */
enum {
    TP_DO_SINCOS = TP_OP_COUNT, /* sin a; and cos a goes to the slot in the place of b */
    TP_DO_FMSUB,                /* a b - c */
    TP_DO_FNMADD,               /* c - a b */
    TP_DO_FNMSUB,               /* -(a b) - c */
    TP_DO_MOVE,
    TP_DO_SKIP, /* go to `target` if no lane has the mask a */
    TP_DO_JUMP,
    TP_DO_COUNT
};

typedef struct tp_instruction {
    uint8_t op, count; /* of arguments */
    uint8_t spent;     /* bit i: nothing reads argument i's value afterwards */
    int32_t result;    /* a slot */
    int32_t arg[3];    /* a slot, or ~k for constant k. A function's are all slots */
    int32_t target;    /* the instruction that a jump goes to, always a later one; or a call's place in `functions` */
} tp_instruction;

/* Whether an instruction runs as a function of whole packs. */
static inline bool tp_is_function(int op) { return op >= TP_OP_EXP && op <= TP_DO_SINCOS; }
static inline bool tp_is_jump(int op) { return op == TP_DO_SKIP || op == TP_DO_JUMP; }

/* A constant, repeated to fill the widest register. */
typedef struct tp_splatted {
    _Alignas(64) double lane[8];
} tp_splatted;

/* The constants that every pool starts with, as bit patterns. */
enum { TP_SIGN_BIT, TP_ALL_BUT_SIGN, TP_ALL_BITS, TP_FIXED_CONSTANTS };

typedef struct tp_code {
    tp_program program;
    tp_instruction *instructions;
    int count, function_count;
    /* A value in one of these slots lives within one outermost region, or one run of instructions between such, that
     * calls no function. Code that goes through that a few lanes at a time need keep only those. */
    int first_local, n_local;
    const tp_splatted *constants;
    const tp_scalar_function *functions;
} tp_code;
