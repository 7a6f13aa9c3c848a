#pragma once

/* Raise it with any change that can alter a row's bits or its reasons: in sampling, expressions, geometry, laws or
 * solvers. Journals of another version are refused, and `replay` says when it meets one. */
#define TP_ENGINE_VERSION 2
