/* The nearest points of two sides, by branch and bound over their faces. Vertices and ridges would not do: a region's
 * surface may end at a flat or concave border. */
#include "geometry/contour/meeting.h"
#include "geometry/ellipsoid/features.h"
#include "geometry/search/hollow.h"
#include "geometry/solid/segment.h"
#include "geometry/solid/walk.h"

/* Below this sine, two edges' cross product has lost half its digits, so their points give the normal. */
static const double PARALLEL = 1e-8;

typedef struct search {
    const tp_region *region[2];
    tp_motion motion[2]; /* from each side's frame to the other's */
    tp_witness best;
} search;

/* Keeps a nearer pair. All is in the frame of the other side than `side`, and the normal points into `side`. */
static void offer(search *s, int side, double distance, tp_triple own, tp_triple other, tp_triple normal) {
    if (!(distance < s->best.distance)) return;
    s->best.distance = tp_greater(distance, 0);
    s->best.point[side] = tp_moved(&s->motion[!side], own);
    s->best.point[!side] = other;
    s->best.normal = side ? tp_times(-1, tp_turned(&s->motion[0], normal)) : normal;
}

static void point_over_face(search *s, int side, tp_triple p, const tp_face *face) {
    double height = tp_height(tp_plane_of(face), p), distance = face->n_borders ? fabs(height) : height;
    if (distance < s->best.distance && (!face->n_borders || tp_past_borders(face, p) <= 0))
        offer(s, side, distance, p, tp_plus(p, -height, face->normal), tp_times(height < 0 ? -1 : 1, face->normal));
}

/* A lower bound on the square of a segment's distance from a face, by its plane and its borders. */
static double squared_clearance(const tp_triple end[2], const tp_face *face) {
    double p = tp_height(tp_plane_of(face), end[0]), q = tp_height(tp_plane_of(face), end[1]), past = 0;
    double height = tp_greater(0, tp_greater(tp_lesser(p, q), -tp_greater(p, q)));
    for (const tp_border *border = face->borders; border < face->borders + face->n_borders; border++) {
        tp_plane wall = {border->outward, border->end[0]};
        past = tp_greater(past, tp_lesser(tp_height(wall, end[0]), tp_height(wall, end[1])));
    }
    return height * height + past * past;
}

static void segment_by_borders(search *s, int side, const tp_triple end[2], const tp_face *face) {
    if (squared_clearance(end, face) > s->best.distance * s->best.distance) return;
    for (const tp_border *border = face->borders; border < face->borders + face->n_borders; border++) {
        tp_triple point[2];
        bool crossing = tp_nearest_on_segments(end, border->end, point);
        tp_triple gap = tp_minus(point[0], point[1]);
        double distance = tp_length(gap);
        if (!(distance < s->best.distance)) continue;
        tp_triple normal = distance > 0 ? tp_times(1 / distance, gap) : face->normal;
        if (crossing) {
            tp_triple common = tp_across(tp_direction(tp_minus(end[1], end[0])),
                                         tp_direction(tp_minus(border->end[1], border->end[0])));
            double sine = tp_length(common);
            if (sine > PARALLEL) normal = tp_times((tp_inner(common, gap) < 0 ? -1 : 1) / sine, common);
        }
        offer(s, side, distance, point[0], point[1], normal);
    }
}

/* A lower bound on two faces' distance: how far the corners of one are to one side of the other's plane. */
static double clearance(const search *s, int side, const tp_face *own, const tp_face *other) {
    tp_plane plane = {tp_turned(&s->motion[!side], other->normal), tp_moved(&s->motion[!side], other->point)};
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < own->n_borders; k++) {
        double height = tp_height(plane, own->borders[k].end[0]);
        low = tp_lesser(low, height);
        high = tp_greater(high, height);
    }
    return tp_greater(low, -high);
}

/* One face's corners over another, and its outline through it. */
static void outline_on_face(search *s, int side, const tp_face *own, const tp_face *other) {
    tp_triple p = tp_moved(&s->motion[side], own->borders[own->n_borders - 1].end[0]);
    for (int k = 0; k < own->n_borders; k++) {
        tp_triple q = tp_moved(&s->motion[side], own->borders[k].end[0]);
        point_over_face(s, side, q, other);
        double from = tp_height(tp_plane_of(other), p), to = tp_height(tp_plane_of(other), q);
        if ((from < 0) != (to < 0)) {
            tp_triple through = tp_plus(p, from / (from - to), tp_minus(q, p));
            if (tp_past_borders(other, through) <= 0) offer(s, side, 0, through, through, other->normal);
        }
        p = q;
    }
}

static void face_to_face(search *s, const tp_face *a, const tp_face *b) {
    double least = tp_greater(clearance(s, 0, a, b), clearance(s, 1, b, a));
    if (least >= s->best.distance) return;
    outline_on_face(s, 0, a, b);
    outline_on_face(s, 1, b, a);
    for (int k = 0; k < a->n_borders && least < s->best.distance; k++) {
        const tp_triple *end = a->borders[k].end;
        segment_by_borders(s, 0, (tp_triple[]){tp_moved(&s->motion[0], end[0]), tp_moved(&s->motion[0], end[1])}, b);
    }
}

static void faces_to_faces(search *s) {
    tp_pair_walk walk;
    tp_walk_pairs(&walk, &s->region[0]->features, &s->region[1]->features, &s->motion[0], &s->motion[1],
                  s->best.distance);
    for (const tp_branch *leaf[2]; s->best.distance > 0 && tp_walk_next_pair(&walk, leaf);) {
        for (const tp_entry *a = leaf[0]->first[TP_FACE_ITEM]; a < leaf[0]->first[TP_FACE_ITEM + 1]; a++) {
            tp_aabb bounds = tp_aabb_moved(&s->motion[0], &a->bounds);
            for (const tp_entry *b = leaf[1]->first[TP_FACE_ITEM]; b < leaf[1]->first[TP_FACE_ITEM + 1]; b++)
                if (s->best.distance > 0 && !tp_aabb_apart(&bounds, &b->bounds, s->best.distance))
                    face_to_face(s, a->item, b->item);
        }
        walk.reach = s->best.distance;
    }
}

static void corners_over_half_space(search *s, int side, const tp_face *half_space, const tp_plane *plane) {
    tp_walk walk;
    tp_walk_below(&walk, &s->region[side]->features, plane, s->best.distance);
    walk.kind = TP_FACE_ITEM;
    for (const tp_face *face; s->best.distance > 0 && (face = tp_walk_next(&walk)); walk.reach = s->best.distance)
        for (int k = 0; k < face->n_borders; k++)
            point_over_face(s, side, tp_moved(&s->motion[side], face->borders[k].end[0]), half_space);
}

static void to_half_space(search *s, int side, const tp_face *half_space) {
    const tp_region *region = s->region[side];
    tp_plane plane = {tp_turned(&s->motion[!side], half_space->normal), tp_moved(&s->motion[!side], half_space->point)};
    if (region->starts)
        point_over_face(s, side, tp_moved(&s->motion[side], tp_lowest_vertex(region, plane.normal, NULL)->at),
                        half_space);
    else
        corners_over_half_space(s, side, half_space, &plane);
    /* Two half-spaces overlap unless they face each other. */
    for (int h = 0; h < region->n_half_spaces; h++) {
        const tp_face *own = &region->half_spaces[h];
        if (tp_length(tp_plus(own->normal, 1, plane.normal)) > PARALLEL) s->best.distance = 0;
        point_over_face(s, side, tp_moved(&s->motion[side], own->point), half_space);
    }
}

static bool cell_holds(const tp_cell *cell, tp_triple p, double tolerance) {
    for (int f = 0; f < cell->n_facets; f++)
        if (!(tp_height(cell->facets[f].plane, p) <= tolerance)) return false;
    return true;
}

/* Whether a point is in a region's bounded parts. Deep inside, the crack between flush parts counts. */
static bool holds(const search *s, const tp_side *side, tp_triple p) {
    double tolerance = s->best.distance > 2 * side->solid->tolerance ? side->solid->tolerance : 0;
    tp_walk walk;
    tp_walk_near(&walk, &tp_region_of(side->solid, side->region)->cells, tp_aabb_of_point(p), tolerance);
    for (const tp_cell *cell; (cell = tp_walk_next(&walk));)
        if (cell_holds(cell, p, tolerance)) return true;
    return false;
}

/* Where the surfaces do not cross, the sides overlap only if a whole part is inside, and so its centre. */
static bool is_swallowed(const search *s, const tp_side side[2], int inner) {
    const tp_branch *outer = s->region[!inner]->cells.root;
    if (!outer) return false;
    tp_walk walk;
    tp_walk_near(&walk, &s->region[inner]->cells, tp_aabb_moved(&s->motion[!inner], &outer->bounds), 0);
    for (const tp_cell *cell; (cell = tp_walk_next(&walk));)
        if (holds(s, &side[!inner], tp_moved(&s->motion[inner], cell->centre))) return true;
    return false;
}

static void between_solids(search *s, const tp_side side[2]) {
    for (int k = 0; k < 2; k++)
        for (int h = 0; h < s->region[!k]->n_half_spaces; h++) to_half_space(s, k, &s->region[!k]->half_spaces[h]);
    faces_to_faces(s);
    if (s->best.distance > 0 && (is_swallowed(s, side, 0) || is_swallowed(s, side, 1))) s->best.distance = 0;
}

static void from_ball(search *s, const tp_side side[2], int ball) {
    const tp_region *region = s->region[!ball];
    tp_triple centre = tp_moved(&s->motion[ball], side[ball].centre);
    for (int h = 0; h < region->n_half_spaces; h++) point_over_face(s, ball, centre, &region->half_spaces[h]);
    tp_walk walk;
    tp_walk_near(&walk, &region->features, tp_aabb_of_point(centre), s->best.distance);
    walk.kind = TP_FACE_ITEM;
    for (const tp_face *face; (face = tp_walk_next(&walk)); walk.reach = s->best.distance) {
        if (tp_past_borders(face, centre) <= 0)
            point_over_face(s, ball, centre, face);
        else
            segment_by_borders(s, ball, (tp_triple[]){centre, centre}, face);
    }
    double radius = side[ball].radius;
    s->best.distance = s->best.distance <= radius || holds(s, &side[!ball], centre) ? 0 : s->best.distance - radius;
    tp_triple towards = ball ? s->best.normal : tp_times(-1, tp_turned(&s->motion[1], s->best.normal));
    s->best.point[ball] = tp_plus(side[ball].centre, radius, towards);
}

static tp_witness between_cores(const tp_side side[2], const tp_motion *a_to_b) {
    if (tp_ellipsoid_of(side)) return tp_nearest_to_ellipsoid(side, a_to_b);
    if (tp_is_in_hollow(side)) return tp_nearest_in_hollow(side, a_to_b);
    if (tp_are_curved(side)) {
        tp_pairing p;
        tp_pair_sides(&p, side, a_to_b);
        tp_witness nearest = tp_nearest_on_contours(&p);
        if (!side[0].solid) nearest.point[0] = tp_plus(nearest.point[0], 1, side[0].centre);
        return nearest;
    }
    search s = {.motion = {*a_to_b, tp_reversed(a_to_b)}, .best.distance = INFINITY};
    for (int k = 0; k < 2; k++) {
        if (!side[k].solid) continue;
        s.region[k] = tp_region_of(side[k].solid, side[k].region);
        if (!s.region[k]->features.root && !s.region[k]->n_half_spaces) return s.best;
    }
    if (s.region[0] && s.region[1])
        between_solids(&s, side);
    else if (s.region[0] || s.region[1])
        from_ball(&s, side, s.region[0] ? 1 : 0);
    return s.best;
}

tp_witness tp_nearest_points(const tp_side side[2], const tp_motion *a_to_b) {
    tp_witness nearest = between_cores(side, a_to_b);
    if (!tp_are_rounded(side)) return nearest;
    tp_motion back = tp_reversed(a_to_b);
    nearest.distance = tp_greater(nearest.distance - tp_rounding_of(&side[0]) - tp_rounding_of(&side[1]), 0);
    nearest.point[0] = tp_plus(nearest.point[0], -tp_rounding_of(&side[0]), tp_turned(&back, nearest.normal));
    nearest.point[1] = tp_plus(nearest.point[1], tp_rounding_of(&side[1]), nearest.normal);
    return nearest;
}
