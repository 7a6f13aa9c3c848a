/* Qhull finds the faces. Their order, and every number, are worked out here, so no bit depends on its version. */
#include "geometry/hull/polyhedron.h"
#include "geometry/solid/tree.h"

#include <libqhull_r/qhull_ra.h>

/* As shares of the points' size: the least tolerance, which is rounding; and how flat a face must end up. */
static const double LEAST_TOLERANCE = 1e-12, FLAT_FACE = 1e-14;
/* Merged faces that stray by more tolerances than this have run together over a curved surface. */
static const double MOST_STRAY = 8;
enum { MOST_SWEEPS = 200 };

static int compare_points(const void *a, const void *b) {
    const double *p = ((const tp_triple *)a)->at, *q = ((const tp_triple *)b)->at;
    for (int k = 0; k < 3; k++)
        if (p[k] != q[k]) return p[k] < q[k] ? -1 : 1;
    return 0;
}

static int sort_distinct(tp_triple *points, int count) {
    qsort(points, (size_t)count, sizeof *points, compare_points);
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (!kept || compare_points(&points[kept - 1], &points[i])) points[kept++] = points[i];
    return kept;
}

typedef struct loop {
    int count;
    int *points;
} loop;

typedef struct loops {
    int count;
    loop *of;
} loops;

static bool read_facets(qhT *qh, tp_arena *scratch, loops *found) {
    facetT *facet;
    vertexT *vertex, **vertexp;
    *found = (loops){0, TP_TAKE(scratch, loop, qh->num_facets)};
    if (!found->of) return false;
    FORALLfacets {
        setT *vertices = qh_facet3vertex(qh, facet);
        loop *own = &found->of[found->count++];
        own->points = TP_TAKE(scratch, int, qh_setsize(qh, vertices));
        FOREACHvertex_(vertices) {
            if (own->points) own->points[own->count++] = qh_pointid(qh, vertex->point);
        }
        qh_settempfree(qh, &vertices);
    }
    return !scratch->failed;
}

/* Qhull reports a failure by a jump. */
static tp_hull_flaw guarded_reading(qhT *qh, tp_arena *scratch, loops *found) {
    if (setjmp(qh->errexit)) return TP_FLAT_HULL;
    qh->NOerrexit = False;
    return read_facets(qh, scratch, found) ? TP_SOUND_HULL : TP_NO_ROOM_FOR_HULL;
}

/* The points have a size of 1, and Qhull may write to them. */
static tp_hull_flaw run_qhull(tp_arena *scratch, tp_triple *points, int count, double tolerance, loops *found) {
    char options[64], complaints[64];
    FILE *sink = fmemopen(complaints, sizeof complaints, "w");
    if (!sink) return TP_NO_ROOM_FOR_HULL;
    snprintf(options, sizeof options, "qhull Pp Q12 C-%.0e", tolerance); /* with no decimal mark, for any locale */
    qhT qh;
    qh_zero(&qh, sink);
    int status = qh_new_qhull(&qh, 3, count, points->at, False, options, NULL, sink), blocks, bytes;
    tp_hull_flaw flaw = status == qh_ERRmem ? TP_NO_ROOM_FOR_HULL : TP_FLAT_HULL;
    if (!status && qh.max_outside - qh.min_vertex <= MOST_STRAY * tolerance)
        flaw = guarded_reading(&qh, scratch, found);
    qh.NOerrexit = True;
    qh_freeqhull(&qh, !qh_ALL);
    qh_memfreeshort(&qh, &blocks, &bytes);
    fclose(sink);
    return flaw;
}

static void reverse(int *items, int count) {
    for (int i = 0, j = count - 1; i < j; i++, j--) {
        int item = items[i];
        items[i] = items[j];
        items[j] = item;
    }
}

/* Counter-clockwise as seen from beyond `inside`, and from its least point. */
static void put_in_order(loop *own, const tp_triple *points, tp_triple inside) {
    double volume = 0;
    int least = 0;
    tp_triple first = points[own->points[0]];
    for (int k = 2; k < own->count; k++)
        volume += tp_inner(tp_minus(first, inside), tp_across(tp_minus(points[own->points[k - 1]], first),
                                                              tp_minus(points[own->points[k]], first)));
    if (volume < 0) reverse(own->points, own->count);
    for (int k = 1; k < own->count; k++)
        if (own->points[k] < own->points[least]) least = k;
    reverse(own->points, least);
    reverse(own->points + least, own->count - least);
    reverse(own->points, own->count);
}

static int compare_loops(const void *a, const void *b) {
    const int *p = ((const loop *)a)->points, *q = ((const loop *)b)->points;
    return p[0] != q[0] ? p[0] - q[0] : p[1] - q[1];
}

/* Keeps the points at which three faces meet, and numbers them. `hull` gets room for the rest. */
static tp_hull_flaw gather(tp_arena *arena, tp_arena *scratch, loops faces, const tp_triple *points, int count,
                           tp_polyhedron *hull, tp_triple **moving) {
    int *index = TP_TAKE(scratch, int, count), n_vertices = 0, n_corners = 0;
    if (!index) return TP_NO_ROOM_FOR_HULL;
    for (const loop *own = faces.of; own < faces.of + faces.count; own++)
        for (int k = 0; k < own->count; k++) index[own->points[k]]++;
    for (int i = 0; i < count; i++) {
        if (index[i] >= 3) n_corners += index[i];
        index[i] = index[i] >= 3 ? n_vertices++ : -1;
    }
    if (n_vertices < 4 || 2 * (n_vertices + faces.count - 2) != n_corners) return TP_FLAT_HULL; /* Euler */
    tp_triple *vertices = *moving = TP_TAKE(arena, tp_triple, n_vertices), mean = {{0}};
    int *first = TP_TAKE(arena, int, faces.count + 1), *corners = TP_TAKE(arena, int, n_corners);
    if (!vertices || !first || !corners) return TP_NO_ROOM_FOR_HULL;
    for (int i = 0; i < count; i++)
        if (index[i] >= 0) mean = tp_plus(mean, 1.0 / n_vertices, vertices[index[i]] = points[i]);
    *hull = (tp_polyhedron){n_vertices, faces.count, 0, vertices, first, corners};
    for (loop *own = faces.of; own < faces.of + faces.count; own++) {
        int kept = 0;
        for (int k = 0; k < own->count; k++)
            if (index[own->points[k]] >= 0) own->points[kept++] = index[own->points[k]];
        if ((own->count = kept) < 3) return TP_FLAT_HULL;
        put_in_order(own, vertices, mean);
        if (kept > hull->most_corners) hull->most_corners = kept;
    }
    qsort(faces.of, (size_t)faces.count, sizeof *faces.of, compare_loops);
    for (int f = 0; f < faces.count; f++) {
        first[f + 1] = first[f] + faces.of[f].count;
        memcpy(corners + first[f], faces.of[f].points, (size_t)faces.of[f].count * sizeof *corners);
    }
    return TP_SOUND_HULL;
}

/* Projects each face's corners on its mean plane, in turn, until none is further off than `flat`. */
static void flatten_faces(const tp_polyhedron *hull, tp_triple *vertices, double flat) {
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        for (int f = 0; f < hull->n_faces; f++) {
            int n = tp_count_corners(hull, f);
            if (n == 3) continue;
            tp_plane plane = {tp_direction(tp_area_of_face(hull, f)), tp_corner_of_face(hull, f, 0)};
            double mean = 0;
            for (int k = 1; k < n; k++) mean += tp_height(plane, tp_corner_of_face(hull, f, k)) / n;
            for (const int *corner = hull->corners + hull->first[f]; n--; corner++) {
                double height = tp_height(plane, vertices[*corner]) - mean;
                if (!(fabs(height) > flat)) continue;
                vertices[*corner] = tp_plus(vertices[*corner], -height, plane.normal);
                moved = true;
            }
        }
    }
}

static tp_hull_flaw find_hull(tp_arena *arena, tp_arena *scratch, const tp_triple *given, int count, double tolerance,
                              tp_polyhedron *hull) {
    tp_triple *points = TP_TAKE(scratch, tp_triple, 2 * count), *vertices = NULL;
    if (!points) return TP_NO_ROOM_FOR_HULL;
    for (int i = 0; i < count; i++)
        if (!isfinite(tp_length(points[i] = given[i]))) return TP_FLAT_HULL;
    if ((count = sort_distinct(points, count)) < 4) return TP_FLAT_HULL;
    tp_aabb box = tp_aabb_of_points(points, count);
    tp_triple *scaled = points + count, centre = tp_aabb_centre(&box);
    double size = tp_length(tp_minus(box.high, box.low));
    if (!isnormal(size)) return TP_FLAT_HULL;
    tp_hull_flaw flaw = TP_FLAT_HULL;
    double share = tp_greater(tp_lesser(tolerance / size, 1), LEAST_TOLERANCE);
    while (flaw == TP_FLAT_HULL && share >= LEAST_TOLERANCE) {
        loops faces = {0};
        for (int i = 0; i < count; i++) scaled[i] = tp_times(1 / size, tp_minus(points[i], centre));
        flaw = run_qhull(scratch, scaled, count, share, &faces);
        if (!flaw) flaw = gather(arena, scratch, faces, points, count, hull, &vertices);
        share /= MOST_STRAY;
    }
    if (!flaw) flatten_faces(hull, vertices, FLAT_FACE * (size + tp_length(centre)));
    return flaw;
}

tp_hull_flaw tp_convex_hull(tp_arena *arena, const tp_triple *points, int count, double tolerance,
                            tp_polyhedron *hull) {
    tp_arena scratch = {0};
    tp_hull_flaw flaw = find_hull(arena, &scratch, points, count, tolerance, hull);
    tp_arena_free(&scratch);
    return flaw;
}
