/* At a travel x from a crossing of two branches, one combination of the joint rows has a gradient of size x. An error e
 * in its violation then becomes e / x^4 in the reactions, so no precision saves the plain equations there. But the
 * branch itself is smooth: it is found at stations on both sides, and interpolated. */
#include "mechanics/loop.h"

#include "mechanics/lengths.h"

#include <math.h>
#include <string.h>

/* At half this travel rounding is 1e-7 of a reaction, and the polynomial through the stations is good to 1e-11. */
static const double SPACING = 0.02;
/* A fixed step must end between the inner stations, and Newton's method converge at the outer ones. */
static const double SPACING_PER_STEP = 1.2, WIDEST_SPACING = 0.08;
/* Within this travel, an error of the state is magnified more than ten times in the reactions. */
static const double NEAR = 0.3;
/* The singular value below which that may be so; and that below which rounding reaches 1e-4 of a reaction. */
static const double WEAK = 0.12, FAINT = 5e-4;
/* At this travel a row that vanished with x counts again, while one that is redundant on the branch still does not. */
static const double LOOK_AHEAD = 3e-4;
/* A loop is at rest if it has gained its speed within this travel. */
static const double AT_REST = 1e-9;
/* Below this travel, the state's course in time is not followed to the stations. */
static const double JUST_STARTED = 1e-4;
/* A motion of which the joints allow less than this share is rounding noise. */
static const double LEAST_ALLOWED = 1e-3;
/* A violation is negligible at this share of the singular value, and of its square for the direction of motion. */
static const double NEGLIGIBLE = 0.01, ROUNDING = 1e-15;
/* Links whose lengths miss a crossing by e give the branch's curvature a residue of 7e3 e. Below the first bound the
 * branches count as crossing. Above the second they are far enough apart for the plain equations. */
static const double CROSSES = 1e-7, MISSES = 1e-4;
/* The travel in Newton's last step at a station that has converged, and in a fixed step's own closing of the joints. */
static const double CONVERGED = 1e-4, CLOSING = 1e-8;
enum { STATION_ITERATIONS = 3, NEAREST_ITERATIONS = 2 };

static tp_expr number(const tp_loop *loop, double value) { return tp_constant(loop->scene->build->graph, value); }
static int motion_size(const tp_scene *scene) { return TP_DIRECTIONS * scene->model.n_bodies; }

static tp_expr *new_motion(const tp_scene *scene) {
    tp_expr *motion = TP_TAKE(scene->build->arena, tp_expr, motion_size(scene));
    for (int i = 0; motion && i < motion_size(scene); i++) motion[i] = tp_constant(scene->build->graph, 0);
    return motion;
}

static int velocity_at(const tp_scene *scene, int i) {
    return scene->bodies[i / TP_DIRECTIONS].velocity[i % TP_DIRECTIONS];
}

static tp_vec part_of(tp_motion motion, int body, int first) {
    int i = TP_DIRECTIONS * body + first;
    return tp_vec_of(motion[i], motion[i + 1], motion[i + 2]);
}
static tp_vec linear_of(tp_motion motion, int body) { return part_of(motion, body, 0); }
static tp_vec angular_of(tp_motion motion, int body) { return part_of(motion, body, 3); }

tp_motion tp_velocities_of(const tp_scene *scene, const tp_scene_body *bodies) {
    tp_expr *motion = new_motion(scene);
    for (int i = 0; motion && i < motion_size(scene); i++)
        motion[i] = tp_velocity_along(&bodies[i / TP_DIRECTIONS], i % TP_DIRECTIONS);
    return motion;
}

tp_expr *tp_accelerations_with(const tp_scene *scene, const tp_expr *free) {
    tp_motion velocities = tp_velocities_of(scene, scene->bodies);
    tp_expr *motion = velocities ? new_motion(scene) : NULL;
    for (int i = 0; motion && i < motion_size(scene); i++) {
        int index = velocity_at(scene, i);
        motion[i] = index >= 0 && free ? free[index] : tp_map_get(scene->coasting, velocities[i]);
    }
    return motion;
}

static tp_expr rate_at(const tp_constraint *row, tp_motion motion, tp_expr sum) {
    for (int side = 0; side < tp_count_sides(row); side++) {
        sum = tp_add(sum, tp_dot(row->linear[side], linear_of(motion, row->body[side])));
        sum = tp_add(sum, tp_dot(row->angular[side], angular_of(motion, row->body[side])));
    }
    return sum;
}

/* `motion` plus the change that takes away `excess`, as in tp_linkage_correct. */
static tp_motion corrected(const tp_linkage *at, tp_motion motion, tp_expr *excess) {
    const tp_scene *scene = at->scene;
    tp_expr *free = new_motion(scene), *result = new_motion(scene);
    if (!motion || !free || !result || !tp_linkage_correct(at, excess, free)) return NULL;
    for (int i = 0; i < motion_size(scene); i++)
        result[i] = velocity_at(scene, i) < 0 ? motion[i] : tp_add(motion[i], free[velocity_at(scene, i)]);
    return result;
}

tp_motion tp_loop_constrain(const tp_loop *loop, const tp_linkage *at, tp_motion motion, const tp_expr *offset,
                            tp_expr *multipliers) {
    tp_expr *excess = multipliers ? multipliers : TP_TAKE(loop->scene->build->arena, tp_expr, loop->n);
    if (!at || !motion || !excess) return NULL;
    for (int r = 0; r < loop->n; r++)
        excess[r] = rate_at(&at->rows[r].constraint, motion, offset ? offset[loop->rows[r]] : number(loop, 0));
    return corrected(at, motion, excess);
}

tp_expr tp_loop_travel(const tp_loop *loop, tp_motion motion) {
    const tp_model *model = &loop->scene->model;
    tp_expr squared = number(loop, TP_TINY * TP_TINY);
    for (int b = 0; motion && b < model->n_bodies; b++)
        if (loop->in_core[b]) squared = tp_max(squared, tp_dot(angular_of(motion, b), angular_of(motion, b)));
    for (int r = 0; motion && r < loop->n; r++) {
        const tp_joint *joint = &model->joints[loop->here->rows[r].joint];
        bool is_rod = joint->shift == TP_AT_DISTANCE;
        if ((joint->shift != TP_ON_LINE && !is_rod) || !loop->in_core[joint->body[0]] || !loop->in_core[joint->body[1]])
            continue;
        tp_vec sliding = tp_vec_sub(linear_of(motion, joint->body[0]), linear_of(motion, joint->body[1]));
        tp_expr stroke =
            tp_scale(4, tp_joint_size(loop->here, joint->body)); /* a crank of that reach makes it in 1 rad */
        if (is_rod) stroke = tp_norm(tp_vec_sub(joint->at[0], joint->at[1]));
        squared = tp_max(squared, tp_div(tp_dot(sliding, sliding), tp_square(stroke)));
    }
    return tp_sqrt(squared);
}

tp_expr tp_interpolate(const tp_expr values[TP_STATIONS]) {
    bool same = true;
    tp_expr sum = tp_like(values[0], 0);
    for (int i = 0; i < TP_STATIONS; i++) {
        same &= values[i] == values[0];
        sum = tp_fma(tp_like(sum, TP_STATION_WEIGHTS[i]), values[i], sum);
    }
    return same ? values[0] : sum;
}

/* The highest divided difference, which is 0 for a polynomial of lower degree. */
tp_expr tp_residue(const tp_loop *loop, const tp_expr values[TP_STATIONS]) {
    tp_expr sum = number(loop, 0);
    for (int i = 0; i < TP_STATIONS; i++)
        sum = tp_fma(tp_like(sum, TP_STATION_WEIGHTS[i] * TP_STATION_PLACES[i]), values[i], sum);
    return tp_mul(loop->spacing, sum);
}

static tp_scene_body *copy_of(const tp_scene *scene, const tp_scene_body *bodies) {
    tp_scene_body *copy = bodies ? TP_TAKE(scene->build->arena, tp_scene_body, scene->model.n_bodies) : NULL;
    return copy ? memcpy(copy, bodies, (size_t)scene->model.n_bodies * sizeof *copy) : NULL;
}

static tp_scene_body *moved(const tp_loop *loop, const tp_scene_body *from, tp_expr amount, tp_motion motion) {
    tp_scene_body *bodies = motion ? copy_of(loop->scene, from) : NULL;
    for (int b = 0; bodies && b < loop->scene->model.n_bodies; b++)
        if (loop->joined[b])
            tp_move_body(loop->scene, b, tp_vec_scale(amount, linear_of(motion, b)),
                         tp_vec_scale(amount, angular_of(motion, b)), &bodies[b]);
    return bodies;
}

static tp_scene_body *moving(const tp_loop *loop, const tp_scene_body *from, tp_motion velocities) {
    tp_scene_body *bodies = velocities ? copy_of(loop->scene, from) : NULL;
    for (int b = 0; bodies && b < loop->scene->model.n_bodies; b++) {
        bodies[b].linear = linear_of(velocities, b);
        bodies[b].angular = angular_of(velocities, b);
    }
    return bodies;
}

static tp_linkage *linkage_at(const tp_loop *loop, const tp_scene_body *bodies, const tp_expr *redundant, bool weighs) {
    return bodies ? tp_linkage_part(loop->scene, bodies, loop->n, loop->rows, redundant, weighs) : NULL;
}

typedef struct closing {
    const tp_linkage *last; /* that of Newton's last step */
    tp_expr travel;         /* in that step */
    const tp_linkage *closed;
} closing;

/* Brings `bodies` and then their velocities to the joints. */
static closing close_joints(const tp_loop *loop, const tp_scene_body *bodies, const tp_expr *redundant,
                            int iterations) {
    closing c = {0};
    for (int k = 0; k < iterations; k++) {
        tp_expr *excess = TP_TAKE(loop->scene->build->arena, tp_expr, loop->n);
        c.last = linkage_at(loop, bodies, redundant, false);
        if (!excess || !c.last) return c;
        for (int r = 0; r < loop->n; r++) excess[r] = c.last->rows[r].violation;
        tp_motion step = corrected(c.last, new_motion(loop->scene), excess);
        c.travel = tp_loop_travel(loop, step);
        bodies = moved(loop, bodies, number(loop, 1), step);
    }
    tp_linkage *closed = linkage_at(loop, bodies, redundant, true);
    if (!closed) return c;
    closed->bodies =
        moving(loop, bodies, tp_loop_constrain(loop, closed, tp_velocities_of(loop->scene, bodies), NULL, NULL));
    c.closed = closed->bodies ? closed : NULL;
    return c;
}

/* Whether all that holds a free body in the core is one joint, or a hinge and more joints to the same body, or joints
 * to the ground. Those repeat each other alike in every pose, unless one is a rod. */
static bool hangs(const tp_loop *loop, int body) {
    const tp_model *model = &loop->scene->model;
    if (tp_count_free(&loop->scene->bodies[body]) < (model->dimensions == 2 ? 3 : 6)) return false;
    const tp_joint *first = NULL;
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++) {
        int other = joint->body[joint->body[0] == body];
        if ((joint->body[0] != body && joint->body[1] != body) || !loop->in_core[other]) continue;
        if (tp_is_coupling(joint)) continue;
        if (!first) first = joint;
        if (joint != first && (joint->shift == TP_AT_DISTANCE || first->shift == TP_AT_DISTANCE)) return false;
        int holder = first->body[first->body[0] == body];
        bool is_hinge = model->dimensions == 3 && first->shift == TP_AT_POINT && first->turn == TP_ABOUT_AXIS;
        bool grounded = model->bodies[holder].fixed && model->bodies[other].fixed;
        if (joint != first && !grounded && !(is_hinge && other == holder)) return false;
    }
    return true;
}

bool tp_loop_find(tp_loop *loop, const tp_linkage *whole, int group) {
    const tp_scene *scene = whole->scene;
    *loop = (tp_loop){.scene = scene};
    loop->rows = TP_TAKE(scene->build->arena, int, whole->n);
    loop->joined = TP_TAKE(scene->build->arena, bool, scene->model.n_bodies);
    loop->in_core = TP_TAKE(scene->build->arena, bool, scene->model.n_bodies);
    if (scene->build->arena->failed) return false;
    for (int r = 0; r < whole->n; r++) {
        if (whole->group[r] != group) continue;
        loop->rows[loop->n++] = r;
        for (int side = 0; side < tp_count_sides(&whole->rows[r].constraint); side++) {
            int body = whole->rows[r].constraint.body[side];
            loop->joined[body] = loop->in_core[body] = true;
        }
    }
    for (bool pruned = true; pruned;) {
        pruned = false;
        for (int b = 0; b < scene->model.n_bodies; b++)
            if (loop->in_core[b] && hangs(loop, b)) {
                loop->in_core[b] = false;
                pruned = true;
            }
    }
    for (int b = 0; b < scene->model.n_bodies; b++)
        if (loop->in_core[b] && tp_count_free(&scene->bodies[b])) return true;
    return false;
}

static tp_expr row_size(const tp_loop *loop, int r) {
    const tp_joint_row *row = &loop->here->rows[r];
    return row->rotational ? number(loop, 1) : tp_joint_size(loop->here, row->constraint.body);
}

static tp_expr worst_violation(const tp_loop *loop) {
    tp_expr worst = number(loop, ROUNDING);
    for (int r = 0; r < loop->n; r++)
        worst = tp_max(worst, tp_div(tp_abs(loop->here->rows[r].violation), row_size(loop, r)));
    return worst;
}

/* The way that the loop goes, for a travel of 1. */
typedef struct heading {
    tp_motion allowed; /* as the present gradients have it */
    tp_motion best;    /* that, or the state's own where the gradients are less sure */
    tp_expr exists;    /* a mask */
} heading;

/* Whether a drive or a coupling acts on the body, so that it may move with the core though it hangs from it. */
static bool is_geared(const tp_loop *loop, int body) {
    for (const tp_joint_row *row = loop->here->rows; row < loop->here->rows + loop->n; row++)
        for (int side = 0; row->is_geared && side < tp_count_sides(&row->constraint); side++)
            if (row->constraint.body[side] == body) return true;
    return false;
}

static bool find_heading(tp_loop *loop, const tp_expr *acceleration, heading *found) {
    const tp_scene *scene = loop->scene;
    tp_motion velocities = tp_velocities_of(scene, scene->bodies);
    tp_motion accelerations = acceleration ? tp_accelerations_with(scene, acceleration) : new_motion(scene);
    tp_expr *own = new_motion(scene), *unit = new_motion(scene), *best = new_motion(scene);
    if (scene->build->arena->failed) return false;
    loop->speed = tp_loop_travel(loop, velocities);
    tp_expr squared = tp_square(loop->speed), gain = tp_loop_travel(loop, accelerations);
    loop->time_per_travel = tp_div(loop->speed, tp_max(squared, tp_scale(JUST_STARTED, gain)));
    tp_expr at_rest = tp_lt(squared, tp_scale(AT_REST, gain));
    for (int i = 0; i < motion_size(scene); i++)
        if (loop->in_core[i / TP_DIRECTIONS] || is_geared(loop, i / TP_DIRECTIONS))
            own[i] = tp_select(at_rest, accelerations[i], velocities[i]);

    tp_motion allowed = tp_loop_constrain(loop, loop->here, own, NULL, NULL);
    if (!allowed) return false;
    tp_expr own_travel = tp_loop_travel(loop, own), travel = tp_loop_travel(loop, allowed);
    tp_expr sure = tp_lt(worst_violation(loop), tp_scale(NEGLIGIBLE, loop->here->least_eigenvalue));
    for (int i = 0; i < motion_size(scene); i++) {
        unit[i] = tp_mul(allowed[i], tp_inverse(travel));
        best[i] = tp_select(sure, unit[i], tp_mul(own[i], tp_inverse(own_travel)));
    }
    tp_expr least = tp_max(tp_scale(LEAST_ALLOWED, own_travel), number(loop, 2 * TP_TINY));
    *found = (heading){unit, best, tp_gt(travel, least)};
    return true;
}

/* A mask: a drive's velocity jumps in the step. Only the plain equations have the impulse. */
static tp_expr is_jerked(const tp_loop *loop, const tp_branch_step *step) {
    const tp_expr *curvatures = tp_joint_curvatures(loop->scene, loop->scene->bodies);
    tp_motion drives = tp_accelerations_with(loop->scene, NULL);
    tp_expr jerked = tp_boolean(loop->scene->build->graph, false);
    for (int r = 0; curvatures && drives && r < loop->n; r++) {
        tp_expr expected = rate_at(&loop->here->rows[r].constraint, drives, curvatures[loop->rows[r]]);
        tp_expr floor = tp_add(tp_square(loop->speed), tp_scale(CLOSING, tp_inverse(tp_square(step->length))));
        tp_expr bound = tp_fma(floor, row_size(loop, r), tp_scale(2, tp_abs(expected)));
        jerked = tp_or(jerked, tp_gt(tp_abs(step->rates[loop->rows[r]]), tp_mul(step->length, bound)));
    }
    return jerked;
}

/* With w the weak combination of rows, 1 / sqrt(w' (G S G')^-1 w) is |travel - crossing| times a smooth function. So
 * the travel is interpolated as a function of that root, with its sign. */
static tp_expr find_crossing(const tp_loop *loop, const closing closings[TP_STATIONS]) {
    static const double GOLDEN = 0.6180339887498949;
    tp_expr *weak = TP_TAKE(loop->scene->build->arena, tp_expr, loop->n), roots[TP_STATIONS];
    tp_expr *solved = TP_TAKE(loop->scene->build->arena, tp_expr, loop->n), crossing = number(loop, 0);
    if (!weak || !solved) return crossing;
    for (int r = 0; r < loop->n; r++) weak[r] = tp_scale(fmod(GOLDEN * (r + 1) * (r + 1), 1) - 0.5, row_size(loop, r));
    tp_sparse_solve(closings[TP_STATIONS / 2].last->matrix, weak);
    for (int i = 0; i < TP_STATIONS; i++) {
        for (int r = 0; r < loop->n; r++) solved[r] = tp_mul(loop->here->scale[r], weak[r]);
        tp_sparse_solve(closings[i].last->matrix, solved);
        tp_expr product = number(loop, 0);
        for (int r = 0; r < loop->n; r++) product = tp_fma(tp_mul(loop->here->scale[r], weak[r]), solved[r], product);
        roots[i] = tp_div(number(loop, copysign(1, TP_STATION_PLACES[i])), tp_sqrt(product));
    }
    for (int i = 0; i < TP_STATIONS; i++) {
        tp_expr term = number(loop, TP_STATION_PLACES[i]);
        for (int j = 0; j < TP_STATIONS; j++)
            if (j != i) term = tp_mul(term, tp_div(roots[j], tp_sub(roots[j], roots[i])));
        crossing = tp_add(crossing, term);
    }
    return tp_mul(loop->spacing, crossing);
}

/* The residue of the accelerations that bend a unit speed along the branch. */
static tp_expr find_roughness(const tp_loop *loop, tp_motion way) {
    const tp_scene *scene = loop->scene;
    tp_motion bends[TP_STATIONS];
    for (int i = 0; i < TP_STATIONS; i++) {
        const tp_linkage *at = loop->stations[i];
        const tp_scene_body *bodies = moving(loop, at->bodies, tp_loop_constrain(loop, at, way, NULL, NULL));
        bends[i] =
            bodies ? tp_loop_constrain(loop, at, new_motion(scene), tp_joint_curvatures(scene, bodies), NULL) : NULL;
    }
    tp_expr *residues = new_motion(scene), values[TP_STATIONS];
    for (int k = 0; !scene->build->arena->failed && k < motion_size(scene); k++) {
        for (int i = 0; i < TP_STATIONS; i++) values[i] = bends[i][k];
        residues[k] = tp_residue(loop, values);
    }
    return tp_loop_travel(loop, residues);
}

/* Gives a mask: the plain equations hold, though their singular value is faint. NULL without memory. */
static tp_expr place_stations(tp_loop *loop, tp_motion way, const tp_expr *redundant) {
    closing closings[TP_STATIONS];
    tp_expr converged = tp_boolean(loop->scene->build->graph, true);
    for (int i = 0; i < TP_STATIONS; i++) {
        tp_expr travel = tp_scale(TP_STATION_PLACES[i], loop->spacing);
        closings[i] = close_joints(loop, moved(loop, loop->scene->bodies, travel, way), redundant, STATION_ITERATIONS);
        loop->stations[i] = closings[i].closed;
        if (!loop->stations[i]) return NULL;
        converged = tp_and(converged, tp_lt(closings[i].travel, tp_scale(CONVERGED, loop->slack)));
    }
    loop->crossing = find_crossing(loop, closings);
    tp_expr roughness = find_roughness(loop, way);
    loop->smooth = tp_and(converged, tp_lt(roughness, tp_scale(CROSSES, loop->slack)));
    return tp_and(converged, tp_gt(roughness, tp_scale(MISSES, loop->slack)));
}

static void choose_spacing(tp_loop *loop, const tp_branch_step *step) {
    loop->spacing = number(loop, SPACING);
    if (step) {
        tp_expr wanted = tp_mul(tp_scale(SPACING_PER_STEP, step->length), loop->speed);
        loop->spacing = tp_min(tp_max(wanted, loop->spacing), number(loop, WIDEST_SPACING));
    }
    loop->slack = tp_pow(tp_scale(1 / SPACING, loop->spacing), number(loop, TP_STATIONS));
}

static tp_expr go_without_stations(tp_loop *loop) {
    for (int i = 0; i < TP_STATIONS; i++) loop->stations[i] = loop->nearest;
    loop->crossing = number(loop, 1);
    return loop->smooth = tp_boolean(loop->scene->build->graph, false);
}

bool tp_loop_survey(tp_loop *loop, const tp_expr *acceleration, const tp_branch_step *step, bool with_stations) {
    const tp_scene *scene = loop->scene;
    heading way;
    const tp_linkage *here = loop->here = linkage_at(loop, scene->bodies, NULL, false);
    if (!here || !find_heading(loop, acceleration, &way)) return false;
    const tp_linkage *ahead =
        linkage_at(loop, moved(loop, scene->bodies, number(loop, LOOK_AHEAD), way.allowed), NULL, false);
    tp_expr *redundant = TP_TAKE(scene->build->arena, tp_expr, loop->n);
    if (!ahead || !redundant) return false;
    choose_spacing(loop, step);

    /* Where a row has just vanished, the least singular value is that of the other pose. */
    tp_expr now = tp_sqrt(here->least_eigenvalue), next = tp_sqrt(ahead->least_eigenvalue);
    tp_expr nears = tp_lt(next, now), least = tp_min(now, next), faint = tp_lt(least, number(loop, FAINT));
    loop->weak = tp_lt(now, number(loop, WEAK));
    for (int r = 0; r < loop->n; r++) {
        loop->weak = tp_or(loop->weak, here->redundant[r]);
        redundant[r] = tp_select(nears, ahead->redundant[r], here->redundant[r]);
    }
    tp_expr distance = tp_div(tp_scale(LOOK_AHEAD, least), tp_offset(tp_abs(tp_sub(next, now)), TP_TINY));
    distance = tp_select(way.exists, distance, number(loop, 1 / TP_TINY));
    loop->distance = tp_select(nears, distance, tp_neg(distance));
    loop->near = tp_and(way.exists, tp_or(faint, tp_lt(distance, number(loop, NEAR))));
    loop->at_crossing = tp_or(faint, tp_lt(distance, tp_scale(0.5, loop->spacing)));

    loop->nearest = close_joints(loop, scene->bodies, NULL, NEAREST_ITERATIONS).closed;
    tp_expr misses = with_stations ? place_stations(loop, way.best, redundant) : go_without_stations(loop);
    if (!loop->nearest || !misses) return false;
    /* Off the joints, as within a step, a redundant row passes for a faint one. */
    faint = tp_and(faint, tp_lt(worst_violation(loop), tp_scale(NEGLIGIBLE, least)));
    loop->doubtful = tp_and(tp_and(faint, tp_lt(distance, number(loop, NEAR))), tp_not(tp_or(loop->smooth, misses)));
    if (step) loop->near = tp_and(loop->near, tp_not(is_jerked(loop, step)));
    return !scene->build->arena->failed;
}
