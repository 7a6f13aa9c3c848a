/* What the builders of a turned shape's points share.
 *
 * Every convex piece of a turned surface is swept by a ball: one that goes round a ring, or along the axis. A point of
 * contact is where such a *probe* of one side is nearest to a *target* of the other, which is a face or an edge. */
#pragma once

#include "geometry/pair.h"
#include "geometry/turned/meridian.h"
#include "geometry/turned/turned.h"

/* A point may be so far past a fence, as a share of the pair's size, so that it can rest on one. */
#define TP_FENCE_SLACK 1e-6
/* A feature may lean by this sine into what it touches, where a straight neighbour goes on from it. A curved one takes
 * over at the second, which is more than a smooth junction may turn. */
#define TP_LEAN 0.1
#define TP_HANDOVER 2e-4
/* What rounding may leave of a sine. */
#define TP_EXACTLY 1e-7
/* Surfaces conform while their gap varies by less than this share of their size. */
#define TP_CONFORMING 1e-6

enum { TP_MOST_BORDERS = 32, TP_MOST_RING_POINTS = 32, TP_SLICES = 13, TP_EDGES_ON_FLAT = 3 };

/* A convex polytope, or a half-space, in its own axes. Features of one `group` cannot touch a convex shape at once. */
typedef struct tp_facet {
    tp_vec normal, low, high; /* the last two bound it, unless it has no borders */
    tp_expr offset;
    int n_borders;
    tp_plane borders[TP_MOST_BORDERS]; /* their normals lie in it */
    tp_expr slopes[TP_MOST_BORDERS];   /* tan of half the turn there */
    tp_expr index;                     /* NULL, or in its side's catalogue, from which it has yet to be given borders */
} tp_facet;

typedef struct tp_crease {
    tp_vec end[2], direction, normal[2];
    tp_vec leaving[2]; /* into each of its faces */
    int group;
    tp_expr is_none; /* NULL, or a mask: its slot is empty */
} tp_crease;

typedef struct tp_apex {
    tp_vec at, edges[TP_MOST_BORDERS];
    int n_edges, group;
} tp_apex;

typedef struct tp_turned_side {
    tp_placed placed;
    tp_mat axes;   /* its own to the world's */
    tp_vec offset; /* from its body's centre of mass to its `at`, in world axes */
    tp_expr width; /* NULL if it has no end */
    int n_zones, n_facets, n_creases, n_apexes;
    tp_zone *zones;
    /* Of each zone: the run of convex arcs and corners that it is in; and that of faces along which it can lie on
     * another shape, or -1. */
    int cap[TP_MOST_ZONES], flank[TP_MOST_ZONES];
    int order[TP_MOST_ZONES]; /* along the outline; a closed one is cut far from its hollows */
    tp_facet *facets;
    tp_crease *creases; /* that has each edge twice, in the group of the vertex that it leaves */
    tp_apex *apexes;
    tp_expr rounding;               /* of a polytope */
    struct tp_catalogue *catalogue; /* of a fine hull, which lists no features here; else NULL */
    const tp_rest_of_solid *rest;   /* or NULL */
} tp_turned_side;

/* A number, and its gradient. */
typedef struct tp_graded {
    tp_expr value;
    tp_pose_gradient by;
} tp_graded;

/* A point of contact in the making, in world axes. All its members are expressions. */
typedef struct tp_approach {
    tp_expr gap;
    tp_expr beyond;  /* positive outside its fences, by about how far [m] */
    tp_expr deepest; /* the overlap that it can model [m] */
    tp_vec normal, base[2], hoop;
    tp_expr back, relief;
    tp_expr play;                 /* of a ball in its groove, or a ring in its bore [m] */
    tp_expr corner, is_near_line; /* masks; the latter where Hertz's patch may outgrow the theory */
    tp_curvature_tensor curvature[2];
    tp_expr length, weight; /* of a line, whose curvatures across it are xx; and this point's part of it */
    tp_expr lying;          /* of a rounded edge on the face beside the probe: see geometry/lying.h */
    /* The edges that leave it over a flat, as a tp_lying_edge has them. A length is 0 where there is none. */
    tp_expr edge_radius, edge_rise[TP_EDGES_ON_FLAT], edge_length[TP_EDGES_ON_FLAT];
    tp_graded share;
} tp_approach;

/* A mask, which fails where a lower bound on the gap is large. Nothing else of the point is then worked out. */
typedef struct tp_nearness {
    tp_expr near, bound;
} tp_nearness;

/* Approaches with the same key cannot act at once, and are one point: the nearest. */
typedef enum tp_role_of_point {
    TP_ON_LOBE,
    TP_ON_FACES,
    TP_ON_EDGES,
    TP_ON_FLANK,
    TP_AROUND,
    TP_SLICE
} tp_role_of_point;
typedef struct tp_point_key {
    tp_role_of_point role;
    int probe, target, index;
} tp_point_key;

typedef struct tp_turned_point {
    int side;
    tp_point_key key;
    tp_approach nearest;
    tp_expr bound, distance;
    uint64_t flanks[2]; /* of each side, those whose slices may take its load */
    bool is_line, is_hidden;
} tp_turned_point;

typedef struct tp_turned_pair {
    tp_arena *arena;
    tp_contact_model model;
    tp_turned_side side[2];
    tp_expr size, slack, far; /* [m] */
    tp_expr zero, one;
    int count;
    tp_turned_point *points;
    struct tp_map *exactly; /* NULL, or from the searches of a fine hull to those that are exact from afar too */
} tp_turned_pair;

static inline bool tp_is_compliant(const tp_turned_pair *pair) { return pair->model >= TP_GIVEN_STIFFNESS; }

/* One side's probes, in the axes of the other, whose features are their targets. */
typedef struct tp_probing {
    tp_turned_pair *pair;
    int side;
    const tp_turned_side *own, *other;
    tp_vec origin, axes[3];
} tp_probing;

/* One of these. */
typedef struct tp_target {
    const tp_zone *zone;
    const tp_facet *facet;
    const tp_crease *crease;
    const tp_apex *apex;
} tp_target;

typedef struct tp_rim {
    tp_expr inside;        /* how far the point's foot is within it [m] */
    tp_expr buried, slope; /* how far it goes on past a valley [m]; tan of half the turn of a sharp edge */
    tp_vec inward;
    tp_expr goes_on; /* NULL, or at the end of an edge a mask: that goes on in the rest of its solid */
} tp_rim;

/* A target, carried on past its borders, as a point sees it. */
typedef struct tp_sight {
    tp_expr distance;
    tp_vec normal, along[2];       /* with its principal directions; the second is round the axis, or along an edge */
    tp_expr bend[2], curvature[2]; /* of the parallel surface through the point, and of its own */
    tp_expr behind;                /* of an arc: positive beyond its centre [m] */
    tp_expr corner;
    tp_vec hoop;
    tp_vec core;     /* of an edge or a vertex: its nearest point */
    tp_expr is_none; /* as a tp_crease has it */
    int n_leaving;   /* of those: how many of its borders are where the surface leaves it */
    int n_borders;
    tp_rim borders[TP_MOST_BORDERS];
} tp_sight;

/* A ball at a place of its sweep. Its `edges` are the directions in which the surface leaves the piece that it sweeps.
 */
typedef struct tp_probe {
    tp_vec centre, tangent; /* the latter is NULL unless it is on a ring */
    tp_expr radius, orbit;  /* its own, and that of its ring */
    tp_vec radial, facing;  /* NULL, or: away from its axis; its middle normal */
    const tp_zone *zone;
    int n_edges;
    tp_vec edges[TP_MOST_BORDERS];
    double lean[TP_MOST_BORDERS];      /* that each may have */
    bool is_swept[TP_MOST_BORDERS];    /* it leads to a line that has a point of its own on a convex target */
    tp_expr lengths[TP_EDGES_ON_FLAT]; /* of a rounded corner's edges, where those may lie on a flat; else NULLs */
} tp_probe;

/* sides.c. False without memory. */
bool tp_describe_side(tp_arena *arena, tp_placed placed, tp_turned_side *side);
bool tp_is_face(const tp_zone_form *form);
static inline int tp_index_of(const tp_turned_side *side, const tp_zone *zone) { return (int)(zone - side->zones); }
/* A bit for each flank that the zone is in, or that it rounds off. `zone` may be NULL. */
uint64_t tp_flanks_at(const tp_turned_side *side, const tp_zone *zone);

/* polytope.c */
bool tp_describe_polytope(tp_arena *arena, tp_turned_side *side);

/* fine.c. The other side, with those of its features that are near a zone of the probing one. */
tp_turned_side tp_side_near(const tp_probing *v, const tp_zone *zone, bool is_for_slices);
/* A dent may take in several features of a sharp one. Each vertex then holds its own, and each edge over a flank what
 * it adds to its ends', whichever way they lean up to this sine. So the energy needs no fences between them. */
#define TP_LEAN_IN_DENT 0.5
static inline bool tp_sums_dents(const tp_turned_pair *pair, const tp_turned_side *side) {
    return side->catalogue && tp_is_compliant(pair) && tp_is_value(side->rounding, 0);
}
tp_graded tp_share_beyond_ends(const tp_probing *v, const tp_zone *flank, const tp_crease *edge, const tp_probe *probe,
                               const tp_approach *a);
/* With the two borders that bound a way over it; or a point, if that has no length. */
tp_facet tp_facet_between(const tp_turned_side *side, const tp_facet *facet, tp_vec from, tp_vec to);
/* `back` is the other side's probing. */
void tp_probe_with_near_vertices(const tp_probing *v, const tp_probing *back);

/* pairs.c */
tp_probe tp_probe_of_apex(const tp_probing *v, const tp_apex *apex);

/* sunk.c. Whether the shapes have a point in common that is deep in both. */
tp_expr tp_are_deep_in_each_other(const tp_probing *v);
/* Whether an edge of the probing side is deep in the other. */
tp_expr tp_has_deep_edge(const tp_probing *v);

/* sight.c */
tp_vec tp_middle_normal(const tp_zone *zone);
/* (r, z) of a point; `radial` gets its direction from the axis. */
tp_vec tp_in_meridian(tp_vec p, tp_vec *radial);
static inline tp_vec tp_from_meridian(tp_vec v, tp_vec radial, tp_vec axis) {
    return tp_vec_fma(v.at[0], radial, tp_vec_scale(v.at[1], axis));
}
/* In the meridian plane, where the second direction is left out. */
tp_sight tp_see_zone(const tp_turned_side *side, const tp_zone *zone, tp_vec p);
/* Completes that, for a point at the radius r. */
void tp_sweep_sight(const tp_probing *v, tp_sight *sight, tp_expr r, tp_vec radial);
tp_sight tp_see(const tp_probing *v, tp_target target, tp_vec p);
/* Of probes within a box: in (r, z) against a zone, and else in the target's axes. */
tp_nearness tp_nearness_of(const tp_probing *v, tp_target target, tp_vec low, tp_vec high, tp_expr radius);
/* Such a box, about a circle of the probing side. */
void tp_circle_extent(const tp_probing *v, tp_vec circle, tp_vec *low, tp_vec *high);

/* approach.c */
static inline tp_expr tp_positive_part(tp_expr x) { return tp_max(x, tp_like(x, 0)); }
static inline tp_expr tp_above_zero(tp_expr x) { return tp_max(x, tp_like(x, TP_TINY)); }
static inline tp_vec tp_safe_unit(tp_vec v) { return tp_vec_scale(tp_inverse(tp_safe_norm(v)), v); }
static inline void tp_fence_in(tp_approach *a, tp_expr beyond) { a->beyond = tp_max(beyond, a->beyond); }
static inline void tp_fence_out(const tp_turned_pair *pair, tp_expr mask, tp_approach *a) {
    if (!tp_is_never(mask)) tp_fence_in(a, tp_select(mask, pair->size, tp_neg(pair->far)));
}
/* Nearly x, with no derivative: the seed of a last step of Newton's, whose own derivative is then the solution's. */
tp_expr tp_frozen(tp_expr x);
/* The probe of a ring or a dome, with its edges in the meridian plane along `radial`. */
tp_probe tp_probe_of_zone(const tp_probing *v, const tp_zone *zone, tp_vec radial);
/* With the fences of depth alone. The probe's curvatures are along `tangent`, and across it. */
tp_approach tp_approach_of(const tp_probing *v, const tp_probe *probe, const tp_sight *sight);
/* The ball that sweeps a turned face may reach through its wall, to what lies in its hollow or behind it. */
void tp_fence_own_wall(const tp_probing *v, tp_approach *a);
void tp_fence_lean(const tp_probing *v, const tp_probe *probe, const tp_sight *sight, tp_approach *a);
/* A ball that sweeps an arc reaches past a sharp end of it, where a corner of the other side would be in no solid.
 * Gives how far outside the fence there it is. `rise` is the sine at which the surface leaves that end. */
tp_expr tp_past_sharp_end(const tp_turned_side *side, const tp_zone *zone, int end, tp_expr rise, tp_expr gap);
/* Both ends of a probe's zone, while the mask holds. */
void tp_fence_sharp_ends(const tp_probing *v, const tp_probe *probe, tp_vec normal, tp_expr mask, tp_approach *a);
void tp_fence_borders(const tp_probing *v, const tp_probe *probe, const tp_sight *sight, tp_approach *a);
/* The same for a compliant rim on a cone or a flat. At each border that has its bit in `fades`, a rim whose own face
 * lies on the target hands its share smoothly to the target's. */
void tp_fade_at_borders(const tp_probing *v, const tp_probe *probe, const tp_sight *sight, uint64_t fades,
                        tp_approach *a);
/* Where two such rims touch each other, `from` the target's centre to the probe's, it has the share that those two
 * lack. `leaving` is along the probe's cone, and along the target's. */
void tp_fade_between_flanks(const tp_probing *v, tp_vec from, const tp_vec leaving[2], tp_approach *a);
/* With all its fences. */
tp_approach tp_approach_target(const tp_probing *v, const tp_probe *probe, tp_target target);
/* Its gap while it is within its fences, and else `far`. */
tp_expr tp_distance_within(const tp_turned_pair *pair, const tp_approach *a);
/* The lesser of two such distances. The second is worked out only while the first is clear of 0. */
tp_expr tp_lower_from_afar(const tp_turned_pair *pair, tp_expr known, tp_expr other);

tp_graded tp_graded_gap(const tp_approach *a);
/* A function of the place, in the target's axes, of a point of the probing side that is `shift` from the probe's
 * centre. */
tp_graded tp_graded_at(const tp_probing *v, const tp_approach *a, tp_vec shift, tp_expr value, tp_vec gradient);
tp_graded tp_ungraded(tp_expr value);
tp_graded tp_graded_fma(double k, tp_graded a, tp_graded b);
tp_graded tp_graded_product(tp_graded a, tp_graded b);
/* Smoothly from 0 to 1, as x over the approach's overlap goes from `from` to `to`. */
tp_graded tp_rising(tp_graded x, const tp_approach *a, double from, double to);
tp_graded tp_complement(tp_graded share);

/* joins.c. These give masks, which never hold for a side that is alone. `radial` is in the target's axes. */
tp_expr tp_is_target_buried(const tp_probing *v, const tp_sight *sight);
tp_expr tp_is_probe_buried(const tp_probing *v, const tp_probe *probe);
tp_expr tp_flank_goes_on(const tp_probing *v, const tp_zone *zone, int end, tp_vec radial);
tp_expr tp_edge_goes_on(const tp_probing *v, const tp_crease *edge, int end);
/* Of a face at a border, where it is nearest to p. */
typedef struct tp_seam {
    tp_expr goes_on, is_covered;
} tp_seam;
tp_seam tp_seam_at(const tp_probing *v, const tp_sight *sight, const tp_rim *rim, tp_vec p);
/* How far a face goes on past a seam [m]; and the fence there, which is `otherwise` without one. */
tp_expr tp_seam_margin(const tp_turned_pair *pair, tp_expr gap);
tp_expr tp_beyond_seam(const tp_turned_pair *pair, tp_seam seam, const tp_rim *rim, tp_expr gap, tp_expr otherwise);
/* By how much the z of an end of a straight flank changes, if the flank is followed through flush parts [m]. */
tp_expr tp_flush_run(const tp_probing *v, const tp_zone *zone, int end);

/* on_flats.c. For Hertz's model. These give an approach its edges; and its `lying`, or one edge's part of that. */
void tp_lay_corner_on_flat(const tp_probing *v, const tp_probe *corner, const tp_sight *sight, tp_approach *a);
tp_expr tp_lay_crease_on_flat(const tp_probing *v, const tp_probe *ring, int end, const tp_sight *crease,
                              tp_approach *a);
tp_expr tp_length_of_edge(const tp_turned_pair *pair, const tp_turned_side *side, const tp_apex *apex, int edge);

/* points.c. `distance` may be NULL. The result is NULL without memory, and holds until the next offer. */
tp_turned_point *tp_offer(const tp_probing *v, tp_point_key key, const tp_approach *a, tp_expr distance, tp_nearness n);
void tp_note_flanks(const tp_probing *v, tp_turned_point *point, const tp_zone *own, const tp_zone *other);
tp_approach tp_nearer(const tp_approach *a, const tp_approach *b);
tp_nearness tp_always_near(const tp_turned_pair *pair);
tp_touch *tp_write_touches(tp_turned_pair *pair, int *count);

/* conforming.c. Points at equal angles round a circle along which two surfaces may conform. */
typedef struct tp_circlet {
    tp_approach (*point_at)(const void *context, tp_vec way); /* towards (cos, sin, 0) */
    const void *context;
    tp_expr radius;  /* of the circle [m] */
    tp_expr is_bore; /* a mask: the normals there are across its axis, so that any four hold any load */
    tp_expr fits;    /* a mask; NULL if it always holds */
    tp_expr astray;  /* smooth, and 0 while the surfaces are coaxial [m] */
} tp_circlet;
/* Of a compliant ring's energy. */
tp_graded tp_share_of_deepest(tp_graded relief, const tp_approach *deepest);
/* Positive where that is 0, with a margin [m]. */
tp_expr tp_short_of_relief(const tp_turned_pair *pair, tp_expr relief, const tp_approach *deepest);
/* Offers its points, and has the deepest points of the same two features give way to them. */
void tp_offer_circlet(const tp_probing *v, tp_point_key key, const tp_circlet *c, tp_approach *deepest, int n_deepest,
                      tp_nearness n);
/* The same for a ball near the axis of a hollow. */
void tp_offer_seat(const tp_probing *v, tp_point_key key, const tp_probe *probe, const tp_sight *sight, tp_expr fits,
                   tp_approach *deepest, tp_nearness n);
/* Whether a ball of about this radius can touch the zone all round. */
bool tp_is_seat(const tp_zone_form *form, double radius);

/* balls.c. `id` tells it from its side's other probes. */
void tp_probe_with_ball(const tp_probing *v, const tp_probe *ball, double typical_radius, int id);
/* The second least sine by which a vertex's edges rise, which is small where a face of it lies on the target. */
tp_expr tp_rise_of_face(const tp_probe *ball, tp_vec normal);
/* ellipsoids.c */
void tp_probe_with_ellipsoid(const tp_probing *v);
/* rings.c */
void tp_probe_with_ring(const tp_probing *v, const tp_zone *ring);
/* flanks.c */
void tp_probe_along_axis(const tp_probing *v, const tp_zone *zone);
/* slices.c */
void tp_slice_flanks(const tp_probing *v);
/* Whether the flank of this zone of the probing side has slices on the target. */
bool tp_is_sliced(const tp_turned_side *side, int zone, tp_target target);
/* In Hertz's model, a sharp edge that lies beside slices leaves its load to them. `rise` is the sine of its lean. */
void tp_yield_to_slices(const tp_turned_pair *pair, tp_expr rise, tp_approach *a);
/* Has the other points give way as slices take their load. */
void tp_fade_beside_slices(tp_turned_pair *pair);
