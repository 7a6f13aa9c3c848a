#include "kernels/integrate/crossings.h"

#include "kernels/lanes/lanes.h"

#include <float.h>
#include <stddef.h>

/* An instant is located to this share of the tolerance times the local time scale. */
static const double TIME_SHARE = 1e-2;
/* At the start of a row, that scale and the rounding of t are these shares of what error control would take. */
static const double FIRST_SCALE = 1e-3, FIRST_ROUNDING = 1e-24;
/* A step that aims at a fall which needs no locating goes this share further, so as not to end just short of it. */
static const double PAST_FALL = 1e-3;
/* A step goes all the way to a graded fall if error control would take so many times that: what bends the margin is
 * then not the force that fades. */
static const double UNFELT = 12;
/* Rounding hides the change in curvature over a step that covers less than this share of the margin. */
static const double SHORT_STEP = 1e-3;
/* A step that aims at a switch goes at least this share further, for the rounding of the aim. */
static const double AIM_ROUNDING = 1e-13;
/* A cubic is least sure far from its ends, and the next trial starts afresh. So Newton's method stops after a
 * correction of this share of the way to the nearer end, or of the second share of the step. */
static const double LAST_CORRECTION = 2e-2, LEAST_CORRECTION = 1e-8;
enum { MOST_ITERATIONS = 40 };

static void begin(tp_trials *t, const tp_pack *ends, const tp_pack *wishes) {
    TP_EACH_REGISTER (r) {
        tp_real end = TP_REAL(*ends, r), wish = TP_REAL(*wishes, r);
        tp_real resolution = 4 * DBL_EPSILON * end + FIRST_ROUNDING * wish;
        tp_real scale = tp_vmin(wish, tp_vmax(end, FIRST_SCALE * wish));
        TP_REAL(t->resolution, r) = resolution;
        TP_REAL(t->window, r) = TIME_SHARE * TP_REAL(*t->tolerance, r) * scale + 2 * resolution;
        TP_REAL(t->retry, r) = TP_REAL(t->latest, r) = tp_splat(INFINITY);
        TP_REAL(t->earliest, r) = tp_splat(0);
    }
}

/* Takes the first register that has some of the lanes out of them, and gives its index. */
TP_INLINE int take_register(tp_lane_set *lanes, tp_mask *held) {
    int r = __builtin_ctz(*lanes) / TP_WIDTH;
    tp_mask bits;
    for (int i = 0; i < TP_WIDTH; i++) bits[i] = (int64_t)1 << i;
    *held = (bits & (int64_t)(*lanes >> (r * TP_WIDTH))) != 0;
    *lanes &= ~((((tp_lane_set)1 << TP_WIDTH) - 1) << (r * TP_WIDTH));
    return r;
}

/* One register of a margin. */
typedef struct course {
    tp_real value[2], rise[2], slope; /* the rises are the slopes times the step */
    tp_real h, resolution, depth;
    tp_real lag, timed_lag; /* how late the switch may be found, and no later than if it were timed [s] */
    tp_mask timed, is_located, is_graded;
} course;

TP_INLINE course course_at(const tp_trials *t, const tp_margin *of, int r) {
    tp_mask never = {0}, is_true = never;
    if (of->is_true) is_true = TP_MASK(*of->is_true, r);
    tp_mask sign = is_true & INT64_MIN;
    course m = {.h = TP_REAL(*t->step, r),
                .resolution = TP_REAL(t->resolution, r),
                .depth = of->depth ? TP_REAL(*of->depth, r) : tp_splat(0),
                .is_located = ~(is_true & -(int64_t)of->fades),
                .is_graded = is_true & -(int64_t)(of->grading != NULL)};
    m.timed = never - (int64_t)of->timed;
    if (of->timed_rise) m.timed |= TP_MASK(*of->timed_rise, r) & ~is_true;
    for (int i = 0; i < 2; i++) {
        m.value[i] = (tp_real)(TP_MASK(*of->value[i], r) ^ sign);
        m.slope = (tp_real)(TP_MASK(*of->slope[i], r) ^ sign);
        m.rise[i] = m.h * m.slope;
    }
    tp_real window = TP_REAL(t->window, r), by_depth = m.depth / tp_vabs(m.slope);
    by_depth = tp_vselect(~m.timed & (by_depth < INFINITY), by_depth, tp_vmin(by_depth, window));
    m.lag = tp_vselect(m.depth > 0, tp_vmax(by_depth, 2 * m.resolution), window);
    m.timed_lag = tp_vmin(m.lag, window);
    return m;
}

/* A root in [0, 1] of the cubic, which starts above 0 and ends below: Newton's method in a bracket, from the root of
 * the parabola that has both values and the end's slope. */
TP_INLINE tp_real root_of(const course *m, tp_mask seeking) {
    tp_real change = m->value[1] - m->value[0], low = tp_splat(0), high = tp_splat(1);
    tp_real second = 3 * change - 2 * m->rise[0] - m->rise[1], third = m->rise[0] + m->rise[1] - 2 * change;
    tp_real discriminant = m->rise[1] * m->rise[1] - 4 * (m->rise[1] - change) * m->value[1];
    tp_real x = 1 + 2 * m->value[1] / (tp_vsqrt(discriminant) - m->rise[1]);
    x = tp_vselect((x > 0) & (x < 1), x, high);
    for (int i = 0; i < MOST_ITERATIONS && tp_any(seeking); i++) {
        tp_real value = tp_vfma(x, tp_vfma(x, tp_vfma(x, third, second), m->rise[0]), m->value[0]);
        tp_real next = x - value / tp_vfma(x, tp_vfma(x, 3 * third, 2 * second), m->rise[0]);
        low = tp_vselect(value > 0, x, low);
        high = tp_vselect(value > 0, high, x);
        tp_mask found = tp_vabs(next - x) < x * (LAST_CORRECTION * (1 - x) + LEAST_CORRECTION);
        x = tp_vselect(seeking, tp_vselect(found | ((next > low) & (next < high)), next, (low + high) / 2), x);
        seeking &= ~found;
    }
    return x;
}

TP_INLINE tp_mask rests_on_zero(const course *m, int end) { return (m->value[end] == 0) & (m->rise[end] == 0); }

/* Gives the lanes that have passed a change by too much. */
TP_INLINE tp_mask judge_change(const course *m, tp_trials *t, int r, tp_mask changed) {
    tp_real speed = -m->slope, past = -m->value[1];
    tp_mask is_crossing = (speed > 0) & (past >= 0) & (past <= speed * m->lag);
    tp_mask is_late = changed & is_crossing & m->timed & (past <= speed * m->h);
    tp_real lateness = tp_vselect(is_late, past / speed, tp_splat(NAN));
    TP_REAL(t->earliest, r) = tp_vmax(lateness, TP_REAL(t->earliest, r));
    TP_REAL(t->latest, r) = tp_vmin(lateness, TP_REAL(t->latest, r));
    tp_mask overshot = changed & ~(is_crossing | (m->h <= m->timed_lag) | (~m->timed & (past <= m->depth)));
    if (!tp_any(overshot)) return overshot;
    tp_mask has_root = overshot & (m->value[0] >= 0) & (past >= 0) & ~rests_on_zero(m, 0) & ~rests_on_zero(m, 1);
    has_root &= ~((m->rise[0] > 0) & (m->rise[1] > 0)); /* rising at both ends, it may have gone through a pole */
    tp_real step = tp_vselect(has_root, root_of(m, has_root), tp_splat(0.5)) * m->h + m->timed_lag / 2;
    step = tp_vselect(step < m->h, step, m->h / 2);
    TP_REAL(t->retry, r) = tp_vselect(overshot, tp_vmin(step, TP_REAL(t->retry, r)), TP_REAL(t->retry, r));
    return overshot;
}

static tp_lane_set look_back(tp_trials *t, const tp_margin *margin, tp_lane_set lanes) {
    tp_lane_set overshot = 0;
    while (lanes) {
        tp_mask changed;
        int r = take_register(&lanes, &changed);
        course m = course_at(t, margin, r);
        overshot |= (tp_lane_set)tp_mask_bits(judge_change(&m, t, r, changed & (m.h > 0))) << (r * TP_WIDTH);
    }
    return overshot;
}

/* The G of tp_grading, from its c. */
TP_INLINE tp_real grade_of(const tp_grading *grading, tp_real change, tp_real tolerance) {
    tp_real power = grading->per_tolerance * tolerance / tp_vmin(change, tp_splat(1));
    tp_real grade = tp_vmin(tp_vsqrt(tp_vsqrt(tp_vsqrt(power))), tp_splat(grading->steepest));
    return tp_vselect(change > grading->last * tolerance, grade, tp_splat(1));
}

/* Ends the next step where the margin's parabola meets 0, or, if it never does, not far past its lowest point. */
TP_INLINE tp_real step_ahead(const course *m, const tp_grading *grading, const tp_trials *t, int r, tp_mask unchanged) {
    tp_real margin = m->value[1], slope = m->slope, zero = tp_splat(0);
    tp_mask has_risen = (m->h > 0) & (margin >= m->value[0]) & (m->rise[0] <= 0);
    tp_mask nears = unchanged & (slope < 0) & (margin > 0) & ~has_risen & (m->timed | ~(margin <= m->depth));
    tp_real at_end = 2 * m->rise[0] + 4 * m->rise[1] - 6 * (margin - m->value[0]);
    tp_real bend = tp_vselect(-m->rise[1] > SHORT_STEP * margin, at_end, m->rise[1] - m->rise[0]) / (m->h * m->h);
    tp_real discriminant = slope * slope - 2 * tp_vselect(m->h > 0, bend, zero) * margin;
    tp_real time = 2 * margin / (tp_vsqrt(tp_vmax(discriminant, zero)) - slope);
    tp_real beyond = tp_vmin(tp_vabs(time + margin / slope) + AIM_ROUNDING * time, m->timed_lag / 2);
    tp_real ahead = time + tp_vselect(m->is_located, beyond, PAST_FALL * time) + m->resolution;
    tp_mask grades = nears & m->is_graded & (m->h > 0) & (margin > m->depth);
    if (tp_any(grades)) {
        tp_real grade = grade_of(grading, tp_vabs(bend) * (margin / (slope * slope)), TP_REAL(*t->tolerance, r));
        ahead = tp_vselect(grades & (UNFELT * time > TP_REAL(*t->next_wish, r)), grade * ahead, ahead);
    }
    return tp_vselect(nears, ahead, tp_splat(INFINITY));
}

static void look_ahead(tp_trials *t, const tp_margin *margin, tp_lane_set lanes) {
    while (lanes) {
        tp_mask unchanged;
        int r = take_register(&lanes, &unchanged);
        course m = course_at(t, margin, r);
        TP_REAL(*t->cap, r) = tp_vmin(step_ahead(&m, margin->grading, t, r, unchanged), TP_REAL(*t->cap, r));
    }
}

const tp_crossing_kernels TP_ISA(tp_crossing) = {begin, look_ahead, look_back};
