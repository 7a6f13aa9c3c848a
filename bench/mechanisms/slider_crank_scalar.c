/* slider-crank.yaml by hand, in minimal coordinates: the rod's angle, the slider's position, and their rates. */
#include "peer_io.h"
#include "quick_tanh.h"

enum { N_STATES = 4, N_INPUTS = 3, N_OUTPUTS = 3 };
static const double CRANK = 0.05, ROD = 0.12, BORE = 0.01, SPEED = 5000 * M_PI / 30, DURATION = 0.012;
static const double ROD_MASS = 0.21, ROD_INERTIA = 2.5e-4, SLIDER_MASS = 0.14, STIFFNESS = 6e10, SLIP_VELOCITY = 0.01;
/* The indentation is of about 10 um, and the speeds are the crank pin's. */
static const double SCALES[N_STATES] = {1e-4, 1e-5, 200, 25};

typedef struct model {
    double clearance, damping, friction;
    double peak_acceleration;
} model;

static inline void rates(const model *m, double t, const double *y, double *rate) {
    double ax = CRANK * cos(SPEED * t), ay = CRANK * sin(SPEED * t), ux = ROD * cos(y[0]), uy = ROD * sin(y[0]);
    double dx = ax + ux - y[1], dy = ay + uy, squared = dx * dx + dy * dy;
    double torque = ROD_MASS * SPEED * SPEED / 2 * (ux * ay - uy * ax), push = 0; /* about the crank pin */
    if (squared > m->clearance * m->clearance) {
        double distance = sqrt(squared), depth = fabs(distance - m->clearance), inverse = 1 / distance;
        double ex = dx * inverse, ey = dy * inverse, arm = BORE - m->clearance - depth / 2;
        double vx = -SPEED * ay - y[2] * uy - y[3], vy = SPEED * ax + y[2] * ux;
        double factor = 1 + m->damping * (vx * ex + vy * ey);
        double normal = factor > 0 ? STIFFNESS * depth * sqrt(depth) * factor : 0;
        double tangential = -m->friction * normal * quick_tanh((vy * ex - vx * ey + y[2] * arm) * (1 / SLIP_VELOCITY));
        push = normal * ex + tangential * ey;
        torque += ux * (tangential * ex - normal * ey) + uy * push + arm * tangential;
    }
    rate[0] = y[2];
    rate[1] = y[3];
    rate[2] = torque * (1 / (ROD_INERTIA + ROD_MASS * ROD * ROD / 4));
    rate[3] = push * (1 / SLIDER_MASS);
}

/* The peak is sampled at the ends of steps, and not located between them. */
static inline void observe(model *m, double t, const double *y, const double *rate) {
    (void)t, (void)y;
    if (fabs(rate[3]) > m->peak_acceleration) m->peak_acceleration = fabs(rate[3]);
}

#include "dormand_prince.h"

/* From the clearance, damping and friction: the peak acceleration, the slider's last speed, and the evaluations. */
static void run_row(const double *inputs, double tolerance, double *outputs) {
    model m = {.clearance = inputs[0], .damping = inputs[1], .friction = inputs[2]};
    double y[N_STATES] = {0, CRANK + ROD, -SPEED * CRANK / ROD, 0};
    outputs[2] = (double)integrate(&m, y, SCALES, DURATION, tolerance, INFINITY);
    outputs[0] = m.peak_acceleration;
    outputs[1] = y[3];
}

int main(int argc, char **argv) { return run_rows(argc, argv, N_INPUTS, N_OUTPUTS, run_row); }
