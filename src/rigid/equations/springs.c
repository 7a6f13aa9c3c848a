/* Springs, dampers and rotational friction, as implicit rows of a step's contact problem.
 *
 * A step leaves small errors in a turning spring's length and rate. A stiff spring multiplies them into forces that it
 * never applies, so its load is taken from its impulse instead, as a joint's is. */
#include "mechanics/laws.h"
#include "rigid/equations/writer.h"

#define PLAIN_STRAIN 0.01
/* From these on, h^2 k / m and h c / m would each put an error of about 1% in the load that the state gives. */
#define STIFF_SPRING 0.25
#define STIFF_DAMPER 0.01
/* The most h^2 k / m or h c / m. The row takes back nearly all of the explicit impulse, and so many times its rounding.
 */
#define STIFFEST 1e8
#define FRICTION_MISS 0.01 /* of the torque */

/* From 1/2 for what the step resolves (x near 0), to 1 for what it does not. */
static tp_expr implicitness(tp_expr x) { return tp_fms(tp_like(x, 0.5), tp_inverse(tp_offset(x, 1)), tp_like(x, 1)); }

/* What the step adds to a spring's stretch beyond its rate, as the bodies turn [m]. */
static tp_expr bend_of(const tp_step_writer *writer, const tp_scene_spring *spring) {
    tp_expr time = writer->moreau ? tp_scale(0.5, writer->h) : writer->h;
    tp_expr change = tp_sub(tp_map_get(writer->coasted, spring->stretch), spring->stretch);
    return tp_fms(time, tp_rate_at(&spring->constraint, writer->coasting), change);
}

static bool is_friction(const tp_step_writer *writer, const tp_scene_spring *spring) {
    return writer->scene->model.forces[spring->force].type == TP_FORCE_ROTATIONAL_FRICTION;
}

static tp_expr weight_of(const tp_step_writer *writer, const tp_scene_spring *spring) {
    tp_scaled_row row = tp_scale_row(writer->scene, writer->roots, &spring->constraint);
    return tp_row_weight(writer->build->graph, &row);
}

/* Of a spring along a line, in the last step: its impulse over the step's length, and a mask of whether it was stiff.
 */
static tp_expr last_load(const tp_step_writer *writer, int index) {
    return tp_read(writer, writer->spring_loads + 2 * index);
}

static tp_expr was_stiff(const tp_step_writer *writer, int index) {
    return tp_truth(tp_read(writer, writer->spring_loads + 2 * index + 1));
}

/* Sideways it is tension / length. The state gives a stiff spring's tension only at the row's start, or if its strain
 * is plain to see; Moreau's first half step has stretched it already. */
static tp_expr stiffness_of(const tp_step_writer *writer, const tp_scene_spring *spring) {
    if (spring->load) return spring->stiffness;
    const tp_scene_spring *line = &writer->scene->springs[spring->line];
    tp_expr strained = tp_gt(line->stretch, tp_scale(PLAIN_STRAIN, spring->length));
    tp_expr tension = tp_select(strained, tp_mul(line->stiffness, line->stretch), last_load(writer, spring->line));
    tp_expr unseen = was_stiff(writer, spring->line);
    if (writer->moreau) {
        tp_expr is_first = tp_eq(writer->steps, tp_like(tension, 0));
        tp_expr initial_stretch = tp_map_get(tp_initial_state_map(writer->scene), line->stretch);
        tension = tp_select(is_first, tp_mul(line->stiffness, initial_stretch), tension);
        unseen = tp_or(unseen, is_first);
    }
    return tp_select(unseen, tp_div(tp_max(tension, tp_like(tension, 0)), spring->length), spring->stiffness);
}

/* The elastic force is taken at the share theta of the step's displacement, and the damping at a share of its change
 * of rate. Beyond what `predict` applied, that is the impulse -ahead r+ + behind r, for rates r before and r+ after. */
void tp_write_spring(tp_step_writer *writer, tp_program *program, int index) {
    const tp_scene_spring *spring = &writer->scene->springs[index];
    tp_block *block = &writer->blocks[index];
    tp_expr h = writer->h, weight = weight_of(writer, spring);
    tp_expr elastic = tp_mul(tp_square(h), stiffness_of(writer, spring)), viscous = tp_mul(h, spring->damping);
    tp_expr theta = implicitness(tp_mul(elastic, weight));
    tp_expr ahead = tp_fma(theta, elastic, viscous), behind = viscous, damped_bends = tp_like(h, 1);
    tp_expr stiff_share = tp_offset(tp_scale(2, theta), -1), elastic_bends = stiff_share;
    if (writer->moreau) {
        tp_expr share = implicitness(tp_mul(viscous, weight));
        damped_bends = tp_offset(tp_scale(8, share), -4); /* a whole step bends four times as far as half of one */
        viscous = tp_mul(viscous, share);
        elastic = tp_scale(0.5, elastic);
        /* Without a damper on its rate at the step's end, a stiff spring would reverse that rate at every step. */
        tp_expr ringing = tp_square(stiff_share);
        elastic_bends = tp_add(stiff_share, tp_scale(2, ringing));
        ahead = tp_fma(tp_add(theta, ringing), elastic, viscous);
        behind = tp_fma(tp_sub(tp_like(h, 1), theta), elastic, viscous);
    }
    tp_expr softness = tp_inverse(tp_max(ahead, tp_like(h, 1e-100)));
    tp_expr rate = tp_fms(tp_mul(behind, softness), tp_constraint_rate(writer->scene, &spring->constraint),
                          tp_rate_at(&spring->constraint, writer->predicted));
    if (spring->stretch) { /* a stiff spring or damper would otherwise end each step stretched by the bend */
        tp_expr stiff_part = tp_mul(elastic_bends, tp_mul(h, spring->stiffness));
        stiff_part = tp_fma(damped_bends, spring->damping, tp_mul(spring->bend_share, stiff_part));
        tp_expr ahead_of_it =
            writer->moreau ? tp_like(h, 0) : tp_over_lead(writer, tp_curvature(writer, &spring->constraint));
        rate = tp_fma(tp_mul(stiff_part, softness), tp_fma(h, ahead_of_it, bend_of(writer, spring)), rate);
    }
    rate = tp_select(writer->projecting, tp_like(h, 0), rate);
    tp_write_bilateral(writer, program, &spring->constraint, rate, softness, block);
    if (!is_friction(writer, spring)) {
        tp_expr own = tp_mul(h, tp_fma(h, spring->stiffness, spring->damping));
        tp_raise(writer, TP_TOO_STIFF, tp_gt(tp_mul(own, weight), tp_like(h, STIFFEST)));
        return;
    }
    tp_expr factor = tp_speed_factor(writer->scene, &spring->constraint);
    block->q[0] = tp_reserve(writer->build->compiler, 1); /* slots of its own, since they are revised */
    block->law = tp_reserve(writer->build->compiler, 1);
    tp_assign(program, block->q[0], tp_mul(factor, rate));
    tp_assign(program, block->law, tp_mul(tp_square(factor), softness));
}

static tp_expr applied_load(const tp_step_writer *writer, int index) {
    const tp_scene_spring *spring = &writer->scene->springs[index];
    tp_expr impulse =
        tp_mul(tp_speed_factor(writer->scene, &spring->constraint), tp_read(writer, writer->blocks[index].impulse));
    return tp_sub(spring->load, tp_div(impulse, writer->h));
}

void tp_remember_spring_loads(tp_step_writer *writer, tp_program *program) {
    for (int i = 0; i < writer->scene->n_springs; i++) {
        const tp_scene_spring *spring = &writer->scene->springs[i];
        if (!spring->stretch) continue;
        tp_expr rate = tp_fma(tp_scale(1 / STIFF_SPRING, writer->step), spring->stiffness,
                              tp_scale(1 / STIFF_DAMPER, spring->damping));
        tp_expr stiff = tp_gt(tp_mul(tp_mul(writer->step, weight_of(writer, spring)), rate), tp_like(rate, 1));
        tp_assign(program, writer->spring_loads + 2 * i, applied_load(writer, i));
        tp_assign(program, writer->spring_loads + 2 * i + 1, tp_number(stiff));
    }
}

bool tp_write_spring_response(tp_step_writer *writer, tp_response *response) {
    const tp_scene *scene = writer->scene;
    tp_expr *loads = TP_TAKE(writer->build->arena, tp_expr, scene->n_springs);
    tp_expr *energies = TP_TAKE(writer->build->arena, tp_expr, scene->n_springs);
    if (!loads || !energies) return false;
    tp_expr zero = tp_like(writer->step, 0);
    for (int i = 0; i < scene->n_springs; i++) {
        const tp_scene_spring *spring = &scene->springs[i];
        loads[i] = energies[i] = zero;
        if (!spring->stretch) continue;
        tp_expr load = last_load(writer, i), stiff = tp_and(was_stiff(writer, i), tp_gt(writer->steps, zero));
        loads[i] = tp_select(stiff, tp_sub(load, spring->load), zero);
        /* Where the damper carries little, load^2 / 2k bounds the energy. */
        tp_expr excess =
            tp_fms(spring->stiffness, tp_square(spring->stretch), tp_div(tp_square(load), spring->stiffness));
        tp_expr elastic = tp_and(stiff, tp_gt(tp_mul(writer->step, spring->stiffness), spring->damping));
        energies[i] = tp_select(elastic, tp_min(zero, tp_scale(0.5, excess)), zero);
    }
    response->extra_load = loads;
    response->extra_energy = energies;
    return true;
}

/* Where the step's torque is not T(w+), the row becomes the damper T(w+) / w+. Gives the mask of where that is. */
static tp_expr revise_friction(tp_step_writer *writer, tp_program *program, int index) {
    const tp_scene_spring *spring = &writer->scene->springs[index];
    const tp_block *block = &writer->blocks[index];
    tp_expr factor = tp_speed_factor(writer->scene, &spring->constraint), change = tp_like(factor, 0);
    for (int j = 0; j < block->width; j++)
        change = tp_fma(tp_read(writer, block->g[0][j]), tp_read(writer, writer->stepper->change + block->velocity[j]),
                        change);
    tp_expr predicted = tp_rate_at(&spring->constraint, writer->predicted);
    tp_expr speed = tp_add(predicted, tp_div(change, factor)), size = tp_offset(tp_abs(speed), 1e-100);
    const tp_friction *law = &writer->scene->model.forces[spring->force].friction;
    tp_expr damping = tp_max(tp_div(tp_stribeck(law, size), size), tp_like(size, 1e-100));
    tp_expr torque = tp_mul(damping, speed), applied = applied_load(writer, index);
    tp_expr allowed = tp_scale(FRICTION_MISS, tp_max(tp_abs(torque), tp_scale(FRICTION_MISS, law->coulomb)));
    tp_expr misses = tp_and(tp_read(writer, writer->stepper->revised), tp_gt(tp_abs(tp_sub(applied, torque)), allowed));
    tp_expr q = tp_mul(factor, tp_sub(predicted, tp_div(spring->load, damping)));
    tp_expr softness = tp_div(tp_square(factor), tp_mul(writer->h, damping));
    tp_assign(program, block->q[0], tp_select(misses, q, tp_read(writer, block->q[0])));
    tp_assign(program, block->law, tp_select(misses, softness, tp_read(writer, block->law)));
    return misses;
}

void tp_write_friction_revision(tp_step_writer *writer) {
    tp_program *program = NULL;
    writer->stepper->revised = tp_reserve(writer->build->compiler, 1);
    tp_expr revised = tp_boolean(writer->build->graph, false);
    for (int i = 0; i < writer->scene->n_springs; i++) {
        if (!is_friction(writer, &writer->scene->springs[i])) continue;
        if (!program) program = tp_program_begin(writer->build->compiler);
        revised = tp_or(revised, revise_friction(writer, program, i));
    }
    for (int i = 0; i < writer->scene->n_points; i++) {
        if (!writer->scene->points[i].follows) continue;
        if (!program) program = tp_program_begin(writer->build->compiler);
        revised = tp_or(revised, tp_revise_follower(writer, program, i));
    }
    writer->stepper->revise_friction = program;
    if (program) tp_assign(program, writer->stepper->revised, revised);
}
