/* Stewart-Trinkle's velocity is the step's chord, so it meets a drive's mean. Moreau's is that of the step's end, and
 * meets the drive's rate there. */
#include "rigid/equations/drives.h"

#include "rigid/motion.h"

/* Rates are taken this share of the step inside its ends, so that a jump right on one lies between two steps. */
static const double INSIDE = 0x1p-30;
/* A change of speed is a jump if the accelerations miss it by this many times their own spread. */
static const double SUDDEN = 2;

/* The share of a step within which a jump is located, and the share of the speed below which it is not. */
static const double LOCATED = 0x1p-10;

/* A jump below this share of the speed is rounding, and no impact. */
static const double FELT = 0x1p-20;

/* The rounding of a prescribed position, as a share of it and of the body's length. */
static const double ROUNDING = 1e-13;

static tp_expr *part(tp_twist *twist, int k) { return k < 3 ? &twist->linear.at[k] : &twist->angular.at[k - 3]; }

static tp_expr at_time(const tp_step_writer *writer, tp_expr function, tp_expr time) {
    tp_map *then = tp_substitution(writer->build->graph, NULL, NULL);
    tp_map_set(then, writer->build->time, time);
    return tp_map_get(then, function);
}

typedef struct course {
    tp_expr first, last; /* the rates at the step's ends */
    tp_expr jump;        /* what Simpson's rule on the accelerations leaves unexplained of their difference, or 0 */
} course;

static course course_of(const tp_step_writer *writer, const tp_step_times *times, tp_expr rate, tp_expr acceleration) {
    tp_expr inside = tp_fma(tp_like(rate, 0x1p-50), times->end, tp_scale(INSIDE, writer->h));
    tp_expr start = tp_add(times->start, inside), end = tp_sub(times->end, inside);
    tp_expr early = at_time(writer, acceleration, start), late = at_time(writer, acceleration, end);
    tp_expr middle = at_time(writer, acceleration, tp_add(times->start, tp_scale(0.5, writer->h)));
    course found = {at_time(writer, rate, start), at_time(writer, rate, end), NULL};
    tp_expr sum = tp_fma(tp_like(rate, 4), middle, tp_add(early, late));
    tp_expr jump = tp_fms(tp_scale(1.0 / 6, writer->h), sum, tp_sub(found.last, found.first));
    tp_expr spread = tp_add(tp_abs(tp_sub(early, middle)), tp_abs(tp_sub(late, middle)));
    found.jump = tp_select(tp_gt(tp_abs(jump), tp_mul(tp_scale(SUDDEN, writer->h), spread)), jump, tp_like(jump, 0));
    return found;
}

/* A jump counts as made before the step, so that it strikes what rests on the drive. */
static void show_to_contacts(tp_step_writer *writer, tp_program *predict, course c, tp_drive *drive, int k) {
    tp_expr before = tp_add(c.first, c.jump);
    const tp_expr rates[TP_CONTACT_TWISTS] = {
        [TP_BEFORE] = before, [TP_ARRIVING] = before, [TP_AFTER] = c.last, [TP_DRIVEN] = tp_sub(c.last, before)};
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) *part(&drive->of_contacts[i], k) = tp_kept(writer, predict, rates[i]);
}

/* The velocities are brought back to the joints at each step's end, so the next step starts from the rate that they met
 * there. A session may have changed it since. */
static void show_to_joints(tp_step_writer *writer, tp_program *predict, const tp_step_times *times, tp_expr rate,
                           tp_drive *drive, int k) {
    tp_expr zero = tp_like(rate, 0), at_end = at_time(writer, rate, times->end);
    drive->memory[k] = tp_reserve_zeros(writer, 1);
    drive->at_end[k] = tp_kept(writer, predict, at_end);
    tp_list_slots(writer, &writer->stepper->progress, drive->memory[k], 1);
    tp_expr at_start =
        tp_select(tp_eq(writer->steps, zero), at_time(writer, rate, zero), tp_read(writer, drive->memory[k]));
    *part(&drive->of_joints, k) = tp_scale(0.5, tp_add(at_start, at_end));
}

/* A chord across a jump holds only a part of it. The next step makes up the rest; the last has none, and is cut. */
static void cut_at_last_jump(tp_step_writer *writer, tp_program *predict, const tp_step_times *times, course c) {
    tp_expr last = tp_and(tp_eq(times->end, times->duration), tp_gt(writer->h, tp_scale(LOCATED, writer->step)));
    tp_expr jumps = tp_gt(tp_abs(c.jump), tp_scale(LOCATED, tp_add(tp_abs(c.first), tp_abs(c.last))));
    tp_raise(writer, TP_TOO_FAST, tp_kept(writer, predict, tp_when(last, jumps, tp_boolean(last->graph, false))));
}

/* A mask: the rate jumps right at `time`. */
static tp_expr jumps_at(const tp_step_writer *writer, tp_expr time, tp_expr rate, tp_expr acceleration) {
    tp_expr inside = tp_fma(tp_like(rate, 0x1p-50), time, tp_scale(INSIDE, writer->h)), size = tp_like(rate, 0);
    tp_expr sides[2] = {tp_sub(time, inside), tp_add(time, inside)}, rates[2];
    for (int i = 0; i < 2; i++) {
        rates[i] = at_time(writer, rate, sides[i]);
        size = tp_add(size, tp_fma(writer->step, tp_abs(at_time(writer, acceleration, sides[i])), tp_abs(rates[i])));
    }
    return tp_gt(tp_abs(tp_sub(rates[1], rates[0])), tp_scale(FELT, size));
}

/* A jump between two steps may be felt in either. */
static void raise_jumps(tp_step_writer *writer, tp_program *predict, const tp_step_times *times, course c, tp_expr rate,
                        tp_expr acceleration) {
    tp_expr within = tp_gt(tp_abs(c.jump), tp_scale(FELT, tp_add(tp_abs(c.first), tp_abs(c.last))));
    tp_expr before = tp_and(tp_gt(times->start, tp_like(rate, 0)), jumps_at(writer, times->start, rate, acceleration));
    tp_expr after = tp_and(tp_lt(times->end, times->duration), jumps_at(writer, times->end, rate, acceleration));
    tp_raise(writer, TP_STRUCK, tp_kept(writer, predict, tp_or(within, tp_or(before, after))));
}

/* A fine step takes the mean of the rates at its ends, wherever the positions there agree with that. */
static tp_twist mean_twist(const tp_step_writer *writer, const tp_step_times *times, int body, tp_expr *noise) {
    const tp_scene_body *moving = &writer->scene->bodies[body];
    tp_expr own = tp_like(writer->h, 0), agree = tp_is_fine(writer);
    tp_twist chord = tp_driven_twist(writer->scene, body, times->start, times->end, times->length, &own), mean = chord;
    tp_twist present = {moving->linear, moving->angular};
    tp_expr allowed = tp_scale(ROUNDING, tp_add(own, tp_div(moving->length, writer->h)));
    for (int k = 0; k < TP_DIRECTIONS; k++) {
        if (tp_is_value(*part(&chord, k), 0)) continue;
        tp_expr rate = *part(&present, k);
        course ends = course_of(writer, times, rate, tp_map_get(writer->scene->coasting, rate));
        *part(&mean, k) = tp_scale(0.5, tp_add(ends.first, ends.last));
        tp_expr miss = tp_abs(tp_sub(*part(&mean, k), *part(&chord, k)));
        agree = tp_and(agree, tp_le(k < 3 ? miss : tp_mul(moving->length, miss), allowed));
    }
    *noise = tp_max(*noise, tp_select(agree, tp_like(own, 0), own));
    return (tp_twist){tp_vec_select(agree, mean.linear, chord.linear),
                      tp_vec_select(agree, mean.angular, chord.angular)};
}

tp_drive tp_write_drive(tp_step_writer *writer, tp_program *predict, const tp_step_times *times, int body,
                        tp_expr *noise) {
    const tp_scene_body *moving = &writer->scene->bodies[body];
    tp_twist mean = mean_twist(writer, times, body, noise);
    tp_twist still = {tp_vec_zero(writer->build->graph), tp_vec_zero(writer->build->graph)};
    tp_twist present = {moving->linear, moving->angular};
    tp_drive drive = {.mean = mean, .of_joints = still, .of_contacts = {mean, mean, mean, [TP_DRIVEN] = still}};
    for (int k = 0; k < TP_DIRECTIONS; k++) {
        if (tp_is_value(*part(&mean, k), 0)) continue;
        tp_expr rate = *part(&present, k), acceleration = tp_map_get(writer->scene->coasting, rate);
        course ends = course_of(writer, times, rate, acceleration);
        bool watched = writer->stepper->watches_impacts;
        if (watched) raise_jumps(writer, predict, times, ends, rate, acceleration);
        if (writer->moreau) {
            show_to_contacts(writer, predict, ends, &drive, k);
            if (writer->scene->n_joint_rows) show_to_joints(writer, predict, times, rate, &drive, k);
        } else {
            *part(&drive.of_joints, k) = tp_over_lead(writer, acceleration);
            *part(&drive.mean, k) = tp_add(*part(&mean, k), *part(&drive.of_joints, k));
            cut_at_last_jump(writer, predict, times, ends);
            tp_expr gain = tp_sub(ends.last, tp_add(ends.first, ends.jump));
            if (watched) *part(&drive.of_contacts[TP_DRIVEN], k) = tp_kept(writer, predict, gain);
        }
    }
    return drive;
}

void tp_remember_drive(tp_program *advance, const tp_drive *drive) {
    for (int k = 0; k < TP_DIRECTIONS; k++)
        if (drive->at_end[k]) tp_assign(advance, drive->memory[k], drive->at_end[k]);
}
