#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

tp_status tp_fail(tp_error *err, tp_status status, const char *format, ...) {
    if (!err) return status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;
    return status;
}
