#include "mechanics/kinds.h"

#include "geometry/shapes/outline.h"
#include "geometry/turned/meridian.h"
#include "mechanics/groups.h"

#include <string.h>

static void mix(tp_pair_source *source, uint64_t part) {
    source->key = (source->key ^ part) * 0x9e3779b97f4a7c15U + (source->key >> 29);
}

void tp_add_to_form(tp_pair_source *source, const int *values, int count) {
    for (int i = 0; i < count; i++) mix(source, (uint64_t)values[i]);
}

void tp_add_numbers(tp_pair_source *source, tp_expr *numbers, int count) {
    for (int i = 0; i < count; i++) {
        mix(source, numbers[i] != NULL);
        if (!numbers[i]) continue;
        tp_expr **all =
            (tp_expr **)tp_arena_grow(source->arena, (void *)source->numbers, (size_t)source->count, sizeof(tp_expr *));
        if (all) (source->numbers = all)[source->count++] = &numbers[i];
    }
}

void tp_add_shape_numbers(tp_pair_source *source, tp_shape *shape) {
    int count = 0;
    tp_expr **places = tp_shape_numbers(source->arena, shape, &count);
    if (shape->polyhedron && shape->n_vertices)
        mix(source, (uintptr_t)shape->polyhedron); /* a turned shape may meet it */
    if (tp_is_chain(shape)) mix(source, (uintptr_t)shape->recipe);
    if (shape->meridian) mix(source, shape->meridian->digest);
    for (int i = 0; places && i < count; i++) {
        tp_add_numbers(source, places[i], 1);
        if (i < count - 3 * shape->n_vertices - shape->n_numbers)
            mix(source, (uint64_t)((char *)places[i] - (char *)shape));
    }
}

/* NULL without memory. */
static tp_pair_source *new_source(tp_arena *arena, const tp_sorting *sorting) {
    tp_pair_source *source = TP_TAKE(arena, tp_pair_source, 1);
    void *traits = tp_arena_take(arena, 1, sorting->traits_size);
    if (!source || !traits) return NULL;
    *source = (tp_pair_source){.traits = traits, .key = 1, .arena = arena};
    return source;
}

static bool join_sort(tp_kinds *kinds, tp_pair_source *source) {
    int index = 0;
    while (index < kinds->n_sorts &&
           (kinds->sorts[index].first->key != source->key || kinds->sorts[index].first->count != source->count))
        index++;
    if (index == kinds->n_sorts) {
        tp_sort *sorts = tp_arena_grow(source->arena, kinds->sorts, (size_t)kinds->n_sorts, sizeof *sorts);
        tp_variation *variation = TP_TAKE(source->arena, tp_variation, source->count);
        if (!sorts || !variation) return false;
        (kinds->sorts = sorts)[kinds->n_sorts++] = (tp_sort){.first = source, .variation = variation};
    }
    tp_sort *sort = &kinds->sorts[source->sort = index];
    sort->last = source;
    for (int i = 0; i < source->count; i++) {
        tp_expr own = *source->numbers[i];
        tp_variation variation = tp_is_constant(own) && own != *sort->first->numbers[i] ? TP_PER_ROW : own->variation;
        if (variation > sort->variation[i]) sort->variation[i] = variation;
    }
    return true;
}

static bool add_source(const tp_scene *scene, tp_kinds *kinds, int index) {
    const tp_sorting *sorting = &kinds->sorting;
    tp_pair_source *source = kinds->sources[index] = new_source(scene->build->arena, sorting);
    if (!source) return false;
    if (index < 2 * kinds->n_shapes)
        sorting->describe_shape(sorting->context, index / 2, index % 2, source);
    else
        sorting->describe_contact(sorting->context, index - 2 * kinds->n_shapes, source);
    sorting->list_numbers(source);
    if (source->arena->failed || !join_sort(kinds, source)) return false;
    tp_solids *solids = scene->groups->solids;
    int solid = index < 2 * kinds->n_shapes && index % 2 ? solids->shapes[index / 2].solid : -1;
    return solid < 0 || tp_prepare_solid(scene, solids, &solids->of[solid]);
}

static bool are_alike(const tp_kind *a, const tp_kind *b) {
    return a->is_searched == b->is_searched && !memcmp(a->sorts, b->sorts, sizeof a->sorts);
}

/* Gives the pair its kind, whose `end_pair` counts it. */
static bool find_kind(const tp_scene *scene, tp_kinds *kinds, tp_listed_pair *pair, bool is_searched) {
    tp_kind kind = {.is_searched = is_searched};
    for (int which = 0; which < TP_PAIR_SOURCES; which++) {
        int index = tp_source_of(kinds, pair, is_searched, which);
        if (!kinds->sources[index] && !add_source(scene, kinds, index)) return false;
        kind.sorts[which] = kinds->sources[index]->sort;
    }
    for (pair->kind = 0; pair->kind < kinds->count && !are_alike(&kinds->of[pair->kind], &kind);) pair->kind++;
    if (pair->kind == kinds->count) {
        tp_kind *all = tp_arena_grow(scene->build->arena, kinds->of, (size_t)kinds->count, sizeof *all);
        if (!all) return false;
        (kinds->of = all)[kinds->count++] = kind;
    }
    kinds->of[pair->kind].end_pair++;
    return true;
}

static bool find_kinds(const tp_scene *scene, const bool *wanted, tp_kinds *kinds, tp_listed_pair *found) {
    for (int c = 0; c < scene->model.n_contacts; c++)
        for (int p = 0; (!wanted || wanted[c]) && p < scene->model.contacts[c].n_pairs; p++) {
            const tp_pair *pair = &scene->model.contacts[c].pairs[p];
            bool is_searched = tp_is_searched(scene, scene->groups, c, pair);
            if (is_searched && !tp_leads_group(scene->groups, pair)) continue;
            found[kinds->n_pairs] = (tp_listed_pair){{pair->shape[0], pair->shape[1]}, c, 0};
            if (!find_kind(scene, kinds, &found[kinds->n_pairs++], is_searched)) return false;
        }
    return true;
}

static void order_pairs(tp_kinds *kinds, const tp_listed_pair *found) {
    for (int k = 0, first = 0; k < kinds->count; k++) {
        kinds->of[k].first_pair = first;
        first += kinds->of[k].end_pair;
        kinds->of[k].end_pair = kinds->of[k].first_pair;
    }
    for (int p = 0; p < kinds->n_pairs; p++) kinds->pairs[kinds->of[found[p].kind].end_pair++] = found[p];
}

tp_kinds *tp_sort_pairs(const tp_scene *scene, const bool *wanted, const tp_sorting *sorting) {
    tp_arena *arena = scene->build->arena, scratch = {0};
    const tp_model *model = &scene->model;
    size_t most = 0;
    for (int c = 0; c < model->n_contacts; c++) most += (size_t)model->contacts[c].n_pairs;
    tp_kinds *kinds = TP_TAKE(arena, tp_kinds, 1);
    if (!kinds) return NULL;
    int n_sources = 2 * model->n_shapes + model->n_contacts;
    *kinds = (tp_kinds){*sorting,
                        model->n_shapes,
                        n_sources,
                        .sources = TP_TAKE(arena, tp_pair_source *, n_sources),
                        .sorts = TP_TAKE(arena, tp_sort, 0),
                        .of = TP_TAKE(arena, tp_kind, 0),
                        .pairs = TP_TAKE(arena, tp_listed_pair, most)};
    tp_listed_pair *found = TP_TAKE(&scratch, tp_listed_pair, most);
    arena->failed |= !found;
    bool is_sorted = found && !arena->failed && find_kinds(scene, wanted, kinds, found);
    if (is_sorted) order_pairs(kinds, found);
    tp_arena_free(&scratch);
    return is_sorted ? kinds : NULL;
}

tp_pair_source *tp_pattern_of(const tp_kinds *kinds, int sort, tp_compiler *compiler, tp_variation least) {
    const tp_sort *own = &kinds->sorts[sort];
    tp_pair_source *pattern = new_source(own->first->arena, &kinds->sorting);
    if (!pattern) return NULL;
    memcpy(pattern->traits, own->first->traits, kinds->sorting.traits_size);
    pattern->sort = sort;
    kinds->sorting.list_numbers(pattern);
    if (pattern->arena->failed) return NULL;
    for (int i = 0; i < pattern->count; i++)
        if (own->variation[i] != TP_CONSTANT)
            *pattern->numbers[i] =
                tp_slot(compiler, tp_reserve(compiler, 1), own->variation[i] > least ? own->variation[i] : least);
    return pattern;
}
