/* A step is cut so that it passes over no whole piece of a table that the model or an output reads, and so that it
 * follows a steep piece which the longest step would pass over. The argument is taken along its tangents, since it may
 * wrap around. */
#include "expr/lookup.h"
#include "rigid/equations/writer.h"

#include <math.h>

/* The share of all that a table's values span by which it may change in one step, in such a piece. */
static const double MOST_CHANGE = 1.0 / 32;
/* A piece that lasts less than this share of the longest step is a jump, unless it has a neighbour like it. */
static const double FINEST = 0x1p-16;
/* A step is judged this share of itself inside its ends, so that one which runs from knot to knot stands. */
static const double INSIDE = 0x1p-16;

/* A mask: two pieces in a row, about `first`, each last for only a few such steps. They may be a pulse. */
static tp_expr is_in_cluster(const tp_lookup *table, tp_expr first, tp_expr travel) {
    tp_expr any = tp_boolean(first->graph, false), was_narrow = any;
    for (int k = -1; k <= 2; k++) {
        tp_expr piece = tp_offset(first, k),
                share = tp_mul(tp_abs(travel), tp_part_of(table, TP_KNOT_PER_WIDTH, piece));
        tp_expr exists = tp_and(tp_ge(piece, tp_like(first, 0)), tp_lt(piece, tp_like(first, table->count - 1)));
        tp_expr is_narrow = tp_and(exists, tp_gt(share, tp_like(first, MOST_CHANGE)));
        any = tp_or(any, tp_and(was_narrow, is_narrow));
        was_narrow = is_narrow;
    }
    return any;
}

/* A mask. The step starts `back` of its length before the instant at which the argument is x. All that lies before the
 * table is the piece -1, as what lies after it is the last. */
static tp_expr is_too_long(const tp_step_writer *writer, const tp_lookup *table, tp_expr x, tp_expr rate, double back) {
    tp_expr travel = tp_mul(writer->h, rate), longest = tp_scale(1 - INSIDE, tp_abs(tp_mul(writer->step, rate)));
    double period = table->outside == TP_OUTSIDE_REPEAT ? table->high - table->low : INFINITY;
    tp_expr pieces[2], too_long = tp_gt(tp_abs(travel), tp_like(x, period)), one = tp_like(x, 1);
    for (int end = 0; end < 2; end++) {
        tp_expr at = tp_fma(tp_like(x, (end ? 1 - INSIDE : INSIDE) - back), travel, x), piece = tp_piece_of(table, at);
        tp_expr is_before = tp_lt(at, tp_like(x, table->low)), is_after = tp_gt(at, tp_like(x, table->high));
        tp_expr change = tp_mul(tp_abs(travel), tp_part_of(table, TP_KNOT_STEEPNESS, piece));
        tp_expr is_narrow = tp_gt(tp_mul(longest, tp_part_of(table, TP_KNOT_PER_WIDTH, piece)), one);
        tp_expr is_steep = tp_and(is_narrow, tp_gt(change, tp_like(x, tp_refined(writer, MOST_CHANGE, 1))));
        too_long = tp_or(too_long, tp_and(is_steep, tp_not(tp_or(is_before, is_after))));
        pieces[end] = tp_select(is_before, tp_neg(one), piece);
    }
    too_long = tp_or(too_long, tp_gt(tp_abs(tp_sub(pieces[1], pieces[0])), one));
    tp_expr is_finest = tp_and(too_long, tp_le(writer->h, tp_scale(FINEST, writer->step)));
    return tp_when(is_finest, is_in_cluster(table, tp_min(pieces[0], pieces[1]), travel), too_long);
}

/* The argument before it is held at the table's ends, where it would have no rate. */
static tp_expr unheld(const tp_lookup *table, tp_expr x) {
    for (int end = 1; end >= 0; end--) {
        if (x->op != (end ? TP_OP_MIN : TP_OP_MAX)) continue;
        double at = end ? table->high : table->low;
        x = tp_is_value(x->arg[0], at) ? x->arg[1] : tp_is_value(x->arg[1], at) ? x->arg[0] : x;
    }
    return x;
}

typedef struct watch {
    tp_step_writer *writer;
    tp_map *gaining; /* d/dt through the velocities and the study's own states alone, at their mean rates in the step */
    tp_map *observer; /* NULL, or what takes an output's expression to the scene's */
    tp_expr is_read;  /* a mask: the step lies in that output's window */
} watch;

static int velocity_of(const tp_scene *scene, tp_expr node) {
    int j = node->op == TP_OP_INPUT ? node->input.index - scene->state_slot - scene->n_positions : -1;
    return j >= 0 && j < scene->n_velocities ? j : -1;
}

/* Contacts and springs are taken to add what they did in the last step. */
static void foresee_velocity(void *context, tp_expr node) {
    const watch *w = context;
    tp_step_writer *writer = w->writer;
    const tp_scene *scene = writer->scene;
    int j = velocity_of(scene, node);
    if (j < 0 || writer->gains[j]) return;
    for (int d = 0; d < TP_DIRECTIONS * scene->model.n_bodies; d++) {
        int body = d / TP_DIRECTIONS, k = d % TP_DIRECTIONS;
        if (scene->bodies[body].velocity[k] != j) continue;
        tp_expr predicted = (k < 3 ? writer->predicted[body].linear : writer->predicted[body].angular).at[k % 3];
        writer->gains[j] = tp_div(tp_sub(predicted, node), writer->h);
    }
    if (writer->last_gains < 0) {
        writer->last_gains = tp_reserve_zeros(writer, scene->n_velocities);
        tp_list_slots(writer, &writer->stepper->response, writer->last_gains, scene->n_velocities);
    }
    tp_expr added = tp_sub(tp_read(writer, writer->stepper->response.at[j]), tp_read(writer, writer->last_gains + j));
    tp_map_set(w->gaining, node, tp_add(writer->gains[j], added));
}

static void watch_piece(void *context, tp_expr node) {
    const watch *w = context;
    tp_step_writer *writer = w->writer;
    if (node->op != TP_OP_PIECE || node->variation != TP_PER_STEP) return;
    const tp_lookup *table = tp_table_of(node);
    tp_expr x = unheld(table, node->arg[0]);
    if (w->observer) x = tp_map_get(w->observer, x);
    tp_visit(&x, 1, foresee_velocity, context);
    tp_expr gain = tp_map_get(w->gaining, x), rate = tp_add(tp_map_get(writer->coasting_rate, x), gain);
    if (tp_is_value(rate, 0)) return;
    tp_expr too_long = is_too_long(writer, table, x, rate, writer->moreau ? 0.5 : 0);
    if (x != writer->build->time) {
        tp_expr end = tp_fma(writer->h, gain, tp_map_get(writer->coasted, x));
        too_long = tp_or(too_long, is_too_long(writer, table, end, tp_map_get(writer->coasted, rate), 1));
    }
    tp_raise(writer, TP_TOO_FAST, tp_and(w->is_read, too_long));
}

/* A force has one value for a whole step, and passes through none. */
static tp_expr leave_out(void *context, const tp_signal *signal) {
    bool moves = signal->owner == TP_OF_MODEL || signal->quantity <= TP_SIGNAL_ANGULAR_MOMENTUM;
    return moves ? NULL : tp_constant(context, NAN);
}

static void watch_outputs(watch *w) {
    const tp_step_writer *writer = w->writer;
    const tp_build *build = writer->build;
    const tp_response kinematic = {.own_signal = leave_out, .context = build->graph};
    w->observer = tp_scene_observer(writer->scene, &kinematic, NULL);
    if (!w->observer) return;
    tp_visit(&build->plan->analysis.stop, 1, watch_piece, w);
    tp_expr start = tp_mul(tp_read(writer, writer->stepper->elapsed), writer->step);
    for (const tp_output *o = build->plan->outputs; o < build->plan->outputs + build->plan->n_outputs; o++) {
        if (o->reducer == TP_REDUCE_NONE || o->reducer == TP_REDUCE_INITIAL || o->reducer == TP_REDUCE_FINAL) continue;
        w->is_read = tp_boolean(build->graph, true);
        if (o->from) w->is_read = tp_gt(tp_add(start, writer->h), tp_map_get(build->per_row, o->from));
        if (o->to) w->is_read = tp_and(w->is_read, tp_lt(start, tp_map_get(build->per_row, o->to)));
        tp_visit(o->reducer == TP_REDUCE_EVENT ? &o->when : &o->value, 1, watch_piece, w);
    }
}

void tp_raise_passed_knots(tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    const tp_own_states *states = writer->stepper->own_states;
    if (!writer->build->plan->n_tables) return;
    writer->gains = TP_TAKE(writer->build->arena, tp_expr, scene->n_velocities);
    writer->last_gains = -1;
    if (!writer->gains) return;
    watch w = {writer, tp_derivative(writer->build->graph), NULL, tp_boolean(writer->build->graph, true)};
    const tp_expr *rates = states ? tp_mean_own_rates(states, writer->h) : NULL;
    for (int i = 0; rates && i < states->count; i++) tp_map_set(w.gaining, scene->own_state[i], rates[i]);
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        const tp_vec read[] = {body->force, body->torque, body->pose.shift, body->angular};
        for (int i = 0; i < TP_COUNT(read); i++) tp_visit(read[i].at, 3, watch_piece, &w);
    }
    for (int i = 0; i < scene->n_joint_rows; i++) tp_visit(&scene->joint_rows[i].violation, 1, watch_piece, &w);
    if (states) tp_visit(states->rates, states->count, watch_piece, &w);
    watch_outputs(&w);
}

void tp_remember_gains(const tp_step_writer *writer, tp_program *advance) {
    for (int j = 0; writer->gains && j < writer->scene->n_velocities; j++)
        if (writer->gains[j]) tp_assign(advance, writer->last_gains + j, writer->gains[j]);
}
