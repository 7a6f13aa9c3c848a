/* Near a singular pose, each quantity is worked out at the nearest pose that keeps the joints exactly; and at the
 * crossing itself, from the stations around it. There a reaction is a smooth function plus R / x. R is 0 unless the
 * load has a part that only the vanishing equation could carry. */
#include "mechanics/branch.h"

#include "mechanics/loop.h"

#include <math.h>

/* A residue below this share of the loop's greatest reaction, times 1 rad, is rounding or the error of the state. */
static const double LEAST_RESIDUE = 1e-5;
/* So is this, times the loop's slack; and this many fixed steps' travel, by which implicit forces are out of phase. */
static const double INTERPOLATED_RESIDUE = 1e-7, LOAD_LAG = 2;
/* The loads at the stations are right to first order in the travel. This bounds the second. */
static const double LOAD_CURVATURE = 10;
/* Within this travel of a pole, a reaction counts as infinite; or within this share of a fixed step's. */
static const double AT_POLE = 1e-4, OF_STEP = 0.6;
/* The share of the way to a singular pose that a step may go: by the estimate from afar, and by that of the stations.
 */
static const double APPROACH = 0.7, FINAL_APPROACH = 0.95;
/* Steps this short end where a loop that has no smooth branch is doubtful [rad]. */
static const double SHORTEST_TRAVEL = 5e-4;
/* A smaller change than this share of a body's size or speed is the error of interpolation. */
static const double SLIGHT = 1e-10;
/* Stations for more joint rows than these would take seconds to compile. So would those for a dense matrix, as of
 * many joints on one body: each station factors it several times, in as many updates as the cube of their number. */
enum { MOST_PLANAR_ROWS = 128, MOST_SPATIAL_ROWS = 48, MOST_UPDATES = 6000 };

struct tp_branch {
    const tp_scene *scene;
    tp_expr step; /* NULL unless it is fixed */
    int n_loops;
    tp_loop *loops;
};

static bool starts_group(const tp_linkage *whole, int row) {
    for (int r = 0; r < row; r++)
        if (whole->group[r] == whole->group[row]) return false;
    return true;
}

tp_branch *tp_branch_create(const tp_linkage *linkage, const tp_expr *acceleration, const tp_branch_step *step) {
    const tp_scene *scene = linkage->scene;
    tp_arena *arena = scene->build->arena;
    tp_branch *branch = TP_TAKE(arena, tp_branch, 1);
    tp_loop *none = TP_TAKE(arena, tp_loop, 0); /* to which, unlike NULL, its count may be added */
    if (!branch || !none) return NULL;
    *branch = (tp_branch){.scene = scene, .loops = none, .step = step ? step->length : NULL};
    int room = scene->model.dimensions == 2 ? MOST_PLANAR_ROWS : MOST_SPATIAL_ROWS;
    for (int r = 0; r < linkage->n; r++) {
        tp_loop loop;
        if (!linkage->in_loop[r] || !starts_group(linkage, r) || !tp_loop_find(&loop, linkage, linkage->group[r]))
            continue;
        int64_t updates = 0;
        for (int k = 0; k < loop.n; k++) updates += tp_sparse_updates(linkage->matrix, loop.rows[k]);
        bool fits = loop.n <= room && updates <= MOST_UPDATES;
        if (fits) room -= loop.n;
        branch->loops = tp_arena_grow(arena, branch->loops, (size_t)branch->n_loops, sizeof loop);
        if (!branch->loops || !tp_loop_survey(&loop, acceleration, step, fits)) return NULL;
        branch->loops[branch->n_loops++] = loop;
    }
    return arena->failed ? NULL : branch;
}

bool tp_branch_is_empty(const tp_branch *branch) { return branch->n_loops == 0; }

/* Every choice is nested alike, so that all of a zone's work is skipped while no lane is in it. */
static tp_expr by_zone(const tp_loop *loop, tp_expr at_crossing, tp_expr near, tp_expr plain) {
    return tp_when(loop->weak, tp_when(loop->near, tp_when(loop->at_crossing, at_crossing, near), plain), plain);
}

/* A quantity at each station, and then at the nearest pose. */
enum { NEAREST = TP_STATIONS, N_POSES };
typedef struct samples {
    tp_expr at[N_POSES];
} samples;

static const tp_linkage *pose_of(const tp_loop *loop, int i) {
    return i == NEAREST ? loop->nearest : loop->stations[i];
}

static tp_expr smooth_value(const tp_loop *loop, const samples *s, tp_expr plain) {
    return by_zone(loop, tp_select(loop->smooth, tp_interpolate(s->at), s->at[NEAREST]), s->at[NEAREST], plain);
}

/* Mends the loop's part of `free`, which has a number for each of the scene's velocities. */
static void mend_motion(const tp_loop *loop, const tp_motion motions[N_POSES], tp_expr *free) {
    for (int b = 0; b < loop->scene->model.n_bodies; b++)
        for (int k = 0; loop->joined[b] && k < TP_DIRECTIONS; k++) {
            int index = loop->scene->bodies[b].velocity[k];
            samples s;
            for (int i = 0; i < N_POSES; i++) s.at[i] = motions[i][TP_DIRECTIONS * b + k];
            if (index >= 0) free[index] = smooth_value(loop, &s, free[index]);
        }
}

/* A body's coordinates: its shift, its angle or quaternion, its velocity and its spin. */
enum { TURN = 3, LINEAR = 7, ANGULAR = 10, N_COORDINATES = 13 };

static tp_expr coordinate_of(const tp_scene *scene, const tp_scene_body *body, int k) {
    if (k < TURN) return body->pose.shift.at[k];
    if (k < LINEAR) return scene->model.dimensions == 2 ? body->angle : tp_quat_part(body->orientation, k - TURN);
    return k < ANGULAR ? body->linear.at[k - LINEAR] : body->angular.at[k - ANGULAR];
}

/* Its place in the state, or -1. */
static int index_of(const tp_scene *scene, const tp_scene_body *body, int k) {
    if (k < TURN) return body->position[k];
    if (k >= LINEAR) return body->velocity[k - LINEAR] < 0 ? -1 : scene->n_positions + body->velocity[k - LINEAR];
    return tp_turns_freely(body) && (k == TURN || scene->model.dimensions == 3) ? body->rotation + k - TURN : -1;
}

static void project_body(const tp_loop *loop, int body, tp_expr *state) {
    const tp_scene *scene = loop->scene;
    for (int k = 0; k < N_COORDINATES; k++) {
        int index = index_of(scene, &scene->bodies[body], k);
        if (index < 0) continue;
        tp_expr values[TP_STATIONS], now = scene->state[index], slight = tp_like(now, SLIGHT);
        for (int i = 0; i < TP_STATIONS; i++) values[i] = coordinate_of(scene, &loop->stations[i]->bodies[body], k);
        if (k < TURN || (k >= LINEAR && k < ANGULAR)) slight = tp_mul(slight, loop->here->reach[body]);
        if (k >= LINEAR) slight = tp_mul(slight, loop->speed);
        tp_expr value = tp_interpolate(values);
        value = tp_select(tp_gt(tp_abs(tp_sub(value, now)), slight), value, now);
        state[index] = by_zone(loop, tp_select(loop->smooth, value, state[index]), state[index], state[index]);
    }
}

void tp_branch_project(const tp_branch *branch, tp_expr *state) {
    for (const tp_loop *loop = branch->loops; loop < branch->loops + branch->n_loops; loop++)
        for (int b = 0; b < branch->scene->model.n_bodies; b++)
            if (loop->joined[b]) project_body(loop, b, state);
}

/* The step's velocity is the tangent's, bent by half a step of the branch's curvature. */
bool tp_branch_advance(const tp_branch *branch, const tp_expr *unconstrained, tp_expr *velocities) {
    const tp_scene *scene = branch->scene;
    tp_motion now = tp_velocities_of(scene, scene->bodies);
    tp_expr *wanted = tp_accelerations_with(scene, NULL), half = tp_scale(0.5, branch->step);
    if (!now || !wanted) return false;
    for (int i = 0; i < TP_DIRECTIONS * scene->model.n_bodies; i++) {
        int index = scene->bodies[i / TP_DIRECTIONS].velocity[i % TP_DIRECTIONS];
        wanted[i] = index >= 0 ? unconstrained[index] : tp_fma(half, wanted[i], now[i]);
    }
    for (const tp_loop *loop = branch->loops; loop < branch->loops + branch->n_loops; loop++) {
        tp_motion motions[N_POSES];
        for (int i = 0; i < N_POSES; i++) {
            tp_expr *bend = tp_joint_curvatures(scene, pose_of(loop, i)->bodies);
            for (int r = 0; bend && r < scene->n_joint_rows; r++) bend[r] = tp_mul(half, bend[r]);
            motions[i] = bend ? tp_loop_constrain(loop, pose_of(loop, i), wanted, bend, NULL) : NULL;
            if (!motions[i]) return false;
        }
        mend_motion(loop, motions, velocities);
    }
    return true;
}

/* How fast the accelerations of the drives and the force elements change along the motion. Contacts are too stiff to be
 * followed as far as the stations. */
static tp_motion find_jerks(const tp_scene *scene) {
    tp_expr *jerks = tp_accelerations_with(scene, NULL);
    for (int b = 0; jerks && b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        tp_vec angular = tp_turns_freely(body) ? tp_angular_acceleration(scene, b, body->torque) : body->torque;
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            tp_expr *value = &jerks[TP_DIRECTIONS * b + k];
            if (body->velocity[k] >= 0)
                *value = k < 3 ? tp_mul(body->inverse_mass.at[k], body->force.at[k]) : angular.at[k - 3];
            tp_expr jerk = tp_map_get(scene->coasting, *value);
            *value = tp_select(tp_is_finite(jerk), jerk, tp_like(jerk, 0));
        }
    }
    return jerks;
}

/* A loop's reactions while they are being written. */
typedef struct reacting {
    const tp_loop *loop;
    tp_motion accelerations[N_POSES];
    tp_expr *reactions[N_POSES];
    tp_expr greatest;      /* of their smooth parts, and of their residues over 1 rad [N] */
    tp_expr least_residue; /* that counts, as a share of that */
    tp_expr is_on_pole;    /* a mask: the crossing is too close for a reaction that has a residue */
    tp_expr any_residue;   /* a mask */
    tp_expr any_infinite;  /* a mask */
} reacting;

static bool react_at(reacting *r, int i, tp_motion unconstrained, tp_motion jerks) {
    const tp_loop *loop = r->loop;
    const tp_scene *scene = loop->scene;
    const tp_linkage *at = pose_of(loop, i);
    tp_expr *there = TP_TAKE(scene->build->arena, tp_expr, TP_DIRECTIONS * scene->model.n_bodies);
    r->reactions[i] = TP_TAKE(scene->build->arena, tp_expr, loop->n);
    if (!there || !r->reactions[i]) return false;
    tp_expr later = tp_scale(i == NEAREST ? 0 : TP_STATION_PLACES[i], tp_mul(loop->spacing, loop->time_per_travel));
    for (int k = 0; k < TP_DIRECTIONS * scene->model.n_bodies; k++)
        there[k] = tp_fma(later, jerks[k], unconstrained[k]);
    r->accelerations[i] = tp_loop_constrain(loop, at, there, tp_joint_curvatures(scene, at->bodies), r->reactions[i]);
    return r->accelerations[i] && tp_linkage_relax(at, r->reactions[i]);
}

static samples row_samples(const reacting *r, int row) {
    samples s;
    for (int i = 0; i < N_POSES; i++) s.at[i] = r->reactions[i][row];
    return s;
}

static tp_expr greatest_reaction(const reacting *r) {
    const tp_loop *loop = r->loop;
    tp_expr greatest = tp_like(loop->spacing, 0);
    for (int k = 0; k < loop->n; k++) {
        samples s = row_samples(r, k);
        tp_expr residue = tp_residue(loop, s.at), size = tp_abs(residue);
        for (int i = 0; i < TP_STATIONS; i += TP_STATIONS - 1) {
            tp_expr beyond = tp_sub(tp_scale(TP_STATION_PLACES[i], loop->spacing), loop->crossing);
            size = tp_max(size, tp_abs(tp_fms(residue, tp_inverse(beyond), s.at[i])));
        }
        const tp_joint_row *row = &loop->here->rows[k];
        greatest =
            tp_max(greatest, row->rotational ? tp_div(size, tp_joint_size(loop->here, row->constraint.body)) : size);
    }
    return greatest;
}

/* A force, or a torque with the arm `arm`. */
static tp_expr reaction_of(reacting *r, const samples *s, tp_expr arm, tp_expr plain) {
    const tp_loop *loop = r->loop;
    tp_expr residue = tp_residue(loop, s->at), size = tp_abs(residue), scale = tp_mul(r->greatest, arm);
    tp_expr has_residue = tp_gt(size, tp_mul(r->least_residue, scale));
    tp_expr least = tp_fma(tp_like(size, LOAD_CURVATURE), tp_square(loop->crossing), r->least_residue);
    tp_expr infinite =
        tp_select(loop->smooth, tp_and(r->is_on_pole, tp_gt(size, tp_mul(least, scale))), loop->doubtful);
    r->any_residue = tp_or(r->any_residue, has_residue);
    r->any_infinite = tp_or(r->any_infinite, infinite);

    tp_expr smooth = tp_interpolate(s->at);
    tp_expr value = tp_select(has_residue, tp_sub(smooth, tp_div(residue, loop->crossing)), smooth);
    value = tp_select(infinite, tp_like(size, INFINITY), tp_select(loop->smooth, value, s->at[NEAREST]));
    return by_zone(loop, value, s->at[NEAREST], plain);
}

static tp_load load_of(const tp_linkage *at, const tp_expr *reactions, int body) {
    tp_vec zero = tp_vec_zero(at->scene->build->graph);
    tp_load load = {zero, zero};
    for (int k = 0; k < at->n; k++)
        for (int side = 0; side < tp_count_sides(&at->rows[k].constraint); side++)
            if (at->rows[k].constraint.body[side] == body)
                tp_add_multiplier(&load, &at->rows[k].constraint, side, reactions[k]);
    return load;
}

static void add_drive_loads(reacting *r, const tp_expr *plain_reactions, tp_load *loads) {
    const tp_loop *loop = r->loop;
    for (int b = 0; b < loop->scene->model.n_bodies; b++) {
        if (!loop->joined[b]) continue;
        tp_load plain = load_of(loop->here, plain_reactions, b), sampled[N_POSES];
        for (int i = 0; i < N_POSES; i++) sampled[i] = load_of(pose_of(loop, i), r->reactions[i], b);
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            if (loop->scene->bodies[b].velocity[k] >= 0 || tp_is_value(*tp_load_along(&plain, k), 0)) continue;
            samples s;
            for (int i = 0; i < N_POSES; i++) s.at[i] = *tp_load_along(&sampled[i], k);
            tp_expr arm = k < 3 ? tp_like(r->greatest, 1) : loop->here->reach[b], *total = tp_load_along(&loads[b], k);
            *total = tp_add(*total, reaction_of(r, &s, arm, *tp_load_along(&plain, k)));
        }
    }
}

/* The time in which the loop could go `distance`, which is negative behind it. */
static tp_expr time_to_go(const tp_loop *loop, tp_expr distance, tp_expr gain) {
    tp_expr twice = tp_scale(2, tp_abs(distance));
    tp_expr arrival = tp_sqrt(tp_fma(twice, gain, tp_square(loop->speed)));
    tp_expr returns = tp_div(tp_add(arrival, loop->speed), gain), arrives = tp_div(twice, tp_add(arrival, loop->speed));
    return tp_select(tp_lt(distance, tp_like(gain, 0)), returns, arrives);
}

static tp_expr longest_step(const reacting *r, const tp_expr *acceleration) {
    const tp_loop *loop = r->loop;
    tp_expr gain = tp_loop_travel(loop, tp_accelerations_with(loop->scene, acceleration));
    tp_expr least = tp_like(gain, SHORTEST_TRAVEL), way = tp_scale(APPROACH, loop->distance);
    tp_expr from_afar = time_to_go(loop, tp_select(tp_lt(tp_abs(way), least), least, way), gain);
    tp_expr aims = tp_and(r->any_residue, tp_not(r->is_on_pole));
    tp_expr aimed = time_to_go(loop, tp_scale(FINAL_APPROACH, loop->crossing), gain);
    aimed = tp_select(aims, aimed, time_to_go(loop, tp_like(gain, 1), gain));
    return by_zone(loop, tp_select(loop->smooth, aimed, from_afar), from_afar, from_afar);
}

static tp_expr least_residue(const tp_branch *branch, const tp_loop *loop) {
    const tp_scene *scene = branch->scene;
    tp_expr least = tp_max(tp_like(loop->slack, LEAST_RESIDUE), tp_scale(INTERPOLATED_RESIDUE, loop->slack));
    if (!branch->step || !(scene->n_springs || scene->model.n_contacts)) return least;
    return tp_max(least, tp_mul(tp_scale(LOAD_LAG, branch->step), loop->speed));
}

static bool respond(const tp_branch *branch, const tp_loop *loop, tp_motion unconstrained, tp_motion jerks,
                    tp_joint_response *response) {
    tp_graph *graph = branch->scene->build->graph;
    tp_expr never = tp_boolean(graph, false), within = tp_constant(graph, AT_POLE);
    if (branch->step) within = tp_max(within, tp_mul(tp_scale(OF_STEP, branch->step), loop->speed));
    reacting r = {.loop = loop,
                  .least_residue = least_residue(branch, loop),
                  .is_on_pole = tp_lt(tp_abs(loop->crossing), within),
                  .any_residue = never,
                  .any_infinite = never};
    tp_expr *plain = TP_TAKE(branch->scene->build->arena, tp_expr, loop->n);
    for (int i = 0; i < N_POSES; i++)
        if (!plain || !react_at(&r, i, unconstrained, jerks)) return false;
    r.greatest = greatest_reaction(&r);
    for (int k = 0; k < loop->n; k++) {
        const tp_joint_row *row = &loop->here->rows[k];
        samples s = row_samples(&r, k);
        plain[k] = response->reactions[loop->rows[k]];
        tp_expr arm = row->rotational ? tp_joint_size(loop->here, row->constraint.body) : tp_constant(graph, 1);
        response->reactions[loop->rows[k]] = reaction_of(&r, &s, arm, plain[k]);
    }
    add_drive_loads(&r, plain, response->loads);
    response->at_pole = tp_or(response->at_pole, by_zone(loop, r.any_infinite, never, never));
    response->doubtful = tp_or(response->doubtful, by_zone(loop, loop->doubtful, never, never));
    if (!response->acceleration) return true;
    mend_motion(loop, r.accelerations, response->acceleration);
    response->longest_step = tp_min(longest_step(&r, response->acceleration), response->longest_step);
    return true;
}

bool tp_branch_respond(const tp_branch *branch, const tp_expr *unconstrained, tp_joint_response *response) {
    const tp_scene *scene = branch->scene;
    response->at_pole = response->doubtful = tp_boolean(scene->build->graph, false);
    response->longest_step = tp_constant(scene->build->graph, INFINITY);
    if (!branch->n_loops) return true;
    tp_motion accelerations = tp_accelerations_with(scene, unconstrained), jerks = find_jerks(scene);
    bool *in_loop = TP_TAKE(scene->build->arena, bool, scene->n_joint_rows);
    response->loads = tp_zero_loads(scene);
    if (scene->build->arena->failed) return false;
    for (const tp_loop *loop = branch->loops; loop < branch->loops + branch->n_loops; loop++) {
        if (!respond(branch, loop, accelerations, jerks, response)) return false;
        for (int k = 0; k < loop->n; k++) in_loop[loop->rows[k]] = true;
    }
    for (int r = 0; r < scene->n_joint_rows; r++) {
        const tp_constraint *row = &scene->joint_rows[r].constraint;
        for (int side = 0; side < tp_count_sides(row) && !in_loop[r]; side++)
            tp_add_multiplier(&response->loads[row->body[side]], row, side, response->reactions[r]);
    }
    return true;
}
