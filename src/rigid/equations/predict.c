/* The free motion of a step: applied forces, the gyroscopic term, drives and joints. */
#include "mechanics/linkage.h"
#include "rigid/equations/stages.h"
#include "rigid/motion.h"

static tp_vec kept_vec(tp_step_writer *writer, tp_program *program, tp_vec v) {
    for (int k = 0; k < 3; k++) v.at[k] = tp_kept(writer, program, v.at[k]);
    return v;
}

/* The gyroscopic term belongs at the step's middle, where half the step's other impulses have acted. They are not
 * known yet, so the shortest vector between the last two steps' stands in; that leaves impacts out. */
static tp_vec gyroscopic_change(tp_step_writer *writer, int body, int spin_rates, tp_expr h) {
    tp_vec last, back;
    for (int k = 0; k < 3; k++) {
        last.at[k] = tp_read(writer, spin_rates + k);
        back.at[k] = tp_sub(tp_read(writer, spin_rates + 3 + k), last.at[k]);
    }
    tp_expr share = tp_div(tp_neg(tp_dot(last, back)), tp_offset(tp_dot(back, back), 1e-200));
    tp_vec least = tp_vec_fma(tp_max(tp_like(h, 0), tp_min(share, tp_like(h, 1))), back, last);
    tp_vec spin = tp_vec_fma(tp_scale(0.5, h), least, writer->scene->bodies[body].angular);
    return tp_gyroscopic_change(writer->scene, body, spin, h);
}

tp_map *tp_coast_to_end(const tp_step_writer *writer, const tp_step_times *times) {
    const tp_scene *scene = writer->scene;
    tp_expr time = writer->moreau ? tp_scale(0.5, times->length) : times->length;
    const tp_expr *positions = tp_positions_after(scene, scene->state + scene->n_positions, time);
    if (!positions) return NULL;
    tp_map *coasted = tp_substitution(writer->build->graph, NULL, NULL);
    tp_map_set(coasted, writer->build->time, times->end);
    for (int i = 0; i < scene->n_positions; i++) tp_map_set(coasted, scene->state[i], positions[i]);
    return coasted;
}

/* Stewart-Trinkle's row aims at no violation at the step's end, and learns of the curvature by coasting there. A fine
 * step takes the series of that, unless they differ by more than the projection leaves. `now` is the row's rate. */
static tp_expr chord_bias(const tp_step_writer *writer, const tp_joint_row *row, tp_expr now, const tp_twist *means,
                          const tp_twist *leads) {
    tp_expr curvature = tp_curvature(writer, &row->constraint);
    tp_expr coasted = tp_sub(tp_div(tp_map_get(writer->coasted, row->violation), writer->h), now);
    coasted = tp_add(tp_add(coasted, tp_rate_at(&row->constraint, leads)), tp_over_lead(writer, curvature));
    tp_expr series = tp_fma(writer->aim, curvature, tp_rate_at(&row->constraint, means));
    tp_expr length = row->rotational ? tp_like(now, 1) : tp_rounded_length(writer->scene, row->constraint.body);
    tp_expr agree = tp_le(tp_mul(writer->h, tp_abs(tp_sub(series, coasted))), tp_scale(2 * TP_JOINT_TOLERANCE, length));
    return tp_when(tp_is_fine(writer), tp_select(agree, series, coasted), coasted);
}

/* How fast each joint row would come apart at the free twists `twists`. Moreau's holds for the mean of the two
 * velocities. */
static tp_expr *joint_rates(tp_step_writer *writer, const tp_twist *twists, const tp_drive *drives) {
    const tp_scene *scene = writer->scene;
    const tp_expr *velocities = scene->state + scene->n_positions;
    tp_expr *rates = TP_TAKE(writer->build->arena, tp_expr, scene->n_joint_rows);
    tp_twist *before = TP_TAKE(writer->build->arena, tp_twist, scene->model.n_bodies);
    tp_twist *driven = TP_TAKE(writer->build->arena, tp_twist, scene->model.n_bodies);
    tp_twist *means = TP_TAKE(writer->build->arena, tp_twist, scene->model.n_bodies);
    if (!rates || !before || !driven || !means) return NULL;
    for (int body = 0; body < scene->model.n_bodies; body++) {
        before[body] = tp_body_twist(scene, body, velocities);
        driven[body] = drives[body].of_joints;
        means[body] = drives[body].mean;
    }
    for (int i = 0; i < scene->n_joint_rows; i++) {
        const tp_joint_row *row = &scene->joint_rows[i];
        tp_expr now = tp_rate_at(&row->constraint, before);
        tp_expr bias = writer->moreau ? tp_fma(tp_like(now, 2), tp_rate_at(&row->constraint, driven), now)
                                      : chord_bias(writer, row, now, means, driven);
        rates[i] = tp_add(tp_rate_at(&row->constraint, twists), bias);
    }
    return rates;
}

/* Adds the impulses that keep the joints to `twists`, so that the contact problem's joint rows are consistent. */
static bool keep_joints(tp_step_writer *writer, tp_program *program, const tp_step_times *times, tp_twist *twists,
                        tp_prediction *out) {
    tp_scene *scene = writer->scene;
    if (scene->n_joint_rows == 0) return true;
    tp_twist *unconstrained = TP_TAKE(writer->build->arena, tp_twist, scene->model.n_bodies);
    tp_twist *unforced = TP_TAKE(writer->build->arena, tp_twist, scene->model.n_bodies);
    if (!unconstrained || !unforced) return false;
    for (int body = 0; body < scene->model.n_bodies; body++) {
        unconstrained[body] = twists[body];
        unforced[body] = tp_body_twist(scene, body, scene->state + scene->n_positions);
    }
    const tp_expr *rates = joint_rates(writer, twists, out->drives);
    const tp_expr *impulses = rates ? tp_scene_joint_multipliers(scene, rates) : NULL;
    for (int i = 0; impulses && i < scene->n_joint_rows; i++) {
        const tp_constraint *row = &scene->joint_rows[i].constraint;
        for (int side = 0; side < tp_count_sides(row); side++) {
            int body = row->body[side];
            twists[body] = tp_twist_sum(
                twists[body], tp_respond(&scene->bodies[body], impulses[i], row->linear[side], row->angular[side]));
        }
        out->joint_impulses[i] = tp_kept(writer, program, impulses[i]);
    }
    const tp_branch_step step = {times->length, joint_rates(writer, unforced, out->drives)};
    return impulses && step.rates && tp_predict_loops(writer, &step, unconstrained, twists, &out->loops);
}

/* What the joints leave of the gyroscopic terms, for each velocity, as impacts see it. NULL without memory. */
static const tp_expr *gyroscopic_within_joints(tp_step_writer *writer, tp_program *program,
                                               const tp_prediction *predicted) {
    const tp_scene *scene = writer->scene;
    tp_expr *change = TP_TAKE(writer->build->arena, tp_expr, scene->n_velocities);
    tp_expr *rates = TP_TAKE(writer->build->arena, tp_expr, scene->n_joint_rows);
    tp_twist *twists = TP_TAKE(writer->build->arena, tp_twist, scene->model.n_bodies);
    if (!change || !rates || !twists) return NULL;
    tp_vec none = tp_vec_zero(writer->build->graph);
    for (int body = 0; body < scene->model.n_bodies; body++) {
        twists[body] = (tp_twist){none, tp_is_isotropic(scene, body) ? none : predicted->gyroscopic[body]};
        tp_set_body_twist(scene, body, twists[body], change);
    }
    if (scene->n_joint_rows && writer->stepper->gyroscopic && writer->stepper->bounces) {
        for (int i = 0; i < scene->n_joint_rows; i++) rates[i] = tp_rate_at(&scene->joint_rows[i].constraint, twists);
        const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
        if (!linkage || !tp_linkage_correct(linkage, rates, change)) return NULL;
    }
    for (int j = 0; j < scene->n_velocities; j++) change[j] = tp_kept(writer, program, change[j]);
    return change;
}

static tp_twist with_drive(const tp_scene_body *body, tp_twist free, tp_twist driven) {
    for (int k = 0; k < 3; k++) {
        if (body->velocity[k] < 0) free.linear.at[k] = driven.linear.at[k];
        if (body->velocity[3 + k] < 0) free.angular.at[k] = driven.angular.at[k];
    }
    return free;
}

/* Puts the predicted velocities and the prescribed ones in slots of their own, which can be cleared. */
static void store_prediction(tp_step_writer *writer, tp_program *program, const tp_twist *twists, tp_prediction *out) {
    const tp_scene *scene = writer->scene;
    for (int body = 0; body < scene->model.n_bodies; body++) {
        tp_twist twist = tp_twist_sum(twists[body], out->drives[body].mean);
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            tp_expr *value = k < 3 ? &twist.linear.at[k] : &twist.angular.at[k - 3];
            if (tp_is_value(*value, 0)) continue;
            int slot = tp_reserve(writer->build->compiler, 1);
            tp_list_slots(writer, &writer->stepper->predicted, slot, 1);
            tp_assign(program, slot, *value);
            *value = tp_read(writer, slot);
        }
        tp_set_body_twist(scene, body, twist, out->velocities);
        writer->predicted[body] = twist;
        writer->coasting[body] =
            with_drive(&scene->bodies[body], tp_body_twist(scene, body, scene->state + scene->n_positions), twist);
    }
}

static void show_to_contacts(tp_step_writer *writer, int body, const tp_prediction *predicted,
                             const tp_expr *gyroscopic) {
    const tp_scene *scene = writer->scene;
    const tp_drive *drive = &predicted->drives[body];
    tp_twist own[TP_CONTACT_TWISTS] = {writer->coasting[body], writer->coasting[body], writer->predicted[body],
                                       drive->of_contacts[TP_DRIVEN]};
    own[TP_ARRIVING] = tp_twist_sum(own[TP_ARRIVING], tp_body_twist(scene, body, gyroscopic));
    for (int i = 0; i < TP_CONTACT_TWISTS; i++)
        writer->twists[i][body] =
            writer->moreau ? with_drive(&scene->bodies[body], own[i], drive->of_contacts[i]) : own[i];
}

bool tp_write_predict(tp_step_writer *writer, const tp_step_times *times, const tp_step_memory *slots,
                      tp_prediction *out) {
    const tp_scene *scene = writer->scene;
    tp_program *program = tp_program_begin(writer->build->compiler);
    tp_twist *twists = TP_TAKE(writer->build->arena, tp_twist, scene->model.n_bodies);
    if (!twists) return false;
    tp_expr h = times->length, speed = tp_like(h, 0), noise = speed, energy = speed;
    /* Gaps bring their rounding into the rows. In a fine step only the projection corrects so little. */
    tp_expr gaps = tp_fineness(writer);
    if (!tp_is_value(gaps, 1)) gaps = tp_select(writer->projecting, tp_like(h, 1), gaps);
    for (int body = 0, spin_rates = slots->spin_rates; body < scene->model.n_bodies; body++) {
        const tp_scene_body *moving = &scene->bodies[body];
        tp_twist twist = tp_body_twist(scene, body, scene->state + scene->n_positions);
        twist = tp_twist_sum(twist, tp_respond(moving, h, moving->force, moving->torque));
        if (!tp_is_isotropic(scene, body)) {
            tp_vec change = gyroscopic_change(writer, body, spin_rates, h);
            twist.angular = tp_vec_add(twist.angular, change);
            out->gyroscopic[body] = change;
            spin_rates += 6;
        }
        twists[body] = twist;
        tp_drive *drive = &out->drives[body];
        *drive = tp_write_drive(writer, program, times, body, &noise);
        writer->twists[TP_BEFORE][body] = with_drive(moving, (tp_twist){moving->linear, moving->angular}, drive->mean);
        writer->stepper->driven |= !tp_vec_is_zero(drive->mean.linear) || !tp_vec_is_zero(drive->mean.angular);
        tp_expr own_speed = tp_speed_of(tp_twist_sum(twist, drive->of_contacts[TP_AFTER]), moving->length);
        speed = tp_max(speed, own_speed);
        writer->roots[body] = tp_body_mass_root(scene, body);
        if (!tp_is_value(writer->roots[body].mobility, 0)) {
            noise = tp_max(noise, tp_mul(gaps, tp_div(moving->length, writer->step)));
            energy = tp_fma(tp_square(own_speed), tp_scale(0.5, tp_inverse(writer->roots[body].mobility)), energy);
        }
        for (int k = 0; k < 3; k++)
            writer->roots[body].angular.row[k] = kept_vec(writer, program, writer->roots[body].angular.row[k]);
    }
    if (!keep_joints(writer, program, times, twists, out)) return false;
    if (!tp_raise_taut_joints(writer, program, slots->joint_forces)) return false;
    store_prediction(writer, program, twists, out);
    const tp_expr *gyroscopic = gyroscopic_within_joints(writer, program, out);
    if (!gyroscopic) return false;
    for (int body = 0; body < scene->model.n_bodies; body++) {
        show_to_contacts(writer, body, out, gyroscopic);
        if (!tp_is_isotropic(scene, body)) out->gyroscopic[body] = kept_vec(writer, program, out->gyroscopic[body]);
    }
    writer->stepper->speed = tp_keep(writer, program, tp_fma(tp_like(h, 1.0 / 16), noise, speed));
    writer->stepper->energy = tp_keep(writer, program, energy);
    writer->stepper->predict = program;
    return true;
}
