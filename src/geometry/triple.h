/* Vectors and rigid motions in plain numbers, for what runs outside the expression graph. */
#pragma once

#include <math.h>

typedef struct tp_triple {
    double at[3];
} tp_triple;

/* x -> rows x + shift */
typedef struct tp_motion {
    tp_triple row[3], shift;
} tp_motion;

static inline tp_triple tp_plus(tp_triple a, double k, tp_triple b) {
    return (tp_triple){{a.at[0] + k * b.at[0], a.at[1] + k * b.at[1], a.at[2] + k * b.at[2]}};
}
static inline tp_triple tp_minus(tp_triple a, tp_triple b) { return tp_plus(a, -1, b); }
static inline tp_triple tp_times(double k, tp_triple a) { return (tp_triple){{k * a.at[0], k * a.at[1], k * a.at[2]}}; }
static inline double tp_inner(tp_triple a, tp_triple b) {
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}
static inline double tp_length(tp_triple a) { return sqrt(tp_inner(a, a)); }
static inline tp_triple tp_direction(tp_triple a) { return tp_times(1 / tp_length(a), a); }

static inline tp_triple tp_across(tp_triple a, tp_triple b) {
    return (tp_triple){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                        a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline tp_triple tp_turned(const tp_motion *m, tp_triple v) {
    return (tp_triple){{tp_inner(m->row[0], v), tp_inner(m->row[1], v), tp_inner(m->row[2], v)}};
}
/* By the inverse rotation. */
static inline tp_triple tp_unturned(const tp_motion *m, tp_triple v) {
    return tp_plus(tp_plus(tp_times(v.at[0], m->row[0]), v.at[1], m->row[1]), v.at[2], m->row[2]);
}
static inline tp_triple tp_moved(const tp_motion *m, tp_triple p) { return tp_plus(tp_turned(m, p), 1, m->shift); }

static inline tp_motion tp_reversed(const tp_motion *m) {
    tp_motion back = {0};
    for (int i = 0; i < 9; i++) back.row[i / 3].at[i % 3] = m->row[i % 3].at[i / 3];
    back.shift = tp_times(-1, tp_turned(&back, m->shift));
    return back;
}
