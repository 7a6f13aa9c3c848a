/* The programs that move the bodies. */
#include "rigid/equations/stages.h"
#include "rigid/motion.h"

/* Friction has struck a body if it takes over 1/SUDDEN of its speed, and SUDDEN times what forces and approaches could.
 */
#define SUDDEN 16

static void assign_positions(tp_step_writer *writer, tp_program *program, const tp_expr *positions) {
    for (int i = 0; positions && i < writer->scene->n_positions; i++)
        tp_assign(program, writer->scene->state_slot + i, positions[i]);
}

const tp_program *tp_write_half_step(tp_step_writer *writer, const tp_step_times *times) {
    const tp_scene *scene = writer->scene;
    tp_program *program = tp_program_begin(writer->build->compiler);
    tp_expr half = tp_scale(0.5, times->length);
    assign_positions(writer, program, tp_positions_after(scene, scene->state + scene->n_positions, half));
    tp_assign(program, writer->build->time_slot, tp_add(times->start, half));
    if (writer->stepper->own_states) tp_foresee_own_states(writer->stepper->own_states, program, half);
    return program;
}

/* A run of bounces would pass for a steady torque, and pump energy into the spin. So a bounce raises no rate. */
static void remember_spin_rates(tp_step_writer *writer, tp_program *program, int spin_rates,
                                const tp_prediction *predicted, const tp_expr *velocities) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    stepper->bouncing = stepper->gyroscopic && stepper->bounces ? tp_reserve(writer->build->compiler, 1) : -1;
    tp_expr bouncing =
        stepper->bouncing < 0 ? tp_boolean(writer->build->graph, false) : tp_read(writer, stepper->bouncing);
    for (int body = 0; body < scene->model.n_bodies; body++) {
        if (tp_is_isotropic(scene, body)) continue;
        tp_vec change = tp_vec_sub(tp_body_twist(scene, body, velocities).angular, scene->bodies[body].angular);
        tp_vec rate = tp_vec_scale(tp_inverse(writer->h), tp_vec_sub(change, predicted->gyroscopic[body]));
        tp_vec last =
            tp_vec_of(tp_read(writer, spin_rates), tp_read(writer, spin_rates + 1), tp_read(writer, spin_rates + 2));
        rate = tp_vec_select(tp_and(bouncing, tp_gt(tp_dot(rate, rate), tp_dot(last, last))), last, rate);
        for (int k = 0; k < 3; k++) {
            tp_assign(program, spin_rates + k, rate.at[k]);
            tp_assign(program, spin_rates + 3 + k, last.at[k]);
        }
        spin_rates += 6;
    }
}

/* A mask: Painleve's impact, which has no approach to tell it by. `change` is what the contact problem adds. */
static tp_expr stops_suddenly(const tp_step_writer *writer, const tp_prediction *predicted, const tp_expr *change) {
    const tp_scene *scene = writer->scene;
    const tp_expr *before = scene->state + scene->n_positions;
    tp_expr never = tp_boolean(writer->build->graph, false), stops = never,
            smooth = tp_read(writer, writer->stepper->scale);
    bool rubs = false;
    for (int c = 0; c < scene->model.n_contacts; c++)
        rubs |= !tp_is_value(scene->model.contacts[c].friction.coulomb, 0);
    if (!rubs || !writer->stepper->watches_impacts) return never;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        tp_twist old = tp_body_twist(scene, b, before), free = tp_body_twist(scene, b, predicted->velocities);
        tp_twist forced = {tp_vec_sub(free.linear, old.linear), tp_vec_sub(free.angular, old.angular)};
        smooth = tp_max(smooth, tp_speed_of(forced, scene->bodies[b].length));
    }
    for (int b = 0; b < scene->model.n_bodies; b++) {
        tp_expr speed = tp_speed_of(tp_body_twist(scene, b, before), scene->bodies[b].length);
        tp_expr jump = tp_speed_of(tp_body_twist(scene, b, change), scene->bodies[b].length);
        tp_expr was_moving = tp_gt(speed, tp_scale(SUDDEN, smooth));
        stops = tp_or(stops,
                      tp_and(was_moving, tp_gt(jump, tp_max(tp_scale(SUDDEN, smooth), tp_scale(1.0 / SUDDEN, speed)))));
    }
    return writer->last_steps ? tp_when(writer->last_steps, stops, never) : stops;
}

/* Moreau's step lets a body sink, and the forces' work on the way stays in its speed. An impact that is nearly elastic
 * may not take that away, so the lift back out would add energy. The row keeps an account of what contact has taken. */
static void write_dissipation(tp_step_writer *writer, tp_program *program, const tp_prediction *predicted,
                              const tp_expr *change, const tp_expr *velocities) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    stepper->dissipated = tp_reserve_zeros(writer, 1);
    stepper->rationed = tp_reserve(writer->build->compiler, 1);
    tp_list_slots(writer, &stepper->progress, stepper->dissipated, 1);
    tp_list_slots(writer, &stepper->positions, stepper->dissipated, 1);
    tp_expr zero = tp_like(writer->h, 0), work = zero;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        tp_twist jump = tp_body_twist(scene, b, change), sum = tp_body_twist(scene, b, velocities);
        sum = tp_twist_sum(sum, tp_body_twist(scene, b, scene->state + scene->n_positions));
        if (!tp_is_isotropic(scene, b)) sum.angular = tp_vec_add(sum.angular, predicted->gyroscopic[b]);
        work = tp_add(work, tp_fma(body->mass, tp_dot(jump.linear, sum.linear),
                                   tp_dot(jump.angular, tp_mat_vec(body->inertia, sum.angular))));
    }
    if (scene->n_springs) work = tp_min(work, zero); /* what they give back is not contact's */
    tp_assign(program, stepper->dissipated, tp_fma(tp_like(work, -0.5), work, tp_read(writer, stepper->dissipated)));
}

/* The projection's move, or as much of it as that account pays for. */
static void write_separation(tp_step_writer *writer, const tp_expr *change) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    tp_program *program = tp_program_begin(writer->build->compiler);
    tp_expr time = writer->step, zero = tp_like(time, 0), power = zero;
    if (stepper->dissipated >= 0) {
        for (int b = 0; b < scene->model.n_bodies; b++) {
            tp_twist move = tp_body_twist(scene, b, change);
            power = tp_sub(power, tp_add(tp_dot(scene->bodies[b].force, move.linear),
                                         tp_dot(scene->bodies[b].torque, move.angular)));
        }
        tp_expr account = tp_read(writer, stepper->dissipated), means = tp_max(account, zero);
        tp_expr too_dear = tp_and(tp_read(writer, stepper->rationed), tp_gt(tp_mul(power, time), means));
        time = tp_select(too_dear, tp_div(means, power), time);
        tp_assign(program, stepper->dissipated,
                  tp_select(tp_gt(writer->steps, zero), tp_fms(power, time, account), zero));
    }
    assign_positions(writer, program, tp_positions_after(scene, change, time));
    stepper->separate = program;
}

bool tp_write_advance(tp_step_writer *writer, const tp_step_times *times, const tp_step_memory *slots,
                      const tp_prediction *predicted) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    tp_expr *velocities = TP_TAKE(writer->build->arena, tp_expr, scene->n_velocities);
    for (int j = 0; velocities && j < scene->n_velocities; j++) velocities[j] = tp_read(writer, stepper->change + j);
    const tp_expr *change = velocities ? tp_unscale(scene, writer->roots, velocities) : NULL;
    tp_expr *forces = TP_TAKE(writer->build->arena, tp_expr, scene->n_joint_rows);
    if (!change || !forces) return false;
    tp_program *program = tp_program_begin(writer->build->compiler);
    tp_expr h = writer->h, per_time = tp_inverse(h);
    for (int j = 0; j < scene->n_velocities; j++) {
        velocities[j] = tp_add(predicted->velocities[j], change[j]);
        tp_assign(program, scene->state_slot + scene->n_positions + j, velocities[j]);
        tp_assign(program, slots->accelerations + j,
                  tp_mul(tp_sub(velocities[j], scene->state[scene->n_positions + j]), per_time));
    }
    for (int i = 0; i < scene->n_joint_rows; i++)
        forces[i] = tp_mul(tp_add(predicted->joint_impulses[i], writer->joint_impulse[i]), per_time);
    if (!tp_advance_loops(writer, program, &predicted->loops, change, forces)) return false;
    for (int i = 0; i < scene->n_joint_rows; i++) tp_assign(program, slots->joint_forces + i, forces[i]);
    assign_positions(writer, program, tp_positions_after(scene, velocities, writer->moreau ? tp_scale(0.5, h) : h));
    tp_remember_spring_loads(writer, program);
    tp_remember_gains(writer, program);
    remember_spin_rates(writer, program, slots->spin_rates, predicted, velocities);
    for (int body = 0; body < scene->model.n_bodies; body++) tp_remember_drive(program, &predicted->drives[body]);
    tp_assign(program, stepper->elapsed, tp_add(tp_read(writer, stepper->elapsed), tp_read(writer, stepper->fraction)));
    tp_assign(program, stepper->time, times->end);
    tp_assign(program, stepper->steps, tp_offset(tp_read(writer, stepper->steps), 1));
    tp_assign(program, stepper->worst_residual,
              tp_max(tp_read(writer, stepper->worst_residual), tp_read(writer, stepper->residual)));
    stepper->stops = tp_keep_mask(writer, program, stops_suddenly(writer, predicted, change));
    if (stepper->bounces && !stepper->driven) write_dissipation(writer, program, predicted, change, velocities);
    stepper->advance = program;
    write_separation(writer, change);
    return tp_write_deflection(writer, velocities);
}

bool tp_write_joint_programs(tp_step_writer *writer, bool has_loops) {
    tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    tp_compiler *compiler = writer->build->compiler;
    if (scene->n_joint_rows == 0) return true;
    const tp_expr *projected = tp_scene_projection(scene);
    if (!projected) return false;
    tp_expr worst = tp_like(writer->h, 0);
    for (int i = 0; i < scene->n_joint_rows; i++) {
        const tp_joint_row *row = &scene->joint_rows[i];
        tp_expr travelled = tp_rounded_length(scene, row->constraint.body);
        worst = tp_max(worst, tp_abs(row->rotational ? row->violation : tp_div(row->violation, travelled)));
    }
    tp_program *measure = tp_program_begin(compiler), *close = tp_program_begin(compiler);
    stepper->apart = tp_keep(writer, measure, tp_gt(worst, tp_like(worst, TP_JOINT_TOLERANCE)));
    stepper->broken = tp_keep(writer, measure, tp_gt(worst, tp_like(worst, 1e-7)));
    tp_expr apart = tp_read(writer, stepper->apart), stays = tp_boolean(writer->build->graph, has_loops);
    for (int i = 0; i < scene->n_positions; i++) {
        tp_assign(close, scene->state_slot + i, tp_select(apart, projected[i], scene->state[i]));
        stays = tp_and(stays, tp_eq(projected[i], scene->state[i]));
    }
    stepper->stays = tp_keep_mask(writer, close, stays);
    stepper->measure_joints = measure;
    stepper->close_joints = close;
    if (!writer->moreau) return true;
    tp_program *mend = tp_program_begin(compiler);
    for (int i = scene->n_positions; i < scene->n_positions + scene->n_velocities; i++)
        tp_assign(mend, scene->state_slot + i, projected[i]);
    stepper->mend_velocities = mend;
    return true;
}
