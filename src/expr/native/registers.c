#include "expr/native/registers.h"

#define EACH_GROUP(g, set) for (uint32_t rest_ = (set), g; rest_ && ((g) = __builtin_ctz(rest_), 1); rest_ &= rest_ - 1)

void tp_save_source(tp_block *b, int32_t slot, tp_source s) {
    for (int way = 0; way < b->ways; way++)
        b->target->store(b->as, slot, way * b->target->register_bytes, tp_register_of(b, s, way));
}

/* Frees the group whose value is needed last; one that must be stored first counts as nearer. */
static int evict(tp_block *b) {
    int best = 0;
    int64_t best_distance = -1;
    EACH_GROUP (g, b->taken & ~b->pinned) {
        int64_t distance = (int64_t)(b->groups[g].next_use - b->now) * (b->groups[g].unsaved ? 1 : 4);
        if (distance <= best_distance) continue;
        best = (int)g;
        best_distance = distance;
    }
    const tp_register_group *it = &b->groups[best];
    if (it->unsaved) tp_save_source(b, it->place, (tp_source){.place = it->place, .group = best});
    return best;
}

int tp_take_group(tp_block *b) {
    int g = tp_free_groups(b) ? __builtin_ctz(~b->taken) : evict(b);
    b->groups[g] = (tp_register_group){.place = INT32_MAX};
    b->taken |= 1U << g;
    b->pinned |= 1U << g;
    return g;
}

void tp_find_source(tp_block *b, tp_source *s) {
    s->group = TP_NO_GROUP;
    EACH_GROUP (g, b->taken) {
        if (b->groups[g].place != s->place) continue;
        s->group = (int)g;
        b->groups[g].next_use = s->next_use;
        b->pinned |= 1U << g;
    }
}

void tp_load_source(tp_block *b, tp_source *s) {
    tp_find_source(b, s);
    if (s->group != TP_NO_GROUP) return;
    s->group = tp_take_group(b);
    b->groups[s->group].place = s->place;
    b->groups[s->group].next_use = s->next_use;
    for (int way = 0; way < (s->place < 0 ? 1 : b->ways); way++)
        b->target->load(b->as, tp_register_of(b, *s, way), s->place, way * b->target->register_bytes);
}

int tp_result_group(tp_block *b, const tp_source *args, int count) {
    for (int k = 0; k < count; k++)
        if (tp_is_spare(args[k])) return args[k].group;
    return tp_take_group(b);
}

int tp_writable_copy(tp_block *b, tp_source s) {
    if (tp_is_writable(s)) return s.group;
    int g = tp_take_group(b);
    for (int way = 0; way < b->ways; way++) {
        if (s.group == TP_NO_GROUP)
            b->target->load(b->as, g * b->ways + way, s.place, way * b->target->register_bytes);
        else
            b->target->move(b->as, g * b->ways + way, tp_register_of(b, s, way));
    }
    return g;
}

void tp_unpin_groups(tp_block *b) {
    EACH_GROUP (g, b->pinned)
        if (!b->groups[g].next_use) b->taken &= ~(1U << g);
    b->pinned = 0;
}
