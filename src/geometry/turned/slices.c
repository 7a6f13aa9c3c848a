/* In Hertz's model a flank that lies on a face is cut into slices, each with Palmgren's force for its own overlap, so
 * that a crown or a tilt shifts the load. Where the gap bows so much that the patch is short, one point has it. */
#include "geometry/turned/pairing.h"

/* Gregory's rule, which is the trapezoidal one with ends that make it exact for cubics. */
static const double END_WEIGHTS[] = {3.0 / 8, 7.0 / 6, 23.0 / 24};
/* The slices have the whole load while the gap bows by less than the first number of overlaps, where a parabola's patch
 * is 0.7 of the line; and none from the second, where it is 0.3. They open a little later. */
static const double LONG_PATCH = 2, SHORT_PATCH = 10, OPENS = 11;
/* A point gives way as the deepest slice goes from the first share of its own overlap to the second. */
static const double SHALLOWER = 0.2, AS_DEEP = 0.7;
/* Slices act within this cosine of lying flat, which is a little more than a sharp edge leaves to them; and take the
 * load of a point whose normal is within the second of theirs. */
static const double LYING = 0.992, SAME_WAY = 0.95;

typedef struct flank {
    const tp_probing *v;
    int id, count;
    const tp_zone *zones[TP_MOST_ZONES]; /* its faces, upwards */
    tp_expr ends[2];                     /* their least and greatest z, with any flush parts of its solid */
} flank;

bool tp_is_sliced(const tp_turned_side *side, int zone, tp_target target) {
    if (zone < 0 || side->flank[zone] < 0) return false;
    if (!target.zone) return target.facet != NULL;
    const tp_zone_form *form = target.zone->form;
    if (form->kind != TP_GROOVE) return tp_is_face(form);
    for (int i = 0; i < side->n_zones; i++)
        if (side->flank[i] == side->flank[zone] && side->zones[i].form->kind == TP_BARREL) return true;
    return false;
}

void tp_yield_to_slices(const tp_turned_pair *pair, tp_expr rise, tp_approach *a) {
    if (pair->model != TP_ELASTIC || rise == pair->one) return;
    tp_fence_in(a, tp_select(a->corner, tp_mul(tp_offset(tp_neg(rise), TP_LEAN), pair->size), tp_neg(pair->far)));
}

/* The ball that touches the flank all round at the height z, and the flank's normal there. */
static tp_probe ball_at(const flank *f, tp_expr z, tp_vec *normal) {
    tp_expr radius = NULL;
    for (int i = 0; i < f->count; i++) {
        const tp_zone *zone = f->zones[i];
        tp_vec n = zone->normal[0];
        tp_expr rise = tp_sub(z, zone->centre.at[1]), r = tp_fms(tp_div(n.at[1], n.at[0]), rise, zone->centre.at[0]);
        if (zone->form->kind == TP_BARREL) {
            n.at[1] = tp_div(rise, zone->radius);
            n.at[0] = tp_sqrt(tp_above_zero(tp_fms(n.at[1], n.at[1], f->v->pair->one)));
            r = tp_fma(zone->radius, n.at[0], zone->centre.at[0]);
        }
        tp_expr is_above = tp_boolean(z->graph, true);
        if (i) is_above = tp_gt(z, zone->end[0].at[1]);
        radius = i ? tp_select(is_above, tp_div(r, n.at[0]), radius) : tp_div(r, n.at[0]);
        *normal = i ? tp_vec_select(is_above, n, *normal) : n;
    }
    return (tp_probe){tp_vec_fma(tp_fms(radius, normal->at[1], z), f->v->axes[2], f->v->origin),
                      .radius = tp_max(radius, f->v->pair->slack)};
}

/* `seams` has a mask for each border of the target: the flank is not clipped there. */
static tp_approach slice_at(const flank *f, tp_target target, const tp_expr *seams, tp_expr z) {
    const tp_probing *v = f->v;
    tp_vec normal, axis = v->axes[2];
    tp_probe ball = ball_at(f, z, &normal);
    tp_sight sight = tp_see(v, target, ball.centre);
    tp_vec radial = tp_safe_unit(tp_vec_fma(tp_dot(sight.normal, axis), axis, tp_vec_neg(sight.normal)));
    tp_vec outward = tp_from_meridian(normal, radial, axis);
    tp_expr cosine = tp_neg(tp_dot(outward, sight.normal));
    /* The same ball, moved to where it touches the target as the flank's own point does. */
    ball.centre = tp_vec_fma(ball.radius, tp_vec_add(outward, sight.normal), ball.centre);
    ball.tangent = tp_cross(axis, radial);
    sight.distance = tp_fma(ball.radius, tp_sub(v->pair->one, cosine), sight.distance);
    tp_approach a = tp_approach_of(v, &ball, &sight);
    tp_fence_in(&a, tp_mul(tp_offset(tp_neg(cosine), LYING), v->pair->size));
    for (int i = 0; i < sight.n_borders && seams[i]; i++) {
        tp_expr past = tp_neg(tp_add(sight.borders[i].inside, tp_seam_margin(v->pair, a.gap)));
        if (!tp_is_never(seams[i])) tp_fence_in(&a, tp_select(seams[i], past, tp_neg(v->pair->far)));
    }
    for (int end = 0; end < 2; end++) {
        tp_expr own = f->zones[end ? f->count - 1 : 0]->end[end].at[1];
        if (own != f->ends[end])
            tp_fence_in(&a, tp_sub(tp_scale(end ? 1 : -1, tp_sub(z, own)), tp_seam_margin(v->pair, a.gap)));
    }
    return a;
}

/* The heights between which the flank is over the target. Flush parts all cut the same slices, and each keeps its own.
 */
static void clip(const flank *f, tp_target target, tp_expr span[2], tp_expr *seams) {
    const tp_turned_pair *pair = f->v->pair;
    const tp_expr *ends = f->ends;
    tp_expr shares[] = {pair->zero, pair->one};
    tp_sight sights[2];
    tp_vec centres[2];
    for (int end = 0; end < 2; end++)
        sights[end] = tp_see(f->v, target, centres[end] = ball_at(f, ends[end], &(tp_vec){0}).centre);
    for (int i = 0; i < sights->n_borders; i++) {
        seams[i] = tp_or(tp_seam_at(f->v, &sights[0], &sights[0].borders[i], centres[0]).goes_on,
                         tp_seam_at(f->v, &sights[1], &sights[1].borders[i], centres[1]).goes_on);
        tp_expr first = tp_select(seams[i], pair->size, sights[0].borders[i].inside),
                last = tp_select(seams[i], pair->size, sights[1].borders[i].inside);
        tp_expr out[] = {tp_positive_part(tp_neg(first)), tp_positive_part(tp_neg(last))};
        tp_expr change = tp_inverse(tp_above_zero(tp_abs(tp_sub(first, last))));
        shares[0] = tp_max(tp_min(tp_mul(out[0], change), pair->one), shares[0]);
        shares[1] = tp_min(tp_max(tp_fms(out[1], change, pair->one), pair->zero), shares[1]);
    }
    for (int end = 0; end < 2; end++) span[end] = tp_fma(shares[end], tp_sub(ends[1], ends[0]), ends[0]);
}

static tp_nearness nearness_of(const flank *f, tp_target target) {
    tp_vec low[2], high[2];
    tp_expr radius = f->v->pair->zero;
    for (int i = 0; i < f->count; i++) {
        tp_zone_extent(f->zones[i], low, high);
        radius = tp_max(high->at[0], radius);
    }
    for (int end = 0; end < 2; end++)
        tp_circle_extent(f->v, tp_rz(radius, f->zones[end ? f->count - 1 : 0]->end[end].at[1]), &low[end], &high[end]);
    for (int k = 0; k < 3; k++) {
        low->at[k] = target.zone && !k ? f->v->pair->zero : tp_min(low[0].at[k], low[1].at[k]);
        high->at[k] = tp_max(high[0].at[k], high[1].at[k]);
    }
    return tp_nearness_of(f->v, target, *low, *high, f->v->pair->zero);
}

/* The end slices always act, since a sharp edge beside them has no force of its own. */
static void slice(const flank *f, tp_target target, int lobe) {
    const tp_probing *v = f->v;
    const tp_turned_pair *pair = v->pair;
    tp_expr span[2], seams[TP_MOST_BORDERS] = {0};
    clip(f, target, span, seams);
    tp_expr height = tp_sub(span[1], span[0]), is_short = tp_sub(pair->slack, height);
    tp_approach slices[TP_SLICES], deepest = {0};
    for (int i = 0; i < TP_SLICES; i++) {
        slices[i] = slice_at(f, target, seams, tp_fma(tp_like(height, (double)i / (TP_SLICES - 1)), height, span[0]));
        tp_fence_in(&slices[i], tp_add(is_short, tp_positive_part(tp_neg(slices[i].gap))));
        deepest = i ? tp_nearer(&slices[i], &deepest) : slices[i];
    }
    tp_graded bow = tp_graded_fma(-1, tp_graded_gap(&slices[TP_SLICES / 2]), tp_ungraded(pair->zero));
    for (int end = 0; end < 2; end++) bow = tp_graded_fma(0.5, tp_graded_gap(&slices[end * (TP_SLICES - 1)]), bow);
    /* Between straight faces that are parallel, rounding must not decide. */
    bow.value = tp_fms(tp_like(height, TP_FLUSH), pair->size, bow.value);
    deepest.share = tp_complement(tp_rising(bow, &deepest, LONG_PATCH, SHORT_PATCH));
    tp_vec normal;
    ball_at(f, tp_fma(tp_like(height, 0.5), height, span[0]), &normal);
    tp_nearness n = nearness_of(f, target);
    for (int i = 0; i < TP_SLICES; i++) {
        tp_approach *a = &slices[i];
        int from_end = i < TP_SLICES / 2 ? i : TP_SLICES - 1 - i;
        a->length = tp_div(tp_max(height, pair->slack), normal.at[0]);
        a->weight = tp_like(height, (from_end < TP_COUNT(END_WEIGHTS) ? END_WEIGHTS[from_end] : 1) / (TP_SLICES - 1));
        a->share = from_end ? tp_graded_product(deepest.share, tp_ungraded(a->weight)) : tp_ungraded(a->weight);
        if (from_end) tp_fence_in(a, tp_fma(tp_like(height, OPENS), deepest.gap, bow.value));
        tp_turned_point *point = tp_offer(v, (tp_point_key){TP_SLICE, f->id, lobe, i}, a, NULL, n);
        if (point) point->is_line = true;
    }
    tp_turned_point *summary = tp_offer(v, (tp_point_key){TP_SLICE, f->id, lobe, -1}, &deepest, NULL, n);
    if (summary) summary->is_hidden = true;
}

/* Faces share their slices unless a flank could lie on both: across a hollow, or where one runs on from the other. Two
 * flanks have those of the first side. */
static void slice_flank(const flank *f) {
    const tp_probing *v = f->v;
    const tp_turned_side *other = v->other;
    int own = tp_index_of(v->own, f->zones[0]);
    const tp_turned_side near = tp_side_near(v, f->zones[f->count / 2], true);
    for (int i = 0; i < near.n_facets; i++) {
        tp_facet facet = near.facets[i];
        if (facet.index)
            facet = tp_facet_between(other, &facet, ball_at(f, f->ends[0], &(tp_vec){0}).centre,
                                     ball_at(f, f->ends[1], &(tp_vec){0}).centre);
        slice(f, (tp_target){.facet = &facet}, 0);
    }
    double turned = 0;
    for (int k = 0, lobe = 0; k < other->n_zones; k++) {
        int i = other->order[k];
        const tp_zone_form *form = other->zones[i].form;
        turned += form->kind == TP_GROOVE ? -INFINITY : form->turning;
        if (!tp_is_face(form)) continue;
        lobe += k && (turned < TP_LEAN || form->is_valley[0] || form->next[0] != other->order[k - 1]);
        turned = form->kind == TP_GROOVE ? -INFINITY : 0;
        tp_target target = {.zone = &other->zones[i]};
        if (tp_is_sliced(v->own, own, target) && !(v->side && other->flank[i] >= 0)) slice(f, target, lobe);
    }
}

void tp_slice_flanks(const tp_probing *v) {
    for (flank f = {.v = v}; v->pair->model == TP_ELASTIC; f.id++) {
        f.count = 0;
        for (int k = 0; k < v->own->n_zones; k++) {
            int i = v->own->order[k];
            if (v->own->flank[i] == f.id && tp_is_face(v->own->zones[i].form)) f.zones[f.count++] = &v->own->zones[i];
        }
        if (!f.count) return;
        for (int end = 0; end < 2; end++) {
            const tp_zone *last = f.zones[end ? f.count - 1 : 0];
            f.ends[end] = tp_add(last->end[end].at[1], tp_flush_run(v, last, end));
        }
        slice_flank(&f);
    }
}

void tp_fade_beside_slices(tp_turned_pair *pair) {
    for (const tp_turned_point *line = pair->points; line < pair->points + pair->count; line++)
        for (tp_turned_point *p = pair->points; line->is_hidden && p < pair->points + pair->count; p++) {
            tp_approach *a = &p->nearest;
            const tp_approach *deepest = &line->nearest;
            if (!(p->flanks[line->side] >> line->key.probe & 1) || tp_is_always(a->corner)) continue;
            tp_expr is_beside = tp_and(tp_not(tp_is_positive(deepest->beyond)),
                                       tp_gt(tp_dot(a->normal, deepest->normal), tp_like(a->gap, SAME_WAY)));
            tp_graded depth = tp_graded_fma(-1, tp_graded_gap(deepest), tp_ungraded(pair->zero));
            tp_graded taken = tp_graded_product(deepest->share, tp_rising(depth, a, SHALLOWER, AS_DEEP));
            taken = tp_graded_product(taken, tp_ungraded(tp_number(is_beside)));
            a->share = tp_graded_product(a->share, tp_complement(taken));
        }
}
