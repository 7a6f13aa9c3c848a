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

#ifdef __cplusplus
}
#endif
#endif
