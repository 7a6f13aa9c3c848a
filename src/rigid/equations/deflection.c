/* A step's length is chosen from the velocities that it starts with. A blow or a great force may change them so much
 * that a body leaves that path by a good part of its size. Its length is then chosen again, from those that it ends
 * with. */
#include "geometry/shapes/outline.h"
#include "geometry/turned/meridian.h"
#include "rigid/equations/stages.h"

/* About a shape's least width [m]; NULL for a point. */
static tp_expr width_of(const tp_shape *shape, int dimensions) {
    if (tp_shape_is_point(shape)) return NULL;
    if (shape->meridian) return shape->own[TP_TURNED_WIDTH];
    if (shape->recipe) return shape->own[TP_OUTLINE_WIDTH];
    if (tp_has_surface(shape, TP_SURFACE_BALL) || !shape->type->mass) return shape->radius;
    tp_expr reach = tp_bound_of_shape(shape).radius, across = tp_add(reach, reach);
    return tp_div(shape->type->mass(shape).volume, dimensions == 2 ? across : tp_square(across));
}

static tp_expr lesser(tp_expr a, tp_expr b) { return a && b ? tp_min(a, b) : a ? a : b; }

/* Of each body, the least width of its shapes that meet anything but a flat; NULL if none do. A point has that of the
 * narrowest shape in the scene. */
static const tp_expr *least_widths(const tp_scene *scene) {
    const tp_model *model = &scene->model;
    bool *meets = TP_TAKE(scene->build->arena, bool, model->n_shapes);
    tp_expr *widths = TP_TAKE(scene->build->arena, tp_expr, model->n_bodies), least = NULL;
    if (scene->build->arena->failed) return NULL;
    for (int c = 0; c < model->n_contacts; c++)
        for (int i = 0; i < model->contacts[c].n_pairs; i++) {
            const int *pair = model->contacts[c].pairs[i].shape;
            if (!tp_is_flat(&model->shapes[pair[0]]) && !tp_is_flat(&model->shapes[pair[1]]))
                meets[pair[0]] = meets[pair[1]] = true;
        }
    for (int s = 0; s < model->n_shapes; s++) {
        tp_expr own = meets[s] ? width_of(&model->shapes[s], model->dimensions) : NULL;
        widths[model->shapes[s].body] = lesser(widths[model->shapes[s].body], own);
        least = lesser(least, own);
    }
    for (int s = 0; s < model->n_shapes; s++)
        if (meets[s] && tp_shape_is_point(&model->shapes[s])) widths[model->shapes[s].body] = least;
    return widths;
}

bool tp_write_deflection(tp_step_writer *writer, const tp_expr *ending) {
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    const tp_expr *widths = least_widths(scene);
    tp_expr *change = TP_TAKE(writer->build->arena, tp_expr, scene->n_velocities);
    if (!widths || !change) return false;
    for (int j = 0; j < scene->n_velocities; j++) change[j] = tp_sub(ending[j], scene->state[scene->n_positions + j]);
    tp_expr deflected = tp_boolean(writer->build->graph, false);
    for (int body = 0; body < scene->model.n_bodies; body++) {
        tp_expr speed = tp_speed_of(tp_body_twist(scene, body, change), scene->bodies[body].length);
        if (widths[body] && !tp_is_value(speed, 0))
            deflected = tp_or(deflected, tp_gt(tp_mul(writer->h, speed),
                                               tp_scale(tp_refined(writer, TP_CURVED_TRAVEL, 1), widths[body])));
    }
    if (tp_is_never(deflected)) return true;
    tp_program *program = tp_program_begin(writer->build->compiler);
    stepper->deflected = tp_keep(writer, program, deflected);
    stepper->measure_deflection = program;
    tp_list_slots(writer, &stepper->free_velocities, scene->state_slot + scene->n_positions, scene->n_velocities);
    return true;
}
