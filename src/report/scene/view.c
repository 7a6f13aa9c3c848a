#include "report/scene/view.h"

#include "geometry/turned/meridian.h"

static const double YAW = 0.45, PITCH = 0.4; /* of a spatial view [rad] */
/* The share of the picture that the model takes. In space, the planes about it need room too. */
static const double FILL = 0.84, SPATIAL_FILL = 0.76;

typedef struct bounds {
    tp_xyz low, high;
    bool broken;
} bounds;
static const bounds NOTHING = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, false};

static void include(bounds *b, tp_xyz p, double radius) {
    b->broken |= !isfinite(p.x + p.y + p.z + radius);
    b->low = (tp_xyz){fmin(b->low.x, p.x - radius), fmin(b->low.y, p.y - radius), fmin(b->low.z, p.z - radius)};
    b->high = (tp_xyz){fmax(b->high.x, p.x + radius), fmax(b->high.y, p.y + radius), fmax(b->high.z, p.z + radius)};
}

static tp_xyz middle_of(const bounds *b) { return tp_xyz_step(b->low, 0.5, tp_xyz_sub(b->high, b->low)); }
static double size_of(const bounds *b) {
    tp_xyz size = tp_xyz_sub(b->high, b->low);
    return fmax(0, fmax(size.x, fmax(size.y, size.z)));
}

tp_anchor tp_anchor_of(const tp_specimen *s, int element, int side) {
    if (element < s->model->n_joints) {
        const tp_joint *joint = &s->model->joints[element];
        return (tp_anchor){joint->body[side], tp_in_body(&s->start[joint->body[side]], tp_xyz_of(s, joint->at[side]))};
    }
    const tp_force *force = &s->model->forces[element - s->model->n_joints];
    int body = force->body[side];
    if (body >= 0 && force->type == TP_FORCE_BUSHING)
        return (tp_anchor){body, tp_in_body(&s->start[body], tp_xyz_of(s, force->at[0]))};
    if (force->type == TP_FORCE_FORCE || force->type == TP_FORCE_SPRING)
        return (tp_anchor){body, tp_xyz_of(s, force->at[side])};
    /* A torque acts nowhere in particular: it is shown at the centre of a body that can turn. */
    bool second = force->body[1] >= 0 && s->model->bodies[force->body[0]].fixed;
    return (tp_anchor){side ? -1 : force->body[second], {0, 0, 0}};
}

tp_hull tp_hull_of(const tp_specimen *s, const tp_shape *shape) {
    tp_hull hull = {.radius = tp_has_surface(shape, TP_SURFACE_BALL) ? tp_value_of(s, shape->radius) : 0};
    double half[3] = {0};
    for (int k = 0; k < 3; k++) {
        hull.axes[k] = tp_xyz_of(s, tp_transpose(shape->axes).row[k]);
        if (tp_has_surface(shape, TP_SURFACE_ELLIPSOID)) half[k] = tp_value_of(s, shape->own[k]);
        for (int i = 0; i < shape->n_vertices; i++)
            half[k] = fmax(half[k], fabs(tp_xyz_dot(hull.axes[k], tp_xyz_of(s, shape->vertices[i]))));
    }
    if (shape->meridian) {
        half[0] = half[1] = tp_value_of(s, shape->own[TP_TURNED_RADIUS]);
        half[2] = fmax(-tp_value_of(s, shape->own[TP_TURNED_LOW]), tp_value_of(s, shape->own[TP_TURNED_HIGH]));
    }
    hull.half = (tp_xyz){half[0], half[1], half[2]};
    return hull;
}

/* The context of a pen that takes in the arcs of an outline. */
typedef struct gauge {
    bounds *b;
    const tp_placement *pose;
    bool is_whole; /* its straight parts count too */
    tp_xyz at, origin, u, v, last;
} gauge;

static void begin_gauging(void *context, tp_paint paint, const double u[3], const double v[3], double height) {
    (void)paint;
    gauge *g = context;
    g->u = (tp_xyz){u[0], u[1], u[2]}, g->v = (tp_xyz){v[0], v[1], v[2]};
    g->origin = tp_xyz_step(g->at, height, tp_xyz_cross(g->u, g->v));
}

static void gauge_to(void *context, double x, double y, double radius) {
    gauge *g = context;
    tp_xyz from = g->last;
    g->last = tp_in_world(g->pose, tp_xyz_step(tp_xyz_step(g->origin, x, g->u), y, g->v));
    tp_xyz chord = tp_xyz_sub(g->last, from);
    /* An arc of up to half a turn lies within the circle on its chord. */
    if (g->is_whole) include(g->b, g->last, 0);
    if (fabs(radius) > 0) include(g->b, tp_xyz_step(from, 0.5, chord), tp_xyz_length(chord) / 2);
}

static void end_gauging(void *context) { (void)context; }

/* Lines and planes have no end, and are left for later. */
static void include_shape(bounds *b, const tp_specimen *s, const tp_shape *shape, const tp_placement *pose) {
    if (tp_has_surface(shape, TP_SURFACE_HALF_SPACE)) return;
    tp_xyz at = tp_xyz_of(s, shape->at);
    bool rimmed = tp_has_surface(shape, TP_SURFACE_HOLLOW) && s->model->dimensions == 2;
    include(b, tp_in_world(pose, at), (rimmed ? 1.1 : 1) * fabs(tp_value_of(s, shape->radius)));
    for (int k = 0; k < shape->n_vertices; k++)
        include(b, tp_in_world(pose, tp_xyz_step(at, 1, tp_xyz_of(s, shape->vertices[k]))), 0);
    if (shape->type->outline && !tp_has_surface(shape, TP_SURFACE_FACETED))
        shape->type->outline(
            shape,
            &(tp_pen){&(gauge){b, pose, shape->recipe || shape->meridian || tp_has_surface(shape, TP_SURFACE_ELLIPSOID),
                               .at = at},
                      s->values, 0, begin_gauging, gauge_to, end_gauging});
}

static bounds bounds_of_frame(bounds b, const tp_specimen *s, const tp_placement *poses, bool fixed_too) {
    const tp_model *model = s->model;
    for (int k = 0; k < model->n_bodies; k++)
        if (!model->bodies[k].fixed) include(&b, poses[k].position, 0);
    for (const tp_shape *shape = model->shapes; shape < model->shapes + model->n_shapes; shape++)
        if (fixed_too || !model->bodies[shape->body].fixed) include_shape(&b, s, shape, &poses[shape->body]);
    for (int k = 0; k < 2 * (model->n_joints + model->n_forces); k++) {
        tp_anchor anchor = tp_anchor_of(s, k / 2, k % 2);
        if (anchor.body >= 0 && (fixed_too || !model->bodies[anchor.body].fixed))
            include(&b, tp_in_world(&poses[anchor.body], anchor.at), 0);
    }
    return b;
}

/* Adds the nearest point of each line and plane. */
static void include_flats(bounds *b, const tp_specimen *s, const tp_placement *poses) {
    tp_xyz middle = b->low.x <= b->high.x ? middle_of(b) : poses[0].position;
    for (const tp_shape *shape = s->model->shapes; shape < s->model->shapes + s->model->n_shapes; shape++) {
        if (!tp_has_surface(shape, TP_SURFACE_HALF_SPACE)) continue;
        const tp_placement *pose = &poses[shape->body];
        tp_xyz normal = tp_turned_by(pose, tp_xyz_of(s, shape->direction));
        double height = tp_xyz_dot(normal, tp_xyz_sub(middle, tp_in_world(pose, tp_xyz_of(s, shape->at))));
        include(b, tp_xyz_step(middle, -height, normal), 0);
    }
    include(b, middle, 0);
}

static void aim(tp_view *view, const tp_specimen *s) {
    view->right = tp_xyz_axis(0), view->up = view->vertical = tp_xyz_axis(1), view->towards = tp_xyz_axis(2);
    if (s->model->dimensions == 2) return;
    /* The axis nearest to the vertical is upright, so that a slope made by tilting gravity lies flat. */
    tp_xyz gravity = tp_xyz_of(s, s->model->gravity);
    view->vertical = tp_xyz_axis(2);
    for (int k = 0; k < 6; k++) {
        tp_xyz axis = tp_xyz_scale(k < 3 ? 1 : -1, tp_xyz_axis(k));
        if (tp_xyz_dot(axis, gravity) < tp_xyz_dot(view->vertical, gravity)) view->vertical = axis;
    }
    tp_placement yaw = tp_turned_about((tp_placement){.w = 1}, view->vertical, YAW);
    view->right = tp_turned_by(&yaw, tp_xyz_across(view->vertical));
    view->up =
        tp_xyz_step(tp_xyz_scale(cos(PITCH), view->vertical), sin(PITCH), tp_xyz_cross(view->vertical, view->right));
    view->towards = tp_xyz_cross(view->right, view->up);
}

/* The length of a box's shadow on a direction. */
static double shadow(tp_xyz size, tp_xyz along) {
    return fabs(size.x * along.x) + fabs(size.y * along.y) + fabs(size.z * along.z);
}

tp_view tp_view_of(const tp_specimen *s, const tp_placement *poses, int frames, int width, int height) {
    bounds all = NOTHING, moving = bounds_of_frame(NOTHING, s, poses, false);
    for (int f = 0; f < frames; f++) all = bounds_of_frame(all, s, poses + f * s->model->n_bodies, true);
    include_flats(&all, s, poses);
    if (size_of(&all) == 0) include(&all, all.low, 0.5);
    tp_view view = {width, height, middle_of(&all), .low = all.low, .high = all.high};
    aim(&view, s);
    tp_xyz size = tp_xyz_sub(all.high, all.low);
    view.scale = (s->model->dimensions == 3 ? SPATIAL_FILL : FILL) *
                 fmin(width / shadow(size, view.right), height / shadow(size, view.up));
    view.body_size = size_of(&moving) > 0 ? size_of(&moving) : size_of(&all);
    view.valid = !all.broken && isnormal(view.scale);
    return view;
}
