/* `circle`, `sphere` and `point`. */
#include "geometry/shapes/outline.h"

#include <math.h>

static const tp_field keys[] = {TP_LENGTH_KEY("radius", TP_REQUIRED, radius), {0}};

static void finish_circle(tp_shape *circle, const tp_shape_reader *reader) {
    (void)reader;
    if (!circle->width) circle->lateral_curvature = tp_inverse(circle->radius);
}

static void finish_point(tp_shape *point, const tp_shape_reader *reader) {
    (void)reader;
    point->radius = tp_like(point->at.at[0], 0);
}

static tp_shape_bound bound(const tp_shape *ball) { return (tp_shape_bound){ball->at, ball->radius}; }

/* In n dimensions, the mean of x^2 is r^2 / (n + 2). */
static tp_mass mass(const tp_shape *ball) {
    int n = ball->type->dimensions;
    tp_expr square = tp_square(ball->radius);
    tp_vec zero = tp_vec_zero(square->graph);
    tp_expr volume = n == 2 ? tp_scale(M_PI, square) : tp_scale(4 * M_PI / 3, tp_mul(square, ball->radius));
    tp_mass of_ball = {volume, ball->at, {{zero, zero, zero}}};
    for (int i = 0; i < n; i++) of_ball.second.row[i].at[i] = tp_scale(1.0 / (n + 2), tp_mul(volume, square));
    return of_ball;
}

static void trace(const tp_recipe *recipe, const double *radius, tp_tracer *t) {
    (void)recipe;
    tp_arc circle = tp_whole_circle(*radius);
    tp_add_arc(t, &circle);
}

const tp_shape_type tp_circle_type = {"circle",      2,     "sphere",     TP_SURFACE_BALL, keys,
                                      finish_circle, bound, .mass = mass, .trace = trace};
const tp_shape_type tp_sphere_type = {"sphere", 3, "circle", TP_SURFACE_BALL, keys, .bound = bound, .mass = mass};
const tp_shape_type tp_point_type = {"point", .surface = TP_SURFACE_BALL, .finish = finish_point, .bound = bound};
