/* A piece is a convex polygon, cut by a conic. So it is a polygon of chords, with a cap on some of them. */
#include "geometry/overlap/cover.h"

#include "base/error.h"

enum { MOST_CORNERS = 320, MOST_POINTS = 3 * MOST_CORNERS, MOST_SPLITS = 4, NO_SIDE = -1 };
/* Tiles overlap by this share of the reach, so that borders which coincide leave a piece to go through. */
static const double SPARE = 1e-12;
/* A border that is less deep than the first share of the overlap is not reached. A cap that is lower than the second is
 * none, which is less, so that it never is the greater part of an ellipse. */
static const double UNREACHED = 1e-7, NO_CAP = 1e-8;
/* The squared tangent of the most that an arc turns to each side of its chord. */
static const double WIDEST_CAP = 0.6;
/* Curvatures in a lower ratio than this make no ellipse. */
static const double LEAST_RATIO = 1e-10;

/* Gauss's rules on [0, 1]. */
typedef struct abscissa {
    double at, weight;
} abscissa;
static const abscissa GAUSS_2[] = {{0.21132486540518713, 0.5}, {0.78867513459481287, 0.5}};
static const abscissa GAUSS_3[] = {{0.1127016653792583, 5.0 / 18}, {0.5, 8.0 / 18}, {0.8872983346207417, 5.0 / 18}};
static const abscissa GAUSS_4[] = {{0.0694318442029737, 0.1739274225687269},
                                   {0.3300094782075719, 0.3260725774312731},
                                   {0.6699905217924281, 0.3260725774312731},
                                   {0.9305681557970263, 0.1739274225687269}};
static const abscissa GAUSS_6[] = {{0.0337652428984240, 0.0856622461895852}, {0.1693953067668677, 0.1803807865240693},
                                   {0.3806904069584015, 0.2339569672863455}, {0.6193095930415985, 0.2339569672863455},
                                   {0.8306046932331323, 0.1803807865240693}, {0.9662347571015760, 0.0856622461895852}};

/* With the border that runs from it to the next. */
typedef struct corner {
    tp_xy at;
    int side, next;
} corner;

typedef struct piece {
    tp_cover *cover;
    tp_cover_visit *visit;
    void *context;
    tp_tile tile[2];
    bool is_full;
    tp_xy centre, axes[2]; /* of its ellipse, if `peak` is positive; the axes are conjugate */
    double peak;
    int n_corners, n_points;
    corner *corners, room[2][MOST_CORNERS];
    tp_xy points[MOST_POINTS];
} piece;

static double depth_at(const piece *p, tp_xy x, tp_xy *gradient) {
    tp_xy slope[2];
    double height = tp_height_on_tile(&p->tile[0], x, &slope[0]) + tp_height_on_tile(&p->tile[1], x, &slope[1]);
    *gradient = tp_xy_times(-1, tp_xy_plus(slope[0], 1, slope[1]));
    return -height;
}

static tp_xy bend_of(const tp_tile tile[2], int k) { return tile[k / 2].bend[k % 2]; }

static double curvature_along(const piece *p, tp_xy way) {
    double sum = 0;
    for (int k = 0; k < 4; k++) sum += tp_xy_dot(bend_of(p->tile, k), way) * tp_xy_dot(bend_of(p->tile, k), way);
    return sum;
}

/* The adjugate of the curvature, times a vector. */
static tp_xy conjugate(const piece *p, tp_xy v) {
    tp_xy sum = {0, 0};
    for (int k = 0; k < 4; k++)
        sum = tp_xy_plus(sum, tp_xy_cross(bend_of(p->tile, k), v), tp_xy_left(bend_of(p->tile, k)));
    return sum;
}

void tp_sum_curvatures(const tp_tile tile[2], double *trace, double *determinant) {
    *trace = *determinant = 0;
    for (int i = 0; i < 4; i++) {
        tp_xy own = bend_of(tile, i);
        *trace += tp_xy_dot(own, own);
        for (int j = 0; j < i; j++)
            *determinant += tp_xy_cross(own, bend_of(tile, j)) * tp_xy_cross(own, bend_of(tile, j));
    }
}

/* The t > 0 at which depth + slope t - curvature t^2 / 2 is 0. */
static double way_out(double depth, double slope, double curvature) {
    double root = sqrt(slope * slope + 2 * curvature * depth);
    return slope > 0 ? (slope + root) / curvature : 2 * depth / (root - slope);
}

static void find_ellipse(piece *p) {
    double trace, determinant;
    tp_sum_curvatures(p->tile, &trace, &determinant);
    p->peak = 0;
    if (!(determinant > LEAST_RATIO * trace * trace)) return;
    tp_xy gradient, first = {1, 0}, second = conjugate(p, tp_xy_left(first));
    depth_at(p, (tp_xy){0, 0}, &gradient);
    p->centre = tp_xy_times(1 / determinant, conjugate(p, gradient));
    p->peak = depth_at(p, p->centre, &gradient);
    if (!(p->peak > 0)) return;
    p->axes[0] = tp_xy_times(sqrt(2 * p->peak / second.y), first);
    p->axes[1] = tp_xy_times(sqrt(2 * p->peak / (determinant * second.y)), second);
}

static void cut(piece *p, const tp_tile_border *border, int side) {
    corner *kept = p->room[p->corners == p->room[0]];
    int count = 0;
    double past = tp_xy_dot(border->outward, p->corners->at) - border->offset;
    for (int i = 0; i < p->n_corners && !(p->is_full |= count + 2 > MOST_CORNERS); i++) {
        corner from = p->corners[i];
        tp_xy to = p->corners[i + 1 < p->n_corners ? i + 1 : 0].at;
        double next = tp_xy_dot(border->outward, to) - border->offset;
        if (past <= 0) kept[count++] = from;
        if ((past <= 0) != (next <= 0)) {
            tp_xy at = tp_xy_plus(from.at, past / (past - next), tp_xy_minus(to, from.at));
            kept[count++] = past <= 0 ? (corner){at, side, border->next} : (corner){at, from.side, from.next};
        }
        past = next;
    }
    p->corners = kept;
    p->n_corners = count;
}

/* Borders that miss the ellipse are left out. Gives whether its centre is within the rest. */
static bool find_polygon(piece *p, double spare) {
    double reach = p->cover->reach;
    bool holds_centre = p->peak > 0;
    p->corners = p->room[0];
    p->n_corners = 4;
    for (int k = 0; k < 4; k++)
        p->corners[k] = (corner){{k == 1 || k == 2 ? reach : -reach, k >= 2 ? reach : -reach}, NO_SIDE, 0};
    for (int side = 0; side < 2; side++) {
        const tp_tiling *tiling = &p->cover->tiling[side];
        for (int i = 0, count = tp_count_tile_borders(tiling, &p->tile[side]); i < count && p->n_corners; i++) {
            tp_tile_border border = tp_border_of_tile(tiling, &p->tile[side], i);
            border.offset += spare;
            if (p->peak > 0) {
                tp_xy extent = {tp_xy_dot(border.outward, p->axes[0]), tp_xy_dot(border.outward, p->axes[1])};
                double room = border.offset - tp_xy_dot(border.outward, p->centre);
                if (room > 0 && room * room > tp_xy_dot(extent, extent)) continue;
                holds_centre &= room > 0;
            }
            cut(p, &border, side);
        }
    }
    return holds_centre;
}

static void add_neighbour(piece *p, const corner *c) {
    tp_cover *cover = p->cover;
    if (c->side == NO_SIDE) return;
    int a = c->side ? p->tile[0].id : c->next, b = c->side ? c->next : p->tile[1].id;
    for (int i = cover->count; i--;)
        if (cover->pieces[i][0] == a && cover->pieces[i][1] == b) return;
    if ((p->is_full |= cover->count == TP_MOST_PIECES)) return;
    cover->pieces[cover->count][0] = a;
    cover->pieces[cover->count++][1] = b;
}

static void add_point(piece *p, tp_xy at) {
    const tp_xy *last = p->n_points ? &p->points[p->n_points - 1] : NULL;
    if ((last && last->x == at.x && last->y == at.y) || (p->is_full |= p->n_points == MOST_POINTS)) return;
    p->points[p->n_points++] = at;
}

/* Adds the points of the arc between two, and the caps on their chords. Along the direction that is conjugate to a
 * chord, the depth falls alike from all its points. */
static void add_arc(piece *p, tp_xy from, tp_xy to, int splits) {
    tp_xy half = tp_xy_times(0.5, tp_xy_minus(to, from)), middle = tp_xy_middle(from, to), gradient;
    double depth = curvature_along(p, half) / 2;
    if (!(depth > NO_CAP * p->cover->depth)) return;
    tp_xy way = conjugate(p, tp_xy_right(half));
    depth_at(p, middle, &gradient);
    double slope = tp_xy_dot(gradient, way), curvature = curvature_along(p, way),
           out = way_out(depth, slope, curvature);
    if (!(out * tp_xy_length(way) < 2 * p->cover->reach)) return;
    if (splits < MOST_SPLITS && (slope > 0 || 2 * curvature * depth > WIDEST_CAP * slope * slope)) {
        tp_xy apex = tp_xy_plus(middle, out, way);
        add_arc(p, from, apex, splits + 1);
        add_point(p, apex);
        add_arc(p, apex, to, splits + 1);
        return;
    }
    tp_cover_node nodes[TP_COUNT(GAUSS_6) * TP_COUNT(GAUSS_3)], *node = nodes;
    for (const abscissa *u = GAUSS_6; u < GAUSS_6 + TP_COUNT(GAUSS_6); u++) {
        double own = 4 * u->at * (1 - u->at) * depth, height = way_out(own, slope, curvature);
        tp_xy foot = tp_xy_plus(from, 2 * u->at, half);
        double area = 2 * u->weight * height * tp_xy_cross(way, half);
        for (const abscissa *v = GAUSS_3; v < GAUSS_3 + TP_COUNT(GAUSS_3); v++) {
            double t = v->at * height;
            *node++ =
                (tp_cover_node){tp_xy_plus(foot, t, way), area * v->weight, own + t * (slope - curvature * t / 2)};
        }
    }
    p->visit(p->context, p->tile, nodes, TP_COUNT(nodes));
}

static void add_quadrangle(const piece *p, tp_xy a, tp_xy b, tp_xy c, tp_xy d) {
    tp_cover_node nodes[TP_COUNT(GAUSS_4) * TP_COUNT(GAUSS_4)], *node = nodes;
    tp_xy lower = tp_xy_minus(b, a), twist = tp_xy_minus(tp_xy_minus(c, d), lower), gradient;
    for (const abscissa *u = GAUSS_4; u < GAUSS_4 + TP_COUNT(GAUSS_4); u++) {
        tp_xy foot = tp_xy_plus(a, u->at, lower), way = tp_xy_plus(tp_xy_minus(d, a), u->at, twist);
        double depth = depth_at(p, foot, &gradient), slope = tp_xy_dot(gradient, way),
               curvature = curvature_along(p, way);
        for (const abscissa *v = GAUSS_4; v < GAUSS_4 + TP_COUNT(GAUSS_4); v++)
            *node++ = (tp_cover_node){tp_xy_plus(foot, v->at, way),
                                      u->weight * v->weight * tp_xy_cross(tp_xy_plus(lower, v->at, twist), way),
                                      depth + v->at * (slope - curvature * v->at / 2)};
    }
    p->visit(p->context, p->tile, nodes, TP_COUNT(nodes));
}

static void add_ellipse(const piece *p) {
    static const tp_xy hexagon[] = {{1, 0},  {0.5, 0.8660254037844386},   {-0.5, 0.8660254037844386},
                                    {-1, 0}, {-0.5, -0.8660254037844386}, {0.5, -0.8660254037844386}};
    tp_cover_node nodes[TP_COUNT(GAUSS_2) * TP_COUNT(hexagon)], *node = nodes;
    double area = M_PI * tp_xy_cross(p->axes[0], p->axes[1]) / TP_COUNT(hexagon);
    for (const abscissa *square = GAUSS_2; square < GAUSS_2 + TP_COUNT(GAUSS_2); square++)
        for (const tp_xy *spoke = hexagon; spoke < hexagon + TP_COUNT(hexagon); spoke++) {
            tp_xy arm = tp_xy_plus(tp_xy_times(spoke->x, p->axes[0]), spoke->y, p->axes[1]);
            *node++ = (tp_cover_node){tp_xy_plus(p->centre, sqrt(square->at), arm), square->weight * area,
                                      p->peak * (1 - square->at)};
        }
    p->visit(p->context, p->tile, nodes, TP_COUNT(nodes));
}

/* Leaves the part of each border that is in the overlap, from a corner in one room to one in the other. Gives the
 * greatest depth on any. */
static double trim_borders(piece *p) {
    if (!p->n_corners) return 0;
    corner *ends = p->room[p->corners == p->room[0]];
    tp_xy first = p->corners->at, gradient;
    double deepest = 0;
    int count = 0;
    for (int i = 0; i < p->n_corners; i++) {
        corner from = p->corners[i];
        tp_xy to = i + 1 < p->n_corners ? p->corners[i + 1].at : first, way = tp_xy_minus(to, from.at);
        depth_at(p, from.at, &gradient);
        double curvature = curvature_along(p, way), slope = tp_xy_dot(gradient, way);
        double t = slope <= 0 ? 0 : slope >= curvature ? 1 : slope / curvature;
        tp_xy peak = tp_xy_plus(from.at, t, way);
        double depth = depth_at(p, peak, &gradient);
        if (!(depth > 0)) continue;
        deepest = tp_higher(depth, deepest);
        add_neighbour(p, &from);
        slope = tp_xy_dot(gradient, way);
        double back = way_out(depth, -slope, curvature), on = way_out(depth, slope, curvature);
        p->corners[count].at = back < t ? tp_xy_plus(peak, -back, way) : from.at;
        ends[count++].at = on < 1 - t ? tp_xy_plus(peak, on, way) : to;
    }
    p->n_corners = count;
    return deepest;
}

static void add_piece(piece *p, double spare) {
    find_ellipse(p);
    bool holds_centre = find_polygon(p, spare);
    if (!(trim_borders(p) > UNREACHED * p->cover->depth)) {
        if (holds_centre) add_ellipse(p);
        return;
    }
    const corner *starts = p->corners, *ends = p->room[p->corners == p->room[0]];
    p->n_points = 0;
    for (int i = 0; i < p->n_corners; i++) {
        add_point(p, starts[i].at);
        add_point(p, ends[i].at);
        add_arc(p, ends[i].at, starts[i + 1 < p->n_corners ? i + 1 : 0].at, 0);
    }
    const tp_xy *at = p->points;
    int count = p->n_points - (at->x == at[p->n_points - 1].x && at->y == at[p->n_points - 1].y);
    for (int i = 1; i + 1 < count; i += 2) add_quadrangle(p, at[0], at[i], at[i + 1], at[i + 2 < count ? i + 2 : 0]);
}

void tp_begin_cover(tp_cover *cover, const tp_tiling tiling[2], const int from[2], double depth, double reach) {
    cover->tiling = tiling;
    cover->depth = depth;
    cover->reach = reach;
    cover->miss = -INFINITY;
    cover->count = 1;
    for (int side = 0; side < 2; side++)
        cover->pieces[0][side] = tp_tile_at_origin(&tiling[side], from[side], &cover->miss);
}

bool tp_visit_cover(tp_cover *cover, tp_cover_visit *visit, void *context) {
    piece p; /* too large to clear */
    p.cover = cover;
    p.visit = visit;
    p.context = context;
    p.is_full = false;
    for (int i = 0; i < cover->count && !p.is_full; i++) {
        for (int side = 0; side < 2; side++) p.tile[side] = tp_tile_of(&cover->tiling[side], cover->pieces[i][side]);
        add_piece(&p, SPARE * cover->reach + (i ? 0 : tp_higher(cover->miss, 0)));
        visit(context, p.tile, NULL, 0);
    }
    return !p.is_full;
}
