/* Tippe: a batch solver for rigid-body contact. The library never prints, never exits and keeps no global state. */
#ifndef TIPPE_H
#define TIPPE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TP_API __attribute__((visibility("default")))

/* What every call that can fail returns. A row or a problem that fails is a result, not an error. */
typedef enum tp_status {
    TP_OK = 0,
    TP_ERR_INPUT = 1,      /* bad usage, or a bad study or file */
    TP_ERR_MEMORY = 2,     /* an allocation failed */
    TP_ERR_IO = 3,         /* a file could not be written or read back */
    TP_ERR_INTERRUPTED = 4 /* stopped on request; finished work is kept */
} tp_status;

/* The cause of a failure, in words for a user. Any call takes NULL in its place. */
typedef struct tp_error {
    tp_status status;
    char message[1024];
} tp_error;

/* ---- Linear complementarity problems: find z >= 0 with w = M z + q >= 0 and z'w = 0 ---- */

typedef enum tp_lcp_method {
    TP_LCP_AUTO = 0, /* the fastest that suits, then the others; in a result, no method ran */
    TP_LCP_BLOCK_PIVOT = 1,
    TP_LCP_LEMKE = 2,
    TP_LCP_NEWTON = 3,
    TP_LCP_GAUSS_SEIDEL = 4,
    TP_LCP_ENUMERATE = 5
} tp_lcp_method;

typedef enum tp_lcp_status {
    TP_LCP_SOLVED = 0,       /* z is finite, z >= 0 exactly, and the residual is within the tolerance */
    TP_LCP_NO_SOLUTION = 1,  /* proved, by a certificate or by a search of all supports */
    TP_LCP_UNSOLVED = 2,     /* neither */
    TP_LCP_INVALID_INPUT = 3 /* a number that is not finite, or a mass that is not positive definite */
} tp_lcp_status;

#ifdef __cplusplus
}
#endif
#endif
