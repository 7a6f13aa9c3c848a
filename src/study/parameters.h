/* What the readers of parameters, designs and tables share. */
#pragma once

#include "study/definitions.h"

/* The context of a parameter's definition. */
typedef struct tp_parameter_source {
    tp_role role; /* TP_ROLE_DERIVED for any plain expression */
    const char *description;
    int draw;        /* -1 if it has none */
    tp_yaml setting; /* what --set puts in its place, or NULL */
    /* Of the table's column that replaces it. */
    const double *column;
    tp_dimension column_dimension;
    bool is_given; /* the column is the caller's */
    /* Of a choice with weights, else 0. */
    int n_weights;
    const tp_expr *weights;
} tp_parameter_source;

/* Each gives the value of a parameter that has a draw, and fills in that draw and the description. */
tp_operand tp_read_sweep(tp_reader *r, tp_yaml map, tp_parameter_source *source);
tp_operand tp_read_distribution(tp_reader *r, tp_yaml map, tp_parameter_source *source);

/* A typical value of a parameter as the study writes it, if that needs no other parameter; else NaN of no dimension. */
tp_operand tp_written_value(tp_reader *r, const tp_definition *parameter);

/* Reads the design table that `file` names, gives its columns to their parameters, and sets the design's samples. */
void tp_read_table(tp_reader *r, tp_yaml file);
