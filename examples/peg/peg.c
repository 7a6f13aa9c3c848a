/* A haptic loop: guides a peg into a hole through a spring, and prints the force that the hand feels.
 * Usage: peg peg.yaml */
#include <stdio.h>
#include <tippe.h>

/* Stands in for the device: the hand goes straight down at 20 mm/s, 1.5 mm off the hole's axis. */
static double hand_height(double time) { return 0.035 - 0.02 * time; }

static tp_status guide(const tp_study *study, tp_session *session, tp_error *err) {
    int32_t hand_y = tp_study_find(study, TP_SIGNALS, "hand.y"), peg_y = tp_study_find(study, TP_SIGNALS, "peg.y");
    int32_t grip_x = tp_study_find(study, TP_SIGNALS, "grip.fx"), grip_y = tp_study_find(study, TP_SIGNALS, "grip.fy");
    puts("time [s]  depth [mm]  fx [N]  fy [N]");
    for (int step = 1; step <= 2000; step++) {
        tp_status status = tp_session_set(session, hand_y, hand_height(step * 1e-3), err);
        if (status == TP_OK) status = tp_session_step(session, err);
        if (status != TP_OK) return status;
        /* The grip's signals are its force on the peg. The hand feels the opposite. */
        if (step % 100 == 0)
            printf("%8.1f  %10.2f  %6.2f  %6.2f\n", tp_session_time(session), 30 - 1e3 * tp_session_get(session, peg_y),
                   0 - tp_session_get(session, grip_x), 0 - tp_session_get(session, grip_y));
    }
    return TP_OK;
}

int main(int argc, char **argv) {
    tp_study *study = NULL;
    tp_session *session = NULL;
    tp_error err;
    tp_status status = tp_study_load_file(argc > 1 ? argv[1] : "peg.yaml", &study, &err);
    if (status == TP_OK) status = tp_session_open(study, 0, 1e-3, &session, &err);
    if (status == TP_OK) status = guide(study, session, &err);
    if (status != TP_OK) fprintf(stderr, "%s\n", err.message);
    tp_session_free(session);
    tp_study_free(study);
    return status != TP_OK;
}
