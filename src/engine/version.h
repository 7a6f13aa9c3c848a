#pragma once

/* Raise it with any change that can alter a row's bits or its reasons: in sampling, expressions, geometry, laws or
 * solvers. Journals of another version are refused, `replay` and `verify` say when they meet a file of one, and
 * tests/run/test_bits.py fails until it is raised. */
#define TP_ENGINE_VERSION 9
