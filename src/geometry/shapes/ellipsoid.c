/* `ellipsoid`. */
#include "geometry/shapes/ellipsoid.h"

#include "geometry/shapes/convex.h"

static const tp_field keys[] = {{"radii", TP_REQUIRED, TP_VECTOR, TP_IN_SHAPE(own), "m", .range = TP_POSITIVE}, {0}};

static void finish(tp_shape *shape, const tp_shape_reader *reader) {
    tp_expr aspect = tp_div(tp_greatest_radius(shape), tp_least_radius(shape));
    _Static_assert(TP_MOST_ASPECT == 100, "the message states it");
    reader->demand(reader->context, "radii", tp_le(aspect, tp_like(aspect, TP_MOST_ASPECT * (1 + 1e-12))), aspect,
                   "its greatest radius may be at most 100 times its least");
}

static tp_shape_bound bound(const tp_shape *shape) { return (tp_shape_bound){shape->at, tp_greatest_radius(shape)}; }

/* Along a radius a, the mean of x^2 is a^2 / 5. */
static tp_mass mass(const tp_shape *shape) {
    tp_mass_moments own = tp_no_moments(shape->own[0]->graph);
    own.size = tp_scale(4 * M_PI / 3, tp_mul(shape->own[0], tp_mul(shape->own[1], shape->own[2])));
    for (int k = 0; k < 3; k++) own.second.row[k].at[k] = tp_mul(tp_scale(0.2, own.size), tp_square(shape->own[k]));
    return (tp_mass){own.size, shape->at, tp_moments_turned(own, shape->axes).second};
}

static void outline(const tp_shape *shape, const tp_pen *pen) {
    tp_triple points[TP_DRAWN_DIRECTIONS];
    tp_motion stretch = {0};
    for (int i = 0; i < 9; i++)
        stretch.row[i / 3].at[i % 3] =
            tp_pen_value(pen, shape->axes.row[i / 3].at[i % 3]) * tp_pen_value(pen, shape->own[i % 3]);
    for (int i = 0; i < TP_DRAWN_DIRECTIONS; i++) points[i] = tp_turned(&stretch, tp_drawn_direction(i));
    tp_draw_hull(points, TP_DRAWN_DIRECTIONS, pen);
}

const tp_shape_type tp_ellipsoid_type = {"ellipsoid", 3,       "curve", TP_SURFACE_ELLIPSOID, keys, finish, bound, mass,
                                         NULL,        outline, NULL};
