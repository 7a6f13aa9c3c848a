/* With p the depth at each place of the overlap, I_k the integral of p^k, and v_i the principal variances of p: Hertz's
 * overlap has those moments if it is d = 1.5 I_2 / I_1 deep, with the curvatures d / 3 v_i. The energy is his, times
 * Q^a S^b, where Q and S are 1 for him:
 *     Q = (8/9) I_1^2 / (4 pi I_2 sqrt(v_0 v_1)),    S = (8/9) I_1 I_3 / I_2^2
 * Its gradient is that of a pressure, which is a quadratic in p and the place, on both surfaces. */
#include "geometry/overlap/overlap.h"

#include "expr/scalar.h"
#include "geometry/ellipticity.h"
#include "geometry/overlap/moments.h"

/* a and b of a round overlap and of a line, and the ln(v_1 / v_0) at which they are half way. They are fitted to
 * boundary elements: see docs/convex.md. */
static const double OF_Q[2] = {-0.15, 0.89}, OF_S[2] = {0.71, 0.15}, HALF_WAY = 5.9;
/* A sharp side counts as rounded by this share of the other's radius. */
static const double LEAST_ROUNDING = 1e-4;
/* An overlap below this share of the reach is rounding. So is a variance below the second share of the other. */
static const double LEAST_DEPTH = 1e-14, LEAST_VARIANCE = 1e-15;
/* A punch's stiffness times its energy, over its squared force, rises so fast with 9 S / 8, from 1/2 for a flat one. */
static const double STIFFENING = 0.8;

/* The overlap's middle and principal axes, the short one first. */
typedef struct spread {
    tp_xy middle, axis[2];
    double variance[2];
} spread;

static spread spread_of(const double of[TP_MONOMIALS]) {
    double per = 1 / of[TP_ONE];
    spread s = {.middle = {per * of[TP_X], per * of[TP_Y]}};
    double xx = per * of[TP_XX] - s.middle.x * s.middle.x, yy = per * of[TP_YY] - s.middle.y * s.middle.y;
    double xy = per * of[TP_XY] - s.middle.x * s.middle.y, half = (xx - yy) / 2, radius = sqrt(half * half + xy * xy);
    s.axis[1] =
        radius > 0 ? tp_xy_unit(half > 0 ? (tp_xy){half + radius, xy} : (tp_xy){xy, radius - half}) : (tp_xy){1, 0};
    s.axis[0] = tp_xy_left(s.axis[1]);
    s.variance[1] = (xx + yy) / 2 + radius;
    s.variance[0] = tp_higher((xx * yy - xy * xy) / s.variance[1], LEAST_VARIANCE * s.variance[1]);
    return s;
}

/* Hertz's force and peak pressure at a depth. */
static double force_at(double depth, double mean_curvature, const tp_ellipticity *shape) {
    return 4.0 / 3 * shape->stiffer * depth * sqrt(depth / mean_curvature);
}
static double peak_of(double force, double depth, double determinant, const tp_ellipticity *shape) {
    return 0.75 / M_PI * force / depth * sqrt(determinant / (shape->end_gap[0] * shape->end_gap[1]));
}

/* Hertz's overlap with the same moments, and the energy. */
typedef struct weighing {
    spread spread;
    tp_ellipticity shape;
    double peak, energy;
    double pressure[TP_PRESSURES]; /* the coefficients of that whose work is the change of energy */
} weighing;

/* Adds `factor` (u^2 / variance - 1), for the place u along an axis. */
static void add_spreading(weighing *w, int k, double factor) {
    tp_xy axis = w->spread.axis[k];
    double from = -tp_xy_dot(axis, w->spread.middle), scale = factor / w->spread.variance[k];
    const double square[TP_MONOMIALS] = {from * from,     2 * from * axis.x,   2 * from * axis.y,
                                         axis.x * axis.x, 2 * axis.x * axis.y, axis.y * axis.y};
    for (int i = 0; i < TP_MONOMIALS; i++) w->pressure[i] += scale * square[i];
    w->pressure[TP_ONE] -= factor;
}

static weighing weigh(const tp_overlap_moments *m) {
    weighing w = {.spread = spread_of(m->of_depth)};
    const double *v = w.spread.variance, of[] = {m->of_depth[TP_ONE], m->of_square, m->of_cube};
    double depth = 1.5 * of[1] / of[0], area = sqrt(v[0] * v[1]);
    w.shape = tp_ellipticity_of(v[1] / v[0]);
    double log_q = tp_scalar_log(2 / (9 * M_PI) * of[0] * of[0] / (of[1] * area));
    double log_s = tp_scalar_log(8.0 / 9 * of[0] * of[2] / (of[1] * of[1]));
    double log_ratio = w.shape.log_ratio, per = 1 / (log_ratio * log_ratio + HALF_WAY * HALF_WAY);
    double length = log_ratio * log_ratio * per;
    double a = OF_Q[0] + length * (OF_Q[1] - OF_Q[0]), b = OF_S[0] + length * (OF_S[1] - OF_S[0]);
    double by_ratio = 2 * log_ratio * (1 - length) * per * ((OF_Q[1] - OF_Q[0]) * log_q + (OF_S[1] - OF_S[0]) * log_s);
    double force = force_at(depth, depth / 6 * (1 / v[0] + 1 / v[1]), &w.shape);
    w.energy = 0.4 * force * depth * tp_scalar_exp(a * log_q + b * log_s);
    w.peak = peak_of(force, depth, depth * depth / (9 * area * area), &w.shape);

    w.pressure[TP_ONE] = w.energy * (2 * a + b - 2) / of[0];
    w.pressure[TP_P] = 2 * w.energy * (2 - a - 2 * b) / of[1];
    w.pressure[TP_PP] = 3 * w.energy * b / of[2];
    for (int k = 0; k < 2; k++)
        add_spreading(&w, k, w.energy * ((w.shape.end_gap[k] - a) / 2 + (k ? by_ratio : -by_ratio)) / of[0]);
    return w;
}

/* A piece that is more curved than the whole raises the squared peak towards its own, by its share. */
static double peak_pressure(const tp_overlap_moments *m, double of_whole) {
    double base = of_whole * of_whole, squared = base;
    for (const tp_bump *b = m->bumps; b < m->bumps + m->n_bumps; b++) {
        double if_round = 2 / (M_PI * M_PI) * b->depth * b->trace; /* which is the most */
        if (!(base + b->share * (if_round - base) > squared)) continue;
        double most = b->trace / 2 + sqrt(tp_higher(b->trace * b->trace / 4 - b->determinant, 0));
        tp_ellipticity shape = tp_ellipticity_of(most * most / b->determinant);
        double own = peak_of(force_at(b->depth, b->trace / 2, &shape), b->depth, b->determinant, &shape);
        squared = tp_higher(base + b->share * (own * own - base), squared);
    }
    return sqrt(squared);
}

/* Hertz's half axis is sqrt(6 end_gap) standard deviations, and its product with a curvature is a slope. */
static double size_of(const tp_core core[2], const tp_overlap_moments *m, const weighing *w) {
    double size = 0;
    for (int k = 0; k < 2; k++) {
        tp_xy u = w->spread.axis[k];
        double most = 0;
        for (int side = 0; side < 2; side++) {
            const double *s = m->slopes[side];
            if (core[side].rounding > 0 || core[side].ellipsoid)
                most = tp_higher(s[0] * u.x * u.x + 2 * s[1] * u.x * u.y + s[2] * u.y * u.y, most);
        }
        size += sqrt(6 * w->shape.end_gap[k] * most / m->of_depth[TP_ONE]);
    }
    return size;
}

static tp_core core_of(const tp_side *side, int part) {
    tp_core core = {.ellipsoid = tp_ellipsoid_of(side), .plane.point = side->centre, .rounding = tp_sweep_of(side)};
    if (core.ellipsoid) core.plane.point = core.ellipsoid->frame.shift;
    if (core.ellipsoid || !side->solid) return core;
    const tp_region *region = tp_region_of(side->solid, side->region);
    if (region->n_half_spaces) core.plane = tp_plane_of(region->half_spaces);
    if (part >= region->cells.n_entries) return core;
    core.cell = region->cells.entries[part].item;
    core.plane.point = core.cell->centre;
    return core;
}

/* Further than side 0's surface can be from any point of it. */
static double reach_of(const tp_core core[2]) {
    double size = core->cell ? tp_length(tp_minus(core->cell->bounds.high, core->cell->bounds.low)) : 0;
    return size + 4 * (core->ellipsoid ? core->ellipsoid->most : core[0].rounding + core[1].rounding);
}

/* `plane` takes side 1's frame to that of the tangent plane. */
static void lay_tilings(const tp_core core[2], const tp_motion *a_to_b, const tp_motion *plane, tp_tiling tiling[2]) {
    double least = LEAST_ROUNDING * (core->ellipsoid ? core->ellipsoid->least : core[0].rounding + core[1].rounding);
    for (int side = 0; side < 2; side++)
        tiling[side] = (tp_tiling){&core[side], *plane, tp_higher(core[side].rounding, least)};
    for (int k = 0; k < 3; k++) tiling[0].to_plane.row[k] = tp_unturned(a_to_b, plane->row[k]);
    tiling[0].to_plane.shift = tp_moved(plane, a_to_b->shift);
    tiling[1].to_plane.row[2] = tp_times(-1, plane->row[2]);
    tiling[1].to_plane.shift.at[2] *= -1;
}

/* The flattest edge that leaves the nearest points. A thin overlap lies along it, and loses no digits with x there. */
static tp_triple tangent_at(const tp_core core[2], const tp_motion *a_to_b, const tp_common_normal *at) {
    tp_triple best = tp_tangent_of(at->normal);
    double least = 0.5; /* a sine */
    for (int side = 0; side < 2; side++) {
        if (!core[side].cell) continue;
        const tp_mesh *mesh = core[side].cell->mesh;
        tp_triple normal = side ? at->normal : tp_unturned(a_to_b, at->normal);
        for (int vertex = at->corners->vertex[side], i = mesh->first[vertex]; i < mesh->first[vertex + 1]; i++) {
            tp_triple way = mesh->edges[mesh->edges_of[i]].direction;
            if (!(fabs(tp_inner(way, normal)) < least)) continue;
            least = fabs(tp_inner(way, normal));
            best = side ? way : tp_turned(a_to_b, way);
        }
    }
    return tp_direction(tp_plus(best, -tp_inner(best, at->normal), at->normal));
}

/* The commonest case needs no quadrature: the overlap is a disc, on a corner or a face of each side. */
static bool is_round(const tp_cover *cover, const tp_common_normal *at, tp_overlap_law *law) {
    double sum = 0, most = 0, depth = cover->depth;
    for (int side = 0; side < 2; side++) {
        double curvature = tp_curvature_if_round(&cover->tiling[side], cover->pieces[0][side]);
        sum += curvature;
        most = tp_higher(curvature, most);
    }
    if (!(cover->miss < 0 && cover->miss * cover->miss * sum > 2 * depth)) return false;
    const tp_ellipticity round = {1, {0.5, 0.5}, 0};
    double force = force_at(depth, sum, &round);
    *law = (tp_overlap_law){0.4 * force * depth, tp_times(force, at->normal), .normal_force = force,
                            .pressure = peak_of(force, depth, sum * sum, &round), .size = 2 * most * sqrt(depth / sum)};
    law->moment = tp_across(at->on_a, law->force);
    law->volume = M_PI * depth * depth / sum;
    return true;
}

/* The two moments fail to balance by as much as the energy depends on the plane. Side 1's is reflected. */
static void find_loads(const tp_core core[2], const tp_motion *a_to_b, const tp_common_normal *at,
                       const tp_motion *plane, const double loads[TP_LOADS], tp_overlap_law *law) {
    const double *f = loads + TP_FORCE_ON_A, *a = loads + TP_MOMENT_ON_A, *b = loads + TP_MOMENT_ON_B;
    tp_triple left = tp_unturned(plane, (tp_triple){{a[0] - b[0], a[1] - b[1], 0}}), by_shift = {{0}}, by_turn = {{0}};
    tp_follow_normal(core, a_to_b, at, tp_across(left, at->normal), &by_shift, &by_turn);
    tp_triple force = {{f[0], f[1], f[2]}};
    tp_triple moment = tp_minus((tp_triple){{a[0], a[1], a[2]}}, tp_across(plane->shift, force));
    law->force = tp_minus(tp_unturned(plane, force), by_shift);
    law->moment = tp_minus(tp_unturned(plane, moment), tp_plus(by_turn, 1, tp_across(at->on_a, by_shift)));
    law->normal_force = tp_higher(f[2], 0);
}

static tp_overlap_law law_of(const tp_core core[2], const tp_motion *a_to_b) {
    const tp_overlap_law lawless = {.size = INFINITY};
    tp_overlap_law law = {0};
    tp_common_normal at;
    if (!tp_find_common_normal(core, a_to_b, &at)) return lawless;
    double depth = core[0].rounding + core[1].rounding - at.distance, reach = reach_of(core);
    if (!(depth > LEAST_DEPTH * reach)) return law;

    tp_triple n = at.normal, tangent = tangent_at(core, a_to_b, &at);
    tp_motion plane = {.row = {tangent, tp_across(n, tangent), n}};
    plane.shift = tp_times(-1, tp_turned(&plane, tp_plus(at.on_a, core[1].rounding - at.distance, n)));
    tp_tiling tiling[2];
    lay_tilings(core, a_to_b, &plane, tiling);
    tp_cover cover;
    tp_begin_cover(&cover, tiling, at.corners->vertex, depth, reach);
    if (is_round(&cover, &at, &law)) return law;
    tp_overlap_moments m;
    if (!tp_integrate_overlap(&cover, &m)) return lawless;
    if (!(m.of_cube > 0 && m.of_square > 0 && m.of_depth[TP_ONE] > 0)) return law;

    weighing w = weigh(&m);
    double loads[TP_LOADS] = {0};
    for (int i = 0; i < TP_PRESSURES * TP_LOADS; i++)
        loads[i % TP_LOADS] += w.pressure[i / TP_LOADS] * m.loads[i / TP_LOADS][i % TP_LOADS];
    find_loads(core, a_to_b, &at, &plane, loads, &law);
    double stiffening = 0.5 + STIFFENING * (m.of_depth[TP_ONE] * m.of_cube / (m.of_square * m.of_square) - 1);
    law.energy = w.energy;
    law.volume = m.of_depth[TP_ONE];
    law.hardening = stiffening * law.normal_force / law.energy - 1.5 / depth;
    law.pressure = peak_pressure(&m, w.peak);
    law.size = size_of(core, &m, &w);
    return law;
}

tp_overlap_law tp_law_of_overlap(const tp_side side[2], const int part[2], const tp_motion *a_to_b) {
    return law_of((const tp_core[]){core_of(&side[0], part[0]), core_of(&side[1], part[1])}, a_to_b);
}

tp_overlap_law tp_law_on_plane(const tp_side *side, int part, tp_triple normal, tp_triple point,
                               const tp_motion *a_to_b) {
    return law_of((const tp_core[]){core_of(side, part), {.plane = {normal, point}}}, a_to_b);
}

tp_overlap_law tp_law_on_fullest(const tp_side side[2], uint64_t parts, const tp_motion *a_to_b) {
    tp_overlap_law fullest = {0};
    for (int i = 0; parts; i++, parts >>= 1) {
        if (!(parts & 1)) continue;
        tp_overlap_law own = tp_law_of_overlap(side, (const int[]){0, i}, a_to_b);
        if (own.size == INFINITY) return own;
        if (own.volume > fullest.volume) fullest = own;
    }
    return fullest;
}

bool tp_is_crease_in_dent(const tp_side *side, int first, int second, double depth) {
    static const tp_motion still = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}, {{0}}};
    const tp_core core[] = {core_of(side, first), core_of(side, second)};
    if (!core[0].cell || !core[1].cell) return false;
    double sunk = tp_lower(depth, core->rounding), most = 2 * sqrt(sunk * (2 * core->rounding - sunk));
    for (int i = 0; i < 6; i++)
        if (core[i % 2].cell->bounds.low.at[i / 2] - core[!(i % 2)].cell->bounds.high.at[i / 2] > most) return false;
    tp_common_normal at;
    return tp_find_common_normal(core, &still, &at) && at.distance > 2 * side->solid->tolerance && at.distance < most;
}
