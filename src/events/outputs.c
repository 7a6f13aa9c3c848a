/* The signals of rigid contact, and what an impact does to the outputs that read forces.
 *
 * An impact is the limit of the force p R over the time 1 / R. An expression is worked out at a huge R: what grows in
 * proportion has an integral, and what grows at all has no greatest value. Where the forces change their ratios,
 * as friction does when a slip reverses, the same is done for each piece of the impact's path. */
#include "events/writer.h"
#include "mechanics/details.h"
#include "rigid/impulsive.h"

#include <math.h>

static const double RATE = 0x1p100, GROWN = 0x1p30; /* R [1/s]; and what no finite force reaches, nor an impulse */
/* Values before and after the velocities change are one if they agree to this share. */
static const double SAME = 1e-6;

/* A slip passes 0 just before it sticks, and must not seem to stop and start again [m/s]. */
static const double LEAST_SLIP = 1e-100;

static tp_expr plain_signal(tp_rigid_writer *w, const tp_signal *signal) {
    tp_response plain = w->response;
    plain.own_signal = NULL;
    return tp_scene_signal(w->scene, &plain, signal);
}

/* A mask: a contact is under load, or at the instant of an impact. Its gap is then 0, and a joint at its limit. */
static tp_expr touches_now(const tp_rigid_writer *w, int contact) {
    const int *first = &w->scene->details->first_point[contact];
    if (w->out->is_instant) return tp_boolean(w->build->graph, false);
    tp_expr touches = tp_eq(w->ode->out->end.value, w->out->contacts[contact].struck_at.value);
    for (int i = first[0]; i < first[1]; i++) touches = tp_or(touches, w->out->points[i].bears.value);
    return touches;
}

/* That of the fastest point under load, if there is one. */
static tp_expr slip_of(tp_rigid_writer *w, const tp_signal *signal) {
    const int *first = &w->scene->details->first_point[signal->item];
    tp_expr fastest = tp_number_in(w->ode, 0), loaded = tp_boolean(w->build->graph, false);
    for (int i = first[0]; i < first[1]; i++) {
        const tp_point_slots *point = &w->out->points[i];
        tp_expr with = tp_max(tp_point_slip(w->scene, &w->scene->points[i]), fastest);
        if (point->rows.rows > 1) {
            tp_expr rubs = tp_truth(tp_in_slot(w, w->out->contacts[signal->item].friction));
            with = tp_max(tp_select(rubs, tp_like(with, LEAST_SLIP), tp_like(with, 0)), with);
        }
        fastest = tp_of_point(w, i, point->bears, tp_select(point->sticks.value, fastest, with), fastest);
        loaded = tp_or(loaded, point->bears.value);
    }
    return tp_select(loaded, fastest, plain_signal(w, signal));
}

tp_expr tp_rigid_signal(void *writer, const tp_signal *signal) {
    tp_rigid_writer *w = writer;
    int stops = tp_stops_of(w->scene, signal);
    if (stops >= 0) return tp_at_stop(w->scene, signal, touches_now(w, stops));
    switch (signal->quantity) {
    case TP_SIGNAL_GAP:
    case TP_SIGNAL_DEPTH:
        return tp_select(touches_now(w, signal->item), tp_number_in(w->ode, 0), plain_signal(w, signal));
    case TP_SIGNAL_SLIP: return slip_of(w, signal);
    case TP_SIGNAL_IMPULSE: return w->out->contacts[signal->item].impulse.value;
    case TP_SIGNAL_IMPACTS: return w->out->contacts[signal->item].impacts.value;
    case TP_SIGNAL_JAMMED: return tp_max(tp_number(w->jams), w->out->jammed.value);
    case TP_SIGNAL_STEPPED: return w->out->stepped.value;
    default: return NULL;
    }
}

/* Gives a point slots for its impulses, which `program` clears, and maps its forces to what they are under those. */
static int add_impulses(const tp_rigid_writer *w, const tp_point_slots *point, tp_map *within, tp_program *program) {
    int first = tp_reserve(w->build->compiler, point->rows.rows);
    tp_expr zero = tp_number_in(w->ode, 0), is_struck = tp_ne(tp_in_slot(w, first), zero);
    tp_map_set(within, point->bears.value, tp_or(is_struck, point->bears.value));
    if (w->scene->points[point - w->out->points].is_brake) /* an impact may move its joint */
        tp_map_set(within, point->sticks.value, tp_boolean(zero->graph, false));
    for (int k = 0; k < point->rows.rows; k++) {
        tp_expr force = tp_in_slot(w, point->results + k);
        tp_map_set(within, force, tp_select(is_struck, tp_scale(RATE, tp_in_slot(w, first + k)), force));
        tp_assign(program, first + k, zero);
    }
    return first;
}

/* Takes expressions to their values within the impact. Points that take no part in it keep their forces. */
static tp_map *within_impact(tp_rigid_writer *w) {
    tp_rigid_system *out = w->out;
    if (w->within) return w->within;
    w->within = tp_substitution(w->build->graph, NULL, NULL);
    for (int k = 0; k < 2; k++) out->strike[k] = tp_program_begin(w->build->compiler);
    for (tp_point_slots *point = out->points; point < out->points + w->scene->n_points; point++)
        point->impulses = add_impulses(w, point, w->within, out->strike[1]);
    return w->within;
}

static tp_map *within_piece(tp_rigid_writer *w) {
    tp_rigid_system *out = w->out;
    if (w->within_piece) return w->within_piece;
    w->within_piece = tp_substitution(w->build->graph, NULL, NULL);
    out->piece = tp_program_begin(w->build->compiler);
    out->piece_weight = tp_memory(w->ode, tp_number_in(w->ode, 0));
    tp_assign(out->piece, out->piece_weight.slot, tp_number_in(w->ode, 0));
    for (tp_point_slots *point = out->points; point < out->points + w->scene->n_points; point++)
        point->pieces = add_impulses(w, point, w->within_piece, out->piece);
    return w->within_piece;
}

static bool is_sum(tp_reducer reducer) { return reducer == TP_REDUCE_INTEGRAL || reducer == TP_REDUCE_MEAN; }

/* What an impulse adds to the integral of an expression, or NaN if the output has no limit. The values are those within
 * the impact, before and after the velocities change. */
static tp_expr share_of(tp_reducer reducer, tp_expr before, tp_expr value) {
    tp_expr size = tp_max(tp_abs(before), tp_abs(value)), zero = tp_like(value, 0), undefined = tp_like(value, NAN);
    if (reducer == TP_REDUCE_MAX) size = tp_max(before, value);
    if (reducer == TP_REDUCE_MIN) size = tp_neg(tp_min(before, value));
    tp_expr is_finite = tp_le(size, tp_like(size, RATE / GROWN / GROWN));
    if (!is_sum(reducer)) return tp_select(is_finite, zero, undefined);
    tp_expr is_plain =
        tp_and(tp_le(size, tp_like(size, RATE * GROWN)), tp_le(tp_abs(tp_sub(value, before)), tp_scale(SAME, size)));
    return tp_select(is_finite, zero, tp_select(is_plain, tp_scale(1 / RATE, value), undefined));
}

/* It does not for a contact's force, which never changes sign; nor for the integral of a component. */
static bool depends_on_path(const tp_rigid_writer *w, tp_reducer reducer, tp_expr value) {
    if (value->op != TP_OP_INPUT || value->input.kind != TP_INPUT_SIGNAL) return true;
    const tp_signal *signal = &w->build->plan->signals[value->input.index];
    if (signal->quantity == TP_SIGNAL_FORCE) return signal->owner != TP_OF_CONTACT;
    return !is_sum(reducer) ||
           (signal->quantity != TP_SIGNAL_FORCE_VECTOR && signal->quantity != TP_SIGNAL_ACCELERATION);
}

/* The same for the whole impact, and one of the plan's expressions. */
static tp_expr addition(tp_rigid_writer *w, tp_reducer reducer, tp_expr given) {
    tp_expr plain = tp_map_get(w->observers[TP_AS_IT_IS], given), value = tp_map_get(within_impact(w), plain);
    tp_expr whole = share_of(reducer, tp_result(w->ode, w->out->strike[0], value).value, value);
    if (!depends_on_path(w, reducer, given)) return whole;
    tp_expr piece = tp_map_get(within_piece(w), plain), weight = w->out->piece_weight.value, zero = tp_like(piece, 0);
    tp_register path = tp_memory(w->ode, zero);
    tp_expr more = tp_fma(weight, share_of(reducer, piece, piece), path.value);
    tp_assign(w->out->piece, path.slot, tp_select(tp_ne(weight, zero), more, path.value));
    tp_assign(w->out->strike[1], path.slot, zero);
    return tp_add(whole, path.value);
}

static tp_expr start_of(tp_rigid_writer *w, const tp_output *output) {
    tp_expr zero = tp_number_in(w->ode, 0);
    return output->from ? tp_max(tp_map_get(w->build->per_row, output->from), zero) : zero;
}

/* An impact on the edge between two windows is in the earlier, as the state there is that after it. */
static tp_expr is_struck_in_window(tp_rigid_writer *w, const tp_output *output) {
    tp_expr now = w->ode->out->end.value, from = start_of(w, output), counts = w->out->is_struck.value;
    if (output->from) counts = tp_and(counts, tp_or(tp_gt(now, from), tp_eq(from, tp_like(from, 0))));
    return output->to ? tp_and(counts, tp_le(now, tp_map_get(w->build->per_row, output->to))) : counts;
}

static tp_expr with_impacts(tp_rigid_writer *w, const tp_output *output, tp_expr reduced) {
    const tp_ode *ode = w->ode->out;
    tp_expr zero = tp_like(reduced, 0), to = tp_map_get(w->build->per_row, output->to);
    tp_expr from = start_of(w, output), counts = is_struck_in_window(w, output);
    tp_register sum = tp_memory(w->ode, zero);
    tp_expr added = tp_apply(TP_OP_ADD, sum.value, addition(w, output->reducer, output->value), NULL);
    tp_assign(w->out->strike[1], sum.slot, tp_select(counts, added, sum.value));
    tp_expr span = tp_sub(to ? tp_min(to, ode->start.value) : ode->start.value, from);
    tp_expr share = output->reducer == TP_REDUCE_MEAN ? tp_apply(TP_OP_DIV, sum.value, span, NULL) : sum.value;
    return tp_select(tp_eq(sum.value, zero), reduced, tp_add(reduced, share));
}

static bool reads_impacts(const tp_rigid_writer *w, const tp_output *output) {
    switch (output->reducer) {
    case TP_REDUCE_MAX:
    case TP_REDUCE_MIN:
    case TP_REDUCE_RMS:
    case TP_REDUCE_MEAN:
    case TP_REDUCE_INTEGRAL: return tp_reads_impulsive(w->build->plan, output->value);
    default: return false;
    }
}

/* The impact's force may decide an extreme that grows too slowly for `addition` to tell, as a logarithm does. */
static tp_expr with_peaks(tp_rigid_writer *w, const tp_output *output, tp_expr reduced) {
    double sense = output->reducer == TP_REDUCE_MAX ? 1 : -1;
    tp_expr plain = tp_scale(sense, tp_map_get(w->observers[TP_AS_IT_IS], output->value));
    tp_expr value = tp_map_get(within_impact(w), plain);
    tp_register peak = tp_memory(w->ode, tp_like(value, -INFINITY));
    tp_expr rises = tp_and(is_struck_in_window(w, output), tp_and(tp_gt(value, plain), tp_gt(value, peak.value)));
    for (int k = 0; k < 2; k++) tp_assign(w->out->strike[k], peak.slot, tp_select(rises, value, peak.value));
    return tp_select(tp_gt(peak.value, tp_scale(sense, reduced)), tp_like(value, NAN), reduced);
}

static void add_to_outputs(tp_rigid_writer *w, tp_compiled *compiled) {
    const tp_plan *plan = w->build->plan;
    for (int i = 0; i < plan->n_outputs; i++) {
        const tp_output *output = &plan->outputs[i];
        if (!reads_impacts(w, output)) continue;
        tp_expr *reduced = &compiled->reduced[i];
        bool is_extreme = output->reducer == TP_REDUCE_MAX || output->reducer == TP_REDUCE_MIN;
        if (is_extreme && tp_impact_effect_on(plan, output, w->build->arena) != TP_IMPACT_HARMLESS)
            *reduced = with_peaks(w, output, *reduced);
        *reduced = with_impacts(w, output, *reduced);
    }
}

/* A state jumps by what the impact adds to the integral of its rate. */
static void add_to_states(tp_rigid_writer *w) {
    for (int i = 0; i < w->scene->model.n_states; i++) {
        const tp_own_state *own = &w->scene->model.states[i];
        if (!reads_impacts(w, &(tp_output){.reducer = TP_REDUCE_INTEGRAL, .value = own->rate})) continue;
        tp_expr jump = addition(w, TP_REDUCE_INTEGRAL, own->rate), state = w->scene->own_state[i];
        tp_expr is_struck = w->out->is_struck.value, is_known = tp_is_finite(jump);
        tp_register lost = tp_memory(w->ode, tp_boolean(w->build->graph, false));
        tp_assign(w->out->strike[1], state->input.index,
                  tp_select(tp_and(is_struck, is_known), tp_add(state, jump), state));
        tp_assign(w->out->strike[1], lost.slot, tp_or(lost.value, tp_and(is_struck, tp_not(is_known))));
        int reason = tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL, TP_STATE_IN_IMPACT, own->name);
        tp_ode_add_check(w->ode, (tp_check){lost.value, reason});
    }
}

void tp_add_impacts(tp_rigid_writer *w, tp_compiled *compiled) {
    add_to_outputs(w, compiled);
    add_to_states(w);
}
