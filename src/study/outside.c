#include "study/outside.h"

#include "expr/transform.h"
#include "study/conditions.h"

#include <math.h>

/* The share of a table's range by which an argument may pass an end, where it has that end's value. */
static const double ROUNDING = 1e-9;

/* A mask: a value rests on a table beyond its ends. And which table that then is, from 1. */
typedef struct tp_excursion {
    tp_expr holds, table;
} tp_excursion;

tp_expr tp_is_beyond(const tp_lookup *table, tp_expr x, const bool passes[2]) {
    double slack = ROUNDING * (table->high - table->low);
    tp_expr below = passes[0] ? tp_lt(x, tp_like(x, table->low - slack)) : tp_boolean(x->graph, false);
    return passes[1] ? tp_or(below, tp_gt(x, tp_like(x, table->high + slack))) : below;
}

static tp_excursion *kept(tp_reader *r, tp_excursion found) {
    if (tp_is_never(found.holds)) return NULL;
    tp_excursion *room = TP_SCRATCH(r, tp_excursion, 1);
    *room = found;
    return room;
}

/* NULL stands for none. */
static tp_excursion *either(tp_reader *r, tp_excursion *a, tp_excursion *b) {
    if (!a || !b || a == b) return a ? a : b;
    return kept(r, (tp_excursion){tp_or(a->holds, b->holds), tp_select(a->holds, a->table, b->table)});
}

static tp_excursion *only_where(tp_reader *r, tp_excursion *of, tp_expr mask) {
    return of ? kept(r, (tp_excursion){tp_and(of->holds, mask), of->table}) : NULL;
}

/* A mask: one side of an `and` or an `or` does not settle it alone. */
static tp_expr leaves_open(tp_expr node, int side, const tp_excursion *of_side) {
    tp_expr open = node->op == TP_OP_AND ? node->arg[side] : tp_not(node->arg[side]);
    return of_side ? tp_or(open, of_side->holds) : open;
}

static void note(tp_reader *r, tp_notes *notes, tp_expr node, tp_excursion *found) {
    if (found) tp_set_note(notes, &r->scratch, node, found);
    if (r->scratch.failed) tp_reject_memory(r);
}

static void inherit(tp_reader *r, tp_expr node) {
    if (!node->arg[0] || tp_note(&r->excursions, node)) return;
    tp_excursion *of[3];
    for (int i = 0; i < 3; i++) of[i] = node->arg[i] ? tp_note(&r->excursions, node->arg[i]) : NULL;
    if (node->op == TP_OP_SELECT) {
        of[1] = only_where(r, of[1], node->arg[0]);
        if (of[2]) of[2] = only_where(r, of[2], tp_not(node->arg[0]));
    }
    tp_excursion *found = either(r, either(r, of[0], of[1]), either(r, of[2], tp_note(&r->calls, node)));
    if (found && (node->op == TP_OP_AND || node->op == TP_OP_OR))
        found = only_where(r, found, tp_and(leaves_open(node, 0, of[0]), leaves_open(node, 1, of[1])));
    note(r, &r->excursions, node, found);
}

/* A visit holds memory of its own, so nothing may jump out of it. */
typedef struct node_list {
    tp_arena *arena;
    tp_expr *nodes;
    int count;
} node_list;

static void list_node(void *context, tp_expr node) {
    node_list *list = context;
    tp_expr *nodes = tp_arena_grow(list->arena, (void *)list->nodes, (size_t)list->count, sizeof(tp_expr));
    if (nodes) (list->nodes = nodes)[list->count++] = node;
}

static tp_excursion *excursion_of(tp_reader *r, tp_expr value) {
    if (!r->calls.by_id || !value->arg[0]) return NULL;
    node_list list = {.arena = &r->scratch};
    tp_visit(&value, 1, list_node, &list);
    if (r->scratch.failed) tp_reject_memory(r);
    for (int i = 0; i < list.count; i++) inherit(r, list.nodes[i]);
    return tp_note(&r->excursions, value);
}

void tp_note_call(tp_reader *r, const tp_lookup *table, tp_expr piece, tp_expr beyond) {
    note(r, &r->calls, piece, kept(r, (tp_excursion){beyond, tp_like(beyond, (double)(table - r->plan->tables + 1))}));
}

static void demand_within(tp_reader *r, tp_origin at, const tp_excursion *found) {
    for (int i = 0; i < r->plan->n_tables; i++) {
        const tp_lookup *table = &r->plan->tables[i];
        if (table->outside != TP_OUTSIDE_FAIL || !table->count) continue;
        tp_expr leaves = tp_and(found->holds, tp_eq(found->table, tp_like(found->table, i + 1)));
        tp_demand(r, at, tp_not(leaves), NULL, TP_OUTSIDE_TABLE, table->name, table->low, table->high);
    }
}

void tp_keep_within_tables(tp_reader *r, tp_origin at, tp_expr value) {
    tp_excursion *found = excursion_of(r, value);
    if (!found) return;
    if (found->holds->variation == TP_PER_STEP || found->table->variation == TP_PER_STEP)
        r->at_any_time = either(r, r->at_any_time, found);
    else
        demand_within(r, at, found);
}

static void watch_first(tp_reader *r, const tp_excursion *found, tp_output watch) {
    watch.reducer = TP_REDUCE_EVENT;
    watch.value = found->table;
    watch.when = found->holds;
    watch.nth = tp_like(found->table, 1);
    watch.fails = TP_FAILS_OUTSIDE;
    tp_add_watch(r, watch);
}

void tp_keep_output_within_tables(tp_reader *r, tp_expr value, const tp_output *output, bool in_window) {
    const tp_excursion *found = excursion_of(r, value);
    if (!found) return;
    if (tp_is_always(found->holds) && tp_is_constant(found->table)) demand_within(r, output->origin, found);
    tp_output watch = *output;
    watch.watch = 0;
    if (in_window) {
        watch_first(r, found, watch);
        return;
    }
    watch.value = tp_select(found->holds, found->table, tp_like(value, 0));
    watch.fails = TP_FAILS_OUTSIDE;
    tp_add_watch(r, watch);
}

tp_expr tp_nan_outside_tables(tp_reader *r, tp_expr value, tp_expr meant) {
    const tp_excursion *found = excursion_of(r, value);
    return found ? tp_select(found->holds, tp_like(meant, NAN), meant) : meant;
}

tp_expr tp_keep_outline_within_tables(tp_reader *r, tp_origin at, tp_expr value, tp_expr meant) {
    const tp_excursion *found = excursion_of(r, value);
    for (int end = 0; found && end < 2; end++) {
        tp_map *there = tp_granted(r, tp_substitution(r->graph, NULL, NULL));
        tp_map_set(there, tp_input_node(r->graph, TP_INPUT_TIME, 0, TP_PER_STEP), tp_like(value, 2 * M_PI * end));
        demand_within(r, at, &(tp_excursion){tp_map_get(there, found->holds), tp_map_get(there, found->table)});
    }
    return tp_nan_outside_tables(r, value, meant);
}

void tp_watch_tables(tp_reader *r) {
    tp_analysis *analysis = &r->plan->analysis;
    if (!r->at_any_time) return;
    analysis->outside = r->at_any_time->holds;
    analysis->stop = analysis->stop ? tp_or(analysis->stop, analysis->outside) : analysis->outside;
    watch_first(r, r->at_any_time, (tp_output){.name = "tables", .origin = analysis->origin, .is_of_model = true});
}
