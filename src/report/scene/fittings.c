/* The symbols of centres of mass, joints and force elements. */
#include "report/scene/stage.h"

static const char CENTRE[] = "M4 0A4 4 0 0 0 -4 0A4 4 0 0 0 4 0",
                  CENTRE_QUARTERS[] = "M0 0H4A4 4 0 0 1 0 4V-4A4 4 0 0 0 -4 0z",
                  PIN[] = "M4.5 0A4.5 4.5 0 0 0 -4.5 0A4.5 4.5 0 0 0 4.5 0",
                  GROUND[] = "M0 0L8 14H-8zM-13 14H13M-8 14l-4 5M-2 14l-4 5M4 14l-4 5M10 14l-4 5",
                  SLIDER[] = "M-11 -7H11V7H-11z",
                  COIL[] = "M0 0H.2L.2375 -7 .3125 7 .3875 -7 .4625 7 .5375 -7 .6125 7 .6875 -7 .7625 7 .8 0H1";

static const char BRAKE_SHOES[] = "M14 -14A20 20 0 0 1 14 14l3 3A24 24 0 0 0 17 -17z"
                                  "M-14 -14A20 20 0 0 0 -14 14l-3 3A24 24 0 0 1 -17 -17z";

static const char WELD[] = "M-5 -5H5V5H-5zM-5 -5L5 5M5 -5L-5 5", RAM[] = "M-12 -14H12m-5 -4l5 4l-5 4",
                  STOPS[] = "M-24 -8h-4V8h4M24 -8h4V8h-4",
                  GEAR[] = "M10 0A10 10 0 0 0 -10 0A10 10 0 0 0 10 0h4M-10 0h-4M0 10v4M0 -10v-4"
                           "M7 7l3 3M-7 7l-3 3M7 -7l3 -3M-7 -7l-3 -3";

/* The symbol of each force element but a spring. */
static const char *const SYMBOLS[TP_FORCE_TYPE_COUNT] = {
    [TP_FORCE_FORCE] = "M-7 0H7M0 -7V7M-5 -5L5 5M5 -5L-5 5",
    [TP_FORCE_TORQUE] = "M0 18A18 18 0 1 0 -18 0m-4 -7l4 7l5 -6",
    [TP_FORCE_BUSHING] = "M0 -10L10 0L0 10L-10 0zM0 -6L6 0L0 6L-6 0z",
    [TP_FORCE_TORSION_SPRING] = "M4 0A5 5 0 0 0 -6 0A7 7 0 0 0 8 0A9 9 0 0 0 -10 0A11 11 0 0 0 12 0h6",
    [TP_FORCE_ROTATIONAL_FRICTION] = BRAKE_SHOES};

static void put_glyph(const tp_stage *stage, tp_anchor at, const char *class_name, const char *path) {
    tp_put_piece(stage, (tp_piece){TP_PIECE_GLYPH, .from = at}, class_name, path);
}

static void put_link(const tp_stage *stage, tp_anchor from, tp_anchor to, const char *class_name, const char *path) {
    tp_put_piece(stage, (tp_piece){TP_PIECE_LINK, from, .to = to}, class_name, path);
}

/* A bar from a moving body's centre, so that one without shapes shows too. */
static void put_bar(const tp_stage *stage, tp_anchor to) {
    const tp_model *model = stage->specimen->model;
    if (to.body < 0 || model->bodies[to.body].fixed) return;
    put_link(stage, (tp_anchor){.body = to.body}, to,
             tp_words_of("rod %s", tp_colour_class(tp_body_colour(model, to.body)).text).text, "M0 0H1");
}

/* Whether a shape leaves its body's centre uncovered, so that nothing else shows what it belongs to. */
static bool stands_off(const tp_specimen *s, const tp_shape *shape) {
    tp_xyz at = tp_xyz_of(s, shape->at);
    if (tp_shape_is_point(shape)) return true;
    if (tp_shape_is_round(shape)) return tp_xyz_length(at) > fabs(tp_value_of(s, shape->radius));
    if (s->model->dimensions == 2 || !tp_has_surface(shape, TP_SURFACE_FACETED)) return false;
    tp_hull hull = tp_hull_of(s, shape);
    return fabs(tp_xyz_dot(at, hull.axes[0])) > hull.half.x || fabs(tp_xyz_dot(at, hull.axes[1])) > hull.half.y ||
           fabs(tp_xyz_dot(at, hull.axes[2])) > hull.half.z;
}

void tp_draw_centre(const tp_stage *stage, int body) {
    const tp_model *model = stage->specimen->model;
    tp_anchor centre = {.body = body};
    int n_shapes = 0;
    double largest = 0; /* the radius of a round shape [pixels] */
    if (model->bodies[body].fixed) return;
    tp_item_begin(stage, TP_FITTINGS, centre, tp_body_colour(model, body), model->bodies[body].name);
    for (const tp_shape *shape = model->shapes; shape < model->shapes + model->n_shapes; shape++) {
        if (shape->body != body) continue;
        n_shapes++;
        if (n_shapes < 50 && stands_off(stage->specimen, shape))
            put_bar(stage, (tp_anchor){body, tp_xyz_of(stage->specimen, shape->at)});
        largest =
            fmax(largest, !tp_shape_is_point(shape) && shape->radius ? tp_pixels(stage, shape->radius) : INFINITY);
    }
    /* Without shapes, a spatial body shows its axes. */
    for (int k = 0; n_shapes == 0 && model->dimensions == 3 && k < 3; k++)
        tp_put_piece(stage, (tp_piece){TP_PIECE_FLAT, centre, .u = tp_xyz_axis(k), .v = tp_xyz_axis(k + 1)}, "edge",
                     tp_words_of("M-8 0H%d", 40 + 15 * k).text);
    if (n_shapes == 0 || (model->dimensions == 2 && largest > 12)) {
        put_glyph(stage, centre, "open", CENTRE);
        put_glyph(stage, centre, "peg", CENTRE_QUARTERS);
    }
    tp_group_end(stage);
}

static void draw_joint(const tp_stage *stage, const tp_joint *joint, const tp_anchor ends[2]) {
    const tp_specimen *s = stage->specimen;
    if (joint->shift == TP_AT_DISTANCE || tp_is_coupling(joint)) {
        put_link(stage, ends[0], ends[1], tp_is_coupling(joint) ? "axis" : "symbol", "M0 0H1");
        for (int side = 0; side < 2; side++)
            put_glyph(stage, ends[side], tp_is_coupling(joint) ? "symbol" : "open", tp_is_coupling(joint) ? GEAR : PIN);
        return;
    }
    bool slides = joint->shift == TP_ON_LINE, crosses = joint->turn == TP_ABOUT_CROSS;
    bool has_axis = slides || crosses || (s->model->dimensions == 3 && joint->turn == TP_ABOUT_AXIS);
    int moving = s->model->bodies[ends[0].body].fixed;
    for (int side = 0; side < 2 && has_axis; side++) {
        tp_xyz axis = tp_turned_back(&s->start[ends[side].body], tp_xyz_of(s, joint->axis[side]));
        tp_piece along = {TP_PIECE_FLAT, ends[side], .u = axis, .v = tp_xyz_across(axis)};
        if (crosses)
            tp_put_piece(stage, along, "symbol", "M-16 0H16M-16 -4V4M16 -4V4");
        else if (side != moving)
            tp_put_piece(stage, along, "axis", slides ? "M-2000 0H2000" : "M-45 0H45");
        else if (slides)
            tp_put_piece(stage, along, "open", SLIDER);
    }
    if (joint->turn != TP_NO_TURN || !slides)
        put_glyph(stage, ends[moving], "open", joint->turn == TP_NO_TURN ? WELD : PIN);
    if (joint->driver >= 0)
        put_glyph(stage, ends[moving], "symbol", joint->is_angular ? SYMBOLS[TP_FORCE_TORQUE] : RAM);
    if (joint->brake >= 0) put_glyph(stage, ends[moving], "symbol", BRAKE_SHOES);
    if (joint->stops >= 0) put_glyph(stage, ends[moving], "symbol", STOPS);
}

void tp_draw_element(const tp_stage *stage, int element) {
    const tp_model *model = stage->specimen->model;
    const tp_anchor ends[2] = {tp_anchor_of(stage->specimen, element, 0), tp_anchor_of(stage->specimen, element, 1)};
    const tp_joint *joint = element < model->n_joints ? &model->joints[element] : NULL;
    const tp_force *force = joint ? NULL : &model->forces[element - model->n_joints];
    tp_item_begin(stage, TP_FITTINGS, ends[0], TP_GREY, joint ? joint->name : force->name);
    for (int side = 0; side < 2 && !(joint && tp_is_coupling(joint)); side++) {
        put_bar(stage, ends[side]);
        if (ends[side].body >= 0 && model->bodies[ends[side].body].fixed && !(joint && joint->shift == TP_ON_LINE))
            put_glyph(stage, ends[side], "open", GROUND);
    }
    if (joint)
        draw_joint(stage, joint, ends);
    else if (force->type == TP_FORCE_SPRING)
        put_link(stage, ends[0], ends[1], "symbol", COIL);
    else
        put_glyph(stage, ends[0], "symbol", SYMBOLS[force->type]);
    tp_group_end(stage);
}
