/* `ccc`: a concave arc between two convex ones, as docs/ccc.md builds it. */
#include "geometry/shapes/ccc.h"

#include "geometry/chain.h"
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

/* The solid's back is so many of the seat's radii from its centre: with a `reach`, and without. */
static const double THICKNESS = 1.25, ENDLESS = 1000;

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

void tp_write_ccc(tp_shape *pocket, tp_expr *numbers) {
    tp_expr seat = pocket->radius, reach = pocket->own[TP_CCC_REACH], one = tp_like(seat, 1), angle[2];
    tp_expr depth = tp_scale(reach ? THICKNESS : ENDLESS, seat);
    for (int side = 0; side < 2; side++) {
        tp_expr offset = pocket->own[TP_CCC_OFFSET + side], radius = pocket->own[TP_CCC_RADIUS + side];
        tp_expr between = tp_add(seat, radius), sine = tp_min(tp_div(offset, between), one);
        tp_expr cosine = tp_sqrt(tp_mul(tp_sub(one, sine), tp_add(one, sine))), crest = tp_fms(between, cosine, radius);
        tp_expr end = reach ? tp_max(offset, reach) : tp_add(offset, depth);
        const tp_expr corners[TP_CCC_CORNERS][2] = {
            {end, tp_neg(depth)}, {end, crest}, {offset, crest}, {tp_mul(seat, sine), tp_neg(tp_mul(seat, cosine))}};
        for (int i = 0; i < TP_CCC_CORNERS; i++) {
            tp_expr *own = numbers + 3 * (side ? i : 2 * TP_CCC_CORNERS - 1 - i);
            own[0] = side ? corners[i][0] : tp_neg(corners[i][0]);
            own[1] = corners[i][1];
            own[2] = tp_like(seat, 0);
        }
        angle[side] = tp_asin(sine);
    }
    const tp_expr turnings[] = {angle[1], tp_neg(tp_add(angle[0], angle[1])), angle[0]};
    for (int i = 0; i < 3; i++) numbers[3 * (TP_CCC_JUNCTION + i) + 2] = turnings[i];
    pocket->numbers = numbers;
    pocket->n_numbers = TP_CCC_NUMBERS;
}

static tp_vec corner_of(const tp_shape *pocket, int side, int corner) {
    const tp_expr *own = tp_ccc_corner(pocket, side, corner);
    return tp_vec_of(own[0], own[1], tp_like(own[0], 0));
}

/* A land, a shoulder, the seat, a shoulder and a land. */
tp_chain tp_chain_of_ccc(const tp_shape *pocket) {
    const tp_expr *own = pocket->own;
    tp_expr seat = pocket->radius, zero = tp_like(seat, 0);
    tp_vec up = tp_vec_constant(seat->graph, 0, 1, 0);
    tp_chain chain = {5, .reach = own[TP_CCC_REACH], .blend = own[TP_CCC_BLEND],
                      .is_conservative = tp_ccc_is_conservative(pocket)};
    chain.is_symmetric = own[TP_CCC_OFFSET] == own[TP_CCC_OFFSET + 1] && own[TP_CCC_RADIUS] == own[TP_CCC_RADIUS + 1];
    tp_expr turning = tp_add(tp_ccc_angle(pocket, 0), tp_ccc_angle(pocket, 1));
    chain.arcs[2] = (tp_chain_arc){-1, tp_vec_zero(seat->graph), seat, .length = tp_mul(seat, turning)};
    for (int side = 0; side < 2; side++) {
        tp_vec crest = corner_of(pocket, side, TP_CCC_CREST), junction = corner_of(pocket, side, TP_CCC_JUNCTION);
        tp_expr radius = own[TP_CCC_RADIUS + side];
        tp_chain_arc *shoulder = &chain.arcs[side ? 3 : 1], *land = &chain.arcs[side ? 4 : 0];
        *shoulder = (tp_chain_arc){1, tp_vec_fma(tp_neg(radius), up, crest), radius,
                                   .length = tp_mul(radius, tp_ccc_angle(pocket, side))};
        *land = (tp_chain_arc){0, shoulder->centre, radius, .length = zero};
        tp_chain_arc *to_crest = side ? shoulder : land, *to_junction = side ? &chain.arcs[2] : shoulder;
        to_crest->end = crest;
        to_crest->normal = up;
        to_junction->end = junction;
        to_junction->normal = tp_vec_scale(tp_neg(tp_inverse(seat)), junction);
    }
    return chain;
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
    tp_write_ccc(pocket, (tp_expr *)(void *)reader->take(reader->context, TP_CCC_NUMBERS / 3));
}

/* Out to its `reach`, or to a crest if that is farther: the arcs are never cut off. */
static tp_shape_bound bound(const tp_shape *pocket) {
    tp_expr radius = pocket->own[TP_CCC_REACH];
    for (int side = 0; radius && side < 2; side++) {
        const tp_expr *crest = tp_ccc_corner(pocket, side, TP_CCC_CREST);
        radius = tp_max(radius, tp_norm(tp_vec_of(crest[0], crest[1], tp_like(radius, 0))));
    }
    return (tp_shape_bound){pocket->at, radius};
}

/* The solid, and then its face. One without an end goes as far as the picture does. */
static void outline(const tp_shape *pocket, const tp_pen *pen) {
    double up[3] = {tp_pen_value(pen, pocket->direction.at[0]), tp_pen_value(pen, pocket->direction.at[1])};
    for (int face = 0; face < 2; face++) {
        pen->begin(pen->context, face ? TP_PAINT_EDGE : TP_PAINT_BULK, (double[]){up[1], -up[0], 0}, up, 0);
        tp_xy from = {0};
        for (int k = face; k < 2 * TP_CCC_CORNERS - face; k++) {
            const tp_expr *numbers = pocket->numbers + 3 * k;
            int corner = k < TP_CCC_CORNERS ? k : 2 * TP_CCC_CORNERS - 1 - k;
            tp_xy to = {tp_pen_value(pen, numbers[0]), tp_pen_value(pen, numbers[1])};
            double sine = sin(tp_pen_value(pen, numbers[2]) / 2);
            if (!pocket->own[TP_CCC_REACH] && corner < TP_CCC_CREST)
                to = (tp_xy){copysign(pen->far, to.x), corner == TP_CCC_FOOT ? -pen->far : to.y};
            pen->to(pen->context, to.x, to.y, sine ? tp_xy_distance(from, to) / (2 * sine) : 0);
            from = to;
        }
        pen->end(pen->context);
    }
}

/* It is as wide as its seat's radius. */
static void trace(const tp_recipe *recipe, const double *numbers, tp_tracer *t) {
    (void)recipe;
    const double *junction = numbers + 3 * TP_CCC_JUNCTION;
    t->width = tp_xy_length((tp_xy){junction[0], junction[1]});
    tp_trace_path(t, numbers, TP_CCC_NUMBERS);
}

const tp_shape_type tp_ccc_type = {"ccc",  2,     "socket",           TP_SURFACE_POCKET, keys,
                                   finish, bound, .outline = outline, .trace = trace};
