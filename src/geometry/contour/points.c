#include "geometry/contour/points.h"

#include "geometry/contour/ends.h"

/* Both pairs at a seam are listed within this share of the pair's length, at most. */
static const double WIDEST_SEAM = 1e-4;
/* A pair that seems deeper than so many tolerances may be beside or behind the other side. */
static const double SLIVER = 1000;
/* Below this fence slope, two rivals' faces are nearly parallel, and they are compared even when apart. */
static const double SHALLOW_SLOPE = 0.11;

typedef struct judging {
    tp_point_search *search;
    const tp_pairing *p;
} judging;

static tp_xy motion_at(const tp_encounter *e, tp_xy place) {
    return tp_xy_plus((tp_xy){e->shift.at[0], e->shift.at[1]}, e->turn.at[2], tp_xy_left(place));
}

/* How far two pairs' domains overlap at a smooth seam. Neither is wrong by a tolerance there. */
static double margin_of(const judging *j, const tp_end *end) {
    double tolerance = j->search->tolerance, length = j->p->length;
    if (end->angle >= TP_SHALLOW_VALLEY) return tolerance / 8;
    return tp_lower(tp_lower(sqrt(tolerance * length), tolerance / end->angle) / 4, WIDEST_SEAM * length);
}

/* How far a pair is within a fence: now, and after the share `when` of the step [m]. A corner counts as drawn into its
 * own solid by the tolerance, so that a peg enters a hole with no clearance. */
static void find_room(const judging *j, const tp_meeting *m, const tp_end *end, double when, double room[2]) {
    const tp_track_fence *f = &end->fence;
    double inside = tp_inside_fence(m, f, j->p->length) + margin_of(j, end);
    room[0] = room[1] = inside - f->slope * -m->gap;
    if (end->kind != TP_RIM) return;
    tp_xy outward = tp_xy_times(f->side ? f->sign : -f->sign, tp_xy_left(m->normal)), edges[2];
    for (int i = tp_edges_of(j->p, m, !f->side, edges); i--;)
        inside -= j->search->tolerance * tp_xy_dot(outward, edges[i]);
    double steepness = fabs(f->slope), depth = steepness < SHALLOW_SLOPE ? -m->gap : tp_higher(-m->gap, 0);
    room[0] = (inside - f->slope * depth + tp_lower(f->ramp, steepness / 2) * fabs(depth)) / (1 + steepness);
    room[1] = when > 0
                  ? inside + (f->side ? -when : when) * tp_xy_dot(outward, motion_at(j->search->e, m->point[!f->side]))
                  : room[0];
}

/* `name` is 0 for a pair that was not listed. One that was stays however deep it is, for the step to refuse. */
static void judge(const judging *j, const tp_meeting *m, bool is_met, double distance, int name) {
    tp_point_search *s = j->search;
    tp_manifold *manifold = s->manifold;
    if (m->gap > s->reach || (!name && (m->gap < -s->deepest || tp_has_passed_on(j->p, m)))) return;
    tp_ends ends;
    tp_find_ends(j->p, m, &ends);
    if (ends.is_anothers && !(name && ends.of[ends.count - 1].kind == TP_PASSES)) return;
    if (!is_met && !ends.is_too_far) return;
    double closing = -tp_xy_dot(m->normal, motion_at(s->e, m->point[0])), now = INFINITY, then = INFINITY, spare = 0;
    double when = m->gap > s->tolerance && closing > m->gap ? m->gap / closing : 0, rim = INFINITY;
    tp_track track = tp_track_of(j->p, m);
    for (const tp_end *e = ends.of; e < ends.of + ends.count; e++) {
        double over = e->kind == TP_LEANS ? e->most_over : 0, room[2];
        if (e->kind != TP_PASSES && e->kind != TP_LEANS) {
            find_room(j, m, e, when, room);
            if (room[0] < now) spare = margin_of(j, e) / 2;
            now = tp_lower(room[0], now);
            then = tp_lower(room[1], then);
            if (e->kind == TP_RIM) rim = tp_lower(room[0], rim);
            over = tp_lower(e->over + tp_higher(room[0], 0) / e->rate, e->most_over);
        }
        tp_limit_window(j->p, &track, e, over);
    }
    /* A pair that is apart matters only from half way on; the other half is for the bend of its path. */
    double apart = fabs(m->gap) / 2;
    bool moves = tp_length(s->e->shift) + tp_length(s->e->turn) > 0, is_out = then < 0 || ends.is_too_far;
    if ((now < 0) != (then < 0))
        manifold->skin = 0;
    else if (is_out)
        manifold->skin = tp_lower(tp_higher(tp_higher(fabs(now) + spare, apart), distance), manifold->skin);
    else if (moves)
        manifold->skin = tp_lower(tp_higher(rim, apart), manifold->skin);
    s->grazes |= tp_higher(fabs(m->gap), -now) <= 4 * s->tolerance;
    if (is_out) return;
    if (m->gap < -SLIVER * s->tolerance && !tp_is_overlap(j->p, m) &&
        !(name && tp_nearest_on_contours(j->p).distance == 0)) {
        manifold->skin = tp_lower(apart, manifold->skin);
        return;
    }
    manifold->depth = tp_higher(-m->gap, manifold->depth);
    s->list(s->context, &(tp_manifold_point){.name = name,
                                             .kind = TP_ON_CONTOURS,
                                             .track = track,
                                             .place = {{m->point[0].x, m->point[0].y}},
                                             .normal = {{m->normal.x, m->normal.y}},
                                             .gap = m->gap,
                                             .least_gap = m->gap - tp_higher(closing, 0),
                                             .lean = ends.lean});
}

static void consider(tp_survey *survey, const tp_meeting *m, bool is_met, double distance) {
    judge(survey->context, m, is_met, distance, 0);
}

void tp_search_contours(tp_point_search *s, const tp_manifold_point *old, int n_old) {
    tp_pairing p;
    tp_pair_sides(&p, s->e->side, &s->e->a_to_b);
    judging j = {s, &p};
    for (int i = 0; i < n_old; i++) {
        tp_meeting m = tp_meeting_of(&old[i].track);
        if (tp_follow_meeting(&p, &m)) judge(&j, &m, true, 0, old[i].name);
    }
    tp_survey survey = {&p, tp_higher(s->reach, s->sunk), consider, &j, .skin = INFINITY};
    tp_survey_meetings(&survey);
    s->manifold->skin = tp_lower(survey.skin, s->manifold->skin);
    s->feels_turns = survey.feels_turns;
    tp_aim_at_meetings(&p, s->reach, &s->manifold->probe, &s->manifold->arm);
}

bool tp_tracks_hold(const tp_manifold *manifold, const tp_encounter *e) {
    if (!manifold->count || manifold->at->kind != TP_ON_CONTOURS) return true;
    tp_pairing p;
    tp_pair_sides(&p, e->side, &e->a_to_b);
    for (int i = 0; i < manifold->count; i++)
        if (!tp_is_in_window(&p, &manifold->at[i].track, &(tp_meeting){0})) return false;
    return true;
}

bool tp_are_rival_corners(const tp_track *a, const tp_track *b) {
    return (tp_is_corner(a->arc[0]) && tp_is_corner(b->arc[1])) || (tp_is_corner(a->arc[1]) && tp_is_corner(b->arc[0]));
}

bool tp_is_on_track(const tp_track *track, const tp_manifold_point *point, const tp_encounter *e, double angle,
                    double distance) {
    tp_pairing p;
    tp_pair_sides(&p, e->side, &e->a_to_b);
    tp_meeting m = tp_meeting_of(track);
    return tp_follow_meeting(&p, &m) &&
           tp_xy_distance(m.normal, (tp_xy){point->normal.at[0], point->normal.at[1]}) <= angle &&
           tp_xy_distance(m.point[0], (tp_xy){point->place.at[0], point->place.at[1]}) <= distance;
}

bool tp_keep_track(tp_track *track, const tp_track *earlier, const tp_encounter *e) {
    tp_pairing p;
    tp_pair_sides(&p, e->side, &e->a_to_b);
    if (!tp_is_in_window(&p, earlier, &(tp_meeting){0})) return false;
    *track = *earlier;
    return true;
}
