/* A ball from which others take more than separate caps. Each slice of it is a planar problem, which is exact, and the
 * slices are summed by Gander and Gautschi's adaptive Lobatto rule. */
#include "geometry/mass/convex.h"

/* The error that a panel may have, as a share of the ball's volume. The sum's is about as much. */
static const double TOLERANCE = 1e-10;
/* What lies between all the nodes of so many panels is under 1e-7 of the ball. A slice is quick for its crossings. */
enum { FIRST_PANELS = 32, DEEPEST = 12, CROSSINGS_AS_ONE = 16 };
/* The slices are square to this. No usual face is, so their areas have no jumps. */
static const tp_triple ASKEW = {{0.7548776662466927, 0.5698402909980532, 0.3247179572447460}};

typedef struct slicer {
    tp_weighing *w;
    const tp_convex *ball, *const *others;
    int n_others;
    tp_motion frame;
} slicer;

/* Adds the line in which a plane cuts the slice, from the ball's centre. False if none of the slice is behind it. */
static bool add_side(const slicer *s, tp_bounding_plane plane, double z, double radius, tp_convex *section,
                     tp_bounding_plane *sides) {
    tp_triple n = tp_turned(&s->frame, plane.normal);
    double offset = plane.offset - n.at[2] * z, sine = sqrt(n.at[0] * n.at[0] + n.at[1] * n.at[1]);
    if (fabs(offset) < sine * radius)
        sides[section->n_sides++] = (tp_bounding_plane){{{n.at[0] / sine, n.at[1] / sine, 0}}, offset / sine};
    return offset > -sine * radius;
}

/* What another piece takes of the slice: a polyhedron's section, or what lies beyond a ball's radical plane. It has no
 * sides if that is all. False if it takes nothing. */
static bool find_section(const slicer *s, const tp_convex *other, double z, double radius, tp_convex *section,
                         tp_bounding_plane *sides) {
    *section = (tp_convex){.rank = other->rank, .weight = 1, .sides = sides};
    if (!other->n_sides) {
        tp_cap cap = tp_cap_in_ball(s->ball, other);
        return add_side(s, (tp_bounding_plane){tp_times(-1, cap.normal), -cap.height}, z, radius, section, sides);
    }
    for (const tp_bounding_plane *side = other->sides; side < other->sides + other->n_sides; side++) {
        tp_bounding_plane plane = {side->normal, side->offset - tp_inner(side->normal, s->ball->centre)};
        if (!add_side(s, plane, z, radius, section, sides)) return false;
    }
    return true;
}

static tp_figure exposed_at(const slicer *s, double z) {
    tp_weighing *w = s->w;
    const tp_convex disc = {.weight = 1, .radius = tp_cap_of(s->ball->radius, s->frame.row[2], z).rim};
    const tp_convex **list = w->near_sections;
    tp_bounding_plane *sides = w->section_sides;
    int count = 0;
    if (!(disc.radius > 0)) return (tp_figure){0};
    for (int j = 0; j < s->n_others; j++) {
        if (!find_section(s, s->others[j], z, disc.radius, &w->sections[count], sides)) continue;
        if (!w->sections[count].n_sides) return (tp_figure){0};
        sides += w->sections[count].n_sides;
        list[count] = &w->sections[count];
        count++;
    }
    return tp_figure_shifted(tp_uncovered_part(w, &disc, list, count), (tp_triple){{0, 0, z}});
}

static tp_figure slice_at(const slicer *s, double z) {
    int64_t before = s->w->crossings_left;
    tp_figure slice = before < 0 ? (tp_figure){0} : exposed_at(s, z);
    if (s->w->crossings_left >= 0)
        s->w->crossings_left = before - 1 - (before - s->w->crossings_left) / CROSSINGS_AS_ONE;
    return slice;
}

/* The seven-point rule, which the four-point rule among its nodes checks. */
static tp_figure panel(const slicer *s, double low, double high, const tp_figure ends[2], int depth) {
    static const double outer = 0.816496580927726, inner = 0.4472135954999579; /* the roots of 2/3 and 1/5 */
    static const double fine[] = {77, 432, 625, 672, 625, 432, 77}, coarse[] = {245, 0, 1225, 0, 1225, 0, 245};
    double half = (high - low) / 2, middle = low + half, r = s->ball->radius, error = 0;
    const double z[] = {
        low, middle - outer * half, middle - inner * half, middle, middle + inner * half, middle + outer * half, high};
    tp_figure at[7], sum = {0};
    for (int i = 0; i < 7; i++) {
        at[i] = i % 6 ? slice_at(s, z[i]) : ends[i / 6];
        tp_add_figure(&sum, half * fine[i] / 1470, at[i]);
        error += half * (fine[i] - coarse[i]) / 1470 * at[i].size;
    }
    if (!(fabs(error) > TOLERANCE * 4 * r * r * r) || depth == DEEPEST || s->w->crossings_left < 0) return sum;
    sum = (tp_figure){0};
    for (int i = 0; i < 6; i++) tp_add_figure(&sum, 1, panel(s, z[i], z[i + 1], &at[i], depth + 1));
    return sum;
}

tp_figure tp_sliced_ball(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others) {
    const slicer s = {w, own, others, n_others, tp_frame_about(tp_direction(ASKEW))};
    tp_figure sum = {0}, ends[2] = {sum, sum};
    for (int i = 0; i < FIRST_PANELS; i++) {
        double low = own->radius * (2.0 * i / FIRST_PANELS - 1),
               high = own->radius * (2.0 * (i + 1) / FIRST_PANELS - 1);
        ends[0] = ends[1];
        ends[1] = slice_at(&s, high);
        tp_add_figure(&sum, 1, panel(&s, low, high, ends, 0));
    }
    return tp_figure_shifted(tp_out_of_frame(sum, &s.frame), own->centre);
}
