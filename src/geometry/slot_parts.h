/* What the writers of a slot's touch share. */
#pragma once

#include "geometry/pair.h"
#include "geometry/slot.h"

/* A slot while its touch is being written. Vectors are in side 1's frame. */
typedef struct tp_slot_parts {
    const tp_slot_def *def;
    const tp_expr *numbers;
    tp_relative_pose pose;
    tp_vec shift;
    tp_expr zero, one;
    tp_vec normal, place; /* the latter is on the line of action, level with side 0's point */
    tp_expr gap;
    tp_expr crosses; /* a mask: it holds two ridges */
    tp_vec ridges[2];
    struct tp_valley_seen *valleys;         /* NULL unless the def `has_wedges`; else room for each fence */
    const struct placed_contact *ellipsoid; /* where side 0 is one */
} tp_slot_parts;

static inline bool tp_has_socket(const tp_slot_def *def) { return def->shape[0]->type == &tp_socket_type; }

/* It has no normal, place or gap yet. */
tp_slot_parts tp_begin_slot(const tp_slot_def *def);
tp_vec tp_slot_vector(const tp_slot_parts *s, const tp_expr *numbers);
/* A mask: the surfaces meet at a ridge or a vertex. A saddle has the K of the face whose dent it ends. */
tp_expr tp_is_on_curve(const tp_slot_parts *s);
/* `radius` is how far side 0's surface is from the place. */
tp_touch tp_bare_slot_touch(const tp_slot_parts *s, tp_expr radius);
void tp_make_rigid(const tp_slot_parts *s, tp_touch *touch);

/* A factor of the share, and its derivatives: with the depth, and otherwise with a shift of side 0 and a turn of it
 * about side 1's origin. */
typedef struct tp_factor {
    tp_expr value, by_depth;
    tp_vec by_shift, by_turn;
    tp_expr by_sinking; /* as a touch has it */
} tp_factor;

tp_factor tp_unit_factor(const tp_slot_parts *s);
tp_factor tp_factor_product(tp_factor a, tp_factor b);
tp_factor tp_factor_when(tp_expr mask, tp_factor yes, tp_factor no);
/* Multiplies `share` by a fence's, and raises `level` to its. `inward` and `moment` are the gradient of `inside`. */
void tp_cross_fence(const tp_slot_parts *s, tp_expr inside, tp_vec inward, tp_vec moment, tp_expr slope, tp_expr ramp,
                    tp_factor *share, tp_expr *level);
/* Does that for the slot's fence `index`. */
typedef void tp_fence_passer(const tp_slot_parts *s, int index, tp_factor *share, tp_expr *level);
/* `bare`, within those fences that the slot has. */
tp_factor tp_fenced_share(const tp_slot_parts *s, tp_fence_passer *pass, tp_factor bare, tp_expr *level);
tp_pose_gradient tp_gradient_in_world(const tp_slot_parts *s, tp_vec by_shift, tp_vec by_turn);
/* Completes the touch of a compliant slot. */
void tp_share_out(const tp_slot_parts *s, tp_factor share, tp_expr level, tp_touch *touch);

/* A fence, as the slot's point sees it. */
typedef struct tp_fence_view {
    tp_expr inside;
    tp_vec inward, moment; /* the gradient of that */
    /* Its plane's normal, at any length, in the frame of the side that has the plane; and a mask: that is side 0. */
    tp_vec outward;
    tp_expr is_on_b;
} tp_fence_view;

typedef struct tp_valley_seen {
    tp_factor share;
    tp_vec outward;
    tp_expr is_on_b;
    tp_expr cuts; /* a mask: it takes some of the share, which the pair beyond it has */
} tp_valley_seen;

/* valley_slot.c. As tp_cross_fence, of the slot's fence `index`, which may be a valley's. */
void tp_cross_border(const tp_slot_parts *s, int index, const tp_fence_view *fence, tp_factor *share, tp_expr *level);

/* contour/touch.c */
tp_touch tp_track_touch(const tp_slot_def *def);
tp_touch tp_rigid_track_touch(const tp_slot_def *def);

/* ellipsoid/slot.c */
tp_touch tp_ellipsoid_slot_touch(const tp_slot_def *def, bool is_rigid, tp_valley_seen *valleys);

/* rounded_slot.c. A ball's radius counts as its rounding. */
tp_expr tp_rounding_of_side(const tp_slot_parts *s, int side);
void tp_give_rounded_hertz(const tp_slot_parts *s, tp_touch *touch);
