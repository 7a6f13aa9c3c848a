/* Interactive stepping. */
#include "api/study.h"
#include "base/blas.h"
#include "engine/live.h"
#include "study/study.h"

#include <math.h>
#include <stdlib.h>

struct tp_session {
    tp_plan *plan; /* its own, since steering adds to a plan's graph */
    tp_live *live;
};

tp_status tp_session_open(const tp_study *study, int64_t row, double step, tp_session **session, tp_error *err) {
    TP_NEED(session);
    *session = NULL;
    TP_NEED(study);
    tp_session *made = calloc(1, sizeof *made);
    if (!made) return tp_out_of_memory(err);
    tp_status status = tp_plan_load(&study->plan->source, &made->plan, err);
    int team = tp_blas_confine();
    if (status == TP_OK) status = tp_live_open(made->plan, study->isa, row, step, &made->live, err);
    tp_blas_release(team);
    if (status == TP_OK)
        *session = made;
    else
        tp_session_free(made);
    return status;
}

void tp_session_free(tp_session *session) {
    if (!session) return;
    tp_live_close(session->live);
    tp_plan_destroy(session->plan);
    free(session);
}

tp_status tp_session_set(tp_session *session, int32_t signal, double value, tp_error *err) {
    TP_NEED(session);
    return tp_live_set(session->live, signal, value, err);
}

tp_status tp_session_step(tp_session *session, tp_error *err) {
    TP_NEED(session);
    int team = tp_blas_confine();
    tp_status status = tp_live_step(session->live, err);
    tp_blas_release(team);
    return status;
}

double tp_session_get(const tp_session *session, int32_t signal) {
    if (!session || signal < 0 || signal >= session->plan->n_signals) return NAN;
    double value = tp_live_view(session->live)->signals[signal];
    if (!isnan(value)) return value;
    int team = tp_blas_confine();
    value = tp_live_signal(session->live, signal);
    tp_blas_release(team);
    return value;
}

static const tp_live_state *state_of(const tp_session *session) {
    static const tp_live_state absent = {
        .time = NAN, .ended = true, .outcome = TP_ROW_NOT_RUN, .reason = "the session is NULL"};
    return session ? tp_live_view(session->live) : &absent;
}

double tp_session_time(const tp_session *session) { return state_of(session)->time; }
int tp_session_ended(const tp_session *session) { return state_of(session)->ended; }
tp_outcome tp_session_outcome(const tp_session *session) { return state_of(session)->outcome; }
const char *tp_session_reason(const tp_session *session) { return state_of(session)->reason; }
