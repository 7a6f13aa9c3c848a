/* Two convex polygons touch at the ends of the overlap of two edges: the reference edge, along whose normal they are
 * farthest apart, and the edge of the other polygon that faces it most squarely. */
#include "geometry/polygon.h"

/* A polygon in world axes, with lengths from an origin that the pair shares. */
typedef struct outline {
    tp_edge *edges;
    int count;
} outline;

typedef struct choice {
    tp_edge edge;
    tp_expr odd; /* a mask: the edge's index is odd */
    tp_expr score;
} choice;

static outline place(tp_arena *arena, tp_placed side, tp_vec at) {
    outline placed = {TP_TAKE(arena, tp_edge, side.shape->n_vertices), side.shape->n_vertices};
    for (int i = 0; placed.edges && i < placed.count; i++) {
        tp_edge edge = tp_polygon_face(side.shape, i);
        placed.edges[i] =
            (tp_edge){tp_vec_add(at, tp_to_world(side, edge.start)), tp_to_world(side, edge.normal), edge.length};
    }
    return placed;
}

static choice select_choice(tp_expr mask, choice yes, choice no) {
    return (choice){tp_select_edge(mask, yes.edge, no.edge), tp_or(tp_and(mask, yes.odd), tp_and(tp_not(mask), no.odd)),
                    tp_select(mask, yes.score, no.score)};
}

/* Edge i takes the place of the best so far if its score is higher by more than `bias`. */
static choice challenge(choice best, outline polygon, int i, tp_expr score, tp_expr bias) {
    choice next = {polygon.edges[i], tp_boolean(score->graph, i % 2 == 1), score};
    return i == 0 ? next : select_choice(tp_gt(score, tp_add(best.score, bias)), next, best);
}

/* The edge of `polygon` that `other` is farthest outside. */
static choice separating_edge(outline polygon, outline other, tp_expr flush) {
    choice best = {0};
    for (int i = 0; i < polygon.count; i++) {
        tp_edge edge = polygon.edges[i];
        tp_expr lowest = tp_dot(edge.normal, other.edges[0].start);
        for (int j = 1; j < other.count; j++) lowest = tp_min(lowest, tp_dot(edge.normal, other.edges[j].start));
        best = challenge(best, polygon, i, tp_sub(lowest, tp_dot(edge.normal, edge.start)), flush);
    }
    return best;
}

/* The score is cos - |sin| of the angle between the edges: the cosine alone cannot tell small angles apart. */
static choice facing_edge(outline polygon, tp_vec normal) {
    choice best = {0};
    for (int i = 0; i < polygon.count; i++) {
        tp_edge edge = polygon.edges[i];
        tp_expr score = tp_neg(tp_add(tp_dot(edge.normal, normal), tp_abs(tp_dot(tp_edge_tangent(edge), normal))));
        best = challenge(best, polygon, i, score, tp_like(score, TP_FLUSH));
    }
    return best;
}

/* The incident edge in the reference edge's frame, where it runs from high x to low x. */
typedef struct overlap {
    tp_edge reference, incident;
    tp_expr x[2], y[2]; /* the incident edge's ends, the lower x first */
    tp_expr cosine, slope;
    tp_expr exists; /* a mask: the overlap has some length */
} overlap;

static overlap make_overlap(tp_edge reference, tp_edge incident, tp_expr flush) {
    overlap o = {.reference = reference, .incident = incident};
    tp_vec tangent = tp_edge_tangent(reference), start = tp_vec_sub(incident.start, reference.start);
    tp_expr sine = tp_dot(incident.normal, tangent);
    o.cosine = tp_neg(tp_dot(incident.normal, reference.normal));
    o.slope = tp_div(sine, o.cosine);
    o.x[1] = tp_dot(start, tangent);
    o.y[1] = tp_dot(start, reference.normal);
    o.x[0] = tp_fms(incident.length, o.cosine, o.x[1]);
    o.y[0] = tp_fms(incident.length, sine, o.y[1]);
    o.exists = tp_gt(tp_min(o.x[1], tp_sub(reference.length, o.x[0])), flush);
    return o;
}

/* One end of the overlap, with the normal out of the reference edge. */
typedef struct end {
    tp_expr gap, distance;
    tp_vec point, normal;
} end;

/* An incident vertex that is over the reference edge presses on that. Otherwise the reference edge's vertex presses on
 * the incident edge, along that edge's normal. While it is still open it keeps the reference normal, so that a rigid
 * step does not hold it to the incident edge's extension. Both gaps vanish together. */
static end overlap_end(const overlap *o, int i) {
    tp_expr zero = tp_like(o->slope, 0), x = tp_clamp(o->x[i], zero, o->reference.length);
    tp_expr cut = tp_sub(x, o->x[i]), height = tp_fma(o->slope, cut, o->y[i]);
    tp_expr pressed = tp_and(tp_ne(cut, zero), tp_is_negative(height));
    tp_expr gap = tp_select(pressed, tp_mul(height, o->cosine), height);
    tp_expr to_vertex = tp_safe_norm(tp_vec_of(cut, o->y[i], zero));
    end e = {.gap = tp_when(tp_not(o->exists), to_vertex, gap),
             .normal = tp_vec_select(pressed, tp_vec_neg(o->incident.normal), o->reference.normal)};
    e.distance = tp_min(e.gap, to_vertex);
    e.point =
        tp_vec_fma(tp_scale(0.5, gap), e.normal, tp_vec_fma(x, tp_edge_tangent(o->reference), o->reference.start));
    return e;
}

tp_touch *tp_polygon_on_polygon(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    tp_expr widths[2] = {tp_polygon_width(a.shape), tp_polygon_width(b.shape)};
    tp_expr size = tp_min(widths[0], widths[1]), flush = tp_scale(TP_FLUSH, size);
    tp_vec at_a = tp_shape_separation(a, b); /* the origin is b's `at` */
    outline of_a = place(arena, a, at_a), of_b = place(arena, b, tp_vec_zero(size->graph));
    *count = 2;
    tp_touch *touches = TP_TAKE(arena, tp_touch, *count);
    if (!of_a.edges || !of_b.edges || !touches) return NULL;

    choice from_a = separating_edge(of_a, of_b, flush), from_b = separating_edge(of_b, of_a, flush);
    tp_expr a_refers = tp_gt(from_a.score, tp_add(from_b.score, flush));
    choice reference = select_choice(a_refers, from_a, from_b);
    choice incident =
        select_choice(a_refers, facing_edge(of_b, from_a.edge.normal), facing_edge(of_a, from_b.edge.normal));
    overlap o = make_overlap(reference.edge, incident.edge, flush);
    end ends[2] = {overlap_end(&o, 0), overlap_end(&o, 1)};

    /* A touching vertex goes from one end to the other when either edge gives way to its neighbour, or when the edges
     * swap roles. Swapping the points at the same moments keeps it in one. */
    tp_expr swapped = tp_differ(a_refers, tp_differ(reference.odd, incident.odd));
    tp_expr into_a = tp_select(a_refers, tp_like(size, -1), tp_like(size, 1));
    for (int i = 0; i < 2; i++) {
        const end *yes = &ends[1 - i], *no = &ends[i];
        tp_vec point = tp_vec_select(swapped, yes->point, no->point);
        tp_vec normal = tp_vec_scale(into_a, tp_vec_select(swapped, yes->normal, no->normal));
        touches[i] = tp_corner_touch(tp_select(swapped, yes->gap, no->gap), normal,
                                     tp_vec_add(tp_vec_sub(point, at_a), tp_shape_offset(a)),
                                     tp_vec_add(point, tp_shape_offset(b)), tp_like(size, 0));
        touches[i].distance = tp_select(swapped, yes->distance, no->distance);
        touches[i].exists = o.exists;
        touches[i].size = size;
        touches[i].too_deep = tp_lt(touches[i].gap, tp_scale(-0.25, tp_add(widths[0], widths[1])));
    }
    return touches;
}
