/* `cam`: the envelope of a follower that has a given lift. */
#include "expr/quaternion.h"
#include "geometry/shapes/outline.h"

static const tp_field keys[] = {
    TP_LENGTH_KEY("base_radius", TP_REQUIRED, own[TP_CAM_BASE_RADIUS]),
    {"of", .presence = TP_REQUIRED},
    {"lift", .presence = TP_REQUIRED},
    {"roller", TP_OPTIONAL, TP_NUMBER, TP_IN_SHAPE(own[TP_CAM_ROLLER]), "m", .range = TP_NOT_NEGATIVE},
    {"offset", TP_DEFAULTED, TP_NUMBER, TP_IN_SHAPE(own[TP_CAM_OFFSET]), .unit = "m"},
    {.key = "hole"},
    {0}};

/* In the follower's frame, a flat at the height y touches at x = y'. A roller's centre is at (offset, y), and moves
 * over the cam along (y, y' - offset). */
void tp_write_cam(const tp_shape *cam, tp_expr u, tp_expr lift, tp_expr lift_rate, tp_vec *point, tp_vec *tangent) {
    tp_expr base = cam->own[TP_CAM_BASE_RADIUS], roller = cam->own[TP_CAM_ROLLER], offset = cam->own[TP_CAM_OFFSET];
    tp_expr zero = tp_like(u, 0);
    *point = tp_vec_of(lift_rate, tp_add(base, lift), zero);
    *tangent = tp_vec_constant(u->graph, 1, 0, 0);
    if (roller) {
        tp_expr y = tp_add(tp_sqrt(tp_fms(offset, offset, tp_square(tp_add(base, roller)))), lift);
        *tangent = tp_unit(tp_vec_of(y, tp_sub(lift_rate, offset), zero));
        *point = tp_vec_of(tp_fma(roller, tangent->at[1], offset), tp_fms(roller, tangent->at[0], y), zero);
    }
    tp_mat back = tp_planar_rotation(tp_cos(u), tp_neg(tp_sin(u)));
    *point = tp_mat_vec(back, *point);
    tp_expr ahead = tangent->at[0];
    *tangent = tp_mat_vec(back, *tangent);
    tangent->at[2] = ahead;
}

static void trace(const tp_recipe *recipe, const double *numbers, tp_tracer *t) {
    tp_trace_formula(t, recipe->formula, numbers, true);
}

const tp_shape_type tp_cam_type = TP_OUTLINE_TYPE("cam", keys, trace);
