/* What can be observed of a model. */
#pragma once

typedef enum tp_owner {
    TP_OF_BODY,
    TP_OF_SHAPE,
    TP_OF_CONTACT,
    TP_OF_JOINT,
    TP_OF_FORCE,
    TP_OF_ENERGY,
    TP_OF_ANALYSIS,
    TP_OF_MODEL /* its own states and named signals */
} tp_owner;

typedef enum tp_quantity {
    /* A body's; a shape has the first. In a plane, angle, spin, alpha and the torques are component 2. */
    TP_SIGNAL_POSITION,
    TP_SIGNAL_ANGLE,
    TP_SIGNAL_QUATERNION,
    TP_SIGNAL_TILT,
    TP_SIGNAL_VELOCITY,
    TP_SIGNAL_SPIN,
    TP_SIGNAL_ANGULAR_MOMENTUM,
    TP_SIGNAL_ACCELERATION,
    TP_SIGNAL_ALPHA,
    TP_SIGNAL_DRIVE_FORCE,
    TP_SIGNAL_DRIVE_TORQUE,
    /* A contact's. */
    TP_SIGNAL_GAP,
    TP_SIGNAL_DEPTH,
    TP_SIGNAL_PEAK,
    TP_SIGNAL_FRICTION,
    TP_SIGNAL_POINTS,
    TP_SIGNAL_SLIP,
    TP_SIGNAL_STIFFNESS,
    TP_SIGNAL_PRESSURE,
    TP_SIGNAL_IMPULSE,
    TP_SIGNAL_IMPACTS,
    TP_SIGNAL_RATE,
    /* Of contacts, joints and force elements: `force`; fx, fy, fz; `torque` or tx, ty, tz; and the rest by name. */
    TP_SIGNAL_FORCE,
    TP_SIGNAL_FORCE_VECTOR,
    TP_SIGNAL_TORQUE,
    TP_SIGNAL_ERROR,
    TP_SIGNAL_LENGTH,
    TP_SIGNAL_SPEED,
    /* Of the model. */
    TP_SIGNAL_STATE,
    TP_SIGNAL_NAMED,
    /* Of energy, and of the analysis. */
    TP_SIGNAL_KINETIC,
    TP_SIGNAL_POTENTIAL,
    TP_SIGNAL_TOTAL,
    TP_SIGNAL_JAMMED,
    TP_SIGNAL_STEPPED,
    TP_SIGNAL_FEASIBLE,
    TP_SIGNAL_FORM_CLOSURE
} tp_quantity;

typedef struct tp_signal {
    const char *name; /* as in ball.vx */
    const char *unit; /* SI symbols; "1" for a pure number */
    tp_owner owner;
    int item; /* which body, shape, contact, joint or force */
    tp_quantity quantity;
    int component;
} tp_signal;
