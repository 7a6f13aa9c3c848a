/* The registers and rows of points and joints, and the motion that the points' forces give. */
#include "events/writer.h"

#include "mechanics/compliant.h"
#include "mechanics/details.h"
#include "mechanics/masses.h"

#include <math.h>

/* In a scene of more points, few are lone, and the code for them would take long to compile. */
enum { MOST_LONE_POINTS = 64 };

/* An acceleration below this share of the scene's is what rounding leaves of balanced forces. */
static const double ROUNDING = 1e-13;

static bool find_free_motion(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    w->roots = TP_TAKE(w->build->arena, tp_mass_root, scene->model.n_bodies);
    w->free = TP_TAKE(w->build->arena, tp_twist, scene->model.n_bodies);
    if (!w->roots || !w->free) return false;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        w->roots[b] = tp_body_mass_root(scene, b);
        w->free[b].angular =
            tp_turns_freely(body) ? tp_angular_acceleration(scene, b, body->torque) : tp_vec_zero(w->build->graph);
        for (int k = 0; k < 3; k++) w->free[b].linear.at[k] = tp_mul(body->inverse_mass.at[k], body->force.at[k]);
        const tp_body *given = &w->build->plan->model.bodies[b];
        const tp_expr *place = given->prescribed_position.at;
        for (int k = 0; k < 4; k++) {
            tp_expr drive = k < 3 ? place[k] : given->prescribed_angle;
            w->out->is_driven |= drive && drive->variation == TP_PER_STEP;
        }
    }
    return true;
}

/* A row that moves nothing but for rounding gets its weight from the bodies' mobility. */
static void complete_rows(const tp_rigid_writer *w, tp_rigid_rows *rows) {
    const int *body = rows->constraint[0].body;
    for (int k = 0; k < rows->count; k++) {
        const tp_constraint *constraint = &rows->constraint[k];
        rows->scaled[k] = tp_scale_row(w->scene, w->roots, constraint);
        rows->rate[k] = tp_constraint_rate(w->scene, constraint);
        rows->bias[k] = tp_add(tp_map_get(w->scene->coasting, rows->rate[k]), tp_rate_at(constraint, w->free));
    }
    tp_expr mobility = tp_add(w->roots[body[0]].mobility, w->roots[body[1]].mobility);
    rows->weight = tp_row_weight(w->build->graph, &rows->scaled[0]);
    if (tp_is_value(mobility, 0))
        rows->weight = tp_like(mobility, 1);
    else if (!tp_vec_is_zero(rows->constraint[0].linear[0]))
        rows->weight = tp_max(rows->weight, mobility);
}

static int keep_values(const tp_rigid_writer *w, const tp_expr *values, int count) {
    int first = tp_reserve(w->build->compiler, count);
    for (int i = 0; i < count; i++)
        tp_assign(values[i]->variation == TP_PER_STEP ? w->out->measure : tp_setup_program(w->build->compiler),
                  first + i, values[i]);
    return first;
}

static tp_row_slots keep_rows(const tp_rigid_writer *w, const tp_rigid_rows *rows) {
    tp_row_slots slots = {rows->count, rows->scaled[0].width, .rank = tp_reserve(w->build->compiler, 1)};
    tp_expr g[3 * TP_BLOCK_WIDTH];
    for (int j = 0; j < slots.width; j++) {
        slots.velocity[j] = rows->scaled[0].velocity[j];
        for (int k = 0; k < rows->count; k++) g[k * slots.width + j] = rows->scaled[k].g[j];
    }
    slots.g = keep_values(w, g, slots.rows * slots.width);
    slots.rate = keep_values(w, rows->rate, slots.rows);
    slots.bias = keep_values(w, rows->bias, slots.rows);
    slots.weight = keep_values(w, &rows->weight, 1);
    return slots;
}

static int zeros(const tp_rigid_writer *w, int count) {
    int first = tp_reserve(w->build->compiler, count);
    for (int i = 0; i < count; i++) tp_assign(tp_setup_program(w->build->compiler), first + i, tp_number_in(w->ode, 0));
    return first;
}

static bool may_be_lone(const tp_scene *scene, const tp_scene_point *point) {
    if (point->inner) return false;
    for (int i = 0; i < 2 * scene->model.n_joints; i++) {
        int body = scene->model.joints[i / 2].body[i % 2];
        if ((body == point->body[0] || body == point->body[1]) && tp_count_free(&scene->bodies[body])) return false;
    }
    return scene->n_points <= MOST_LONE_POINTS;
}

tp_expr tp_gap_to_cancel(const tp_rigid_writer *w, int point) {
    const tp_touch *touch = &w->scene->points[point].touch;
    tp_expr drift = tp_sub(touch->gap, w->out->points[point].rest.value);
    return touch->is_outside ? tp_select(touch->is_outside, tp_like(drift, 0), drift) : drift;
}

static void add_point(tp_rigid_writer *w, int index) {
    const tp_scene *scene = w->scene;
    const tp_scene_point *point = &scene->points[index];
    tp_compiler *compiler = w->build->compiler;
    tp_rigid_rows *rows = &w->rows[index];
    tp_point_slots *slots = &w->out->points[index];
    tp_vec directions[3] = {point->touch.normal};
    tp_tangents(scene->model.dimensions, point->touch.normal, directions + 1);
    rows->count = tp_is_value(scene->model.contacts[point->contact].friction.coulomb, 0) ? 1 : scene->model.dimensions;
    for (int k = 0; k < rows->count && k < 3; k++) rows->constraint[k] = tp_point_constraint(point, directions[k]);
    complete_rows(w, rows);

    *slots =
        (tp_point_slots){.body = rows->scaled[0].width ? w->out->body_of[rows->scaled[0].velocity[0]] : point->body[0],
                         .pieces = -1,
                         .impulses = -1};
    slots->may_be_lone = !w->out->is_instant && may_be_lone(scene, point);
    tp_register *registers[] = {&slots->listed, &slots->lone,   &slots->bears, &slots->watched,
                                &slots->sticks, &slots->seated, &slots->offset};
    for (int i = 0; i < TP_COUNT(registers); i++) *registers[i] = tp_register_at(w->ode, zeros(w, 1));
    slots->rest = tp_new_register(w->ode);
    slots->margin = tp_new_register(w->ode);
    slots->mode = tp_reserve(compiler, 1);
    slots->prestress = tp_reserve(compiler, rows->count);
    slots->results = tp_reserve(compiler, TP_RESULTS);
    slots->slopes = tp_reserve(compiler, TP_RESULTS);
    for (int k = 0; k < TP_RESULTS; k++)
        tp_map_set(w->ode->slope, tp_in_slot(w, slots->results + k), tp_in_slot(w, slots->slopes + k));
    int n_slip = rows->count == 3 ? TP_SLIP_NUMBERS : 1;
    slots->slip_before = tp_reserve(compiler, n_slip);
    slots->slip = rows->count == 3 ? tp_reserve(compiler, n_slip) : slots->slip_before;
    slots->stop = rows->count == 3 ? slots->slip_before + TP_STOP_SPEED : tp_reserve(compiler, 1);
    slots->lag_error = tp_reserve(compiler, 1);
    if (rows->count == 3) {
        tp_gate_slots(compiler, slots->slip_before, n_slip, slots->watched.value);
        for (int k = 0; k < n_slip; k++)
            tp_update(w->ode, tp_register_at(w->ode, slots->slip_before + k), w->ode->out->accepted.value,
                      tp_in_slot(w, slots->slip + k));
    }
    int mark = tp_mark(w->ode);
    slots->rows = keep_rows(w, rows);
    slots->miss = keep_values(w, (tp_expr[]){tp_gap_to_cancel(w, index)}, 1);
    tp_sleep_with(w->ode, &(tp_wake){.outer = slots->listed}, mark);
}

/* It takes a planar body that is all free, with several points on bodies that are not. */
static void find_seats(const tp_rigid_writer *w) {
    tp_point_slots *points = w->out->points, *end = points + w->scene->n_points;
    for (int b = 0; w->scene->model.dimensions == 2 && b < w->scene->model.n_bodies; b++) {
        if (tp_count_free(&w->scene->bodies[b]) < 3) continue;
        tp_point_slots *first = NULL;
        for (tp_point_slots *point = points; point < end; point++) {
            if (!point->may_be_lone || point->body != b || point->rows.width != 3) continue;
            if (first)
                first->may_be_seated = point->may_be_seated = true;
            else
                first = point;
        }
    }
}

static void add_joints(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    int *linked = w->out->linked, mark = tp_mark(w->ode);
    for (int b = 0; b < scene->model.n_bodies; b++) linked[b] = b;
    for (int r = 0; r < scene->n_joint_rows; r++) {
        tp_rigid_rows rows = {.count = 1, .constraint = {scene->joint_rows[r].constraint}};
        complete_rows(w, &rows);
        w->joint_rows[r] = rows;
        w->out->joints[r] = keep_rows(w, &rows);
        tp_join_bodies(w->out, &w->out->joints[r], linked);
    }
    for (int b = 0; b < scene->model.n_bodies; b++) linked[b] = tp_root_of(linked, b);
    tp_sleep_with(w->ode, &(tp_wake){.outer = w->out->has_listed}, mark);
}

/* Whether the dampers of several points can act in one impact. */
static bool has_chains(const tp_rigid_writer *w) {
    bool bounces = false;
    for (int c = 0; c < w->scene->model.n_contacts; c++)
        bounces |= !tp_is_value(w->scene->model.contacts[c].restitution, 0);
    return bounces && w->scene->n_points > 1 && !w->out->is_instant;
}

bool tp_add_points(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_arena *arena = w->build->arena;
    tp_rigid_system *out = w->out;
    w->rows = TP_TAKE(arena, tp_rigid_rows, scene->n_points);
    w->joint_rows = TP_TAKE(arena, tp_rigid_rows, scene->n_joint_rows);
    out->points = TP_TAKE(arena, tp_point_slots, scene->n_points);
    out->joints = TP_TAKE(arena, tp_row_slots, scene->n_joint_rows);
    out->contacts = TP_TAKE(arena, tp_contact_slots, scene->model.n_contacts);
    out->linked = TP_TAKE(arena, int, scene->model.n_bodies);
    out->body_of = TP_TAKE(arena, int, scene->n_velocities);
    if (arena->failed || !find_free_motion(w)) return false;
    for (int i = 0; i < TP_DIRECTIONS * scene->model.n_bodies; i++) {
        int velocity = scene->bodies[i / TP_DIRECTIONS].velocity[i % TP_DIRECTIONS];
        if (velocity >= 0) out->body_of[velocity] = i / TP_DIRECTIONS;
    }
    bool damps = has_chains(w);
    for (int c = 0; c < scene->model.n_contacts; c++) {
        const tp_contact *contact = &scene->model.contacts[c];
        tp_contact_slots *slots = &out->contacts[c];
        slots->friction = tp_memory(w->ode, contact->friction.coulomb).slot;
        slots->restitution = tp_memory(w->ode, contact->restitution).slot;
        slots->exponent = tp_memory(w->ode, contact->exponent).slot;
        tp_damping_numbers numbers =
            tp_damping_numbers_of(TP_LAW_CALIBRATED, damps ? contact->restitution : tp_number_in(w->ode, 1));
        const tp_expr each[] = {numbers.factor, numbers.floor, numbers.rise};
        for (int k = 0; k < TP_COUNT(each); k++) slots->damping[k] = tp_memory(w->ode, each[k]).slot;
        slots->impulse = tp_register_at(w->ode, zeros(w, 1));
        slots->impacts = tp_register_at(w->ode, zeros(w, 1));
        slots->struck_at = tp_memory(w->ode, tp_number_in(w->ode, -1));
    }
    for (int i = 0; i < scene->n_points; i++) add_point(w, i);
    if (scene->n_points) add_joints(w);
    tp_find_inner_points(w);
    if (scene->n_points) find_seats(w);
    return tp_build_status(w->build, NULL) == TP_OK;
}

/* Adds a point's forces to its bodies' loads, and gives its friction on side A. */
static tp_vec apply_forces(const tp_rigid_writer *w, int index, const tp_expr *forces, tp_load *loads) {
    const tp_rigid_rows *rows = &w->rows[index];
    tp_register bears = w->out->points[index].bears;
    for (int side = 0; side < tp_count_sides(rows->constraint); side++) {
        tp_load *total = &loads[rows->constraint[0].body[side]], load = *total;
        for (int k = w->scene->points[index].follows; k < rows->count; k++)
            tp_add_multiplier(&load, &rows->constraint[k], side, tp_in_slot(w, w->out->points[index].results + k));
        for (int k = 0; k < TP_DIRECTIONS; k++)
            *tp_load_along(total, k) = tp_of_point(w, index, bears, *tp_load_along(&load, k), *tp_load_along(total, k));
    }
    tp_vec friction = tp_vec_zero(w->build->graph);
    for (int k = 1; k < rows->count && k < 3; k++) {
        tp_vec direction =
            w->scene->points[index].inner ? tp_mat_identity(w->build->graph).row[k - 1] : rows->constraint[k].linear[0];
        friction = tp_vec_fma(forces[k], direction, friction);
    }
    for (int k = 0; k < 3; k++) friction.at[k] = tp_of_point(w, index, bears, friction.at[k], tp_number_in(w->ode, 0));
    return friction;
}

/* So that what is at rest stays just where it is, however long the step. */
static bool clear_rounding(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr *acceleration = TP_TAKE(w->build->arena, tp_expr, scene->n_velocities);
    if (!acceleration) return false;
    tp_expr touches = tp_or(w->out->has_listed.value, w->out->has_lone.value), zero = tp_number_in(w->ode, 0);
    tp_expr least = tp_select(touches, tp_scale(ROUNDING, tp_in_slot(w, w->out->scale)), zero);
    for (int i = 0; i < TP_DIRECTIONS * scene->model.n_bodies; i++) {
        const tp_scene_body *body = &scene->bodies[i / TP_DIRECTIONS];
        int velocity = body->velocity[i % TP_DIRECTIONS];
        if (velocity < 0) continue;
        tp_expr own = acceleration[velocity] = w->response.acceleration[velocity];
        tp_expr size = i % TP_DIRECTIONS < 3 ? tp_abs(own) : tp_mul(body->length, tp_abs(own));
        if (scene->n_points && own->variation == TP_PER_STEP)
            acceleration[velocity] = tp_select(tp_lt(size, least), zero, own);
    }
    w->response.acceleration = acceleration;
    return true;
}

bool tp_write_rigid_response(tp_rigid_writer *w) {
    tp_scene *scene = w->scene;
    tp_arena *arena = w->build->arena;
    tp_expr *normal = TP_TAKE(arena, tp_expr, scene->n_points), *sticks = TP_TAKE(arena, tp_expr, scene->n_points);
    tp_vec *friction = TP_TAKE(arena, tp_vec, scene->n_points);
    tp_load *loads = tp_zero_loads(scene);
    if (arena->failed) return false;
    for (int b = 0; b < scene->model.n_bodies; b++) loads[b] = scene->details->element_loads[b];
    for (int i = 0; i < scene->n_points; i++) {
        const tp_point_slots *point = &w->out->points[i];
        tp_expr zero = tp_number_in(w->ode, 0), forces[3];
        for (int k = 0; k < 3; k++) forces[k] = tp_in_slot(w, point->results + k);
        friction[i] = apply_forces(w, i, forces, loads);
        /* A point lifts off just after its force has passed 0. */
        normal[i] = tp_when(point->bears.value, tp_max(zero, forces[0]), zero);
        sticks[i] = point->sticks.value;
    }
    w->response = (tp_response){
        .normal_force = normal, .friction = friction, .sticks = sticks, .own_signal = tp_rigid_signal, .context = w};
    return tp_respond_to_loads(scene, loads, &w->response) && clear_rounding(w);
}

/* By its own force, or else by the motion that the other points' forces give. */
static tp_expr pressing_of(const tp_rigid_writer *w, int index, const tp_twist *accelerations) {
    const tp_rigid_rows *rows = &w->rows[index];
    tp_expr opening =
        tp_add(tp_map_get(w->scene->coasting, rows->rate[0]), tp_rate_at(&rows->constraint[0], accelerations));
    return tp_sub(tp_mul(rows->weight, w->response.normal_force[index]), opening);
}

void tp_write_survey(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_rigid_system *out = w->out;
    tp_twist *accelerations = TP_TAKE(w->build->arena, tp_twist, scene->model.n_bodies);
    tp_masses *masses = has_chains(w) ? tp_masses_create(scene) : NULL;
    if (!accelerations) return;
    for (int b = 0; b < scene->model.n_bodies; b++)
        accelerations[b] = tp_body_twist(scene, b, w->response.acceleration);
    out->survey = tp_program_begin(w->build->compiler);
    out->examine = tp_program_begin(w->build->compiler);
    tp_survey_scales(w);
    for (int i = 0; i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        tp_point_slots *slots = &out->points[i];
        tp_expr stiffness = scene->model.contacts[point->contact].stiffness;
        int mark = tp_mark(w->ode);
        slots->gap = tp_result(w->ode, out->examine, point->touch.gap).slot;
        slots->pressing = tp_result(w->ode, out->examine, pressing_of(w, i, accelerations)).slot;
        slots->stiffness = tp_result(w->ode, out->examine, stiffness ? stiffness : point->touch.hertz.stiffness).slot;
        slots->inverse_mass = tp_result(w->ode, out->examine,
                                        masses ? tp_least_inverse_mass(masses, point) : tp_point_mobility(scene, point))
                                  .slot;
        tp_sleep_with(w->ode, &(tp_wake){.outer = slots->listed}, mark);
    }
}
