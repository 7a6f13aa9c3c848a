#include "geometry/valley.h"

#include "expr/scalar.h"
#include "geometry/solid/layout.h"
#include "geometry/solid/segment.h"

#include <float.h>

/* Unit normals are the same if their cosine is above this. */
static const double SAME_NORMAL = 1 - 1e-15;

bool tp_may_merge(double cosine) { return cosine > TP_MERGES_AT_ALL; }

bool tp_is_blunt(tp_turn turn, double cosine) { return turn == TP_CONVEX && cosine > TP_MERGES_WHOLLY; }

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

bool tp_is_valley_for(const tp_side *owner, const tp_face *face, const tp_border *border, double wall) {
    return border->turn == TP_CONCAVE &&
           (tp_may_merge(tp_inner(border->next_normal, face->normal)) || wall < cover_of(owner, border->chord));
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

static bool is_valley(const tp_side *owner, const tp_face *face, const tp_border *border) {
    for (int k = 0; k < TP_WALL_SAMPLES; k++)
        if (tp_is_valley_for(owner, face, border, border->wall[k])) return true;
    return false;
}

static bool is_seam(const tp_side *owner, const tp_face *face, const tp_border *border) {
    (void)owner, (void)face;
    return border->turn == TP_FLAT;
}

static bool is_blunt(const tp_side *owner, const tp_face *face, const tp_border *border) {
    (void)owner;
    return tp_is_blunt(border->turn, tp_inner(border->next_normal, face->normal));
}

bool tp_has_blunt_borders(const tp_solid *solid) { return has_border(solid, is_blunt); }
bool tp_has_valleys(const tp_solid *solid) { return has_border(solid, is_valley); }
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

double tp_fence_valley(tp_fence *fence, const tp_side *owner, tp_triple next_normal, double chord, double wall) {
    double opening = -fence->slope, cover = DBL_MIN;
    /* A list knows no other region's dents, so it must find this one while that is still shallow. */
    if (floor_of(opening) > 0 || owner->solid->n_regions > 1) cover += tp_lesser(cover_of(owner, chord), wall);
    fence->offset += cover;
    fence->ramp = -cover;
    fence->is_mutual = !(opening > 0) || !is_of_half_space(owner->solid, next_normal);
    if (fence->is_mutual) return tp_ramp_of_slope(opening);
    fence->slope = opening;
    return tp_ramp_of_slope(opening) + (1 + opening * opening) / (2 * opening);
}

double tp_foot_of_fence(const tp_fence *fence) {
    return tp_is_valley(fence) ? -fabs(fence->slope) - tp_ramp_of_slope(fence->slope) : fence->slope - fence->ramp;
}

/* In plain numbers, what valley_slot.c writes. */
double tp_share_at_valley(const tp_fence *fence, double inside, double depth) {
    if (!(depth > 0)) return inside > 0;
    double opening = fabs(fence->slope), ramp = tp_ramp_of_slope(opening), apart = floor_of(opening);
    double ahead = (inside + fence->ramp) / depth + opening, lead = tp_smooth_step(ahead / ramp);
    double share = lead + apart * (tp_smooth_step((inside / depth + opening) / ramp) - lead);
    if (!(fence->slope > 0)) return share;
    double other = tp_greater(1 - ahead * 2 * opening / (1 + opening * opening), 0);
    return share - (1 - apart) * lead * other * other * sqrt(other);
}
