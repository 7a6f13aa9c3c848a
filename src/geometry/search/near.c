/* The pairs of features that are within reach of each other. */
#include "geometry/ellipsoid/features.h"
#include "geometry/search/hollow.h"
#include "geometry/solid/segment.h"
#include "geometry/solid/walk.h"

/* The reach grows by this fraction of the distance between the frames, so that rounding loses no pair. */
static const double ROUNDING = 1e-14;

typedef struct search {
    const tp_region *region[2];
    tp_motion motion[2]; /* from each side's frame to the other's */
    const tp_reach *reach;
    double spare;       /* added to each length of the reach */
    double chord;       /* the most by which a vertex's nearest normal, and the opposite of a face's, differ */
    tp_triple focus[2]; /* in each side's frame */
    bool is_rounded;
    tp_pair_visit visit;
    void *context;
} search;

static double distance_of(const search *s) { return s->reach->distance + s->spare; }

/* What the limits on a vertex have to spare at p, in the frame of `side`. */
static double spare_at(const search *s, int side, tp_triple p) {
    return s->reach->spread > 0 ? s->spare + s->reach->spread * tp_distance(p, s->focus[side]) : s->spare;
}

static bool report(const search *s, int side, tp_feature own, tp_feature other) {
    tp_feature pair[2];
    pair[side] = own;
    pair[!side] = other;
    return s->visit(s->context, pair);
}

static bool near_face(const tp_face *face, tp_triple p, double reach) {
    return fabs(tp_height(tp_plane_of(face), p)) <= reach && tp_past_borders(face, p) <= reach;
}

/* Whether an edge goes against a vector by more than `most`. */
static bool leans(const tp_vertex *vertex, tp_triple normal, double most) {
    for (int i = 0; i < vertex->n_edges; i++)
        if (-tp_inner(vertex->edges[i], normal) > most) return true;
    return false;
}

/* What the step does to a point of `side`, as the other sees it. Both vectors are in the other's frame. */
static tp_triple step_of(const search *s, int side, tp_triple p) {
    tp_triple step = tp_plus(s->reach->shift, 1, tp_across(s->reach->turn, side ? tp_moved(&s->motion[0], p) : p));
    return side ? tp_times(-1, tp_turned(&s->motion[1], step)) : step;
}

/* A half-space in the frame of the other side, whose point x the step raises by rise + slope . x. */
typedef struct ground {
    int side; /* of the vertices */
    const tp_face *face;
    tp_plane plane;
    tp_triple slope;
    double rise;
    const tp_vertex *const *done; /* those that have been dealt with already */
    int n_done;
} ground;

/* A half-space also meets whatever is deep inside it. */
static bool vertex_on_ground(const search *s, const ground *g, const tp_vertex *vertex, tp_triple at) {
    double height = tp_height(g->plane, at), rise = g->rise + tp_inner(g->slope, at);
    if (height > distance_of(s) || height + tp_lesser(rise, 0) > s->reach->height + spare_at(s, g->side, at) ||
        leans(vertex, g->plane.normal, s->reach->lean))
        return true;
    for (int i = 0; i < g->n_done; i++)
        if (g->done[i] == vertex) return true;
    return report(s, g->side, (tp_feature){.vertex = vertex}, (tp_feature){.face = g->face});
}

static bool vertices_on_ground(const search *s, const ground *g, const tp_branch *branch) {
    double lowest = tp_height(g->plane, tp_aabb_centre(&branch->bounds)) -
                    tp_shadow(tp_aabb_half(&branch->bounds), g->plane.normal);
    if (lowest > distance_of(s)) return true;
    if (branch->children) {
        const tp_branch *children = branch->children;
        int first = tp_inner(tp_minus(children[1].facing.centre, children[0].facing.centre), g->plane.normal) < 0;
        for (int k = 0; k < 2; k++)
            if (tp_may_oppose(&children[first ^ k].facing, g->plane.normal, s->chord) &&
                !vertices_on_ground(s, g, &children[first ^ k]))
                return false;
        return true;
    }
    for (const tp_entry *e = branch->first[TP_VERTEX_ITEM]; e < branch->first[TP_VERTEX_ITEM + 1]; e++)
        if (!vertex_on_ground(s, g, e->item, e->bounds.low)) return false;
    return true;
}

/* Where the height alone limits them, a walk finds them sooner than the tree does, unless they are very many. */
static bool region_on_ground(const search *s, ground g) {
    const tp_region *region = s->region[g.side];
    tp_ascent ascent;
    if (region->starts && s->reach->spread == 0 && g.rise == 0 && tp_inner(g.slope, g.slope) == 0) {
        tp_begin_ascent(&ascent, region, g.plane);
        for (const tp_vertex *v; (v = tp_ascend(&ascent, tp_lesser(s->reach->height + s->spare, distance_of(s))));)
            if (!vertex_on_ground(s, &g, v, v->at)) return false;
        if (!ascent.gave_up) return true;
        g.done = ascent.seen.vertices;
        g.n_done = ascent.n_given;
    }
    return vertices_on_ground(s, &g, region->features.root);
}

static bool vertices_on_half_spaces(const search *s, int side) {
    const tp_region *other = s->region[!side];
    const tp_branch *root = s->region[side]->features.root;
    for (int h = 0; root && h < other->n_half_spaces; h++) {
        const tp_face *face = &other->half_spaces[h];
        tp_plane plane = {tp_turned(&s->motion[!side], face->normal), tp_moved(&s->motion[!side], face->point)};
        tp_triple turn = side ? tp_times(-1, s->reach->turn) : tp_turned(&s->motion[1], s->reach->turn);
        ground g = {side, face, plane, tp_across(plane.normal, turn),
                    .rise = tp_inner(face->normal, step_of(s, side, s->motion[side].shift))};
        if (!region_on_ground(s, g)) return false;
    }
    return true;
}

/* Of a vertex at p, which the step moves by `step`. */
static bool reaches_face(const search *s, const tp_face *face, tp_triple p, tp_triple step, double spare) {
    const tp_reach *reach = s->reach;
    double height = tp_height(tp_plane_of(face), p), distance = distance_of(s), closing = -tp_inner(face->normal, step);
    if (fabs(height) > distance || height - tp_greater(closing, 0) > reach->height + spare) return false;
    double aside = reach->aside + spare + reach->flare[height < 0] * fabs(height);
    double when = height > 0 && closing > height ? height / closing : 0;
    for (const tp_border *b = face->borders; b < face->borders + face->n_borders; b++) {
        double past = tp_inner(b->outward, tp_minus(p, b->end[0]));
        if (past > distance ||
            (b->turn != TP_CONCAVE && past + when * tp_lesser(tp_inner(b->outward, step), 0) > aside))
            return false;
    }
    return true;
}

static bool vertices_on_faces(const search *s, int side, const tp_branch *own, const tp_branch *other) {
    tp_triple facing = tp_turned(&s->motion[!side], other->facing.centre);
    for (const tp_entry *vertex = own->first[TP_VERTEX_ITEM]; vertex < own->first[TP_VERTEX_ITEM + 1]; vertex++) {
        if (!tp_may_oppose(&vertex->facing, facing, s->chord + other->facing.radius)) continue;
        tp_aabb at = tp_aabb_of_point(tp_moved(&s->motion[side], vertex->bounds.low));
        if (tp_aabb_apart(&at, &other->bounds, distance_of(s))) continue;
        tp_triple step = step_of(s, side, at.low);
        double spare = spare_at(s, !side, at.low);
        for (const tp_entry *e = other->first[TP_FACE_ITEM]; e < other->first[TP_FACE_ITEM + 1]; e++) {
            const tp_face *face = e->item;
            if (!reaches_face(s, face, at.low, step, spare) || tp_aabb_apart(&at, &e->bounds, distance_of(s)) ||
                leans(vertex->item, tp_turned(&s->motion[!side], face->normal), s->reach->lean))
                continue;
            if (!report(s, side, (tp_feature){.vertex = vertex->item}, (tp_feature){.face = face})) return false;
        }
    }
    return true;
}

/* Of rounded solids. Two vertices are side 0's to report. */
static bool vertices_on_rims(const search *s, int side, const tp_branch *own, const tp_branch *other) {
    for (const tp_entry *vertex = own->first[TP_VERTEX_ITEM]; vertex < own->first[TP_VERTEX_ITEM + 1]; vertex++) {
        tp_aabb at = tp_aabb_of_point(tp_moved(&s->motion[side], vertex->bounds.low));
        if (tp_aabb_apart(&at, &other->bounds, distance_of(s))) continue;
        for (const tp_entry *e = other->first[side ? TP_RIDGE_ITEM : TP_VERTEX_ITEM];
             e < other->first[TP_RIDGE_ITEM + 1]; e++) {
            tp_feature rim = {e->kind == TP_VERTEX_ITEM ? e->item : NULL,
                              .ridge = e->kind == TP_RIDGE_ITEM ? e->item : NULL};
            if (tp_aabb_apart(&at, &e->bounds, distance_of(s)) ||
                (rim.ridge && tp_distance_to_segment(rim.ridge->end, at.low) > distance_of(s)))
                continue;
            if (!report(s, side, (tp_feature){.vertex = vertex->item}, rim)) return false;
        }
    }
    return true;
}

/* A ridge in the other side's frame. */
typedef struct carried {
    const tp_entry *entry;
    tp_triple end[2];
    tp_aabb bounds;
} carried;

static int carry_near_ridges(const search *s, int side, const tp_branch *const leaf[2], carried *ridges) {
    int n = 0;
    for (const tp_entry *e = leaf[side]->first[TP_RIDGE_ITEM]; e < leaf[side]->first[TP_RIDGE_ITEM + 1]; e++) {
        carried *c = &ridges[n];
        c->entry = e;
        const tp_ridge *ridge = c->entry->item;
        for (int k = 0; k < 2; k++) c->end[k] = tp_moved(&s->motion[side], ridge->end[k]);
        c->bounds = tp_aabb_of_segment(c->end[0], c->end[1]);
        n += !tp_aabb_apart(&c->bounds, &leaf[!side]->bounds, distance_of(s));
    }
    return n;
}

static bool near_ridges(const carried *a, const carried *b, double reach) {
    if (tp_aabb_apart(&a->bounds, &b->entry->bounds, reach) || tp_aabb_apart(&b->bounds, &a->entry->bounds, reach))
        return false;
    tp_triple point[2];
    tp_nearest_on_segments(a->end, ((const tp_ridge *)b->entry->item)->end, point);
    return tp_distance(point[0], point[1]) <= reach;
}

static bool ridges_on_ridges(const search *s, const tp_branch *const leaf[2]) {
    carried a[TP_LARGEST_LEAF], b[TP_LARGEST_LEAF];
    int n_a = carry_near_ridges(s, 0, leaf, a), n_b = n_a ? carry_near_ridges(s, 1, leaf, b) : 0;
    for (int i = 0; i < n_a; i++)
        for (int j = 0; j < n_b; j++)
            if (near_ridges(&a[i], &b[j], distance_of(s)) &&
                !report(s, 0, (tp_feature){.ridge = a[i].entry->item}, (tp_feature){.ridge = b[j].entry->item}))
                return false;
    return true;
}

static void between_solids(const search *s) {
    if (!vertices_on_half_spaces(s, 0) || !vertices_on_half_spaces(s, 1)) return;
    tp_pair_walk walk;
    tp_walk_pairs(&walk, &s->region[0]->features, &s->region[1]->features, &s->motion[0], &s->motion[1],
                  distance_of(s));
    walk.chord = s->chord;
    for (const tp_branch *leaf[2]; tp_walk_next_pair(&walk, leaf); walk.reach = distance_of(s))
        if (!vertices_on_faces(s, 0, leaf[0], leaf[1]) || !vertices_on_faces(s, 1, leaf[1], leaf[0]) ||
            !ridges_on_ridges(s, leaf) ||
            (s->is_rounded && !(vertices_on_rims(s, 0, leaf[0], leaf[1]) && vertices_on_rims(s, 1, leaf[1], leaf[0]))))
            return;
}

/* `side` is the solid's, in whose frame the centre is. */
static void features_on_ball(const search *s, int side, tp_triple centre, double radius) {
    const tp_region *region = s->region[side];
    const tp_feature ball = {0};
    double reach = distance_of(s) + radius;
    for (int h = 0; h < region->n_half_spaces; h++) {
        const tp_face *face = &region->half_spaces[h];
        if (tp_height(tp_plane_of(face), centre) <= reach && !report(s, side, (tp_feature){.face = face}, ball)) return;
    }
    tp_walk walk;
    tp_walk_near(&walk, &region->features, tp_aabb_of_point(centre), reach);
    if (radius == 0 && !s->is_rounded) walk.kind = TP_FACE_ITEM;
    for (const void *item; (item = tp_walk_next(&walk)); walk.reach = reach = distance_of(s) + radius) {
        tp_item_kind kind = tp_last_kind(&walk);
        tp_feature own = {kind == TP_VERTEX_ITEM ? item : NULL, kind == TP_RIDGE_ITEM ? item : NULL,
                          .face = kind == TP_FACE_ITEM ? item : NULL};
        if (own.face && !near_face(own.face, centre, reach)) continue;
        if (own.ridge && tp_distance_to_segment(own.ridge->end, centre) > reach) continue;
        if (!report(s, side, own, ball)) return;
    }
}

void tp_find_near_features(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                           void *context) {
    if (tp_ellipsoid_of(side) || tp_is_in_hollow(side)) {
        (side->solid ? tp_find_near_ellipsoid : tp_find_in_hollow)(side, a_to_b, reach, visit, context);
        return;
    }
    /* Up to a sine of 1/2, this is more than the chord of that angle. */
    double chord = reach->lean <= 0.5 ? reach->lean * (1 + reach->lean * reach->lean) : INFINITY;
    search s = {.motion = {*a_to_b, tp_reversed(a_to_b)},
                .reach = reach,
                .spare = ROUNDING * tp_length(a_to_b->shift),
                .chord = chord,
                .is_rounded = tp_are_rounded(side),
                .visit = visit,
                .context = context};
    s.focus[0] = tp_moved(&s.motion[1], reach->focus);
    s.focus[1] = reach->focus;
    for (int k = 0; k < 2; k++) {
        if (!side[k].solid) continue;
        s.region[k] = tp_region_of(side[k].solid, side[k].region);
        s.spare += side[k].solid->tolerance + side[k].solid->rounding;
    }
    if (s.region[0] && s.region[1]) {
        between_solids(&s);
    } else if (s.region[0] || s.region[1]) {
        int ball = s.region[0] ? 1 : 0;
        features_on_ball(&s, !ball, tp_moved(&s.motion[ball], side[ball].centre), side[ball].radius);
    }
}
