/* The store of a graph's nodes, for the rest of this folder. */
#pragma once

#include "base/arena.h"
#include "expr/graph.h"

/* The one node that is `op` of these arguments, as given. */
tp_expr tp_intern(tp_op op, tp_expr a, tp_expr b, tp_expr c);
/* Memory that lives as long as the graph. If it fails, so does the graph. */
tp_arena *tp_graph_arena(tp_graph *graph);

/* Whether `op` gives a mask. */
static inline bool tp_op_is_test(int op) { return op >= TP_OP_LT && op <= TP_OP_NOT; }
