/* The outline of a turned shape in the half-plane through its axis. Each of its lines, arcs and convex corners sweeps a
 * zone of the surface. Vectors here are (r, z, 0), and the outline has the solid on its left. */
#pragma once

#include "geometry/contour/xy.h"
#include "geometry/shapes/shape.h"

#include <stdint.h>

typedef enum tp_zone_kind {
    TP_CONE,   /* of a line: also a cylinder, or a flat */
    TP_RING,   /* of a convex corner or arc: what a ball sweeps as it goes round the axis */
    TP_DOME,   /* the same with its centre on the axis: a part of a sphere, or a tip */
    TP_BARREL, /* of a convex arc whose centre is beyond the axis */
    TP_GROOVE  /* of a concave arc */
} tp_zone_kind;

/* What is the same in every row. Its numbers are those of a typical one. */
typedef struct tp_zone_form {
    tp_zone_kind kind;
    bool is_flat, is_sharp, is_centred; /* the last: it is an arc about a point of the axis */
    bool faces_in, faces_out;           /* somewhere, towards the axis or away from it */
    bool is_open;                       /* a groove whose whole circle is clear of the solid */
    int next[2];                        /* the zone beyond each end; -1 on the axis */
    bool is_valley[2];                  /* the surface turns inwards there */
    tp_xy end[2], normal[2];
    double radius, turning; /* negative if it is concave; [rad] at most pi */
} tp_zone_form;

typedef struct tp_meridian {
    int count;
    const tp_zone_form *forms; /* in order along each stretch of the outline */
    uint64_t digest;           /* of what decides a pair's points */
} tp_meridian;

/* Each zone has points of its own against each zone of another turned shape. */
enum { TP_MOST_ZONES = 64 };

/* A turned shape's `own`. The first two are keys of a cylinder or a capsule. Its extents are from `at`, and its width
 * is that of its thinnest part. */
enum { TP_TURNED_LENGTH, TP_TURNED_ROUNDING, TP_TURNED_RADIUS, TP_TURNED_LOW, TP_TURNED_HIGH, TP_TURNED_WIDTH };

typedef struct tp_zone {
    const tp_zone_form *form;
    tp_vec end[2], normal[2];
    tp_vec centre; /* of an arc */
    tp_expr radius, turning;
} tp_zone;

enum { TP_ZONE_NUMBERS = 12 };
tp_zone tp_zone_of(const tp_shape *shape, int index);
void tp_write_zone(const tp_zone *zone, tp_expr numbers[TP_ZONE_NUMBERS]);

static inline tp_vec tp_rz(tp_expr r, tp_expr z) { return tp_vec_of(r, z, tp_like(r, 0)); }
/* A normal's quarter turn to the left is the outline's direction. */
static inline tp_vec tp_left_of(tp_vec v) { return tp_rz(tp_neg(v.at[1]), v.at[0]); }
static inline tp_expr tp_wedge(tp_vec a, tp_vec b) { return tp_cross(a, b).at[2]; }
tp_vec tp_turned_by_angle(tp_vec v, tp_expr angle);

/* The point and the normal at a share of its way. */
tp_vec tp_zone_point(const tp_zone *zone, double share, tp_vec *normal);
/* A rectangle that holds it. */
void tp_zone_extent(const tp_zone *zone, tp_vec *low, tp_vec *high);
/* About the shape's `at`, in its own axes. */
tp_mass_moments tp_meridian_moments(const tp_shape *shape);

/* zones.c. A line, or an arc that turns counter-clockwise by `turning`. Loops may run either way, unless there are
 * several. */
typedef struct tp_segment {
    tp_vec end[2];
    tp_expr turning;
    bool is_fillet; /* it starts in the direction of the line before it, and may have no length in some rows */
    bool ends_loop;
} tp_segment;

/* Lines and arcs of a cylinder or a capsule. */
enum { TP_CYLINDER_SEGMENTS = 5 };
void tp_outline_cylinder(const tp_shape *shape, tp_segment segments[TP_CYLINDER_SEGMENTS]);

typedef struct tp_zoning {
    tp_arena *kept, *scratch;
    void *context;
    double (*typical)(void *context, tp_expr x); /* its value in a typical row */
    /* Masks that tp_find_zones sets, for a valid row to keep. */
    tp_expr keeps_form, keeps_off_axis;
} tp_zoning;

/* Gives the shape its meridian, numbers and extents; or only counts, if there are more than TP_MOST_ZONES. The arenas
 * tell of a failure. */
int tp_find_zones(tp_zoning *zoning, const tp_segment *segments, int count, tp_shape *shape);
