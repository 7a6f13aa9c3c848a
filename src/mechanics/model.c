/* Copies the plan's model into the engine's graph. */
#include "mechanics/details.h"

#include <string.h>

static void copy(tp_map *map, tp_expr *values, int count) {
    for (int i = 0; i < count; i++) values[i] = tp_map_get(map, values[i]);
}

static void copy_each(tp_map *map, tp_expr *const *values) {
    for (; *values; values++) copy(map, *values, 1);
}

static void copy_each_vec(tp_map *map, tp_vec *const *vectors) {
    for (; *vectors; vectors++) copy(map, (*vectors)->at, 3);
}

#define COPY(map, ...) copy_each(map, (tp_expr *[]){__VA_ARGS__, NULL})
#define COPY_VECS(map, ...) copy_each_vec(map, (tp_vec *[]){__VA_ARGS__, NULL})

static void *duplicate(tp_arena *arena, const void *items, int count, size_t size) {
    void *room = tp_arena_take(arena, (size_t)count, size);
    if (room && count) memcpy(room, items, (size_t)count * size);
    return room;
}

static void copy_friction(tp_map *map, tp_friction *f) {
    COPY(map, &f->coulomb, &f->breakaway, &f->breakaway_velocity, &f->viscous);
}

static void copy_body(tp_map *map, tp_body *b) {
    COPY(map, &b->mass, &b->angle);
    COPY_VECS(map, &b->inertia.row[0], &b->inertia.row[1], &b->inertia.row[2], &b->position, &b->velocity, &b->spin,
              &b->prescribed_axis);
    copy(map, b->orientation, 4);
    b->prescribed_position = (tp_vec){0};
    b->prescribed_angle = NULL;
}

static void copy_shape(tp_map *map, tp_arena *arena, tp_shape *s) {
    int count;
    tp_expr **numbers = tp_shape_numbers(arena, s, &count);
    for (int i = 0; i < count; i++) copy(map, numbers[i], 1);
}

static void copy_contact(tp_map *map, tp_contact *c) {
    COPY(map, &c->restitution, &c->damping, &c->stiffness, &c->exponent, &c->slip_velocity, &c->min_impact_velocity,
         &c->lever);
    copy_friction(map, &c->friction);
}

static void copy_joint(tp_map *map, tp_joint *j) {
    COPY(map, &j->ratio, &j->lever, &j->min, &j->max, &j->pressing);
    COPY_VECS(map, &j->at[0], &j->at[1], &j->axis[0], &j->axis[1]);
}

/* The shapes, and beyond their count a point of no material, which stands for those of the inner contacts. */
static tp_shape *duplicate_shapes(tp_build *build, const tp_model *model) {
    tp_shape *shapes = TP_TAKE(build->arena, tp_shape, model->n_shapes + 1);
    if (!shapes) return NULL;
    for (int i = 0; i < model->n_shapes; i++) shapes[i] = model->shapes[i];
    tp_vec origin = tp_vec_zero(build->graph);
    shapes[model->n_shapes] = (tp_shape){.name = "", .type = &tp_point_type, .at = origin, .radius = origin.at[0]};
    return shapes;
}

static void copy_force(tp_map *map, tp_force *f) {
    COPY(map, &f->stiffness, &f->damping, &f->slack);
    COPY_VECS(map, &f->at[0], &f->at[1], &f->bushing.stiffness, &f->bushing.damping, &f->bushing.rotational_stiffness,
              &f->bushing.rotational_damping);
    copy_friction(map, &f->friction);
    f->value = (tp_vec){0};
}

bool tp_copy_model(tp_build *build, tp_model *model) {
    tp_map *map = build->per_row;
    tp_arena *arena = build->arena;
    *model = build->plan->model;
    model->n_bodies += model->n_inner_bodies;
    model->n_contacts += model->n_inner_contacts;
    tp_body *bodies = duplicate(arena, model->bodies, model->n_bodies, sizeof *bodies);
    tp_shape *shapes = duplicate_shapes(build, model);
    tp_contact *contacts = duplicate(arena, model->contacts, model->n_contacts, sizeof *contacts);
    tp_joint *joints = duplicate(arena, model->joints, model->n_joints, sizeof *joints);
    tp_force *forces = duplicate(arena, model->forces, model->n_forces, sizeof *forces);
    if (!bodies || !shapes || !contacts || !joints || !forces) return false;

    COPY_VECS(map, &model->gravity);
    for (int i = 0; i < model->n_bodies; i++) copy_body(map, &bodies[i]);
    for (int i = 0; i < model->n_shapes; i++) copy_shape(map, arena, &shapes[i]);
    for (int i = 0; i < model->n_contacts; i++) copy_contact(map, &contacts[i]);
    for (int i = 0; i < model->n_joints; i++) copy_joint(map, &joints[i]);
    for (int i = 0; i < model->n_forces; i++) copy_force(map, &forces[i]);
    model->bodies = bodies;
    model->shapes = shapes;
    model->contacts = contacts;
    model->joints = joints;
    model->forces = forces;
    return !arena->failed;
}
