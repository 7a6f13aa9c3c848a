/* From an outline's lines and arcs to its zones. Their kinds are those of a typical row, which every row must keep. */
#include "geometry/turned/meridian.h"

#include "expr/scalar.h"

/* A length below this share of the outline's size is none, and so is such a sine. */
static const double NOTHING = 1e-9;
/* Drawings are tangent only to their digits, so a junction that turns by less than this is smooth [rad]. */
static const double SMOOTH = 1e-4;
/* An arc that turns by less is a line [rad]: it strays from that by under 2e-8 of its length. */
static const double STRAIGHT = 1e-7;
/* In the search for walls, an arc is so many chords. */
enum { CHORDS = 8 };

typedef struct zoner {
    tp_zoning *zoning;
    double size;
    int count;
    tp_zone *zones;
    tp_zone_form *forms;
} zoner;

static double typical(const zoner *z, tp_expr x) { return z->zoning->typical(z->zoning->context, x); }
static tp_xy typical_xy(const zoner *z, tp_vec v) { return (tp_xy){typical(z, v.at[0]), typical(z, v.at[1])}; }
static void keep(const zoner *z, tp_expr mask) { z->zoning->keeps_form = tp_and(z->zoning->keeps_form, mask); }

/* -1, 0 or 1, with 0 for what is within `slack`; every row must have the same. */
static int sign_of(const zoner *z, tp_expr x, double slack) {
    double value = typical(z, x);
    int sign = (value > slack) - (value < -slack);
    keep(z, sign ? tp_gt(tp_scale(sign, x), tp_like(x, 0)) : tp_le(tp_abs(x), tp_like(x, slack)));
    return sign;
}

static void add_zone(zoner *z, tp_zone zone, tp_zone_form form) {
    form.next[0] = form.next[1] = -1;
    for (int end = 0; end < 2; end++) {
        form.end[end] = typical_xy(z, zone.end[end]);
        form.normal[end] = typical_xy(z, zone.normal[end]);
    }
    form.radius = typical(z, zone.radius);
    form.turning = typical(z, zone.turning);
    tp_xy middle = form.normal[0];
    if (form.kind != TP_CONE)
        middle = tp_xy_turned((tp_xy){tp_scalar_cos(form.turning / 2), tp_scalar_sin(form.turning / 2)}, middle);
    double slack = form.kind == TP_CONE ? 0 : SMOOTH;
    form.faces_in = tp_lower(middle.x, tp_lower(form.normal[0].x, form.normal[1].x)) < -slack;
    form.faces_out = tp_higher(middle.x, tp_higher(form.normal[0].x, form.normal[1].x)) > slack;
    z->forms[z->count] = form;
    zone.form = &z->forms[z->count];
    z->zones[z->count++] = zone;
}

static void add_line(zoner *z, const tp_segment *s, tp_vec normal) {
    tp_expr zero = tp_like(s->turning, 0);
    bool is_flat = !sign_of(z, normal.at[0], NOTHING);
    if (is_flat) normal = tp_vec_constant(zero->graph, 0, sign_of(z, normal.at[1], 0), 0);
    add_zone(z, (tp_zone){NULL, {s->end[0], s->end[1]}, {normal, normal}, s->end[0], zero, zero},
             (tp_zone_form){TP_CONE, .is_flat = is_flat});
}

/* What is left of a right angle's cosine would keep a cylinder's numbers from folding. */
static tp_vec cleaned(tp_vec normal) {
    for (int k = 0; k < 2; k++)
        if (tp_is_constant(normal.at[k]) && fabs(normal.at[k]->value) < 1e-15) normal.at[k] = tp_like(normal.at[k], 0);
    return normal;
}

static void add_arc(zoner *z, const tp_segment *s, tp_vec normal, int sense) {
    tp_expr radius = tp_div(tp_norm(tp_vec_sub(s->end[1], s->end[0])), tp_scale(2, tp_sin(tp_scale(0.5, s->turning))));
    tp_vec centre = tp_vec_fma(tp_neg(radius), normal, s->end[0]);
    double slack = NOTHING * (z->size + fabs(typical(z, radius)));
    int side = sense > 0 || fabs(typical(z, centre.at[0])) <= slack ? sign_of(z, centre.at[0], slack) : 1;
    if (!side) centre.at[0] = tp_like(radius, 0);
    tp_zone_form form = {sense < 0 ? TP_GROOVE : side > 0 ? TP_RING : side ? TP_BARREL : TP_DOME, .is_centred = !side};
    int parts = fabs(typical(z, s->turning)) > M_PI + NOTHING ? 2 : 1;
    tp_zone zone = {NULL, {s->end[0], s->end[0]}, {normal, normal}, centre, radius, tp_scale(1.0 / parts, s->turning)};
    keep(z, tp_lt(tp_abs(zone.turning), tp_like(radius, M_PI + 0.1)));
    for (int part = 1; part <= parts; part++) {
        zone.end[0] = zone.end[1];
        zone.normal[0] = zone.normal[1];
        zone.normal[1] = cleaned(tp_turned_by_angle(zone.normal[0], zone.turning));
        zone.end[1] = part == parts ? s->end[1] : tp_vec_fma(radius, zone.normal[1], centre);
        add_zone(z, zone, form);
    }
}

static bool is_on_axis(const zoner *z, tp_vec p) { return fabs(typical(z, p.at[0])) <= NOTHING * z->size; }

/* A segment as the solid has it on its left, and its first normal. */
typedef struct stroke {
    tp_segment segment;
    tp_vec normal;
    int sense;
    bool is_axis;
} stroke;

static tp_vec last_normal(const stroke *s) { return cleaned(tp_turned_by_angle(s->normal, s->segment.turning)); }

/* Gives the number of those that have a length. */
static int find_strokes(const zoner *z, const tp_segment *segments, int count, stroke *strokes) {
    int kept = 0;
    for (int i = 0, last = -2; i < count; i++) {
        stroke s = {.segment = segments[i]};
        tp_vec chord = tp_vec_sub(s.segment.end[1], s.segment.end[0]);
        tp_expr length = tp_norm(chord);
        bool follows = s.segment.is_fillet && last == i - 1;
        if (!(follows && typical(z, length) > NOTHING * z->size) && !sign_of(z, length, NOTHING * z->size)) continue;
        s.sense = sign_of(z, s.segment.turning, STRAIGHT);
        if (!s.sense) s.segment.turning = tp_like(length, 0);
        s.normal = follows ? last_normal(&strokes[kept - 1])
                           : cleaned(tp_turned_by_angle(tp_vec_neg(tp_left_of(tp_unit(chord))),
                                                        tp_scale(-0.5, s.segment.turning)));
        for (int end = 0; end < 2; end++)
            if (is_on_axis(z, s.segment.end[end])) sign_of(z, s.segment.end[end].at[0], NOTHING * z->size);
        s.is_axis = !s.sense && is_on_axis(z, s.segment.end[0]) && is_on_axis(z, s.segment.end[1]);
        strokes[kept++] = s;
        last = i;
    }
    return kept;
}

static bool runs_clockwise(const zoner *z, const stroke *strokes, int count) {
    double area = 0;
    for (const stroke *s = strokes; s < strokes + count; s++) {
        tp_xy from = typical_xy(z, s->segment.end[0]), to = typical_xy(z, s->segment.end[1]);
        double turning = typical(z, s->segment.turning);
        double radius = s->sense ? tp_xy_distance(from, to) / (2 * tp_scalar_sin(turning / 2)) : 0;
        area += tp_xy_cross(from, to) + radius * radius * (turning - tp_scalar_sin(turning));
    }
    return area < 0;
}

static stroke reversed(stroke s) {
    s.normal = tp_vec_neg(last_normal(&s));
    s.segment = (tp_segment){{s.segment.end[1], s.segment.end[0]}, .turning = tp_neg(s.segment.turning)};
    s.sense = -s.sense;
    return s;
}

/* Adds the corner between two normals if it is convex, and gives whether it is concave. */
static bool add_junction(zoner *z, tp_vec at, tp_vec before, tp_vec after, tp_zone_kind kind) {
    tp_expr turning = tp_atan2(tp_wedge(before, after), tp_dot(before, after)), zero = tp_like(turning, 0);
    int sense = sign_of(z, turning, SMOOTH);
    if (kind == TP_DOME) at.at[0] = zero;
    if (sense > 0)
        add_zone(z, (tp_zone){NULL, {at, at}, {before, after}, at, zero, turning},
                 (tp_zone_form){kind, .is_sharp = true, .is_centred = kind == TP_DOME});
    return sense < 0;
}

/* The normal of a surface that is smooth across the axis, on the side that this one faces. */
static tp_vec pole_of(const zoner *z, tp_vec normal, double otherwise) {
    double up = typical(z, normal.at[1]);
    return tp_vec_constant(normal.at[0]->graph, 0, up > NOTHING ? 1 : up < -NOTHING ? -1 : otherwise, 0);
}

static void link_zones(zoner *z, int before, int after, bool is_valley) {
    z->forms[before].next[1] = after;
    z->forms[after].next[0] = before;
    z->forms[before].is_valley[1] = z->forms[after].is_valley[0] = is_valley;
}

/* A stretch starts where the outline leaves the axis; one that never meets it is closed. */
static void add_loop(zoner *z, const stroke *strokes, int count) {
    int start = 0, first = z->count;
    while (start < count && !is_on_axis(z, strokes[start].segment.end[0])) start++;
    for (int k = 0; k < count; k++) {
        const stroke *s = &strokes[(start + k) % count], *next = &strokes[(start + k + 1) % count];
        if (s->is_axis) continue;
        int own = z->count;
        bool leaves = is_on_axis(z, s->segment.end[0]), arrives = is_on_axis(z, s->segment.end[1]);
        bool dips = leaves && add_junction(z, s->segment.end[0], pole_of(z, s->normal, -1), s->normal, TP_DOME);
        if (s->sense)
            add_arc(z, &s->segment, s->normal, s->sense);
        else
            add_line(z, &s->segment, s->normal);
        tp_vec normal = z->zones[z->count - 1].normal[1];
        bool is_valley = add_junction(z, s->segment.end[1], normal, arrives ? pole_of(z, normal, 1) : next->normal,
                                      arrives ? TP_DOME : TP_RING);
        for (int i = own + 1; i < z->count; i++) link_zones(z, i - 1, i, false);
        if (!leaves && own > first) link_zones(z, own - 1, own, z->forms[own - 1].is_valley[1]);
        z->forms[own].is_valley[0] |= dips;
        z->forms[z->count - 1].is_valley[1] = is_valley;
    }
    if (start == count && count) link_zones(z, z->count - 1, first, z->forms[z->count - 1].is_valley[1]);
}

static tp_xy typical_point(const tp_zone_form *form, double share, tp_xy *normal) {
    double angle = share * form->turning;
    *normal = tp_xy_turned((tp_xy){tp_scalar_cos(angle), tp_scalar_sin(angle)}, form->normal[0]);
    if (form->kind == TP_CONE) return tp_xy_plus(form->end[0], share, tp_xy_minus(form->end[1], form->end[0]));
    return tp_xy_plus(form->end[0], form->radius, tp_xy_minus(*normal, form->normal[0]));
}

/* The way through the solid from the middle of a zone, against its normal. Beyond the axis lies the mirror image. */
static tp_expr wall_behind(const zoner *z, int index) {
    tp_xy normal, unused, from = typical_point(&z->forms[index], 0.5, &normal);
    double least = INFINITY, share = 0;
    int hit = -1;
    for (int i = 0; i < 2 * z->count * CHORDS; i++) {
        int k = i % CHORDS, zone = i / CHORDS / 2, is_mirrored = i / CHORDS % 2;
        double side[2], depth[2];
        for (int end = 0; end < 2; end++) {
            tp_xy p = typical_point(&z->forms[zone], (double)(k + end) / CHORDS, &unused);
            p = tp_xy_minus(from, (tp_xy){is_mirrored ? -p.x : p.x, p.y});
            side[end] = tp_xy_cross(normal, p), depth[end] = tp_xy_dot(normal, p);
        }
        if ((side[0] > 0) == (side[1] > 0) || (zone == index && !is_mirrored)) continue;
        double part = side[0] / (side[0] - side[1]), way = depth[0] + part * (depth[1] - depth[0]);
        if (way > NOTHING * z->size && way < least) least = way, hit = i / CHORDS, share = (k + part) / CHORDS;
    }
    if (hit < 0) return NULL;
    tp_vec n, other, p = tp_zone_point(&z->zones[index], 0.5, &n), q = tp_zone_point(&z->zones[hit / 2], share, &other);
    if (hit % 2) q.at[0] = tp_neg(q.at[0]);
    return tp_abs(tp_dot(n, tp_vec_sub(p, q)));
}

static bool is_open(const zoner *z, const tp_zone_form *groove) {
    tp_xy unused, centre = tp_xy_plus(groove->end[0], -groove->radius, groove->normal[0]);
    for (const tp_zone_form *other = z->forms; other < z->forms + z->count; other++)
        for (int k = 0; k <= CHORDS; k++) {
            tp_xy p = typical_point(other, (double)k / CHORDS, &unused);
            double squared = other->kind == TP_CONE ? tp_xy_squared_from_segment(other->end, centre)
                                                    : tp_xy_dot(tp_xy_minus(p, centre), tp_xy_minus(p, centre));
            if (squared < (1 - NOTHING) * groove->radius * groove->radius) return false;
        }
    return true;
}

static void measure(const zoner *z, tp_shape *shape) {
    tp_expr *own = shape->own, width = NULL;
    for (int i = 0; i < z->count; i++) {
        tp_vec low, high;
        tp_zone_extent(&z->zones[i], &low, &high);
        own[TP_TURNED_RADIUS] = i ? tp_max(high.at[0], own[TP_TURNED_RADIUS]) : high.at[0];
        own[TP_TURNED_LOW] = i ? tp_min(low.at[1], own[TP_TURNED_LOW]) : low.at[1];
        own[TP_TURNED_HIGH] = i ? tp_max(high.at[1], own[TP_TURNED_HIGH]) : high.at[1];
        z->zoning->keeps_off_axis =
            tp_and(z->zoning->keeps_off_axis, tp_ge(low.at[0], tp_like(low.at[0], -NOTHING * z->size)));
        tp_expr wall = z->forms[i].is_sharp ? NULL : wall_behind(z, i);
        if (wall) width = width ? tp_min(wall, width) : wall;
        z->forms[i].is_open = z->forms[i].kind == TP_GROOVE && is_open(z, &z->forms[i]);
    }
    tp_expr whole = tp_min(tp_scale(2, own[TP_TURNED_RADIUS]), tp_sub(own[TP_TURNED_HIGH], own[TP_TURNED_LOW]));
    own[TP_TURNED_WIDTH] = width ? tp_min(width, whole) : whole;
}

static uint64_t digest_of(const tp_zone_form *forms, int count) {
    uint64_t digest = 0;
    for (const tp_zone_form *f = forms; f < forms + count; f++) {
        const int parts[] = {(int)f->kind, f->is_flat, f->is_sharp, f->is_centred,   f->faces_in,    f->faces_out,
                             f->is_open,   f->next[0], f->next[1],  f->is_valley[0], f->is_valley[1]};
        for (int i = 0; i < TP_COUNT(parts); i++) digest = (digest + (uint64_t)(parts[i] + 2)) * 0x9e3779b97f4a7c15U;
    }
    return digest;
}

static void add_loops(zoner *z, const tp_segment *segments, int count, stroke *strokes) {
    for (int first = 0, end = 0; end < count; first = end) {
        while (!segments[end++].ends_loop) continue;
        int kept = find_strokes(z, segments + first, end - first, strokes);
        bool turns_back = end - first == count && runs_clockwise(z, strokes, kept);
        for (int i = 0, k = kept - 1; turns_back && i <= k; i++, k--) {
            stroke swapped = reversed(strokes[i]);
            strokes[i] = reversed(strokes[k]);
            strokes[k] = swapped;
        }
        add_loop(z, strokes, kept);
    }
}

int tp_find_zones(tp_zoning *zoning, const tp_segment *segments, int count, tp_shape *shape) {
    enum { ZONES_OF_A_SEGMENT = 4 };
    zoner z = {zoning, .zones = TP_TAKE(zoning->scratch, tp_zone, ZONES_OF_A_SEGMENT * count),
               .forms = TP_TAKE(zoning->kept, tp_zone_form, ZONES_OF_A_SEGMENT * count)};
    stroke *strokes = TP_TAKE(zoning->scratch, stroke, count);
    zoning->keeps_form = zoning->keeps_off_axis = tp_boolean(segments->turning->graph, true);
    if (!z.zones || !z.forms || !strokes) return 0;
    for (int i = 0; i < count; i++)
        z.size =
            tp_higher(tp_xy_distance(typical_xy(&z, segments[i].end[1]), typical_xy(&z, segments->end[0])), z.size);
    add_loops(&z, segments, count, strokes);
    if (!z.count || z.count > TP_MOST_ZONES) return z.count;
    measure(&z, shape);
    tp_meridian *meridian = TP_TAKE(zoning->kept, tp_meridian, 1);
    tp_expr *numbers = TP_TAKE(zoning->kept, tp_expr, z.count * TP_ZONE_NUMBERS);
    if (!meridian || !numbers) return 0;
    *meridian = (tp_meridian){z.count, z.forms, digest_of(z.forms, z.count)};
    for (int i = 0; i < z.count; i++) tp_write_zone(&z.zones[i], numbers + i * TP_ZONE_NUMBERS);
    shape->meridian = meridian;
    shape->numbers = numbers;
    shape->n_numbers = z.count * TP_ZONE_NUMBERS;
    return z.count;
}
