#include "geometry/miscount.h"

#include "geometry/ellipsoid/features.h"
#include "geometry/solid/layout.h"
#include "geometry/solid/segment.h"
#include "geometry/valley.h"

/* Beyond this share of the right energy, a depth is wrong by more than about 10%. */
static const double MOST_ENERGY = 1.15;
/* A share below this carries nothing to speak of. */
static const double NO_SHARE = 1e-3;
/* An edge makes one dent with two that it crosses within so many depths. */
static const double ONE_CROSSING = 2;

static int count_valleys(const tp_feature_pair *pair) {
    int count = 0;
    for (int i = 0; i < pair->n_fences; i++) count += tp_is_valley(&pair->fences[i]);
    return count;
}

bool tp_may_be_miscounted(const tp_feature_pair *pair, int mate) {
    const tp_ridge *ridge = pair->feature[!mate].ridge;
    if (pair->kind == TP_ON_CONTOURS || pair->flatness > 0.5) return false;
    if (ridge) return ridge->turn[0] == TP_CONCAVE || ridge->turn[1] == TP_CONCAVE;
    return pair->feature[!mate].face && count_valleys(pair) > 1;
}

static void insert(tp_dents *dents, const tp_dent *dent) {
    if (dents->count == TP_MOST_DENTS) return;
    int place = dents->count++;
    for (; place > 0 && dents->of[place - 1].state.gap > dent->state.gap; place--)
        dents->of[place] = dents->of[place - 1];
    dents->of[place] = *dent;
}

void tp_add_dent(tp_dents *dents, const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b) {
    const tp_feature *own = &pair->feature[dents->mate], *wanted = &dents->first->feature[dents->mate];
    if (pair->kind != TP_ON_CONTOURS && own->vertex == wanted->vertex && own->ridge == wanted->ridge && !own->face)
        insert(dents, &(tp_dent){pair, pair->feature[1].face, tp_state_of_pair(pair, side, a_to_b)});
}

static bool has_face(const tp_dents *dents, const tp_face *face) {
    for (int i = 0; i < dents->count; i++)
        if (dents->of[i].face == face) return true;
    return false;
}

static void add_planes(tp_dents *dents, const tp_side side[2], const tp_motion *a_to_b) {
    const tp_solid *solid = side[1].solid;
    for (const tp_region *region = solid->regions; region < solid->regions + solid->n_regions; region++)
        for (int i = 0; i < region->n_half_spaces; i++) {
            const tp_face *face = &region->half_spaces[i];
            tp_feature_pair pair = {.feature = {dents->first->feature[0], {.face = face}}};
            if (!has_face(dents, face) && tp_describe_pair(&pair, side, a_to_b, 0))
                insert(dents, &(tp_dent){NULL, face, tp_state_of_pair(&pair, side, a_to_b)});
        }
}

static double energy_at(double depth) { return depth > 0 ? depth * depth * sqrt(depth) : 0; }

/* What a dent gives up to a deeper one: the energy of the ridge between them, where their parabolas meet. */
static double energy_of_ridge(const tp_dents *dents, const tp_pair_state *deeper, const tp_pair_state *own,
                              const tp_side side[2]) {
    double chord = tp_distance(deeper->normal, own->normal), apart = tp_distance(deeper->place, own->place);
    if (dents->first->kind == TP_CROSSING && apart > -ONE_CROSSING * deeper->gap) return 0;
    double radius = tp_ellipsoid_of(side) && chord > 0 ? apart / chord : tp_sweep_of(&side[dents->mate]);
    double lead = own->gap - deeper->gap, ridge = -own->gap;
    if (lead < radius * chord * chord / 2) {
        double way = radius * chord / 2 + lead / chord;
        ridge = -deeper->gap - way * way / (2 * radius);
    }
    return (1 - tp_apart_in_valley(chord / sqrt(4 - chord * chord), radius, -own->gap)) * energy_at(ridge);
}

static bool is_loaded(const tp_dent *dent) { return fabs(dent->state.share) > NO_SHARE; }

static bool may_merge(const tp_dent *a, const tp_dent *b) {
    return tp_may_merge(tp_inner(a->state.normal, b->state.normal));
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
        sum += energy_at(-dents->of[next].state.gap) - ridge[next];
        for (int i = 0; i < dents->count; i++) {
            const tp_dent *deeper = &dents->of[i < next ? i : next], *other = &dents->of[i < next ? next : i];
            if (is_due[i] && may_merge(deeper, other))
                ridge[i] = tp_greater(energy_of_ridge(dents, &deeper->state, &other->state, side), ridge[i]);
        }
    }
}

tp_dent_count tp_count_dents(tp_dents *dents, const tp_side side[2], const tp_motion *a_to_b) {
    if (dents->mate == 0 && !dents->first->feature[0].ridge) add_planes(dents, side, a_to_b);
    double held = 0;
    bool are_apart = true;
    for (const tp_dent *dent = dents->of; dent < dents->of + dents->count; dent++) {
        for (const tp_dent *deeper = dents->of; deeper < dent; deeper++) are_apart &= !may_merge(deeper, dent);
        if (is_loaded(dent)) held += dent->state.share * energy_at(-dent->state.gap);
    }
    if (are_apart) return TP_DENTS_ARE_APART;
    /* Pairs that lean or cross hold less by design. */
    return held > MOST_ENERGY * energy_when_merged(dents, side) ? TP_DENTS_ARE_MISCOUNTED : TP_DENTS_MAY_MERGE;
}
