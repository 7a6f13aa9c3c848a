/* What the tests of the public functions share. They use nothing but the installed header. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <tippe.h>

#include <cmocka.h>

#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        tp_error err = {0};                                                                                            \
        if ((call) != TP_OK) fail_msg("%s", err.message);                                                              \
    } while (0)

#define assert_refused(call, words)                                                                                    \
    do {                                                                                                               \
        tp_error err = {0};                                                                                            \
        assert_int_equal(call, TP_ERR_INPUT);                                                                          \
        if (!strstr(err.message, words)) fail_msg("'%s' lacks '%s'", err.message, words);                              \
    } while (0)

#define assert_near(value, expected, within)                                                                           \
    do {                                                                                                               \
        double got = (value), wanted = (expected);                                                                     \
        if (!(fabs(got - wanted) <= (within))) fail_msg("%s is %.15g, not %.15g", #value, got, wanted);                \
    } while (0)

static inline tp_study *load(const char *text) {
    tp_study *study = NULL;
    assert_ok(tp_study_load_text(text, NULL, &study, &err));
    return study;
}
