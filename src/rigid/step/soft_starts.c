#include "rigid/step/soft_starts.h"

#include <string.h>

enum { LOOKAHEAD = 12 }; /* blocks keep their order from step to step, but some come and go */

typedef struct start {
    int first, last; /* of its velocities */
    double load, soft[3];
} start;

struct tp_soft_starts {
    start *of[TP_LANES];
    int count[TP_LANES];
};

tp_soft_starts *tp_soft_starts_create(int blocks, tp_arena *arena) {
    tp_soft_starts *starts = TP_TAKE(arena, tp_soft_starts, 1);
    start *all = TP_TAKE(arena, start, TP_LANES * blocks);
    if (arena->failed) return NULL;
    for (int lane = 0; lane < TP_LANES && blocks > 0; lane++) starts->of[lane] = all + (ptrdiff_t)lane * blocks;
    return starts;
}

void tp_forget_soft_starts(tp_soft_starts *starts, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) starts->count[lane] = 0;
}

void tp_keep_soft_starts(tp_soft_starts *starts, int lane, const tp_cone_problem *problem) {
    int count = 0;
    for (int i = 0; i < problem->count; i++) {
        const tp_constraint_block *b = &problem->blocks[i];
        if (b->width == 0) continue;
        bool carries = b->bilateral || b->p[0] * b->weight > TP_STEP_SLACK * problem->scale * problem->tolerance;
        starts->of[lane][count++] = (start){
            b->velocity[0], b->velocity[b->width - 1], carries ? b->p[0] : 0, {b->soft[0], b->soft[1], b->soft[2]}};
    }
    starts->count[lane] = count;
}

void tp_recall_soft_starts(const tp_soft_starts *starts, int lane, tp_cone_problem *problem) {
    for (int i = 0, next = 0; i < problem->count; i++) {
        tp_constraint_block *b = &problem->blocks[i];
        for (int k = next; b->width > 0 && k < starts->count[lane] && k < next + LOOKAHEAD; k++) {
            const start *old = &starts->of[lane][k];
            if (old->load != b->p[0] || old->first != b->velocity[0] || old->last != b->velocity[b->width - 1])
                continue;
            memcpy(b->soft, old->soft, sizeof b->soft);
            next = k + 1;
            break;
        }
    }
}
