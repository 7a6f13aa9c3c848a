/* ERKStep with the Dormand-Prince table, set up once and restarted for each row. */
#include "peer_io.h"
#include "rattle_model.h"

#include <arkode/arkode_erkstep.h>
#include <nvector/nvector_serial.h>

static model row_model;
static void *solver;
static N_Vector state, absolute, rate;

static int right_hand_side(double t, N_Vector y, N_Vector y_dot, void *data) {
    rates(data, t, NV_DATA_S(y), NV_DATA_S(y_dot));
    return 0;
}

static void run_row(const double *inputs, double tolerance, double *outputs) {
    row_model = start(inputs, NV_DATA_S(state));
    for (int i = 0; i < N_STATES; i++) NV_Ith_S(absolute, i) = tolerance * SCALES[i];
    ERKStepReInit(solver, right_hand_side, 0, state);
    ERKStepSVtolerances(solver, tolerance, absolute);
    ERKStepSetStopTime(solver, DURATION);
    for (double t = 0; t < DURATION;) {
        if (ERKStepEvolve(solver, DURATION, state, &t, ARK_ONE_STEP) < 0) exit(1);
        rates(&row_model, t, NV_DATA_S(state), NV_DATA_S(rate));
        observe(&row_model, t, NV_DATA_S(state), NV_DATA_S(rate));
    }
    long evaluations = 0;
    ERKStepGetNumRhsEvals(solver, &evaluations);
    conclude(&row_model, NV_DATA_S(state), evaluations, outputs);
}

int main(int argc, char **argv) {
    SUNContext context;
    if (SUNContext_Create(NULL, &context) != 0) return 1;
    state = N_VNew_Serial(N_STATES, context);
    N_VEnableFusedOps_Serial(state, SUNTRUE);
    N_VConst(0, state);
    absolute = N_VClone(state);
    rate = N_VClone(state);
    solver = ERKStepCreate(right_hand_side, 0, state, context);
    ERKStepSetTableNum(solver, ARKODE_DORMAND_PRINCE_7_4_5);
    ERKStepSetUserData(solver, &row_model);
    ERKStepSetMaxErrTestFails(solver, 50);
    return run_rows(argc, argv, N_INPUTS, N_OUTPUTS, run_row);
}
