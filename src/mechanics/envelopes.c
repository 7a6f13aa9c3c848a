#include "mechanics/envelopes.h"

#include "mechanics/groups.h"

/* A shape's slots. */
enum { CENTRE, RADIUS = CENTRE + 3, CORE, NORMAL, SLOTS = NORMAL + 3 };

/* The first shape of a region stands for all of them. */
static tp_shape_bound sphere_of(const tp_scene *scene, int index) {
    const tp_solids *solids = scene->groups->solids;
    const tp_shape *shapes = scene->model.shapes;
    tp_shape_bound bound = tp_bound_of_shape(&shapes[index]);
    /* A pocket's own bound holds only what a ball meets. */
    if (tp_has_surface(&shapes[index], TP_SURFACE_POCKET) && solids->shapes[index].solid >= 0)
        for (const tp_expr *p = shapes[index].numbers;
             bound.radius && p < shapes[index].numbers + shapes[index].n_numbers; p += 3)
            bound.radius = tp_max(tp_norm(tp_vec_of(p[0], p[1], tp_like(p[0], 0))), bound.radius);
    if (solids->shapes[index].n_shapes < 2) return bound;
    bound = (tp_shape_bound){tp_vec_zero(scene->build->graph), tp_shape_extent(&shapes[index])};
    const tp_scene_solid *solid = &solids->of[solids->shapes[index].solid];
    for (const int *part = solid->shapes; part < solid->shapes + solid->n_parts; part++)
        if (solids->shapes[*part].region == index) bound.radius = tp_max(tp_shape_extent(&shapes[*part]), bound.radius);
    return bound;
}

static void assign(const tp_scene *scene, tp_program *program, int slot, tp_expr value) {
    tp_assign(value->variation == TP_PER_STEP ? program : tp_setup_program(scene->build->compiler), slot, value);
}

static tp_envelope_form write_plane(const tp_scene *scene, const tp_shape *shape, tp_program *program, int slot) {
    const tp_scene_body *body = &scene->bodies[shape->body];
    tp_vec normal = tp_mat_vec(body->pose.rotation, shape->direction);
    bool turns = !tp_vec_is_zero(body->angular);
    for (int k = 0; k < 3; k++) {
        assign(scene, program, slot + NORMAL + k, normal.at[k]);
        turns |= normal.at[k]->variation == TP_PER_STEP;
    }
    return turns ? TP_BEHIND_TURNING_PLANE : TP_BEHIND_PLANE;
}

static void write_envelope(const tp_scene *scene, tp_envelopes *all, int index, tp_program *program) {
    const tp_shape *shape = &scene->model.shapes[index];
    const tp_pose *pose = &scene->bodies[shape->body].pose;
    int slot = all->first_slot + index * SLOTS;
    tp_shape_bound sphere = sphere_of(scene, index);
    tp_envelope *own = &all->forms[index];
    own->is_fixed = scene->model.bodies[shape->body].fixed;
    if (sphere.radius) {
        own->form = TP_IN_SPHERE;
        assign(scene, program, slot + RADIUS, sphere.radius);
        if (tp_has_surface(shape, TP_SURFACE_BALL)) assign(scene, program, slot + CORE, sphere.radius);
        if (scene->groups->solids->shapes[index].n_shapes > 1 || scene->groups->solids->shapes[index].is_curved ||
            shape->meridian || tp_has_surface(shape, TP_SURFACE_POCKET))
            assign(scene, program, slot + CORE, tp_neg(sphere.radius));
    } else if (tp_has_surface(shape, TP_SURFACE_HALF_SPACE)) {
        own->form = write_plane(scene, shape, program, slot);
        sphere.centre = shape->at;
    } else {
        return;
    }
    tp_vec centre = tp_vec_add(pose->shift, tp_mat_vec(pose->rotation, sphere.centre));
    for (int k = 0; k < 3; k++) assign(scene, program, slot + CENTRE + k, tp_add(pose->start.at[k], centre.at[k]));
    all->arms[index] = tp_norm(sphere.centre);
}

const tp_envelopes *tp_write_envelopes(const tp_scene *scene, const tp_kinds *kinds, tp_program *program) {
    tp_build *build = scene->build;
    int count = scene->model.n_shapes;
    tp_envelopes *all = TP_TAKE(build->arena, tp_envelopes, 1);
    if (!all) return NULL;
    *all = (tp_envelopes){count, tp_reserve(build->compiler, count * SLOTS), TP_TAKE(build->arena, tp_envelope, count),
                          TP_TAKE(build->arena, tp_expr, count)};
    if (!all->forms || !all->arms) return NULL;
    for (int i = 0; i < count; i++)
        if (tp_is_paired(kinds, i)) write_envelope(scene, all, i, program);
    return all;
}

static tp_triple triple_in(const tp_pack *slots, int64_t lane) {
    return (tp_triple){{slots[0].lane[lane], slots[1].lane[lane], slots[2].lane[lane]}};
}

void tp_read_envelopes(const tp_envelopes *envelopes, const tp_pack *frame, int64_t lane, tp_envelope *read) {
    const tp_pack *slots = frame + envelopes->first_slot;
    for (int i = 0; i < envelopes->count; i++, slots += SLOTS) {
        tp_envelope *own = &read[i];
        *own = envelopes->forms[i];
        if (own->form == TP_ANYWHERE) continue;
        own->centre = triple_in(slots + CENTRE, lane);
        if (own->form == TP_IN_SPHERE) {
            own->radius = slots[RADIUS].lane[lane];
            own->core = slots[CORE].lane[lane];
        } else {
            own->normal = triple_in(slots + NORMAL, lane);
        }
    }
}
