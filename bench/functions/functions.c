/* The elementary functions beside SLEEF's deterministic ones of the nearest accuracy. Prints a line for each: its name,
 * the seconds for a number in Tippe and in SLEEF, and the worst error of each in ulp. */
#include "base/clock.h"
#include "kernels/program/program.h"

#include <float.h>
#include <immintrin.h>
#include <math.h>
#include <sleef.h>
#include <stdio.h>

#ifdef __AVX512F__
#define ISA TP_ISA_AVX512
#define SLEEF(name, ulp) Sleef_finz_##name##d8_##ulp##avx512f
typedef __m512d vector;
#else
#define ISA TP_ISA_AVX2
#define SLEEF(name, ulp) Sleef_finz_##name##d4_##ulp##avx2
typedef __m256d vector;
#endif

enum { PACKS = 32, ROUNDS = 2000, TURNS = 5 };

#define PEER(name, ulp, ...)                                                                                           \
    static void peer_##name(tp_pack *result, const tp_pack *a, const tp_pack *b, tp_lane_set lanes) {                  \
        (void)lanes;                                                                                                   \
        for (size_t r = 0; r < sizeof(tp_pack) / sizeof(vector); r++) {                                                \
            vector x = ((const vector *)a)[r], y = ((const vector *)b)[r];                                             \
            (void)y;                                                                                                   \
            ((vector *)result)[r] = SLEEF(name, ulp)(__VA_ARGS__);                                                     \
        }                                                                                                              \
    }
PEER(exp, u10, x)
PEER(log, u35, x)
PEER(pow, u10, x, y)
PEER(sin, u35, x)
PEER(atan2, u35, x, y)
PEER(tanh, u35, x)

typedef struct function {
    const char *name;
    tp_op op;
    tp_pack_function peer;
    long double (*of_one)(long double);
    long double (*of_two)(long double, long double);
} function;

static tp_pack first[PACKS], second[PACKS], results[PACKS];

static double seconds_for(tp_pack_function f) {
    double start = tp_seconds();
    for (int round = 0; round < ROUNDS; round++)
        for (int p = 0; p < PACKS; p++) f(&results[p], &first[p], &second[p], TP_ALL_LANES);
    return (tp_seconds() - start) / (ROUNDS * PACKS * TP_LANES);
}

static double worst_error(const function *f) {
    double worst = 0;
    for (int p = 0; p < PACKS; p++) {
        for (int i = 0; i < TP_LANES; i++) {
            double x = first[p].lane[i], y = second[p].lane[i];
            long double exact = f->of_one ? f->of_one(x) : f->of_two(x, y);
            worst = fmax(worst, (double)(fabsl(results[p].lane[i] - exact) / ldexpl(DBL_EPSILON, ilogbl(exact))));
        }
    }
    return worst;
}

int main(void) {
    static const function functions[] = {
        {"exp", TP_OP_EXP, peer_exp, expl, NULL},         {"log", TP_OP_LOG, peer_log, logl, NULL},
        {"pow", TP_OP_POW, peer_pow, NULL, powl},         {"sin", TP_OP_SIN, peer_sin, sinl, NULL},
        {"atan2", TP_OP_ATAN2, peer_atan2, NULL, atan2l}, {"tanh", TP_OP_TANH, peer_tanh, tanhl, NULL}};
    for (int k = 0; k < PACKS * TP_LANES; k++) {
        first[k / TP_LANES].lane[k % TP_LANES] = 6 * fmod((k + 1) * M_SQRT2, 1);
        second[k / TP_LANES].lane[k % TP_LANES] = 6 * fmod((k + 1) * M_E, 1) - 3;
    }
    for (const function *f = functions; f < functions + TP_COUNT(functions); f++) {
        tp_pack_function sides[2] = {TP_KERNELS(tp_functions, ISA)->of_packs[f->op], f->peer};
        double seconds[2] = {INFINITY, INFINITY}, error[2];
        for (int turn = 0; turn < 2 * TURNS; turn++) {
            seconds[turn % 2] = fmin(seconds[turn % 2], seconds_for(sides[turn % 2]));
            error[turn % 2] = worst_error(f);
        }
        printf("%s %g %g %g %g\n", f->name, seconds[0], seconds[1], error[0], error[1]);
    }
    return 0;
}
