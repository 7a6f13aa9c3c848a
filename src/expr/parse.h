/* The expression language of studies: text to a graph. The arithmetic is exact, and NaN passes through it. */
#pragma once

#include "expr/graph.h"
#include "expr/units.h"

enum { TP_MAX_NAME_BYTES = 100, TP_MAX_EXPRESSION_DEPTH = 100 };

typedef struct tp_operand {
    tp_expr expr;
    tp_dimension dimension;
} tp_operand;

typedef struct tp_parser {
    tp_graph *graph;
    /* The value of a name, which may hold dots and stands at `at`; or false after a complaint in `error`. The parser
     * holds no resource, so this may also jump out. */
    bool (*find)(struct tp_parser *parser, const char *name, const char *at, tp_operand *found);
    /* NULL, or whether a name is a table's; and its value at an argument, under the same terms as `find`. */
    bool (*is_table)(struct tp_parser *parser, const char *name);
    tp_operand (*look_up)(struct tp_parser *parser, const char *name, const char *at, tp_operand argument);
    tp_parameter_test parameters; /* its context is the caller's, for `find` too */
    tp_complaint error;
    tp_complaint doubt; /* units that do not match inside an expression, which still has a value */
} tp_parser;

bool tp_parse(tp_parser *parser, const char *text, tp_operand *result);
