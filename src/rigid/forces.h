/* The `forces` analysis: frictionless contact forces and accelerations at the initial state. */
#pragma once

#include "mechanics/driver.h"

extern const tp_driver tp_forces_driver;
