/* Mehrotra's predictor and corrector; kernels/cone/barrier.c has the equations. Friction can fold the path back on
 * itself, which shows in a short step. The next steps then lean towards a convex model, which goes past the fold. */
#include "solve/cone/methods.h"

#include <math.h>

#define TO_BOUNDARY 0.99 /* the share of the way that a step may go */
#define SHORT_STEP 0.2   /* below this it has met a fold, and only half of it is taken */
#define NO_STEP 1e-10    /* it has jammed against a boundary */
#define START_MISS 4     /* times the level: slacks further from their rates would allow only short steps */
/* The convexity after a fold, its growth at each further one, and its decay otherwise. */
#define FIRST_CONVEXITY 0.1
#define CONVEXITY_GROWTH 4
#define CONVEXITY_DECAY 0.3

/* Gives the step's length: at most 1, and `share` of the way to the boundary. */
static double find_step(tp_newton *s, const tp_island *island, const tp_barrier *b, double target, double second_order,
                        double share) {
    s->barrier->aim(b, target, second_order);
    tp_island_motion(island, &b->e, s->x);
    tp_island_solve(island, s->x);
    tp_island_rates(island, s->x, &b->u);
    double nearness = s->barrier->complete_step(b);
    return nearness <= share ? 1 : share / nearness;
}

static double measure(tp_newton *s, const tp_island *island, const tp_barrier *b) {
    tp_island_state(island, s->x, &b->u);
    return s->barrier->measure(b);
}

void tp_interior_solve(tp_newton *s, const tp_island *island, tp_interior_path path) {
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
                          s->stiffness,
                          s->path};
    double first = path.first * island->scale, last = path.last * island->scale, convexity = 0;
    tp_island_state(island, s->x, &b.u);
    kernels->start(&b, first);
    double miss = measure(s, island, &b);
    if (miss > START_MISS * first) kernels->start(&b, miss / START_MISS);
    for (int k = 0; k < path.steps; k++) {
        miss = measure(s, island, &b);
        double product = kernels->mean_product(&b, 0);
        if (miss < last && product < last * last) return;
        kernels->linearise(&b, convexity);
        tp_island_factor(island, &b.stiffness);
        double length = find_step(s, island, &b, 0, 0, 1), left = kernels->mean_product(&b, length) / product;
        double least_level = convexity > 0 ? path.level_over_miss * miss : 0;
        double target = fmin(product, fmax(product * left * left, least_level * least_level));
        length = find_step(s, island, &b, target, sqrt(length), TO_BOUNDARY);
        bool stalls = length < SHORT_STEP;
        if (!(length > NO_STEP) || (stalls && sqrt(product) < path.low * island->scale)) return;
        convexity = stalls ? fmin(1, fmax(FIRST_CONVEXITY, CONVEXITY_GROWTH * convexity)) : CONVEXITY_DECAY * convexity;
        kernels->advance(&b, stalls ? 0.5 * length : length);
    }
}
