#include "mechanics/covers.h"

#include "geometry/pair.h"
#include "mechanics/sites.h"

/* A point is on a side within the first share of the part's size, which is more than a fence's slack. A neighbour
 * covers it if it holds the point that is the second share in front. */
static const double ON_SIDE = 1e-5, IN_FRONT = 1e-4;
/* It is on a cover's rim within this share, which is more than a mate sinks into the neighbour in a step. */
static const double ON_RIM = 1e-3;
/* A normal that leans by less than this towards a side is not that side's [rad]. */
static const double LEAST_LEAN = 1e-3;

static bool has_facets(const tp_shape *shape) {
    return tp_has_surface(shape, TP_SURFACE_FACETED) && tp_has_sides(shape);
}

/* In its body's frame. NULL without memory. */
static tp_plane *sides_of(tp_arena *arena, const tp_shape *shape, int *count) {
    tp_plane *sides = TP_TAKE(arena, tp_plane, tp_most_sides(shape) + 1);
    *count = sides && !tp_is_flat(shape) ? shape->type->sides(shape, sides) : 0;
    if (sides && tp_is_flat(shape)) sides[(*count)++] = (tp_plane){shape->direction, tp_like(shape->at.at[0], 0)};
    for (int i = 0; i < *count; i++) sides[i].offset = tp_add(sides[i].offset, tp_dot(sides[i].normal, shape->at));
    return sides;
}

static tp_expr height_over(tp_plane plane, tp_vec place) { return tp_sub(tp_dot(plane.normal, place), plane.offset); }

/* Of another fixed body. */
static tp_plane moved_between(tp_plane plane, const tp_pose *from, const tp_pose *to) {
    tp_vec normal = tp_mat_vec(from->rotation, plane.normal);
    return (tp_plane){tp_mat_transposed_vec(to->rotation, normal),
                      tp_add(plane.offset, tp_dot(normal, tp_vec_sub(from->start, to->start)))};
}

/* A neighbour's side that has all of the part behind it bounds nothing: the two may be flush there. The cover has no
 * `bounds` if it is empty in every row. */
static tp_cover cover_by(tp_arena *arena, const tp_shape *part, tp_plane side, const tp_plane *others, int n_others) {
    tp_cover cover = {side, 0, TP_TAKE(arena, tp_plane, n_others)};
    tp_expr size = part->type->bound(part).radius, flush = tp_scale(TP_FLUSH, size);
    for (const tp_plane *other = others; cover.bounds && other < others + n_others; other++) {
        tp_expr cosine = tp_dot(other->normal, side.normal), is_idle = tp_lt(cosine, tp_like(size, TP_FLUSH));
        tp_plane bound = {other->normal, tp_fms(tp_scale(IN_FRONT, size), cosine, other->offset)};
        tp_expr leaves_some = tp_boolean(size->graph, false);
        for (int i = 0; i < part->n_vertices; i++) {
            tp_vec vertex = tp_shape_vertex(part, i);
            is_idle = tp_and(is_idle, tp_lt(height_over(*other, vertex), flush));
            leaves_some = tp_or(leaves_some, tp_and(tp_gt(height_over(side, vertex), tp_scale(-ON_SIDE, size)),
                                                    tp_lt(height_over(bound, vertex), tp_neg(flush))));
        }
        if (tp_is_always(is_idle)) continue;
        if (tp_is_never(tp_or(is_idle, leaves_some))) return (tp_cover){0};
        bound.offset = tp_select(is_idle, tp_add(other->offset, size), bound.offset);
        cover.bounds[cover.n_bounds++] = bound;
    }
    return cover;
}

static bool may_cover(const tp_scene *scene, const tp_shape_site *own, const tp_shape *other) {
    const tp_body *bodies = scene->model.bodies;
    if (other == own->shape || (bodies[other->body].fixed ? -1 : other->body) != own->owner) return false;
    if (!has_facets(other)) return tp_is_flat(other);
    tp_shape_site s = tp_site_of_shape(scene, other);
    return !tp_is_constant(own->radius) || !tp_is_constant(s.radius) ||
           !(tp_known_distance(own->centre, s.centre) > (1 + IN_FRONT) * (own->radius->value + s.radius->value));
}

tp_covers tp_find_covers(const tp_scene *scene, int shape) {
    tp_arena *arena = scene->build->arena;
    const tp_shape *part = &scene->model.shapes[shape];
    tp_covers found = {0};
    if (!has_facets(part)) return found;
    tp_shape_site site = tp_site_of_shape(scene, part);
    for (const tp_shape *other = scene->model.shapes; other < scene->model.shapes + scene->model.n_shapes; other++) {
        if (!may_cover(scene, &site, other)) continue;
        int n_sides = 0, n_others = 0;
        tp_plane *sides = sides_of(arena, part, &n_sides), *others = sides_of(arena, other, &n_others);
        for (int k = 0; k < n_others && other->body != part->body; k++)
            others[k] = moved_between(others[k], &scene->bodies[other->body].pose, &scene->bodies[part->body].pose);
        for (int i = 0; i < n_sides && others; i++) {
            tp_cover cover = cover_by(arena, part, sides[i], others, n_others);
            tp_cover *all = cover.bounds ? tp_arena_grow(arena, found.of, (size_t)found.count, sizeof *all) : NULL;
            if (all) (found.of = all)[found.count++] = cover;
        }
    }
    return found;
}

/* A touch, in the part's frame. */
typedef struct spot {
    tp_vec place, out;
    tp_expr size;
    tp_expr is_of_a_side; /* a mask: its normal is some side's own */
    tp_expr is_outside;   /* a mask: of its fences, so that its gap no longer tells its place */
} spot;

static tp_expr is_along(tp_expr cosine) { return tp_gt(cosine, tp_like(cosine, 1 - LEAST_LEAN * LEAST_LEAN / 2)); }

/* A mask. On the rim of one cover, as at the foot of a wall, a spot is exposed; between two it is not. */
static tp_expr is_covered(tp_covers covers, const spot *s) {
    tp_expr within = tp_boolean(s->size->graph, false), on_rim = within, rim = tp_scale(ON_RIM, s->size);
    tp_vec none = tp_vec_zero(rim->graph), open = none;
    for (const tp_cover *cover = covers.of; cover < covers.of + covers.count; cover++) {
        tp_expr lean = tp_dot(cover->side.normal, s->out), height = height_over(cover->side, s->place);
        tp_expr holds = tp_and(tp_gt(lean, tp_like(lean, LEAST_LEAN)), tp_or(is_along(lean), tp_not(s->is_of_a_side)));
        holds = tp_and(holds, tp_or(tp_gt(height, tp_scale(-ON_SIDE, s->size)), s->is_outside));
        tp_vec foot = tp_vec_fma(tp_neg(height), cover->side.normal, s->place), outward = none;
        for (const tp_plane *bound = cover->bounds; bound < cover->bounds + cover->n_bounds; bound++) {
            tp_expr past = height_over(*bound, foot);
            tp_expr margin =
                tp_select(is_along(tp_abs(tp_dot(bound->normal, cover->side.normal))), tp_like(rim, 0), rim);
            holds = tp_and(holds, tp_lt(past, margin));
            outward = tp_vec_fma(tp_number(tp_gt(past, tp_neg(margin))), bound->normal, outward);
        }
        within = tp_or(within, tp_and(holds, tp_eq(tp_dot(outward, outward), tp_like(lean, 0))));
        on_rim = tp_or(on_rim, holds);
        open = tp_vec_fma(tp_number(holds), outward, open);
    }
    return tp_or(within, tp_and(on_rim, tp_lt(tp_dot(open, open), tp_like(rim, LEAST_LEAN))));
}

void tp_hide_covered(tp_arena *arena, tp_covers covers, const tp_shape *shape, const tp_pose *pose, int side,
                     tp_touch *touches, int count) {
    int n_sides = 0;
    const tp_plane *sides = covers.count ? sides_of(arena, shape, &n_sides) : NULL;
    for (tp_touch *touch = touches; sides && touch < touches + count; touch++) {
        tp_vec out = side ? touch->normal : tp_vec_neg(touch->normal);
        tp_vec place =
            tp_mat_transposed_vec(pose->rotation, tp_vec_fma(tp_scale(-0.5, touch->gap), out, touch->arm[side]));
        out = tp_mat_transposed_vec(pose->rotation, out);
        tp_expr never = tp_boolean(touch->gap->graph, false), size = shape->type->bound(shape).radius;
        spot s = {place, out, size, never, touch->is_outside ? touch->is_outside : never};
        for (int i = 0; i < n_sides; i++)
            s.is_of_a_side = tp_or(s.is_of_a_side, is_along(tp_dot(sides[i].normal, out)));
        tp_expr hidden = tp_and(is_covered(covers, &s), touch->exists);
        touch->gap = tp_select(hidden, tp_add(tp_abs(touch->gap), size), touch->gap);
        touch->distance = tp_select(hidden, tp_max(touch->distance, tp_like(size, 0)), touch->distance);
        touch->too_deep = tp_and(touch->too_deep, tp_not(hidden));
        if (touch->is_outside)
            touch->is_outside = tp_or(touch->is_outside, hidden);
        else
            touch->exists = tp_and(touch->exists, tp_not(hidden));
    }
}
