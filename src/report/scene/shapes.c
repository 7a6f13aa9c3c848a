/* How each type of shape is drawn. */
#include "report/scene/stage.h"

enum { MOST_VERTICES = 2000, MOST_HATCHES = 400 };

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

static void draw_polygon(const tp_stage *stage, const tp_shape *shape) {
    tp_piece_begin(stage, upright(origin_of(stage, shape), tp_xyz_axis(1)));
    tp_put(stage->page, "<polygon class=\"solid\" points=\"");
    for (int k = 0; k < shape->n_vertices; k += 1 + shape->n_vertices / MOST_VERTICES)
        tp_put(stage->page, "%.6g,%.6g ", tp_pixels(stage, shape->vertices[k].at[0]),
               tp_pixels(stage, shape->vertices[k].at[1]));
    tp_put(stage->page, "\"/></g>");
}

/* One side of a pocket, as docs/geometry.md builds it. x is measured outwards from the axis. */
typedef struct shoulder {
    double radius, offset, crest, end; /* the convex arc's radius, its centre's x, its top's y; the land's last x */
    double x, y;                       /* the junction with the concave arc */
} shoulder;

static shoulder shoulder_of(const tp_stage *stage, const tp_shape *shape, int side) {
    shoulder s = {.radius = tp_pixels(stage, shape->ccc.radius[side]),
                  .offset = tp_pixels(stage, shape->ccc.offset[side])};
    double concave = tp_pixels(stage, shape->radius), angle = asin(fmin(s.offset / (concave + s.radius), 1));
    s.x = concave * sin(angle), s.y = -concave * cos(angle);
    s.crest = s.radius - (concave + s.radius) * cos(angle);
    s.end = shape->ccc.reach ? fmax(s.offset, tp_pixels(stage, shape->ccc.reach)) : endless(stage);
    return s;
}

static void draw_ccc(const tp_stage *stage, const tp_shape *shape) {
    shoulder l = shoulder_of(stage, shape, 0), r = shoulder_of(stage, shape, 1);
    double concave = tp_pixels(stage, shape->radius), bottom = shape->ccc.reach ? -1.25 * concave : -endless(stage);
    tp_piece_begin(stage, upright(origin_of(stage, shape), tp_xyz_of(stage->specimen, shape->direction)));
    for (int filled = 1; filled >= 0; filled--) {
        tp_put(stage->page, "<path class=\"%s\" d=\"M%g %gH%gA%g %g 0 0 0 %g %gA%g %g 0 0 1 %g %gA%g %g 0 0 0 %g %gH%g",
               filled ? "bulk" : "edge", -l.end, l.crest, -l.offset, l.radius, l.radius, -l.x, l.y, concave, concave,
               r.x, r.y, r.radius, r.radius, r.offset, r.crest, r.end);
        if (filled) tp_put(stage->page, "V%gH%g", bottom, -l.end);
        tp_put(stage->page, "\"/>");
    }
    tp_group_end(stage);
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

static void draw_box(const tp_stage *stage, const tp_shape *shape) {
    static const char *const shades[] = {"solid dark", "solid", "solid light"};
    const tp_expr *size = shape->size.at;
    for (int k = 0; k < 6; k++) {
        double x = tp_pixels(stage, size[(k + 1) % 3]) / 2, y = tp_pixels(stage, size[(k + 2) % 3]) / 2;
        tp_put_piece(stage, face_of(origin_of(stage, shape), k, tp_value_of(stage->specimen, size[k % 3]) / 2),
                     shades[k % 3], tp_words_of("M%g %gH%gV%gH%gz", -x, -y, x, y, -x).text);
    }
}

static const struct {
    void (*draw)(const tp_stage *stage, const tp_shape *shape);
    bool surrounds; /* it has no end, and others move in it or on it */
} types[TP_SHAPE_TYPE_COUNT] = {[TP_SHAPE_POINT] = {draw_point, false},     [TP_SHAPE_CIRCLE] = {draw_circle, false},
                                [TP_SHAPE_RING] = {draw_ring, true},        [TP_SHAPE_LINE] = {draw_line, true},
                                [TP_SHAPE_POLYGON] = {draw_polygon, false}, [TP_SHAPE_CCC] = {draw_ccc, true},
                                [TP_SHAPE_SPHERE] = {draw_sphere, false},   [TP_SHAPE_SOCKET] = {draw_socket, true},
                                [TP_SHAPE_PLANE] = {draw_plane, true},      [TP_SHAPE_BOX] = {draw_box, false}};

tp_layer tp_shape_layer(const tp_model *model, const tp_shape *shape) {
    if (types[shape->type].surrounds) return TP_BACKDROP;
    if (shape->type == TP_SHAPE_POINT) return TP_FITTINGS;
    return model->bodies[shape->body].fixed && shape->type != TP_SHAPE_SPHERE ? TP_FIXTURES : TP_BODIES;
}

void tp_draw_shape(const tp_stage *stage, const tp_shape *shape) {
    const tp_model *model = stage->specimen->model;
    tp_solid_begin(stage, tp_shape_layer(model, shape), origin_of(stage, shape), tp_body_colour(model, shape->body),
                   shape->name, tp_xyz_scale(0.5, tp_xyz_of(stage->specimen, shape->size)),
                   shape->type == TP_SHAPE_SPHERE ? tp_value_of(stage->specimen, shape->radius) : 0);
    types[shape->type].draw(stage, shape);
    tp_group_end(stage);
}
