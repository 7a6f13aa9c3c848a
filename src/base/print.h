#pragma once

#include <stdarg.h>
#include <stdio.h>

/* Inside a function that takes `format` and what follows it, prints them into the array `text`. */
#define TP_FORMAT_INTO(text, format)                                                                                   \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        vsnprintf(text, sizeof(text), format, arguments);                                                              \
        va_end(arguments);                                                                                             \
    } while (0)
