/* A tree of axis-aligned bounding boxes, and walks over what is near in it. */
#pragma once

#include "base/arena.h"
#include "geometry/triple.h"

/* Unlike fmin and fmax, these are one instruction, and choose between zeros in the same way everywhere. */
static inline double tp_lesser(double a, double b) { return a < b ? a : b; }
static inline double tp_greater(double a, double b) { return a > b ? a : b; }

typedef struct tp_plane {
    tp_triple normal, point;
} tp_plane;

static inline double tp_height(tp_plane plane, tp_triple p) { return tp_inner(plane.normal, tp_minus(p, plane.point)); }

typedef struct tp_aabb {
    tp_triple low, high;
} tp_aabb;

static inline tp_aabb tp_aabb_union(tp_aabb a, tp_aabb b) {
    for (int k = 0; k < 3; k++) {
        a.low.at[k] = tp_lesser(a.low.at[k], b.low.at[k]);
        a.high.at[k] = tp_greater(a.high.at[k], b.high.at[k]);
    }
    return a;
}
static inline tp_aabb tp_aabb_of_point(tp_triple p) { return (tp_aabb){p, p}; }
static inline tp_aabb tp_aabb_of_segment(tp_triple p, tp_triple q) {
    return tp_aabb_union(tp_aabb_of_point(p), tp_aabb_of_point(q));
}
static inline tp_aabb tp_aabb_of_points(const tp_triple *points, int n) {
    tp_aabb box = tp_aabb_of_point(points[0]);
    for (int i = 1; i < n; i++) box = tp_aabb_union(box, tp_aabb_of_point(points[i]));
    return box;
}
static inline tp_triple tp_aabb_centre(const tp_aabb *box) { return tp_times(0.5, tp_plus(box->low, 1, box->high)); }
static inline tp_triple tp_aabb_half(const tp_aabb *box) { return tp_times(0.5, tp_minus(box->high, box->low)); }

/* Half the length of a box's shadow on a unit axis. */
static inline double tp_shadow(tp_triple half, tp_triple axis) {
    return half.at[0] * fabs(axis.at[0]) + half.at[1] * fabs(axis.at[1]) + half.at[2] * fabs(axis.at[2]);
}

static inline tp_aabb tp_aabb_moved(const tp_motion *m, const tp_aabb *box) {
    tp_triple centre = tp_moved(m, tp_aabb_centre(box)), half = tp_aabb_half(box);
    tp_triple wide = {{tp_shadow(half, m->row[0]), tp_shadow(half, m->row[1]), tp_shadow(half, m->row[2])}};
    return (tp_aabb){tp_minus(centre, wide), tp_plus(centre, 1, wide)};
}

static inline bool tp_aabb_apart(const tp_aabb *a, const tp_aabb *b, double reach) {
    for (int k = 0; k < 3; k++)
        if (a->low.at[k] - b->high.at[k] > reach || b->low.at[k] - a->high.at[k] > reach) return true;
    return false;
}

/* A leaf keeps its entries in order of kind, so that one descent serves every kind of pair. */
typedef enum tp_item_kind { TP_VERTEX_ITEM, TP_RIDGE_ITEM, TP_FACE_ITEM, TP_OTHER_ITEM, TP_ITEM_KINDS } tp_item_kind;

/* A ball that holds every outward unit normal of some features. Its radius may be infinite. */
typedef struct tp_facing {
    tp_triple centre;
    double radius;
} tp_facing;

/* Whether some normal of it may be within the distance `chord` of the opposite of `normal`. */
static inline bool tp_may_oppose(const tp_facing *facing, tp_triple normal, double chord) {
    tp_triple sum = tp_plus(facing->centre, 1, normal);
    return tp_inner(sum, sum) <= (facing->radius + chord) * (facing->radius + chord);
}

typedef struct tp_entry {
    tp_aabb bounds;
    tp_facing facing;
    const void *item;
    tp_item_kind kind;
} tp_entry;

typedef struct tp_branch {
    tp_aabb bounds;
    tp_facing facing;
    const struct tp_branch *children;         /* two, or NULL in a leaf */
    const tp_entry *first[TP_ITEM_KINDS + 1]; /* a leaf's, of each kind; and their end */
} tp_branch;

/* A zeroed one is empty. Entries are added, and then it is built once. */
typedef struct tp_tree {
    int n_entries;
    tp_entry *entries;
    const tp_branch *root;
} tp_tree;

enum {
    TP_LARGEST_LEAF = 26, /* a box's features, which are quicker to try than to descend to */
    TP_TREE_DEPTH = 64,
};

/* These give false without memory. What the second adds may face any way. */
bool tp_tree_add_entry(tp_arena *arena, tp_tree *tree, const tp_entry *entry);
bool tp_tree_add(tp_arena *arena, tp_tree *tree, tp_aabb bounds, tp_item_kind kind, const void *item);
bool tp_tree_build(tp_arena *arena, tp_tree *tree);

/* The items whose bounds are within `reach` of a box, or at most that far above a plane. The nearer branch comes first,
 * and `reach` may shrink on the way. `kind` may be narrowed from TP_ITEM_KINDS, which is all, before the first item. */
typedef struct tp_walk {
    double reach;
    tp_item_kind kind;
    const tp_plane *plane;
    tp_aabb box;
    const tp_entry *next, *end;
    int n_pending;
    const tp_branch *pending[TP_TREE_DEPTH + 1];
} tp_walk;

void tp_walk_near(tp_walk *walk, const tp_tree *tree, tp_aabb box, double reach);
void tp_walk_below(tp_walk *walk, const tp_tree *tree, const tp_plane *plane, double reach);
const void *tp_walk_next(tp_walk *walk); /* NULL at the end */
static inline tp_item_kind tp_last_kind(const tp_walk *walk) { return walk->next[-1].kind; }

/* Likewise, the pairs of leaves of two trees. `motion[s]` takes tree s's frame to the other's. */
typedef struct tp_branch_pair {
    const tp_branch *branch[2];
    tp_aabb moved[2]; /* the bounds of each, boxed again in the other's frame */
    double squared_gap;
} tp_branch_pair;

typedef struct tp_pair_walk {
    double reach;
    double chord; /* may be lowered from infinity, to pass over leaves that do not oppose each other within it */
    const tp_motion *motion[2];
    int n_pending;
    tp_branch_pair pending[2 * TP_TREE_DEPTH + 1];
} tp_pair_walk;

void tp_walk_pairs(tp_pair_walk *walk, const tp_tree *a, const tp_tree *b, const tp_motion *a_to_b,
                   const tp_motion *b_to_a, double reach);
bool tp_walk_next_pair(tp_pair_walk *walk, const tp_branch *leaf[2]);
