/* The operations of the lanes on one number, with the same bits. Whatever feeds a row uses these in place of libm's. */
#pragma once

#include "plan/node.h"

#include <string.h>

/* Any operation but CONSTANT, INPUT and CALL. Arguments beyond its count are ignored. */
double tp_scalar_apply(tp_op op, double a, double b, double c);

static inline double tp_scalar_mask(bool holds) {
    int64_t bits = holds ? -1 : 0;
    double mask;
    memcpy(&mask, &bits, sizeof mask);
    return mask;
}

static inline double tp_scalar_exp(double x) { return tp_scalar_apply(TP_OP_EXP, x, 0, 0); }
static inline double tp_scalar_expm1(double x) { return tp_scalar_apply(TP_OP_EXPM1, x, 0, 0); }
static inline double tp_scalar_log(double x) { return tp_scalar_apply(TP_OP_LOG, x, 0, 0); }
static inline double tp_scalar_log1p(double x) { return tp_scalar_apply(TP_OP_LOG1P, x, 0, 0); }
static inline double tp_scalar_pow(double x, double y) { return tp_scalar_apply(TP_OP_POW, x, y, 0); }
static inline double tp_scalar_sin(double x) { return tp_scalar_apply(TP_OP_SIN, x, 0, 0); }
static inline double tp_scalar_cos(double x) { return tp_scalar_apply(TP_OP_COS, x, 0, 0); }
static inline double tp_scalar_atan2(double y, double x) { return tp_scalar_apply(TP_OP_ATAN2, y, x, 0); }
static inline double tp_scalar_tanh(double x) { return tp_scalar_apply(TP_OP_TANH, x, 0, 0); }
