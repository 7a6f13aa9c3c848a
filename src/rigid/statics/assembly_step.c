/* Writes what comes before and after the solver in an assembly step. Like a time step it is observed twice: at t = 0,
 * where forces are 0, and at its end. */
#include "rigid/statics/assembly_step.h"

#include "rigid/motion.h"

#include <math.h>

/* In gap tolerances: the corrections have settled within the first, and a gap is closed within the second. */
#define SETTLED (1.0 / 16)
#define CLOSED 2
#define HAIR 1e-10 /* of the bodies' size: a finite difference of gaps, well above their rounding */

typedef struct writer {
    tp_assembly_step *step;
    tp_scene *scene;
    tp_program *advance;
    tp_expr h, gap_tolerance, feasible, form_closure;
    int *first_point;        /* of each contact, and then the number of points */
    tp_expr *free_velocity;  /* after the step, if no contact or joint acted */
    tp_twist *driven;        /* each body's prescribed displacement over the step, divided by h */
    tp_twist *free, *ending; /* each body's twist without the impulses, and with them; both include `driven` */
    tp_expr *closed;         /* of each point: a mask */
    tp_response at_start;    /* the step's forces, at the pose where they act */
    tp_response observed;
} writer;

static tp_twist with_driven(const writer *w, int body, const tp_expr *velocities) {
    tp_twist twist = tp_body_twist(w->scene, body, velocities), driven = w->driven[body];
    return (tp_twist){tp_vec_add(twist.linear, driven.linear), tp_vec_add(twist.angular, driven.angular)};
}

static void predict(writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr zero = tp_like(w->h, 0), noise = zero;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        tp_twist applied = tp_applied_acceleration(body);
        tp_twist twist = {tp_vec_fma(w->h, applied.linear, body->linear),
                          tp_vec_fma(w->h, applied.angular, body->angular)};
        if (!tp_is_isotropic(scene, b))
            twist.angular = tp_vec_add(twist.angular, tp_gyroscopic_change(scene, b, body->angular, w->h));
        tp_set_body_twist(scene, b, twist, w->free_velocity);
        w->driven[b] = tp_driven_twist(scene, b, zero, w->h, w->h, &noise);
        w->free[b] = with_driven(w, b, w->free_velocity);
    }
}

/* A contact in `close` closes its nearest point, and any that is as near to within the tolerance. */
static void choose_points(writer *w, int index) {
    const tp_scene *scene = w->scene;
    const tp_contact *contact = &scene->model.contacts[index];
    int first = w->first_point[index], end = w->first_point[index + 1];
    tp_expr far = tp_like(w->h, INFINITY), nearest = far;
    for (int i = first; i < end; i++) {
        const tp_touch *touch = &scene->points[i].touch;
        nearest = tp_min(nearest, tp_select(touch->exists, touch->gap, far));
    }
    for (int i = first; i < end; i++) {
        const tp_touch *touch = &scene->points[i].touch;
        tp_expr near = tp_and(touch->exists, tp_le(touch->gap, tp_add(nearest, w->gap_tolerance)));
        w->closed[i] = tp_and(tp_boolean(far->graph, contact->close), near);
    }
    if (contact->close)
        tp_snapshot_fault(&w->step->snapshot, tp_not(tp_lt(nearest, far)),
                          tp_add_reason(scene->build, TP_ROW_OUT_OF_MODEL,
                                        "contact '%s' is to close, but its shapes face each other corner to corner, "
                                        "where there is no normal; start them face to face",
                                        contact->name));
}

static tp_constraint normal_of(const tp_scene_point *point) { return tp_point_constraint(point, point->touch.normal); }

/* The gap at the step's end, linearised and divided by h. */
static tp_expr linear_rate(const writer *w, const tp_scene_point *point, const tp_twist *twists) {
    tp_constraint normal = normal_of(point);
    return tp_add(tp_div(point->touch.gap, w->h), tp_rate_at(&normal, twists));
}

static tp_expr slot_value(const writer *w, int slot) { return tp_slot(w->scene->build->compiler, slot, TP_PER_STEP); }

/* The true one, once the corrections have settled. */
static tp_expr end_rate(const writer *w, int point) {
    return tp_add(linear_rate(w, &w->scene->points[point], w->ending), slot_value(w, w->step->corrections + point));
}

static bool pose(writer *w) {
    const tp_scene *scene = w->scene;
    tp_row_terms *joints = TP_TAKE(scene->build->arena, tp_row_terms, scene->n_joint_rows);
    tp_row_terms *points = TP_TAKE(scene->build->arena, tp_row_terms, scene->n_points);
    if (!joints || !points) return false;
    tp_snapshot_require_finite(&w->step->snapshot, w->free_velocity);
    for (int i = 0; i < scene->n_joint_rows; i++) {
        const tp_constraint *row = &scene->joint_rows[i].constraint;
        joints[i] = (tp_row_terms){.offset = tp_rate_at(row, w->free), .noise = tp_rate_size(scene, row, w->free)};
    }
    for (int i = 0; i < scene->n_points; i++) w->first_point[scene->points[i].contact + 1]++;
    for (int c = 0; c < scene->model.n_contacts; c++) {
        w->first_point[c + 1] += w->first_point[c];
        choose_points(w, c);
    }
    for (int i = 0; i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        tp_constraint normal = normal_of(point);
        tp_expr unclosed = tp_select(point->touch.exists, tp_like(w->h, TP_OPEN), tp_like(w->h, TP_ABSENT));
        points[i] =
            (tp_row_terms){tp_select(w->closed[i], tp_like(w->h, TP_CLOSED), unclosed), linear_rate(w, point, w->free),
                           tp_add(tp_abs(tp_div(point->touch.gap, w->h)), tp_rate_size(scene, &normal, w->free))};
    }
    return tp_snapshot_pose(&w->step->snapshot, joints, points, tp_div(w->gap_tolerance, w->h));
}

/* What a finger adds to the rate of its gaps, so that its first closed point ends the step touching. */
static tp_expr finger_advance(const writer *w, int contact) {
    tp_expr advance = tp_like(w->h, 0);
    if (!w->scene->model.contacts[contact].finger) return advance;
    for (int i = w->first_point[contact + 1] - 1; i >= w->first_point[contact]; i--)
        advance = tp_select(w->closed[i], tp_neg(end_rate(w, i)), advance);
    return advance;
}

/* dPsi/dt at the nearest point. */
static tp_expr rate_of(const writer *w, int contact) {
    tp_expr rate = tp_like(w->h, 0), nearest = tp_like(w->h, INFINITY);
    for (int i = w->first_point[contact]; i < w->first_point[contact + 1]; i++) {
        const tp_scene_point *point = &w->scene->points[i];
        tp_constraint normal = normal_of(point);
        tp_expr nearer = tp_and(point->touch.exists, tp_lt(tp_add(point->touch.gap, w->gap_tolerance), nearest));
        rate = tp_select(nearer, tp_rate_at(&normal, w->driven), rate);
        nearest = tp_select(nearer, point->touch.gap, nearest);
    }
    return tp_add(rate, finger_advance(w, contact));
}

/* The least of the points that the contact started with; infinite if it had none. */
static tp_expr followed_gap(const writer *w, int contact) {
    tp_expr least = tp_like(w->h, INFINITY), advance = finger_advance(w, contact);
    for (int i = w->first_point[contact]; i < w->first_point[contact + 1]; i++) {
        const tp_scene_point *point = &w->scene->points[i];
        tp_expr gap = tp_mul(w->h, tp_add(end_rate(w, i), advance));
        least = tp_select(point->touch.exists, tp_min(least, gap), least); /* which takes a NaN gap */
    }
    return least;
}

/* A slot that holds 0 until the state advances, and then what `value` was just before. */
static tp_expr after_step(const writer *w, tp_expr value) {
    tp_compiler *compiler = w->scene->build->compiler;
    int slot = tp_reserve(compiler, 1);
    tp_assign(tp_setup_program(compiler), slot, tp_like(value, 0));
    tp_assign(w->advance, slot, value);
    return tp_slot(compiler, slot, TP_PER_STEP);
}

static tp_expr if_feasible(const writer *w, tp_expr value) {
    return after_step(w, tp_select(tp_truth(w->feasible), value, tp_like(value, NAN)));
}

static tp_expr gap_of(const writer *w, int contact) {
    tp_signal signal = {.owner = TP_OF_CONTACT, .item = contact, .quantity = TP_SIGNAL_GAP};
    tp_expr followed = after_step(w, followed_gap(w, contact)), time = w->scene->build->time;
    tp_expr open = tp_gt(tp_abs(followed), tp_scale(CLOSED, w->gap_tolerance));
    tp_expr use_pose =
        tp_or(tp_eq(time, tp_like(time, 0)),
              w->scene->model.contacts[contact].finger ? tp_eq(followed, tp_like(time, INFINITY)) : open);
    return tp_select(use_pose, tp_scene_signal(w->scene, &w->at_start, &signal), followed);
}

static tp_expr own_signal(void *context, const tp_signal *signal) {
    const writer *w = context;
    tp_signal force = {.owner = TP_OF_CONTACT, .item = signal->item, .quantity = TP_SIGNAL_FORCE};
    switch (signal->quantity) {
    case TP_SIGNAL_FEASIBLE: return w->feasible;
    case TP_SIGNAL_FORM_CLOSURE: return w->form_closure;
    case TP_SIGNAL_JAMMED: return tp_like(w->h, 0);
    case TP_SIGNAL_RATE: return after_step(w, rate_of(w, signal->item));
    case TP_SIGNAL_GAP: return gap_of(w, signal->item);
    case TP_SIGNAL_DEPTH: return tp_max(tp_like(w->h, 0), tp_neg(gap_of(w, signal->item)));
    case TP_SIGNAL_IMPULSE: return if_feasible(w, tp_mul(w->h, tp_scene_signal(w->scene, &w->at_start, &force)));
    case TP_SIGNAL_ACCELERATION:
    case TP_SIGNAL_ALPHA: return after_step(w, tp_scene_signal(w->scene, &w->at_start, signal));
    case TP_SIGNAL_FORCE:
    case TP_SIGNAL_FORCE_VECTOR:
    case TP_SIGNAL_PEAK:
    case TP_SIGNAL_POINTS:
    case TP_SIGNAL_DRIVE_FORCE:
    case TP_SIGNAL_DRIVE_TORQUE:
        return signal->owner == TP_OF_FORCE ? NULL : if_feasible(w, tp_scene_signal(w->scene, &w->at_start, signal));
    default: return NULL;
    }
}

static const tp_expr *per_time(const writer *w, const tp_expr *impulses, int count) {
    tp_expr *forces = TP_TAKE(w->scene->build->arena, tp_expr, count);
    for (int i = 0; forces && i < count; i++) forces[i] = tp_apply_finite(TP_OP_DIV, impulses[i], w->h, NULL);
    return forces;
}

static void assign_pose(const tp_scene *scene, tp_program *program, const tp_expr *positions, tp_expr time) {
    for (int i = 0; i < scene->n_positions; i++) tp_assign(program, scene->state_slot + i, positions[i]);
    tp_assign(program, scene->build->time_slot, time);
}

/* G stays that of the start, and each gap gains a correction for what that misses at the step's end. */
static void write_trial(const writer *w, const tp_expr *positions) {
    const tp_scene *scene = w->scene;
    tp_assembly_step *step = w->step;
    tp_compiler *compiler = scene->build->compiler;
    tp_program *trial = tp_program_begin(compiler), *measure = tp_program_begin(compiler);
    int expected = tp_reserve(compiler, scene->n_points);
    step->misses = tp_reserve(compiler, scene->n_points);
    step->unmoved = tp_reserve(compiler, scene->n_points);
    tp_expr zero = tp_like(w->h, 0), length = zero;
    for (int i = 0; i < scene->n_points; i++) {
        const tp_touch *touch = &scene->points[i].touch;
        tp_expr rate = tp_div(touch->gap, w->h), miss = tp_sub(rate, slot_value(w, expected + i));
        tp_assign(trial, expected + i, tp_select(touch->exists, end_rate(w, i), tp_like(zero, NAN)));
        tp_assign(trial, step->unmoved + i, tp_select(w->closed[i], tp_neg(rate), zero));
        tp_assign(measure, step->misses + i, tp_select(tp_is_finite(miss), miss, zero));
        tp_assign(tp_setup_program(compiler), step->corrections + i, zero);
    }
    for (int b = 0; b < scene->model.n_bodies; b++)
        if (scene->bodies[b].rotation >= 0) length = tp_max(length, scene->bodies[b].length);
    step->settled = tp_snapshot_keep(&step->snapshot, tp_div(tp_scale(SETTLED, w->gap_tolerance), w->h));
    step->hair = tp_snapshot_keep(&step->snapshot,
                                  tp_div(tp_max(tp_scale(HAIR, length), tp_scale(SETTLED, w->gap_tolerance)), w->h));
    assign_pose(scene, trial, positions, w->h);
    assign_pose(scene, measure, scene->initial_state, zero);
    step->trial = trial;
    step->measure = measure;
    step->too_far = tp_add_reason(scene->build, TP_ROW_OUT_OF_MODEL,
                                  "the parts turn too far for one step, whose gaps do not settle; start them nearer to "
                                  "their seats, or use the analysis 'timestep'");
}

static bool write_advance(writer *w) {
    tp_scene *scene = w->scene;
    const tp_snapshot *snapshot = &w->step->snapshot;
    tp_expr *velocities = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    tp_expr *change = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    if (!velocities || !change) return false;
    for (int j = 0; j < scene->n_velocities; j++) {
        velocities[j] = tp_add(w->free_velocity[j], snapshot->change[j]);
        change[j] = tp_sub(velocities[j], scene->state[scene->n_positions + j]);
        tp_assign(w->advance, scene->state_slot + scene->n_positions + j, velocities[j]);
    }
    for (int b = 0; b < scene->model.n_bodies; b++) w->ending[b] = with_driven(w, b, velocities);
    const tp_expr *positions = tp_positions_after(scene, velocities, w->h);
    if (!positions) return false;
    assign_pose(scene, w->advance, positions, w->h);
    write_trial(w, positions);

    w->observed = w->at_start = (tp_response){.acceleration = per_time(w, change, scene->n_velocities),
                                              .normal_force = per_time(w, snapshot->point_load, scene->n_points),
                                              .friction = snapshot->no_friction,
                                              .joint_force = per_time(w, snapshot->joint_load, scene->n_joint_rows)};
    w->observed.own_signal = own_signal;
    w->observed.context = w;
    return !scene->build->arena->failed;
}

/* A mask, at the step's end: the points that were followed have left their features, or missed an overlap. */
static tp_expr is_misled(const writer *w, int contact) {
    tp_signal signal = {.owner = TP_OF_CONTACT, .item = contact, .quantity = TP_SIGNAL_GAP};
    tp_expr followed = after_step(w, followed_gap(w, contact)),
            actual = tp_scene_signal(w->scene, &w->at_start, &signal);
    tp_expr closed = tp_scale(CLOSED, w->gap_tolerance), allowed = tp_scale(2, closed);
    return tp_or(tp_and(tp_le(followed, closed), tp_gt(actual, allowed)),
                 tp_and(tp_truth(w->feasible), tp_lt(actual, tp_neg(allowed))));
}

static void write_check(const writer *w) {
    tp_build *build = w->scene->build;
    tp_expr reason = tp_like(w->h, 0);
    for (int c = w->scene->model.n_contacts - 1; c >= 0; c--) {
        const tp_contact *contact = &w->scene->model.contacts[c];
        if (contact->finger) continue;
        int own = tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                                "the parts move too far for one step, which ends with contact '%s' at other features "
                                "than it began with; start them nearer to their seats, or use the analysis 'timestep'",
                                contact->name);
        reason = tp_select(is_misled(w, c), tp_like(reason, own), reason);
    }
    tp_program *check = tp_program_begin(build->compiler);
    w->step->check = check;
    w->step->misled = tp_reserve(build->compiler, 1);
    tp_assign(check, w->step->misled, reason);
}

static const tp_program *write_joint_closing(tp_scene *scene) {
    if (scene->n_joint_rows == 0) return NULL;
    const tp_expr *projected = tp_scene_projection(scene);
    tp_program *program = tp_program_begin(scene->build->compiler);
    for (int i = 0; i < scene->n_positions; i++) tp_assign(program, scene->state_slot + i, projected[i]);
    return program;
}

static void keep_for_working(const writer *w) {
    const tp_scene *scene = w->scene;
    const tp_snapshot *snapshot = &w->step->snapshot;
    tp_shown_point *shown = TP_TAKE(scene->build->arena, tp_shown_point, scene->n_points);
    if (!shown) return;
    for (int i = 0; i < scene->n_points; i++) {
        tp_constraint normal = normal_of(&scene->points[i]);
        shown[i].gap = tp_snapshot_keep(snapshot, scene->points[i].touch.gap);
        shown[i].own_rate = tp_snapshot_keep(snapshot, tp_rate_at(&normal, w->driven));
        for (int side = 0; side < 2; side++)
            for (int k = 0; k < TP_DIRECTIONS; k++)
                shown[i].column[side][k] =
                    tp_snapshot_keep(snapshot, k < 3 ? normal.linear[side].at[k] : normal.angular[side].at[k - 3]);
    }
    w->step->shown = shown;
    w->step->step = tp_snapshot_keep(snapshot, w->h);
}

const tp_assembly_step *tp_compile_assembly(tp_build *build, const tp_driver_options *options, tp_compiled *compiled) {
    tp_assembly_step *step = TP_TAKE(build->arena, tp_assembly_step, 1);
    writer *w = TP_TAKE(build->arena, writer, 1);
    if (!step || !w || !tp_snapshot_begin(&step->snapshot, build)) return NULL;
    tp_scene *scene = step->snapshot.scene;
    if (step->snapshot.slotting) step->snapshot.slotting->looks_far = true;
    step->feasible = tp_reserve(build->compiler, 1);
    step->form_closure = tp_reserve(build->compiler, 1);
    step->corrections = tp_reserve(build->compiler, scene->n_points);
    *w = (writer){.step = step,
                  .scene = scene,
                  .advance = tp_program_begin(build->compiler),
                  .h = tp_map_get(build->per_row, build->plan->analysis.step),
                  .gap_tolerance = tp_map_get(build->per_row, build->plan->analysis.gap_tolerance),
                  .feasible = tp_slot(build->compiler, step->feasible, TP_PER_STEP),
                  .form_closure = tp_slot(build->compiler, step->form_closure, TP_PER_STEP),
                  .first_point = TP_TAKE(build->arena, int, scene->model.n_contacts + 1),
                  .free_velocity = TP_TAKE(build->arena, tp_expr, scene->n_velocities),
                  .driven = TP_TAKE(build->arena, tp_twist, scene->model.n_bodies),
                  .free = TP_TAKE(build->arena, tp_twist, scene->model.n_bodies),
                  .ending = TP_TAKE(build->arena, tp_twist, scene->model.n_bodies),
                  .closed = TP_TAKE(build->arena, tp_expr, scene->n_points)};
    if (build->arena->failed) return NULL;
    predict(w);
    if (!pose(w) || !write_advance(w)) return NULL;
    step->advance = w->advance;
    step->close_joints = write_joint_closing(scene);
    write_check(w);
    tp_snapshot_watch(&step->snapshot, &w->observed, w->h, options, compiled);
    if (options->trace || build->plan->design.rows == 1) keep_for_working(w);
    return step;
}
