/* A descriptor for each type of shape: its keys, features, bounds, mass and outline. */
#pragma once

#include "base/arena.h"
#include "expr/vector.h"
#include "geometry/mass/moments.h"
#include "plan/field.h"
#include "plan/model.h"

/* In the order in which messages offer them. */
#define TP_SHAPE_TYPES(ROW)                                                                                            \
    ROW(tp_circle_type)                                                                                                \
    ROW(tp_ring_type)                                                                                                  \
    ROW(tp_line_type)                                                                                                  \
    ROW(tp_polygon_type)                                                                                               \
    ROW(tp_rectangle_type)                                                                                             \
    ROW(tp_ccc_type)                                                                                                   \
    ROW(tp_profile_type)                                                                                               \
    ROW(tp_curve_type)                                                                                                 \
    ROW(tp_cam_type)                                                                                                   \
    ROW(tp_gear_type)                                                                                                  \
    ROW(tp_sphere_type)                                                                                                \
    ROW(tp_socket_type)                                                                                                \
    ROW(tp_plane_type)                                                                                                 \
    ROW(tp_box_type)                                                                                                   \
    ROW(tp_ellipsoid_type)                                                                                             \
    ROW(tp_convex_type)                                                                                                \
    ROW(tp_cylinder_type)                                                                                              \
    ROW(tp_capsule_type)                                                                                               \
    ROW(tp_revolved_type)                                                                                              \
    ROW(tp_point_type)

/* What a shape's surface is made of, and the members of tp_shape that place it in the body's frame. */
typedef enum tp_surface {
    TP_SURFACE_BALL,       /* about `at`, with a `radius` that is the constant 0 for a point */
    TP_SURFACE_HALF_SPACE, /* through `at`, with the outward normal `direction` */
    /* Convex, with the corners tp_shape_vertex: a polygon's counter-clockwise, a spatial box's eight, with bit k of
     * the index set on the high side of its axis k, or any points of which it is the hull. A `rounding` cuts them off.
     */
    TP_SURFACE_FACETED,
    TP_SURFACE_HOLLOW,    /* all that is outside a ball */
    TP_SURFACE_POCKET,    /* the arcs and lands of a ccc */
    TP_SURFACE_OUTLINE,   /* the loops of arcs that its `recipe` traces */
    TP_SURFACE_ELLIPSOID, /* about `at`, with its `own` radii along its `axes` */
    TP_SURFACE_TURNED,    /* its `meridian`, about the last of its `axes` */
    TP_SURFACE_COUNT
} tp_surface;

/* The reader of a study, as a descriptor sees it. A `key` gives a message its place. */
typedef struct tp_shape_reader {
    void *context;
    /* The mask `holds` must be true in a valid row. `shown`, which may be NULL, is the value that breaks it. */
    void (*demand)(void *context, const char *key, tp_expr holds, tp_expr shown, const char *text);
    void (*note_unused)(void *context, const char *key, const char *why);
    tp_vec *(*take)(void *context, int count); /* lives as long as the plan; never NULL */
} tp_shape_reader;

/* A ball that holds a shape. */
typedef struct tp_shape_bound {
    tp_vec centre;  /* in the body's frame, and inside the shape */
    tp_expr radius; /* NULL for a shape without end */
} tp_shape_bound;

/* The points r with normal . r <= offset lie behind it. */
typedef struct tp_plane {
    tp_vec normal;
    tp_expr offset;
} tp_plane;

typedef enum tp_paint {
    TP_PAINT_SOLID,
    TP_PAINT_DARK, /* two shades of it, which tell faces apart */
    TP_PAINT_LIGHT,
    TP_PAINT_BULK, /* the fill of a solid without end */
    TP_PAINT_EDGE  /* an open line */
} tp_paint;

/* Draws the flat figures of one row's shape. In space a figure is a face, seen from the side that u x v points to. */
typedef struct tp_pen {
    void *context;
    const double *values; /* of each node of the plan's graph */
    double far;           /* a length that leaves the picture [m] */
    /* Starts a figure, whose origin is `height` from the shape's `at` along u x v. Both are in the body's axes. */
    void (*begin)(void *context, tp_paint paint, const double u[3], const double v[3], double height);
    /* Goes to x u + y v: straight if `radius` is 0, else by the shorter arc, counter-clockwise if it is positive. If it
     * is NaN, starts another loop there. */
    void (*to)(void *context, double x, double y, double radius);
    void (*end)(void *context);
} tp_pen;
static inline double tp_pen_value(const tp_pen *pen, tp_expr x) { return pen->values[x->id]; }

struct tp_tracer;
typedef struct tp_shape_type {
    const char *name;
    int dimensions;      /* 2 or 3 if only such models have it */
    const char *instead; /* what the other models have */
    tp_surface surface;
    const tp_field *keys; /* into a tp_shape */
    /* Checks what the keys gave, and works out the features from that and the shape's `axes`. May be NULL. */
    void (*finish)(tp_shape *shape, const tp_shape_reader *reader);
    tp_shape_bound (*bound)(const tp_shape *shape); /* NULL if it never ends */
    /* In the body's frame, and in a plane for a unit width. NULL if it has no volume, or no end. */
    tp_mass (*mass)(const tp_shape *shape);
    /* Of a faceted one: fills in its sides, as seen from `at`, and counts them. There is room for tp_most_sides. It has
     * none if they vary in number. */
    int (*sides)(const tp_shape *shape, tp_plane *sides);
    void (*outline)(const tp_shape *shape, const tp_pen *pen); /* NULL for a ball, a hollow or a half-space */
    /* Of a planar one that is not faceted or flat: draws it about its `at`, from tp_numbers_to_trace. */
    void (*trace)(const struct tp_recipe *recipe, const double *numbers, struct tp_tracer *tracer);
} tp_shape_type;

#define TP_DECLARE_TYPE(type) extern const tp_shape_type type;
TP_SHAPE_TYPES(TP_DECLARE_TYPE)
#define TP_NUMBER_TYPE(type) type##_number,
enum { TP_SHAPE_TYPES(TP_NUMBER_TYPE) TP_SHAPE_TYPE_COUNT };
extern const tp_shape_type *const tp_shape_types[TP_SHAPE_TYPE_COUNT];
/* Its place in that list. */
int tp_shape_type_index(const tp_shape_type *type);

/* For a descriptor's keys. */
#define TP_IN_SHAPE(member) offsetof(tp_shape, member)
#define TP_LENGTH_KEY(key, presence, member)                                                                           \
    { key, presence, TP_NUMBER, TP_IN_SHAPE(member), "m", .range = TP_POSITIVE }

#define TP_ROUNDING_KEY                                                                                                \
    { "rounding", TP_OPTIONAL, TP_NUMBER, TP_IN_SHAPE(rounding), "m", TP_NOT_NEGATIVE, .dimensions = 3 }

static inline bool tp_has_surface(const tp_shape *shape, tp_surface surface) { return shape->type->surface == surface; }
static inline bool tp_shape_is_point(const tp_shape *shape) {
    return tp_has_surface(shape, TP_SURFACE_BALL) && tp_is_value(shape->radius, 0);
}
/* Whether it is the same in every direction from its `at`. */
static inline bool tp_shape_is_round(const tp_shape *shape) {
    return tp_has_surface(shape, TP_SURFACE_BALL) || tp_has_surface(shape, TP_SURFACE_HOLLOW);
}
/* In the body's frame. */
static inline tp_vec tp_shape_vertex(const tp_shape *shape, int i) { return tp_vec_add(shape->at, shape->vertices[i]); }

static inline int tp_most_sides(const tp_shape *shape) { return 2 * shape->n_vertices; }
/* Whether it is just what lies behind its sides. */
static inline bool tp_has_sides(const tp_shape *shape) {
    return shape->type->sides && !shape->rounding && (shape->type != &tp_convex_type || shape->polyhedron);
}

static inline tp_shape_bound tp_bound_of_shape(const tp_shape *shape) {
    return shape->type->bound ? shape->type->bound(shape) : (tp_shape_bound){0};
}

/* Gives the shape a copy of its lists, and returns the places of all its numbers that are not NULL, `count` of them,
 * for the caller to rewrite. NULL without memory. */
tp_expr **tp_shape_numbers(tp_arena *arena, tp_shape *shape, int *count);
