#include "mechanics/neighbours.h"

#include "geometry/pair.h"
#include "geometry/turned/features.h"
#include "geometry/turned/turned.h"
#include "geometry/valley.h"
#include "mechanics/details.h"
#include "mechanics/groups.h"
#include "mechanics/kinds.h"
#include "mechanics/sites.h"

#include <stdlib.h>

/* Of up to so many shapes of one body, any may touch if their places are drawn. Of more, they do so only by chance. */
enum { FEW_SHAPES = 16 };
/* Shapes touch within this share of their size. */
static const double AT_SEAM = 2e-4;
/* No dent reaches a parallel half-space that lies so much lower [m]. */
static const double OUT_OF_REACH = 0.5;
/* A dent may be this share of a shape's radius deep. */
static const double LOW = 0.05;

typedef tp_shape_site site;

static bool has_few_shapes(const tp_scene *scene, int owner) {
    int count = 0;
    for (const tp_shape *s = scene->model.shapes;
         s < scene->model.shapes + scene->model.n_shapes && count <= FEW_SHAPES; s++)
        count += (scene->model.bodies[s->body].fixed ? -1 : s->body) == owner;
    return count <= FEW_SHAPES;
}

/* By their bounds. */
static bool may_overlap(const tp_scene *scene, const site *a, const site *b) {
    if (tp_is_flat(a->shape) || tp_is_flat(b->shape)) return true;
    double distance = tp_known_distance(a->centre, b->centre);
    if (isnan(distance) || !tp_is_constant(a->radius) || !tp_is_constant(b->radius))
        return has_few_shapes(scene, a->owner);
    return distance < (1 + AT_SEAM) * (a->radius->value + b->radius->value);
}

/* In the frame of its site. NULL without memory. */
static tp_plane *sides_of(tp_arena *arena, const site *s, int *count) {
    tp_plane *sides = TP_TAKE(arena, tp_plane, tp_most_sides(s->shape) + 1);
    *count = sides && s->shape->type->sides ? s->shape->type->sides(s->shape, sides) : 0;
    if (sides && !*count && tp_features_in_rows(s->shape)) *count = tp_sides_in_rows(s->shape, sides);
    if (sides && tp_is_flat(s->shape)) sides[(*count)++] = (tp_plane){s->shape->direction, tp_like(s->radius, 0)};
    for (int i = 0; i < *count; i++) sides[i].normal = tp_mat_vec(s->rotation, sides[i].normal);
    return sides;
}

/* How a ball lies to the sides of a shape, in every row. A stud goes steeply through one, and is clear of the rest. */
typedef enum seating { PARTED, STUD, OTHERWISE } seating;

static seating seating_of(const tp_scene *scene, const site *ball, const site *s) {
    tp_arena scratch = {0};
    int count = 0, n_cut = 0, n_steep = 0;
    const tp_plane *sides = sides_of(&scratch, s, &count);
    scene->build->arena->failed |= !sides;
    bool is_parted = false;
    for (int i = 0; sides && i < count; i++) {
        tp_expr height = tp_sub(tp_dot(sides[i].normal, tp_vec_sub(ball->at, s->at)), sides[i].offset);
        is_parted |= tp_is_always(tp_gt(height, tp_scale(1 + AT_SEAM, ball->radius)));
        n_cut += !tp_is_always(tp_lt(height, tp_neg(ball->radius)));
        n_steep += tp_is_always(tp_gt(height, tp_scale(-TP_MERGES_AT_ALL, ball->radius)));
    }
    tp_arena_free(&scratch);
    return is_parted ? PARTED : n_cut == 1 && n_steep == 1 && !s->shape->rounding ? STUD : OTHERWISE;
}

bool tp_may_touch(const tp_scene *scene, int ball, int other) {
    site round = tp_site_of_shape(scene, &scene->model.shapes[ball]),
         s = tp_site_of_shape(scene, &scene->model.shapes[other]);
    return ball != other && tp_is_ball(round.shape) && round.owner == s.owner && !tp_shape_is_point(s.shape) &&
           may_overlap(scene, &round, &s) && seating_of(scene, &round, &s) != PARTED;
}

static bool may_merge_with_ball(const tp_scene *scene, const site *s, const site *ball) {
    if (tp_shape_is_point(s->shape) || !may_overlap(scene, s, ball)) return false;
    if (!tp_is_ball(s->shape)) return seating_of(scene, ball, s) == OTHERWISE;
    double distance = tp_known_distance(s->centre, ball->centre), r = s->radius->value, R = ball->radius->value;
    return !tp_is_constant(s->radius) || !tp_is_constant(ball->radius) ||
           !(r * r + R * R - distance * distance < 2 * r * R * TP_MERGES_AT_ALL);
}

static bool may_make_valley(const site *a, const site *b) {
    tp_vec normal = tp_normal_at_site(a), other = tp_normal_at_site(b);
    tp_expr cosine = tp_dot(normal, other), step = tp_abs(tp_dot(normal, tp_vec_sub(a->at, b->at)));
    tp_expr is_parallel = tp_lt(tp_norm(tp_vec_sub(normal, other)), tp_like(step, TP_FLUSH));
    return !tp_is_never(tp_gt(cosine, tp_like(step, TP_MERGES_AT_ALL))) &&
           !tp_is_always(tp_and(is_parallel, tp_gt(step, tp_like(step, OUT_OF_REACH))));
}

/* Whether a faceted shape may have a face within a dent's depth of a half-space: a ramp's foot, or a low step. */
static bool may_lie_low(const tp_scene *scene, const site *s, const site *flat) {
    tp_vec up = tp_normal_at_site(flat);
    tp_expr low = tp_scale(LOW, s->radius), flush = tp_scale(TP_FLUSH, s->radius), one = tp_like(low, 1);
    bool touches = false, is_low = false;
    for (int i = 0; i < s->shape->n_vertices && !is_low; i++) {
        tp_expr height =
            tp_dot(up, tp_vec_add(tp_vec_sub(s->at, flat->at), tp_mat_vec(s->rotation, s->shape->vertices[i])));
        touches |= !tp_is_never(tp_lt(height, flush));
        is_low = !tp_is_never(tp_and(tp_gt(height, flush), tp_lt(height, low)));
    }
    if (!touches || is_low) return is_low;
    tp_arena scratch = {0};
    int count = 0;
    const tp_plane *sides = sides_of(&scratch, s, &count);
    scene->build->arena->failed |= !sides;
    for (int i = 0; sides && i < count && !is_low; i++) {
        tp_expr cosine = tp_dot(sides[i].normal, up);
        is_low = !tp_is_never(tp_and(tp_gt(cosine, tp_like(one, TP_MERGES_AT_ALL)), tp_lt(cosine, one)));
    }
    tp_arena_free(&scratch);
    return is_low;
}

static bool is_faceted(const site *s) { return tp_has_surface(s->shape, TP_SURFACE_FACETED); }

static bool is_smooth(const tp_shape *shape) {
    return shape->rounding || shape->meridian || tp_has_surface(shape, TP_SURFACE_ELLIPSOID) ||
           tp_has_surface(shape, TP_SURFACE_HOLLOW);
}

static bool has_height(const tp_shape *shape) {
    return !tp_shape_is_point(shape) &&
           (shape->type != &tp_convex_type || shape->polyhedron || tp_features_in_rows(shape));
}

/* The shapes that each meets, in order: from first[s] to first[s + 1]. */
typedef struct finder {
    const tp_scene *scene;
    tp_arena scratch;
    site *sites;
    int *first, *partners;
    bool has_turned_shapes;
} finder;

static bool list_partners(finder *f) {
    const tp_model *model = &f->scene->model;
    int *first = f->first = TP_TAKE(&f->scratch, int, model->n_shapes + 1);
    int *end = TP_TAKE(&f->scratch, int, model->n_shapes);
    if (!first || !end) return false;
    for (const tp_contact *c = model->contacts; c < model->contacts + model->n_contacts; c++)
        for (int i = 0; i < 2 * c->n_pairs; i++) first[c->pairs[i / 2].shape[i % 2] + 1]++;
    for (int s = 0; s < model->n_shapes; s++) first[s + 1] += end[s] = first[s];
    int *unsorted = TP_TAKE(&f->scratch, int, first[model->n_shapes]);
    if (!unsorted || !(f->partners = TP_TAKE(&f->scratch, int, first[model->n_shapes]))) return false;
    for (const tp_contact *c = model->contacts; c < model->contacts + model->n_contacts; c++)
        for (int i = 0; i < 2 * c->n_pairs; i++)
            unsorted[end[c->pairs[i / 2].shape[i % 2]]++] = c->pairs[i / 2].shape[!(i % 2)];
    /* The relation is symmetric, so its transpose is itself in order. */
    for (int s = model->n_shapes; s--;)
        for (int i = first[s]; i < first[s + 1]; i++) f->partners[--end[unsorted[i]]] = s;
    return true;
}

static int compare_indices(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static bool do_meet(const finder *f, int a, int b) {
    return bsearch(&b, f->partners + f->first[a], (size_t)(f->first[a + 1] - f->first[a]), sizeof b, compare_indices);
}

static bool share_a_partner(const finder *f, int a, int b) {
    for (int i = f->first[a]; i < f->first[a + 1]; i++)
        if (do_meet(f, b, f->partners[i])) return true;
    return false;
}

static bool are_joined(const finder *f, int a, int b) {
    const tp_membership *members = f->scene->groups->solids->shapes;
    return members[a].solid >= 0 && members[a].solid == members[b].solid;
}

/* Or as good as joined: a faceted shape's dent merges with a half-space's, whatever its rounding. */
static bool are_one(const finder *f, int a, int b) {
    const site *own = &f->sites[a], *other = &f->sites[b];
    return are_joined(f, a, b) || (is_faceted(own) && tp_is_flat(other->shape)) ||
           (is_faceted(other) && tp_is_flat(own->shape));
}

/* A ball's dent stays whole, unless it merges with another ball's. So it has no other neighbours. */
static bool runs_into(const finder *f, int own, int other) {
    const site *a = &f->sites[own], *b = &f->sites[other];
    if (tp_is_ball(b->shape)) return !are_joined(f, own, other) && may_merge_with_ball(f->scene, a, b);
    if (tp_is_flat(a->shape) && tp_is_flat(b->shape)) return may_make_valley(a, b);
    if (is_faceted(a) && tp_is_flat(b->shape) && may_lie_low(f->scene, a, b)) return true;
    if (tp_is_ball(a->shape) || !has_height(b->shape) || f->scene->model.dimensions == 2) return false;
    return (are_one(f, own, other) ? f->has_turned_shapes : is_smooth(a->shape) || is_smooth(b->shape)) &&
           may_overlap(f->scene, a, b);
}

/* A region's first shape stands for all of it. */
static bool is_neighbour(const finder *f, int own, int other) {
    const tp_solids *solids = f->scene->groups->solids;
    if (runs_into(f, own, other)) return true;
    if (solids->shapes[own].n_shapes < 2 || (are_joined(f, own, other) && !tp_is_flat(f->sites[other].shape)))
        return false;
    const tp_scene_solid *solid = &solids->of[solids->shapes[own].solid];
    for (const int *part = solid->shapes; part < solid->shapes + solid->n_parts; part++)
        if (*part != own && *part != other && solids->shapes[*part].region == own && runs_into(f, *part, other))
            return true;
    return false;
}

tp_neighbour tp_surface_of_shape(const tp_scene *scene, const tp_shape *shape) {
    tp_arena *arena = scene->build->arena;
    const site place = tp_site_of_shape(scene, shape), *s = &place;
    tp_neighbour n = {.at = s->at};
    if (s->shape->polyhedron && !s->shape->rounding) n.catalogue = tp_catalogue_if_fine(arena, s->shape);
    if (tp_is_ball(s->shape))
        n.radius = s->radius;
    else if (tp_is_flat(s->shape) || (s->shape->type == &tp_convex_type && !n.catalogue))
        n.sides = sides_of(arena, s, &n.n_sides);
    else if ((n.shape = TP_TAKE(arena, tp_shape, 1))) {
        *n.shape = *s->shape;
        n.shape->n_vertices = 0;
        n.shape->axes = tp_mat_mul(s->rotation, s->shape->axes);
    }
    return n;
}

static tp_neighbour placed_beside(const tp_scene *scene, const site *own, const site *s) {
    tp_neighbour n = tp_surface_of_shape(scene, s->shape);
    n.index = tp_like(s->radius, (double)(s->shape - scene->model.shapes));
    n.slack = tp_scale(TP_FLUSH, tp_min(tp_min(s->radius, own->radius), tp_like(s->radius, 1)));
    return n;
}

/* A ball leads, then a turned shape, and else the earlier. */
static tp_neighbour neighbour_of(const finder *f, int own, int other) {
    const site *s = &f->sites[other];
    bool is_turned = s->shape->meridian,
         leads = is_turned == (f->sites[own].shape->meridian != NULL) ? other < own : is_turned;
    tp_neighbour n = placed_beside(f->scene, &f->sites[own], s);
    n.leads = tp_like(n.slack, leads || tp_is_ball(s->shape));
    n.is_for_turned = are_one(f, own, other);
    n.is_floor = tp_is_flat(s->shape) && (tp_is_flat(f->sites[own].shape) || is_faceted(&f->sites[own]));
    return n;
}

static bool find_neighbours(const finder *f, int own, tp_surroundings *found) {
    for (int s = 0; s < f->scene->model.n_shapes; s++) {
        if (s == own || f->sites[s].owner != f->sites[own].owner || !is_neighbour(f, own, s) ||
            !share_a_partner(f, own, s))
            continue;
        tp_neighbour *all =
            tp_arena_grow(f->scene->build->arena, found->neighbours, (size_t)found->n_neighbours, sizeof *all);
        if (!all) return false;
        (found->neighbours = all)[found->n_neighbours++] = neighbour_of(f, own, s);
    }
    return true;
}

/* `seen` has, for each shape, the last for which it was looked at, from 1. */
static bool find_strangers(const finder *f, tp_surroundings *of, int own, int *seen) {
    for (int i = f->first[own]; i < f->first[own + 1]; i++)
        for (int k = 0; k < of[f->partners[i]].n_neighbours; k++) {
            tp_expr index = of[f->partners[i]].neighbours[k].index;
            int s = (int)index->value;
            if (seen[s] == own + 1) continue;
            seen[s] = own + 1;
            if (do_meet(f, own, s)) continue;
            tp_expr *all = (tp_expr *)tp_arena_grow(f->scene->build->arena, (void *)of[own].strangers,
                                                    (size_t)of[own].n_strangers, sizeof(tp_expr));
            if (!all) return false;
            (of[own].strangers = all)[of[own].n_strangers++] = index;
        }
    return true;
}

static bool find_all(finder *f, tp_surroundings *of) {
    const tp_scene *scene = f->scene;
    int count = scene->model.n_shapes, *seen = TP_TAKE(&f->scratch, int, count);
    if (!seen || !(f->sites = TP_TAKE(&f->scratch, site, count)) || !list_partners(f)) return false;
    for (int s = 0; s < count; s++) {
        f->sites[s] = tp_site_of_shape(scene, &scene->model.shapes[s]);
        of[s].is_in_world = f->sites[s].owner < 0;
        f->has_turned_shapes |= scene->model.shapes[s].meridian || scene->model.shapes[s].type == &tp_socket_type;
    }
    for (int s = 0; s < count; s++)
        if (f->first[s] < f->first[s + 1] && !find_neighbours(f, s, &of[s])) return false;
    /* A graph that has failed has no indices. */
    for (int s = 0; s < count && tp_graph_status(scene->build->graph, NULL) == TP_OK; s++)
        if (!find_strangers(f, of, s, seen)) return false;
    return true;
}

const tp_surroundings *tp_find_surroundings(const tp_scene *scene) {
    tp_arena *arena = scene->build->arena;
    tp_surroundings *of = TP_TAKE(arena, tp_surroundings, scene->model.n_shapes);
    finder f = {.scene = scene};
    arena->failed |= !of || !find_all(&f, of);
    tp_arena_free(&f.scratch);
    return arena->failed ? NULL : of;
}

static bool can_cover(const tp_shape *shape) {
    return shape->meridian || (tp_has_surface(shape, TP_SURFACE_FACETED) && tp_has_sides(shape));
}

tp_surroundings tp_covers_of(const tp_scene *scene, int shape) {
    const tp_shape *shapes = scene->model.shapes, *end = shapes + scene->model.n_shapes, *turned = shapes;
    tp_surroundings found = {.is_in_world = scene->model.bodies[shapes[shape].body].fixed};
    if (!can_cover(&shapes[shape])) return found;
    while (turned < end && !turned->meridian) turned++;
    const site own = tp_site_of_shape(scene, &shapes[shape]);
    for (const tp_shape *other = shapes; turned < end && other < end; other++) {
        if (other == own.shape || !(can_cover(other) || tp_is_flat(other))) continue;
        const site s = tp_site_of_shape(scene, other);
        if (s.owner != own.owner ||
            (tp_is_constant(own.radius) && tp_is_constant(s.radius) &&
             tp_known_distance(own.centre, s.centre) > (1 + AT_SEAM) * (own.radius->value + s.radius->value)))
            continue;
        tp_neighbour *all =
            tp_arena_grow(scene->build->arena, found.neighbours, (size_t)found.n_neighbours, sizeof *all);
        if (!all) break;
        (found.neighbours = all)[found.n_neighbours++] = placed_beside(scene, &own, &s);
    }
    return found;
}

void tp_add_surroundings(tp_pair_source *source, tp_surroundings *own) {
    const tp_surroundings given = *own;
    tp_add_to_form(source,
                   (const int[]){given.n_neighbours, given.n_strangers, given.n_neighbours && given.is_in_world}, 3);
    if (given.n_strangers) own->strangers = TP_TAKE(source->arena, tp_expr, given.n_strangers);
    for (int i = 0; own->strangers && i < given.n_strangers; i++) {
        own->strangers[i] = given.strangers[i];
        tp_add_numbers(source, &own->strangers[i], 1);
    }
    if (given.n_neighbours) own->neighbours = TP_TAKE(source->arena, tp_neighbour, given.n_neighbours);
    for (int i = 0; own->neighbours && i < given.n_neighbours; i++) {
        const tp_neighbour *from = &given.neighbours[i];
        tp_neighbour *n = &own->neighbours[i];
        *n = *from;
        n->sides = TP_TAKE(source->arena, tp_plane, n->n_sides);
        const int forms[] = {n->n_sides, n->shape ? tp_shape_type_index(n->shape->type) : -1, n->is_for_turned,
                             n->is_floor};
        tp_add_to_form(source, forms, TP_COUNT(forms));
        if (n->catalogue) tp_add_to_form(source, (const int[]){(int)n->index->value}, 1); /* no other has its faces */
        if (n->shape && (n->shape = TP_TAKE(source->arena, tp_shape, 1))) {
            *n->shape = *from->shape;
            tp_add_shape_numbers(source, n->shape);
        }
        tp_add_numbers(source, &n->index, 1);
        tp_add_numbers(source, &n->leads, 1);
        tp_add_numbers(source, n->at.at, 3);
        tp_add_numbers(source, &n->slack, 1);
        tp_add_numbers(source, &n->radius, 1);
        for (int k = 0; n->sides && k < n->n_sides; k++) {
            n->sides[k] = from->sides[k];
            tp_add_numbers(source, n->sides[k].normal.at, 3);
            tp_add_numbers(source, &n->sides[k].offset, 1);
        }
    }
}
