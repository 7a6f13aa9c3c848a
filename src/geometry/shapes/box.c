/* `box`, in a plane and in space. */
#include "geometry/shapes/box.h"

#include "geometry/shapes/convex.h"
#include "geometry/shapes/polygon.h"

static const tp_field keys[] = {
    {"size", TP_REQUIRED, TP_VECTOR, TP_IN_SHAPE(own), "m", .range = TP_POSITIVE}, TP_ROUNDING_KEY, {0}};

static void finish(tp_shape *box, const tp_shape_reader *reader) {
    int dimensions = box->type->dimensions, count = 1 << dimensions;
    tp_vec *corners = reader->take(reader->context, count);
    for (int i = 0; i < count; i++) {
        int high = dimensions == 2 ? i ^ i >> 1 : i; /* Gray's code goes round a rectangle */
        tp_vec corner = tp_box_size(box);
        for (int k = 0; k < dimensions; k++) corner.at[k] = tp_scale(high >> k & 1 ? 0.5 : -0.5, corner.at[k]);
        corners[i] = tp_mat_vec(box->axes, corner);
    }
    box->vertices = corners;
    box->n_vertices = count;
    if (box->rounding && tp_is_value(box->rounding, 0)) box->rounding = NULL;
    if (!box->rounding) return;
    tp_expr least = tp_min(box->own[0], tp_min(box->own[1], box->own[2]));
    reader->demand(reader->context, "rounding", tp_le(box->rounding, tp_scale(0.5 + 1e-12, least)), box->rounding,
                   "'rounding' must be at most half of its least size");
}

static tp_shape_bound bound(const tp_shape *box) {
    return (tp_shape_bound){box->at, tp_scale(0.5, tp_norm(tp_box_size(box)))};
}

/* Along each axis, it is a prism between two caps. At s into a cap, the section is the core's, grown by sqrt(r^2 -
 * s^2). */
static tp_mass rounded_mass(const tp_shape *box) {
    static const double of_cap[3][3] = {
        {1, M_PI / 4, 2 * M_PI / 3}, {1.0 / 2, 1.0 / 3, M_PI / 4}, {1.0 / 3, M_PI / 16, 2 * M_PI / 15}};
    tp_mass_moments own = tp_no_moments(box->own[0]->graph);
    tp_expr r = box->rounding;
    tp_vec core = tp_half_core(box);
    for (int k = 0; k < 3; k++) {
        tp_expr x = core.at[k], y = core.at[(k + 1) % 3], z = core.at[(k + 2) % 3], power = r, cap[3];
        tp_expr inner = tp_scale(4, tp_mul(y, z)), sides = tp_scale(4, tp_mul(r, tp_add(y, z))), corners = tp_square(r);
        tp_expr prism = tp_mul(x, tp_add(tp_add(inner, sides), tp_scale(M_PI, corners)));
        for (int n = 0; n < 3; n++, power = tp_mul(power, r)) /* the integrals of s^n */
            cap[n] = tp_mul(power, tp_dot(tp_vec_constant(r->graph, of_cap[n][0], of_cap[n][1], of_cap[n][2]),
                                          tp_vec_of(inner, sides, corners)));
        own.size = tp_scale(2, tp_add(prism, cap[0]));
        own.second.row[k].at[k] =
            tp_scale(2, tp_fma(x, tp_fma(x, tp_add(tp_scale(1.0 / 3, prism), cap[0]), tp_scale(2, cap[1])), cap[2]));
    }
    return (tp_mass){own.size, box->at, tp_moments_turned(own, box->axes).second};
}

/* Along a side of length s, the mean of x^2 is s^2 / 12. */
static tp_mass mass(const tp_shape *box) {
    if (box->rounding) return rounded_mass(box);
    tp_mass_moments own = tp_no_moments(box->own[0]->graph);
    own.size = tp_mul(box->own[0], box->own[1]);
    if (box->type->dimensions == 3) own.size = tp_mul(own.size, box->own[2]);
    for (int k = 0; k < 3; k++) own.second.row[k].at[k] = tp_mul(tp_scale(1.0 / 12, own.size), tp_square(box->own[k]));
    return (tp_mass){own.size, box->at, tp_moments_turned(own, box->axes).second};
}

static int sides(const tp_shape *box, tp_plane *planes) {
    for (int k = 0; k < 2 * box->type->dimensions; k++) {
        tp_vec axis = tp_transpose(box->axes).row[k / 2];
        planes[k] = (tp_plane){k % 2 ? axis : tp_vec_neg(axis), tp_scale(0.5, box->own[k / 2])};
    }
    return 2 * box->type->dimensions;
}

/* The faces of +x, +y and +z, then their opposites. */
static void outline(const tp_shape *box, const tp_pen *pen) {
    static const tp_paint shades[] = {TP_PAINT_DARK, TP_PAINT_SOLID, TP_PAINT_LIGHT};
    if (box->rounding) {
        tp_draw_faceted(box, pen);
        return;
    }
    for (int face = 0; face < 6; face++) {
        double u[3], v[3], half[3];
        for (int i = 0; i < 3; i++) {
            u[i] = tp_pen_value(pen, box->axes.row[i].at[(face + 1) % 3]);
            v[i] = tp_pen_value(pen, box->axes.row[i].at[(face + 2) % 3]) * (face < 3 ? 1 : -1);
            half[i] = tp_pen_value(pen, box->own[(face + i) % 3]) / 2;
        }
        pen->begin(pen->context, shades[face % 3], u, v, half[0]);
        for (int k = 0; k < 4; k++)
            pen->to(pen->context, k == 1 || k == 2 ? half[1] : -half[1], k < 2 ? -half[2] : half[2], 0);
        pen->end(pen->context);
    }
}

const tp_shape_type tp_rectangle_type = {
    "box", 2, NULL, TP_SURFACE_FACETED, keys, finish, tp_polygon_bound, mass, sides, tp_polygon_outline, NULL};
const tp_shape_type tp_box_type = {"box", 3, NULL, TP_SURFACE_FACETED, keys, finish, bound, mass, sides, outline, NULL};
