/* An expression: a node of an acyclic graph in which equal expressions are one node. expr/graph.h builds them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Comparisons give masks, and all four are false if either side is NaN. AND, OR and NOT work on masks. */
typedef enum tp_op {
    TP_OP_CONSTANT,
    TP_OP_INPUT,
    TP_OP_ADD,
    TP_OP_SUB,
    TP_OP_MUL,
    TP_OP_DIV,
    TP_OP_FMA, /* a b + c, rounded once */
    TP_OP_NEG,
    TP_OP_ABS,
    TP_OP_SQRT,
    TP_OP_FLOOR,
    TP_OP_MIN, /* a < b ? a : b */
    TP_OP_MAX, /* a > b ? a : b */
    TP_OP_LT,
    TP_OP_LE,
    TP_OP_EQ,
    TP_OP_NE,
    TP_OP_AND,
    TP_OP_OR,
    TP_OP_NOT,
    TP_OP_SELECT, /* mask a ? b : c */
    TP_OP_WHEN,   /* a SELECT whose b is costly: what only b needs is skipped while no lane has the mask */
    TP_OP_EXP,
    TP_OP_EXPM1,
    TP_OP_LOG,
    TP_OP_LOG1P,
    TP_OP_LOG2,
    TP_OP_LOG10,
    TP_OP_POW,
    TP_OP_ROUGH_POW, /* within 1%, for a >= 0 and |b| <= 1/2: enough for a step size */
    TP_OP_SIN,
    TP_OP_COS,
    TP_OP_TAN,
    TP_OP_ASIN,
    TP_OP_ACOS,
    TP_OP_ATAN2,
    TP_OP_ERF,
    TP_OP_TANH,
    TP_OP_PIECE, /* the index of the piece that holds a, in the table b; see lookup.h */
    TP_OP_PART,  /* entry a of the list b */
    TP_OP_CALL,  /* a scalar C function of a, b and c, lane by lane */
    TP_OP_COUNT
} tp_op;

typedef enum tp_input {
    TP_INPUT_DRAW,    /* in a plan: what the sampler gives a row; the index is a tp_draw's */
    TP_INPUT_TIME,    /* in a plan: t */
    TP_INPUT_SIGNAL,  /* in a plan: the index is a tp_signal's */
    TP_INPUT_REDUCED, /* in a plan: what a reducer made of the run; the index is a tp_output's */
    TP_INPUT_CONTROL, /* in a plan: one of its controls */
    TP_INPUT_SLOT     /* in the engine: the index is a pack's in the frame */
} tp_input;

/* How often a value changes. A node varies as much as its most varying argument. */
typedef enum tp_variation { TP_CONSTANT, TP_PER_ROW, TP_PER_STEP } tp_variation;

typedef double (*tp_scalar_function)(double a, double b, double c);

typedef const struct tp_node *tp_expr;
typedef struct tp_node {
    struct tp_graph *graph;
    tp_expr arg[3]; /* NULL beyond the operation's count */
    union {
        double value; /* TP_OP_CONSTANT; a true mask has all bits set */
        struct {
            tp_input kind;
            int32_t index;
        } input;                     /* TP_OP_INPUT */
        tp_scalar_function function; /* TP_OP_CALL */
    };
    int32_t id; /* from 0 in order of creation, so arguments come first */
    uint8_t op, variation;
} tp_node;

/* Planar models use these too: the parts that leave the plane are the constant 0, and fold away. */
typedef struct tp_vec {
    tp_expr at[3];
} tp_vec;
typedef struct tp_mat {
    tp_vec row[3];
} tp_mat;

static inline bool tp_is_constant(tp_expr x) { return x->op == TP_OP_CONSTANT; }
static inline bool tp_is_value(tp_expr x, double value) { return tp_is_constant(x) && x->value == value; }
static inline bool tp_is_never(tp_expr mask) { return tp_is_value(mask, 0); }
static inline bool tp_is_always(tp_expr mask) { return tp_is_constant(mask) && !tp_is_never(mask); }
