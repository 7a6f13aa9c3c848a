/* By Gauss' principle the accelerations are the nearest to the free ones that close no gap, and the multipliers of that
 * problem solve the LCP. Where they are not unique, a second problem finds the least. */
#include "rigid/forces.h"

#include "rigid/statics/singular.h"

#include <math.h>

#define JOINT_RATE_SHARE 1e-5

typedef struct forces {
    tp_snapshot snapshot;
    tp_singular singular;
} forces;

typedef struct forces_work {
    tp_snapshot_work shared;
    double *forces; /* of each closed point */
    int *touching;  /* the points that stay closed */
} forces_work;

/* Each body's motion, prescribed parts included. */
typedef struct free_motion {
    tp_twist *velocity, *acceleration;
    tp_expr *of_velocities; /* the acceleration of each free velocity */
} free_motion;

static bool find_free_motion(const tp_scene *scene, free_motion *motion) {
    tp_arena *arena = scene->build->arena;
    *motion =
        (free_motion){TP_TAKE(arena, tp_twist, scene->model.n_bodies), TP_TAKE(arena, tp_twist, scene->model.n_bodies),
                      TP_TAKE(arena, tp_expr, scene->n_velocities)};
    if (arena->failed) return false;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        tp_twist free = tp_applied_acceleration(body);
        if (!tp_is_isotropic(scene, b)) {
            tp_vec gyroscopic = tp_cross(tp_mat_vec(body->inertia, body->angular), body->angular);
            free.angular = tp_vec_add(free.angular, tp_mat_vec(body->inverse_inertia, gyroscopic));
        }
        tp_set_body_twist(scene, b, free, motion->of_velocities);
        motion->velocity[b] = (tp_twist){body->linear, body->angular};
        motion->acceleration[b] = (tp_twist){tp_vec_add(free.linear, tp_map_vec(scene->coasting, body->linear)),
                                             tp_vec_add(free.angular, tp_map_vec(scene->coasting, body->angular))};
    }
    return true;
}

/* The constraint's acceleration if no contact or joint acted: J W f + (dJ/dt) u. */
static tp_row_terms acceleration_of(const tp_snapshot *snapshot, const free_motion *motion,
                                    const tp_constraint *constraint) {
    const tp_scene *scene = snapshot->scene;
    const int *body = constraint->body;
    tp_constraint local = *constraint;
    tp_twist free[TP_MOST_SIDES];
    for (int side = 0; side < tp_count_sides(constraint); side++) {
        local.body[side] = side;
        free[side] = tp_body_twist(scene, body[side], motion->of_velocities);
    }
    tp_expr curvature = tp_map_get(scene->coasting, tp_constraint_rate(scene, constraint));
    tp_expr spins = tp_add(tp_norm(scene->bodies[body[0]].angular), tp_norm(scene->bodies[body[1]].angular));
    tp_expr sizes = tp_add(tp_abs(curvature), tp_rate_size(scene, constraint, motion->acceleration));
    return (tp_row_terms){.offset = tp_add(tp_rate_at(&local, free), curvature),
                          .noise = tp_fma(spins, tp_rate_size(scene, constraint, motion->velocity), sizes)};
}

/* A point takes part if it touches, and neither closes nor opens by more than rounding or `gap_tolerance` a second. */
static tp_row_terms terms_of_point(tp_snapshot *snapshot, const free_motion *motion, const tp_scene_point *point) {
    const tp_scene *scene = snapshot->scene;
    tp_build *build = scene->build;
    tp_expr tolerance = tp_map_get(build->per_row, build->plan->analysis.gap_tolerance);
    tp_expr touches = tp_map_get(snapshot->initially, tp_and(point->touch.exists, tp_le(point->touch.gap, tolerance)));
    tp_expr absent = tp_like(touches, TP_ABSENT);
    if (tp_is_never(touches)) return (tp_row_terms){.standing = absent};

    tp_constraint normal = tp_point_constraint(point, point->touch.normal);
    tp_expr still =
        tp_fma(tp_like(tolerance, TP_ROUNDING_SHARE), tp_rate_size(scene, &normal, motion->velocity), tolerance);
    tp_snapshot_fault(snapshot, tp_and(touches, tp_lt(point->gap_rate, tp_neg(still))),
                      tp_add_reason(build, TP_ROW_INVALID_PARAMETERS,
                                    "contact '%s' is closing at the initial state: that is an impact, which 'forces' "
                                    "cannot answer; use the analysis 'timestep' or 'penalty'",
                                    scene->model.contacts[point->contact].name));
    tp_row_terms terms = acceleration_of(snapshot, motion, &normal);
    tp_expr stays = tp_and(touches, tp_not(tp_gt(point->gap_rate, still)));
    terms.standing = tp_select(stays, tp_like(stays, TP_CLOSED), absent);
    return terms;
}

/* The initial velocities keep every joint that they can. */
static tp_row_terms terms_of_joint(tp_snapshot *snapshot, const free_motion *motion, const tp_constraint *row) {
    const tp_scene *scene = snapshot->scene;
    tp_expr tolerance = tp_map_get(scene->build->per_row, scene->build->plan->analysis.gap_tolerance);
    tp_expr still = tp_fma(tp_like(tolerance, JOINT_RATE_SHARE), tp_rate_size(scene, row, motion->velocity), tolerance);
    tp_snapshot_fault(snapshot, tp_gt(tp_abs(tp_constraint_rate(scene, row)), still),
                      snapshot->reasons[TP_JOINTS_CONFLICT]);
    return acceleration_of(snapshot, motion, row);
}

static void compile(tp_build *build, const tp_driver_options *options, tp_compiled *compiled) {
    forces *analysis = TP_TAKE(build->arena, forces, 1);
    tp_snapshot *snapshot = analysis ? &analysis->snapshot : NULL;
    free_motion motion;
    if (!snapshot || !tp_snapshot_begin(snapshot, build) || !find_free_motion(snapshot->scene, &motion)) return;
    const tp_scene *scene = snapshot->scene;
    tp_row_terms *joints = TP_TAKE(build->arena, tp_row_terms, scene->n_joint_rows);
    tp_row_terms *points = TP_TAKE(build->arena, tp_row_terms, scene->n_points);
    tp_expr *acceleration = TP_TAKE(build->arena, tp_expr, scene->n_velocities);
    tp_response *response = TP_TAKE(build->arena, tp_response, 1);
    if (build->arena->failed) return;

    tp_snapshot_require_finite(snapshot, motion.of_velocities);
    for (int i = 0; i < scene->n_joint_rows; i++)
        joints[i] = terms_of_joint(snapshot, &motion, &scene->joint_rows[i].constraint);
    for (int i = 0; i < scene->n_points; i++) points[i] = terms_of_point(snapshot, &motion, &scene->points[i]);
    tp_expr zero = tp_constant(build->graph, 0);
    if (!tp_snapshot_pose(snapshot, joints, points, zero)) return;

    for (int j = 0; j < scene->n_velocities; j++)
        acceleration[j] = tp_add(motion.of_velocities[j], snapshot->change[j]);
    *response = (tp_response){.acceleration = acceleration,
                              .normal_force = snapshot->point_load,
                              .friction = snapshot->no_friction,
                              .joint_force = snapshot->joint_load};
    if (!tp_write_singular(snapshot, motion.of_velocities, points, response, &analysis->singular)) return;
    tp_snapshot_watch(snapshot, response, zero, options, compiled);
    compiled->data = analysis;
}

static void *create(const void *data, const tp_compiler *compiler, tp_arena *arena) {
    (void)compiler;
    const tp_snapshot *snapshot = &((const forces *)data)->snapshot;
    forces_work *work = TP_TAKE(arena, forces_work, 1);
    if (!work) return NULL;
    *work = (forces_work){tp_snapshot_work_create(snapshot, arena), TP_TAKE(arena, double, snapshot->n_points),
                          TP_TAKE(arena, int, snapshot->n_points)};
    return arena->failed ? NULL : work;
}

static void destroy(void *work) { tp_slotter_destroy(((forces_work *)work)->shared.slotter); }

/* Replaces the forces by the least that do the same, among the points that stay closed. */
static bool share_load(forces_work *work) {
    tp_contact_set *set = &work->shared.set;
    tp_basis *basis = &set->motion.basis;
    int count = 0;
    bool unique = true;
    for (int i = 0; i < set->n_closed; i++) {
        const tp_condition *point = &set->points[i];
        if (!tp_least_norm_holds(&set->motion, i)) {
            if (!tp_condition_allows(&set->motion, point, tp_condition_value(point, set->motion.x))) continue;
            if (tp_basis_split(basis, &point->row))
                tp_basis_append(basis);
            else
                unique = false;
        }
        set->chosen[count] = *point;
        work->touching[count++] = i;
    }
    if (unique) return true;
    tp_apply_loads(set, work->forces);
    if (!tp_least_norm_combine(&set->loads, set->chosen, count, basis, set->joint_rank, set->applied)) return false;
    tp_lower_bounds(&set->loads, 0, set->bounds);
    if (tp_least_norm_bound(&set->loads, set->bounds, count) != TP_MET) return false;
    for (int k = 0; k < count; k++)
        work->forces[work->touching[k]] = tp_least_norm_holds(&set->loads, k) ? 0 : set->loads.x[k];
    return true;
}

static tp_trouble solve(forces_work *work) {
    tp_contact_set *set = &work->shared.set;
    tp_least_norm *motion = &set->motion;
    tp_trouble trouble = tp_hold_joints(set);
    if (trouble) return trouble;
    tp_verdict verdict = tp_least_norm_bound(motion, set->points, set->n_closed);
    if (verdict != TP_MET) return verdict == TP_CONTRADICTED ? TP_CRUSHED : TP_NOT_SOLVED;
    for (int i = 0; i < set->n_closed; i++) work->forces[i] = 0;
    for (int k = motion->equations; k < motion->basis.rank; k++) work->forces[motion->held[k]] = motion->multiplier[k];
    if (!share_load(work)) return TP_NOT_SOLVED;

    tp_clear_rounding(set, work->forces);
    tp_apply_loads(set, work->forces);
    for (int i = 0; i < set->n_closed; i++) {
        double opening = tp_condition_value(&set->points[i], motion->x);
        tp_check_miss(set, &set->points[i], work->forces[i] > 0 ? fabs(opening) : -opening);
    }
    return tp_check_balance(set, work->forces);
}

static void step(const void *data, void *memory, tp_feed *feed, tp_lane_set fresh) {
    const forces *analysis = data;
    const tp_snapshot *snapshot = &analysis->snapshot;
    forces_work *work = memory;
    int *reason = work->shared.reason;
    tp_snapshot_search(snapshot, &work->shared, feed->frame, fresh);
    TP_EACH_LANE (lane, fresh) {
        reason[lane] = tp_snapshot_take(snapshot, &work->shared, feed->frame, (int)lane);
        if (reason[lane]) continue;
        reason[lane] = snapshot->reasons[solve(work)];
        if (!reason[lane]) {
            tp_snapshot_put(snapshot, &work->shared, work->forces, feed->frame, (int)lane);
            feed->rows[lane]->residual = work->shared.set.residual;
        }
        tp_snapshot_list(&work->shared, feed, (int)lane);
    }
    tp_mend_singular(&analysis->singular, feed->frame, fresh, reason);
    tp_snapshot_observe(snapshot, &work->shared, feed);
    TP_EACH_LANE (lane, fresh) feed->retire(feed, (int)lane, reason[lane]);
}

const tp_driver tp_forces_driver = {.compile = compile, .create = create, .destroy = destroy, .step = step};
