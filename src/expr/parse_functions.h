/* The functions of the expression language. */
#pragma once

#include "expr/graph.h"

/* How a result's dimension follows from the arguments'. */
typedef enum tp_result_rule {
    TP_GIVES_NUMBER,
    TP_GIVES_ANGLE,
    TP_GIVES_ROOT,
    TP_GIVES_SAME,  /* that of all the arguments */
    TP_GIVES_CHOICE /* that of all but the first */
} tp_result_rule;

typedef struct tp_function {
    const char *name;
    int arguments;
    bool chains; /* it takes more too: f(a, b, c) is f(f(a, b), c) */
    tp_result_rule rule;
    tp_op op;                                   /* the whole function, unless there is `build` */
    tp_expr (*build)(const tp_expr *arguments); /* may be NULL */
} tp_function;

/* Up to one without a name. */
extern const tp_function tp_functions[];
