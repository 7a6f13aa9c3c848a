/* Overlap in the initial state. A step would turn it into speed, so slight overlap is removed first, by moving the
 * bodies, and deep overlap is refused. */
#include "rigid/overlap.h"

#include "geometry/turned/turned.h"
#include "rigid/equations/writer.h"

#define DEEP_SHARE 0.02

tp_expr tp_deep_overlap(const tp_scene *scene, const tp_scene_point *point, tp_expr gap) {
    tp_expr size = tp_min(scene->bodies[point->body[0]].length, scene->bodies[point->body[1]].length);
    if (point->touch.size) size = point->touch.size;
    return tp_and(point->touch.exists, tp_lt(gap, tp_scale(-DEEP_SHARE, size)));
}

tp_expr tp_is_pair_sunk(const tp_scene *scene, const tp_scene_point *point) {
    const tp_shape *shape[] = {&scene->model.shapes[point->shape[0]], &scene->model.shapes[point->shape[1]]};
    const tp_pose *pose[] = {&scene->bodies[point->body[0]].pose, &scene->bodies[point->body[1]].pose};
    tp_expr are_sunk = tp_turned_are_sunk(scene->build->arena, shape, pose);
    return are_sunk ? are_sunk : tp_boolean(scene->build->graph, false);
}

int tp_deep_start_reason(tp_build *build) {
    return tp_add_reason(build, TP_ROW_INVALID_PARAMETERS,
                         "two shapes start in deep overlap, over %g%% of their size; move them apart",
                         100 * DEEP_SHARE);
}

/* Whether a search finds that in a group whose shapes and places are the same in every row. */
static bool always_starts_deep(const tp_scene *scene, const tp_group *group, tp_map *initially) {
    tp_relative_pose pose = tp_relative_pose_of(group->frame);
    tp_encounter e = {0};
    for (int i = 0; i < 12; i++) {
        tp_expr number =
            i < 9 ? pose.rotation.row[i / 3].at[i % 3] : tp_add(pose.fixed.at[i % 3], pose.moving.at[i % 3]);
        if (!tp_is_constant(number = tp_map_get(initially, number))) return false;
        (i < 9 ? &e.a_to_b.row[i / 3] : &e.a_to_b.shift)->at[i % 3] = number->value;
    }
    for (int side = 0; side < 2; side++) {
        tp_expr radius = scene->model.shapes[group->shape[side]].radius;
        if (group->solid[side] >= 0)
            e.side[side] =
                (tp_side){.solid = scene->groups->solids->of[group->solid[side]].same, .region = group->shape[side]};
        if (group->solid[side] < 0 ? !tp_is_constant(radius) : !e.side[side].solid) return false;
        if (group->solid[side] < 0) e.side[side].radius = radius->value;
    }
    tp_manifold_point points[2], scratch[1];
    tp_manifold manifold = {points, .capacity = 1};
    tp_update_manifold(&manifold, &e, scratch);
    return manifold.finding == TP_SWALLOWED || (manifold.count && points->gap < -DEEP_SHARE * manifold.size);
}

static void require_shallow(const tp_scene *scene, int index, tp_expr is_deep) {
    const tp_contact *contact = &scene->model.contacts[index];
    tp_require(scene->build, is_deep, contact->origin,
               "contact '%s': its shapes start in deep overlap, over %g%% of their size; move them apart, or use "
               "the analysis 'penalty' for a preload",
               contact->name, 100 * DEEP_SHARE);
}

void tp_require_no_deep_overlap(const tp_scene *scene, tp_map *initially) {
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++)
        if (!point->touch.is_used)
            require_shallow(scene, point->contact,
                            tp_map_get(initially, tp_deep_overlap(scene, point, point->touch.gap)));
    for (const tp_group *group = scene->groups->of; group && group < scene->groups->of + scene->groups->count; group++)
        if (always_starts_deep(scene, group, initially))
            require_shallow(scene, group->contact, tp_boolean(scene->build->graph, true));
}

/* A scene that is crowded, or has slots, is searched as each row starts. */
void tp_write_overlaps(tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    tp_build *build = writer->build;
    bool is_searched = scene->tallies || scene->groups->count;
    tp_expr slight = tp_boolean(build->graph, is_searched);
    tp_map *initially = tp_initial_state_map(scene);
    tp_require_no_deep_overlap(scene, initially);
    for (int i = 0; !is_searched && i < scene->n_points; i++) {
        tp_expr overlaps = tp_lt(scene->points[i].touch.gap, tp_neg(writer->gap_tolerance));
        slight = tp_or(slight, tp_map_get(initially, overlaps));
    }
    stepper->overlaps = tp_is_never(slight) ? -1 : tp_keep(writer, NULL, slight);
    stepper->reasons.starts_tight = tp_add_reason(
        build, TP_ROW_INVALID_PARAMETERS,
        "two shapes start in overlap, and no motion separates them; use the analysis 'penalty' for a press fit");
    stepper->reasons.starts_deep = tp_deep_start_reason(build);
}
