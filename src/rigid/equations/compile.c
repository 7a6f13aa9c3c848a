/* Lays out a step's slots, and writes its programs in turn. */
#include "rigid/equations/stages.h"
#include "rigid/impulsive.h"

#include <math.h>

/* Of the fastest approach. Less give than the first saves nothing, and the second is what gaps err by in an impact. */
#define LEAST_GIVEN 1e-4
#define MOST_GIVEN 3e-3
#define FINE_TOLERANCE 1e-8

enum { LISTED_FACETS = 8 };
/* The most steps that one may be cut into. A session's call must return in time. */
enum { MOST_PARTS = 1 << 14, MOST_LIVE_PARTS = 256 };

/* Slots that start each row as 0, and belong to `list`. */
static int carry(tp_step_writer *writer, tp_slot_list *list, int count) {
    int first = tp_reserve_zeros(writer, count);
    tp_list_slots(writer, list, first, count);
    return first;
}

/* A row that can stop early may be read after any step. */
static void write_sharing(tp_step_writer *writer, const tp_step_times *times, bool traced, tp_step_results *results) {
    tp_stepper *stepper = writer->stepper;
    const tp_analysis *analysis = &writer->build->plan->analysis;
    tp_expr wanted = tp_reads_shares_at(writer, times->end);
    const tp_plan *plan = writer->build->plan;
    for (int i = 0; traced && i < plan->n_signals && !stepper->traces_shares; i++)
        stepper->traces_shares = tp_follows_shares(writer->scene, &plan->signals[i]);
    results->reads_shares = tp_reads_shares_at(writer, writer->build->time);
    results->unshared = tp_like(writer->h, 0);
    stepper->sharing = stepper->reasons.no_shares = -1;
    if (tp_is_never(wanted)) return;
    if (analysis->stop || analysis->stop_on_jam) wanted = tp_boolean(writer->build->graph, true);
    stepper->sharing = tp_keep(writer, writer->fill, wanted);
    stepper->unshared = carry(writer, &stepper->response, 1);
    results->unshared = tp_read(writer, stepper->unshared);
    stepper->reasons.no_shares =
        tp_add_reason(writer->build, TP_ROW_UNSOLVED_CONTACT,
                      "the study reads how redundant contacts share their load, and no shares met the tolerance");
}

/* A mask, or NULL unless the outputs that an impact would spoil all read the end of the duration alone. */
static tp_expr last_steps(const tp_step_writer *writer, const tp_step_times *times) {
    const tp_plan *plan = writer->build->plan;
    if (!writer->stepper->watches_impacts || plan->analysis.stop || plan->analysis.stop_on_jam) return NULL;
    for (const tp_output *output = plan->outputs; output < plan->outputs + tp_outputs_and_watches(plan); output++)
        if (tp_needs_value(plan, output) && (output->reducer != TP_REDUCE_FINAL || output->to) &&
            tp_impact_effect_on(plan, output, writer->build->arena) != TP_IMPACT_HARMLESS)
            return NULL;
    return tp_ge(tp_offset(tp_read(writer, writer->stepper->elapsed), 3), times->total_steps);
}

static void add_list(tp_step_writer *writer, tp_slot_list *to, tp_slot_list from) {
    for (int i = 0; i < from.count; i++) tp_list_slots(writer, to, from.at[i], 1);
}

static void complete_lists(tp_step_writer *writer) {
    tp_stepper *stepper = writer->stepper;
    add_list(writer, &stepper->response, stepper->impulses);
    add_list(writer, &stepper->carried, stepper->progress);
    add_list(writer, &stepper->carried, stepper->response);
    tp_list_slots(writer, &stepper->carried, stepper->fraction, 1);
    add_list(writer, &stepper->solution, stepper->response);
    tp_list_slots(writer, &stepper->solution, stepper->change, stepper->velocities);
    tp_list_slots(writer, &stepper->solution, stepper->scale, 1);
    for (int i = 0; i < writer->scene->n_points; i++) {
        const tp_block *block = &writer->blocks[stepper->n_bilateral + i];
        for (int k = 0; k < 3; k++) {
            tp_expr normal = writer->points[i].normal.at[k];
            if (normal->variation == TP_PER_STEP) tp_list_slots(writer, &stepper->solution, normal->input.index, 1);
        }
        for (int k = 1; k < block->rows; k++) {
            tp_list_slots(writer, &stepper->solution, block->q[k], 1);
            for (int j = 0; j < block->width; j++) tp_list_slots(writer, &stepper->solution, block->g[k][j], 1);
        }
    }
    add_list(writer, &stepper->whole, stepper->solution);
    add_list(writer, &stepper->whole, stepper->progress);
}

/* A coarse tolerance goes to what a pile's points give. All else is still solved finely, or a pile would creep. */
static void keep_tolerance(tp_step_writer *writer, tp_program *setup, tp_expr tolerance) {
    tp_stepper *stepper = writer->stepper;
    if (stepper->has_piles) {
        tp_expr gives = tp_ge(tolerance, tp_like(tolerance, LEAST_GIVEN)), fine = tp_like(tolerance, FINE_TOLERANCE);
        tp_expr give = tp_div(tp_min(tolerance, tp_like(tolerance, MOST_GIVEN)), fine);
        stepper->give = tp_keep(writer, setup, tp_select(gives, give, tp_like(tolerance, 0)));
        tolerance = tp_select(gives, fine, tolerance);
    }
    stepper->tolerance = tp_keep(writer, setup, tolerance);
}

static tp_step_memory lay_out_slots(tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    tp_build *build = writer->build;
    tp_program *setup = tp_setup_program(build->compiler);
    int spin_rates = 0, states = scene->n_positions + scene->n_velocities;
    for (int body = 0; body < scene->model.n_bodies; body++) spin_rates += tp_is_isotropic(scene, body) ? 0 : 6;
    stepper->gyroscopic = spin_rates > 0;
    tp_step_memory slots = {0};
    slots.accelerations = carry(writer, &stepper->response, scene->n_velocities); /* first in that list */
    slots.joint_forces = carry(writer, &stepper->response, scene->n_joint_rows);
    slots.spin_rates = carry(writer, &stepper->progress, spin_rates);
    writer->spring_loads = carry(writer, &stepper->response, 2 * scene->n_springs);
    stepper->steps = carry(writer, &stepper->progress, 1);
    stepper->elapsed = carry(writer, &stepper->progress, 1);
    stepper->worst_residual = carry(writer, &stepper->progress, 1);
    if (stepper->watches_impacts) stepper->struck = carry(writer, &stepper->progress, 1);
    writer->steps = tp_read(writer, stepper->steps);
    tp_write_lengths(writer);
    stepper->projecting = tp_reserve(build->compiler, 1);
    writer->projecting = tp_read(writer, stepper->projecting);

    stepper->time = build->time_slot;
    tp_assign(setup, stepper->time, tp_like(writer->step, 0));
    for (int i = 0; i < states; i++) tp_assign(setup, scene->state_slot + i, scene->initial_state[i]);
    tp_list_slots(writer, &stepper->positions, scene->state_slot, scene->n_positions);
    tp_list_slots(writer, &stepper->progress, scene->state_slot, states);
    tp_list_slots(writer, &stepper->progress, stepper->time, 1);
    stepper->dissipated = -1;
    keep_tolerance(writer, setup, tp_map_get(build->per_row, build->plan->analysis.tolerance));
    stepper->change = tp_reserve(build->compiler, stepper->velocities);
    stepper->scale = tp_reserve(build->compiler, 1);
    stepper->residual = carry(writer, &stepper->solution, 2); /* and the solver's memory of redundancy */
    return slots;
}

/* The graph folds these sines to the same bits on every machine. */
static tp_facets make_facets(tp_build *build, int count) {
    double(*points)[2] = tp_arena_take(build->arena, 2 * (size_t)count, sizeof *points);
    if (!points || count == 0) return (tp_facets){0};
    for (int i = 0; i < 2 * count; i++) {
        tp_expr angle = tp_constant(build->graph, M_PI * i / count);
        double *point = points[i / 2 + (i % 2) * count];
        point[0] = tp_cos(angle)->value;
        point[1] = tp_sin(angle)->value;
        for (int k = 0; k < 2; k++) point[k] = fabs(point[k]) < 1e-15 ? 0 : point[k];
    }
    return (tp_facets){count, points[count][0], points[count][1], (const double(*)[2])points,
                       (const double(*)[2])points + count};
}

const tp_stepper *tp_compile_step(tp_scene *scene, const tp_driver_options *options, const tp_step_results **results) {
    tp_build *build = scene->build;
    const tp_analysis *analysis = &build->plan->analysis;
    int bodies = scene->model.n_bodies;
    tp_step_results *found = TP_TAKE(build->arena, tp_step_results, 1);
    tp_step_writer writer = {.scene = scene,
                             .build = build,
                             .stepper = TP_TAKE(build->arena, tp_stepper, 1),
                             .moreau = analysis->scheme == TP_SCHEME_MOREAU,
                             .coasting_rate = scene->coasting,
                             .gap_tolerance = tp_map_get(build->per_row, analysis->gap_tolerance),
                             .roots = TP_TAKE(build->arena, tp_mass_root, bodies),
                             .coasting = TP_TAKE(build->arena, tp_twist, bodies),
                             .predicted = TP_TAKE(build->arena, tp_twist, bodies)};
    tp_prediction predicted = {TP_TAKE(build->arena, tp_expr, scene->n_velocities),
                               TP_TAKE(build->arena, tp_expr, scene->n_joint_rows),
                               TP_TAKE(build->arena, tp_vec, bodies),
                               TP_TAKE(build->arena, tp_drive, bodies),
                               {0}};
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) writer.twists[i] = TP_TAKE(build->arena, tp_twist, bodies);
    if (build->arena->failed) return NULL;
    tp_stepper *stepper = writer.stepper;
    bool is_fine = tp_is_constant(analysis->tolerance) && analysis->tolerance->value < LEAST_GIVEN;
    *stepper = (tp_stepper){.isa = build->isa,
                            .large = scene->n_velocities > TP_MOST_LANE_VELOCITIES || scene->tallies,
                            .has_piles = scene->tallies && scene->n_velocities > TP_PILE_VELOCITIES && !is_fine,
                            .watches_impacts = tp_watches_impacts(build->plan, build->arena),
                            .stop_on_jam = analysis->stop_on_jam,
                            .spatial = scene->model.dimensions == 3,
                            .most_parts = build->plan->n_controls ? MOST_LIVE_PARTS : MOST_PARTS,
                            .refinement = options->refinement,
                            .bodies = bodies,
                            .followers = tp_count_followers(scene),
                            .velocities = scene->n_velocities + tp_count_followers(scene)};
    stepper->facets = make_facets(build, stepper->spatial ? analysis->facets : 0);
    stepper->listed_facets =
        stepper->facets.count ? stepper->facets : make_facets(build, stepper->spatial ? LISTED_FACETS : 2);
    for (int i = 0; i < scene->model.n_contacts; i++)
        stepper->bounces |= writer.moreau && !tp_is_value(scene->model.contacts[i].restitution, 0);
    tp_write_overlaps(&writer);
    stepper->own_states = tp_own_states_create(scene);

    tp_expr duration = tp_map_get(build->per_row, analysis->duration);
    tp_expr count = tp_divide_duration(&writer, options->refinement, duration);
    tp_step_memory slots = lay_out_slots(&writer);
    predicted.loops.slots = carry(&writer, &stepper->response, tp_loop_memory(scene));
    tp_step_times times = tp_write_times(&writer, count, duration);
    writer.last_steps = last_steps(&writer, &times);
    if (writer.moreau) stepper->half_step = tp_write_half_step(&writer, &times);
    writer.coasted = tp_coast_to_end(&writer, &times);
    if (!writer.coasted || !tp_write_predict(&writer, &times, &slots, &predicted) || !tp_write_blocks(&writer) ||
        !(scene->tallies ? tp_write_crowd : tp_write_step_slotting)(&writer) ||
        !tp_write_advance(&writer, &times, &slots, &predicted) ||
        !tp_write_joint_programs(&writer, predicted.loops.branch != NULL) ||
        !tp_write_response(&writer, slots.accelerations, slots.joint_forces, found) ||
        !tp_write_loop_response(&writer, &predicted.loops, found))
        return NULL;
    bool points_alone = writer.corrects && !scene->n_joint_rows && !scene->tallies;
    stepper->corrects = points_alone ? tp_keep(&writer, writer.fill, writer.corrects) : -1;
    tp_write_friction_revision(&writer);
    write_sharing(&writer, &times, options->trace, found);
    complete_lists(&writer);
    tp_add_step_reasons(build, stepper);
    found->step = writer.step;
    found->ended = tp_ge(tp_read(&writer, stepper->elapsed), times.total_steps);
    *results = found;
    return build->arena->failed ? NULL : stepper;
}
