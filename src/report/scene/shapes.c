/* How shapes are drawn: round and flat surfaces by their kind, and the others from their descriptors' outlines. */
#include "report/scene/stage.h"

enum { MOST_HATCHES = 400 };

static tp_anchor origin_of(const tp_stage *stage, const tp_shape *shape) {
    return (tp_anchor){shape->body, tp_xyz_of(stage->specimen, shape->at)};
}

/* A piece in the x-y plane, whose y is along `up`. */
static tp_piece upright(tp_anchor origin, tp_xyz up) {
    return (tp_piece){TP_PIECE_FLAT, origin, .u = {up.y, -up.x, 0}, .v = up};
}

static void put_circle(const tp_stage *stage, tp_piece piece, const char *class_name, double radius) {
    tp_piece_begin(stage, piece);
    tp_put(stage->page, "<circle class=\"%s\" r=\"%.6g\"/></g>", class_name, fabs(radius));
}

/* A length that crosses the whole picture [pixels]. */
static double endless(const tp_stage *stage) { return hypot(stage->view->width, stage->view->height); }

static void draw_point(const tp_stage *stage, const tp_shape *shape) {
    put_circle(stage, (tp_piece){TP_PIECE_GLYPH, .from = origin_of(stage, shape)}, "peg", 3.5);
}

static void draw_circle(const tp_stage *stage, const tp_shape *shape) {
    tp_piece piece = upright(origin_of(stage, shape), tp_xyz_axis(1));
    double radius = tp_pixels(stage, shape->radius);
    put_circle(stage, piece, "solid", radius);
    if (!stage->specimen->model->bodies[shape->body].fixed)
        tp_put_piece(stage, piece, "edge", tp_words_of("M%.6g 0H%.6g", 0.6 * radius, radius).text);
}

static tp_words circle_path(double r) {
    return tp_words_of("M%g 0A%g %g 0 0 0 %g 0A%g %g 0 0 0 %g 0", r, r, r, -r, r, r, r);
}

static void draw_ring(const tp_stage *stage, const tp_shape *shape) {
    double radius = tp_pixels(stage, shape->radius), outer = 1.1 * radius;
    tp_piece_begin(stage, upright(origin_of(stage, shape), tp_xyz_axis(1)));
    tp_put(stage->page,
           "<path class=\"bulk\" d=\"%s%s\"/><circle class=\"edge\" r=\"%.6g\"/>"
           "<path class=\"edge\" d=\"M%.6g 0H%.6g\"/></g>",
           circle_path(outer).text, circle_path(radius).text, fabs(radius), radius, outer);
}

/* The point of a line or plane that is nearest to the middle of the picture. */
static tp_anchor foot_of(const tp_stage *stage, const tp_shape *shape) {
    const tp_specimen *s = stage->specimen;
    tp_xyz normal = tp_xyz_of(s, shape->direction), middle = tp_in_body(&s->start[shape->body], stage->view->centre);
    double height = tp_xyz_dot(normal, tp_xyz_sub(middle, tp_xyz_of(s, shape->at)));
    return (tp_anchor){shape->body, tp_xyz_step(middle, -height, normal)};
}

static void draw_line(const tp_stage *stage, const tp_shape *shape) {
    double half = endless(stage);
    tp_piece_begin(stage, upright(foot_of(stage, shape), tp_xyz_of(stage->specimen, shape->direction)));
    tp_put(stage->page, "<path class=\"bulk\" d=\"M%g 0H%gV%gH%g\"/><path class=\"edge\" d=\"M%g 0H%g\"/>", -half, half,
           -half, -half, -half, half);
    double pitch = fmax(2 * half / MOST_HATCHES, fmin(14, stage->view->scale * stage->view->body_size / 2));
    tp_put(stage->page, "<path class=\"faint\" d=\"M%g 0", -half);
    for (int k = 0; k < 2 * half / pitch; k++)
        tp_put(stage->page, "l%.0f %.0fm%.0f %.0f", -pitch / 2, -pitch / 2, rint(pitch) + rint(pitch / 2), pitch / 2);
    tp_put(stage->page, "\"/></g>");
}

/* The context of a pen. */
typedef struct tracing {
    const tp_stage *stage;
    const tp_shape *shape;
    bool begun, closed;
} tracing;

static void begin_figure(void *context, tp_paint paint, const double u[3], const double v[3], double height) {
    static const char *const classes[] = {"solid", "solid dark", "solid light", "bulk", "edge"};
    tracing *t = context;
    tp_piece piece = {t->stage->specimen->model->dimensions == 3 ? TP_PIECE_FACE : TP_PIECE_FLAT,
                      origin_of(t->stage, t->shape), .u = {u[0], u[1], u[2]}, .v = {v[0], v[1], v[2]}};
    piece.from.at = tp_xyz_step(piece.from.at, height, tp_xyz_cross(piece.u, piece.v));
    tp_piece_begin(t->stage, piece);
    tp_put(t->stage->page, "<path class=\"%s\" d=\"", classes[paint]);
    t->begun = false, t->closed = paint != TP_PAINT_EDGE;
}

static void trace_to(void *context, double x, double y, double radius) {
    tracing *t = context;
    double scale = t->stage->view->scale, r = scale * fabs(radius);
    t->begun &= !isnan(radius);
    if (t->begun && radius != 0)
        tp_put(t->stage->page, "A%g %g 0 0 %d %g %g", r, r, radius > 0, scale * x, scale * y);
    else
        tp_put(t->stage->page, "%s%g %g", t->begun ? "L" : "M", scale * x, scale * y);
    t->begun = true;
}

static void end_figure(void *context) {
    const tracing *t = context;
    tp_put(t->stage->page, "%s\"/></g>", t->closed ? "z" : "");
}

static void draw_outline(const tp_stage *stage, const tp_shape *shape) {
    shape->type->outline(shape, &(tp_pen){&(tracing){stage, .shape = shape}, stage->specimen->values,
                                          endless(stage) / stage->view->scale, begin_figure, trace_to, end_figure});
}

/* Face k of a cube about `origin`, `distance` from it: those of +x, +y and +z, then their opposites. */
static tp_piece face_of(tp_anchor origin, int k, double distance) {
    double sign = k < 3 ? 1 : -1;
    origin.at = tp_xyz_step(origin.at, sign * distance, tp_xyz_axis(k));
    return (tp_piece){TP_PIECE_FACE, origin, .u = tp_xyz_axis(k + 1), .v = tp_xyz_scale(sign, tp_xyz_axis(k + 2))};
}

/* Spots on its axes show how it turns. */
static void draw_sphere(const tp_stage *stage, const tp_shape *shape) {
    const double spot = 0.17; /* half the angle that one spans [rad] */
    tp_anchor origin = origin_of(stage, shape);
    double radius = tp_value_of(stage->specimen, shape->radius), pixels = stage->view->scale * radius;
    put_circle(stage, (tp_piece){TP_PIECE_BALL, .from = origin}, "solid", pixels);
    put_circle(stage, (tp_piece){TP_PIECE_BALL, .from = origin}, "gloss", pixels);
    for (int k = 0; k < 6 && stage->specimen->model->n_shapes <= 100; k++)
        put_circle(stage, face_of(origin, k, radius * cos(spot)), k == 2 ? "peg" : "spot", pixels * sin(spot));
}

static void draw_socket(const tp_stage *stage, const tp_shape *shape) {
    tp_anchor origin = origin_of(stage, shape);
    double radius = tp_pixels(stage, shape->radius);
    put_circle(stage, (tp_piece){TP_PIECE_BALL, .from = origin}, "bulk", radius);
    put_circle(stage, (tp_piece){TP_PIECE_BALL, .from = origin}, "edge", radius);
    for (int k = 0; k < 3; k++)
        put_circle(stage, (tp_piece){TP_PIECE_FLAT, origin, .u = tp_xyz_axis(k), .v = tp_xyz_axis(k + 1)}, "faint",
                   radius);
}

/* A ruled patch, a little larger than the shadow of all that moves. */
static void draw_plane(const tp_stage *stage, const tp_shape *shape) {
    const tp_view *view = stage->view;
    const tp_placement *pose = &stage->specimen->start[shape->body];
    tp_xyz normal = tp_xyz_of(stage->specimen, shape->direction), u = tp_xyz_across(normal);
    tp_piece piece = {TP_PIECE_FLAT, foot_of(stage, shape), .u = u, .v = tp_xyz_cross(normal, u)};
    double x = 0, y = 0;
    for (int k = 0; k < 8; k++) {
        tp_xyz corner = tp_xyz_sub(tp_in_body(pose, tp_corner(view->low, view->high, k)), piece.from.at);
        x = fmax(x, view->scale * tp_xyz_dot(corner, piece.u)), y = fmax(y, view->scale * tp_xyz_dot(corner, piece.v));
    }
    double pitch = fmax(fmax(x, y) / 40, fmin(40, view->scale * view->body_size));
    int columns = (int)fmin(x / pitch + 2.5, 50), rows = (int)fmin(y / pitch + 2.5, 50);
    x = columns * pitch, y = rows * pitch;
    tp_piece_begin(stage, piece);
    tp_put(stage->page, "<path class=\"bulk\" d=\"M%g %gH%gV%gH%g\"/><path class=\"faint\" d=\"", -x, -y, x, y, -x);
    for (int k = -columns; k <= columns; k++) tp_put(stage->page, "M%g %gV%g", k * pitch, -y, y);
    for (int k = -rows; k <= rows; k++) tp_put(stage->page, "M%g %gH%g", -x, k * pitch, x);
    tp_put(stage->page, "\"/></g>");
}

typedef void drawer(const tp_stage *stage, const tp_shape *shape);

/* In a plane, and in space. */
static drawer *const drawers[TP_SURFACE_COUNT][2] = {[TP_SURFACE_BALL] = {draw_circle, draw_sphere},
                                                     [TP_SURFACE_HOLLOW] = {draw_ring, draw_socket},
                                                     [TP_SURFACE_HALF_SPACE] = {draw_line, draw_plane}};

tp_layer tp_shape_layer(const tp_model *model, const tp_shape *shape) {
    if (tp_shape_is_point(shape)) return TP_FITTINGS;
    if (tp_surrounds(shape)) return TP_BACKDROP;
    bool sphere = model->dimensions == 3 && tp_has_surface(shape, TP_SURFACE_BALL);
    return model->bodies[shape->body].fixed && !sphere ? TP_FIXTURES : TP_BODIES;
}

void tp_draw_shape(const tp_stage *stage, const tp_shape *shape) {
    const tp_model *model = stage->specimen->model;
    bool spatial = model->dimensions == 3;
    tp_solid_begin(stage, tp_shape_layer(model, shape), origin_of(stage, shape), tp_body_colour(model, shape->body),
                   shape->name, spatial ? tp_hull_of(stage->specimen, shape) : (tp_hull){0});
    drawer *draw = shape->type->outline       ? draw_outline
                   : tp_shape_is_point(shape) ? draw_point
                                              : drawers[shape->type->surface][spatial];
    draw(stage, shape);
    tp_group_end(stage);
}
