/* The energy that a turned shape's points store may change only by their work. It does not if a dent is lost or counted
 * twice at a corner, or passes to a zone with another K. Each pair's work is integrated, and a row ends once the two
 * have drifted apart by more than the integration explains. */
#include "geometry/turned/turned.h"
#include "mechanics/details.h"
#include "mechanics/neighbours.h"
#include "mechanics/sites.h"
#include "penalty/writer.h"

#include <string.h>

/* The drift that ends a row, as a share of the most that the pair has stored. */
static const double MOST_DRIFT = 5e-4;
/* Each step may explain so many tolerances of that energy, and so many times its own estimate of the work's error,
 * which is a tenth of the truth where a force rises from 0. */
static const double TOLERANCES = 10, ESTIMATES = 30;
/* Such a step is also off by up to this share of its length times the change of power. */
static const double AT_A_KINK = 5e-3;
/* A touch is located to well within this share of the error that its pair's size allows. */
static const double TOUCH_DEPTH = 0.02;
/* A line contact's length changes without work. That is let pass while the force that it lacks is below this share of
 * the normal force. */
static const double ALONG_A_LINE = 5e-4;

/* Two points are one dent if their normals have this cosine, their gaps agree to the second share, and they are within
 * so many overlaps and such a share of the size. */
static const double ONE_WAY = 0.999, AS_DEEP = 0.02, OVERLAPS_APART = 4, SIZES_APART = 2e-3;

typedef struct pair_points {
    int first, end;
} pair_points;

static bool are_of_one_pair(const tp_scene_point *a, const tp_scene_point *b) {
    return a->contact == b->contact && a->shape[0] == b->shape[0] && a->shape[1] == b->shape[1];
}

/* A ball's one point, which has no fences, follows its true distance. Under a given K its energy cannot jump. */
static bool is_continuous(const tp_scene *scene, pair_points pair) {
    const tp_scene_point *point = &scene->points[pair.first];
    const tp_shape *shapes = scene->model.shapes;
    return pair.end == pair.first + 1 && !point->touch.level && scene->model.contacts[point->contact].stiffness &&
           (tp_is_ball(&shapes[point->shape[0]]) || tp_is_ball(&shapes[point->shape[1]]));
}

/* Goes on to the next pair that has a turned shape, and needs watching. */
static bool next_pair(const tp_scene *scene, pair_points *pair) {
    while ((pair->first = pair->end) < scene->n_points) {
        const tp_scene_point *point = &scene->points[pair->first];
        while (pair->end < scene->n_points && are_of_one_pair(point, &scene->points[pair->end])) pair->end++;
        if (point->touch.is_fenced && !point->inner && !is_continuous(scene, *pair)) return true;
    }
    return false;
}

/* A closed point, as others compare themselves with it. */
enum { INDEX, GAP, SHARE, AT_FENCE, PLACE, NORMAL = PLACE + 3, DENT_SIZE = NORMAL + 3 };
typedef struct dent {
    tp_expr of[DENT_SIZE];
} dent;

static bool may_hand_over(const tp_touch *touch) { return touch->level && !touch->is_line; }

static dent dent_of(const tp_touch *touch, int index) {
    dent d = {{tp_like(touch->gap, index), touch->gap, touch->share ? touch->share : tp_like(touch->gap, 1),
               tp_gt(touch->level, touch->gap)}};
    for (int k = 0; k < 3; k++) d.of[PLACE + k] = touch->arm[0].at[k], d.of[NORMAL + k] = touch->normal.at[k];
    return d;
}

static tp_vec vector_in(const dent *d, int first) {
    return tp_vec_of(d->of[first], d->of[first + 1], d->of[first + 2]);
}

/* A mask. Points that share a dent by design hold one whole of it between them. */
static tp_expr repeats(const dent *own, const dent *other, tp_expr size) {
    tp_expr depth = tp_abs(other->of[GAP]),
            reach = tp_fma(tp_like(size, OVERLAPS_APART), depth, tp_scale(SIZES_APART, size));
    tp_vec apart = tp_vec_sub(vector_in(own, PLACE), vector_in(other, PLACE));
    const tp_expr all[] = {tp_or(own->of[AT_FENCE], other->of[AT_FENCE]),
                           tp_gt(tp_add(own->of[SHARE], other->of[SHARE]), tp_like(size, 1.5)),
                           tp_le(tp_abs(tp_sub(own->of[GAP], other->of[GAP])), tp_scale(AS_DEEP, depth)),
                           tp_gt(tp_dot(vector_in(own, NORMAL), vector_in(other, NORMAL)), tp_like(size, ONE_WAY)),
                           tp_lt(tp_dot(apart, apart), tp_square(reach))};
    tp_expr mask = tp_ne(own->of[INDEX], other->of[INDEX]);
    for (int i = 0; i < TP_COUNT(all); i++) mask = tp_and(mask, all[i]);
    return mask;
}

/* Fences overlap a little, so that a point can rest on one. The pair's deepest dent counts once there all the same. */
static void count_once(const tp_writer *w, pair_points pair, tp_scene_point *points) {
    dent deepest;
    for (int k = 0; k < DENT_SIZE; k++) deepest.of[k] = tp_number_in(w->ode, 0);
    deepest.of[AT_FENCE] = tp_boolean(w->build->graph, false);
    for (int i = pair.first; i < pair.end; i++) {
        if (!may_hand_over(&points[i].touch)) continue;
        dent own = dent_of(&points[i].touch, i);
        tp_expr leads = tp_and(tp_lt(own.of[GAP], deepest.of[GAP]), tp_gt(own.of[SHARE], tp_number_in(w->ode, 0.5)));
        for (int k = 0; k < DENT_SIZE; k++)
            deepest.of[k] =
                tp_when_closed(&points[i], &w->latches[i], tp_select(leads, own.of[k], deepest.of[k]), deepest.of[k]);
    }
    for (int i = pair.first; i < pair.end; i++) {
        tp_touch *touch = &points[i].touch;
        if (!may_hand_over(touch)) continue;
        dent own = dent_of(touch, i);
        tp_scale_share(touch, tp_number(tp_not(repeats(&own, &deepest, touch->size))));
    }
}

/* A ball passes from zone to zone as one point. */
bool tp_count_dents_once(tp_writer *w) {
    tp_scene *scene = w->scene;
    tp_scene_point *points = NULL;
    for (pair_points pair = {0, 0}; next_pair(scene, &pair);) {
        const int *shape = scene->points[pair.first].shape;
        if (pair.end == pair.first + 1 || tp_has_surface(&scene->model.shapes[shape[0]], TP_SURFACE_BALL) ||
            tp_has_surface(&scene->model.shapes[shape[1]], TP_SURFACE_BALL))
            continue;
        if (!points) {
            if (!(points = TP_TAKE(w->build->arena, tp_scene_point, scene->n_points))) return false;
            scene->points = memcpy(points, scene->points, (size_t)scene->n_points * sizeof *points);
        }
        count_once(w, pair, points);
    }
    return true;
}

/* Dents pass from pair to pair at a seam, so all that lie at seams between two solids have one balance. */
typedef struct balance {
    int count, *points;
    bool has_seams;
} balance;

static bool is_at_seam(const tp_scene *scene, const tp_scene_point *point) {
    const tp_surroundings *of = scene->details->surroundings;
    return !point->inner && (point->touch.is_fenced || point->touch.is_miscounted) &&
           (of[point->shape[0]].n_neighbours || of[point->shape[1]].n_neighbours);
}

static bool join_same_solids(const tp_scene *scene, const tp_scene_point *a, const tp_scene_point *b) {
    int of[4];
    for (int i = 0; i < 4; i++) {
        of[i] = (i < 2 ? a : b)->body[i % 2];
        if (scene->model.bodies[of[i]].fixed) of[i] = -1;
    }
    return (of[0] == of[2] && of[1] == of[3]) || (of[0] == of[3] && of[1] == of[2]);
}

/* It has no points if an earlier pair has it, or without memory. */
static balance balance_of(const tp_writer *w, pair_points pair) {
    const tp_scene *scene = w->scene;
    const tp_scene_point *own = &scene->points[pair.first];
    balance b = {.has_seams = is_at_seam(scene, own)};
    for (pair_points earlier = {0, 0}; b.has_seams && next_pair(scene, &earlier) && earlier.first < pair.first;) {
        const tp_scene_point *first = &scene->points[earlier.first];
        if (is_at_seam(scene, first) && join_same_solids(scene, own, first)) return b;
    }
    for (int i = b.has_seams ? 0 : pair.first; i < (b.has_seams ? scene->n_points : pair.end); i++) {
        if (b.has_seams && !(is_at_seam(scene, &scene->points[i]) && join_same_solids(scene, own, &scene->points[i])))
            continue;
        if (!(b.points = tp_arena_grow(w->build->arena, b.points, (size_t)b.count, sizeof *b.points)))
            return (balance){0};
        b.points[b.count++] = i;
    }
    return b;
}

static tp_elastic_store store_of(const tp_writer *w, balance b) {
    tp_expr zero = tp_number_in(w->ode, 0);
    tp_elastic_store sum = {zero, zero, zero};
    for (int k = 0; k < b.count; k++) {
        const tp_scene_point *point = &w->scene->points[b.points[k]];
        const tp_contact_latch *latch = &w->latches[b.points[k]];
        tp_elastic_store own = tp_elastic_store_of(w->scene, point);
        sum.energy = tp_when_closed(point, latch, tp_add(own.energy, sum.energy), sum.energy);
        sum.power = tp_when_closed(point, latch, tp_add(own.power, sum.power), sum.power);
        sum.force = tp_when_closed(point, latch, tp_add(own.force, sum.force), sum.force);
    }
    return sum;
}

/* [W] */
static tp_expr slack_of_lines(const tp_writer *w, balance b) {
    tp_expr sum = tp_number_in(w->ode, 0);
    for (int k = 0; k < b.count; k++) {
        const tp_scene_point *point = &w->scene->points[b.points[k]];
        if (!point->touch.is_line) continue;
        tp_expr force = tp_scale(ALONG_A_LINE, tp_elastic_store_of(w->scene, point).force);
        sum =
            tp_when_closed(point, &w->latches[b.points[k]], tp_fma(force, tp_norm(point->relative_velocity), sum), sum);
    }
    return sum;
}

/* 1 while a crowd's pair, which cannot see the others' energy, has left a dent to one of them; else 0. */
static tp_expr has_given_up(const tp_writer *w, balance b) {
    tp_expr any = tp_number_in(w->ode, 0);
    for (int k = 0; b.has_seams && !w->scene->state && k < b.count; k++) {
        const tp_scene_point *point = &w->scene->points[b.points[k]];
        any = tp_when_closed(point, &w->latches[b.points[k]], tp_max(tp_number(tp_not(point->touch.exists)), any), any);
    }
    return any;
}

void tp_add_work_states(tp_writer *w) {
    w->first_work = w->ode->n_staged;
    for (pair_points pair = {0, 0}; !w->build->plan->analysis.is_static && next_pair(w->scene, &pair);) {
        balance b = balance_of(w, pair);
        if (b.count)
            tp_ode_add_state(w->ode, &(tp_state_def){.slot = tp_reserve(w->build->compiler, 1),
                                                     .initial = tp_number_in(w->ode, 0),
                                                     .rate = store_of(w, b).power,
                                                     .is_passive = true});
    }
}

/* `value` after the last step that stood. */
static tp_expr kept(tp_ode_writer *ode, tp_expr value) {
    if (value->variation != TP_PER_STEP) return value;
    tp_register held = tp_memory(ode, tp_number_in(ode, 0));
    tp_update(ode, held, ode->out->accepted.value, tp_result(ode, ode->out->observe, value).value);
    return held.value;
}

/* A mask: the row starts, or a drive or a session's caller has moved a shape in no time. */
static tp_expr is_placed_anew(const tp_writer *w, const tp_scene_point *point) {
    tp_ode_writer *ode = w->ode;
    tp_expr place = tp_number_in(ode, 0);
    for (int i = 0; i < 2 * TP_DIRECTIONS; i++) {
        const tp_scene_body *body = &w->scene->bodies[point->body[i / TP_DIRECTIONS]];
        int k = i % TP_DIRECTIONS;
        if (body->velocity[k] >= 0) continue;
        tp_expr own = k < 3 ? body->pose.shift.at[k] : body->pose.rotation.row[(k + 1) % 3].at[(k + 2) % 3];
        place = tp_fma(tp_like(own, i + 1), own, place);
    }
    tp_expr moved = tp_boolean(place->graph, w->build->plan->n_controls > 0);
    if (place->variation == TP_PER_STEP) {
        /* It stays until the switches have followed the move. */
        tp_register before = tp_memory(ode, tp_like(place, 0));
        tp_update(ode, before, tp_or(tp_settled(ode), tp_and(ode->out->accepted.value, ode->moving)),
                  tp_result(ode, ode->out->observe, place).value);
        moved = tp_or(moved, tp_ne(place, before.value));
    }
    return tp_or(tp_and(tp_not(ode->moving), moved), tp_eq(ode->out->end.value, tp_like(place, 0)));
}

static tp_expr within(tp_expr x, tp_expr limit) { return tp_min(tp_max(x, tp_neg(limit)), limit); }

static void check_balance(tp_writer *w, pair_points pair, balance b, const tp_variable *work) {
    tp_ode_writer *ode = w->ode;
    const tp_scene_point *point = &w->scene->points[pair.first];
    tp_expr h = ode->out->step.value, zero = tp_like(h, 0);
    tp_elastic_store now = store_of(w, b);
    tp_expr before = kept(ode, now.energy), peak = tp_fading_peak(ode, now.energy, 1);
    tp_expr force = tp_max(now.force, kept(ode, now.force));
    tp_expr gained = tp_sub(tp_sub(now.energy, before), tp_sub(work->now.value, work->start.value));
    tp_expr elsewhere = has_given_up(w, b), is_unknown = tp_gt(tp_max(elsewhere, kept(ode, elsewhere)), zero);
    gained = tp_select(tp_or(is_placed_anew(w, point), is_unknown), zero, within(gained, tp_add(now.energy, before)));

    tp_expr error = tp_by_method(ode, work->error.of[TP_IMPLICIT_ERROR], tp_mul(h, work->error.of[TP_ERROR_RATE]));
    tp_expr explained = tp_fma(tp_scale(TOLERANCES, ode->def.tolerance), peak, tp_scale(ESTIMATES, tp_abs(error)));
    explained = tp_fma(force, tp_allowed_at(w, point, w->indentations[point->contact]), explained);
    explained = tp_fma(h, slack_of_lines(w, b), explained);
    tp_register held = tp_memory(ode, zero);
    tp_expr drift = tp_add(held.value, gained);
    drift = tp_sub(drift, within(drift, explained));
    tp_update(ode, held, ode->out->accepted.value, tp_result(ode, ode->out->observe, drift).value);

    tp_expr allowed = tp_mul(force, tp_allowed_at(w, point, tp_scale(TOUCH_DEPTH, point->touch.size)));
    allowed = tp_fma(tp_scale(AT_A_KINK, h), tp_abs(tp_sub(now.power, kept(ode, now.power))), allowed);
    allowed = tp_fma(tp_like(h, MOST_DRIFT), peak, allowed);
    const tp_contact *contact = &w->scene->model.contacts[point->contact];
    int reason = tp_add_reason(
        w->build, TP_ROW_OUT_OF_MODEL, "contact '%s': its energy is not kept, as a dent passes %s", contact->name,
        contact->stiffness ? "over a corner or an edge; raise its 'stiffness', or use a rigid analysis"
                           : "to another curvature or over an edge; give it a 'stiffness', or use a rigid analysis");
    tp_ode_add_check(ode, (tp_check){tp_gt(tp_abs(drift), allowed), reason});
}

/* A small scene has refused such a row already, but a crowd's pair learns its poses only in its first step. */
static void check_start(tp_writer *w, const tp_scene_point *point) {
    const tp_scene *scene = w->scene;
    const tp_shape *shape[] = {&scene->model.shapes[point->shape[0]], &scene->model.shapes[point->shape[1]]};
    const tp_pose *pose[] = {&scene->bodies[point->body[0]].pose, &scene->bodies[point->body[1]].pose};
    tp_expr are_sunk = tp_turned_are_sunk(w->build->arena, shape, pose);
    if (!are_sunk || tp_is_never(are_sunk)) return;
    int reason = tp_add_reason(w->build, TP_ROW_INVALID_PARAMETERS,
                               "contact '%s': two of its shapes start deep in each other; move them apart",
                               scene->model.contacts[point->contact].name);
    tp_expr starts = tp_eq(w->ode->out->end.value, tp_number_in(w->ode, 0));
    tp_ode_add_check(w->ode, (tp_check){tp_when(starts, are_sunk, tp_boolean(starts->graph, false)), reason});
}

void tp_check_continuity(tp_writer *w) {
    int work = w->first_work;
    for (pair_points pair = {0, 0}; next_pair(w->scene, &pair);) {
        if (!w->scene->state) check_start(w, &w->scene->points[pair.first]);
        balance b = w->build->plan->analysis.is_static ? (balance){0} : balance_of(w, pair);
        if (b.count && !w->build->arena->failed) check_balance(w, pair, b, &w->ode->variables[work++]);
    }
}
