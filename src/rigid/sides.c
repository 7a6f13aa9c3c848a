#include "rigid/sides.h"

#include <string.h>

/* A side's slots, in threes; the radius follows them. */
enum { START, SHIFT, ROTATION, STEP_SHIFT = ROTATION + 3, STEP_TURN, TRIPLES, RADIUS = 3 * TRIPLES };

tp_sides *tp_sides_create(const tp_scene *scene) {
    tp_build *build = scene->build;
    tp_sides *sides = TP_TAKE(build->arena, tp_sides, 1);
    if (!sides) return NULL;
    *sides = (tp_sides){scene, tp_program_begin(build->compiler), TP_TAKE(build->arena, int, scene->model.n_shapes),
                        tp_reserve(build->compiler, 1)};
    tp_assign(tp_setup_program(build->compiler), sides->tolerance,
              tp_map_get(build->per_row, build->plan->analysis.gap_tolerance));
    return sides->first_slot ? sides : NULL;
}

bool tp_add_side(tp_sides *sides, int index, const tp_vec step[2], tp_moving_frame *frame) {
    const tp_scene *scene = sides->scene;
    const tp_shape *shape = &scene->model.shapes[index];
    tp_solids *solids = scene->groups->solids;
    int member = solids->shapes[index].solid;
    tp_slot_def def = {0};
    tp_place_side(&def, 0, shape, &scene->bodies[shape->body].pose, member < 0 ? NULL : &solids->of[member].frame);
    *frame = (tp_moving_frame){def.frame[0], step[0], step[1]};
    if (member < 0) {
        frame->shift = tp_vec_add(step[0], tp_cross(step[1], def.to_frame[0]));
        frame->turn = tp_vec_zero(scene->build->graph);
    }
    if (sides->first_slot[index]) return true;

    const tp_vec *rows = frame->pose.rotation.row;
    const tp_vec numbers[TRIPLES] = {frame->pose.start, frame->pose.shift, rows[0],    rows[1],
                                     rows[2],           frame->shift,      frame->turn};
    tp_program *setup = tp_setup_program(scene->build->compiler);
    int first = sides->first_slot[index] = tp_reserve(scene->build->compiler, RADIUS + 1);
    for (int i = 0; i < 3 * TRIPLES; i++) {
        tp_expr number = numbers[i / 3].at[i % 3];
        tp_assign(number->variation == TP_PER_STEP ? sides->measure : setup, first + i, number);
    }
    if (member < 0) tp_assign(setup, first + RADIUS, def.radius);
    return member < 0 || tp_prepare_solid(scene, solids, &solids->of[member]);
}

struct tp_row_solids {
    const tp_sides *sides;
    const tp_solid *(*of)[TP_LANES]; /* by solid */
    tp_arena arenas[TP_LANES];
};

tp_row_solids *tp_row_solids_create(const tp_sides *sides, tp_arena *arena) {
    tp_row_solids *made = TP_TAKE(arena, tp_row_solids, 1);
    if (!made) return NULL;
    made->sides = sides;
    made->of = tp_arena_take(arena, (size_t)sides->scene->groups->solids->count, sizeof *made->of);
    return made->of ? made : NULL;
}

void tp_row_solids_destroy(tp_row_solids *solids) {
    for (int lane = 0; solids && lane < TP_LANES; lane++) tp_arena_free(&solids->arenas[lane]);
}

tp_lane_set tp_make_row_solids(tp_row_solids *own, const tp_pack *frame, tp_lane_set lanes) {
    const tp_groups *groups = own->sides->scene->groups;
    tp_lane_set lacking = 0;
    TP_EACH_LANE (lane, lanes) {
        tp_arena *arena = &own->arenas[lane];
        tp_arena_free(arena);
        *arena = (tp_arena){0};
        for (int s = 0; s < groups->solids->count; s++) {
            const tp_scene_solid *solid = &groups->solids->of[s];
            if (!solid->parts) continue;
            own->of[s][lane] =
                solid->same ? solid->same : tp_solid_of_row(solid, groups->dimensions, frame, lane, arena);
            lacking |= (tp_lane_set)!own->of[s][lane] << lane;
        }
    }
    return lacking;
}

static tp_triple triple_in(const tp_pack *slots, int triple, int lane) {
    slots += 3 * (ptrdiff_t)triple;
    return (tp_triple){{slots[0].lane[lane], slots[1].lane[lane], slots[2].lane[lane]}};
}

void tp_read_side(const tp_row_solids *own, const tp_pack *frame, int lane, int shape, tp_moving_side *side) {
    const tp_sides *sides = own->sides;
    const tp_pack *slots = frame + sides->first_slot[shape];
    int solid = sides->scene->groups->solids->shapes[shape].solid;
    side->side = solid < 0 ? (tp_side){.radius = slots[RADIUS].lane[lane]}
                           : (tp_side){.solid = own->of[solid][lane], .region = shape};
    side->start = triple_in(slots, START, lane);
    side->pose.shift = triple_in(slots, SHIFT, lane);
    for (int i = 0; i < 3; i++) side->pose.row[i] = triple_in(slots, ROTATION + i, lane);
    side->shift = triple_in(slots, STEP_SHIFT, lane);
    side->turn = triple_in(slots, STEP_TURN, lane);
    side->tolerance = frame[sides->tolerance].lane[lane];
}

tp_encounter tp_encounter_between(const tp_moving_side *a, const tp_moving_side *b) {
    const tp_triple *rows = b->pose.row;
    tp_triple apart = tp_plus(tp_minus(a->start, b->start), 1, tp_minus(a->pose.shift, b->pose.shift));
    tp_encounter e;
    e.side[0] = a->side;
    e.side[1] = b->side;
    for (int i = 0; i < 3; i++)
        e.a_to_b.row[i] = tp_unturned(&a->pose, (tp_triple){{rows[0].at[i], rows[1].at[i], rows[2].at[i]}});
    e.a_to_b.shift = tp_unturned(&b->pose, apart);
    e.shift = tp_unturned(&b->pose, tp_plus(tp_minus(a->shift, b->shift), 1, tp_across(apart, a->turn)));
    e.turn = tp_unturned(&b->pose, tp_minus(a->turn, b->turn));
    e.slack = 0;
    e.tolerance = a->tolerance;
    return e;
}

tp_encounter tp_encounter_of(const tp_row_solids *own, const tp_pack *frame, int lane, const int shape[2]) {
    tp_moving_side sides[2];
    for (int side = 0; side < 2; side++) tp_read_side(own, frame, lane, shape[side], &sides[side]);
    return tp_encounter_between(&sides[0], &sides[1]);
}

void tp_store_numbers(const double *numbers, int count, tp_pack *registers, int lane) {
    for (int i = 0; i < count; i++) memcpy(&registers[i].bits[lane], &numbers[i], sizeof *numbers);
}

void tp_fill_slot(const tp_group *group, int slot, const tp_manifold_point *point, tp_pack *frame, int lane) {
    double numbers[TP_MOST_MANIFOLD_NUMBERS];
    tp_store_numbers(numbers, tp_write_manifold_point(point, numbers), frame + tp_numbers_slot(group, slot), lane);
}

void tp_vacate_slot(const tp_group *group, int slot, tp_pack *frame, int lane) {
    frame[tp_numbers_slot(group, slot) + TP_SLOT_IS_USED].bits[lane] = 0;
}

void tp_fill_witness(const tp_group *group, const tp_encounter *e, const tp_manifold *known, tp_pack *frame, int lane) {
    tp_witness witness = tp_signed_distance(e, known);
    double numbers[TP_RIGID_SLOT_SIZE];
    tp_store_numbers(numbers, tp_write_witness(&witness, &e->a_to_b, numbers),
                     frame + tp_numbers_slot(group, group->n_slots), lane);
}
