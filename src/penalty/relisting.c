/* Renewing the lists of near features between steps, and handing a point's history from one pair to the next. */
#include "geometry/saddle.h"
#include "geometry/valley.h"
#include "penalty/search.h"
#include "plan/live_lanes.h"

/* A pair takes over from one within so many depths of it, which the widest ramp allows for, whose normal has at least
 * this cosine to its own. */
static const double HANDOVER_DEPTHS = 16, HANDOVER_COSINE = 0.5;
/* A pair that comes across a fence has no more than this share at first. One with more has touched, at a coarse
 * tolerance. */
static const double FIRST_SHARE = 1e-3;

/* At a step lower than this share of the depth, the floor has carried the load, and not the rim. */
static const double LOW_STEP = 0.5;

static void *create(const void *data, tp_arena *arena) {
    return tp_lists_create(((const tp_search *)data)->groups, arena);
}
static void destroy(void *work) { tp_lists_destroy(work); }

static void start(const void *data, void *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_search *search = data;
    TP_EACH_LANE (lane, lanes)
        if (!tp_lists_start(work, frame, lane)) frame[search->failure.slot].lane[lane] = search->memory_reason;
}

typedef tp_search_lane visit;

static double *at(const visit *v, int slot) { return &v->frame[slot].lane[v->lane]; }
static bool holds(const visit *v, int slot) { return v->frame[slot].bits[v->lane] != 0; }
static void unsettle(const visit *v) { v->frame[v->search->ode->unsettled.slot].bits[v->lane] = -1; }

/* What wakes a part within a closed point must go with it. */
static void open_point(const visit *v, const tp_point_memory *point) {
    *at(v, point->closed_slot) = 0;
    if (point->history_slots[TP_SHAKEN_DOWN]) *at(v, point->history_slots[TP_SHAKEN_DOWN]) = 0;
}

typedef struct donor {
    const tp_point_memory *point; /* NULL if there is none */
    double depth;                 /* the greatest of any pair that is loaded [m] */
    double distance;              /* from the heir [m] */
    const tp_pack *frame;
    int64_t lane;
    const tp_feature_pair *pair;
} donor;

static donor nearer_donor(const visit *v, int index, const tp_pair_state *heir, donor found) {
    int sibling = index;
    do {
        tp_lane_group g = tp_group_in_lane(v->lists, sibling, v->lane, v->frame, v->lane);
        for (int i = 0; i < g.list->n_reached; i++) {
            const tp_listed *slot = &g.list->slots[i];
            if (!slot->is_used || !slot->is_closed) continue;
            tp_pair_state state = tp_state_of_pair(&slot->pair, g.side, &g.a_to_b);
            if (state.share > 0 || tp_is_left_to_neighbour(&slot->pair, g.side, &g.a_to_b, &state))
                found.depth = tp_greater(-state.gap, found.depth);
            /* Of those that share one place, the one with most of the load. */
            double distance = tp_length(tp_minus(state.place, heir->place)) - (1 - state.share) * heir->gap;
            if (tp_may_meet_saddles(g.side))
                distance +=
                    fabs(state.gap - heir->gap) -
                    (slot->pair.kind == TP_ON_FACE || slot->pair.kind == TP_UNDER_FACE ? 0 : LOW_STEP * heir->gap);
            if (!(state.share > 0 && distance < found.distance &&
                  tp_inner(state.normal, heir->normal) > HANDOVER_COSINE))
                continue;
            found = (donor){
                &v->search->points[g.group->first_point + i], found.depth, distance, v->frame, v->lane, &slot->pair};
        }
        sibling = g.group->next_sibling;
    } while (sibling != index);
    return found;
}

/* The point that has carried the load where a pair of group `index` has just closed. */
static donor donor_for(const visit *v, int index, const tp_pair_state *heir) {
    donor found = nearer_donor(v, index, heir, (donor){.distance = -HANDOVER_DEPTHS * heir->gap});
    visit other;
    for (int cursor = 0; v->siblings && v->siblings->next(v->siblings->context, v->lane, &cursor, &other);)
        found = nearer_donor(&other, 0, heir, found);
    return found;
}

static void inherit(const visit *v, const tp_point_memory *heir, const donor *from) {
    for (int k = 0; k < TP_MOST_HISTORY; k++)
        if (heir->history_slots[k] && from->point->history_slots[k])
            v->frame[heir->history_slots[k]].bits[v->lane] =
                from->frame[from->point->history_slots[k]].bits[from->lane];
    unsettle(v);
}

/* Of a pair that has just closed: brings it up to date, or gives it the history of the one that it takes over from.
 * False if it has closed outside the solid. */
static bool take_up(const visit *v, int index, const tp_lane_group *g, tp_listed *slot, const tp_point_memory *point) {
    tp_pair_state state = tp_state_of_pair(&slot->pair, g->side, &g->a_to_b);
    if (state.gap > -TP_TOUCH_DEPTH * g->list->deepest) {
        bool is_plain = !slot->pair.n_fences && slot->pair.kind != TP_CROSSING && slot->pair.weight == 1;
        return (is_plain && state.lean <= TP_FULL_LEAN) || tp_renew_pair(g->list, slot, g->side, &g->a_to_b);
    }
    donor from = donor_for(v, index, &state);
    if (from.point) inherit(v, point, &from);
    if (from.point && fabs(state.share) < FIRST_SHARE) tp_continue_across_seam(slot, from.pair, g->side, &g->a_to_b);
    return -state.gap < TP_DEPTH_RATIO * from.depth || state.share > FIRST_SHARE ||
           tp_is_peak_or_saddle(g->list, &slot->pair, g->side, state.gap) ||
           tp_is_left_to_neighbour(&slot->pair, g->side, &g->a_to_b, &state) ||
           (slot->pair.kind == TP_CROSSING && tp_is_in_overlap(&slot->pair, &state, g->side, &g->a_to_b));
}

/* Lanes share the cost of a closed point only if they have it in the same slot. So a pair that has just closed changes
 * places with the first that is open, and takes along what its touch has set. */
static void move_forward(const visit *v, const tp_lane_group *g, int from) {
    const tp_point_memory *points = v->search->points + g->group->first_point;
    int to = 0;
    while (to < from && holds(v, points[to].closed_slot)) to++;
    if (to == from) return;
    tp_listed *slots = g->list->slots, open = slots[to];
    slots[to] = slots[from];
    slots[from] = open;
    slots[to].is_changed = slots[from].is_changed = true;
    slots[from].is_closed = false;
    inherit(v, &points[to], &(donor){&points[from], .frame = v->frame, .lane = v->lane});
    v->frame[points[to].closed_slot].bits[v->lane] = -1;
    open_point(v, &points[from]);
    double *last = at(v, v->search->ode->last_transient.slot);
    if (*last == points[from].closed_slot) *last = points[to].closed_slot;
}

/* Gives whether a pair has closed outside the solid, and been taken off the list. */
static bool follow_touches(const visit *v, int index, const tp_lane_group *g) {
    const tp_point_memory *points = v->search->points + g->group->first_point;
    bool has_dropped = false;
    for (int i = 0; i < g->list->n_reached; i++) {
        tp_listed *slot = &g->list->slots[i];
        if (!slot->is_used || slot->is_closed || !holds(v, points[i].closed_slot)) continue;
        if (take_up(v, index, g, slot, &points[i])) continue;
        *slot = (tp_listed){.is_changed = has_dropped = true};
        open_point(v, &points[i]);
    }
    for (int i = 0; i < g->list->n_reached; i++) {
        tp_listed *slot = &g->list->slots[i];
        bool was_closed = slot->is_closed;
        slot->is_closed = holds(v, points[i].closed_slot);
        if (slot->is_closed && !was_closed && v->search->watches[index].is_packed) move_forward(v, g, i);
    }
    return has_dropped;
}

/* Whether a pair that was closed still is. */
static bool stays_loaded(const visit *v, int index) {
    const tp_near_list *list = tp_list_in_lane(v->lists, index, v->lane);
    const tp_point_memory *points = v->search->points + v->search->groups->of[index].first_point;
    for (int i = 0; i < list->n_reached; i++)
        if (list->slots[i].is_used && list->slots[i].is_closed && holds(v, points[i].closed_slot)) return true;
    return false;
}

static double squared_turn_between(const tp_motion *a, const tp_motion *b) {
    double sum = 0;
    for (int i = 0; i < 3; i++) sum += tp_inner(tp_minus(a->row[i], b->row[i]), tp_minus(a->row[i], b->row[i]));
    return sum / 2;
}

static tp_lane_group group_at(const visit *v, int index) {
    return tp_group_in_lane(v->lists, index, v->lane, v->frame, v->lane);
}

/* Groups that meet at seams have one reference between them, as they would if they were one. They make a ring. */
static bool shares_reference(const visit *v, int index) {
    return v->search->watches[index].turn && tp_have_open_seams(group_at(v, index).side);
}

/* The next of the ring that starts at `first`, or -1. */
static int next_in_ring(const visit *v, int first, int index) {
    const tp_group *groups = v->search->groups->of;
    if (groups[first].next_sibling == first || !shares_reference(v, first)) return -1;
    do index = groups[index].next_sibling;
    while (!shares_reference(v, index));
    return index == first ? -1 : index;
}

#define EACH_IN_RING(index, v, first) for (int(index) = (first); (index) >= 0; (index) = next_in_ring(v, first, index))

static bool is_ring_loaded(const visit *v, int first) {
    EACH_IN_RING (index, v, first)
        if (stays_loaded(v, index)) return true;
    return false;
}

static double turn_of_ring(const visit *v, int first) {
    double least = TP_REFERENCE_TURN;
    EACH_IN_RING (index, v, first)
        least = tp_lesser(tp_turn_of_reference(tp_list_in_lane(v->lists, index, v->lane)), least);
    return least;
}

static void limit_turn(const visit *v, int first, double turn) {
    EACH_IN_RING (index, v, first) *at(v, v->search->watches[index].reference_slot + TP_REFERENCE_MOST_TURN) = turn;
    unsettle(v);
}

static void take_reference(const visit *v, int index) {
    tp_lane_group g = group_at(v, index);
    g.list->last_reference = g.list->has_reference ? g.list->reference : g.a_to_b;
    g.list->reference = g.a_to_b;
    g.list->has_reference = g.list->is_reference_new = g.list->is_stale = true;
    for (int i = 0; i < 9; i++) *at(v, v->search->watches[index].reference_slot + i) = g.a_to_b.row[i / 3].at[i % 3];
}

/* The lists get a new reference at a first touch, and where the sides have turned too far from the last. */
static void follow_turn(const visit *v, int first) {
    if (!v->search->watches[first].turn) return;
    bool is_loaded = is_ring_loaded(v, first), is_due = false;
    EACH_IN_RING (index, v, first) {
        const tp_switch *turn = v->search->watches[index].turn;
        tp_near_list *list = tp_list_in_lane(v->lists, index, v->lane);
        is_due |= !list->has_reference || holds(v, turn->latched.slot);
        list->has_reference &= is_loaded;
        bool is_awake = stays_loaded(v, index);
        if (is_awake && !holds(v, turn->wake.outer.slot)) unsettle(v);
        v->frame[turn->wake.outer.slot].bits[v->lane] = is_awake ? -1 : 0;
        *at(v, turn->latched.slot) = 0;
    }
    if (!is_loaded) return;
    if (!is_due) {
        double turn = turn_of_ring(v, first);
        /* It never grows, since no point's opening is located. */
        if (!(turn < *at(v, v->search->watches[first].reference_slot + TP_REFERENCE_MOST_TURN))) return;
        limit_turn(v, first, turn);
        tp_lane_group g = group_at(v, first);
        if (squared_turn_between(&g.a_to_b, &g.list->reference) < turn * turn) return;
    }
    EACH_IN_RING (index, v, first) take_reference(v, index);
    limit_turn(v, first, turn_of_ring(v, first));
}

static double travel_of(const visit *v, const tp_group_watch *watch) {
    return *at(v, watch->speed_slot) * *at(v, v->search->ode->next_wish.slot);
}

static void renew(const visit *v, const tp_group_watch *watch, const tp_lane_group *g, bool afresh) {
    const tp_point_memory *points = v->search->points + g->group->first_point;
    for (int i = 0; afresh && i < g->list->capacity; i++) open_point(v, &points[i]);
    bool looks_beside = !afresh && tp_have_open_seams(g->side);
    g->list->depth_beside =
        looks_beside ? donor_for(v, (int)(watch - v->search->watches), &(tp_pair_state){0}).depth : 0;
    tp_listing outcome = tp_renew_group(v->lists, g, afresh, travel_of(v, watch));
    for (int i = 0; watch->left_slot && i < g->list->n_reached; i++)
        if (!g->list->slots[i].is_closed) open_point(v, &points[i]); /* a meeting of arcs can vanish */
    if (outcome != TP_LISTED)
        *at(v, v->search->failure.slot) = outcome == TP_LIST_IS_FULL   ? watch->full_reason
                                          : outcome == TP_DENT_IS_LOST ? watch->lost_reason
                                                                       : watch->deep_reason;
    tp_triple place = tp_moved(&g->a_to_b, g->list->probe);
    for (int i = 0; i < 9; i++) *at(v, watch->list_slot + TP_LIST_ROTATION + i) = g->a_to_b.row[i / 3].at[i % 3];
    for (int i = 0; i < 3; i++) {
        *at(v, watch->list_slot + TP_LIST_PLACE + i) = place.at[i];
        *at(v, watch->list_slot + TP_LIST_PROBE + i) = g->list->probe.at[i];
    }
    *at(v, watch->list_slot + TP_LIST_ARM) = g->list->arm;
    *at(v, watch->list_slot + TP_LIST_SKIN) = g->list->skin;
    *at(v, watch->list_slot + TP_LIST_LEAST_TRAVEL) = g->list->least_travel;
    unsettle(v);
}

/* A row has just begun, or a drive has put a body somewhere else. */
static bool starts_afresh(const visit *v, const tp_group_watch *watch) {
    double skin = *at(v, watch->list_slot + TP_LIST_SKIN);
    return skin == 0 || (*at(v, watch->moved_slot) > skin && *at(v, v->search->ode->step.slot) == 0);
}

static void keep_list(const visit *v, int index) {
    const tp_group_watch *watch = &v->search->watches[index];
    tp_lane_group g = group_at(v, index);
    bool afresh = starts_afresh(v, watch), has_left = watch->left_slot && holds(v, watch->left_slot);
    if (afresh || g.list->is_stale || has_left ||
        *at(v, watch->moved_slot) >= *at(v, watch->list_slot + TP_LIST_SKIN) / 2 ||
        travel_of(v, watch) < g.list->least_travel)
        renew(v, watch, &g, afresh);
    g.list->is_stale = g.list->is_reference_new = false;
    *at(v, watch->flag_slot) = 0;
    if (tp_store_list(&g, v->frame, v->lane)) unsettle(v);
}

static void attend_to(const visit *v, int first) {
    bool was_loaded = is_ring_loaded(v, first);
    EACH_IN_RING (index, v, first) {
        tp_lane_group g = group_at(v, index);
        bool afresh = starts_afresh(v, &v->search->watches[index]);
        g.list->has_reference &= !afresh && was_loaded;
        for (int i = 0; afresh && i < g.list->n_reached; i++) g.list->slots[i].is_closed = false;
        g.list->is_stale = !afresh && follow_touches(v, index, &g);
    }
    follow_turn(v, first);
    EACH_IN_RING (index, v, first) keep_list(v, index);
}

void tp_attend_to_lists(const tp_search *search, tp_lists *lists, tp_pack *frame, tp_lane_set busy,
                        const tp_siblings *siblings) {
    tp_lane_set accepted = tp_flagged(search->ode, frame, search->ode->accepted.slot) & busy;
    tp_lane_set due = 0;
    for (int g = 0; g < search->groups->count; g++) due |= tp_flagged(search->ode, frame, search->watches[g].flag_slot);
    if (!(due &= accepted)) return;
    tp_run_lanes(search->groups->measure, frame, siblings ? tp_live_lanes(frame) : due);
    for (int g = 0; g < search->groups->count; g++)
        TP_EACH_LANE (lane, tp_flagged(search->ode, frame, search->watches[g].flag_slot) & due)
            if (frame[search->failure.slot].lane[lane] == 0)
                attend_to(&(visit){search, lists, frame, lane, siblings}, g);
}

static void attend(const void *data, void *work, tp_pack *frame, tp_lane_set busy) {
    tp_attend_to_lists(data, work, frame, busy, NULL);
}

static void refresh(const void *data, void *work, tp_pack *frame, tp_lane_set lanes, const int *rows) {
    const tp_search *search = data;
    tp_refresh_overlaps(data, work, frame, lanes, rows);
    for (int index = 0; index < search->groups->count; index++)
        TP_EACH_LANE (lane, search->groups->of[index].needs_witness ? lanes : 0) {
            tp_lane_group g = tp_group_in_lane(work, index, rows ? rows[lane] : lane, frame, lane);
            if (g.side[1].solid && (g.side[0].solid || g.group->solid[0] < 0)) tp_store_witness(&g, frame, lane);
        }
}

static void exchange(const void *data, void *work, int a, int b) {
    (void)data;
    tp_lists_exchange(work, a, b);
}

const tp_ode_hooks tp_search_hooks = {create, destroy, start, attend, .refresh = refresh, .exchange = exchange};
