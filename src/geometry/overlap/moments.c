#include "geometry/overlap/moments.h"

#include <string.h>

/* The monomials up to the fourth degree go on as TP_MONOMIALS begins. This is where the product of two of those is. */
enum { QUARTICS = 15 };
static const unsigned char PRODUCT[TP_MONOMIALS][TP_MONOMIALS] = {{0, 1, 2, 3, 4, 5},    {1, 3, 4, 6, 7, 8},
                                                                  {2, 4, 5, 7, 8, 9},    {3, 6, 7, 10, 11, 12},
                                                                  {4, 7, 8, 11, 12, 13}, {5, 8, 9, 12, 13, 14}};

/* Over the piece in hand. */
typedef struct sums {
    double plain[QUARTICS], by_depth[TP_MONOMIALS], by_square[TP_MONOMIALS], of_cube;
} sums;

typedef struct integration {
    const tp_tiling *tiling;
    tp_overlap_moments *whole;
    sums piece;
} integration;

static void add_nodes(sums *total, const tp_cover_node *nodes, int count) {
    sums s = *total;
    for (const tp_cover_node *node = nodes; node < nodes + count; node++) {
        double x = node->at.x, y = node->at.y, p = node->depth, w = node->area;
        const double own[TP_MONOMIALS] = {w, w * x, w * y, w * x * x, w * x * y, w * y * y};
        for (int k = 0; k < TP_MONOMIALS; k++) {
            s.plain[k] += own[k];
            s.by_depth[k] += own[k] * p;
            s.by_square[k] += own[k] * (p * p);
        }
        for (int k = 0; k < 3; k++) {
            s.plain[6 + k] += own[TP_XX + k] * x;
            s.plain[10 + k] += own[TP_XX + k] * (x * x);
        }
        s.plain[9] += own[TP_YY] * y;
        s.plain[13] += own[TP_XY] * (y * y);
        s.plain[14] += own[TP_YY] * (y * y);
        s.of_cube += w * p * (p * p);
    }
    *total = s;
}

/* The coefficients of 1, x and y. */
typedef tp_triple affine;
static const affine ONE = {{1, 0, 0}};

static affine affine_about(tp_xy at, double value, tp_xy slope) {
    return (affine){{value - tp_xy_dot(slope, at), slope.x, slope.y}};
}

static void add_product(double sum[TP_MONOMIALS], double factor, affine a, affine b) {
    a = tp_times(factor, a);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) sum[PRODUCT[i][j]] += a.at[i] * b.at[j];
}

/* The first `count` parts of a x b. */
static void add_cross(double sum[][TP_MONOMIALS], int count, const affine a[3], const affine b[3]) {
    for (int k = 0; k < count; k++) {
        add_product(sum[k], 1, a[(k + 1) % 3], b[(k + 2) % 3]);
        add_product(sum[k], -1, a[(k + 2) % 3], b[(k + 1) % 3]);
    }
}

/* Into the side: minus the slope, and 1. */
static void find_normal(const tp_tile *tile, affine normal[3]) {
    const tp_xy *b = tile->bend;
    normal[0] = affine_about(tile->at, -tile->slope.x, tp_xy_plus(tp_xy_times(-b[0].x, b[0]), -b[1].x, b[1]));
    normal[1] = affine_about(tile->at, -tile->slope.y, tp_xy_plus(tp_xy_times(-b[0].y, b[0]), -b[1].y, b[1]));
    normal[2] = ONE;
}

/* A pressure acts on the core, at the point under each place. */
static void add_moment(const tp_tiling *tiling, const tp_tile *tile, const affine normal[3], int count,
                       double moment[][TP_MONOMIALS]) {
    double r = tiling->radius;
    double height = tile->height + tiling->core->rounding - r * tp_xy_dot(tile->slope, tile->slope) / 2;
    const affine foot[3] = {tp_plus((affine){{0, 1, 0}}, r, normal[0]), tp_plus((affine){{0, 0, 1}}, r, normal[1]),
                            affine_about(tile->at, height, tile->slope)};
    add_cross(moment, count, foot, normal);
}

/* An ellipsoid's paraboloid does not turn with it: the apex rolls, and the curvature h M^-1 changes. */
static void add_moment_on_ellipsoid(const tp_tiling *tiling, const tp_tile *tile, const affine normal[3],
                                    double moment[][TP_MONOMIALS]) {
    tp_triple out, z = {{0, 0, 1}}, across = tp_bend_of_ellipsoid(tiling, z, &out);
    const affine apex[3] = {{{tile->at.x}}, {{tile->at.y}}, {{tile->height}}};
    const affine arm[3] = {{{-tile->at.x, 1, 0}}, {{-tile->at.y, 0, 1}}, {{0}}};
    const affine turning[3] = {tp_times(-1, normal[0]), tp_times(-1, normal[1]),
                               affine_about(tile->at, -1, tp_in_plane(across))};
    add_cross(moment, 3, apex, normal);
    add_cross(moment, 3, turning, arm);
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < 2; i++)
            add_product(moment[k], tp_across(out, z).at[k] / (2 * out.at[2]), turning[i], arm[i]);
}

static double integral_of(const double coefficients[TP_MONOMIALS], const double integrals[TP_MONOMIALS]) {
    double sum = 0;
    for (int k = 0; k < TP_MONOMIALS; k++) sum += coefficients[k] * integrals[k];
    return sum;
}

static double pressing_of(const tp_bump *b) { return b->share * b->depth * b->trace; }

static void add_bump(tp_overlap_moments *whole, const tp_tile tile[2], const sums *s) {
    tp_bump own = {.depth = 1.5 * s->by_square[TP_ONE] / s->by_depth[TP_ONE]}, *least = whole->bumps;
    tp_sum_curvatures(tile, &own.trace, &own.determinant);
    own.share = tp_lower(s->by_depth[TP_ONE] * sqrt(own.determinant) / (M_PI * own.depth * own.depth), 1);
    if (!(own.depth > 0 && own.share > 0)) return;
    if (whole->n_bumps < TP_MOST_BUMPS) {
        whole->bumps[whole->n_bumps++] = own;
        return;
    }
    for (tp_bump *b = whole->bumps; b < whole->bumps + TP_MOST_BUMPS; b++)
        if (pressing_of(b) < pressing_of(least)) least = b;
    if (pressing_of(&own) > pressing_of(least)) *least = own;
}

static void end_piece(const integration *in, const tp_tile tile[2]) {
    const sums *s = &in->piece;
    tp_overlap_moments *whole = in->whole;
    double density[TP_LOADS][TP_MONOMIALS] = {{0}};
    for (int side = 0; side < 2; side++) {
        affine normal[3];
        find_normal(&tile[side], normal);
        for (int k = 0; k < 3; k++) {
            double square[TP_MONOMIALS] = {0};
            add_product(square, 1, normal[k / 2], normal[k > 0]);
            whole->slopes[side][k] += integral_of(square, s->by_depth);
            if (!side) memcpy(density[TP_FORCE_ON_A + k], normal[k].at, sizeof normal[k].at);
        }
        if (in->tiling[side].core->ellipsoid)
            add_moment_on_ellipsoid(in->tiling, tile, normal, density + TP_MOMENT_ON_A);
        else
            add_moment(&in->tiling[side], &tile[side], normal, 3 - side,
                       density + (side ? TP_MOMENT_ON_B : TP_MOMENT_ON_A));
    }
    for (int pressure = 0; pressure < TP_PRESSURES; pressure++) {
        double own[TP_MONOMIALS];
        for (int k = 0; k < TP_MONOMIALS; k++)
            own[k] = pressure < TP_MONOMIALS ? s->plain[PRODUCT[pressure][k]]
                                             : (pressure == TP_P ? s->by_depth : s->by_square)[k];
        for (int load = 0; load < TP_LOADS; load++) whole->loads[pressure][load] += integral_of(density[load], own);
    }
    for (int k = 0; k < TP_MONOMIALS; k++) whole->of_depth[k] += s->by_depth[k];
    whole->of_square += s->by_square[TP_ONE];
    whole->of_cube += s->of_cube;
    add_bump(whole, tile, s);
}

static void visit(void *context, const tp_tile tile[2], const tp_cover_node *nodes, int count) {
    integration *in = context;
    if (count) {
        add_nodes(&in->piece, nodes, count);
    } else if (in->piece.plain[TP_ONE] != 0) {
        end_piece(in, tile);
        in->piece = (sums){0};
    }
}

bool tp_integrate_overlap(tp_cover *cover, tp_overlap_moments *moments) {
    *moments = (tp_overlap_moments){0};
    return tp_visit_cover(cover, visit, &(integration){cover->tiling, moments, .piece.of_cube = 0});
}
