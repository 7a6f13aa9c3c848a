/* The Sobol' generator and the shuffle, on every instruction set that this CPU has. */
#include "sampling/sobol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* The third dimension has the polynomial x^2 + x + 1 and m = 1, 3, which give m_3 = 3 and m_4 = 9. Their bits are
 * stored reversed. */
static void directions_follow_the_recurrence(void **state) {
    (void)state;
    tp_sobol_axis axes[3];
    tp_sobol_directions(3, axes);
    static const uint64_t reversed[] = {1, 3, 6, 9};
    for (int k = 0; k < 4; k++) assert_int_equal(axes[2].direction[k], reversed[k]);
}

/* Each generator matrix is triangular with a unit diagonal, which puts one of 2^k points in each of 2^k strata. */
static void every_dimension_is_stratified(void **state) {
    (void)state;
    tp_sobol_axis *axes = calloc(TP_SOBOL_DIMENSIONS, sizeof *axes);
    assert_non_null(axes);
    tp_sobol_directions(TP_SOBOL_DIMENSIONS, axes);
    for (int d = 0; d < TP_SOBOL_DIMENSIONS; d++)
        for (int k = 0; k < TP_INDEX_BITS; k++) assert_int_equal(axes[d].direction[k] >> k, 1);
    free(axes);
}

/* At indices that no quick study reaches. */
static void far_replicates_draw_alike_everywhere(void **state) {
    (void)state;
    tp_sobol_axis axes[5] = {[4].scramble = {0x123456789abcdef1, 0xfedcba9876543211}};
    tp_sobol_directions(5, axes);
    tp_shuffle shuffle = {(int64_t)1 << 40, 1 << 20, 1 << 20, 8, {1, 2, 3, 4, 5, 6, 7, 8}};
    tp_pack index, drawn[TP_ISA_COUNT][3];
    for (int l = 0; l < TP_LANES; l++) index.bits[l] = ((int64_t)1 << 40) - 1 - l;
    for (int isa = 0; isa < TP_ISA_COUNT; isa++) {
        if (!tp_isa_available(isa)) continue;
        const tp_draw_kernels *kernels = TP_KERNELS(tp_draw_kernel, isa);
        tp_pack stratum, *out = drawn[isa];
        kernels->sobol(&axes[4], &index, &out[0]);
        kernels->random((tp_stream){1, 2}, &index, &out[1]);
        kernels->shuffle(&shuffle, &index, &stratum);
        out[2] = out[1];
        kernels->stratify(shuffle.count, &stratum, &out[2]);
        tp_lane_set strata = 0;
        for (int l = 0; l < TP_LANES; l++) {
            strata |= (tp_lane_set)1 << (int)(out[0].lane[l] * TP_LANES);
            assert_int_equal((int64_t)(out[2].lane[l] * 0x1p40), stratum.bits[l]);
        }
        assert_int_equal(strata, TP_ALL_LANES);
        assert_memory_equal(drawn[isa], drawn[0], sizeof drawn[0]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(directions_follow_the_recurrence),
                                       cmocka_unit_test(every_dimension_is_stratified),
                                       cmocka_unit_test(far_replicates_draw_alike_everywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
