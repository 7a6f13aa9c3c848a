/* The vertices below any plane are joined by edges, and so are all those that some turn could bring below the lowest.
 */
#include "geometry/search/lowest.h"

#include "geometry/search/ground.h"
#include "geometry/solid/walk.h"

#include <float.h>

/* A face stands for a half-space if nothing else is within this share of the polyhedron's radius from its sphere. */
static const double ROOM = 0.25;

typedef struct candidate {
    const tp_vertex *vertex;
    double gap, least_gap; /* now; and in the step */
} candidate;

typedef struct walker {
    tp_height_field now, after;
    const tp_vertex *lowest;
    int count;
    candidate found[TP_MOST_SEEN];
} walker;

static inline double height_at(const tp_height_field *h, const tp_vertex *v) { return tp_height_at(h, v->at); }

bool tp_can_walk(const tp_side side[2]) {
    const tp_vertex **starts = side[0].solid ? tp_region_of(side[0].solid, side[0].region)->starts : NULL;
    return starts && (*starts)->n_edges > 2 && !tp_are_curved(side);
}

/* The face that is all of side 1 within `reach` of a point, as if it were a half-space; or NULL. */
static const tp_face *only_face_near(const tp_region *region, tp_triple point, double reach) {
    if (region->n_half_spaces) return region->n_half_spaces == 1 ? region->half_spaces : NULL;
    const tp_face *only = NULL;
    tp_walk walk;
    tp_walk_near(&walk, &region->features, tp_aabb_of_point(point), reach);
    walk.kind = TP_FACE_ITEM;
    for (const tp_face *face; (face = tp_walk_next(&walk));) {
        double above = tp_height(tp_plane_of(face), point), past = tp_past_borders(face, point);
        bool is_back_of_plate = above < 0 && past < -reach;
        if (fabs(above) > reach || past > reach || is_back_of_plate) continue;
        if (only || past >= -reach) return NULL;
        only = face;
    }
    return only;
}

static double squared_distance(const walker *w, const tp_vertex *vertex) {
    tp_triple apart = tp_minus(vertex->at, w->lowest->at);
    return tp_inner(apart, apart);
}

/* Finds all that rise from the lowest by a sine of less than `lean`. False if there are too many. */
static bool spread(walker *w, double lean) {
    tp_seen seen;
    tp_forget_vertices(&seen);
    tp_is_first_seen(&seen, w->lowest);
    double bottom = height_at(&w->now, w->lowest);
    w->found[w->count++] = (candidate){w->lowest, bottom, tp_lesser(height_at(&w->after, w->lowest), bottom)};
    for (int i = 0; i < w->count; i++) {
        const tp_vertex *from = w->found[i].vertex;
        if (seen.count + from->n_edges > TP_MOST_SEEN) return false;
        for (int k = 0; k < from->n_edges; k++) {
            const tp_vertex *next = from->neighbours[k];
            double gap = height_at(&w->now, next), squared = squared_distance(w, next);
            if ((gap - bottom) * (gap - bottom) <= lean * lean * squared && tp_is_first_seen(&seen, next))
                w->found[w->count++] = (candidate){next, gap, tp_lesser(height_at(&w->after, next), gap)};
        }
    }
    return true;
}

static int name_of(const tp_vertex *vertex, const tp_face *face, const tp_manifold_point *old, int n_old) {
    for (int i = 0; i < n_old; i++)
        if (old[i].feature[0].vertex == vertex && old[i].feature[1].face == face) return old[i].name;
    return 0;
}

/* Puts the lowest first, as far as `count`. */
static void sort_first(walker *w, int count) {
    for (int i = 0; i < count; i++) {
        int best = i;
        for (int k = i + 1; k < w->count; k++)
            if (w->found[k].least_gap < w->found[best].least_gap) best = k;
        candidate c = w->found[best];
        w->found[best] = w->found[i];
        w->found[i] = c;
    }
}

/* No shift changes the vertices' order, so the list holds until a turn could bring another below the lowest. */
double tp_list_lowest(tp_manifold *m, const tp_encounter *e, double tolerance, const tp_manifold_point *old,
                      int n_old) {
    const tp_region *region = tp_region_of(e->side[0].solid, e->side[0].region);
    const tp_region *ground = tp_region_of(e->side[1].solid, e->side[1].region);
    double radius = region->bounds.radius, room = ground->n_half_spaces ? radius : ROOM * radius;
    const tp_face *face = only_face_near(ground, tp_moved(&e->a_to_b, region->bounds.centre),
                                         radius + room + tp_rounding_of(&e->side[1]));
    double travel = tp_length(tp_plus(e->shift, 1, tp_across(e->turn, tp_moved(&e->a_to_b, region->bounds.centre))));
    if (!face || (face->n_borders && !(travel + e->slack < room))) return 0;
    walker w;
    tp_find_heights(e, face, &w.now, &w.after);
    w.lowest = tp_lowest_vertex(region, w.now.slope, n_old ? old->feature[0].vertex : NULL);
    w.count = 0;
    /* Of n vertices on a ball, n lean^2 are found. */
    const tp_cell *cell = region->cells.entries->item;
    double bottom = height_at(&w.now, w.lowest);
    double lean = tp_lesser(sqrt((double)m->capacity / cell->n_vertices), TP_FULL_LEAN) +
                  tp_length(tp_across(face->normal, e->turn));
    if (!isfinite(bottom + lean) || !spread(&w, lean)) return 0;

    m->count = w.count <= m->capacity ? w.count : m->capacity + 1;
    sort_first(&w, m->count);
    for (int i = m->capacity; i < w.count; i++) {
        double rise = w.found[i].gap - bottom, squared = squared_distance(&w, w.found[i].vertex);
        if (rise * rise <= lean * lean * squared) lean = squared > 0 ? rise / sqrt(squared) : 0;
    }
    for (int i = 0; i < m->count; i++) {
        const candidate *c = &w.found[i];
        tp_manifold_point *point = &m->at[i];
        point->name = name_of(c->vertex, face, old, n_old);
        tp_place_on_ground(point, c->vertex, face, &e->a_to_b);
        point->gap = c->gap;
        point->least_gap = c->least_gap;
        point->lean = c->gap - bottom > tolerance ? TP_FULL_LEAN : 0;
    }
    m->depth = tp_greater(-bottom, 0);
    m->skin = m->clearance = room;
    return tp_greater(lean, DBL_EPSILON);
}
