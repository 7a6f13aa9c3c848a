#include "geometry/manifold.h"

#include "expr/scalar.h"
#include "geometry/contour/points.h"
#include "geometry/ellipsoid/features.h"
#include "geometry/search/ground.h"
#include "geometry/search/hollow.h"
#include "geometry/search/lowest.h"

#include <string.h>

/* A search looks up to so many steps ahead, and no further than this share of the sides' widths together. */
static const double STEPS_AHEAD = 64, OF_WIDTHS = 0.25;
/* A manifold that lasts under so many steps is not worth looking far ahead for. */
static const double FEW_STEPS = 4;
/* The most that the sides turn between searches [rad]: less than the lean at which a pair is listed. */
static const double MOST_TURN = TP_MOST_LEAN - TP_FULL_LEAN;
/* Whatever the tolerance, lengths below this share of the size are rounding. */
static const double OF_SIZE = 1e-9;
/* A pair that seems deeper than so many tolerances may be in a sliver that its fences leave outside the solid. */
static const double SLIVER = 1000;
/* The share of its depth by which such a corner is drawn in along its edges: well within a dent that is real. */
static const double DRAWN_IN = 1.0 / 8;
/* A point that has no room may sink by this share of the size before the step is cut. */
static const double UNLISTED_DEPTH = 1.0 / 1024;
/* Below this fence slope, two rivals' faces are nearly parallel, and they are compared even when apart. */
static const double SHALLOW_SLOPE = 0.11;
/* No fence leaves a pair room further past a rim than these times its gap, or its depth. */
static const double OPEN_FLARE = 0.2, FLARE = 1.5;
/* A contact that passes to another region moves on by up to so many steps' travel, and rises by this share of one. */
static const double HANDOVER_STEPS = 4, HANDOVER_RISE = 1.0 / 64;
/* A sine that is rounding; and the cosine above which two normals can be of one contact. */
static const double NO_ANGLE = 1e-6, SAME_SIDE = 0.7;

typedef struct search {
    tp_manifold *manifold;
    const tp_encounter *e;
    const tp_manifold_point *old;
    int n_old;
    double reach, deepest, tolerance;
    double most_turn; /* before some pair's lean may matter [rad] */
    bool grazes;      /* some pair touches, if only at its fence */
    bool has_walked;  /* the points are the lowest on a half-space, however near that comes */
    tp_reach wanted;
} search;

static double lesser(double a, double b) { return a < b ? a : b; }
static double greater(double a, double b) { return a > b ? a : b; }

static tp_region_bounds bounds_of(const tp_side *side) {
    if (side->solid) return tp_bounds_of_region(side->solid, side->region);
    if (tp_is_in_hollow(side)) return (tp_region_bounds){side->centre, INFINITY, bounds_of(side + 1).width};
    return (tp_region_bounds){side->centre, side->radius, 2 * side->radius};
}

static bool is_ball(const tp_side *side) { return !side->solid && side->radius > 0; }

static tp_triple motion_at(const tp_encounter *e, tp_triple place) {
    return tp_plus(e->shift, 1, tp_across(e->turn, place));
}

static tp_feature_pair pair_of(const tp_manifold_point *p) {
    if (p->kind == TP_ON_CONTOURS)
        return (tp_feature_pair){.kind = p->kind, .weight = 1, .on_contours.track = p->track};
    return (tp_feature_pair){{p->feature[0], p->feature[1]},
                             p->kind,
                             {p->point[0], p->point[1]},
                             {p->direction[0], p->direction[1]},
                             .weight = 1};
}

/* A fence's corner, drawn into its own solid by the tolerance. So faces that only share a border have no contact there,
 * and a peg enters a hole with no clearance. */
static tp_triple corner_of(const search *s, const tp_feature_pair *pair, const tp_fence *fence) {
    const tp_feature *own = &pair->feature[fence->point_side];
    const tp_vertex *vertex = own->ridge ? own->ridge->vertex[fence->key == &own->ridge->end[1]] : own->vertex;
    tp_triple corner = fence->vector[fence->point_side];
    if (tp_are_rounded(s->e->side)) return corner;
    for (int i = 0; vertex && i < vertex->n_edges; i++) corner = tp_plus(corner, s->tolerance, vertex->edges[i]);
    return corner;
}

/* The pose after a share of the step, to first order. */
static tp_motion pose_after(const tp_encounter *e, double share) {
    tp_motion back = tp_reversed(&e->a_to_b);
    for (int k = 0; k < 3; k++) back.row[k] = tp_plus(back.row[k], share, tp_across(e->turn, back.row[k]));
    tp_motion pose = tp_reversed(&back);
    pose.shift = tp_plus(e->a_to_b.shift, share, motion_at(e, e->a_to_b.shift));
    return pose;
}

/* How far a pair is within its fences: now, and after the share `when` of the step, at which it touches [m]. */
static void find_room(const search *s, const tp_feature_pair *pair, double gap, double when, double room[2]) {
    const tp_motion *a_to_b = &s->e->a_to_b;
    if (tp_ellipsoid_of(s->e->side)) {
        tp_motion then = pose_after(s->e, when);
        room[0] = tp_room_about_ellipsoid(pair, s->e->side, a_to_b) + s->tolerance / 8;
        room[1] = when > 0 ? tp_room_about_ellipsoid(pair, s->e->side, &then) + s->tolerance / 8 : room[0];
        return;
    }
    room[0] = room[1] = INFINITY;
    for (const tp_fence *fence = pair->fences; fence < pair->fences + pair->n_fences; fence++) {
        bool on_b = fence->point_side;
        tp_triple corner = corner_of(s, pair, fence),
                  outward = on_b ? tp_turned(a_to_b, fence->vector[0]) : fence->vector[1];
        if (!on_b) corner = tp_moved(a_to_b, corner);
        double inside =
            fence->offset + s->tolerance / 8 - tp_inner(outward, on_b ? tp_minus(corner, a_to_b->shift) : corner);
        /* Rivals' domains overlap a little, so that no contact falls between them. */
        double steepness = fabs(fence->slope), depth = steepness < SHALLOW_SLOPE ? -gap : greater(-gap, 0);
        double now = inside - fence->slope * depth + lesser(fence->ramp, steepness / 2) * fabs(depth);
        double then = inside + (on_b ? when : -when) * tp_inner(outward, motion_at(s->e, corner));
        room[0] = lesser(now / (1 + steepness), room[0]);
        room[1] = lesser(when > 0 ? then : now, room[1]);
    }
}

static bool is_same_pair(const tp_feature a[2], const tp_feature b[2]) { return !memcmp(a, b, 2 * sizeof *a); }

/* Whether two pairs stand for one contact, as at the corner of flush faces. */
static bool are_rivals(const search *s, const tp_manifold_point *a, const tp_manifold_point *b) {
    double gap = greater(fabs(a->gap), fabs(b->gap)), near = 4 * s->tolerance + gap / 2;
    tp_triple apart = tp_minus(a->place, b->place);
    if (fabs(a->gap - b->gap) > near || tp_length(tp_across(apart, a->normal)) > near) return false;
    /* Two pairs of teeth have one gap and one line of action, but part at different times. */
    if (a->kind == TP_ON_CONTOURS && tp_length(apart) > 4 * near) return false;
    if (a->kind == TP_ON_CONTOURS && s->e->side[0].solid && tp_are_rival_corners(&a->track, &b->track))
        return tp_inner(a->normal, b->normal) > SAME_SIDE;
    if (a->kind != b->kind && s->e->side[0].solid) return tp_inner(a->normal, b->normal) > SAME_SIDE;
    int side = a->kind != TP_UNDER_FACE;
    if (a->feature[side].face && a->feature[side].face == b->feature[side].face) return false;
    return tp_length(tp_minus(a->normal, b->normal)) < NO_ANGLE;
}

/* Keeps the points in order, with one beyond the capacity. Of rivals, the first stays unless the other is deeper. */
static void list_point(const search *s, const tp_manifold_point *point) {
    tp_manifold *m = s->manifold;
    for (int i = 0; i < m->count; i++) {
        if (!are_rivals(s, &m->at[i], point)) continue;
        if (point->least_gap > m->at[i].least_gap - s->tolerance) return;
        memmove(m->at + i, m->at + i + 1, (size_t)(--m->count - i) * sizeof *m->at);
        i--;
    }
    int place = m->count <= m->capacity ? m->count++ : m->capacity + 1;
    for (; place > 0 && m->at[place - 1].least_gap > point->least_gap + s->tolerance; place--)
        if (place <= m->capacity) m->at[place] = m->at[place - 1];
    if (place <= m->capacity) m->at[place] = *point;
}

/* The fences of a pair that leans reach past the rim, so it may only graze the other side's flank, far below its face.
 * A corner is really there if a little of its own solid is. */
static bool only_grazes(const tp_encounter *e, const tp_feature_pair *pair, const tp_pair_state *state) {
    if (!(state->lean > NO_ANGLE) || -state->gap < tp_sweeps_of(e->side)) return false;
    if (pair->kind == TP_CROSSING) return tp_nearest_points(e->side, &e->a_to_b).distance > 0;
    bool is_under = pair->kind == TP_UNDER_FACE;
    const tp_vertex *corner = pair->feature[is_under].vertex;
    tp_triple within = corner->at;
    for (int i = 0; i < corner->n_edges; i++) within = tp_plus(within, -DRAWN_IN * state->gap, corner->edges[i]);
    const tp_motion across = is_under ? tp_reversed(&e->a_to_b) : e->a_to_b;
    return tp_nearest_points((tp_side[]){{.centre = within}, e->side[!is_under]}, &across).distance > 0;
}

/* Of a pair in overlap. Its corner is in the other side, unless it has gone right through a sharp one. Then its foot on
 * the face is in its own side, or it has come there through that face. */
static bool is_real(const tp_encounter *e, const tp_feature_pair *pair, const tp_pair_state *state, bool was_listed) {
    if (tp_is_in_overlap(pair, state, e->side, &e->a_to_b) && !only_grazes(e, pair, state)) return true;
    if (was_listed) return tp_nearest_points(e->side, &e->a_to_b).distance == 0;
    if (pair->kind == TP_CROSSING) return false;
    bool is_under = pair->kind == TP_UNDER_FACE;
    tp_triple foot = tp_plus(state->place, is_under ? state->gap : -state->gap, state->normal);
    const tp_motion back = tp_reversed(&e->a_to_b), still = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}, {{0}}};
    return tp_nearest_points((tp_side[]){{.centre = foot}, e->side[is_under]}, is_under ? &still : &back).distance == 0;
}

/* `name` is 0 for a pair that was not listed. One that was stays however deep it is, for the step to refuse. */
static void judge(search *s, const tp_feature feature[2], int name) {
    const tp_encounter *e = s->e;
    tp_manifold *m = s->manifold;
    tp_feature_pair pair;
    memcpy(pair.feature, feature, sizeof pair.feature);
    if (!tp_describe_rigid_pair(&pair, e->side, &e->a_to_b, s->reach)) return;
    tp_pair_state state = tp_state_of_pair(&pair, e->side, &e->a_to_b);
    if (state.gap > s->reach || (!name && state.gap < -s->deepest)) return;
    m->depth = greater(-state.gap, m->depth);
    s->grazes |= greater(state.level, -state.gap) <= 4 * s->tolerance;

    double closing = -tp_inner(state.normal, motion_at(e, state.place)), room[2];
    find_room(s, &pair, state.gap, state.gap > s->tolerance && closing > state.gap ? state.gap / closing : 0, room);
    /* A pair that is apart matters only from half way on; the other half is for the bend of its path. */
    double apart = state.gap / 2, margin = (room[0] < 0) == (room[1] < 0) ? greater(fabs(room[0]), apart) : 0;
    m->skin = lesser(margin, m->skin);
    if (room[1] < 0) return;
    if (state.gap < -SLIVER * s->tolerance && !is_real(e, &pair, &state, name)) {
        m->skin = 0;
        return;
    }
    /* A slight tilt swings the normal of nearly parallel ridges far round. They bound a mere sliver of the faces. */
    double sine = pair.kind == TP_CROSSING
                      ? tp_length(tp_across(tp_turned(&e->a_to_b, pair.direction[0]), pair.direction[1]))
                      : 1;
    double spare = (TP_FULL_LEAN + tp_length(e->turn)) * sine - state.lean;
    if (e->side[0].solid) s->most_turn = lesser(greater(fabs(spare) * sine, apart / m->arm), s->most_turn);
    /* Listed ridges must not turn through parallel, however far apart: their normal would flip, and their gap too. */
    if (spare > 0 && pair.kind == TP_CROSSING) s->most_turn = lesser(sine / 2, s->most_turn);
    if (spare > 0)
        list_point(s, &(tp_manifold_point){name,
                                           pair.kind,
                                           {feature[0], feature[1]},
                                           .point = {pair.point[0], pair.point[1]},
                                           .direction = {pair.direction[0], pair.direction[1]},
                                           .flush_normal = tp_flush_normal(&pair, state.normal),
                                           .place = state.place,
                                           state.normal,
                                           state.gap,
                                           state.gap - greater(closing, 0),
                                           state.lean,
                                           name && pair.kind == TP_ON_FACE && feature[0].vertex});
}

/* A manifold that need only last until some gap has closed can do without what is well past a rim. */
static void last_until(search *s, double gap) {
    double apart = greater(gap, 0);
    s->wanted.aside = lesser((1 + FLARE) * apart + 4 * s->tolerance, s->wanted.aside);
    s->manifold->clearance = lesser(apart, s->manifold->clearance);
}

/* Once there are more points than room, only pairs that come before the last one matter, for as long as it is apart. */
static void narrow_search(search *s) {
    const tp_manifold *m = s->manifold;
    if (m->count <= m->capacity) return;
    s->wanted.height = lesser(m->at[m->capacity].least_gap + s->tolerance, s->wanted.height);
    last_until(s, m->at[m->capacity].least_gap);
}

static bool consider(void *context, const tp_feature feature[2]) {
    search *s = context;
    for (int i = 0; i < s->n_old; i++)
        if (is_same_pair(s->old[i].feature, feature)) return true;
    judge(s, feature, 0);
    narrow_search(s);
    return true;
}

static bool has_name(const tp_manifold *m, int name) {
    for (int i = 0; i < m->count; i++)
        if (m->at[i].name == name) return true;
    return false;
}

/* A new pair takes the name of the nearest that has gone, if that is within `range` and faced the same way. */
static void hand_over(const search *s, double range) {
    tp_manifold *m = s->manifold;
    for (tp_manifold_point *heir = m->at; heir < m->at + m->count; heir++) {
        if (heir->name) continue;
        double nearest = range + fabs(heir->gap);
        int name = 0;
        for (const tp_manifold_point *old = s->old; old < s->old + s->n_old; old++) {
            double distance = tp_length(tp_minus(old->place, heir->place));
            if (distance > nearest || tp_inner(old->normal, heir->normal) < SAME_SIDE || has_name(m, old->name))
                continue;
            nearest = distance;
            name = old->name;
        }
        heir->name = name ? name : ++m->last_name;
    }
}

/* What the nearest point that has no room means for the rest. */
static tp_finding leave_out(const search *s) {
    tp_manifold *m = s->manifold;
    const tp_manifold_point *left = &m->at[--m->count];
    if (!s->has_walked) m->clearance = lesser(greater(left->gap, 0), m->clearance);
    if (left->gap > s->tolerance) return left->least_gap < -UNLISTED_DEPTH * m->size ? TP_STEP_TOO_LONG : TP_FOUND;
    return left->lean < NO_ANGLE && m->at[0].least_gap > -2 * s->tolerance ? TP_NO_ROOM : TP_FOUND;
}

/* A turn by a small angle changes the matrix by that times the root of 2. */
static double motion_since_search(const tp_manifold *m, const tp_motion *now) {
    const tp_motion *then = &m->searched.a_to_b;
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        tp_triple change = tp_minus(now->row[i], then->row[i]);
        sum += tp_inner(change, change);
    }
    return tp_length(tp_minus(tp_moved(now, m->probe), tp_moved(then, m->probe))) + m->arm * sqrt(sum / 2);
}

static double travel_of(const tp_manifold *m, const tp_encounter *e) {
    return tp_length(motion_at(e, tp_moved(&e->a_to_b, m->probe))) + m->arm * tp_length(e->turn);
}

/* Turning moves the smaller side's surface by its radius, about its own centre. */
static void aim_probe(tp_manifold *m, const tp_encounter *e, const tp_region_bounds bounds[2]) {
    bool is_smaller = e->side[0].solid && bounds[1].radius < bounds[0].radius;
    m->probe = is_smaller ? tp_unturned(&e->a_to_b, tp_minus(bounds[1].centre, e->a_to_b.shift)) : bounds[0].centre;
    m->arm = e->side[0].solid ? bounds[is_smaller].radius + tp_swing_of(e->side) : 0;
}

/* Whether the spheres that hold the sides stay apart. If so, the manifold is empty until they may meet. */
static bool are_far(tp_manifold *m, const tp_encounter *e, const tp_region_bounds bounds[2], double tolerance) {
    m->probe = bounds[0].centre;
    m->arm = 0;
    m->skin = m->clearance = tp_length(tp_minus(tp_moved(&e->a_to_b, m->probe), bounds[1].centre)) - bounds[0].radius -
                             bounds[1].radius - tolerance;
    return m->clearance > 2 * (travel_of(m, e) + e->slack);
}

static void search_features(search *s, double sunk) {
    for (int i = 0; i < s->n_old; i++) judge(s, s->old[i].feature, s->old[i].name);
    s->wanted = (tp_reach){greater(s->reach, sunk), TP_MOST_LEAN, INFINITY,   INFINITY,
                           {OPEN_FLARE, FLARE},     s->e->shift,  s->e->turn, .spread = 0};
    if (s->manifold->is_crowded && s->n_old) last_until(s, s->old[s->n_old - 1].least_gap);
    tp_find_near_features(s->e->side, &s->e->a_to_b, &s->wanted, consider, s);
}

static void list_track(void *context, const tp_manifold_point *point) { list_point(context, point); }

static void search_contours(search *s, double sunk) {
    tp_point_search own = {s->manifold, s->e, s->reach, s->deepest, s->tolerance, sunk, list_track, .context = s};
    tp_search_contours(&own, s->old, s->n_old);
    s->grazes = own.grazes;
    if (!own.feels_turns) s->most_turn = INFINITY;
}

static bool search_by_walk(search *s) {
    if (tp_is_in_hollow(s->e->side)) {
        tp_list_furthest(s->manifold, s->e, s->tolerance, s->old, s->n_old);
        return s->has_walked = true;
    }
    double most_turn = tp_can_walk(s->e->side) ? tp_list_lowest(s->manifold, s->e, s->tolerance, s->old, s->n_old) : 0;
    if (most_turn > 0) s->most_turn = most_turn;
    return s->has_walked = most_turn > 0;
}

static void search_ground(search *s, double sunk) {
    (void)sunk; /* it sees any depth */
    tp_ground_search own = {s->manifold, s->e, s->reach, s->tolerance, s->most_turn, false};
    tp_search_ground(&own, s->old, s->n_old);
    s->most_turn = own.most_turn;
    s->grazes = own.grazes;
}

static double deepest_listed(const tp_manifold *m) {
    double depth = 0;
    for (int i = 0; i < m->count; i++) depth = greater(-m->at[i].gap, depth);
    return depth;
}

/* The sides have `moved` so far since the last search, whose points are `old`. */
static tp_finding search_again(tp_manifold *m, const tp_encounter *e, double moved, const tp_manifold_point *old,
                               int n_old) {
    const tp_region_bounds bounds[2] = {bounds_of(&e->side[0]), bounds_of(&e->side[1])};
    double widths = bounds[0].width + bounds[1].width, lasted = lesser(m->skin, m->clearance), sunk = m->depth + moved;
    m->size = lesser(is_ball(e->side) ? e->side->radius : e->side->solid ? bounds[0].width : INFINITY, bounds[1].width);
    search s = {m,
                e,
                old,
                n_old,
                .deepest = is_ball(e->side) ? e->side->radius : m->size / 2,
                .tolerance = greater(e->tolerance, OF_SIZE * m->size),
                .most_turn = MOST_TURN};
    m->count = 0;
    m->depth = 0;
    if (!(m->size < INFINITY) || (bounds[1].radius < INFINITY && are_far(m, e, bounds, s.tolerance))) return TP_FOUND;
    if (!(bounds[1].width < INFINITY)) s.deepest = INFINITY;

    aim_probe(m, e, bounds);
    double travel = travel_of(m, e), ahead = m->is_known && lasted < FEW_STEPS * travel ? 0 : STEPS_AHEAD * travel;
    s.reach = 2 * (travel + e->slack) + 4 * s.tolerance + lesser(ahead, OF_WIDTHS * lesser(widths, 4 * m->size));
    if (!(s.reach < INFINITY)) return TP_FOUND; /* the state is not finite, which the step reports */
    m->skin = m->clearance = s.reach - s.tolerance;
    sunk = is_ball(e->side) ? 0 : lesser(sunk, m->size / 2);
    if (!search_by_walk(&s))
        (tp_are_curved(e->side)     ? search_contours
         : tp_is_on_ground(e->side) ? search_ground
                                    : search_features)(&s, sunk);
    m->is_crowded = m->count > m->capacity;
    tp_finding finding = m->is_crowded ? leave_out(&s) : TP_FOUND;
    hand_over(&s, tp_is_in_hollow(e->side) ? -INFINITY : 2 * (moved + travel) + 8 * s.tolerance);

    if (!tp_is_in_hollow(e->side)) m->skin = lesser(m->skin, widths / 2);
    if (e->side[0].solid) m->arm = greater(m->skin / greater(s.most_turn, NO_ANGLE), m->arm);
    bool may_pass = travel > widths / 2 && !tp_is_in_hollow(e->side), touches = s.grazes;
    for (int i = 0; i < m->count; i++) touches |= m->at[i].gap <= 4 * s.tolerance;
    if (!m->is_known && touches && tp_are_sunk(e->side, &e->a_to_b, tp_unexplained_depth(deepest_listed(m), m->size)))
        return TP_SWALLOWED;
    if (!may_pass && (m->is_known || touches)) return finding;
    double distance = tp_nearest_points(e->side, &e->a_to_b).distance;
    if (may_pass && distance < travel) return TP_STEP_TOO_LONG;
    return distance == 0 && !touches && !m->is_known ? TP_SWALLOWED : finding;
}

static bool holds(const tp_manifold *m, double motion, double slack) {
    return motion < m->skin && motion + slack < m->clearance;
}

bool tp_update_manifold(tp_manifold *m, const tp_encounter *e, tp_manifold_point *scratch) {
    double moved = m->is_known ? motion_since_search(m, &e->a_to_b) : INFINITY;
    /* A step that is set up twice, for the sake of another lane, must find the same. */
    bool is_repeated = moved == 0 && e->slack == m->searched.slack &&
                       tp_length(tp_minus(e->shift, m->searched.shift)) == 0 &&
                       tp_length(tp_minus(e->turn, m->searched.turn)) == 0;
    if (is_repeated || (holds(m, moved, 0) && holds(m, moved + travel_of(m, e), e->slack) && tp_tracks_hold(m, e)))
        return false;
    memcpy(scratch, m->at, (size_t)m->count * sizeof *scratch);
    m->finding = search_again(m, e, moved, scratch, m->count);
    if (m->finding != TP_FOUND) m->skin = 0;
    m->searched = *e;
    m->is_known = true;
    return true;
}

tp_contact_site tp_site_of_point(const tp_manifold *m, const tp_manifold_point *point) {
    double travel = travel_of(m, &m->searched), tolerance = greater(m->searched.tolerance, OF_SIZE * m->size);
    return (tp_contact_site){point->place, point->normal, point->gap, HANDOVER_STEPS * travel + 8 * tolerance,
                             HANDOVER_RISE * travel + 4 * tolerance};
}

double tp_distance_to_donor(const tp_contact_site *heir, const tp_contact_site *donor) {
    double distance = tp_length(tp_minus(heir->place, donor->place));
    bool follows = distance <= heir->range && heir->gap <= greater(donor->gap, 0) + heir->rise &&
                   tp_inner(heir->normal, donor->normal) > SAME_SIDE;
    return follows ? distance : INFINITY;
}

/* That of the deepest point, at the present pose. Its distance is infinite if there is none. */
static tp_witness deepest_of(const tp_manifold *m, const tp_encounter *e) {
    tp_witness best = {.distance = INFINITY};
    for (const tp_manifold_point *point = m->at; point < m->at + m->count; point++) {
        tp_feature_pair pair = pair_of(point);
        tp_pair_state state = tp_state_of_pair(&pair, e->side, &e->a_to_b);
        if (!(state.gap < best.distance)) continue;
        tp_motion back = tp_reversed(&e->a_to_b);
        double out = tp_surface_from_place(point->kind, e->side, state.gap);
        tp_triple on_a = tp_plus(state.place, out, state.normal);
        best = (tp_witness){state.gap, {tp_moved(&back, on_a), tp_plus(on_a, -state.gap, state.normal)}, state.normal};
    }
    return best;
}

/* Of an overlap that no pair shows, up to `most`. It may be deep, or a mere graze between two pairs' fences. */
static double unlisted_depth(const tp_encounter *e, double most) {
    double low = 0, high = most;
    if (tp_are_sunk(e->side, &e->a_to_b, most)) return most;
    while (high - low > OF_SIZE * most) {
        double middle = (low + high) / 2;
        *(tp_are_sunk(e->side, &e->a_to_b, middle) ? &low : &high) = middle;
    }
    return low;
}

tp_witness tp_signed_distance(const tp_encounter *e, const tp_manifold *known) {
    if (known && known->is_known && holds(known, motion_since_search(known, &e->a_to_b), 0) &&
        tp_tracks_hold(known, e)) {
        tp_witness deepest = deepest_of(known, e);
        if (deepest.distance <= e->tolerance) return deepest;
    }
    tp_witness nearest = tp_nearest_points(e->side, &e->a_to_b);
    if (nearest.distance > 0) return nearest;
    tp_manifold_point points[2];
    tp_manifold fresh = {points, .capacity = 1};
    const tp_encounter still = {{e->side[0], e->side[1]}, e->a_to_b, .tolerance = e->tolerance};
    tp_finding finding = search_again(&fresh, &still, INFINITY, points, 0);
    if (fresh.count && finding != TP_SWALLOWED) return deepest_of(&fresh, e);
    nearest.distance = finding == TP_SWALLOWED ? -unlisted_depth(e, fresh.size / 2) : 0;
    return nearest;
}

int tp_write_manifold_point(const tp_manifold_point *point, double *numbers) {
    if (point->kind == TP_ON_CONTOURS) {
        tp_write_track(&point->track, numbers);
        return TP_RIGID_TRACK_SIZE;
    }
    numbers[TP_SLOT_IS_USED] = tp_scalar_mask(true);
    numbers[TP_SLOT_IS_UNDER] = tp_scalar_mask(point->kind == TP_UNDER_FACE || point->kind == TP_UNDER_RIM);
    numbers[TP_SLOT_IS_CURVED] = tp_scalar_mask(point->kind != TP_ON_FACE && point->kind != TP_UNDER_FACE);
    numbers[TP_SLOT_HAS_FENCES] = numbers[TP_SLOT_HAS_MORE_FENCES] = numbers[TP_SLOT_OFFSET] = 0;
    memcpy(numbers + TP_SLOT_POINTS, point->point, sizeof point->point);
    memcpy(numbers + TP_SLOT_DIRECTIONS, point->direction, sizeof point->direction);
    memcpy(numbers + TP_SLOT_FLUSH_NORMAL, &point->flush_normal, sizeof point->flush_normal);
    return TP_RIGID_SLOT_SIZE;
}

/* The offset makes up what the points do not give, so that the distance is the same in the graph. */
int tp_write_witness(const tp_witness *witness, const tp_motion *a_to_b, double *numbers) {
    const tp_triple *point = witness->point;
    tp_write_manifold_point(&(tp_manifold_point){.point = {point[0], point[1]}, .direction[1] = witness->normal},
                            numbers);
    numbers[TP_SLOT_OFFSET] =
        witness->distance - tp_inner(witness->normal, tp_minus(tp_moved(a_to_b, point[0]), point[1]));
    return TP_RIGID_SLOT_SIZE;
}
