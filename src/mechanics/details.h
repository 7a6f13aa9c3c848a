/* What the files of this folder share about a scene. */
#pragma once

#include "mechanics/scene.h"

/* What can be observed of a force element. */
typedef struct tp_element {
    tp_vec force;  /* on the first body */
    tp_vec torque; /* as its signal has it: a single number is component 2 */
    tp_expr tension, length, speed, energy;
    tp_expr overwound; /* a mask, of a spatial bushing: its angles are about to wrap. Else NULL */
} tp_element;

typedef struct tp_scene_details {
    tp_scene_body *bodies;
    const tp_scene_body *initial; /* the bodies at t = 0, per row, before the joints change their velocities */
    int *first_point;             /* of each contact, and then the number of points */
    int *turn_position;           /* of each joint: the position that counts its turns, or -1 */
    tp_load *element_loads;       /* on each body */
    tp_element *elements;
    tp_scene_spring *springs;
    tp_expr island_mass; /* in a scene of one pair: that of all the bodies that can push on it. Else NULL */
    const struct tp_surroundings *surroundings; /* of each shape, in `penalty`; else NULL */
} tp_scene_details;

/* model.c: the plan's model in the engine's graph. Like all below that give a bool, false without memory. */
bool tp_copy_model(tp_build *build, tp_model *model);

/* solids.c: of each shape, a digest of what it meets, in which contacts, and on which side. NULL without memory. */
const uint64_t *tp_roles_of_shapes(const tp_scene *scene);
/* burial.c */
bool tp_sink_buried_shapes(tp_scene *scene);
/* Whether, in some row, a corner of `faceted` can lie in or on `ball`, which is of its solid. */
bool tp_may_round_a_corner(const tp_scene *scene, const tp_shape *ball, const tp_shape *faceted);

/* neighbours.c. Whether, in some row, a ball may touch another shape of its body. */
bool tp_may_touch(const tp_scene *scene, int ball, int other);

/* bodies.c */
/* Gives each free coordinate its place in the state. */
void tp_number_coordinates(tp_scene *scene);
void tp_initial_coordinates(const tp_scene *scene, tp_expr *state);
/* Fills in `initial` for the state `start`, the scene's bodies, and the rates of their positions. */
void tp_place_bodies(tp_scene *scene, const tp_inspector *inspector, const tp_expr *start, tp_scene_body *initial,
                     tp_expr *position_rate);
/* The bodies at t = 0 in another state. NULL without memory. */
tp_scene_body *tp_bodies_starting_at(tp_scene *scene, const tp_expr *state);
static inline bool tp_turns_freely(const tp_scene_body *body) { return body->rotation >= 0; }
int tp_count_free(const tp_scene_body *body);
/* Gives `body` another pose: shifted, and turned by a small rotation vector. */
void tp_move_body(const tp_scene *scene, int index, tp_vec shift, tp_vec turn, tp_scene_body *body);
/* From the point at the world arm `arm[1]` of bodies[body[1]] to that at `arm[0]` of bodies[body[0]]. */
tp_vec tp_point_offset(const tp_scene_body *bodies, const int body[2], const tp_vec arm[2]);
/* A world point or direction at the initial pose, as `bodies` now carry it: the point as an arm. */
tp_vec tp_carried_arm(const tp_scene *scene, const tp_scene_body *bodies, int body, tp_vec point);
tp_vec tp_carried_direction(const tp_scene *scene, const tp_scene_body *bodies, int body, tp_vec direction);
/* How far the first body has turned from the second since t = 0, in the second's axes. */
tp_quat tp_relative_turn(const tp_scene *scene, const tp_scene_body *bodies, const int body[2]);

/* axis.c */
int tp_axis_to_follow(const tp_scene *scene, int body);
/* Puts the followed axis in `state` at unit length, and gives the small turn that brings the quaternion to it. */
tp_vec tp_project_axis(const tp_scene_body *body, tp_expr *state);

/* inertia.c */
void tp_weigh_body(const tp_scene *scene, int index, tp_scene_body *body);
tp_vec tp_angular_momentum(const tp_scene *scene, int body);
/* Of a body that turns freely, by Euler's equations. */
tp_vec tp_angular_acceleration(const tp_scene *scene, int body, tp_vec torque);

/* constraint.c */
/* Opposite forces along `direction` at the arms, and opposite torques about it. */
tp_constraint tp_along(const int body[2], const tp_vec arm[2], tp_vec direction);
tp_constraint tp_about(const int body[2], tp_vec direction);
/* A unit force along x on an inner body. */
tp_constraint tp_on_inner_body(const tp_scene *scene, int body);
/* a + factor b. The sides are those of `a`, and then the rest of b's, which must fit. */
tp_constraint tp_constraint_sum(tp_constraint a, tp_expr factor, const tp_constraint *b);
tp_constraint tp_constraint_times(tp_expr factor, tp_constraint a);
/* Puts the free bodies first. */
tp_constraint tp_sorted_sides(const tp_scene *scene, const tp_constraint *constraint);
tp_expr tp_rate_among(const tp_scene_body *bodies, const tp_constraint *constraint);
/* Adds what a multiplier puts on one side's body to `load`. */
void tp_add_multiplier(tp_load *load, const tp_constraint *constraint, int side, tp_expr multiplier);
void tp_add_force_at(tp_load *load, tp_vec arm, tp_vec force);
void tp_add_pair_load(tp_load *load, const tp_pair_load *pair, int side);
tp_load *tp_zero_loads(const tp_scene *scene);

/* points.c */
bool tp_find_points(tp_scene *scene);
/* From one side's centre of mass to the centre of the point's round shape. */
tp_vec tp_centre_arm(const tp_scene *scene, const tp_scene_point *point, int side);
/* A planar point's tangent, a quarter turn on from its normal, with the arms' moments about it. */
tp_constraint tp_planar_tangent(const tp_scene_point *point);
/* The relative velocity across the normal: in world axes, or in a plane its part along the tangent and two zeros. */
tp_vec tp_tangential_velocity(const tp_scene *scene, const tp_scene_point *point);

/* elements.c */
bool tp_apply_elements(tp_scene *scene, const tp_inspector *inspector);

/* joints.c */
/* The joints' rows among `bodies`, of which there are scene->n_joint_rows. */
tp_joint_row *tp_joint_rows(const tp_scene *scene, const tp_scene_body *bodies);
/* Each row's second derivative while `bodies` keep their velocities. */
tp_expr *tp_joint_curvatures(const tp_scene *scene, const tp_scene_body *bodies);
int tp_count_joint_rows(const tp_model *model);
/* A joint's angle or its position, from the start; or a coupling's coordinate. `violation` is the value. */
tp_joint_row tp_joint_coordinate(const tp_scene *scene, int joint, bool is_angular);

/* -1; or the side at whose centre of mass a prismatic joint's position is taken, and the forces along it act. That
 * leaves its turn out of a row that would be too wide for the solvers of rigid contact. */
int tp_centred_side(const tp_scene *scene, int joint);

/* stops.c */
/* Appends the points of an inner contact. */
bool tp_add_inner_points(tp_scene *scene, int contact, tp_scene_point **points);
/* Makes an inner point of one that has its gap. `rows` has its three constraints. */
bool tp_add_inner_point(tp_scene *scene, tp_scene_point point, const tp_constraint rows[3], tp_scene_point **points);
/* Adds what an inner point's forces put on one of its constraints' sides. */
void tp_add_inner_load(tp_load *load, const tp_scene_point *point, int side, tp_expr normal_force, tp_vec friction);
/* Adds what presses the brakes' shoes to the bodies' loads. */
void tp_press_shoes(const tp_scene *scene, tp_load *loads);
/* What a joint's stops and friction put on its coordinate. */
tp_expr tp_inner_effort(const tp_scene *scene, const tp_response *response, const tp_joint *joint);

/* resistance.c: appends a point for each of the leader's. */
bool tp_add_followers(tp_scene *scene, int contact, tp_scene_point **points);

/* joint_signals.c. -1, unless a signal is a coordinate that has limits: then their contact. */
int tp_stops_of(const tp_scene *scene, const tp_signal *signal);
/* That coordinate; or where the mask holds, the limit that it is at. */
tp_expr tp_at_stop(const tp_scene *scene, const tp_signal *signal, tp_expr touches);
/* `response` may be NULL, and so is the result if the signal needs it. */
tp_expr tp_joint_signal(const tp_scene *scene, const tp_response *response, const tp_signal *signal);
