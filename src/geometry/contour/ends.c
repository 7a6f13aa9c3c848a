#include "geometry/contour/ends.h"

#include "geometry/valley.h"

/* How far a round arc is followed past its end, and from where it was listed [rad]. */
static const double MOST_OVER = 0.5, WIDEST_WINDOW = 2;
/* The graph finds a meeting on a spline by three of Newton's steps from where it was listed, or for a ball by two of
 * Halley's from the middle of its window. They leave an error of about 1e-8 if the normal turns by less than the first
 * on the way [rad], and the convexity changes by less than the second share. A window is halved at most so often for
 * that. */
static const double NEWTON_TURN = 0.25, NEWTON_CHANGE = 0.15;
enum { MOST_HALVINGS = 7 };
/* Meetings within this share of the pair's length are at one place. */
static const double SAME_PLACE = 1e-6;
/* Where flats part, the shares change over so many depths each way. From 1 on, the flat beyond a fillet would reach in.
 */
static const double PARTING_RAMP = 0.7;
/* An involute is followed towards its base circle by this share of its roll. From a half on, a fence there would seem
 * to come nearer again. */
static const double TO_THE_BASE = 0.4;
/* A valley that turns further is taken as this, at which the tangent of its half is still moderate [rad]. */
static const double DEEPEST_VALLEY = 2.4;
/* A side curves away at an arc of so many times the meeting's curvature, within so many arcs. */
static const double SHARPER = 4;
enum { MOST_TO_A_BRIM = 8 };

double tp_norm_of_fence(const tp_meeting *m, int side, double length) {
    return tp_higher(fabs(m->turn[!side]), m->speed[!side] / length);
}

double tp_inside_fence(const tp_meeting *m, const tp_track_fence *f, double length) {
    return (f->sign * (f->at - m->at[f->side]) * m->convexity + f->valley * m->speed[!f->side]) /
               tp_norm_of_fence(m, f->side, length) +
           f->offset;
}

int tp_edges_of(const tp_pairing *p, const tp_meeting *m, int side, tp_xy edges[2]) {
    const tp_arc *corner = m->arc[side];
    if (!tp_is_sharp(m, side) || tp_is_whole(corner)) return 0;
    edges[0] = tp_xy_right(corner->end_normal[0]);
    edges[1] = tp_xy_left(corner->end_normal[1]);
    for (int i = 0; side == 0 && i < 2; i++) edges[i] = tp_xy_turned(p->motion.turn, edges[i]);
    return 2;
}

/* tan(phi / 2), for the least turn phi of the normal, outwards, at which another pair takes over. */
static double slope_to_rival(const tp_pairing *p, const tp_meeting *m, const tp_track_fence *f, const tp_arc *rim) {
    double slope = tp_xy_cross(rim->end_normal[0], rim->end_normal[1]) /
                   tp_higher(1 + tp_xy_dot(rim->end_normal[0], rim->end_normal[1]), TP_NEARLY_ALONG * TP_NEARLY_ALONG);
    tp_xy normal = tp_xy_times(f->side ? 1 : -1, m->normal), edges[2];
    for (int i = tp_edges_of(p, m, !f->side, edges); i--;) {
        double rise = tp_xy_dot(edges[i], normal), run = -f->sign * tp_xy_cross(normal, edges[i]);
        if (run > 0 || rise > TP_MOST_LEAN) slope = tp_lower(rise / (1 + run), slope);
    }
    return slope;
}

static tp_end_kind kind_of(const tp_pairing *p, const tp_meeting *m, int side, int end) {
    const tp_arc *arc = m->arc[side], *next = arc->next[end], *other = m->arc[!side];
    if (!next) return TP_SEAM;
    if (arc->kink[end] >= TP_SHALLOW_VALLEY) return p->is_compliant ? TP_VALLEY : TP_BURIED;
    if (tp_passes_on(p, m, side, end)) return TP_PASSES;
    if (next == p->leans_on) return TP_LEANS;
    if (tp_is_corner(next) && tp_is_sharp(m, !side)) return TP_RIM;
    bool conforms = next->form == other->form && !tp_is_corner(next) && !tp_is_sharp(m, !side) &&
                    (next->form == TP_STRAIGHT ||
                     (!p->is_compliant && tp_is_corner(arc) && !next->base && !other->base && next->form == TP_ROUND &&
                      fabs(next->radius + m->speed[!side] * m->turn[!side]) < TP_HYSTERESIS * p->length));
    if (conforms || (p->is_compliant && tp_lie_flat(next, other))) return TP_LEANS;
    if (p->is_loaded && next->form == TP_STRAIGHT && m->turn[!side] < 0 && !arc->kink[end]) return TP_LEANS;
    if (p->is_compliant && !tp_is_too_tight(arc, m, side) && tp_valley_at(m, side, end).angle > 0) return TP_VALLEY;
    bool has_rival = arc->kink[end] > 0 || next->region != arc->region || tp_flats_part_at(p, m, side, end);
    if (has_rival && tp_convexity_beyond(m, side, end) > 0 && !tp_is_parallel_beyond(p, m, side, end)) return TP_SEAM;
    /* A face and a hollow that is too tight for it lie on each other at both ends, as flats do. */
    bool is_in_hollow = tp_lower(next->least_curvature, other->least_curvature) < 0;
    return p->is_loaded && tp_is_sharp(m, side) && is_in_hollow ? TP_LEANS : TP_TOO_TIGHT;
}

/* How far an arc goes on into the solid past a valley, in its parameter. Carried further, a hollow would come out
 * again. */
static double buried_part(const tp_pairing *p, const tp_meeting *m, int end, const tp_end *e, double longest) {
    int side = e->fence.side;
    const tp_arc *arc = m->arc[side];
    double bend = fabs(arc->end_curvature[end]) + fabs(arc->next[end]->end_curvature[!end]);
    double length = tp_lower(tp_lower(TP_PAST_CONCAVE * p->region[side]->width, longest), e->angle / bend);
    return m->speed[side] > 0 ? tp_lower(length / m->speed[side], e->most_over / 2) : e->most_over / 2;
}

/* Under a low step, the face goes on no further than the step is high: a dent that is deeper is one. */
static double height_of_wall(const tp_arc *wall, int end) {
    return wall && wall->next[end] && tp_is_corner(wall->next[end]) ? wall->length : INFINITY;
}

/* The other side's parameter at its next corner or much sharper arc towards the valley, if it has one that is near. */
static double brim_of(const tp_meeting *m, int side, int end, double angle) {
    const tp_arc *mate = m->arc[!side], *next = mate->next[!end];
    double sign = end ? -1 : 1, speed = m->speed[!side], length = 0, turning = 0;
    for (int i = 0; i < MOST_TO_A_BRIM && speed > 0 && next && next != mate && turning < angle; i++) {
        bool is_sharper = next->turning * speed * m->speed[side] > SHARPER * m->convexity * next->length;
        if (next->least_curvature > 0 && next->turning > angle / SHARPER && is_sharper)
            return mate->range[!end] + sign * length / speed;
        length += next->length;
        turning += next->turning;
        next = next->next[!end];
    }
    return sign * TP_NEVER_REACHED;
}

static void fence_valley(const tp_pairing *p, const tp_meeting *m, int end, tp_end *e) {
    tp_track_fence *f = &e->fence;
    tp_valley valley = tp_valley_at(m, f->side, end);
    double half = tp_lower(e->angle = valley.angle, DEEPEST_VALLEY) / 2;
    tp_xy bisector = m->arc[f->side]->form == TP_STRAIGHT ? tp_xy_at_angle(half) : (tp_xy){1, half};
    f->opening = bisector.y / bisector.x;
    f->hollow = valley.radius;
    f->exponent = p->exponent;
    f->brim = brim_of(m, f->side, end, valley.angle);
    f->slope = -f->opening * m->turn[!f->side] / tp_norm_of_fence(m, f->side, p->length);
    f->ramp = tp_ramp_of_slope(f->opening);
    f->floor = tp_smooth_step((valley.angle - TP_SHARP_VALLEY) / TP_SHARP_VALLEY_RAMP);
    double radius = p->contour[!f->side] ? p->region[!f->side]->width : p->radius;
    f->roundness = radius > 0 ? 1 / radius : 0;
    if (f->floor > 0 && m->turn[!f->side] > 0)
        f->offset = f->cover = e->rate * buried_part(p, m, end, e, height_of_wall(valley.beyond, end));
}

/* Whether the edge of a corner that is nearest to lying on the other side's arc is as flat as that. Else the meeting
 * passes on once they are parallel, and cannot take a wide ramp with it. */
static bool are_flats_at_rim(const tp_pairing *p, const tp_meeting *m, int side) {
    tp_xy edges[2];
    if (!tp_edges_of(p, m, !side, edges)) return true;
    const tp_arc *edge =
        m->arc[!side]->next[fabs(tp_xy_dot(edges[1], m->normal)) < fabs(tp_xy_dot(edges[0], m->normal))];
    return tp_lie_flat(edge, m->arc[side]);
}

static void place_fence(const tp_pairing *p, const tp_meeting *m, int end, tp_end *e) {
    tp_track_fence *f = &e->fence;
    const tp_arc *arc = m->arc[f->side], *next = arc->next[end];
    e->angle = arc->kink[end];
    f->ramp = TP_RAMP_DEPTH;
    if (e->kind == TP_RIM) {
        e->angle = next->turning;
        f->ramp = tp_ramp_of_slope(f->slope = slope_to_rival(p, m, f, next));
        if (p->is_compliant && !are_flats_at_rim(p, m, f->side)) f->ramp = tp_lower(PARTING_RAMP, f->ramp);
    } else if (e->kind == TP_VALLEY) {
        fence_valley(p, m, end, e);
    } else if (e->kind == TP_SEAM && tp_flats_part_at(p, m, f->side, end)) {
        f->ramp = PARTING_RAMP;
    } else if (e->kind == TP_SEAM && !(next && (tp_is_corner(arc) || tp_is_corner(next)))) {
        f->valley = -e->angle / 2;
        f->slope = f->valley * m->turn[!f->side] / tp_norm_of_fence(m, f->side, p->length);
        f->ramp = tp_ramp_of_slope(f->valley);
    } else if (e->kind == TP_BURIED) {
        f->at += f->sign * buried_part(p, m, end, e, INFINITY);
    } else if (e->kind == TP_TOO_TIGHT && p->is_compliant) {
        /* The ramp is out of reach, beyond the end of the pair's window. */
        f->is_tight = true;
        f->ramp = 1;
        f->slope = e->over * tp_scale_of(p, m, f->side) > TP_HYSTERESIS / 2 * p->length ? 2 : -2;
    }
}

void tp_find_ends(const tp_pairing *p, const tp_meeting *m, tp_ends *ends) {
    ends->count = 0;
    ends->is_anothers = ends->is_too_far = false;
    ends->lean = -1;
    for (int i = 0; i < 4 && !ends->is_anothers; i++) {
        int side = i / 2, end = i % 2;
        const tp_arc *arc = m->arc[side];
        if (tp_is_whole(arc)) continue;
        tp_end *e = &ends->of[ends->count++];
        *e = (tp_end){kind_of(p, m, side, end), .fence = {side, .sign = end ? 1 : -1, .at = arc->range[end]}};
        e->over = e->fence.sign * (m->at[side] - arc->range[end]);
        e->most_over = arc->form == TP_SPLINE  ? (arc->spline->limit - e->fence.sign * arc->range[end]) / 2
                       : arc->form == TP_ROUND ? MOST_OVER
                                               : p->length;
        if (arc->base && e->kind != TP_PASSES && e->fence.sign * e->fence.at < 0)
            e->most_over = tp_lower(TO_THE_BASE * fabs(e->fence.at), e->most_over);
        e->rate = fabs(m->convexity) / tp_norm_of_fence(m, side, p->length);
        if (e->kind == TP_PASSES) {
            ends->is_anothers = e->over * tp_scale_of(p, m, side) > TP_HYSTERESIS / 2 * p->length;
        } else if (e->kind == TP_LEANS) {
            e->most_over = tp_lower((p->is_loaded ? MOST_OVER : TP_MOST_LEAN) / fabs(m->turn[side]), e->most_over);
            ends->lean = tp_higher(e->over * fabs(m->turn[side]), ends->lean);
            ends->is_anothers = e->over > 0.99 * e->most_over;
        } else {
            place_fence(p, m, end, e);
            ends->is_too_far |= e->over > 0.99 * e->most_over;
        }
    }
}

bool tp_has_passed_on(const tp_pairing *p, const tp_meeting *m) {
    for (int i = 0; i < 4; i++) {
        int side = i / 2, end = i % 2;
        const tp_arc *arc = m->arc[side];
        double over = (end ? 1 : -1) * (m->at[side] - arc->range[end]);
        if (over > 0 && !tp_is_whole(arc) && over * tp_scale_of(p, m, side) > TP_HYSTERESIS / 2 * p->length &&
            tp_passes_on(p, m, side, end))
            return true;
    }
    return false;
}

/* How far a spline's parameter may go from the meeting in one direction. */
static double newton_reach(const tp_meeting *m, int side, double sign) {
    const tp_arc *arc = m->arc[side];
    double reach = arc->spline->limit - sign * m->at[side], own = m->turn[side] / m->speed[side];
    double weight = fabs(m->speed[!side] + m->gap * m->turn[!side]) * m->speed[side];
    double to_end = sign * (arc->range[sign > 0] - m->at[side]), last = arc->end_curvature[sign > 0];
    if (to_end >= 0 && tp_is_one_spline(arc, sign > 0) && to_end * fabs(last) < NEWTON_TURN &&
        fabs(last - own) * weight < NEWTON_CHANGE * m->convexity)
        return to_end + arc->spline->limit / (1 << MOST_HALVINGS);
    reach = tp_lower(reach, tp_higher(to_end, 0) + arc->spline->limit / 4);
    for (int i = 0; i < MOST_HALVINGS; i++, reach /= 2) {
        tp_spot there = tp_arc_at(arc, m->at[side] + sign * reach);
        if (reach * fabs(there.turn) < NEWTON_TURN &&
            fabs(there.turn / there.speed - own) * weight < NEWTON_CHANGE * m->convexity)
            break;
    }
    return reach;
}

tp_track tp_track_of(const tp_pairing *p, const tp_meeting *m) {
    tp_track track = {{m->arc[0], m->arc[1]},
                      {m->at[0], m->at[1]},
                      {tp_xy_times(-1, tp_xy_turned_back(p->motion.turn, m->normal)), m->normal},
                      .radius = p->radius,
                      .is_of_ball = !p->contour[0]};
    bool has_spline = (m->arc[0]->form | m->arc[1]->form) & TP_SPLINE;
    for (int i = 0; i < 4; i++) {
        int side = i / 2;
        const tp_arc *arc = m->arc[side];
        double sign = i % 2 ? 1 : -1, reach = TP_NEVER_REACHED;
        if (arc->form == TP_SPLINE) reach = newton_reach(m, side, sign);
        if (arc->form == TP_ROUND && (has_spline || !tp_is_whole(arc)))
            reach = has_spline ? NEWTON_TURN : WIDEST_WINDOW;
        if (side == 0 && !p->contour[0]) reach = TP_NEVER_REACHED;
        track.window[side][i % 2] = m->at[side] + sign * reach;
        track.scale[side] = tp_scale_of(p, m, side);
    }
    return track;
}

void tp_limit_window(const tp_pairing *p, tp_track *track, const tp_end *end, double over) {
    const tp_track_fence *f = &end->fence;
    double *limit = &track->window[f->side][f->sign > 0], slack = TP_HYSTERESIS * p->length / track->scale[f->side];
    if (end->over > over + slack / 2) over = 2 * end->over - over;
    *limit = f->sign * tp_lower(f->sign * track->arc[f->side]->range[f->sign > 0] + over + slack, f->sign * *limit);
}

bool tp_is_in_window(const tp_pairing *p, const tp_track *track, tp_meeting *m) {
    *m = tp_meeting_of(track);
    if (!tp_meet(p, m) || tp_room_of_flanks(p, m->arc[0], m->arc[1]) < 0) return false;
    for (int side = 0; side < 2; side++) {
        double at = m->at[side];
        if (tp_is_whole(m->arc[side]) && track->window[side][1] < TP_NEVER_REACHED / 2)
            at = tp_angle_on(m->arc[side],
                             side ? m->normal : tp_xy_times(-1, tp_xy_turned_back(p->motion.turn, m->normal)),
                             track->at[side]);
        double room = tp_lower(at - track->window[side][0], track->window[side][1] - at);
        if (!(room * track->scale[side] + TP_OPEN_SLACK * tp_higher(m->gap, 0) > TP_HYSTERESIS / 4 * p->length))
            return false;
    }
    return true;
}

bool tp_is_same_meeting(const tp_pairing *p, const tp_meeting *a, const tp_meeting *b) {
    /* A corner on a face, and that face's corner under the first one's, are rivals. */
    if ((tp_is_sharp(a, 0) && tp_is_sharp(b, 1)) || (tp_is_sharp(a, 1) && tp_is_sharp(b, 0))) return false;
    int way[2];
    for (int side = 0; side < 2; side++) {
        const tp_arc *own = a->arc[side], *other = b->arc[side];
        int end = own->next[1] == other;
        way[side] = own == other ? 0 : end ? 1 : -1;
        if (way[side] && (own->next[end] != other || own->kink[end] > 0 || tp_flats_part_at(p, a, side, end)))
            return false;
    }
    /* Where two flats end flush, each one's rounded end may lean on the other flat at once. */
    for (int k = 0; k < 2 && p->is_compliant && way[0] * way[1] > 0; k++)
        if (tp_are_flats(a->arc[k], b->arc[!k]) && a->arc[!k]->least_curvature >= 0 && b->arc[k]->least_curvature >= 0)
            return true;
    return tp_xy_distance(a->point[1], b->point[1]) < SAME_PLACE * p->length;
}
