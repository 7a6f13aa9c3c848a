#include "rattle_model.h"

#include "dormand_prince.h"
#include "peer_io.h"

static void run_row(const double *inputs, double tolerance, double *outputs) {
    double y[N_STATES];
    model m = start(inputs, y);
    long evaluations = integrate(&m, y, SCALES, DURATION, tolerance, INFINITY);
    conclude(&m, y, evaluations, outputs);
}

int main(int argc, char **argv) { return run_rows(argc, argv, N_INPUTS, N_OUTPUTS, run_row); }
