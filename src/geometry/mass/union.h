/* The mass of a union of convex pieces, in plain numbers. docs/mass.md has the method. */
#pragma once

#include "base/arena.h"
#include "geometry/mass/figure.h"

/* A solid's mass at unit density: its volume, its centre, and the integrals of r r' about that, row by row. */
enum { TP_MASS_VOLUME, TP_MASS_CENTRE, TP_MASS_SECOND = TP_MASS_CENTRE + 3, TP_MASS_NUMBERS = TP_MASS_SECOND + 9 };

/* From its moments about an origin. */
void tp_write_mass(tp_figure sum, double *results);

/* The numbers of a piece follow its own mass: the width in a plane, or 1; a ball's radius, or 0; a box along the axes
 * that holds it; and then each side's normal and offset. */
enum {
    TP_PIECE_WEIGHT = TP_MASS_NUMBERS,
    TP_PIECE_RADIUS,
    TP_PIECE_LOW,
    TP_PIECE_HIGH = TP_PIECE_LOW + 3,
    TP_PIECE_SIDES = TP_PIECE_HIGH + 3,
    TP_SIDE_NUMBERS = 4
};

/* If any piece is curved, so that it is neither a ball nor what lies behind its sides, the numbers of each as a *lump*
 * follow those of all. Its own are a turned shape's zones, the vertices of a hull that varies, or three half widths. */
enum { TP_LUMP_AXES, TP_LUMP_AT = 9, TP_LUMP_ROUNDING = 12, TP_LUMP_OWN };
typedef enum tp_lump_kind { TP_BOX_LUMP, TP_HULL_LUMP, TP_OVAL_LUMP, TP_TURNED_LUMP } tp_lump_kind;
typedef struct tp_lump_form {
    tp_lump_kind kind;
    int n_own;
    const struct tp_polyhedron *polyhedron;
    const struct tp_meridian *meridian;
} tp_lump_form;

/* The results follow the union's mass: 1 if the work passed its limit, else 0. There is no volume without memory. */
enum { TP_UNION_IS_TOO_COSTLY = TP_MASS_NUMBERS, TP_UNION_RESULTS };

typedef struct tp_union {
    int dimensions, count;
    const int *n_sides; /* of each piece; 0 for a ball, and for a curved one, whose radius is 0 */
    int most_crossings;
    const tp_lump_form *lumps; /* or NULL */
} tp_union;

/* These are the functions of a tp_derivation, whose data is a tp_union. */
void *tp_union_create_work(const void *data, tp_arena *arena);
void tp_weigh_union(const void *data, void *work, const double *pieces, double *results);
