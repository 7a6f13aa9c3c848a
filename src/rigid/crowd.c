/* Writes a crowd: the slots that its shapes and contacts give, and the programs of each kind of pair. Those come from
 * the code that writes a small scene's points, applied to a scene of one pair whose numbers are slots. */
#include "mechanics/neighbours.h"
#include "rigid/equations/writer.h"

#include <math.h>

/* A row's points: some for each shape and some for any scene, with a bound on their numbers. */
enum { ROOM_A_SHAPE = 64, LEAST_ROOM = 8192, MOST_NUMBERS = 1 << 21 };

/* All that a pair's points depend on. A source uses the members that are its own, and leaves the others NULL. */
typedef struct traits {
    tp_shape shape;
    tp_scene_body body;
    tp_vec origin; /* of the fixed bodies' solid, if the shape is part of it */
    tp_mass_root root;
    tp_twist twists[TP_CONTACT_TWISTS];
    tp_expr leeway;
    tp_contact contact;
    tp_expr h, aim, step, steps, projecting, gap_tolerance;
    tp_surroundings covers;
} traits;

typedef struct crowding {
    tp_step_writer *writer;
    tp_crowd *crowd;
    tp_program *place;
} crowding;

static void list_numbers(tp_pair_source *source) {
    traits *t = source->traits;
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
                          &t->steps,
                          &t->projecting,
                          &t->gap_tolerance};
    tp_add_shape_numbers(source, &t->shape);
    tp_add_surroundings(source, &t->covers);
    for (int i = 0; i < TP_COUNT(vectors); i++) tp_add_numbers(source, vectors[i]->at, 3);
    for (int i = 0; i < TP_COUNT(numbers); i++) tp_add_numbers(source, numbers[i], 1);
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) {
        tp_add_numbers(source, t->twists[i].linear.at, 3);
        tp_add_numbers(source, t->twists[i].angular.at, 3);
    }
    for (int i = 0; i < 3; i++) {
        tp_add_numbers(source, t->body.pose.rotation.row[i].at, 3);
        tp_add_numbers(source, t->root.angular.row[i].at, 3);
    }
}

static void describe_shape(const void *context, int index, bool is_searched, tp_pair_source *source) {
    const crowding *s = context;
    const tp_step_writer *writer = s->writer;
    const tp_shape *shape = &writer->scene->model.shapes[index];
    const tp_solids *solids = writer->scene->groups->solids;
    int body = shape->body, solid = solids->shapes[index].solid, free = 0;
    traits *t = source->traits;
    *t = (traits){.shape = *shape,
                  .body = writer->scene->bodies[body],
                  .root = writer->roots[body],
                  .leeway = tp_read(writer, s->crowd->leeways + body)};
    t->shape.compliance = t->shape.shear_compliance = t->shape.width = NULL;
    if (!is_searched) t->covers = tp_covers_of(writer->scene, index);
    /* A search needs no vertices in the graph, so such shapes are all of one sort. */
    if (is_searched && (shape->recipe || tp_has_surface(shape, TP_SURFACE_FACETED)))
        t->shape =
            (tp_shape){.type = shape->type, .lateral_curvature = shape->lateral_curvature, .rounding = shape->rounding};
    if (solid >= 0 && writer->scene->model.bodies[body].fixed) t->origin = solids->of[solid].frame.start;
    for (int i = 0; i < TP_CONTACT_TWISTS; i++) t->twists[i] = writer->twists[i][body];
    for (int k = 0; k < TP_DIRECTIONS; k++) free = 2 * free + (t->body.velocity[k] >= 0);
    const int forms[] = {tp_shape_type_index(shape->type), t->shape.n_vertices, free, (int)solids->shapes[index].forms,
                         solids->shapes[index].is_curved};
    tp_add_to_form(source, forms, TP_COUNT(forms));
}

static void describe_contact(const void *context, int index, tp_pair_source *source) {
    const tp_step_writer *w = ((const crowding *)context)->writer;
    const tp_contact *contact = &w->scene->model.contacts[index];
    *(traits *)source->traits = (traits){.contact = *contact,
                                         .h = w->h,
                                         .aim = w->aim,
                                         .step = w->step,
                                         .steps = w->steps,
                                         .projecting = w->projecting,
                                         .gap_tolerance = w->gap_tolerance};
    const int forms[] = {tp_is_value(contact->friction.coulomb, 0), tp_is_value(contact->restitution, 0)};
    tp_add_to_form(source, forms, TP_COUNT(forms));
}

static int slot_of(crowding *s, tp_expr value) {
    bool has_slot = value->op == TP_OP_INPUT && value->variation == TP_PER_STEP;
    return has_slot ? value->input.index : tp_keep(s->writer, s->place, value);
}

static bool place_numbers(crowding *s) {
    const tp_kinds *sorted = s->crowd->sorted;
    tp_arena *arena = s->writer->build->arena;
    const int **numbers = TP_TAKE(arena, const int *, sorted->n_sources);
    s->crowd->numbers = numbers;
    for (int k = 0; numbers && k < sorted->n_sources; k++) {
        const tp_pair_source *source = sorted->sources[k];
        int *slots = source ? TP_TAKE(arena, int, source->count) : NULL;
        numbers[k] = slots;
        for (int i = 0; slots && i < source->count; i++)
            if (sorted->sorts[source->sort].variation[i] != TP_CONSTANT) *slots++ = slot_of(s, *source->numbers[i]);
    }
    return !arena->failed;
}

/* The first of a body's free velocities, which are adjacent. */
static int first_velocity(const tp_scene_body *body) {
    for (int k = 0; k < TP_DIRECTIONS; k++)
        if (body->velocity[k] >= 0) return body->velocity[k];
    return 0;
}

static bool has_other_regions(const tp_scene *scene, int shape) {
    const tp_solids *solids = scene->groups->solids;
    for (int s = 0; solids->shapes[shape].solid >= 0 && s < scene->model.n_shapes; s++)
        if (solids->shapes[s].region != solids->shapes[shape].region && tp_are_kin(solids, s, shape)) return true;
    return false;
}

static tp_crowd_shape write_shape(crowding *s, int index) {
    const tp_step_writer *writer = s->writer;
    const tp_crowd *crowd = s->crowd;
    const tp_shape *shape = &writer->scene->model.shapes[index];
    const tp_scene_body *body = &writer->scene->bodies[shape->body];
    tp_crowd_shape out = {.body = shape->body, .first_velocity = first_velocity(body)};
    for (int k = 0; k < TP_DIRECTIONS; k++) out.width += body->velocity[k] >= 0;
    out.has_siblings = has_other_regions(writer->scene, index);
    tp_twist twist = writer->twists[TP_AFTER][shape->body];
    tp_expr leeway = tp_read(writer, crowd->leeways + shape->body), zero = tp_like(writer->h, 0);
    tp_expr spin = tp_norm(twist.angular), speed = tp_add(tp_norm(twist.linear), leeway),
            arm = crowd->envelopes->arms[index];
    if (body->velocity[5] >= 0) spin = tp_add(spin, tp_div(leeway, body->length));
    out.travel = slot_of(s, arm ? tp_fma(writer->step, tp_fma(arm, spin, speed), writer->gap_tolerance) : zero);
    if (crowd->envelopes->forms[index].form == TP_BEHIND_TURNING_PLANE)
        out.turn = slot_of(s, tp_mul(writer->step, spin));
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

/* Enough to stop a body, and to move it by `ample` besides; in a quiet scene, a few times the fastest body's speed.
 * A projection starts from rest, and moves bodies by about the overlap that a step can leave. */
static void write_guess(tp_step_writer *writer, tp_crowd *crowd, tp_expr ample) {
    const tp_scene *scene = writer->scene;
    tp_program *program = tp_program_begin(writer->build->compiler);
    tp_expr fastest = tp_like(ample, 0);
    for (int b = 0; b < scene->model.n_bodies; b++)
        fastest = tp_max(fastest, speed_of(&scene->bodies[b], writer->twists[TP_AFTER][b]));
    tp_expr common = tp_select(writer->projecting, tp_scale(1.0 / 32, ample), tp_min(ample, tp_scale(4, fastest)));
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
        out.kept[k] = tp_keep(writer, writer->fill, vectors[k / 3].at[k % 3]);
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

/* The patterns of the sources' sorts, with the kind's input slots for the numbers that vary. */
static bool make_inputs(const crowding *s, const tp_kind *of, tp_crowd_kind *kind, traits given[TP_PAIR_SOURCES]) {
    tp_compiler *compiler = s->writer->build->compiler;
    for (int which = 0; which < TP_PAIR_SOURCES; which++) {
        kind->inputs[which] = tp_reserve(compiler, 0);
        const tp_pair_source *pattern = tp_pattern_of(s->crowd->sorted, of->sorts[which], compiler, TP_PER_STEP);
        if (!pattern) return false;
        given[which] = *(const traits *)pattern->traits;
    }
    kind->inputs[TP_PAIR_SOURCES] = tp_reserve(compiler, 0);
    return true;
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
static void write_slot(const tp_step_writer *writer, const traits given[2], const int example[2], tp_crowd_kind *kind,
                       tp_touch touches[2]) {
    tp_expr numbers[TP_MOST_MANIFOLD_NUMBERS];
    unsigned forms[2];
    int count = tp_find_forms(writer->scene->groups, example, forms) ? TP_RIGID_TRACK_SIZE : TP_RIGID_SLOT_SIZE;
    kind->numbers = tp_reserve(writer->build->compiler, count + 1);
    for (int i = 0; i < count; i++) numbers[i] = tp_read(writer, kind->numbers + i);
    tp_slot_def def = {.dimensions = writer->scene->model.dimensions,
                       .deepest = tp_read(writer, kind->numbers + count),
                       .forms = {forms[kind->is_swapped], forms[!kind->is_swapped]},
                       .is_stepped = true,
                       .numbers = numbers};
    for (int side = 0; side < 2; side++) {
        const traits *own = &given[side ^ kind->is_swapped];
        tp_pose frame = own->body.pose;
        if (own->origin.at[0]) frame = (tp_pose){own->origin, frame.shift, tp_mat_identity(writer->build->graph)};
        tp_place_side(&def, side, &own->shape, &own->body.pose,
                      tp_has_surface(&own->shape, TP_SURFACE_BALL) || own->shape.type == &tp_socket_type ? NULL
                                                                                                         : &frame);
    }
    touches[0] = tp_rigid_slot_touch(&def);
    touches[1] = tp_witness_touch(&def);
    for (int i = 0; kind->is_swapped && i < 2; i++) touches[i] = tp_with_sides_swapped(touches[i]);
}

static bool write_kind(crowding *s, const tp_kind *of, tp_crowd_kind *kind) {
    tp_step_writer *whole = s->writer;
    traits given[TP_PAIR_SOURCES];
    if (!make_inputs(s, of, kind, given)) return false;
    const traits *a = &given[0], *b = &given[1], *row = &given[TP_OF_ITS_CONTACT];
    tp_scene_body bodies[2] = {a->body, b->body};
    tp_shape shapes[2] = {a->shape, b->shape};
    for (int k = 0, next = 0; k < 2 * TP_DIRECTIONS; k++) {
        int *velocity = &bodies[k / TP_DIRECTIONS].velocity[k % TP_DIRECTIONS];
        if (*velocity >= 0) *velocity = next++;
    }
    tp_touch slot[2];
    if (of->is_searched) {
        const int *example = s->crowd->pairs[of->first_pair].shape;
        kind->is_swapped = tp_should_swap(whole->scene, &(tp_pair){{example[0], example[1]}});
        write_slot(whole, given, example, kind, slot);
    }
    tp_stepper stepper = {.driven = whole->stepper->driven,
                          .refinement = whole->stepper->refinement,
                          .gyroscopic = whole->stepper->gyroscopic,
                          .has_piles = whole->stepper->has_piles,
                          .bounces = whole->stepper->bounces,
                          .watches_impacts = whole->stepper->watches_impacts};
    tp_step_writer writer = {.scene = tp_scene_of_pair(whole->scene, bodies, shapes,
                                                       (const tp_surroundings[]){a->covers, b->covers}, &row->contact,
                                                       kind->numbers ? slot : NULL),
                             .build = whole->build,
                             .stepper = &stepper,
                             .moreau = whole->moreau,
                             .coasting_rate = pose_rates(whole->build->graph, bodies),
                             .batched = true,
                             .step = row->step,
                             .steps = row->steps,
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

static bool write_kinds(crowding *s) {
    tp_crowd *crowd = s->crowd;
    const tp_kinds *sorted = crowd->sorted;
    tp_crowd_kind *kinds = TP_TAKE(s->writer->build->arena, tp_crowd_kind, sorted->count);
    int *capacities = TP_TAKE(s->writer->build->arena, int, sorted->n_pairs);
    if (!kinds || !capacities) return false;
    for (int k = 0; k < sorted->count; k++) {
        const tp_kind *of = &sorted->of[k];
        if (!write_kind(s, of, &kinds[k])) return false;
        for (int p = of->first_pair; of->is_searched && p < of->end_pair; p++)
            if (!(capacities[p] = prepare_search(s->writer, crowd, &kinds[k], sorted->pairs[p].shape))) return false;
    }
    crowd->kinds = kinds;
    crowd->capacities = capacities;
    return true;
}

static tp_block point_layout(int rows, int width, bool bounces) {
    tp_block block = {.rows = rows, .width = width, .weight = 0, .law = 1, .rebound = -1, .impulse = 2};
    int slot = block.impulse + rows;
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

static void make_room(tp_step_writer *writer, tp_crowd *crowd) {
    int rows = writer->scene->model.dimensions, width = rows == 2 ? TP_DIRECTIONS : 2 * TP_DIRECTIONS;
    crowd->layout = point_layout(rows, width, writer->stepper->bounces);
    crowd->stride = crowd->layout.g[rows - 1][width - 1] + 1;
    int points = 0;
    for (int p = 0; p < crowd->sorted->n_pairs; p++)
        points += crowd->capacities[p] ? crowd->capacities[p] : crowd->kinds[crowd->pairs[p].kind].n_points;
    int room = crowd->n_shapes * ROOM_A_SHAPE > LEAST_ROOM ? crowd->n_shapes * ROOM_A_SHAPE : LEAST_ROOM;
    if (room > MOST_NUMBERS / crowd->stride) room = MOST_NUMBERS / crowd->stride;
    crowd->room = points < room ? points : room;
    writer->stepper->n_blocks += crowd->room;
    writer->stepper->reasons.no_room =
        tp_add_reason(writer->build, TP_ROW_OUT_OF_MODEL,
                      "over %d contact points are within one step's reach; shorten the step", crowd->room);
}

bool tp_write_crowd(tp_step_writer *writer) {
    const tp_model *model = &writer->scene->model;
    tp_build *build = writer->build;
    tp_crowd *crowd = TP_TAKE(build->arena, tp_crowd, 1);
    tp_crowd_shape *shapes = TP_TAKE(build->arena, tp_crowd_shape, model->n_shapes);
    if (build->arena->failed) return false;
    crowding s = {writer, crowd, tp_program_begin(build->compiler)};
    *crowd = (tp_crowd){.place = s.place,
                        .n_shapes = model->n_shapes,
                        .n_contacts = model->n_contacts,
                        .shapes = shapes,
                        .step = slot_of(&s, writer->step),
                        .time = writer->stepper->time,
                        .fraction = writer->stepper->fraction,
                        .tallies = writer->scene->tallies};
    for (int i = 0; i < build->plan->n_signals; i++)
        crowd->reads_slip |= build->plan->signals[i].quantity == TP_SIGNAL_SLIP;
    const tp_sorting sorting = {sizeof(traits), describe_shape, describe_contact, list_numbers, &s};
    if (!write_leeways(writer, crowd) || !(crowd->sorted = tp_sort_pairs(writer->scene, NULL, &sorting))) return false;
    crowd->pairs = crowd->sorted->pairs;
    crowd->envelopes = tp_write_envelopes(writer->scene, crowd->sorted, s.place);
    if (!crowd->envelopes || !place_numbers(&s) || !write_kinds(&s)) return false;
    for (int i = 0; i < model->n_shapes; i++) shapes[i] = write_shape(&s, i);
    writer->stepper->crowd = crowd;
    make_room(writer, crowd);
    return true;
}
