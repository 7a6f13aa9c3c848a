/* What a compliant pair reads of its shapes and its contact, and where the row keeps that. */
#include "mechanics/laws.h"
#include "penalty/crowd/writer.h"

/* Up to so many contacts are each a sort, so that a row's failure names the very one. */
enum { MOST_NAMED_CONTACTS = 8 };

static void list_numbers(tp_pair_source *source) {
    tp_traits *traits = source->traits;
    tp_pair_side *side = &traits->side;
    tp_contact *contact = &traits->contact;
    tp_friction *friction = &contact->friction;
    tp_vec *rows = side->pose.rotation.row;
    tp_vec *vectors[] = {&side->pose.start, &side->pose.shift, rows,           rows + 1,
                         rows + 2,          &side->linear,     &side->angular, &side->origin};
    tp_expr *numbers[] = {&side->length,        &side->mobility,
                          &side->island_mass,   &friction->coulomb,
                          &friction->breakaway, &friction->breakaway_velocity,
                          &friction->viscous,   &contact->restitution,
                          &contact->damping,    &contact->stiffness,
                          &contact->exponent,   &contact->slip_velocity,
                          &traits->tolerance,   &contact->min_impact_velocity,
                          &traits->duration};
    tp_add_shape_numbers(source, &side->shape);
    tp_add_surroundings(source, &side->surroundings);
    for (int i = 0; i < TP_COUNT(vectors); i++) tp_add_numbers(source, vectors[i]->at, 3);
    for (int i = 0; i < TP_COUNT(numbers); i++) tp_add_numbers(source, numbers[i], 1);
    traits->first_late = source->count;
    tp_add_numbers(source, side->acceleration.at, 3);
    tp_add_numbers(source, side->alpha.at, 3);
}

typedef struct describer {
    const tp_crowd_writer *c;
    const tp_masses *masses;
} describer;

static bool moves(tp_vec v) {
    return v.at[0]->variation == TP_PER_STEP || v.at[1]->variation == TP_PER_STEP || v.at[2]->variation == TP_PER_STEP;
}

static void describe_shape(const void *context, int index, bool is_searched, tp_pair_source *source) {
    const describer *d = context;
    const tp_scene *scene = d->c->w->scene;
    tp_expr island_mass = tp_island_mass(d->masses, scene->model.shapes[index].body);
    tp_pair_side *side = &((tp_traits *)source->traits)->side;
    *side = tp_side_of_shape(scene, index, is_searched, d->c->plain->acceleration, island_mass);
    const tp_shape *shape = &side->shape;
    const int forms[] = {tp_shape_type_index(shape->type),
                         shape->n_vertices,
                         side->n_shapes,
                         side->n_vertices,
                         side->most_corners,
                         side->lobes.near,
                         side->lobes.in_line,
                         side->lobes.round,
                         side->lobes.outer,
                         side->lobes.inner,
                         (int)side->forms,
                         side->is_fixed,
                         side->is_convex,
                         tp_vec_is_zero(shape->at) && tp_shape_is_round(shape),
                         tp_shape_is_point(shape),
                         shape->lateral_curvature && tp_is_value(shape->lateral_curvature, 0),
                         moves(side->pose.shift),
                         moves(side->pose.rotation.row[0]) || moves(side->pose.rotation.row[1])};
    tp_add_to_form(source, forms, TP_COUNT(forms));
}

static void describe_contact(const void *context, int index, tp_pair_source *source) {
    const tp_crowd_writer *c = ((const describer *)context)->c;
    const tp_ode_def *def = &c->w->ode->def;
    const tp_contact *contact = &c->w->scene->model.contacts[index];
    const int forms[] = {c->n_left_out <= MOST_NAMED_CONTACTS ? index : 0, (int)contact->law,
                         tp_has_friction(&contact->friction), tp_remembers_compression(contact),
                         tp_is_value(contact->exponent, 1.5)};
    *(tp_traits *)source->traits =
        (tp_traits){.contact = *contact, .tolerance = def->tolerance, .duration = def->duration};
    tp_add_to_form(source, forms, TP_COUNT(forms));
}

bool tp_sort_sources(tp_crowd_writer *c) {
    tp_arena *arena = c->w->build->arena;
    describer d = {c, tp_masses_create(c->w->scene)};
    const tp_sorting sorting = {sizeof(tp_traits), describe_shape, describe_contact, list_numbers, &d};
    const tp_kinds *sorted = c->out->sorted = d.masses ? tp_sort_pairs(c->w->scene, c->left_out, &sorting) : NULL;
    c->places = sorted ? TP_TAKE(arena, tp_sort_places, sorted->n_sorts) : NULL;
    for (int s = 0; c->places && s < sorted->n_sorts; s++) {
        int count = sorted->sorts[s].first->count, *places = c->places[s].of = TP_TAKE(arena, int, count);
        for (int i = 0; places && i < count; i++) places[i] = -1;
    }
    return c->places && !arena->failed;
}

tp_pair_source *tp_named_pattern(const tp_crowd_writer *c, int sort, tp_compiler *compiler) {
    const tp_sort *own = &c->out->sorted->sorts[sort];
    tp_pair_source *pattern = tp_pattern_of(c->out->sorted, sort, compiler, TP_PER_ROW);
    if (!pattern) return NULL;
    const char **name = &((tp_traits *)pattern->traits)->contact.name;
    if (*name && own->last != own->first)
        *name =
            tp_arena_print(pattern->arena, "%s' to '%s", *name, ((const tp_traits *)own->last->traits)->contact.name);
    return pattern->arena->failed ? NULL : pattern;
}

static tp_timing timing_of(const tp_crowd_writer *c, const tp_pair_source *source, int number) {
    if (c->out->sorted->sorts[source->sort].variation[number] != TP_PER_STEP) return TP_AT_SET_UP;
    return number < ((const tp_traits *)source->traits)->first_late ? TP_AT_STAGE : TP_AT_END;
}

void tp_list_inputs(tp_crowd_writer *c, tp_pair_system *kind, int which, const tp_pair_source *pattern,
                    const bool *read) {
    tp_sort_places *places = &c->places[pattern->sort];
    for (int i = 0; i < pattern->count; i++) {
        tp_expr number = *pattern->numbers[i];
        if (tp_is_constant(number) || !read[number->input.index]) continue;
        tp_timing timing = timing_of(c, pattern, i);
        if (places->of[i] < 0) places->of[i] = places->count[timing]++;
        tp_pair_input *all =
            tp_arena_grow(c->w->build->arena, kind->inputs[timing], (size_t)kind->n_inputs[timing], sizeof *all);
        if (!all) return;
        kind->inputs[timing] = all;
        all[kind->n_inputs[timing]++] = (tp_pair_input){number->input.index, which, places->of[i]};
    }
}

bool tp_place_numbers(tp_crowd_writer *c) {
    tp_build *build = c->w->build;
    tp_pair_crowd *out = c->out;
    tp_pair_source *const *sources = out->sorted->sources;
    int n_sources = out->sorted->n_sources;
    out->first_of_source = tp_arena_take(build->arena, (size_t)n_sources, sizeof *out->first_of_source);
    if (!out->first_of_source) return false;
    int count = 0;
    for (tp_timing timing = 0; timing < TP_TIMINGS; timing++) {
        out->measure[timing] =
            timing == TP_AT_SET_UP ? tp_setup_program(build->compiler) : tp_program_begin(build->compiler);
        for (int s = 0; s < n_sources; s++) {
            out->first_of_source[s][timing] = count;
            if (sources[s]) count += c->places[sources[s]->sort].count[timing];
        }
        out->first_number[timing + 1] = count;
    }
    out->numbers_slot = tp_reserve(build->compiler, count);
    tp_expr *values = TP_TAKE(build->arena, tp_expr, count);
    if (!values) return false;
    for (int s = 0; s < n_sources; s++)
        for (int i = 0; sources[s] && i < sources[s]->count; i++) {
            const tp_sort_places *places = &c->places[sources[s]->sort];
            if (places->of[i] < 0) continue;
            tp_timing timing = timing_of(c, sources[s], i);
            int index = out->first_of_source[s][timing] + places->of[i];
            tp_assign(out->measure[timing], out->numbers_slot + index, values[index] = *sources[s]->numbers[i]);
        }
    c->w->ode->shared = values + out->first_number[TP_AT_STAGE];
    c->w->ode->n_shared = out->first_number[TP_AT_END] - out->first_number[TP_AT_STAGE];
    return true;
}
