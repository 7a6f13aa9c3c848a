/* Keeping the lists of near features between steps. No step moves a group's sides beyond its list's skin, and the list
 * is renewed once they have used half of that. */
#pragma once

#include "mechanics/lists.h"
#include "ode/system.h"

enum {
    TP_SLIDES,
    TP_SHEAR,
    TP_CREEP = TP_SHEAR + 3,
    TP_CREEP_RATE = TP_CREEP + 3,
    TP_CORE_LEAD = TP_CREEP_RATE + 3,
    TP_EXTREME_DEPTH = TP_CORE_LEAD + 3,
    TP_RELOADED,
    TP_SHAKEN_DOWN,
    TP_APPROACH,
    TP_SLACK,
    TP_REBOUND,
    TP_INVERSE_MASS,
    TP_MOST_HISTORY
};

/* The slots of one point: whether it is closed, and what it remembers while it is. */
typedef struct tp_point_memory {
    int closed_slot;
    int history_slots[TP_MOST_HISTORY]; /* each kind in its own place; 0 for one that it lacks */
} tp_point_memory;

/* The registers of a group's list: side 0's rotation and its probe's place when the list was made, and its own numbers.
 */
enum {
    TP_LIST_ROTATION,
    TP_LIST_PLACE = 9,
    TP_LIST_PROBE = 12,
    TP_LIST_ARM = 15,
    TP_LIST_SKIN,
    TP_LIST_LEAST_TRAVEL,
    TP_LIST_SIZE
};

/* Those of its reference: the rotation, and how far the sides may turn from that [rad]. */
enum { TP_REFERENCE_MOST_TURN = 9, TP_REFERENCE_SIZE };

typedef struct tp_group_watch {
    int list_slot;
    int moved_slot; /* how much of the skin is used, at the trial step's end [m] */
    int speed_slot; /* the rate of that [m/s] */
    int flag_slot;  /* a mask: that is half of it, or the list is too long, or a point has closed or opened */
    int left_slot;  /* 0, or a mask: a point has left its arcs, which raises the flag too */
    int full_reason, deep_reason, lost_reason;
    /* NULL unless both sides have corners. It is awake under load, and rises where the list needs a new reference. */
    const tp_switch *turn;
    int reference_slot;
    bool is_packed; /* a pair that closes may change its slot, as no other point follows it */
} tp_group_watch;

typedef struct tp_search {
    const tp_ode *ode;
    const tp_groups *groups;
    tp_group_watch *watches;
    tp_point_memory *points; /* of the scene's */
    tp_register failure;     /* a reason, or 0 */
    int memory_reason;
} tp_search;

/* One lane, after a step that stands. */
typedef struct tp_search_lane {
    const tp_search *search;
    tp_lists *lists;
    tp_pack *frame;
    int64_t lane;
    const struct tp_siblings *siblings; /* NULL unless a lane is one group of a crowd */
} tp_search_lane;

/* Goes through the other lanes whose groups are siblings of a lane's, and measures them. `cursor` starts as 0. */
typedef struct tp_siblings {
    bool (*next)(const void *context, int64_t lane, int *cursor, tp_search_lane *found);
    const void *context;
} tp_siblings;

/* overlaps.c. Works out the laws of mechanics/overlaps.h, as a client's `refresh` does. It measures for itself. */
void tp_refresh_overlaps(const void *data, void *lists, tp_pack *frame, tp_lane_set lanes, const int *rows);

/* relisting.c. The hooks' data is a tp_search, and this is their `attend`. */
extern const tp_ode_hooks tp_search_hooks;
void tp_attend_to_lists(const tp_search *search, tp_lists *lists, tp_pack *frame, tp_lane_set busy,
                        const tp_siblings *siblings);
