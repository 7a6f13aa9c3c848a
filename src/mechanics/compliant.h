/* The motion of a scene under penalty contact: contact laws, joint reactions and accelerations. */
#pragma once

#include "mechanics/damping.h"
#include "mechanics/sticking.h"

/* What the integrator latches for a point at its located touch. */
typedef struct tp_contact_latch {
    tp_expr closed;             /* a mask. An open point has no force, whatever its gap, and costs nothing */
    tp_compression compression; /* if its contact remembers one */
    tp_grip grip;               /* if its contact sticks */
} tp_contact_latch;

/* What keeping a point's history takes. It is meant for a closed point, and none of it is masked. */
typedef struct tp_point_laws {
    tp_expr impact_speed; /* v0, if its contact remembers a compression */
    tp_sticking sticking; /* if its contact sticks */
} tp_point_laws;

/* `value` of a point, unless its shapes are far apart. While they are in every lane, nothing of the point is worked
 * out, so long as each use of it goes through here. */
static inline tp_expr tp_when_near(const tp_scene_point *point, tp_expr value, tp_expr otherwise) {
    return tp_when(point->proximity.near, value, otherwise);
}

/* `value` while the point is closed. What two values share is skipped only if both come through here. */
static inline tp_expr tp_when_closed(const tp_scene_point *point, const tp_contact_latch *latch, tp_expr value,
                                     tp_expr otherwise) {
    return tp_when_near(point, tp_when(latch->closed, value, otherwise), otherwise);
}

/* What the search for a touch follows [m]: a slot's level; else the point's gap, or a lower bound on it while its
 * shapes are far apart. */
tp_expr tp_watched_gap(const tp_scene_point *point);

/* The narrowest friction that acts on a body, as a speed [m/s] of its translation, and of its spin times its length.
 * An integrator whose errors are wider than that hops across it for ever. NULL where there is none. */
typedef struct tp_narrowest {
    tp_expr speed[2];
} tp_narrowest;

/* Of each body. NULL without memory. */
const tp_narrowest *tp_narrowest_friction(const tp_scene *scene);

/* Also requires what Hertz's theory needs of the contacts. Fills in `laws`, of each point. NULL on a failure, which
 * tp_build_status tells. */
const tp_response *tp_compliant_response(tp_scene *scene, const tp_contact_latch *latches, tp_point_laws *laws);

/* Adds what a point puts on the bodies at rest, without friction; and gives its normal force for a whole share. */
tp_expr tp_add_elastic_load(const tp_scene *scene, const tp_scene_point *point, tp_load *loads);

/* What a closed point's normal spring holds [J], the rate at which its loads add to that [W], and its force [N]. */
typedef struct tp_elastic_store {
    tp_expr energy, power, force;
} tp_elastic_store;

tp_elastic_store tp_elastic_store_of(const tp_scene *scene, const tp_scene_point *point);

/* The same response for contact forces that were found elsewhere, and are in `response` already. `loads` has all that
 * they and the force elements put on each body. False on a failure. */
bool tp_respond_to_loads(tp_scene *scene, tp_load *loads, tp_response *response);
