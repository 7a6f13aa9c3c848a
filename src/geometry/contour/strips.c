#include "geometry/contour/strips.h"

typedef struct run {
    int node, first, count;
} run;

static run half_of(run r, int which) {
    int half = r.count / 2;
    return which ? (run){r.node + 2 * half, r.first + half, r.count - half} : (run){r.node + 1, r.first, half};
}

static tp_strip bound(const tp_arc *const *arcs, tp_strip_node *nodes, run r) {
    const tp_arc *first = arcs[r.first];
    tp_strip own = first->bound;
    if (r.count > 1) {
        const tp_strip halves[2] = {bound(arcs, nodes, half_of(r, 0)), bound(arcs, nodes, half_of(r, 1))};
        own = (tp_strip){{halves[0].end[0], halves[1].end[1]}, 0};
        for (int i = 0; i < 2; i++)
            own.radius =
                tp_higher(halves[i].radius + sqrt(tp_xy_squared_from_segment(own.end, halves[i].end[!i])), own.radius);
    }
    tp_xy along = tp_xy_minus(own.end[1], own.end[0]);
    double length = tp_xy_length(along);
    if (!(length > 0)) along = tp_xy_left(tp_xy_plus(first->end_normal[0], 1, first->end_normal[1]));
    if (!(tp_xy_length(along) > 0)) along = first->end_normal[0];
    nodes[r.node] = (tp_strip_node){tp_xy_middle(own.end[0], own.end[1]), tp_xy_unit(along), length / 2, own.radius};
    return own;
}

tp_strips tp_strips_create(tp_arena *arena, const tp_arc *const *arcs, int count) {
    tp_strip_node *nodes = TP_TAKE(arena, tp_strip_node, 2 * count);
    if (!nodes || !arcs) return (tp_strips){0};
    if (count) bound(arcs, nodes, (run){0, 0, count});
    return (tp_strips){count, arcs, nodes};
}

double tp_distance_from_strip(const tp_strip *strip, tp_xy p) {
    return sqrt(tp_xy_squared_from_segment(strip->end, p)) - strip->radius;
}

/* Four times the square of the distance from one segment to the box about another, in the first one's axes. */
static inline double to_box(tp_xy apart, double own_half, double half, tp_xy slant) {
    double along = fabs(apart.x) - own_half - half * slant.x, aside = fabs(apart.y) - half * slant.y;
    along += fabs(along); /* twice its positive part, without a branch */
    aside += fabs(aside);
    return along * along + aside * aside;
}

/* Exact if one is a point, and else no more than it is. */
static inline double distance_of(const tp_strip_node *a, const tp_strip_node *b) {
    tp_xy apart = tp_xy_minus(b->centre, a->centre);
    tp_xy slant = {fabs(tp_xy_dot(a->axis, b->axis)), fabs(tp_xy_cross(a->axis, b->axis))};
    return sqrt(tp_higher(to_box(tp_xy_turned_back(a->axis, apart), a->half, b->half, slant),
                          to_box(tp_xy_turned_back(b->axis, apart), b->half, a->half, slant))) /
               2 -
           a->radius - b->radius;
}

double tp_distance_from_tree(const tp_strips *tree, tp_xy p) {
    return distance_of(tree->nodes, &(tp_strip_node){p, .axis = {1, 0}});
}

/* A node, with its strip in the second tree's frame. */
typedef struct branch {
    run run;
    tp_strip_node strip;
} branch;

static inline branch branch_of(const tp_strip_walk *walk, int side, run r) {
    branch made = {r, walk->tree[side]->nodes[r.node]};
    if (side) return made;
    made.strip.centre = tp_xy_moved(&walk->motion, made.strip.centre);
    made.strip.axis = tp_xy_turned(walk->motion.turn, made.strip.axis);
    return made;
}

/* A long circular arc has a wide strip, but what is well on the open side of its circle is clear of it. */
static inline double clearance_from(const tp_strip_walk *walk, int side, const branch *own,
                                    const tp_strip_node *other) {
    static const double LONG_ARC = 0.3; /* its strip's radius over its half length */
    if (own->run.count > 1 || !(own->strip.radius > LONG_ARC * own->strip.half)) return -INFINITY;
    const tp_arc *arc = walk->tree[side]->arcs[own->run.first];
    if (arc->form != TP_ROUND || arc->base || !arc->radius) return -INFINITY;
    tp_xy centre = side ? arc->origin : tp_xy_moved(&walk->motion, arc->origin);
    tp_xy apart = tp_xy_turned_back(other->axis, tp_xy_minus(centre, other->centre));
    double along = tp_higher(fabs(apart.x) - arc->sense * other->half, 0);
    return arc->sense * tp_xy_length((tp_xy){along, apart.y}) - arc->radius - other->radius;
}

/* The most that an arc's normal is turned from its chord's [rad]. */
static double spread_of(const tp_arc *arc) {
    return arc->turning * (arc->form == TP_SPLINE ? 1 : arc->base ? 2.0 / 3 : 0.5);
}

static void visit(tp_strip_walk *walk, const branch *a, const branch *b, double distance) {
    const tp_arc *const arcs[] = {walk->tree[0]->arcs[a->run.first], walk->tree[1]->arcs[b->run.first]};
    if (walk->most_twist > 0) {
        tp_xy twist = tp_xy_plus(a->strip.axis, 1, b->strip.axis);
        double most = walk->most_twist + spread_of(arcs[0]) + spread_of(arcs[1]);
        if (tp_xy_dot(twist, twist) > most * most) {
            walk->has_passed_over = true;
            return;
        }
    }
    walk->visit(walk, arcs, distance);
}

static void descend(tp_strip_walk *walk, const branch *a, const branch *b, double distance) {
    distance = tp_higher(clearance_from(walk, 0, a, &b->strip), distance);
    distance = tp_higher(clearance_from(walk, 1, b, &a->strip), distance);
    if (distance > walk->reach) return;
    if (a->run.count == 1 && b->run.count == 1) {
        visit(walk, a, b, distance);
        return;
    }
    int side =
        a->run.count == 1 || (b->run.count > 1 && b->strip.radius + b->strip.half > a->strip.radius + a->strip.half);
    const branch *split = side ? b : a, *other = side ? a : b;
    const branch halves[2] = {branch_of(walk, side, half_of(split->run, 0)),
                              branch_of(walk, side, half_of(split->run, 1))};
    const double apart[2] = {distance_of(&halves[0].strip, &other->strip),
                             distance_of(&halves[1].strip, &other->strip)};
    for (int n = 0, i = apart[1] < apart[0]; n < 2 && apart[i] <= walk->reach; n++, i = !i)
        descend(walk, side ? a : &halves[i], side ? &halves[i] : b, apart[i]);
}

void tp_walk_strips(tp_strip_walk *walk) {
    if (!walk->tree[0]->count || !walk->tree[1]->count) return;
    branch roots[2];
    for (int side = 0; side < 2; side++) roots[side] = branch_of(walk, side, (run){0, 0, walk->tree[side]->count});
    double distance = distance_of(&roots[0].strip, &roots[1].strip);
    if (distance <= walk->reach) descend(walk, &roots[0], &roots[1], distance);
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
    const tp_strips own = {1, (const tp_arc *[]){&point}, &(tp_strip_node){.axis = {1, 0}}};
    tp_walk_strips(&(tp_strip_walk){{&own, tree}, {{1, 0}, p}, INFINITY, try_arc, .context = &best});
    *foot = best.foot;
    return best.arc;
}
