/* The broad phase: which of a crowd's pairs of shapes are near, by the envelopes that hold the shapes. A row's list of
 * them (Verlet's) has a margin, so the other pairs cost nothing until some shape has drifted by half of that. */
#pragma once

#include "geometry/triple.h"

#include <stdbool.h>

typedef struct tp_listed_pair {
    int shape[2], contact, kind;
} tp_listed_pair;

typedef enum tp_envelope_form {
    TP_ANYWHERE,
    TP_BEHIND_TURNING_PLANE, /* of which a list can foresee nothing */
    TP_BEHIND_PLANE,
    TP_IN_SPHERE
} tp_envelope_form;

typedef struct tp_envelope {
    tp_envelope_form form;
    bool is_fixed;
    tp_triple centre; /* or a point of the plane */
    double radius;    /* of a plane: how far the shape may reach over it */
    tp_triple normal;
    double core; /* no point is further from the shape than from the centre, less this */
} tp_envelope;

static inline bool tp_can_be_anchored(const tp_envelope *e) { return e->form >= TP_BEHIND_PLANE; }

/* Whether two shapes may be within `margin` of each other now. */
static inline bool tp_are_near(const tp_envelope *a, const tp_envelope *b, double margin) {
    tp_triple apart = tp_minus(a->centre, b->centre);
    double reach = a->radius + b->radius + margin;
    if (a->form == TP_IN_SPHERE && b->form == TP_IN_SPHERE) return tp_inner(apart, apart) <= reach * reach;
    if (a->form == TP_ANYWHERE || b->form == TP_ANYWHERE) return true;
    return (a->form == TP_IN_SPHERE ? tp_inner(b->normal, apart) : -tp_inner(a->normal, apart)) <= reach;
}

/* No less than their gap [m]. */
double tp_most_gap(const tp_envelope *a, const tp_envelope *b);
/* The mean radius of the spheres that move. Points alone have no length to go by, and give infinity. */
double tp_typical_radius(const tp_envelope *envelopes, int n_shapes);

typedef struct tp_neighbours {
    int n_shapes, n_pairs;
    const tp_listed_pair *pairs;
    tp_envelope *anchors; /* of each shape, when the list was made */
    int count;
    int *listed; /* indices of pairs, in ascending order; with room for all */
} tp_neighbours;

/* `margins` are those of each contact [m]. */
void tp_list_neighbours(tp_neighbours *list, const tp_envelope *envelopes, const double *margins);

/* The most that any envelope reaches beyond its anchor, and that any has shrunk [m]. A NaN counts as infinite. */
typedef struct tp_straying {
    double reach, shrinkage;
} tp_straying;
tp_straying tp_straying_of(const tp_neighbours *list, const tp_envelope *envelopes);
