#include "mechanics/lists.h"

#include "geometry/contour/ends.h"
#include "geometry/contour/numbers.h"
#include "geometry/search/lying_edges.h"
#include "mechanics/overlaps.h"

#include <string.h>

struct tp_lists {
    const tp_groups *groups;
    tp_near_list *lists;     /* by group, then lane */
    const tp_solid **solids; /* by solid, then lane */
    tp_arena arenas[TP_LANES];
    tp_candidate *scratch;
    tp_side lent[TP_LANES][2];
};

tp_lists *tp_lists_create(const tp_groups *groups, tp_arena *arena) {
    tp_lists *made = TP_TAKE(arena, tp_lists, 1);
    if (!made) return NULL;
    made->groups = groups;
    made->lists = TP_TAKE(arena, tp_near_list, groups->count * TP_LANES);
    made->solids = TP_TAKE(arena, const tp_solid *, groups->solids->count *TP_LANES);
    int most = 0;
    for (int i = 0; made->lists && i < groups->count * TP_LANES; i++) {
        int capacity = groups->of[i / TP_LANES].n_slots;
        made->lists[i] =
            (tp_near_list){capacity, groups->dimensions == 3, .slots = TP_TAKE(arena, tp_listed, capacity)};
        if (capacity > most) most = capacity;
    }
    made->scratch = TP_TAKE(arena, tp_candidate, most + 1);
    tp_meeting *meetings = TP_TAKE(arena, tp_meeting, most);
    for (int i = 0; made->lists && i < groups->count * TP_LANES; i++) made->lists[i].meetings = meetings;
    return arena->failed ? NULL : made;
}

void tp_lists_destroy(tp_lists *lists) {
    for (int lane = 0; lists && lane < TP_LANES; lane++) tp_arena_free(&lists->arenas[lane]);
}

bool tp_lists_start(tp_lists *lists, const tp_pack *frame, int64_t lane) {
    const tp_groups *groups = lists->groups;
    for (int g = 0; g < groups->count; g++) {
        tp_near_list *list = &lists->lists[g * TP_LANES + lane];
        for (int i = 0; i < list->capacity; i++)
            list->slots[i].is_used = list->slots[i].is_changed = list->slots[i].is_closed = false;
        *list = (tp_near_list){list->capacity, list->is_spatial, .slots = list->slots, .meetings = list->meetings};
    }
    for (int s = 0; s < groups->solids->count; s++) lists->solids[s * TP_LANES + lane] = NULL;
    tp_arena_free(&lists->arenas[lane]);
    lists->arenas[lane] = (tp_arena){0};
    for (int s = 0; s < groups->solids->count; s++) {
        const tp_scene_solid *solid = &groups->solids->of[s];
        if (!solid->parts) continue;
        const tp_solid **own = &lists->solids[s * TP_LANES + lane];
        *own =
            solid->same ? solid->same : tp_solid_of_row(solid, groups->dimensions, frame, lane, &lists->arenas[lane]);
        if (!*own) return false;
    }
    return true;
}

void tp_lists_exchange(tp_lists *lists, int a, int b) {
    for (tp_near_list *own = lists->lists; own < lists->lists + (ptrdiff_t)lists->groups->count * TP_LANES;
         own += TP_LANES) {
        tp_near_list kept = own[a];
        own[a] = own[b];
        own[b] = kept;
    }
    for (int s = 0; s < lists->groups->solids->count; s++) {
        const tp_solid *kept = lists->solids[s * TP_LANES + a];
        lists->solids[s * TP_LANES + a] = lists->solids[s * TP_LANES + b];
        lists->solids[s * TP_LANES + b] = kept;
    }
    tp_arena kept = lists->arenas[a];
    lists->arenas[a] = lists->arenas[b];
    lists->arenas[b] = kept;
}

void tp_lists_lend(tp_lists *lists, int64_t lane, const tp_side side[2]) {
    memcpy(lists->lent[lane], side, sizeof lists->lent[lane]);
}

tp_near_list *tp_list_in_lane(tp_lists *lists, int group, int64_t row) { return &lists->lists[group * TP_LANES + row]; }

tp_lane_group tp_group_in_lane(tp_lists *lists, int index, int64_t row, const tp_pack *frame, int64_t lane) {
    const tp_group *group = &lists->groups->of[index];
    tp_lane_group g = {group, tp_list_in_lane(lists, index, row), {{0}}, {{{{0}}}, {{0}}}};
    for (int side = 0; side < 2; side++)
        g.side[side] = group->solid[side] < 0 ? (tp_side){.radius = frame[group->radius_slot].lane[lane]}
                                              : (tp_side){.solid = lists->solids[group->solid[side] * TP_LANES + row],
                                                          .region = group->shape[side]};
    for (int side = 0; side < 2; side++)
        if (lists->lent[row][side].solid) g.side[side] = lists->lent[row][side];
    for (int i = 0; i < 12; i++)
        (i < 9 ? &g.a_to_b.row[i / 3] : &g.a_to_b.shift)->at[i % 3] = frame[group->pose_slot + i].lane[lane];
    if (group->exponent_slot >= 0) g.list->exponent = frame[group->exponent_slot].lane[lane];
    return g;
}

tp_listing tp_renew_group(tp_lists *lists, const tp_lane_group *g, bool afresh, double travel) {
    return tp_renew_list(g->list, g->side, &g->a_to_b, afresh, travel, lists->scratch);
}

static void store(const tp_group *group, int slot, const tp_feature_pair *pair, tp_pack *frame, int64_t lane) {
    double numbers[TP_LARGEST_SLOT];
    int n_fences = !pair || !pair->n_fences ? 0 : pair->n_fences > 2 ? group->n_fences : 2;
    bool is_track = pair && pair->kind == TP_ON_CONTOURS;
    if (is_track)
        tp_write_fenced_track(pair, numbers);
    else
        tp_write_slot(pair, n_fences, numbers);
    tp_pack *registers = frame + group->numbers_slot + slot * group->slot_size;
    for (int i = 0, count = !is_track        ? tp_slot_size(n_fences)
                            : pair->n_fences ? TP_TRACK_SIZE
                                             : TP_TRACK_FENCES;
         i < count; i++)
        memcpy(&registers[i].bits[lane], &numbers[i], sizeof(double));
}

/* Which edges are the flattest changes as the sides turn, even while the pair stays the same. */
static void store_lying(const tp_lane_group *g, int slot, tp_pack *frame, int64_t lane) {
    const tp_group *group = g->group;
    const tp_feature_pair *pair = &g->list->slots[slot].pair;
    int first = tp_slot_size(group->n_fences);
    if (pair->kind == TP_ON_CONTOURS || group->slot_size == first + (group->overlaps ? TP_OVERLAP_SIZE : 0)) return;
    double numbers[TP_LYING_SIZE];
    tp_write_lying(pair, g->side, &g->a_to_b, numbers);
    tp_pack *registers = frame + group->numbers_slot + slot * group->slot_size + first;
    for (int i = 0; i < TP_LYING_SIZE; i++) registers[i].lane[lane] = numbers[i];
}

bool tp_store_list(const tp_lane_group *g, tp_pack *frame, int64_t lane) {
    bool any = false;
    for (int i = 0; i < g->list->n_reached; i++) {
        tp_listed *slot = &g->list->slots[i];
        if (slot->is_changed) store(g->group, i, slot->is_used ? &slot->pair : NULL, frame, lane);
        if (slot->is_used) store_lying(g, i, frame, lane);
        if (slot->is_used && g->group->overlaps && slot->is_changed) tp_store_parts(g, i, frame, lane);
        any |= slot->is_changed;
        slot->is_changed = false;
    }
    while (g->list->n_reached && !g->list->slots[g->list->n_reached - 1].is_used) g->list->n_reached--;
    frame[g->group->deepest_slot].lane[lane] = g->list->deepest;
    return any;
}

/* Whether a listed vertex is well within a half-space. The sides' distance is then 0, whatever else is listed. */
static bool is_grounded(const tp_lane_group *g) {
    for (const tp_listed *slot = g->list->slots; slot < g->list->slots + g->list->n_reached; slot++) {
        if (!slot->is_used || !slot->is_closed) continue;
        const tp_feature *own = slot->pair.feature;
        if (slot->pair.kind != TP_ON_FACE || !own[0].vertex || own[1].face->n_borders) return false;
        double height =
            tp_inner(own[1].face->normal, tp_minus(tp_moved(&g->a_to_b, own[0].vertex->at), own[1].face->point));
        if (height < -TP_NO_DEPTH * g->list->deepest) return true;
    }
    return false;
}

void tp_store_witness(const tp_lane_group *g, tp_pack *frame, int64_t lane) {
    if (is_grounded(g)) {
        store(g->group, g->group->n_slots, NULL, frame, lane);
        return;
    }
    tp_witness nearest;
    if (!tp_are_curved(g->side) || !tp_nearest_of_tracks(g->list, g->side, &g->a_to_b, &nearest))
        nearest = tp_nearest_points(g->side, &g->a_to_b);
    tp_feature_pair pair = {.direction[1] = {{0, 1, 0}}, .offset = nearest.distance};
    if (nearest.distance < INFINITY)
        pair = (tp_feature_pair){.point = {nearest.point[0], nearest.point[1]}, .direction[1] = nearest.normal};
    store(g->group, g->group->n_slots, nearest.distance > 0 ? &pair : NULL, frame, lane);
}
