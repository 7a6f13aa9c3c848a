#include "geometry/contour/arc.h"

#include "expr/scalar.h"

/* A spline's curvature is taken at so many places, and may be this many times as great between them. */
enum { SPLINE_SAMPLES = 5 };
static const double BETWEEN_SAMPLES = 1.25;
/* An arc strays from its chord by at most this times its length and its turning: a circle by 1/8, an involute less. */
static const double SAG = 0.125;
/* Newton's method for a foot ends at a step of this share of the arc, whose square is then the error. */
static const double LAST_STEP = 1e-6;
enum { FOOT_ITERATIONS = 6 };

tp_xy tp_xy_at_angle(double angle) {
    return angle == 0 ? (tp_xy){1, 0} : (tp_xy){tp_scalar_cos(angle), tp_scalar_sin(angle)};
}

double tp_xy_angle(tp_xy a, tp_xy b) { return tp_scalar_atan2(tp_xy_cross(a, b), tp_xy_dot(a, b)); }

static tp_spot round_spot(const tp_arc *arc, double w, tp_xy normal) {
    double radius = arc->radius + arc->base * arc->sense * w;
    return (tp_spot){tp_xy_plus(tp_xy_plus(arc->origin, radius, normal), arc->base, tp_xy_left(normal)), normal,
                     arc->sense * radius, arc->sense};
}

tp_spot tp_arc_at(const tp_arc *arc, double w) {
    if (arc->form == TP_ROUND) return round_spot(arc, w, tp_xy_turned(tp_xy_at_angle(arc->sense * w), arc->normal));
    tp_xy along = tp_xy_left(arc->normal), on_chord = tp_xy_plus(arc->origin, w, along);
    if (arc->form == TP_STRAIGHT) return (tp_spot){on_chord, arc->normal, 1, 0};
    double f = 0, slope = 0, half_bend = 0;
    for (int i = TP_SPLINE_TERMS; i--;) {
        half_bend = half_bend * w + slope;
        slope = slope * w + f;
        f = f * w + arc->spline->terms[i];
    }
    double speed = sqrt(1 + slope * slope), inverse = 1 / speed;
    return (tp_spot){tp_xy_plus(on_chord, -f, arc->normal), tp_xy_times(inverse, tp_xy_plus(arc->normal, slope, along)),
                     speed, 2 * half_bend * inverse * inverse};
}

double tp_angle_on(const tp_arc *arc, tp_xy normal, double near) {
    double w = arc->sense * tp_xy_angle(arc->normal, normal);
    return fabs(w - near) <= M_PI ? w : w + 2 * M_PI * floor((near - w) / (2 * M_PI) + 0.5);
}

static double curvature_of(const tp_spot *spot) {
    return spot->speed > 0 ? spot->turn / spot->speed : spot->turn * INFINITY;
}

void tp_measure_arc(tp_arc *arc) {
    int count = arc->form == TP_SPLINE ? SPLINE_SAMPLES : 2;
    double span = arc->range[1] - arc->range[0], speed = 0, turn = 0;
    arc->least_curvature = INFINITY;
    for (int i = 0; i < count; i++) {
        int end = i == count - 1;
        tp_spot spot = tp_arc_at(arc, end ? arc->range[1] : arc->range[0] + span * i / (count - 1));
        speed += spot.speed / (i && !end ? 1 : 2);
        turn = tp_higher(fabs(spot.turn), turn);
        arc->least_curvature = tp_lower(curvature_of(&spot), arc->least_curvature);
        if (i && !end) continue;
        arc->end[end] = spot.point;
        arc->end_normal[end] = spot.normal;
        arc->end_curvature[end] = curvature_of(&spot);
    }
    arc->length = span * speed / (count - 1);
    arc->turning = span * turn * (arc->form == TP_SPLINE ? BETWEEN_SAMPLES : 1);
    arc->bound = (tp_strip){{arc->end[0], arc->end[1]}, SAG * arc->length * arc->turning};
    if (arc->form == TP_ROUND && !arc->base && arc->turning > M_PI)
        arc->bound = (tp_strip){{arc->origin, arc->origin}, fabs(arc->radius)};
}

static tp_arc measured(tp_arc arc) {
    tp_measure_arc(&arc);
    return arc;
}

tp_arc tp_straight_arc(tp_xy from, tp_xy to) {
    return measured((tp_arc){TP_STRAIGHT, .origin = from, .normal = tp_xy_right(tp_xy_unit(tp_xy_minus(to, from))),
                             .range = {0, tp_xy_distance(from, to)}});
}

tp_arc tp_circular_arc(tp_xy from, tp_xy to, double turning) {
    tp_xy normal = tp_xy_right(tp_xy_unit(tp_xy_minus(to, from))), half = tp_xy_at_angle(turning / 2);
    double radius = tp_xy_distance(from, to) / (2 * half.y);
    return measured((tp_arc){TP_ROUND, .origin = tp_xy_plus(tp_xy_middle(from, to), -radius * half.x, normal),
                             .normal = normal, .range = {-fabs(turning) / 2, fabs(turning) / 2}, .radius = radius,
                             .sense = turning > 0 ? 1 : -1});
}

tp_arc tp_whole_circle(double radius) {
    return measured((tp_arc){TP_ROUND, .ends_loop = true, .normal = {1, 0}, .range = {-M_PI, M_PI}, .radius = radius,
                             .sense = radius > 0 ? 1 : -1});
}

void tp_move_arc(tp_arc *arc, const tp_xy_motion *motion) {
    arc->origin = tp_xy_moved(motion, arc->origin);
    arc->normal = tp_xy_turned(motion->turn, arc->normal);
    for (int end = 0; end < 2; end++) {
        arc->end[end] = tp_xy_moved(motion, arc->end[end]);
        arc->end_normal[end] = tp_xy_turned(motion->turn, arc->end_normal[end]);
        arc->bound.end[end] = tp_xy_moved(motion, arc->bound.end[end]);
    }
}

double tp_swept_area(const tp_arc *arc, tp_xy about) {
    double area = tp_xy_cross(tp_xy_minus(arc->end[0], about), tp_xy_minus(arc->end[1], arc->end[0]));
    if (arc->form == TP_STRAIGHT) return area;
    if (arc->form == TP_ROUND && !arc->base)
        return area + arc->sense * arc->radius * arc->radius * (arc->turning - tp_scalar_sin(arc->turning));
    tp_xy middle = tp_arc_at(arc, tp_middle_of(arc)).point;
    return area + 4.0 / 3 * tp_xy_cross(tp_xy_minus(middle, arc->end[0]), tp_xy_minus(arc->end[1], middle));
}

void tp_reverse_arc(tp_arc *arc, tp_polynomial_arc *room) {
    *arc = (tp_arc){arc->form,
                    arc->region,
                    .origin = arc->origin,
                    .normal = tp_xy_times(-1, arc->normal),
                    .range = {-arc->range[1], -arc->range[0]},
                    .radius = -arc->radius,
                    .base = -arc->base,
                    .sense = -arc->sense,
                    .spline = arc->spline};
    if (arc->form == TP_SPLINE) {
        room->limit = arc->spline->limit;
        for (int i = 0; i < TP_SPLINE_TERMS; i++)
            room->terms[i] = i % 2 ? arc->spline->terms[i] : -arc->spline->terms[i];
        arc->spline = room;
    }
    tp_measure_arc(arc);
}

/* The spot under p, of the arc carried on past its ends. For a spline, "under" is along its own normal N. */
static tp_spot spot_under(const tp_arc *arc, tp_xy p, double *at) {
    tp_xy from = tp_xy_minus(p, arc->origin);
    if (arc->form != TP_ROUND) {
        *at = tp_xy_cross(arc->normal, from);
        return tp_arc_at(arc, arc->form == TP_SPLINE ? tp_held_to(*at, arc->range[0], arc->range[1]) : *at);
    }
    double along = arc->sense * sqrt(tp_higher(tp_xy_dot(from, from) - arc->base * arc->base, 0));
    tp_xy normal = tp_xy_plus(tp_xy_times(along, from), -arc->base, tp_xy_left(from));
    normal = tp_xy_dot(normal, normal) > 0 ? tp_xy_unit(normal) : arc->normal;
    *at = tp_angle_on(arc, normal, tp_middle_of(arc));
    return round_spot(arc, *at, normal);
}

tp_foot tp_foot_on(const tp_arc *arc, tp_xy p) {
    double at;
    tp_spot spot = spot_under(arc, p, &at);
    for (int i = 0; arc->form == TP_SPLINE && i < FOOT_ITERATIONS; i++) {
        tp_xy from = tp_xy_minus(p, spot.point);
        double rate = tp_higher(spot.speed + spot.turn * tp_xy_dot(from, spot.normal), spot.speed / 16);
        double before = tp_held_to(at, arc->range[0], arc->range[1]);
        at = before + tp_xy_cross(spot.normal, from) / rate;
        spot = tp_arc_at(arc, at = tp_held_to(at, arc->range[0], arc->range[1]));
        if (fabs(at - before) <= LAST_STEP * arc->length) break;
    }
    bool is_within = at > arc->range[0] && at < arc->range[1];
    tp_foot foot = {at, is_within ? tp_xy_distance(p, spot.point) : INFINITY, spot.point, spot.normal};
    /* Rounding must not give to an end what is beside it. */
    for (int end = 0; end < 2; end++)
        if (tp_xy_distance(p, arc->end[end]) < foot.distance * (1 - 1e-12))
            foot = (tp_foot){arc->range[end], tp_xy_distance(p, arc->end[end]), arc->end[end], arc->end_normal[end]};
    return foot;
}

/* A point of one arc, as the other sees it. */
typedef struct sample {
    double at, under, height, rate;
} sample;

typedef struct scan {
    const tp_arc *own, *other;
    double tolerance;
    int side, count;
    sample last; /* that was clear of the other arc; its height is 0 before there is one */
    double (*at)[2];
} scan;

static sample sample_at(const scan *s, double w) {
    sample found = {.at = w};
    tp_spot own = tp_arc_at(s->own, w), other = spot_under(s->other, own.point, &found.under);
    found.height = tp_xy_dot(tp_xy_minus(own.point, other.point), other.normal);
    found.rate = tp_xy_cross(own.normal, other.normal);
    return found;
}

/* An extreme is found to this slope, and a root to this share of the tolerance. */
static const double LEVEL = 1e-7, ON_IT = 1e-4;

/* By false position, with a halving at every third try. */
static sample bisect(const scan *s, sample a, sample b, bool by_rate) {
    enum { TO_AN_EXTREME = 30, TO_A_ROOT = 100 };
    for (int i = 0; i < (by_rate ? TO_AN_EXTREME : TO_A_ROOT); i++) {
        double share = by_rate ? a.rate / (a.rate - b.rate) : a.height / (a.height - b.height);
        sample middle = sample_at(s, a.at + (i % 3 == 2 ? 0.5 : share) * (b.at - a.at));
        if (by_rate ? fabs(middle.rate) < LEVEL : fabs(middle.height) <= ON_IT * s->tolerance) return middle;
        if (i % 3 == 2 && (middle.at == a.at || middle.at == b.at)) break;
        *((by_rate ? middle.rate * a.rate : middle.height * a.height) > 0 ? &a : &b) = middle;
    }
    return b;
}

static void pass(scan *s, sample next) {
    if (fabs(next.height) <= s->tolerance) return;
    if (next.height * s->last.height < 0 && s->count < TP_MOST_CROSSINGS) {
        sample root = bisect(s, s->last, next, false);
        s->at[s->count][s->side] = root.at;
        s->at[s->count][!s->side] = root.under;
        s->count +=
            fabs(root.height) <= s->tolerance && root.under >= s->other->range[0] && root.under <= s->other->range[1];
    }
    s->last = next;
}

/* Goes along the shorter arc, in steps between which its height over the other has at most one extreme. */
int tp_cross_arcs(const tp_arc *const arc[2], double tolerance, double at[TP_MOST_CROSSINGS][2]) {
    int side = arc[1]->length < arc[0]->length, steps = 2 + (int)tp_lower(3 * (arc[0]->turning + arc[1]->turning), 40);
    scan s = {arc[side], arc[!side], tolerance, side, .at = at};
    sample before = sample_at(&s, s.own->range[0]);
    pass(&s, before);
    for (int i = 1; i <= steps; i++) {
        sample next = sample_at(&s, s.own->range[0] + (s.own->range[1] - s.own->range[0]) * i / steps);
        if (before.rate * next.rate < 0) pass(&s, bisect(&s, before, next, true));
        pass(&s, before = next);
    }
    return s.count;
}
