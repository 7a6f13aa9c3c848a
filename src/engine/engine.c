/* Compiling a plan: what every analysis needs before and after its own programs. */
#include "engine/internal.h"
#include "events/events.h"
#include "penalty/penalty.h"
#include "rigid/assembly.h"
#include "rigid/forces.h"
#include "rigid/timestep.h"

#include <math.h>
#include <stdlib.h>

/* A study without a model has nothing to step. */
static void compile_nothing(tp_build *build, const tp_driver_options *options, tp_compiled *compiled) {
    (void)build, (void)options, (void)compiled;
}

static void *create_nothing(const void *data, const tp_compiler *compiler, tp_arena *arena) {
    (void)data, (void)compiler;
    return arena;
}

static void retire_at_once(const void *data, void *work, tp_feed *feed, tp_lane_set fresh) {
    (void)data, (void)work;
    TP_EACH_LANE (lane, fresh) feed->retire(feed, (int)lane, 0);
}

static const tp_driver no_analysis = {.compile = compile_nothing, .create = create_nothing, .step = retire_at_once};

static const tp_driver *const drivers[TP_ANALYSIS_RIGID + 1] = {
    [TP_ANALYSIS_NONE] = &no_analysis,
    [TP_ANALYSIS_PENALTY] = &tp_penalty_driver,
    [TP_ANALYSIS_TIMESTEP] = &tp_timestep_driver,
    [TP_ANALYSIS_FORCES] = &tp_forces_driver,
    [TP_ANALYSIS_ASSEMBLY] = &tp_assembly_driver,
    [TP_ANALYSIS_RIGID] = &tp_events_driver,
};

/* With friction, `forces` is the first instant of `rigid`. */
static const tp_driver *driver_of(const tp_plan *plan) {
    int n_contacts = plan->model.n_contacts + plan->model.n_inner_contacts;
    for (int c = 0; plan->analysis.type == TP_ANALYSIS_FORCES && c < n_contacts; c++)
        if (!tp_is_value(plan->model.contacts[c].friction.coulomb, 0)) return &tp_events_driver;
    return drivers[plan->analysis.type];
}

static tp_expr bind_input(void *context, tp_expr node, const tp_expr args[3]) {
    (void)args;
    tp_engine *engine = context;
    if (node->op != TP_OP_INPUT) return NULL;
    if (node->input.kind == TP_INPUT_DRAW)
        return tp_slot(engine->build.compiler, engine->draw_slot + node->input.index, TP_PER_ROW);
    if (node->input.kind == TP_INPUT_CONTROL)
        return tp_slot(engine->build.compiler, engine->control_slot + node->input.index, TP_PER_STEP);
    return node->input.kind == TP_INPUT_REDUCED ? engine->compiled.reduced[node->input.index] : NULL;
}

static void compile_parameters(tp_engine *engine) {
    tp_build *build = &engine->build;
    const tp_plan *plan = build->plan;
    for (int i = 0; i < plan->n_rules; i++) {
        const tp_rule *rule = &plan->rules[i];
        tp_require(build, tp_map_get(build->per_row, rule->broken), rule->origin, "%s", rule->text);
    }
    int slot = engine->parameter_slot = tp_reserve(build->compiler, plan->n_varying);
    for (const tp_parameter *parameter = plan->parameters; parameter < plan->parameters + plan->n_parameters;
         parameter++) {
        if (parameter->role == TP_ROLE_CONSTANT) continue;
        tp_expr value = tp_map_get(build->per_row, parameter->value);
        tp_assign(tp_setup_program(build->compiler), slot++, value);
        tp_require(build, tp_not(tp_is_finite(value)), plan->design.origin, "parameter '%s' must be finite",
                   parameter->name);
    }
}

/* An output is undefined if its condition ever was, unless it is a `first` or an nth event that had come by then. */
static void apply_watches(const tp_plan *plan, tp_expr *reduced) {
    for (int i = 0; i < plan->n_outputs; i++) {
        const tp_output *output = &plan->outputs[i];
        if (!output->watch) continue;
        tp_expr since = reduced[output->watch], known = tp_is_nan(since);
        if (output->reducer == TP_REDUCE_FIRST) known = tp_or(known, tp_lt(reduced[i], since));
        if (output->nth) known = tp_or(known, tp_lt(reduced[output->watch + 1], since));
        reduced[i] = tp_select(known, reduced[i], tp_like(since, NAN));
    }
}

/* `otherwise`, or the reason for which a watch fails its row. */
static tp_expr failure_of(tp_engine *engine, int index, tp_expr otherwise) {
    tp_build *build = &engine->build;
    const tp_output *watch = &build->plan->outputs[index];
    tp_expr value =
        watch->reducer == TP_REDUCE_NONE ? tp_map_get(build->per_row, watch->value) : engine->compiled.reduced[index];
    if (watch->fails == TP_FAILS_IN_IMPACT) {
        int reason = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_STATE_IN_IMPACT, watch->name);
        return tp_select(tp_is_nan(value), tp_like(value, reason), otherwise);
    }
    for (int i = 0; i < build->plan->n_tables; i++) {
        const tp_lookup *table = &build->plan->tables[i];
        if (table->outside != TP_OUTSIDE_FAIL) continue;
        int reason = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_OUTSIDE_TABLE, table->name, table->low, table->high);
        otherwise = tp_select(tp_eq(value, tp_like(value, i + 1)), tp_like(value, reason), otherwise);
    }
    return otherwise;
}

static void compile_outputs(tp_engine *engine) {
    tp_build *build = &engine->build;
    const tp_plan *plan = build->plan;
    engine->conclude = tp_program_begin(build->compiler);
    engine->output_slot = tp_reserve(build->compiler, plan->n_outputs + plan->n_margins);
    engine->unusable_slot = tp_reserve(build->compiler, 1);
    apply_watches(plan, engine->compiled.reduced);
    tp_expr unusable = tp_constant(build->graph, 0);
    for (int i = plan->n_outputs - 1; i >= 0; i--) {
        const tp_output *output = &plan->outputs[i];
        tp_expr value =
            output->reducer == TP_REDUCE_NONE ? tp_map_get(build->per_row, output->value) : engine->compiled.reduced[i];
        tp_assign(engine->conclude, engine->output_slot + i, value);
        int reason = tp_add_reason(build, TP_ROW_NON_FINITE, "output '%s' is infinite", output->name);
        unusable = tp_select(tp_eq(tp_abs(value), tp_like(value, INFINITY)), tp_like(value, reason), unusable);
    }
    for (int i = 0; i < plan->n_margins; i++)
        tp_assign(engine->conclude, engine->output_slot + plan->n_outputs + i,
                  tp_map_get(build->per_row, plan->margins[i].value));
    if (plan->analysis.stop_watch) {
        int reason = tp_add_reason(build, TP_ROW_NON_FINITE, "'stop' is undefined, since it compares a NaN");
        tp_expr since = engine->compiled.reduced[plan->analysis.stop_watch];
        unusable = tp_select(tp_is_nan(since), unusable, tp_like(since, reason));
    }
    for (int i = plan->n_outputs; i < tp_outputs_and_watches(plan); i++)
        if (plan->outputs[i].fails) unusable = failure_of(engine, i, unusable);
    tp_assign(engine->conclude, engine->unusable_slot, unusable);
}

static tp_status start_build(tp_engine *engine, const tp_plan *plan, tp_isa isa, tp_error *err) {
    tp_build *build = &engine->build;
    *build = (tp_build){.plan = plan, .isa = isa, .arena = &engine->arena, .graph = tp_graph_create()};
    if (build->graph) build->compiler = tp_compiler_create(build->graph, isa);
    engine->compiled.reduced = TP_TAKE(build->arena, tp_expr, tp_outputs_and_watches(plan));
    engine->compiled.deferred_slot = TP_TAKE(build->arena, int, tp_outputs_and_watches(plan));
    if (!build->compiler || build->arena->failed) return tp_out_of_memory(err);

    for (int i = 0; i < tp_outputs_and_watches(plan); i++) engine->compiled.deferred_slot[i] = -1;
    engine->draw_slot = tp_reserve(build->compiler, plan->design.n_draws + plan->n_derived);
    build->per_row = tp_substitution(build->graph, bind_input, engine);
    engine->control_slot = tp_reserve(build->compiler, plan->n_controls);
    for (int i = 0; i < plan->n_controls; i++)
        tp_assign(tp_setup_program(build->compiler), engine->control_slot + i,
                  tp_map_get(build->per_row, plan->controls[i]));
    build->time_slot = tp_reserve(build->compiler, 1);
    build->time = tp_slot(build->compiler, build->time_slot, TP_PER_STEP);
    build->invalid = tp_constant(build->graph, tp_add_reason(build, TP_ROW_OK, "%s", ""));
    return tp_build_status(build, err);
}

static tp_status compile(tp_engine *engine, const tp_plan *plan, const tp_engine_options *options, tp_error *err) {
    tp_build *build = &engine->build;
    engine->driver = driver_of(plan);
    TP_TRY(tp_sampler_create(plan, options->isa, &engine->sampler, err));
    TP_TRY(start_build(engine, plan, options->isa, err));
    compile_parameters(engine);
    TP_TRY(tp_build_status(build, err));
    if (plan->analysis.starts_at_rest) engine->equilibrium = tp_write_equilibrium(build);
    TP_TRY(tp_build_status(build, err));

    tp_driver_options wanted = {.refinement = options->refinement > 1 ? options->refinement : 1,
                                .trace = options->trace};
    engine->driver->compile(build, &wanted, &engine->compiled);
    TP_TRY(tp_build_status(build, err));

    compile_outputs(engine);
    engine->invalid_slot = tp_reserve(build->compiler, 1);
    tp_assign(tp_setup_program(build->compiler), engine->invalid_slot, build->invalid);
    TP_TRY(tp_build_status(build, err));
    return tp_compiler_finish(build->compiler, err);
}

tp_status tp_engine_create(const tp_plan *plan, const tp_engine_options *options, tp_engine **engine, tp_error *err) {
    *engine = calloc(1, sizeof **engine);
    if (!*engine) return tp_out_of_memory(err);
    tp_status status = compile(*engine, plan, options, err);
    if (status != TP_OK) {
        tp_engine_destroy(*engine);
        *engine = NULL;
    }
    return status;
}

void tp_engine_destroy(tp_engine *engine) {
    if (!engine) return;
    if (engine->sampler) tp_sampler_destroy(engine->sampler);
    if (engine->build.compiler) tp_compiler_destroy(engine->build.compiler);
    if (engine->build.graph) tp_graph_destroy(engine->build.graph);
    tp_arena_free(&engine->arena);
    free(engine);
}

const tp_sampler *tp_engine_sampler(const tp_engine *engine) { return engine->sampler; }

int tp_engine_reason_count(const tp_engine *engine) { return engine->build.n_reasons; }
const char *tp_engine_reason(const tp_engine *engine, int reason) { return engine->build.reasons[reason].text; }
int tp_engine_batch(const tp_engine *engine) { return engine->compiled.row_by_row ? 1 : TP_LANES; }

bool tp_engine_uses_blas(const tp_engine *engine) { return engine->compiled.uses_blas; }
