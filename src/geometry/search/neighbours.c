#include "geometry/search/neighbours.h"

double tp_most_gap(const tp_envelope *a, const tp_envelope *b) {
    const tp_envelope *ball = a->form == TP_IN_SPHERE ? a : b, *other = ball == a ? b : a;
    if (ball->form != TP_IN_SPHERE || !tp_can_be_anchored(other)) return INFINITY;
    tp_triple apart = tp_minus(ball->centre, other->centre);
    return (other->form == TP_IN_SPHERE ? tp_length(apart) : tp_inner(apart, other->normal)) - a->core - b->core;
}

double tp_typical_radius(const tp_envelope *envelopes, int n_shapes) {
    double sum = 0;
    int count = 0;
    for (const tp_envelope *e = envelopes; e < envelopes + n_shapes; e++) {
        if (e->form != TP_IN_SPHERE || e->is_fixed || !(e->radius > 0 && e->radius < INFINITY)) continue;
        sum += e->radius;
        count++;
    }
    return count ? sum / count : INFINITY;
}

void tp_list_neighbours(tp_neighbours *list, const tp_envelope *envelopes, const double *margins) {
    for (int i = 0; i < list->n_shapes; i++) list->anchors[i] = envelopes[i];
    int count = 0, *listed = list->listed;
    for (int p = 0, n_pairs = list->n_pairs; p < n_pairs; p++) {
        const tp_listed_pair *pair = &list->pairs[p];
        const tp_envelope *a = &envelopes[pair->shape[0]], *b = &envelopes[pair->shape[1]];
        if (tp_are_near(a, b, margins[pair->contact]) || !tp_can_be_anchored(a) || !tp_can_be_anchored(b))
            listed[count++] = p;
    }
    list->count = count;
}

tp_straying tp_straying_of(const tp_neighbours *list, const tp_envelope *envelopes) {
    tp_straying most = {0, 0};
    for (int i = 0; i < list->n_shapes; i++) {
        const tp_envelope *now = &envelopes[i], *then = &list->anchors[i];
        if (!tp_can_be_anchored(now)) continue;
        double growth = now->radius - then->radius, reach = tp_length(tp_minus(now->centre, then->centre)) + growth;
        if (isnan(reach)) return (tp_straying){INFINITY, INFINITY};
        most.reach = reach > most.reach ? reach : most.reach;
        most.shrinkage = -growth > most.shrinkage ? -growth : most.shrinkage;
    }
    return most;
}
