/* The mechanism of a study, with defaults filled in and names resolved to indices. Values are in SI units, and vary per
 * row at most, except where a comment says otherwise. NULL, or a vector of NULLs, means "not given". In a planar model
 * vectors have z = 0, and rotations are about z. Normals, directions, axes and quaternions have unit length. */
#pragma once

#include "plan/row.h"

typedef struct tp_body {
    const char *name;
    tp_origin origin;
    bool fixed;
    tp_expr mass;   /* may be NULL if no translation is free */
    tp_mat inertia; /* body axes; planar: only [2][2] is not 0. May be NULLs if no rotation is free */
    /* If the mass follows from the shapes. `centre` is that of mass, in the frame in which the study gives them; all
     * else in the model is measured from it already. It is 0 without a density. */
    tp_expr density;
    tp_vec centre;
    tp_vec position, velocity;
    tp_vec spin;            /* world axes */
    tp_expr angle;          /* planar */
    tp_expr orientation[4]; /* spatial: w, x, y, z, body to world */
    /* Functions of t; NULL where free, and in a fixed body. A spatial body is turned by prescribed_angle about the
     * world axis prescribed_axis, from `orientation`. */
    tp_vec prescribed_position;
    tp_expr prescribed_angle;
    tp_vec prescribed_axis;
} tp_body;

enum { TP_OWN_NUMBERS = 8 };

/* Its type's descriptor, in geometry/shapes, says which members it has. */
typedef struct tp_shape {
    const char *name; /* body.shape */
    tp_origin origin;
    const struct tp_shape_type *type;
    int body;
    tp_vec at;                 /* body frame, from the centre of mass */
    tp_mat axes;               /* its own to the body's. The vectors below are in the body's, so turned already */
    tp_expr compliance;        /* (1 - poisson^2) / young [1/Pa]; NULL without a material */
    tp_expr shear_compliance;  /* (2 - poisson) / G [1/Pa], likewise */
    tp_expr lateral_curvature; /* planar: 1 / lateral_radius, 0 if flat */
    tp_expr width;             /* planar: along z; may be NULL */
    tp_expr radius;
    tp_vec direction;
    int n_vertices;
    const tp_vec *vertices;                 /* from `at` */
    const struct tp_polyhedron *polyhedron; /* the faces of a `convex`, if they are the same in every row */
    tp_expr rounding;                       /* of a faceted shape's edges, within its faces; NULL if they are sharp */
    tp_expr own[TP_OWN_NUMBERS];            /* whatever else its type needs */
    /* Of a planar outline: how it is traced, and from what. */
    const struct tp_recipe *recipe;
    int n_numbers;
    const tp_expr *numbers;
    const struct tp_meridian *meridian; /* of a turned shape, whose zones are in `numbers` */
    double typical_radius;              /* of a ball that meets one [m] */
} tp_shape;

/* The Stribeck curve, of a contact (coefficients) or of rotational friction (torques). */
typedef struct tp_friction {
    tp_expr coulomb;
    tp_expr breakaway, breakaway_velocity, viscous; /* NULL in plain Coulomb friction */
} tp_friction;

typedef enum tp_damping_law {
    TP_LAW_CALIBRATED,
    TP_LAW_HUNT_CROSSLEY,
    TP_LAW_LANKARANI_NIKRAVESH,
    TP_LAW_FLORES,
    TP_LAW_GONTHIER
} tp_damping_law;

typedef struct tp_pair {
    int shape[2]; /* of sides A and B */
} tp_pair;

typedef enum tp_resistance { TP_NO_RESISTANCE, TP_RESISTS_ROLLING, TP_RESISTS_SPIN } tp_resistance;

typedef struct tp_contact {
    const char *name;
    tp_origin origin;
    int n_pairs;
    const tp_pair *pairs;
    tp_friction friction;
    tp_expr restitution, damping; /* penalty: one of the two; rigid analyses: restitution, never NULL */
    tp_damping_law law;
    tp_expr stiffness; /* NULL for Hertz's */
    tp_expr exponent;
    tp_expr slip_velocity;       /* NULL if plain Coulomb friction sticks */
    tp_expr min_impact_velocity; /* may be NULL */
    bool close, finger;          /* in `assembly` */
    bool is_resisted;            /* it has resistance to rolling or spinning */
    /* That is an inner contact with the same law, whose friction acts on the relative spin times `lever` [m]. */
    tp_resistance resists;
    int leader;
    tp_expr lever;
} tp_contact;

/* A type of joint is where it lets the first body's point go, and how it lets that body turn, against the second. */
typedef enum tp_joint_shift { TP_AT_POINT, TP_ON_LINE, TP_AT_DISTANCE, TP_ANY_SHIFT } tp_joint_shift;
typedef enum tp_joint_turn { TP_NO_TURN, TP_ABOUT_AXIS, TP_ABOUT_CROSS, TP_ANY_TURN } tp_joint_turn;

/* Its coordinate is its angle if it turns about an axis, and else its position on its line. That of a coupling is its
 * first joint's, less `ratio` times its second's. */
typedef struct tp_joint {
    const char *name;
    tp_origin origin;
    tp_joint_shift shift;
    tp_joint_turn turn;
    int body[2];           /* a coupling has one of each of its joints, which is free if either is */
    tp_vec at[2], axis[2]; /* on each body; world, at the initial pose. A planar revolute's axis is z */
    int coupled[2];
    tp_expr ratio;    /* NULL unless it is a coupling */
    bool is_angular;  /* its coordinate is an angle */
    tp_expr lever;    /* the length for a unit of that, in the inner parts below */
    tp_expr min, max; /* of the coordinate; each may be NULL */
    /* Inner parts, or -1: the body whose x is the drive; the contacts of the limits and of the friction; and the body
     * that `pressing` [N] holds against the latter, where contact is rigid. */
    int driver, stops, brake, shoe;
    tp_expr pressing;
} tp_joint;

static inline bool tp_is_coupling(const tp_joint *joint) { return joint->ratio != NULL; }

typedef enum tp_force_type {
    TP_FORCE_FORCE,
    TP_FORCE_TORQUE,
    TP_FORCE_SPRING,
    TP_FORCE_BUSHING,
    TP_FORCE_TORSION_SPRING,
    TP_FORCE_ROTATIONAL_FRICTION,
    TP_FORCE_TYPE_COUNT
} tp_force_type;

typedef struct tp_force {
    const char *name;
    tp_origin origin;
    tp_force_type type;
    int body[2];  /* the second is -1 in a force or torque */
    int joint;    /* the revolute joint of a spatial torsion spring or rotational friction, else -1 */
    tp_vec value; /* a force or torque in world axes; a function of t and of signals of position and velocity */
    tp_vec at[2]; /* force: at[0], body frame; spring: both, body frames; bushing: at[0], world at the initial pose */
    tp_expr stiffness, damping; /* spring, torsion spring */
    tp_expr slack;              /* their length or angle; NULL for the initial one */
    struct {
        tp_vec stiffness, damping, rotational_stiffness, rotational_damping; /* along the second body's axes */
    } bushing;
    tp_friction friction;
} tp_force;

/* A number that the study integrates along with the motion. */
typedef struct tp_own_state {
    const char *name;
    tp_origin origin;
    tp_expr initial;
    tp_expr rate; /* over t and all signals */
} tp_own_state;
#define TP_RATE_NOT_FINITE "the rate of state '%s' is not finite"
#define TP_STATE_IN_IMPACT                                                                                             \
    "state '%s' has no value after an impact: its rate must be linear in the impact's force, with a factor that does " \
    "not jump; use the analysis 'penalty'"

/* Expressions hold its value in place of its name, so only a trace reads this. */
typedef struct tp_named_signal {
    const char *name;
    tp_expr value;
} tp_named_signal;

typedef struct tp_model {
    int dimensions; /* 0 in a study without a model */
    tp_vec gravity;
    int n_bodies, n_shapes, n_contacts, n_joints, n_forces;
    /* Inner parts follow the study's own in these lists. Only a scene's model counts them above. */
    int n_inner_bodies, n_inner_contacts;
    const tp_body *bodies;
    const tp_shape *shapes;
    const tp_contact *contacts;
    const tp_joint *joints;
    const tp_force *forces;
    int n_states, n_named;
    const tp_own_state *states;
    const tp_named_signal *named;
} tp_model;
