/* tippe-top.yaml by hand. The top is symmetric and the table has no end, so its state is the height, the axis e, the
 * velocity and the spin, in world axes. */
#include "peer_io.h"
#include "quick_tanh.h"

enum { HEIGHT, AXIS, VELOCITY = AXIS + 3, SPIN = VELOCITY + 3, N_STATES = SPIN + 3, N_INPUTS = 2, N_OUTPUTS = 3 };
static const double MASS = 6e-3, ACROSS = 8e-7, ALONG = 7e-7, GRAVITY = 9.81, MODULUS = 1e8, LEAN = 0.1;
static const double RADIUS[2] = {15e-3, 5e-3}, OFFSET[2] = {3e-3, 16e-3}, DAMPING = 7.5, SLIP_VELOCITY = 0.01;
static const double DURATION = 2;
/* The top sinks by about 2 um. */
static const double SCALES[N_STATES] = {2e-6, 1, 1, 1, 0.1, 0.1, 0.1, 100, 100, 100};

typedef struct model {
    double friction, stiffness[2];
    double level; /* when the axis first lies flat */
    double last_time, last_height;
} model;

static inline void cross(const double *a, const double *b, double *product) {
    for (int i = 0; i < 3; i++) product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static inline void press(const model *m, int sphere, const double *y, double *force, double *torque) {
    const double *e = y + AXIS, *v = y + VELOCITY;
    double depth = RADIUS[sphere] - y[HEIGHT] - OFFSET[sphere] * e[2], turning[3], moment[3];
    if (depth <= 0) return;
    double arm[3] = {OFFSET[sphere] * e[0], OFFSET[sphere] * e[1], -y[HEIGHT] - depth / 2};
    cross(y + SPIN, arm, turning);
    double factor = 1 - DAMPING * (v[2] + turning[2]), sx = v[0] + turning[0], sy = v[1] + turning[1];
    if (factor <= 0) return;
    double normal = m->stiffness[sphere] * depth * sqrt(depth) * factor, slip = sqrt(sx * sx + sy * sy + 1e-80);
    double drag = -m->friction * normal * quick_tanh(slip * (1 / SLIP_VELOCITY)) / slip;
    double own[3] = {drag * sx, drag * sy, normal};
    cross(arm, own, moment);
    for (int i = 0; i < 3; i++) {
        force[i] += own[i];
        torque[i] += moment[i];
    }
}

static inline void rates(const model *m, double t, const double *y, double *rate) {
    (void)t;
    const double *e = y + AXIS, *w = y + SPIN;
    double force[3] = {0, 0, -MASS * GRAVITY}, torque[3] = {0};
    for (int sphere = 0; sphere < 2; sphere++) press(m, sphere, y, force, torque);
    rate[HEIGHT] = y[VELOCITY + 2];
    cross(w, e, rate + AXIS);
    double gyroscopic = (ACROSS - ALONG) / ACROSS * (e[0] * w[0] + e[1] * w[1] + e[2] * w[2]);
    double axial = (1 / ALONG - 1 / ACROSS) * (e[0] * torque[0] + e[1] * torque[1] + e[2] * torque[2]);
    for (int i = 0; i < 3; i++) {
        rate[VELOCITY + i] = force[i] * (1 / MASS);
        rate[SPIN + i] = torque[i] * (1 / ACROSS) + axial * e[i] + gyroscopic * rate[AXIS + i];
    }
}

/* The instant is interpolated linearly. */
static inline void observe(model *m, double t, const double *y, const double *rate) {
    (void)rate;
    double height = y[AXIS + 2];
    if (height < 0 && isnan(m->level)) m->level = t - (t - m->last_time) * height / (height - m->last_height);
    m->last_time = t;
    m->last_height = height;
}

#include "dormand_prince.h"

/* From the spin and the friction: when the top is level, its last vertical spin, and the evaluations. */
static void run_row(const double *inputs, double tolerance, double *outputs) {
    model m = {.friction = inputs[1], .level = NAN};
    for (int sphere = 0; sphere < 2; sphere++) m.stiffness[sphere] = 4.0 / 3 * MODULUS * sqrt(RADIUS[sphere]);
    double y[N_STATES] = {RADIUS[0] - OFFSET[0] * cos(LEAN), 0, -sin(LEAN), cos(LEAN), [SPIN + 2] = inputs[0]};
    outputs[2] = (double)integrate(&m, y, SCALES, DURATION, tolerance, INFINITY);
    outputs[0] = m.level;
    outputs[1] = y[SPIN + 2];
}

int main(int argc, char **argv) { return run_rows(argc, argv, N_INPUTS, N_OUTPUTS, run_row); }
