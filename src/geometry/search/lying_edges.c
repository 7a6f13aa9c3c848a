#include "geometry/search/lying_edges.h"

#include "geometry/solid/layout.h"

/* The flattest edges so far. */
typedef struct choice {
    double *numbers;
    tp_triple normal[2]; /* in each side's frame */
    double lean[TP_LYING_EDGES];
    int count;
} choice;

static void offer(choice *c, int side, tp_triple direction, double length, bool is_whole) {
    double lean = fabs(tp_inner(direction, c->normal[side]));
    ptrdiff_t place = c->count;
    if (place == TP_LYING_EDGES) {
        for (ptrdiff_t i = place = 0; i < TP_LYING_EDGES; i++)
            if (c->lean[i] > c->lean[place]) place = i;
        if (c->lean[place] <= lean) return;
    } else {
        c->count++;
    }
    c->lean[place] = lean;
    double *own = c->numbers + place * TP_LYING_EDGE_SIZE;
    own[TP_LYING_SIDE] = side;
    own[TP_LYING_LENGTH] = length;
    own[TP_LYING_IS_WHOLE] = is_whole;
    for (int k = 0; k < 3; k++) own[TP_LYING_DIRECTION + k] = direction.at[k];
}

/* Whether a feature goes on along a direction. */
static bool extends(const tp_feature *feature, tp_triple direction) {
    for (int i = 0; feature->vertex && i < feature->vertex->n_edges; i++)
        if (tp_inner(feature->vertex->edges[i], direction) > TP_ALONG_RIDGE) return true;
    return !feature->vertex;
}

static double length_of(const tp_ridge *ridge) { return tp_length(tp_minus(ridge->end[1], ridge->end[0])); }

static void offer_edges(choice *c, const tp_feature_pair *pair, int own, const tp_side *side, const tp_motion *away) {
    const tp_vertex *vertex = pair->feature[own].vertex;
    tp_walk walk;
    tp_walk_near(&walk, &tp_region_of(side->solid, side->region)->features, tp_aabb_of_point(vertex->at),
                 2 * side->solid->tolerance);
    walk.kind = TP_RIDGE_ITEM;
    for (const tp_ridge *ridge; (ridge = tp_walk_next(&walk));) {
        if (ridge->vertex[0] != vertex && ridge->vertex[1] != vertex) continue;
        tp_triple direction = tp_times(ridge->vertex[0] == vertex ? 1 : -1, ridge->direction);
        if (!extends(&pair->feature[!own], tp_turned(away, direction))) continue;
        const tp_face *face = pair->feature[!own].face;
        tp_triple end = tp_moved(away, ridge->end[ridge->vertex[0] == vertex]);
        offer(c, own, direction, length_of(ridge), face && tp_past_borders(face, end) < -side->solid->tolerance);
    }
}

void tp_write_lying(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b,
                    double numbers[TP_LYING_SIZE]) {
    tp_triple normal = tp_state_of_pair(pair, side, a_to_b).normal;
    const tp_motion away[2] = {*a_to_b, tp_reversed(a_to_b)};
    choice c = {numbers, {tp_unturned(a_to_b, normal), normal}, {0}, 0};
    for (int i = 0; i < TP_LYING_ROOM; i++) numbers[i] = 0;
    numbers[TP_LYING_ROOM] = TP_NEVER_REACHED;
    for (int own = 0; own < 2; own++) {
        const tp_ridge *ridge = pair->feature[own].ridge;
        if (pair->feature[own].vertex && !(own && pair->feature[0].vertex))
            offer_edges(&c, pair, own, &side[own], &away[own]);
        if (pair->kind != TP_CROSSING) continue;
        /* The other ridge may lie down on a face of this one. */
        for (int k = 0; k < 2; k++) offer(&c, own, tp_times(-1, ridge->outward[k]), TP_NEVER_REACHED, false);
        numbers[TP_LYING_ROOM] = tp_lesser(length_of(ridge), numbers[TP_LYING_ROOM]);
    }
}
