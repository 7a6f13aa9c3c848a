#include "geometry/contour/strips.h"

typedef struct run {
    int node, first, count;
} run;

static run half_of(run r, int which) {
    int half = r.count / 2;
    return which ? (run){r.node + 2 * half, r.first + half, r.count - half} : (run){r.node + 1, r.first, half};
}

static void bound(const tp_arc *const *arcs, tp_strip *nodes, run r) {
    tp_strip *own = &nodes[r.node];
    if (r.count == 1) {
        *own = arcs[r.first]->bound;
        return;
    }
    const tp_strip *halves[2] = {&nodes[half_of(r, 0).node], &nodes[half_of(r, 1).node]};
    for (int i = 0; i < 2; i++) bound(arcs, nodes, half_of(r, i));
    *own = (tp_strip){{halves[0]->end[0], halves[1]->end[1]}, 0};
    for (int i = 0; i < 2; i++)
        own->radius =
            tp_higher(halves[i]->radius + sqrt(tp_xy_squared_from_segment(own->end, halves[i]->end[!i])), own->radius);
}

tp_strips tp_strips_create(tp_arena *arena, const tp_arc *const *arcs, int count) {
    tp_strip *nodes = TP_TAKE(arena, tp_strip, 2 * count);
    if (!nodes || !arcs) return (tp_strips){0};
    if (count) bound(arcs, nodes, (run){0, 0, count});
    return (tp_strips){count, arcs, nodes};
}

static bool straddles(const tp_xy a[2], const tp_xy b[2]) {
    tp_xy along = tp_xy_minus(b[1], b[0]);
    return tp_xy_cross(along, tp_xy_minus(a[0], b[0])) * tp_xy_cross(along, tp_xy_minus(a[1], b[0])) < 0;
}

double tp_strip_distance(const tp_strip *a, const tp_strip *b) {
    double squared = tp_xy_squared_from_segment(b->end, a->end[0]);
    if (a->end[0].x != a->end[1].x || a->end[0].y != a->end[1].y) {
        squared = tp_lower(tp_xy_squared_from_segment(b->end, a->end[1]), squared);
        for (int i = 0; i < 2; i++) squared = tp_lower(tp_xy_squared_from_segment(a->end, b->end[i]), squared);
        if (straddles(a->end, b->end) && straddles(b->end, a->end)) squared = 0;
    }
    return sqrt(squared) - a->radius - b->radius;
}

/* A node of each tree, with its strip in the second's frame. */
typedef struct node_pair {
    run run[2];
    tp_strip strip[2];
    double distance;
} node_pair;

static void set_node(const tp_strip_walk *walk, node_pair *pair, int side, run r) {
    tp_strip *strip = &pair->strip[side];
    pair->run[side] = r;
    *strip = walk->tree[side]->nodes[r.node];
    for (int i = 0; side == 0 && i < 2; i++) strip->end[i] = tp_xy_moved(&walk->motion, strip->end[i]);
}

/* A long circular arc has a wide strip, but what is well within its circle is clear of it. */
static double clearance_within(const tp_strip_walk *walk, const tp_arc *arc, int side, const tp_strip *other) {
    if (arc->form != TP_ROUND || arc->base || arc->sense > 0) return -INFINITY;
    tp_xy centre = side ? arc->origin : tp_xy_moved(&walk->motion, arc->origin);
    return -arc->radius - other->radius -
           tp_higher(tp_xy_distance(other->end[0], centre), tp_xy_distance(other->end[1], centre));
}

static void descend(tp_strip_walk *walk, const node_pair *pair) {
    if (!(pair->distance <= walk->reach)) return;
    const run *r = pair->run;
    if (r[0].count == 1 && r[1].count == 1) {
        const tp_arc *const arcs[] = {walk->tree[0]->arcs[r[0].first], walk->tree[1]->arcs[r[1].first]};
        double distance = pair->distance;
        for (int k = 0; k < 2; k++)
            distance = tp_higher(clearance_within(walk, arcs[k], k, &pair->strip[!k]), distance);
        if (distance <= walk->reach) walk->visit(walk, arcs, distance);
        return;
    }
    int side = r[0].count == 1 || (r[1].count > 1 && pair->strip[1].radius > pair->strip[0].radius);
    node_pair halves[2] = {*pair, *pair};
    for (int i = 0; i < 2; i++) {
        set_node(walk, &halves[i], side, half_of(r[side], i));
        halves[i].distance = tp_strip_distance(&halves[i].strip[0], &halves[i].strip[1]);
    }
    int nearer = halves[1].distance < halves[0].distance;
    descend(walk, &halves[nearer]);
    descend(walk, &halves[!nearer]);
}

void tp_walk_strips(tp_strip_walk *walk) {
    if (!walk->tree[0]->count || !walk->tree[1]->count) return;
    node_pair roots;
    for (int side = 0; side < 2; side++) set_node(walk, &roots, side, (run){0, 0, walk->tree[side]->count});
    roots.distance = tp_strip_distance(&roots.strip[0], &roots.strip[1]);
    descend(walk, &roots);
}

typedef struct nearest {
    const tp_arc *arc;
    tp_foot foot;
} nearest;

static void try_arc(tp_strip_walk *walk, const tp_arc *const arc[2], double distance) {
    (void)distance;
    nearest *best = walk->context;
    if (tp_is_corner(arc[1])) return;
    tp_foot foot = tp_foot_on(arc[1], walk->motion.shift);
    if (!(foot.distance < best->foot.distance)) return;
    *best = (nearest){arc[1], foot};
    walk->reach = foot.distance;
}

const tp_arc *tp_nearest_arc(const tp_strips *tree, tp_xy p, tp_foot *foot) {
    static const tp_arc point = {.form = TP_ROUND};
    nearest best = {.foot.distance = INFINITY};
    const tp_strips own = {1, (const tp_arc *[]){&point}, &point.bound};
    tp_walk_strips(&(tp_strip_walk){{&own, tree}, {{1, 0}, p}, INFINITY, try_arc, &best});
    *foot = best.foot;
    return best.arc;
}
