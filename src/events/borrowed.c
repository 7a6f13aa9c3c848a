#include "events/borrowed.h"

#include "penalty/writer.h"

static tp_writer writer_of(tp_equations of) {
    return (tp_writer){.build = of.ode->build, .ode = of.ode, .scene = of.scene, .response = of.response};
}

void tp_borrow_noise_bound(tp_equations of, const tp_signal *signal, tp_expr value) {
    tp_writer w = writer_of(of);
    tp_bound_noisy_signal(&w, signal, value);
}

tp_expr tp_borrow_drive_jumps(tp_equations of, tp_compiled *compiled, tp_expr stop) {
    tp_writer w = writer_of(of);
    return tp_watch_jumps(&w, compiled, stop);
}

void tp_borrow_short_slopes(tp_equations of) {
    tp_writer w = writer_of(of);
    tp_shorten_slopes(&w);
}
