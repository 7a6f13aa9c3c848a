#include "geometry/turned/hardening.h"

static bool varies(tp_expr x) { return x->variation == TP_PER_STEP; }

/* A shift of the second side is the opposite of the first's. */
static void begin(tp_hardener *h, tp_graph *main) {
    h->has_begun = true;
    if (!(h->graph = tp_graph_create())) return;
    h->in = tp_substitution(h->graph, NULL, NULL);
    h->out = tp_substitution(main, NULL, NULL);
    for (int k = 0; k < 3; k++) {
        int moved = !varies(h->pose[0]->shift.at[k]);
        h->shift[k] = tp_derivative(h->graph);
        if (varies(h->pose[moved]->shift.at[k]))
            tp_map_set(h->shift[k], tp_map_get(h->in, h->pose[moved]->shift.at[k]),
                       tp_constant(h->graph, moved ? -1 : 1));
        for (int side = 0; side < 2; side++) h->turn[side][k] = tp_derivative(h->graph);
        for (int i = 0; i < 6; i++) {
            tp_vec axis = tp_map_vec(h->in, tp_transpose(h->pose[i / 3]->rotation).row[i % 3]);
            tp_vec rate = tp_cross(tp_mat_identity(h->graph).row[k], axis);
            for (int j = 0; j < 3; j++)
                if (varies(axis.at[j])) tp_map_set(h->turn[i / 3][k], axis.at[j], rate.at[j]);
        }
    }
}

static tp_expr change_of(const tp_hardener *h, tp_map *motion, tp_vec sum, tp_vec slope, tp_expr is_void) {
    tp_vec change = tp_map_vec(h->out, tp_map_vec(motion, tp_map_vec(h->in, sum)));
    return tp_select(is_void, tp_like(is_void, 0), tp_dot(slope, change));
}

tp_pose_gradient tp_hardening_of(tp_hardener *h, const tp_curvature_tensor of[2], tp_curvature_tensor slope,
                                 tp_expr is_void) {
    tp_vec sum = tp_vec_of(tp_add(of[0].xx, of[1].xx), tp_add(of[0].yy, of[1].yy), tp_add(of[0].xy, of[1].xy));
    tp_vec weights = tp_vec_of(slope.xx, slope.yy, tp_scale(2, slope.xy));
    tp_pose_gradient g = {0};
    if (!varies(sum.at[0]) && !varies(sum.at[1]) && !varies(sum.at[2])) return g;
    if (!h->has_begun) begin(h, is_void->graph);
    if (!h->graph || !h->in || !h->out || tp_graph_status(h->graph, NULL) != TP_OK) return g;
    for (int k = 0; k < 3; k++) {
        g.by_shift.at[k] = change_of(h, h->shift[k], sum, weights, is_void);
        for (int side = 0; side < 2; side++)
            g.by_turn[side].at[k] = change_of(h, h->turn[side][k], sum, weights, is_void);
    }
    return g;
}

bool tp_end_hardener(tp_hardener *h) {
    bool is_sound = !h->has_begun || (h->graph && tp_graph_status(h->graph, NULL) == TP_OK);
    if (h->graph) tp_graph_destroy(h->graph);
    return is_sound;
}
