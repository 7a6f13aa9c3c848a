/* Keeps the slots of polygons and boxes filled with the pairs of features that may touch.
 *
 * A step goes no further than a manifold is sure to hold, or than a small share of the shapes' size. It stands only if
 * the same pairs touch at both its ends; else it is halved until it ends where a point comes onto a face, or leaves it.
 */
#pragma once

#include "events/work.h"

typedef struct tp_features tp_features;

tp_features *tp_features_create(const tp_rigid_system *system, tp_arena *arena); /* NULL without memory */
void tp_features_destroy(tp_features *features);

/* Readies lanes that hold a new row. Gives those for which there is no memory. */
tp_lane_set tp_features_start(tp_features *features, const tp_pack *frame, tp_lane_set lanes);

/* Refuses those of these trial steps that went too far. */
void tp_vet_features(tp_features *features, tp_pack *frame, tp_lane_set lanes);

typedef struct tp_relisting {
    tp_lane_set changed, upset; /* a slot has; one that touches has */
    tp_lane_set no_room, deep;
} tp_relisting;

/* Fills the slots for the present state, and caps the next step. With `afresh` the state has moved since the vetting.
 */
tp_relisting tp_relist_features(tp_features *features, tp_pack *frame, tp_lane_set lanes, bool afresh);

/* Finds the nearest points that signals read. `rows` is NULL, or has the lane of each probe's row. */
void tp_find_witnesses(const tp_features *features, tp_pack *frame, tp_lane_set lanes, const int *rows);
