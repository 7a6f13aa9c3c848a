/* The nearest points of two sides that have contours, and whether they overlap. */
#include "geometry/contour/meeting.h"

typedef struct search {
    const tp_pairing *p;
    double distance;
    tp_xy point[2], normal; /* in side 1's frame */
    bool may_cross;
} search;

static void offer(search *s, tp_xy a, tp_xy b, double distance, tp_xy normal) {
    if (distance < s->distance) *s = (search){s->p, tp_higher(distance, 0), {a, b}, normal, s->may_cross};
}

/* From a point of one side to an arc of the other. */
static void offer_point(search *s, int side, tp_xy point, const tp_arc *other) {
    if (tp_distance_from_strip(&other->bound, point) - s->p->radius >= s->distance) return;
    tp_foot foot = tp_foot_on(other, point);
    tp_xy away = tp_xy_minus(point, foot.point), normal = foot.normal;
    bool is_at_end = foot.at == other->range[0] || foot.at == other->range[1];
    if (is_at_end && foot.distance > s->p->contour[1]->tolerance)
        normal = tp_xy_unit(away);
    else if (tp_xy_dot(away, normal) < -s->p->contour[1]->tolerance)
        normal = tp_xy_times(-1, normal);
    if (side)
        offer(s, foot.point, point, foot.distance, tp_xy_times(-1, normal));
    else
        offer(s, tp_xy_plus(point, -s->p->radius, normal), foot.point, foot.distance - s->p->radius, normal);
}

bool tp_is_on_arcs(const tp_meeting *m) {
    for (int k = 0; k < 2; k++)
        if (!tp_is_whole(m->arc[k]) && !(m->at[k] >= m->arc[k]->range[0] && m->at[k] <= m->arc[k]->range[1]))
            return false;
    return true;
}

/* Whether its last end is the first of another arc that is searched. */
static bool is_carried_on(const tp_arc *arc) {
    return arc->next[1] && !tp_is_corner(arc->next[1]) && arc->next[1]->region == arc->region;
}

static void try_pair(tp_strip_walk *walk, const tp_arc *const arc[2], double distance) {
    search *s = walk->context;
    const tp_pairing *p = s->p;
    if (tp_is_corner(arc[1]) || (p->contour[0] && tp_is_corner(arc[0]))) return;
    if (p->contour[0]) {
        tp_arc moved = *arc[0];
        tp_move_arc(&moved, &p->motion);
        tp_meeting m = {.arc = {arc[0], arc[1]}, .at = {tp_middle_of(arc[0]), tp_middle_of(arc[1])}};
        bool is_met = tp_meet(p, &m) && tp_is_on_arcs(&m);
        if (is_met && (m.gap >= 0 || tp_is_overlap(p, &m))) offer(s, m.point[0], m.point[1], m.gap, m.normal);
        for (int i = 0; i < 4; i++)
            if (i % 2 == 0 || !is_carried_on(arc[i / 2]))
                offer_point(s, i / 2, (i / 2 ? arc[1] : &moved)->end[i % 2], i / 2 ? &moved : arc[1]);
        bool are_parted = is_met && m.gap >= 0 && arc[0]->least_curvature >= 0 && arc[1]->least_curvature >= 0;
        s->may_cross |= distance <= 0 && !are_parted;
    } else {
        offer_point(s, 0, p->motion.shift, arc[1]);
    }
    walk->reach = s->distance > 0 ? s->distance : -INFINITY;
}

static void try_crossing(tp_strip_walk *walk, const tp_arc *const arc[2], double distance) {
    (void)distance;
    search *s = walk->context;
    if (tp_is_corner(arc[0]) || tp_is_corner(arc[1])) return;
    tp_arc moved = *arc[0];
    tp_move_arc(&moved, &s->p->motion);
    double at[TP_MOST_CROSSINGS][2];
    if (!tp_cross_arcs((const tp_arc *[]){&moved, arc[1]}, s->p->contour[1]->tolerance, at)) return;
    s->distance = 0;
    walk->reach = -INFINITY;
}

/* In one side's region, of a point in side 1's frame. */
static double height_in(const tp_pairing *p, int side, tp_xy point) {
    const tp_contour *contour = p->contour[side];
    if (side == 0) point = tp_xy_moved_back(&p->motion, point);
    double height = tp_height_over(contour, &p->region[side]->strips, point, NULL);
    return height < 0 && contour->n_regions > 1 ? tp_height_over(contour, &contour->strips, point, NULL) : height;
}

tp_witness tp_witness_at(const tp_pairing *p, const tp_xy point[2], double distance, tp_xy normal) {
    tp_xy own = tp_xy_moved_back(&p->motion, point[0]);
    return (tp_witness){distance, {{{own.x, own.y}}, {{point[1].x, point[1].y}}}, {{normal.x, normal.y}}};
}

tp_witness tp_nearest_on_contours(const tp_pairing *p) {
    search s = {p, .distance = INFINITY};
    tp_walk_strips(
        &(tp_strip_walk){{&p->region[0]->strips, &p->region[1]->strips}, p->motion, INFINITY, try_pair, .context = &s});
    if (s.distance == INFINITY)
        return (tp_witness){.distance = p->contour[1]->count || !p->contour[1]->is_endless ? INFINITY : 0};
    if (s.distance > p->contour[1]->tolerance &&
        (height_in(p, 1, s.point[0]) < 0 || (p->contour[0] && height_in(p, 0, s.point[1]) < 0)))
        s.distance = 0;
    if (s.may_cross && s.distance > p->contour[1]->tolerance)
        tp_walk_strips(&(tp_strip_walk){
            {&p->region[0]->strips, &p->region[1]->strips}, p->motion, 0, try_crossing, .context = &s});
    return tp_witness_at(p, s.point, s.distance, s.normal);
}

typedef struct sounding {
    const tp_pairing *p;
    double depth;
    bool is_sunk;
} sounding;

static void sound_at(sounding *s, int side, tp_xy point) {
    s->is_sunk = s->is_sunk || height_in(s->p, !side, point) < -s->depth;
}

/* A thin part can go right through another, with no end or middle of an arc in it. Beside a crossing, it is. */
static void sound_crossings(tp_strip_walk *walk, const tp_arc *const arc[2], double distance) {
    (void)distance;
    sounding *s = walk->context;
    if (tp_is_corner(arc[0]) || tp_is_corner(arc[1])) return;
    tp_arc moved = *arc[0];
    tp_move_arc(&moved, &s->p->motion);
    double at[TP_MOST_CROSSINGS][2];
    for (int i = tp_cross_arcs((const tp_arc *[]){&moved, arc[1]}, s->p->contour[1]->tolerance, at); i--;)
        for (int way = -1; way < 2; way += 2) {
            double step = 4 * s->depth * (moved.range[1] - moved.range[0]) / moved.length;
            sound_at(s, 0, tp_arc_at(&moved, tp_held_to(at[i][0] + way * step, moved.range[0], moved.range[1])).point);
        }
}

bool tp_are_contours_sunk(const tp_pairing *p, double depth) {
    if (!p->contour[0]) return height_in(p, 1, p->motion.shift) < (p->radius > 0 ? 0 : -depth);
    sounding s = {p, depth, false};
    const tp_xy centre[2] = {tp_xy_moved(&p->motion, p->region[0]->centre), p->region[1]->centre};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < p->region[side]->strips.count && p->contour[side]->size < INFINITY; i++) {
            const tp_arc *arc = p->region[side]->strips.arcs[i];
            tp_xy point = side ? arc->end[0] : tp_xy_moved(&p->motion, arc->end[0]);
            if (tp_xy_distance(point, centre[!side]) < p->region[!side]->radius) sound_at(&s, side, point);
        }
    tp_walk_strips(
        &(tp_strip_walk){{&p->region[0]->strips, &p->region[1]->strips}, p->motion, 0, sound_crossings, .context = &s});
    return s.is_sunk;
}
