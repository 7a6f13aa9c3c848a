/* Coulomb's law as a projection (Alart and Curnier): p and u obey it if p = P(p - r u), for any r > 0. */
#pragma once

#include "kernels/cone/contact.h"
#include "kernels/lanes/lanes.h"

/* P(z) and its derivatives. Index 0 of `by_normal` and `by_trial` is along `heading`, and 1 is across it. */
typedef struct tp_coulomb {
    tp_real impulse[3];
    tp_real heading[2], by_normal[2], by_trial[2];
} tp_coulomb;

TP_INLINE tp_real tp_where(tp_mask mask, tp_real x) { return (tp_real)(mask & (tp_mask)x); }

/* The larger, or NaN if either is. */
TP_INLINE tp_real tp_worse(tp_real a, tp_real b) { return tp_vselect(b <= INFINITY, tp_vmax(b, a), b); }

TP_INLINE double tp_worst_lane(tp_real x) {
    double worst = 0;
    for (int k = 0; k < TP_WIDTH; k++)
        if (x[k] > worst || isnan(x[k])) worst = x[k];
    return worst;
}

/* Slides on the rim of the disc. Gives the mask of the trials that lie less than `slack` outside it. */
TP_INLINE tp_mask tp_slide_on_disc(tp_coulomb *law, const tp_real z[3], tp_real mu, tp_real slack, bool planar) {
    tp_real radius = mu * law->impulse[0], zero = tp_splat(0), one = tp_splat(1);
    tp_real length = planar ? tp_vabs(z[1]) : tp_vsqrt(tp_vfma(z[1], z[1], z[2] * z[2]));
    tp_mask moves = length > zero;
    tp_real inverse = planar ? zero : tp_where(moves, one / length);
    law->heading[0] = planar ? tp_vselect(z[1] < zero, -one, one) : tp_vselect(moves, z[1] * inverse, one);
    law->heading[1] = z[2] * inverse;
    for (int k = 0; k < 2; k++) law->impulse[1 + k] = radius * law->heading[k];
    law->by_normal[0] = mu;
    law->by_trial[1] = radius * inverse;
    return length < radius + slack;
}

/* Likewise on a side of the polygon, or at a corner. */
TP_INLINE tp_mask tp_slide_on_polygon(tp_coulomb *law, const tp_real z[3], tp_real mu, tp_real slack,
                                      const tp_facets *facets) {
    tp_real out = tp_splat(-INFINITY), *heading = law->heading;
    for (int side = 0; side < facets->count; side++) {
        tp_real x = tp_splat(facets->outwards[side][0]), y = tp_splat(facets->outwards[side][1]);
        tp_real distance = tp_vfma(x, z[1], y * z[2]);
        tp_mask farther = distance > out;
        out = tp_vselect(farther, distance, out);
        heading[0] = tp_vselect(farther, x, heading[0]);
        heading[1] = tp_vselect(farther, y, heading[1]);
    }
    tp_real radius = mu * law->impulse[0], apothem = radius * facets->apothem;
    tp_real across = heading[0] * z[2] - heading[1] * z[1];
    tp_mask on_side = tp_vabs(across) < radius * facets->half_side;
    tp_real corner = tp_vselect(across < tp_splat(0), -mu, mu) * facets->half_side;
    across = tp_vselect(on_side, across, corner * law->impulse[0]);
    law->impulse[1] = apothem * heading[0] - across * heading[1];
    law->impulse[2] = apothem * heading[1] + across * heading[0];
    law->by_normal[0] = mu * facets->apothem;
    law->by_normal[1] = tp_where(~on_side, corner);
    law->by_trial[1] = tp_where(on_side, tp_splat(1));
    return out < apothem + slack;
}

/* A trial within `slack` [N s] of closing or of sticking gets the derivatives of that state. */
TP_INLINE tp_coulomb tp_coulomb_law(const tp_real z[3], tp_real mu, tp_real slack, int rows, const tp_facets *facets) {
    tp_coulomb law = {.impulse = {tp_vmax(tp_splat(0), z[0])}, .heading = {tp_splat(1)}};
    if (rows == 1) return law;
    tp_mask inside = rows == 3 && facets->count ? tp_slide_on_polygon(&law, z, mu, slack, facets)
                                                : tp_slide_on_disc(&law, z, mu, slack, rows == 2);
    tp_mask rubs = (z[0] > -slack) & (mu > tp_splat(0)), sticks = inside & rubs;
    for (int k = 0; k < 2; k++) {
        law.impulse[1 + k] = tp_vselect(sticks, z[1 + k], law.impulse[1 + k]);
        law.by_normal[k] = tp_where(rubs & ~sticks, law.by_normal[k]);
        law.by_trial[k] = tp_vselect(sticks, tp_splat(1), law.by_trial[k]);
    }
    return law;
}
