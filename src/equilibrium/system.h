/* The programs of the search for rest, and the slots through which search.c steers each lane.
 *
 * Friction makes the rest depend on the way there. That way is taken in increments of a slow, viscous motion: each is
 * solved in full from its anchor, the pose at which the last one ended, so no trial of Newton's leaves a trace. */
#pragma once

#include "equilibrium/equilibrium.h"
#include "mechanics/scene.h"

/* What a point remembers, in adjacent slots. */
enum {
    TP_MULTIPLIER,                       /* of a rigid contact [N] */
    TP_HELD_FORCE,                       /* its friction at the anchor, for a whole share [N] */
    TP_SLIP_ORIGIN = TP_HELD_FORCE + 3,  /* the slip that does not count, as it came before the touch [m] */
    TP_HELD_SPRING = TP_SLIP_ORIGIN + 3, /* its tangential stiffness at the anchor [N/m] */
    TP_CLEARANCE,                        /* its last gap [m], or 0 once it has touched in this increment */
    TP_POINT_MEMORY
};
/* The clearance of a point that has no past. */
#define TP_UNSEEN 1e100

/* What tells one slot's point from another's: its place, its normal times a length, and its level. */
enum { TP_MARKS = 7 };

/* The slots of a group, whose points a search supplies. */
typedef struct tp_group_slots {
    int size;   /* of its smaller body [m] */
    int room;   /* how far its sides may move before they are searched again [m] */
    int motion; /* how far the whole step moves them [m] */
    int marks;  /* of each of its points: whether it is used and its marks; and then both as they were before */
    int full_reason, deep_reason;
} tp_group_slots;

struct tp_equilibrium {
    const tp_scene *scene;
    tp_program *start;
    tp_program *newton; /* at the accepted pose: judges it, and gives a step */
    tp_program *move;   /* to the share `along` of that step */
    tp_program *probe;  /* there: the work of the forces along it */
    tp_program *bend;   /* and the rate at which that falls */
    tp_program
        *commit; /* where `accepts`, `updates` or `anchors` is 1: takes the pose, the multipliers or the anchor */
    tp_program *finish;       /* gives the answer */
    const tp_program *set_up; /* all of a row that depends on that */
    /* NULL without friction. The first sets the points' springs and limits, which hold until the next step; the second
     * sets their friction. */
    tp_program *weigh, *rub;
    /* NULL unless rigid parts may be wedged. After `finish`, it gives the forces that are left, and their sum. */
    tp_program *release;
    int preload;
    /* Set by the search. */
    int loading;  /* 1; or 0 while the loads are taken off */
    int radius;   /* the step of a body that nothing resists, in its own sizes */
    int hardness; /* of the springs that stand for joints and rigid contacts [N/m] */
    int along, accepts, updates, anchors;
    int reach;     /* the same for an increment */
    int at_anchor; /* 1 or 0. There `newton` raises the viscosity to what the reach asks for */
    int viscosity; /* the force on a body over its mass and its way from the anchor [1/s^2] */
    /* From `newton`. */
    int balanced;  /* 1 or 0 */
    int unstable;  /* 0 if the matrix is positive definite; else the reason that names a body */
    int violation; /* of the joints and rigid contacts, in what is allowed */
    int descent;   /* the forces times the step [J] */
    int longest;   /* the share of the step that passes through nothing */
    int fault;     /* 0, or the reason why the search cannot go on */
    int wanderer;  /* the reason to give if it never ends */
    int pull;      /* the greatest acceleration of a body, over its size [1/s^2] */
    int moved;     /* the greatest way of a body from the anchor, over its size */
    int turned;    /* the greatest turn, in what an increment may have */
    /* From `probe` and `bend`. */
    int slope, curvature;
    int verdict;                   /* where the set-up program reads 0, or the reason why there is no rest */
    int contradiction, not_finite; /* reasons */

    int memory; /* the first point's */
    /* Of a scene with groups. `mark` moves the points' marks back, and sets them anew. */
    tp_program *mark;
    tp_group_slots *groups;
    const struct tp_slotting *slotting; /* NULL unless contact is rigid */
    int stride;                         /* how far ahead a rigid manifold looks [m] */
    int no_memory, no_room, swallowed;  /* reasons */
};

static inline double *tp_in_lane(tp_pack *frame, int slot, int64_t lane) { return &frame[slot].lane[lane]; }

/* features.c. Starts lanes that hold new rows; and fills their slots for the present pose. Each gives the lanes that
 * fail, and sets their verdict. */
tp_lane_set tp_start_features(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes);
tp_lane_set tp_find_features(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes);
/* Brings the laws of mechanics/overlaps.h up to the present pose. */
void tp_weigh_overlaps(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes);

struct tp_rest_work {
    const tp_equilibrium *of;
    struct tp_lists *lists;     /* NULL unless the scene has groups, and contact is compliant */
    struct tp_slotter *slotter; /* likewise, if it is rigid */
    double *recalled;           /* room for the memory of one group's points */
};

/* manifolds.c: the parts of those for rigid contact. The first is false without memory. */
bool tp_write_manifolds(tp_equilibrium *out);
void tp_create_manifolds(tp_rest_work *work, tp_arena *arena);
void tp_destroy_manifolds(tp_rest_work *work);
tp_lane_set tp_start_manifolds(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes); /* gives those without memory */
tp_lane_set tp_find_manifolds(tp_rest_work *work, tp_pack *frame, tp_lane_set lanes);
