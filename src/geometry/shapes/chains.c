/* The outlines that are chains. */
#include "geometry/chain.h"
#include "geometry/contour/contour.h"
#include "geometry/shapes/outline.h"

/* An arc of a chain turns by at most half a turn, to this much [rad]. */
static const double ROUNDING = 1e-12;

/* By Blaschke's theorem, that is its least radius of curvature. */
double tp_rolling_radius_of(const tp_loops *loops) {
    double least = INFINITY;
    if (!loops->is_endless || loops->count > TP_MOST_IN_CHAIN) return 0;
    for (int i = 0; i < loops->count; i++) {
        const tp_arc *arc = &loops->arcs[i];
        bool is_hollow = arc->form == TP_ROUND && !arc->base && arc->sense < 0 && arc->turning <= M_PI + ROUNDING;
        if ((!is_hollow && arc->form != TP_STRAIGHT) || arc->ends_loop != (i + 1 == loops->count) ||
            tp_turn_between(arc, &loops->arcs[(i + 1) % loops->count]) != 0)
            return 0;
        if (is_hollow) least = tp_lower(-arc->radius, least);
    }
    return least;
}

static tp_vec constant(tp_graph *graph, tp_xy v) { return tp_vec_constant(graph, v.x, v.y, 0); }

/* A loop has its solid on the left, so it runs the other way. */
tp_chain tp_chain_of(const tp_shape *shape) {
    if (!shape->recipe) return tp_chain_of_ccc(shape);
    const tp_loops *loops = shape->recipe->traced;
    tp_graph *graph = shape->at.at[0]->graph;
    tp_chain chain = {loops->count, .is_closed = true};
    for (int i = 0; i < loops->count; i++) {
        const tp_arc *arc = &loops->arcs[loops->count - 1 - i];
        chain.arcs[i] = (tp_chain_arc){(int)arc->sense,
                                       constant(graph, arc->form == TP_ROUND ? arc->origin : arc->end[0]),
                                       tp_constant(graph, fabs(arc->radius)),
                                       tp_constant(graph, arc->length),
                                       constant(graph, arc->end[0]),
                                       constant(graph, arc->end_normal[0])};
    }
    return chain;
}
