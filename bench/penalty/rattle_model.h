/* rattle.yaml by hand, for both C peers. The state is x, y, vx, vy and spin; nothing depends on the angle. */
#pragma once

#include "quick_tanh.h"

enum { N_STATES = 5, N_INPUTS = 6, N_OUTPUTS = 3 };
static const double MASS = 0.14, INERTIA = 1e-5, BORE = 0.01, STIFFNESS = 6e10, GRAVITY = 9.81, SLIP_VELOCITY = 0.01;
static const double DURATION = 0.01;
/* The indentation, the launch speed and the spin are of these sizes. */
static const double SCALES[N_STATES] = {1e-5, 1e-5, 1, 1, 100};

typedef struct model {
    double radius, damping, friction;
    double peak_force;
} model;

/* The inputs are R, heading, v0, w0, alpha and mu. */
static inline model start(const double *inputs, double *y) {
    y[0] = y[1] = 0;
    y[2] = inputs[2] * cos(inputs[1]);
    y[3] = inputs[2] * sin(inputs[1]);
    y[4] = inputs[3];
    return (model){.radius = inputs[0], .damping = inputs[4], .friction = inputs[5]};
}

static inline void rates(const model *m, double t, const double *y, double *rate) {
    (void)t;
    double clearance = BORE - m->radius, squared = y[0] * y[0] + y[1] * y[1];
    rate[0] = y[2];
    rate[1] = y[3];
    rate[2] = rate[4] = 0;
    rate[3] = -GRAVITY;
    if (squared <= clearance * clearance) return;
    double distance = sqrt(squared), depth = fabs(distance - clearance), inverse = 1 / distance;
    double ux = y[0] * inverse, uy = y[1] * inverse, factor = 1 + m->damping * (y[2] * ux + y[3] * uy);
    if (factor <= 0) return;
    double normal = STIFFNESS * depth * sqrt(depth) * factor, arm = m->radius - depth / 2;
    double slip = y[3] * ux - y[2] * uy + y[4] * arm;
    double tangential = -m->friction * normal * quick_tanh(slip * (1 / SLIP_VELOCITY));
    rate[2] = (-normal * ux - tangential * uy) * (1 / MASS);
    rate[3] += (tangential * ux - normal * uy) * (1 / MASS);
    rate[4] = tangential * arm * (1 / INERTIA);
}

/* The peak force is sampled at the ends of steps, and not located between them. */
static inline void observe(model *m, double t, const double *y, const double *rate) {
    (void)t;
    double force = -MASS * (rate[2] * y[0] + (rate[3] + GRAVITY) * y[1]), squared = y[0] * y[0] + y[1] * y[1];
    if (force * force > m->peak_force * m->peak_force * squared) m->peak_force = force / sqrt(squared);
}

/* The outputs are the peak force, the final energy and the number of evaluations. */
static inline void conclude(const model *m, const double *y, long evaluations, double *outputs) {
    double depth = fmax(0, hypot(y[0], y[1]) - (BORE - m->radius));
    outputs[0] = m->peak_force;
    outputs[1] = MASS * ((y[2] * y[2] + y[3] * y[3]) / 2 + GRAVITY * y[1]) + INERTIA * y[4] * y[4] / 2 +
                 STIFFNESS * pow(depth, 2.5) / 2.5;
    outputs[2] = (double)evaluations;
}
