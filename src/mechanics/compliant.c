#include "mechanics/compliant.h"

#include "mechanics/blends.h"
#include "mechanics/branch.h"
#include "mechanics/elasticity.h"
#include "mechanics/groups.h"
#include "mechanics/laws.h"
#include "mechanics/lengths.h"

#include <math.h>
#include <string.h>

/* A response while it is being written. */
typedef struct responding {
    tp_scene *scene;
    const tp_contact_latch *latches;
    tp_point_laws *laws;
    tp_load *loads; /* on each body, gravity aside */
    tp_expr *normal_force, *stiffness, *pressure, *elastic_energy, *sticks;
    tp_expr *dent_energy; /* for a whole share, and not masked */
    tp_vec *friction;
    tp_pair_load *side_load;
    int n_checks;
    tp_check *checks;
} responding;

tp_expr tp_watched_gap(const tp_scene_point *point) {
    tp_expr gap = point->touch.gap, clearance = point->proximity.clearance;
    if (point->touch.level) return point->touch.level;
    if (!clearance) return gap;
    tp_expr bounded = tp_select(tp_gt(clearance, tp_like(gap, 0)), tp_max(gap, clearance), gap);
    return tp_when_near(point, bounded, clearance);
}

static void narrow(tp_expr *least, tp_expr width) { *least = *least ? tp_min(*least, width) : width; }

const tp_narrowest *tp_narrowest_friction(const tp_scene *scene) {
    tp_narrowest *of = TP_TAKE(scene->build->arena, tp_narrowest, scene->model.n_bodies);
    for (int side = 0; of && side < 2; side++) {
        for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
            const tp_contact *contact = &scene->model.contacts[point->contact];
            for (int part = 0; part < 2 && tp_has_friction(&contact->friction) && !tp_sticks(contact); part++)
                narrow(&of[point->body[side]].speed[part],
                       tp_friction_width(&contact->friction, contact->slip_velocity));
        }
        for (const tp_force *force = scene->model.forces; force < scene->model.forces + scene->model.n_forces;
             force++) {
            if (force->type != TP_FORCE_ROTATIONAL_FRICTION) continue;
            int body = force->joint >= 0 ? scene->model.joints[force->joint].body[side] : force->body[side];
            narrow(&of[body].speed[1], tp_mul(scene->bodies[body].length, tp_friction_width(&force->friction, NULL)));
        }
    }
    return of;
}

static tp_expr when_closed(const responding *r, int index, tp_expr value, tp_expr otherwise) {
    return tp_when_closed(&r->scene->points[index], &r->latches[index], value, otherwise);
}

static tp_vec vec_when_closed(const responding *r, int index, tp_vec value) {
    for (int i = 0; i < 3; i++) value.at[i] = when_closed(r, index, value.at[i], tp_like(value.at[i], 0));
    return value;
}

/* The mask of the check for `reason`. Checks in a row that share one become one. NULL without memory. */
static tp_expr *check_for(responding *r, int reason) {
    for (int i = r->n_checks - 1; i >= 0 && i >= r->n_checks - 5; i--)
        if (r->checks[i].reason == reason) return &r->checks[i].broken;
    tp_check *checks = tp_arena_grow(r->scene->build->arena, r->checks, (size_t)r->n_checks, sizeof *checks);
    if (!checks) return NULL;
    r->checks = checks;
    checks[r->n_checks] = (tp_check){tp_boolean(r->scene->build->graph, false), reason};
    return &checks[r->n_checks++].broken;
}

static void check_point(responding *r, int index, tp_expr broken, const char *cause) {
    if (tp_is_never(broken)) return;
    const char *name = r->scene->model.contacts[r->scene->points[index].contact].name;
    tp_expr *any = check_for(r, tp_add_reason(r->scene->build, TP_ROW_OUT_OF_MODEL, "contact '%s': %s", name, cause));
    if (any) *any = when_closed(r, index, tp_or(*any, broken), *any);
}

/* A smooth law's friction on side A, in the axes of a grip's shear. The curves are odd, and a
 * sign on the speed is free. */
static tp_vec smooth_friction(const tp_scene *scene, const tp_scene_point *point, tp_expr force) {
    const tp_contact *contact = &scene->model.contacts[point->contact];
    tp_vec sliding = tp_tangential_velocity(scene, point);
    if (scene->model.dimensions == 2) {
        sliding.at[0] = tp_mul(force, tp_friction_coefficient(contact, tp_neg(sliding.at[0])));
        return sliding;
    }
    tp_expr speed = tp_positive_norm(sliding);
    return tp_vec_scale(tp_mul(force, tp_div(tp_friction_coefficient(contact, tp_neg(speed)), speed)), sliding);
}

/* Adds a friction on side A, in those axes, to the loads of both sides; and gives it in the world's. */
static tp_vec rub(const tp_scene *scene, const tp_scene_point *point, tp_vec friction, tp_load load[2]) {
    if (scene->model.dimensions == 2) {
        tp_constraint tangent = tp_planar_tangent(point);
        for (int side = 0; side < 2; side++) tp_add_multiplier(&load[side], &tangent, side, friction.at[0]);
        return tp_vec_scale(friction.at[0], tangent.linear[0]);
    }
    for (int side = 0; side < 2; side++)
        tp_add_force_at(&load[side], point->touch.arm[side], side ? tp_vec_neg(friction) : friction);
    return friction;
}

/* A point's friction on side A, in those axes. Also adds its spring to the elastic energy. */
static tp_vec friction_of(responding *r, int index, tp_elasticity *elastic, tp_expr damping, tp_expr force) {
    const tp_scene_point *point = &r->scene->points[index];
    const tp_contact *contact = &r->scene->model.contacts[point->contact];
    const tp_contact_latch *latch = &r->latches[index];
    tp_point_laws *laws = &r->laws[index];
    tp_expr mu = contact->friction.coulomb;
    r->sticks[index] = tp_boolean(mu->graph, false);
    if (!tp_has_friction(&contact->friction)) return tp_vec_zero(mu->graph);
    if (!tp_sticks(contact)) return smooth_friction(r->scene, point, force);
    tp_expr gain = tp_damped(point, damping, tp_like(mu, 1));
    tp_pressing pressing = {elastic->depth, elastic->stiffness, elastic->force, gain, damping};
    laws->sticking = tp_stick(r->scene, point, &latch->grip, &pressing);
    r->sticks[index] = tp_and(tp_and(latch->closed, tp_not(latch->grip.slides)), tp_gt(mu, tp_like(mu, 0)));
    elastic->energy = tp_add(elastic->energy, laws->sticking.energy);
    return laws->sticking.force;
}

/* What the energy's gradient has beyond the normal force: where K varies along the surface, or the point's share does.
 */
static tp_pair_load side_load_of(const tp_scene *scene, const tp_scene_point *point, const tp_elasticity *elastic) {
    const tp_touch *touch = &point->touch;
    tp_vec force = elastic->centre_force;
    tp_pair_load load = {force, {force, force}};
    tp_expr against = tp_neg(elastic->energy);
    if (touch->share) {
        load.force = tp_vec_scale(against, touch->share_by_shift);
        for (int side = 0; side < 2; side++) load.torque[side] = tp_vec_scale(against, touch->share_by_turn[side]);
        against = tp_mul(touch->share, against);
    } else if (!tp_vec_is_zero(force)) {
        for (int side = 0; side < 2; side++)
            load.torque[side] = tp_cross(tp_centre_arm(scene, point, side), side ? tp_vec_neg(force) : force);
    }
    if (elastic->rest.force.at[0]) {
        load.force = tp_vec_fma(touch->share, elastic->rest.force, load.force);
        for (int side = 0; side < 2; side++)
            load.torque[side] = tp_vec_fma(touch->share, elastic->rest.torque[side], load.torque[side]);
    }
    if (!elastic->hardening.by_shift.at[0]) return load;
    load.force = tp_vec_fma(against, elastic->hardening.by_shift, load.force);
    for (int side = 0; side < 2; side++)
        load.torque[side] = tp_vec_fma(against, elastic->hardening.by_turn[side], load.torque[side]);
    return load;
}

/* The factor stays outside the root's mask: what it shares with the force could otherwise be skipped with neither. */
static tp_expr peak_pressure(const tp_elasticity *elastic, tp_expr force) {
    tp_expr factor = elastic->pressure_factor;
    tp_expr zero = tp_like(force, 0), loaded = tp_gt(force, zero);
    if (!tp_is_constant(factor) || !isnan(factor->value))
        factor = tp_mul(factor, tp_when(loaded, tp_pow(force, tp_like(force, elastic->is_line ? 0.5 : 1.0 / 3)), zero));
    return tp_select(loaded, factor, zero);
}

/* A stop or a brake. The energy of a brake's normal spring is not its own. */
static void press_inner(responding *r, int index, tp_elasticity *elastic, tp_expr damping, tp_expr force) {
    const tp_scene_point *point = &r->scene->points[index];
    tp_expr zero = tp_like(force, 0);
    if (point->is_brake) elastic->energy = zero;
    tp_vec friction = friction_of(r, index, elastic, damping, force), none = tp_vec_zero(zero->graph);
    friction = r->scene->model.dimensions == 2 ? tp_vec_of(tp_neg(friction.at[0]), zero, zero) /* the tangent is -x */
                                               : tp_vec_of(friction.at[0], friction.at[1], zero);
    if (point->touch.share) {
        friction = tp_vec_scale(point->touch.share, friction);
        elastic->energy = tp_mul(point->touch.share, elastic->energy);
    }
    r->friction[index] = vec_when_closed(r, index, friction);
    r->normal_force[index] = when_closed(r, index, force, zero);
    r->elastic_energy[index] = when_closed(r, index, elastic->energy, zero);
    r->stiffness[index] = elastic->shown_stiffness;
    r->side_load[index] = (tp_pair_load){none, {none, none}};
    for (int side = 0; side < tp_count_sides(point->inner); side++) {
        tp_load *total = &r->loads[point->inner->body[side]], load = *total;
        tp_add_inner_load(&load, point, side, force, friction);
        for (int k = 0; k < TP_DIRECTIONS; k++)
            *tp_load_along(total, k) = when_closed(r, index, *tp_load_along(&load, k), *tp_load_along(total, k));
    }
}

/* A ball's or an ellipsoid's dent passes to the next with the same stretch, so that takes no work. */
static bool hands_on_its_spring(const tp_scene *scene, const tp_scene_point *point) {
    for (int side = 0; side < 2 && point->touch.is_used && !point->touch.room; side++) {
        const tp_shape *shape = &scene->model.shapes[point->shape[side]];
        if (tp_has_surface(shape, TP_SURFACE_ELLIPSOID) || (tp_shape_is_round(shape) && !tp_shape_is_point(shape)))
            return true;
    }
    return false;
}

static void press(responding *r, int index) {
    tp_scene *scene = r->scene;
    const tp_contact_latch *latch = &r->latches[index];
    const tp_scene_point *point = &scene->points[index];
    const tp_contact *contact = &scene->model.contacts[point->contact];
    tp_elasticity elastic = tp_point_elasticity(scene, point, r->latches);
    for (int i = 0; i < TP_COUNT(elastic.limits); i++)
        check_point(r, index, tp_and(point->touch.exists, elastic.limits[i].broken), elastic.limits[i].cause);
    tp_expr zero = tp_like(latch->closed, 0);
    tp_expr damping = tp_damping(contact, point, &latch->compression, elastic.energy);
    tp_expr force = tp_mul(elastic.power, tp_damped(point, damping, elastic.stiffness));
    if (tp_remembers_compression(contact))
        r->laws[index].impact_speed = tp_impact_speed(contact, point, &latch->compression, elastic.energy);
    r->pressure[index] = when_closed(r, index, peak_pressure(&elastic, force), zero);
    if (point->inner) {
        press_inner(r, index, &elastic, damping, force);
        return;
    }
    tp_expr share = point->touch.share ? point->touch.share : tp_like(zero, 1);
    tp_expr normal_energy = r->dent_energy[index] = elastic.energy;
    tp_vec friction = tp_vec_scale(elastic.share_of_load, friction_of(r, index, &elastic, damping, force));
    tp_expr energy = tp_mul(share, elastic.energy);
    if (point->touch.share_by_sinking) { /* where dents merge, the spring of friction goes with the load */
        energy = tp_fma(tp_sub(elastic.share_of_load, share), tp_sub(elastic.energy, normal_energy), energy);
        if (hands_on_its_spring(scene, point)) elastic.energy = normal_energy;
    }
    force = tp_mul(elastic.share_of_load, force);
    tp_pair_load aside = side_load_of(scene, point, &elastic);
    tp_constraint normal = tp_point_constraint(point, point->touch.normal);
    if (point->touch.share_by_sinking) { /* the normal force has that part of the gradient already */
        tp_expr rest = tp_mul(tp_sub(share, elastic.share_of_load), elastic.force);
        aside.force = tp_vec_fma(rest, normal.linear[0], aside.force);
        for (int side = 0; side < 2; side++)
            aside.torque[side] = tp_vec_fma(rest, normal.angular[side], aside.torque[side]);
    }

    tp_load load[2] = {r->loads[point->body[0]], r->loads[point->body[1]]};
    for (int side = 0; side < 2; side++) tp_add_multiplier(&load[side], &normal, side, force);
    r->friction[index] = vec_when_closed(r, index, rub(scene, point, friction, load));
    r->side_load[index].force = vec_when_closed(r, index, aside.force);
    for (int side = 0; side < 2; side++) {
        tp_add_pair_load(&load[side], &aside, side);
        r->side_load[index].torque[side] = vec_when_closed(r, index, aside.torque[side]);
        tp_load *total = &r->loads[point->body[side]];
        for (int i = 0; i < 3; i++) {
            total->force.at[i] = when_closed(r, index, load[side].force.at[i], total->force.at[i]);
            total->torque.at[i] = when_closed(r, index, load[side].torque.at[i], total->torque.at[i]);
        }
    }
    r->normal_force[index] = when_closed(r, index, force, zero);
    r->elastic_energy[index] = when_closed(r, index, energy, zero);
    r->stiffness[index] = elastic.shown_stiffness;
}

tp_expr tp_add_elastic_load(const tp_scene *scene, const tp_scene_point *point, tp_load *loads) {
    const tp_touch *touch = &point->touch;
    tp_elasticity elastic = tp_point_elasticity(scene, point, NULL);
    tp_expr zero = tp_like(elastic.force, 0), closed = tp_lt(touch->level ? touch->level : touch->gap, zero);
    tp_expr force = touch->share ? tp_mul(touch->share, elastic.force) : elastic.force;
    tp_pair_load aside = side_load_of(scene, point, &elastic);
    tp_constraint normal = tp_point_constraint(point, touch->normal);
    for (int side = 0; side < tp_count_sides(&normal); side++) {
        tp_load *total = &loads[normal.body[side]], load = *total;
        tp_add_multiplier(&load, &normal, side, force);
        if (!point->inner) tp_add_pair_load(&load, &aside, side);
        *total =
            (tp_load){tp_vec_when(closed, load.force, total->force), tp_vec_when(closed, load.torque, total->torque)};
    }
    return tp_when(closed, elastic.force, zero);
}

tp_elastic_store tp_elastic_store_of(const tp_scene *scene, const tp_scene_point *point) {
    tp_elasticity elastic = tp_point_elasticity(scene, point, NULL);
    tp_expr share = point->touch.share ? point->touch.share : tp_like(elastic.force, 1);
    tp_expr force = tp_mul(share, elastic.force), given = tp_mul(force, point->gap_rate);
    tp_pair_load aside = side_load_of(scene, point, &elastic);
    for (int side = 0; side < 2; side++) {
        const tp_scene_body *body = &scene->bodies[point->body[side]];
        tp_load load = {tp_vec_zero(force->graph), tp_vec_zero(force->graph)};
        tp_add_pair_load(&load, &aside, side);
        given = tp_add(given, tp_add(tp_dot(load.force, body->linear), tp_dot(load.torque, body->angular)));
    }
    return (tp_elastic_store){tp_mul(share, elastic.energy), tp_neg(given), force};
}

static void accelerate(const responding *r, tp_expr *acceleration) {
    const tp_scene *scene = r->scene;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        for (int i = 0; i < 3; i++)
            if (body->velocity[i] >= 0)
                acceleration[body->velocity[i]] =
                    tp_fma(body->inverse_mass.at[i], r->loads[b].force.at[i], scene->model.gravity.at[i]);
        if (!tp_turns_freely(body)) continue;
        tp_vec angular = tp_angular_acceleration(scene, b, r->loads[b].torque);
        for (int i = 0; i < 3; i++)
            if (body->velocity[3 + i] >= 0) acceleration[body->velocity[3 + i]] = angular.at[i];
    }
}

/* A gap that is NaN never closes, so the bodies would pass through such a part. */
static void check_drives(responding *r) {
    for (int b = 0; b < r->scene->model.n_bodies; b++) {
        const tp_scene_body *body = &r->scene->bodies[b];
        bool planar = r->scene->model.dimensions == 2;
        tp_expr sum = tp_turns_freely(body) ? tp_like(body->mass, 0) : planar ? body->angle : body->orientation.w;
        for (int i = 0; i < 3; i++)
            if (body->position[i] < 0) sum = tp_add(sum, body->pose.shift.at[i]);
        if (sum->variation != TP_PER_STEP) continue;
        tp_expr *check =
            check_for(r, tp_add_reason(r->scene->build, TP_ROW_NON_FINITE,
                                       "the prescribed motion of '%s' is not finite", r->scene->model.bodies[b].name));
        if (check) *check = tp_not(tp_is_finite(sum));
    }
}

static void check_blends(responding *r) {
    const tp_scene *scene = r->scene;
    for (int i = 0; scene->groups && i < scene->groups->count; i++) {
        tp_expr broken = tp_is_pushed_by_blend(scene, i, r->latches, r->dent_energy, r->normal_force);
        if (tp_is_never(broken)) continue;
        int reason =
            tp_add_reason(scene->build, TP_ROW_OUT_OF_MODEL,
                          "contact '%s': a dent passes between a face, a rounded edge and a corner, where Hertz's "
                          "theory has no force for rounded parts that run into each other; give the contact a "
                          "'stiffness', or use a rigid analysis",
                          scene->model.contacts[scene->groups->of[i].contact].name);
        tp_expr *check = check_for(r, reason);
        if (check) *check = tp_or(*check, broken);
    }
}

static void check_bushings(responding *r) {
    for (int f = 0; f < r->scene->model.n_forces; f++) {
        tp_check own = tp_element_check(r->scene, f);
        tp_expr *check = tp_is_never(own.broken) ? NULL : check_for(r, own.reason);
        if (check) *check = own.broken;
    }
}

static bool keep_joints(responding *r, tp_joint_response *joints) {
    const tp_scene *scene = r->scene;
    tp_build *build = scene->build;
    const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
    if (!linkage) return false;
    tp_expr tolerance = tp_map_get(build->per_row, build->plan->analysis.tolerance);
    const tp_expr *broken =
        tp_linkage_contradictions(linkage, tp_max(tp_scale(10, tolerance), tp_like(tolerance, 1e-6)));
    if (!broken) return false;
    for (int j = 0; j < scene->model.n_joints; j++) {
        if (tp_is_never(broken[j])) continue;
        int reason = tp_add_reason(build, TP_ROW_JAMMED,
                                   "joint '%s' is pulled apart: it contradicts the prescribed motion or other joints",
                                   scene->model.joints[j].name);
        tp_expr *check = check_for(r, reason);
        if (check) *check = broken[j];
    }
    tp_expr *unconstrained = TP_TAKE(build->arena, tp_expr, scene->n_velocities);
    if (!unconstrained) return false;
    memcpy(unconstrained, joints->acceleration, (size_t)scene->n_velocities * sizeof(tp_expr));
    joints->reactions = tp_linkage_keep_accelerations(linkage, joints->acceleration);
    const tp_branch *branch = joints->reactions ? tp_branch_create(linkage, joints->acceleration, NULL) : NULL;
    return branch && tp_branch_respond(branch, unconstrained, joints);
}

/* Steps close in on a singular pose only if the study reads a reaction. */
static void check_reactions(responding *r, const tp_joint_response *joints, tp_response *response) {
    const tp_check *own;
    int count = tp_check_reactions(r->scene, response, joints->at_pole, &own);
    for (int i = 0; i < count; i++) {
        tp_expr *check = check_for(r, own[i].reason);
        if (check) *check = own[i].broken;
    }
    response->longest_step = count ? joints->longest_step : NULL;
    response->n_checks = r->n_checks;
    response->checks = r->checks;
}

const tp_response *tp_compliant_response(tp_scene *scene, const tp_contact_latch *latches, tp_point_laws *laws) {
    tp_arena *arena = scene->build->arena;
    tp_response *response = TP_TAKE(arena, tp_response, 1);
    tp_expr *acceleration = TP_TAKE(arena, tp_expr, scene->n_velocities);
    responding r = {.scene = scene, .latches = latches, .laws = laws, .loads = tp_zero_loads(scene)};
    tp_expr **numbers[] = {&r.normal_force, &r.stiffness, &r.pressure, &r.elastic_energy, &r.sticks, &r.dent_energy};
    for (int i = 0; i < TP_COUNT(numbers); i++) *numbers[i] = TP_TAKE(arena, tp_expr, scene->n_points);
    r.friction = TP_TAKE(arena, tp_vec, scene->n_points);
    r.side_load = TP_TAKE(arena, tp_pair_load, scene->n_points);
    if (arena->failed || !tp_pass_on_saddles(scene, latches)) return NULL;

    for (int b = 0; b < scene->model.n_bodies; b++) r.loads[b] = scene->details->element_loads[b];
    /* A scene of one pair has no motion of its own. */
    bool moves = scene->state != NULL;
    if (moves) check_drives(&r);
    for (int p = 0; p < scene->n_points; p++) press(&r, p);
    check_blends(&r);
    check_bushings(&r);
    if (moves) accelerate(&r, acceleration);
    tp_joint_response joints = {.acceleration = acceleration};
    if ((moves && !keep_joints(&r, &joints)) || tp_build_status(scene->build, NULL) != TP_OK) return NULL;
    *response = (tp_response){.acceleration = acceleration,
                              .normal_force = r.normal_force,
                              .friction = r.friction,
                              .joint_force = joints.reactions,
                              .joint_loads = joints.loads,
                              .sticks = r.sticks,
                              .stiffness = r.stiffness,
                              .pressure = r.pressure,
                              .elastic_energy = r.elastic_energy,
                              .side_load = r.side_load,
                              .loads = r.loads,
                              .n_checks = r.n_checks,
                              .checks = r.checks};
    if (moves) check_reactions(&r, &joints, response);
    return response;
}

bool tp_respond_to_loads(tp_scene *scene, tp_load *loads, tp_response *response) {
    tp_expr *acceleration = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    if (!acceleration) return false;
    responding r = {.scene = scene, .loads = loads};
    check_drives(&r);
    check_bushings(&r);
    accelerate(&r, acceleration);
    tp_joint_response joints = {.acceleration = acceleration};
    if (!keep_joints(&r, &joints) || tp_build_status(scene->build, NULL) != TP_OK) return false;
    response->acceleration = acceleration;
    response->joint_force = joints.reactions;
    response->joint_loads = joints.loads;
    check_reactions(&r, &joints, response);
    return true;
}
