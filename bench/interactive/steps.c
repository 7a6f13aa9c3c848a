/* interactive_steps PEG.yaml INSERTIONS prints the seconds that each pass of the peg example's loop takes: to set the
 * hand's pose, step, and read the force. */
#include "base/clock.h"
#include "tippe.h"

#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 2000 };

static tp_status insert(const tp_study *study, tp_error *err) {
    int32_t hand = tp_study_find(study, TP_SIGNALS, "hand.y"), force = tp_study_find(study, TP_SIGNALS, "grip.fy");
    double seconds[STEPS] = {0};
    tp_session *session = NULL;
    tp_status status = tp_session_open(study, 0, 1e-3, &session, err);
    for (int step = 0; status == TP_OK && step < STEPS; step++) {
        double start = tp_seconds();
        status = tp_session_set(session, hand, 0.035 - 2e-5 * (step + 1), err);
        if (status == TP_OK) status = tp_session_step(session, err);
        tp_session_get(session, force);
        seconds[step] = tp_seconds() - start;
    }
    tp_session_free(session);
    for (int step = 0; step < STEPS; step++) printf("%g\n", seconds[step]);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    tp_study *study = NULL;
    tp_error err;
    tp_status status = tp_study_load_file(argv[1], &study, &err);
    for (long left = strtol(argv[2], NULL, 10); status == TP_OK && left > 0; left--) status = insert(study, &err);
    if (status != TP_OK) fprintf(stderr, "%s\n", err.message);
    tp_study_free(study);
    return status != TP_OK;
}
