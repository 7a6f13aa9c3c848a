#include "geometry/near_list.h"

#include "geometry/contour/ends.h"
#include "geometry/ellipsoid/features.h"
#include "geometry/saddle.h"
#include "geometry/solid/segment.h"
#include "geometry/solid/tree.h"
#include "geometry/valley.h"

#include <string.h>

/* A search looks ahead for about so many steps, and at least by this share of the most skin. */
static const double STEPS_A_LIST = 30, LEAST_REACH = 0.02;
/* An open pair costs each step a little, and a new list costs a few steps. Their sum is least where the number of open
 * pairs, times the steps that the skin lasts, is about the first. No skin is cut below the second share of the most. */
static const double PAIR_STEPS = 80, LEAST_SKIN = 0.002;
/* A list is made again once steps have become so many times shorter than it was made for. */
static const double SLOWING = 4;
/* A pair's share reaches at most so many depths past the rim of its face. */
static const double WIDEST_FENCE = 5;
/* Its slope, and the slant of the way to it, add less than this. */
static const double FENCE_SPARE = 0.125;
/* So many open pairs cost more than several lists of none. Sides that have needed them have none while they are apart
 * by this share of the skin that those gave. */
enum { MANY_PAIRS = 14 };
static const double OF_COSTLY_SKIN = 1.0 / 3;
/* Under load, a search reaches at most so many times as far as the last was narrowed to. */
static const double WIDENING = 1.5;
/* The common normal of nearly parallel ridges swings faster than they turn. Beyond this [rad] from the reference's, a
 * pair that can be the first to touch might not count in full there. */
static const double MOST_SWING = TP_FULL_LEAN;
/* A reference lasts for this swing of any ridges about a closed pair [rad]. Those with less than the sine after it make
 * a sliver of faces that lie on each other, and count as having that. */
static const double REFERENCE_SWING = 0.08, LEAST_LOADED_SINE = 0.02, LEAST_OPEN_SINE = 0.004;
/* A vertex is blunt if its edges' cosine is below the first: they turn by under 0.1 rad. A side that touches with such
 * vertices may roll, and its motion is measured at the contact, with an arm of at least the second share of its radius.
 */
static const double BLUNT = -0.995, LEAST_ARM = 0.1;

/* Two pairs are one dent if their normals differ by less than this, and their places by this share of the depth. */
static const double SAME_DENT = 1e-6;

typedef struct listing {
    const tp_near_list *list;
    const tp_side *side;
    const tp_motion *a_to_b;
    double reach, depth; /* how far a pair may be from touching; and the sides' overlap */
    double skin, most_skin, travel;
    double most_turn; /* [rad] */
    tp_reach wanted;
    bool is_afresh, is_any_near, is_any_too_deep, is_full;
    int room, count;    /* for pairs that are not closed */
    tp_candidate *best; /* by level */
} listing;

static tp_region_bounds bounds_of(const tp_side *side) {
    if (side->solid) return tp_bounds_of_region(side->solid, side->region);
    if (tp_is_in_hollow(side)) return (tp_region_bounds){side->centre, INFINITY, bounds_of(side + 1).width};
    return (tp_region_bounds){side->centre, side->radius, 2 * side->radius};
}

static bool is_same(const tp_feature a[2], const tp_feature b[2]) {
    return a[0].vertex == b[0].vertex && a[1].vertex == b[1].vertex && !memcmp(a, b, 2 * sizeof *a);
}

static tp_listed *find(const tp_near_list *list, const tp_feature feature[2]) {
    for (tp_listed *slot = list->slots; slot < list->slots + list->n_reached; slot++)
        if (slot->is_used && is_same(slot->pair.feature, feature)) return slot;
    return NULL;
}

/* The vertex of a pair whose other feature is a face, or NULL. */
static const tp_vertex *vertex_on_face(const tp_feature feature[2]) {
    return feature[1].face ? feature[0].vertex : feature[0].face ? feature[1].vertex : NULL;
}

/* How many times further than the skin a pair may move. */
static double leverage_of(const tp_near_list *list, const tp_feature feature[2], const tp_motion *a_to_b) {
    const tp_vertex *vertex = vertex_on_face(feature);
    if (list->leverage == 1 || !vertex) return list->leverage;
    tp_triple probe = feature[0].vertex ? list->probe : tp_moved(a_to_b, list->probe);
    return tp_greater(tp_length(tp_minus(vertex->at, probe)) / list->arm, 1);
}

/* A reference, turned about the pair's own place. */
static tp_motion pose_by(const tp_motion *reference, const tp_feature feature[2], const tp_motion *a_to_b) {
    const tp_vertex *vertex = feature[0].vertex ? feature[0].vertex : feature[1].vertex;
    tp_motion pose = *reference, back = tp_reversed(a_to_b);
    tp_triple place[2];
    if (vertex) {
        place[0] = feature[0].vertex ? tp_moved(a_to_b, vertex->at) : vertex->at;
    } else {
        const tp_ridge *a = feature[0].ridge, *b = feature[1].ridge;
        if (!a || !b) return *a_to_b;
        tp_triple then = tp_direction(tp_across(tp_turned(&pose, a->direction), b->direction));
        tp_triple now = tp_direction(tp_across(tp_turned(a_to_b, a->direction), b->direction));
        if (!(tp_length(tp_minus(now, then)) < MOST_SWING)) return *a_to_b;
        tp_nearest_on_segments((tp_triple[]){tp_moved(a_to_b, a->end[0]), tp_moved(a_to_b, a->end[1])}, b->end, place);
    }
    pose.shift = tp_minus(place[0], tp_turned(&pose, tp_moved(&back, place[0])));
    return pose;
}

/* The pose at which to describe a pair. */
static tp_motion pose_for(const tp_near_list *list, const tp_feature feature[2], const tp_motion *a_to_b) {
    return list->has_reference ? pose_by(&list->reference, feature, a_to_b) : *a_to_b;
}

/* The skin that is worth so many open pairs. */
static double skin_worth(const listing *l, int count) {
    return tp_greater(PAIR_STEPS * l->travel / count, LEAST_SKIN * l->most_skin);
}

static bool has_open_seams(const tp_side *side) {
    return side->solid && side->solid->n_regions > 1 && tp_region_of(side->solid, side->region)->has_seams;
}

bool tp_have_open_seams(const tp_side side[2]) { return has_open_seams(&side[0]) || has_open_seams(&side[1]); }

bool tp_is_peak_or_saddle(const tp_near_list *list, const tp_feature_pair *pair, const tp_side side[2], double gap) {
    return pair->kind != TP_CROSSING && pair->kind != TP_ON_CONTOURS && -gap < list->deepest &&
           tp_may_meet_saddles(side);
}

/* Only pairs that are nearer than this are wanted from now on. Wide fences need a deep dent, so the search can spare
 * them until the first touch, at which a list gets its reference and is made again. */
static void narrow(listing *l, double reach) {
    l->reach = tp_lesser(reach, l->reach);
    /* In a plane, a pair on so wide a ramp is as deep as its rival. In space, another fence may have cut that off. */
    double depths = WIDEST_FENCE * (l->list->is_spatial ? TP_DEPTH_RATIO : 1);
    double aside = WIDEST_FENCE * l->reach + (depths - TP_DEPTH_RATIO) * l->depth;
    l->wanted.height = l->reach;
    if (l->side[0].solid && !l->list->has_reference) aside = tp_lesser(aside, LEAST_REACH * l->most_skin);
    l->wanted.aside = tp_greater(aside, l->reach) + TP_DEPTH_RATIO * l->depth;
    l->wanted.distance = l->wanted.aside + (l->list->leverage - 1) * l->reach;
    if (l->list->leverage > 1) l->wanted.spread = l->reach / l->list->arm;
    if (!tp_have_open_seams(l->side)) return;
    l->wanted.aside = tp_greater((1 + WIDEST_FENCE) * l->reach, l->wanted.aside);
    l->wanted.flare[1] = WIDEST_FENCE;
    l->wanted.distance += l->wanted.aside + WIDEST_FENCE * l->list->deepest;
}

/* Keeps the candidates in order, and drops those that have no room or are not worth their cost. */
static void add_candidate(listing *l, const tp_candidate *c) {
    int place = l->count++;
    for (; place > 0 && l->best[place - 1].level > c->level; place--) l->best[place] = l->best[place - 1];
    l->best[place] = *c;
    while (l->count > l->room || (l->count && l->best[l->count - 1].level > skin_worth(l, l->count))) {
        l->is_full |= l->count > l->room;
        narrow(l, tp_greater(l->best[--l->count].level, 0));
    }
}

/* Whether a listed pair has all its fences, so that describing it again would change nothing before its next touch.
 * Their slopes count only under load, unless a dent may come from elsewhere, or the sides are in space. */
static bool is_up_to_date(const tp_near_list *list, const tp_listed *listed, const tp_side side[2]) {
    const tp_feature_pair *pair = &listed->pair;
    if (tp_is_in_hollow(side)) return pair->offset == 0 && pair->weight == 1;
    if (!vertex_on_face(pair->feature) || pair->offset != 0) return false;
    int n_borders = pair->feature[pair->kind == TP_ON_FACE].face->n_borders;
    if (pair->n_fences != n_borders || !n_borders) return pair->n_fences == n_borders;
    if (list->has_reference) return !list->is_reference_new;
    return !list->is_spatial && !listed->is_closed && pair->weight == 1 && !tp_are_rounded(side) &&
           side[0].solid->n_regions == 1 && side[1].solid->n_regions == 1;
}

/* Whether a vertex is too far past a convex border for any fence to bring it within `reach` of acting. */
static bool is_past_every_ramp(const listing *l, const tp_feature feature[2], double reach) {
    const tp_vertex *vertex = vertex_on_face(feature);
    if (!vertex || tp_are_rounded(l->side)) return false;
    const tp_face *face = feature[vertex == feature[0].vertex].face;
    tp_triple at = feature[0].vertex ? tp_moved(l->a_to_b, vertex->at)
                                     : tp_unturned(l->a_to_b, tp_minus(vertex->at, l->a_to_b->shift));
    double gap = tp_height(tp_plane_of(face), at);
    double most = tp_greater(WIDEST_FENCE * (reach - gap) + FENCE_SPARE * (reach + fabs(gap)), reach);
    for (const tp_border *border = face->borders; border < face->borders + face->n_borders; border++)
        if (border->turn == TP_CONVEX && tp_inner(border->outward, tp_minus(at, border->end[0])) > most) return true;
    return false;
}

/* Nearly parallel ridges must be looked at again before they have swung far, or else before they can touch. */
static void mind_swing(listing *l, const tp_feature feature[2]) {
    double turn =
        tp_turn_before_swing(feature, l->a_to_b, l->list->has_reference ? LEAST_LOADED_SINE : LEAST_OPEN_SINE);
    if (turn >= l->most_turn) return;
    const tp_ridge *a = feature[0].ridge;
    tp_triple point[2];
    tp_nearest_on_segments((tp_triple[]){tp_moved(l->a_to_b, a->end[0]), tp_moved(l->a_to_b, a->end[1])},
                           feature[1].ridge->end, point);
    double distance = tp_distance(point[0], point[1]) - tp_sweeps_of(l->side);
    if (distance > turn * l->list->arm)
        l->skin = tp_lesser(distance, l->skin);
    else
        l->most_turn = turn;
}

/* A pair that is much deeper than the overlap is beside or behind it, and must come out before it can touch. One that
 * has been left out so is not taken in again at just any instant, unless it has come into the solid. */
static bool is_beside(const listing *l, const tp_feature_pair *pair, const tp_pair_state *state,
                      const tp_listed *known) {
    const tp_near_list *list = l->list;
    if (known && known->pair.offset > 0)
        return false; /* it is all that holds an overlap, once the others have opened */
    if (!(state->level < TP_NO_DEPTH * list->deepest && -state->gap > TP_TOUCH_DEPTH * list->deepest)) return false;
    if (tp_is_left_to_neighbour(pair, l->side, l->a_to_b, state)) return false;
    if (-state->gap > TP_DEPTH_RATIO * l->depth + TP_TOUCH_DEPTH * list->deepest) return true;
    return !known && list->has_reference && !list->is_reference_new && -state->gap > l->depth &&
           !tp_is_in_overlap(pair, state, l->side, l->a_to_b);
}

static bool consider(void *context, const tp_feature feature[2]) {
    listing *l = context;
    l->is_any_near = true;
    double leverage = leverage_of(l->list, feature, l->a_to_b);
    if (is_past_every_ramp(l, feature, leverage * l->reach)) return true;
    tp_listed *known = find(l->list, feature);
    if (known && known->is_closed) return true;
    if (feature[0].ridge && feature[1].ridge) mind_swing(l, feature);
    tp_feature_pair fresh; /* clearing its fences would take longer than most pairs do */
    const tp_feature_pair *pair = known && is_up_to_date(l->list, known, l->side) ? &known->pair : &fresh;
    tp_motion pose = *l->a_to_b;
    if (pair == &fresh) {
        memcpy(fresh.feature, feature, sizeof fresh.feature);
        pose = pose_for(l->list, feature, l->a_to_b);
        if (!tp_describe_pair(&fresh, l->side, &pose, leverage * l->reach)) return true;
    }
    tp_pair_state state = tp_state_of_pair(pair, l->side, l->a_to_b);
    if (!(state.level < leverage * l->reach)) return true;
    l->is_any_too_deep |= state.level < 0 && -state.gap >= l->list->deepest;
    bool is_true = tp_is_peak_or_saddle(l->list, pair, l->side, state.gap);
    if (!is_true && !known && -state.gap > tp_lesser(l->wanted.distance, l->list->deepest)) return true;
    if (!is_true && is_beside(l, pair, &state, known)) {
        l->skin = tp_lesser(-state.gap / leverage, l->skin);
        return true;
    }
    /* A shallow pair that leans into a dent is part of that dent. */
    if (state.level < 0 && !known && !l->is_afresh && tp_state_of_pair(pair, l->side, &pose).lean > TP_FULL_LEAN)
        return true;
    add_candidate(
        l, &(tp_candidate){state.level > 0 ? state.level / leverage : state.level, {feature[0], feature[1]}, known});
    return l->reach > 0;
}

/* A round mate may be within the ramp of a face's seam, and yet far from the solid. */
static bool reaches_face(const listing *l, const tp_side side[2], const tp_feature_pair *pair,
                         const tp_pair_state *state) {
    int owner = pair->kind == TP_ON_FACE;
    if (!pair->feature[owner].face || !pair->n_fences) return true;
    static const tp_motion none = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}, {{0}}};
    const tp_motion from_b = owner ? none : tp_reversed(l->a_to_b);
    double distance = tp_nearest_points((const tp_side[]){{.centre = state->place}, side[owner]}, &from_b).distance;
    return distance <
           tp_greater(tp_sweep_of(&l->side[!owner]) + state->gap / TP_DEPTH_RATIO, -TP_RAMP_DEPTH * state->gap);
}

static bool goes_on_elsewhere(const tp_side *side, int index, const tp_feature_pair *pair) {
    for (int i = 0; pair->feature[index].face && i < pair->n_fences; i++)
        if (tp_is_valley(&pair->fences[i])) return true;
    return has_open_seams(side);
}

/* In the solid, though that may be across a seam, or under the thin end of a ramp. */
static bool is_inside(const listing *l, const tp_feature_pair *pair, const tp_pair_state *state) {
    if (tp_is_in_overlap(pair, state, l->side, l->a_to_b) && reaches_face(l, l->side, pair, state)) return true;
    for (int s = 0; s < 2; s++)
        for (int r = 0; goes_on_elsewhere(&l->side[s], s, pair) && r < l->side[s].solid->n_regions; r++) {
            tp_side side[2] = {l->side[0], l->side[1]};
            side[s].region = side[s].solid->first_region + r;
            if (tp_is_in_overlap(pair, state, side, l->a_to_b) && reaches_face(l, side, pair, state)) return true;
        }
    return false;
}

/* Raises the overlap to that of a pair whose point is inside the other side. */
static bool sound(void *context, const tp_feature feature[2]) {
    listing *l = context;
    tp_feature_pair pair = {.feature = {feature[0], feature[1]}};
    if (!tp_describe_pair(&pair, l->side, l->a_to_b, l->reach)) return true;
    tp_pair_state state = tp_state_of_pair(&pair, l->side, l->a_to_b);
    if (!(state.level < 0 && -state.gap > l->depth && -state.gap < l->list->deepest)) return true;
    if (is_inside(l, &pair, &state)) l->depth = -state.gap;
    return true;
}

static bool has_key(const tp_feature_pair *pair, const void *key) {
    for (int i = 0; i < pair->n_fences; i++)
        if (pair->fences[i].key == key) return true;
    return false;
}

/* A fence that cuts into the share stays as it is. So does one that would, and any if they are `held`. */
static void renew_fences(tp_feature_pair *pair, const tp_feature_pair *fresh, const tp_motion *a_to_b,
                         const tp_pair_state *now, bool are_held) {
    tp_feature_pair old = *pair;
    pair->n_fences = 0;
    for (const tp_fence *fence = old.fences; fence < old.fences + old.n_fences; fence++) {
        bool stays = tp_share_left_by(fence, a_to_b, now) < 1;
        for (const tp_fence *other = fresh->fences; other < fresh->fences + fresh->n_fences; other++)
            stays |= other->key == fence->key && (are_held || tp_share_left_by(other, a_to_b, now) < 1);
        if (stays) pair->fences[pair->n_fences++] = *fence;
    }
    for (const tp_fence *fence = fresh->fences; fence < fresh->fences + fresh->n_fences; fence++)
        if (pair->n_fences < TP_MOST_FENCES && !has_key(pair, fence->key) && tp_share_left_by(fence, a_to_b, now) == 1)
            pair->fences[pair->n_fences++] = *fence;
}

/* Only at a located instant may a pair's numbers change, or its forces would depend on when lists are made. */
static bool renew(const tp_near_list *list, tp_listed *listed, const tp_side side[2], const tp_motion *a_to_b,
                  bool is_located) {
    tp_feature_pair fresh;
    memcpy(fresh.feature, listed->pair.feature, sizeof fresh.feature);
    tp_motion pose = pose_for(list, fresh.feature, a_to_b);
    if (!tp_describe_pair(&fresh, side, &pose, 2 * list->skin * leverage_of(list, fresh.feature, a_to_b))) return false;
    tp_pair_state now = tp_state_of_pair(&listed->pair, side, a_to_b);
    double no_depth = TP_NO_DEPTH * list->deepest;
    /* An offset lasts until the pair has come out of its overlap. */
    if (listed->pair.offset > 0 && now.gap < listed->pair.offset)
        fresh.offset = is_located && now.gap > 0 ? listed->pair.offset - now.gap / 2 : listed->pair.offset;
    tp_pair_state then = tp_state_of_pair(&fresh, side, a_to_b);
    bool is_held = !is_located && list->has_reference && (listed->is_held || listed->is_closed || fresh.offset > 0);
    bool is_free = (now.level >= 0 || now.gap > -no_depth) && (then.level >= 0 || then.gap > -no_depth) &&
                   (now.level < 0) == (then.level < 0);
    if (is_free && !is_held)
        listed->pair = fresh;
    else
        renew_fences(&listed->pair, &fresh, a_to_b, &now, is_held);
    listed->is_held = is_held || !is_free;
    return listed->is_changed = true;
}

bool tp_renew_pair(const tp_near_list *list, tp_listed *listed, const tp_side side[2], const tp_motion *a_to_b) {
    if (listed->pair.kind != TP_ON_CONTOURS) return renew(list, listed, side, a_to_b, true);
    tp_renew_track(list, listed, side, a_to_b);
    return true;
}

/* Their planes may have been described at references some way apart. */
static bool is_same_fence(const tp_fence *a, const tp_fence *b) {
    int side = a->point_side;
    return side == b->point_side && tp_distance(a->vector[side], b->vector[side]) == 0 &&
           tp_inner(a->vector[!side], b->vector[!side]) > 1 - TP_MOST_LEAN;
}

void tp_continue_across_seam(tp_listed *listed, const tp_feature_pair *before, const tp_side side[2],
                             const tp_motion *a_to_b) {
    tp_feature_pair *pair = &listed->pair;
    if (pair->kind != before->kind || pair->kind == TP_ON_CONTOURS || !side[0].solid || tp_ellipsoid_of(side) ||
        tp_saddle_of(pair->feature) || tp_saddle_of(before->feature))
        return;
    tp_pair_state own = tp_state_of_pair(pair, side, a_to_b), other = tp_state_of_pair(before, side, a_to_b);
    if (tp_distance(own.normal, other.normal) > SAME_DENT || tp_distance(own.place, other.place) > -SAME_DENT * own.gap)
        return;
    pair->weight = before->weight;
    pair->least_square = before->least_square;
    pair->flatness = before->flatness;
    for (tp_fence *fence = pair->fences; fence < pair->fences + pair->n_fences; fence++)
        for (const tp_fence *old = before->fences; old < before->fences + before->n_fences; old++) {
            if (!is_same_fence(fence, old) || !(tp_share_left_by(old, a_to_b, &other) < 1)) continue;
            const void *key = fence->key;
            *fence = *old;
            fence->key = key;
        }
    listed->is_changed = listed->is_held = true;
}

double tp_turn_of_reference(const tp_near_list *list) {
    double sine = 1;
    for (const tp_listed *slot = list->slots; slot < list->slots + list->n_reached; slot++)
        if (slot->is_used && slot->is_closed)
            sine = tp_lesser(tp_least_sine_about(&slot->pair, &list->reference), sine);
    return tp_lesser(REFERENCE_SWING * tp_greater(sine, LEAST_LOADED_SINE), TP_REFERENCE_TURN);
}

/* A pair that a new reference would close stays as the last one had it, just as if it had been listed then. */
static void enter(const listing *l, const tp_candidate *c, tp_listed *slot) {
    const tp_near_list *list = l->list;
    double reach = 2 * list->skin * leverage_of(list, c->feature, l->a_to_b);
    bool overlaps = !l->is_afresh && c->level < -TP_NO_DEPTH * list->deepest;
    memcpy(slot->pair.feature, c->feature, sizeof c->feature);
    slot->is_closed = l->is_afresh && c->level < 0;
    slot->is_changed = true;
    slot->is_held = false;
    if (overlaps && list->is_reference_new) {
        tp_motion pose = pose_by(&list->last_reference, c->feature, l->a_to_b);
        slot->is_used = slot->is_held = tp_describe_pair(&slot->pair, l->side, &pose, reach) &&
                                        tp_state_of_pair(&slot->pair, l->side, l->a_to_b).level >= 0;
        if (slot->is_used) return;
    }
    tp_motion pose = pose_for(list, c->feature, l->a_to_b);
    slot->is_used = tp_describe_pair(&slot->pair, l->side, &pose, reach);
    if (!overlaps) return;
    tp_pair_state state = tp_state_of_pair(&slot->pair, l->side, l->a_to_b);
    if (!tp_is_left_to_neighbour(&slot->pair, l->side, l->a_to_b, &state))
        tp_unload_pair(&slot->pair, l->side, l->a_to_b);
}

static void settle(tp_near_list *list, const listing *l) {
    const tp_candidate *end = l->best + l->count;
    for (tp_listed *slot = list->slots; slot < list->slots + list->n_reached; slot++) {
        if (!slot->is_used) continue;
        const tp_candidate *c = l->best;
        while (c < end && c->known != slot) c++;
        if (slot->is_closed || c < end) {
            if (!is_up_to_date(list, slot, l->side)) renew(list, slot, l->side, l->a_to_b, list->is_reference_new);
        } else {
            slot->is_used = false;
            slot->is_changed = true;
        }
    }
    tp_listed *vacant = list->slots;
    for (const tp_candidate *c = l->best; c < end; c++) {
        if (c->known) continue;
        while (vacant->is_used) vacant++;
        enter(l, c, vacant);
        if (vacant >= list->slots + list->n_reached) list->n_reached++;
    }
}

/* A ball may be on a vertex that has more edges than a slot has fences. This is its way to the nearest that is left
 * out. */
static double room_at_vertices(const tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b) {
    double room = INFINITY;
    for (const tp_listed *slot = list->slots; !side[0].solid && slot < list->slots + list->n_reached; slot++) {
        const tp_vertex *vertex = slot->is_used ? slot->pair.feature[1].vertex : NULL;
        if (!vertex || vertex->n_edges <= TP_MOST_FENCES || slot->pair.n_fences < TP_MOST_FENCES) continue;
        tp_triple way = tp_minus(vertex->at, tp_moved(a_to_b, side[0].centre));
        for (const tp_triple *edge = vertex->edges; edge < vertex->edges + vertex->n_edges; edge++)
            if (!has_key(&slot->pair, edge)) room = tp_lesser(fabs(tp_inner(*edge, way)), room);
    }
    return room;
}

/* The travel below which a much thinner skin would do, with fewer pairs. */
static double least_travel_of(const listing *l, double skin) {
    if (l->count < 2) return 0;
    double furthest = l->best[l->count - 1].level;
    double by_pairs = furthest > SLOWING * LEAST_SKIN * l->most_skin ? furthest * l->count / PAIR_STEPS : 0;
    double by_reach = skin > SLOWING * LEAST_REACH * l->most_skin ? skin / STEPS_A_LIST : 0;
    return tp_lesser(tp_greater(by_pairs, by_reach), l->travel) / SLOWING;
}

/* How far sides may move that are so far apart. A share reaches across a seam before they touch. */
static double room_of(const listing *l, double distance) {
    if (!(distance > 0) || !tp_have_open_seams(l->side)) return distance;
    return tp_greater(distance - WIDEST_FENCE * l->list->deepest, distance / (1 + WIDEST_FENCE));
}

/* Between the spheres that hold the sides. */
static double clearance_of(const tp_region_bounds bounds[2], const tp_side side[2], const tp_motion *a_to_b) {
    if (bounds[1].radius < INFINITY)
        return tp_length(tp_minus(tp_moved(a_to_b, bounds[0].centre), bounds[1].centre)) - bounds[0].radius -
               bounds[1].radius;
    const tp_side centre[2] = {{.centre = bounds[0].centre}, side[1]};
    return tp_nearest_points(centre, a_to_b).distance - bounds[0].radius;
}

/* In space, only over a lone half-space, which has no ridges to watch. */
static bool is_blunt(const tp_feature feature[2], const tp_region_bounds *other, const tp_motion *a_to_b) {
    const tp_vertex *vertex = vertex_on_face(feature);
    if (!vertex || vertex->n_edges == 2) return vertex && tp_inner(vertex->edges[0], vertex->edges[1]) <= BLUNT;
    if (other->width < INFINITY) return false;
    tp_triple up = tp_unturned(a_to_b, feature[1].face->normal);
    for (int i = 0; i < vertex->n_edges; i++)
        if (tp_inner(vertex->edges[i], up) > TP_MOST_LEAN) return false;
    return true;
}

/* Gives whether there are closed pairs and all have blunt vertices, and the middle of those in side 1's frame. */
static bool may_roll(const tp_near_list *list, const tp_region_bounds *other, const tp_motion *a_to_b,
                     tp_triple *middle) {
    tp_triple sum = {{0}};
    int count = 0;
    for (const tp_listed *slot = list->slots; slot < list->slots + list->n_reached; slot++) {
        if (!slot->is_used || !slot->is_closed) continue;
        const tp_vertex *vertex = vertex_on_face(slot->pair.feature);
        if (!vertex || !is_blunt(slot->pair.feature, other, a_to_b)) return false;
        sum = tp_plus(sum, 1, slot->pair.feature[0].vertex ? tp_moved(a_to_b, vertex->at) : vertex->at);
        count++;
    }
    if (count) *middle = tp_times(1.0 / count, sum);
    return count > 0;
}

/* Turning moves the smaller side's surface by its radius, about its own centre. But a side that rolls hardly moves
 * where it touches, and draws away from the other faster than the turn's lever grows. */
static void aim_probe(tp_near_list *list, const tp_region_bounds bounds[2], const tp_side side[2],
                      const tp_motion *a_to_b, bool afresh) {
    bool is_smaller = side[0].solid && bounds[1].radius < bounds[0].radius;
    tp_motion back = tp_reversed(a_to_b);
    list->probe = is_smaller ? tp_moved(&back, bounds[1].centre) : bounds[0].centre;
    list->arm = side[0].solid ? bounds[is_smaller].radius + tp_swing_of(side) : 0;
    list->leverage = 1;
    tp_triple contact;
    if (afresh || !may_roll(list, &bounds[1], a_to_b, &contact)) return;
    contact = tp_moved(&back, contact);
    /* The arm makes sliding and turning use the skin alike, if they go on as they have since the last list. */
    double slide = tp_length(tp_minus(tp_moved(a_to_b, contact), tp_moved(&list->pose, contact)));
    double turn = 0;
    for (int i = 0; i < (list->is_spatial ? 3 : 1); i++)
        turn = tp_greater(tp_length(tp_minus(a_to_b->row[i], list->pose.row[i])), turn);
    if (!(slide < list->arm * turn)) return;
    double arm = tp_greater(slide / turn, LEAST_ARM * list->arm);
    list->leverage = (tp_length(tp_minus(contact, list->probe)) + list->arm) / arm;
    list->probe = contact;
    list->arm = arm;
}

/* Of sides that are apart. If they are far enough, the list is emptied, and their distance is its skin. */
static bool does_without_pairs(const listing *l, tp_near_list *list) {
    if (list->costly_skin == 0) return false;
    double distance = room_of(l, tp_nearest_points(l->side, l->a_to_b).distance);
    if (!(distance > OF_COSTLY_SKIN * list->costly_skin)) return false;
    settle(list, l);
    list->skin = distance;
    list->least_travel = list->narrowed_to = 0;
    return true;
}

/* Of sides that overlap with no pair to show for it: whether that is a round mate's dent in a neighbouring region. */
static bool is_at_rim_of_dent(const listing *l) {
    return tp_are_round(l->side) && (tp_may_meet_saddles(l->side) || tp_have_open_seams(l->side)) &&
           !(l->is_any_too_deep && tp_ellipsoid_of(l->side)) && !tp_are_sunk(l->side, l->a_to_b, 0);
}

static bool is_buried(const tp_side *side) {
    if (!side->solid || tp_ellipsoid_of(side)) return false;
    const tp_region *region = tp_region_of(side->solid, side->region);
    return !region->features.n_entries && !region->saddles.n_entries && !region->n_half_spaces;
}

tp_listing tp_renew_list(tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b, bool afresh, double travel,
                         tp_candidate *scratch) {
    if (tp_are_curved(side)) return tp_renew_tracks(list, side, a_to_b, afresh, travel, scratch);
    if (is_buried(&side[0]) || is_buried(&side[1])) {
        list->skin = list->deepest = TP_NEVER_REACHED;
        list->probe = (tp_triple){{0}};
        list->arm = list->least_travel = 0;
        return TP_LISTED;
    }
    const tp_region_bounds bounds[2] = {bounds_of(&side[0]), bounds_of(&side[1])};
    double widths = bounds[0].width + (bounds[1].width < INFINITY ? bounds[1].width : bounds[0].width);
    double most = TP_OF_WIDTHS * widths;
    if (bounds[0].radius > 0) most = fmin(most, fmin(bounds[0].radius, bounds[1].radius));
    if (tp_is_in_hollow(side)) most = fmin(-TP_MOST_TURN * tp_sweeps_of(side), most);
    aim_probe(list, bounds, side, a_to_b, afresh);
    list->pose = *a_to_b;
    double reach = fmin(fmax(STEPS_A_LIST * travel, LEAST_REACH * most), most / list->leverage);
    if (list->leverage > 1) reach = fmin(reach, TP_MOST_LOADED_TURN * list->arm);
    list->deepest = !side[0].solid && side[0].radius > 0 ? side[0].radius : TP_OF_WIDTHS * widths;
    if (tp_ellipsoid_of(side))
        list->deepest = fmin(bounds[0].width / 2, list->deepest);
    else if (tp_are_rounded(side) && bounds[0].radius + bounds[1].radius < INFINITY) /* the cores must stay apart */
        list->deepest = fmin(tp_sweeps_of(side), list->deepest);
    listing l = {list,
                 side,
                 a_to_b,
                 reach,
                 .depth = afresh ? 0 : list->depth_beside,
                 .skin = reach,
                 .most_skin = most,
                 .travel = travel,
                 .most_turn = tp_are_rounded(side) && bounds[1].radius < INFINITY ? TP_MOST_LOADED_TURN : TP_MOST_TURN,
                 .wanted = tp_reach_of(list->deepest),
                 .is_afresh = afresh,
                 .room = list->capacity,
                 .best = scratch};
    l.wanted.lean = TP_MOST_LEAN + (list->has_reference ? TP_REFERENCE_TURN : 0);
    l.wanted.focus = tp_moved(a_to_b, list->probe);
    for (tp_listed *slot = list->slots; slot < list->slots + list->n_reached; slot++) {
        if (afresh && slot->is_used) *slot = (tp_listed){.is_changed = true};
        if (!slot->is_used || !slot->is_closed) continue;
        l.depth = fmax(-tp_state_of_pair(&slot->pair, side, a_to_b).gap, l.depth);
        l.room--;
    }
    if (l.room < list->capacity && list->narrowed_to > 0)
        l.reach = l.skin = reach = fmin(WIDENING * list->narrowed_to, reach);
    double clearance = l.room < list->capacity ? 0 : room_of(&l, clearance_of(bounds, side, a_to_b));
    if (afresh) list->costly_skin = 0;
    bool is_far = clearance > (list->costly_skin > 0 ? fmin(OF_COSTLY_SKIN * list->costly_skin, reach) : reach);
    /* The spheres of round sides have told their distance already. */
    if (clearance < -list->costly_skin && does_without_pairs(&l, list)) return TP_LISTED;
    if (!is_far && afresh) {
        l.wanted.height = 0;
        tp_find_near_features(side, a_to_b, &l.wanted, sound, &l);
    }
    narrow(&l, reach);
    if (!is_far) tp_find_near_features(side, a_to_b, &l.wanted, consider, &l);
    if (!is_far && tp_may_meet_saddles(side)) tp_find_near_saddles(side, a_to_b, &l.wanted, consider, &l);
    list->narrowed_to = l.room < list->capacity ? l.reach : 0;
    /* Of a crowd of pairs that are all far off, none is worth listing yet. */
    if (l.is_full && l.count && l.best[0].level > fmax(l.reach / 2, LEAST_SKIN * most)) {
        l.reach = l.best[0].level;
        l.count = 0;
    }
    list->skin = fmin(l.reach, l.skin);
    if (!(list->skin > TP_NO_DEPTH * list->deepest)) return TP_LIST_IS_FULL;
    bool touches = l.room < list->capacity || (l.count && l.best[0].level < TP_NO_DEPTH * list->deepest);
    if (!touches && l.count >= MANY_PAIRS) list->costly_skin = list->skin;
    settle(list, &l);
    list->skin = fmin(fmax(room_at_vertices(list, side, a_to_b), LEAST_SKIN * most), list->skin);
    list->is_reference_new = false;
    list->least_travel = least_travel_of(&l, list->skin);

    if (is_far) {
        list->probe = bounds[0].centre;
        list->arm = 0;
        list->skin = clearance;
        return TP_LISTED;
    }
    double distance = !l.is_any_near || (afresh && !touches) ? tp_nearest_points(side, a_to_b).distance : -1;
    if (afresh && (touches ? tp_are_sunk(side, a_to_b, tp_unexplained_depth(l.depth, list->deepest))
                           : distance == 0 && !is_at_rim_of_dent(&l)))
        return TP_STARTS_TOO_DEEP;
    if (!l.is_any_near && room_of(&l, distance) >= reach && list->leverage == 1)
        list->skin = room_of(&l, distance);
    else if (side[0].solid)
        list->arm = fmax(list->skin / fmin(touches ? TP_MOST_LOADED_TURN : INFINITY, l.most_turn), list->arm);
    return TP_LISTED;
}
