#include "mechanics/sticking.h"

#include "mechanics/details.h"
#include "mechanics/elasticity.h"
#include "mechanics/laws.h"
#include "mechanics/lengths.h"
#include "mechanics/masses.h"

/* Of shapes without a material: that of steel, and near that of most solids. */
static const double POISSON = 0.3;
/* The direction of sliding friction follows that of the motion over the spring's length, which in fast sliding is far
 * quicker than any step. So the state follows at most at this many times the contact's own frequency, and the force
 * leads it by what that costs. */
static const double FASTEST_TURN = 2;
/* The |gain - 1| from which the spring takes all of the gain. Beyond 0.61 its force could pass the limit. */
static const double WHOLE_GAIN = 0.6;
/* Once shaken down, the spring takes a gain above 1 only where 1 - rho^2 is below the inverse of this. */
static const double RISE_TO_GAIN = 4;
/* The most of the stiffness that a core has. That of a real patch has all, but the annulus's stretch needs some. */
static const double MOST_CORE = 0.9;
/* Rounds of iteration for rho at a touch. What they leave costs steps, and no accuracy. */
enum { TOUCH_ROUNDS = 2 };

bool tp_sticks(const tp_contact *contact) {
    return tp_has_friction(&contact->friction) && !contact->friction.breakaway && !contact->slip_velocity;
}

/* Mindlin's 8 G* a over Hertz's 2 E* a. A shape without a material is taken to be of the other's. */
tp_expr tp_stiffness_ratio(const tp_scene *scene, const tp_scene_point *point) {
    tp_expr normal = tp_constant(scene->build->graph, 0), shear = normal;
    for (int side = 0; side < 2; side++) {
        const tp_shape *shape = &scene->model.shapes[point->shape[side]];
        if (!shape->compliance) continue;
        normal = tp_add(normal, shape->compliance);
        shear = tp_add(shear, shape->shear_compliance);
    }
    if (tp_is_value(shear, 0)) return tp_like(shear, 2 * (1 - POISSON) / (2 - POISSON));
    return tp_div(tp_scale(4, normal), shear);
}

/* kappa / mu; 0 in a row without friction, whose spring then stays slack. */
static tp_expr ratio_over_mu(const tp_scene *scene, const tp_scene_point *point) {
    tp_expr mu = scene->model.contacts[point->contact].friction.coulomb, zero = tp_like(mu, 0);
    return tp_select(tp_gt(mu, zero), tp_div(tp_stiffness_ratio(scene, point), mu), zero);
}

/* The rate at which the tangential velocity loads the shear [m/s]: gain kappa n v / mu. */
static tp_vec loading(const tp_scene *scene, const tp_scene_point *point, tp_expr gain) {
    tp_expr factor = tp_mul(ratio_over_mu(scene, point), tp_point_exponent(scene, point));
    return tp_vec_scale(tp_mul(factor, gain), tp_tangential_velocity(scene, point));
}

static tp_vec direction_of(const tp_scene *scene, tp_vec v) {
    if (scene->model.dimensions == 3) return tp_vec_scale(tp_inverse(tp_positive_norm(v)), v);
    v.at[0] = tp_select(tp_lt(v.at[0], tp_like(v.at[0], 0)), tp_like(v.at[0], -1), tp_like(v.at[0], 1));
    return v;
}

/* v / length, cut down to unit size. */
static tp_vec bounded_ratio(tp_vec v, tp_expr length) {
    return tp_vec_scale(tp_inverse(tp_max(tp_offset(tp_size(v), TP_TINY), length)), v);
}

/* The contact tilts with the normal, and twists about it with the two bodies' mean spin. */
static tp_vec turning_of(const tp_scene *scene, const tp_scene_point *point) {
    if (point->inner) return tp_vec_zero(scene->build->graph);
    tp_vec normal = point->touch.normal, tilt = tp_map_vec(scene->coasting, normal);
    tp_vec spins = tp_vec_add(scene->bodies[point->body[0]].angular, scene->bodies[point->body[1]].angular);
    return tp_vec_fma(tp_scale(0.5, tp_dot(spins, normal)), normal, tp_cross(normal, tilt));
}

/* In space: where friction points while the slider moves at `slip`, and the rate at which the shear's direction
 * follows. Unbounded, that is across / d. */
typedef struct steering {
    tp_vec rho, rate;
    tp_expr lag; /* the factor, at least 1, by which the bound slows it */
} steering;

static steering steer(const tp_scene_point *point, tp_vec direction, tp_vec load, tp_expr slip, tp_expr depth,
                      tp_expr ringing) {
    tp_expr along = tp_dot(load, direction), pace = tp_scale(FASTEST_TURN, ringing);
    tp_vec across = tp_vec_fma(tp_neg(along), direction, load);
    slip = tp_max(slip, tp_like(slip, 0));
    tp_expr inverse = tp_inverse(tp_add(pace, slip));
    tp_expr speed = tp_positive_norm(tp_vec_of(along, point->gap_rate, tp_like(along, 0)));
    tp_vec led = tp_vec_fma(tp_div(tp_mul(slip, inverse), speed), across, direction);
    return (steering){.rho = tp_vec_scale(tp_inverse(tp_positive_norm(led)), led),
                      .rate = tp_vec_scale(tp_div(tp_mul(pace, inverse), tp_offset(depth, TP_TINY)), across),
                      .lag = tp_div(tp_add(pace, slip), pace)};
}

/* A spring may take any factor on both its motion and its force, and keep its energy. At the limit that must be the
 * gain. Below it, 1 keeps Mindlin's stiffness. So the factor is gain - (1 - rho^4) relief, and this is the relief:
 * gain - 1, while that is small. */
static tp_expr relief_from(tp_expr gain) {
    tp_expr excess = tp_offset(gain, -1), fade = tp_offset(tp_neg(tp_square(tp_scale(1 / WHOLE_GAIN, excess))), 1);
    return tp_mul(excess, tp_square(tp_max(fade, tp_like(fade, 0))));
}

static tp_expr spring_gain(tp_expr gain, tp_expr relief, tp_vec rho) {
    return tp_fma(tp_offset(tp_square(tp_dot(rho, rho)), -1), relief, gain);
}

/* That factor; and the dashpot's room, which is at most 2 / (1 - rho^2) times what the spring leaves of the gain. */
typedef struct spring_shares {
    tp_expr factor, room;
} spring_shares;

static spring_shares smooth_shares(tp_expr gain, tp_vec rho) {
    tp_expr relief = relief_from(gain);
    return (spring_shares){spring_gain(gain, relief, rho),
                           tp_fma(tp_like(gain, 4), tp_min(relief, tp_like(gain, 0)), gain)};
}

/* These are not smooth, but the factor is exactly 1 wherever the limit allows, so that it ratchets nothing. */
static spring_shares shaken_down_shares(tp_expr gain, tp_vec rho) {
    tp_expr size = tp_max(tp_size(rho), tp_like(gain, TP_TINY));
    tp_expr within = tp_max(tp_offset(tp_neg(tp_dot(rho, rho)), 1), tp_like(gain, TP_TINY));
    tp_expr least = tp_mul(gain, tp_offset(tp_scale(-RISE_TO_GAIN, within), 1));
    tp_expr factor = tp_min(tp_max(least, tp_like(gain, 1)), tp_div(gain, size));
    tp_expr left = tp_max(tp_fms(factor, size, gain), tp_like(gain, 0));
    return (spring_shares){factor, tp_min(tp_div(tp_scale(2, left), within), gain)};
}

/* The force over mu K d^n of a dashpot beside the spring, with kappa times the normal one's alpha f. It is a share
 * (1 - rho^2) w / (1 + w^2) of the room that the spring leaves, so it always dissipates and never takes the sum past
 * the limit. With w = (1 + rho^2) (1 + rho^4) kappa alpha v / mu, slow motion has 1 - rho^8 of it. */
static tp_vec dashpot(const tp_scene *scene, const tp_scene_point *point, tp_vec rho, tp_expr damping, tp_expr room) {
    tp_expr squared = tp_dot(rho, rho), factor = tp_mul(tp_offset(squared, 1), tp_offset(tp_square(squared), 1));
    factor = tp_mul(tp_mul(ratio_over_mu(scene, point), damping), factor);
    tp_vec w = tp_vec_scale(factor, tp_tangential_velocity(scene, point));
    return tp_vec_scale(tp_div(tp_fms(squared, room, room), tp_offset(tp_dot(w, w), 1)), w);
}

typedef struct stuck_motion {
    tp_expr factor;
    tp_vec loading, share; /* of the shear; and the force over mu K d^n */
} stuck_motion;

static stuck_motion while_stuck(const tp_scene *scene, const tp_scene_point *point, const tp_pressing *normal,
                                tp_vec rho, spring_shares shares) {
    return (stuck_motion){shares.factor, loading(scene, point, shares.factor),
                          tp_vec_fma(shares.factor, rho, dashpot(scene, point, rho, normal->damping, shares.room))};
}

/* A patch that has shaken down. As k grows, both parts keep their forces; as it falls, both keep their stretches. */
typedef struct split_patch {
    tp_vec giving;  /* the rate at which that takes from the shear, and gives to the core's lead */
    tp_expr strain; /* the energy that the lead adds, as a part of rho^2 */
} split_patch;

static split_patch split(const tp_grip *grip, tp_vec lead, tp_vec rho, tp_expr n, tp_expr depth, tp_expr sinking) {
    tp_expr zero = tp_like(n, 0), one = tp_like(n, 1), power = tp_offset(n, -1), growth = tp_mul(power, sinking);
    depth = tp_offset(depth, TP_TINY);
    tp_expr kept = tp_pow(tp_div(tp_max(grip->core_depth, tp_like(n, TP_TINY)), depth), power);
    tp_expr core = tp_scale(MOST_CORE, tp_min(kept, one)), odds = tp_div(core, tp_sub(one, core));
    lead = tp_vec_scale(tp_inverse(depth), lead);
    tp_vec falling = tp_vec_scale(tp_select(tp_lt(kept, one), odds, zero), lead);
    return (split_patch){tp_vec_scale(growth, tp_vec_select(tp_gt(growth, zero), rho, falling)),
                         tp_mul(odds, tp_dot(lead, lead))};
}

/* A normal may jump, as from one face of a box to another. */
static tp_vec in_tangent_plane(const tp_scene *scene, const tp_scene_point *point, tp_vec v) {
    if (scene->model.dimensions == 2) return v;
    return tp_vec_fma(tp_neg(tp_dot(v, point->touch.normal)), point->touch.normal, v);
}

tp_sticking tp_stick(const tp_scene *scene, const tp_scene_point *point, const tp_grip *grip,
                     const tp_pressing *normal) {
    const tp_contact *contact = &scene->model.contacts[point->contact];
    bool spatial = scene->model.dimensions == 3;
    tp_expr n = tp_point_exponent(scene, point), mu = contact->friction.coulomb, depth = normal->depth,
            one = tp_like(n, 1);
    tp_expr slides = grip->slides, sticks = tp_not(slides), sinking = tp_neg(point->gap_rate);
    tp_vec shear = in_tangent_plane(scene, point, grip->shear), load = loading(scene, point, normal->gain);
    tp_vec lead = in_tangent_plane(scene, point, grip->core_lead), none = tp_vec_zero(n->graph);

    /* d k' / (2 k), and the part of it that is K's: the shear gives way at rho times this, and the slider makes up what
     * the limit cannot take. */
    tp_expr hardening = tp_like(n, 0);
    if (normal->stiffness->variation == TP_PER_STEP)
        hardening =
            tp_div(tp_map_get(scene->coasting, normal->stiffness), tp_scale(2, tp_offset(normal->stiffness, TP_TINY)));
    tp_expr stiffening = tp_fma(depth, hardening, tp_mul(tp_scale(0.5, tp_offset(n, -1)), sinking));
    tp_vec rho = bounded_ratio(shear, depth), direction = spatial ? direction_of(scene, shear) : shear;
    tp_expr slip = tp_sub(tp_dot(load, direction), tp_add(sinking, stiffening));

    /* The depth times the contact's frequency [m/s]. */
    tp_expr work = tp_mul(normal->force, depth);
    tp_expr ringing = tp_sqrt(tp_fma(tp_mul(n, tp_point_mobility(scene, point)), work, tp_like(n, TP_TINY * TP_TINY)));
    steering sliding = spatial ? steer(point, direction, load, slip, depth, ringing) : (steering){direction, none, one};
    split_patch patch = split(grip, lead, rho, n, depth, sinking);
    stuck_motion whole = while_stuck(scene, point, normal, rho, smooth_shares(normal->gain, rho));
    stuck_motion parted = while_stuck(scene, point, normal, rho, shaken_down_shares(normal->gain, rho));
    /* In a plane, a test would cost more than it spares. */
    tp_vec rate = tp_vec_fma(tp_neg(stiffening), rho, whole.loading);
    rate = spatial ? tp_vec_when(slides, sliding.rate, tp_vec_when(sticks, rate, none))
                   : tp_vec_select(slides, none, rate);
    rate = tp_vec_when(grip->is_shaken_down,
                       tp_vec_sub(parted.loading, tp_vec_fma(tp_mul(depth, hardening), rho, patch.giving)), rate);
    tp_vec slid = tp_vec_scale(normal->gain, sliding.rho);
    tp_vec share = spatial ? tp_vec_when(slides, slid, tp_vec_when(sticks, whole.share, none))
                           : tp_vec_select(sticks, whole.share, slid);
    share = tp_vec_when(grip->is_shaken_down, parted.share, share);
    tp_expr at_limit = tp_div(tp_square(mu), tp_scale(2, tp_mul(tp_stiffness_ratio(scene, point), n)));
    tp_expr pace = tp_div(tp_abs(sinking), ringing), reach = tp_mul(depth, tp_offset(pace, 1));
    tp_vec turning = spatial ? turning_of(scene, point) : none;
    tp_expr strain = tp_add(tp_dot(rho, rho), tp_when(grip->is_shaken_down, patch.strain, tp_like(n, 0)));
    return (tp_sticking){
        .force = tp_vec_scale(tp_mul(tp_neg(mu), normal->force), share),
        .energy = tp_mul(tp_mul(at_limit, work), tp_select(slides, one, strain)),
        .rate = tp_vec_add(rate, tp_cross(turning, grip->shear)),
        .lead_rate = tp_vec_add(tp_vec_fma(tp_neg(hardening), lead, patch.giving), tp_cross(turning, grip->core_lead)),
        .excess = (spatial ? tp_when : tp_select)(slides, slip, tp_add(tp_size(shear), point->touch.gap)),
        .turned = tp_vec_scale(tp_select(slides, depth, one), direction_of(scene, shear)),
        .scale = tp_select(slides, sliding.lag, reach),
        .turning = turning,
        .creep_rate = tp_vec_fma(stiffening, rho, loading(scene, point, tp_sub(one, whole.factor))),
        .pace = pace};
}

/* While d and the tangential displacement both grow as t, rho is the constant load / ((n + 1) d' / 2). */
tp_grip tp_grip_at_touch(const tp_scene *scene, const tp_scene_point *point, tp_expr gain) {
    tp_expr n = tp_point_exponent(scene, point), zero = tp_like(n, 0);
    tp_expr limit = tp_mul(tp_scale(0.5, tp_offset(n, 1)), tp_max(tp_neg(point->gap_rate), zero));
    tp_vec load = loading(scene, point, gain), rho = bounded_ratio(load, limit);
    for (int i = 0; i < TOUCH_ROUNDS; i++)
        rho = bounded_ratio(loading(scene, point, spring_gain(gain, relief_from(gain), rho)), limit);
    tp_expr slides = tp_gt(tp_size(load), limit);
    return (tp_grip){.slides = slides,
                     .shear =
                         tp_vec_select(slides, direction_of(scene, load), tp_vec_scale(tp_neg(point->touch.gap), rho))};
}
