/* The faces of a patch whose borders are known. In `penalty` a side has one fence, so a patch is cut across wherever
 * the surface beyond a side starts to turn another way. */
#include "geometry/solid/build.h"
#include "geometry/solid/segment.h"

/* No wall is higher [m]. */
static const double ENDLESS = 1e100;

typedef struct loop {
    int count;
    tp_border *borders; /* each starts where the last ends */
} loop;

static void measure_wall(const tp_builder *b, tp_triple normal, tp_border *border) {
    tp_triple up = tp_plus(tp_times(tp_inner(border->next_normal, normal), border->outward),
                           -tp_inner(border->next_normal, border->outward), normal);
    for (int k = 0; k < TP_WALL_SAMPLES; k++) {
        tp_triple foot = tp_plus(border->end[0], k / (TP_WALL_SAMPLES - 1.0), tp_minus(border->end[1], border->end[0]));
        border->wall[k] = b->is_compliant ? tp_lesser(tp_chord_from(b, foot, up), ENDLESS) : ENDLESS;
    }
}

static bool add_face(tp_builder *b, const tp_patch *patch, loop l, tp_aabb bounds) {
    tp_face *face = TP_TAKE(b->arena, tp_face, 1);
    tp_border *borders = TP_TAKE(b->arena, tp_border, l.count);
    if (!face || !borders) return false;
    for (int k = 0; k < l.count; k++) {
        borders[k] = l.borders[k];
        if (borders[k].turn == TP_CONCAVE) measure_wall(b, patch->plane.normal, &borders[k]);
    }
    *face = (tp_face){patch->region, l.count, patch->plane.normal, patch->plane.point, borders};
    return tp_add_face(b, face, bounds);
}

/* What lies behind a plane, with a flat border along that. It has no borders without memory. */
static loop behind(tp_builder *b, loop whole, tp_plane cut) {
    loop part = {0, TP_TAKE(&b->scratch, tp_border, whole.count + 1)};
    int last = -1; /* before the cut */
    for (int i = 0; part.borders && i < whole.count; i++) {
        tp_border own = whole.borders[i];
        double height[2] = {tp_height(cut, own.end[0]), tp_height(cut, own.end[1])};
        if (tp_lesser(height[0], height[1]) > -b->tolerance) continue;
        if (tp_greater(height[0], height[1]) > b->tolerance)
            own.end[height[1] > 0] =
                tp_plus(own.end[0], height[0] / (height[0] - height[1]), tp_minus(own.end[1], own.end[0]));
        part.borders[part.count++] = own;
        if (height[1] > -b->tolerance && last < 0) last = part.count++ - 1;
    }
    if (last >= 0)
        part.borders[last + 1] = (tp_border){
            {part.borders[last].end[1], part.borders[(last + 2) % part.count].end[0]}, cut.normal, .turn = TP_FLAT};
    return part;
}

/* Whether two borders of one side meet well within the loop, and the plane across it there. */
static bool find_cut(const tp_builder *b, loop l, tp_triple normal, tp_plane *cut) {
    for (int i = 0; i + 1 < l.count; i++) {
        const tp_border *own = &l.borders[i], *next = own + 1;
        *cut = (tp_plane){tp_across(normal, own->outward), own->end[1]};
        if (tp_same_direction(b, own->outward, next->outward) &&
            tp_lesser(fabs(tp_height(*cut, own->end[0])), fabs(tp_height(*cut, next->end[1]))) > 4 * b->tolerance)
            return true;
    }
    return false;
}

static bool add_piece(tp_builder *b, const tp_patch *patch, loop l) {
    tp_triple *corners = TP_TAKE(&b->scratch, tp_triple, l.count);
    for (int k = 0; corners && k < l.count; k++) {
        corners[k] = l.borders[k].end[0];
        if (l.borders[k].turn == TP_FLAT) l.borders[k].next_normal = patch->plane.normal;
    }
    return corners && add_face(b, patch, l, tp_aabb_of_points(corners, l.count));
}

bool tp_add_faces(tp_builder *b, const tp_patch *patch, tp_border *borders, int count) {
    loop whole = {count, borders};
    tp_plane cut;
    if (!b->is_compliant || patch->n_corners == 2 || !find_cut(b, whole, patch->plane.normal, &cut))
        return add_face(b, patch, whole, patch->bounds);
    loop *waiting = TP_TAKE(&b->scratch, loop, count + 1); /* each cut does away with one such place */
    int n_waiting = 0;
    if (waiting) waiting[n_waiting++] = whole;
    while (n_waiting) {
        loop l = waiting[--n_waiting];
        if (!l.count) return false;
        if (n_waiting + 1 < count && find_cut(b, l, patch->plane.normal, &cut)) {
            waiting[n_waiting++] = behind(b, l, cut);
            waiting[n_waiting++] = behind(b, l, (tp_plane){tp_times(-1, cut.normal), cut.point});
        } else if (!add_piece(b, patch, l)) {
            return false;
        }
    }
    return waiting;
}
