/* Vectors and rigid motions of the plane, in plain numbers. A unit vector also stands for the turn to it from x. */
#pragma once

#include <math.h>

typedef struct tp_xy {
    double x, y;
} tp_xy;

typedef struct tp_xy_motion {
    tp_xy turn, shift;
} tp_xy_motion;

/* Unlike fmin and fmax, these are one instruction, and choose between zeros in the same way everywhere. */
static inline double tp_lower(double a, double b) { return a < b ? a : b; }
static inline double tp_higher(double a, double b) { return a > b ? a : b; }
static inline double tp_held_to(double x, double low, double high) { return tp_lower(tp_higher(x, low), high); }

static inline tp_xy tp_xy_plus(tp_xy a, double k, tp_xy b) { return (tp_xy){a.x + k * b.x, a.y + k * b.y}; }
static inline tp_xy tp_xy_minus(tp_xy a, tp_xy b) { return (tp_xy){a.x - b.x, a.y - b.y}; }
static inline tp_xy tp_xy_times(double k, tp_xy a) { return (tp_xy){k * a.x, k * a.y}; }
static inline tp_xy tp_xy_middle(tp_xy a, tp_xy b) { return tp_xy_times(0.5, tp_xy_plus(a, 1, b)); }
static inline double tp_xy_dot(tp_xy a, tp_xy b) { return a.x * b.x + a.y * b.y; }
static inline double tp_xy_cross(tp_xy a, tp_xy b) { return a.x * b.y - a.y * b.x; }
static inline double tp_xy_length(tp_xy a) { return sqrt(tp_xy_dot(a, a)); }
static inline double tp_xy_distance(tp_xy a, tp_xy b) { return tp_xy_length(tp_xy_minus(a, b)); }
static inline tp_xy tp_xy_unit(tp_xy a) { return tp_xy_times(1 / tp_xy_length(a), a); }
static inline tp_xy tp_xy_left(tp_xy a) { return (tp_xy){-a.y, a.x}; }
static inline tp_xy tp_xy_right(tp_xy a) { return (tp_xy){a.y, -a.x}; }

static inline tp_xy tp_xy_turned(tp_xy turn, tp_xy a) {
    return tp_xy_plus(tp_xy_times(turn.x, a), turn.y, tp_xy_left(a));
}
static inline tp_xy tp_xy_turned_back(tp_xy turn, tp_xy a) { return (tp_xy){tp_xy_dot(turn, a), tp_xy_cross(turn, a)}; }
static inline tp_xy tp_xy_moved(const tp_xy_motion *m, tp_xy p) {
    return tp_xy_plus(m->shift, 1, tp_xy_turned(m->turn, p));
}
static inline tp_xy tp_xy_moved_back(const tp_xy_motion *m, tp_xy p) {
    return tp_xy_turned_back(m->turn, tp_xy_minus(p, m->shift));
}

static inline double tp_xy_squared_from_segment(const tp_xy end[2], tp_xy p) {
    tp_xy along = tp_xy_minus(end[1], end[0]), from = tp_xy_minus(p, end[0]);
    double squared = tp_xy_dot(along, along), reach = tp_xy_dot(along, from);
    if (reach >= squared) from = tp_xy_minus(p, end[1]);
    if (reach <= 0 || reach >= squared) return tp_xy_dot(from, from);
    return tp_xy_cross(along, from) * tp_xy_cross(along, from) / squared;
}
