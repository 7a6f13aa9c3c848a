#include "geometry/search/ground.h"

#include "geometry/solid/walk.h"

/* That of the most lean, or more. */
static const double CHORD = TP_MOST_LEAN * (1 + TP_MOST_LEAN * TP_MOST_LEAN);
/* A branch whose normals are within this of each other, and face the half-space, is too seldom far from it to ask. */
static const double NARROW_FAN = 0.5;

typedef struct finder {
    tp_ground_search *search;
    tp_height_field now, after; /* the step */
    double most_lean;
    double bar; /* a vertex matters only if it comes this low [m] */
    const tp_manifold_point *old;
    int n_old;
} finder;

bool tp_is_on_ground(const tp_side side[2]) {
    if (!side[0].solid || tp_ellipsoid_of(side) || tp_are_curved(side)) return false;
    return tp_region_of(side[1].solid, side[1].region)->n_half_spaces == 1;
}

/* Only these are sorted. The rest is filled in for the points that stay. */
static void set_keys(tp_manifold_point *point, const tp_vertex *vertex, int name, double gap, double least_gap,
                     double lean) {
    point->feature[0].vertex = vertex;
    point->name = name;
    point->gap = gap;
    point->least_gap = least_gap;
    point->lean = lean;
}

static void offer(finder *f, const tp_vertex *vertex, int name, double gap, double least_gap) {
    tp_ground_search *s = f->search;
    tp_manifold *m = s->manifold;
    double lean = -1;
    for (int i = 0; i < vertex->n_edges; i++) lean = tp_greater(-tp_inner(vertex->edges[i], f->now.slope), lean);
    if (!(gap <= s->reach && lean < TP_MOST_LEAN) || vertex->is_rounded) return;
    m->depth = tp_greater(-gap, m->depth);
    s->grazes |= fabs(gap) <= 4 * s->tolerance;
    s->most_turn = tp_lesser(tp_greater(fabs(f->most_lean - lean), gap / 2 / m->arm), s->most_turn);
    if (!(lean < f->most_lean)) return;

    int place = m->count <= m->capacity ? m->count++ : m->capacity + 1;
    for (; place > 0 && m->at[place - 1].least_gap > least_gap + s->tolerance; place--) {
        const tp_manifold_point *later = &m->at[place - 1];
        if (place <= m->capacity)
            set_keys(&m->at[place], later->feature[0].vertex, later->name, later->gap, later->least_gap, later->lean);
    }
    if (place <= m->capacity) set_keys(&m->at[place], vertex, name, gap, least_gap, lean);
    if (m->count > m->capacity) f->bar = tp_lesser(m->at[m->capacity].least_gap + s->tolerance, f->bar);
}

static void offer_if_new(finder *f, const tp_vertex *vertex, double gap, double least_gap) {
    if (!(least_gap <= f->bar)) return;
    for (int i = 0; i < f->n_old; i++)
        if (f->old[i].feature[0].vertex == vertex) return;
    offer(f, vertex, 0, gap, least_gap);
}

static void search_leaf(finder *f, const tp_branch *leaf) {
    for (const tp_entry *e = leaf->first[TP_VERTEX_ITEM]; e < leaf->first[TP_VERTEX_ITEM + 1]; e++) {
        double gap = tp_height_at(&f->now, e->bounds.low);
        offer_if_new(f, e->item, gap, tp_lesser(tp_height_at(&f->after, e->bounds.low), gap));
    }
}

/* Moves on round a polygon, along edge `way`, and gives whether any vertex beyond that one may matter. */
static bool go_round(finder *f, const tp_vertex **at, int way) {
    tp_triple edge = (*at)->edges[way];
    if (!((way ? 1 : -1) * tp_across(edge, f->now.slope).at[2] > 0 && tp_inner(edge, f->now.slope) < TP_MOST_LEAN))
        return false;
    *at = (*at)->neighbours[way];
    double gap = tp_height_at(&f->now, (*at)->at), least_gap = tp_lesser(tp_height_at(&f->after, (*at)->at), gap);
    offer_if_new(f, *at, gap, least_gap);
    return least_gap <= f->bar || tp_inner(edge, f->after.slope) < 0;
}

/* Of a lone polygon: both ways from its lowest vertex. */
static void search_loop(finder *f, const tp_region *region) {
    const tp_vertex *lowest = tp_lowest_vertex(region, f->now.slope, f->n_old ? f->old->feature[0].vertex : NULL);
    double gap = tp_height_at(&f->now, lowest->at);
    offer_if_new(f, lowest, gap, tp_lesser(tp_height_at(&f->after, lowest->at), gap));
    const tp_vertex *at[2] = {lowest, lowest};
    for (bool goes[2] = {true, true}; goes[0] || goes[1];)
        for (int way = 0; way < 2; way++) goes[way] = goes[way] && go_round(f, &at[way], way);
}

static bool is_too_high(const finder *f, const tp_aabb *box) {
    return tp_height_at(&f->now, tp_aabb_centre(box)) - tp_shadow(tp_aabb_half(box), f->now.slope) > f->search->reach;
}

static void search_tree(finder *f, const tp_branch *root) {
    const tp_triple up = f->now.slope;
    const tp_branch *pending[TP_TREE_DEPTH + 1];
    int n_pending = 0;
    pending[n_pending++] = root;
    while (n_pending) {
        const tp_branch *branch = pending[--n_pending], *children = branch->children;
        if (branch->facing.radius > NARROW_FAN && is_too_high(f, &branch->bounds)) continue;
        if (!children) {
            search_leaf(f, branch);
            continue;
        }
        double aversion[2];
        for (int k = 0; k < 2; k++) {
            tp_triple sum = tp_plus(children[k].facing.centre, 1, up);
            aversion[k] = tp_inner(sum, sum);
        }
        for (int k = 0, last = aversion[1] > aversion[0]; k < 2; k++) {
            double room = children[last ^ k].facing.radius + CHORD;
            if (aversion[last ^ k] <= room * room) pending[n_pending++] = &children[last ^ k];
        }
    }
}

void tp_find_heights(const tp_encounter *e, const tp_face *face, tp_height_field *now, tp_height_field *after) {
    tp_triple tilt = tp_across(face->normal, e->turn); /* the step raises x, in side 1's frame, by tilt . x besides */
    double origin = tp_height(tp_plane_of(face), e->a_to_b.shift) - tp_sweeps_of(e->side);
    *now = (tp_height_field){tp_unturned(&e->a_to_b, face->normal), origin};
    *after = (tp_height_field){tp_unturned(&e->a_to_b, tp_plus(face->normal, 1, tilt)),
                               origin + tp_inner(face->normal, e->shift) + tp_inner(tilt, e->a_to_b.shift)};
}

void tp_place_on_ground(tp_manifold_point *point, const tp_vertex *vertex, const tp_face *face,
                        const tp_motion *a_to_b) {
    point->kind = TP_ON_FACE;
    point->is_unchanged = point->name != 0;
    point->feature[0] = (tp_feature){.vertex = vertex};
    point->feature[1] = (tp_feature){.face = face};
    point->point[0] = vertex->at;
    point->point[1] = face->point;
    point->direction[0] = point->flush_normal = (tp_triple){{0}};
    point->direction[1] = point->normal = face->normal;
    point->place = tp_moved(a_to_b, vertex->at);
}

void tp_search_ground(tp_ground_search *s, const tp_manifold_point *old, int n_old) {
    const tp_encounter *e = s->e;
    const tp_motion *a_to_b = &e->a_to_b;
    const tp_face *face = tp_region_of(e->side[1].solid, e->side[1].region)->half_spaces;
    const tp_region *region = tp_region_of(e->side[0].solid, e->side[0].region);
    finder f = {s, .most_lean = TP_FULL_LEAN + tp_length(e->turn), s->reach, old, n_old};
    tp_find_heights(e, face, &f.now, &f.after);
    for (int i = 0; i < n_old; i++) {
        const tp_vertex *vertex = old[i].feature[0].vertex;
        double gap = tp_height_at(&f.now, vertex->at);
        offer(&f, vertex, old[i].name, gap, tp_lesser(tp_height_at(&f.after, vertex->at), gap));
    }
    if (region->starts && (*region->starts)->n_edges == 2)
        search_loop(&f, region);
    else if (region->features.root)
        search_tree(&f, region->features.root);
    tp_manifold *m = s->manifold;
    if (m->count > m->capacity) m->clearance = tp_lesser(tp_greater(m->at[m->capacity].least_gap, 0), m->clearance);
    for (int i = 0; i < m->count && i < m->capacity; i++)
        tp_place_on_ground(&m->at[i], m->at[i].feature[0].vertex, face, a_to_b);
}
