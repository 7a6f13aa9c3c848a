/* flywheel.yaml by CVODE's BDF, with the exact Jacobian and its root finding, set up once and restarted for each row.
 * The state is the angle and the speed. */
#include "peer_io.h"
#include "quick_tanh.h"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

enum { ANGLE, SPEED, N_STATES, N_INPUTS = 3, N_OUTPUTS = 3 };
static const double FIRST_SPEED = 50, SLOW = 1, DURATION = 2, VISCOUS = 0.001;
static const double PER_STRIBECK = 1 / (M_SQRT2 * 0.1), PER_COULOMB = 1 / 0.01; /* [s/rad] */
static const double SCALES[N_STATES] = {5e-3, 50};

static struct { double per_inertia, coulomb, hump; } wheel;
static void *solver;
static N_Vector state, absolute;

static double hump_at(double u) { return fabs(u) > 7 ? 0 : wheel.hump * exp(-u * u); }

static int right_hand_side(double t, N_Vector y, N_Vector rate, void *data) {
    (void)t, (void)data;
    double speed = NV_Ith_S(y, SPEED), u = speed * PER_STRIBECK;
    double torque = hump_at(u) * u + wheel.coulomb * quick_tanh(speed * PER_COULOMB) + VISCOUS * speed;
    NV_Ith_S(rate, ANGLE) = speed;
    NV_Ith_S(rate, SPEED) = -torque * wheel.per_inertia;
    return 0;
}

static int jacobian(double t, N_Vector y, N_Vector rate, SUNMatrix matrix, void *data, N_Vector scratch_1,
                    N_Vector scratch_2, N_Vector scratch_3) {
    (void)t, (void)rate, (void)data, (void)scratch_1, (void)scratch_2, (void)scratch_3;
    double speed = NV_Ith_S(y, SPEED), u = speed * PER_STRIBECK, step = quick_tanh(speed * PER_COULOMB);
    double slope = hump_at(u) * (1 - 2 * u * u) * PER_STRIBECK + wheel.coulomb * (1 - step * step) * PER_COULOMB;
    SM_ELEMENT_D(matrix, ANGLE, SPEED) = 1;
    SM_ELEMENT_D(matrix, SPEED, SPEED) = -(slope + VISCOUS) * wheel.per_inertia;
    return 0;
}

static int above_slow(double t, N_Vector y, double *margin, void *data) {
    (void)t, (void)data;
    *margin = NV_Ith_S(y, SPEED) - SLOW;
    return 0;
}

/* From the inertia and the Coulomb and breakaway torques: when the wheel is slow, its last angle, and the steps. */
static void run_row(const double *inputs, double tolerance, double *outputs) {
    wheel.per_inertia = 1 / inputs[0];
    wheel.coulomb = inputs[1];
    wheel.hump = sqrt(2 * M_E) * (inputs[2] - inputs[1]);
    NV_Ith_S(state, ANGLE) = 0;
    NV_Ith_S(state, SPEED) = FIRST_SPEED;
    for (int i = 0; i < N_STATES; i++) NV_Ith_S(absolute, i) = tolerance * SCALES[i];
    CVodeReInit(solver, 0, state);
    CVodeSVtolerances(solver, tolerance, absolute);
    outputs[0] = NAN;
    for (double t = 0; t < DURATION;) {
        int outcome = CVode(solver, DURATION, state, &t, CV_NORMAL);
        if (outcome < 0) exit(1);
        if (outcome == CV_ROOT_RETURN && isnan(outputs[0])) outputs[0] = t;
    }
    long steps = 0;
    CVodeGetNumSteps(solver, &steps);
    outputs[1] = NV_Ith_S(state, ANGLE);
    outputs[2] = (double)steps;
}

int main(int argc, char **argv) {
    SUNContext context;
    if (SUNContext_Create(NULL, &context) != 0) return 1;
    state = N_VNew_Serial(N_STATES, context);
    N_VEnableFusedOps_Serial(state, SUNTRUE);
    N_VConst(0, state);
    absolute = N_VClone(state);
    SUNMatrix matrix = SUNDenseMatrix(N_STATES, N_STATES, context);
    solver = CVodeCreate(CV_BDF, context);
    CVodeInit(solver, right_hand_side, 0, state);
    CVodeSetLinearSolver(solver, SUNLinSol_Dense(state, matrix, context), matrix);
    CVodeSetJacFn(solver, jacobian);
    CVodeRootInit(solver, 1, above_slow);
    CVodeSetMaxNumSteps(solver, 100000);
    CVodeSetMaxErrTestFails(solver, 50);
    CVodeSetMaxConvFails(solver, 50);
    return run_rows(argc, argv, N_INPUTS, N_OUTPUTS, run_row);
}
