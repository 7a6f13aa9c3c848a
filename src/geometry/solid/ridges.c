/* Joins the pieces of each ridge, and finds what is at its ends. */
#include "geometry/solid/build.h"
#include "geometry/solid/segment.h"

/* In tolerances: two ends may each be off by one, along each axis. */
enum { SAME_POINT = 4 };

typedef struct tip {
    tp_ridge *piece;
    int end;
    bool settled;
    const struct tip *joint; /* where the ridge goes on in the same region */
} tip;

static tp_triple place_of(const tip *t) { return t->piece->end[t->end]; }
static tp_triple leaving(const tip *t) { return tp_times(t->end ? -1 : 1, t->piece->direction); }

/* Whether two tips at one point are of the same two planes, and lead opposite ways. */
static bool in_line(const tp_builder *b, const tip *p, const tip *q) {
    int swap = p->end == q->end;
    return tp_inner(leaving(p), leaving(q)) < 0 && tp_same_direction(b, p->piece->normal[0], q->piece->normal[swap]) &&
           tp_same_direction(b, p->piece->normal[1], q->piece->normal[!swap]);
}

/* A convex corner is on no half-space, and its edges are under every face that it is on. */
static bool is_convex_corner(const tp_builder *b, tip *const *tips, int n) {
    tp_triple at = place_of(tips[0]);
    double near = SAME_POINT * b->tolerance, fraction[2];
    if (n < 3) return false;
    for (int h = 0; h < b->n_half_spaces; h++)
        if (tp_height(b->half_spaces[h]->facets[0].plane, at) <= b->tolerance) return false;
    tp_walk walk;
    tp_walk_near(&walk, &b->patch_tree, tp_aabb_of_point(at), near);
    for (const tp_patch *patch; (patch = tp_walk_next(&walk));) {

        if (!tp_stretch_on_patch(patch, (tp_triple[]){at, at}, b->tolerance, fraction)) continue;
        for (int i = 0; i < n; i++)
            if (tp_height(patch->plane, tips[i]->piece->end[!tips[i]->end]) > near) return false;
    }
    return true;
}

/* The sum of the outward normals of the cone that the ridges span. */
static tp_triple axis_of_tips(const tp_builder *b, tip *const *tips, int n) {
    tp_triple sum = {{0}};
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            tp_triple across = tp_across(leaving(tips[i]), leaving(tips[j]));
            bool bounds = tp_length(across) > b->angle;
            for (int k = 0; k < n && bounds; k++)
                bounds = tp_inner(across, leaving(tips[k])) <= b->angle * tp_length(across);
            if (bounds) sum = tp_plus(sum, 1, tp_direction(across));
        }
    return sum;
}

/* A corner with valleys between its edges, as an arrowhead has, strikes a face as its hull does if all the surface
 * about it lies behind a plane. */
static bool is_spike(const tp_builder *b, tip *const *tips, int n) {
    tp_triple axis = n < 3 ? (tp_triple){{0}} : axis_of_tips(b, tips, n);
    if (!(tp_length(axis) > 0.5)) return false;
    tp_plane front = {tp_direction(axis), place_of(tips[0])};
    double near = SAME_POINT * b->tolerance, fraction[2];
    for (int h = 0; h < b->n_half_spaces; h++)
        if (tp_height(b->half_spaces[h]->facets[0].plane, front.point) <= b->tolerance) return false;
    tp_walk walk;
    tp_walk_near(&walk, &b->patch_tree, tp_aabb_of_point(front.point), near);
    for (const tp_patch *patch; (patch = tp_walk_next(&walk));) {
        if (!tp_stretch_on_patch(patch, (tp_triple[]){front.point, front.point}, b->tolerance, fraction)) continue;
        for (const tp_triple *corner = patch->corners; corner < patch->corners + patch->n_corners; corner++)
            if (tp_distance(*corner, front.point) > near && tp_height(front, *corner) > -near) return false;
    }
    return !(tp_chord_from(b, front.point, front.normal) > near);
}

static bool add_corner(tp_builder *b, tip *const *tips, int n) {
    tp_vertex *vertex = TP_TAKE(b->arena, tp_vertex, 1);
    tp_triple *edges = TP_TAKE(b->arena, tp_triple, n);
    if (!vertex || !edges) return false;
    *vertex = (tp_vertex){tips[0]->piece->region, n, place_of(tips[0]), edges, false, NULL};
    for (int i = 0; i < n; i++) {
        tp_ridge *piece = tips[i]->piece;
        edges[i] = leaving(tips[i]);
        piece->end[tips[i]->end] = vertex->at;
        piece->turn[tips[i]->end] = TP_CONVEX;
        piece->vertex[tips[i]->end] = vertex;
        if (piece->region < vertex->region) vertex->region = piece->region;
    }
    return tp_add_vertex(b, vertex);
}

/* Of the others that rise in front of a ridge, the one at the least angle to it; or the only other. */
static const tip *facing(tip *const *tips, int n, const tip *own) {
    tp_triple front = tp_plus(own->piece->normal[0], 1, own->piece->normal[1]);
    const tip *best = NULL;
    for (int i = 0; i < n; i++)
        if (tips[i] != own && (n == 2 || tp_inner(leaving(tips[i]), front) > 0) &&
            (!best || tp_inner(leaving(tips[i]), leaving(own)) > tp_inner(leaving(best), leaving(own))))
            best = tips[i];
    return best;
}

static bool find_notches(tp_builder *b, tip *const *tips, int n) {
    for (int i = 0; i < n; i++) {
        const tip *twin = facing(tips, n, tips[i]);
        if (!twin || facing(tips, n, twin) != tips[i] || twin->piece->turn[twin->end] != TP_CONCAVE ||
            tips[i]->piece->turn[tips[i]->end] != TP_CONCAVE)
            continue;
        tp_triple *direction = TP_TAKE(b->arena, tp_triple, 1);
        if (!direction) return false;
        *direction = leaving(twin);
        tips[i]->piece->twin[tips[i]->end] = direction;
    }
    return true;
}

/* The tips that meet at one point. */
static bool settle(tp_builder *b, tip *const *tips, int n) {
    bool straight = false;
    for (int i = 0; i < n; i++) {
        tip *t = tips[i];
        t->piece->turn[t->end] = TP_CONCAVE;
        for (int j = 0; j < n; j++) {
            if (!in_line(b, t, tips[j])) continue;
            straight = true;
            t->piece->turn[t->end] = TP_FLAT;
            if (t->piece->region == tips[j]->piece->region && !t->joint && !tips[j]->joint) {
                t->joint = tips[j];
                tips[j]->joint = t;
            }
        }
    }
    return !straight && (is_convex_corner(b, tips, n) || is_spike(b, tips, n)) ? add_corner(b, tips, n)
                                                                               : find_notches(b, tips, n);
}

/* A piece's tips are side by side. */
static const tip *opposite(const tip *t) { return t->end ? t - 1 : t + 1; }

/* From a free tip to the far one. Each tip has at most one joint, so the chain ends. Its earlier tip adds it. */
static bool add_chain(tp_builder *b, const tip *first) {
    const tip *last = opposite(first);
    while (last->joint) last = opposite(last->joint);
    if (last < first) return true;
    tp_ridge *ridge = TP_TAKE(b->arena, tp_ridge, 1);
    if (!ridge) return false;
    *ridge = *first->piece;
    int far = !first->end;
    ridge->end[far] = place_of(last);
    ridge->turn[far] = last->piece->turn[last->end];
    ridge->twin[far] = last->piece->twin[last->end];
    ridge->vertex[far] = last->piece->vertex[last->end];
    for (int k = 0; k < 2; k++)
        if (ridge->turn[k] == TP_CONCAVE)
            ridge->chord[k] = tp_chord_from(b, ridge->end[k], tp_times(k ? 1 : -1, ridge->direction));
    return tp_add_ridge(b, ridge);
}

/* A piece whose ends are the same point would pass for the ridge going on. */
static void drop_short_pieces(tp_builder *b) {
    int kept = 0;
    for (int i = 0; i < b->n_ridges; i++)
        if (tp_distance(b->ridges[i].end[0], b->ridges[i].end[1]) > SAME_POINT * b->tolerance)
            b->ridges[kept++] = b->ridges[i];
    b->n_ridges = kept;
}

bool tp_join_ridges(tp_builder *b) {
    drop_short_pieces(b);
    int n = 2 * b->n_ridges;
    tip *tips = TP_TAKE(&b->scratch, tip, n), **meeting = TP_TAKE(&b->scratch, tip *, n);
    tp_tree tree = {0};
    if (!tips || !meeting) return false;
    for (int i = 0; i < n; i++) {
        tips[i] = (tip){.piece = &b->ridges[i / 2], .end = i % 2};
        if (!tp_tree_add(&b->scratch, &tree, tp_aabb_of_point(place_of(&tips[i])), TP_OTHER_ITEM, &tips[i]))
            return false;
    }
    if (!tp_tree_build(&b->scratch, &tree)) return false;
    for (int i = 0; i < n; i++) {
        if (tips[i].settled) continue;
        int count = 0;
        tp_walk walk;
        tp_walk_near(&walk, &tree, tp_aabb_of_point(place_of(&tips[i])), SAME_POINT * b->tolerance);
        for (const tip *found; (found = tp_walk_next(&walk));) {
            if (found->settled) continue;
            meeting[count] = &tips[found - tips];
            meeting[count++]->settled = true;
        }
        if (!settle(b, meeting, count)) return false;
    }
    for (int i = 0; i < n; i++)
        if (!tips[i].joint && !add_chain(b, &tips[i])) return false;
    return true;
}
