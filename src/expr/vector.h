/* Vectors and matrices of expressions. */
#pragma once

#include "expr/graph.h"

static inline tp_vec tp_vec_of(tp_expr x, tp_expr y, tp_expr z) { return (tp_vec){{x, y, z}}; }
tp_vec tp_vec_constant(tp_graph *graph, double x, double y, double z);
static inline tp_vec tp_vec_zero(tp_graph *graph) { return tp_vec_constant(graph, 0, 0, 0); }
bool tp_vec_is_zero(tp_vec a);
tp_vec tp_vec_add(tp_vec a, tp_vec b);
tp_vec tp_vec_sub(tp_vec a, tp_vec b);
tp_vec tp_vec_neg(tp_vec a);
tp_vec tp_vec_scale(tp_expr k, tp_vec a);
tp_vec tp_vec_fma(tp_expr k, tp_vec a, tp_vec b); /* k a + b */
tp_vec tp_vec_select(tp_expr mask, tp_vec yes, tp_vec no);
tp_vec tp_vec_when(tp_expr mask, tp_vec yes, tp_vec no);
tp_expr tp_dot(tp_vec a, tp_vec b);
tp_vec tp_cross(tp_vec a, tp_vec b);
tp_expr tp_norm(tp_vec a); /* |x| if one part alone is not the constant 0 */
tp_vec tp_unit(tp_vec a);

tp_mat tp_mat_identity(tp_graph *graph);
tp_mat tp_transpose(tp_mat m);
tp_mat tp_mat_mul(tp_mat a, tp_mat b);
tp_vec tp_mat_vec(tp_mat m, tp_vec v);            /* m v */
tp_vec tp_mat_transposed_vec(tp_mat m, tp_vec v); /* m' v */
