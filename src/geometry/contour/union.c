/* Each part's arcs are cut where other parts cross them or end on them. The fragments that no other part buries are
 * linked again. */
#include "geometry/contour/contour.h"

/* In tolerances: cuts that are one, and ends that are. */
enum { SAME_CUT = 4, SAME_POINT = 16 };

typedef struct cut {
    double at;
    struct cut *next; /* further along the arc */
} cut;

typedef struct fate {
    bool is_touched; /* another part comes near */
    cut *cuts;
} fate;

typedef struct member {
    const tp_contour *lone;
    fate *fates; /* of each arc */
} member;

typedef struct builder {
    tp_arena scratch;
    tp_contour *contour;
    int n_members, count;
    member *members;
    const member *pair[2]; /* in hand */
    tp_arc *fragments;
    bool *is_touched; /* of each fragment */
} builder;

static void add_cut(builder *b, int side, const tp_arc *arc, double at) {
    tp_xy point = tp_arc_at(arc, at).point;
    double near = SAME_CUT * b->contour->tolerance;
    if (tp_xy_distance(point, arc->end[0]) <= near || tp_xy_distance(point, arc->end[1]) <= near) return;
    cut **place = &b->pair[side]->fates[arc - b->pair[side]->lone->arcs].cuts;
    for (const cut *c = *place; c; c = c->next)
        if (tp_xy_distance(point, tp_arc_at(arc, c->at).point) <= near) return;
    while (*place && (*place)->at < at) place = &(*place)->next;
    cut *fresh = TP_TAKE(&b->scratch, cut, 1);
    if (!fresh) return;
    *fresh = (cut){at, *place};
    *place = fresh;
}

static void cut_pair(tp_strip_walk *walk, const tp_arc *const arc[2], double distance) {
    (void)distance;
    builder *b = walk->context;
    if (tp_is_corner(arc[0]) || tp_is_corner(arc[1])) return;
    double at[TP_MOST_CROSSINGS][2];
    int count = tp_cross_arcs(arc, b->contour->tolerance, at);
    for (int side = 0; side < 2; side++) {
        b->pair[side]->fates[arc[side] - b->pair[side]->lone->arcs].is_touched = true;
        for (int end = 0; end < 2; end++) {
            tp_foot foot = tp_foot_on(arc[side], arc[!side]->end[end]);
            if (foot.distance <= 2 * b->contour->tolerance) add_cut(b, side, arc[side], foot.at);
        }
        for (int i = 0; i < count; i++) add_cut(b, side, arc[side], at[i][side]);
    }
}

/* Which of two parts keeps the boundary that they share: one without end, then the lower region, then the earlier. */
static bool outranks(const member *a, const member *b) {
    if (a->lone->is_endless != b->lone->is_endless) return a->lone->is_endless;
    return a->lone->first_region != b->lone->first_region ? a->lone->first_region < b->lone->first_region : a < b;
}

/* A fragment is on one side of the other part all along, but may graze it here and there. */
static bool buries(const builder *b, const member *other, const member *own, const tp_spot *spots, int count) {
    double height = 0, facing = 0, tolerance = b->contour->tolerance;
    for (const tp_spot *spot = spots; spot < spots + count && fabs(height) <= tolerance; spot++) {
        if (!other->lone->is_endless && tp_distance_from_tree(&other->lone->strips, spot->point) > tolerance)
            return false;
        tp_xy normal = {0};
        height = tp_height_over(other->lone, &other->lone->strips, spot->point, &normal);
        facing += tp_xy_dot(normal, spot->normal);
    }
    return fabs(height) > tolerance ? height < 0 : facing < 0 || outranks(other, own);
}

static void add_fragment(builder *b, const member *own, const tp_arc *arc, double from, double to, bool is_touched) {
    static const double shares[] = {0.47, 0.19, 0.83};
    tp_spot spots[sizeof shares / sizeof *shares];
    int count = (int)(sizeof shares / sizeof *shares);
    /* A half-plane's edge is tried near its origin, where it has its digits. */
    double span = own->lone->size < INFINITY ? INFINITY : tp_lower(b->contour->size, 1);
    double low = tp_higher(from, tp_lower(to, 0) - span), high = tp_lower(to, tp_higher(from, 0) + span);
    for (int i = 0; i < count; i++) spots[i] = tp_arc_at(arc, low + shares[i] * (high - low));
    for (const member *other = b->members; other < b->members + b->n_members; other++)
        if (other != own && buries(b, other, own, spots, count)) return;
    b->is_touched[b->count] = is_touched;
    tp_arc *fragment = &b->fragments[b->count++];
    *fragment = (tp_arc){arc->form,
                         arc->region,
                         .origin = arc->origin,
                         .normal = arc->normal,
                         .range = {from, to},
                         .radius = arc->radius,
                         .base = arc->base,
                         .sense = arc->sense,
                         .spline = arc->spline};
    tp_measure_arc(fragment);
}

static bool expose(builder *b) {
    int most = 0;
    for (const member *m = b->members; m < b->members + b->n_members; m++)
        for (int i = 0; i < m->lone->count; i++, most++)
            for (const cut *c = m->fates[i].cuts; c; c = c->next) most++;
    b->fragments = TP_TAKE(&b->scratch, tp_arc, most);
    b->is_touched = TP_TAKE(&b->scratch, bool, most);
    if (!b->fragments || !b->is_touched) return false;
    for (const member *m = b->members; m < b->members + b->n_members; m++)
        for (int i = 0; i < m->lone->count; i++) {
            const tp_arc *arc = &m->lone->arcs[i];
            if (tp_is_corner(arc)) continue;
            double from = arc->range[0];
            for (const cut *c = m->fates[i].cuts; c; from = c->at, c = c->next)
                add_fragment(b, m, arc, from, c->at, true);
            add_fragment(b, m, arc, from, arc->range[1], m->fates[i].is_touched);
        }
    return true;
}

static bool follows(const builder *b, int before, int after) {
    tp_xy apart = tp_xy_minus(b->fragments[before].end[1], b->fragments[after].end[0]);
    return tp_xy_length(apart) <= SAME_POINT * b->contour->tolerance;
}

/* Where parts touch at a point, the boundary goes on in the first arc that is met by turning through the open air. */
static int successor_of(const builder *b, int index) {
    if (!b->is_touched[index] && index + 1 < b->count && follows(b, index, index + 1)) return index + 1;
    int best = -1;
    double least = INFINITY;
    for (int i = 0; i < b->count; i++) {
        if (!follows(b, index, i) || (i == index && b->fragments[i].turning < M_PI)) continue;
        double turn = tp_turn_between(&b->fragments[index], &b->fragments[i]);
        if (turn < least) best = i, least = turn;
    }
    return best;
}

static bool take_members(builder *b, const tp_contour_part *parts, tp_arena *arena) {
    tp_contour *c = b->contour;
    int last = c->first_region = parts->region;
    double least_width = INFINITY;
    for (int i = 0; i < b->n_members; i++) {
        const tp_contour *lone = b->members[i].lone = tp_lone_contour(&b->scratch, &parts[i]);
        if (!lone || !(b->members[i].fates = TP_TAKE(&b->scratch, fate, lone->count))) return false;
        if (parts[i].region < c->first_region) c->first_region = parts[i].region;
        if (parts[i].region > last) last = parts[i].region;
        c->is_endless |= lone->is_endless;
        c->tolerance = tp_higher(lone->tolerance, c->tolerance);
        if (lone->size < INFINITY) c->size = tp_higher(lone->size, c->size);
        least_width = tp_lower(lone->regions->width, least_width);
    }
    if (!c->size) c->size = INFINITY;
    c->n_regions = last - c->first_region + 1;
    if (!(c->regions = TP_TAKE(arena, tp_contour_region, c->n_regions))) return false;
    for (int r = 0; r < c->n_regions; r++) c->regions[r].width = INFINITY;
    for (const member *m = b->members; m < b->members + b->n_members; m++) {
        tp_contour_region *region = &c->regions[m->lone->first_region - c->first_region];
        region->width = tp_lower(m->lone->size < INFINITY ? m->lone->regions->width : least_width, region->width);
        if (m->lone->is_endless) region->radius = INFINITY;
    }
    return true;
}

static bool build(builder *b, const tp_contour_part *parts, tp_arena *arena) {
    if (!b->contour || !(b->members = TP_TAKE(&b->scratch, member, b->n_members))) return false;
    if (!take_members(b, parts, arena)) return false;
    for (b->pair[0] = b->members; b->pair[0] < b->members + b->n_members; b->pair[0]++)
        for (b->pair[1] = b->members; b->pair[1] < b->pair[0]; b->pair[1]++)
            tp_walk_strips(&(tp_strip_walk){{&b->pair[0]->lone->strips, &b->pair[1]->lone->strips},
                                            {.turn = {1, 0}},
                                            SAME_POINT * b->contour->tolerance,
                                            cut_pair,
                                            .context = b});
    int *successor = expose(b) ? TP_TAKE(&b->scratch, int, b->count) : NULL;
    if (!successor || b->scratch.failed) return false;
    for (int i = 0; i < b->count; i++) successor[i] = successor_of(b, i);
    return tp_link_contour(arena, b->contour, &(tp_chains){b->count, b->fragments, successor, NULL});
}

const tp_contour *tp_contour_create(tp_arena *arena, const tp_contour_part *parts, int n_parts) {
    if (n_parts == 1) return tp_lone_contour(arena, parts);
    builder b = {.contour = TP_TAKE(arena, tp_contour, 1), .n_members = n_parts};
    bool is_built = build(&b, parts, arena);
    tp_arena_free(&b.scratch);
    if (!is_built) arena->failed = true;
    return is_built ? b.contour : NULL;
}
