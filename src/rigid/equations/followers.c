/* Resistance to rolling and spinning, as blocks of a step's contact problem. A follower's normal row has a column of
 * its own, so its q sets its load. That starts as its leader's in the last step, and is revised until it is that of
 * this one.
 */
#include "rigid/equations/writer.h"

#include <math.h>

static tp_block *block_of(const tp_step_writer *writer, int point) {
    return &writer->blocks[writer->stepper->n_bilateral + point];
}

static int own_slot(const tp_step_writer *writer, tp_expr value) {
    int slot = tp_reserve(writer->build->compiler, 1);
    tp_assign(writer->fill, slot, value);
    return slot;
}

/* The speed that a load gives the follower's own column; 0 while it takes no part. */
static tp_expr pressing_of(const tp_step_writer *writer, int index, tp_expr weight) {
    return tp_mul(weight, tp_read(writer, block_of(writer, writer->scene->points[index].leader)->impulse));
}

static tp_expr q_for(const tp_step_writer *writer, tp_expr pressing) {
    tp_expr acts = tp_and(tp_gt(pressing, tp_like(pressing, 0)), tp_not(writer->projecting));
    return tp_select(acts, tp_neg(pressing), tp_like(pressing, INFINITY));
}

/* Per row, and about that of its other rows. */
static tp_expr weight_of(const tp_step_writer *writer, const tp_scene_point *point) {
    tp_expr sum = tp_add(writer->roots[point->body[0]].mobility, writer->roots[point->body[1]].mobility);
    return tp_is_value(sum, 0) ? tp_like(sum, 1) : sum;
}

void tp_write_follower(tp_step_writer *writer, int index) {
    const tp_scene *scene = writer->scene;
    const tp_scene_point *point = &scene->points[index];
    tp_block *block = block_of(writer, index);
    tp_expr zero = tp_like(writer->h, 0), weight = weight_of(writer, point);
    for (int k = 0; k < block->rows; k++) {
        const tp_constraint *constraint = &point->inner[k ? k : 1];
        tp_scaled_row row = tp_scale_row(scene, writer->roots, constraint);
        block->width = row.width + 1;
        for (int j = 0; j < row.width; j++) {
            block->velocity[j] = row.velocity[j];
            block->g[k][j] = tp_keep(writer, writer->fill, k ? row.g[j] : zero);
        }
        block->velocity[row.width] = tp_follower_column(scene, index);
        block->g[k][row.width] = tp_keep(writer, writer->fill, k ? zero : tp_sqrt(weight));
        block->q[k] = own_slot(writer, k ? tp_rate_at(constraint, writer->twists[TP_AFTER])
                                         : q_for(writer, pressing_of(writer, index, weight)));
        block->correction[k] = own_slot(writer, zero);
        if (writer->stepper->bounces)
            block->arriving[k] =
                tp_keep(writer, writer->fill, k ? tp_rate_at(constraint, writer->twists[TP_ARRIVING]) : zero);
    }
    block->weight = tp_keep(writer, writer->fill, weight);
    block->law = tp_keep(writer, writer->fill, scene->model.contacts[point->contact].friction.coulomb);
    if (writer->stepper->bounces) block->restitution = tp_keep(writer, writer->fill, zero);
    writer->points[index].normal = point->touch.normal;
    for (int k = 0; k < 3; k++)
        writer->points[index].impulse[k] = k < block->rows ? tp_read(writer, block->impulse + k) : zero;
}

/* Whether two followers resist the same turn, as those under a box's corners do. Only the sum of their loads counts,
 * and their leaders may trade that at will. */
static bool act_as_one(const tp_scene_point *a, const tp_scene_point *b) {
    bool same = a->contact == b->contact && a->body[0] == b->body[0] && a->body[1] == b->body[1];
    for (int k = 0; same && k < 6; k++)
        same = a->inner[1 + k / 3].angular[0].at[k % 3] == b->inner[1 + k / 3].angular[0].at[k % 3];
    return same;
}

/* A load need not be revised if the torque lies within both its limit and the right one. */
tp_expr tp_revise_follower(tp_step_writer *writer, tp_program *program, int index) {
    const tp_stepper *stepper = writer->stepper;
    const tp_scene *scene = writer->scene;
    const tp_block *block = block_of(writer, index);
    tp_expr weight = weight_of(writer, &scene->points[index]), zero = tp_like(weight, 0);
    tp_expr used = zero, given = zero, right = zero; /* the torque, its load and the leaders', as speeds */
    for (int i = 0; i < scene->n_points; i++) {
        if (!act_as_one(&scene->points[index], &scene->points[i])) continue;
        const tp_expr *impulse = writer->points[i].impulse;
        used = tp_fma(weight, tp_norm(tp_vec_of(zero, impulse[1], impulse[2])), used);
        given = tp_sub(given, tp_min(tp_read(writer, block_of(writer, i)->q[0]), zero));
        right = tp_add(right, pressing_of(writer, i, weight));
    }
    tp_expr coefficient = tp_read(writer, block->law);
    tp_expr allowed = tp_mul(tp_read(writer, stepper->tolerance), tp_max(tp_read(writer, stepper->scale), right));
    tp_expr room =
        tp_scale(stepper->facets.count ? stepper->facets.apothem : 1, tp_mul(coefficient, tp_min(given, right)));
    tp_expr misses =
        tp_and(tp_gt(tp_mul(coefficient, tp_abs(tp_sub(given, right))), allowed), tp_ge(tp_add(used, allowed), room));
    misses = tp_and(tp_read(writer, stepper->revised), misses);
    tp_assign(program, block->q[0],
              tp_select(misses, q_for(writer, pressing_of(writer, index, weight)), tp_read(writer, block->q[0])));
    return misses;
}
