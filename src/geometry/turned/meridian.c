#include "geometry/turned/meridian.h"

/* An arc is weighed in so many parts, which is good to 1e-12 for half a turn. */
enum { WEIGHED_PARTS = 8, GAUSS_POINTS = 6 };

tp_zone tp_zone_of(const tp_shape *shape, int index) {
    const tp_expr *n = shape->numbers + index * TP_ZONE_NUMBERS;
    return (tp_zone){&shape->meridian->forms[index],
                     {tp_rz(n[0], n[1]), tp_rz(n[2], n[3])},
                     {tp_rz(n[4], n[5]), tp_rz(n[6], n[7])},
                     tp_rz(n[8], n[9]),
                     n[10],
                     n[11]};
}

void tp_write_zone(const tp_zone *zone, tp_expr numbers[TP_ZONE_NUMBERS]) {
    const tp_vec vectors[] = {zone->end[0], zone->end[1], zone->normal[0], zone->normal[1], zone->centre};
    for (int i = 0; i < 10; i++) numbers[i] = vectors[i / 2].at[i % 2];
    numbers[10] = zone->radius;
    numbers[11] = zone->turning;
}

tp_vec tp_turned_by_angle(tp_vec v, tp_expr angle) {
    return tp_vec_fma(tp_cos(angle), v, tp_vec_scale(tp_sin(angle), tp_left_of(v)));
}

tp_vec tp_zone_point(const tp_zone *zone, double share, tp_vec *normal) {
    *normal = tp_turned_by_angle(zone->normal[0], tp_scale(share, zone->turning));
    if (zone->form->kind != TP_CONE) return tp_vec_fma(zone->radius, *normal, zone->centre);
    return tp_vec_fma(tp_like(zone->radius, share), tp_vec_sub(zone->end[1], zone->end[0]), zone->end[0]);
}

void tp_zone_extent(const tp_zone *zone, tp_vec *low, tp_vec *high) {
    *low = *high = zone->end[0];
    for (int i = 0; i < 4; i++) {
        int k = i / 2;
        double sign = i % 2 ? 1 : -1, sense = zone->form->kind == TP_GROOVE ? -1 : 1;
        tp_expr *limit = &(i % 2 ? high : low)->at[k], zero = tp_like(zone->radius, 0);
        *limit = (i % 2 ? tp_max : tp_min)(zone->end[1].at[k], *limit);
        if (zone->form->kind == TP_CONE || zone->form->is_sharp) continue;
        tp_vec normal = tp_vec_constant(zero->graph, k ? 0 : sign * sense, k ? sign * sense : 0, 0);
        tp_expr passes = tp_and(tp_gt(tp_scale(sense, tp_wedge(zone->normal[0], normal)), zero),
                                tp_gt(tp_scale(sense, tp_wedge(normal, zone->normal[1])), zero));
        *limit = tp_select(passes, tp_fma(zone->radius, normal.at[k], zone->centre.at[k]), *limit);
    }
}

/* Each slab of height dz is a disc, so the moments are integrals of pi r^2 dz along the outline. */
tp_mass_moments tp_meridian_moments(const tp_shape *shape) {
    static const double nodes[] = {0.2386191860831969, 0.6612093864662645, 0.9324695142031521};
    static const double weights[] = {0.4679139345726910, 0.3607615730481386, 0.1713244923791704};
    tp_mass_moments m = tp_no_moments(shape->at.at[0]->graph);
    tp_expr *across = &m.second.row[0].at[0], *along = &m.second.row[2].at[2];
    for (int i = 0; i < shape->meridian->count; i++) {
        tp_zone zone = tp_zone_of(shape, i);
        bool is_straight = zone.form->kind == TP_CONE;
        int parts = zone.form->is_sharp ? 0 : is_straight ? 1 : WEIGHED_PARTS;
        for (int k = 0; k < parts * GAUSS_POINTS; k++) {
            int part = k / GAUSS_POINTS, node = k % GAUSS_POINTS / 2;
            tp_vec normal, p = tp_zone_point(&zone, (part + (1 + (k % 2 ? 1 : -1) * nodes[node]) / 2) / parts, &normal);
            tp_expr rise = is_straight ? tp_sub(zone.end[1].at[1], zone.end[0].at[1])
                                       : tp_mul(tp_mul(zone.radius, zone.turning), normal.at[0]);
            tp_expr squared = tp_square(p.at[0]);
            tp_expr slab = tp_mul(tp_scale(M_PI * weights[node] / (2 * parts), rise), squared);
            m.size = tp_add(m.size, slab);
            m.first.at[2] = tp_fma(slab, p.at[1], m.first.at[2]);
            *along = tp_fma(slab, tp_square(p.at[1]), *along);
            *across = tp_fma(slab, tp_scale(0.25, squared), *across);
        }
    }
    m.second.row[1].at[1] = *across;
    return m;
}
