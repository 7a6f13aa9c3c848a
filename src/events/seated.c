/* The forces on a planar body that is seated on several points of fixed or driven ones, in the lanes. These are the
 * equations of laws/forces.c, for three velocities of which the held rows span two or all. A projector P onto the
 * motion that they leave free takes the place of the turned axes. */
#include "events/laws/forces.h"
#include "events/writer.h"

/* A point, as `measure` and the last event have left it. */
typedef struct seat {
    const tp_point_slots *slots;
    tp_vec g[2];
    tp_expr friction, heading, sticks; /* the last is a mask, which does not hold on the verge */
} seat;

typedef struct sums {
    tp_mat normal, stiffness; /* of the held rows over their weights; and of the springs, with sliding friction */
    tp_vec bias, prestress;
    tp_expr weight, rank, any;
} sums;

typedef struct solution {
    tp_vec displacement, acceleration;
    tp_expr load;
} solution;

static tp_expr is_in_mode(const tp_rigid_writer *w, const tp_point_slots *slots, tp_point_mode mode) {
    return tp_eq(tp_in_slot(w, slots->mode), tp_number_in(w->ode, mode));
}

static seat seat_of(const tp_rigid_writer *w, int index) {
    const tp_point_slots *slots = &w->out->points[index];
    tp_vec none = tp_vec_zero(w->build->graph);
    seat s = {slots,
              {none, none},
              w->scene->model.contacts[w->scene->points[index].contact].friction.coulomb,
              tp_in_slot(w, slots->slip_before),
              is_in_mode(w, slots, TP_POINT_STICKS)};
    for (int i = 0; i < 3 * slots->rows.rows && i < 6; i++) s.g[i / 3].at[i % 3] = tp_in_slot(w, slots->rows.g + i);
    return s;
}

/* m += a b', and v += a c, where a mask holds. */
static void add_outer(tp_expr mask, tp_mat *m, tp_vec *v, tp_vec a, tp_vec b, tp_expr c) {
    for (int i = 0; i < 3; i++) m->row[i] = tp_vec_when(mask, tp_vec_fma(a.at[i], b, m->row[i]), m->row[i]);
    *v = tp_vec_when(mask, tp_vec_fma(c, a, *v), *v);
}

static void add_seat(const tp_rigid_writer *w, const seat *s, sums *all) {
    const tp_point_slots *slots = s->slots;
    tp_expr weight = tp_in_slot(w, slots->rows.weight), is_seated = slots->seated.value;
    tp_expr bears = tp_and(is_seated, slots->bears.value), drag = tp_mul(s->friction, s->heading);
    for (int k = 0; k < slots->rows.rows && k < 2; k++) {
        tp_vec way = k ? s->g[1] : tp_vec_fma(tp_select(s->sticks, tp_like(drag, 0), tp_neg(drag)), s->g[1], s->g[0]);
        add_outer(k ? tp_and(bears, slots->sticks.value) : bears, &all->normal, &all->bias,
                  tp_vec_scale(tp_inverse(weight), s->g[k]), s->g[k], tp_in_slot(w, slots->rows.bias + k));
        add_outer(k ? tp_and(bears, s->sticks) : bears, &all->stiffness, &all->prestress, way, s->g[k],
                  tp_in_slot(w, slots->prestress + k));
    }
    all->weight = tp_when(is_seated, weight, all->weight);
    all->rank = tp_when(is_seated, tp_add(all->rank, tp_in_slot(w, slots->rows.rank)), all->rank);
    all->any = tp_or(all->any, is_seated);
}

static tp_mat cofactors_of(tp_mat m) {
    return (tp_mat){{tp_cross(m.row[1], m.row[2]), tp_cross(m.row[2], m.row[0]), tp_cross(m.row[0], m.row[1])}};
}

/* (m + scale P)^-1 v */
static tp_vec solve(tp_mat m, tp_expr scale, tp_mat projector, tp_vec v) {
    for (int i = 0; i < 3; i++) m.row[i] = tp_vec_fma(scale, projector.row[i], m.row[i]);
    tp_mat c = cofactors_of(m);
    tp_vec sum = tp_vec_fma(v.at[2], c.row[2], tp_vec_fma(v.at[1], c.row[1], tp_vec_scale(v.at[0], c.row[0])));
    return tp_vec_scale(tp_inverse(tp_dot(m.row[0], c.row[0])), sum);
}

/* The cofactors of a symmetric matrix of rank 2 are in proportion to P. */
static solution solve_body(const sums *all) {
    tp_mat projector = cofactors_of(all->normal);
    tp_expr trace = tp_add(tp_add(projector.row[0].at[0], projector.row[1].at[1]), projector.row[2].at[2]);
    tp_expr zero = tp_like(trace, 0), scale = tp_select(tp_lt(all->rank, tp_like(zero, 3)), tp_inverse(trace), zero);
    tp_vec held = tp_vec_neg(solve(all->normal, scale, projector, all->bias)), none = tp_vec_zero(zero->graph);
    scale = tp_mul(scale, all->weight);
    tp_vec rest = solve(all->stiffness, scale, projector, tp_vec_sub(all->prestress, held));
    return (solution){tp_vec_when(all->any, rest, none),
                      tp_vec_when(all->any, tp_vec_fma(scale, tp_mat_vec(projector, rest), held), none), zero};
}

static tp_expr spring_of(const tp_rigid_writer *w, const seat *s, const solution *found, int k) {
    return tp_sub(tp_in_slot(w, s->slots->prestress + k), tp_dot(s->g[k], found->displacement));
}

/* As tp_find_levels has it, less 1. */
static tp_expr grip_of(const tp_rigid_writer *w, const seat *s, const solution *found, tp_expr limit) {
    const tp_point_slots *slots = s->slots;
    tp_expr spring = spring_of(w, s, found, 1), margin = slots->margin.value;
    tp_expr along = tp_neg(tp_mul(s->heading, spring)), load = tp_add(found->load, margin);
    tp_expr share = tp_div(load, tp_add(load, tp_abs(along)));
    tp_expr verging = tp_mul(tp_mul(tp_sub(along, limit), share),
                             tp_offset(tp_square(share), -1.0 / (TP_LONGEST_SPRING * TP_LONGEST_SPRING)));
    tp_expr held = tp_div(tp_select(s->sticks, tp_sub(limit, tp_abs(spring)), verging), margin);
    tp_expr forward = tp_div(tp_mul(s->heading, tp_in_slot(w, slots->rows.rate + 1)), w->out->still.value);
    return tp_select(slots->sticks.value, held, tp_offset(tp_sub(forward, tp_in_slot(w, slots->stop)), -1));
}

static void find_results(const tp_rigid_writer *w, const seat *s, const solution *found, tp_expr *results) {
    const tp_point_slots *slots = s->slots;
    tp_expr spring = spring_of(w, s, found, 0), zero = tp_like(spring, 0), bears = slots->bears.value;
    tp_expr opening = tp_add(tp_in_slot(w, slots->rows.bias), tp_dot(s->g[0], found->acceleration));
    tp_expr own[TP_RESULTS] = {tp_select(bears, spring, zero)}, limit = tp_mul(s->friction, own[0]);
    own[TP_LOAD_LEVEL] =
        tp_offset(tp_select(is_in_mode(w, slots, TP_POINT_GRAZES), tp_div(opening, tp_in_slot(w, w->out->slack)),
                            tp_div(tp_select(bears, spring, tp_neg(spring)), slots->margin.value)),
                  1);
    if (slots->rows.rows > 1) {
        own[1] = tp_select(s->sticks, spring_of(w, s, found, 1), tp_neg(tp_mul(limit, s->heading)));
        own[TP_GRIP_LEVEL] = tp_offset(tp_select(bears, grip_of(w, s, found, limit), zero), 1);
    }
    for (int k = 0; k < TP_RESULTS; k++)
        if (own[k]) results[k] = tp_when(slots->seated.value, own[k], tp_in_slot(w, slots->results + k));
}

static bool is_seat_of(const tp_rigid_writer *w, int index, int body) {
    return w->out->points[index].may_be_seated && w->out->points[index].body == body;
}

void tp_write_seated_forces(const tp_rigid_writer *w, int body, tp_expr (*results)[TP_RESULTS]) {
    tp_vec none = tp_vec_zero(w->build->graph);
    tp_expr zero = none.at[0];
    sums all = {{{none, none, none}}, {{none, none, none}}, none, none, zero, zero, tp_boolean(zero->graph, false)};
    for (int i = 0; i < w->scene->n_points; i++) {
        if (!is_seat_of(w, i, body)) continue;
        seat s = seat_of(w, i);
        add_seat(w, &s, &all);
    }
    if (tp_is_never(all.any)) return;
    solution found = solve_body(&all);
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < w->scene->n_points; i++) {
            if (!is_seat_of(w, i, body)) continue;
            seat s = seat_of(w, i);
            if (pass)
                find_results(w, &s, &found, results[i]);
            else
                found.load = tp_when(tp_and(s.slots->seated.value, s.slots->bears.value),
                                     tp_add(found.load, tp_abs(spring_of(w, &s, &found, 0))), found.load);
        }
}
