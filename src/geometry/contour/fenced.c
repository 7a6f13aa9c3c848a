/* A meeting as a compliant pair: its fences, its share, and how it keeps its energy from arc to arc. */
#include "expr/scalar.h"
#include "geometry/contour/ends.h"

enum { BISECTIONS = 60 };
/* Of a pair that no longer leans. */
static const double LEAST_WEIGHT = 0.5;

void tp_pair_compliant_sides(tp_pairing *p, const tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b) {
    tp_pair_sides(p, side, a_to_b);
    p->is_compliant = true;
    p->exponent = list->exponent;
    if (list->capacity == 1) p->slight_kink = TP_SLIGHT_KINK;
}

/* These two are, in plain numbers, what shares.c writes. */
static double ridge_of(const tp_meeting *m, const tp_track_fence *f, double way, double fan, double depth) {
    double bend = m->turn[!f->side] / fan, height = tp_higher(1 - depth * bend, 0);
    double bow = way * way * (m->speed[f->side] * fan / m->convexity + f->hollow) / (fan * m->speed[!f->side]);
    if (!(bow > 0)) return depth;
    return tp_higher(depth - bow / (height + sqrt(tp_higher(height * height + bow * bend, 0))), 0);
}

static double share_within(const tp_meeting *m, const tp_track_fence *f, double length, double depth) {
    double inside = tp_inside_fence(m, f, length);
    if (!(depth > 0)) return inside > 0;
    double far = tp_smooth_step((inside / depth - f->slope) / f->ramp);
    if (!(f->opening > 0)) return far;
    double norm = tp_norm_of_fence(m, f->side, length), speed = m->speed[!f->side], turn = m->turn[!f->side];
    double fan = tp_higher(speed - f->hollow * turn, 0), way = (inside - f->cover) * norm;
    double spare = f->sign * ((m->at[!f->side] - f->brim) * speed + (m->at[f->side] - f->at) * m->speed[f->side]);
    double spans = speed > 0 ? tp_smooth_step(spare / (f->ramp * depth)) : 1;
    if (!(spans > 0)) return far;
    double sharpness =
        fan > 0 ? tp_smooth_step((depth * (turn / fan - f->roundness) - TP_SHARP_DEPTH) / TP_SHARP_RAMP) : 1;
    double ridge = sharpness < 1 ? ridge_of(m, f, way, fan, depth) : depth;
    double middle = f->opening * fan, blur = f->ramp * (ridge + sharpness * (depth - ridge)) * norm;
    double lead = tp_smooth_step((way - middle + f->opening * turn * depth) / sqrt(middle * middle + blur * blur));
    double part = sharpness < 1 && ridge > 0 ? tp_scalar_pow(ridge / depth, f->exponent + 1) : 0;
    double round = 1 - spans * ((way > 0 ? part : 1) - lead * part), sharp = 1 - spans * (1 - lead);
    return (1 - sharpness) * round + sharpness * (sharp + f->floor * (far - sharp));
}

static double level_at(const tp_meeting *m, const tp_track_fence *fence, double length, double gap) {
    double edge = fence->slope - fence->ramp;
    return (-tp_inside_fence(m, fence, length) - edge * gap) / sqrt(1 + edge * edge);
}

bool tp_fences_add(const tp_feature_pair *pair) {
    const tp_track_fence *f = pair->on_contours.fences;
    if (pair->n_fences < 2 || f[0].side != f[1].side || f[0].is_tight || f[1].is_tight) return false;
    const tp_arc *arc = pair->on_contours.track.arc[f->side];
    return f[0].slope <= 0 && f[1].slope <= 0 && arc->least_curvature >= 0 &&
           arc->turning >= f[0].opening + f[1].opening;
}

tp_pair_state tp_state_at_meeting(const tp_feature_pair *pair, const tp_meeting *m) {
    const tp_fenced_track *own = &pair->on_contours;
    tp_pair_state state = {m->gap + pair->offset,        m->gap + pair->offset,           pair->weight, -1,
                           {{m->normal.x, m->normal.y}}, {{m->point[0].x, m->point[0].y}}};
    double shares[TP_MOST_TRACK_FENCES] = {1, 1};
    for (int i = 0; i < pair->n_fences; i++) {
        state.level = tp_higher(level_at(m, &own->fences[i], own->length, state.gap), state.level);
        if (state.gap < 0) shares[i] = share_within(m, &own->fences[i], own->length, -state.gap);
    }
    state.share *= tp_fences_add(pair) ? tp_higher(shares[0] + shares[1] - 1, 0) : shares[0] * shares[1];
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
    return tp_state_at_meeting(pair, &m);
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
void tp_describe_meeting(const tp_pairing *p, const tp_meeting *m, const tp_ends *ends, tp_feature_pair *pair) {
    tp_fenced_track *own = &pair->on_contours;
    *own = (tp_fenced_track){tp_track_of(p, m), .length = p->length, .gap = m->gap};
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

static const tp_track_fence *fence_like(const tp_feature_pair *pair, const tp_track_fence *like) {
    for (const tp_track_fence *f = pair->on_contours.fences; f < pair->on_contours.fences + pair->n_fences; f++)
        if (f->side == like->side && f->sign == like->sign && !f->is_tight) return f;
    return NULL;
}

/* Moves a fence until it leaves this share. */
static void anchor(tp_track_fence *fence, const tp_meeting *m, double length, double depth, double share) {
    tp_track_fence moved = *fence;
    double step = length;
    for (int i = 0; i < BISECTIONS; i++) {
        bool is_enough = share_within(m, &moved, length, depth) >= share;
        if (is_enough) *fence = moved;
        moved.offset += is_enough ? -step : step;
        step /= 2;
    }
}

/* Each fence goes on leaving the share that it did. So does one that the meeting has left behind on an earlier arc. */
static void keep_shares(const tp_pairing *p, const tp_feature_pair *old, tp_feature_pair *pair, const tp_meeting *m,
                        double depth, bool is_closed) {
    tp_meeting before = tp_meeting_of(&old->on_contours.track);
    bool has_passed = before.arc[0] != m->arc[0] || before.arc[1] != m->arc[1];
    if (has_passed && !is_closed) return;
    if (!has_passed || !tp_meet(p, &before)) before = *m;
    for (const tp_track_fence *f = old->on_contours.fences; f < old->on_contours.fences + old->n_fences; f++) {
        const tp_arc *arc = m->arc[f->side];
        bool is_on_it = arc == old->on_contours.track.arc[f->side];
        if (!is_on_it && arc->next[f->sign > 0] != before.arc[f->side]) continue;
        if (f->is_tight || fence_like(pair, f) || share_within(&before, f, p->length, depth) == 1) continue;
        tp_track_fence behind = *f;
        if (!is_on_it) behind.at = arc->range[f->sign > 0];
        keep_nearest(pair, m, &behind);
    }
    for (tp_track_fence *f = pair->on_contours.fences; f < pair->on_contours.fences + pair->n_fences; f++) {
        const tp_track_fence *was = fence_like(old, f);
        double share = was ? share_within(&before, was, p->length, depth) : 1;
        if (f->is_tight || share * share_within(m, f, p->length, depth) == 1) continue;
        if (was && !has_passed)
            *f = *was;
        else if (is_closed && share > 0)
            anchor(f, m, p->length, depth, share);
    }
}

/* A loaded pair keeps its weight. But one that leaned as it closed, and has come to bear the load, would sink without
 * bound on that. It takes its full weight, at the depth at which that holds the same energy. */
static void keep_weight(tp_feature_pair *pair, const tp_meeting *m, double weight) {
    if (pair->weight == 1 && weight < LEAST_WEIGHT) {
        tp_feature_pair full = *pair;
        full.offset -= (m->gap + pair->offset) * (1 - tp_scalar_pow(weight, 0.4));
        if (tp_state_at_meeting(pair, m).share == 1 && tp_state_at_meeting(&full, m).share == 1) {
            *pair = full;
            return;
        }
    }
    pair->weight = weight;
}

/* The hollow arc that a loaded corner leans towards, or NULL. It goes on leaning, even once that has room for its mate.
 */
static const tp_arc *arc_leant_on(const tp_pairing *p, const tp_fenced_track *own) {
    for (int i = 0; i < 4; i++) {
        int side = i / 2, end = i % 2;
        const tp_arc *arc = own->track.arc[side];
        if (!own->leans[side][end] || !tp_is_corner(arc)) continue;
        if (!(arc->next[end]->least_curvature < 0 || own->track.arc[!side]->least_curvature < 0)) continue;
        tp_meeting m = tp_meeting_of(&own->track);
        if (tp_meet(p, &m) && (end ? 1 : -1) * (m.at[side] - arc->range[end]) > 0) return arc->next[end];
    }
    return NULL;
}

bool tp_end_of_flanks(const tp_pairing *sides, const tp_track *track, tp_meeting *found, tp_feature_pair *pair) {
    tp_pairing p = *sides;
    p.is_loaded = true;
    double least = 0;
    for (int i = 0; i < 4; i++) {
        int side = i / 2, end = i % 2;
        tp_meeting m = tp_meeting_of(track);
        m.arc[side] = track->arc[side]->next[end];
        if (!m.arc[side] || !tp_is_corner(m.arc[side])) continue;
        m.at[side] = m.arc[side]->range[!end];
        if (!tp_meet(&p, &m) || !(m.gap < least)) continue;
        tp_ends ends;
        tp_feature_pair heir;
        tp_find_ends(&p, &m, &ends);
        if (ends.is_anothers || ends.is_too_far) continue;
        tp_describe_meeting(&p, &m, &ends, &heir);
        heir.weight = 1;
        if (!(tp_state_at_meeting(&heir, &m).share > LEAST_WEIGHT)) continue;
        least = m.gap;
        *found = m;
        *pair = heir;
    }
    return least < 0;
}

bool tp_carry_pair(const tp_near_list *list, const tp_pairing *sides, tp_listed *listed, tp_meeting *m) {
    tp_pairing own = *sides, *p = &own;
    own.is_loaded = listed->is_closed;
    tp_feature_pair *pair = &listed->pair;
    const tp_feature_pair old = *pair;
    if (own.is_loaded) own.leans_on = arc_leant_on(p, &old.on_contours);
    *m = tp_meeting_of(&old.on_contours.track);
    if (!tp_follow_meeting(p, m) || tp_room_of_flanks(p, m->arc[0], m->arc[1]) < 0) return false;
    tp_ends ends;
    tp_find_ends(p, m, &ends);
    if (ends.is_anothers) { /* unless it is in a sliver between two arcs */
        const tp_end *last = &ends.of[ends.count - 1];
        if (last->kind != TP_PASSES || last->over > 0.99 * last->most_over) return false;
    }
    if (ends.is_too_far) return false;
    tp_describe_meeting(p, m, &ends, pair);
    double gap = m->gap + old.offset;
    if (old.offset > 0 && m->gap < 0) pair->offset = gap > 0 ? old.offset - gap / 2 : old.offset;
    if (gap > -TP_NO_DEPTH * list->deepest) return true;
    if (old.n_fences || pair->n_fences) keep_shares(p, &old, pair, m, -gap, listed->is_closed);
    /* One that is outside a fence holds no energy, and so takes the weight of its present lean. */
    if (listed->is_closed || tp_state_at_meeting(pair, m).level < 0) keep_weight(pair, m, old.weight);
    return true;
}

void tp_renew_track(const tp_near_list *list, tp_listed *listed, const tp_side side[2], const tp_motion *a_to_b) {
    tp_pairing p;
    tp_pair_compliant_sides(&p, list, side, a_to_b);
    tp_listed carried = *listed;
    if (tp_carry_pair(list, &p, &carried, &(tp_meeting){0})) *listed = carried;
    listed->is_changed = true;
}
