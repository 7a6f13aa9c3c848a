#include "expr/intern.h"

#include "expr/scalar.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 1 << 23, CHUNK = 1 << 10, FIRST_BUCKETS = 1 << 10 };

typedef struct bucket {
    uint32_t hash;
    int32_t id_plus_one;
} bucket;

/* Most nodes are the newest argument of few others. The first of those are noted beside it, where they are likely to be
 * in the cache, and only the rest go in the buckets. */
enum { NOTED_USERS = 4 };
typedef struct chunk {
    tp_node nodes[CHUNK];
    int32_t users[CHUNK][NOTED_USERS]; /* ids, or 0 */
} chunk;

struct tp_graph {
    tp_arena arena;
    bucket *buckets; /* open addressing, at most half full */
    uint32_t bucket_count, in_buckets;
    int size;
    bool too_large;
    chunk *chunks[MOST_NODES / CHUNK];
};

static tp_node *node_at(const tp_graph *graph, int id) { return &graph->chunks[id / CHUNK]->nodes[id % CHUNK]; }

static uint64_t payload(tp_expr node) {
    uint64_t bits;
    memcpy(&bits, &node->value, sizeof bits);
    return bits;
}

static uint32_t hash_of(tp_expr node) {
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t hash = (payload(node) ^ (payload(node) >> 32)) * odd + node->op;
    for (int i = 0; i < 3; i++) hash = ((hash ^ (hash >> 29)) + (node->arg[i] ? node->arg[i]->id : 0)) * odd;
    return (uint32_t)(hash >> 32);
}

static bool same(tp_expr a, tp_expr b) {
    return a->op == b->op && a->variation == b->variation && payload(a) == payload(b) && a->arg[0] == b->arg[0] &&
           a->arg[1] == b->arg[1] && a->arg[2] == b->arg[2];
}

static bool grow_buckets(tp_graph *graph) {
    uint32_t count = graph->bucket_count ? 2 * graph->bucket_count : FIRST_BUCKETS;
    bucket *buckets = calloc(count, sizeof *buckets);
    if (!buckets) return false;
    for (uint32_t i = 0; i < graph->bucket_count; i++) {
        if (!graph->buckets[i].id_plus_one) continue;
        uint32_t at = graph->buckets[i].hash & (count - 1);
        while (buckets[at].id_plus_one) at = (at + 1) & (count - 1);
        buckets[at] = graph->buckets[i];
    }
    free(graph->buckets);
    graph->buckets = buckets;
    graph->bucket_count = count;
    return true;
}

static bool make_room(tp_graph *graph) {
    graph->too_large |= graph->size == MOST_NODES;
    if (graph->too_large || graph->arena.failed) return false;
    chunk **last = &graph->chunks[graph->size / CHUNK];
    if (!*last) *last = TP_TAKE(&graph->arena, chunk, 1);
    if (2 * graph->in_buckets >= graph->bucket_count && !grow_buckets(graph)) graph->arena.failed = true;
    return !graph->arena.failed;
}

static tp_expr add(tp_graph *graph, const tp_node *wanted) {
    tp_node *made = node_at(graph, graph->size);
    *made = *wanted;
    made->graph = graph;
    made->id = graph->size++;
    return made;
}

/* NULL if the node has no arguments, or its newest has no room left. */
static tp_expr find_or_add_user(tp_graph *graph, const tp_node *wanted) {
    int newest = -1;
    for (int i = 0; i < 3 && wanted->arg[i]; i++)
        if (wanted->arg[i]->id > newest) newest = wanted->arg[i]->id;
    for (int k = 0; newest >= 0 && newest < graph->size && k < NOTED_USERS; k++) {
        int32_t *user = &graph->chunks[newest / CHUNK]->users[newest % CHUNK][k];
        if (!*user) {
            *user = graph->size;
            return add(graph, wanted);
        }
        if (same(node_at(graph, *user), wanted)) return node_at(graph, *user);
    }
    return NULL;
}

/* Node 0 is NaN, which a failed graph gives for everything. */
static tp_expr find_or_add(tp_graph *graph, tp_node wanted) {
    if (!make_room(graph)) return graph->chunks[0] ? node_at(graph, 0) : NULL;
    tp_expr user = find_or_add_user(graph, &wanted);
    if (user) return user;
    uint32_t hash = hash_of(&wanted), last = graph->bucket_count - 1, at = hash & last;
    for (; graph->buckets[at].id_plus_one; at = (at + 1) & last) {
        if (graph->buckets[at].hash != hash) continue;
        tp_expr known = node_at(graph, graph->buckets[at].id_plus_one - 1);
        if (same(known, &wanted)) return known;
    }
    graph->buckets[at] = (bucket){hash, graph->size + 1};
    graph->in_buckets++;
    return add(graph, &wanted);
}

static tp_node operation(tp_op op, tp_expr a, tp_expr b, tp_expr c) {
    tp_node node = {.op = op, .arg = {a, b, c}, .variation = a->variation};
    if (b && b->variation > node.variation) node.variation = b->variation;
    if (c && c->variation > node.variation) node.variation = c->variation;
    return node;
}

tp_graph *tp_graph_create(void) {
    tp_graph *graph = calloc(1, sizeof *graph);
    if (!graph) return NULL;
    tp_constant(graph, NAN);
    if (graph->size) return graph;
    tp_graph_destroy(graph);
    return NULL;
}

void tp_graph_destroy(tp_graph *graph) {
    if (!graph) return;
    tp_arena_free(&graph->arena);
    free(graph->buckets);
    free(graph);
}

tp_status tp_graph_status(const tp_graph *graph, tp_error *err) {
    if (graph->too_large)
        return tp_fail(err, TP_ERR_INPUT, "the study is too large: its equations take over %d operations", MOST_NODES);
    return graph->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

int tp_graph_size(const tp_graph *graph) { return graph->size; }
tp_expr tp_graph_node(const tp_graph *graph, int id) { return node_at(graph, id); }
tp_arena *tp_graph_arena(tp_graph *graph) { return &graph->arena; }

tp_expr tp_constant(tp_graph *graph, double value) {
    return find_or_add(graph, (tp_node){.op = TP_OP_CONSTANT, .value = isnan(value) ? NAN : value});
}

tp_expr tp_boolean(tp_graph *graph, bool holds) {
    return find_or_add(graph, (tp_node){.op = TP_OP_CONSTANT, .value = tp_scalar_mask(holds)});
}

tp_expr tp_input_node(tp_graph *graph, tp_input kind, int index, tp_variation variation) {
    return find_or_add(graph, (tp_node){.op = TP_OP_INPUT, .input = {kind, index}, .variation = variation});
}

tp_expr tp_intern(tp_op op, tp_expr a, tp_expr b, tp_expr c) { return find_or_add(a->graph, operation(op, a, b, c)); }

tp_expr tp_call(tp_scalar_function function, tp_expr a, tp_expr b, tp_expr c) {
    if (!b) b = tp_like(a, 0);
    if (!c) c = tp_like(a, 0);
    if (tp_is_constant(a) && tp_is_constant(b) && tp_is_constant(c))
        return tp_like(a, function(a->value, b->value, c->value));
    tp_node node = operation(TP_OP_CALL, a, b, c);
    node.function = function;
    return find_or_add(a->graph, node);
}
