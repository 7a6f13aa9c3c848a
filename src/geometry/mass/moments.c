#include "geometry/mass/moments.h"

static tp_mat symmetric(tp_mat m) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < i; j++) m.row[i].at[j] = m.row[j].at[i];
    return m;
}

/* k a a' + m */
static tp_mat add_outer(tp_expr k, tp_vec a, tp_mat m) {
    for (int i = 0; i < 3; i++) m.row[i] = tp_vec_fma(tp_mul(k, a.at[i]), a, m.row[i]);
    return symmetric(m);
}

tp_mass_moments tp_no_moments(tp_graph *graph) {
    tp_vec zero = tp_vec_zero(graph);
    return (tp_mass_moments){zero.at[0], zero, {{zero, zero, zero}}};
}

tp_mass_moments tp_moments_fma(tp_expr k, tp_mass_moments a, tp_mass_moments b) {
    for (int i = 0; i < 3; i++) b.second.row[i] = tp_vec_fma(k, a.second.row[i], b.second.row[i]);
    return (tp_mass_moments){tp_fma(k, a.size, b.size), tp_vec_fma(k, a.first, b.first), b.second};
}

tp_mass_moments tp_moments_turned(tp_mass_moments m, tp_mat rotation) {
    tp_mat second = tp_mat_mul(tp_mat_mul(rotation, m.second), tp_transpose(rotation));
    return (tp_mass_moments){m.size, tp_mat_vec(rotation, m.first), symmetric(second)};
}

tp_mass_moments tp_triangle_moments(tp_vec a, tp_vec b) {
    tp_expr area = tp_scale(0.5, tp_cross(a, b).at[2]), share = tp_scale(1.0 / 12, area);
    tp_vec sum = tp_vec_add(a, b);
    tp_mat second = add_outer(share, a, add_outer(share, b, tp_no_moments(area->graph).second));
    return (tp_mass_moments){area, tp_vec_scale(tp_scale(1.0 / 3, area), sum), add_outer(share, sum, second)};
}

tp_mass tp_central_mass(tp_mass_moments m, tp_vec origin) {
    tp_vec mean = tp_vec_scale(tp_inverse(m.size), m.first);
    return (tp_mass){m.size, tp_vec_add(origin, mean), add_outer(tp_neg(m.size), mean, m.second)};
}
