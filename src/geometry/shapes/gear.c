/* `gear`: a spur gear with involute flanks, which go on radially inside the base circle, or are undercut as a rack
 * cuts them. The space in an internal gear has the form of an external one. */
#include "geometry/shapes/outline.h"

#define NUMBER(index) TP_NUMBER, TP_IN_SHAPE(own[index])
static const tp_field keys[] = {
    TP_LENGTH_KEY("module", TP_REQUIRED, own[TP_GEAR_MODULE]),
    {"teeth", .presence = TP_REQUIRED},
    {"pressure_angle", TP_DEFAULTED, NUMBER(TP_GEAR_PRESSURE_ANGLE), "rad", TP_POSITIVE, .fallback = M_PI / 9},
    {"shift", TP_DEFAULTED, NUMBER(TP_GEAR_SHIFT), .unit = "1"},
    {"backlash", TP_DEFAULTED, NUMBER(TP_GEAR_BACKLASH), .unit = "m"},
    {.key = "internal"},
    {.key = "pitch_errors"},
    {.key = "runout"},
    {.key = "of"},
    {0}};

/* In modules, as in ISO 53. */
static const double ADDENDUM = 1, DEDENDUM = 1.25;
/* An involute's radius of curvature falls to 0 at its base circle, where a dent would have no one nearest point. So a
 * flank keeps this one from there on, in modules. */
static const double LEAST_RADIUS = 0.25;
/* A radial part below this share of the radius is none. */
static const double NO_FLAT = 1e-9;
/* An undercut that takes less of the roll than this is none [rad]. */
static const double NO_UNDERCUT = 1e-4;
enum { MOST_IN_TOOTH = 9, BISECTIONS = 50 };

/* Of an external gear, or of the space in an internal one. */
typedef struct form {
    double base, inner, outer; /* radii [m] */
    double least_roll;         /* [rad] */
    double half_angle;         /* of a tooth at the base circle [rad] */
    double pitch, cut;         /* the radii of the pitch circle, and of the one that the rack's flank reaches to [m] */
    double cut_angle;  /* from the tooth's middle to the end of that flank, as that passes the gear's axis [rad] */
    double first_roll; /* at which the undercut ends, else 0 [rad] */
} form;

static double roll_at(const form *f, double radius) {
    return sqrt(tp_higher(radius * radius / (f->base * f->base) - 1, 0));
}

static double half_angle_at(const form *f, double radius) {
    double roll = roll_at(f, radius);
    return f->half_angle - roll + tp_xy_angle((tp_xy){1, 0}, (tp_xy){1, roll});
}

/* The trochoid that the end of the rack's flank cuts, once the rack has moved on by `travel`. */
static double trochoid_radius(const form *f, double travel) { return tp_xy_length((tp_xy){f->cut, travel}); }
static double trochoid_half_angle(const form *f, double travel) {
    return f->cut_angle + travel / f->pitch - tp_xy_angle((tp_xy){1, 0}, (tp_xy){f->cut, travel});
}

static double travel_to(const form *f, double roll) {
    return sqrt(tp_higher(f->base * f->base * (1 + roll * roll) - f->cut * f->cut, 0));
}

static double end_of_undercut(const form *f) {
    double low = 0, high = roll_at(f, f->outer);
    for (int i = 0; i < BISECTIONS; i++) {
        double roll = (low + high) / 2, travel = travel_to(f, roll);
        *(trochoid_half_angle(f, travel) < half_angle_at(f, trochoid_radius(f, travel)) ? &low : &high) = roll;
    }
    return low;
}

/* Of an undercut tooth, where it is thinnest. */
static double neck_of(const form *f) { return trochoid_half_angle(f, sqrt(f->cut * (f->pitch - f->cut))); }

/* The direction inwards of the trochoid's tangent, which clears it, at the flank's lowest point. */
static tp_xy undercut_from(const form *f, tp_xy top, double sign) {
    double travel = travel_to(f, f->first_roll), radius = trochoid_radius(f, travel);
    double lean = sign * (radius * radius / f->pitch - f->cut) / travel;
    return tp_xy_times(-1, tp_xy_plus(top, lean, tp_xy_left(top)));
}

/* Of the tooth about the angle `middle`: on the way out for a `sign` of -1, and on the way in for 1. */
static void trace_flank(tp_tracer *t, const form *f, double middle, double sign) {
    tp_xy start = tp_xy_at_angle(middle + sign * f->half_angle);
    bool is_rounded = f->inner < f->base * (1 - f->least_roll * f->least_roll) &&
                      roll_at(f, f->outer) > f->least_roll && f->first_roll < f->least_roll;
    double lowest = is_rounded ? f->least_roll : tp_higher(roll_at(f, f->inner), f->first_roll);
    double rolls[2] = {-sign * lowest, -sign * roll_at(f, f->outer)};
    tp_arc arcs[4] = {{TP_ROUND, .normal = tp_xy_times(sign, tp_xy_left(start)),
                       .range = {rolls[sign > 0], rolls[sign < 0]}, .base = -sign * f->base, .sense = 1}};
    int count = 1, low = sign > 0;
    tp_measure_arc(arcs);
    if (is_rounded) {
        tp_arc *round = &arcs[count++];
        *round = (tp_arc){TP_ROUND, .normal = arcs->normal, .radius = f->base * f->least_roll, .sense = 1};
        round->origin = tp_xy_plus(arcs->end[low], -round->radius, arcs->end_normal[low]);
        round->range[!low] = rolls[0];
        round->range[low] = -sign * f->first_roll;
        tp_measure_arc(round);
    }
    tp_xy ends[2] = {[1] = arcs[count - 1].end[low]};
    if (f->first_roll > 0) {
        start = tp_xy_at_angle(middle + sign * neck_of(f));
        tp_xy inwards = undercut_from(f, ends[1], sign);
        ends[0] = tp_xy_plus(ends[1], -tp_xy_cross(start, ends[1]) / tp_xy_cross(start, inwards), inwards);
        arcs[count++] = tp_straight_arc(ends[low], ends[!low]);
        ends[1] = ends[0];
    }
    ends[0] = tp_xy_plus(ends[1], f->inner - tp_xy_dot(ends[1], start), start);
    if (f->inner < f->base * (1 - NO_FLAT)) arcs[count++] = tp_straight_arc(ends[low], ends[!low]);
    for (int i = 0; i < count; i++) tp_add_arc(t, &arcs[low ? i : count - 1 - i]);
}

/* The tooth on the x axis, from root to root. Gives the angle that is left for the root. */
static double trace_tooth(tp_tracer *t, const double *numbers, bool is_internal) {
    double module = numbers[TP_GEAR_MODULE], shift = numbers[TP_GEAR_SHIFT], pitch = 2 * M_PI / numbers[TP_GEAR_TEETH];
    double radius = module / pitch * M_PI, angle = numbers[TP_GEAR_PRESSURE_ANGLE];
    tp_xy pressure = tp_xy_at_angle(angle);
    double slope = pressure.y / pressure.x, tip = module * (ADDENDUM + shift), root = module * (DEDENDUM - shift);
    double thickness = (module * (M_PI / 2 + 2 * shift * slope) - numbers[TP_GEAR_BACKLASH]) / radius;
    form f = {radius * pressure.x,
              radius - (is_internal ? tip : root),
              radius + (is_internal ? root : tip),
              LEAST_RADIUS * module / (radius * pressure.x),
              (is_internal ? pitch - thickness : thickness) / 2 + slope - angle,
              radius,
              radius - module * (ADDENDUM - shift),
              thickness / 2 + module * (ADDENDUM - shift) * slope / radius,
              0};
    if (!is_internal && f.cut > 0 && f.cut < f.base * pressure.x) f.first_roll = end_of_undercut(&f);
    if (f.first_roll < NO_UNDERCUT) f.first_roll = 0;
    double foot = f.first_roll > 0 ? neck_of(&f) : half_angle_at(&f, f.inner);
    const double lands[2] = {2 * half_angle_at(&f, f.outer), pitch - 2 * foot};
    double land = lands[is_internal], top = is_internal ? f.inner : f.outer;
    t->size = f.outer;
    t->width = module * M_PI / 2;
    if (!(land > 0) || !(f.outer > f.base)) tp_note_flaw(t, TP_POINTED, (tp_xy){top, 0}, NAN);
    if (f.first_roll > 0 && !(foot > 0 && f.first_roll + NO_UNDERCUT < roll_at(&f, f.outer)))
        tp_note_flaw(t, TP_CUT_THROUGH, (tp_xy){sqrt(f.cut * radius), 0}, NAN);
    if (!(lands[!is_internal] > 0) || !(f.inner > 0))
        tp_note_flaw(t, TP_NO_ROOT, tp_xy_times(is_internal ? f.outer : f.inner, tp_xy_at_angle(pitch / 2)), NAN);
    trace_flank(t, &f, is_internal ? -pitch / 2 : 0, is_internal ? 1 : -1);
    tp_xy corner = t->flaw ? t->place : t->arcs[t->count - 1].end[1];
    tp_trace_segment(t, corner, (tp_xy){corner.x, -corner.y}, land);
    trace_flank(t, &f, is_internal ? pitch / 2 : 0, is_internal ? -1 : 1);
    return lands[!is_internal];
}

static tp_xy_motion place_of_tooth(const tp_recipe *recipe, const double *numbers, int tooth) {
    const double *errors =
        recipe->n_numbers > TP_GEAR_NUMBERS ? &numbers[TP_GEAR_NUMBERS + 2 * tooth] : (double[]){0, 0};
    tp_xy turn = tp_xy_at_angle(2 * (M_PI * tooth + errors[0] / numbers[TP_GEAR_MODULE]) / numbers[TP_GEAR_TEETH]);
    return (tp_xy_motion){turn, tp_xy_times(errors[1], turn)};
}

/* Between two teeth, the ends of the root. */
static void find_root(tp_tracer *t, const tp_xy feet[2], const tp_xy_motion *own, const tp_xy_motion *next,
                      tp_xy root[2]) {
    root[0] = tp_xy_moved(own, feet[1]);
    root[1] = tp_xy_moved(next, feet[0]);
    if (!(tp_xy_cross(root[0], root[1]) > 0)) tp_note_flaw(t, TP_NO_ROOT, root[0], NAN);
}

static void trace(const tp_recipe *recipe, const double *numbers, tp_tracer *t) {
    int teeth = (int)numbers[TP_GEAR_TEETH];
    double angle = trace_tooth(t, numbers, recipe->is_hole);
    if (t->flaw) return;
    tp_arc tooth[MOST_IN_TOOTH] = {0};
    int count = t->count;
    for (int i = 0; i < count; i++) tooth[i] = t->arcs[i];
    t->count = 0;
    if (!tp_make_room(t, (count + 1) * teeth)) return;
    tp_xy feet[2] = {tooth->end[0], tooth[count - 1].end[1]}, root[2];
    tp_xy_motion next = place_of_tooth(recipe, numbers, 0);
    for (int k = 1; k <= teeth && !t->flaw; k++) {
        const tp_xy_motion own = next;
        for (int i = 0; i < count; i++) {
            t->arcs[t->count] = tooth[i];
            tp_move_arc(&t->arcs[t->count++], &own);
        }
        next = place_of_tooth(recipe, numbers, k % teeth);
        find_root(t, feet, &own, &next, root);
        tp_trace_segment(t, root[0], root[1], angle);
    }
    if (!t->flaw) t->arcs[t->count - 1].ends_loop = true;
}

void tp_survey_gear(const tp_recipe *recipe, const double *numbers, tp_tracer *t, double results[TP_OUTLINE_RESULTS]) {
    int teeth = (int)numbers[TP_GEAR_TEETH];
    double runout = 0;
    trace_tooth(t, numbers, recipe->is_hole);
    tp_xy_motion next = place_of_tooth(recipe, numbers, 0);
    for (int k = 1; k <= teeth && !t->flaw; k++) {
        const tp_xy_motion own = next;
        next = place_of_tooth(recipe, numbers, k % teeth);
        find_root(t, (tp_xy[]){t->arcs->end[0], t->arcs[t->count - 1].end[1]}, &own, &next, (tp_xy[2]){0});
        runout = tp_higher(tp_xy_length(own.shift), runout);
        if (!isfinite(own.turn.x + own.shift.x)) tp_note_flaw(t, TP_NOT_FINITE_THERE, t->place, NAN);
    }
    for (int i = 0; i < TP_OUTLINE_RESULTS; i++) results[i] = 0;
    results[TP_OUTLINE_FLAW] = t->flaw;
    if (t->flaw) return;
    results[TP_OUTLINE_RADIUS] = t->size + 2 * runout; /* a root between moved teeth may bulge a little */
    results[TP_OUTLINE_WIDTH] = t->width;
}

const tp_shape_type tp_gear_type = TP_OUTLINE_TYPE("gear", keys, trace);
