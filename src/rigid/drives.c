/* Moreau's step moves a body by h v+ from its own middle to the next step's. So a contact takes a drive's mean over
 * that same span: any other rate leaves a gap's error where the drive changes speed, and the next step turns that into
 * speed. A joint takes the drive's rates at the step's ends, where the velocities are brought back to it. */
#include "rigid/drives.h"

#include "rigid/motion.h"

/* Of each direction: the rates at the step's end, ahead of it and at its middle; the acceleration there; the recent
 * unexplained changes; and the mean over the step's second half. */
enum { AT_END, AHEAD, AT_MIDDLE, SLOPE, UNREST, SECOND_HALF, N_REMEMBERED };

/* An unexplained change of speed is a jump if it is this many times its own uncertainty and the recent ones. */
static const double SUDDEN = 2;
/* What a step keeps of those, so that a smooth course shows no jump where they pass 0. */
static const double FADING = 0.75;

typedef struct driver {
    tp_step_writer *writer;
    tp_program *predict;
    const tp_step_times *times;
    tp_drive *drive;
    int body;
    tp_expr middle, is_first;
    tp_expr *noise;
} driver;

static tp_expr *part(tp_twist *twist, int k) { return k < 3 ? &twist->linear.at[k] : &twist->angular.at[k - 3]; }

static tp_expr mean_between(const driver *d, int k, tp_expr from, tp_expr to, tp_expr *noise) {
    tp_expr ignored = *d->noise;
    tp_twist mean = tp_driven_twist(d->writer->scene, d->body, from, to, tp_sub(to, from), noise ? noise : &ignored);
    return *part(&mean, k);
}

/* At the time in the frame, which is the step's middle. */
static tp_expr present_rate(const driver *d, int k) {
    const tp_scene_body *body = &d->writer->scene->bodies[d->body];
    return k < 3 ? body->linear.at[k] : body->angular.at[k - 3];
}

static tp_expr present_slope(const driver *d, int k) {
    return tp_map_get(d->writer->scene->coasting, present_rate(d, k));
}

static tp_expr rate_when(const driver *d, int k, tp_expr time) {
    tp_map *then = tp_substitution(d->writer->build->graph, NULL, NULL);
    tp_map_set(then, d->writer->build->time, time);
    return tp_map_get(then, present_rate(d, k));
}

static tp_expr recall(const driver *d, int k, int what) {
    return tp_read(d->writer, d->drive->memory + k * N_REMEMBERED + what);
}

/* Remembers `value`, and gives what the last step left in its place. */
static tp_expr exchange(const driver *d, int k, int what, tp_expr value) {
    d->drive->to_remember[k * N_REMEMBERED + what] = tp_kept(d->writer, d->predict, value);
    return recall(d, k, what);
}

/* A drive need not exist beyond the duration. What is missing of the span is extrapolated, but never across a jump. */
static tp_expr mean_ahead(const driver *d, int k) {
    tp_expr wanted = tp_fma(tp_like(d->middle, 0.5), d->times->length, d->times->end);
    tp_expr to = tp_min(wanted, d->times->duration), mean = mean_between(d, k, d->middle, to, d->noise);
    tp_expr rise = tp_sub(mean, mean_between(d, k, d->times->start, d->middle, NULL));
    tp_expr half_slope = tp_milder(tp_div(rise, tp_sub(to, d->times->start)),
                                   tp_div(tp_sub(rate_when(d, k, to), mean), tp_sub(to, d->middle)));
    return tp_when(tp_lt(to, wanted), tp_fma(tp_sub(wanted, to), half_slope, mean), mean);
}

/* The change of speed since the last step's middle that the accelerations there and here leave unexplained, or 0. */
static tp_expr jump_of(const driver *d, int k) {
    tp_expr rate = present_rate(d, k), slope = present_slope(d, k), zero = tp_like(rate, 0);
    tp_expr earlier_slope = exchange(d, k, SLOPE, slope),
            span = tp_scale(0.5, tp_add(d->writer->last_h, d->times->length));
    tp_expr change = tp_sub(rate, exchange(d, k, AT_MIDDLE, rate));
    change = tp_select(d->is_first, zero, tp_fms(tp_scale(0.5, span), tp_add(slope, earlier_slope), change));
    tp_expr doubt = tp_select(d->is_first, zero, tp_mul(span, tp_abs(tp_sub(slope, earlier_slope))));
    tp_expr unrest = recall(d, k, UNREST);
    exchange(d, k, UNREST, tp_max(tp_add(doubt, tp_abs(change)), tp_scale(FADING, unrest)));
    return tp_select(tp_gt(tp_abs(change), tp_scale(SUDDEN, tp_add(doubt, unrest))), change, zero);
}

/* At the step's start. Across a jump, the mean that the last step took holds only a part of it. */
static tp_expr arriving_rate(const driver *d, int k, tp_expr before, tp_expr jump) {
    tp_expr whole = tp_fms(tp_scale(0.5, d->times->length), present_slope(d, k), present_rate(d, k));
    return tp_select(tp_or(d->is_first, tp_ne(jump, tp_like(jump, 0))), whole, before);
}

/* There is one in a shortened step, and where a program steers the body off the course that the last step foresaw. */
static tp_expr lag_of(const driver *d, int k, tp_expr before) {
    const tp_step_times *times = d->times;
    tp_expr earlier = exchange(d, k, SECOND_HALF, mean_between(d, k, d->middle, times->end, NULL));
    tp_expr later = mean_between(d, k, times->start, d->middle, NULL);
    return tp_scale(0.5,
                    tp_fma(d->writer->last_h, tp_sub(earlier, before), tp_mul(times->length, tp_sub(later, before))));
}

static bool has_restitution(const tp_model *model) {
    for (int i = 0; i < model->n_contacts; i++)
        if (!tp_is_value(model->contacts[i].restitution, 0)) return true;
    return false;
}

static void write_direction(const driver *d, int k) {
    const tp_scene *scene = d->writer->scene;
    tp_drive *drive = d->drive;
    if (scene->n_joint_rows) {
        tp_expr at_end = rate_when(d, k, d->times->end), at_start = exchange(d, k, AT_END, at_end);
        at_start = tp_select(d->is_first, rate_when(d, k, tp_like(at_end, 0)), at_start);
        *part(&drive->of_joints, k) = tp_scale(0.5, tp_add(at_start, at_end));
    }
    tp_expr ahead = mean_ahead(d, k), mean = *part(&drive->mean, k), zero = tp_like(mean, 0);
    tp_expr before = tp_select(d->is_first, mean, exchange(d, k, AHEAD, ahead));
    bool bounces = has_restitution(&scene->model), lags = d->writer->shortens || d->writer->build->plan->n_controls;
    tp_expr jump = bounces ? jump_of(d, k) : zero;
    const tp_expr rates[TP_CONTACT_TWISTS] = {[TP_BEFORE] = before,
                                              [TP_ARRIVING] = bounces ? arriving_rate(d, k, before, jump) : zero,
                                              [TP_UNFORCED] = ahead,
                                              [TP_AFTER] = ahead,
                                              [TP_TREND] = zero,
                                              [TP_JUMP] = jump,
                                              [TP_LAG] = lags ? lag_of(d, k, before) : zero};
    for (int i = 0; i < TP_CONTACT_TWISTS; i++)
        *part(&drive->of_contacts[i], k) = tp_kept(d->writer, d->predict, rates[i]);
}

int tp_drive_memory(const tp_step_writer *writer, int body) {
    const tp_body *given = &writer->build->plan->model.bodies[body];
    bool driven = given->prescribed_angle && given->prescribed_angle->variation == TP_PER_STEP;
    for (int k = 0; k < 3; k++)
        driven |= given->prescribed_position.at[k] && given->prescribed_position.at[k]->variation == TP_PER_STEP;
    return writer->moreau && driven ? TP_DIRECTIONS * N_REMEMBERED : 0;
}

bool tp_write_drive(tp_step_writer *writer, tp_program *predict, const tp_step_times *times, int body, int memory,
                    tp_drive *drive, tp_expr *noise) {
    tp_twist mean = tp_driven_twist(writer->scene, body, times->start, times->end, times->length, noise);
    tp_twist still = {tp_vec_zero(writer->build->graph), tp_vec_zero(writer->build->graph)};
    *drive = (tp_drive){.mean = mean, .of_joints = mean, .memory = memory};
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) drive->of_contacts[i] = i <= TP_AFTER ? mean : still;
    int count = tp_drive_memory(writer, body);
    if (!count) return true;
    drive->to_remember = TP_TAKE(writer->build->arena, tp_expr, count);
    const driver d = {.writer = writer,
                      .predict = predict,
                      .times = times,
                      .drive = drive,
                      .body = body,
                      .middle = tp_add(times->start, tp_scale(0.5, times->length)),
                      .is_first = tp_eq(writer->steps, tp_like(writer->steps, 0)),
                      .noise = noise};
    for (int k = 0; drive->to_remember && k < TP_DIRECTIONS; k++)
        if (!tp_is_value(*part(&mean, k), 0)) write_direction(&d, k);
    return drive->to_remember != NULL;
}

void tp_remember_drive(tp_program *advance, const tp_drive *drive) {
    for (int i = 0; drive->to_remember && i < TP_DIRECTIONS * N_REMEMBERED; i++)
        if (drive->to_remember[i]) tp_assign(advance, drive->memory + i, drive->to_remember[i]);
}
