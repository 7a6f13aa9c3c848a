/* The law of geometry/overlap/overlap.h in a group's slots. Plain code works it out before the lanes read any force.
 * The points on the same two parts then share its force out, by their own shares times their depths^1.5, and each adds
 * its part of what is left of the energy's gradient. */
#pragma once

#include "mechanics/compliant.h"
#include "mechanics/lists.h"

/* What side 1 is, to the law. Against the last three, a point whose parts are 0 keeps its own law, as a saddle does. */
typedef enum tp_overlap_mate {
    TP_NO_MATE,
    TP_SEPARATE_PARTS,
    TP_PARTS_IF_SEPARATE, /* a side's solid is known only in its row, or in its lane of a crowd */
    /* Parts that run into each other, under a ball or an ellipsoid. Each point has the whole law, and its own share. */
    TP_FLUSH_PARTS,
    TP_PLANES_OF_FACES /* sharp ones, whose edges have no law anyway */
} tp_overlap_mate;

/* The registers at the end of a slot. */
enum {
    TP_OVERLAP_PARTS, /* one number, for what the pair is on */
    TP_OVERLAP_ENERGY,
    TP_OVERLAP_NORMAL_FORCE,
    TP_OVERLAP_HARDENING,
    TP_OVERLAP_PRESSURE,
    TP_OVERLAP_PATCH,
    TP_OVERLAP_FORCE,
    TP_OVERLAP_MOMENT = TP_OVERLAP_FORCE + 3,
    TP_OVERLAP_SIZE = TP_OVERLAP_MOMENT + 3
};

/* Of a group whose sides have been placed. */
tp_overlap_mate tp_overlap_mate_of(const tp_scene *scene, const tp_groups *groups, const tp_group *group);
/* Whether some of a group's points may have to do without the law, and so need that of lying.h. */
static inline bool tp_may_lack_overlap(tp_overlap_mate mate) { return !mate || mate == TP_PARTS_IF_SEPARATE; }
/* Takes over from the gradient of a slot's share. The touch is in the order of the search. */
void tp_read_overlap(tp_overlap_mate mate, const tp_slot_def *def, tp_group *group, int slot, tp_touch *touch);

typedef struct tp_overlap_slot {
    const tp_expr *registers;
    tp_overlap_mate mate;
    tp_expr share; /* before any neighbour takes some */
    tp_pair_load load;
} tp_overlap_slot;

/* A point's part of the law, for a whole share. */
typedef struct tp_overlap_part {
    tp_expr stiffness, energy, pressure_factor; /* as a tp_elasticity has them */
    tp_expr is_too_large;
    tp_pair_load rest; /* beside its force along the normal */
} tp_overlap_part;

/* False if the point's group has no such law. Without `latches`, a point is closed wherever it acts. */
bool tp_part_of_overlap(const tp_scene *scene, const tp_scene_point *point, const tp_contact_latch *latches,
                        tp_overlap_part *part);

/* Notes which parts a slot's pair is on. */
void tp_store_parts(const tp_lane_group *g, int slot, tp_pack *frame, int64_t lane);
/* Sets the registers of the slots that are `wanted` in that lane; it has a set of lanes for each. */
void tp_store_overlaps(const tp_lane_group *g, const tp_lane_set *wanted, tp_pack *frame, int64_t lane);
/* The most slots of such a group. */
enum { TP_MOST_OVERLAP_SLOTS = 4096 };
