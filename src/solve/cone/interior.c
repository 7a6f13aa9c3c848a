/* Newton's steps are taken whole, and a pair that one would make negative is put back inside by itself; so no contact
 * holds the others back. kernels/cone/barrier.c has the equations. The pairs' product falls while few are put back, and
 * rises while many are. Friction can also fold the path back on itself, so that the steps would circle. It then lags
 * behind the normal impulses for a while, which is a convex model, and goes past the fold. */
#include "solve/cone/methods.h"

#include <math.h>

#define FIRST_AIM 0.25 /* of the product at the start */
/* The next product is these shares of the means inside and outside. It grows by no more than the third factor. */
#define INSIDE 0.0625
#define OUTSIDE 0.35
#define MOST_GROWTH 2.5
#define FOLD 2.8 /* products: a mean outside of more than this shows one */
#define LAG 0.25 /* what each such step adds to the lag, and what any other leaves of it */
#define MOST_LAG 0.75
/* Times the level over the greatest load. It keeps the impulses in a wedge from running away. */
#define DAMPING 0.06
#define CAUTIOUS_DAMPING 2

bool tp_interior_solve(tp_newton *s, const tp_island *island, tp_interior_path path) {
    const tp_barrier_kernels *kernels = s->barrier;
    const tp_barrier b = {island->count,
                          island->bilateral,
                          island->rows == 3,
                          island->weight,
                          island->friction,
                          island->softness,
                          island->p,
                          s->u,
                          s->e,
                          s->gd,
                          s->stiffness,
                          s->path};
    const double level = path.level * island->scale;
    const double load = fmax(island->scale, s->contact->largest(island->count, 1, island->weight, &island->p));
    const double goal = path.error * island->scale;
    int pairs = 0;
    for (int i = island->bilateral; i < island->count; i++) pairs += island->friction[i] > 0 ? 3 : 1;
    tp_barrier_aim aim = {.product = FIRST_AIM * level * level};
    tp_island_state(island, s->x, &b.u);
    kernels->start(&b, level * level);
    s->least = INFINITY;
    for (int k = 0; k < path.steps; k++) {
        aim.damping = (path.is_cautious ? CAUTIOUS_DAMPING : DAMPING) * sqrt(aim.product) / load;
        kernels->linearise(&b, aim);
        tp_island_factor(island, &b.stiffness);
        tp_island_motion(island, &b.e, s->x);
        tp_island_solve(island, s->x);
        tp_island_rates(island, s->x, &b.du);
        tp_barrier_trial trial = kernels->advance(&b, aim);
        /* A self-stress among soft points hardly shows in the error, but does in their products. */
        if (trial.error <= goal && trial.largest <= goal * goal) {
            for (int row = 0; row < island->rows; row++)
                for (int i = 0; i < island->count; i++) b.u.at[row][i] += island->softness[i] * island->p.at[row][i];
            return true;
        }
        if (!isfinite(trial.error) || pairs == 0) break;
        tp_newton_note(s, island, trial.error);
        if (!island->is_soft) tp_island_state(island, s->x, &b.u); /* stiff rows magnify the rounding of du */
        double inside = trial.inside / pairs, outside = trial.outside / pairs;
        aim.lag = k > 0 && outside > FOLD * aim.product ? fmin(MOST_LAG, aim.lag + LAG) : LAG * aim.lag;
        aim.product = fmin(MOST_GROWTH * aim.product, INSIDE * inside + OUTSIDE * outside);
    }
    tp_newton_take_best(s, island);
    return false;
}
