/* A group is a region of a solid and what it can touch: another region, or a ball. Its points are slots, which a search
 * fills with the pairs of features that are near, row by row. */
#pragma once

#include "geometry/slot.h"
#include "mechanics/solids.h"

/* Its sides are in the order of the search, which is not the contact's if `is_swapped`. */
typedef struct tp_group {
    int contact, shape[2], body[2];
    int solid[2]; /* -1 for a ball */
    bool is_swapped;
    bool has_saddles; /* in some row */
    tp_expr is_round; /* a mask, in `penalty`: a side is a ball, an ellipsoid or rounded */
    int first_point, n_slots;
    int n_fences, slot_size;
    tp_scene_point witness; /* at the sides' nearest points */
    bool needs_witness;     /* some signal reads it */
    int numbers_slot;       /* the registers of each slot, then the witness's */
    int deepest_slot;       /* the overlap that the sides can model [m] */
    int radius_slot;        /* of a ball */
    int exponent_slot;      /* of the force, in `penalty` if a side is curved; else -1 */
    int pose_slot;          /* side 0's frame in side 1's, as a tp_motion. `measure` sets these three */
    tp_pose frame[2];
    struct tp_overlap_slot *overlaps; /* of each slot, if its law is that of overlaps.h; else NULL */
    int next_sibling; /* a ring of the groups that have the same two solids, or the same ball and solid, in the same
                         order */
} tp_group;

typedef struct tp_groups {
    int dimensions, count;
    bool are_rigid; /* their slots hold the points of manifolds, and `deepest_slot` has the size */
    tp_group *of;
    tp_solids *solids;
    tp_program *measure;
} tp_groups;

/* NULL without memory. */
tp_groups *tp_groups_create(const tp_scene *scene);
/* Whether a polygon or box has a point at each vertex against a half-space. */
bool tp_is_pinned(const tp_groups *groups, int shape);
/* Whether a pair's points come from a search. Else they are few and always the same, as those of two balls are. */
bool tp_is_searched(const tp_scene *scene, const tp_groups *groups, int contact, const tp_pair *pair);
/* Fills in the forms of a pair's sides, which are 0 unless they meet by their contours, and gives whether they do. */
bool tp_find_forms(const tp_groups *groups, const int shape[2], unsigned forms[2]);
/* Of a searched pair: whether it is the first of its group, and whether a search takes its sides the other way round.
 */
bool tp_leads_group(const tp_groups *groups, const tp_pair *pair);
bool tp_should_swap(const tp_scene *scene, const tp_pair *pair);
/* The most points that a rigid manifold of these regions may have; `shape` is in the order of the search. */
int tp_manifold_capacity(const tp_scene *scene, const int shape[2]);
/* If a searched pair is the first of its group, makes that group, whose points start at `first_point`, and gives their
 * touches, `count` of them, and then the witness's. NULL without memory. */
tp_touch *tp_add_group(const tp_scene *scene, tp_groups *groups, int contact, const tp_pair *pair, int first_point,
                       int *count);
void tp_link_siblings(tp_groups *groups);

/* saddles.c. A mask: the slot with this TP_SLOT_SADDLE holds no saddle of a half-space that the mate does not meet. */
tp_expr tp_saddle_counts(const tp_scene *scene, const tp_group *group, tp_expr mark);
/* Takes each saddle's force from the loads of the dents nearest to it, once for a scene. `latches` are those of its
 * points, or NULL if every slot in use may act. False without memory. */
struct tp_contact_latch;
bool tp_pass_on_saddles(tp_scene *scene, const struct tp_contact_latch *latches);
