#include "expr/transform.h"

#include "expr/derivative.h"
#include "expr/intern.h"

enum { FIRST_CAPACITY = 32, RUN = 16 };

typedef struct entry {
    tp_expr node, image;
} entry;

/* A table by node, so that a map costs what it touches and not what the graph holds. */
struct tp_map {
    tp_graph *target;
    tp_arena *arena;
    bool differentiates;
    tp_rewrite rewrite;
    void *context;
    entry *entries; /* open addressing, at most half full */
    uint32_t count, capacity;
    tp_expr *pending; /* a stack; a nested tp_map_get works above its caller's part */
    uint32_t depth, room;
};

/* Nodes that were made together are asked for together, so each run of ids has its entries side by side. A probe that
 * fails goes on in the next run. */
static entry *place_of(const tp_map *map, tp_expr node) {
    uint32_t at = (uint32_t)(((uint64_t)(node->id / RUN) * 0x9e3779b97f4a7c15U) >> 32) + (uint32_t)node->id % RUN;
    for (;; at += RUN + 1) {
        entry *place = &map->entries[at & (map->capacity - 1)];
        if (!place->node || place->node == node) return place;
    }
}

static tp_expr known_image(const tp_map *map, tp_expr node) { return map->count ? place_of(map, node)->image : NULL; }

static bool grow_table(tp_map *map) {
    uint32_t old_capacity = map->capacity, capacity = old_capacity ? 4 * old_capacity : FIRST_CAPACITY;
    entry *old = map->entries, *entries = TP_TAKE(map->arena, entry, capacity);
    if (!entries) return false;
    map->entries = entries;
    map->capacity = capacity;
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i].node) *place_of(map, old[i].node) = old[i];
    return true;
}

void tp_map_set(tp_map *map, tp_expr node, tp_expr image) {
    if (!map || (2 * map->count >= map->capacity && !grow_table(map))) return;
    entry *place = place_of(map, node);
    map->count += !place->node;
    *place = (entry){node, image};
}

static void push(tp_map *map, tp_expr node) {
    if (map->depth == map->room) {
        tp_expr *pending = tp_arena_grow(map->arena, (void *)map->pending, map->room, sizeof(tp_expr));
        if (!pending) return;
        map->pending = pending;
        map->room++;
    }
    map->pending[map->depth++] = node;
}

static tp_expr copy(tp_graph *target, tp_expr node, const tp_expr args[3]) {
    if (node->graph == target && args[0] == node->arg[0] && args[1] == node->arg[1] && args[2] == node->arg[2])
        return node;
    switch (node->op) {
    case TP_OP_CONSTANT:
        return node == tp_graph_node(node->graph, 0) || node->value == node->value ? tp_constant(target, node->value)
                                                                                   : tp_boolean(target, true);
    case TP_OP_INPUT: return tp_input_node(target, node->input.kind, node->input.index, node->variation);
    case TP_OP_CALL: return tp_call(node->function, args[0], args[1], args[2]);
    default: return tp_apply(node->op, args[0], args[1], args[2]);
    }
}

/* Finds the image of the node on top of the stack, or else stacks an argument that it waits for. */
static void advance(tp_map *map) {
    tp_expr node = map->pending[map->depth - 1], args[3] = {NULL};
    for (int i = 0; i < 3; i++) {
        if (map->differentiates ? !tp_derivative_needs(node, i) : !node->arg[i]) continue;
        args[i] = known_image(map, node->arg[i]);
        if (args[i]) continue;
        push(map, node->arg[i]);
        return;
    }
    tp_expr image = map->rewrite ? map->rewrite(map->context, node, args) : NULL;
    if (!image) image = map->differentiates ? tp_derivative_rule(node, args) : copy(map->target, node, args);
    tp_map_set(map, node, image);
    map->depth--;
}

tp_expr tp_map_get(tp_map *map, tp_expr node) {
    if (!map || !node) return node;
    uint32_t base = map->depth;
    if (!known_image(map, node)) push(map, node);
    while (map->depth > base && !map->arena->failed) advance(map);
    map->depth = base;
    return map->arena->failed ? tp_graph_node(map->target, 0) : known_image(map, node);
}

tp_map *tp_substitution(tp_graph *target, tp_rewrite rewrite, void *context) {
    tp_arena *arena = tp_graph_arena(target);
    tp_map *map = TP_TAKE(arena, tp_map, 1);
    if (map) *map = (tp_map){.target = target, .arena = arena, .rewrite = rewrite, .context = context};
    return map;
}

tp_map *tp_derivative(tp_graph *graph) {
    tp_map *map = tp_substitution(graph, NULL, NULL);
    if (map) map->differentiates = true;
    return map;
}

tp_vec tp_map_vec(tp_map *map, tp_vec v) {
    for (int i = 0; i < 3; i++) v.at[i] = tp_map_get(map, v.at[i]);
    return v;
}

typedef struct visitor {
    void (*visit)(void *context, tp_expr node);
    void *context;
} visitor;

static tp_expr visit_and_keep(void *context, tp_expr node, const tp_expr args[3]) {
    (void)args;
    const visitor *v = context;
    v->visit(v->context, node);
    return node;
}

void tp_visit(const tp_expr *roots, int count, void (*visit)(void *context, tp_expr node), void *context) {
    tp_arena arena = {0};
    visitor v = {visit, context};
    tp_map map = {.arena = &arena, .rewrite = visit_and_keep, .context = &v};
    for (int i = 0; i < count; i++) {
        if (!roots[i]) continue;
        map.target = roots[i]->graph;
        tp_map_get(&map, roots[i]);
        if (arena.failed) tp_graph_arena(map.target)->failed = true;
    }
    tp_arena_free(&arena);
}
