/* The analysis `rigid`: rigid contact with located events. With friction, `forces` is its first instant. */
#pragma once

#include "driver/driver.h"

extern const tp_driver tp_events_driver;
