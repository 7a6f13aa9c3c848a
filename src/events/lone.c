/* The forces of a point that has its bodies to itself, in the lanes. These are the equations of laws/forces.c, with
 * W = G G' of one point: stuck, W f = -bias; sliding along d, f = N (1, -mu d) with no normal acceleration. */
#include "events/laws/forces.h"
#include "events/writer.h"

#include <math.h>

/* Newton's steps on the direction of a slip that has a lag. What they leave counts as the step's error. */
enum { TURNS = 3 };

typedef struct lone {
    const tp_rigid_writer *w;
    const tp_rigid_rows *rows;
    const tp_point_slots *slots;
    const tp_expr *seated; /* its results where it is not lone; NULL for those that stay as they are */
    tp_expr friction, zero;
    tp_mat weights;    /* W, with 1 on the diagonal of rows that it lacks */
    tp_vec bias, slip; /* the second's normal part is 0 */
} lone;

static lone lone_of(const tp_rigid_writer *w, int index) {
    const tp_rigid_rows *rows = &w->rows[index];
    tp_graph *graph = w->build->graph;
    lone l = {w,
              rows,
              &w->out->points[index],
              NULL,
              w->scene->model.contacts[w->scene->points[index].contact].friction.coulomb,
              tp_constant(graph, 0),
              tp_mat_identity(graph),
              tp_vec_zero(graph),
              tp_vec_zero(graph)};
    for (int j = 0; j < rows->count && j < 3; j++) {
        l.bias.at[j] = rows->bias[j];
        if (j) l.slip.at[j] = rows->rate[j];
        for (int k = 0; k <= j; k++) {
            tp_expr sum = l.zero;
            for (int i = 0; i < rows->scaled[j].width; i++)
                sum = tp_fma(rows->scaled[j].g[i], rows->scaled[k].g[i], sum);
            l.weights.row[j].at[k] = l.weights.row[k].at[j] = sum;
        }
    }
    return l;
}

/* -W^-1 v */
static tp_vec cancel(const lone *l, tp_vec v) {
    const tp_vec *row = l->weights.row;
    tp_mat cofactors = {{tp_cross(row[1], row[2]), tp_cross(row[2], row[0]), tp_cross(row[0], row[1])}};
    return tp_vec_scale(tp_neg(tp_inverse(tp_dot(row[0], cofactors.row[0]))), tp_mat_vec(cofactors, v));
}

static tp_expr before(const lone *l, int number) { return tp_in_slot(l->w, l->slots->slip_before + number); }

static tp_vec sideways_of(tp_vec heading) { return tp_vec_of(heading.at[0], tp_neg(heading.at[2]), heading.at[1]); }

typedef struct sliding {
    tp_vec force, acceleration, response; /* the last is the acceleration that a unit of normal force gives */
} sliding;

static sliding slide_along(const lone *l, tp_vec heading) {
    tp_vec way = tp_vec_scale(tp_neg(l->friction), heading);
    way.at[0] = tp_like(l->zero, 1);
    tp_vec response = tp_mat_vec(l->weights, way);
    tp_expr load = tp_neg(tp_div(l->bias.at[0], response.at[0]));
    return (sliding){tp_vec_scale(load, way), tp_vec_fma(load, response, l->bias), response};
}

/* Turns the heading towards slip + lag acceleration, and gives the angle. */
static tp_expr turn(const lone *l, tp_vec slip, tp_expr lag, tp_vec *heading) {
    sliding s = slide_along(l, *heading);
    tp_vec sideways = sideways_of(*heading), lead = tp_vec_fma(lag, s.acceleration, slip);
    tp_vec pushed = tp_mat_vec(l->weights, sideways);
    tp_expr coupled = tp_div(tp_mul(pushed.at[0], tp_dot(sideways, s.response)), s.response.at[0]);
    tp_expr stiffness = tp_mul(tp_mul(l->friction, s.force.at[0]), tp_sub(tp_dot(sideways, pushed), coupled));
    tp_expr slope = tp_fma(lag, stiffness, tp_dot(*heading, lead));
    tp_expr angle = tp_div(tp_dot(sideways, lead), tp_max(slope, tp_scale(0.25, l->w->out->still.value)));
    *heading = tp_unit(tp_vec_fma(angle, sideways, *heading));
    return angle;
}

/* Gives the heading in space, and the error that its lag brings. */
static tp_vec find_heading(const lone *l, tp_vec given, tp_expr *error) {
    tp_expr step = l->w->ode->out->step.value, forward = tp_dot(l->slip, given);
    tp_expr mirror = tp_fms(tp_like(step, 2), tp_min(forward, l->zero), l->w->out->still.value);
    tp_vec slip = tp_vec_fma(mirror, given, l->slip);
    tp_expr lag = tp_min(tp_sub(tp_scale(1 / TP_STABLE_STEP, step), before(l, TP_SETTLING)),
                         tp_scale(0.5, tp_sub(before(l, TP_STOPPING), step)));
    tp_vec heading = tp_unit(tp_vec_fma(tp_mul(lag, tp_max(before(l, TP_ALONG), l->zero)), given, slip));
    tp_expr angle = l->zero,
            lags = tp_and(l->slots->lone.value, tp_and(tp_not(l->slots->sticks.value), tp_gt(lag, l->zero)));
    for (int i = 0; i < TURNS; i++) angle = turn(l, slip, lag, &heading);
    tp_expr braking = tp_mul(tp_mul(l->friction, before(l, TP_SLIP_LOAD)), l->rows->weight);
    tp_expr unsettled = tp_mul(tp_square(angle), tp_abs(tp_mul(step, braking)));
    *error = tp_when(lags, tp_add(tp_abs(tp_dot(sideways_of(heading), l->slip)), unsettled), l->zero);
    return tp_vec_when(lags, heading, tp_unit(slip));
}

static void set(const lone *l, int slot, tp_expr if_stuck, tp_expr if_sliding) {
    const tp_point_slots *slots = l->slots;
    tp_expr old = tp_in_slot(l->w, slot), value = if_sliding;
    if (l->rows->count > 1)
        value = tp_when(tp_not(slots->sticks.value), if_sliding,
                        if_stuck ? tp_when(slots->sticks.value, if_stuck, old) : old);
    int result = slot - slots->results;
    if (result >= 0 && result < TP_RESULTS && l->seated[result]) old = l->seated[result];
    tp_assign(l->w->out->lone, slot, tp_when(slots->lone.value, value, old));
}

static void hand_on_slip(const lone *l, tp_vec heading, const sliding *s) {
    const tp_rigid_system *out = l->w->out;
    tp_expr along = tp_dot(heading, s->acceleration), load = s->force.at[0];
    tp_expr speed = tp_add(tp_max(tp_dot(heading, l->slip), l->zero), out->still.value);
    tp_expr weight = tp_max(l->weights.row[1].at[1], l->weights.row[2].at[2]);
    tp_expr braking = tp_fma(tp_mul(l->friction, tp_abs(load)), weight, tp_in_slot(l->w, out->slack));
    const tp_expr numbers[TP_SLIP_NUMBERS] = {
        heading.at[1],
        heading.at[2],
        [TP_ALONG] = along,
        [TP_SETTLING] = tp_div(speed, braking),
        [TP_STOPPING] = tp_select(tp_negative(along), tp_div(speed, tp_neg(along)), tp_like(speed, INFINITY)),
        [TP_SLIP_LOAD] = load,
        [TP_STOP_SPEED] = tp_select(tp_gt(speed, tp_scale(1 + TP_UNDER_WAY, out->still.value)),
                                    tp_like(speed, TP_BEFORE_STOP), before(l, TP_STOP_SPEED))};
    for (int k = 0; k < TP_SLIP_NUMBERS; k++) set(l, l->slots->slip + k, NULL, numbers[k]);
}

static void write_point(const lone *l) {
    const tp_point_slots *slots = l->slots;
    int count = l->rows->count;
    tp_vec given = tp_vec_of(l->zero, count > 1 ? before(l, 0) : l->zero, count > 2 ? before(l, 1) : l->zero);
    tp_expr error = NULL, one = tp_like(l->zero, 1), per_margin = tp_inverse(slots->margin.value);
    tp_vec heading = count == 3 ? find_heading(l, given, &error) : given, stuck = cancel(l, l->bias);
    sliding s = slide_along(l, heading);
    for (int k = 0; k < count && k < 3; k++) set(l, slots->results + k, stuck.at[k], s.force.at[k]);
    set(l, slots->results + TP_LOAD_LEVEL, tp_fma(stuck.at[0], per_margin, one),
        tp_fma(s.force.at[0], per_margin, one));
    if (count == 1) return;
    tp_expr room = tp_sub(tp_mul(l->friction, stuck.at[0]), tp_norm(tp_vec_of(l->zero, stuck.at[1], stuck.at[2])));
    tp_expr forward = tp_div(tp_dot(l->slip, given), l->w->out->still.value);
    tp_expr stop = tp_in_slot(l->w, l->slots->stop);
    set(l, slots->results + TP_GRIP_LEVEL, tp_fma(room, per_margin, one), tp_sub(forward, stop));
    if (count == 2) return;
    set(l, slots->lag_error, NULL, error);
    hand_on_slip(l, heading, &s);
}

tp_vec tp_slide_lone_point(const tp_rigid_writer *w, int point, tp_mat weights, tp_vec bias) {
    lone l = lone_of(w, point);
    l.weights = weights;
    l.bias = bias;
    l.seated = (tp_expr[TP_RESULTS]){0};
    tp_expr error = NULL;
    tp_vec heading = find_heading(&l, tp_vec_of(l.zero, before(&l, 0), before(&l, 1)), &error);
    sliding s = slide_along(&l, heading);
    set(&l, l.slots->lag_error, NULL, error);
    hand_on_slip(&l, heading, &s);
    return s.force;
}

void tp_write_lone_forces(tp_rigid_writer *w) {
    w->out->lone = tp_program_begin(w->build->compiler);
    tp_expr(*seated)[TP_RESULTS] = tp_arena_take(w->build->arena, (size_t)w->scene->n_points, sizeof *seated);
    if (!seated) return;
    for (int b = 0; b < w->scene->model.n_bodies; b++) tp_write_seated_forces(w, b, seated);
    for (int i = 0; i < w->scene->n_points; i++) {
        if (!w->out->points[i].may_be_lone) continue;
        lone l = lone_of(w, i);
        l.seated = seated[i];
        write_point(&l);
    }
}

static void add_correction(const lone *l, tp_vec excess, tp_expr *x) {
    const tp_rigid_rows *rows = l->rows;
    tp_vec loads = tp_vec_of(tp_neg(tp_div(excess.at[0], l->weights.row[0].at[0])), l->zero, l->zero);
    if (rows->count > 1)
        loads = tp_vec_when(tp_and(l->slots->lone.value, l->slots->sticks.value), cancel(l, excess), loads);
    for (int j = 0; j < rows->scaled[0].width; j++) {
        tp_expr *total = &x[rows->scaled[0].velocity[j]], sum = *total;
        for (int k = 0; k < rows->count && k < 3; k++) sum = tp_fma(loads.at[k], rows->scaled[k].g[j], sum);
        *total = tp_when(l->slots->lone.value, sum, *total);
    }
}

void tp_correct_lone_points(tp_rigid_writer *w, tp_expr *shift, tp_expr *boost) {
    for (int i = 0; i < w->scene->n_points; i++) {
        if (!w->out->points[i].may_be_lone) continue;
        lone l = lone_of(w, i);
        add_correction(&l, tp_vec_of(tp_gap_to_cancel(w, i), l.zero, l.zero), shift);
        add_correction(&l, tp_vec_of(l.rows->rate[0], l.slip.at[1], l.slip.at[2]), boost);
    }
}
