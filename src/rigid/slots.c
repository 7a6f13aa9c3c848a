#include "rigid/slots.h"

#include "geometry/contour/contour.h"

/* A group's registers: the pose at the last search, what tp_manifold says of the motion since, and a mask. */
enum { ROTATION, PLACE = ROTATION + 9, PROBE = PLACE + 3, ARM = PROBE + 3, SKIN, CLEARANCE, IS_STALE, WATCH_SIZE };

static tp_vec vector_at(const tp_scene *scene, int slot) {
    tp_vec v = tp_vec_zero(scene->build->graph);
    for (int i = 0; i < scene->model.dimensions; i++) v.at[i] = tp_slot(scene->build->compiler, slot + i, TP_PER_STEP);
    return v;
}

/* The test of tp_update_manifold, over lanes. */
static tp_expr is_stale(const tp_scene *scene, bool is_ball, const tp_moving_frame frames[2], int first,
                        tp_expr slack) {
    tp_compiler *compiler = scene->build->compiler;
    const tp_moving_frame *a = &frames[0], *b = &frames[1];
    tp_relative_pose pose = tp_relative_pose_of((tp_pose[]){a->pose, b->pose});
    tp_vec probe = is_ball ? tp_vec_zero(scene->build->graph) : vector_at(scene, first + PROBE);
    tp_vec place = tp_vec_add(tp_mat_vec(pose.rotation, probe), tp_vec_add(pose.fixed, pose.moving));
    tp_vec step = tp_vec_sub(tp_vec_add(a->shift, tp_cross(a->turn, tp_mat_vec(a->pose.rotation, probe))),
                             tp_vec_add(b->shift, tp_cross(b->turn, tp_mat_vec(b->pose.rotation, place))));
    tp_expr motion = tp_add(tp_norm(tp_vec_sub(place, vector_at(scene, first + PLACE))), tp_norm(step));
    if (!is_ball) {
        tp_expr sum = tp_like(motion, 0);
        for (int i = 0; i < scene->model.dimensions; i++) {
            tp_vec change = tp_vec_sub(pose.rotation.row[i], vector_at(scene, first + ROTATION + 3 * i));
            sum = tp_add(sum, tp_dot(change, change));
        }
        tp_expr turn = tp_add(tp_sqrt(tp_scale(0.5, sum)), tp_norm(tp_vec_sub(a->turn, b->turn)));
        motion = tp_fma(tp_slot(compiler, first + ARM, TP_PER_STEP), turn, motion);
    }
    return tp_not(tp_and(tp_lt(motion, tp_slot(compiler, first + SKIN, TP_PER_STEP)),
                         tp_lt(tp_add(motion, slack), tp_slot(compiler, first + CLEARANCE, TP_PER_STEP))));
}

tp_slotting *tp_write_slotting(const tp_scene *scene, const tp_vec (*steps)[2], tp_expr slack) {
    tp_build *build = scene->build;
    const tp_groups *groups = scene->groups;
    tp_slotting *slotting = TP_TAKE(build->arena, tp_slotting, 1);
    if (!slotting) return NULL;
    tp_program *watch = tp_program_begin(build->compiler);
    *slotting = (tp_slotting){tp_sides_create(scene), watch, TP_TAKE(build->arena, int, groups->count),
                              .slack = tp_reserve(build->compiler, 1)};
    if (build->arena->failed) return NULL;
    tp_assign(watch, slotting->slack, slack);
    const tp_vec still[2] = {tp_vec_zero(build->graph), tp_vec_zero(build->graph)};
    for (int g = 0; g < groups->count; g++) {
        const tp_group *group = &groups->of[g];
        tp_moving_frame frames[2];
        for (int side = 0; side < 2; side++)
            if (!tp_add_side(slotting->sides, group->shape[side], steps ? steps[group->body[side]] : still,
                             &frames[side]))
                return NULL;
        int first = slotting->watch_slots[g] = tp_reserve(build->compiler, WATCH_SIZE);
        tp_assign(tp_setup_program(build->compiler), first + SKIN, tp_like(slack, 0));
        tp_expr stale = is_stale(scene, group->solid[0] < 0, frames, first, slack);
        for (int i = group->first_point; i < group->first_point + group->n_slots && scene->points[i].touch.room; i++)
            stale = tp_or(stale, tp_not(tp_ge(scene->points[i].touch.room, tp_like(slack, 0))));
        tp_assign(watch, first + IS_STALE, stale);
    }
    return slotting;
}

bool tp_reads_witness(const tp_slotting *slotting, const tp_program *program) {
    const tp_groups *groups = slotting->sides->scene->groups;
    int count = 0;
    const int *reads = program ? tp_read_slots(program, &count) : NULL;
    for (const tp_group *group = groups->of; group && group < groups->of + groups->count; group++)
        for (int i = 0; group->needs_witness && i < count; i++)
            if (reads[i] >= tp_numbers_slot(group, group->n_slots) &&
                reads[i] < tp_numbers_slot(group, group->n_slots + 1))
                return true;
    return false;
}

/* A group in one lane. */
typedef struct slotted {
    tp_manifold manifold;
    int *names;    /* of the point in each slot, or 0 */
    int next_slot; /* where to look for a vacant one */
    /* For a group with siblings: where each slot's last point was, and the last name before the last search. */
    tp_contact_site *sites;
    int last_old_name;
} slotted;

struct tp_slotter {
    const tp_slotting *slotting;
    const tp_groups *groups;
    tp_row_solids *solids;
    slotted (*of)[TP_LANES];
    tp_manifold_point *scratch;
    tp_lane_set *have_new_points; /* of each group with siblings */
};

tp_slotter *tp_slotter_create(const tp_slotting *slotting, tp_arena *arena) {
    tp_slotter *made = TP_TAKE(arena, tp_slotter, 1);
    if (!made) return NULL;
    const tp_groups *groups = slotting->sides->scene->groups;
    *made = (tp_slotter){slotting, groups, tp_row_solids_create(slotting->sides, arena),
                         .of = tp_arena_take(arena, (size_t)groups->count, sizeof *made->of),
                         .have_new_points = TP_TAKE(arena, tp_lane_set, groups->count)};
    int most = 0;
    for (int i = 0; made->of && i < groups->count * TP_LANES; i++) {
        int capacity = groups->of[i / TP_LANES].n_slots;
        made->of[i / TP_LANES][i % TP_LANES] =
            (slotted){{TP_TAKE(arena, tp_manifold_point, capacity + 1), .capacity = capacity},
                      .names = TP_TAKE(arena, int, capacity)};
        if (groups->of[i / TP_LANES].next_sibling != i / TP_LANES)
            made->of[i / TP_LANES][i % TP_LANES].sites = TP_TAKE(arena, tp_contact_site, capacity);
        if (capacity > most) most = capacity;
    }
    made->scratch = TP_TAKE(arena, tp_manifold_point, most);
    return arena->failed ? NULL : made;
}

void tp_slotter_destroy(tp_slotter *slotter) {
    if (slotter) tp_row_solids_destroy(slotter->solids);
}

tp_lane_set tp_slotter_start(tp_slotter *slotter, const tp_pack *frame, tp_lane_set lanes) {
    for (int g = 0; g < slotter->groups->count; g++)
        TP_EACH_LANE (lane, lanes) {
            slotted *own = &slotter->of[g][lane];
            own->manifold = (tp_manifold){own->manifold.at, .capacity = own->manifold.capacity};
            own->next_slot = 0;
            for (int i = 0; i < own->manifold.capacity; i++) own->names[i] = 0;
        }
    return tp_make_row_solids(slotter->solids, frame, lanes);
}

/* From `start` on, and round. */
static int find_name(const slotted *own, int name, int start) {
    for (int slot = start; slot < own->manifold.capacity; slot++)
        if (own->names[slot] == name) return slot;
    for (int slot = 0; slot < start; slot++)
        if (own->names[slot] == name) return slot;
    return -1;
}

/* A slot that is vacated keeps its numbers, and is the last to be taken again: the signals of the step that has just
 * been taken may still read them. */
static void store_points(const tp_slotter *slotter, const tp_group *group, slotted *own, tp_pack *frame, int lane) {
    const tp_manifold *m = &own->manifold;
    for (int slot = 0; slot < m->capacity; slot++) {
        bool stays = false;
        for (int i = 0; i < m->count; i++) stays |= m->at[i].name == own->names[slot];
        if (stays || !own->names[slot]) continue;
        own->names[slot] = 0;
        tp_vacate_slot(group, slot, frame, lane);
    }
    for (const tp_manifold_point *point = m->at; point < m->at + m->count; point++) {
        int slot = find_name(own, point->name, 0);
        bool is_written = slot >= 0 && point->is_unchanged;
        if (slot < 0) {
            slot = find_name(own, 0, own->next_slot);
            own->names[slot] = point->name;
            own->next_slot = slot + 1;
            const tp_block *block =
                slotter->slotting->blocks ? &slotter->slotting->blocks[group->first_point + slot] : NULL;
            for (int k = 0; block && k < block->rows; k++) frame[block->impulse + k].lane[lane] = 0;
        }
        if (!is_written) tp_fill_slot(group, slot, point, frame, lane);
        if (own->sites) own->sites[slot] = tp_site_of_point(m, point);
    }
    frame[group->deepest_slot].lane[lane] = m->size;
}

/* The block of the loaded point, in another region of the same solids, whose contact a new one takes over; or NULL. */
static const tp_block *find_donor(const tp_slotter *slotter, int g, const tp_contact_site *heir, const tp_pack *frame,
                                  int lane) {
    const tp_group *groups = slotter->groups->of;
    const tp_block *donor = NULL;
    double nearest = INFINITY;
    for (int other = groups[g].next_sibling; other != g; other = groups[other].next_sibling)
        for (int slot = 0; slot < groups[other].n_slots; slot++) {
            const tp_block *block = &slotter->slotting->blocks[groups[other].first_point + slot];
            if (!(frame[block->impulse].lane[lane] > 0)) continue;
            double distance = tp_distance_to_donor(heir, &slotter->of[other][lane].sites[slot]);
            if (!(distance < nearest)) continue;
            nearest = distance;
            donor = block;
        }
    return donor;
}

static void hand_impulses_over(const tp_slotter *slotter, int g, tp_pack *frame, int lane) {
    const tp_group *group = &slotter->groups->of[g];
    const slotted *own = &slotter->of[g][lane];
    for (int slot = 0; slot < group->n_slots; slot++) {
        if (own->names[slot] <= own->last_old_name) continue;
        const tp_block *heir = &slotter->slotting->blocks[group->first_point + slot];
        const tp_block *donor = find_donor(slotter, g, &own->sites[slot], frame, lane);
        for (int k = 0; donor && k < heir->rows && k < donor->rows; k++)
            frame[heir->impulse + k].lane[lane] = frame[donor->impulse + k].lane[lane];
    }
}

static void store_watch(const tp_manifold *m, tp_pack *registers, int lane) {
    const tp_motion *pose = &m->searched.a_to_b;
    const tp_triple triples[] = {pose->row[0], pose->row[1], pose->row[2], tp_moved(pose, m->probe), m->probe};
    for (int i = 0; i < ARM; i++) registers[i].lane[lane] = triples[i / 3].at[i % 3];
    registers[ARM].lane[lane] = m->arm;
    registers[SKIN].lane[lane] = m->skin;
    registers[CLEARANCE].lane[lane] = m->clearance;
}

static double far_slack(const tp_encounter *e) {
    double radius = tp_bounds_of_region(e->side[1].solid, e->side[1].region).radius;
    if (e->side[0].solid) radius = fmin(tp_bounds_of_region(e->side[0].solid, e->side[0].region).radius, radius);
    if (radius == INFINITY && tp_are_curved(e->side)) radius = 2 * tp_contour_of(e->side[1].solid)->size;
    return tp_nearest_points(e->side, &e->a_to_b).distance + radius;
}

tp_findings tp_fill_slots(tp_slotter *slotter, tp_pack *frame, tp_lane_set lanes) {
    const tp_slotting *slotting = slotter->slotting;
    tp_findings findings = {0};
    bool is_measured = false;
    tp_run(slotting->watch, frame);
    for (int g = 0; g < slotter->groups->count; g++) {
        const tp_group *group = &slotter->groups->of[g];
        tp_pack *watch = frame + slotting->watch_slots[g];
        slotter->have_new_points[g] = 0;
        TP_EACH_LANE (lane, lanes & tp_nonzero_lanes(&watch[IS_STALE])) {
            if (!is_measured) tp_run(slotting->sides->measure, frame);
            is_measured = true;
            slotted *own = &slotter->of[g][lane];
            tp_encounter e = tp_encounter_of(slotter->solids, frame, (int)lane, group->shape);
            e.slack = slotting->looks_far ? far_slack(&e) : frame[slotting->slack].lane[lane];
            own->last_old_name = own->manifold.last_name;
            if (tp_update_manifold(&own->manifold, &e, slotter->scratch)) {
                store_points(slotter, group, own, frame, (int)lane);
                store_watch(&own->manifold, watch, (int)lane);
            }
            findings.of[own->manifold.finding] |= (tp_lane_set)1 << lane;
            if (own->sites && own->manifold.last_name > own->last_old_name)
                slotter->have_new_points[g] |= (tp_lane_set)1 << lane;
        }
    }
    for (int g = 0; is_measured && slotting->blocks && g < slotter->groups->count; g++)
        TP_EACH_LANE (lane, slotter->have_new_points[g]) hand_impulses_over(slotter, g, frame, (int)lane);
    return findings;
}

void tp_fill_witnesses(const tp_slotter *slotter, tp_pack *frame, tp_lane_set lanes) {
    if (lanes) tp_run(slotter->slotting->sides->measure, frame);
    for (int g = 0; g < slotter->groups->count; g++) {
        const tp_group *group = &slotter->groups->of[g];
        TP_EACH_LANE (lane, group->needs_witness ? lanes : 0) {
            tp_encounter e = tp_encounter_of(slotter->solids, frame, (int)lane, group->shape);
            tp_fill_witness(group, &e, &slotter->of[g][lane].manifold, frame, (int)lane);
        }
    }
}
