/* A value belongs to the innermost region that holds all its uses. A WHEN uses its second argument within the region of
 * its mask, and the others outside. What several regions of one mask use goes into a region of that mask too. */
#include "expr/passes/passes.h"

typedef struct finder {
    tp_routine *routine;
    int32_t *newest; /* by value: the newest region with it for a mask, or 0 */
    int32_t *older;  /* by region: the one before with the same mask */
    int spare;       /* regions that may yet be made for no WHEN */
} finder;

static int common_region(const tp_region *regions, int a, int b) {
    while (a != b) {
        if (regions[a].depth >= regions[b].depth)
            a = regions[a].parent;
        else
            b = regions[b].parent;
    }
    return a;
}

static bool is_under(const tp_region *regions, int region, int mask) {
    while (region && regions[region].mask != mask) region = regions[region].parent;
    return region != 0;
}

/* The region of `mask` within `outer`; or `outer`, if another would gain nothing or be too deep. */
static int inner_region(finder *f, int outer, int mask) {
    tp_region *regions = f->routine->regions;
    if (regions[outer].depth == TP_DEEPEST_REGION || is_under(regions, outer, mask)) return outer;
    for (int r = f->newest[mask]; r; r = f->older[r])
        if (regions[r].parent == outer) return r;
    int fresh = f->routine->region_count++;
    regions[fresh] = (tp_region){outer, regions[outer].depth + 1, .mask = mask};
    f->older[fresh] = f->newest[mask];
    f->newest[mask] = fresh;
    return fresh;
}

/* The region of all the masks that two have in common. */
static int shared_region(finder *f, int a, int b) {
    if (a == TP_NONE) return b;
    tp_region *regions = f->routine->regions;
    int common = common_region(regions, a, b), masks[TP_DEEPEST_REGION], count = 0;
    for (; a != common; a = regions[a].parent)
        if (is_under(regions, b, regions[a].mask)) masks[count++] = regions[a].mask;
    while (count && f->spare) {
        int before = f->routine->region_count;
        common = inner_region(f, common, masks[--count]);
        regions[common].is_shared = true;
        f->spare -= f->routine->region_count - before;
    }
    return common;
}

bool tp_find_regions(tp_routine *routine, tp_arena *arena) {
    tp_value *values = routine->values;
    int most = 1;
    for (int i = 0; i < routine->count; i++) {
        most += values[i].op == TP_OP_WHEN;
        values[i].is_exposed = values[i].output != TP_NONE;
        values[i].region = values[i].output == TP_NONE && !tp_is_leaf(&values[i]) ? TP_NONE : 0;
    }
    finder f = {routine, TP_TAKE(arena, int32_t, routine->count), TP_TAKE(arena, int32_t, most + most), most};
    routine->regions = TP_TAKE(arena, tp_region, most + most);
    routine->region_count = 1;
    if (!f.newest || !f.older || !routine->regions) return false;

    for (int i = routine->count - 1; i >= 0; i--) {
        tp_value *value = &values[i];
        int outer = value->region;
        if (value->op == TP_OP_WHEN) value->region = inner_region(&f, outer, value->arg[0]);
        if (value->op == TP_OP_WHEN && value->region == outer) value->op = TP_OP_SELECT;
        for (int k = 0; k < value->count; k++) {
            tp_value *arg = &values[value->arg[k]];
            int place = k == 1 ? value->region : outer;
            arg->region = shared_region(&f, arg->region, place);
            if (arg->op == TP_OP_WHEN) arg->is_exposed |= !is_under(routine->regions, place, arg->arg[0]);
        }
    }
    return true;
}
