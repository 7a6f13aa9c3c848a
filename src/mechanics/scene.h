/* A model as expressions of its state: kinematics, contact points, applied forces and joints. Every analysis starts
 * here, in two dimensions or three.
 *
 * The state is the free coordinates alone. Positions are a shift from the initial position for each free translation,
 * and an angle or a quaternion for a free rotation. After the bodies' comes an angle [rad] for each spatial joint
 * that turns about an axis, which counts its turns. Velocities are in world axes. */
#pragma once

#include "driver/build.h"
#include "expr/quaternion.h"
#include "geometry/geometry.h"

/* A body's six directions are x, y, z, then rotation about each. A planar body has 0, 1 and 5. */
enum { TP_DIRECTIONS = 6 };
/* Beyond this, a dense matrix over the lanes costs a time step more than solving rows one by one. */
enum { TP_MOST_LANE_VELOCITIES = 64 };

typedef struct tp_scene_body {
    int position[3], rotation;   /* indices of positions: each shift; the angle, or a quaternion's w. -1 if not free */
    int velocity[TP_DIRECTIONS]; /* indices of velocities; -1 if not free */
    /* Which of its axes is also in the state, or -1; and the index of that axis's world x. See axis.c. */
    int axis, axis_position;
    tp_pose pose;
    tp_expr angle;          /* planar */
    tp_quat orientation;    /* spatial; of unit length only as nearly as the state is */
    tp_vec linear, angular; /* velocity and spin, prescribed parts included */
    tp_expr mass;           /* 0 if not given, like the inertia */
    tp_mat inertia;         /* world axes */
    /* W: 1/m along each free translation and the world inverse inertia of a free rotation, 0 otherwise. */
    tp_vec inverse_mass;
    tp_mat inverse_inertia;
    tp_vec force, torque; /* of gravity and the force elements, about the centre of mass; no gyroscopic term */
    tp_expr length;       /* per row, positive: the radius of gyration, else the shapes' extent, else 1 m */
} tp_scene_body;

static inline tp_expr tp_velocity_along(const tp_scene_body *body, int direction) {
    return direction < 3 ? body->linear.at[direction] : body->angular.at[direction - 3];
}

static inline tp_vec tp_followed_axis(const tp_scene_body *body) {
    return tp_transpose(body->pose.rotation).row[body->axis];
}

enum { TP_MOST_SIDES = 4 };

/* One scalar constraint between two bodies, or `more` as in a gear train. Its rate is the sum over them of
 * linear . v + angular . w, prescribed parts included; a multiplier f puts the force f linear and the torque f angular
 * on each. */
typedef struct tp_constraint {
    int body[TP_MOST_SIDES];
    tp_vec linear[TP_MOST_SIDES], angular[TP_MOST_SIDES];
    int more;
    /* In space: the rows of a solver leave out this side's translation, or its turn. */
    bool only_turns[TP_MOST_SIDES], only_shifts[TP_MOST_SIDES];
} tp_constraint;

static inline int tp_count_sides(const tp_constraint *constraint) { return 2 + constraint->more; }

/* A force and its moment about a body's centre of mass, in world axes. */
typedef struct tp_load {
    tp_vec force, torque;
} tp_load;

static inline tp_expr *tp_load_along(tp_load *load, int direction) {
    return direction < 3 ? &load->force.at[direction] : &load->torque.at[direction - 3];
}

typedef struct tp_scene_point {
    int contact, shape[2], body[2];
    tp_touch touch;
    tp_proximity proximity;   /* of its pair */
    tp_vec relative_velocity; /* A's less B's, at the point of application */
    tp_expr gap_rate;         /* its part along the normal */
    /* NULL, unless it is of an inner contact. It then has no place: its normal is the last axis, and these are its
     * constraints along that, along x and, in space, along y. All have the same bodies. */
    const tp_constraint *inner;
    bool is_brake; /* it is there for its friction alone */
    /* A brake on rolling or spinning follows the point `leader`. It has that one's gap and normal force, and does not
     * apply that force. */
    bool follows;
    int leader;
} tp_scene_point;

typedef struct tp_joint_row {
    int joint;
    bool rotational;
    bool is_geared;    /* it is a drive's or a coupling's */
    tp_expr violation; /* [m] or [rad]; `constraint` is its exact gradient */
    tp_constraint constraint;
} tp_joint_row;

/* One direction in which a force element resists motion. Its force is already in the bodies'; an analysis with a fixed
 * step needs these to take it implicitly: the multiplier changes by -stiffness d(position) - damping d(rate). */
typedef struct tp_scene_spring {
    int force;
    tp_constraint constraint;
    tp_expr stiffness, damping; /* not negative; of friction, the secant T(speed) / speed */
    /* The position [m], or NULL; and the share of its curvature over a step that the force feels. */
    tp_expr stretch, bend_share;
    tp_expr load; /* what resists the motion now; NULL for a taut spring's sideways stiffness, which instead has: */
    int line;     /* the index of the spring along it */
    tp_expr length;
} tp_scene_spring;

struct tp_scene;

/* Sees each node of a user's expression of time or state as it is copied into the engine's graph: `copy` is the copy,
 * and the result takes its place. This is how an analysis finds switches. */
typedef struct tp_inspector {
    tp_expr (*inspect)(void *context, tp_expr copy);
    void *context;
    void (*notice)(void *context, const tp_signal *signal,
                   tp_expr value); /* NULL, or told of each signal that is read */
    /* NULL, or given the parts of all force elements' values at once, to replace. Those that do not exist are NULL. */
    void (*revise)(void *context, const struct tp_scene *scene, tp_expr *values, int count);
} tp_inspector;

/* The slots of a contact's nearest point: its distance [m], its slip [m/s], and a mask of whether it stuck. */
enum { TP_NEAREST_GAP, TP_NEAREST_SLIP, TP_NEAREST_STICKS, TP_NEAREST_SLOTS };
/* Those of all its points together. The last two are forces on side A, of three slots each [N]. */
enum {
    TP_TOTAL_IMPULSE,
    TP_TOTAL_FORCE,
    TP_TOTAL_PEAK,
    TP_TOTAL_POINTS,
    TP_TOTAL_NORMAL,
    TP_TOTAL_FRICTION = TP_TOTAL_NORMAL + 3,
    TP_TOTAL_SLOTS = TP_TOTAL_FRICTION + 3
};

/* What stands for the points of a crowded scene in its signals: slots that the analysis fills. Each number here is the
 * first of some adjacent slots, or 0 while no signal has asked for them. */
typedef struct tp_tallies {
    int *nearest, *totals; /* of each contact */
    int *loads;            /* of each body: the contacts' force and torque, along its six directions */
} tp_tallies;

typedef struct tp_scene {
    tp_build *build;
    tp_model model; /* the plan's, in the engine's graph; functions of time and state are left out */
    int n_positions, n_velocities;
    int state_slot; /* the positions, then the velocities: adjacent slots, which the analysis sets */
    const tp_expr *state;
    const tp_expr *own_state; /* the slots of the study's own states, which start each row at their initial values */
    const tp_expr *initial_state; /* per row; the velocities are already changed to keep the joints */
    const tp_expr *position_rate; /* d position / dt */
    const tp_scene_body *bodies;
    int n_points, n_joint_rows, n_springs;
    const tp_scene_point *points; /* by contact, then by pair */
    /* NULL unless the scene is crowded: it is of `timestep`, and has too many points to write out. It then has none. */
    const tp_tallies *tallies;
    const bool *left_out;     /* NULL, or of each contact: it has no points here, and its analysis supplies its loads */
    struct tp_groups *groups; /* those of its points that are slots */
    const tp_joint_row *joint_rows;
    const tp_scene_spring *springs;
    tp_map *coasting; /* d/dt with the free velocities held: twice on a gap or a violation gives the curvature term */
    struct tp_scene_details *details;
} tp_scene;

/* Reserves the state's slots. `inspector`, which may be NULL, sees prescribed motion and force elements' values, before
 * anything is derived from them. NULL on a failure, which tp_build_status tells. */
tp_scene *tp_scene_create(tp_build *build, const tp_inspector *inspector);
tp_scene *tp_scene_without(tp_build *build, const tp_inspector *inspector, const bool *left_out);

struct tp_surroundings;
/* A scene without state, joints or forces, in which two bodies with a shape each, and its covers, make one contact. It
 * is in the build of `whole`, and keeps the arrays. Of a searched pair, `slot` has the touch of its one point and then
 * that of its witness, which follows that point; else it is NULL. NULL on a failure. */
tp_scene *tp_scene_of_pair(const tp_scene *whole, const tp_scene_body bodies[2], tp_shape shapes[2],
                           const struct tp_surroundings *covers, const tp_contact *contact, const tp_touch *slot);

/* dimensions - 1 unit tangents. In space they are x and y for the normal z, and turn smoothly with the normal except
 * across the circle n_z = -0.61. */
void tp_tangents(int dimensions, tp_vec normal, tp_vec tangents[2]);
/* The solvers of rigid contact give each follower a column beyond the velocities. */
int tp_count_followers(const tp_scene *scene);
int tp_follower_column(const tp_scene *scene, int point);
/* The speed at which a point slides [m/s]. */
tp_expr tp_point_slip(const tp_scene *scene, const tp_scene_point *point);
/* The constraint of a point along a world direction: its normal, or a tangent. */
tp_constraint tp_point_constraint(const tp_scene_point *point, tp_vec direction);
tp_expr tp_constraint_rate(const tp_scene *scene, const tp_constraint *constraint);

/* The positions after a small displacement, which has a number for each velocity. NULL without memory. */
tp_expr *tp_scene_displaced(const tp_scene *scene, const tp_expr *step);
/* Takes expressions to their values at t = 0. */
tp_map *tp_initial_state_map(const tp_scene *scene);
/* The nearest state, in kinetic energy, that keeps the joints and has unit quaternions: one Newton step from a state
 * that nearly does. What needs no change is the state's own expression. */
const tp_expr *tp_scene_projection(tp_scene *scene);

/* The multipliers f of the joint rows with (G W G') f = -rates in the present state; the least ones, where rows are
 * redundant. NULL without memory. */
const tp_expr *tp_scene_joint_multipliers(tp_scene *scene, const tp_expr *rates);

/* The check that a force element is within its model; most have one that is never broken. */
tp_check tp_element_check(const tp_scene *scene, int force);

/* A force on side A, whose opposite is on side B, and the torque on each about its centre of mass. */
typedef struct tp_pair_load {
    tp_vec force, torque[2];
} tp_pair_load;

/* What an analysis found for the state: the signals that are not kinematic follow from this. */
typedef struct tp_response {
    const tp_expr *acceleration; /* of each velocity */
    const tp_expr *normal_force; /* of each point, 0 where it is open */
    const tp_vec *friction;      /* of each point, on side A */
    const tp_expr *joint_force;  /* each joint row's multiplier */
    const tp_load *joint_loads;  /* NULL, or what those put on each body's prescribed directions */
    const tp_expr *drive_jumps;  /* NULL, or what to add to each body's prescribed accelerations, six for each */
    tp_expr longest_step;        /* `penalty` alone: NULL, or a bound on the next step [s] */
    const tp_expr *sticks;       /* of each point, a mask; NULL in an analysis without friction */
    /* `timestep` alone, else NULL; of each spring, what to add to the load and the energy that the state gives it. */
    const tp_expr *extra_load, *extra_energy;
    /* `penalty` alone, else NULL; of each point. */
    const tp_expr *stiffness, *pressure, *elastic_energy;
    const tp_pair_load *side_load; /* the rest of its energy's gradient, where its K or its share varies */
    const tp_load *loads;          /* `penalty` alone: of contacts and force elements on each body */
    int n_checks;
    const tp_check *checks; /* the first that is broken counts */
    /* Gives the signals that only the analysis knows (impulse, rate, its own), and may replace others; else NULL. */
    tp_expr (*own_signal)(void *context, const tp_signal *signal);
    void *context;
} tp_response;

/* Whether a signal is a joint's force, or a drive's force or torque. */
bool tp_is_reaction(const tp_signal *signal);
/* The checks that each reaction which the study reads is finite while it does, if the mask `at_pole` says that some
 * reaction is not. Gives their number. */
int tp_check_reactions(tp_scene *scene, const tp_response *response, tp_expr at_pole, const tp_check **checks);

/* A map from the plan's expressions of t, signals and draws to the engine's. `response` must outlive it. `inspector`
 * may be NULL; it sees the user's own operations, and not what a signal is made of. */
tp_map *tp_scene_observer(tp_scene *scene, const tp_response *response, const tp_inspector *inspector);
tp_expr tp_scene_signal(tp_scene *scene, const tp_response *response, const tp_signal *signal);
