/* A point or a line in an ellipsoid has one nearest point while its depth is below c^2 / h, where c is the least radius
 * and h the reach along the normal. These are shares of that depth. */
#pragma once

#define TP_DEEPEST_IN_ELLIPSOID 0.5  /* the most that a contact can model */
#define TP_STIFFEST_IN_ELLIPSOID 0.6 /* the normal's rate stops growing */
#define TP_THROUGH_ELLIPSOID 0.7     /* a ridge's line goes through it beyond the ridge's ends, or the row has ended */
#define TP_POLE_OF_ELLIPSOID 0.9     /* the search for the nearest point goes no deeper */
