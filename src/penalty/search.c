/* What the lanes work out for the search: how far each group's sides have moved, and how far a step may take them. */
#include "penalty/search.h"

#include "penalty/writer.h"

/* Of a point that is fixed in `body`, at `arm` from its centre of mass. */
static tp_vec velocity_at(const tp_scene_body *body, tp_vec arm) {
    return tp_vec_add(body->linear, tp_cross(body->angular, arm));
}

static tp_vec vector_at(const tp_writer *w, int slot) {
    tp_vec v = tp_vec_zero(w->build->graph);
    for (int i = 0; i < w->scene->model.dimensions; i++) v.at[i] = tp_register_at(w->ode, slot + i).value;
    return v;
}

/* A turn by a small angle changes the matrix by that times the root of 2, and its first row by that in a plane. */
static tp_expr squared_turn_since(const tp_writer *w, tp_mat rotation, int slot) {
    bool spatial = w->scene->model.dimensions == 3;
    tp_expr sum = tp_number_in(w->ode, 0);
    for (int i = 0; i < (spatial ? 3 : 1); i++) {
        tp_vec change = tp_vec_sub(rotation.row[i], vector_at(w, slot + 3 * i));
        sum = tp_add(sum, tp_dot(change, change));
    }
    return tp_scale(spatial ? 0.5 : 1, sum);
}

/* Keeps `value` from the last step that stood. */
static tp_expr at_start(tp_ode_writer *ode, tp_expr value, int *slot) {
    tp_register start = tp_new_register(ode), end = tp_result(ode, ode->out->observe, value);
    tp_update(ode, start, ode->out->accepted.value, end.value);
    *slot = end.slot;
    return start.value;
}

/* Gives the step over the longest that stays within the skin. A speed is greatest at an end of a step in free flight,
 * and error control resolves any other. */
static tp_expr watch(tp_writer *w, const tp_group *group, tp_group_watch *watch) {
    tp_ode_writer *ode = w->ode;
    const tp_scene_body *a = &w->scene->bodies[group->body[0]], *b = &w->scene->bodies[group->body[1]];
    bool is_ball = group->solid[0] < 0;
    /* Each vertex of a dent has a release of its own. */
    ode->out->has_kinks |= !is_ball && !w->scene->points[group->first_point].touch.room &&
                           tp_sticks(&w->scene->model.contacts[group->contact]);
    watch->is_packed = !w->scene->model.contacts[group->contact].is_resisted;
    int list = watch->list_slot = tp_reserve(w->build->compiler, TP_LIST_SIZE);
    tp_expr skin = tp_register_at(ode, list + TP_LIST_SKIN).value, arm = tp_register_at(ode, list + TP_LIST_ARM).value;
    /* A row's first list goes by the speed of the probe, which must not be that of the lane's last row. */
    for (int i = TP_LIST_PROBE; i < TP_LIST_SIZE; i++)
        tp_assign(tp_setup_program(w->build->compiler), list + i, tp_number_in(ode, 0));

    tp_relative_pose pose = tp_relative_pose_of(group->frame);
    tp_vec probe = is_ball ? tp_vec_zero(w->build->graph) : vector_at(w, list + TP_LIST_PROBE);
    tp_vec place = tp_vec_add(tp_mat_vec(pose.rotation, probe), tp_vec_add(pose.fixed, pose.moving));
    tp_vec from_a =
        is_ball ? tp_vec_sub(group->frame[0].shift, a->pose.shift) : tp_mat_vec(group->frame[0].rotation, probe);
    tp_vec velocity = tp_vec_sub(velocity_at(a, from_a), velocity_at(b, tp_mat_vec(group->frame[1].rotation, place)));
    tp_expr moved = tp_norm(tp_vec_sub(place, vector_at(w, list + TP_LIST_PLACE))), speed = tp_norm(velocity);
    if (!is_ball) {
        moved = tp_fma(arm, tp_sqrt(squared_turn_since(w, pose.rotation, list + TP_LIST_ROTATION)), moved);
        speed = tp_fma(arm, tp_norm(tp_vec_sub(a->angular, b->angular)), speed);
    }
    tp_expr before = at_start(ode, moved, &watch->moved_slot);
    tp_expr has_slowed =
        tp_lt(tp_mul(speed, ode->out->wish.value), tp_register_at(ode, list + TP_LIST_LEAST_TRAVEL).value);
    tp_expr has_left = tp_boolean(w->build->graph, false);
    for (int i = group->first_point; i < group->first_point + group->n_slots && w->scene->points[i].touch.room; i++)
        has_left = tp_or(has_left, tp_not(tp_ge(w->scene->points[i].touch.room, tp_like(skin, 0))));
    if (!tp_is_never(has_left)) watch->left_slot = tp_result(ode, ode->out->observe, has_left).slot;
    watch->flag_slot =
        tp_result(ode, ode->out->observe, tp_or(tp_or(tp_not(tp_lt(moved, tp_scale(0.5, skin))), has_slowed), has_left))
            .slot;
    tp_expr path = tp_max(tp_mul(ode->out->step.value, tp_max(at_start(ode, speed, &watch->speed_slot), speed)),
                          tp_sub(moved, before));
    for (int i = group->first_point; i < group->first_point + group->n_slots; i++)
        tp_ode_reset(ode, w->touches[i], TP_RISES_OR_FALLS, watch->flag_slot, tp_boolean(w->build->graph, true));
    return tp_div(path, tp_sub(skin, before));
}

/* The forces near a fence depend on the list's reference, so the instant at which that changes is located. */
static void watch_turn(tp_writer *w, const tp_group *group, tp_group_watch *watch) {
    tp_ode_writer *ode = w->ode;
    if (tp_has_surface(&w->scene->model.shapes[group->shape[0]], TP_SURFACE_ELLIPSOID))
        return; /* its fences are exact */
    if (group->solid[0] < 0 || !group->n_fences || w->scene->points[group->first_point].touch.room) return;
    tp_switch *turn = tp_ode_add_mode(ode);
    if (!turn) return;
    watch->turn = turn;
    watch->reference_slot = tp_reserve(w->build->compiler, TP_REFERENCE_SIZE);
    turn->wake.outer = tp_memory(ode, tp_boolean(w->build->graph, false));
    turn->depth = tp_memory(ode, ode->def.tolerance);
    turn->drives = true;
    tp_expr squared = squared_turn_since(w, tp_relative_pose_of(group->frame).rotation, watch->reference_slot);
    tp_expr most = w->scene->model.dimensions == 2
                       ? tp_like(squared, TP_REFERENCE_TURN)
                       : tp_register_at(ode, watch->reference_slot + TP_REFERENCE_MOST_TURN).value;
    tp_expr level = tp_scale(0.5, tp_sub(most, tp_div(squared, most)));
    tp_ode_set_level(turn, tp_when_awake(&turn->wake, level, tp_like(level, 1)));
    int mark = tp_mark(ode);
    tp_ode_bound_by(ode, turn->level, tp_cubic_bow, NULL, 0);
    tp_sleep_with(ode, &turn->wake, mark);
    tp_ode_reset(ode, turn, TP_RISES, watch->flag_slot, tp_boolean(w->build->graph, true));
}

static void add_failure(tp_writer *w, const tp_search *search, int reason) {
    tp_expr failed = tp_eq(search->failure.value, tp_number_in(w->ode, reason));
    for (int i = 0; i < w->ode->n_checks; i++)
        if (w->ode->checks[i].reason == reason && w->ode->checks[i].broken == failed) return;
    tp_ode_add_check(w->ode, (tp_check){failed, reason});
}

static void add_failures(tp_writer *w, tp_search *search) {
    tp_build *build = w->build;
    search->failure = tp_memory(w->ode, tp_number_in(w->ode, 0));
    search->memory_reason = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, "there was no memory for the row's solids");
    add_failure(w, search, search->memory_reason);
    for (int g = 0; g < search->groups->count; g++) {
        const char *name = w->scene->model.contacts[search->groups->of[g].contact].name;
        tp_group_watch *watch = &search->watches[g];
        watch->full_reason =
            tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                          "contact '%s': more corners and edges touch at once than its shapes have room "
                          "for; raise its 'stiffness', or use fewer vertices",
                          name);
        watch->deep_reason = tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                                           "contact '%s': the overlap is deeper than its shapes can model", name);
        add_failure(w, search, watch->full_reason);
        add_failure(w, search, watch->deep_reason);
        if (!w->scene->points[search->groups->of[g].first_point].touch.room) continue;
        watch->lost_reason =
            tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                          "contact '%s': a dent has no one normal: it is deeper than a rounded corner, fills a hollow "
                          "that is too tight for it, or spans two corners; raise its 'stiffness'",
                          name);
        add_failure(w, search, watch->lost_reason);
    }
}

/* Whether the stages need the sides' nearest points, as a force that depends on a gap does. */
static bool rates_read_witness(tp_writer *w, const tp_groups *groups) {
    tp_ode_writer *ode = w->ode;
    tp_expr *rates = TP_TAKE(w->build->arena, tp_expr, ode->n_variables);
    for (int i = 0; rates && i < ode->n_variables; i++) rates[i] = ode->variables[i].rate;
    const bool *read = rates ? tp_slots_read(ode, rates, ode->n_variables) : NULL;
    for (const tp_group *g = groups->of; read && g < groups->of + groups->count; g++)
        if (read[g->numbers_slot + g->n_slots * g->slot_size + TP_SLOT_POINTS]) return true;
    return false;
}

tp_expr tp_watch_search(tp_writer *w, tp_expr squared_error) {
    const tp_groups *groups = w->scene->groups;
    if (!groups->count) return squared_error;
    tp_search *search = TP_TAKE(w->build->arena, tp_search, 1);
    tp_group_watch *watches = TP_TAKE(w->build->arena, tp_group_watch, groups->count);
    if (!search || !watches) return squared_error;
    *search = (tp_search){.ode = w->ode->out, .groups = groups, .watches = watches, .points = w->memories};
    add_failures(w, search);
    tp_expr pace = tp_number_in(w->ode, 0);
    for (int g = 0; g < groups->count; g++) pace = tp_max(watch(w, &groups->of[g], &watches[g]), pace);
    for (int g = 0; g < groups->count; g++) watch_turn(w, &groups->of[g], &watches[g]);
    tp_ode_client *client = &w->ode->out->client;
    *client = (tp_ode_client){&tp_search_hooks, search, .rates_need_refresh = rates_read_witness(w, groups)};
    for (int g = 0; g < groups->count && !client->rates_need_refresh; g++) {
        if (!groups->of[g].overlaps) continue;
        client->rates_need_refresh = true;
        client->refresh_rates = tp_refresh_overlaps;
    }
    return tp_max(tp_tenth_power(pace), squared_error);
}

void tp_ask_for_witnesses(tp_writer *w) {
    const tp_groups *groups = w->scene->groups;
    for (int g = 0; g < groups->count; g++)
        if (groups->of[g].needs_witness || groups->of[g].overlaps) w->ode->out->client.measure = groups->measure;
}
