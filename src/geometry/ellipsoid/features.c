#include "geometry/ellipsoid/features.h"

#include "geometry/ellipsoid/depths.h"
#include "geometry/solid/segment.h"

enum { MOST_STEPS = 60 };
static const double CONVERGED = 1e-15; /* rounding */

const tp_ellipsoid *tp_ellipsoid_create(tp_arena *arena, const tp_triple vertices[4]) {
    tp_ellipsoid *e = TP_TAKE(arena, tp_ellipsoid, 1);
    if (!e) return NULL;
    *e = (tp_ellipsoid){.frame.shift = vertices[0], .least = INFINITY};
    for (int k = 0; k < 3; k++) {
        tp_triple radius = tp_minus(vertices[k + 1], vertices[0]);
        e->radii.at[k] = tp_length(radius);
        e->least = tp_lesser(e->radii.at[k], e->least);
        e->most = tp_greater(e->radii.at[k], e->most);
        for (int i = 0; i < 3; i++) e->frame.row[i].at[k] = radius.at[i] / e->radii.at[k];
    }
    return e;
}

/* In side 1's frame. */
typedef struct posed {
    const tp_ellipsoid *own;
    tp_triple centre, axis[3];
} posed;

static posed posed_at(const tp_side *side, const tp_motion *a_to_b) {
    const tp_ellipsoid *e = tp_ellipsoid_of(side);
    posed p = {e, tp_moved(a_to_b, e->frame.shift), {{{0}}}};
    for (int k = 0; k < 3; k++)
        p.axis[k] =
            tp_turned(a_to_b, (tp_triple){{e->frame.row[0].at[k], e->frame.row[1].at[k], e->frame.row[2].at[k]}});
    return p;
}

static tp_triple in_own_axes(const posed *p, tp_triple v) {
    return (tp_triple){{tp_inner(p->axis[0], v), tp_inner(p->axis[1], v), tp_inner(p->axis[2], v)}};
}

static tp_triple from_own_axes(const posed *p, tp_triple v) {
    return tp_plus(tp_plus(tp_times(v.at[0], p->axis[0]), v.at[1], p->axis[1]), v.at[2], p->axis[2]);
}

static tp_triple each_times(tp_triple a, tp_triple b) {
    return (tp_triple){{a.at[0] * b.at[0], a.at[1] * b.at[1], a.at[2] * b.at[2]}};
}

/* M v */
static tp_triple stretched(const posed *p, tp_triple v) {
    return from_own_axes(p, each_times(each_times(p->own->radii, p->own->radii), in_own_axes(p, v)));
}

static double reach_along(const posed *p, tp_triple unit) { return sqrt(tp_inner(unit, stretched(p, unit))); }

/* Its point whose outward normal is -normal. */
static tp_triple point_against(const posed *p, tp_triple normal) {
    tp_triple out = stretched(p, normal);
    return tp_plus(p->centre, -1 / sqrt(tp_inner(normal, out)), out);
}

static tp_triple solved(tp_triple inverse, tp_triple line, tp_triple right) {
    tp_triple x = each_times(inverse, right), along = each_times(inverse, line);
    double weight = tp_inner(line, along);
    return weight > 0 ? tp_plus(x, -tp_inner(line, x) / weight, along) : x;
}

/* Into the ellipsoid, from a point or from a `line` through it, which is a unit vector or 0. */
static tp_triple normal_from(const posed *p, tp_triple point, tp_triple line) {
    tp_triple y = in_own_axes(p, tp_minus(point, p->centre)), squares = each_times(p->own->radii, p->own->radii), m = y;
    line = in_own_axes(p, line);
    double t = 0, least = -TP_POLE_OF_ELLIPSOID * p->own->least * p->own->least;
    for (int i = 0; i < MOST_STEPS; i++) {
        tp_triple inverse = {{1 / (squares.at[0] + t), 1 / (squares.at[1] + t), 1 / (squares.at[2] + t)}};
        m = solved(inverse, line, y);
        tp_triple on_surface = each_times(squares, m);
        double square = tp_inner(m, on_surface), excess = sqrt(square) - 1;
        double next = tp_greater(t + excess * square / tp_inner(on_surface, solved(inverse, line, m)), least);
        if (!(fabs(excess) > CONVERGED) || next == t || (i > 1 && next < t)) break;
        t = next;
    }
    return from_own_axes(p, tp_times(-1, tp_direction(m)));
}

/* The radius of curvature of its outline across `along`, or in that direction of its section by the normal. */
static double radius_of_outline(const posed *p, tp_triple normal, tp_triple along) {
    double reach = reach_along(p, normal), aside = tp_inner(stretched(p, normal), along) / reach;
    return (tp_inner(along, stretched(p, along)) - aside * aside) / reach;
}

/* At least how far the ellipsoid moves for a unit of a fence's measure. */
static double way_per_unit(const tp_feature_pair *pair, const tp_fence *fence, const tp_ellipsoid *e) {
    double scale = tp_length(fence->vector[0]);
    if (scale > 0) return tp_lesser(e->least * e->least / e->most / scale, 1);
    return pair->kind == TP_ON_FACE ? 1 : e->least / e->most;
}

/* How far a pair's ridge is past the depth at which its line just goes through; of other features, not at all [m]. */
static double depth_through(const posed *p, const tp_feature_pair *pair, const tp_pair_state *state) {
    if (!pair->feature[1].ridge) return -INFINITY;
    return tp_inner(state->normal, tp_minus(pair->point[1], state->place)) -
           TP_THROUGH_ELLIPSOID * p->own->least * p->own->least / reach_along(p, state->normal);
}

/* The share of the way along a segment at which its line is deepest, as the ellipsoid measures depth. */
static double deepest_share(const posed *p, const tp_triple end[2]) {
    tp_triple from = in_own_axes(p, tp_minus(end[0], p->centre)), way = in_own_axes(p, tp_minus(end[1], end[0]));
    for (int k = 0; k < 3; k++) from.at[k] /= p->own->radii.at[k], way.at[k] /= p->own->radii.at[k];
    return -tp_inner(from, way) / tp_inner(way, way);
}

tp_pair_state tp_state_of_ellipsoid_pair(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    posed p = posed_at(&side[0], a_to_b);
    tp_pair_state state = {.share = pair->weight, .lean = -1, .normal = pair->direction[1]};
    if (pair->kind == TP_ON_RIM) state.normal = normal_from(&p, pair->point[1], pair->direction[1]);
    state.place = point_against(&p, state.normal);
    state.level = state.gap =
        tp_inner(state.normal, tp_minus(state.place, pair->point[1])) - tp_rounding_of(&side[1]) + pair->offset;
    for (const tp_fence *fence = pair->fences; fence < pair->fences + pair->n_fences; fence++) {
        double edge = -fence->ramp, outside = -tp_inside_about_ellipsoid(fence, &state) - edge * state.gap;
        state.level = tp_greater(outside * way_per_unit(pair, fence, p.own) / sqrt(1 + edge * edge), state.level);
        state.share *= tp_share_within(fence, a_to_b, &state);
    }
    double through = depth_through(&p, pair, &state) * p.own->least / p.own->most;
    state.level = tp_greater(through, state.level);
    if (!(state.gap < 0) || through > 0) state.share = 0;
    return state;
}

double tp_room_about_ellipsoid(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    tp_pair_state state = tp_state_of_ellipsoid_pair(pair, side, a_to_b);
    posed p = posed_at(side, a_to_b);
    if (pair->feature[1].ridge && depth_through(&p, pair, &state) > 0) {
        const tp_triple *end = pair->feature[1].ridge->end;
        double share = deepest_share(&p, end);
        return tp_lesser(share, 1 - share) * tp_distance(end[0], end[1]) * p.own->least / p.own->most;
    }
    double room = INFINITY;
    for (const tp_fence *fence = pair->fences; fence < pair->fences + pair->n_fences; fence++)
        room = tp_lesser(tp_inside_about_ellipsoid(fence, &state) * way_per_unit(pair, fence, tp_ellipsoid_of(side)),
                         room);
    return room;
}

/* A pair while its fences are being found. */
typedef struct fencing {
    tp_feature_pair *pair;
    const tp_side *side, *solid; /* both, and the second */
    bool is_rigid;
    posed p;
    tp_pair_state state;
    double distance; /* from the core [m] */
    double rank[TP_MOST_FENCES];
} fencing;

/* Keeps those of least rank. */
static void add_fence(fencing *f, tp_fence fence, double rank) {
    int place = f->pair->n_fences;
    fence.point_side = TP_ABOUT_ELLIPSOID;
    fence.is_mutual = true;
    if (!fence.ramp) fence.ramp = tp_rounding_of(f->solid) > 0 ? TP_ROUNDED_RAMP : TP_RAMP_DEPTH;
    if (place == TP_MOST_FENCES)
        for (int i = place = 0; i < TP_MOST_FENCES; i++)
            if (f->rank[i] > f->rank[place]) place = i;
    if (place < f->pair->n_fences && f->rank[place] <= rank) return;
    f->pair->n_fences += place == f->pair->n_fences;
    f->pair->fences[place] = fence;
    f->rank[place] = rank;
}

/* The ellipsoid's point must stay behind a plane. */
static tp_fence fence_of_point(const fencing *f, const void *key, tp_triple on_plane, tp_triple outward, tp_turn turn,
                               double chord) {
    tp_fence fence = {key, .vector[1] = outward, .offset = tp_inner(outward, on_plane)};
    if (turn == TP_CONCAVE && f->is_rigid)
        fence.offset +=
            TP_PAST_CONCAVE * tp_lesser(tp_bounds_of_region(f->solid->solid, f->solid->region).width, chord);
    return fence;
}

/* Two rigid faces of a shallow valley are equally deep where the point for their mean normal is over its floor. */
static void fence_face(fencing *f, const tp_face *face) {
    for (const tp_border *b = face->borders; b < face->borders + face->n_borders; b++) {
        bool is_valley = f->is_rigid && b->turn == TP_CONCAVE &&
                         tp_inner(b->next_normal, face->normal) > 1 - TP_SHALLOW_VALLEY * TP_SHALLOW_VALLEY / 2;
        tp_fence fence = fence_of_point(f, b, b->end[0], b->outward, is_valley ? TP_FLAT : b->turn, b->chord);
        if (is_valley) {
            tp_triple mean = tp_direction(tp_plus(face->normal, 1, b->next_normal));
            fence.offset += tp_inner(b->outward, tp_minus(f->state.place, point_against(&f->p, mean))) +
                            tp_inner(b->outward, mean) * tp_rounding_of(f->solid);
        }
        if (f->is_rigid && (is_valley || b->turn == TP_FLAT)) fence.ramp = tp_ramp_of_slope(0);
        double inside = tp_inside_about_ellipsoid(&fence, &f->state);
        bool is_known = false; /* it is another piece of one straight border */
        for (int i = 0; i < f->pair->n_fences; i++)
            is_known |= b->turn != TP_CONVEX && tp_inner(f->pair->fences[i].vector[1], b->outward) > 1 - 1e-12;
        if (!is_known) add_fence(f, fence, inside);
    }
}

/* The normal must not turn past an edge that leaves the rim. `radius` makes that a length, as the rival measures it. */
static void fence_normal(fencing *f, const void *key, tp_triple edge, double radius) {
    tp_fence fence = {key, .vector[0] = tp_times(radius + f->distance, edge)};
    add_fence(f, fence, tp_inside_about_ellipsoid(&fence, &f->state));
}

static void fence_ridge(fencing *f, const tp_ridge *ridge) {
    for (int k = 0; k < 2; k++) {
        fence_normal(f, &ridge->outward[k], tp_times(-1, ridge->outward[k]),
                     radius_of_outline(&f->p, ridge->normal[k], ridge->outward[k]));
        add_fence(f,
                  fence_of_point(f, &ridge->end[k], ridge->end[k], tp_times(k ? 1 : -1, ridge->direction),
                                 ridge->turn[k], ridge->chord[k]),
                  0);
    }
}

/* Along a tangent e, the curvature is h e' M^-1 e. */
static void fence_vertex(fencing *f, const tp_vertex *vertex) {
    for (const tp_triple *edge = vertex->edges; edge < vertex->edges + vertex->n_edges; edge++) {
        tp_triple across = tp_plus(f->state.normal, -tp_inner(f->state.normal, *edge), *edge);
        tp_triple own = in_own_axes(&f->p, *edge);
        for (int k = 0; k < 3; k++) own.at[k] /= f->p.own->radii.at[k];
        double reach = tp_length(across) > TP_NEARLY_ALONG ? reach_along(&f->p, tp_direction(across)) : f->p.own->most;
        fence_normal(f, edge, *edge, 1 / (reach * tp_inner(own, own)));
    }
}

bool tp_describe_ellipsoid_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b, bool is_rigid) {
    const tp_feature *own = &pair->feature[1];
    pair->kind = own->face ? TP_ON_FACE : TP_ON_RIM;
    pair->point[0] = tp_ellipsoid_of(side)->frame.shift;
    pair->point[1] = own->face ? own->face->point : own->ridge ? own->ridge->end[0] : own->vertex->at;
    if (!own->vertex) pair->direction[1] = own->face ? own->face->normal : own->ridge->direction;
    fencing f = {pair,
                 side,
                 &side[1],
                 is_rigid,
                 posed_at(side, a_to_b),
                 tp_state_of_ellipsoid_pair(pair, side, a_to_b),
                 tp_rounding_of(&side[1]),
                 {0}};
    if (isnan(f.state.gap)) return false;
    if (own->face)
        fence_face(&f, own->face);
    else if (own->ridge)
        fence_ridge(&f, own->ridge);
    else
        fence_vertex(&f, own->vertex);
    return true;
}

static tp_aabb box_about(const posed *p) {
    tp_triple half;
    for (int k = 0; k < 3; k++) half.at[k] = reach_along(p, (tp_triple){{k == 0, k == 1, k == 2}});
    return (tp_aabb){tp_minus(p->centre, half), tp_plus(p->centre, 1, half)};
}

/* Whether a face's plane, or the plane of a ridge's face, has all of the ellipsoid further than `reach` in front. */
static bool is_clear_of(const posed *p, tp_triple normal, tp_triple on_plane, double reach) {
    return tp_inner(normal, tp_minus(p->centre, on_plane)) - reach_along(p, normal) > reach;
}

void tp_find_near_ellipsoid(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                            void *context) {
    posed p = posed_at(side, a_to_b);
    double spare = tp_rounding_of(&side[1]) + side[1].solid->tolerance;
    tp_walk walk;
    tp_walk_near(&walk, &tp_region_of(side[1].solid, side[1].region)->features, box_about(&p), reach->distance + spare);
    for (const void *item; (item = tp_walk_next(&walk)); walk.reach = reach->distance + spare) {
        tp_item_kind kind = tp_last_kind(&walk);
        const tp_feature pair[2] = {{0},
                                    {kind == TP_VERTEX_ITEM ? item : NULL, kind == TP_RIDGE_ITEM ? item : NULL,
                                     .face = kind == TP_FACE_ITEM ? item : NULL}};
        const tp_face *face = pair[1].face;
        if (face && (is_clear_of(&p, face->normal, face->point, walk.reach) ||
                     tp_height(tp_plane_of(face), p.centre) < -walk.reach))
            continue;
        if (!visit(context, pair)) return;
    }
}

static void offer(const posed *p, tp_triple normal, tp_triple on_core, tp_witness *best) {
    tp_triple point = point_against(p, normal);
    double distance = tp_inner(normal, tp_minus(point, on_core));
    if (!(distance >= best->distance))
        *best = (tp_witness){distance > 0 ? distance : 0, {point, tp_plus(point, -distance, normal)}, normal};
}

/* The distance from a line is convex along it, so the nearest point of a segment is the line's, or an end. */
static void offer_segment(const posed *p, const tp_triple end[2], tp_witness *best) {
    if (tp_distance_to_segment(end, p->centre) - p->own->most >= best->distance) return;
    tp_triple along = tp_minus(end[1], end[0]), line = tp_direction(along), normal = normal_from(p, end[0], line);
    bool goes_through = !(tp_inner(normal, tp_minus(point_against(p, normal), end[0])) > 0);
    double share = tp_inner(tp_minus(point_against(p, normal), end[0]), along) / tp_inner(along, along);
    if (goes_through) share = deepest_share(p, end);
    if (share > 0 && share < 1)
        offer(p, normal, end[0], best);
    else
        offer(p, normal_from(p, end[share >= 1], (tp_triple){{0}}), end[share >= 1], best);
}

static void offer_face(const posed *p, const tp_face *face, tp_witness *best) {
    double height = tp_height(tp_plane_of(face), p->centre), reach = reach_along(p, face->normal);
    if (fabs(height) - reach >= best->distance) return;
    tp_triple normal = tp_times(height < 0 ? -1 : 1, face->normal);
    /* Its nearest point, or the middle of its section. */
    tp_triple point = tp_plus(p->centre, -tp_lesser(fabs(height) / reach, 1) / reach, stretched(p, normal));
    if (tp_past_borders(face, point) <= 0)
        offer(p, normal, face->point, best);
    else
        for (const tp_border *b = face->borders; b < face->borders + face->n_borders; b++)
            offer_segment(p, b->end, best);
}

tp_witness tp_nearest_to_ellipsoid(const tp_side side[2], const tp_motion *a_to_b) {
    posed p = posed_at(side, a_to_b);
    tp_witness best = {.distance = INFINITY};
    tp_walk walk;
    tp_walk_near(&walk, &tp_region_of(side[1].solid, side[1].region)->features, box_about(&p), best.distance);
    walk.kind = TP_FACE_ITEM;
    for (const tp_face *face; best.distance > 0 && (face = tp_walk_next(&walk)); walk.reach = best.distance)
        offer_face(&p, face, &best);
    if (best.distance > 0 && tp_is_in_core(&side[1], p.centre)) best.distance = 0;
    tp_motion back = tp_reversed(a_to_b);
    best.point[0] = tp_moved(&back, best.point[0]);
    return best;
}
