/* Writes a crowd: the slots that its shapes and contacts give, and the programs of each kind of pair. Those come from
 * the code that writes a small scene's points, applied to a scene of one pair whose numbers are slots. */
#include "rigid/equations/writer.h"

#include <math.h>

/* The pool's blocks: some for each shape and some for any scene, in no more than a share of the frame. */
enum { ROOM_A_SHAPE = 64, LEAST_ROOM = 8192, MOST_POOL_SLOTS = 1 << 21 };
enum { MOST_FIELDS_BUT_SHAPE = 120 };

/* All that a pair's points depend on. A giver uses the members that are its own, and leaves the others NULL. */
typedef struct traits {
    tp_shape shape;
    tp_scene_body body;
    tp_vec origin; /* of the fixed bodies' solid, if the shape is part of it */
    tp_mass_root root;
    tp_twist twists[TP_CONTACT_TWISTS];
    tp_expr leeway;
    tp_contact contact;
    tp_expr h, aim, step, projecting, gap_tolerance;
} traits;

typedef struct fields {
    tp_expr **at;
    int count;
} fields;

/* Givers that can share programs. A field of the pattern is the constant that all of them have, or else varies. */
typedef struct sort {
    int key;
    traits pattern;
    fields fields;
    int n_varying;
} sort;

typedef struct sorter {
    tp_step_writer *writer;
    tp_program *place;
    tp_expr varies; /* stands for any value in a pattern */
    sort **sorts;
    int n_sorts;
    /* The givers are the shapes, then the contacts, then the row. */
    int n_givers;
    fields *fields;
    int *sort_of;
    const int **numbers;
} sorter;

static void add(fields *list, tp_expr *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i]) list->at[list->count++] = &values[i];
}

/* Those that are not NULL. The list is empty without memory. */
static fields fields_of(tp_arena *arena, traits *t) {
    int of_shape;
    tp_expr **shape = tp_shape_numbers(arena, &t->shape, &of_shape);
    fields list = {TP_TAKE(arena, tp_expr *, MOST_FIELDS_BUT_SHAPE + of_shape), 0};
    if (!shape || !list.at) return (fields){0};
    for (int i = 0; i < of_shape; i++) add(&list, shape[i], 1);
    tp_vec *vectors[] = {&t->body.pose.start, &t->body.pose.shift, &t->body.linear,
                         &t->body.angular,    &t->root.linear,     &t->origin};
    tp_expr *numbers[] = {&t->body.length,
                          &t->root.mobility,
                          &t->leeway,
                          &t->contact.friction.coulomb,
                          &t->contact.restitution,
                          &t->h,
                          &t->aim,
                          &t->step,
                          &t->projecting,
                          &t->gap_tolerance};
    for (int i = 0; i < TP_COUNT(vectors); i++) add(&list, vectors[i]->at, 3);
    for (int i = 0; i < TP_COUNT(numbers); i++) add(&list, numbers[i], 1);
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) {
        add(&list, t->twists[i].linear.at, 3);
        add(&list, t->twists[i].angular.at, 3);
    }
    for (int i = 0; i < 3; i++) {
        add(&list, t->body.pose.rotation.row[i].at, 3);
        add(&list, t->root.angular.row[i].at, 3);
    }
    return list;
}

/* Makes `to` a copy with vertices of its own, and gives its fields. */
static fields copy_traits(tp_arena *arena, traits *to, const traits *from) {
    *to = *from;
    return fields_of(arena, to);
}

/* Givers with equal keys and equally many fields have the same ones. */
static bool add_giver(sorter *s, const traits *given, int key) {
    tp_arena *arena = s->writer->build->arena;
    traits *own = TP_TAKE(arena, traits, 1);
    fields list = own ? copy_traits(arena, own, given) : (fields){0};
    if (!list.at) return false;
    int index = 0;
    while (index < s->n_sorts && (s->sorts[index]->key != key || s->sorts[index]->fields.count != list.count)) index++;
    if (index == s->n_sorts) {
        sort *fresh = TP_TAKE(arena, sort, 1);
        s->sorts = (sort **)tp_arena_grow(arena, (void *)s->sorts, (size_t)s->n_sorts, sizeof(sort *));
        if (arena->failed) return false;
        fresh->key = key;
        fresh->fields = copy_traits(arena, &fresh->pattern, given);
        s->sorts[s->n_sorts++] = fresh;
    }
    sort *found = s->sorts[index];
    if (!found->fields.at) return false;
    for (int i = 0; i < list.count; i++) {
        tp_expr *common = found->fields.at[i];
        if (*common == s->varies || (*common == *list.at[i] && tp_is_constant(*common))) continue;
        *common = s->varies;
        found->n_varying++;
    }
    s->fields[s->n_givers] = list;
    s->sort_of[s->n_givers++] = index;
    return true;
}

static bool add_shape(sorter *s, const tp_crowd *crowd, int index) {
    const tp_step_writer *writer = s->writer;
    const tp_shape *shape = &writer->scene->model.shapes[index];
    const tp_solids *solids = writer->scene->groups->solids;
    int body = shape->body, solid = solids->shapes[index].solid;
    traits given = {.shape = *shape,
                    .body = writer->scene->bodies[body],
                    .root = writer->roots[body],
                    .leeway = tp_read(writer, crowd->leeways + body)};
    given.shape.compliance = given.shape.shear_compliance = given.shape.width = NULL;
    /* A search needs no vertices in the graph, so such shapes are all of one sort. */
    if (tp_has_surface(shape, TP_SURFACE_FACETED) && !tp_is_pinned(writer->scene->groups, index))
        given.shape = (tp_shape){.type = shape->type, .lateral_curvature = shape->lateral_curvature};
    if (solid >= 0 && writer->scene->model.bodies[body].fixed) given.origin = solids->of[solid].frame.start;
    int key = 2 * (given.shape.n_vertices * TP_SHAPE_TYPE_COUNT + tp_shape_type_index(shape->type)) +
              (given.origin.at[0] != NULL);
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) given.twists[i] = writer->twists[i][body];
    for (int k = 0; k < TP_DIRECTIONS; k++) key = 2 * key + (given.body.velocity[k] >= 0);
    for (int k = 0; k < TP_OWN_NUMBERS; k++) key = 2 * key + (given.shape.own[k] != NULL);
    return add_giver(s, &given, key);
}

static bool add_contact(sorter *s, const tp_contact *contact) {
    int key = -2 - tp_is_value(contact->friction.coulomb, 0) - 2 * tp_is_value(contact->restitution, 0);
    return add_giver(s, &(traits){.contact = *contact}, key);
}

static int slot_of(sorter *s, tp_expr value) {
    bool has_slot = value->op == TP_OP_INPUT && value->variation == TP_PER_STEP;
    return has_slot ? value->input.index : tp_keep(s->writer, s->place, value);
}

static bool sort_givers(sorter *s, const tp_crowd *crowd) {
    const tp_step_writer *w = s->writer;
    const tp_model *model = &w->scene->model;
    for (int i = 0; i < model->n_shapes; i++)
        if (!add_shape(s, crowd, i)) return false;
    for (int i = 0; i < model->n_contacts; i++)
        if (!add_contact(s, &model->contacts[i])) return false;
    traits row = {
        .h = w->h, .aim = w->aim, .step = w->step, .projecting = w->projecting, .gap_tolerance = w->gap_tolerance};
    if (!add_giver(s, &row, -1)) return false;
    for (int giver = 0; giver < s->n_givers; giver++) {
        const sort *own = s->sorts[s->sort_of[giver]];
        int *slots = TP_TAKE(w->build->arena, int, own->n_varying);
        if (!slots) return false;
        s->numbers[giver] = slots;
        for (int i = 0; i < own->fields.count; i++)
            if (*own->fields.at[i] == s->varies) *slots++ = slot_of(s, *s->fields[giver].at[i]);
    }
    return true;
}

/* The first of a body's free velocities, which are adjacent. */
static int first_velocity(const tp_scene_body *body) {
    for (int k = 0; k < TP_DIRECTIONS; k++)
        if (body->velocity[k] >= 0) return body->velocity[k];
    return 0;
}

/* The first shape of a region stands for all of them. */
static tp_expr region_extent(const tp_scene *scene, int index) {
    const tp_solids *solids = scene->groups->solids;
    tp_expr extent = tp_shape_extent(&scene->model.shapes[index]);
    if (solids->shapes[index].n_shapes < 2) return extent;
    const tp_scene_solid *solid = &solids->of[solids->shapes[index].solid];
    for (const int *part = solid->shapes; part < solid->shapes + solid->n_parts; part++)
        if (solids->shapes[*part].region == index)
            extent = tp_max(tp_shape_extent(&scene->model.shapes[*part]), extent);
    return extent;
}

static tp_crowd_shape write_bound(sorter *s, const tp_crowd *crowd, int index) {
    const tp_step_writer *writer = s->writer;
    const tp_shape *shape = &writer->scene->model.shapes[index];
    const tp_scene_body *body = &writer->scene->bodies[shape->body];
    tp_crowd_shape out = {.numbers = s->numbers[index], .body = shape->body, .first_velocity = first_velocity(body)};
    for (int k = 0; k < TP_DIRECTIONS; k++) out.width += body->velocity[k] >= 0;
    bool flat = tp_is_flat(shape);
    tp_expr extent = flat ? tp_dot(shape->direction, shape->at) : region_extent(writer->scene, index),
            zero = tp_like(writer->h, 0);
    out.bound = flat ? TP_BOUND_FLAT : extent ? TP_BOUND_SPHERE : TP_BOUND_NONE;
    tp_twist twist = writer->twists[TP_AFTER][shape->body];
    tp_expr leeway = tp_read(writer, crowd->leeways + shape->body), spin = tp_norm(twist.angular);
    if (body->velocity[5] >= 0) spin = tp_add(spin, tp_div(leeway, body->length));
    for (int k = 0; k < 3; k++) {
        out.centre[k] = slot_of(s, tp_add(body->pose.start.at[k], body->pose.shift.at[k]));
        out.normal[k] = slot_of(s, flat ? tp_dot(body->pose.rotation.row[k], shape->direction) : zero);
    }
    out.extent = slot_of(s, extent ? extent : zero);
    out.travel = slot_of(s, tp_fma(writer->step, tp_add(tp_norm(twist.linear), leeway), writer->gap_tolerance));
    out.turn = slot_of(s, flat ? tp_mul(writer->step, spin) : zero);
    if (crowd->sides && crowd->sides->first_slot[index]) {
        tp_vec gained = tp_vec_sub(twist.linear, writer->twists[TP_BEFORE][shape->body].linear);
        out.slack =
            slot_of(s, tp_mul(writer->step, tp_add(leeway, tp_select(writer->projecting, zero, tp_norm(gained)))));
    }
    return out;
}

static tp_expr speed_of(const tp_scene_body *body, tp_twist twist) {
    return tp_fma(body->length, tp_norm(twist.angular), tp_norm(twist.linear));
}

/* Enough to stop a body, and to move it by `ample` besides; in a quiet scene, a few times the fastest body's speed. */
static void write_guess(tp_step_writer *writer, tp_crowd *crowd, tp_expr ample) {
    const tp_scene *scene = writer->scene;
    tp_program *program = tp_program_begin(writer->build->compiler);
    tp_expr fastest = tp_like(ample, 0);
    for (int b = 0; b < scene->model.n_bodies; b++)
        fastest = tp_max(fastest, speed_of(&scene->bodies[b], writer->twists[TP_AFTER][b]));
    tp_expr common = tp_min(ample, tp_scale(4, fastest));
    for (int b = 0; b < scene->model.n_bodies; b++)
        if (!tp_is_value(writer->roots[b].mobility, 0))
            tp_assign(program, crowd->leeways + b, tp_add(common, tp_norm(writer->twists[TP_AFTER][b].linear)));
    crowd->guess_leeways = program;
}

/* A kick is passed on, so the other bodies get more too. */
static void write_widening(tp_step_writer *writer, tp_crowd *crowd, tp_expr ample, const tp_expr *change) {
    const tp_scene *scene = writer->scene;
    tp_program *program = tp_program_begin(writer->build->compiler);
    tp_expr hardest = tp_like(ample, 0), passed = tp_boolean(ample->graph, false);
    for (int b = 0; b < scene->model.n_bodies; b++) {
        tp_expr kick = speed_of(&scene->bodies[b], tp_body_twist(scene, b, change));
        hardest = tp_max(hardest, kick);
        passed = tp_or(passed, tp_gt(kick, tp_read(writer, crowd->leeways + b)));
    }
    for (int b = 0; b < scene->model.n_bodies; b++) {
        if (tp_is_value(writer->roots[b].mobility, 0)) continue;
        tp_expr kick = speed_of(&scene->bodies[b], tp_body_twist(scene, b, change));
        tp_expr leeway = tp_read(writer, crowd->leeways + b),
                wanted = tp_scale(2, tp_max(kick, tp_min(hardest, ample)));
        tp_assign(program, crowd->leeways + b, tp_select(passed, tp_max(leeway, wanted), leeway));
    }
    crowd->widened = tp_keep(writer, program, passed);
    crowd->widen_leeways = program;
}

static bool write_leeways(tp_step_writer *writer, tp_crowd *crowd) {
    const tp_scene *scene = writer->scene;
    tp_expr *x = TP_TAKE(writer->build->arena, tp_expr, scene->n_velocities);
    for (int j = 0; x && j < scene->n_velocities; j++) x[j] = tp_read(writer, writer->stepper->change + j);
    const tp_expr *change = x ? tp_unscale(scene, writer->roots, x) : NULL;
    if (!change) return false;
    tp_expr least = tp_like(writer->h, INFINITY);
    for (int i = 0; i < scene->model.n_shapes; i++)
        least = tp_min(least, scene->bodies[scene->model.shapes[i].body].length);
    tp_expr ample = tp_div(tp_scale(0.125, least), writer->step);
    crowd->leeways = tp_reserve(writer->build->compiler, scene->model.n_bodies);
    write_guess(writer, crowd, ample);
    write_widening(writer, crowd, ample, change);
    return true;
}

static tp_kind_point write_kind_point(tp_step_writer *writer, tp_program *look, int index, const traits sides[2]) {
    const tp_scene_point *point = &writer->scene->points[index];
    const tp_scene_point *nearest = point->touch.is_used ? point + 1 : point;
    tp_kind_point out = {.block = writer->blocks[index],
                         .distance = tp_keep(writer, look, nearest->touch.distance),
                         .slip = tp_keep(writer, look, tp_point_slip(writer->scene, nearest))};
    tp_vec none = tp_vec_zero(writer->build->graph);
    tp_vec vectors[] = {point->touch.normal, none, none, point->touch.arm[0], point->touch.arm[1]};
    tp_tangents(writer->scene->model.dimensions, vectors[0], vectors + 1);
    for (int k = 0; k < 3 * TP_COUNT(vectors); k++)
        out.kept[TP_KEPT_NORMAL + k] = tp_keep(writer, writer->fill, vectors[k / 3].at[k % 3]);
    tp_expr one = tp_like(writer->h, 1), reach = tp_like(one, 0);
    for (int side = 0; side < 2; side++) {
        const tp_scene_body *body = &sides[side].body;
        tp_expr leverage =
            body->velocity[5] < 0 ? one : tp_max(tp_div(tp_norm(point->touch.lever[side]), body->length), one);
        reach = tp_fma(leverage, sides[side].leeway, reach);
    }
    out.reach = tp_keep(writer, writer->fill, reach);
    return out;
}

/* The patterns of the givers' sorts, with the kind's input slots in the fields that vary. */
static bool make_inputs(const sorter *s, const int sorts[TP_GIVERS], tp_crowd_kind *kind, traits given[TP_GIVERS]) {
    tp_build *build = s->writer->build;
    int count = 0;
    for (int g = 0; g < TP_GIVERS; g++) count += s->sorts[sorts[g]]->n_varying;
    int slot = tp_reserve(build->compiler, count);
    for (int g = 0; g < TP_GIVERS; g++) {
        kind->inputs[g] = slot;
        fields list = copy_traits(build->arena, &given[g], &s->sorts[sorts[g]]->pattern);
        for (int i = 0; i < list.count; i++)
            if (*list.at[i] == s->varies) *list.at[i] = tp_read(s->writer, slot++);
    }
    kind->inputs[TP_GIVERS] = slot;
    return !build->arena->failed;
}

/* d/dt of the input slots that hold the two poses. */
static tp_map *pose_rates(tp_graph *graph, const tp_scene_body bodies[2]) {
    tp_map *rates = tp_derivative(graph);
    for (const tp_scene_body *body = bodies; body < bodies + 2; body++) {
        tp_mat axes = tp_transpose(body->pose.rotation);
        for (int k = 0; k < 3; k++) {
            if (!tp_is_constant(body->pose.shift.at[k])) tp_map_set(rates, body->pose.shift.at[k], body->linear.at[k]);
            tp_vec turning = tp_cross(body->angular, axes.row[k]);
            for (int i = 0; i < 3; i++)
                if (!tp_is_constant(axes.row[k].at[i])) tp_map_set(rates, axes.row[k].at[i], turning.at[i]);
        }
    }
    return rates;
}

/* The touches of a searched kind's slot: as a point, and as a witness. */
static void write_slot(const tp_step_writer *writer, const traits given[2], tp_crowd_kind *kind, tp_touch touches[2]) {
    tp_expr numbers[TP_SLOT_WEIGHT];
    kind->numbers = tp_reserve(writer->build->compiler, TP_SLOT_WEIGHT + 1);
    for (int i = 0; i < TP_SLOT_WEIGHT; i++) numbers[i] = tp_read(writer, kind->numbers + i);
    tp_slot_def def = {.dimensions = writer->scene->model.dimensions,
                       .deepest = tp_read(writer, kind->numbers + TP_SLOT_WEIGHT),
                       .numbers = numbers};
    for (int side = 0; side < 2; side++) {
        const traits *own = &given[side ^ kind->is_swapped];
        tp_pose frame = own->body.pose;
        if (own->origin.at[0]) frame = (tp_pose){own->origin, frame.shift, tp_mat_identity(writer->build->graph)};
        tp_place_side(&def, side, &own->shape, &own->body.pose,
                      tp_has_surface(&own->shape, TP_SURFACE_BALL) ? NULL : &frame);
    }
    touches[0] = tp_rigid_slot_touch(&def);
    touches[1] = tp_witness_touch(&def);
    for (int i = 0; kind->is_swapped && i < 2; i++) touches[i] = tp_with_sides_swapped(touches[i]);
}

/* `example` is one of the kind's pairs. */
static bool write_kind(sorter *s, const int sorts[TP_GIVERS], const tp_pair *example, tp_crowd_kind *kind) {
    tp_step_writer *whole = s->writer;
    traits given[TP_GIVERS];
    if (!make_inputs(s, sorts, kind, given)) return false;
    const traits *a = &given[TP_FROM_A], *b = &given[TP_FROM_B], *row = &given[TP_FROM_ROW];
    tp_scene_body bodies[2] = {a->body, b->body};
    tp_shape shapes[2] = {a->shape, b->shape};
    for (int k = 0, next = 0; k < 2 * TP_DIRECTIONS; k++) {
        int *velocity = &bodies[k / TP_DIRECTIONS].velocity[k % TP_DIRECTIONS];
        if (*velocity >= 0) *velocity = next++;
    }
    tp_touch slot[2];
    if (tp_is_searched(whole->scene, whole->scene->groups, example)) {
        kind->is_swapped = tp_should_swap(whole->scene, example);
        write_slot(whole, given, kind, slot);
    }
    tp_stepper stepper = {.driven = whole->stepper->driven,
                          .gyroscopic = whole->stepper->gyroscopic,
                          .bounces = whole->stepper->bounces,
                          .watches_impacts = whole->stepper->watches_impacts};
    tp_step_writer writer = {.scene = tp_scene_of_pair(whole->scene, bodies, shapes, &given[TP_FROM_CONTACT].contact,
                                                       kind->numbers ? slot : NULL),
                             .build = whole->build,
                             .stepper = &stepper,
                             .moreau = whole->moreau,
                             .coasting_rate = pose_rates(whole->build->graph, bodies),
                             .batched = true,
                             .step = row->step,
                             .gap_tolerance = row->gap_tolerance,
                             .h = row->h,
                             .aim = row->aim,
                             .projecting = row->projecting,
                             .roots = (tp_mass_root[]){a->root, b->root},
                             .kept = whole->kept,
                             .n_kept = whole->n_kept};
    tp_twist twists[TP_CONTACT_TWISTS][2];
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) {
        twists[i][0] = a->twists[i];
        twists[i][1] = b->twists[i];
        writer.twists[i] = twists[i];
    }
    if (!writer.scene || !tp_write_blocks(&writer)) return false;
    tp_program *look = tp_program_begin(whole->build->compiler);
    tp_kind_point *points = TP_TAKE(whole->build->arena, tp_kind_point, stepper.n_blocks);
    for (int i = 0; points && i < stepper.n_blocks; i++) points[i] = write_kind_point(&writer, look, i, given);
    kind->fill = writer.fill;
    kind->look = look;
    kind->n_points = stepper.n_blocks;
    kind->points = points;
    kind->flags = stepper.flags;
    whole->kept = writer.kept;
    whole->n_kept = writer.n_kept;
    return points != NULL;
}

/* A region's pairs are all found by the search of its first. */
static bool is_listed(const tp_scene *scene, const tp_pair *pair) {
    return !tp_is_searched(scene, scene->groups, pair) || tp_leads_group(scene->groups, pair);
}

/* Finds each pair's kind, and counts the kinds' pairs in `end_pair`. NULL on a failure. */
static tp_crowd_kind *write_kinds(sorter *s, tp_crowd *crowd, int *kind_of) {
    const tp_model *model = &s->writer->scene->model;
    tp_arena *arena = s->writer->build->arena;
    enum { CONTACT_SORTS = 4 };
    int first_contact_sort = s->sort_of[model->n_shapes];
    int *known =
        tp_arena_take(arena, (size_t)s->n_sorts * (size_t)s->n_sorts, CONTACT_SORTS * sizeof(int)); /* plus 1 */
    tp_crowd_kind *kinds = NULL;
    for (int c = 0; known && c < model->n_contacts; c++)
        for (int p = 0; p < model->contacts[c].n_pairs; p++) {
            const int *shape = model->contacts[c].pairs[p].shape;
            if (!is_listed(s->writer->scene, &model->contacts[c].pairs[p])) continue;
            int sorts[TP_GIVERS] = {s->sort_of[shape[0]], s->sort_of[shape[1]], s->sort_of[model->n_shapes + c],
                                    s->n_sorts - 1};
            size_t both = (size_t)sorts[TP_FROM_A] * (size_t)s->n_sorts + (size_t)sorts[TP_FROM_B];
            int *kind = &known[both * CONTACT_SORTS + (size_t)(sorts[TP_FROM_CONTACT] - first_contact_sort)];
            if (!kinds || !*kind) {
                kinds = tp_arena_grow(arena, kinds, (size_t)crowd->n_kinds, sizeof *kinds);
                if (!kinds || !write_kind(s, sorts, &model->contacts[c].pairs[p], &kinds[crowd->n_kinds])) return NULL;
                *kind = ++crowd->n_kinds;
            }
            *kind_of++ = *kind - 1;
            kinds[*kind - 1].end_pair++;
        }
    return kinds;
}

/* Gives a searched pair's shapes their slots, and gives the capacity of its manifold; 0 without memory. */
static int prepare_search(tp_step_writer *writer, tp_crowd *crowd, const tp_crowd_kind *kind, const int shape[2]) {
    const tp_scene *scene = writer->scene;
    if (!crowd->sides && !(crowd->sides = tp_sides_create(scene))) return 0;
    for (int side = 0; side < 2; side++) {
        if (crowd->sides->first_slot[shape[side]]) continue;
        tp_vec step[2];
        tp_coasting_step(writer, scene->model.shapes[shape[side]].body, step);
        if (!tp_add_side(crowd->sides, shape[side], step, &(tp_moving_frame){0})) return 0;
    }
    return tp_manifold_capacity(scene, (int[]){shape[kind->is_swapped], shape[!kind->is_swapped]});
}

static bool write_pairs(sorter *s, tp_crowd *crowd) {
    const tp_model *model = &s->writer->scene->model;
    int count = 0;
    for (int c = 0; c < model->n_contacts; c++) count += model->contacts[c].n_pairs;
    int *kind_of = TP_TAKE(s->writer->build->arena, int, count);
    tp_crowd_pair *pairs = TP_TAKE(s->writer->build->arena, tp_crowd_pair, count);
    tp_crowd_kind *kinds = kind_of && pairs ? write_kinds(s, crowd, kind_of) : NULL;
    if (!kinds) return false;
    for (int k = 0, first = 0; k < crowd->n_kinds; k++) {
        kinds[k].first_pair = first;
        first += kinds[k].end_pair;
        kinds[k].end_pair = kinds[k].first_pair;
    }
    for (int c = 0; c < model->n_contacts; c++)
        for (int p = 0; p < model->contacts[c].n_pairs; p++) {
            const int *shape = model->contacts[c].pairs[p].shape;
            if (!is_listed(s->writer->scene, &model->contacts[c].pairs[p])) continue;
            tp_crowd_kind *kind = &kinds[*kind_of++];
            int capacity = kind->numbers ? prepare_search(s->writer, crowd, kind, shape) : 0;
            if (kind->numbers && !capacity) return false;
            pairs[kind->end_pair++] = (tp_crowd_pair){{shape[0], shape[1]}, c, capacity};
            crowd->n_pairs++;
        }
    crowd->kinds = kinds;
    crowd->pairs = pairs;
    return true;
}

static tp_block pool_block(int slot, int rows, int width, bool bounces) {
    tp_block block = {.weight = slot, .law = slot + 1, .rebound = -1, .impulse = slot + 2};
    slot = block.impulse + rows;
    if (bounces) {
        block.rebound = slot++;
        block.restitution = slot++;
        for (int k = 0; k < rows; k++) block.arriving[k] = slot++;
    }
    for (int k = 0; k < rows; k++) {
        block.correction[k] = slot++;
        block.q[k] = slot++;
        for (int j = 0; j < width; j++) block.g[k][j] = slot++;
    }
    return block;
}

static bool write_pool(tp_step_writer *writer, tp_crowd *crowd) {
    int rows = writer->scene->model.dimensions, width = rows == 2 ? TP_BLOCK_WIDTH / 2 : TP_BLOCK_WIDTH;
    bool bounces = writer->stepper->bounces;
    int stride = pool_block(0, rows, width, bounces).g[rows - 1][width - 1] + 1, points = 0;
    for (const tp_crowd_kind *kind = crowd->kinds; kind < crowd->kinds + crowd->n_kinds; kind++)
        for (int p = kind->first_pair; p < kind->end_pair; p++)
            points += kind->numbers ? crowd->pairs[p].capacity : kind->n_points;
    int room = crowd->n_shapes * ROOM_A_SHAPE > LEAST_ROOM ? crowd->n_shapes * ROOM_A_SHAPE : LEAST_ROOM;
    if (room > MOST_POOL_SLOTS / stride) room = MOST_POOL_SLOTS / stride;
    crowd->room = points < room ? points : room;
    tp_block *pool = TP_TAKE(writer->build->arena, tp_block, crowd->room);
    int first = tp_reserve(writer->build->compiler, crowd->room * stride);
    for (int i = 0; pool && i < crowd->room; i++) pool[i] = pool_block(first + i * stride, rows, width, bounces);
    crowd->pool = pool;
    writer->stepper->n_blocks += crowd->room;
    writer->stepper->reasons.no_room =
        tp_add_reason(writer->build, TP_ROW_OUT_OF_MODEL,
                      "over %d contact points are within one step's reach; shorten the step", crowd->room);
    return pool != NULL;
}

bool tp_write_crowd(tp_step_writer *writer) {
    const tp_model *model = &writer->scene->model;
    tp_build *build = writer->build;
    int givers = model->n_shapes + model->n_contacts + 1;
    sorter s = {.writer = writer,
                .place = tp_program_begin(build->compiler),
                .varies = tp_read(writer, tp_reserve(build->compiler, 1)),
                .fields = TP_TAKE(build->arena, fields, givers),
                .sort_of = TP_TAKE(build->arena, int, givers),
                .numbers = TP_TAKE(build->arena, const int *, givers)};
    tp_crowd *crowd = TP_TAKE(build->arena, tp_crowd, 1);
    tp_crowd_shape *shapes = TP_TAKE(build->arena, tp_crowd_shape, model->n_shapes);
    if (build->arena->failed) return false;
    *crowd = (tp_crowd){.place = s.place,
                        .n_shapes = model->n_shapes,
                        .n_contacts = model->n_contacts,
                        .shapes = shapes,
                        .contact_numbers = s.numbers + model->n_shapes,
                        .step = slot_of(&s, writer->step),
                        .time = writer->stepper->time,
                        .fraction = writer->stepper->fraction,
                        .tallies = writer->scene->tallies};
    if (!write_leeways(writer, crowd) || !sort_givers(&s, crowd)) return false;
    crowd->row_numbers = s.numbers[givers - 1];
    if (!write_pairs(&s, crowd)) return false;
    for (int i = 0; i < model->n_shapes; i++) shapes[i] = write_bound(&s, crowd, i);
    writer->stepper->crowd = crowd;
    return write_pool(writer, crowd);
}
