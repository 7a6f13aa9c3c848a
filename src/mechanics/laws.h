/* The constitutive laws of contact and friction. */
#pragma once

#include "expr/graph.h"
#include "plan/model.h"

/* The Stribeck curve at a signed speed: a torque, or a contact's coefficient of friction. */
tp_expr tp_stribeck(const tp_friction *friction, tp_expr speed);
/* A penalty contact's friction over its normal force, at a signed sliding speed. */
tp_expr tp_friction_coefficient(const tp_contact *contact, tp_expr speed);
/* The speed within which friction changes sign: a Stribeck curve's, or `slip_velocity` for plain Coulomb friction. */
tp_expr tp_friction_width(const tp_friction *friction, tp_expr slip_velocity);
bool tp_has_friction(const tp_friction *friction);

/* The chi of f = K d^n (1 + chi d' / v0), for a restitution in (0, 1]. */
tp_expr tp_damping_factor(tp_damping_law law, tp_expr restitution);
