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

/* The ith block, if it is a joint, a spring or a closed point in the lane. */
static const tp_block *acting(const tp_step_problem *problem, const tp_pack *frame, int lane, int i) {
    const tp_block *block = problem->listed[i].block;
    bool acts = (problem->listed[i].lanes >> lane & 1) && block->width > 0 && frame[block->q[0]].lane[lane] < INFINITY;
    return acts ? block : NULL;
}

static double rebound_of(const tp_block *block, const tp_pack *frame, int lane) {
    return block->rebound < 0 ? 0 : frame[block->rebound].lane[lane];
}

static void add_work(island *own, const tp_step_problem *problem, const tp_block *block, const tp_pack *frame,
                     int lane) {
    double load = frame[block->impulse].lane[lane], rebound = rebound_of(block, frame, lane);
    if (!(load > 0)) return;
    if (rebound != 0) {
        own->most = fmax(own->most, frame[block->restitution].lane[lane]);
        own->rebound += load * fabs(rebound);
        own->approach += load * fabs(frame[block->arriving[0]].lane[lane]);
    }
    for (int k = 0; k < block->rows; k++) {
        double p = frame[block->impulse + k].lane[lane], correction = frame[block->correction[k]].lane[lane];
        own->after += p * (correction + (k ? tp_row_rate(block, k, frame, problem->change, lane) : rebound));
        own->before += p * frame[block->arriving[k]].lane[lane];
        own->size += fabs(p) * frame[problem->scale].lane[lane];
    }
}

static void take_fremonds_law(const tp_block *block, double restitution, tp_pack *frame, int lane) {
    tp_put_off_correction(block, frame, lane);
    frame[block->q[0]].lane[lane] += rebound_of(block, frame, lane);
    for (int k = 0; k < block->rows; k++)
        frame[block->q[k]].lane[lane] += restitution * frame[block->arriving[k]].lane[lane];
    if (block->rebound >= 0) frame[block->rebound].lane[lane] = -restitution * frame[block->arriving[0]].lane[lane];
}

bool tp_limit_rebounds(tp_impacts *impacts, const tp_step_problem *problem, tp_pack *frame, int lane) {
    int *parent = impacts->parent;
    const tp_block *block = NULL;
    for (int j = 0; j < problem->velocities; j++) parent[j] = j, impacts->islands[j] = (island){0};
    for (int i = 0; i < problem->count; i++)
        for (int j = 1; (block = acting(problem, frame, lane, i)) && j < block->width; j++) {
            int root = tp_root_of(parent, block->velocity[0]);
            parent[tp_root_of(parent, block->velocity[j])] = root;
        }
    for (int i = 0; i < problem->count; i++)
        if ((block = acting(problem, frame, lane, i)) && !block->bilateral)
            add_work(&impacts->islands[tp_root_of(parent, block->velocity[0])], problem, block, frame, lane);
    bool changed = false;
    for (int i = 0; i < problem->count; i++) {
        if (!(block = acting(problem, frame, lane, i)) || block->bilateral) continue;
        const island *own = &impacts->islands[tp_root_of(parent, block->velocity[0])];
        double allowed = ROUNDING * frame[problem->tolerance].lane[lane] * own->size +
                         MARGIN * (1 - own->most) * fmax(own->after - own->before, 0) / 2;
        if (own->most == 0 || !(own->after + own->most * own->before > allowed)) continue;
        take_fremonds_law(block, own->rebound / own->approach, frame, lane);
        changed = true;
    }
    return changed;
}
