/* How far a step may go, and where the search gives up. */
#include "equilibrium/writer.h"
#include "mechanics/groups.h"
#include "mechanics/lengths.h"

/* The most that a step turns a body [rad], or takes a point beyond its gap, in sizes of its pair. */
static const double LONGEST_STEP = 0.25;
/* The same on a turned shape, where a longer step could take a ball out of its groove and over the shoulder. */
static const double LONGEST_FENCED_STEP = 1.0 / 64;
/* The most that it turns the sides of a group against each other, where they are near: less than the lean at which a
 * pair of features is listed [rad]. */
static const double LONGEST_GROUP_TURN = 0.04;
/* A body has run away after so many spans of the scene, or so many radians. One whose contacts are searched takes short
 * steps, and has only the third number of spans. */
static const double FARTHEST = 1e6, MOST_TURN = 1e3, FARTHEST_SEARCHED = 200;
/* A search that does not end is put down to a body that has gone this share of that. */
static const double WELL_ON_ITS_WAY = 0.02;

tp_expr tp_body_reason(const tp_rest_writer *w, int body, const char *what) {
    return tp_like(w->zero, tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL, "no stable rest: body '%s' %s",
                                          w->scene->model.bodies[body].name, what));
}

/* How far a step moves a point's first side against its second. */
static tp_vec motion_at(const tp_rest_writer *w, const tp_expr *step, const tp_scene_point *point) {
    tp_vec of[2];
    for (int side = 0; side < 2; side++)
        of[side] = tp_vec_add(tp_body_part(w, step, point->body[side], 0),
                              tp_cross(tp_body_part(w, step, point->body[side], 3), point->touch.arm[side]));
    return tp_map_vec(w->still, tp_vec_sub(of[0], of[1]));
}

static tp_expr smaller_length(const tp_rest_writer *w, const int body[2]) {
    const tp_scene_body *a = &w->scene->bodies[body[0]], *b = &w->scene->bodies[body[1]];
    return !tp_count_free(a) ? b->length : !tp_count_free(b) ? a->length : tp_min(a->length, b->length);
}

/* The step over what a group's slots hold for. */
static tp_expr over_room(const tp_rest_writer *w, const tp_expr *step, int index) {
    const int *body = w->scene->groups->of[index].body;
    const tp_group_slots *slots = &w->out->groups[index];
    tp_expr motion = tp_norm(tp_vec_sub(tp_body_part(w, step, body[0], 0), tp_body_part(w, step, body[1], 0)));
    for (int side = 0; side < 2; side++)
        motion = tp_fma(w->size[body[side]], tp_norm(tp_body_part(w, step, body[side], 3)), motion);
    tp_assign(w->out->newton, slots->motion, motion);
    tp_expr turn = tp_norm(tp_vec_sub(tp_body_part(w, step, body[0], 3), tp_body_part(w, step, body[1], 3)));
    tp_expr room = tp_held(w, slots->room), is_near = tp_lt(room, tp_held(w, slots->size));
    return tp_max(tp_div(motion, room), tp_select(is_near, tp_scale(1 / LONGEST_GROUP_TURN, turn), w->zero));
}

/* No shape passes through a flat or a joint's stop, however deep it goes. */
tp_expr tp_longest_share(const tp_rest_writer *w, const tp_expr *step) {
    const tp_scene *scene = w->scene;
    tp_expr most = tp_max(tp_over_first_reversal(w, step), tp_like(w->zero, 1));
    for (int b = 0; b < scene->model.n_bodies; b++)
        if (tp_turns_freely(&scene->bodies[b]))
            most = tp_max(tp_scale(1 / LONGEST_STEP, tp_norm(tp_body_part(w, step, b, 3))), most);
    for (int g = 0; g < scene->groups->count; g++) most = tp_max(over_room(w, step, g), most);
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
        const tp_touch *touch = &point->touch;
        if (point->inner || touch->is_used) continue;
        tp_vec motion = motion_at(w, step, point);
        bool is_flat = tp_has_surface(&scene->model.shapes[point->shape[0]], TP_SURFACE_HALF_SPACE) ||
                       tp_has_surface(&scene->model.shapes[point->shape[1]], TP_SURFACE_HALF_SPACE);
        tp_expr way = is_flat ? tp_neg(tp_dot(motion, touch->normal)) : tp_norm(motion);
        tp_expr room = tp_fma(tp_like(way, touch->is_fenced && !is_flat ? LONGEST_FENCED_STEP : LONGEST_STEP),
                              touch->size ? touch->size : smaller_length(w, point->body), tp_max(touch->gap, w->zero));
        most = tp_max(tp_map_get(w->still, tp_div(way, room)), most);
    }
    return tp_inverse(most);
}

static int deep_reason(const tp_rest_writer *w, int contact) {
    return tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL,
                         "no stable rest: contact '%s' is pressed deeper than its shapes can model",
                         w->scene->model.contacts[contact].name);
}

static tp_expr fault_at_points(const tp_rest_writer *w, tp_expr fault) {
    const tp_scene *scene = w->scene;
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
        tp_expr sinks = tp_map_get(w->still, tp_and(point->touch.exists, point->touch.too_deep));
        if (!tp_is_never(sinks))
            fault = tp_if_filled(point, tp_select(sinks, tp_like(fault, deep_reason(w, point->contact)), fault), fault);
    }
    return fault;
}

/* The sum over the accepted steps of what a whole step gives. */
static tp_expr total_of(const tp_rest_writer *w, tp_expr value) {
    int slot = tp_give(w, w->out->start, w->zero);
    tp_commit_where(w, w->out->accepts, slot, tp_fma(tp_held(w, w->out->along), value, tp_held(w, slot)));
    return tp_held(w, slot);
}

static tp_expr farthest_of(const tp_rest_writer *w, int body, tp_expr span) {
    const tp_groups *groups = w->scene->groups;
    double spans = FARTHEST;
    for (const tp_group *group = groups->of; group < groups->of + groups->count; group++)
        for (int side = 0; side < 2; side++) {
            if (group->body[side] != body) continue;
            int other = group->body[!side];
            span = tp_max(tp_add(tp_norm(w->scene->bodies[other].pose.start), w->size[other]), span);
            spans = FARTHEST_SEARCHED;
        }
    return tp_scale(spans, span);
}

void tp_write_faults(const tp_rest_writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr span = tp_map_get(tp_initial_state_map(scene), w->span), furthest = tp_like(span, WELL_ON_ITS_WAY);
    tp_expr wanderer = tp_like(span, tp_add_reason(w->build, TP_ROW_STEP_LIMIT,
                                                   "no rest was found: the loads keep the bodies moving, or a force "
                                                   "jumps where they would balance"));
    for (int b = 0; b < scene->model.n_bodies; b++) {
        if (!tp_count_free(&scene->bodies[b])) continue;
        tp_expr way = total_of(w, tp_fma(tp_norm(tp_body_part(w, w->step, b, 0)), tp_inverse(farthest_of(w, b, span)),
                                         tp_scale(1 / MOST_TURN, tp_norm(tp_body_part(w, w->step, b, 3)))));
        wanderer = tp_select(tp_gt(way, furthest), tp_body_reason(w, b, "runs away"), wanderer);
        furthest = tp_max(way, furthest);
    }
    w->out->wanderer = tp_give(w, w->out->newton, wanderer);
    tp_expr fault = fault_at_points(w, tp_select(tp_gt(furthest, tp_like(span, 1)), wanderer, w->zero));
    w->out->fault = tp_give(w, w->out->newton, fault);
}

static void mark_point(const tp_rest_writer *w, const tp_scene_point *point, tp_expr size, int first) {
    const tp_touch *touch = &point->touch;
    tp_expr marks[1 + TP_MARKS] = {tp_like(size, 1), [TP_MARKS] = touch->level ? touch->level : touch->gap};
    for (int k = 0; k < 3; k++) {
        marks[1 + k] = touch->arm[0].at[k];
        marks[4 + k] = tp_mul(size, touch->normal.at[k]);
    }
    for (int i = 0; i <= TP_MARKS; i++) {
        tp_assign(w->out->mark, first + i, tp_if_filled(point, tp_map_get(w->still, marks[i]), w->zero));
        tp_assign(w->out->mark, first + 1 + TP_MARKS + i, tp_held(w, first + i));
    }
}

bool tp_write_groups(const tp_rest_writer *w) {
    const tp_groups *groups = w->scene->groups;
    tp_compiler *compiler = w->build->compiler;
    tp_equilibrium *out = w->out;
    if (!groups->count) return true;
    if (!(out->groups = TP_TAKE(w->build->arena, tp_group_slots, groups->count))) return false;
    out->mark = tp_program_begin(compiler);
    out->no_memory = tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL, "there was no memory for the row's solids");
    for (int g = 0; g < groups->count; g++) {
        const tp_group *group = &groups->of[g];
        tp_expr size = smaller_length(w, group->body);
        tp_group_slots *slots = &out->groups[g];
        slots->size = tp_give(w, out->start, size);
        slots->room = tp_reserve(compiler, 1);
        slots->motion = tp_give(w, out->start, w->zero);
        slots->marks = tp_reserve(compiler, 2 * (1 + TP_MARKS) * group->n_slots);
        slots->deep_reason = deep_reason(w, group->contact);
        slots->full_reason = tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL,
                                           "contact '%s': more corners and edges touch at once than its shapes have "
                                           "room for",
                                           w->scene->model.contacts[group->contact].name);
        for (int i = 0; i < group->n_slots; i++)
            mark_point(w, &w->scene->points[group->first_point + i], size, slots->marks + 2 * (1 + TP_MARKS) * i);
    }
    return w->is_compliant || tp_write_manifolds(out);
}
