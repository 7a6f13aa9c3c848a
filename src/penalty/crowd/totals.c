/* What a crowd's pairs add up to: the loads on the bodies, and the signals of the contacts. Both ends are here, the
 * slots of the row and the outputs of a pair. */
#include "mechanics/elasticity.h"
#include "mechanics/lengths.h"
#include "penalty/crowd/writer.h"

#include <math.h>

/* A step that is cut at a dip keeps at least this share of itself, and loses at least as much. */
static const double LEAST_CUT = 0.02;

static unsigned bit(int total) { return 1U << total; }

unsigned tp_totals_of(const tp_signal *signal) {
    if (signal->owner == TP_OF_ENERGY) return signal->quantity == TP_SIGNAL_KINETIC ? 0 : bit(TP_SUM_ENERGY);
    if (signal->owner != TP_OF_CONTACT) return 0;
    switch (signal->quantity) {
    case TP_SIGNAL_FORCE: return bit(TP_SUM_FORCE);
    case TP_SIGNAL_FORCE_VECTOR: return bit(TP_SUM_VECTOR + signal->component);
    case TP_SIGNAL_FRICTION: return 7 * bit(TP_SUM_FRICTION);
    case TP_SIGNAL_POINTS: return bit(TP_SUM_POINTS);
    case TP_SIGNAL_PEAK: return bit(TP_MOST_FORCE);
    case TP_SIGNAL_PRESSURE: return bit(TP_MOST_PRESSURE);
    case TP_SIGNAL_DEPTH: return bit(TP_MOST_DEPTH);
    case TP_SIGNAL_GAP: return bit(TP_MOST_NEARNESS);
    case TP_SIGNAL_SLIP: return bit(TP_MOST_NEARNESS) | bit(TP_NEAREST_POINT_SLIP);
    case TP_SIGNAL_STIFFNESS: return bit(TP_MOST_NEARNESS) | bit(TP_NEAREST_POINT_STIFFNESS);
    default: return 0;
    }
}

static int deliver(const tp_crowd_writer *c, tp_timing timing, int index, double empty) {
    tp_pair_crowd *out = c->out;
    int slot = tp_reserve(c->w->build->compiler, 1);
    tp_delivery *all =
        tp_arena_grow(c->w->build->arena, out->deliveries[timing], (size_t)out->n_deliveries[timing], sizeof *all);
    if (all) (out->deliveries[timing] = all)[out->n_deliveries[timing]++] = (tp_delivery){index, slot, empty};
    return slot;
}

/* The integrator takes a bare slot to be steady over a step, so the total is that plus 0. Error control resolves it,
 * and so its cubic bounds it. */
static tp_expr add_total(tp_crowd_writer *c, int owner, int total, tp_timing timing, bool has_slope) {
    tp_ode_writer *ode = c->w->ode;
    int index = tp_total_index(owner, total);
    double empty = total == TP_MOST_NEARNESS ? -INFINITY : 0;
    tp_expr slot = tp_register_at(ode, deliver(c, timing, index, empty)).value;
    tp_expr value = c->values[index / 2] = tp_apply(TP_OP_ADD, slot, tp_like(slot, 0), NULL);
    if (!has_slope) return value;
    tp_map_set(ode->slope, slot, tp_register_at(ode, deliver(c, TP_AT_END, index + 1, 0)).value);
    tp_ode_bound_by(ode, value, tp_cubic_bow, NULL, 0);
    return value;
}

static bool exists(int dimensions, int direction) { return dimensions == 3 || direction < 2 || direction == 5; }

/* Whether loads are needed where they move nothing. */
static bool loads_all(const tp_crowd_writer *c) { return c->reads_loads || c->w->traces; }

bool tp_add_crowd_loads(tp_crowd_writer *c) {
    tp_scene *scene = c->w->scene;
    const tp_model *model = &scene->model;
    c->values = TP_TAKE(scene->build->arena, tp_expr, tp_total_index(model->n_bodies + model->n_contacts + 1, 0) / 2);
    for (int b = 0; c->values && b < model->n_bodies; b++) {
        tp_load load;
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            bool is_needed = scene->bodies[b].velocity[k] >= 0 || (loads_all(c) && exists(model->dimensions, k));
            *tp_load_along(&load, k) =
                is_needed ? add_total(c, b, k, TP_AT_STAGE, c->reads_loads) : tp_number_in(c->w->ode, 0);
        }
        tp_add_outside_load(scene, b, load);
    }
    return c->values != NULL;
}

/* What the study reads of any contact is added up at each stage. A trace needs the rest at the ends of steps. */
static tp_timing timing_of(const tp_crowd_writer *c, int total) {
    return c->any_reads & bit(total) ? TP_AT_STAGE : TP_AT_END;
}

static tp_expr crowd_signal(void *context, const tp_signal *signal) {
    const tp_crowd_writer *c = context;
    tp_scene *scene = c->w->scene;
    unsigned totals = tp_totals_of(signal);
    if (!totals || (signal->owner == TP_OF_CONTACT && !c->left_out[signal->item])) return NULL;
    int total = 31 - __builtin_clz(totals), owner = total == TP_SUM_ENERGY ? scene->model.n_contacts : signal->item;
    const tp_expr *of = c->values + tp_total_index(scene->model.n_bodies + owner, 0) / 2;
    tp_expr value = of[total];
    if (!value) return NULL;
    if (total == TP_SUM_ENERGY) return tp_add(tp_scene_signal(scene, c->plain, signal), value);
    if (signal->quantity == TP_SIGNAL_FRICTION) return tp_size(tp_vec_of(of[total - 2], of[total - 1], value));
    if (total == TP_SUM_POINTS)
        return tp_max(tp_floor(tp_offset(value, 0.5)), tp_number(tp_gt(value, tp_like(value, 0))));
    if (total < TP_MOST_NEARNESS) return value;
    tp_expr gap = tp_neg(of[TP_MOST_NEARNESS]);
    if (total == TP_MOST_NEARNESS) value = gap;
    if (c->reads[owner] & bit(TP_MOST_NEARNESS)) return value;
    /* A trace must not change the list, and beyond the skin the nearest pair may not be on it. */
    return tp_select(tp_lt(gap, c->out->skin.value), value, tp_like(gap, NAN));
}

bool tp_add_crowd_signals(tp_crowd_writer *c) {
    tp_writer *w = c->w;
    const tp_model *model = &w->scene->model;
    for (int i = 0; i <= model->n_contacts; i++)
        for (int total = TP_DIRECTIONS; total < TP_TOTALS; total++) {
            bool is_own = i == model->n_contacts ? total == TP_SUM_ENERGY : c->left_out[i] && total != TP_SUM_ENERGY;
            bool is_read = c->reads[i] & bit(total);
            if (is_own && (is_read || w->traces))
                add_total(c, model->n_bodies + i, total, timing_of(c, total), is_read);
        }
    tp_response *response = TP_TAKE(w->build->arena, tp_response, 1);
    if (!response) return false;
    *response = *(c->plain = w->response);
    response->own_signal = crowd_signal;
    response->context = c;
    w->response = response;
    c->out->is_observed = c->any_reads || c->reads_loads;
    if (!(c->any_reads & bit(TP_MOST_NEARNESS))) return true;
    bool *needs_nearest = TP_TAKE(w->build->arena, bool, model->n_contacts);
    for (int i = 0; needs_nearest && i < model->n_contacts; i++) needs_nearest[i] = c->reads[i] & bit(TP_MOST_NEARNESS);
    c->out->needs_nearest = needs_nearest;
    return needs_nearest != NULL;
}

static tp_expr of_pair(tp_writer *pair, tp_quantity quantity, int component) {
    tp_signal signal = {.owner = TP_OF_CONTACT, .quantity = quantity, .component = component};
    return tp_scene_signal(pair->scene, pair->response, &signal);
}

/* Those of its totals that are no signal of a contact. */
static tp_expr sum_over_points(const tp_writer *pair, int total) {
    const tp_response *response = pair->response;
    tp_expr zero = tp_number_in(pair->ode, 0), sum = zero;
    for (int p = 0; p < pair->scene->n_points; p++) {
        const tp_scene_point *point = &pair->scene->points[p];
        tp_expr share = tp_share_of_load(pair->scene, point);
        tp_expr own = total == TP_SUM_ENERGY   ? response->elastic_energy[p]
                      : total == TP_SUM_POINTS ? tp_select(tp_gt(response->normal_force[p], zero), share, zero)
                                               : response->friction[p].at[total - TP_SUM_FRICTION];
        sum = tp_when_closed(point, &pair->latches[p], tp_add(sum, own), sum);
    }
    return sum;
}

static tp_expr share_of(tp_writer *pair, int total) {
    switch (total) {
    case TP_SUM_FORCE: return of_pair(pair, TP_SIGNAL_FORCE, 0);
    case TP_MOST_FORCE: return of_pair(pair, TP_SIGNAL_PEAK, 0);
    case TP_MOST_PRESSURE: return of_pair(pair, TP_SIGNAL_PRESSURE, 0);
    case TP_MOST_DEPTH: return of_pair(pair, TP_SIGNAL_DEPTH, 0);
    case TP_MOST_NEARNESS: return tp_neg(of_pair(pair, TP_SIGNAL_GAP, 0));
    case TP_NEAREST_POINT_SLIP: return of_pair(pair, TP_SIGNAL_SLIP, 0);
    case TP_NEAREST_POINT_STIFFNESS: return of_pair(pair, TP_SIGNAL_STIFFNESS, 0);
    default: break;
    }
    if (total < TP_SUM_FRICTION) return of_pair(pair, TP_SIGNAL_FORCE_VECTOR, total - TP_SUM_VECTOR);
    return sum_over_points(pair, total);
}

static void list_output(const tp_writer *pair, tp_pair_system *kind, tp_timing timing, tp_pair_output output) {
    tp_pair_output *all =
        tp_arena_grow(pair->build->arena, kind->outputs[timing], (size_t)kind->n_outputs[timing], sizeof *all);
    if (all) (kind->outputs[timing] = all)[kind->n_outputs[timing]++] = output;
}

/* `output` has all but its slot, which this gives. A greatest value leads itself. */
static int add_output(const tp_writer *pair, tp_pair_system *kind, tp_pair_output output, tp_expr value,
                      tp_timing timing, bool has_slope) {
    tp_ode_writer *ode = pair->ode;
    if (tp_is_value(value, 0) && output.leader_place < 0) return -1;
    int slot = output.slot = tp_result(ode, timing == TP_AT_STAGE ? ode->out->rates : ode->out->observe, value).slot;
    if (output.leader_place == output.place) output.leader_slot = slot;
    list_output(pair, kind, timing, output);
    if (!has_slope) return slot;
    tp_expr slope = tp_map_get(ode->slope, value);
    output.slot = tp_result(ode, ode->out->observe, slope).slot;
    output.place++;
    tp_assign(ode->out->peaks, output.slot, slope);
    list_output(pair, kind, TP_AT_END, output);
    return slot;
}

static tp_expr at_start(tp_ode_writer *ode, tp_expr value) {
    tp_register held = tp_memory(ode, tp_like(value, 0));
    tp_update(ode, held, ode->out->accepted.value, tp_result(ode, ode->out->observe, value).value);
    return held.value;
}

/* A pair that passes by may be the nearest within a step alone. Its gap is convex, so lies above where its ends'
 * tangents cross. Error control resolves an overlap. */
static void watch_dip(tp_writer *pair, tp_pair_system *kind) {
    tp_ode_writer *ode = pair->ode;
    tp_expr h = ode->out->step.value, zero = tp_like(h, 0), end = share_of(pair, TP_MOST_NEARNESS);
    tp_expr last = tp_map_get(ode->slope, end), start = at_start(ode, end), first = at_start(ode, last);
    tp_expr time = tp_div(tp_fms(last, h, tp_sub(end, start)), tp_sub(first, last));
    time = tp_min(tp_max(time, zero), h);
    tp_expr size = tp_min(pair->scene->bodies[0].length, pair->scene->bodies[1].length);
    tp_expr excess = tp_fms(ode->def.tolerance, size, tp_mul(first, time));
    tp_expr dips = tp_and(tp_and(tp_gt(first, zero), tp_negative(last)), tp_gt(excess, zero));
    dips = tp_and(tp_and(ode->moving, dips), tp_negative(tp_max(start, end)));
    kind->dip_slot =
        tp_result(ode, ode->out->observe, tp_select(dips, tp_add(start, excess), tp_like(h, -INFINITY))).slot;
    kind->dip_time_slot =
        tp_result(ode, ode->out->observe, tp_min(tp_max(time, tp_scale(LEAST_CUT, h)), tp_scale(1 - LEAST_CUT, h)))
            .slot;
}

void tp_write_pair_outputs(const tp_crowd_writer *c, tp_writer *pair, tp_pair_system *kind) {
    if (c->out->needs_nearest) watch_dip(pair, kind);
    for (int side = 0; side < 2; side++) {
        tp_load load = pair->response->loads[side];
        for (int k = 0; k < TP_DIRECTIONS && (loads_all(c) || pair->scene->bodies[side].velocity[k] >= 0); k++)
            add_output(pair, kind, (tp_pair_output){0, side, 2 * k, -1, -1}, *tp_load_along(&load, k), TP_AT_STAGE,
                       c->reads_loads);
    }
    for (int total = TP_DIRECTIONS, latest = -1; total < TP_TOTALS; total++) {
        bool is_read = c->any_reads & bit(total);
        if (!is_read && !c->w->traces) continue;
        int leader = total < TP_MOST_NEARNESS ? total : TP_MOST_NEARNESS;
        tp_pair_output output = {0, total == TP_SUM_ENERGY ? TP_OF_ITS_ROW : TP_OF_ITS_CONTACT, 2 * total, latest,
                                 total < TP_MOST_FORCE ? -1 : 2 * leader};
        int slot = add_output(pair, kind, output, share_of(pair, total), timing_of(c, total), is_read);
        if (total == TP_MOST_NEARNESS) latest = slot;
    }
}
