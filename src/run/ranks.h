/* The processes that share a job. The library knows them through this table alone, and so does not link MPI. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* From a rank to rank 0, the coordinator, and back. */
typedef struct tp_message {
    int64_t first, count; /* positions: how many are wanted, or which are granted */
    int64_t threads;      /* of the rank that asks */
    int64_t done;         /* rows finished since its last message */
    int64_t stop;         /* the job must stop */
    int64_t last;         /* the rank will ask no more */
} tp_message;

/* Wherever a pointer to one is taken, NULL is a lone process. One thread at a time makes these calls. */
typedef struct tp_ranks {
    int rank, size;
    /* Every rank calls these three together. The first gives all the lowest rank's failure, if any; one that is not an
     * interruption comes before one that is. */
    tp_status (*agree)(const struct tp_ranks *ranks, tp_status status, tp_error *err);
    void (*broadcast)(void *bytes, size_t size);
    /* Over all ranks; `*below` is over the lower ones. */
    int64_t (*sum)(int64_t value, int64_t *below);
    /* Sends the message to rank 0, and waits for the answer to replace it. */
    void (*ask)(tp_message *message);
    /* Rank 0's side. The first does not wait, and gives the rank that asked or -1. */
    int (*listen)(tp_message *message);
    void (*answer)(int rank, const tp_message *message);
} tp_ranks;

static inline bool tp_is_first_rank(const tp_ranks *ranks) { return !ranks || ranks->rank == 0; }
static inline tp_status tp_ranks_agree(const tp_ranks *ranks, tp_status status, tp_error *err) {
    tp_status agreed = ranks ? ranks->agree(ranks, status, err) : status;
    return agreed == TP_OK ? status : agreed;
}
