/* A breadth-first search finds an island. A second one, from where the first ended, numbers its velocities so that
 * neighbours are close (Cuthill and McKee), which keeps the envelope of its matrices narrow. */
#include "rigid/island.h"

#include <string.h>

struct tp_splitter {
    int velocities, count, next;
    tp_item *items, **members;
    int *start, *touching; /* the items at velocity v are touching[start[v]] to touching[start[v + 1] - 1] */
    int *column;           /* of each velocity, or -1 */
    bool *taken;
};

tp_splitter *tp_splitter_create(int items, int velocities, tp_arena *arena) {
    tp_splitter *splitter = TP_TAKE(arena, tp_splitter, 1);
    if (!splitter) return NULL;
    *splitter = (tp_splitter){.velocities = velocities,
                              .members = TP_TAKE(arena, tp_item *, items),
                              .start = TP_TAKE(arena, int, velocities + 2),
                              .touching = TP_TAKE(arena, int, (size_t)items *TP_BLOCK_WIDTH),
                              .column = TP_TAKE(arena, int, velocities),
                              .taken = TP_TAKE(arena, bool, items)};
    return arena->failed ? NULL : splitter;
}

void tp_split(tp_splitter *splitter, tp_item *items, int count) {
    int *start = splitter->start;
    splitter->items = items;
    splitter->count = count;
    splitter->next = 0;
    memset(start, 0, (size_t)(splitter->velocities + 2) * sizeof *start);
    memset(splitter->taken, 0, (size_t)count * sizeof *splitter->taken);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < items[i].width; j++) start[items[i].block->velocity[j] + 2]++;
    for (int v = 0; v < splitter->velocities; v++) {
        start[v + 2] += start[v + 1];
        splitter->column[v] = -1;
    }
    for (int i = 0; i < count; i++)
        for (int j = 0; j < items[i].width; j++) splitter->touching[start[items[i].block->velocity[j] + 1]++] = i;
}

static void take(tp_splitter *splitter, int index, tp_island *island) {
    if (splitter->taken[index]) return;
    splitter->taken[index] = true;
    tp_item *item = island->items[island->count++] = &splitter->items[index];
    int least = splitter->velocities, most = 0;
    for (int j = 0; j < item->width; j++) {
        int *column = &splitter->column[item->block->velocity[j]];
        if (*column < 0) *column = island->columns++;
        item->column[j] = *column;
        if (*column < least) least = *column;
        if (*column > most) most = *column;
    }
    item->first_column = least;
    item->last_column = most;
}

static void begin(tp_splitter *splitter, tp_island *island) {
    island->count = island->columns = 0;
    island->items = splitter->members;
}

static void search(tp_splitter *splitter, int seed, tp_island *island) {
    begin(splitter, island);
    take(splitter, seed, island);
    for (int k = 0, searched = 0; k < island->count; k++) {
        const tp_item *item = island->items[k];
        int reached = searched;
        for (int j = 0; j < item->width; j++) {
            if (item->column[j] < searched) continue;
            int v = item->block->velocity[j];
            for (int at = splitter->start[v]; at < splitter->start[v + 1]; at++)
                take(splitter, splitter->touching[at], island);
            reached++;
        }
        searched = reached;
    }
}

bool tp_next_island(tp_splitter *splitter, tp_island *island) {
    while (splitter->next < splitter->count && splitter->taken[splitter->next]) splitter->next++;
    if (splitter->next == splitter->count) return false;
    search(splitter, splitter->next, island);
    if (island->columns <= 2 * TP_PANEL) return true;
    for (int k = 0; k < island->count; k++) {
        const tp_item *item = island->items[k];
        splitter->taken[item - splitter->items] = false;
        for (int j = 0; j < item->width; j++) splitter->column[item->block->velocity[j]] = -1;
    }
    search(splitter, (int)(island->items[island->count - 1] - splitter->items), island);
    return true;
}

void tp_whole_island(tp_splitter *splitter, tp_island *island) {
    begin(splitter, island);
    for (int i = 0; i < splitter->count; i++) take(splitter, i, island);
}

void tp_island_motion(const tp_island *island, double *x) {
    memset(x, 0, (size_t)island->columns * sizeof *x);
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        for (int k = 0; k < item->rows && item->p[0] != 0; k++) tp_item_add(item, k, item->p[k], x);
    }
}
