#include "geometry/contour/contour.h"

/* A half-plane's edge ends this far away [m]. */
static const double FAR = 1e6;
/* Lengths closer than the first share of a part's size are the same, but the second of its distance is rounding. */
static const double FLUSH = 1e-9, ROUNDING = 1e-13;
/* Arcs that meet at a smaller angle have no corner [rad]. */
static const double NO_KINK = 2e-10;
/* The curvature goes on past a corner that is blunter than this [rad], as one that rounding has left in a drawing. */
static const double BLUNT = 1e-3;
/* A smaller change of curvature, as a share of it and of 1 / size, is a spline's own error. */
static const double NO_JUMP = 1e-4;

/* A hollow's radius counts with this share, as a spline's is only sampled. */
static const double SURE_SHARE = 0.8;
/* Less than half a turn [rad]. */
static const double NO_NECK = 3;

tp_arc tp_half_plane(void) {
    tp_arc arc = {TP_STRAIGHT, .ends_loop = true, .normal = {1, 0}, .range = {-FAR, FAR}};
    tp_measure_arc(&arc);
    return arc;
}

const tp_contour_region *tp_region_of_contour(const tp_contour *contour, int region) {
    static const tp_contour_region empty = {.width = INFINITY};
    int index = region - contour->first_region;
    return index >= 0 && index < contour->n_regions ? &contour->regions[index] : &empty;
}

double tp_turn_between(const tp_arc *before, const tp_arc *after) {
    tp_xy from = before->end_normal[1], to = after->end_normal[0];
    if (fabs(tp_xy_cross(from, to)) > NO_KINK) return tp_xy_angle(from, to);
    if (tp_xy_dot(from, to) > 0) return 0;
    return before->end_curvature[1] + after->end_curvature[0] < 0 ? M_PI : -M_PI; /* a spike, or a cusp */
}

static void join(tp_arc *before, tp_arc *after, double kink) {
    before->next[1] = after;
    after->next[0] = before;
    before->kink[1] = after->kink[0] = kink;
}

/* A blunt one has the curvature of the arc before it. */
static tp_arc corner_after(const tp_arc *before, const tp_arc *after, double turn) {
    tp_xy at = before->end[1];
    double curvature = turn < BLUNT ? before->end_curvature[1] : INFINITY;
    return (tp_arc){TP_ROUND,
                    before->region < after->region ? before->region : after->region,
                    .origin = at,
                    .normal = before->end_normal[1],
                    .range = {0, turn},
                    .sense = 1,
                    .end = {at, at},
                    .end_normal = {before->end_normal[1], after->end_normal[0]},
                    .end_curvature = {curvature, curvature},
                    .least_curvature = INFINITY,
                    .turning = turn,
                    .bound = {{at, at}, 0}};
}

/* Each arc takes the jump beyond it from its neighbour, so a second round carries that past the start of a loop. */
static void find_jumps(tp_arc *arcs, int count, double size) {
    for (int step = 0; step < 4 * count; step++) {
        int end = step >= 2 * count;
        tp_arc *arc = &arcs[end ? count - 1 - step % count : step % count];
        const tp_arc *next = arc->next[end];
        double own = arc->end_curvature[end], jump = next ? next->end_curvature[!end] - own : NAN;
        if (!next || !isfinite(jump) || arc->kink[end] > BLUNT) continue;
        bool is_here = fabs(jump) > NO_JUMP * (fabs(own) + 1 / size);
        arc->jump[end] = is_here ? jump : next->jump[end];
        arc->jump_distance[end] = is_here ? 0 : next->length + next->jump_distance[end];
    }
}

static void bound_region(tp_contour_region *region) {
    tp_xy low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    const tp_strips *strips = &region->strips;
    for (int i = 0; i < 2 * strips->count; i++) {
        tp_xy p = strips->arcs[i / 2]->bound.end[i % 2];
        low = (tp_xy){tp_lower(p.x, low.x), tp_lower(p.y, low.y)};
        high = (tp_xy){tp_higher(p.x, high.x), tp_higher(p.y, high.y)};
    }
    if (strips->count) region->centre = tp_xy_middle(low, high);
    for (int i = 0; i < 2 * strips->count; i++) {
        const tp_strip *bound = &strips->arcs[i / 2]->bound;
        region->radius = tp_higher(tp_xy_distance(bound->end[i % 2], region->centre) + bound->radius, region->radius);
    }
}

static bool index_arcs(tp_arena *arena, tp_contour *c) {
    const tp_arc **all = TP_TAKE(arena, const tp_arc *, c->count);
    for (int i = 0; all && i < c->count; i++) all[i] = &c->arcs[i];
    c->strips = c->regions->strips = tp_strips_create(arena, all, c->count);
    if (c->n_regions > 1) {
        const tp_arc **sorted = TP_TAKE(arena, const tp_arc *, c->count);
        int *ends = TP_TAKE(arena, int, c->n_regions + 1);
        if (!sorted || !ends) return false;
        for (int i = 0; i < c->count; i++) ends[c->arcs[i].region - c->first_region + 1]++;
        for (int r = 1; r < c->n_regions; r++) ends[r] += ends[r - 1];
        for (int i = 0; i < c->count; i++) sorted[ends[c->arcs[i].region - c->first_region]++] = &c->arcs[i];
        for (int r = 0, first = 0; r < c->n_regions; first = ends[r++])
            c->regions[r].strips = tp_strips_create(arena, sorted + first, ends[r] - first);
    }
    for (int r = 0; r < c->n_regions; r++) bound_region(&c->regions[r]);
    return !arena->failed;
}

bool tp_link_contour(tp_arena *arena, tp_contour *c, const tp_chains *chains) {
    int *place = TP_TAKE(arena, int, chains->count);
    double *turns = TP_TAKE(arena, double, chains->count);
    if (!place || !turns) return false;
    for (int i = 0; i < chains->count; i++) {
        int next = chains->successor[i];
        turns[i] = next < 0 ? 0 : tp_turn_between(&chains->arcs[i], &chains->arcs[next]);
        place[i] = c->count;
        c->count += 1 + (turns[i] > 0);
    }
    tp_arc *arcs = TP_TAKE(arena, tp_arc, c->count);
    if (!arcs) return false;
    for (int i = 0; i < chains->count; i++) {
        arcs[place[i]] = chains->arcs[i];
        if (!chains->part) continue;
        arcs[place[i]].region = chains->part->region;
        tp_move_arc(&arcs[place[i]], &chains->part->place);
    }
    for (int i = 0; i < chains->count; i++) {
        if (chains->successor[i] < 0) continue;
        tp_arc *before = &arcs[place[i]], *after = &arcs[place[chains->successor[i]]];
        if (turns[i] > 0) {
            before[1] = corner_after(before, after, turns[i]);
            join(before, before + 1, 0);
            before++;
        }
        join(before, after, tp_higher(-turns[i], 0));
    }
    c->arcs = arcs;
    if (!index_arcs(arena, c)) return false;
    if (chains->part) c->size = c->regions->radius;
    find_jumps(arcs, c->count, c->size);
    return true;
}

/* Twice the area over the length, which is the width of a strip and the radius of a disc. */
static double width_of(const tp_loops *loops) {
    double area = 0, length = 0;
    for (const tp_arc *arc = loops->arcs; arc < loops->arcs + loops->count; arc++) {
        area += tp_swept_area(arc, loops->arcs->end[0]);
        length += arc->length;
    }
    return fabs(area) / length;
}

/* Federer's reach is a hollow's radius, or half the width of a neck. Between the two sides of a neck, the normal turns
 * back by half a turn. */
double tp_clear_radius_of(const tp_loops *loops) {
    double least = 0, back = 0;
    for (int i = 0; i < 2 * loops->count; i++) {
        const tp_arc *arc = &loops->arcs[i % loops->count], *next = &loops->arcs[(i + 1) % loops->count];
        double turn = tp_turn_between(arc, next), onwards = tp_xy_distance(arc->end_normal[0], arc->end_normal[1]);
        back = arc->least_curvature < 0 ? back + arc->turning : tp_higher(back - onwards, 0);
        if (loops->is_endless || turn < -TP_SLIGHT_KINK || back > NO_NECK || (arc->ends_loop && next != loops->arcs))
            return 0;
        back = tp_higher(back - turn, 0);
        least = tp_lower(arc->least_curvature, least);
    }
    return least < 0 ? -SURE_SHARE / least : INFINITY;
}

const tp_contour *tp_lone_contour(tp_arena *arena, const tp_contour_part *part) {
    const tp_loops *loops = part->loops;
    tp_contour *c = TP_TAKE(arena, tp_contour, 1);
    int *successor = TP_TAKE(arena, int, loops->count);
    tp_contour_region *region = TP_TAKE(arena, tp_contour_region, 1);
    if (!c || !successor || !region) return NULL;
    bool is_half_plane = loops->count == 1 && loops->arcs->form == TP_STRAIGHT;
    for (int i = 0, first = 0; i < loops->count; i++) {
        successor[i] = is_half_plane ? -1 : loops->arcs[i].ends_loop ? first : i + 1;
        if (loops->arcs[i].ends_loop) first = i + 1;
    }
    *c = (tp_contour){.first_region = part->region, .n_regions = 1, .regions = region, .is_endless = loops->is_endless};
    if (!tp_link_contour(arena, c, &(tp_chains){loops->count, loops->arcs, successor, part})) return NULL;
    region->width = is_half_plane ? INFINITY : loops->width > 0 ? loops->width : width_of(loops);
    c->tolerance = tp_higher(is_half_plane ? 0 : 2 * FLUSH * c->size, ROUNDING * (1 + tp_xy_length(part->place.shift)));
    if (is_half_plane) c->size = INFINITY;
    if (loops->is_endless) region->radius = INFINITY;
    c->clear_radius = is_half_plane ? INFINITY : tp_clear_radius_of(loops);
    c->is_convex = c->is_oval = true;
    for (const tp_arc *arc = c->arcs; arc < c->arcs + c->count; arc++) {
        c->is_convex &= arc->least_curvature >= 0 && !(arc->kink[1] > 0) &&
                        (arc->next[1] == arc + 1 || arc + 1 == c->arcs + c->count);
        c->is_oval &= c->is_convex && arc->least_curvature > 0 && !tp_is_corner(arc);
    }
    return c;
}

/* At an arc's end, the sum of the normals that meet there tells the sides apart. */
double tp_height_over(const tp_contour *contour, const tp_strips *strips, tp_xy p, tp_xy *normal) {
    tp_foot foot;
    const tp_arc *arc = tp_nearest_arc(strips, p, &foot);
    if (!arc) return contour->is_endless ? -INFINITY : INFINITY;
    if (normal) *normal = foot.normal;
    for (int end = 0; end < 2; end++) {
        const tp_arc *next = foot.at == arc->range[end] ? arc->next[end] : NULL;
        if (next) foot.normal = tp_xy_plus(foot.normal, 1, next->end_normal[tp_is_corner(next) ? end : !end]);
    }
    return tp_xy_dot(tp_xy_minus(p, foot.point), foot.normal) < 0 ? -foot.distance : foot.distance;
}

typedef struct self_test {
    double tolerance;
    bool meets;
    tp_xy place;
} self_test;

static const tp_arc *neighbour_of(const tp_arc *arc, int end) {
    const tp_arc *next = arc->next[end];
    return next && tp_is_corner(next) ? next->next[end] : next;
}

static void test_pair(tp_strip_walk *walk, const tp_arc *const arc[2], double distance) {
    (void)distance;
    self_test *test = walk->context;
    if (arc[0] >= arc[1] || tp_is_corner(arc[0]) || tp_is_corner(arc[1]) || test->meets) return;
    double turning = 0; /* between them, if they are neighbours */
    for (int k = 0; k < 2; k++)
        turning =
            tp_higher(neighbour_of(arc[k], 1) == arc[!k] ? 1e-9 + fabs(tp_turn_between(arc[k], arc[!k])) : 0, turning);
    if (turning > 0 && turning + arc[0]->turning + arc[1]->turning < M_PI) return;
    for (int i = 0; i < 4 && !test->meets; i++) {
        test->place = arc[i / 2]->end[i % 2];
        test->meets = neighbour_of(arc[i / 2], i % 2) != arc[!(i / 2)] &&
                      tp_foot_on(arc[!(i / 2)], test->place).distance <= test->tolerance;
    }
    double at[TP_MOST_CROSSINGS][2];
    for (int i = test->meets ? 0 : tp_cross_arcs(arc, test->tolerance, at); i-- && !test->meets;) {
        test->place = tp_arc_at(arc[0], at[i][0]).point;
        test->meets = true;
    }
}

bool tp_meets_itself(const tp_contour *contour, tp_xy *place) {
    self_test test = {.tolerance = contour->tolerance / 16};
    tp_walk_strips(&(tp_strip_walk){
        {&contour->strips, &contour->strips}, {.turn = {1, 0}}, test.tolerance, test_pair, .context = &test});
    *place = test.place;
    return test.meets;
}
