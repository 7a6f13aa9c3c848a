/* New expressions from old: substitution and exact derivatives. Both remember their results, so shared parts are
 * worked once. Like the builders they do not fail or recurse; the target graph's status tells of a failure. */
#pragma once

#include "expr/graph.h"

typedef struct tp_map tp_map;

/* Gives the image of `node`, whose arguments have the images `args`; or NULL for the same operation on those. */
typedef tp_expr (*tp_rewrite)(void *context, tp_expr node, const tp_expr args[3]);

/* Copies expressions of one graph into `target`, which may be that graph, with tp_apply. `rewrite` may be NULL, and may
 * itself use maps, this one included. The map lives as long as `target`. NULL without memory, which the calls below
 * take. */
tp_map *tp_substitution(tp_graph *target, tp_rewrite rewrite, void *context);
/* Forward derivatives within `graph`: that of an input is 0 unless set. Masks stay as they are, so the derivative at a
 * kink is that of the side taken. The derivative of a tp_when is a tp_when. TP_OP_CALL has none: it gives NaN,
 * unless its arguments' are 0. */
tp_map *tp_derivative(tp_graph *graph);

/* Fixes the image of any node, before it is first needed. */
void tp_map_set(tp_map *map, tp_expr node, tp_expr image);
/* The image of `node`; NULL for NULL. */
tp_expr tp_map_get(tp_map *map, tp_expr node);
tp_vec tp_map_vec(tp_map *map, tp_vec v);

/* Calls `visit` once for each node that the roots depend on, themselves included, arguments first. */
void tp_visit(const tp_expr *roots, int count, void (*visit)(void *context, tp_expr node), void *context);
