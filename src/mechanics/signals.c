/* What can be observed of a scene, and users' expressions of it. */
#include "mechanics/details.h"
#include "mechanics/elasticity.h"
#include "mechanics/groups.h"
#include "mechanics/lengths.h"

#include <math.h>

typedef struct observing {
    tp_scene *scene;
    const tp_response *response; /* NULL while the forces are being built: only kinematics can be observed then */
    tp_inspector inspector;
} observing;

static tp_expr constant(const observing *o, double value) { return tp_constant(o->scene->build->graph, value); }

/* The value in slot `index` of a tally, which gets its `count` slots when it is first read. */
static tp_expr tallied(const observing *o, int *tally, int count, int index) {
    tp_compiler *compiler = o->scene->build->compiler;
    if (!*tally) *tally = tp_reserve(compiler, count);
    return tp_slot(compiler, *tally + index, TP_PER_STEP);
}

static tp_vec tallied_vec(const observing *o, int *tally, int count, int first) {
    tp_vec v;
    for (int k = 0; k < 3; k++) v.at[k] = tallied(o, tally, count, first + k);
    return v;
}

/* Along one of a body's six directions. */
static tp_expr acceleration_of(const observing *o, const tp_scene_body *body, int direction) {
    if (body->velocity[direction] >= 0) return o->response->acceleration[body->velocity[direction]];
    tp_expr smooth = tp_map_get(o->scene->coasting, tp_velocity_along(body, direction));
    const tp_expr *jumps = o->response->drive_jumps;
    return jumps ? tp_add(smooth, jumps[TP_DIRECTIONS * (body - o->scene->bodies) + direction]) : smooth;
}

/* Nothing of an empty slot is worked out, or means anything. */
static tp_expr when_used(const tp_scene_point *point, tp_expr value, tp_expr otherwise) {
    return point->touch.is_used ? tp_when(point->touch.is_used, value, otherwise) : value;
}

static void add_force_at(tp_load *load, int side, tp_vec arm, tp_vec force_on_a) {
    tp_add_force_at(load, arm, side ? tp_vec_neg(force_on_a) : force_on_a);
}

static bool acts_on(const tp_constraint *constraint, int side, int body) {
    return side < tp_count_sides(constraint) && constraint->body[side] == body;
}

/* All that acts on a body but its drive. */
static tp_load load_on(const observing *o, int body) {
    const tp_scene *scene = o->scene;
    const tp_response *response = o->response;
    tp_load load = {scene->bodies[body].force, scene->bodies[body].torque};
    if (scene->tallies) {
        load.force = tp_vec_add(load.force, tallied_vec(o, &scene->tallies->loads[body], TP_DIRECTIONS, 0));
        load.torque = tp_vec_add(load.torque, tallied_vec(o, &scene->tallies->loads[body], TP_DIRECTIONS, 3));
    }
    if (response->joint_loads) {
        load.force = tp_vec_add(load.force, response->joint_loads[body].force);
        load.torque = tp_vec_add(load.torque, response->joint_loads[body].torque);
    }
    for (int side = 0; side < TP_MOST_SIDES; side++) {
        for (int p = 0; p < scene->n_points; p++) {
            const tp_scene_point *point = &scene->points[p];
            if (point->inner && acts_on(point->inner, side, body))
                tp_add_inner_load(&load, point, side, response->normal_force[p], response->friction[p]);
            if (point->inner || side >= 2 || point->body[side] != body) continue;
            tp_load before = load;
            tp_constraint normal = tp_point_constraint(point, point->touch.normal);
            tp_add_multiplier(&load, &normal, side, response->normal_force[p]);
            add_force_at(&load, side, point->touch.arm[side], response->friction[p]);
            if (response->side_load) tp_add_pair_load(&load, &response->side_load[p], side);
            for (int i = 0; i < 3; i++) {
                load.force.at[i] = when_used(point, load.force.at[i], before.force.at[i]);
                load.torque.at[i] = when_used(point, load.torque.at[i], before.torque.at[i]);
            }
        }
        for (int r = 0; !response->joint_loads && r < scene->n_joint_rows; r++) {
            const tp_constraint *row = &scene->joint_rows[r].constraint;
            if (acts_on(row, side, body)) tp_add_multiplier(&load, row, side, response->joint_force[r]);
        }
        for (int s = 0; response->extra_load && s < scene->n_springs; s++) {
            const tp_constraint *row = &scene->springs[s].constraint;
            if (acts_on(row, side, body)) tp_add_multiplier(&load, row, side, tp_neg(response->extra_load[s]));
        }
    }
    return load;
}

/* The rate of the body's momentum along a prescribed direction, less what else acts there. */
static tp_expr drive_of(const observing *o, int index, int direction) {
    const tp_scene_body *body = &o->scene->bodies[index];
    if (body->velocity[direction] >= 0) return constant(o, 0);
    tp_load load = load_on(o, index);
    if (direction < 3) return tp_sub(tp_mul(body->mass, acceleration_of(o, body, direction)), load.force.at[direction]);
    tp_vec alpha;
    for (int i = 0; i < 3; i++) alpha.at[i] = acceleration_of(o, body, 3 + i);
    tp_vec needed =
        tp_vec_add(tp_mat_vec(body->inertia, alpha), tp_cross(body->angular, tp_angular_momentum(o->scene, index)));
    return tp_sub(needed.at[direction - 3], load.torque.at[direction - 3]);
}

static tp_expr tilt_of(const tp_scene_body *body) {
    tp_vec axis = tp_transpose(body->pose.rotation).row[2];
    return tp_atan2(tp_size(tp_vec_of(axis.at[0], axis.at[1], tp_like(axis.at[2], 0))), axis.at[2]);
}

static tp_expr of_body(const observing *o, const tp_signal *signal) {
    const tp_scene_body *body = &o->scene->bodies[signal->item];
    int i = signal->component;
    switch (signal->quantity) {
    case TP_SIGNAL_POSITION: return tp_add(body->pose.start.at[i], body->pose.shift.at[i]);
    case TP_SIGNAL_ANGLE: return body->angle;
    case TP_SIGNAL_QUATERNION: return tp_quat_part(tp_quat_unit(body->orientation), i);
    case TP_SIGNAL_TILT: return tilt_of(body);
    case TP_SIGNAL_VELOCITY: return body->linear.at[i];
    case TP_SIGNAL_SPIN: return body->angular.at[i];
    case TP_SIGNAL_ANGULAR_MOMENTUM: return tp_angular_momentum(o->scene, signal->item).at[i];
    default: break;
    }
    if (!o->response) return NULL;
    switch (signal->quantity) {
    case TP_SIGNAL_ACCELERATION: return acceleration_of(o, body, i);
    case TP_SIGNAL_ALPHA: return acceleration_of(o, body, 3 + i);
    case TP_SIGNAL_DRIVE_FORCE: return drive_of(o, signal->item, i);
    case TP_SIGNAL_DRIVE_TORQUE: return drive_of(o, signal->item, 3 + i);
    default: return NULL;
    }
}

static tp_expr of_shape(const observing *o, const tp_signal *signal) {
    const tp_shape *shape = &o->scene->model.shapes[signal->item];
    const tp_pose *pose = &o->scene->bodies[shape->body].pose;
    int i = signal->component;
    return tp_add(pose->start.at[i], tp_add(pose->shift.at[i], tp_dot(pose->rotation.row[i], shape->at)));
}

/* These take a point's index, or -1 for a group's witness. */
typedef tp_expr (*point_value)(const observing *o, const tp_scene_point *point, int index);

static tp_expr slip_at(const observing *o, const tp_scene_point *point, int index) {
    tp_expr slip = tp_point_slip(o->scene, point);
    if (!o->response || !o->response->sticks) return slip;
    if (index >= 0) return tp_select(o->response->sticks[index], constant(o, 0), slip);
    /* A rigid witness stands for all of its group's points. */
    const int *first = &o->scene->details->first_point[point->contact];
    for (int p = first[0]; o->scene->groups->are_rigid && p < first[1]; p++)
        if (o->scene->points[p].shape[0] == point->shape[0] && o->scene->points[p].shape[1] == point->shape[1])
            slip = tp_select(o->response->sticks[p], constant(o, 0), slip);
    return slip;
}

static tp_expr stiffness_at(const observing *o, const tp_scene_point *point, int index) {
    tp_expr given = o->scene->model.contacts[point->contact].stiffness;
    return index >= 0 ? o->response->stiffness[index] : given ? given : point->touch.hertz.stiffness;
}

/* The least distance among some points so far, and a value of the point that has it. */
typedef struct closest {
    tp_expr distance, value;
} closest;

static closest nearer(const observing *o, closest best, const tp_scene_point *point, int index, point_value value) {
    closest own = {point->touch.distance, value ? value(o, point, index) : NULL};
    if (!best.distance && !point->touch.is_used) return own;
    if (!best.distance) best = (closest){constant(o, INFINITY), constant(o, NAN)};
    tp_expr is_nearer = tp_lt(own.distance, best.distance);
    own = (closest){tp_min(own.distance, best.distance), value ? tp_when(is_nearer, own.value, best.value) : NULL};
    return (closest){when_used(point, own.distance, best.distance),
                     value ? when_used(point, own.value, best.value) : NULL};
}

/* A contact's least distance, or the `value` of the point that has it. Slots know only overlaps, so `when_apart` adds
 * the witnesses. Rigid slots are those of a step's start, and leave it all to the witnesses. */
static tp_expr at_least_gap(const observing *o, int contact, bool when_apart, point_value value) {
    const int *first = &o->scene->details->first_point[contact];
    const tp_groups *groups = o->scene->groups;
    closest best = {0};
    for (tp_group *group = groups->of; (when_apart || groups->are_rigid) && group < groups->of + groups->count;
         group++) {
        if (group->contact != contact) continue;
        group->needs_witness = true;
        best = nearer(o, best, &group->witness, -1, value);
    }
    for (int p = first[0]; p < first[1]; p++)
        if (!groups->are_rigid || !o->scene->points[p].touch.is_used)
            best = nearer(o, best, &o->scene->points[p], p, value);
    if (!best.distance) return constant(o, value ? NAN : INFINITY);
    return value ? best.value : best.distance;
}

static tp_expr largest(const observing *o, const tp_expr *values, int first, int end, bool may_be_nan) {
    tp_expr most = first < end ? values[first] : constant(o, 0);
    for (int p = first + 1; p < end; p++) {
        tp_expr larger = tp_max(values[p], most); /* which keeps a NaN in `most` */
        most = may_be_nan ? tp_select(tp_is_nan(values[p]), values[p], larger) : larger;
    }
    return most;
}

static tp_expr sum_over_points(const observing *o, const tp_signal *signal, int first, int end) {
    const tp_response *response = o->response;
    tp_expr zero = constant(o, 0), sum = zero;
    tp_vec friction = tp_vec_zero(zero->graph);
    bool is_shared = false;
    for (int p = first; p < end; p++) {
        tp_expr force = response->normal_force[p], share = tp_share_of_load(o->scene, &o->scene->points[p]);
        tp_expr before = sum;
        is_shared |= o->scene->points[p].touch.share != NULL;
        friction = tp_vec_add(friction, response->friction[p]);
        if (signal->quantity == TP_SIGNAL_FORCE_VECTOR && response->side_load)
            sum = tp_add(sum, response->side_load[p].force.at[signal->component]);
        if (signal->quantity == TP_SIGNAL_FORCE_VECTOR)
            sum = tp_fma(force, o->scene->points[p].touch.normal.at[signal->component], sum);
        else
            sum = tp_add(sum, signal->quantity == TP_SIGNAL_POINTS ? tp_when(tp_gt(force, zero), share, zero) : force);
        sum = when_used(&o->scene->points[p], sum, before);
    }
    if (signal->quantity == TP_SIGNAL_FRICTION) return tp_size(friction);
    if (signal->quantity == TP_SIGNAL_POINTS && is_shared)
        return tp_max(tp_floor(tp_offset(sum, 0.5)), tp_number(tp_gt(sum, zero)));
    return signal->quantity == TP_SIGNAL_FORCE_VECTOR ? tp_add(sum, friction.at[signal->component]) : sum;
}

static tp_expr of_crowded_contact(const observing *o, const tp_signal *signal) {
    if (!o->response) return NULL;
    int *nearest = &o->scene->tallies->nearest[signal->item], *totals = &o->scene->tallies->totals[signal->item];
    switch (signal->quantity) {
    case TP_SIGNAL_GAP: return tallied(o, nearest, TP_NEAREST_SLOTS, TP_NEAREST_GAP);
    case TP_SIGNAL_DEPTH: return tp_max(constant(o, 0), tp_neg(tallied(o, nearest, TP_NEAREST_SLOTS, TP_NEAREST_GAP)));
    case TP_SIGNAL_SLIP:
        return tp_select(tallied(o, nearest, TP_NEAREST_SLOTS, TP_NEAREST_STICKS), constant(o, 0),
                         tallied(o, nearest, TP_NEAREST_SLOTS, TP_NEAREST_SLIP));
    case TP_SIGNAL_IMPULSE: return tallied(o, totals, TP_TOTAL_SLOTS, TP_TOTAL_IMPULSE);
    case TP_SIGNAL_FORCE: return tallied(o, totals, TP_TOTAL_SLOTS, TP_TOTAL_FORCE);
    case TP_SIGNAL_PEAK: return tallied(o, totals, TP_TOTAL_SLOTS, TP_TOTAL_PEAK);
    case TP_SIGNAL_POINTS: return tallied(o, totals, TP_TOTAL_SLOTS, TP_TOTAL_POINTS);
    case TP_SIGNAL_FRICTION: return tp_size(tallied_vec(o, totals, TP_TOTAL_SLOTS, TP_TOTAL_FRICTION));
    case TP_SIGNAL_FORCE_VECTOR:
        return tp_add(tallied(o, totals, TP_TOTAL_SLOTS, TP_TOTAL_NORMAL + signal->component),
                      tallied(o, totals, TP_TOTAL_SLOTS, TP_TOTAL_FRICTION + signal->component));
    default: return NULL;
    }
}

static tp_expr of_contact(const observing *o, const tp_signal *signal) {
    if (o->scene->tallies) return of_crowded_contact(o, signal);
    int first = o->scene->details->first_point[signal->item], end = o->scene->details->first_point[signal->item + 1];
    switch (signal->quantity) {
    case TP_SIGNAL_GAP: return at_least_gap(o, signal->item, true, NULL);
    case TP_SIGNAL_DEPTH: return tp_max(constant(o, 0), tp_neg(at_least_gap(o, signal->item, false, NULL)));
    case TP_SIGNAL_SLIP: return at_least_gap(o, signal->item, true, slip_at);
    default: break;
    }
    const tp_response *response = o->response;
    if (!response) return NULL;
    switch (signal->quantity) {
    case TP_SIGNAL_FORCE:
    case TP_SIGNAL_FORCE_VECTOR:
    case TP_SIGNAL_FRICTION:
    case TP_SIGNAL_POINTS: return sum_over_points(o, signal, first, end);
    case TP_SIGNAL_PEAK: return largest(o, response->normal_force, first, end, false);
    case TP_SIGNAL_PRESSURE: return response->pressure ? largest(o, response->pressure, first, end, true) : NULL;
    case TP_SIGNAL_STIFFNESS: return response->stiffness ? at_least_gap(o, signal->item, true, stiffness_at) : NULL;
    default: return NULL;
    }
}

static tp_expr of_joint(const observing *o, const tp_signal *signal) {
    return tp_joint_signal(o->scene, o->response, signal);
}

static tp_expr of_force(const observing *o, const tp_signal *signal) {
    if (!o->response) return NULL;
    const tp_force *given = &o->scene->model.forces[signal->item];
    const tp_element *element = &o->scene->details->elements[signal->item];
    tp_expr tension = element->tension;
    tp_vec force = element->force;
    for (int s = 0; o->response->extra_load && s < o->scene->n_springs; s++) {
        if (o->scene->springs[s].force != signal->item) continue;
        tension = tp_add(tension, o->response->extra_load[s]);
        force = tp_vec_fma(tp_neg(o->response->extra_load[s]), o->scene->springs[s].constraint.linear[0], force);
    }
    switch (signal->quantity) {
    case TP_SIGNAL_FORCE: return given->type == TP_FORCE_SPRING ? tension : tp_size(force);
    case TP_SIGNAL_FORCE_VECTOR: return force.at[signal->component];
    case TP_SIGNAL_TORQUE: return element->torque.at[given->joint >= 0 ? 2 : signal->component];
    case TP_SIGNAL_LENGTH: return element->length;
    case TP_SIGNAL_SPEED: return element->speed;
    default: return NULL;
    }
}

static tp_expr kinetic_energy(const observing *o) {
    tp_expr twice = constant(o, 0);
    for (int b = 0; b < o->scene->model.n_bodies; b++) {
        const tp_scene_body *body = &o->scene->bodies[b];
        tp_expr speed_squared = constant(o, 0);
        for (int i = 0; i < 3; i++)
            if (body->velocity[i] >= 0) speed_squared = tp_fma(body->linear.at[i], body->linear.at[i], speed_squared);
        twice = tp_fma(body->mass, speed_squared, twice);
        if (tp_turns_freely(body)) twice = tp_add(twice, tp_dot(body->angular, tp_angular_momentum(o->scene, b)));
    }
    return tp_scale(0.5, twice);
}

static tp_expr potential_energy(const observing *o) {
    const tp_scene *scene = o->scene;
    tp_expr at_start = constant(o, 0), since = at_start;
    for (int b = 0; b < scene->model.n_bodies; b++)
        for (int i = 0; i < 3; i++) {
            const tp_scene_body *body = &scene->bodies[b];
            if (body->position[i] < 0) continue;
            tp_expr weight = tp_mul(body->mass, scene->model.gravity.at[i]);
            at_start = tp_fms(weight, body->pose.start.at[i], at_start);
            since = tp_fms(weight, body->pose.shift.at[i], since);
        }
    for (int f = 0; f < scene->model.n_forces; f++) since = tp_add(since, scene->details->elements[f].energy);
    for (int s = 0; o->response->extra_energy && s < scene->n_springs; s++)
        since = tp_add(since, o->response->extra_energy[s]);
    for (int p = 0; o->response->elastic_energy && p < scene->n_points; p++)
        since = when_used(&scene->points[p], tp_add(since, o->response->elastic_energy[p]), since);
    return tp_add(at_start, since);
}

static tp_expr of_energy(const observing *o, const tp_signal *signal) {
    if (signal->quantity == TP_SIGNAL_KINETIC) return kinetic_energy(o);
    if (!o->response) return NULL;
    return signal->quantity == TP_SIGNAL_TOTAL ? tp_add(kinetic_energy(o), potential_energy(o)) : potential_energy(o);
}

static tp_expr of_model(const observing *o, const tp_signal *signal) {
    if (signal->quantity == TP_SIGNAL_STATE) return o->scene->own_state[signal->item];
    tp_map *observer = tp_scene_observer(o->scene, o->response, NULL);
    return observer ? tp_map_get(observer, o->scene->model.named[signal->item].value) : constant(o, NAN);
}

tp_expr tp_scene_signal(tp_scene *scene, const tp_response *response, const tp_signal *signal) {
    static tp_expr (*const of_owner[TP_OF_MODEL + 1])(const observing *, const tp_signal *) = {
        [TP_OF_BODY] = of_body,   [TP_OF_SHAPE] = of_shape,   [TP_OF_CONTACT] = of_contact, [TP_OF_JOINT] = of_joint,
        [TP_OF_FORCE] = of_force, [TP_OF_ENERGY] = of_energy, [TP_OF_MODEL] = of_model};
    const observing o = {.scene = scene, .response = response};
    tp_expr value = response && response->own_signal ? response->own_signal(response->context, signal) : NULL;
    if (!value && of_owner[signal->owner]) value = of_owner[signal->owner](&o, signal);
    if (value) return value;
    tp_refuse(scene->build, scene->build->plan->analysis.origin,
              response ? "this analysis has no signal '%s'" : "a force or torque cannot depend on '%s'", signal->name);
    return constant(&o, NAN);
}

static bool is_tilt(const observing *o, tp_expr node) {
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_SIGNAL) return false;
    const tp_signal *signal = &o->scene->build->plan->signals[node->input.index];
    return signal->owner == TP_OF_BODY && signal->quantity == TP_SIGNAL_TILT;
}

/* A tilt and a constant are compared by their cosines, which spares each step an arc tangent. Near the poles a cosine
 * has lost the angle's digits, and there, as for any other node, this gives NULL. */
static tp_expr compare_cosines(const observing *o, tp_expr node) {
    static const double NEAR_POLE = 0.1;
    for (int side = 0; side < 2 && (node->op == TP_OP_LT || node->op == TP_OP_LE); side++) {
        tp_expr tilt = node->arg[side], limit = node->arg[1 - side], cosines[2];
        if (!is_tilt(o, tilt) || !tp_is_constant(limit) || !(fabs(limit->value - M_PI_2) < M_PI_2 - NEAR_POLE))
            continue;
        const tp_scene_body *body = &o->scene->bodies[o->scene->build->plan->signals[tilt->input.index].item];
        /* A body that keeps one tilt may have exactly this one. */
        if (!tp_turns_freely(body)) continue;
        cosines[side] = body->pose.rotation.row[2].at[2];
        cosines[1 - side] = tp_cos(constant(o, limit->value));
        return tp_apply(node->op, cosines[1], cosines[0], NULL);
    }
    return NULL;
}

static tp_expr observe(void *context, tp_expr node, const tp_expr args[3]) {
    const observing *o = context;
    const tp_build *build = o->scene->build;
    if (node->variation != TP_PER_STEP) return tp_map_get(build->per_row, node);
    if (node->op == TP_OP_INPUT) {
        if (node->input.kind == TP_INPUT_TIME) return build->time;
        if (node->input.kind == TP_INPUT_CONTROL) return tp_map_get(build->per_row, node);
        const tp_signal *signal = &build->plan->signals[node->input.index];
        tp_expr value = tp_scene_signal(o->scene, o->response, signal);
        if (o->inspector.notice) o->inspector.notice(o->inspector.context, signal, value);
        return value;
    }
    tp_expr copy = compare_cosines(o, node);
    if (!o->inspector.inspect || node->op == TP_OP_CALL) return copy;
    if (!copy) copy = tp_apply(node->op, args[0], args[1], args[2]);
    return copy->variation == TP_PER_STEP ? o->inspector.inspect(o->inspector.context, copy) : copy;
}

tp_map *tp_scene_observer(tp_scene *scene, const tp_response *response, const tp_inspector *inspector) {
    observing *o = TP_TAKE(scene->build->arena, observing, 1);
    if (!o) return NULL;
    *o = (observing){scene, response, inspector ? *inspector : (tp_inspector){0}};
    return tp_substitution(scene->build->graph, observe, o);
}
