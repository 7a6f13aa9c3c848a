/* The equations of each kind of pair. They come from the code that writes a small scene's points, applied to a scene of
 * one pair whose numbers are slots. */
#include "mechanics/groups.h"
#include "mechanics/laws.h"
#include "penalty/crowd/writer.h"

#include <math.h>
#include <string.h>

/* A contact's indentation is what the row has kept of it, or the pair's own depth if that is more. */
static bool find_indentation(tp_writer *w, tp_pair_system *kind) {
    tp_expr *indentation = TP_TAKE(w->build->arena, tp_expr, 1);
    if (!indentation) return false;
    tp_expr zero = tp_number_in(w->ode, 0), depth = tp_like(zero, -1);
    for (int i = 0; i < w->scene->n_points; i++) {
        const tp_scene_point *point = &w->scene->points[i];
        depth = tp_when_closed(point, &w->latches[i], tp_max(tp_max(tp_neg(point->touch.gap), zero), depth), depth);
    }
    tp_register kept = tp_new_register(w->ode);
    kind->depth_slot = tp_result(w->ode, w->ode->out->observe, depth).slot;
    kind->indentation_slot = kept.slot;
    *indentation = tp_max(depth, kept.value);
    w->indentations = indentation;
    return true;
}

static bool write_points(tp_writer *w, tp_pair_system *kind) {
    w->initial = tp_substitution(w->build->graph, NULL, NULL);
    w->laws = TP_TAKE(w->build->arena, tp_point_laws, w->scene->n_points);
    if (!w->laws || !tp_latch_contacts(w) || !tp_latch_compressions(w) || !tp_latch_grips(w)) return false;
    w->response = tp_compliant_response(w->scene, w->latches, w->laws);
    if (!w->response || !find_indentation(w, kind)) return false;
    tp_switch_grips(w);
    for (int i = 0; i < w->response->n_checks; i++) tp_ode_add_check(w->ode, w->response->checks[i]);
    tp_add_grip_states(w);
    tp_add_work_states(w);
    tp_shorten_slopes(tp_equations_of(w));
    tp_ode_write_methods(w->ode);
    if (tp_build_status(w->build, NULL) != TP_OK) return false;
    tp_locate_grips(w);
    tp_check_continuity(w);
    tp_bound_signals(w);
    tp_expr zero = tp_number_in(w->ode, 0);
    tp_ode_finish(w->ode, &(tp_ode_control){.squares = {{zero, zero, zero, zero}}, .limit = tp_weigh_points(w, zero)});
    return tp_build_status(w->build, NULL) == TP_OK;
}

static bool describe(const tp_writer *w, tp_pair_system *kind) {
    const tp_scene *scene = w->scene;
    kind->closed_slots = TP_TAKE(w->build->arena, int, scene->n_points);
    if (!kind->closed_slots) return false;
    for (int i = 0; i < scene->n_points; i++) kind->closed_slots[i] = w->memories[i].closed_slot;
    kind->compiler = w->build->compiler;
    kind->set_up = tp_setup_program(w->build->compiler);
    kind->ode = w->ode->out;
    kind->group = scene->groups->count ? scene->groups->of : NULL;
    kind->n_points = scene->n_points;
    kind->invalid_slot = tp_memory(w->ode, w->build->invalid).slot;
    return true;
}

static bool write_equations(const tp_crowd_writer *c, tp_build *build, tp_pair_source *const given[TP_PAIR_SOURCES],
                            tp_pair_system *kind) {
    const tp_traits *law = given[TP_OF_ITS_CONTACT]->traits, *a = given[0]->traits, *b = given[1]->traits;
    const tp_pair_side sides[2] = {a->side, b->side};
    tp_writer w = {.build = build, .reads_slip = c->any_reads >> TP_NEAREST_POINT_SLIP & 1};
    w.ode = tp_ode_begin(build, &(tp_ode_def){.duration = law->duration,
                                              .tolerance = law->tolerance,
                                              .max_steps = tp_constant(build->graph, INFINITY),
                                              .integrator = TP_INTEGRATOR_EXPLICIT,
                                              .explicit_method = c->w->ode->def.explicit_method});
    w.scene = w.ode ? tp_compliant_pair(build, sides, &law->contact) : NULL;
    if (!w.scene) return false;
    for (int side = 0; side < 2; side++) tp_set_side_rates(w.ode->slope, &sides[side], true);
    if (!write_points(&w, kind)) return false;
    tp_write_pair_outputs(c, &w, kind);
    tp_ask_for_witnesses(&w);
    return describe(&w, kind) && tp_build_status(build, NULL) == TP_OK &&
           tp_compiler_finish(build->compiler, &build->error) == TP_OK;
}

static void mark(bool *read, const int *slots, const int *count) {
    for (int i = 0; i < *count; i++) read[slots[i]] = true;
}

/* Of each of the kind's slots. NULL without memory. */
static const bool *slots_read(tp_arena *arena, tp_compiler *compiler, const tp_ode *ode) {
    bool *read = TP_TAKE(arena, bool, tp_frame_size(compiler) + tp_reserve(compiler, 0));
    const tp_search *search = ode->client.data;
    const tp_program *programs[] = {tp_setup_program(compiler),
                                    ode->rates,
                                    ode->observe,
                                    ode->commit,
                                    ode->at_change[0],
                                    ode->at_change[1],
                                    search ? search->groups->measure : NULL};
    int count = 0;
    for (int i = 0; read && i < TP_COUNT(programs); i++)
        if (programs[i]) mark(read, tp_read_slots(programs[i], &count), &count);
    if (read) mark(read, tp_load_slots(compiler, &count), &count);
    return read;
}

/* The kind has a build of its own, which shares the graph and the reasons. */
static bool write_kind(tp_crowd_writer *c, const int sorts[TP_PAIR_SOURCES], tp_pair_system *kind) {
    tp_build *whole = c->w->build, build = *whole;
    build.compiler = tp_compiler_beside(whole->compiler);
    if (!build.compiler) return !(whole->arena->failed = true);
    build.time_slot = tp_reserve(build.compiler, 1);
    build.time = tp_slot(build.compiler, build.time_slot, TP_PER_STEP);
    build.invalid = tp_constant(build.graph, 0);
    tp_pair_source *given[TP_PAIR_SOURCES];
    for (int which = 0; which < TP_PAIR_SOURCES; which++)
        if (!(given[which] = tp_named_pattern(c, sorts[which], build.compiler))) return false;
    bool is_written = write_equations(c, &build, given, kind);
    whole->reasons = build.reasons;
    whole->n_reasons = build.n_reasons;
    memcpy(whole->reason_numbers, build.reason_numbers, sizeof build.reason_numbers);
    whole->error = build.error;
    const bool *read = is_written ? slots_read(whole->arena, build.compiler, kind->ode) : NULL;
    for (int which = 0; read && which < TP_PAIR_SOURCES; which++) tp_list_inputs(c, kind, which, given[which], read);
    return read != NULL;
}

static bool write_kinds(tp_crowd_writer *c) {
    const tp_kinds *sorted = c->out->sorted;
    tp_pair_system *kinds = c->out->kinds = TP_TAKE(c->w->build->arena, tp_pair_system, sorted->count);
    for (int k = 0; kinds && k < sorted->count; k++)
        if (!write_kind(c, sorted->of[k].sorts, &kinds[k])) return false;
    return kinds != NULL;
}

/* A speed counts all of the spin, so that it does not swing. */
static bool write_envelopes(tp_crowd_writer *c) {
    const tp_scene *scene = c->w->scene;
    tp_pair_crowd *out = c->out;
    out->envelop = tp_program_begin(scene->build->compiler);
    out->envelopes = tp_write_envelopes(scene, out->sorted, out->envelop);
    out->skin = tp_memory(c->w->ode, tp_number_in(c->w->ode, 0));
    out->speed_slot = tp_reserve(scene->build->compiler, scene->model.n_shapes);
    for (int i = 0; out->envelopes && i < scene->model.n_shapes; i++) {
        const tp_scene_body *body = &scene->bodies[scene->model.shapes[i].body];
        if (!tp_can_be_anchored(&out->envelopes->forms[i])) continue;
        tp_assign(out->envelop, out->speed_slot + i,
                  tp_fma(out->envelopes->arms[i], tp_norm(body->angular), tp_norm(body->linear)));
    }
    return out->envelopes != NULL;
}

static void narrow(tp_expr *least, tp_expr width) {
    if (width && width != *least) *least = *least ? tp_min(*least, width) : width;
}

static bool find_narrowest_friction(tp_crowd_writer *c) {
    const tp_model *model = c->out->model;
    c->friction = TP_TAKE(c->w->build->arena, tp_narrowest, model->n_bodies);
    int *seen = TP_TAKE(c->w->build->arena, int, model->n_bodies); /* each body's latest contact, from 1 */
    for (int i = 0; c->friction && seen && i < 2 * c->out->sorted->n_pairs; i++) {
        const tp_listed_pair *pair = &c->out->sorted->pairs[i / 2];
        const tp_contact *contact = &model->contacts[pair->contact];
        int body = model->shapes[pair->shape[i % 2]].body;
        if (seen[body] == pair->contact + 1 || !tp_has_friction(&contact->friction) || tp_sticks(contact)) continue;
        seen[body] = pair->contact + 1;
        narrow(&c->friction[body].speed[0], tp_friction_width(&contact->friction, contact->slip_velocity));
    }
    return c->friction && seen;
}

void tp_narrow_by_crowd(const tp_crowd_writer *c, int body, tp_expr *length, tp_narrowest *friction) {
    *length = tp_min(tp_register_at(c->w->ode, c->out->indentation_slot + body).value, *length);
    for (int part = 0; part < 2; part++) narrow(&friction->speed[part], c->friction[body].speed[0]);
}

/* A pair may give its row any reason that there is by now. */
static void pass_on_failures(tp_crowd_writer *c) {
    tp_ode_writer *ode = c->w->ode;
    tp_pair_crowd *out = c->out;
    out->memory_reason = tp_add_reason(ode->build, TP_ROW_OUT_OF_MODEL, "there was no memory for the row's near pairs");
    out->failure = tp_memory(ode, tp_number_in(ode, 0));
    for (int reason = 1; reason < ode->build->n_reasons; reason++)
        tp_ode_add_check(ode, (tp_check){tp_eq(out->failure.value, tp_number_in(ode, reason)), reason});
}

bool tp_write_pair_kinds(tp_crowd_writer *c) {
    tp_writer *w = c->w;
    tp_pair_crowd *out = c->out;
    out->ode = w->ode->out;
    out->model = &w->scene->model;
    out->solids = w->scene->groups->solids;
    out->indentation_slot = tp_reserve(w->build->compiler, out->model->n_bodies);
    if (!tp_add_crowd_signals(c) || !tp_sort_sources(c) || !write_kinds(c) || !tp_place_numbers(c) ||
        !write_envelopes(c) || !find_narrowest_friction(c))
        return false;
    pass_on_failures(c);
    w->ode->out->satellites =
        (tp_satellites){&tp_crowd_hooks, out, {out->measure[TP_AT_STAGE], out->measure[TP_AT_END]}};
    return true;
}
