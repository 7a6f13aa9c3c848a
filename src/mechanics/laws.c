#include "mechanics/laws.h"

#define SQRT_2 1.4142135623730951
#define SQRT_2E 2.3316439815971242 /* sqrt(2 e), which puts the top of the Stribeck hump at the breakaway value */

tp_expr tp_friction_width(const tp_friction *friction, tp_expr slip_velocity) {
    return friction->breakaway ? tp_scale(0.1, friction->breakaway_velocity) : slip_velocity;
}

tp_expr tp_stribeck(const tp_friction *friction, tp_expr speed) {
    tp_expr hump = tp_scale(SQRT_2E, tp_sub(friction->breakaway, friction->coulomb));
    tp_expr u = tp_div(speed, tp_scale(SQRT_2, friction->breakaway_velocity));
    tp_expr coulomb = tp_tanh(tp_div(speed, tp_friction_width(friction, NULL)));
    tp_expr sliding = tp_fma(friction->coulomb, coulomb, tp_mul(friction->viscous, speed));
    /* Far out the hump is nothing, and subnormal numbers would be slow. */
    tp_expr decay = tp_exp(tp_max(tp_neg(tp_square(u)), tp_like(u, -200)));
    return tp_fma(tp_mul(hump, u), decay, sliding);
}

tp_expr tp_friction_coefficient(const tp_contact *contact, tp_expr speed) {
    if (contact->friction.breakaway) return tp_stribeck(&contact->friction, speed);
    return tp_mul(contact->friction.coulomb, tp_tanh(tp_div(speed, contact->slip_velocity)));
}

bool tp_has_friction(const tp_friction *friction) { return friction->breakaway || !tp_is_value(friction->coulomb, 0); }

/* Newton's correction to x in L(x) = y, where L(x) = coth x - 1/x is Langevin's function, for x below 2. There
 * L(x) / x = (x cosh x - sinh x) / (x^2 sinh x) is a ratio of two series without cancellation. */
static tp_expr correction_near_zero(tp_expr x, tp_expr y) {
    enum { TERMS = 12 };
    double above[TERMS], below[TERMS];
    for (int k = 0; k < TERMS; k++) {
        below[k] = k ? below[k - 1] / (2 * k * (2 * k + 1)) : 1;
        above[k] = below[k] / (2 * k + 3);
    }
    tp_expr ratio = tp_div(tp_polynomial(tp_square(x), above, TERMS), tp_polynomial(tp_square(x), below, TERMS));
    tp_expr value = tp_mul(x, ratio);
    tp_expr slope = tp_fms(value, value, tp_offset(tp_scale(-2, ratio), 1));
    return tp_div(tp_sub(y, value), slope);
}

/* The same for larger x, from 1 - L(x) = 1/x - q with q = coth x - 1, and from `rest` = 1 - y. */
static tp_expr correction_far_out(tp_expr x, tp_expr rest) {
    tp_expr q = tp_div(tp_like(x, 2), tp_expm1(tp_min(tp_scale(2, x), tp_like(x, 600))));
    tp_expr residual = tp_fms(x, tp_add(q, rest), tp_like(x, 1));
    tp_expr slope = tp_fms(tp_mul(x, q), tp_mul(x, tp_offset(q, 2)), tp_like(x, 1));
    return tp_mul(x, tp_div(residual, slope));
}

/* With x = chi (1 + e) / 2, the condition chi (1 + e) = ln((1 + chi) / (1 - chi e)) is L(x) = (1 - e) / (1 + e), which
 * has no false root. Kroeger's inverse (J. Non-Newtonian Fluid Mech. 223, 2015) is within 0.3%, so three of Newton's
 * steps reach rounding. */
static tp_expr calibrated(tp_expr e) {
    static const double kroeger[] = {3, -1.2, -0.2, 0.4};
    tp_expr scale = tp_inverse(tp_offset(e, 1));
    tp_expr y = tp_mul(tp_offset(tp_neg(e), 1), scale), rest = tp_mul(tp_scale(2, e), scale);
    tp_expr x = tp_div(tp_mul(y, tp_polynomial(tp_square(y), kroeger, 4)), tp_mul(rest, tp_offset(y, 1)));
    tp_expr small = tp_lt(x, tp_like(x, 2));
    for (int i = 0; i < 3; i++)
        x = tp_add(x, tp_select(small, correction_near_zero(x, y), correction_far_out(x, rest)));
    return tp_mul(tp_scale(2, x), scale);
}

tp_expr tp_damping_factor(tp_damping_law law, tp_expr restitution) {
    tp_expr e = restitution, lost = tp_offset(tp_neg(e), 1), lost_energy = tp_mul(lost, tp_offset(e, 1));
    switch (law) {
    case TP_LAW_HUNT_CROSSLEY: return tp_scale(1.5, lost);
    case TP_LAW_LANKARANI_NIKRAVESH: return tp_scale(0.75, lost_energy);
    case TP_LAW_FLORES: return tp_div(tp_scale(1.6, lost), e);
    case TP_LAW_GONTHIER: return tp_div(lost_energy, e);
    case TP_LAW_CALIBRATED: break;
    }
    return calibrated(e);
}
