/* The rows of a step's contact problem: springs, joints and contact points. */
#include "rigid/equations/writer.h"

static tp_expr mobility_of(const tp_step_writer *writer, const int body[2]) {
    tp_expr sum = tp_add(writer->roots[body[0]].mobility, writer->roots[body[1]].mobility);
    return tp_is_value(sum, 0) ? tp_like(sum, 1) : sum;
}

/* The floor keeps a row of rounding errors, along which nothing can move, from acting as a constraint. */
static tp_expr weight_of(const tp_step_writer *writer, tp_expr diagonal, const int body[2]) {
    static const double FLOOR = 1e-6;
    return tp_fma(tp_like(diagonal, FLOOR), mobility_of(writer, body), diagonal);
}

static void keep_row(tp_step_writer *writer, tp_program *program, const tp_scaled_row *row, tp_block *block,
                     int index) {
    block->width = row->width;
    for (int j = 0; j < row->width; j++) {
        block->velocity[j] = row->velocity[j];
        block->g[index][j] = tp_keep(writer, program, row->g[j]);
    }
}

tp_expr tp_speed_factor(const tp_scene *scene, const tp_constraint *constraint) {
    if (!tp_vec_is_zero(constraint->linear[0]) || !tp_vec_is_zero(constraint->linear[1]))
        return tp_constant(scene->build->graph, 1);
    int side = scene->bodies[constraint->body[0]].velocity[5] >= 0 ? 0 : 1;
    return scene->bodies[constraint->body[side]].length;
}

tp_expr tp_write_bilateral(tp_step_writer *writer, tp_program *program, const tp_constraint *constraint, tp_expr rate,
                           tp_expr softness, tp_block *block) {
    tp_expr factor = tp_speed_factor(writer->scene, constraint);
    tp_scaled_row row = tp_scale_row(writer->scene, writer->roots, constraint);
    for (int j = 0; j < row.width; j++) row.g[j] = tp_mul(factor, row.g[j]);
    keep_row(writer, program, &row, block, 0);
    block->q[0] = tp_keep(writer, program, tp_mul(factor, rate));
    block->law = tp_keep(writer, program, tp_mul(tp_square(factor), softness));
    block->weight =
        tp_keep(writer, program, weight_of(writer, tp_row_weight(writer->build->graph, &row), constraint->body));
    return tp_mul(factor, tp_read(writer, block->impulse));
}

/* About the radius on which a joint row's point goes round [m]; NULL if neither body is free to turn. */
static tp_expr joint_size(const tp_scene *scene, const tp_constraint *row) {
    tp_expr size = tp_constant(scene->build->graph, 0);
    for (int side = 0; side < 2; side++)
        if (scene->bodies[row->body[side]].velocity[5] >= 0) size = tp_add(size, scene->bodies[row->body[side]].length);
    if (tp_is_value(size, 0)) return NULL;
    if (tp_vec_is_zero(row->linear[0]) && tp_vec_is_zero(row->linear[1])) return size;
    return tp_add(size, tp_speed_of((tp_twist){row->angular[0], row->angular[1]}, tp_like(size, 1)));
}

/* The predicted velocities keep the joints, so q is 0; it has a slot of its own because its correction may be put off.
 */
static void write_joint_row(tp_step_writer *writer, tp_program *program, int row, tp_block *block) {
    const tp_constraint *constraint = &writer->scene->joint_rows[row].constraint;
    tp_expr zero = tp_like(writer->h, 0), rate = tp_rate_at(constraint, writer->twists[TP_AFTER]);
    writer->joint_impulse[row] = tp_write_bilateral(writer, program, constraint, zero, zero, block);
    block->q[0] = tp_reserve(writer->build->compiler, 1);
    block->correction[0] = tp_reserve(writer->build->compiler, 1);
    tp_assign(program, block->q[0], zero);
    rate = tp_mul(tp_speed_factor(writer->scene, constraint), rate);
    tp_assign(program, block->correction[0], rate);
    tp_expr size = joint_size(writer->scene, constraint);
    if (size)
        tp_raise(writer, TP_TOO_FAST,
                 tp_gt(tp_mul(writer->h, tp_abs(rate)), tp_scale(tp_refined(writer, TP_LONGEST_BEND, 2), size)));
}

/* A slot's, or a fenced point's, is masked as a whole. */
static tp_scaled_row existing_row(const tp_step_writer *writer, const tp_constraint *constraint,
                                  const tp_touch *touch) {
    tp_scaled_row row = tp_scale_row(writer->scene, writer->roots, constraint);
    for (int j = 0; !touch->is_used && !touch->is_fenced && j < row.width; j++)
        row.g[j] = tp_select(touch->exists, row.g[j], tp_like(writer->h, 0));
    return row;
}

/* The trace of G G'. Rows along all axes of a frame shift the bodies as those along the world's would. */
static tp_expr trace_of(const tp_step_writer *writer, const tp_scene_point *point, const tp_constraint *rows,
                        int count) {
    tp_expr sum = tp_like(writer->h, 0);
    bool is_frame = !point->inner && count == writer->scene->model.dimensions;
    for (int k = 0; k < count; k++) {
        tp_constraint own = rows[k];
        for (int side = 0; is_frame && side < 2; side++) {
            own.only_turns[side] = true;
            sum = tp_add(sum, tp_square(writer->roots[own.body[side]].linear.at[k]));
        }
        tp_scaled_row row = existing_row(writer, &own, &point->touch);
        sum = tp_add(sum, tp_row_weight(writer->build->graph, &row));
    }
    return sum;
}

tp_expr tp_write_rows(tp_step_writer *writer, const tp_constraint *rows, const tp_scene_point *point, tp_block *block) {
    const tp_touch *touch = &point->touch;
    tp_expr zero = tp_like(writer->h, 0), diagonal = trace_of(writer, point, rows, block->rows), normal = zero;
    for (int k = 0; k < block->rows; k++) {
        tp_scaled_row row = existing_row(writer, &rows[k], touch);
        if (k == 0) normal = tp_row_weight(writer->build->graph, &row);
        for (int j = 0; j < row.width; j++) row.g[j] = tp_if_used(touch, row.g[j], zero);
        keep_row(writer, writer->fill, &row, block, k);
    }
    tp_expr weight = weight_of(writer, tp_scale(1.0 / block->rows, diagonal), rows->body);
    block->weight = tp_keep(writer, writer->fill, tp_if_used(touch, weight, tp_like(zero, 1)));
    return normal;
}

static void write_fill(tp_step_writer *writer) {
    tp_stepper *stepper = writer->stepper;
    stepper->fill = writer->fill = tp_program_begin(writer->build->compiler);
    for (int i = 0; i < stepper->n_blocks; i++) {
        if (i < stepper->n_springs)
            tp_write_spring(writer, writer->fill, i);
        else if (i < stepper->n_bilateral)
            write_joint_row(writer, writer->fill, i - stepper->n_springs, &writer->blocks[i]);
        else if (writer->scene->points[i - stepper->n_bilateral].follows)
            tp_write_follower(writer, i - stepper->n_bilateral);
        else if (tp_is_gated(writer, &writer->scene->points[i - stepper->n_bilateral]))
            i += tp_write_gated_points(writer, i - stepper->n_bilateral) - 1;
        else
            tp_write_point(writer, i - stepper->n_bilateral, &writer->blocks[i]);
    }
    tp_end_gates(writer);
    if (!writer->batched) tp_raise_stiff_forces(writer);
    if (!writer->batched) tp_raise_passed_knots(writer);
    tp_expr zero = tp_like(writer->h, 0), sum = zero;
    for (int flag = 0; flag < TP_FLAGS; flag++)
        if (writer->flags[flag]) sum = tp_add(sum, tp_select(writer->flags[flag], tp_like(sum, 1 << flag), zero));
    stepper->flags = sum == zero ? -1 : tp_keep(writer, writer->fill, sum);
}

static void lay_out_impulses(tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    int total = 0;
    for (int i = 0; i < stepper->n_blocks; i++) {
        tp_block *block = &writer->blocks[i];
        block->bilateral = i < stepper->n_bilateral;
        bool rubs =
            !block->bilateral &&
            !tp_is_value(scene->model.contacts[scene->points[i - stepper->n_bilateral].contact].friction.coulomb, 0);
        block->rows = rubs ? scene->model.dimensions : 1;
        block->impulse = total;
        block->correction[0] = block->rebound = -1;
        total += block->rows;
    }
    int first = tp_reserve(writer->build->compiler, total);
    for (int i = 0; i < stepper->n_blocks; i++) writer->blocks[i].impulse += first;
    tp_list_slots(writer, &stepper->impulses, first, total);
}

bool tp_write_blocks(tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    tp_arena *arena = writer->build->arena;
    stepper->n_springs = scene->n_springs;
    stepper->n_bilateral = scene->n_springs + scene->n_joint_rows;
    stepper->n_blocks = stepper->n_bilateral + scene->n_points;
    stepper->blocks = writer->blocks = TP_TAKE(arena, tp_block, stepper->n_blocks);
    writer->points = TP_TAKE(arena, tp_point_result, scene->n_points);
    writer->joint_impulse = TP_TAKE(arena, tp_expr, scene->n_joint_rows);
    if (arena->failed) return false;
    lay_out_impulses(writer);
    write_fill(writer);
    return true;
}
