/* The near list of two sides of which one is curved. */
#include "geometry/contour/ends.h"

/* A list reaches about so many steps ahead, and at least this share of the most that it may. A search costs as much as
 * many steps do. */
static const double STEPS_A_LIST = 300, LEAST_REACH = 0.1;
/* A meeting that cannot be followed lowers the skin no further than this share of the pair's length. */
static const double LEAST_SKIN = 1e-4;
/* A change of share that is below the error of a step. */
static const double SAME_SHARE = 1e-6;
/* A bore is this much of a hollow circle or more [rad]. A pin fits it up to the second share of its radius too large.
 */
static const double BORE = 3, ROUNDING = 1e-6;
/* Arcs are of one circle to this share of its radius, as drawings round their numbers and have gaps. */
static const double SAME_CIRCLE = 1e-2;

typedef struct listing {
    tp_near_list *list;
    const tp_pairing *p;
    tp_candidate *levels; /* of each slot */
    double reach, depth;  /* how far a pair may be from touching; and the sides' overlap */
    bool is_afresh, is_forced;
} listing;

static double share_within(const tp_meeting *m, const tp_track_fence *fence, double length, double depth) {
    double inside = tp_inside_fence(m, fence, length);
    return depth > 0 ? tp_smooth_step((inside / depth - fence->slope) / fence->ramp) : inside > 0;
}

static double level_at(const tp_meeting *m, const tp_track_fence *fence, double length, double gap) {
    double edge = fence->slope - fence->ramp;
    return (-tp_inside_fence(m, fence, length) - edge * gap) / sqrt(1 + edge * edge);
}

static tp_pair_state state_at(const tp_feature_pair *pair, const tp_meeting *m) {
    const tp_fenced_track *own = &pair->on_contours;
    tp_pair_state state = {m->gap + pair->offset,        m->gap + pair->offset,           pair->weight, -1,
                           {{m->normal.x, m->normal.y}}, {{m->point[0].x, m->point[0].y}}};
    for (const tp_track_fence *fence = own->fences; fence < own->fences + pair->n_fences; fence++) {
        state.level = tp_higher(level_at(m, fence, own->length, state.gap), state.level);
        state.share *= share_within(m, fence, own->length, -state.gap);
    }
    for (int i = 0; i < 4; i++)
        if (own->leans[i / 2][i % 2])
            state.lean = tp_higher(
                (i % 2 ? 1 : -1) * (m->at[i / 2] - m->arc[i / 2]->range[i % 2]) * fabs(m->turn[i / 2]), state.lean);
    if (!(state.gap < 0)) state.share = 0;
    return state;
}

tp_pair_state tp_state_of_track(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    tp_pairing p;
    tp_pair_sides(&p, side, a_to_b);
    tp_meeting m = tp_meeting_of(&pair->on_contours.track);
    tp_meet(&p, &m);
    return state_at(pair, &m);
}

static void keep_nearest(tp_feature_pair *pair, const tp_meeting *m, const tp_track_fence *fence) {
    tp_fenced_track *own = &pair->on_contours;
    if (pair->n_fences < TP_MOST_TRACK_FENCES) {
        own->fences[pair->n_fences++] = *fence;
        return;
    }
    tp_track_fence *furthest = own->fences;
    for (tp_track_fence *f = furthest + 1; f < own->fences + pair->n_fences; f++)
        if (tp_inside_fence(m, f, own->length) > tp_inside_fence(m, furthest, own->length)) furthest = f;
    if (tp_inside_fence(m, fence, own->length) < tp_inside_fence(m, furthest, own->length)) *furthest = *fence;
}

/* The windows end at each fence that the pair does not keep, and wherever an arc that was too tight may be so no more.
 */
static void describe(const tp_pairing *p, const tp_meeting *m, const tp_ends *ends, tp_feature_pair *pair) {
    tp_fenced_track *own = &pair->on_contours;
    *own = (tp_fenced_track){tp_track_of(p, m), .length = p->length};
    pair->kind = TP_ON_CONTOURS;
    pair->offset = 0;
    pair->weight = tp_weight_of_lean(ends->lean);
    pair->n_fences = 0;
    for (const tp_end *e = ends->of; e < ends->of + ends->count; e++) {
        own->leans[e->fence.side][e->fence.sign > 0] = e->kind == TP_LEANS;
        if (e->kind != TP_PASSES && e->kind != TP_LEANS) keep_nearest(pair, m, &e->fence);
    }
    for (const tp_end *e = ends->of; e < ends->of + ends->count; e++) {
        int side = e->fence.side;
        bool goes_on = e->kind == TP_LEANS;
        for (int i = 0; i < pair->n_fences; i++)
            goes_on |= own->fences[i].side == side && own->fences[i].sign == e->fence.sign;
        if (e->kind == TP_TOO_TIGHT) goes_on &= e->over * own->track.scale[side] > TP_HYSTERESIS / 2 * p->length;
        tp_limit_window(p, &own->track, e, goes_on ? e->most_over : 0);
        if (e->kind != TP_TOO_TIGHT || !goes_on) continue;
        double *back = &own->track.window[side][e->fence.sign < 0];
        *back = e->fence.sign * tp_higher(e->fence.sign * e->fence.at, e->fence.sign * *back);
    }
}

/* Follows a listed pair, and gives false if it has gone. While it is loaded it keeps its weight, and the fences that
 * cut into its share. */
static bool carry(const tp_near_list *list, const tp_pairing *p, tp_feature_pair *pair, tp_meeting *m) {
    const tp_feature_pair old = *pair;
    *m = tp_meeting_of(&old.on_contours.track);
    if (!tp_follow_meeting(p, m)) return false;
    tp_ends ends;
    tp_find_ends(p, m, &ends);
    if (ends.is_anothers) { /* unless it is in a sliver between two arcs */
        const tp_end *last = &ends.of[ends.count - 1];
        if (last->kind != TP_PASSES || last->over > 0.99 * last->most_over) return false;
    }
    if (ends.is_too_far) return false;
    describe(p, m, &ends, pair);
    double gap = m->gap + old.offset;
    if (old.offset > 0 && m->gap < 0) pair->offset = gap > 0 ? old.offset - gap / 2 : old.offset;
    if (gap > -TP_NO_DEPTH * list->deepest) return true;
    pair->weight = old.weight;
    for (int i = 0; i < pair->n_fences * old.n_fences; i++) {
        tp_track_fence *fresh = &pair->on_contours.fences[i / old.n_fences];
        const tp_track_fence *before = &old.on_contours.fences[i % old.n_fences];
        if (fresh->side == before->side && fresh->sign == before->sign &&
            m->arc[fresh->side] == old.on_contours.track.arc[fresh->side] &&
            share_within(m, before, p->length, -gap) * share_within(m, fresh, p->length, -gap) < 1)
            *fresh = *before;
    }
    return true;
}

void tp_renew_track(const tp_near_list *list, tp_listed *listed, const tp_side side[2], const tp_motion *a_to_b) {
    tp_pairing p;
    tp_pair_sides(&p, side, a_to_b);
    tp_feature_pair pair = listed->pair;
    if (carry(list, &p, &pair, &(tp_meeting){0})) listed->pair = pair;
    listed->is_changed = true;
}

/* Those before `end`. */
static bool is_listed(const listing *l, const tp_meeting *m, int end) {
    for (int i = 0; i < end; i++)
        if (l->list->slots[i].is_used && tp_is_same_meeting(l->p, &l->list->meetings[i], m)) return true;
    return false;
}

/* Whether the dent alone keeps the meeting from passing on to some arc, since it is deeper than their radii. */
static bool is_hemmed_in(const tp_meeting *m) {
    tp_meeting touching = *m;
    touching.gap = 0;
    for (int i = 0; i < 4; i++)
        if (m->arc[i / 2]->next[i % 2] && !tp_is_whole(m->arc[i / 2]) && tp_convexity_beyond(m, i / 2, i % 2) < 0 &&
            tp_convexity_beyond(&touching, i / 2, i % 2) > 0)
            return true;
    return false;
}

/* Whether a closed pair's share, and with it its energy, has jumped for that reason: at the end of an arc, or where
 * the gap of two convex ones has ceased to have a least. `now` is NULL if it has gone. */
static bool has_jumped(const tp_pairing *p, const tp_feature_pair *old, const tp_feature_pair *now,
                       const tp_meeting *m) {
    if (now && !is_hemmed_in(m)) return false;
    tp_meeting before = tp_meeting_of(&old->on_contours.track);
    if (!tp_meet(p, &before) && !now)
        return before.turn[0] > 0 && before.turn[1] > 0 && before.gap < 0 && before.convexity < 0;
    return is_hemmed_in(m) && fabs(state_at(old, &before).share - (now ? state_at(now, m).share : 0)) > SAME_SHARE;
}

/* False if a dent is too deep to be carried. */
static bool carry_all(listing *l) {
    tp_near_list *list = l->list;
    bool is_sound = true;
    for (int i = 0; i < list->n_reached; i++) {
        tp_listed *slot = &list->slots[i];
        tp_candidate *own = &l->levels[i];
        tp_meeting *m = &list->meetings[i];
        if (!slot->is_used) continue;
        slot->is_changed = true;
        const tp_feature_pair old = slot->pair;
        slot->is_used = !l->is_afresh && carry(list, l->p, &slot->pair, m) && !is_listed(l, m, i);
        if (slot->is_closed && !l->is_afresh && has_jumped(l->p, &old, slot->is_used ? &slot->pair : NULL, m))
            is_sound = false;
        if (slot->is_used) own->level = state_at(&slot->pair, m).level;
        slot->is_used = slot->is_used && (slot->is_closed || own->level < l->reach);
        slot->is_closed &= slot->is_used;
        if (slot->is_closed) l->depth = tp_higher(-m->gap, l->depth);
    }
    return is_sound;
}

/* A vacant one, or that of the open pair that is furthest from touching if that is further than `level`; else -1. */
static int slot_for(const listing *l, double level, double *skin) {
    int furthest = -1;
    for (int i = 0; i < l->list->capacity; i++) {
        if (!l->list->slots[i].is_used) return i;
        if (l->list->slots[i].is_closed || l->levels[i].level <= level) continue;
        furthest = i;
        level = l->levels[i].level;
    }
    *skin = tp_lower(level, *skin);
    return furthest;
}

/* Whether a hollow arc is a bore, with those of its circle that it runs into. */
static bool is_bore(const tp_arc *arc) {
    double turning = arc->turning;
    for (int end = 0; end < 2; end++)
        for (const tp_arc *next = arc->next[end]; next && next != arc && turning < BORE; next = next->next[end]) {
            if (tp_is_corner(next)) continue;
            double apart = tp_xy_distance(next->origin, arc->origin) + fabs(next->radius - arc->radius);
            if (next->form != TP_ROUND || next->base || apart > -SAME_CIRCLE * arc->radius) break;
            turning += next->turning;
        }
    return turning >= BORE;
}

/* A pin that is too large for its bore presses all round, which no point of contact can stand for. */
static bool is_press_fit(const listing *l, const tp_meeting *m) {
    int k = m->arc[1]->sense < 0;
    const tp_arc *bore = m->arc[k], *pin = m->arc[!k];
    return bore->form == TP_ROUND && pin->form == TP_ROUND && !pin->base && bore->sense < 0 &&
           pin->radius + l->p->radius > -(1 + ROUNDING) * bore->radius && m->gap < 0 && -m->gap < l->list->deepest &&
           is_bore(bore) && tp_is_overlap(l->p, m);
}

static void consider(tp_survey *survey, const tp_meeting *m, bool is_met, double distance) {
    listing *l = survey->context;
    tp_near_list *list = l->list;
    if (m->gap >= l->reach) return;
    tp_ends ends;
    tp_find_ends(l->p, m, &ends);
    if (ends.is_anothers) return;
    if (ends.is_too_far) {
        double level = tp_higher(tp_higher(distance, fabs(m->gap)), LEAST_SKIN * l->p->length);
        for (const tp_end *e = ends.of; e < ends.of + ends.count; e++)
            if (e->over > 0 && e->kind != TP_LEANS)
                level = tp_higher(-tp_inside_fence(m, &e->fence, l->p->length), level);
        survey->skin = tp_lower(level, survey->skin);
        return;
    }
    bool is_within = true;
    for (const tp_end *e = ends.of; e < ends.of + ends.count; e++) is_within &= e->kind == TP_PASSES || e->over <= 0;
    l->is_forced |= is_met && is_within && is_press_fit(l, m);
    if (!is_met || is_listed(l, m, list->n_reached)) return;
    tp_feature_pair pair;
    describe(l->p, m, &ends, &pair);
    tp_pair_state state = state_at(&pair, m);
    if (!(state.level < l->reach) || m->gap < -survey->reach) return;
    /* A pair that is much deeper than the overlap may be beside or behind it, and must then come out to touch. */
    if (state.level < TP_NO_DEPTH * list->deepest &&
        -m->gap > TP_DEPTH_RATIO * l->depth + TP_TOUCH_DEPTH * list->deepest &&
        !(state.level < 0 && tp_is_overlap(l->p, m))) {
        survey->skin = tp_lower(-m->gap, survey->skin);
        return;
    }
    if (state.level < 0 && state.lean > TP_FULL_LEAN && !l->is_afresh) return;
    int index = slot_for(l, state.level, &survey->skin);
    if (index < 0) return;
    if (!l->is_afresh && state.level < -TP_NO_DEPTH * list->deepest) pair.offset = -m->gap;
    list->slots[index] = (tp_listed){true, l->is_afresh && state.level < 0, true, .pair = pair};
    l->levels[index].level = state.level;
    list->meetings[index] = *m;
    if (index >= list->n_reached) list->n_reached = index + 1;
}

static void sound(tp_survey *survey, const tp_meeting *m, bool is_met, double distance) {
    (void)distance;
    listing *l = survey->context;
    if (!is_met || !(-m->gap > l->depth && -m->gap < l->list->deepest)) return;
    tp_ends ends;
    tp_find_ends(l->p, m, &ends);
    if (ends.is_anothers || ends.is_too_far) return;
    tp_feature_pair pair;
    describe(l->p, m, &ends, &pair);
    if (state_at(&pair, m).level < 0 && tp_is_overlap(l->p, m)) l->depth = -m->gap;
}

tp_listing tp_renew_tracks(tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b, bool afresh,
                           double travel, tp_candidate *scratch) {
    tp_pairing p;
    tp_pair_sides(&p, side, a_to_b);
    const tp_contour_region *a = p.region[0], *b = p.region[1];
    double widths = a->width < INFINITY && b->width < INFINITY ? a->width + b->width : 2 * tp_lower(a->width, b->width);
    double most = tp_lower(TP_OF_WIDTHS * widths, a->radius > 0 ? tp_lower(a->radius, b->radius) : b->radius);
    list->deepest = p.radius > 0 ? p.radius : TP_OF_WIDTHS * widths;
    list->least_travel = list->arm = 0;
    list->probe = (tp_triple){{a->centre.x, a->centre.y}};
    listing l = {list, &p, scratch, tp_held_to(STEPS_A_LIST * travel, LEAST_REACH * most, most), .is_afresh = afresh};
    if (!carry_all(&l)) return TP_STARTS_TOO_DEEP;
    double clearance = tp_xy_distance(tp_xy_moved(&p.motion, a->centre), b->centre) - a->radius - b->radius;
    list->skin = a->strips.count && b->strips.count ? clearance : TP_NEVER_REACHED;
    if (afresh && !p.contour[1]->count && p.contour[1]->is_endless) return TP_STARTS_TOO_DEEP;
    if (list->skin > l.reach) return TP_LISTED;

    if (afresh) {
        tp_survey_meetings(&(tp_survey){&p, list->deepest, sound, .context = &l});
        if (tp_are_contours_sunk(&p, tp_unexplained_depth(l.depth, list->deepest))) return TP_STARTS_TOO_DEEP;
    }
    tp_survey survey = {&p, l.reach + TP_DEPTH_RATIO * l.depth, consider, &l, .skin = l.reach};
    tp_survey_meetings(&survey);
    if (l.is_forced) return TP_STARTS_TOO_DEEP;
    list->skin = survey.is_any_near ? survey.skin : tp_higher(tp_nearest_on_contours(&p).distance, l.reach);
    if (!(list->skin > TP_NO_DEPTH * list->deepest)) return TP_LIST_IS_FULL;
    tp_aim_at_meetings(&p, list->skin, &list->probe, &list->arm);
    if (survey.feels_turns && p.contour[0])
        list->arm = tp_higher(list->skin / (l.depth > 0 ? TP_MOST_LOADED_TURN : TP_MOST_TURN), list->arm);
    return TP_LISTED;
}
