/* tp_scalar_apply on every lane of a pack, for plain code that has many numbers and no program. */
#pragma once

#include "plan/instruction.h"

void tp_apply_to_packs(tp_op op, tp_pack *result, const tp_pack *a, const tp_pack *b, const tp_pack *c);
