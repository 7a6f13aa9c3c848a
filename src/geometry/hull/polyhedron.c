/* What follows from a polyhedron's planes: its width, its core, and how far a surface lies under them. */
#include "geometry/hull/polyhedron.h"

#include "geometry/solid/tree.h"

/* Planes of a core that pass one corner within this share of the rounding meet there. */
static const double SAME_CORNER = 1e-6;
/* On the way to a core, each stage moves the faces in by this share of the way to the last stage's centre. */
static const double STAGE = 0.9;
enum { MOST_STAGES = 60, MOST_NARROWINGS = 24, MOST_TRIES = 5, SPARING = 16 };

tp_triple tp_area_of_face(const tp_polyhedron *p, int face) {
    tp_triple area = {{0}}, first = tp_corner_of_face(p, face, 0);
    for (const int *corner = p->corners + p->first[face] + 2; corner < p->corners + p->first[face + 1]; corner++)
        area = tp_plus(area, 0.5,
                       tp_across(tp_minus(p->vertices[corner[-1]], first), tp_minus(p->vertices[*corner], first)));
    return area;
}

static tp_plane plane_of(const tp_polyhedron *p, int face) {
    return (tp_plane){tp_direction(tp_area_of_face(p, face)), tp_corner_of_face(p, face, 0)};
}

static tp_plane *planes_of(tp_arena *arena, const tp_polyhedron *p) {
    tp_plane *planes = TP_TAKE(arena, tp_plane, p->n_faces);
    for (int f = 0; planes && f < p->n_faces; f++) planes[f] = plane_of(p, f);
    return planes;
}

double tp_width_of_polyhedron(const tp_polyhedron *p) {
    double width = INFINITY;
    for (int f = 0; f < p->n_faces; f++) {
        tp_plane plane = plane_of(p, f);
        double depth = 0;
        for (int i = 0; i < p->n_vertices && depth < width; i++)
            depth = tp_greater(-tp_height(plane, p->vertices[i]), depth);
        width = tp_lesser(depth, width);
    }
    return width;
}

typedef struct walls {
    int count;
    const tp_plane *of;
    int last; /* the nearest to the point before */
} walls;

/* How far a point is under the nearest plane; or something below `enough`, if that is. */
static double depth_of(walls *w, tp_triple point, double enough) {
    double depth = INFINITY;
    for (int i = 0, f = w->last; i < w->count && depth >= enough; i++, f = f + 1 < w->count ? f + 1 : 0) {
        double own = -tp_height(w->of[f], point);
        if (own < depth) depth = own, w->last = f;
    }
    return depth;
}

/* A face of the dual, at one of its corners. */
typedef struct wedge {
    int face, before, after; /* the last two are its corners beside that */
} wedge;

/* Each vertex of the dual becomes a face, whose corners are the faces about it. A second hull of those corners would
 * find slivers among them, as most lie in close groups. */
static bool turn_inside_out(tp_arena *arena, tp_arena *scratch, const tp_polyhedron *dual, tp_polyhedron *core) {
    int n = dual->n_vertices, n_corners = dual->first[dual->n_faces];
    int *first = TP_TAKE(arena, int, n + 1), *corners = TP_TAKE(arena, int, n_corners),
        *work = TP_TAKE(scratch, int, n);
    wedge *wedges = TP_TAKE(scratch, wedge, n_corners);
    if (!first || !corners || !work || !wedges) return false;
    for (int i = 0; i < n_corners; i++) first[dual->corners[i] + 1]++;
    for (int i = 0; i < n; i++) first[i + 1] += first[i];
    for (int f = 0; f < dual->n_faces; f++) {
        const int *own = dual->corners + dual->first[f];
        for (int k = 0, count = tp_count_corners(dual, f); k < count; k++)
            wedges[first[own[k]] + work[own[k]]++] =
                (wedge){f, own[k ? k - 1 : count - 1], own[k + 1 < count ? k + 1 : 0]};
    }
    *core = (tp_polyhedron){dual->n_faces, n, .first = first, .corners = corners};
    for (int i = 0; i < n; i++) {
        for (int k = first[i]; k < first[i + 1]; k++) work[wedges[k].after] = k;
        for (int k = first[i], at = k; k < first[i + 1]; k++, at = work[wedges[at].before])
            corners[k] = wedges[at].face;
        if (tp_count_corners(core, i) > core->most_corners) core->most_corners = tp_count_corners(core, i);
    }
    return true;
}

static bool has_convex_faces(const tp_polyhedron *p) {
    for (int f = 0; f < p->n_faces; f++) {
        tp_triple area = tp_area_of_face(p, f);
        for (int k = 0; k < tp_count_corners(p, f); k++) {
            tp_triple at = tp_corner_of_face(p, f, k + 1);
            tp_triple turn =
                tp_across(tp_minus(at, tp_corner_of_face(p, f, k)), tp_minus(tp_corner_of_face(p, f, k + 2), at));
            if (!(tp_inner(turn, area) > 0)) return false;
        }
    }
    return true;
}

/* About a point of the core, each plane is a point of the dual, and each face of the dual's hull a corner. Merging
 * those can turn a short edge round, and is then done more sparingly. */
static tp_hull_flaw move_in(tp_arena *arena, tp_arena *scratch, const walls *w, double depth, tp_triple inside,
                            tp_polyhedron *core) {
    tp_triple *poles = TP_TAKE(scratch, tp_triple, w->count);
    if (!poles) return TP_NO_ROOM_FOR_HULL;
    double tolerance = INFINITY;
    for (int f = 0; f < w->count; f++) {
        poles[f] = tp_times(-1 / (tp_height(w->of[f], inside) + depth), w->of[f].normal);
        tolerance = tp_lesser(SAME_CORNER * depth * tp_inner(poles[f], poles[f]), tolerance);
    }
    for (int tries = 0; tries < MOST_TRIES && (!tries || !has_convex_faces(core)); tries++) {
        tp_polyhedron dual;
        tp_hull_flaw flaw = tp_convex_hull(scratch, poles, w->count, tolerance, &dual);
        if (flaw) return flaw;
        tp_triple *corners = TP_TAKE(arena, tp_triple, dual.n_faces);
        if (!corners || !turn_inside_out(arena, scratch, &dual, core)) return TP_NO_ROOM_FOR_HULL;
        for (int f = 0; f < dual.n_faces; f++) {
            tp_plane plane = plane_of(&dual, f);
            corners[f] = tp_plus(inside, 1 / tp_inner(plane.normal, plane.point), plane.normal);
        }
        core->vertices = corners;
        tolerance /= SPARING;
    }
    return TP_SOUND_HULL;
}

/* No point of a convex solid is more than twice as deep as its centre of mass. */
static tp_hull_flaw find_core(tp_arena *arena, tp_arena *scratch, const tp_polyhedron *whole, double depth,
                              tp_polyhedron *core) {
    walls w = {whole->n_faces, planes_of(scratch, whole), 0};
    if (!w.of) return TP_NO_ROOM_FOR_HULL;
    tp_polyhedron stage = *whole;
    double reached = 0;
    for (int i = 0; i < MOST_STAGES; i++) {
        tp_figure moments;
        if (!tp_weigh_polyhedron(&stage, 0, stage.vertices[0], &moments)) return TP_NO_ROOM_FOR_HULL;
        tp_triple centre = tp_plus(stage.vertices[0], 1 / moments.size, moments.first);
        double room = depth_of(&w, centre, -INFINITY) - reached;
        if (!(reached + 2 * room > depth && room > SAME_CORNER * depth)) break;
        reached += STAGE * room;
        if (reached >= depth) return move_in(arena, scratch, &w, depth, centre, core);
        tp_hull_flaw flaw = move_in(scratch, scratch, &w, reached, centre, &stage);
        if (flaw) return flaw;
    }
    return TP_NO_CORE;
}

tp_hull_flaw tp_core_of(tp_arena *arena, const tp_polyhedron *whole, double depth, tp_polyhedron *core) {
    *core = *whole;
    if (depth == 0) return TP_SOUND_HULL;
    tp_arena scratch = {0};
    tp_hull_flaw flaw = find_core(arena, &scratch, whole, depth, core);
    tp_arena_free(&scratch);
    return flaw == TP_FLAT_HULL ? TP_NO_CORE : flaw;
}

static tp_triple between(tp_triple a, tp_triple b, double share) { return tp_plus(a, share, tp_minus(b, a)); }

/* The depth is concave, so thirds close in on its peak: along a segment, or, with an `apex`, over a triangle's segments
 * that run from there to it. */
static double deepest_along(walls *w, tp_triple from, tp_triple to, const tp_triple *apex, tp_triple *place) {
    double depth[2] = {0};
    for (int i = 0; i < 2 * MOST_NARROWINGS; i++) {
        tp_triple third[2] = {between(from, to, 1.0 / 3), between(from, to, 2.0 / 3)};
        for (int k = 0; k < 2; k++) {
            *place = third[k];
            depth[k] = apex ? deepest_along(w, third[k], *apex, NULL, place) : depth_of(w, third[k], -INFINITY);
        }
        if (depth[0] < depth[1])
            from = third[0];
        else
            to = third[1];
    }
    return depth[1];
}

/* A triangle is no more than three times as deep as its centre, so the centres tell whether there is a dent. The
 * deepest of them, of the corners and of the sides' middles tells which triangle to search. */
bool tp_compare_with_hull(const tp_polyhedron *hull, const tp_triple *corners, int n_triangles, double tolerance,
                          tp_misfit *misfit) {
    tp_arena scratch = {0};
    walls w = {hull->n_faces, planes_of(&scratch, hull), 0};
    const tp_triple *worst = NULL;
    *misfit = (tp_misfit){.depth = tolerance};
    for (int f = 0; f < hull->n_faces; f++) misfit->missing_area += tp_length(tp_area_of_face(hull, f));
    for (const tp_triple *c = corners; w.of && c < corners + 3 * (ptrdiff_t)n_triangles; c += 3) {
        misfit->missing_area -= tp_length(tp_across(tp_minus(c[1], c[0]), tp_minus(c[2], c[0]))) / 2;
        tp_triple centre = between(between(c[0], c[1], 0.5), c[2], 1.0 / 3);
        double enough = tp_greater(tolerance, misfit->depth / 3);
        if (depth_of(&w, centre, enough) < enough) continue;
        for (int k = 0; k <= 6; k++) {
            tp_triple point = k == 6 ? centre : between(c[k / 2], c[(k / 2 + 1) % 3], k % 2 * 0.5);
            double depth = depth_of(&w, point, misfit->depth);
            if (depth >= misfit->depth) misfit->depth = depth, worst = c;
        }
    }
    misfit->depth = worst ? deepest_along(&w, worst[0], worst[1], &worst[2], &misfit->place) : 0;
    bool is_done = w.of != NULL;
    tp_arena_free(&scratch);
    return is_done;
}
