/* Soft points obey their laws with u + c p in place of u. As c falls to 0 their impulses become -G y / c, within the
 * cones, for some small motion y. Those are the impulses of equally stiff points. */
#include "solve/cone/self_stress.h"

#include <math.h>

enum { MANY_BLOCKS = 128 }; /* among more, a long way on from the soft answer seldom ends, and each step costs much */

/* As in the lanes. */
static double softness_of(const tp_island *island) {
    double most = 0, least = INFINITY, load = 0;
    for (int i = island->bilateral; i < island->count; i++) {
        if (island->weight[i] > most) most = island->weight[i];
        if (island->weight[i] < least) least = island->weight[i];
        if (island->p.at[0][i] > load) load = island->p.at[0][i];
    }
    return TP_SOFTNESS * sqrt(most * (load * least > island->scale ? island->scale / load : least));
}

/* An earlier answer stands unless one point slides while another is idle: that may just have arrived. */
bool tp_answer_stands(tp_newton *s, const tp_island *island) {
    if (!tp_island_accepts(island, tp_newton_measure(s, island))) return false;
    double allowed = island->scale * island->tolerance;
    bool idle = false, sliding = false;
    for (int i = island->bilateral; i < island->count; i++) {
        bool loaded = island->p.at[0][i] > 0;
        idle |= !loaded && s->u.at[0][i] <= allowed;
        sliding |= loaded && fabs(s->u.at[1][i]) + fabs(s->u.at[2][i]) > allowed;
    }
    return !(idle && sliding);
}

tp_island tp_soften(tp_methods *m, const tp_island *island) {
    const double softness = softness_of(island);
    tp_island soft = *island;
    soft.softness = m->softness;
    soft.tolerance = 2 * fmax(TP_SOFT_TOLERANCE, island->tolerance * TP_STEP_GOAL);
    soft.is_soft = true;
    for (int i = 0; i < island->count; i++) soft.softness[i] = i < island->bilateral ? island->softness[i] : softness;
    return soft;
}

bool tp_solve_through_soft(tp_methods *m, const tp_island *island) {
    tp_island soft = tp_soften(m, island);
    tp_run_stages(m, &soft, TP_LCP_AUTO, TP_CONE_USUAL);
    return tp_finish(m, island, island->count > MANY_BLOCKS) == TP_CONE_SOLVED;
}
