#include "geometry/contour/numbers.h"

#include "expr/scalar.h"
#include "geometry/contour/ends.h"

/* In a pair with a spline, the parameter of a round arc is the slope of its normal, which goes no further than this. */
static const double STEEPEST = 2;
/* A tip that touches within this angle of its flank's normal is in mesh with a rack [rad]. */
static const double IN_MESH = 0.2;

/* Where a side's parameter in the slot has its 0. */
static double zero_of(const tp_track *track, int side) {
    return track->arc[side]->form == TP_ROUND ? track->at[side] : 0;
}

static void write_arc(const tp_track *track, int side, double *numbers) {
    const tp_arc *arc = track->arc[side];
    bool is_round = arc->form == TP_ROUND;
    tp_xy normal = is_round ? track->normal[side] : arc->normal;
    double *own = numbers + TP_TRACK_ARCS + side * TP_ARC_SIZE, zero = zero_of(track, side);
    numbers[TP_SLOT_POINTS + 3 * side] = arc->origin.x;
    numbers[TP_SLOT_POINTS + 3 * side + 1] = arc->origin.y;
    numbers[TP_SLOT_DIRECTIONS + 3 * side] = normal.x;
    numbers[TP_SLOT_DIRECTIONS + 3 * side + 1] = normal.y;
    own[TP_ARC_RADIUS] = arc->radius + arc->base * arc->sense * zero;
    own[TP_ARC_BASE] = arc->base;
    own[TP_ARC_SENSE] = arc->sense;
    for (int end = 0; end < 2; end++) own[TP_ARC_WINDOW + end] = track->window[side][end] - zero;
    own[TP_ARC_SCALE] = track->scale[side];
    own[TP_ARC_SEED] = track->at[side] - zero;
    if (arc->spline && track->is_of_ball) own[TP_ARC_SEED] = (track->window[side][0] + track->window[side][1]) / 2;
    own[TP_ARC_LIMIT] = arc->spline ? arc->spline->limit : is_round ? STEEPEST : TP_NEVER_REACHED;
    if (is_round) own[TP_ARC_TERMS + 2] = 0.5, own[TP_ARC_AT_SEED + 2] = 1;
    if (!arc->spline) return;
    memcpy(own + TP_ARC_TERMS, arc->spline->terms, sizeof arc->spline->terms);
    double f[4] = {0}, w = own[TP_ARC_SEED];
    for (int i = TP_SPLINE_TERMS; i--;) {
        f[3] = f[3] * w + 3 * f[2];
        f[2] = f[2] * w + 2 * f[1];
        f[1] = f[1] * w + f[0];
        f[0] = f[0] * w + arc->spline->terms[i];
    }
    memcpy(own + TP_ARC_AT_SEED, f, sizeof f);
    /* For a ball at (x, y), the slip is x - f' y less the first; its rate and bend are linear in y too. */
    const double terms[] = {w + f[1] * f[0], 1 + f[1] * f[1] + f[2] * f[0], f[3] * f[0] / 2 + 1.5 * f[1] * f[2],
                            f[3] / 2};
    if (track->is_of_ball) memcpy(numbers + TP_TRACK_ARCS + TP_ARC_AT_SEED, terms, sizeof terms);
}

void tp_write_track(const tp_track *track, double *numbers) {
    unsigned forms = track->arc[0]->form | track->arc[1]->form;
    memset(numbers, 0, TP_RIGID_TRACK_SIZE * sizeof *numbers);
    numbers[TP_SLOT_IS_USED] = tp_scalar_mask(true);
    numbers[TP_SLOT_IS_UNDER] = tp_scalar_mask(track->arc[0]->form == TP_STRAIGHT);
    numbers[TP_SLOT_IS_CURVED] = tp_scalar_mask(forms == TP_ROUND);
    numbers[TP_TRACK_HAS_SPLINE] = tp_scalar_mask(forms & TP_SPLINE);
    for (int side = 0; side < 2; side++) write_arc(track, side, numbers);
}

/* The involute that an arc is, or that it stands for: as the circular arc that this runs into, or as a corner at the
 * end of either. Else NULL. */
static const tp_arc *flank_of(const tp_arc *arc) {
    if (arc->base) return arc;
    for (int end = 0; end < 2; end++) {
        const tp_arc *next = arc->kink[end] > 0 ? NULL : arc->next[end];
        if (next && !next->base && next->form == TP_ROUND && tp_is_corner(arc) && !next->kink[end])
            next = next->next[end];
        if (next && next->base && arc->form == TP_ROUND) return next;
    }
    return NULL;
}

/* Whether a side has the normal of an arc that it is or that it ends, or nearly so. */
static bool is_along(const tp_track *track, int side, const tp_arc *flank) {
    const tp_arc *arc = track->arc[side];
    if (!tp_is_corner(arc)) return true;
    int end = track->at[side] > tp_middle_of(arc);
    bool ends_it = arc->next[end] && (flank ? arc->next[end] == flank || arc->next[end]->next[end] == flank
                                            : arc->next[end]->form == TP_STRAIGHT);
    return ends_it && fabs(track->at[side] - arc->range[end]) < IN_MESH;
}

/* Whether a side is a rack's flank or its end, which meshes with the other side's involute. */
static bool is_of_rack(const tp_track *track, int side) {
    const tp_arc *arc = track->arc[side], *mate = flank_of(track->arc[!side]);
    return mate && mate->sense > 0 && !flank_of(arc) && (arc->form == TP_STRAIGHT || tp_is_corner(arc)) &&
           is_along(track, side, NULL) && is_along(track, !side, mate);
}

/* The ideal involute's radius of curvature where it has the arc's normal, and the rate of that. */
static void write_flank(const tp_track *track, int side, double *numbers) {
    numbers[0] = numbers[1] = NAN;
    if (track->is_of_ball) return;
    const tp_arc *arc = track->arc[side], *flank = flank_of(arc);
    const tp_arc *mate = flank_of(track->arc[!side]);
    if (mate && is_of_rack(track, side)) numbers[0] = TP_NEVER_REACHED, numbers[1] = 0;
    if (!flank || (mate ? tp_flanks_conform(flank, mate) : !is_of_rack(track, !side))) return;
    double at = track->at[side];
    for (int end = 0; end < 2 && tp_is_corner(arc); end++)
        if (arc->next[end] && (arc->next[end] == flank || arc->next[end]->next[end] == flank))
            at = arc->next[end]->range[!end];
    numbers[0] = flank->radius + flank->base * flank->sense * at;
    numbers[1] = tp_is_corner(arc) ? 0 : flank->base * flank->sense;
}

void tp_write_fenced_track(const tp_feature_pair *pair, double *numbers) {
    static const tp_track_fence open = {.offset = TP_NEVER_REACHED, .ramp = 1};
    const tp_fenced_track *own = &pair->on_contours;
    tp_write_track(&own->track, numbers);
    numbers[TP_SLOT_HAS_FENCES] = tp_scalar_mask(pair->n_fences > 0);
    numbers[TP_SLOT_OFFSET] = pair->offset;
    numbers[TP_SLOT_WEIGHT] = pair->weight;
    numbers[TP_TRACK_LENGTH] = own->length;
    numbers[TP_TRACK_FENCES_ADD] = tp_fences_add(pair);
    for (int side = 0; side < 2; side++)
        write_flank(&own->track, side, numbers + TP_TRACK_BENDS + side * TP_BEND_SIZE + TP_BEND_OF_FLANK);
    for (int i = 0; i < 4; i++) {
        int side = i / 2, end = i % 2;
        const tp_arc *arc = own->track.arc[side];
        double *bend = numbers + TP_TRACK_BENDS + side * TP_BEND_SIZE;
        bool jumps = arc->jump[end] && !own->leans[side][end] && arc->jump_distance[end] < own->length;
        bend[TP_BEND_OF_CORNER] = arc->next[0] == arc ? INFINITY : arc->end_curvature[0];
        bend[TP_BEND_ENDS + end] = jumps ? arc->range[end] - zero_of(&own->track, side) : 0;
        bend[TP_BEND_JUMPS + end] = jumps ? arc->jump[end] : 0;
        bend[TP_BEND_DISTANCES + end] = jumps ? arc->jump_distance[end] : 0;
    }
    for (int i = 0; pair->n_fences && i < TP_MOST_TRACK_FENCES; i++) {
        const tp_track_fence *f = i < pair->n_fences ? &own->fences[i] : &open;
        const double fence[TP_END_SIZE] = {tp_scalar_mask(f->side),
                                           tp_scalar_mask(f->opening > 0),
                                           f->sign,
                                           f->at - zero_of(&own->track, f->side),
                                           f->valley,
                                           f->slope,
                                           f->ramp,
                                           f->offset,
                                           f->opening,
                                           f->hollow,
                                           f->brim - zero_of(&own->track, !f->side),
                                           f->cover,
                                           f->floor,
                                           f->roundness};
        memcpy(numbers + TP_TRACK_FENCES + i * TP_END_SIZE, fence, sizeof fence);
    }
}
