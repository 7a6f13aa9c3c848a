/* Gilbert, Johnson and Keerthi's method. An ellipsoid is its centre, in the measure (M + t)^-1 of docs/convex.md. */
#include "geometry/overlap/cores.h"

#include "geometry/ellipsoid/depths.h"

enum { MOST_STEPS = 64 };
static const double ROUNDING = 1e-14;
/* The normal of edges that cross at a sine below this swings so fast, and so little, that its rate is left out. */
static const double LEAST_SINE = 1e-4;

tp_triple tp_along_radii(const tp_ellipsoid *e, const tp_motion *a_to_b, tp_triple values, tp_triple v) {
    v = tp_unturned(&e->frame, tp_unturned(a_to_b, v));
    for (int k = 0; k < 3; k++) v.at[k] *= values.at[k];
    return tp_turned(a_to_b, tp_turned(&e->frame, v));
}

typedef struct search {
    const tp_core *core;
    const tp_motion *a_to_b;
    tp_triple scales; /* along an ellipsoid's axes */
    tp_common_normal *found;
    tp_triple nearest; /* of the simplex to the origin, scaled */
} search;

static tp_triple scaled(const search *s, tp_triple v) {
    return s->core->ellipsoid ? tp_along_radii(s->core->ellipsoid, s->a_to_b, s->scales, v) : v;
}

/* The one that is least along `up`. */
static tp_simplex_corner support(const search *s, tp_triple up, const int from[2]) {
    const tp_cell *a = s->core[0].cell, *b = s->core[1].cell;
    tp_simplex_corner c = {.vertex = {a ? tp_descend_mesh(a, tp_unturned(s->a_to_b, up), from[0]) : 0,
                                      b ? tp_descend_mesh(b, tp_times(-1, up), from[1]) : 0}};
    c.on_a = tp_moved(s->a_to_b, a ? a->vertices[c.vertex[0]] : s->core[0].plane.point);
    c.apart = tp_minus(c.on_a, b ? b->vertices[c.vertex[1]] : s->core[1].plane.point);
    c.scaled = scaled(s, c.apart);
    return c;
}

/* A point of a simplex: its newest corner, and shares of the ways to up to two others. */
typedef struct mix {
    int n_others, other[2];
    double share[2];
    tp_triple point;
} mix;

static void offer(mix *best, mix own) {
    if (tp_inner(own.point, own.point) <= tp_inner(best->point, best->point)) *best = own;
}

static mix nearest_with(const tp_common_normal *old, tp_triple newest) {
    mix best = {.point = newest};
    tp_triple way[3];
    for (int i = 0; i < old->n_corners; i++) {
        way[i] = tp_minus(old->corners[i].scaled, newest);
        double t = -tp_inner(newest, way[i]) / tp_inner(way[i], way[i]);
        if (t > 0 && t < 1) offer(&best, (mix){1, {i}, {t}, tp_plus(newest, t, way[i])});
    }
    for (int i = 0; i < old->n_corners; i++)
        for (int j = 0; j < i; j++) {
            tp_triple normal = tp_across(way[i], way[j]), lever = tp_across(newest, normal);
            double square = tp_inner(normal, normal);
            double u = tp_inner(way[j], lever) / square, v = -tp_inner(way[i], lever) / square;
            if (u > 0 && v > 0 && u + v < 1)
                offer(&best, (mix){2, {i, j}, {u, v}, tp_plus(tp_plus(newest, u, way[i]), v, way[j])});
        }
    return best;
}

static bool has_corner(const tp_common_normal *found, const tp_simplex_corner *c) {
    for (int i = 0; i < found->n_corners; i++)
        if (found->corners[i].vertex[0] == c->vertex[0] && found->corners[i].vertex[1] == c->vertex[1]) return true;
    return false;
}

/* Starts from the last normal and corner. False if the origin is inside. */
static bool close_in(search *s) {
    tp_common_normal *found = s->found;
    tp_simplex_corner next = support(s, found->normal, found->corners->vertex);
    found->n_corners = 0;
    for (int step = 0; step < MOST_STEPS && !has_corner(found, &next); step++) {
        mix best = nearest_with(found, next.scaled);
        if (step && tp_inner(best.point, best.point) > (1 + ROUNDING) * tp_inner(s->nearest, s->nearest)) break;
        tp_simplex_corner kept[3] = {next, found->corners[best.other[0]], found->corners[best.other[1]]};
        found->on_a = next.on_a;
        for (int i = 0; i < best.n_others; i++)
            found->on_a = tp_plus(found->on_a, best.share[i], tp_minus(kept[i + 1].on_a, next.on_a));
        for (found->n_corners = 0; found->n_corners <= best.n_others; found->n_corners++)
            found->corners[found->n_corners] = kept[found->n_corners];
        s->nearest = best.point;
        next = support(s, scaled(s, s->nearest), next.vertex);
        if (!(tp_inner(s->nearest, tp_minus(s->nearest, next.scaled)) >
              ROUNDING * tp_length(s->nearest) * tp_length(next.scaled)))
            break;
    }
    found->distance = tp_length(s->nearest);
    found->normal = tp_direction(scaled(s, s->nearest));
    return tp_inner(s->nearest, next.scaled) > found->distance * found->distance / 2;
}

/* What is left of a scaled vector square to the simplex. */
static tp_triple across_simplex(const tp_common_normal *found, tp_triple v) {
    if (found->n_corners == 1) return v;
    tp_triple way = tp_minus(found->corners[1].scaled, found->corners[0].scaled);
    if (found->n_corners == 2) return tp_plus(v, -tp_inner(way, v) / tp_inner(way, way), way);
    tp_triple normal = tp_across(way, tp_minus(found->corners[2].scaled, found->corners[0].scaled));
    return tp_times(tp_inner(normal, v) / tp_inner(normal, normal), normal);
}

/* Newton's method for t, within a bracket. */
static bool close_in_on_ellipsoid(search *s) {
    const tp_ellipsoid *e = s->core->ellipsoid;
    tp_common_normal *found = s->found;
    tp_triple squares = tp_squared_radii(e);
    double least = -TP_POLE_OF_ELLIPSOID * e->least * e->least, low = -INFINITY, high = INFINITY;
    double t = s->core[1].rounding * e->least;
    for (int step = 0; step < MOST_STEPS; step++) {
        for (int k = 0; k < 3; k++) s->scales.at[k] = 1 / sqrt(squares.at[k] + t);
        if (!close_in(s)) return false;
        tp_triple m = scaled(s, s->nearest), out = tp_along_radii(e, s->a_to_b, squares, m);
        double square = tp_inner(m, out), excess = sqrt(square) - 1;
        *(excess > 0 ? &low : &high) = t;
        double next = t + excess * square / tp_inner(scaled(s, out), across_simplex(found, scaled(s, m)));
        if (!(fabs(excess) > ROUNDING) || next == t || high == least) break;
        t = next > low && next < high ? tp_greater(next, least) : (tp_greater(low, least) + high) / 2;
    }
    tp_triple out = tp_along_radii(e, s->a_to_b, squares, found->normal);
    double reach = sqrt(tp_inner(found->normal, out));
    found->on_a = tp_plus(found->on_a, -1 / reach, out);
    found->distance = tp_inner(found->normal, found->corners->apart) - reach;
    return true;
}

bool tp_find_common_normal(const tp_core core[2], const tp_motion *a_to_b, tp_common_normal *found) {
    search s = {core, a_to_b, .found = found};
    *found = (tp_common_normal){core[1].plane.normal, .n_corners = 1};
    if (core[1].cell) {
        found->normal = tp_minus(tp_moved(a_to_b, core[0].plane.point), core[1].cell->centre);
        return core->ellipsoid ? close_in_on_ellipsoid(&s) : close_in(&s);
    }
    *found->corners = support(&s, found->normal, found->corners->vertex);
    found->on_a = found->corners->on_a;
    found->distance = tp_inner(found->normal, found->corners->apart);
    return true;
}

/* Side 0's radii of curvature, times a tangent. */
static tp_triple times_radii(const tp_core *core, const tp_motion *a_to_b, tp_triple normal, tp_triple v) {
    const tp_ellipsoid *e = core->ellipsoid;
    if (!e) return (tp_triple){{0}};
    tp_triple out = tp_along_radii(e, a_to_b, tp_squared_radii(e), normal);
    double square = tp_inner(normal, out);
    return tp_times(1 / sqrt(square),
                    tp_plus(tp_along_radii(e, a_to_b, tp_squared_radii(e), v), -tp_inner(out, v) / square, out));
}

/* The normal stays square to each edge of the simplex. Across those, with the radii of curvature W, a shift v and a
 * turn w change it by (W + distance)^-1 (v + W (w x normal)). */
void tp_follow_normal(const tp_core core[2], const tp_motion *a_to_b, const tp_common_normal *at, tp_triple by_normal,
                      tp_triple *by_shift, tp_triple *by_turn) {
    if (!core[1].cell) return;
    tp_triple n = at->normal, tangent[2] = {tp_tangent_of(n)}, first_on_a = {{0}};
    int n_edges = at->n_corners - 1;
    for (int k = 0; k < n_edges; k++) {
        tp_triple edge = tp_minus(at->corners[k + 1].apart, at->corners[0].apart);
        tp_triple on_a = tp_minus(at->corners[k + 1].on_a, at->corners[0].on_a);
        if (k) {
            on_a = tp_plus(on_a, -tp_inner(edge, tangent[0]), first_on_a);
            edge = tp_plus(edge, -tp_inner(edge, tangent[0]), tangent[0]);
        } else {
            tangent[0] = tp_direction(edge);
            first_on_a = tp_times(1 / tp_length(edge), on_a);
        }
        double square = tp_inner(edge, edge) + LEAST_SINE * LEAST_SINE * tp_inner(on_a, on_a);
        if (square > 0) *by_turn = tp_plus(*by_turn, -tp_inner(by_normal, edge) / square, tp_across(on_a, n));
    }
    if (n_edges == 2) return;
    tangent[1] = tp_across(n, tangent[0]);
    tp_triple bent[2] = {times_radii(core, a_to_b, n, tangent[0]), times_radii(core, a_to_b, n, tangent[1])};
    double xx = tp_inner(tangent[0], bent[0]) + at->distance, yy = tp_inner(tangent[1], bent[1]) + at->distance;
    double xy = tp_inner(tangent[0], bent[1]),
           given[2] = {tp_inner(by_normal, tangent[0]), tp_inner(by_normal, tangent[1])};
    double x = n_edges ? 0 : (yy * given[0] - xy * given[1]) / (xx * yy - xy * xy), y = (given[1] - xy * x) / yy;
    *by_shift = tp_plus(tp_plus(*by_shift, x, tangent[0]), y, tangent[1]);
    *by_turn = tp_plus(*by_turn, 1, tp_across(n, tp_plus(tp_times(x, bent[0]), y, bent[1])));
}
