/* The force elements: what each puts on its bodies, and what can be observed of it. */
#include "mechanics/details.h"
#include "mechanics/laws.h"
#include "mechanics/lengths.h"

/* One element, while it is being applied. */
typedef struct applying {
    tp_scene *scene;
    int index;
    const tp_force *given;
    const int *body;
    tp_vec value; /* of a force or torque */
    tp_element *element;
} applying;

static void list_spring(const applying *a, tp_scene_spring spring) {
    tp_scene *scene = a->scene;
    tp_scene_spring *springs =
        tp_arena_grow(scene->build->arena, scene->details->springs, (size_t)scene->n_springs, sizeof *springs);
    if (!springs) return;
    spring.force = a->index;
    springs[scene->n_springs++] = spring;
    scene->springs = scene->details->springs = springs;
}

/* Resists motion along a constraint with `load`, whose slopes are the stiffness and the damping. */
static void resist(const applying *a, const tp_constraint *constraint, tp_expr load, tp_expr stiffness,
                   tp_expr damping) {
    if (tp_is_value(stiffness, 0) && tp_is_value(damping, 0)) return;
    for (int side = 0; side < 2; side++)
        tp_add_multiplier(&a->scene->details->element_loads[a->body[side]], constraint, side, tp_neg(load));
    a->element->force = tp_vec_fma(tp_neg(load), constraint->linear[0], a->element->force);
    list_spring(a,
                (tp_scene_spring){.constraint = *constraint, .stiffness = stiffness, .damping = damping, .load = load});
}

/* A linear spring and damper in parallel, whose load is k stretch + c rate. */
static tp_expr spring_and_damper(const applying *a, const tp_constraint *constraint, tp_expr stretch, tp_expr stiffness,
                                 tp_expr damping) {
    tp_expr load = tp_fma(stiffness, stretch, tp_mul(damping, tp_constraint_rate(a->scene, constraint)));
    resist(a, constraint, load, stiffness, damping);
    a->element->energy = tp_fma(tp_scale(0.5, stiffness), tp_square(stretch), a->element->energy);
    return load;
}

/* Likewise along a line, which turns as the bodies move. */
static tp_expr spring_along(const applying *a, const tp_constraint *line, tp_expr stretch, tp_expr bend_share,
                            tp_expr stiffness, tp_expr damping) {
    int index = a->scene->n_springs;
    tp_expr load = spring_and_damper(a, line, stretch, stiffness, damping);
    if (index < a->scene->n_springs) {
        a->scene->details->springs[index].stretch = stretch;
        a->scene->details->springs[index].bend_share = bend_share;
    }
    return load;
}

static void apply_force(const applying *a) {
    tp_load *load = &a->scene->details->element_loads[a->body[0]];
    tp_vec arm = tp_mat_vec(a->scene->bodies[a->body[0]].pose.rotation, a->given->at[0]);
    load->force = tp_vec_add(load->force, a->value);
    load->torque = tp_vec_add(load->torque, tp_cross(arm, a->value));
    a->element->force = a->value;
}

static void apply_torque(const applying *a) {
    tp_load *load = &a->scene->details->element_loads[a->body[0]];
    load->torque = tp_vec_add(load->torque, a->value);
    a->element->torque = a->value;
}

static tp_vec spring_span(const applying *a, const tp_scene_body *bodies, tp_vec arm[2]) {
    for (int side = 0; side < 2; side++)
        arm[side] = tp_mat_vec(bodies[a->body[side]].pose.rotation, a->given->at[side]);
    return tp_point_offset(bodies, a->body, arm);
}

static void apply_spring(const applying *a) {
    tp_vec arm[2];
    tp_expr slack = a->given->slack ? a->given->slack : tp_norm(spring_span(a, a->scene->details->initial, arm));
    tp_vec span = spring_span(a, a->scene->bodies, arm);
    tp_expr length = tp_positive_norm(span);
    tp_constraint line = tp_along(a->body, arm, tp_vec_scale(tp_inverse(length), span));
    /* The force is k (span - slack * direction), and only the second term is not linear. */
    tp_expr bend_share = tp_min(tp_like(length, 1), tp_div(slack, length));
    int index = a->scene->n_springs;
    a->element->tension =
        spring_along(a, &line, tp_sub(length, slack), bend_share, a->given->stiffness, a->given->damping);
    a->element->length = tp_size(span);
    /* A taut spring is stiff sideways too, by tension / length. */
    tp_expr zero = tp_like(length, 0), sideways = tp_div(tp_max(zero, a->element->tension), length);
    for (int i = 0; index < a->scene->n_springs && i < a->scene->model.dimensions; i++) {
        tp_vec u = line.linear[0], axis = tp_mat_identity(zero->graph).row[i];
        tp_constraint across = tp_along(a->body, arm, tp_vec_fma(tp_neg(u.at[i]), u, axis));
        list_spring(a,
                    (tp_scene_spring){
                        .constraint = across, .stiffness = sideways, .damping = zero, .line = index, .length = length});
    }
}

static tp_expr planar_twist(const tp_scene_body *bodies, const int body[2]) {
    return tp_sub(bodies[body[0]].angle, bodies[body[1]].angle);
}

static void twist_bushing(const applying *a, tp_vec direction, tp_expr angle, tp_expr stiffness, tp_expr damping) {
    tp_constraint turning = tp_about(a->body, direction);
    tp_expr load = spring_and_damper(a, &turning, angle, stiffness, damping);
    a->element->torque = tp_vec_fma(tp_neg(load), direction, a->element->torque);
}

/* A measure of a relative turn in b's axes [rad], and for each part the vector whose product with the spin is its rate.
 */
typedef struct twist {
    tp_vec angle, gradient[3];
} twist;

/* The rotation vector p = 2 h u, with dp/dt = (1 - h [u] + (1 - h cot h) [u]^2) w. */
static twist rotation_vector(tp_quat turn) {
    tp_expr sine = tp_positive_norm(turn.v), h = tp_atan2(sine, turn.w);
    tp_vec u = tp_vec_scale(tp_inverse(sine), turn.v);
    tp_expr bend = tp_fms(tp_div(h, sine), turn.w, tp_like(h, 1));
    twist found = {.angle = tp_vec_scale(tp_scale(2, h), u)};
    for (int i = 0; i < 3; i++) {
        tp_vec axis = tp_mat_identity(h->graph).row[i], across = tp_cross(u, axis);
        found.gradient[i] = tp_vec_fma(bend, tp_cross(u, across), tp_vec_fma(h, across, axis));
    }
    return found;
}

/* The shortest turn s = a u that takes the axis e to its image n, whatever the spin about it. With f = a / sin a,
 * ds/dt = (1 - f cos a) u (u . w) + f (w cos a - n (e . w)). */
static twist swing_vector(tp_quat turn, tp_vec e) {
    tp_vec n = tp_mat_vec(tp_quat_matrix(turn, tp_quat_squared(turn)), e), cross = tp_cross(e, n);
    tp_expr sine = tp_positive_norm(cross), cosine = tp_dot(e, n), f = tp_div(tp_atan2(sine, cosine), sine);
    tp_vec u = tp_vec_scale(tp_inverse(sine), cross);
    tp_expr bend = tp_fms(f, cosine, tp_like(f, 1));
    twist found = {.angle = tp_vec_scale(f, cross)};
    for (int i = 0; i < 3; i++) {
        tp_vec flat = tp_vec_fma(tp_neg(n.at[i]), e, tp_vec_scale(cosine, tp_mat_identity(f->graph).row[i]));
        found.gradient[i] = tp_vec_fma(tp_mul(bend, u.at[i]), u, tp_vec_scale(f, flat));
    }
    return found;
}

/* The springs act through the exact gradient of each angle, so that they conserve energy. A bushing with one slack axis
 * is a bearing, whose springs feel the tilt of that axis alone. The dampers act on the relative spin. */
static void twist_spatial_bushing(const applying *a) {
    const tp_mat *axes = &a->scene->bodies[a->body[1]].pose.rotation;
    tp_quat turn = tp_relative_turn(a->scene, a->scene->bodies, a->body);
    tp_vec stiffness = a->given->bushing.rotational_stiffness, slack;
    tp_expr zero = tp_like(turn.w, 0);
    for (int i = 0; i < 3; i++) slack.at[i] = tp_number(tp_eq(stiffness.at[i], zero));
    tp_expr n_slack = tp_dot(slack, slack), bearing = tp_eq(n_slack, tp_like(zero, 1));
    twist whole = rotation_vector(turn), swing = swing_vector(turn, slack);
    for (int i = 0; i < 3; i++) {
        twist_bushing(a, tp_mat_vec(*axes, tp_vec_when(bearing, swing.gradient[i], whole.gradient[i])),
                      tp_when(bearing, swing.angle.at[i], whole.angle.at[i]), stiffness.at[i], zero);
        twist_bushing(a, tp_mat_vec(*axes, tp_mat_identity(zero->graph).row[i]), zero, zero,
                      a->given->bushing.rotational_damping.at[i]);
    }
    tp_expr winds = tp_and(tp_not(bearing), tp_lt(n_slack, tp_like(zero, 3)));
    a->element->overwound = tp_and(winds, tp_lt(turn.w, tp_like(zero, -0.9962))); /* cos(350 deg / 2) */
}

static void apply_bushing(const applying *a) {
    const tp_scene *scene = a->scene;
    const tp_force *given = a->given;
    tp_vec arm[2];
    for (int side = 0; side < 2; side++) arm[side] = tp_carried_arm(scene, scene->bodies, a->body[side], given->at[0]);
    tp_vec apart = tp_point_offset(scene->bodies, a->body, arm);
    arm[1] = tp_vec_add(arm[1], apart); /* both forces act at the first body's point */
    tp_mat axes = tp_transpose(scene->bodies[a->body[1]].pose.rotation);
    for (int i = 0; i < scene->model.dimensions; i++) {
        tp_constraint line = tp_along(a->body, arm, axes.row[i]);
        spring_along(a, &line, tp_dot(axes.row[i], apart), tp_like(apart.at[0], 1), given->bushing.stiffness.at[i],
                     given->bushing.damping.at[i]);
    }
    if (scene->model.dimensions == 3) {
        twist_spatial_bushing(a);
        return;
    }
    tp_expr angle = tp_sub(planar_twist(scene->bodies, a->body), planar_twist(scene->details->initial, a->body));
    twist_bushing(a, axes.row[2], angle, given->bushing.rotational_stiffness.at[2],
                  given->bushing.rotational_damping.at[2]);
}

static tp_constraint shaft_of(const applying *a) {
    if (a->given->joint >= 0) return tp_joint_coordinate(a->scene, a->given->joint, true).constraint;
    return tp_about(a->body, tp_vec_constant(a->scene->build->graph, 0, 0, 1));
}

static void apply_torsion_spring(const applying *a) {
    const tp_scene *scene = a->scene;
    bool hinged = a->given->joint >= 0;
    tp_expr angle =
        hinged ? tp_joint_coordinate(scene, a->given->joint, true).violation : planar_twist(scene->bodies, a->body);
    tp_expr slack = a->given->slack;
    if (!slack) slack = hinged ? tp_like(angle, 0) : planar_twist(scene->details->initial, a->body);
    tp_constraint shaft = shaft_of(a);
    a->element->speed = tp_constraint_rate(scene, &shaft);
    a->element->torque.at[2] =
        spring_and_damper(a, &shaft, tp_sub(angle, slack), a->given->stiffness, a->given->damping);
}

static void apply_rotational_friction(const applying *a) {
    tp_constraint shaft = shaft_of(a);
    tp_expr speed = tp_constraint_rate(a->scene, &shaft), size = tp_offset(tp_abs(speed), TP_TINY);
    a->element->speed = speed;
    a->element->torque.at[2] = tp_stribeck(&a->given->friction, speed);
    resist(a, &shaft, a->element->torque.at[2], tp_like(speed, 0),
           tp_div(tp_stribeck(&a->given->friction, size), size));
}

static void (*const apply[TP_FORCE_TYPE_COUNT])(const applying *) = {
    [TP_FORCE_FORCE] = apply_force,
    [TP_FORCE_TORQUE] = apply_torque,
    [TP_FORCE_SPRING] = apply_spring,
    [TP_FORCE_BUSHING] = apply_bushing,
    [TP_FORCE_TORSION_SPRING] = apply_torsion_spring,
    [TP_FORCE_ROTATIONAL_FRICTION] = apply_rotational_friction,
};

bool tp_apply_elements(tp_scene *scene, const tp_inspector *inspector) {
    tp_scene_details *details = scene->details;
    details->element_loads = tp_zero_loads(scene);
    details->elements = TP_TAKE(scene->build->arena, tp_element, scene->model.n_forces);
    tp_expr *values = TP_TAKE(scene->build->arena, tp_expr, 3 * scene->model.n_forces);
    if (!details->element_loads || !details->elements || !values) return false;
    tp_press_shoes(scene, details->element_loads);
    tp_map *observer = tp_scene_observer(scene, NULL, inspector);
    for (int i = 0; i < 3 * scene->model.n_forces; i++)
        values[i] = tp_map_get(observer, scene->build->plan->model.forces[i / 3].value.at[i % 3]);
    if (inspector && inspector->revise) inspector->revise(inspector->context, scene, values, 3 * scene->model.n_forces);
    tp_vec none = tp_vec_zero(scene->build->graph);
    tp_expr zero = none.at[0];
    for (int f = 0; f < scene->model.n_forces; f++) {
        const tp_force *given = &scene->model.forces[f];
        details->elements[f] = (tp_element){none, none, zero, zero, zero, zero, NULL};
        const int *body = given->joint >= 0 ? scene->model.joints[given->joint].body : given->body;
        const tp_expr *own = values + (ptrdiff_t)3 * f;
        tp_vec value = {{own[0], own[1], own[2]}};
        apply[given->type](&(applying){scene, f, given, body, value, &details->elements[f]});
    }
    for (int b = 0; b < scene->model.n_bodies; b++) {
        tp_scene_body *body = &details->bodies[b];
        body->force = tp_vec_add(tp_vec_scale(body->mass, scene->model.gravity), details->element_loads[b].force);
        body->torque = details->element_loads[b].torque;
    }
    return !scene->build->arena->failed;
}

tp_check tp_element_check(const tp_scene *scene, int force) {
    tp_expr overwound = scene->details->elements[force].overwound;
    if (!overwound || tp_is_never(overwound)) return (tp_check){tp_boolean(scene->build->graph, false), 0};
    return (tp_check){
        overwound,
        tp_add_reason(scene->build, TP_ROW_OUT_OF_MODEL,
                      "bushing '%s' is twisted by nearly a whole turn; use a revolute joint and a torsion spring",
                      scene->model.forces[force].name)};
}
