/* A user's force or torque is explicit, and so holds only in steps that resolve it. With F its value, w the inverse
 * mass that it meets and w_j that of coordinate j, a step must keep, summed over a body's forces, h |dF/dv_j| sqrt(w
 * w_j) + 16 h^2 |dF/dq_j| sqrt(w w_j) <= 1, where it starts and where it would end. Slopes miss a jump, so what they
 * leave unexplained of F's change over the step must change the body's speed by little.
 *
 * F also feels the motion through the study's own states. Those slopes are taken over 16 steps of the states alone, so
 * that a state which sums a velocity counts as the position does. */
#include "rigid/equations/writer.h"
#include "rigid/motion.h"

/* So a vibration turns by 1/4 rad in a step at most, as a path does. */
#define STIFFNESS_WEIGHT 16
/* So at most half of a force comes back to it in the next step. */
#define LOOP_WEIGHT 2
/* The share of a body's speed that a jump may be off by. Its radius of gyration in a second counts as speed, or a force
 * that switches at rest, as dry friction does, could never be followed. */
#define JUMP_SHARE (1.0 / 32)

typedef struct search {
    const tp_step_writer *writer;
    const tp_expr *ending; /* the state after the step */
    tp_vec value;
    tp_expr sum, explained; /* the latter is the most that the slopes change F by [N] */
} search;

static tp_expr sum_of_sizes(tp_vec v) { return tp_add(tp_abs(v.at[0]), tp_add(tp_abs(v.at[1]), tp_abs(v.at[2]))); }

static tp_expr largest_diagonal(tp_vec v) { return tp_max(v.at[0], tp_max(v.at[1], v.at[2])); }

/* At least the largest inverse moment of inertia, in every pose. */
static tp_expr inverse_moment(const tp_scene *scene, int body) {
    const tp_mat *inverse = &scene->bodies[body].inverse_inertia;
    tp_expr trace = tp_add(inverse->row[0].at[0], tp_add(inverse->row[1].at[1], inverse->row[2].at[2]));
    return tp_map_get(tp_initial_state_map(scene), trace);
}

/* Of the state's entry `index`. A quaternion changes by half of the angle. */
static tp_expr inverse_mass_of(const tp_scene *scene, int index) {
    int turns = scene->model.dimensions == 3 ? 4 : 1, velocity = index - scene->n_positions;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        if (body->rotation >= 0 && index >= body->rotation && index < body->rotation + turns)
            return tp_scale(1.0 / turns, inverse_moment(scene, b));
        for (int k = 0; k < 3; k++) {
            if (velocity >= 0 && body->velocity[3 + k] == velocity) return inverse_moment(scene, b);
            if (body->position[k] == index || (velocity >= 0 && body->velocity[k] == velocity))
                return body->inverse_mass.at[k];
        }
    }
    return tp_constant(scene->build->graph, 0);
}

static void add_slope(void *context, tp_expr node) {
    search *s = context;
    const tp_scene *scene = s->writer->scene;
    int index = node->op == TP_OP_INPUT ? node->input.index - scene->state_slot : -1;
    if (index < 0 || index >= scene->n_positions + scene->n_velocities || scene->state[index] != node) return;
    tp_map *by_node = tp_derivative(node->graph);
    tp_map_set(by_node, node, tp_like(node, 1));
    tp_expr size = sum_of_sizes(tp_map_vec(by_node, s->value));
    tp_expr h = tp_scale(s->writer->stepper->refinement, s->writer->h);
    tp_expr time = index < scene->n_positions ? tp_scale(STIFFNESS_WEIGHT, tp_square(h)) : h;
    size = tp_select(tp_is_finite(size), size, tp_like(size, 0)); /* as of a root at 0, which the next step leaves */
    s->sum = tp_fma(tp_mul(size, tp_sqrt(inverse_mass_of(scene, index))), time, s->sum);
    s->explained = tp_fma(size, tp_abs(tp_sub(s->ending[index], node)), s->explained);
}

/* The state after a step with no contact. NULL without memory. */
static const tp_expr *state_after_step(const tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    tp_expr *state = TP_TAKE(writer->build->arena, tp_expr, scene->n_positions + scene->n_velocities);
    if (!state) return NULL;
    for (int b = 0; b < scene->model.n_bodies; b++)
        tp_set_body_twist(scene, b, writer->predicted[b], state + scene->n_positions);
    const tp_expr *positions = tp_positions_after(scene, state + scene->n_positions, writer->h);
    for (int i = 0; positions && i < scene->n_positions; i++) state[i] = positions[i];
    return positions ? state : NULL;
}

/* Replaces the first `count` entries of the state. */
static tp_map *moved_to(const tp_scene *scene, const tp_expr *state, int count) {
    tp_map *map = tp_substitution(scene->build->graph, NULL, NULL);
    for (int i = 0; i < count; i++) tp_map_set(map, scene->state[i], state[i]);
    return map;
}

/* A mask: F changes by `jump` beyond its slopes, and a step takes too much of that on the wrong side. */
static tp_expr misses_jump(const tp_step_writer *writer, const tp_force *force, tp_expr jump) {
    const tp_scene_body *body = &writer->scene->bodies[force->body[0]];
    tp_expr effect = force->type == TP_FORCE_FORCE
                         ? largest_diagonal(body->inverse_mass)
                         : tp_mul(body->length, inverse_moment(writer->scene, force->body[0]));
    tp_expr speed = tp_add(tp_speed_of((tp_twist){body->linear, body->angular}, body->length), body->length);
    return tp_gt(tp_mul(tp_mul(writer->h, effect), jump), tp_scale(tp_refined(writer, JUMP_SHARE, 1), speed));
}

/* About how far a unit force on a body moves a signal in one step. */
static tp_expr gain_of(const tp_signal *signal, tp_expr mobility, tp_expr length, tp_expr h) {
    switch (signal->quantity) {
    case TP_SIGNAL_ACCELERATION: return mobility;
    case TP_SIGNAL_ALPHA: return tp_div(mobility, length);
    case TP_SIGNAL_TORQUE:
    case TP_SIGNAL_DRIVE_TORQUE: return length;
    case TP_SIGNAL_PEAK:
    case TP_SIGNAL_FRICTION:
    case TP_SIGNAL_FORCE:
    case TP_SIGNAL_FORCE_VECTOR:
    case TP_SIGNAL_DRIVE_FORCE: return tp_like(h, 1);
    case TP_SIGNAL_IMPULSE: return h;
    case TP_SIGNAL_SLIP: return tp_mul(h, mobility);
    case TP_SIGNAL_SPEED: return tp_div(tp_mul(h, mobility), length);
    default: return tp_mul(tp_square(h), mobility);
    }
}

/* The share of a force that comes back to it through states that read forces or accelerations. A step hands those on
 * to the next, which is right only while the share is small. */
static tp_expr loop_gain(const tp_step_writer *writer, const tp_force *force, tp_vec value, tp_expr mobility) {
    const tp_own_states *states = writer->stepper->own_states;
    tp_expr length = writer->scene->bodies[force->body[0]].length, sum = tp_like(length, 0);
    bool is_torque = force->type == TP_FORCE_TORQUE;
    if (is_torque) mobility = tp_mul(mobility, tp_square(length));
    for (int k = 0; k < states->n_held; k++) {
        tp_map *by_signal = tp_derivative(length->graph);
        tp_map_set(by_signal, states->held[k].slot, tp_like(length, 1));
        tp_expr slope = sum_of_sizes(tp_map_vec(by_signal, value));
        slope = tp_select(tp_is_finite(slope), slope, tp_like(slope, 0));
        sum = tp_fma(slope, gain_of(states->held[k].signal, mobility, length, writer->h), sum);
    }
    return is_torque ? tp_div(sum, length) : sum;
}

void tp_raise_stiff_forces(tp_step_writer *writer) {
    tp_scene *scene = writer->scene;
    tp_map *observer = tp_scene_observer(scene, NULL, NULL);
    tp_expr *sums = TP_TAKE(writer->build->arena, tp_expr, scene->model.n_bodies), zero = tp_like(writer->h, 0);
    const tp_expr *ending = state_after_step(writer);
    const tp_expr *starting = /* Moreau's step looks both ways from its middle */
        writer->moreau ? tp_positions_after(scene, scene->state + scene->n_positions, tp_scale(-0.5, writer->h))
                       : scene->state;
    if (!sums || !ending || !starting) return;
    tp_map *started = moved_to(scene, starting, scene->n_positions);
    tp_map *ahead = moved_to(scene, ending, scene->n_positions);
    tp_map_set(ahead, writer->build->time, tp_add(writer->build->time, writer->h));
    tp_map *ended = moved_to(scene, ending, scene->n_positions + scene->n_velocities);
    const tp_own_states *states = writer->stepper->own_states;
    tp_expr lead = tp_scale(STIFFNESS_WEIGHT * writer->stepper->refinement, writer->h);
    tp_map *fed_back = states ? tp_after_own_step(states, lead) : NULL;
    for (int f = 0; f < scene->model.n_forces; f++) {
        const tp_force *force = &scene->model.forces[f];
        if (force->type != TP_FORCE_FORCE && force->type != TP_FORCE_TORQUE) continue;
        int body = force->body[0];
        search s = {writer, ending, tp_map_vec(observer, writer->build->plan->model.forces[f].value), zero, zero};
        tp_visit(s.value.at, 3, add_slope, &s);
        tp_expr mobility = inverse_moment(scene, body);
        if (force->type == TP_FORCE_FORCE)
            mobility = tp_fma(tp_dot(force->at[0], force->at[0]), mobility,
                              largest_diagonal(scene->bodies[body].inverse_mass));
        sums[body] = tp_fma(tp_sqrt(mobility), s.sum, sums[body] ? sums[body] : zero);
        if (fed_back) {
            search through = {writer, ending, tp_vec_sub(tp_map_vec(fed_back, s.value), s.value), zero, zero};
            tp_visit(through.value.at, 3, add_slope, &through);
            tp_expr gain = tp_scale(LOOP_WEIGHT, loop_gain(writer, force, through.value, mobility));
            sums[body] = tp_fma(tp_sqrt(mobility), through.sum, tp_add(sums[body], gain));
        }
        tp_vec after = tp_map_vec(ended, s.value);
        if (after.at[0] == s.value.at[0] && after.at[1] == s.value.at[1] && after.at[2] == s.value.at[2]) continue;
        tp_expr change = sum_of_sizes(tp_vec_sub(after, s.value));
        if (writer->moreau) change = tp_max(change, sum_of_sizes(tp_vec_sub(tp_map_vec(started, s.value), s.value)));
        tp_raise(writer, TP_TOO_STIFF, misses_jump(writer, force, tp_sub(change, s.explained)));
    }
    for (int body = 0; body < scene->model.n_bodies; body++)
        if (sums[body])
            tp_raise(writer, TP_TOO_STIFF, tp_gt(tp_max(sums[body], tp_map_get(ahead, sums[body])), tp_like(zero, 1)));
}
