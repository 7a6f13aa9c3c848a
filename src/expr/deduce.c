#include "expr/deduce.h"

#include "expr/intern.h"
#include "expr/transform.h"

#include <stdlib.h>

typedef struct finding {
    tp_expr node;
    double number;
} finding;

typedef struct findings {
    tp_arena arena;
    finding *at;
    size_t count;
} findings;

static void list_node(void *context, tp_expr node) {
    findings *f = context;
    finding *list = f->arena.failed ? NULL : tp_arena_grow(&f->arena, f->at, f->count, sizeof *list);
    if (!list) return;
    list[f->count++].node = node;
    f->at = list;
}

static int by_id(const void *a, const void *b) {
    return ((const finding *)a)->node->id - ((const finding *)b)->node->id;
}

double tp_deduce(tp_expr root, tp_deduction rule, void *context) {
    findings f = {0};
    double number = 0;
    tp_visit(&root, 1, list_node, &f);
    /* A node's arguments are older than it is. */
    if (f.at) qsort(f.at, f.count, sizeof *f.at, by_id);
    for (size_t k = 0; f.at && k < f.count; k++) {
        double of[3] = {0};
        for (int i = 0; i < 3; i++) {
            finding key = {.node = f.at[k].node->arg[i]};
            const finding *known = key.node ? bsearch(&key, f.at, k, sizeof key, by_id) : NULL;
            if (known) of[i] = known->number;
        }
        number = f.at[k].number = rule(context, f.at[k].node, of);
    }
    if (f.arena.failed) tp_graph_arena(root->graph)->failed = true;
    tp_arena_free(&f.arena);
    return number;
}
