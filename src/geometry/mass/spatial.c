/* A face's exposed part is a planar problem: the face, less the other polyhedra's sections by its plane. A ball loses
 * caps. */
#include "expr/scalar.h"
#include "geometry/mass/convex.h"

/* Rims that cross by less than this [rad] are taken to touch. The volume that they share is below rounding. */
static const double RIM_TOLERANCE = 1e-7;
/* So is a ball that crosses a side by less than this share of its radius. */
static const double TOUCH_TOLERANCE = 1e-9;

static bool is_clear_of_plane(const tp_convex *solid, const tp_bounding_plane *plane, double margin) {
    double height = -plane->offset, shadow = 0;
    for (int i = 0; i < 3; i++) {
        height += plane->normal.at[i] * (solid->low.at[i] + solid->high.at[i]) / 2;
        shadow += fabs(plane->normal.at[i]) * (solid->high.at[i] - solid->low.at[i]) / 2;
    }
    return fabs(height) > shadow + margin;
}

/* Of `solid` by own's face k, in that face's frame. It has no sides if the plane is seen to miss it. */
static tp_convex section_of(tp_weighing *w, const tp_convex *own, int k, const tp_motion *frame,
                            const tp_convex *solid) {
    tp_bounding_plane *sides = w->section_sides + (solid->sides - w->sides);
    tp_convex section = {.rank = solid->rank, .weight = 1, .sides = sides}, none = section;
    if (is_clear_of_plane(solid, &own->sides[k], w->margin)) return none;
    for (int j = 0; j < solid->n_sides; j++) {
        if (solid == own && j == k) continue;
        tp_crossing x =
            tp_cross_planes(w, &own->sides[k], &solid->sides[j], solid == own ? j > k : solid->rank > own->rank);
        if (x.distance <= -w->reach) return none;
        if (x.distance >= w->reach) continue;
        tp_triple axis = tp_turned(frame, x.axis);
        sides[section.n_sides++] = (tp_bounding_plane){{{axis.at[1] / x.sine, -axis.at[0] / x.sine, 0}}, x.distance};
    }
    return section;
}

static tp_figure face_share(tp_weighing *w, const tp_convex *own, int k, const tp_convex *const *others, int n_others) {
    const tp_bounding_plane *plane = &own->sides[k];
    tp_motion frame = tp_frame_about(plane->normal);
    tp_convex face = section_of(w, own, k, &frame, own);
    if (!face.n_sides) return (tp_figure){0};
    const tp_convex **list = w->near_sections;
    int count = 0;
    for (int j = 0; j < n_others; j++) {
        w->sections[count] = section_of(w, own, k, &frame, others[j]);
        list[count] = &w->sections[count];
        count += w->sections[count].n_sides > 0;
    }
    tp_figure exposed = tp_uncovered_part(w, &face, list, count);
    exposed = tp_figure_shifted(tp_out_of_frame(exposed, &frame), tp_times(plane->offset, plane->normal));
    return tp_cone_over(exposed, plane->offset, 3);
}

tp_figure tp_exposed_faces_share(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others) {
    tp_figure sum = {0};
    for (int k = 0; k < own->n_sides; k++) tp_add_figure(&sum, 1, face_share(w, own, k, others, n_others));
    return sum;
}

/* About the ball's centre. Its slice at z along the normal has the area pi (r^2 - z^2). */
static tp_figure figure_of_cap(double r, tp_cap cap) {
    double x = cap.height / r, square = x * x, cube = M_PI * r * r * r, fifth = cube * r * r;
    double along = 2.0 / 15 + x * square * (square / 5 - 1.0 / 3);
    double across = 2.0 / 15 + x * (square * (1.0 / 6 - square / 20) - 0.25);
    tp_figure f = {.size = cube * (2.0 / 3 + x * (square / 3 - 1)),
                   .first = tp_times(cube * r * (1 - square) * (1 - square) / 4, cap.normal)};
    for (int i = 0; i < 3; i++) f.second[i].at[i] = fifth * across;
    tp_add_square(&f, fifth * (along - across), cap.normal);
    return f;
}

/* Whether the sides that a point is over are square to each other, as a box's are. */
static bool is_over_square_sides(const tp_convex *box, tp_triple point) {
    tp_triple over[3];
    int count = 0;
    for (const tp_bounding_plane *side = box->sides; side < box->sides + box->n_sides; side++) {
        if (!(tp_inner(side->normal, point) > side->offset)) continue;
        for (int i = 0; i < count; i++)
            if (i == 2 || fabs(tp_inner(over[i], side->normal)) > TOUCH_TOLERANCE) return false;
        over[count++] = side->normal;
    }
    return true;
}

/* What a polyhedron takes of a ball is a cap if the ball is outside it, or crosses one side at most. The distance
 * follows from the heights over square sides, and is at least the greatest height. */
static tp_cap cap_in_box(const tp_convex *ball, const tp_convex *box, bool *fits) {
    double highest = -INFINITY, second = -INFINITY, square = 0, radius = (1 - TOUCH_TOLERANCE) * ball->radius;
    tp_triple normal = box->sides[0].normal;
    for (const tp_bounding_plane *side = box->sides; side < box->sides + box->n_sides; side++) {
        double height = tp_inner(side->normal, ball->centre) - side->offset;
        if (height > highest) normal = side->normal;
        second = tp_most(second, tp_least(height, highest));
        highest = tp_most(highest, height);
        square += height > 0 ? height * height : 0;
    }
    bool is_outside = highest >= radius || (square >= radius * radius && is_over_square_sides(box, ball->centre));
    *fits &= is_outside || second <= -radius;
    return tp_cap_of(ball->radius, tp_times(-1, normal), is_outside ? ball->radius : highest);
}

static double angle_between(tp_cap a, tp_cap b) {
    return tp_scalar_atan2(tp_length(tp_across(a.normal, b.normal)), tp_inner(a.normal, b.normal));
}

static bool lies_in(tp_cap inner, tp_cap outer) {
    double angle = tp_angle_of_cap(outer) + RIM_TOLERANCE;
    return angle >= M_PI || angle_between(inner, outer) + tp_angle_of_cap(inner) <= angle;
}

static bool are_clear(tp_cap a, tp_cap b) {
    double of_a = tp_angle_of_cap(a), of_b = tp_angle_of_cap(b);
    return tp_least(of_a, of_b) <= RIM_TOLERANCE || of_a + of_b <= angle_between(a, b) + RIM_TOLERANCE;
}

/* Each point of a union of balls goes to the ball in whose power cell it lies. A cap that lies in another is left out,
 * and if those that remain meet, the ball is sliced. */
tp_figure tp_trimmed_ball(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others) {
    bool fits = true;
    enum { CROSSINGS_A_PAIR = 8 }; /* that take as long as comparing two caps */
    tp_cap *caps = w->caps;
    bool *counts = w->cap_counts;
    tp_figure sum = figure_of_cap(own->radius, tp_cap_of(own->radius, (tp_triple){{1, 0, 0}}, -own->radius));
    if ((w->crossings_left -= (int64_t)CROSSINGS_A_PAIR * n_others * n_others) < 0) return sum;
    for (int j = 0; j < n_others; j++) {
        caps[j] = others[j]->n_sides ? cap_in_box(own, others[j], &fits) : tp_cap_in_ball(own, others[j]);
        counts[j] = true;
        for (int k = 0; k < j; k++) {
            bool is_hidden = lies_in(caps[j], caps[k]);
            counts[j] &= !is_hidden;
            counts[k] &= is_hidden || !lies_in(caps[k], caps[j]);
        }
    }
    for (int j = 0; j < n_others; j++) {
        if (!counts[j]) continue;
        for (int k = 0; k < j; k++) fits &= !counts[k] || are_clear(caps[j], caps[k]);
        tp_add_figure(&sum, -1, figure_of_cap(own->radius, caps[j]));
    }
    return fits ? tp_figure_shifted(sum, own->centre) : tp_sliced_ball(w, own, others, n_others);
}
