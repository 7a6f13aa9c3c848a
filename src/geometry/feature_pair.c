#include "geometry/feature_pair.h"

#include "expr/scalar.h"
#include "geometry/contour/ends.h"
#include "geometry/ellipsoid/features.h"
#include "geometry/saddle.h"
#include "geometry/valley.h"

#include <string.h>

/* Where two pairs' depths hardly differ at all, the ramp between them reaches so many depths to each side. */
static const double WIDEST_RAMP = 5;
/* Between edges that cross at less than this sine it is narrower in proportion, so that it reaches no further along
 * them. Their gap far beyond an end would follow every turn with a long lever, and mean nothing. */
static const double FULL_RAMP_SINE = 0.5;
/* Ridges cross if their sine is above the first. In faces that lie on each other, they count from the second. */
static const double LEAST_SINE = 1e-3, LEAST_FLAT_SINE = 0.03;
/* The normal of listed ridges may swing by this [rad]. From a right angle on, their fences would face the wrong way. */
static const double LISTED_SWING = 0.5;
/* A point that is this share of its depth from a solid counts as in it. */
static const double ON_SURFACE = 0.01;
/* A side that is shorter than so many times the reach has its vertex near one end or the other most of the time. */
static const double SHORT_FACE = 10;
/* A share below this carries nothing to speak of. */
static const double NO_SHARE = 1e-3;

static double lesser(double a, double b) { return a < b ? a : b; }
static double greater(double a, double b) { return a > b ? a : b; }

double tp_smooth_step(double x) { return x <= -1 ? 0 : x >= 1 ? 1 : 0.5 + x * (15 - x * x * (10 - 3 * x * x)) / 16; }

double tp_ramp_of_slope(double slope) {
    double sine = 2 * fabs(slope) / (1 + slope * slope);
    return TP_RAMP_DEPTH / greater(sine, TP_RAMP_DEPTH / WIDEST_RAMP);
}

double tp_weight_of_lean(double lean) {
    return tp_smooth_step((TP_MOST_LEAN + TP_FULL_LEAN - 2 * lean) / (TP_MOST_LEAN - TP_FULL_LEAN));
}

static double inside_by(const tp_fence *fence, const tp_motion *a_to_b) {
    tp_triple turned = tp_turned(a_to_b, fence->vector[0]);
    return fence->offset - tp_inner(fence->vector[1], turned) +
           (fence->point_side ? tp_inner(turned, a_to_b->shift) : -tp_inner(fence->vector[1], a_to_b->shift));
}

double tp_share_within(const tp_fence *fence, const tp_motion *a_to_b, const tp_pair_state *state) {
    double depth = -state->gap, s = fence->point_side == TP_ABOUT_ELLIPSOID ? tp_inside_about_ellipsoid(fence, state)
                                                                            : inside_by(fence, a_to_b);
    return depth > 0 ? tp_smooth_step((s / depth - fence->slope) / fence->ramp) : s > 0;
}

double tp_share_left_by(const tp_fence *fence, const tp_motion *a_to_b, const tp_pair_state *state) {
    return tp_is_valley(fence) ? tp_share_at_valley(fence, inside_by(fence, a_to_b), -state->gap)
                               : tp_share_within(fence, a_to_b, state);
}

bool tp_is_left_to_neighbour(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b,
                             const tp_pair_state *state) {
    for (const tp_fence *f = pair->fences; pair->kind != TP_ON_CONTOURS && f < pair->fences + pair->n_fences; f++)
        if (tp_is_valley(f) && side[f->point_side != 1].solid->n_regions > 1 &&
            tp_share_left_by(f, a_to_b, state) < NO_SHARE)
            return true;
    return false;
}

static bool is_on_rim(tp_pair_kind kind) { return kind == TP_ON_RIM || kind == TP_UNDER_RIM; }
static bool is_under(tp_pair_kind kind) { return kind == TP_UNDER_FACE || kind == TP_UNDER_RIM; }

double tp_surface_from_place(tp_pair_kind kind, const tp_side side[2], double gap) {
    return is_under(kind) ? gap + tp_sweep_of(&side[1]) : kind == TP_ON_CONTOURS ? 0 : -tp_sweep_of(&side[0]);
}

static double squared_sine(const tp_feature_pair *pair, const tp_motion *a_to_b) {
    tp_triple across = tp_across(tp_turned(a_to_b, pair->direction[0]), pair->direction[1]);
    return tp_inner(across, across);
}

static double lean_of_vertex(const tp_vertex *vertex, tp_triple away) {
    double lean = -1;
    for (int i = 0; vertex && i < vertex->n_edges; i++) lean = greater(-tp_inner(vertex->edges[i], away), lean);
    return lean;
}

static double lean_of_ridge(const tp_ridge *ridge, tp_triple out) {
    return greater(-tp_inner(ridge->outward[0], out), -tp_inner(ridge->outward[1], out));
}

/* `normal` is in side 1's frame. */
static double lean_of(const tp_feature_pair *pair, const tp_motion *a_to_b, tp_triple normal) {
    if (is_on_rim(pair->kind) && !tp_saddle_of(pair->feature)) return -1;
    if (is_under(pair->kind) || pair->feature[0].saddle)
        return lean_of_vertex(pair->feature[1].vertex, tp_times(-1, normal));
    tp_triple in_a = tp_unturned(a_to_b, normal);
    if (pair->kind != TP_CROSSING) return lean_of_vertex(pair->feature[0].vertex, in_a);
    return greater(lean_of_ridge(pair->feature[0].ridge, tp_times(-1, in_a)),
                   lean_of_ridge(pair->feature[1].ridge, normal));
}

tp_pair_state tp_state_of_pair(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    if (pair->kind == TP_ON_CONTOURS) return tp_state_of_track(pair, side, a_to_b);
    if (tp_ellipsoid_of(side)) return tp_state_of_ellipsoid_pair(pair, side, a_to_b);
    tp_triple at = tp_moved(a_to_b, pair->point[0]), apart = tp_minus(at, pair->point[1]);
    tp_triple a = tp_turned(a_to_b, pair->direction[0]), b = pair->direction[1];
    tp_pair_state state = {.share = pair->weight, .normal = tp_plus(a, 1, b), .place = at};
    if (is_under(pair->kind)) state.place = pair->point[1];
    if (is_on_rim(pair->kind))
        state.normal = tp_direction(tp_plus(apart, -tp_inner(apart, state.normal), state.normal));
    if (tp_is_in_hollow(side)) state.normal = tp_times(-1, state.normal);
    if (pair->kind == TP_CROSSING) {
        double q = squared_sine(pair, a_to_b), rise = greater(1 - pair->least_square / q, 0);
        state.normal = tp_direction(tp_across(a, b));
        state.place = tp_plus(at, -tp_inner(apart, tp_across(b, state.normal)) / sqrt(q), a);
        state.share *= rise * rise * (1 - pair->flatness + pair->flatness * q);
    }
    state.level = state.gap = tp_inner(state.normal, apart) - tp_sweeps_of(side) + pair->offset;
    if (pair->kind == TP_CROSSING) {
        double width = lesser(tp_bounds_of_region(side[0].solid, side[0].region).width,
                              tp_bounds_of_region(side[1].solid, side[1].region).width);
        state.level = greater((sqrt(pair->least_square) - sqrt(squared_sine(pair, a_to_b))) * width, state.level);
    }
    state.lean = tp_is_in_hollow(side) ? lean_of_vertex(pair->feature[1].vertex, tp_times(-1, state.normal))
                                       : lean_of(pair, a_to_b, state.normal);
    for (const tp_fence *fence = pair->fences; fence < pair->fences + pair->n_fences; fence++) {
        double edge = tp_foot_of_fence(fence);
        double beyond = (-inside_by(fence, a_to_b) - edge * state.gap) / sqrt(1 + edge * edge);
        state.level = greater(beyond, state.level);
        state.share *= tp_share_left_by(fence, a_to_b, &state);
    }
    if (!(state.gap < 0)) state.share = 0;
    return state;
}

/* A pair while its fences are being found. */
typedef struct fencing {
    tp_feature_pair *pair;
    const tp_side *side;
    const tp_motion *a_to_b;
    tp_motion to[2]; /* from the other side's frame to each side's */
    double reach, depth;
    double sine;                     /* of the pair's own ridges, or 1 */
    double distance[TP_MOST_FENCES]; /* of each fence so far */
    bool is_rigid;
} fencing;

/* A fence about a point of one side. All else is in the other side's frame. */
typedef struct rim {
    const void *key;
    int point_side;
    tp_triple point;
    const tp_vertex *vertex; /* at the point, or NULL */
    tp_triple on_plane, outward;
    tp_triple normal; /* of the contact, out of the plane's side */
    tp_turn turn;
    tp_triple next_normal; /* where the plane's side turns */
    double aside;          /* how far the point is from the stretch of the plane that counts [m] */
    double chord;          /* where it turns into the solid, how far it could go on in there [m] */
    double slope;          /* where it is flat: that of the fence */
    bool is_valley;        /* in `penalty` */
    double wall;           /* of a valley: how far the next face goes on [m] */
} rim;

/* A pair that could take over at a rim. Its slope is tan(phi / 2), for the turn phi of the normal, outwards. */
typedef struct rival {
    double slope;
    double sine; /* between its edge and the rim, or 1 */
    bool is_crossing;
} rival;

static rival rival_on_edge(const fencing *f, const rim *r, int index) {
    tp_triple edge = tp_turned(&f->to[1 - r->point_side], r->vertex->edges[index]);
    double rise = tp_inner(edge, r->normal), run = -tp_inner(edge, r->outward), size = sqrt(rise * rise + run * run);
    bool competes = size > TP_NEARLY_ALONG && (run > 0 || rise > TP_MOST_LEAN);
    return (rival){competes ? rise / (size + run) : INFINITY, size, true};
}

/* The one with the least turn, and the greatest sine of those that nearly tie with it. */
static rival first_rival(const fencing *f, const rim *r) {
    double cosine = tp_inner(r->next_normal, r->normal);
    const rival beyond = {tp_inner(r->next_normal, r->outward) / greater(1 + cosine, TP_NEARLY_ALONG * TP_NEARLY_ALONG),
                          1, false};
    int n_edges = r->turn == TP_CONVEX && r->vertex ? r->vertex->n_edges : 0;
    rival first = beyond;
    for (int i = 0; i < n_edges; i++) {
        rival other = rival_on_edge(f, r, i);
        if (other.slope < first.slope) first = other;
    }
    for (int i = 0; i <= n_edges && first.sine < FULL_RAMP_SINE; i++) {
        rival other = i < n_edges ? rival_on_edge(f, r, i) : beyond;
        first.sine = greater(other.sine * tp_weight_of_lean(2 * (other.slope - first.slope)), first.sine);
    }
    return first;
}

static void keep_nearest(fencing *f, tp_fence fence, double distance) {
    tp_feature_pair *pair = f->pair;
    int place = pair->n_fences;
    /* Of the pieces of one straight border, the nearest stands for all. */
    for (int i = 0; i < pair->n_fences; i++) {
        const tp_fence *other = &pair->fences[i];
        int plane = 1 - fence.point_side;
        if (pair->kind != TP_CROSSING && other->point_side == fence.point_side &&
            tp_inner(other->vector[plane], fence.vector[plane]) > 1 - 1e-12)
            place = i;
    }
    if (place == TP_MOST_FENCES)
        for (int i = place = 0; i < TP_MOST_FENCES; i++)
            if (f->distance[i] > f->distance[place]) place = i;
    if (place < pair->n_fences && f->distance[place] <= distance) return;
    pair->n_fences += place == pair->n_fences;
    pair->fences[place] = fence;
    f->distance[place] = distance;
}

/* Whether the normal turns smoothly on from a convex rim, so that the fence stands square on it. Rounded solids do that
 * while their cores are apart. In `penalty`, a turn that would be lost in the ramps is taken at once; and at any other
 * rim, a round mate's dent ends squarely too, in a saddle or in the next dent. */
static bool rolls_over(const fencing *f, const rim *r, rival next) {
    double radius = tp_sweeps_of(f->side);
    if (radius == 0) return false;
    if (r->turn != TP_CONVEX) return !f->is_rigid && f->pair->kind != TP_CROSSING;
    if (!f->side[0].solid || is_on_rim(f->pair->kind)) return true;
    return f->depth < radius && (f->is_rigid || next.slope > TP_SHALLOW_VALLEY / 2);
}

static void add_valley(fencing *f, const rim *r, tp_fence fence) {
    fence.slope = lesser(first_rival(f, r).slope, 0);
    double depths = tp_fence_valley(&fence, &f->side[!r->point_side], r->next_normal, r->chord, r->wall);
    double inside = inside_by(&fence, f->a_to_b);
    if (inside + fence.ramp < (1 + depths) * f->reach + greater(depths, WIDEST_RAMP) * f->depth)
        keep_nearest(f, fence, fabs(inside + fence.ramp) + r->aside);
}

static void add_fence(fencing *f, const rim *r) {
    const tp_side *owner = &f->side[1 - r->point_side];
    double radius = tp_sweeps_of(f->side);
    tp_fence fence = {.key = r->key, .point_side = r->point_side, .offset = tp_inner(r->outward, r->on_plane)};
    fence.vector[r->point_side] = r->point;
    fence.vector[1 - r->point_side] = r->outward;
    if (r->is_valley) {
        add_valley(f, r, fence);
        return;
    }
    bool is_valley =
        r->turn == TP_CONCAVE && tp_inner(r->next_normal, r->normal) > 1 - TP_SHALLOW_VALLEY * TP_SHALLOW_VALLEY / 2;
    bool has_corner = radius == 0 || (f->side[0].solid && !is_on_rim(f->pair->kind));
    rival next = is_valley || (r->turn == TP_CONVEX && has_corner) ? first_rival(f, r) : (rival){r->slope, 1, false};
    bool rolls = rolls_over(f, r, next);
    fence.slope = rolls ? 0 : next.slope;
    fence.offset += fence.slope * radius;
    fence.is_mutual = f->pair->kind != TP_CROSSING &&
                      (rolls || r->turn == TP_FLAT ||
                       (!next.is_crossing && tp_is_blunt(r->turn, tp_inner(r->next_normal, r->normal))));
    fence.ramp = lesser(tp_ramp_of_slope(fence.slope),
                        greater(WIDEST_RAMP / FULL_RAMP_SINE * lesser(f->sine, next.sine), TP_RAMP_DEPTH));
    /* A ball goes over to a rim with the same depth and normal. */
    if (rolls) fence.ramp = tp_are_rounded(f->side) ? TP_ROUNDED_RAMP * f->sine : TP_RAMP_DEPTH;
    if (!rolls && tp_are_rounded(f->side))
        fence.ramp = lesser(TP_ROUNDED_RAMP * lesser(f->sine, next.sine), fence.ramp);
    if (r->turn == TP_CONCAVE && !is_valley && !rolls) {
        fence.offset += TP_PAST_CONCAVE * lesser(tp_bounds_of_region(owner->solid, owner->region).width, r->chord);
        fence.ramp = TP_RAMP_DEPTH;
    }
    /* After a turn its ramp may be the widest, and whether it was known then must not be a matter of chance. */
    double inside = inside_by(&fence, f->a_to_b), edge = greater(fence.slope + fence.ramp, 0);
    if (inside < (1 + edge) * f->reach + greater(edge, WIDEST_RAMP) * f->depth)
        keep_nearest(f, fence, is_on_rim(f->pair->kind) ? inside : fabs(inside) + r->aside);
}

static void fence_face(fencing *f, int point_side) {
    const tp_face *face = f->pair->feature[1 - point_side].face;
    tp_triple point = f->pair->point[point_side], there = tp_moved(&f->to[1 - point_side], point);
    /* A slot pays for two fences if it has one, and a pair that has all of its own need not be described again. */
    double length =
        face->n_borders == 2 ? tp_length(tp_minus(face->borders[0].end[0], face->borders[1].end[0])) : INFINITY;
    if (!f->is_rigid && length < SHORT_FACE * f->reach) f->reach = INFINITY;
    for (const tp_border *border = face->borders; border < face->borders + face->n_borders; border++) {
        tp_triple along = tp_across(face->normal, border->outward);
        double ends[2] = {tp_inner(along, tp_minus(border->end[0], there)),
                          tp_inner(along, tp_minus(border->end[1], there))};
        double wall = border->turn == TP_CONCAVE ? tp_wall_beside(border, there) : 0;
        bool is_valley = !f->is_rigid && border->turn == TP_CONCAVE && !tp_are_round(f->side) &&
                         tp_is_valley_for(&f->side[1 - point_side], face, border, wall);
        add_fence(f, &(rim){border, point_side, point, f->pair->feature[point_side].vertex, border->end[0],
                            border->outward, face->normal, border->turn, border->next_normal,
                            ends[0] * ends[1] > 0 ? lesser(fabs(ends[0]), fabs(ends[1])) : 0, border->chord, 0,
                            is_valley, wall});
    }
}

/* A ridge that crosses stops at a notch, if its twin goes on from there at a shallow angle, or turns back level with
 * it. Else they make two dents. */
static void stop_at_notch(const fencing *f, const tp_triple *twin, rim *r) {
    if (!twin || f->is_rigid) return;
    tp_triple edge = tp_turned(&f->to[1 - r->point_side], *twin);
    double rise = tp_inner(edge, r->normal), run = -tp_inner(edge, r->outward);
    if (!(fabs(rise) < greater(run, TP_MOST_LEAN))) return;
    r->turn = TP_FLAT;
    if (fabs(rise) < run && run > TP_NEARLY_ALONG) r->slope = rise / (run + sqrt(rise * rise + run * run));
}

/* Each end of one side's ridge must stay on its own side of the other's. */
static void fence_crossing(fencing *f, int own_side, tp_triple normal) {
    const tp_ridge *own = f->pair->feature[own_side].ridge, *other = f->pair->feature[1 - own_side].ridge;
    if (own_side == 1) normal = tp_times(-1, tp_turned(&f->to[0], normal));
    tp_triple across = tp_across(other->direction, normal);
    double sense = tp_inner(across, tp_turned(&f->to[1 - own_side], own->direction)) > 0 ? 1 : -1;
    for (int end = 0; end < 2; end++) {
        tp_triple outward = tp_times(end ? -sense : sense, across);
        int next = tp_inner(other->normal[1], outward) > tp_inner(other->normal[0], outward);
        rim r = {&own->end[end],
                 own_side,
                 own->end[end],
                 own->vertex[end],
                 other->end[0],
                 outward,
                 normal,
                 own->turn[end],
                 own->turn[end] == TP_CONVEX ? other->normal[next] : outward,
                 .chord = own->chord[end]};
        stop_at_notch(f, own->twin[end], &r);
        add_fence(f, &r);
    }
}

/* The other side's point must be behind each edge of side `owner`'s vertex. */
static void fence_vertex(fencing *f, int owner) {
    const tp_vertex *vertex = f->pair->feature[owner].vertex;
    for (const tp_triple *edge = vertex->edges; edge < vertex->edges + vertex->n_edges; edge++)
        add_fence(f, &(rim){edge, !owner, f->pair->point[!owner], .on_plane = vertex->at, *edge, .turn = TP_CONVEX});
}

/* One limit on the normals about a ridge: they may not go along `outward`. */
typedef struct limit {
    const void *key;
    tp_triple outward;
    double sine; /* between the ridge and the edge that sets it, or 1 */
} limit;

/* Narrows the arc of normals about a ridge to those along which a vertex is foremost, and gives whether enough is left.
 * An edge that runs along the ridge sets no limit: its far end is a point of its own. */
static bool narrow_arc(const fencing *f, int owner, limit limits[2]) {
    const tp_ridge *ridge = f->pair->feature[owner].ridge;
    const tp_vertex *vertex = f->pair->feature[!owner].vertex;
    tp_triple end[2] = {ridge->normal[0], ridge->normal[1]};
    for (const tp_triple *own = vertex->edges; own < vertex->edges + vertex->n_edges; own++) {
        tp_triple edge = tp_turned(&f->to[owner], *own);
        edge = tp_plus(edge, -tp_inner(edge, ridge->direction), ridge->direction);
        double sine = tp_length(edge), rise[2] = {tp_inner(edge, end[0]), tp_inner(edge, end[1])};
        if (greater(rise[0], rise[1]) < (f->is_rigid ? -TP_MOST_LEAN : 0) && sine > TP_NEARLY_ALONG) return false;
        if (f->is_rigid || sine <= TP_NEARLY_ALONG || lesser(rise[0], rise[1]) >= 0) continue;
        int k = rise[1] < 0;
        end[k] = tp_direction(tp_plus(tp_times(rise[!k], end[k]), -rise[k], end[!k]));
        limits[k] = (limit){own, tp_times(-1 / sine, edge), sine};
    }
    return f->is_rigid || tp_length(tp_minus(end[0], end[1])) > TP_SHALLOW_VALLEY;
}

/* Of side `owner`'s ridge, and the other's ball or vertex. False if they never touch first. */
static bool fence_ridge(fencing *f, int owner) {
    const tp_ridge *ridge = f->pair->feature[owner].ridge;
    limit limits[2];
    for (int k = 0; k < 2; k++) limits[k] = (limit){&ridge->outward[k], tp_times(-1, ridge->outward[k]), 1};
    if (f->pair->feature[!owner].vertex && !f->pair->feature[owner].saddle && !narrow_arc(f, owner, limits))
        return false;
    rim r = {.point_side = !owner, .point = f->pair->point[!owner], .on_plane = ridge->end[0], .turn = TP_CONVEX};
    for (int k = 0; k < 2; k++) {
        r.key = limits[k].key;
        r.outward = limits[k].outward;
        f->sine = limits[k].sine;
        add_fence(f, &r);
    }
    f->sine = 1;
    for (int k = 0; k < 2; k++) {
        r.key = &ridge->end[k];
        r.outward = tp_times(k ? 1 : -1, ridge->direction);
        r.on_plane = ridge->end[k];
        r.turn = ridge->turn[k];
        r.chord = ridge->chord[k];
        add_fence(f, &r);
    }
    return true;
}

/* Whether two vertices lie as the corners of flush faces do. Their faces and ridges then hold all of the dent. */
static bool are_flush(const fencing *f) {
    const tp_vertex *a = f->pair->feature[0].vertex, *b = f->pair->feature[1].vertex;
    int alike = 0;
    for (int i = 0; i < a->n_edges; i++)
        for (int j = 0; j < b->n_edges; j++)
            alike += tp_length(tp_minus(tp_turned(f->a_to_b, a->edges[i]), b->edges[j])) < TP_SHALLOW_VALLEY;
    return alike >= 2;
}

static bool fence_rim(fencing *f) {
    const tp_feature *features = f->pair->feature;
    if (features[0].ridge || features[1].ridge) return fence_ridge(f, !features[0].ridge);
    if (tp_saddle_of(features)) {
        fence_vertex(f, !features[0].saddle);
        return true;
    }
    if (features[0].vertex && !f->is_rigid && are_flush(f)) return false;
    for (int owner = 1; owner >= 0 && features[owner].vertex; owner--) fence_vertex(f, owner);
    return true;
}

/* How nearly the normal is that of a face on each side. */
static double flatness_of(const tp_feature_pair *pair, const tp_motion *b_to_a, tp_triple normal) {
    double sine = 0;
    for (int side = 0; side < 2; side++) {
        const tp_triple *outward = pair->feature[side].ridge->outward, n = side ? normal : tp_turned(b_to_a, normal);
        sine = greater(lesser(fabs(tp_inner(outward[0], n)), fabs(tp_inner(outward[1], n))), sine);
    }
    return tp_weight_of_lean(sine);
}

static bool place_crossing(tp_feature_pair *pair, const tp_motion *a_to_b) {
    for (int side = 0; side < 2; side++) {
        pair->point[side] = pair->feature[side].ridge->end[0];
        pair->direction[side] = pair->feature[side].ridge->direction;
    }
    tp_triple across = tp_across(tp_turned(a_to_b, pair->direction[0]), pair->direction[1]);
    if (!(tp_length(across) > 2 * LEAST_SINE)) return false;
    const tp_ridge *ridge = pair->feature[1].ridge;
    if (tp_inner(across, tp_plus(ridge->normal[0], 1, ridge->normal[1])) < 0)
        pair->direction[0] = tp_times(-1, pair->direction[0]);
    return true;
}

static bool place(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    const tp_feature *f = pair->feature;
    pair->kind = f[1].face     ? TP_ON_FACE
                 : f[0].face   ? TP_UNDER_FACE
                 : !f[0].ridge ? TP_ON_RIM
                 : f[1].ridge  ? TP_CROSSING
                               : TP_UNDER_RIM;
    if (pair->kind == TP_CROSSING) return place_crossing(pair, a_to_b);
    const tp_vertex *corner = is_on_rim(pair->kind) ? NULL : f[pair->kind == TP_UNDER_FACE].vertex;
    if (corner && corner->is_rounded) return false;
    for (int i = 0; i < 2; i++) {
        pair->point[i] = f[i].vertex  ? f[i].vertex->at
                         : f[i].ridge ? f[i].ridge->end[0]
                         : f[i].face  ? f[i].face->point
                                      : side[i].centre;
        if (f[i].face) pair->direction[i] = tp_times(i ? 1 : -1, f[i].face->normal);
        if (f[i].ridge) pair->direction[i] = f[i].ridge->direction;
    }
    return true;
}

static bool describe(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b, double reach,
                     bool is_rigid) {
    pair->direction[0] = pair->direction[1] = (tp_triple){{0}};
    pair->offset = pair->least_square = pair->flatness = 0;
    const tp_saddle *saddle = tp_saddle_of(pair->feature);
    pair->weight = saddle ? saddle->index : 1;
    pair->n_fences = 0;
    if (tp_ellipsoid_of(side)) return tp_describe_ellipsoid_pair(pair, side, a_to_b, is_rigid);
    if (!place(pair, side, a_to_b)) return false;
    tp_pair_state state = tp_state_of_pair(pair, side, a_to_b);
    if (!(state.lean < TP_MOST_LEAN) || isnan(state.gap)) return false;
    pair->weight *= tp_weight_of_lean(state.lean);
    if (tp_is_in_hollow(side)) return !pair->feature[1].vertex->is_rounded;
    fencing f = {pair, side, a_to_b, {tp_reversed(a_to_b), *a_to_b}, reach, greater(-state.gap, 0), 1, {0}, is_rigid};
    if (is_on_rim(pair->kind)) return fence_rim(&f);
    if (pair->kind == TP_ON_FACE || pair->kind == TP_UNDER_FACE) fence_face(&f, pair->kind == TP_UNDER_FACE);
    if (pair->kind != TP_CROSSING) return true;
    f.sine = sqrt(squared_sine(pair, a_to_b));
    for (int own = 0; own < 2; own++) fence_crossing(&f, own, state.normal);
    pair->flatness = flatness_of(pair, &f.to[0], state.normal);
    double least = LEAST_SINE + pair->flatness * (LEAST_FLAT_SINE - LEAST_SINE);
    pair->least_square = least * least;
    pair->weight /= (1 - pair->least_square) * (1 - pair->least_square);
    return true;
}

bool tp_describe_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b, double reach) {
    return describe(pair, side, a_to_b, reach, false);
}

bool tp_describe_rigid_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b, double reach) {
    return describe(pair, side, a_to_b, reach, true);
}

/* Lowers `least` to the sine between a ridge, in the vertex's frame, and any of the vertex's edges that cross it. */
static double least_sine_at(const tp_vertex *vertex, tp_triple ridge, double least) {
    for (int i = 0; vertex && i < vertex->n_edges; i++) {
        double sine = tp_length(tp_across(vertex->edges[i], ridge));
        if (sine > 2 * LEAST_SINE) least = lesser(sine, least);
    }
    return least;
}

double tp_least_sine_about(const tp_feature_pair *pair, const tp_motion *a_to_b) {
    const tp_motion to[2] = {tp_reversed(a_to_b), *a_to_b};
    double least = pair->kind == TP_CROSSING ? sqrt(squared_sine(pair, a_to_b)) : 1;
    for (int side = 0; side < 2; side++) {
        const tp_feature *own = &pair->feature[side], *other = &pair->feature[!side];
        for (int end = 0; pair->kind == TP_CROSSING && end < 2; end++)
            least = least_sine_at(own->ridge->vertex[end], tp_turned(&to[side], other->ridge->direction), least);
        for (int i = 0; own->vertex && own->vertex->n_edges > 2 && other->face && i < other->face->n_borders; i++) {
            if (other->face->borders[i].turn == TP_FLAT) continue;
            tp_triple along = tp_across(other->face->normal, other->face->borders[i].outward);
            least = least_sine_at(own->vertex, tp_turned(&to[side], along), least);
        }
    }
    return least;
}

double tp_turn_before_swing(const tp_feature feature[2], const tp_motion *a_to_b, double least_sine) {
    tp_feature_pair pair;
    memcpy(pair.feature, feature, sizeof pair.feature);
    pair.kind = TP_CROSSING;
    if (!place_crossing(&pair, a_to_b)) return least_sine;
    tp_triple across = tp_across(tp_turned(a_to_b, pair.direction[0]), pair.direction[1]);
    double lean = lean_of(&pair, a_to_b, tp_direction(across));
    return greater(tp_length(across), least_sine) * (lean < TP_MOST_LEAN ? LISTED_SWING : lean - TP_FULL_LEAN);
}

bool tp_is_in_overlap(const tp_feature_pair *pair, const tp_pair_state *state, const tp_side side[2],
                      const tp_motion *a_to_b) {
    if (tp_ellipsoid_of(side) || -state->gap < tp_sweeps_of(side)) return true;
    const tp_motion from_b[2] = {tp_reversed(a_to_b), {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}, {{0}}}};
    for (int i = 0; i < 2 && side[0].solid; i++) {
        const tp_side point[2] = {{.centre = state->place}, side[i]};
        if (!pair->feature[i].vertex && !(tp_nearest_points(point, &from_b[i]).distance < -ON_SURFACE * state->gap))
            return false;
    }
    return true;
}

/* The edge that is most nearly square to a normal, other than `taken`. */
static const tp_triple *flattest_edge(const tp_vertex *vertex, tp_triple normal, const tp_triple *taken) {
    const tp_triple *best = NULL;
    for (const tp_triple *edge = vertex->edges; edge < vertex->edges + vertex->n_edges; edge++)
        if (edge != taken && (!best || fabs(tp_inner(*edge, normal)) < fabs(tp_inner(*best, normal)))) best = edge;
    return best;
}

tp_triple tp_flush_normal(const tp_feature_pair *pair, tp_triple normal) {
    const tp_ridge *ridge = pair->feature[1].ridge;
    const tp_vertex *vertex = pair->feature[1].vertex;
    if (pair->kind == TP_CROSSING)
        return ridge->normal[tp_inner(ridge->normal[1], normal) > tp_inner(ridge->normal[0], normal)];
    if (pair->kind != TP_UNDER_FACE || vertex->n_edges < 2) return (tp_triple){{0}};
    const tp_triple *first = flattest_edge(vertex, normal, NULL);
    tp_triple across =
        tp_across(*first, vertex->n_edges == 2 ? (tp_triple){{0, 0, 1}} : *flattest_edge(vertex, normal, first));
    double length = tp_length(across);
    return tp_times(length > 0 ? copysign(1 / length, tp_inner(across, normal)) : 0, across);
}

void tp_unload_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    double q = pair->kind == TP_CROSSING ? squared_sine(pair, a_to_b) : 1;
    if (pair->flatness > 0.5 && q < TP_MOST_LEAN * TP_MOST_LEAN)
        pair->least_square = greater((1 + LEAST_SINE) * q, pair->least_square);
    else
        pair->offset -= tp_state_of_pair(pair, side, a_to_b).gap;
}

static void write_triples(const tp_triple *from, double *to) {
    for (int i = 0; i < 6; i++) to[i] = from[i / 3].at[i % 3];
}

void tp_write_slot(const tp_feature_pair *pair, int n_fences, double *numbers) {
    static const tp_feature_pair none = {.direction[1] = {{0, 1, 0}}, .offset = 1};
    static const tp_fence open = {.offset = TP_NEVER_REACHED, .ramp = 1};
    numbers[TP_SLOT_IS_USED] = tp_scalar_mask(pair);
    if (!pair) pair = &none;
    numbers[TP_SLOT_IS_UNDER] = tp_scalar_mask(is_under(pair->kind));
    numbers[TP_SLOT_IS_CURVED] = tp_scalar_mask(pair->kind == TP_CROSSING || is_on_rim(pair->kind));
    numbers[TP_SLOT_HAS_FENCES] = tp_scalar_mask(pair->n_fences > 0);
    numbers[TP_SLOT_HAS_MORE_FENCES] = tp_scalar_mask(pair->n_fences > 2);
    write_triples(pair->point, numbers + TP_SLOT_POINTS);
    write_triples(pair->direction, numbers + TP_SLOT_DIRECTIONS);
    numbers[TP_SLOT_OFFSET] = pair->offset;
    numbers[TP_SLOT_WEIGHT] = pair->weight;
    numbers[TP_SLOT_LEAST_SQUARE] = pair->least_square;
    const tp_saddle *saddle = tp_saddle_of(pair->feature);
    numbers[TP_SLOT_FLATNESS] = saddle ? TP_FIRST_FLOOR - saddle->floor : pair->flatness;
    for (int i = 0; i < n_fences; i++) {
        const tp_fence *fence = i < pair->n_fences ? &pair->fences[i] : &open;
        double *own = numbers + tp_slot_size(i);
        own[TP_FENCE_ON_B] = tp_scalar_mask(fence->point_side);
        own[TP_FENCE_IS_MUTUAL] = tp_scalar_mask(fence->is_mutual);
        write_triples(fence->vector, own + TP_FENCE_VECTORS);
        own[TP_FENCE_OFFSET] = fence->offset;
        own[TP_FENCE_SLOPE] = fence->slope;
        own[TP_FENCE_RAMP] = fence->ramp;
    }
}
