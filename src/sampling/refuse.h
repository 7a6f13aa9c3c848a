/* Refusing a design, with a place in the study. */
#pragma once

#define TP_REFUSE(plan, origin, err, format, ...)                                                                      \
    tp_fail(err, TP_ERR_INPUT, "%s:%d:%d: " format, (plan)->source.path, (origin).line, (origin).column, __VA_ARGS__)
