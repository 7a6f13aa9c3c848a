/* `cylinder`, `capsule` and `revolved`. */
#include "geometry/turned/meridian.h"

/* A picture has so many faces round the axis, and one for each such turn of an arc [rad]. */
enum { DRAWN_FACES = 24 };
static const double DRAWN_TURN = 0.4;

#define AXIS_KEY                                                                                                       \
    { "axis", TP_REQUIRED, TP_DIRECTION, .offset = TP_IN_SHAPE(direction) }

static const tp_field cylinder_keys[] = {
    TP_LENGTH_KEY("radius", TP_REQUIRED, radius),
    TP_LENGTH_KEY("length", TP_REQUIRED, own[TP_TURNED_LENGTH]),
    AXIS_KEY,
    {"rounding", TP_DEFAULTED, TP_NUMBER, TP_IN_SHAPE(own[TP_TURNED_ROUNDING]), "m", .range = TP_NOT_NEGATIVE},
    {0}};
static const tp_field capsule_keys[] = {TP_LENGTH_KEY("radius", TP_REQUIRED, radius),
                                        TP_LENGTH_KEY("length", TP_REQUIRED, own[TP_TURNED_LENGTH]),
                                        AXIS_KEY,
                                        {0}};
static const tp_field revolved_keys[] = {AXIS_KEY,        {.key = "path"},  {.key = "file"},
                                         {.key = "unit"}, {.key = "layer"}, {0}};

void tp_outline_cylinder(const tp_shape *shape, tp_segment segments[TP_CYLINDER_SEGMENTS]) {
    tp_expr radius = shape->radius, zero = tp_like(radius, 0), half = tp_scale(0.5, shape->own[TP_TURNED_LENGTH]);
    tp_expr rounding = shape->own[TP_TURNED_ROUNDING], inner = rounding ? tp_sub(radius, rounding) : zero;
    tp_expr flank = rounding ? tp_sub(half, rounding) : half, end = rounding ? half : tp_add(half, radius);
    const tp_vec points[] = {tp_rz(zero, tp_neg(end)), tp_rz(inner, tp_neg(end)), tp_rz(radius, tp_neg(flank)),
                             tp_rz(radius, flank),     tp_rz(inner, end),         tp_rz(zero, end)};
    for (int i = 0; i < TP_CYLINDER_SEGMENTS; i++)
        segments[i] = (tp_segment){
            {points[i], points[i + 1]}, tp_like(zero, i % 2 * M_PI / 2), i % 2, i + 1 == TP_CYLINDER_SEGMENTS};
}

/* Its axes are turned the shortest way that takes their z, or else their -z, to `axis`. */
static void finish(tp_shape *shape, const tp_shape_reader *reader) {
    (void)reader;
    tp_vec axis = shape->direction;
    tp_expr x = axis.at[0], y = axis.at[1], one = tp_like(x, 1);
    tp_expr sign = tp_select(tp_lt(axis.at[2], tp_like(x, -0.5)), tp_neg(one), one);
    tp_expr k = tp_div(x, tp_fma(sign, axis.at[2], one));
    tp_vec first = tp_vec_of(tp_fms(k, x, one), tp_neg(tp_mul(k, y)), tp_neg(tp_mul(sign, x)));
    shape->axes = tp_mat_mul(shape->axes, tp_transpose((tp_mat){{first, tp_cross(axis, first), axis}}));
    shape->direction = tp_transpose(shape->axes).row[2];
    shape->radius = NULL; /* which would make it a ball to others */
}

static tp_shape_bound bound(const tp_shape *shape) {
    const tp_expr *own = shape->own;
    tp_expr middle = tp_scale(0.5, tp_add(own[TP_TURNED_LOW], own[TP_TURNED_HIGH]));
    return (tp_shape_bound){tp_vec_fma(middle, shape->direction, shape->at),
                            tp_norm(tp_rz(own[TP_TURNED_RADIUS], tp_sub(own[TP_TURNED_HIGH], middle)))};
}

static tp_mass mass(const tp_shape *shape) {
    return tp_central_mass(tp_moments_turned(tp_meridian_moments(shape), shape->axes), shape->at);
}

typedef struct drawing {
    const tp_pen *pen;
    double axes[3][3];
} drawing;

/* From a radial and an axial part at the angle, and a part round the axis. */
static void in_body(const drawing *d, double angle, tp_xy v, double round, double out[3]) {
    const double own[] = {v.x * cos(angle) - round * sin(angle), v.x * sin(angle) + round * cos(angle), v.y};
    for (int i = 0; i < 3; i++) out[i] = d->axes[i][0] * own[0] + d->axes[i][1] * own[1] + d->axes[i][2] * own[2];
}

/* The faces that a chord of the outline sweeps. Their shades show how it turns. */
static void draw_band(const drawing *d, tp_xy from, tp_xy to) {
    const double half = M_PI / DRAWN_FACES;
    const tp_xy ends[] = {{from.x * cos(half), from.y}, {to.x * cos(half), to.y}};
    if (!(tp_xy_distance(ends[0], ends[1]) > 0)) return;
    tp_xy along = tp_xy_unit(tp_xy_minus(ends[1], ends[0]));
    for (int k = 0; k < DRAWN_FACES; k++) {
        double u[3], v[3];
        in_body(d, 2 * k * half, (tp_xy){0, 0}, 1, u);
        in_body(d, 2 * k * half, along, 0, v);
        tp_paint paint = !k ? TP_PAINT_DARK : fabs(along.x) > 0.7 ? TP_PAINT_LIGHT : TP_PAINT_SOLID;
        d->pen->begin(d->pen->context, paint, u, v, tp_xy_dot(tp_xy_right(along), ends[0]));
        for (int i = 0; i < 4; i++)
            d->pen->to(d->pen->context, (i == 1 || i == 2 ? 1 : -1) * tan(half) * ends[i / 2].x,
                       tp_xy_dot(along, ends[i / 2]), 0);
        d->pen->end(d->pen->context);
    }
}

static void draw_zone(const drawing *d, const tp_zone_form *form, const tp_expr *numbers) {
    double n[TP_ZONE_NUMBERS];
    for (int i = 0; i < TP_ZONE_NUMBERS; i++) n[i] = tp_pen_value(d->pen, numbers[i]);
    int parts = 1 + (int)(fabs(form->turning) / DRAWN_TURN);
    tp_xy from = {n[0], n[1]};
    for (int k = 1; k <= parts; k++) {
        tp_xy normal = tp_xy_turned((tp_xy){cos(n[11] * k / parts), sin(n[11] * k / parts)}, (tp_xy){n[4], n[5]});
        tp_xy to = k == parts ? (tp_xy){n[2], n[3]} : tp_xy_plus((tp_xy){n[8], n[9]}, n[10], normal);
        draw_band(d, from, to);
        from = to;
    }
}

static double depth_of(const tp_zone_form *form) {
    double height = form->end[0].y + form->end[1].y;
    return form->is_flat ? form->normal[0].y * height : form->faces_in ? -form->end[0].x : form->end[0].x;
}

/* What lies deeper in it is drawn first: bores, then flats from below, and then flanks from within. */
static bool is_behind(const tp_zone_form *a, const tp_zone_form *b) {
    int rank[] = {a->faces_in ? 0 : a->is_flat ? 1 : 2, b->faces_in ? 0 : b->is_flat ? 1 : 2};
    return rank[0] != rank[1] ? rank[0] < rank[1] : depth_of(a) != depth_of(b) ? depth_of(a) < depth_of(b) : a < b;
}

static void outline(const tp_shape *shape, const tp_pen *pen) {
    const tp_meridian *m = shape->meridian;
    drawing d = {.pen = pen};
    int order[TP_MOST_ZONES] = {0};
    for (int i = 0; i < 9; i++) d.axes[i / 3][i % 3] = tp_pen_value(pen, shape->axes.row[i / 3].at[i % 3]);
    for (int i = 0; i < m->count; i++) {
        int place = 0;
        for (int k = 0; k < m->count; k++) place += is_behind(&m->forms[k], &m->forms[i]);
        order[place] = i;
    }
    for (int i = 0; i < m->count; i++)
        if (!m->forms[order[i]].is_sharp)
            draw_zone(&d, &m->forms[order[i]], shape->numbers + order[i] * TP_ZONE_NUMBERS);
}

#define TURNED_TYPE(name, in_a_plane, keys)                                                                            \
    { name, 3, in_a_plane, TP_SURFACE_TURNED, keys, finish, bound, mass, .outline = outline }
const tp_shape_type tp_cylinder_type = TURNED_TYPE("cylinder", "circle", cylinder_keys);
const tp_shape_type tp_capsule_type = TURNED_TYPE("capsule", "profile", capsule_keys);
const tp_shape_type tp_revolved_type = TURNED_TYPE("revolved", "profile", revolved_keys);
