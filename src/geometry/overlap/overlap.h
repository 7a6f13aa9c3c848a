/* The elastic law of two convex parts with rounded edges, from the shape of their overlap, in plain numbers. It is
 * Hertz's where the overlap lies on one face, edge or corner of each, and needs no special cases where it spans more.
 * docs/convex.md has the equations. */
#pragma once

#include "geometry/solid.h"

#include <stdint.h>

/* All is for a compliance of 1/Pa, and in side 1's frame. */
typedef struct tp_overlap_law {
    double energy;
    tp_triple force, moment; /* on side 0, about side 1's origin: minus the energy's gradient */
    double normal_force;
    double hardening; /* roughly the rate of ln(force / depth^1.5) with the depth [1/m] */
    double pressure;  /* at its peak */
    double volume;
    /* The patch's, as Hertz's theory has it for its limit; infinite if the overlap has no law. */
    double size;
} tp_overlap_law;

/* Whether each of a solid's parts is clear of the others, so that it can meet another side by itself. */
bool tp_has_separate_parts(const tp_solid *solid);
/* The same, of both sides. A half-space always meets the other side by itself. */
bool tp_meet_part_by_part(const tp_side side[2]);
/* Whether a face of a region has a seam in a plane that another region has too. */
bool tp_is_flush_with_others(const tp_solid *solid, int region);
/* The index of the part that a side's feature lies on. */
int tp_part_of_feature(const tp_side *side, const tp_feature *feature);

/* Of parts that run into each other, a bit for each that is flush with a feature; 0 for a saddle, or if there are more
 * than a double holds. */
enum { TP_MOST_FLUSH_PARTS = 53 };
uint64_t tp_parts_flush_with(const tp_side *side, const tp_feature *feature);

/* A number from 1 that faces of one plane have in common; 0 of any other feature, or a saddle. */
int64_t tp_plane_of_feature(const tp_side *side, const tp_feature *feature);

/* Whether two parts' cores are apart, but by so little that a dent of this depth reaches into the crease between them.
 */
bool tp_is_crease_in_dent(const tp_side *side, int first, int second, double depth);

/* Of a part of side 0, on all that is behind a plane. */
tp_overlap_law tp_law_on_plane(const tp_side *side, int part, tp_triple normal, tp_triple point,
                               const tp_motion *a_to_b);
/* Of a ball or an ellipsoid, on whichever of those parts it overlaps most. The others end within that one. */
tp_overlap_law tp_law_on_fullest(const tp_side side[2], uint64_t parts, const tp_motion *a_to_b);
/* Of these parts of the sides. Side 0 may be a ball or an ellipsoid, and side 1 a half-space. */
tp_overlap_law tp_law_of_overlap(const tp_side side[2], const int part[2], const tp_motion *a_to_b);
