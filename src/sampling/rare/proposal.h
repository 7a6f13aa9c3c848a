/* The densities q from which `rare` draws, over the d independent normal scores x of a row, whose own density is phi.
 *
 * A proposal mixes phi with components. Those are Gaussians; *scouts*, which are phi shifted, with a few scores
 * uniform instead; or the *probes* of probe.h. The rows of a sweep point go through *stages*, each with its proposal.
 * All stages are one list of numbers, which the result keeps: for each, its head and then its components. */
#pragma once

#include "base/arena.h"
#include "kernels/draw/draw.h"
#include "kernels/program/program.h"
#include "sampling/scores.h"

/* So many of the scores are spread evenly. More would gain nothing, and later axes resolve some interactions badly. */
static inline int tp_even_scores(int d) { return d < 12 ? d : 12; }

typedef struct tp_proposal_head {
    double point, first; /* the stage's first replicate */
    double plain_share;
    double reach; /* a scout's uniform scores lie within this of 0, and a probe's rows this far out */
    double n_components;
} tp_proposal_head;

/* Followed by its mean, and for each axis its sd and then its unit vector. Across all axes it has `sd`, which is 0 in a
 * scout. A probe has minus its jumps there, and its direction for a mean. */
typedef struct tp_component {
    double share, sd, n_axes;
    double numbers[];
} tp_component;

static inline size_t tp_component_numbers(int d, int n_axes) {
    return sizeof(tp_component) / sizeof(double) + (size_t)d + (size_t)n_axes * (size_t)(1 + d);
}
static inline const tp_component *tp_next_component(const tp_component *c, int d) {
    return (const tp_component *)((const double *)c + tp_component_numbers(d, (int)c->n_axes));
}

typedef struct tp_stage {
    const tp_proposal_head *head;
    const struct tp_stage *earlier;
} tp_stage;

static inline const tp_component *tp_first_component(const tp_stage *stage) {
    return (const tp_component *)(stage->head + 1);
}

typedef struct tp_proposals {
    int d;
    int64_t points;
    const tp_stage **latest; /* of each point; NULL for one that draws from phi */
} tp_proposals;

/* NULL without memory. */
tp_proposals *tp_proposals_create(tp_arena *arena, int d, int64_t points);
/* Copies more stages into `arena`. False if that has failed, or if the numbers are no such list. */
bool tp_proposals_add(tp_proposals *proposals, tp_arena *arena, const double *numbers, int64_t count);
/* Each lane's stage, or NULL if it draws from phi; and the first replicate of that. The packs hold integers. */
void tp_stages_of(const tp_proposals *proposals, const tp_pack *points, const tp_pack *replicates,
                  const tp_stage *stages[TP_LANES], tp_pack *firsts);

/* Turns uniform draws, packs[which[j]], into each lane's scores under its stage. `choice` is one more such draw. */
void tp_propose(const tp_scores *scores, const tp_stage *const stages[TP_LANES], const tp_pack *choice, int d,
                const int *which, tp_pack *packs);
/* Fills the d packs after the d of `x` with what all scouts need of them. */
void tp_prepare_scouts(const tp_function_kernels *functions, int d, tp_pack *x);
/* q / phi at an `x` that is so prepared. */
void tp_proposal_ratio(const tp_function_kernels *functions, const tp_stage *stage, int d, const tp_pack *x,
                       tp_pack *ratio);
/* The same, at any `x`, as if q had its Gaussians alone. `likeliest` counts those before the one that adds most. */
void tp_gaussian_ratio(const tp_function_kernels *functions, const tp_stage *stage, int d, const tp_pack *x,
                       tp_pack *ratio, tp_pack *likeliest);
