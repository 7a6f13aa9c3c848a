#include "solve/cone/split.h"

#include "base/forest.h"

#include <string.h>

struct tp_splitter {
    tp_island island;
    tp_ordering *ordering;
    const tp_cone_problem *problem;
    int next;
    /* Of each velocity. A node is known by its first. */
    bool *begins;
    int *parent;      /* a forest with a tree for each island */
    int *first_block; /* of a root's island, or -1 */
    int *number;      /* of a node within its island, before it is ordered; or -1 */
    int *next_block;  /* of each block: in its island, or -1 */
    bool *leads;      /* of each block: it is its island's first */
    tp_velocity_run *found;
};

tp_splitter *tp_splitter_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena) {
    tp_splitter *s = TP_TAKE(arena, tp_splitter, 1);
    if (!s) return NULL;
    *s = (tp_splitter){.island = tp_take_island(&(tp_island_sizes){limits->blocks, limits->nodes}, arena),
                       .ordering = tp_ordering_create(limits->nodes, arena),
                       .begins = TP_TAKE(arena, bool, limits->velocities + 1),
                       .parent = TP_TAKE(arena, int, limits->velocities + 1),
                       .first_block = TP_TAKE(arena, int, limits->velocities + 1),
                       .number = TP_TAKE(arena, int, limits->velocities + 1),
                       .next_block = TP_TAKE(arena, int, limits->blocks),
                       .leads = TP_TAKE(arena, bool, limits->blocks),
                       .found = TP_TAKE(arena, tp_velocity_run, limits->nodes)};
    s->island.blocks = TP_TAKE(arena, tp_constraint_block *, limits->blocks);
    s->island.nodes = TP_TAKE(arena, tp_velocity_run, limits->nodes);
    s->island.g = TP_TAKE(arena, tp_jacobian, limits->blocks);
    s->island.system = tp_system_create(limits->nodes, (size_t)limits->nodes * (size_t)limits->nodes / 2, isa, arena);
    s->island.facets = limits->facets;
    return arena->failed ? NULL : s;
}

/* A block has all of a body's velocities or none. Nodes end wherever some block's do, and after three. */
static void find_nodes(tp_splitter *s, int velocities) {
    memset(s->begins, 0, (size_t)velocities * sizeof *s->begins);
    s->begins[0] = s->begins[velocities] = true;
    for (int i = 0; i < s->problem->count; i++) {
        const tp_constraint_block *block = &s->problem->blocks[i];
        for (int j = 0, last = -1; j <= block->width; j++) {
            int v = j < block->width ? block->velocity[j] : 0;
            if (v != last + 1) s->begins[v] = s->begins[last + 1] = true;
            last = v;
        }
    }
    for (int v = 0, size = 0; v < velocities; v++, size++)
        if (s->begins[v] || size == 3) s->begins[v] = true, size = 0;
}

void tp_split(tp_splitter *s, const tp_cone_problem *problem, bool whole) {
    const tp_constraint_block *blocks = problem->blocks;
    int velocities = problem->velocities, count = problem->count;
    s->problem = problem;
    s->next = 0;
    find_nodes(s, velocities);
    for (int v = 0; v <= velocities; v++) {
        s->parent[v] = whole ? velocities : v;
        s->first_block[v] = s->number[v] = -1;
    }
    for (int i = 0; i < count; i++) {
        const tp_constraint_block *block = &blocks[i];
        for (int j = 1; j < block->width; j++)
            if (s->begins[block->velocity[j]])
                s->parent[tp_root_of(s->parent, block->velocity[j])] = tp_root_of(s->parent, block->velocity[0]);
    }
    for (int i = count - 1; i >= 0; i--) {
        s->leads[i] = false;
        if (blocks[i].solved) continue;
        int *first = &s->first_block[tp_root_of(s->parent, blocks[i].width ? blocks[i].velocity[0] : velocities)];
        s->next_block[i] = *first;
        if (*first >= 0) s->leads[*first] = false;
        s->leads[ *first = i] = true;
    }
}

static void take(tp_splitter *s, tp_constraint_block *block) {
    tp_island *island = &s->island;
    tp_jacobian *g = &island->g[island->count];
    island->blocks[island->count++] = block;
    island->bilateral += block->bilateral;
    g->nodes = 0;
    for (int j = 0; j < block->width;) {
        int v = block->velocity[j];
        if (s->number[v] < 0) {
            tp_velocity_run *node = &s->found[s->number[v] = island->system->matrix.nodes++];
            for (*node = (tp_velocity_run){v, 1, island->velocities}; !s->begins[v + node->size];) node->size++;
            island->velocities += node->size;
        }
        g->node[g->nodes++] = s->number[v];
        j += s->found[s->number[v]].size;
    }
}

/* Gives a block's nodes their new numbers, in ascending order, and finds their links. */
static void renumber(const tp_ordering *ordering, tp_jacobian *g, const tp_sparse *matrix) {
    for (int a = 0; a < g->nodes; a++) {
        int node = ordering->place[g->node[a]], b = a;
        for (; b > 0 && g->node[b - 1] > node; b--) g->node[b] = g->node[b - 1];
        g->node[b] = node;
    }
    for (int a = 0, pair = 0; a < g->nodes; a++)
        for (int b = a + 1; b < g->nodes; b++) g->link[pair++] = tp_link_between(matrix, g->node[a], g->node[b]);
}

static void load(const tp_island *island, int i) {
    const tp_constraint_block *block = island->blocks[i];
    tp_jacobian *g = &island->g[i];
    const int rows = g->rows = block->bilateral || block->friction == 0 ? 1 : block->rows;
    island->weight[i] = block->weight;
    island->softness[i] = block->bilateral ? block->softness : 0;
    island->friction[i] = g->rows > 1 ? block->friction : 0;
    for (int k = 0; k < 3; k++) {
        island->p.at[k][i] = k < g->rows ? block->p[k] : 0;
        island->q.at[k][i] = k < g->rows ? block->q[k] : 0;
    }
    for (int a = 0; a < g->nodes; a++) {
        tp_velocity_run node = island->nodes[g->node[a]];
        int first = 0;
        while (block->velocity[first] != node.first) first++;
        for (int k = 0; k < 3; k++)
            for (int j = 0; j < TP_NODE; j++)
                g->g[a][k][j] = k < rows && j < 3 && j < node.size ? block->g[k][first + j] : 0;
    }
}

const tp_island *tp_next_island(tp_splitter *s) {
    const tp_cone_problem *problem = s->problem;
    while (s->next < problem->count && !s->leads[s->next]) s->next++;
    if (s->next == problem->count) return NULL;
    tp_island *island = &s->island;
    tp_sparse *matrix = &island->system->matrix;
    island->count = island->bilateral = island->velocities = matrix->nodes = 0;
    for (int i = s->next++; i >= 0; i = s->next_block[i]) take(s, &problem->blocks[i]);
    tp_ordering_start(s->ordering, matrix->nodes);
    for (int i = 0; i < island->count; i++) tp_ordering_connect(s->ordering, island->g[i].nodes, island->g[i].node);
    tp_order(s->ordering);
    tp_ordering_links(s->ordering, matrix);
    tp_system_plan(island->system);
    for (int j = 0; j < matrix->nodes; j++) island->nodes[j] = s->found[s->ordering->old[j]];
    island->rows = 1;
    for (int i = 0; i < island->count; i++) {
        renumber(s->ordering, &island->g[i], matrix);
        load(island, i);
        if (island->g[i].rows > island->rows) island->rows = island->g[i].rows;
    }
    island->columns = TP_NODE * matrix->nodes;
    island->scale = problem->scale;
    island->tolerance = problem->tolerance;
    island->driven = problem->driven;
    return island;
}
