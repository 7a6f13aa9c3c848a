/* The vertices below any plane are joined by edges, and so are all those that some turn could bring below the lowest.
 */
#include "geometry/search/lowest.h"

#include "geometry/solid/layout.h"

#include <float.h>
#include <stdint.h>
#include <string.h>

enum { MOST_VISITED = 400, MARKS = 1024 };

typedef struct candidate {
    const tp_vertex *vertex;
    double gap, least_gap; /* now; and in the step */
} candidate;

/* A height over the half-space, as a function of a point in side 0's frame [m]. */
typedef struct height {
    tp_triple slope;
    double at_origin;
} height;

typedef struct walker {
    height now, after;
    const tp_vertex *lowest;
    int count;
    candidate found[MOST_VISITED];
} walker;

static inline double height_at(const height *h, const tp_vertex *v) { return h->at_origin + tp_inner(h->slope, v->at); }

bool tp_can_walk(const tp_side side[2]) {
    return side[0].solid && tp_region_of(side[0].solid, side[0].region)->walk_from && !tp_are_curved(side) &&
           tp_region_of(side[1].solid, side[1].region)->n_half_spaces == 1;
}

static const tp_vertex *descend(const height *h, const tp_vertex *from) {
    double least = height_at(h, from);
    for (const tp_vertex *at = NULL; at != from;) {
        at = from;
        for (int i = 0; i < at->n_edges; i++) {
            double own = height_at(h, at->neighbours[i]);
            if (own < least) least = own, from = at->neighbours[i];
        }
    }
    return from;
}

static double squared_distance(const walker *w, const tp_vertex *vertex) {
    tp_triple apart = tp_minus(vertex->at, w->lowest->at);
    return tp_inner(apart, apart);
}

/* A set of the vertices that have been seen. They lie in one array, so near ones seldom share a mark. */
typedef struct marks {
    uint64_t bits[MARKS / 64];
    int count;
    const tp_vertex *seen[MOST_VISITED];
} marks;

static bool is_new(marks *m, const tp_vertex *vertex) {
    size_t mark = (uintptr_t)vertex / sizeof *vertex % MARKS;
    if (m->bits[mark / 64] >> mark % 64 & 1)
        for (int i = m->count; i--;)
            if (m->seen[i] == vertex) return false;
    m->bits[mark / 64] |= (uint64_t)1 << mark % 64;
    m->seen[m->count++] = vertex;
    return true;
}

/* Finds all that rise from the lowest by a sine of less than `lean`. False if there are too many. */
static bool spread(walker *w, double lean) {
    marks m;
    memset(m.bits, 0, sizeof m.bits);
    m.count = 0;
    is_new(&m, w->lowest);
    double bottom = height_at(&w->now, w->lowest);
    w->found[w->count++] = (candidate){w->lowest, bottom, tp_lesser(height_at(&w->after, w->lowest), bottom)};
    for (int i = 0; i < w->count; i++) {
        const tp_vertex *from = w->found[i].vertex;
        if (m.count + from->n_edges > MOST_VISITED) return false;
        for (int k = 0; k < from->n_edges; k++) {
            const tp_vertex *next = from->neighbours[k];
            double gap = height_at(&w->now, next), squared = squared_distance(w, next);
            if ((gap - bottom) * (gap - bottom) <= lean * lean * squared && is_new(&m, next))
                w->found[w->count++] = (candidate){next, gap, tp_lesser(height_at(&w->after, next), gap)};
        }
    }
    return true;
}

static int name_of(const tp_vertex *vertex, const tp_manifold_point *old, int n_old) {
    for (int i = 0; i < n_old; i++)
        if (old[i].feature[0].vertex == vertex) return old[i].name;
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
    const tp_face *face = tp_region_of(e->side[1].solid, e->side[1].region)->half_spaces;
    const tp_motion back = tp_reversed(&e->a_to_b);
    tp_triple tilt = tp_across(face->normal, e->turn); /* the step raises x, in side 1's frame, by tilt . x besides */
    double origin = tp_height(tp_plane_of(face), e->a_to_b.shift) - tp_sweeps_of(e->side);
    walker w;
    w.now = (height){tp_turned(&back, face->normal), origin};
    w.after = (height){tp_turned(&back, tp_plus(face->normal, 1, tilt)),
                       origin + tp_inner(face->normal, e->shift) + tp_inner(tilt, e->a_to_b.shift)};
    w.lowest = descend(&w.now, n_old ? old->feature[0].vertex : region->walk_from);
    w.count = 0;
    /* Of n vertices on a ball, n lean^2 are found. */
    const tp_cell *cell = region->cells.entries->item;
    double bottom = height_at(&w.now, w.lowest);
    double lean = tp_lesser(sqrt((double)m->capacity / cell->n_vertices), TP_FULL_LEAN) + tp_length(tilt);
    if (!isfinite(bottom + lean) || !spread(&w, lean)) return 0;

    m->count = w.count <= m->capacity ? w.count : m->capacity + 1;
    sort_first(&w, m->count);
    for (const candidate *left = w.found + m->capacity; w.count > m->capacity && left < w.found + w.count; left++) {
        double rise = left->gap - bottom, squared = squared_distance(&w, left->vertex);
        if (rise * rise <= lean * lean * squared) lean = squared > 0 ? rise / sqrt(squared) : 0;
    }
    for (int i = 0; i < m->count; i++) {
        const candidate *c = &w.found[i];
        tp_manifold_point *point = &m->at[i];
        point->name = name_of(c->vertex, old, n_old);
        point->kind = TP_ON_FACE;
        point->feature[0] = (tp_feature){.vertex = c->vertex};
        point->feature[1] = (tp_feature){.face = face};
        point->point[0] = c->vertex->at;
        point->point[1] = face->point;
        point->direction[0] = point->flush_normal = (tp_triple){{0}};
        point->direction[1] = point->normal = face->normal;
        point->place = tp_moved(&e->a_to_b, c->vertex->at);
        point->gap = c->gap;
        point->least_gap = c->least_gap;
        point->lean = c->gap - bottom > tolerance ? TP_FULL_LEAN : 0;
    }
    m->depth = tp_greater(-bottom, 0);
    m->skin = m->clearance = region->bounds.radius;
    return tp_greater(lean, DBL_EPSILON);
}
