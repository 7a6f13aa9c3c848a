/* The near list of two sides of which one is curved. */
#include "geometry/contour/ends.h"

/* A list reaches about so many steps ahead, and at least this share of the most that it may. A search costs as much as
 * many steps do. */
static const double STEPS_A_LIST = 300, LEAST_REACH = 0.1;
/* It reaches at most so many times further than the last one's skin, which its slots may have limited. */
static const double WIDENING = 1.25;
/* There is no new search while the skin has so many steps left, and this share of itself. */
static const double LEAST_STEPS = 4, LEAST_LEFT = 0.2;
/* The skin of a list that needs no search, over the most that a search gives. */
static const double WHOLE_SKIN = 3;
/* A meeting that cannot be followed lowers the skin no further than this share of the pair's length. */
static const double LEAST_SKIN = 1e-4;
/* A new list may change the energy by the first share, and by that of a dent of the second share of the deepest. */
static const double SAME_ENERGY = 3e-5, SLIGHT_DEPTH = 1e-4;
/* The most that a weight is changed by, as a share. */
static const double MOST_MADE_UP = 0.02;
/* No step ends beyond a window by this share of a spline's length. */
static const double LEAP = 1.0 / 16;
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
    double left;          /* how far one that is listed may be, and stay so */
    bool is_afresh, is_forced;
    bool is_stale; /* the last search no longer tells which pairs can touch */
} listing;

/* Those before `end`. */
static bool is_listed(const listing *l, const tp_meeting *m, int end) {
    const tp_arc *arc = m->arc[1];
    for (int i = 0; i < end; i++) {
        const tp_meeting *other = &l->list->meetings[i];
        bool is_beside = other->arc[1] == arc || other->arc[1] == arc->next[0] || other->arc[1] == arc->next[1];
        if (is_beside && l->list->slots[i].is_used && tp_is_same_meeting(l->p, other, m)) return true;
    }
    return false;
}

/* By Hertz's law, over the stiffness. */
static double energy_at(double depth) { return depth > 0 ? depth * depth * sqrt(depth) : 0; }
static double energy_of(const tp_pair_state *state) { return state->share * energy_at(-state->gap); }

static bool has_curved_hollow(const tp_track *track) {
    return (track->arc[0]->form | track->arc[1]->form) & TP_SPLINE &&
           tp_lower(track->arc[0]->least_curvature, track->arc[1]->least_curvature) < 0;
}

/* What a pair holds on the arcs of its slot. NaN if its least gap has run into a ridge, and it has leapt to another. */
static double energy_in_slot(const tp_pairing *p, const tp_feature_pair *pair) {
    const tp_track *track = &pair->on_contours.track;
    tp_meeting m = tp_meeting_of(track);
    if (!tp_meet(p, &m) && (!((track->arc[0]->form | track->arc[1]->form) & TP_SPLINE) || has_curved_hollow(track)))
        return NAN;
    bool has_leapt = false;
    for (int k = 0; k < 2; k++)
        has_leapt |= m.arc[k]->spline && fabs(m.at[k] - tp_held_to(m.at[k], track->window[k][0], track->window[k][1])) >
                                             LEAP * m.arc[k]->spline->limit;
    tp_pair_state state = tp_state_at_meeting(pair, &m);
    return has_leapt && has_curved_hollow(track) ? NAN : energy_of(&state);
}

/* By a closed pair that has been carried. One that leans as it passes from a flat's end to its mate's changes its depth
 * by the square of the lean, and its weight makes up for that. */
static double energy_lost(const tp_pairing *p, const tp_feature_pair *old, tp_listed *slot, const tp_pair_state *now) {
    if (slot->is_used && !old->n_fences && !slot->pair.n_fences && !(now->lean > 0) &&
        !has_curved_hollow(&old->on_contours.track))
        return 0;
    double before = energy_in_slot(p, old), after = energy_of(now);
    if (isnan(before)) return energy_at(-old->on_contours.gap - old->offset);
    if (before == 0 && after > 0) { /* a valley had left it no share, so it starts again without energy */
        slot->pair.offset -= now->gap;
        return 0;
    }
    if (!(now->lean > 0 && fabs(before - after) < MOST_MADE_UP * after)) return before - after;
    slot->pair.weight *= before / after;
    return 0;
}

/* The pair beyond a new seam may not be listed. */
static int count_seams(const tp_feature_pair *pair) {
    int count = 0;
    for (int i = 0; i < pair->n_fences; i++) count += pair->on_contours.fences[i].slope == 0;
    return count;
}

/* Whether a slot's pair is apart, and what the slot holds still serves. The lanes place a spline's less exactly. */
static bool can_wait(const listing *l, int index) {
    const tp_listed *slot = &l->list->slots[index];
    const tp_track *track = &slot->pair.on_contours.track;
    tp_meeting *m = &l->list->meetings[index];
    return !slot->is_closed && !((track->arc[0]->form | track->arc[1]->form) & TP_SPLINE) &&
           tp_is_in_window(l->p, track, m) && m->gap > 0 && !is_listed(l, m, index);
}

/* Where loaded flanks have become parallel, the dent between them passes its energy to the deeper end of their overlap.
 * That takes its slot, and with it its history. */
static void pass_to_end_of_flanks(listing *l, int index) {
    tp_listed *slots = l->list->slots;
    const tp_track *track = &slots[index].pair.on_contours.track;
    tp_meeting m;
    tp_feature_pair heir;
    if (!(tp_room_of_flanks(l->p, track->arc[0], track->arc[1]) < 0) || !tp_end_of_flanks(l->p, track, &m, &heir))
        return;
    double energy = energy_in_slot(l->p, &slots[index].pair);
    if (isnan(energy)) return;
    for (tp_listed *twin = slots; twin < slots + l->list->n_reached; twin++) {
        const tp_track *other = &twin->pair.on_contours.track;
        if (!twin->is_used || other->arc[0] != m.arc[0] || other->arc[1] != m.arc[1]) continue;
        if (twin->is_closed) energy += energy_in_slot(l->p, &twin->pair);
        *twin = (tp_listed){.is_changed = true};
    }
    tp_pair_state state = tp_state_at_meeting(&heir, &m);
    heir.weight = energy / energy_of(&state);
    slots[index].pair = heir;
    l->is_stale = true;
}

/* False if the energy would jump: a dent has run into another, or come to an arc that it cannot pass on to. Pairs that
 * can wait are carried only `for_search`. */
static bool carry_all(listing *l, bool for_search) {
    tp_near_list *list = l->list;
    double held = 0, lost = 0, slight = energy_at(SLIGHT_DEPTH * list->deepest);
    for (int i = 0; i < list->n_reached && !l->is_afresh; i++)
        if (list->slots[i].is_used && list->slots[i].is_closed) pass_to_end_of_flanks(l, i);
    for (int i = 0; i < list->n_reached; i++) {
        tp_listed *slot = &list->slots[i];
        tp_meeting *m = &list->meetings[i];
        l->is_stale |= !slot->is_used && slot->is_changed;
        if (!slot->is_used || (!for_search && can_wait(l, i))) continue;
        slot->is_changed = true;
        const tp_feature_pair old = slot->pair;
        slot->is_used = !l->is_afresh && tp_carry_pair(list, l->p, slot, m) && !is_listed(l, m, i);
        tp_pair_state now = slot->is_used ? tp_state_at_meeting(&slot->pair, m) : (tp_pair_state){0};
        if (slot->is_closed) held += energy_of(&now);
        if (slot->is_closed && !l->is_afresh) lost += energy_lost(l->p, &old, slot, &now);
        l->levels[i].level = now.level;
        /* One that has come in over a tight end is found anew, and so starts without energy. */
        if (!slot->is_closed && !(now.level < l->left && energy_of(&now) <= slight)) slot->is_used = false;
        slot->is_closed &= slot->is_used;
        l->is_stale |= slot->is_used ? count_seams(&slot->pair) > count_seams(&old) : !(now.level >= l->left);
        if (slot->is_closed) l->depth = tp_higher(-m->gap, l->depth);
    }
    return fabs(lost) <= SAME_ENERGY * held + slight;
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

/* The arcs on each side of such a hollow bear the load. */
static bool is_in_valley(const tp_meeting *m) {
    for (int k = 0; k < 2; k++)
        if (tp_is_too_tight(m->arc[k], m, k)) return true;
    return false;
}

/* How far the sides may move while the one pair of a list is surely all that they have, else 0 [m]. Two convex sides of
 * which one is oval meet at one place, and so does a circle that is within the other's clear radius. */
static double room_of_whole(const listing *l) {
    const tp_near_list *list = l->list;
    const tp_contour *a = l->p->contour[0], *b = l->p->contour[1];
    if (list->n_reached != 1 || !list->slots->is_used || list->slots->pair.n_fences) return 0;
    if (a) return a->is_convex && b->is_convex && (a->is_oval || b->is_oval) ? INFINITY : 0;
    return l->p->radius > 0 ? b->clear_radius - l->p->radius - tp_higher(list->meetings->gap, 0) : 0;
}

static bool is_whole(const listing *l) { return room_of_whole(l) > LEAST_LEFT * l->reach; }

static void consider(tp_survey *survey, const tp_meeting *m, bool is_met, double distance) {
    listing *l = survey->context;
    tp_near_list *list = l->list;
    if (m->gap >= l->reach || tp_has_passed_on(l->p, m)) return;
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
    for (const tp_end *e = ends.of; e < ends.of + ends.count; e++)
        is_within &= e->kind == TP_PASSES || e->kind == TP_LEANS || e->over <= 0;
    l->is_forced |= is_met && is_within && is_press_fit(l, m);
    if (!is_met || is_in_valley(m) || is_listed(l, m, list->n_reached)) return;
    tp_feature_pair pair;
    tp_describe_meeting(l->p, m, &ends, &pair);
    tp_pair_state state = tp_state_at_meeting(&pair, m);
    if (!(state.level < l->reach) || m->gap < -survey->reach) return;
    /* A pair that is much deeper than the overlap may be beside or behind it, and must then come out to touch. */
    if (state.level < TP_NO_DEPTH * list->deepest &&
        -m->gap > TP_DEPTH_RATIO * l->depth + TP_TOUCH_DEPTH * list->deepest &&
        !(state.level < 0 && is_within && tp_is_overlap(l->p, m))) {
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
    if (is_whole(l)) survey->skin = -INFINITY; /* which ends the survey */
}

static void sound(tp_survey *survey, const tp_meeting *m, bool is_met, double distance) {
    (void)distance;
    listing *l = survey->context;
    if (!is_met || !(-m->gap > l->depth && -m->gap < l->list->deepest)) return;
    tp_ends ends;
    tp_find_ends(l->p, m, &ends);
    if (ends.is_anothers || ends.is_too_far) return;
    tp_feature_pair pair;
    tp_describe_meeting(l->p, m, &ends, &pair);
    if (tp_state_at_meeting(&pair, m).level < 0 && tp_is_overlap(l->p, m)) l->depth = -m->gap;
}

/* How much of its skin the list has used up. */
static double motion_since(const tp_near_list *list, const tp_motion *a_to_b) {
    return tp_length(tp_minus(tp_moved(a_to_b, list->probe), tp_moved(&list->pose, list->probe))) +
           list->arm * tp_length(tp_minus(a_to_b->row[0], list->pose.row[0]));
}

static tp_listing search(listing *l) {
    tp_near_list *list = l->list;
    const tp_pairing *p = l->p;
    const tp_contour_region *a = p->region[0], *b = p->region[1];
    list->least_travel = list->arm = 0;
    list->probe = (tp_triple){{a->centre.x, a->centre.y}};
    double clearance = tp_xy_distance(tp_xy_moved(&p->motion, a->centre), b->centre) - a->radius - b->radius;
    list->skin = a->strips.count && b->strips.count ? clearance : TP_NEVER_REACHED;
    if (l->is_afresh && !p->contour[1]->count && p->contour[1]->is_endless) return TP_STARTS_TOO_DEEP;
    if (list->skin > l->reach) return TP_LISTED;

    if (l->is_afresh) {
        /* A circle's bound overlaps that of an arc that it dents. A corner may lie well within one. */
        tp_survey_meetings(&(tp_survey){p, p->radius > 0 ? 0 : list->deepest, sound, .context = l});
        if (tp_are_contours_sunk(p, tp_unexplained_depth(l->depth, list->deepest))) return TP_STARTS_TOO_DEEP;
    }
    double margin = TP_DEPTH_RATIO * l->depth + TP_TOUCH_DEPTH * list->deepest;
    tp_survey survey = {p, l->reach + margin, consider, l, .skin = l->reach, .margin = margin};
    tp_survey_meetings(&survey);
    if (l->is_forced) return TP_STARTS_TOO_DEEP;
    if (is_whole(l)) survey.skin = l->reach;
    list->skin = survey.is_any_near ? survey.skin : tp_higher(tp_nearest_on_contours(p).distance, l->reach);
    if (!(list->skin > TP_NO_DEPTH * list->deepest)) return TP_LIST_IS_FULL;
    tp_aim_at_meetings(p, list->skin, &list->probe, &list->arm);
    if (survey.has_passed_over) list->arm = tp_higher(list->skin / TP_SURVEYED_TURN, list->arm);
    if (survey.feels_turns && p->contour[0])
        list->arm = tp_higher(list->skin / (l->depth > 0 ? TP_MOST_LOADED_TURN : TP_MOST_TURN), list->arm);
    return TP_LISTED;
}

/* The lanes do not watch a lone slot's Newton steps, so its ball must keep away from the centre of its arc's hollow. */
static double room_over_hollow(const listing *l) {
    const tp_meeting *m = l->list->meetings;
    if (!(m->arc[1]->least_curvature < 0)) return INFINITY;
    return tp_higher((-1 / m->arc[1]->least_curvature - l->p->radius - m->gap) / 2, LEAST_SKIN * l->p->length);
}

tp_listing tp_renew_tracks(tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b, bool afresh,
                           double travel, tp_candidate *scratch) {
    tp_pairing p;
    tp_pair_compliant_sides(&p, list, side, a_to_b);
    const tp_contour_region *a = p.region[0], *b = p.region[1];
    double widths = a->width < INFINITY && b->width < INFINITY ? a->width + b->width : 2 * tp_lower(a->width, b->width);
    double most = tp_lower(TP_OF_WIDTHS * widths, a->radius > 0 ? tp_lower(a->radius, b->radius) : b->radius);
    list->deepest = p.radius > 0 ? p.radius : TP_OF_WIDTHS * widths;
    double reach = tp_lower(STEPS_A_LIST * travel, afresh ? most : WIDENING * list->surveyed);
    listing l = {list, &p, scratch, tp_held_to(reach, LEAST_REACH * most, most), .is_afresh = afresh};
    double left = afresh ? 0 : list->skin - motion_since(list, a_to_b);
    l.left = tp_higher(left, l.reach);
    list->pose = *a_to_b;
    bool is_due = !(left > tp_higher(LEAST_STEPS * travel, LEAST_LEFT * list->surveyed));
    if (!carry_all(&l, is_due)) return TP_DENT_IS_LOST;
    tp_listing outcome = TP_LISTED;
    list->skin = left;
    if ((is_due || l.is_stale) && !is_whole(&l)) {
        outcome = is_due || carry_all(&l, true) ? search(&l) : TP_DENT_IS_LOST;
        list->surveyed = list->skin;
    }
    if (is_whole(&l)) {
        list->skin = tp_lower(WHOLE_SKIN * most, room_of_whole(&l));
        list->surveyed = TP_NEVER_REACHED; /* none of that skin is left to a list that is no longer whole */
    }
    if (list->capacity > 1 || !list->slots->is_used || p.contour[0]) return outcome; /* the rest is of a lone roller */
    list->skin = tp_lower(room_over_hollow(&l), list->skin);
    return list->slots->pair.n_fences ? TP_LIST_IS_FULL : outcome;
}

/* The sides are at least as far apart as the least level of any pair. Where that is a gap, it is their distance. */
bool tp_nearest_of_tracks(const tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b,
                          tp_witness *nearest) {
    *nearest = (tp_witness){0};
    for (int i = 0; i < list->n_reached; i++)
        if (list->slots[i].is_used && list->slots[i].is_closed) return true;
    if (!list->n_reached) return false;
    tp_pairing p;
    tp_pair_sides(&p, side, a_to_b);
    double least = list->skin - motion_since(list, a_to_b);
    bool is_found = false;
    for (const tp_listed *slot = list->slots; slot < list->slots + list->n_reached; slot++) {
        if (!slot->is_used) continue;
        tp_meeting m = tp_meeting_of(&slot->pair.on_contours.track);
        if (!tp_meet(&p, &m)) return false;
        double level = tp_state_at_meeting(&slot->pair, &m).level - slot->pair.offset;
        if (!(level < least)) continue;
        least = level;
        is_found = m.gap > 0 && m.gap <= level && tp_is_on_arcs(&m);
        *nearest = tp_witness_at(&p, m.point, m.gap, m.normal);
    }
    return is_found;
}
