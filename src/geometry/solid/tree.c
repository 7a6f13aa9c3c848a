#include "geometry/solid/tree.h"

/* Of a tree that is more than one leaf. */
enum { LEAF = 12 };

bool tp_tree_add_entry(tp_arena *arena, tp_tree *tree, const tp_entry *entry) {
    tp_entry *entries = tp_arena_grow(arena, tree->entries, (size_t)tree->n_entries, sizeof *entries);
    if (!entries) return false;
    tree->entries = entries;
    entries[tree->n_entries++] = *entry;
    return true;
}

bool tp_tree_add(tp_arena *arena, tp_tree *tree, tp_aabb bounds, tp_item_kind kind, const void *item) {
    return tp_tree_add_entry(arena, tree, &(tp_entry){bounds, {.radius = INFINITY}, item, kind});
}

static tp_facing facing_of(const tp_entry *entries, int n) {
    tp_facing all = {{{0}}, 0};
    for (int i = 0; i < n; i++) {
        if (entries[i].facing.radius == INFINITY) return entries[i].facing;
        all.centre = tp_plus(all.centre, 1.0 / n, entries[i].facing.centre);
    }
    for (const tp_entry *e = entries; e < entries + n; e++)
        all.radius = tp_greater(tp_length(tp_minus(e->facing.centre, all.centre)) + e->facing.radius, all.radius);
    return all;
}

/* Puts first the entries whose centres are in the lower half of their widest spread, and counts them. */
static int partition(tp_entry *entries, int n) {
    tp_aabb spread = tp_aabb_of_point(tp_aabb_centre(&entries[0].bounds));
    for (int i = 1; i < n; i++) spread = tp_aabb_union(spread, tp_aabb_of_point(tp_aabb_centre(&entries[i].bounds)));
    tp_triple half = tp_aabb_half(&spread), middle = tp_aabb_centre(&spread);
    int axis = 0, lower = 0;
    for (int k = 1; k < 3; k++)
        if (half.at[k] > half.at[axis]) axis = k;
    for (int i = 0; i < n; i++) {
        tp_entry entry = entries[i];
        if (!(entry.bounds.low.at[axis] + entry.bounds.high.at[axis] < 2 * middle.at[axis])) continue;
        entries[i] = entries[lower];
        entries[lower++] = entry;
    }
    return lower;
}

static void make_leaf(tp_branch *leaf, tp_entry *entries, int n) {
    leaf->bounds = entries[0].bounds;
    for (int i = 1; i < n; i++) {
        tp_entry entry = entries[i];
        leaf->bounds = tp_aabb_union(leaf->bounds, entry.bounds);
        int j = i;
        for (; j > 0 && entries[j - 1].kind > entry.kind; j--) entries[j] = entries[j - 1];
        entries[j] = entry;
    }
    for (int kind = 0, i = 0; kind <= TP_ITEM_KINDS; kind++) {
        while (i < n && (int)entries[i].kind < kind) i++;
        leaf->first[kind] = entries + i;
    }
}

/* Below half of TP_TREE_DEPTH the count is halved instead of the space, which bounds the depth. */
static bool build_branch(tp_arena *arena, tp_branch *branch, tp_entry *entries, int n, int depth) {
    branch->facing = facing_of(entries, n);
    if (n <= (depth ? LEAF : TP_LARGEST_LEAF)) {
        make_leaf(branch, entries, n);
        return true;
    }
    int lower = depth < TP_TREE_DEPTH / 2 ? partition(entries, n) : 0;
    if (lower == 0 || lower == n) lower = n / 2;
    tp_branch *children = TP_TAKE(arena, tp_branch, 2);
    if (!children || !build_branch(arena, &children[0], entries, lower, depth + 1) ||
        !build_branch(arena, &children[1], entries + lower, n - lower, depth + 1))
        return false;
    branch->children = children;
    branch->bounds = tp_aabb_union(children[0].bounds, children[1].bounds);
    return true;
}

bool tp_tree_build(tp_arena *arena, tp_tree *tree) {
    if (!tree->n_entries) return true;
    tp_branch *root = TP_TAKE(arena, tp_branch, 1);
    tree->root = root;
    return root && build_branch(arena, root, tree->entries, tree->n_entries, 0);
}

static inline double squared_gap(const tp_aabb *a, const tp_aabb *b) {
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        double gap = tp_greater(a->low.at[k] - b->high.at[k], b->low.at[k] - a->high.at[k]);
        gap += fabs(gap); /* twice its positive part, with no branch */
        sum += gap * gap;
    }
    return 0.25 * sum;
}

static inline double gap_to(const tp_walk *walk, const tp_aabb *box) {
    if (!walk->plane) return sqrt(squared_gap(&walk->box, box));
    return tp_height(*walk->plane, tp_aabb_centre(box)) - tp_shadow(tp_aabb_half(box), walk->plane->normal);
}

static void start(tp_walk *walk, const tp_tree *tree, const tp_plane *plane, double reach) {
    walk->reach = reach;
    walk->kind = TP_ITEM_KINDS;
    walk->plane = plane;
    walk->next = walk->end = NULL;
    walk->pending[0] = tree->root;
    walk->n_pending = tree->root && !(gap_to(walk, &tree->root->bounds) > reach);
}

void tp_walk_near(tp_walk *walk, const tp_tree *tree, tp_aabb box, double reach) {
    walk->box = box;
    start(walk, tree, NULL, reach);
}

void tp_walk_below(tp_walk *walk, const tp_tree *tree, const tp_plane *plane, double reach) {
    start(walk, tree, plane, reach);
}

const void *tp_walk_next(tp_walk *walk) {
    for (;;) {
        while (walk->next != walk->end) {
            const tp_entry *entry = walk->next++;
            if (!(gap_to(walk, &entry->bounds) > walk->reach)) return entry->item;
        }
        if (!walk->n_pending) return NULL;
        const tp_branch *branch = walk->pending[--walk->n_pending], *children = branch->children;
        if (!children) {
            bool all = walk->kind == TP_ITEM_KINDS;
            walk->next = branch->first[all ? 0 : walk->kind];
            walk->end = branch->first[all ? TP_ITEM_KINDS : walk->kind + 1];
            continue;
        }
        double gap[2] = {gap_to(walk, &children[0].bounds), gap_to(walk, &children[1].bounds)};
        int nearer = gap[1] < gap[0];
        if (!(gap[!nearer] > walk->reach)) walk->pending[walk->n_pending++] = &children[!nearer];
        if (!(gap[nearer] > walk->reach)) walk->pending[walk->n_pending++] = &children[nearer];
    }
}

/* Each frame gives a lower bound on the gap. */
static inline double squared_gap_of(const tp_aabb *a, const tp_aabb *moved_a, const tp_aabb *b,
                                    const tp_aabb *moved_b) {
    return tp_greater(squared_gap(moved_a, b), squared_gap(moved_b, a));
}

void tp_walk_pairs(tp_pair_walk *walk, const tp_tree *a, const tp_tree *b, const tp_motion *a_to_b,
                   const tp_motion *b_to_a, double reach) {
    walk->reach = reach;
    walk->chord = INFINITY;
    walk->motion[0] = a_to_b;
    walk->motion[1] = b_to_a;
    walk->n_pending = a->root && b->root;
    if (!walk->n_pending) return;
    tp_branch_pair *pair = walk->pending;
    *pair = (tp_branch_pair){
        {a->root, b->root}, {tp_aabb_moved(a_to_b, &a->root->bounds), tp_aabb_moved(b_to_a, &b->root->bounds)}, 0};
    pair->squared_gap = squared_gap_of(&a->root->bounds, &pair->moved[0], &b->root->bounds, &pair->moved[1]);
}

static double squared_size(const tp_branch *branch) {
    tp_triple diagonal = tp_minus(branch->bounds.high, branch->bounds.low);
    return tp_inner(diagonal, diagonal);
}

/* Puts in the last pair's place the two that one side's children make, with the nearer last. */
static void split_last_pair(tp_pair_walk *walk, int side) {
    tp_branch_pair *pair = &walk->pending[walk->n_pending++ - 1];
    const tp_branch *children = pair->branch[side]->children, *other = pair->branch[!side];
    tp_aabb moved[2];
    double squared[2];
    for (int k = 0; k < 2; k++) {
        moved[k] = tp_aabb_moved(walk->motion[side], &children[k].bounds);
        squared[k] = squared_gap_of(&children[k].bounds, &moved[k], &other->bounds, &pair->moved[!side]);
    }
    pair[1].branch[!side] = other;
    pair[1].moved[!side] = pair->moved[!side];
    for (int k = 0, nearer = squared[1] < squared[0]; k < 2; k++) {
        tp_branch_pair *half = &pair[k == nearer];
        half->branch[side] = &children[k];
        half->moved[side] = moved[k];
        half->squared_gap = squared[k];
    }
}

static bool are_averted(const tp_pair_walk *walk, const tp_branch *a, const tp_branch *b) {
    double chord = walk->chord + a->facing.radius;
    return chord + b->facing.radius < 2 &&
           !tp_may_oppose(&b->facing, tp_turned(walk->motion[0], a->facing.centre), chord);
}

bool tp_walk_next_pair(tp_pair_walk *walk, const tp_branch *leaf[2]) {
    while (walk->n_pending) {
        const tp_branch_pair *pair = &walk->pending[walk->n_pending - 1];
        const tp_branch *a = pair->branch[0], *b = pair->branch[1];
        if (pair->squared_gap > walk->reach * walk->reach || are_averted(walk, a, b)) {
            walk->n_pending--;
        } else if (a->children || b->children) {
            split_last_pair(walk, b->children && !(a->children && squared_size(a) > squared_size(b)));
        } else {
            walk->n_pending--;
            leaf[0] = a;
            leaf[1] = b;
            return true;
        }
    }
    return false;
}
