/* What is integrated, and where it is kept. */
#include "ode/details.h"

/* A projection that moves a state by less than this, relative to 1 plus its size, is rounding. */
static const double ROUNDING = 1e-13;

/* A step of 0 leaves a state that is right to rounding as it is. Projecting it afresh could turn a switch back and
 * forth for ever. */
static tp_expr steady_projection(const tp_ode_writer *w, tp_expr now, tp_expr projected) {
    tp_expr is_rounding = tp_le(tp_abs(tp_sub(projected, now)), tp_scale(ROUNDING, tp_offset(tp_abs(now), 1)));
    return tp_when(tp_not(w->moving), tp_select(is_rounding, now, projected), projected);
}

static int add_variable(tp_ode_writer *w, tp_expr rate, tp_register now, tp_register start, tp_expr allowed) {
    tp_variable v = {.rate = rate, .allowed = allowed, .now = now, .start = start, .velocity = -1};
    TP_APPEND(w, w->variables, w->n_staged, v);
    return w->n_staged - 1;
}

int tp_ode_add_state(tp_ode_writer *w, const tp_state_def *def) {
    tp_register now = tp_register_at(w, def->slot), start = tp_memory(w, def->initial);
    int index = add_variable(w, def->rate, now, start, def->allowed);
    if (index >= 0) w->variables[index].wake = def->wake;
    tp_sleep_slots(w, &def->wake, now.slot, 1);
    tp_sleep_slots(w, &def->wake, start.slot, 1);
    w->n_states = w->n_staged;
    if (!def->is_passive) w->n_read = w->n_staged;
    tp_update(w, start, w->out->accepted.value, now.value);
    if (!def->projected || def->projected == now.value) return index;
    if (!w->build->arena->failed) w->variables[index].is_projected = true;
    if (!w->out->project) w->out->project = tp_program_begin(w->build->compiler);
    tp_assign(w->out->project, now.slot, steady_projection(w, now.value, def->projected));
    return index;
}

int tp_ode_add_integral(tp_ode_writer *w, tp_expr integrand, tp_expr counts) {
    tp_integral integral = {integrand, counts, tp_memory(w, tp_like(integrand, 0)), -1};
    TP_APPEND(w, w->integrals, w->n_integrals, integral);
    return w->n_integrals - 1;
}

void tp_ode_add_velocity(tp_ode_writer *w, int state, tp_expr velocity, tp_expr acceleration) {
    tp_velocity added = {state, velocity, acceleration};
    TP_APPEND(w, w->details->velocities, w->details->n_velocities, added);
}

static void add_other_variables(tp_ode_writer *w) {
    tp_expr accepted = w->out->accepted.value;
    for (tp_integral *integral = w->integrals; integral && integral < w->integrals + w->n_integrals; integral++) {
        tp_register now = tp_new_register(w);
        integral->variable = add_variable(w, integral->integrand, now, integral->total, NULL);
        tp_update(w, integral->total, tp_and(accepted, integral->counts), now.value);
    }
    w->n_variables = w->n_staged;
    for (int i = 0; i < w->details->n_velocities && !w->build->arena->failed; i++) {
        const tp_velocity *velocity = &w->details->velocities[i];
        tp_register now = tp_result(w, w->out->observe, velocity->value), start = tp_new_register(w);
        int index = add_variable(w, velocity->rate, now, start, NULL);
        w->variables[velocity->state].velocity = index;
        tp_update(w, start, accepted, now.value);
    }
}

/* A rate that is a state needs no stages of its own, unless that state has none either. Nor does one that is steady. */
static void place_rates(tp_ode_writer *w) {
    tp_notes states = {0};
    for (int i = 0; i < w->n_states; i++)
        tp_set_note(&states, w->build->arena, w->variables[i].now.value, &w->variables[i]);
    for (tp_variable *v = w->variables; v && v < w->variables + w->n_staged; v++) {
        const tp_variable *rate = tp_note(&states, v->rate);
        if (v->velocity < 0 && rate && rate->velocity < 0 && !tp_note(&states, rate->rate))
            v->velocity = (int)(rate - w->variables);
        bool is_steady =
            v->rate->variation < TP_PER_STEP || (tp_is_slot(v->rate) && !rate && v->rate != w->build->time);
        bool is_stored = v->velocity < 0 && !is_steady;
        int mark = tp_mark(w);
        v->rate_slot = is_stored ? tp_reserve(w->build->compiler, 1) : -1;
        v->stage_slot = is_stored ? tp_reserve(w->build->compiler, w->out->method->n_stages) : -1;
        tp_sleep_with(w, &v->wake, mark);
        tp_map_set(w->slope, v->now.value, v->rate);
    }
}

static void count_operation(void *count, tp_expr node) {
    *(int *)count += node->variation == TP_PER_STEP && !tp_is_slot(node);
}

static void survey_rates(tp_ode_writer *w) {
    int first_mix = w->n_staged + w->n_shared, count = first_mix + w->details->n_mixes;
    tp_expr *stored = TP_TAKE(w->build->arena, tp_expr, count);
    for (int i = first_mix; stored && i < count; i++) stored[i] = w->details->mixes[i - first_mix];
    for (int i = 0; stored && i < w->n_shared; i++) stored[w->n_staged + i] = w->shared[i];
    for (int i = 0; stored && i < w->n_staged; i++)
        stored[i] = w->variables[i].stage_slot >= 0 ? w->variables[i].rate : NULL;
    const bool *read = stored ? tp_slots_read(w, stored, count) : NULL;
    if (!read) return;
    for (int i = 0; i < w->n_variables; i++) w->variables[i].feeds_rates = read[w->variables[i].now.slot];
    w->details->rates_read_time = read[w->build->time_slot];
    tp_visit(stored, w->n_staged, count_operation, &w->details->rates_size);
}

static const bool *find_cyclic_states(tp_ode_writer *w) {
    int count = w->n_variables + w->details->n_mixes;
    tp_expr *rates = TP_TAKE(w->build->arena, tp_expr, count);
    bool *is_cyclic = TP_TAKE(w->build->arena, bool, w->n_states);
    for (int i = 0; rates && i < count; i++)
        rates[i] = i < w->n_variables ? w->variables[i].rate : w->details->mixes[i - w->n_variables];
    const bool *read = rates && is_cyclic ? tp_slots_read(w, rates, count) : NULL;
    for (int i = 0; read && i < w->n_states; i++) is_cyclic[i] = !read[w->variables[i].now.slot] && !w->n_refreshed;
    return is_cyclic;
}

void tp_ode_write_methods(tp_ode_writer *w) {
    tp_write_sliding(w);
    add_other_variables(w);
    if (w->build->arena->failed) return;
    place_rates(w);
    tp_differentiate_mixes(w, w->slope);
    survey_rates(w);
    tp_write_explicit(w);
    int n_usual = 0;
    for (int i = 0; i < w->n_read; i++) n_usual += !w->variables[i].wake.innermost.value;
    bool fits = n_usual <= TP_MOST_IMPLICIT_STATES;
    if (w->def.integrator == TP_INTEGRATOR_IMPLICIT && !fits)
        tp_refuse(w->build, w->def.origin,
                  "the implicit integrator takes up to %d variables, and this model has %d; use 'integrator: explicit'",
                  TP_MOST_IMPLICIT_STATES, n_usual);
    if (w->def.integrator == TP_INTEGRATOR_EXPLICIT || !w->def.implicit_method || !fits || !w->n_read) return;
    w->out->may_switch_method = w->def.integrator == TP_INTEGRATOR_AUTO;
    w->out->implicit.is_cyclic = find_cyclic_states(w);
    tp_write_implicit(w);
}
