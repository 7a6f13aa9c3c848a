/* The three models in their own few coordinates, for ERKStep with the Dormand-Prince table and its root finder. Each is
 * told its contact's mode and its law of impact. The first argument names the model. */
#include "peer_io.h"

#include <arkode/arkode_erkstep.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <string.h>

#define G 9.81

typedef struct model {
    const char *name;
    int states;
    double duration;
    void (*start)(double *y);
    void (*rates)(const double *y, double *rate);
    void (*impact)(double *y); /* NULL, or what happens as y[0] falls to 0 */
    double (*result)(const double *y);
} model;

static const model *chosen;
static const double *given; /* the row's two parameters */
static double side;
static void *solver;
static N_Vector state;

static void start_ball(double *y) { y[0] = given[0], y[1] = 0; }
static void ball_rates(const double *y, double *rate) { rate[0] = y[1], rate[1] = -G; }
static void bounce(double *y) { y[1] *= -given[1]; }
static double height(const double *y) { return y[0]; }

/* Housner's block, with half a diagonal of 0.5 m. y[0] is the size of its tilt. */
static void start_block(double *y) { y[0] = given[0] * given[1], y[1] = 0, side = 1; }
static void block_rates(const double *y, double *rate) { rate[0] = y[1], rate[1] = -1.5 * G * sin(given[0] - y[0]); }
static void land(double *y) { y[1] *= 1.5 * pow(sin(given[0]), 2) - 1, side = -side; }
static double tilt(const double *y) { return side * y[0]; }

static void cross(const double *a, const double *b, double *c) {
    for (int i = 0; i < 3; i++) c[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}
static double dot(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/* A top that slides: its axis, its spin over 100 rad/s, and its horizontal velocity. */
static void start_top(double *y) {
    memcpy(y, (double[8]){0, -sin(0.1), cos(0.1), 0, 0, given[0] / 100}, sizeof(double[8]));
}

static void top_rates(const double *y, double *rate) {
    const double m = 6e-3, across = 8e-7, along = 7e-7, a = 3e-3, *e = y;
    double w[3] = {100 * y[3], 100 * y[4], 100 * y[5]}, arm[3] = {a * e[0], a * e[1], a * e[2] - 15e-3};
    double slip[3], torque[3], pushed[3], free[3], turned[3], swung[3], inward[3];
    cross(w, e, rate);
    cross(w, arm, slip);
    slip[0] += y[6], slip[1] += y[7];
    double drag = -given[1] / hypot(slip[0], slip[1]), way[3] = {drag * slip[0], drag * slip[1], 1};
    cross(arm, way, torque);
    for (int i = 0; i < 3; i++) {
        pushed[i] = torque[i] / across + (1 / along - 1 / across) * dot(e, torque) * e[i];
        free[i] = (1 - along / across) * dot(e, w) * rate[i];
    }
    cross(pushed, e, turned);
    cross(free, e, swung);
    cross(w, rate, inward);
    double load = (G - a * (swung[2] + inward[2])) / (1 / m + a * turned[2]);
    for (int i = 0; i < 3; i++) rate[3 + i] = (free[i] + load * pushed[i]) / 100;
    for (int i = 0; i < 2; i++) rate[6 + i] = load * way[i] / m;
}

static double upright(const double *y) { return y[2]; }

static const model models[] = {{"ball", 2, 3, start_ball, ball_rates, bounce, height},
                               {"block", 2, 3, start_block, block_rates, land, tilt},
                               {"top", 8, 0.5, start_top, top_rates, NULL, upright}};

static int right_hand_side(double t, N_Vector y, N_Vector rate, void *data) {
    (void)t, (void)data;
    chosen->rates(NV_DATA_S(y), NV_DATA_S(rate));
    return 0;
}

static int gap(double t, N_Vector y, double *value, void *data) {
    (void)t, (void)data;
    *value = NV_Ith_S(y, 0);
    return 0;
}

static void run_row(const double *inputs, double tolerance, double *outputs) {
    given = inputs;
    chosen->start(NV_DATA_S(state));
    for (double t = 0; t < chosen->duration;) {
        ERKStepReInit(solver, right_hand_side, t, state);
        ERKStepSStolerances(solver, tolerance, tolerance / 10);
        ERKStepSetStopTime(solver, chosen->duration);
        int flag = ERKStepEvolve(solver, chosen->duration, state, &t, ARK_NORMAL);
        if (flag < 0) exit(1);
        if (flag == ARK_ROOT_RETURN) chosen->impact(NV_DATA_S(state));
    }
    outputs[0] = chosen->result(NV_DATA_S(state));
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < sizeof models / sizeof *models; i++)
        if (!strcmp(argv[1], models[i].name)) chosen = &models[i];
    SUNContext context;
    if (!chosen || SUNContext_Create(NULL, &context) != 0) return 1;
    state = N_VNew_Serial(chosen->states, context);
    N_VEnableFusedOps_Serial(state, SUNTRUE);
    N_VConst(0, state);
    solver = ERKStepCreate(right_hand_side, 0, state, context);
    ERKStepSetTableNum(solver, ARKODE_DORMAND_PRINCE_7_4_5);
    ERKStepSetInterpolantDegree(solver, 4);
    ERKStepSetMaxNumSteps(solver, 10000000);
    if (chosen->impact) {
        ERKStepRootInit(solver, 1, gap);
        ERKStepSetRootDirection(solver, (int[]){-1});
    }
    return run_rows(argc - 1, argv + 1, 2, 1, run_row);
}
