#include "mechanics/overlaps.h"

#include "geometry/ellipticity.h"
#include "geometry/lying.h"
#include "geometry/overlap/overlap.h"
#include "geometry/slot_parts.h"
#include "mechanics/elasticity.h"

#include <math.h>

/* More than a region has parts, or planes. */
static const int64_t PER_PART = (int64_t)1 << 32;
/* An overlap that is below this share of the radii has the stiffness of a ball, where rounding would give it any. */
static const double LEAST_DEPTH = 1e-10;
/* Two dents may be one if their forces have this cosine. */
static const double ONE_WAY = 0.95;

/* The same number, whose derivative is 0: a double that is so large is whole. Registers have no derivatives, and what
 * is worked out to match them must have none either. */
static tp_expr held(tp_expr x) { return tp_scale(0x1p-400, tp_floor(tp_scale(0x1p400, x))); }
static tp_vec held_vec(tp_vec v) { return tp_vec_of(held(v.at[0]), held(v.at[1]), held(v.at[2])); }

typedef enum parting { SEPARATE, UNKNOWN, JOINED } parting;

static parting parting_of(const tp_scene *scene, const tp_groups *groups, const tp_group *group, int side) {
    const tp_scene_solid *solid = group->solid[side] < 0 ? NULL : &groups->solids->of[group->solid[side]];
    if (!solid || solid->n_parts == 1 || solid->is_convex ||
        tp_has_surface(&scene->model.shapes[group->shape[side]], TP_SURFACE_HALF_SPACE))
        return SEPARATE;
    return !solid->same ? UNKNOWN : tp_has_separate_parts(solid->same) ? SEPARATE : JOINED;
}

/* The shares at a seam between two regions are those of two groups. */
static bool has_no_open_seams(const tp_groups *groups, const tp_group *group) {
    const tp_scene_solid *solid = &groups->solids->of[group->solid[1]];
    return solid->same && !tp_is_flush_with_others(solid->same, group->shape[1]);
}

tp_overlap_mate tp_overlap_mate_of(const tp_scene *scene, const tp_groups *groups, const tp_group *group) {
    const tp_shape *a = &scene->model.shapes[group->shape[0]], *b = &scene->model.shapes[group->shape[1]];
    bool is_elastic =
        !groups->are_rigid && !scene->model.contacts[group->contact].stiffness && a->compliance && b->compliance;
    if (!is_elastic || !(a->rounding || b->rounding) || tp_shape_is_point(a) || a->type == &tp_socket_type ||
        group->n_slots > TP_MOST_OVERLAP_SLOTS)
        return TP_NO_MATE;
    parting first = parting_of(scene, groups, group, 0), second = parting_of(scene, groups, group, 1);
    if (first == JOINED) return TP_NO_MATE;
    if (second == SEPARATE) return first == SEPARATE ? TP_SEPARATE_PARTS : TP_PARTS_IF_SEPARATE;
    if (!tp_has_surface(a, TP_SURFACE_FACETED)) return TP_FLUSH_PARTS;
    if (b->rounding) return second == UNKNOWN ? TP_PARTS_IF_SEPARATE : TP_NO_MATE;
    return first == SEPARATE && has_no_open_seams(groups, group) ? TP_PLANES_OF_FACES : TP_NO_MATE;
}

static tp_expr keeps_own_law(const tp_overlap_slot *slot) {
    tp_expr parts = slot->registers[TP_OVERLAP_PARTS];
    return slot->mate == TP_SEPARATE_PARTS ? tp_boolean(parts->graph, false) : tp_eq(parts, tp_like(parts, 0));
}

void tp_read_overlap(tp_overlap_mate mate, const tp_slot_def *def, tp_group *group, int slot, tp_touch *touch) {
    tp_slot_parts s = tp_begin_slot(def);
    tp_expr *registers = TP_TAKE(def->arena, tp_expr, TP_OVERLAP_SIZE);
    if (!registers) return;
    for (int i = 0; i < TP_OVERLAP_SIZE; i++) registers[i] = def->numbers[group->slot_size - TP_OVERLAP_SIZE + i];
    tp_pose_gradient load = tp_gradient_in_world(&s, tp_slot_vector(&s, registers + TP_OVERLAP_FORCE),
                                                 tp_slot_vector(&s, registers + TP_OVERLAP_MOMENT));
    bool swap = group->is_swapped;
    group->overlaps[slot] = (tp_overlap_slot){
        registers,
        mate,
        held(touch->share),
        {swap ? tp_vec_neg(load.by_shift) : load.by_shift, {load.by_turn[swap], load.by_turn[!swap]}}};
    if (mate == TP_FLUSH_PARTS) return;
    tp_expr keeps = keeps_own_law(&group->overlaps[slot]);
    touch->share = tp_select(keeps, touch->share, held(touch->share));
    if (touch->share_by_sinking) touch->share_by_sinking = tp_select(keeps, touch->share_by_sinking, s.zero);
    tp_vec *gradients[] = {&touch->share_by_shift, &touch->share_by_turn[0], &touch->share_by_turn[1]};
    for (int i = 0; i < TP_COUNT(gradients); i++)
        *gradients[i] = tp_vec_select(keeps, *gradients[i], tp_vec_zero(s.zero->graph));
}

static tp_vec rest_of(tp_expr scale, tp_vec whole, tp_expr force, tp_vec unit) {
    return held_vec(tp_vec_scale(scale, tp_vec_fma(tp_neg(force), unit, whole)));
}

/* 0, with the rate of a load's work. */
static tp_expr work_of(const tp_scene *scene, const tp_scene_point *point, const tp_pair_load *load) {
    tp_expr work = tp_constant(scene->build->graph, 0);
    for (int side = 0; side < 2; side++) {
        const tp_pose *pose = &scene->bodies[point->body[side]].pose;
        work = (side ? tp_sub : tp_add)(work, tp_dot(load->force, tp_vec_sub(pose->shift, held_vec(pose->shift))));
        for (int k = 0; k < 3; k++) {
            tp_vec axis = tp_transpose(pose->rotation).row[k];
            tp_vec turn = tp_cross(held_vec(axis), tp_vec_sub(axis, held_vec(axis)));
            work = tp_fma(tp_like(work, 0.5), tp_dot(load->torque[side], turn), work);
        }
    }
    return work;
}

static tp_expr depth_of(const tp_scene_point *point) {
    return tp_max(tp_like(point->touch.gap, 0), tp_neg(point->touch.gap));
}
static tp_expr power_of(const tp_scene_point *point) {
    return tp_depth_power(depth_of(point), tp_like(point->touch.gap, 1.5));
}

/* The sum of share times depth^1.5, over the closed points that are on the same parts as one. */
static tp_expr weight_of_parts(const tp_scene *scene, const tp_group *group, int slot,
                               const tp_contact_latch *latches) {
    if (group->overlaps->mate == TP_FLUSH_PARTS) return power_of(&scene->points[group->first_point + slot]);
    const tp_membership *regions = scene->groups->solids->shapes;
    bool is_one = group->overlaps->mate == TP_SEPARATE_PARTS && regions[group->shape[0]].n_shapes <= 1 &&
                  regions[group->shape[1]].n_shapes <= 1;
    tp_expr zero = tp_constant(scene->build->graph, 0), sum = zero;
    for (int i = 0; i < group->n_slots; i++) {
        const tp_scene_point *point = &scene->points[group->first_point + i];
        const tp_overlap_slot *own = &group->overlaps[i];
        tp_expr weight = tp_mul(own->share, power_of(point));
        weight = tp_when_near(
            point, tp_when(latches ? latches[group->first_point + i].closed : point->touch.exists, weight, zero), zero);
        if (!is_one)
            weight =
                tp_select(tp_eq(own->registers[TP_OVERLAP_PARTS], group->overlaps[slot].registers[TP_OVERLAP_PARTS]),
                          weight, zero);
        sum = tp_add(sum, weight);
    }
    return sum;
}

static const tp_group *group_of(const tp_scene *scene, ptrdiff_t point) {
    for (int i = 0; scene->groups && i < scene->groups->count; i++) {
        const tp_group *group = &scene->groups->of[i];
        if (point >= group->first_point && point < group->first_point + group->n_slots) return group;
    }
    return NULL;
}

/* Where `mask` holds, as at a saddle, it is the law of the point's own curvatures and edges. */
static void fall_back(const tp_scene_point *point, tp_expr mask, tp_overlap_part *part) {
    const tp_touch *touch = &point->touch;
    tp_pose_gradient by = touch->hardening;
    tp_elastic_law law = {touch->hertz, .energy_stiffness = touch->hertz.stiffness};
    if (touch->lying->rise) law = tp_law_with_edges(touch, depth_of(point), &by);
    const tp_hertz *hertz = &law.hertz;
    tp_expr force = tp_mul(hertz->stiffness, power_of(point));
    tp_expr energy = tp_scale(0.4, tp_mul(tp_mul(law.energy_stiffness, power_of(point)), depth_of(point)));
    part->stiffness = tp_when(mask, hertz->stiffness, part->stiffness);
    part->energy = tp_when(mask, energy, part->energy);
    part->pressure_factor = tp_when(mask, hertz->pressure_factor, part->pressure_factor);
    part->is_too_large = tp_when(mask, tp_gt(force, hertz->most_force), part->is_too_large);
    tp_vec *loads[] = {&part->rest.force, &part->rest.torque[0], &part->rest.torque[1]};
    for (int i = 0; i < TP_COUNT(loads); i++) {
        tp_vec gradient = !by.by_shift.at[0] ? tp_vec_zero(mask->graph) : i ? by.by_turn[i - 1] : by.by_shift;
        *loads[i] = tp_vec_when(mask, tp_vec_scale(tp_neg(energy), gradient), *loads[i]);
    }
}

bool tp_part_of_overlap(const tp_scene *scene, const tp_scene_point *point, const tp_contact_latch *latches,
                        tp_overlap_part *part) {
    const tp_group *group = group_of(scene, point - scene->points);
    if (!group || !group->overlaps) return false;
    int slot = (int)(point - scene->points) - group->first_point;
    const tp_overlap_slot *own = &group->overlaps[slot];
    const tp_shape *a = &scene->model.shapes[group->shape[0]], *b = &scene->model.shapes[group->shape[1]];
    const tp_expr *law = own->registers;
    tp_expr modulus = tp_inverse(tp_add(a->compliance, b->compliance)), force = law[TP_OVERLAP_NORMAL_FORCE];
    tp_expr radius = tp_offset(a->rounding && b->rounding ? tp_add(a->rounding, b->rounding)
                               : a->rounding              ? a->rounding
                                                          : b->rounding,
                               TP_TINY);
    tp_expr least = tp_depth_power(tp_scale(LEAST_DEPTH, radius), tp_like(radius, 1.5));
    tp_expr per_weight = tp_div(modulus, tp_add(weight_of_parts(scene, group, slot, latches), least));
    tp_expr stiffness = held(tp_mul(per_weight, tp_fma(tp_sqrt(radius), least, force)));
    tp_expr depth = depth_of(point), power = power_of(point), deeper = tp_sub(depth, held(depth));
    tp_expr scale = tp_mul(per_weight, power), pressing = tp_mul(stiffness, power);
    tp_constraint normal = tp_point_constraint(point, point->touch.normal);
    *part = (tp_overlap_part){tp_fma(tp_mul(stiffness, law[TP_OVERLAP_HARDENING]), deeper, stiffness),
                              tp_fma(pressing, deeper, held(tp_mul(scale, law[TP_OVERLAP_ENERGY]))),
                              held(tp_mul(tp_mul(modulus, law[TP_OVERLAP_PRESSURE]),
                                          tp_pow(tp_offset(pressing, TP_TINY), tp_like(depth, -1.0 / 3)))),
                              tp_gt(law[TP_OVERLAP_PATCH], tp_like(depth, TP_LARGEST_PATCH)),
                              {rest_of(scale, own->load.force, force, normal.linear[0]),
                               {rest_of(scale, own->load.torque[0], force, normal.angular[0]),
                                rest_of(scale, own->load.torque[1], force, normal.angular[1])}}};
    part->energy = tp_sub(part->energy, work_of(scene, point, &part->rest));
    fall_back(point, keeps_own_law(own), part);
    return true;
}

static tp_pack *registers_of(const tp_group *group, int slot, tp_pack *frame) {
    return frame + group->numbers_slot + (slot + 1) * group->slot_size - TP_OVERLAP_SIZE;
}

static int64_t parts_of(const tp_lane_group *g, const tp_feature feature[2]) {
    tp_overlap_mate mate = g->group->overlaps->mate;
    if (mate == TP_FLUSH_PARTS) return (int64_t)tp_parts_flush_with(&g->side[1], &feature[1]);
    if (mate == TP_PARTS_IF_SEPARATE && !tp_meet_part_by_part(g->side)) return 0;
    int64_t second = mate == TP_PLANES_OF_FACES ? tp_plane_of_feature(&g->side[1], &feature[1])
                                                : 1 + tp_part_of_feature(&g->side[1], &feature[1]);
    return second ? tp_part_of_feature(&g->side[0], &feature[0]) * PER_PART + second : 0;
}

void tp_store_parts(const tp_lane_group *g, int slot, tp_pack *frame, int64_t lane) {
    registers_of(g->group, slot, frame)[TP_OVERLAP_PARTS].lane[lane] =
        (double)parts_of(g, g->list->slots[slot].pair.feature);
}

/* A probe's list may have changed since its step, so all is read from the frame. */
static tp_overlap_law law_of(const tp_lane_group *g, int slot, int64_t parts, const tp_pack *frame, int64_t lane) {
    const tp_group *group = g->group;
    if (!parts) return (tp_overlap_law){0};
    if (group->overlaps->mate == TP_FLUSH_PARTS) return tp_law_on_fullest(g->side, (uint64_t)parts, &g->a_to_b);
    const int part[2] = {(int)(parts / PER_PART), (int)(parts % PER_PART) - 1};
    if (group->overlaps->mate != TP_PLANES_OF_FACES) return tp_law_of_overlap(g->side, part, &g->a_to_b);
    const tp_pack *numbers = frame + group->numbers_slot + slot * group->slot_size;
    tp_triple normal, point;
    for (int k = 0; k < 3; k++) {
        normal.at[k] = numbers[TP_SLOT_DIRECTIONS + 3 + k].lane[lane];
        point.at[k] = numbers[TP_SLOT_POINTS + 3 + k].lane[lane];
    }
    return tp_law_on_plane(g->side, part[0], normal, point, &g->a_to_b);
}

static void store_law(const tp_overlap_law *law, tp_pack *registers, int64_t lane) {
    registers[TP_OVERLAP_ENERGY].lane[lane] = law->energy;
    registers[TP_OVERLAP_NORMAL_FORCE].lane[lane] = law->normal_force;
    registers[TP_OVERLAP_HARDENING].lane[lane] = law->hardening;
    registers[TP_OVERLAP_PRESSURE].lane[lane] = law->pressure;
    registers[TP_OVERLAP_PATCH].lane[lane] = law->size;
    for (int k = 0; k < 3; k++) {
        registers[TP_OVERLAP_FORCE + k].lane[lane] = law->force.at[k];
        registers[TP_OVERLAP_MOMENT + k].lane[lane] = law->moment.at[k];
    }
}

static double parts_in(const tp_group *group, int slot, tp_pack *frame, int64_t lane) {
    return registers_of(group, slot, frame)[TP_OVERLAP_PARTS].lane[lane];
}

static bool share_a_crease(const tp_lane_group *g, int64_t first, int64_t second, double depth) {
    if (g->group->overlaps->mate == TP_FLUSH_PARTS) {
        for (uint64_t a = (uint64_t)first; a; a &= a - 1)
            for (uint64_t b = (uint64_t)second & ~(a & -a); b; b &= b - 1)
                if (tp_is_crease_in_dent(&g->side[1], __builtin_ctzll(a), __builtin_ctzll(b), depth)) return true;
        return false;
    }
    const int64_t part[2][2] = {{first / PER_PART, second / PER_PART}, {first % PER_PART - 1, second % PER_PART - 1}};
    for (int side = 0; side < 2; side++)
        if (part[side][0] != part[side][1] &&
            ((side && g->group->overlaps->mate == TP_PLANES_OF_FACES) ||
             !tp_is_crease_in_dent(&g->side[side], (int)part[side][0], (int)part[side][1], depth)))
            return false;
    return true;
}

/* Whether a slot's dent runs into that of an earlier slot's parts, so that what they have in common would count twice.
 */
static bool joins_earlier(const tp_lane_group *g, int slot, const tp_overlap_law *law, const tp_lane_set *wanted,
                          tp_pack *frame, int64_t lane) {
    for (int i = 0; i < slot && law->normal_force > 0; i++) {
        if (!(wanted[i] >> lane & 1)) continue;
        const tp_pack *other = registers_of(g->group, i, frame);
        tp_triple force;
        for (int k = 0; k < 3; k++) force.at[k] = other[TP_OVERLAP_FORCE + k].lane[lane];
        if (!(tp_inner(force, law->force) > ONE_WAY * tp_length(force) * tp_length(law->force))) continue;
        double depth =
            2.5 * fmin(law->energy / law->normal_force, other[TP_OVERLAP_ENERGY].lane[lane] / tp_length(force));
        if (share_a_crease(g, (int64_t)parts_in(g->group, i, frame, lane),
                           (int64_t)parts_in(g->group, slot, frame, lane), depth))
            return true;
    }
    return false;
}

void tp_store_overlaps(const tp_lane_group *g, const tp_lane_set *wanted, tp_pack *frame, int64_t lane) {
    const tp_group *group = g->group;
    for (int slot = 0; slot < group->n_slots; slot++) {
        if (!(wanted[slot] >> lane & 1)) continue;
        double parts = parts_in(group, slot, frame, lane);
        int first = 0;
        while (first < slot && !(wanted[first] >> lane & 1 && parts_in(group, first, frame, lane) == parts)) first++;
        if (first < slot) continue;
        tp_overlap_law law = law_of(g, slot, (int64_t)parts, frame, lane);
        if (joins_earlier(g, slot, &law, wanted, frame, lane)) law.size = INFINITY;
        for (int i = slot; i < group->n_slots; i++)
            if (wanted[i] >> lane & 1 && parts_in(group, i, frame, lane) == parts)
                store_law(&law, registers_of(group, i, frame), lane);
    }
}
