#include "solve/cone/split.h"

#include "base/forest.h"

#include <string.h>

struct tp_splitter {
    tp_island island;
    tp_ordering *ordering;
    const tp_cone_problem *problem;
    int next;
    /* Of each velocity. A node is known by its first. */
    unsigned char *size;    /* of the node that begins there, or 0 */
    int *parent;            /* a forest with a tree for each island */
    int *first_block;       /* of a root's island, or -1 */
    int *number;            /* of a node within its island, before it is ordered; or -1 */
    int *next_block;        /* of each block: in its island, or -1 */
    bool *leads;            /* of each block: it is the first of an island that is not solved */
    tp_velocity_run *spare; /* for the island's nodes in their new order */
};

tp_splitter *tp_splitter_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena) {
    tp_splitter *s = TP_TAKE(arena, tp_splitter, 1);
    if (!s) return NULL;
    *s = (tp_splitter){.island = tp_take_island(&(tp_island_sizes){limits->blocks, limits->nodes}, arena),
                       .ordering = tp_ordering_create(limits->nodes, arena),
                       .size = TP_TAKE(arena, unsigned char, limits->velocities + 1),
                       .parent = TP_TAKE(arena, int, limits->velocities + 1),
                       .first_block = TP_TAKE(arena, int, limits->velocities + 1),
                       .number = TP_TAKE(arena, int, limits->velocities + 1),
                       .next_block = TP_TAKE(arena, int, limits->blocks),
                       .leads = TP_TAKE(arena, bool, limits->blocks),
                       .spare = TP_TAKE(arena, tp_velocity_run, limits->nodes)};
    s->island.blocks = TP_TAKE(arena, tp_constraint_block *, limits->blocks);
    s->island.nodes = TP_TAKE(arena, tp_velocity_run, limits->nodes);
    s->island.g = TP_TAKE(arena, tp_jacobian, limits->blocks);
    s->island.system = tp_system_create(limits->nodes, (size_t)limits->nodes * (size_t)limits->nodes / 2, isa, arena);
    s->island.facets = limits->facets;
    return arena->failed ? NULL : s;
}

/* A block has all of a body's velocities or none. Nodes end wherever some block's do, and after three. */
static void find_nodes(tp_splitter *s, int velocities) {
    unsigned char *restrict size = s->size;
    memset(size, 0, (size_t)velocities + 1);
    size[0] = 1;
    for (int i = 0; i < s->problem->count; i++) {
        const int width = s->problem->blocks[i].width, *velocity = s->problem->blocks[i].velocity;
        int end = 0;
        for (int j = 0, run; j < width; j += run) {
            int v = velocity[j];
            run = j + 2 < width && velocity[j + 2] == v + 2 ? 3 : 1;
            size[v == end ? 0 : v] = size[v == end ? 0 : end] = 1;
            end = v + run;
        }
        size[end] = 1;
    }
    for (int v = 0, length; v < velocities; v += length) {
        for (length = 1; length < 3 && v + length < velocities && !size[v + length];) length++;
        size[v] = (unsigned char)length;
    }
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
        if (block->width == 0) continue;
        const int root = tp_root_of(s->parent, block->velocity[0]);
        for (int j = s->size[block->velocity[0]]; j < block->width; j += s->size[block->velocity[j]])
            s->parent[tp_root_of(s->parent, block->velocity[j])] = root;
    }
    for (int i = count - 1; i >= 0; i--) {
        int *first = &s->first_block[tp_root_of(s->parent, blocks[i].width ? blocks[i].velocity[0] : velocities)];
        s->next_block[i] = *first;
        s->leads[i] = !blocks[i].solved || (*first >= 0 && s->leads[*first]);
        if (*first >= 0) s->leads[*first] = false;
        *first = i;
    }
}

/* Adds a block to the island. Its nodes are numbered as they come. */
static void take(tp_splitter *s, tp_constraint_block *block) {
    tp_island *island = &s->island;
    const int i = island->count++, rows = block->bilateral || block->friction == 0 ? 1 : block->rows;
    tp_jacobian *g = &island->g[i];
    island->blocks[i] = block;
    island->bilateral += block->bilateral;
    if (rows > island->rows) island->rows = rows;
    island->weight[i] = block->weight;
    island->softness[i] = block->bilateral ? block->softness : 0;
    island->friction[i] = rows > 1 ? block->friction : 0;
    for (int k = 0; k < 3; k++) {
        island->p.at[k][i] = k < rows ? block->p[k] : 0;
        island->q.at[k][i] = k < rows ? block->q[k] : 0;
    }
    int nodes = 0;
    for (int first = 0, size; first < block->width; first += size, nodes++) {
        int v = block->velocity[first];
        size = s->size[v];
        if (s->number[v] < 0) {
            island->nodes[s->number[v] = island->system->matrix.nodes++] =
                (tp_velocity_run){v, size, island->velocities};
            island->velocities += size;
        }
        g->node[nodes] = s->number[v];
        memset(g->g[nodes], 0, sizeof g->g[nodes]);
        for (int k = 0; k < rows; k++) {
            if (size == 3) memcpy(g->g[nodes][k], &block->g[k][first], 3 * sizeof(double));
            for (int j = 0; size < 3 && j < size; j++) g->g[nodes][k][j] = block->g[k][first + j];
        }
    }
    g->rows = rows;
    g->nodes = nodes;
}

const tp_island *tp_take_next_island(tp_splitter *s) {
    const tp_cone_problem *problem = s->problem;
    while (s->next < problem->count && !s->leads[s->next]) s->next++;
    if (s->next == problem->count) return NULL;
    tp_island *island = &s->island;
    island->count = island->bilateral = island->velocities = island->system->matrix.nodes = 0;
    island->rows = 1;
    for (int i = s->next++; i >= 0; i = s->next_block[i]) take(s, &problem->blocks[i]);
    island->columns = TP_NODE * island->system->matrix.nodes;
    island->scale = problem->scale;
    island->tolerance = problem->tolerance;
    island->driven = problem->driven;
    return island;
}

/* Gives a block's nodes their new numbers, in ascending order, and finds their links. */
static void renumber(const tp_ordering *ordering, tp_jacobian *g, const tp_sparse *matrix) {
    for (int a = 0; a < g->nodes; a++) {
        int node = ordering->place[g->node[a]], b = a;
        for (; b > 0 && g->node[b - 1] > node; b--) {
            double later[3][TP_NODE];
            memcpy(later, g->g[b - 1], sizeof later);
            memcpy(g->g[b - 1], g->g[b], sizeof later);
            memcpy(g->g[b], later, sizeof later);
            g->node[b] = g->node[b - 1];
        }
        g->node[b] = node;
    }
    for (int a = 0, pair = 0; a < g->nodes; a++)
        for (int b = a + 1; b < g->nodes; b++) g->link[pair++] = tp_link_between(matrix, g->node[a], g->node[b]);
}

void tp_plan_island(tp_splitter *s) {
    tp_island *island = &s->island;
    tp_sparse *matrix = &island->system->matrix;
    tp_ordering_start(s->ordering, matrix->nodes);
    for (int i = 0; i < island->count; i++) tp_ordering_connect(s->ordering, island->g[i].nodes, island->g[i].node);
    tp_order(s->ordering);
    tp_ordering_links(s->ordering, matrix);
    tp_system_plan(island->system);
    tp_velocity_run *found = island->nodes;
    island->nodes = s->spare;
    s->spare = found;
    for (int j = 0; j < matrix->nodes; j++) island->nodes[j] = found[s->ordering->old[j]];
    for (int i = 0; i < island->count; i++) renumber(s->ordering, &island->g[i], matrix);
}

const tp_island *tp_next_island(tp_splitter *s) {
    const tp_island *island = tp_take_next_island(s);
    if (island) tp_plan_island(s);
    return island;
}
