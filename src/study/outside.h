/* Failing the rows that need a table beyond its ends. A call counts only where the expression's value rests on it, so
 * `if`, `and` and `or` can guard one. All expressions here are as they were parsed. */
#pragma once

#include "study/document.h"

/* A mask: x has passed, by more than rounding, the first or the last knot, of those that it may. */
tp_expr tp_is_beyond(const tp_lookup *table, tp_expr x, const bool passes[2]);
/* Says that the call whose piece this is has no value where `beyond` holds. */
void tp_note_call(tp_reader *r, const tp_lookup *table, tp_expr piece, tp_expr beyond);

/* For a value that is needed once a row, or all through it. */
void tp_keep_within_tables(tp_reader *r, tp_origin at, tp_expr value);
/* For one that is needed when `output` reads it, or with `in_window` all through that one's window. */
void tp_keep_output_within_tables(tp_reader *r, tp_expr value, const tp_output *output, bool in_window);
/* For one that fails no row: `meant`, or NaN. */
tp_expr tp_nan_outside_tables(tp_reader *r, tp_expr value, tp_expr meant);
/* The same for a function of an outline's variable, whose two ends are demanded as well. */
tp_expr tp_keep_outline_within_tables(tp_reader *r, tp_origin at, tp_expr value, tp_expr meant);
/* Once all is read. */
void tp_watch_tables(tp_reader *r);
