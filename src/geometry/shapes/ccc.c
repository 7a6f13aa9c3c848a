/* `ccc`: a concave arc between two convex ones, as docs/ccc.md builds it. */
#include "geometry/shapes/ccc.h"

#include "geometry/shapes/outline.h"

#include <math.h>

static const tp_field keys[] = {
    TP_LENGTH_KEY("radius", TP_REQUIRED, radius),
    TP_LENGTH_KEY("left", TP_REQUIRED, own[TP_CCC_OFFSET]),
    TP_LENGTH_KEY("right", TP_REQUIRED, own[TP_CCC_OFFSET + 1]),
    TP_LENGTH_KEY("left_radius", TP_OPTIONAL, own[TP_CCC_RADIUS]),
    TP_LENGTH_KEY("right_radius", TP_OPTIONAL, own[TP_CCC_RADIUS + 1]),
    TP_LENGTH_KEY("reach", TP_OPTIONAL, own[TP_CCC_REACH]),
    {"direction", TP_OPTIONAL, TP_DIRECTION, .offset = TP_IN_SHAPE(direction)},
    {"blend", TP_OPTIONAL, TP_NUMBER, TP_IN_SHAPE(own[TP_CCC_BLEND]), "1", .range = TP_NOT_NEGATIVE, .elastic = true},
    {"conservative", TP_OPTIONAL, TP_FLAG, TP_IN_SHAPE(own[TP_CCC_CONSERVATIVE]), .elastic = true},
    {0}};

static void finish_side(tp_shape *pocket, const tp_shape_reader *reader, int side) {
    static const struct {
        const char *key, *too_far, *too_near;
    } words[] = {{"left", "left must be at most radius + left_radius, for the arcs to meet",
                  "without a left_radius, left must be above radius"},
                 {"right", "right must be at most radius + right_radius, for the arcs to meet",
                  "without a right_radius, right must be above radius"}};
    tp_expr offset = pocket->own[TP_CCC_OFFSET + side], *radius = &pocket->own[TP_CCC_RADIUS + side];
    if (*radius) {
        tp_expr meets = tp_le(offset, tp_scale(1 + 1e-12, tp_add(pocket->radius, *radius)));
        reader->demand(reader->context, words[side].key, meets, offset, words[side].too_far);
    } else {
        reader->demand(reader->context, words[side].key, tp_gt(offset, pocket->radius), offset, words[side].too_near);
        *radius = tp_sub(offset, pocket->radius);
    }
}

static void finish(tp_shape *pocket, const tp_shape_reader *reader) {
    if (!pocket->direction.at[0]) pocket->direction = tp_vec_constant(pocket->radius->graph, 0, 1, 0);
    pocket->direction = tp_mat_vec(pocket->axes, pocket->direction);
    tp_expr blend = pocket->own[TP_CCC_BLEND];
    if (blend)
        reader->demand(reader->context, "blend", tp_le(blend, tp_like(blend, 0.5)), blend, "blend must be at most 0.5");
    else if (pocket->own[TP_CCC_CONSERVATIVE] && !tp_ccc_is_conservative(pocket))
        reader->note_unused(reader->context, "conservative", "without a 'blend', a ccc always is");
    for (int side = 0; side < 2; side++) finish_side(pocket, reader, side);
}

/* Out to its `reach`, or to a crest if that is farther: the arcs are never cut off. */
static tp_shape_bound bound(const tp_shape *pocket) {
    tp_expr radius = pocket->own[TP_CCC_REACH], zero = tp_like(pocket->radius, 0);
    for (int side = 0; radius && side < 2; side++) {
        tp_expr x = pocket->own[TP_CCC_OFFSET + side], convex = pocket->own[TP_CCC_RADIUS + side];
        tp_expr y = tp_sub(convex, tp_sqrt(tp_max(tp_fms(x, x, tp_square(tp_add(pocket->radius, convex))), zero)));
        radius = tp_max(radius, tp_norm(tp_vec_of(x, y, zero)));
    }
    return (tp_shape_bound){pocket->at, radius};
}

/* One side. x is measured outwards from the axis. */
typedef struct shoulder {
    double radius, offset, crest, end; /* the convex arc's radius, its centre's x, its top's y; the land's last x */
    double x, y;                       /* the junction with the concave arc */
} shoulder;

static shoulder shoulder_of(const tp_shape *pocket, const tp_pen *pen, int side) {
    shoulder s = {.radius = tp_pen_value(pen, pocket->own[TP_CCC_RADIUS + side]),
                  .offset = tp_pen_value(pen, pocket->own[TP_CCC_OFFSET + side])};
    double concave = tp_pen_value(pen, pocket->radius), angle = asin(fmin(s.offset / (concave + s.radius), 1));
    s.x = concave * sin(angle), s.y = -concave * cos(angle);
    s.crest = s.radius - (concave + s.radius) * cos(angle);
    s.end = pocket->own[TP_CCC_REACH] ? fmax(s.offset, tp_pen_value(pen, pocket->own[TP_CCC_REACH])) : pen->far;
    return s;
}

static void outline(const tp_shape *pocket, const tp_pen *pen) {
    shoulder l = shoulder_of(pocket, pen, 0), r = shoulder_of(pocket, pen, 1);
    double concave = tp_pen_value(pen, pocket->radius);
    double bottom = pocket->own[TP_CCC_REACH] ? -1.25 * concave : -pen->far;
    double up[3] = {tp_pen_value(pen, pocket->direction.at[0]), tp_pen_value(pen, pocket->direction.at[1])};
    const double path[][3] = {{-l.end, l.crest},
                              {-l.offset, l.crest},
                              {-l.x, l.y, -l.radius},
                              {r.x, r.y, concave},
                              {r.offset, r.crest, -r.radius},
                              {r.end, r.crest},
                              {r.end, bottom},
                              {-l.end, bottom}};
    for (int filled = 1; filled >= 0; filled--) {
        pen->begin(pen->context, filled ? TP_PAINT_BULK : TP_PAINT_EDGE, (double[]){up[1], -up[0], 0}, up, 0);
        for (int k = 0; k < TP_COUNT(path) - (filled ? 0 : 2); k++)
            pen->to(pen->context, path[k][0], path[k][1], path[k][2]);
        pen->end(pen->context);
    }
}

/* Counter-clockwise, from the end of the right land. Without a reach, the solid ends so many radii away. */
static void trace(const tp_recipe *recipe, const double *numbers, tp_tracer *t) {
    static const double ENDLESS = 1000;
    (void)recipe;
    const double concave = numbers[0], *own = numbers + 1, reach = own[TP_CCC_REACH];
    tp_xy path[8];
    double angle[2], bottom = reach ? -1.25 * concave : -ENDLESS * concave;
    for (int side = 0; side < 2; side++) {
        double radius = own[TP_CCC_RADIUS + side], offset = own[TP_CCC_OFFSET + side], sign = side ? 1 : -1;
        double sine = tp_lower(offset / (concave + radius), 1), cosine = sqrt((1 - sine) * (1 + sine));
        double crest = radius - (concave + radius) * cosine,
               end = sign * (reach ? tp_higher(offset, reach) : offset - bottom);
        const tp_xy points[] = {
            {end, bottom}, {end, crest}, {sign * offset, crest}, {sign * concave * sine, -concave * cosine}};
        for (int i = 0; i < 4; i++) path[side ? i : 7 - i] = points[i];
        angle[side] = tp_xy_angle((tp_xy){1, 0}, (tp_xy){cosine, sine});
    }
    const double turnings[8] = {0, 0, angle[1], -angle[0] - angle[1], angle[0]};
    t->size = t->width = concave;
    for (int i = 0; i < 8; i++) tp_trace_segment(t, path[i], path[(i + 1) % 8], turnings[i]);
    tp_close_loop(t);
}

const tp_shape_type tp_ccc_type = {"ccc",  2,     "socket",           TP_SURFACE_POCKET, keys,
                                   finish, bound, .outline = outline, .trace = trace};
