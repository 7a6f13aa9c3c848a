#include "base/isa.h"

#include <stdlib.h>
#include <string.h>

const char *tp_isa_name(tp_isa isa) {
    static const char *const names[TP_ISA_COUNT] = {"generic", "avx2", "avx512", "neon"};
    return names[isa];
}

bool tp_isa_available(tp_isa isa) {
#ifdef TP_X86
    if (isa == TP_ISA_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == TP_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#elif defined(TP_ARM)
    if (isa == TP_ISA_NEON) return true; /* every AArch64 system has it */
#endif
    return isa == TP_ISA_GENERIC;
}

tp_status tp_isa_choose(tp_isa *isa, tp_error *err) {
    const char *forced = getenv("TIPPE_ISA");
    bool any = !forced || !*forced;
    for (int i = TP_ISA_COUNT - 1; i >= 0; i--) {
        *isa = (tp_isa)i;
        if (!any && strcmp(forced, tp_isa_name(*isa)) != 0) continue;
        if (tp_isa_available(*isa)) return TP_OK;
        if (!any) return tp_fail(err, TP_ERR_INPUT, "TIPPE_ISA is %s, which this CPU lacks", forced);
    }
    return tp_fail(err, TP_ERR_INPUT, "TIPPE_ISA is '%s'; it must be generic, avx2, avx512 or neon", forced);
}
