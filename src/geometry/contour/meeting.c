#include "geometry/contour/meeting.h"

/* Newton's method ends at a step of this share of a spline's limit, or at a residual of the second of the length. */
static const double LAST_STEP = 1e-7, NO_RESIDUAL = 1e-14;
enum { MOST_ITERATIONS = 40, MOST_HOPS = 1024 };
/* Curvatures that differ by less than this over the pair's length conform. */
static const double CONFORMING = 1e-9;
/* In a hollow that is too tight for the other side, the skin is at least this share of the pair's length. */
static const double LEAST_SKIN = 2e-3;
/* A point that is this share of the depth from a solid counts as in it. */
static const double ON_SURFACE = 0.01;
/* An arc fits a hollow up to this share of its radius too large, as drawings round their numbers. */
static const double FITS = 1e-4;
/* A hollow that turns further than this is no valley: its flanks could not hold what is forced into it [rad]. */
static const double WIDEST_HOLLOW = 1.75;
/* Flats face each other from this cosine on, or angle [rad], which is well beyond the lean at which both have a point.
 */
static const double FACING = 0.9, FACING_TURN = 0.45;
enum { MOST_TO_A_FLAT = 8 };
/* No meeting acts further than this beyond the normals of its arcs [rad]. */
static const double MOST_TWIST = 0.3;

static const tp_arc ball = {TP_ROUND, .normal = {1, 0}, .sense = 1, .least_curvature = INFINITY,
                            .next = {&ball, &ball}};
static const tp_arc *const balls[] = {&ball};

void tp_pair_sides(tp_pairing *p, const tp_side side[2], const tp_motion *a_to_b) {
    tp_triple origin = side[0].solid ? a_to_b->shift : tp_moved(a_to_b, side[0].centre);
    p->motion = (tp_xy_motion){{a_to_b->row[0].at[0], a_to_b->row[1].at[0]}, {origin.at[0], origin.at[1]}};
    p->radius = side[0].solid ? 0 : side[0].radius;
    p->is_compliant = p->is_loaded = false;
    p->slight_kink = p->exponent = 0;
    p->leans_on = NULL;
    p->ball_strip = (tp_strip_node){.axis = {1, 0}, .radius = p->radius};
    p->ball = (tp_contour_region){{1, balls, &p->ball_strip}, .radius = p->radius, .width = 2 * p->radius};
    for (int k = 0; k < 2; k++) {
        p->contour[k] = side[k].solid ? tp_contour_of(side[k].solid) : NULL;
        p->region[k] = p->contour[k] ? tp_region_of_contour(p->contour[k], side[k].region) : &p->ball;
    }
    double size = p->contour[1] ? p->contour[1]->size : 0;
    p->length = p->contour[0] ? tp_lower(p->contour[0]->size, size) : tp_higher(p->radius, size);
}

/* A side's arc, in side 1's frame. */
typedef struct placed {
    const tp_arc *arc;
    tp_xy origin, normal;
    double radius, out; /* `out` times the meeting's normal is its own */
} placed;

static placed place(const tp_pairing *p, const tp_arc *arc, int side) {
    if (side) return (placed){arc, arc->origin, arc->normal, arc->radius, 1};
    return (placed){arc, tp_xy_moved(&p->motion, arc->origin), tp_xy_turned(p->motion.turn, arc->normal),
                    arc->radius + p->radius, -1};
}

/* Puts a round side where it has the meeting's normal, and a straight one under the other side's point. */
static void place_point(const tp_pairing *p, tp_meeting *m, const placed *own, int k, bool needs_angle) {
    const tp_arc *arc = own->arc;
    if (arc->form == TP_STRAIGHT) {
        m->at[k] = tp_xy_cross(own->normal, tp_xy_minus(m->point[!k], own->origin));
        m->point[k] = tp_xy_plus(own->origin, m->at[k], tp_xy_left(own->normal));
        m->speed[k] = 1;
        m->turn[k] = 0;
        return;
    }
    tp_xy normal = tp_xy_times(own->out, m->normal);
    if (arc->base || (needs_angle && !tp_is_whole(arc)))
        m->at[k] = tp_angle_on(arc, k ? normal : tp_xy_turned_back(p->motion.turn, normal), m->at[k]);
    double radius = own->radius + arc->base * arc->sense * m->at[k];
    m->point[k] = tp_xy_plus(tp_xy_plus(own->origin, radius, normal), arc->base, tp_xy_left(normal));
    m->speed[k] = arc->sense * radius;
    m->turn[k] = arc->sense;
}

static void measure(tp_meeting *m) {
    m->gap = tp_xy_dot(tp_xy_minus(m->point[0], m->point[1]), m->normal);
    m->convexity = m->speed[0] * m->turn[1] + m->speed[1] * m->turn[0] + m->gap * m->turn[0] * m->turn[1];
}

/* The line of action touches both base circles. Circles that share a centre meet anywhere. */
static bool meet_rounds(const tp_pairing *p, tp_meeting *m, const placed own[2]) {
    tp_xy apart = tp_xy_minus(own[0].origin, own[1].origin);
    double base = m->arc[0]->base + m->arc[1]->base, squared = tp_xy_dot(apart, apart);
    if (squared < base * base || m->arc[0]->sense + m->arc[1]->sense < 0) return false;
    double along = m->arc[0]->sense * m->arc[1]->sense * sqrt(squared - base * base);
    m->normal = squared > 0 ? tp_xy_times(1 / squared, tp_xy_plus(tp_xy_times(along, apart), -base, tp_xy_left(apart)))
                            : own[1].normal;
    for (int k = 0; k < 2; k++) place_point(p, m, &own[k], k, true);
    measure(m);
    m->convexity = fabs(along);
    return !(tp_is_sharp(m, 0) && tp_is_sharp(m, 1));
}

static bool meet_flat(const tp_pairing *p, tp_meeting *m, const placed own[2], int flat) {
    m->normal = tp_xy_times(own[flat].out, own[flat].normal);
    place_point(p, m, &own[!flat], !flat, true);
    place_point(p, m, &own[flat], flat, true);
    measure(m);
    return m->convexity > 0;
}

/* Gives the sine of the angle from side 1's normal to the opposite of side 0's. A side that is no spline follows the
 * other. */
static double place_splines(const tp_pairing *p, tp_meeting *m, const placed own[2], bool needs_angle) {
    tp_xy normal[2];
    for (int k = 0; k < 2; k++) {
        normal[k] = tp_xy_times(own[k].out, own[k].normal);
        if (m->arc[k]->form != TP_SPLINE) continue;
        tp_spot spot = tp_arc_at(m->arc[k], m->at[k]);
        m->point[k] = k ? spot.point : tp_xy_moved(&p->motion, spot.point);
        m->normal = normal[k] = k ? spot.normal : tp_xy_times(-1, tp_xy_turned(p->motion.turn, spot.normal));
        m->speed[k] = spot.speed;
        m->turn[k] = spot.turn;
    }
    for (int k = 0; k < 2; k++) {
        if (m->arc[k]->form == TP_ROUND) normal[k] = m->normal;
        if (m->arc[k]->form != TP_SPLINE) place_point(p, m, &own[k], k, needs_angle);
    }
    measure(m);
    return tp_xy_dot(normal[0], normal[1]) > 0 ? tp_xy_cross(normal[1], normal[0]) : NAN;
}

/* Brings a ball's meeting close to where it is, by Newton's steps that need no normal. */
static void approach_ball(tp_meeting *m, tp_xy centre) {
    const tp_arc *arc = m->arc[1];
    const double *terms = arc->spline->terms, limit = arc->spline->limit;
    tp_xy from = tp_xy_turned_back(arc->normal, tp_xy_minus(centre, arc->origin));
    for (int n = 0; n < MOST_ITERATIONS; n++) {
        double w = m->at[1], f = 0, slope = 0, half_bend = 0;
        for (int i = TP_SPLINE_TERMS; i--;) {
            half_bend = half_bend * w + slope;
            slope = slope * w + f;
            f = f * w + terms[i];
        }
        double rate = 1 + slope * slope + 2 * half_bend * (from.x + f),
               step = (from.y - w - slope * (from.x + f)) / rate;
        if (!(rate > 0 && fabs(w + step) < limit)) return;
        m->at[1] = w + step;
        if (fabs(step) < LAST_STEP * limit) return;
    }
}

static bool meet_splines(const tp_pairing *p, tp_meeting *m, const placed own[2]) {
    if (m->arc[0] == &ball) approach_ball(m, own[0].origin);
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        double twist = place_splines(p, m, own, false), largest = 0;
        double slip = tp_xy_cross(m->normal, tp_xy_minus(m->point[0], m->point[1]));
        if (isnan(twist + slip)) return false;
        if (fabs(slip) + p->length * fabs(twist) <= NO_RESIDUAL * p->length) {
            if (m->arc[0] == &ball) return m->convexity > -CONFORMING / p->length;
            break;
        }
        double step[2] = {m->turn[1] * slip - (m->speed[1] + m->gap * m->turn[1]) * twist,
                          m->turn[0] * slip + m->speed[0] * twist};
        for (int k = 0; k < 2; k++) {
            if (m->arc[k]->form != TP_SPLINE) continue;
            double limit = m->arc[k]->spline->limit, before = m->at[k];
            m->at[k] = tp_held_to(before + step[k] / fabs(m->convexity), -limit, limit);
            if (fabs(before) == limit && m->at[k] == before) return false;
            largest = tp_higher(fabs(m->at[k] - before) / limit, largest);
        }
        if (largest < LAST_STEP) break;
        if (i + 1 == MOST_ITERATIONS) return false;
    }
    /* A spline may have no curvature at a point, as a superellipse has none. */
    return !isnan(place_splines(p, m, own, true)) && m->convexity > -CONFORMING / p->length;
}

bool tp_meet(const tp_pairing *p, tp_meeting *m) {
    const placed own[2] = {place(p, m->arc[0], 0), place(p, m->arc[1], 1)};
    unsigned forms = m->arc[0]->form | m->arc[1]->form;
    if (forms & TP_SPLINE) return meet_splines(p, m, own);
    if (forms == TP_ROUND) return meet_rounds(p, m, own);
    return forms != TP_STRAIGHT && meet_flat(p, m, own, m->arc[1]->form == TP_STRAIGHT);
}

double tp_convexity_beyond(const tp_meeting *m, int side, int end) {
    const tp_arc *next = m->arc[side]->next[end];
    double own = tp_is_corner(next) ? INFINITY : next->end_curvature[!end];
    double other = m->speed[!side] > 0 ? m->turn[!side] / m->speed[!side] : m->turn[!side] * INFINITY;
    if (isinf(own) && isinf(other)) return -INFINITY;
    if (isinf(own) || isinf(other)) /* the gap alone decides, against the radius of a hollow or a small arc */
        return (isinf(own) ? own : other) * (1 + m->gap * (isinf(own) ? other : own));
    return own + other + m->gap * own * other;
}

bool tp_flanks_conform(const tp_arc *a, const tp_arc *b) {
    return a->sense * b->sense < 0 && fabs(a->base + b->base) < FITS * fabs(a->base);
}

double tp_room_of_flanks(const tp_pairing *p, const tp_arc *a, const tp_arc *b) {
    if (!(a->base * b->base < 0 && a->sense * b->sense < 0 && p->is_compliant)) return INFINITY;
    return tp_xy_distance(tp_xy_moved(&p->motion, a->origin), b->origin) -
           fabs(a->base + b->base) * (1 + TP_PARALLEL_FLANKS * TP_PARALLEL_FLANKS / 2);
}

bool tp_is_too_tight(const tp_arc *arc, const tp_meeting *m, int side) {
    return arc->sense < 0 && !arc->base && arc->turning <= WIDEST_HOLLOW &&
           m->speed[!side] > -(1 + FITS) * arc->radius * m->turn[!side];
}

tp_valley tp_valley_at(const tp_meeting *m, int side, int end) {
    const tp_arc *arc = m->arc[side];
    const tp_valley kink = {arc->kink[end], 0, arc->next[end]};
    tp_valley whole = kink;
    double length = 0;
    for (; whole.beyond && tp_is_too_tight(whole.beyond, m, side); whole.beyond = whole.beyond->next[end]) {
        whole.angle += whole.beyond->turning + whole.beyond->kink[end];
        length += whole.beyond->length;
        if (whole.angle > WIDEST_HOLLOW) return kink;
    }
    if (length > 0) whole.radius = length / whole.angle;
    return whole;
}

/* The flat that an arc runs into past one end, at once or by convex arcs that turn too little to face away from it. */
static const tp_arc *flat_beyond(const tp_arc *arc, int end) {
    double turning = 0;
    for (int i = 0; i < MOST_TO_A_FLAT && turning < FACING_TURN; i++) {
        if (arc->kink[end] > 0 || !(arc = arc->next[end])) break;
        if (tp_may_be_flat(arc)) return arc;
        if (arc->least_curvature < 0) break;
        turning += arc->turning;
    }
    return NULL;
}

bool tp_flats_part_at(const tp_pairing *p, const tp_meeting *m, int side, int end) {
    const tp_arc *own = m->arc[side], *next = own->next[end], *mate = m->arc[!side];
    bool is_flat = tp_may_be_flat(own);
    if (!p->is_compliant || !next || is_flat == tp_may_be_flat(next) || tp_may_be_flat(mate)) return false;
    const tp_arc *flat = is_flat ? own : next, *other = flat_beyond(mate, end ^ is_flat);
    if (!other || !tp_are_flats(flat, other)) return false;
    tp_xy normal[2];
    normal[side] = flat->end_normal[is_flat ? end : !end];
    normal[!side] = other->end_normal[!(end ^ is_flat)];
    return mate->least_curvature >= 0 && (is_flat ? next : own)->least_curvature >= 0 &&
           tp_xy_dot(tp_xy_turned(p->motion.turn, normal[0]), normal[1]) < -FACING;
}

bool tp_passes_on(const tp_pairing *p, const tp_meeting *m, int side, int end) {
    const tp_arc *arc = m->arc[side], *next = arc->next[end];
    if (tp_is_one_spline(arc, end)) return true;
    if (!next || arc->kink[end] > p->slight_kink || next->region != arc->region || next == p->leans_on) return false;
    if (tp_is_parallel_beyond(p, m, side, end)) return false;
    if (p->is_compliant && tp_flanks_conform(next, m->arc[!side])) return false;
    if (p->is_compliant && next->sense < 0 && !tp_is_too_tight(arc, m, side) &&
        tp_valley_at(m, side, end).angle > p->slight_kink)
        return false;
    if ((tp_may_be_flat(arc) || tp_may_be_flat(next)) && tp_flats_part_at(p, m, side, end)) return false;
    return tp_convexity_beyond(m, side, end) > CONFORMING / p->length;
}

double tp_scale_of(const tp_pairing *p, const tp_meeting *m, int side) {
    return m->arc[side]->form == TP_ROUND ? tp_higher(p->length, m->speed[side]) : 1;
}

/* Along the convex pieces of a curve, the normals at their ends tell which one a ball is over, with nothing to solve.
 */
static void track_ball(const tp_pairing *p, tp_meeting *m) {
    for (int end = 0; end < 2; end++)
        for (int hop = 0; hop < MOST_HOPS && tp_is_one_spline(m->arc[1], end); hop++) {
            const tp_arc *arc = m->arc[1], *next = arc->next[end];
            tp_xy from = tp_xy_turned_back(arc->end_normal[end], tp_xy_minus(p->motion.shift, arc->end[end]));
            double along = from.y / (1 + arc->end_curvature[end] * from.x);
            if (!(arc->least_curvature > 0 && from.x > 0 && (end ? along : -along) > TP_HYSTERESIS * p->length)) break;
            m->arc[1] = next;
            m->at[1] = next->range[!end];
            if (next->least_curvature > 0) m->at[1] = tp_held_to(m->at[1] + along, next->range[0], next->range[1]);
        }
}

bool tp_follow_meeting(const tp_pairing *p, tp_meeting *m) {
    if (m->arc[0] == &ball) track_ball(p, m);
    const tp_arc *left[2] = {0};
    for (int hop = 0; hop < MOST_HOPS; hop++) {
        const double before[2] = {m->at[0], m->at[1]};
        bool is_met = tp_meet(p, m);
        if (!is_met && !((m->arc[0]->form | m->arc[1]->form) & TP_SPLINE)) return false;
        int side = -1, end = 0;
        double most = TP_HYSTERESIS / 2 * p->length;
        for (int i = 0; i < 4; i++) {
            int k = i / 2, e = i % 2;
            const tp_arc *arc = m->arc[k];
            double over = (e ? 1 : -1) * (m->at[k] - arc->range[e]) * tp_scale_of(p, m, k);
            /* Rounding can leave a sliver that each of two arcs gives to the other. */
            if (tp_is_whole(arc) || !(over > most) || arc->next[e] == left[k] || !tp_passes_on(p, m, k, e)) continue;
            side = k, end = e, most = over;
        }
        if (side < 0) return is_met;
        if (!is_met) m->at[!side] = before[!side];
        left[!side] = NULL;
        left[side] = m->arc[side];
        m->arc[side] = m->arc[side]->next[end];
        m->at[side] = m->arc[side]->range[!end];
    }
    return false;
}

bool tp_is_overlap(const tp_pairing *p, const tp_meeting *m) {
    tp_xy middle = tp_xy_middle(m->point[0], m->point[1]);
    const tp_contour *a = p->contour[0], *b = p->contour[1];
    double near = -ON_SURFACE * m->gap;
    if (!(tp_height_over(b, &b->strips, middle, NULL) <= near)) return false;
    if (a) return tp_height_over(a, &a->strips, tp_xy_moved_back(&p->motion, middle), NULL) <= near;
    return p->radius > 0 ? -m->gap < 2 * p->radius : tp_height_over(b, &b->strips, m->point[0], NULL) <= m->gap + near;
}

/* A meeting that arises in the midst of a hollow does so at a gap of the difference of the radii. One of two round arcs
 * can only come in over an end. */
static void mind_hollow(tp_survey *s, const tp_arc *const arc[2], int hollow, double distance) {
    double other = arc[!hollow] == &ball ? s->pairing->radius : 1 / tp_higher(arc[!hollow]->least_curvature, 0);
    double play = -1 / arc[hollow]->least_curvature - other;
    s->skin = tp_lower(tp_higher(tp_higher(play, distance), LEAST_SKIN * s->pairing->length), s->skin);
}

/* Whether two arcs lie within smooth curves, and face each other nowhere. Any meeting of theirs is then another's. */
static bool face_elsewhere(const tp_pairing *p, const tp_arc *const arc[2]) {
    for (int i = 0; i < 4; i++)
        if (!tp_is_one_spline(arc[i / 2], i % 2)) return false;
    tp_xy twist = tp_xy_plus(tp_xy_turned(p->motion.turn, arc[0]->normal), 1, arc[1]->normal);
    return tp_xy_length(twist) > arc[0]->turning + arc[1]->turning + CONFORMING;
}

static void survey_pair(tp_strip_walk *walk, const tp_arc *const arc[2], double distance) {
    tp_survey *s = walk->context;
    unsigned forms = arc[0]->form | arc[1]->form;
    bool are_corners = tp_is_corner(arc[0]) && tp_is_corner(arc[1]) && !s->pairing->radius, is_hollow = false;
    s->is_any_near = true;
    bool are_flats = forms == TP_STRAIGHT || (s->pairing->is_compliant && tp_lie_flat(arc[0], arc[1]));
    s->feels_turns |= are_flats || are_corners;
    if (are_flats || are_corners) return;
    double room = tp_room_of_flanks(s->pairing, arc[0], arc[1]);
    if (room < 0) {
        s->skin = tp_lower(tp_higher(tp_higher(-room, distance), LEAST_SKIN * s->pairing->length), s->skin);
        return;
    }
    for (int k = 0; k < 2 && forms & TP_SPLINE; k++) {
        if (!(arc[k]->least_curvature < 0)) continue;
        mind_hollow(s, arc, k, distance);
        is_hollow = true;
    }
    if (face_elsewhere(s->pairing, arc)) return;
    /* Beside a hollow, the gap may be least near either end. */
    for (int start = 0; start < (is_hollow ? 3 : 1); start++) {
        tp_meeting m = {.arc = {arc[0], arc[1]}, .gap = NAN};
        for (int k = 0; k < 2; k++)
            m.at[k] = start && arc[k]->form == TP_SPLINE ? arc[k]->range[(start + k) % 2] : tp_middle_of(arc[k]);
        bool is_met = tp_meet(s->pairing, &m);
        if (!isnan(m.gap)) s->visit(s, &m, is_met, distance);
        if (s->margin > 0) walk->reach = tp_lower(s->skin + s->margin, walk->reach);
        if (is_met && m.at[0] >= arc[0]->range[0] && m.at[0] <= arc[0]->range[1] && m.at[1] >= arc[1]->range[0] &&
            m.at[1] <= arc[1]->range[1])
            return;
    }
}

void tp_survey_meetings(tp_survey *s) {
    const tp_pairing *p = s->pairing;
    tp_strip_walk walk = {
        {&p->region[0]->strips, &p->region[1]->strips}, p->motion, s->reach, survey_pair, .context = s};
    if (s->margin > 0 && p->contour[0]) walk.most_twist = TP_SURVEYED_TURN + MOST_TWIST;
    tp_walk_strips(&walk);
    s->has_passed_over = walk.has_passed_over;
    s->is_any_near |= walk.has_passed_over;
}

/* That is the lens in which the circles about the sides overlap, or else the smaller circle. */
void tp_aim_at_meetings(const tp_pairing *p, double skin, tp_triple *probe, double *arm) {
    if (!p->contour[0]) return;
    const tp_xy centre[2] = {p->region[0]->centre, tp_xy_moved_back(&p->motion, p->region[1]->centre)};
    double a = p->region[0]->radius, b = p->region[1]->radius + skin, apart = tp_xy_distance(centre[0], centre[1]);
    tp_xy at = centre[b < a];
    *arm = tp_lower(a, b);
    if (apart * apart > fabs(a * a - b * b) && apart < a + b) {
        double along = (apart * apart + a * a - b * b) / (2 * apart);
        at = tp_xy_plus(centre[0], along / apart, tp_xy_minus(centre[1], centre[0]));
        *arm = tp_higher(sqrt(tp_higher(a * a - along * along, 0)), skin);
    }
    *probe = (tp_triple){{at.x, at.y, 0}};
}
