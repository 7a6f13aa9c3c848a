/* The instruction sets that kernels/ is compiled for, and the choice among them at run time. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

typedef enum tp_isa { TP_ISA_GENERIC, TP_ISA_AVX2, TP_ISA_AVX512, TP_ISA_NEON, TP_ISA_COUNT } tp_isa;

const char *tp_isa_name(tp_isa isa);
bool tp_isa_available(tp_isa isa);
/* The widest that this CPU has, or the one that TIPPE_ISA names. */
tp_status tp_isa_choose(tp_isa *isa, tp_error *err);

/* A kernel file defines `const type TP_ISA(name)`; its header declares the copies, and src/ picks one. */
#ifdef TP_X86
#define TP_DECLARE_KERNELS(type, name) extern const type name##_generic, name##_avx2, name##_avx512
#define TP_KERNELS(name, isa)                                                                                          \
    ((isa) == TP_ISA_AVX512 ? &name##_avx512 : (isa) == TP_ISA_AVX2 ? &name##_avx2 : &name##_generic)
#elif defined(TP_ARM)
#define TP_DECLARE_KERNELS(type, name) extern const type name##_generic, name##_neon
#define TP_KERNELS(name, isa) ((isa) == TP_ISA_NEON ? &name##_neon : &name##_generic)
#else
#define TP_DECLARE_KERNELS(type, name) extern const type name##_generic
#define TP_KERNELS(name, isa) ((void)(isa), &name##_generic)
#endif
