/* What a pair's builders need of each shape. */
#include "geometry/shapes/ellipsoid.h"
#include "geometry/turned/pairing.h"

/* A face can lie along another shape if its normal is this far from the axis. */
static const double OUTWARD = 0.25;

bool tp_is_face(const tp_zone_form *form) { return form->kind != TP_RING && form->kind != TP_DOME; }

static bool is_convex_curve(const tp_zone_form *form) { return form->kind != TP_CONE && form->kind != TP_GROOVE; }

static bool is_of_flank(const tp_zone_form *form) {
    return (form->kind == TP_CONE || form->kind == TP_BARREL) && form->normal[0].x > OUTWARD &&
           form->normal[1].x > OUTWARD;
}

static bool is_hollow(const tp_zone_form *form) {
    return form->kind == TP_GROOVE || form->is_valley[0] || form->is_valley[1];
}

/* Of a closed stretch of `count` zones: the corner or else the zone that has the most others between it and a hollow.
 */
static int place_to_cut(const tp_zone *zones, int count) {
    int best = 0, most = -1;
    for (int i = 0; i < count; i++) {
        int clear = 0;
        while (clear < count && !is_hollow(zones[(i + clear) % count].form) &&
               !is_hollow(zones[(i + count - 1 - clear) % count].form))
            clear++;
        const tp_zone_form *before = zones[(i + count - 1) % count].form;
        int merit = clear + (is_convex_curve(zones[i].form) && !is_convex_curve(before) && clear ? count : 0);
        if (merit > most) most = merit, best = i;
    }
    return best;
}

static void find_order(tp_turned_side *side) {
    for (int first = 0, end = 0; end < side->n_zones; first = end) {
        do end++;
        while (side->zones[end - 1].form->next[1] == end);
        int cut = side->zones[first].form->next[0] < 0 ? 0 : place_to_cut(side->zones + first, end - first);
        for (int i = first; i < end; i++) side->order[i] = first + (i - first + cut) % (end - first);
    }
}

/* A flank goes on past a slight corner, as where a roller's crown starts. */
static void find_runs(tp_turned_side *side) {
    int flanks = 0;
    for (int k = 0; k < side->n_zones; k++) {
        int i = side->order[k], before = k ? side->order[k - 1] : -1;
        const tp_zone_form *form = side->zones[i].form;
        if (form->next[0] != before || form->is_valley[0]) before = -1;
        const tp_zone_form *last = before < 0 ? NULL : side->zones[before].form;
        side->cap[i] = last && is_convex_curve(last) && is_convex_curve(form) ? side->cap[before] : i;
        bool is_slight = form->is_sharp && form->turning < TP_LEAN && form->next[1] >= 0 &&
                         is_of_flank(side->zones[form->next[1]].form);
        bool goes_on = last && side->flank[before] >= 0 && (is_slight || is_of_flank(form));
        side->flank[i] = goes_on ? side->flank[before] : is_of_flank(form) ? flanks++ : -1;
    }
}

uint64_t tp_flanks_at(const tp_turned_side *side, const tp_zone *zone) {
    uint64_t flanks = 0;
    for (int k = 0; zone && k < (tp_is_face(zone->form) ? 1 : 3); k++) {
        int index = k ? zone->form->next[k - 1] : tp_index_of(side, zone);
        if (index >= 0 && side->flank[index] >= 0) flanks |= (uint64_t)1 << side->flank[index];
    }
    return flanks;
}

/* A socket is a groove from pole to pole. */
static tp_zone zone_of_socket(const tp_shape *socket) {
    static const tp_zone_form form = {TP_GROOVE,
                                      .is_centred = true,
                                      .faces_in = true,
                                      .next = {-1, -1},
                                      .end = {{0, 0}, {INFINITY, 0}},
                                      .normal = {{0, -1}, {0, 1}}};
    tp_expr radius = socket->radius, zero = tp_like(radius, 0);
    tp_vec up = tp_vec_constant(zero->graph, 0, 1, 0);
    return (tp_zone){&form,
                     {tp_rz(zero, radius), tp_rz(zero, tp_neg(radius))},
                     {tp_vec_neg(up), up},
                     tp_rz(zero, zero),
                     tp_neg(radius),
                     tp_like(zero, -M_PI)};
}

bool tp_describe_side(tp_arena *arena, tp_placed placed, tp_turned_side *side) {
    const tp_shape *shape = placed.shape;
    tp_graph *graph = shape->at.at[0]->graph;
    bool has_axes = shape->meridian || shape->type == &tp_ellipsoid_type || tp_has_surface(shape, TP_SURFACE_FACETED);
    *side = (tp_turned_side){placed,
                             tp_shape_is_round(shape) ? tp_mat_identity(graph)
                             : has_axes               ? tp_mat_mul(placed.pose->rotation, shape->axes)
                                                      : placed.pose->rotation,
                             tp_shape_offset(placed), .rounding = tp_constant(graph, 0)};
    if (shape->type == &tp_ellipsoid_type) side->width = tp_scale(2, tp_least_radius(shape));
    if (tp_has_surface(shape, TP_SURFACE_BALL) || side->width) return true;
    if (!shape->meridian && !tp_has_surface(shape, TP_SURFACE_HOLLOW)) return tp_describe_polytope(arena, side);
    side->n_zones = shape->meridian ? shape->meridian->count : 1;
    side->zones = TP_TAKE(arena, tp_zone, side->n_zones);
    if (!side->zones) return false;
    for (int i = 0; i < side->n_zones; i++)
        side->zones[i] = shape->meridian ? tp_zone_of(shape, i) : zone_of_socket(shape);
    if (shape->meridian) side->width = shape->own[TP_TURNED_WIDTH];
    find_order(side);
    find_runs(side);
    return true;
}
