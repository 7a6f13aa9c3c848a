/* A rounded polyhedron is its core, a slab on each face, a wedge of a cylinder on each edge and a sector of a ball on
 * each vertex. All are sums over the faces and their sides. */
#include "expr/scalar.h"
#include "geometry/hull/polyhedron.h"

/* Adds k (a b' + b a') / 2 to the second moments. */
static void add_product(tp_figure *f, double k, tp_triple a, tp_triple b) {
    for (int i = 0; i < 3; i++) f->second[i] = tp_plus(tp_plus(f->second[i], k / 2 * a.at[i], b), k / 2 * b.at[i], a);
}

static double angle_between(tp_triple a, tp_triple b) {
    return tp_scalar_atan2(tp_length(tp_across(a, b)), tp_inner(a, b));
}

static tp_figure figure_of_face(const tp_polyhedron *p, int face, tp_triple normal, tp_triple origin) {
    tp_figure sum = {0};
    tp_triple a = tp_minus(tp_corner_of_face(p, face, 0), origin);
    for (int k = 2; k < tp_count_corners(p, face); k++) {
        tp_triple b = tp_minus(tp_corner_of_face(p, face, k - 1), origin),
                  c = tp_minus(tp_corner_of_face(p, face, k), origin), all = tp_plus(tp_plus(a, 1, b), 1, c);
        double area = tp_inner(tp_across(tp_minus(b, a), tp_minus(c, a)), normal) / 2;
        const tp_triple terms[] = {a, b, c, all};
        sum.size += area;
        sum.first = tp_plus(sum.first, area / 3, all);
        for (int i = 0; i < 4; i++) tp_add_square(&sum, area / 12, terms[i]);
    }
    return sum;
}

static tp_figure slab_on(tp_figure face, tp_triple normal, double r) {
    tp_figure slab = {0};
    tp_add_figure(&slab, r, face);
    tp_add_square(&slab, face.size * r * r * r / 12, normal);
    return tp_figure_shifted(slab, tp_times(r / 2, normal));
}

/* About its start, what one side of a face adds: half of its edge's wedge, and its share of the sector there. The
 * sector's normals fill a spherical polygon, whose moments are sums over its arcs; `corner` is the face's angle. */
static tp_figure rounding_of_side(tp_triple side, const tp_triple normal[2], double corner, double r) {
    double length = tp_length(side), angle = angle_between(normal[0], normal[1]), r3 = r * r * r, r5 = r3 * r * r;
    tp_triple along = tp_times(1 / length, side), middle = tp_direction(tp_plus(normal[0], 1, normal[1]));
    double chord = tp_length(tp_minus(normal[0], normal[1])), sine = tp_length(tp_across(normal[0], normal[1]));
    tp_figure wedge = {length * angle * r * r / 2, tp_times(length * chord * r3 / 3, middle), {{{0}}}};
    tp_add_square(&wedge, length * r3 * r * (angle + sine) / 8, middle);
    tp_add_square(&wedge, length * r3 * r * (angle - sine) / 8, tp_across(middle, along));
    tp_add_square(&wedge, wedge.size / 12, side);
    tp_figure sum = {-corner * r3 / 3, tp_times(-angle * r3 * r / 8, along), {{{0}}}};
    for (int i = 0; i < 3; i++) sum.second[i].at[i] = -corner * r5 / 15;
    add_product(&sum, -chord * r5 / 15, along, middle);
    tp_add_figure(&sum, 0.5, tp_figure_shifted(wedge, tp_times(0.5, side)));
    return sum;
}

/* The sides that leave each vertex are a list, through `next`, which counts from 1. */
typedef struct side_lists {
    int *head, *next, *to, *face;
} side_lists;

static bool add_rounding(tp_arena *scratch, const tp_polyhedron *p, double r, tp_triple origin, tp_figure *sum) {
    int n_sides = p->first[p->n_faces];
    tp_triple *normals = TP_TAKE(scratch, tp_triple, p->n_faces);
    const side_lists s = {TP_TAKE(scratch, int, p->n_vertices), TP_TAKE(scratch, int, n_sides),
                          TP_TAKE(scratch, int, n_sides), TP_TAKE(scratch, int, n_sides)};
    if (!normals || !s.head || !s.next || !s.to || !s.face) return false;
    for (int f = 0; f < p->n_faces; f++) {
        normals[f] = tp_direction(tp_area_of_face(p, f));
        for (int k = p->first[f]; k < p->first[f + 1]; k++) {
            s.to[k] = p->corners[k + 1 < p->first[f + 1] ? k + 1 : p->first[f]];
            s.face[k] = f;
            s.next[k] = s.head[p->corners[k]];
            s.head[p->corners[k]] = k + 1;
        }
    }
    for (int k = 0; k < n_sides; k++) {
        int f = s.face[k], twin = s.head[s.to[k]] - 1;
        while (s.to[twin] != p->corners[k] && s.next[twin]) twin = s.next[twin] - 1;
        tp_triple at = p->vertices[p->corners[k]], side = tp_minus(p->vertices[s.to[k]], at);
        tp_triple before = p->vertices[p->corners[k > p->first[f] ? k - 1 : p->first[f + 1] - 1]];
        tp_figure own = rounding_of_side(side, (tp_triple[]){normals[f], normals[s.face[twin]]},
                                         angle_between(side, tp_minus(before, at)), r);
        tp_add_figure(sum, 1, tp_figure_shifted(own, tp_minus(at, origin)));
    }
    /* A sector's solid angle is 2 pi, less its faces' angles. */
    tp_figure half_ball = {.size = 2 * M_PI * r * r * r / 3};
    for (int i = 0; i < 3; i++) half_ball.second[i].at[i] = half_ball.size * r * r / 5;
    for (int i = 0; i < p->n_vertices; i++)
        tp_add_figure(sum, 1, tp_figure_shifted(half_ball, tp_minus(p->vertices[i], origin)));
    return true;
}

bool tp_weigh_polyhedron(const tp_polyhedron *p, double rounding, tp_triple origin, tp_figure *moments) {
    *moments = (tp_figure){0};
    for (int f = 0; f < p->n_faces; f++) {
        tp_triple normal = tp_direction(tp_area_of_face(p, f));
        tp_figure face = figure_of_face(p, f, normal, origin);
        tp_add_figure(moments, 1,
                      tp_cone_over(face, tp_inner(normal, tp_minus(tp_corner_of_face(p, f, 0), origin)), 3));
        if (rounding > 0) tp_add_figure(moments, 1, slab_on(face, normal, rounding));
    }
    tp_arena scratch = {0};
    bool is_done = rounding == 0 || add_rounding(&scratch, p, rounding, origin, moments);
    tp_arena_free(&scratch);
    return is_done;
}
