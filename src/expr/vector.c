#include "expr/vector.h"

tp_vec tp_vec_constant(tp_graph *graph, double x, double y, double z) {
    return tp_vec_of(tp_constant(graph, x), tp_constant(graph, y), tp_constant(graph, z));
}

bool tp_vec_is_zero(tp_vec a) { return tp_is_value(a.at[0], 0) && tp_is_value(a.at[1], 0) && tp_is_value(a.at[2], 0); }

tp_vec tp_vec_add(tp_vec a, tp_vec b) {
    for (int i = 0; i < 3; i++) a.at[i] = tp_add(a.at[i], b.at[i]);
    return a;
}

tp_vec tp_vec_sub(tp_vec a, tp_vec b) {
    for (int i = 0; i < 3; i++) a.at[i] = tp_sub(a.at[i], b.at[i]);
    return a;
}

tp_vec tp_vec_neg(tp_vec a) {
    for (int i = 0; i < 3; i++) a.at[i] = tp_neg(a.at[i]);
    return a;
}

tp_vec tp_vec_scale(tp_expr k, tp_vec a) {
    for (int i = 0; i < 3; i++) a.at[i] = tp_mul(k, a.at[i]);
    return a;
}

tp_vec tp_vec_fma(tp_expr k, tp_vec a, tp_vec b) {
    for (int i = 0; i < 3; i++) a.at[i] = tp_fma(k, a.at[i], b.at[i]);
    return a;
}

tp_vec tp_vec_select(tp_expr mask, tp_vec yes, tp_vec no) {
    for (int i = 0; i < 3; i++) yes.at[i] = tp_select(mask, yes.at[i], no.at[i]);
    return yes;
}

tp_vec tp_vec_when(tp_expr mask, tp_vec yes, tp_vec no) {
    for (int i = 0; i < 3; i++) yes.at[i] = tp_when(mask, yes.at[i], no.at[i]);
    return yes;
}

tp_expr tp_dot(tp_vec a, tp_vec b) {
    return tp_fma(a.at[2], b.at[2], tp_fma(a.at[1], b.at[1], tp_mul(a.at[0], b.at[0])));
}

/* a b - c d, and 0 if they are one product, where an FMA would leave its rounding error. */
static tp_expr determinant(tp_expr a, tp_expr b, tp_expr c, tp_expr d) {
    if ((a == c && b == d) || (a == d && b == c)) return tp_like(a, 0);
    return tp_fms(c, d, tp_mul(a, b));
}

tp_vec tp_cross(tp_vec a, tp_vec b) {
    tp_vec cross;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        cross.at[i] = determinant(a.at[j], b.at[k], a.at[k], b.at[j]);
    }
    return cross;
}

/* The one part that is not the constant 0, or -1. */
static int lone_part(tp_vec a) {
    for (int i = 0; i < 3; i++)
        if (tp_is_value(a.at[(i + 1) % 3], 0) && tp_is_value(a.at[(i + 2) % 3], 0)) return i;
    return -1;
}

tp_expr tp_norm(tp_vec a) {
    int lone = lone_part(a);
    return lone >= 0 ? tp_abs(a.at[lone]) : tp_sqrt(tp_dot(a, a));
}

tp_vec tp_unit(tp_vec a) {
    tp_expr length = tp_norm(a);
    if (length->variation == TP_PER_STEP && lone_part(a) < 0) return tp_vec_scale(tp_inverse(length), a);
    for (int i = 0; i < 3; i++) a.at[i] = tp_div(a.at[i], length);
    return a;
}

tp_mat tp_mat_identity(tp_graph *graph) {
    return (tp_mat){
        {tp_vec_constant(graph, 1, 0, 0), tp_vec_constant(graph, 0, 1, 0), tp_vec_constant(graph, 0, 0, 1)}};
}

tp_mat tp_transpose(tp_mat m) {
    tp_mat transposed;
    for (int i = 0; i < 3; i++) transposed.row[i] = tp_vec_of(m.row[0].at[i], m.row[1].at[i], m.row[2].at[i]);
    return transposed;
}

tp_mat tp_mat_mul(tp_mat a, tp_mat b) {
    for (int i = 0; i < 3; i++) a.row[i] = tp_mat_transposed_vec(b, a.row[i]);
    return a;
}

tp_vec tp_mat_vec(tp_mat m, tp_vec v) {
    tp_vec product;
    for (int i = 0; i < 3; i++) product.at[i] = tp_dot(m.row[i], v);
    return product;
}

tp_vec tp_mat_transposed_vec(tp_mat m, tp_vec v) { return tp_mat_vec(tp_transpose(m), v); }
