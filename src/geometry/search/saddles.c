/* The saddles that are within reach of a round mate. */
#include "geometry/ellipsoid/features.h"
#include "geometry/saddle.h"
#include "geometry/solid/segment.h"

bool tp_has_saddles(const tp_solid *solid) { return solid && solid->has_saddles; }
bool tp_are_round(const tp_side side[2]) { return tp_sweeps_of(side) > 0 || tp_ellipsoid_of(side); }

bool tp_may_meet_saddles(const tp_side side[2]) {
    return (tp_has_saddles(side[0].solid) || tp_has_saddles(side[1].solid)) && tp_are_round(side);
}

typedef struct search {
    int owner; /* the side that has the saddles */
    const tp_tree *saddles;
    const tp_reach *reach;
    double radius;
    tp_pair_visit visit;
    void *context;
} search;

static bool offer(const search *s, const tp_entry *entry, const tp_vertex *mate, tp_triple centre) {
    const tp_saddle *saddle = entry->item;
    tp_feature pair[2] = {{0}, {0}}, *own = &pair[s->owner];
    pair[!s->owner].vertex = mate;
    own->saddle = saddle;
    double distance;
    if (entry->kind == TP_VERTEX_ITEM) {
        own->vertex = &saddle->vertex;
        distance = tp_distance(own->vertex->at, centre);
    } else if (entry->kind == TP_RIDGE_ITEM) {
        own->ridge = &saddle->ridge;
        distance = tp_distance_to_segment(own->ridge->end, centre);
    } else {
        own->face = &saddle->face;
        distance = tp_greater(fabs(tp_height(tp_plane_of(own->face), centre)), tp_past_borders(own->face, centre));
    }
    return distance > s->reach->distance + s->radius || s->visit(s->context, pair);
}

static bool about_centre(const search *s, tp_triple centre) {
    tp_walk walk;
    tp_walk_near(&walk, s->saddles, tp_aabb_of_point(centre), s->reach->distance + s->radius);
    while (tp_walk_next(&walk))
        if (!offer(s, walk.next - 1, NULL, centre)) return false;
    return true;
}

/* `motion` takes the mate's frame to the owner's, and back. */
static bool about_vertices(const search *s, const tp_side *mate, const tp_motion *const motion[2]) {
    tp_pair_walk walk;
    tp_walk_pairs(&walk, &tp_region_of(mate->solid, mate->region)->features, s->saddles, motion[0], motion[1],
                  s->reach->distance + s->radius);
    for (const tp_branch *leaf[2]; tp_walk_next_pair(&walk, leaf);)
        for (const tp_entry *v = leaf[0]->first[TP_VERTEX_ITEM]; v < leaf[0]->first[TP_VERTEX_ITEM + 1]; v++) {
            tp_triple centre = tp_moved(motion[0], v->bounds.low);
            for (const tp_entry *e = leaf[1]->first[0]; e < leaf[1]->first[TP_ITEM_KINDS]; e++)
                if (!offer(s, e, v->item, centre)) return false;
        }
    return true;
}

void tp_find_near_saddles(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                          void *context) {
    const tp_motion to[2] = {tp_reversed(a_to_b), *a_to_b};
    const tp_ellipsoid *e = tp_ellipsoid_of(side);
    for (int owner = 0; owner < 2; owner++) {
        if (!tp_has_saddles(side[owner].solid)) continue;
        const search s = {owner, &tp_region_of(side[owner].solid, side[owner].region)->saddles,
                          reach, tp_sweeps_of(side) + (e ? e->most : 0),
                          visit, context};
        const tp_side *mate = &side[!owner];
        bool goes_on = mate->solid && !e ? about_vertices(&s, mate, (const tp_motion *[]){&to[owner], &to[!owner]})
                                         : about_centre(&s, tp_moved(&to[owner], e ? e->frame.shift : mate->centre));
        if (!goes_on) return;
    }
}
