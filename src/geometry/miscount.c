#include "geometry/miscount.h"

#include "geometry/ellipsoid/features.h"
#include "geometry/solid/layout.h"
#include "geometry/solid/segment.h"
#include "geometry/valley.h"

/* Beyond this share of the right energy, a depth is wrong by more than about 10%. */
static const double MOST_ENERGY = 1.15;
/* A share below this carries nothing to speak of. */
static const double NO_SHARE = 1e-3;

static bool is_loose(const tp_ridge *ridge, int end, const tp_side side[2]) {
    return ridge->turn[end] == TP_CONCAVE && ridge->chord[end] < INFINITY &&
           (!ridge->twin[end] || tp_ellipsoid_of(side));
}

bool tp_has_loose_end(const tp_feature_pair *pair, const tp_side side[2]) {
    if (pair->kind != TP_ON_RIM && pair->kind != TP_UNDER_RIM) return false;
    const tp_ridge *ridge = pair->feature[pair->kind == TP_ON_RIM].ridge;
    return ridge && (is_loose(ridge, 0, side) || is_loose(ridge, 1, side));
}

/* The vertex is in the dent. */
bool tp_may_be_miscounted(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    int mate = pair->kind == TP_UNDER_RIM;
    const tp_ridge *ridge = pair->feature[!mate].ridge;
    for (int k = 0; k < 2; k++) {
        if (!is_loose(ridge, k, side)) continue;
        tp_pair_state state = tp_state_of_pair(pair, side, a_to_b);
        tp_triple place = mate ? tp_unturned(a_to_b, tp_minus(state.place, a_to_b->shift)) : state.place;
        double way = tp_inner(ridge->direction, tp_minus(place, ridge->end[k]));
        if (way * way < -2 * (tp_sweeps_of(side) + tp_swing_of(side)) * state.gap) return true;
    }
    return false;
}

static void insert(tp_dents *dents, tp_pair_state dent) {
    if (dents->count == TP_MOST_DENTS) return;
    int place = dents->count++;
    for (; place > 0 && dents->of[place - 1].gap > dent.gap; place--) dents->of[place] = dents->of[place - 1];
    dents->of[place] = dent;
}

void tp_add_dent(tp_dents *dents, const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    const tp_feature *own = &pair->feature[dents->mate], *wanted = &dents->first->feature[dents->mate];
    if (pair->kind != TP_ON_CONTOURS && own->vertex == wanted->vertex && own->ridge == wanted->ridge && !own->face)
        insert(dents, tp_state_of_pair(pair, side, a_to_b));
}

static double energy_at(double depth) { return depth > 0 ? depth * depth * sqrt(depth) : 0; }

/* What a dent gives up to a deeper one: the energy of the ridge between them, where their parabolas meet. */
static double energy_of_ridge(const tp_dents *dents, const tp_pair_state *deeper, const tp_pair_state *own,
                              const tp_side side[2]) {
    double chord = tp_distance(deeper->normal, own->normal), apart = tp_distance(deeper->place, own->place);
    double radius = tp_ellipsoid_of(side) && chord > 0 ? apart / chord : tp_sweep_of(&side[dents->mate]);
    double lead = own->gap - deeper->gap, ridge = -own->gap;
    if (lead < radius * chord * chord / 2) {
        double way = radius * chord / 2 + lead / chord;
        ridge = -deeper->gap - way * way / (2 * radius);
    }
    return (1 - tp_apart_in_valley(chord / sqrt(4 - chord * chord), radius, -own->gap)) * energy_at(ridge);
}

static bool is_loaded(const tp_pair_state *dent) { return fabs(dent->share) > NO_SHARE; }

static bool may_merge(const tp_pair_state *a, const tp_pair_state *b) {
    return tp_may_merge(tp_inner(a->normal, b->normal));
}

/* Dents join over their deepest ridges first, and each gives up one: Prim's greatest spanning tree. */
static double energy_when_merged(const tp_dents *dents, const tp_side side[2]) {
    double sum = 0, ridge[TP_MOST_DENTS] = {0};
    bool is_due[TP_MOST_DENTS] = {0};
    for (int i = 0; i < dents->count; i++) is_due[i] = is_loaded(&dents->of[i]);
    for (;;) {
        int next = -1;
        for (int i = 0; i < dents->count; i++)
            if (is_due[i] && (next < 0 || ridge[i] > ridge[next])) next = i;
        if (next < 0) return sum;
        is_due[next] = false;
        sum += energy_at(-dents->of[next].gap) - ridge[next];
        for (int i = 0; i < dents->count; i++) {
            const tp_pair_state *deeper = &dents->of[i < next ? i : next], *other = &dents->of[i < next ? next : i];
            if (is_due[i] && may_merge(deeper, other))
                ridge[i] = tp_greater(energy_of_ridge(dents, deeper, other, side), ridge[i]);
        }
    }
}

bool tp_are_miscounted(const tp_dents *dents, const tp_side side[2]) {
    double held = 0;
    for (const tp_pair_state *dent = dents->of; dent < dents->of + dents->count; dent++)
        if (is_loaded(dent)) held += dent->share * energy_at(-dent->gap);
    return held > MOST_ENERGY * energy_when_merged(dents, side);
}
