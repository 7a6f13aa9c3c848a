#include "geometry/valley.h"

#include "expr/scalar.h"
#include "geometry/solid/layout.h"
#include "geometry/solid/segment.h"

#include <float.h>

/* Unit normals are the same if their cosine is above this. */
static const double SAME_NORMAL = 1 - 1e-15;

bool tp_may_merge(double cosine) { return cosine > TP_MERGES_AT_ALL; }

double tp_wall_beside(const tp_border *border, tp_triple place) {
    tp_triple along = tp_minus(border->end[1], border->end[0]);
    double squared = tp_inner(along, along), last = TP_WALL_SAMPLES - 1;
    double at = squared > 0 ? last * tp_inner(along, tp_minus(place, border->end[0])) / squared : 0;
    at = at > 0 ? tp_lesser(at, last) : 0;
    int k = (int)tp_lesser(at, last - 1);
    return border->wall[k] + (at - k) * (border->wall[k + 1] - border->wall[k]);
}

static double cover_of(const tp_side *owner, double chord) {
    return TP_PAST_CONCAVE * tp_lesser(tp_bounds_of_region(owner->solid, owner->region).width, chord);
}

/* The crease of a rounded solid is not over its core's. */
bool tp_is_valley_for(const tp_side *owner, const tp_face *face, const tp_border *border, double wall, double radius) {
    return border->turn == TP_CONCAVE &&
           (tp_may_merge(tp_inner(border->next_normal, face->normal)) ||
            (tp_rounding_of(owner) == 0 && wall < tp_greater(cover_of(owner, border->chord), radius)));
}

typedef bool border_test(const tp_side *owner, const tp_face *face, const tp_border *border);

static bool has_border(const tp_solid *solid, border_test *test) {
    for (int r = 0; r < solid->n_regions; r++)
        for (int i = 0; i < solid->regions[r].features.n_entries; i++) {
            const tp_entry *entry = &solid->regions[r].features.entries[i];
            const tp_face *face = entry->item;
            for (int k = 0; entry->kind == TP_FACE_ITEM && k < face->n_borders; k++)
                if (test(&(tp_side){solid, .region = face->region}, face, &face->borders[k])) return true;
        }
    return false;
}

static bool is_valley_for_corners(const tp_side *owner, const tp_face *face, const tp_border *border) {
    for (int k = 0; k < TP_WALL_SAMPLES; k++)
        if (tp_is_valley_for(owner, face, border, border->wall[k], 0)) return true;
    return false;
}

static bool is_concave(const tp_side *owner, const tp_face *face, const tp_border *border) {
    return tp_is_valley_for(owner, face, border, 0, INFINITY);
}

static bool is_seam(const tp_side *owner, const tp_face *face, const tp_border *border) {
    (void)owner, (void)face;
    return border->turn == TP_FLAT;
}

bool tp_has_valleys_for_corners(const tp_solid *solid) { return has_border(solid, is_valley_for_corners); }
bool tp_has_concave_borders(const tp_solid *solid) { return has_border(solid, is_concave); }
bool tp_has_seams(const tp_solid *solid) { return has_border(solid, is_seam); }

/* The share of a corner's second dent. */
static double floor_of(double opening) {
    return tp_smooth_step((2 * atan(opening) - TP_SHARP_VALLEY) / TP_SHARP_VALLEY_RAMP);
}

static bool is_of_half_space(const tp_solid *solid, tp_triple normal) {
    for (const tp_region *region = solid->regions; region < solid->regions + solid->n_regions; region++)
        for (int i = 0; i < region->n_half_spaces; i++)
            if (tp_inner(region->half_spaces[i].normal, normal) > SAME_NORMAL) return true;
    return false;
}

void tp_fence_valley(tp_fence *fence, const tp_side side[2], tp_triple next_normal, double chord, double wall,
                     double zone[2]) {
    const tp_side *owner = &side[!fence->point_side];
    double opening = -fence->slope, radius = tp_sweep_of(&side[fence->point_side]), cover = DBL_MIN;
    /* A list knows no other region's dents, so it must find this one while that is still shallow. */
    if (floor_of(opening) > 0 || owner->solid->n_regions > 1) cover += tp_lesser(cover_of(owner, chord), wall);
    fence->offset += cover - opening * tp_sweep_of(owner);
    fence->ramp = -cover;
    zone[0] = cover + 2 * opening * radius;
    zone[1] = tp_ramp_of_slope(opening);
    if (!(opening > 0) || !is_of_half_space(owner->solid, next_normal)) return;
    fence->slope = opening;
    zone[1] += (1 + opening * opening) / (2 * opening);
}

double tp_foot_of_fence(const tp_fence *fence) {
    return tp_is_valley(fence) ? -fabs(fence->slope) - tp_ramp_of_slope(fence->slope) : fence->slope - fence->ramp;
}

/* The energy of the ridge over that of the dent. It is `way` from the foot of a dent of the depth `own`. */
static double ridge_of(double own, double way, double bend, double depth) {
    double ratio = tp_greater((own - (way > 0 ? bend * way * way : 0)) / depth, 0);
    return ratio * ratio * sqrt(ratio);
}

double tp_apart_in_valley(double opening, double radius, double depth) {
    return floor_of(opening) * (radius > 0 ? tp_smooth_step((depth / radius - TP_SHARP_DEPTH) / TP_SHARP_RAMP) : 1);
}

/* In plain numbers, what valley_slot.c writes. */
double tp_share_at_valley(const tp_fence *fence, double radius, double middle, double inside, double depth) {
    if (!(depth > 0)) return inside > 0;
    double opening = fabs(fence->slope), ramp = tp_ramp_of_slope(opening);
    double way = inside + fence->ramp;
    double squared = middle * middle + ramp * depth * ramp * depth, bend = opening * middle / (2 * squared);
    double ahead = way - middle + opening * depth, lead = tp_smooth_step(ahead / sqrt(squared));
    double near = 1 - (1 - lead) * ridge_of(depth, way, bend, depth);
    double far = tp_smooth_step((inside / depth + opening) / ramp);
    double share = near + tp_apart_in_valley(opening, radius, depth) * (far - near);
    if (!(fence->slope > 0)) return share;
    double other = depth - ahead * 2 * opening / (1 + opening * opening);
    return share - (1 - tp_apart_in_valley(opening, radius, other)) * lead *
                       ridge_of(other, middle - opening * other - ahead, bend, depth);
}

/* Whether the face beyond has the rest of the share. */
static bool is_mutual(const tp_fence *fence) {
    return tp_is_valley(fence) ? fence->slope < 0 : fence->slope == 0 && fence->ramp == tp_ramp_of_slope(0);
}

double tp_factor_in_pit(const tp_feature_pair *pair, const double *shares) {
    double factor = 1;
    for (int k = 1; k < pair->n_fences && (pair->feature[0].face || pair->feature[1].face); k++)
        for (int l = 0; l < k; l++) {
            const tp_fence *own = &pair->fences[k], *other = &pair->fences[l];
            double a = shares[k], b = shares[l];
            if (!is_mutual(own) || !is_mutual(other) || !(a < 1 && b < 1)) continue;
            tp_triple u = own->vector[own->point_side != 1], v = other->vector[own->point_side != 1];
            double angle = 2 * tp_scalar_atan2(tp_length(tp_plus(u, 1, v)), tp_distance(u, v));
            double root = (angle + TP_LEAST_WEDGE) / (M_PI + TP_LEAST_WEDGE - angle), odds = root * root;
            double sum = 1 + (odds - 1) * (a + b);
            factor *= 2 * odds / (sum + sqrt(sum * sum - 4 * odds * (odds - 1) * a * b));
        }
    return factor;
}
