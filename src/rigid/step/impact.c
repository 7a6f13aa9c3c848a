/* Impulses p change the kinetic energy by p'(u+ + u-) / 2, and p'(u+ - u-) = x'x. So wherever p'(u+ + e u-) <= 0, the
 * bodies lose at least Carnot's share, (1 - e) / (1 + e), of x'x / 2. Newton's law keeps that without friction, and in
 * central impacts. Fremond's puts u+ + e u- into the laws of every row, with one e, and so always keeps it. */
#include "rigid/step/impact.h"

#include "base/forest.h"
#include "rigid/step/fallback.h"

#include <math.h>

/* The solvers' error in p'u, in tolerances of the sum of its terms' sizes. */
#define ROUNDING 16
/* The part of Carnot's loss that may be missing, so that Newton's law stays wherever it is nearly right. */
#define MARGIN (1.0 / 8)

typedef struct island {
    double most;              /* the largest restitution of the points that rebound */
    double rebound, approach; /* p'|u+| and p'|u-| along their normals [J] */
    double after, before;     /* p'u+ and p'u- [J] */
    double size;
} island;

struct tp_impacts {
    int *parent;     /* a forest of the velocities */
    island *islands; /* by root */
};

tp_impacts *tp_impacts_create(int velocities, tp_arena *arena) {
    tp_impacts *impacts = TP_TAKE(arena, tp_impacts, 1);
    if (impacts) *impacts = (tp_impacts){TP_TAKE(arena, int, velocities), TP_TAKE(arena, island, velocities)};
    return arena->failed ? NULL : impacts;
}

/* Gives the ith block, and whether it is a joint, a spring or a closed point in the lane. */
static bool acts(const tp_step_problem *problem, tp_pack *frame, int lane, int i, tp_row_block *block) {
    *block = tp_block_in(&problem->listed[i], frame, lane);
    return (problem->listed[i].lanes >> lane & 1) && block->slots->width > 0 && TP_NUMBER(*block, q[0]) < INFINITY;
}

static double rebound_of(tp_row_block block) { return block.slots->rebound < 0 ? 0 : TP_NUMBER(block, rebound); }

static void add_work(island *own, const tp_step_problem *problem, tp_row_block block, const tp_pack *frame, int lane) {
    double load = TP_IMPULSE(block, 0), rebound = rebound_of(block);
    if (!(load > 0)) return;
    if (rebound != 0) {
        own->most = fmax(own->most, TP_NUMBER(block, restitution));
        own->rebound += load * fabs(rebound);
        own->approach += load * fabs(TP_NUMBER(block, arriving[0]));
    }
    for (int k = 0; k < block.slots->rows; k++) {
        double p = TP_IMPULSE(block, k), correction = TP_NUMBER(block, correction[k]);
        own->after += p * (correction + (k ? tp_row_rate(block, k, frame, problem->change, lane) : rebound));
        own->before += p * TP_NUMBER(block, arriving[k]);
        own->size += fabs(p) * frame[problem->scale].lane[lane];
    }
}

static void take_fremonds_law(tp_row_block block, double restitution) {
    tp_put_off_correction(block);
    TP_NUMBER(block, q[0]) += rebound_of(block);
    for (int k = 0; k < block.slots->rows; k++) TP_NUMBER(block, q[k]) += restitution * TP_NUMBER(block, arriving[k]);
    if (block.slots->rebound >= 0) TP_NUMBER(block, rebound) = -restitution * TP_NUMBER(block, arriving[0]);
}

bool tp_limit_rebounds(tp_impacts *impacts, const tp_step_problem *problem, tp_pack *frame, int lane) {
    int *parent = impacts->parent;
    tp_row_block block;
    for (int j = 0; j < problem->velocities; j++) parent[j] = j, impacts->islands[j] = (island){0};
    for (int i = 0; i < problem->count; i++)
        for (int j = 1; acts(problem, frame, lane, i, &block) && j < block.slots->width; j++) {
            int root = tp_root_of(parent, block.slots->velocity[0]);
            parent[tp_root_of(parent, block.slots->velocity[j])] = root;
        }
    for (int i = 0; i < problem->count; i++)
        if (acts(problem, frame, lane, i, &block) && !block.slots->bilateral)
            add_work(&impacts->islands[tp_root_of(parent, block.slots->velocity[0])], problem, block, frame, lane);
    bool changed = false;
    for (int i = 0; i < problem->count; i++) {
        if (!acts(problem, frame, lane, i, &block) || block.slots->bilateral) continue;
        const island *own = &impacts->islands[tp_root_of(parent, block.slots->velocity[0])];
        double allowed = ROUNDING * frame[problem->tolerance].lane[lane] * own->size +
                         MARGIN * (1 - own->most) * fmax(own->after - own->before, 0) / 2;
        if (own->most == 0 || !(own->after + own->most * own->before > allowed)) continue;
        take_fremonds_law(block, own->rebound / own->approach);
        changed = true;
    }
    return changed;
}
