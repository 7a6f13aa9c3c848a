#include "mechanics/groups.h"

#include "geometry/contour/numbers.h"
#include "geometry/lying.h"
#include "geometry/saddle.h"
#include "geometry/search/lying_edges.h"
#include "geometry/shapes/box.h"
#include "geometry/shapes/outline.h"
#include "geometry/turned/turned.h"
#include "geometry/valley.h"
#include "mechanics/overlaps.h"

/* A lone polygon or box of up to so many vertices has a point at each against a half-space, and needs no search. */
enum { MOST_PINNED_VERTICES = 8 };
/* The most vertices of one polygon that lean little enough to be listed against a face: 0.4 rad of a 256-gon. */
enum { MOST_LISTED_VERTICES = 18 };
/* A box may touch a socket with all its corners. */
enum { OF_A_SNUG_BOX = 8 };

tp_groups *tp_groups_create(const tp_scene *scene) {
    tp_groups *groups = TP_TAKE(scene->build->arena, tp_groups, 1);
    if (!groups) return NULL;
    *groups = (tp_groups){.dimensions = scene->model.dimensions, .solids = tp_find_solids(scene)};
    groups->of = TP_TAKE(scene->build->arena, tp_group, 0); /* to which, unlike NULL, its count may be added */
    groups->are_rigid = scene->build->plan->analysis.type != TP_ANALYSIS_PENALTY;
    return groups->solids && groups->of ? groups : NULL;
}

static bool is_faceted(const tp_scene *scene, int shape) {
    return tp_has_surface(&scene->model.shapes[shape], TP_SURFACE_FACETED);
}

static bool is_half_space(const tp_scene *scene, int shape) {
    return tp_has_surface(&scene->model.shapes[shape], TP_SURFACE_HALF_SPACE);
}

static bool is_socket(const tp_scene *scene, int shape) { return scene->model.shapes[shape].type == &tp_socket_type; }

static bool is_ellipsoid(const tp_scene *scene, int shape) {
    return tp_has_surface(&scene->model.shapes[shape], TP_SURFACE_ELLIPSOID);
}

static bool are_rounded(const tp_scene *scene, const int shape[2]) {
    return scene->model.shapes[shape[0]].rounding || scene->model.shapes[shape[1]].rounding;
}

/* Whether Hertz's K of a group depends on how its edges lie. */
static bool may_lie(const tp_scene *scene, const int shape[2]) {
    const tp_shape *shapes = scene->model.shapes;
    return (is_faceted(scene, shape[0]) || is_socket(scene, shape[0])) && are_rounded(scene, shape) &&
           shapes[shape[0]].compliance && shapes[shape[1]].compliance;
}

bool tp_is_pinned(const tp_groups *groups, int shape) {
    const tp_membership *own = &groups->solids->shapes[shape];
    return groups->solids->of[own->solid].n_parts == 1 && own->n_vertices <= MOST_PINNED_VERTICES;
}

/* A ring or a pocket has a curved solid for all but balls. */
static bool meet_by_contours(const tp_solids *solids, const int shape[2]) {
    const tp_membership *a = &solids->shapes[shape[0]], *b = &solids->shapes[shape[1]];
    return a->is_curved || b->is_curved ||
           (a->solid >= 0 && b->solid >= 0 && (solids->of[a->solid].is_curved || solids->of[b->solid].is_curved));
}

bool tp_find_forms(const tp_groups *groups, const int shape[2], unsigned forms[2]) {
    const tp_membership *members = groups->solids->shapes;
    bool are_curved = meet_by_contours(groups->solids, shape);
    for (int side = 0; side < 2; side++) forms[side] = are_curved ? members[shape[side]].forms : 0;
    return are_curved;
}

/* Of sides that meet by their contours, else 0. */
static int most_meetings(const tp_groups *groups, const int shape[2]) {
    const tp_membership *a = &groups->solids->shapes[shape[0]], *b = &groups->solids->shapes[shape[1]];
    if (!meet_by_contours(groups->solids, shape)) return 0;
    return tp_most_meetings(&a->lobes, &b->lobes, a->solid < 0);
}

static bool meet_once(const tp_scene *scene, const int shape[2]) {
    const tp_solids *solids = scene->groups->solids;
    const tp_membership *a = &solids->shapes[shape[0]], *b = &solids->shapes[shape[1]];
    if (!most_meetings(scene->groups, shape)) return false;
    return (a->solid < 0 || solids->of[a->solid].n_parts == 1) && solids->of[b->solid].n_parts == 1 &&
           tp_lobes_meet_once(&a->lobes, &b->lobes, a->solid < 0);
}

bool tp_is_searched(const tp_scene *scene, const tp_groups *groups, int contact, const tp_pair *pair) {
    const tp_shape *a = &scene->model.shapes[pair->shape[0]], *b = &scene->model.shapes[pair->shape[1]];
    if (a->meridian || b->meridian || tp_meet_by_zones(a, b)) return false;
    if (!groups->are_rigid && (tp_is_chain(a) || tp_is_chain(b))) return false; /* rigid points are quicker in slots */
    if (tp_find_forms(groups, pair->shape, (unsigned[2]){0})) return true;
    for (int side = 0; side < 2; side++) {
        if (!is_faceted(scene, pair->shape[side])) continue;
        const tp_shape *own = &scene->model.shapes[pair->shape[side]];
        if (own->rounding && own->type == &tp_convex_type) return true; /* its core has vertices of its own */
        if (own->rounding && !groups->are_rigid && !scene->model.contacts[contact].stiffness)
            return true; /* overlaps.h */
        return !is_half_space(scene, pair->shape[1 - side]) || !tp_is_pinned(groups, pair->shape[side]);
    }
    return false;
}

/* In space, the points that sides may have beyond those of boxes: a face that lies flat has one at each corner, and a
 * fine mesh has several vertices near. */
static int beyond_boxes(const tp_scene *scene, const int shape[2]) {
    enum { OF_A_BOX = 4, VERTICES_A_POINT = 8, MOST_NEAR = 2 };
    int count = 0;
    for (int side = 0; side < 2 && scene->model.dimensions == 3; side++) {
        const tp_membership *region = &scene->groups->solids->shapes[shape[side]];
        if (!is_faceted(scene, shape[side])) continue;
        int near = region->n_vertices / region->n_shapes / VERTICES_A_POINT - 1;
        count += region->most_corners - OF_A_BOX + (near < 0 ? 0 : near < MOST_NEAR ? near : MOST_NEAR);
    }
    return count;
}

/* Enough for the pairs that can act at once. Where two boxes are flush, four pairs share each corner of their faces,
 * and up to four pairs of edges cross in between. The rest only spare searches. */
static int slots_for(const tp_scene *scene, const tp_groups *groups, const int shape[2]) {
    if (most_meetings(groups, shape)) return meet_once(scene, shape) ? 1 : most_meetings(groups, shape) + 2;
    bool spatial = groups->dimensions == 3;
    int parts = 0, on_round_ones = 0;
    for (int side = 0; side < 2; side++) {
        const tp_membership *region = &groups->solids->shapes[shape[side]];
        if (!is_faceted(scene, shape[side])) continue;
        parts += region->n_shapes;
        int listed = region->n_vertices / region->n_shapes * MOST_LISTED_VERTICES / 256;
        on_round_ones += spatial ? 0 : listed;
    }
    int more = beyond_boxes(scene, shape);
    if (is_socket(scene, shape[0])) return OF_A_SNUG_BOX * parts + 2 * more;
    if (!is_faceted(scene, shape[0]))
        return (spatial ? 4 : 3) + (parts < 4 ? 2 * (parts - 1) : 6) + (more ? 6 : 0) +
               (is_ellipsoid(scene, shape[0]) ? 4 : 0);
    if (is_half_space(scene, shape[1])) return (spatial ? 4 : 2) * (parts + 1) + on_round_ones + 2 * more;
    return (spatial ? 22 + 8 * (parts - 2) : 6 + 2 * (parts - 2)) + on_round_ones + 3 * more +
           (are_rounded(scene, shape) ? 8 : 0);
}

/* Two convex parts touch at up to 2 points in a plane and 8 in space; a polygon's next vertices may follow within a
 * step. Of many parts, few meet that fully at once. */
int tp_manifold_capacity(const tp_scene *scene, const int shape[2]) {
    enum { MOST_ON_A_BALL = 16, BLUNT_VERTICES = 16 };
    if (most_meetings(scene->groups, shape)) return most_meetings(scene->groups, shape);
    const tp_membership *a = &scene->groups->solids->shapes[shape[0]], *b = &scene->groups->solids->shapes[shape[1]];
    if (is_socket(scene, shape[0])) return OF_A_SNUG_BOX * b->n_shapes + beyond_boxes(scene, shape);
    if (is_ellipsoid(scene, shape[0])) return 1 + (b->n_shapes < MOST_ON_A_BALL ? b->n_shapes : MOST_ON_A_BALL);
    if (!is_faceted(scene, shape[0])) return b->n_shapes < MOST_ON_A_BALL ? b->n_shapes : MOST_ON_A_BALL;
    int pairs = a->n_shapes * b->n_shapes, parts = a->n_shapes + b->n_shapes - 1;
    if (scene->model.dimensions == 3)
        return beyond_boxes(scene, shape) + (is_half_space(scene, shape[1]) ? 4 * pairs
                                             : pairs < 4                    ? 8 * pairs
                                                                            : 4 * pairs + 12);
    return 2 * parts +
           (a->n_vertices > BLUNT_VERTICES * a->n_shapes || b->n_vertices > BLUNT_VERTICES * b->n_shapes ? 2 : 0);
}

bool tp_leads_group(const tp_groups *groups, const tp_pair *pair) {
    const tp_membership *members = groups->solids->shapes;
    return members[pair->shape[0]].region == pair->shape[0] && members[pair->shape[1]].region == pair->shape[1];
}

static bool is_still(const tp_pose *pose) {
    for (int i = 0; i < 12; i++)
        if ((i < 9 ? pose->rotation.row[i / 3] : pose->shift).at[i % 3]->variation == TP_PER_STEP) return false;
    return true;
}

/* A ball or an ellipsoid goes first; and a half-space, or else what stands still, or else what is sharp, last. */
bool tp_should_swap(const tp_scene *scene, const tp_pair *pair) {
    int rank[2];
    for (int side = 0; side < 2; side++) {
        int shape = pair->shape[side];
        rank[side] = is_half_space(scene, shape) ? 3
                     : scene->groups->solids->shapes[shape].solid >= 0 && !is_ellipsoid(scene, shape)
                         ? 1 + is_still(&scene->bodies[scene->model.shapes[shape].body].pose)
                         : 0;
    }
    const tp_shape *shapes = scene->model.shapes;
    return rank[0] > rank[1] || (rank[0] == rank[1] && shapes[pair->shape[1]].rounding &&
                                 is_faceted(scene, pair->shape[0]) && !shapes[pair->shape[0]].rounding);
}

static bool place_side(const tp_scene *scene, tp_groups *groups, tp_group *group, tp_slot_def *def, int side) {
    const tp_shape *shape = &scene->model.shapes[group->shape[side]];
    group->body[side] = shape->body;
    group->solid[side] = groups->solids->shapes[group->shape[side]].solid;
    tp_scene_solid *solid = group->solid[side] < 0 ? NULL : &groups->solids->of[group->solid[side]];
    tp_place_side(def, side, shape, &scene->bodies[shape->body].pose, solid ? &solid->frame : NULL);
    group->frame[side] = def->frame[side];
    if (solid) return tp_prepare_solid(scene, groups->solids, solid);
    group->radius_slot = tp_reserve(scene->build->compiler, 1);
    tp_assign(groups->measure, group->radius_slot, def->radius);
    return true;
}

static void write_pose(const tp_scene *scene, tp_groups *groups, tp_group *group) {
    tp_compiler *compiler = scene->build->compiler;
    tp_relative_pose pose = tp_relative_pose_of(group->frame);
    group->pose_slot = tp_reserve(compiler, 12);
    for (int i = 0; i < 12; i++)
        tp_assign(groups->measure, group->pose_slot + i,
                  i < 9 ? pose.rotation.row[i / 3].at[i % 3] : tp_add(pose.fixed.at[i % 3], pose.moving.at[i % 3]));
}

/* A rigid step computes with every slot, so each starts a row with sound numbers. */
static void empty_slot(tp_build *build, int first, int count) {
    double numbers[TP_RIGID_TRACK_SIZE] = {0};
    tp_write_slot(NULL, 0, numbers);
    for (int i = 0; i < count; i++)
        tp_assign(tp_setup_program(build->compiler), first + i, tp_constant(build->graph, numbers[i]));
}

static void shorten_rate(const tp_scene *scene, const tp_group *group, const tp_slot_def *def, tp_vec normal) {
    const tp_vec spin[2] = {scene->bodies[group->body[0]].angular, scene->bodies[group->body[1]].angular};
    tp_vec rate = tp_rate_of_slot_normal(def, spin);
    for (int i = 0; i < 3 && rate.at[i]; i++) tp_map_set(scene->coasting, normal.at[i], rate.at[i]);
}

/* Each part is convex. */
static bool may_have(const tp_groups *groups, const tp_group *group, bool (*has)(const tp_solid *)) {
    for (int side = 0; side < 2; side++) {
        const tp_scene_solid *solid = group->solid[side] < 0 ? NULL : &groups->solids->of[group->solid[side]];
        if (solid && solid->n_parts > 1 && !solid->is_convex && (!solid->same || has(solid->same))) return true;
    }
    return false;
}

static bool may_be_blunt(const tp_scene *scene, const tp_groups *groups, const tp_group *group) {
    for (int side = 0; side < 2; side++) {
        if (!is_faceted(scene, group->shape[side]) || scene->model.shapes[group->shape[side]].type == &tp_box_type)
            continue;
        const tp_solid *same = groups->solids->of[group->solid[side]].same;
        if (!same || tp_has_blunt_borders(same)) return true;
    }
    return false;
}

static tp_expr roundness_of(const tp_scene *scene, const tp_group *group, const tp_slot_def *def) {
    tp_expr is_round = tp_boolean(scene->build->graph, is_ellipsoid(scene, group->shape[0]));
    const tp_expr radii[] = {def->radius, def->shape[0]->rounding, def->shape[1]->rounding};
    for (int i = 0; i < TP_COUNT(radii); i++)
        if (radii[i]) is_round = tp_or(is_round, tp_gt(radii[i], tp_like(radii[i], 0)));
    return is_round;
}

/* What a group's slots must be ready for in `penalty`. A valley has a saddle between each two dents. */
static void survey_surfaces(const tp_scene *scene, const tp_groups *groups, tp_group *group, tp_slot_def *def) {
    /* A blunt vertex may have six faces and their ridges. Fewer than the third meet at any corner of boxes. */
    enum { MOST_SADDLES = 16, AT_BLUNT_VERTEX = 13, AMONG_BOXES = 11 };
    group->is_round = roundness_of(scene, group, def);
    if (!group->n_fences) return;
    bool is_sphere = def->radius && !tp_shape_is_point(def->shape[0]), may_be_round = !tp_is_never(group->is_round);
    def->has_valleys = !is_sphere && !tp_is_always(group->is_round) && may_have(groups, group, tp_has_valleys);
    def->has_saddles = group->has_saddles = may_be_round && may_have(groups, group, tp_has_saddles);
    /* A sharp corner meets both ends of a side in a plane only if that is no longer than its ramps. */
    bool is_blunt = (may_be_round || groups->dimensions == 3) && may_be_blunt(scene, groups, group);
    def->has_wedges = def->has_valleys || def->has_saddles || is_blunt || may_have(groups, group, tp_has_seams);
    if (is_blunt && groups->dimensions == 3 && group->n_slots < AT_BLUNT_VERTEX) group->n_slots = AT_BLUNT_VERTEX;
    int count = groups->dimensions, most = AMONG_BOXES;
    for (int side = 0; side < 2; side++) {
        if (!is_faceted(scene, group->shape[side])) continue;
        count += (groups->dimensions - 1) * groups->solids->shapes[group->shape[side]].n_shapes;
        if (def->shape[side]->type != &tp_box_type) most = group->n_slots + MOST_SADDLES;
    }
    if (group->has_saddles && group->n_slots < most)
        group->n_slots = group->n_slots + count < most ? group->n_slots + count : most;
}

tp_touch *tp_add_group(const tp_scene *scene, tp_groups *groups, int contact, const tp_pair *pair, int first_point,
                       int *count) {
    tp_build *build = scene->build;
    *count = 0;
    if (!tp_leads_group(groups, pair)) return TP_TAKE(build->arena, tp_touch, 0);
    tp_group *all = tp_arena_grow(build->arena, groups->of, (size_t)groups->count, sizeof *all);
    if (!all) return NULL;
    groups->of = all;
    if (!groups->measure) groups->measure = tp_program_begin(build->compiler);
    tp_group *group = &all[groups->count++];
    bool swap = tp_should_swap(scene, pair);
    *group = (tp_group){.contact = contact,
                        .shape = {pair->shape[swap], pair->shape[!swap]},
                        .is_swapped = swap,
                        .first_point = first_point};
    group->n_slots =
        groups->are_rigid ? tp_manifold_capacity(scene, group->shape) : slots_for(scene, groups, group->shape);
    unsigned forms[2];
    bool are_curved = tp_find_forms(groups, group->shape, forms);
    group->n_fences =
        are_curved || groups->are_rigid || is_half_space(scene, group->shape[1]) || is_socket(scene, group->shape[0])
            ? 0
            : tp_fences_in(groups->dimensions);
    group->deepest_slot = tp_reserve(build->compiler, 1);

    if (groups->are_rigid)
        tp_assign(tp_setup_program(build->compiler), group->deepest_slot, tp_constant(build->graph, 1));

    tp_expr numbers[TP_LARGEST_SLOT + TP_LYING_SIZE + TP_OVERLAP_SIZE];
    tp_slot_def def = {.dimensions = groups->dimensions,
                       .n_fences = group->n_fences,
                       .numbers = numbers,
                       .forms = {forms[0], forms[1]},
                       .meets_once = meet_once(scene, group->shape),
                       .is_stepped = build->plan->analysis.type == TP_ANALYSIS_TIMESTEP,
                       .arena = build->arena,
                       .exponent = scene->model.contacts[contact].exponent,
                       .deepest = tp_slot(build->compiler, group->deepest_slot, TP_PER_STEP)};
    if (!place_side(scene, groups, group, &def, 0) || !place_side(scene, groups, group, &def, 1)) return NULL;
    if (!groups->are_rigid) write_pose(scene, groups, group);
    group->exponent_slot = are_curved && !groups->are_rigid ? tp_reserve(build->compiler, 1) : -1;
    if (group->exponent_slot >= 0) tp_assign(groups->measure, group->exponent_slot, def.exponent);
    if (!groups->are_rigid) survey_surfaces(scene, groups, group, &def);
    tp_overlap_mate mate = tp_overlap_mate_of(scene, groups, group);
    if (mate && !(group->overlaps = TP_TAKE(build->arena, tp_overlap_slot, group->n_slots))) return NULL;
    bool lies = !groups->are_rigid && tp_may_lack_overlap(mate) && may_lie(scene, group->shape);
    int of_law = (lies ? TP_LYING_SIZE : 0) + (mate ? TP_OVERLAP_SIZE : 0);
    int size = group->slot_size = !are_curved         ? tp_slot_size(group->n_fences) + of_law
                                  : groups->are_rigid ? TP_RIGID_TRACK_SIZE
                                                      : TP_TRACK_SIZE;
    group->numbers_slot = tp_reserve(build->compiler, (group->n_slots + 1) * size);
    tp_touch *touches = TP_TAKE(build->arena, tp_touch, group->n_slots + 1);
    if (!touches) return NULL;
    for (int k = 0; k <= group->n_slots; k++) {
        int first = group->numbers_slot + k * size;
        for (int i = 0; i < size; i++) numbers[i] = tp_slot(build->compiler, first + i, TP_PER_STEP);
        if (group->has_saddles)
            numbers[TP_SLOT_WEIGHT] = tp_select(tp_saddle_counts(scene, group, numbers[TP_SLOT_SADDLE]),
                                                numbers[TP_SLOT_WEIGHT], tp_constant(build->graph, 0));
        tp_assign(tp_setup_program(build->compiler), first + TP_SLOT_IS_USED, tp_boolean(build->graph, false));
        if (groups->are_rigid) empty_slot(build, first, are_curved ? size : TP_RIGID_SLOT_SIZE);
        touches[k] = (k == group->n_slots ? tp_witness_touch
                      : groups->are_rigid ? tp_rigid_slot_touch
                                          : tp_slot_touch)(&def);
        if (lies && k < group->n_slots) tp_give_slot_edges(&def, &touches[k]);
        if (group->overlaps && k < group->n_slots) tp_read_overlap(mate, &def, group, k, &touches[k]);
        if (!groups->are_rigid && k < group->n_slots) shorten_rate(scene, group, &def, touches[k].normal);
        if (swap) touches[k] = tp_with_sides_swapped(touches[k]);
    }
    *count = group->n_slots;
    return build->arena->failed ? NULL : touches;
}

static bool are_siblings(const tp_solids *solids, const tp_group *a, const tp_group *b) {
    return a->is_swapped == b->is_swapped && tp_are_kin(solids, a->shape[0], b->shape[0]) &&
           tp_are_kin(solids, a->shape[1], b->shape[1]);
}

void tp_link_siblings(tp_groups *groups) {
    for (int i = 0; i < groups->count; i++) {
        tp_group *group = &groups->of[i];
        int before = i - 1;
        while (before >= 0 && !are_siblings(groups->solids, &groups->of[before], group)) before--;
        group->next_sibling = before < 0 ? i : groups->of[before].next_sibling;
        if (before >= 0) groups->of[before].next_sibling = i;
    }
}
