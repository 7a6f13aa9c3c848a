/* A contact's `between`: from names and wildcards to pairs of shapes. */
#include "geometry/geometry.h"
#include "geometry/shapes/ellipsoid.h"
#include "geometry/shapes/outline.h"
#include "geometry/turned/features.h"
#include "geometry/turned/turned.h"
#include "study/model.h"

#include <stdio.h>
#include <string.h>

typedef struct side {
    int *shapes;
    int count;
} side;

static const char *own_name(const tp_shape *shape) { return strchr(shape->name, '.') + 1; }

_Noreturn static void reject_no_shape(tp_reader *r, tp_yaml node, const tp_item *body) {
    if (!body)
        TP_REJECT(r, node->origin, "'%.60s' matches no shape; a * stands at the end of a body's or a shape's name",
                  node->text);
    if (!body->n_shapes)
        TP_REJECT(r, node->origin, "body '%s' has no 'shapes', so nothing can touch it; give it one",
                  r->plan->model.bodies[body->index].name);
    tp_offer offer = {.guess.written = node->text};
    for (int i = 0; i < body->n_shapes; i++) tp_offer_name(r, &offer, r->shapes[body->first_shape + i].name);
    TP_REJECT(r, node->origin, "unknown shape '%.60s'%s", node->text, tp_offer_text(r, &offer, "the body has"));
}

static void add_shapes(tp_reader *r, tp_yaml node, side *to) {
    const tp_model *model = &r->plan->model;
    const char *text = tp_read_scalar(r, node, "between", "a body or a body.shape"), *dot = strchr(text, '.');
    const char *bodies = dot ? TP_TEXT(r, "%.*s", (int)(dot - text), text) : text, *shapes = dot ? dot + 1 : "*";
    const tp_item *body = strchr(bodies, '*') ? NULL : tp_find_item(r, node->origin, bodies, TP_OF_BODY);
    int first = body ? body->first_shape : 0, count = body ? body->n_shapes : model->n_shapes, before = to->count;
    tp_spend_comparisons(r, node->origin, (size_t)count);
    for (int s = first; s < first + count; s++) {
        const tp_shape *shape = &r->shapes[s];
        if (tp_name_matches(bodies, model->bodies[shape->body].name) && tp_name_matches(shapes, own_name(shape)))
            TP_APPEND(r, &r->scratch, int, to->shapes, to->count, s);
    }
    if (to->count == before) reject_no_shape(r, node, body);
}

/* What was first listed under two numbers; or NULL, and it is `value` from now on. */
static const void *list_once(tp_reader *r, tp_names *listed, char kind, int a, int b, const void *value) {
    char key[32];
    snprintf(key, sizeof key, "%c%x %x", kind, (unsigned)a, (unsigned)b);
    const void *earlier = tp_names_find(listed, key);
    if (earlier) return earlier;
    size_t bytes = strlen(key) + 1;
    tp_remember(r, listed, memcpy(TP_SCRATCH(r, char, bytes), key, bytes), value);
    return NULL;
}

/* What a round shape needs of a hollow one that it meets. */
static void check_hollow(tp_reader *r, tp_origin at, int inner_index, const tp_shape *outer, tp_names *listed) {
    const tp_shape *inner = &r->shapes[inner_index];
    if (tp_has_surface(outer, TP_SURFACE_HOLLOW) && tp_has_surface(inner, TP_SURFACE_BALL) && !tp_shape_is_point(inner))
        tp_demand(r, at, tp_lt(inner->radius, outer->radius), NULL,
                  "the radius of '%s' must be below that of '%s', in which it moves", inner->name, outer->name);
    if (!tp_has_surface(outer, TP_SURFACE_POCKET)) return;
    if (outer->own[TP_CCC_BLEND] && !tp_has_surface(inner, TP_SURFACE_BALL))
        TP_REJECT(r, at, "the 'blend' of the ccc '%s' is for circles alone, and '%s' is a %s; remove it", outer->name,
                  inner->name, inner->type->name);
    if (tp_is_bounded(outer)) return;
    const tp_shape *other = list_once(r, listed, 'c', inner_index, outer->body, outer);
    if (other)
        TP_REJECT(r, at,
                  "'%s' meets both '%s' and '%s', which are solid without end, so each would fill the other's pocket; "
                  "give each ccc a 'reach', or pair each circle with its own",
                  inner->name, other->name, outer->name);
}

/* What an ellipsoid needs of what it meets. */
static void check_ellipsoid(tp_reader *r, tp_origin at, const tp_shape *own, const tp_shape *other) {
    if (!tp_has_surface(own, TP_SURFACE_ELLIPSOID)) return;
    tp_expr most = tp_greatest_radius(own), aspect = tp_div(most, tp_least_radius(own));
    if (other->type == &tp_ellipsoid_type || other->type == &tp_cylinder_type || other->type == &tp_revolved_type)
        tp_demand(r, at, tp_le(aspect, tp_like(aspect, TP_MOST_ASPECT_IN_PAIR * (1 + 1e-12))), aspect,
                  "to meet another ellipsoid, a cylinder or a revolved, the greatest radius of '%s' may be at most %d "
                  "times its least",
                  own->name, TP_MOST_ASPECT_IN_PAIR);
    if (tp_has_surface(other, TP_SURFACE_HOLLOW))
        tp_demand(r, at, tp_lt(tp_mul(most, aspect), other->radius), tp_mul(most, aspect),
                  "'%s' must touch '%s' at one point, so its greatest radius of curvature, the greatest radius squared "
                  "over the least, must be below the socket's",
                  own->name, other->name);
}

static bool varies(const tp_shape *shape) { return shape->type == &tp_convex_type && !shape->polyhedron; }

/* Two such shapes of different rounding are not one solid, and each must know where the other's faces are. */
static void prepare_for_seams(tp_reader *r, tp_origin at, tp_shape *own) {
    const tp_model *model = &r->plan->model;
    if (!varies(own) || tp_features_in_rows(own)) return;
    tp_spend_comparisons(r, at, (size_t)model->n_shapes);
    for (const tp_shape *s = r->shapes; s < r->shapes + model->n_shapes; s++)
        if (varies(s) && s->rounding != own->rounding &&
            (s->body == own->body || (model->bodies[s->body].fixed && model->bodies[own->body].fixed)))
            tp_find_features_in_rows(r, own);
}

static bool is_new_pair(tp_reader *r, tp_origin at, const tp_contact *contact, int a, int b, tp_names *listed) {
    const tp_shape *first = &r->shapes[a], *second = &r->shapes[b];
    if (first->body == second->body) return false;
    const tp_contact *earlier = list_once(r, listed, 'p', a < b ? a : b, a < b ? b : a, contact);
    if (earlier == contact) return false;
    if (earlier)
        TP_REJECT(r, at, "the pair of '%s' and '%s' is already in the contact '%s' on line %d; list it once",
                  first->name, second->name, earlier->name, earlier->origin.line);
    if (!tp_shapes_meet(first, second) && (first->recipe || second->recipe || tp_meet_in_pocket(first, second)))
        TP_REJECT(
            r, at,
            "'%s' and '%s' both have no end, so they cannot touch; name the shapes that should meet, as body.shape",
            first->name, second->name);
    if (!tp_shapes_meet(first, second))
        TP_REJECT(r, at, "a %s ('%s') cannot touch a %s ('%s'); name the shapes that should meet, as body.shape",
                  first->type->name, first->name, second->type->name, second->name);
    if (listed->count > TP_MAX_PAIRS)
        TP_REJECT(r, at, "the model passes the limit of %d pairs of shapes", TP_MAX_PAIRS);
    check_ellipsoid(r, at, first, second);
    check_ellipsoid(r, at, second, first);
    if (first->meridian || second->meridian)
        tp_prepare_for_turned(r, at, first->meridian ? first : second, &r->shapes[first->meridian ? b : a]);
    prepare_for_seams(r, at, &r->shapes[a]);
    prepare_for_seams(r, at, &r->shapes[b]);
    check_hollow(r, at, a, second, listed);
    check_hollow(r, at, b, first, listed);
    return true;
}

void tp_read_pairs(tp_reader *r, tp_yaml between, tp_contact *contact, tp_names *listed) {
    tp_expect_list(r, between, "between", 2, "[ball, plate] or [ball, [floor, wall]]");
    side sides[2] = {0};
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < tp_item_count(between->items[s]); i++)
            add_shapes(r, tp_item_at(between->items[s], i), &sides[s]);
    tp_spend_comparisons(r, between->origin, (size_t)sides[0].count * (size_t)sides[1].count);
    tp_pair *pairs = NULL;
    for (int i = 0; i < sides[0].count; i++)
        for (int j = 0; j < sides[1].count; j++) {
            tp_pair pair = {{sides[0].shapes[i], sides[1].shapes[j]}};
            if (is_new_pair(r, between->origin, contact, pair.shape[0], pair.shape[1], listed))
                TP_APPEND(r, r->kept, tp_pair, pairs, contact->n_pairs, pair);
        }
    if (!pairs)
        TP_REJECT(r, between->origin, "'between' gives no pair, as shapes of one body never touch; name two bodies");
    contact->pairs = pairs;
}
