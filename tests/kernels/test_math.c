/* The elementary functions against libm's long double ones, on every instruction set. */
#include "expr/scalar.h"
#include "kernels/program/program.h"
#include "tests/expr/support.h"

#include <float.h>

typedef struct function {
    const char *name;
    tp_op op;
    double ulps; /* the bound that the manual states */
    long double (*of_one)(long double);
    long double (*of_two)(long double, long double);
} function;

static const function functions[] = {{"exp", TP_OP_EXP, 1.5, expl, NULL},     {"expm1", TP_OP_EXPM1, 2.5, expm1l, NULL},
                                     {"log", TP_OP_LOG, 1.5, logl, NULL},     {"log1p", TP_OP_LOG1P, 1.5, log1pl, NULL},
                                     {"pow", TP_OP_POW, 2, NULL, powl},       {"sin", TP_OP_SIN, 2.5, sinl, NULL},
                                     {"cos", TP_OP_COS, 2.5, cosl, NULL},     {"tan", TP_OP_TAN, 4, tanl, NULL},
                                     {"asin", TP_OP_ASIN, 3, asinl, NULL},    {"acos", TP_OP_ACOS, 3, acosl, NULL},
                                     {"atan2", TP_OP_ATAN2, 2, NULL, atan2l}, {"tanh", TP_OP_TANH, 4, tanhl, NULL},
                                     {"log2", TP_OP_LOG2, 0.6, log2l, NULL},  {"log10", TP_OP_LOG10, 0.6, log10l, NULL},
                                     {"erf", TP_OP_ERF, 1.5, erfl, NULL}};

static double ulps_off(double got, long double exact) {
    double nearest = (double)exact;
    if (!isfinite(nearest) || exact == 0) return same_bits(got, nearest) ? 0 : INFINITY;
    if (isnan(got) || !signbit(got) != !signbit(nearest)) return INFINITY;
    return (double)(fabsl(got - exact) / fmaxl(ldexpl(DBL_EPSILON, ilogbl(exact)), DBL_TRUE_MIN));
}

static void check(const function *f, const tp_pack *a, const tp_pack *b) {
    tp_pack got[TP_ISA_COUNT] = {0};
    EACH_ISA(isa) TP_KERNELS(tp_functions, isa)->of_packs[f->op](&got[isa], a, b, TP_ALL_LANES);
    for (int i = 0; i < TP_LANES; i++) {
        double x = a->lane[i], y = b->lane[i], value = tp_scalar_apply(f->op, x, y, 0);
        double off = ulps_off(value, f->of_one ? f->of_one(x) : f->of_two(x, y));
        if (!(off <= f->ulps)) fail_msg("%s(%a, %a) = %a is off by %g ulp", f->name, x, y, value, off);
        EACH_ISA(isa) assert_true(same_bits(got[isa].lane[i], value));
    }
}

static double any_argument(uint64_t *seed) {
    double sign = below(seed, 2) ? 1 : -1, fraction = uniform(seed, 1, 2);
    switch (below(seed, 8)) {
    case 0: return sign * ldexp(fraction, below(seed, 2098) - 1074);
    case 1: return sign * ldexp(fraction, below(seed, 120) - 60);
    case 2: return sign * (1 + ldexp(fraction - 1.5, -below(seed, 50)));
    case 3: return sign * floor(ldexp(fraction, below(seed, 50))) * M_PI_2;
    case 4: return uniform(seed, -760, 760);
    case 5: return uniform(seed, -20, 20);
    default: return uniform(seed, -1.5, 1.5);
    }
}

/* An exponent that keeps the power in range, or a whole one. */
static double exponent_for(double base, uint64_t *seed) {
    double exponent = uniform(seed, -750, 715) / log(fabs(base));
    return base < 0 ? round(exponent) : exponent;
}

static void errors_are_within_the_stated_bounds(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int f = 0; f < TP_COUNT(functions); f++) {
        for (int round = 0; round < 1500; round++) {
            tp_pack a, b;
            for (int i = 0; i < TP_LANES; i++) {
                a.lane[i] = any_argument(&seed);
                b.lane[i] =
                    functions[f].op == TP_OP_POW && i % 2 ? exponent_for(a.lane[i], &seed) : any_argument(&seed);
            }
            check(&functions[f], &a, &b);
        }
    }
}

static void special_values_are_those_of_c(void **state) {
    (void)state;
    /* 0x1.6ac5b262ca1ffp+849 is the double that is nearest to a multiple of pi/2. */
    const double sizes[TP_LANES / 2] = {
        0,   DBL_TRUE_MIN, DBL_MIN, 0.5,        1,       2,        3,   2.5,
        710, 0x1p40,       0x1p53,  0x1p53 - 1, DBL_MAX, INFINITY, NAN, 0x1.6ac5b262ca1ffp+849};
    tp_pack a, b;
    for (int i = 0; i < TP_LANES; i++) a.lane[i] = i % 2 ? -sizes[i / 2] : sizes[i / 2];
    for (int f = 0; f < TP_COUNT(functions); f++) {
        for (int shift = 0; shift < TP_LANES; shift++) {
            for (int i = 0; i < TP_LANES; i++) b.lane[i] = a.lane[(i + shift) % TP_LANES];
            check(&functions[f], &a, &b);
        }
    }
}

static void tanh_never_passes_one(void **state) {
    (void)state;
    for (int i = 0; i < 100000; i++) assert_true(tp_scalar_tanh(10 + i * 1e-4) <= 1);
    assert_true(tp_scalar_tanh(20) == 1 && tp_scalar_tanh(-1e300) == -1);
}

static void rough_pow_is_within_one_percent(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int i = 0; i < 100000; i++) {
        double x = exp2(uniform(&seed, -1000, 1000)), y = uniform(&seed, -0.5, 0.5);
        assert_true(fabs(tp_scalar_apply(TP_OP_ROUGH_POW, x, y, 0) / pow(x, y) - 1) < 0.01);
    }
    /* What step control counts on: an error that is not finite shrinks the step, and none at all lets it grow. */
    assert_true(tp_scalar_apply(TP_OP_ROUGH_POW, NAN, -0.1, 0) < 1e-30);
    assert_true(tp_scalar_apply(TP_OP_ROUGH_POW, INFINITY, -0.1, 0) < 1e-30);
    assert_true(tp_scalar_apply(TP_OP_ROUGH_POW, 0, -0.1, 0) > 1e30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_are_within_the_stated_bounds), cmocka_unit_test(special_values_are_those_of_c),
        cmocka_unit_test(tanh_never_passes_one), cmocka_unit_test(rough_pow_is_within_one_percent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
