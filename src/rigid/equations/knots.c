/* A step is cut so that it passes over no whole piece of a table that the model reads, and so that it follows a steep
 * piece which the longest step would pass over. The argument is taken along its tangents, since it may wrap around. */
#include "expr/lookup.h"
#include "rigid/equations/writer.h"

/* The share of all that a table's values span by which it may change in one step, in such a piece. */
static const double MOST_CHANGE = 1.0 / 32;
/* A piece that lasts less than this share of the longest step is a jump. */
static const double FINEST = 0x1p-16;
/* A step is judged this share of itself inside its ends, so that one which runs from knot to knot stands. */
static const double INSIDE = 0x1p-16;

/* A mask. The step starts `back` of its length before the instant at which the argument is x. */
static tp_expr is_too_long(const tp_step_writer *writer, const tp_lookup *table, tp_expr x, tp_expr rate, double back) {
    tp_expr travel = tp_mul(writer->h, rate), longest = tp_scale(1 - INSIDE, tp_abs(tp_mul(writer->step, rate)));
    tp_expr pieces[2], too_long = tp_boolean(x->graph, false), one = tp_like(x, 1);
    for (int end = 0; end < 2; end++) {
        tp_expr piece = pieces[end] =
            tp_piece_of(table, tp_fma(tp_like(x, (end ? 1 - INSIDE : INSIDE) - back), travel, x));
        tp_expr change = tp_mul(tp_abs(travel), tp_part_of(table, TP_KNOT_STEEPNESS, piece));
        tp_expr is_narrow = tp_gt(tp_mul(longest, tp_part_of(table, TP_KNOT_PER_WIDTH, piece)), one);
        too_long = tp_or(too_long, tp_and(is_narrow, tp_gt(change, tp_like(x, tp_refined(writer, MOST_CHANGE, 1)))));
    }
    return tp_or(too_long, tp_gt(tp_abs(tp_sub(pieces[1], pieces[0])), one));
}

typedef struct watch {
    tp_step_writer *writer;
    tp_map *by_states; /* NULL, or d/dt through the study's own states alone, at their mean rates in the step */
} watch;

static void watch_piece(void *context, tp_expr node) {
    const watch *w = context;
    tp_step_writer *writer = w->writer;
    if (node->op != TP_OP_PIECE || node->variation != TP_PER_STEP) return;
    const tp_lookup *table = tp_table_of(node);
    tp_expr x = node->arg[0], rate = tp_map_get(writer->coasting_rate, x);
    if (w->by_states) rate = tp_add(rate, tp_map_get(w->by_states, x));
    if (tp_is_value(rate, 0)) return;
    tp_expr too_long = is_too_long(writer, table, x, rate, writer->moreau ? 0.5 : 0);
    if (x != writer->build->time)
        too_long = tp_or(
            too_long, is_too_long(writer, table, tp_map_get(writer->coasted, x), tp_map_get(writer->coasted, rate), 1));
    tp_raise(writer, TP_TOO_FAST, tp_and(too_long, tp_gt(writer->h, tp_scale(FINEST, writer->step))));
}

void tp_raise_passed_knots(tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    const tp_own_states *states = writer->stepper->own_states;
    if (!writer->build->plan->n_tables) return;
    watch w = {writer, states ? tp_derivative(writer->build->graph) : NULL};
    const tp_expr *rates = states ? tp_mean_own_rates(states, writer->h) : NULL;
    for (int i = 0; rates && i < states->count; i++) tp_map_set(w.by_states, scene->own_state[i], rates[i]);
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        const tp_vec read[] = {body->force, body->torque, body->pose.shift, body->angular};
        for (int i = 0; i < TP_COUNT(read); i++) tp_visit(read[i].at, 3, watch_piece, &w);
    }
    for (int i = 0; i < scene->n_joint_rows; i++) tp_visit(&scene->joint_rows[i].violation, 1, watch_piece, &w);
    if (states) tp_visit(states->rates, states->count, watch_piece, &w);
}
