#include "geometry/contour/numbers.h"

#include "expr/scalar.h"

/* In a pair with a spline, the parameter of a round arc is the slope of its normal, which goes no further than this. */
static const double STEEPEST = 2;
/* Two flats are one face if they are parallel within this [rad]. */
static const double ONE_FACE = 1e-6;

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
    own[TP_ARC_LIMIT] = arc->spline ? arc->spline->limit : is_round ? STEEPEST : TP_NEVER_REACHED;
    if (arc->spline) memcpy(own + TP_ARC_TERMS, arc->spline->terms, sizeof arc->spline->terms);
    if (is_round) own[TP_ARC_TERMS + 2] = 0.5;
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

/* Of the involute that ends in this corner, or NaN. */
static double curvature_at_tip(const tp_arc *arc) {
    for (int end = 0; end < 2 && tp_is_corner(arc); end++)
        if (arc->next[end] && arc->next[end]->base) return arc->next[end]->end_curvature[!end];
    return NAN;
}

/* An involute, the tip at its one end, or the circular arc that it runs into at the other. */
static bool is_of_flank(const tp_arc *arc) {
    bool found = arc->base;
    for (int end = 0; end < 2; end++) found |= arc->next[end] && arc->next[end]->base && !arc->kink[end];
    return found;
}

/* 1 over the height of a circular bump on a face, else 0. A deeper dent takes in the face on both sides, and is one
 * patch that would count up to three times. A flat meets the face elsewhere. */
static double shallowness_of(const tp_arc *arc, const tp_arc *mate) {
    if (arc->form != TP_ROUND || arc->base || !(arc->radius > 0) || mate->form == TP_STRAIGHT) return 0;
    for (int end = 0; end < 2; end++)
        if (!arc->next[end] || arc->next[end]->form != TP_STRAIGHT || !(arc->kink[end] > 0)) return 0;
    if (tp_xy_distance(arc->next[0]->normal, arc->next[1]->normal) > ONE_FACE) return 0;
    double sine = tp_xy_at_angle(arc->turning / 4).y;
    return 1 / (2 * arc->radius * sine * sine);
}

void tp_write_fenced_track(const tp_feature_pair *pair, double *numbers) {
    static const tp_track_fence open = {.offset = TP_NEVER_REACHED, .ramp = 1};
    const tp_fenced_track *own = &pair->on_contours;
    tp_write_track(&own->track, numbers);
    numbers[TP_SLOT_HAS_FENCES] = tp_scalar_mask(pair->n_fences > 0);
    numbers[TP_SLOT_OFFSET] = pair->offset;
    numbers[TP_SLOT_WEIGHT] = pair->weight;
    numbers[TP_TRACK_LENGTH] = own->length;
    numbers[TP_TRACK_SHALLOWNESS] = tp_higher(shallowness_of(own->track.arc[0], own->track.arc[1]),
                                              shallowness_of(own->track.arc[1], own->track.arc[0]));
    for (int side = 0; side < 2; side++)
        numbers[TP_TRACK_BENDS + side * TP_BEND_SIZE + TP_BEND_OF_TIP] =
            is_of_flank(own->track.arc[!side]) ? curvature_at_tip(own->track.arc[side]) : NAN;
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
    for (int i = 0; i < TP_MOST_TRACK_FENCES; i++) {
        const tp_track_fence *f = i < pair->n_fences ? &own->fences[i] : &open;
        const double fence[TP_END_SIZE] = {tp_scalar_mask(f->side),
                                           f->sign,
                                           f->at - zero_of(&own->track, f->side),
                                           f->valley,
                                           f->slope,
                                           f->ramp,
                                           f->offset};
        memcpy(numbers + TP_TRACK_FENCES + i * TP_END_SIZE, fence, sizeof fence);
    }
}
