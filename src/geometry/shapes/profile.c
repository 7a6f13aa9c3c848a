/* `profile`: a closed path of lines, arcs and fillets, or the loops of a drawing. */
#include "geometry/shapes/outline.h"

#include <math.h>

static const tp_field keys[] = {{.key = "path"},  {.key = "file"}, {.key = "unit"},
                                {.key = "layer"}, {.key = "hole"}, {0}};

/* Fillets may take more of a side than it has by this share, for rounding. */
static const double SLACK = 1e-9;

static tp_expr cross(tp_vec a, tp_vec b) { return tp_cross(a, b).at[2]; }
static tp_expr angle_between(tp_vec a, tp_vec b) { return tp_atan2(cross(a, b), tp_dot(a, b)); }
static tp_vec left_of(tp_vec v) { return tp_vec_of(tp_neg(v.at[1]), v.at[0], v.at[2]); }
static tp_vec turned(tp_vec v, tp_expr angle) {
    return tp_vec_fma(tp_cos(angle), v, tp_vec_scale(tp_sin(angle), left_of(v)));
}

static tp_expr turning_of(const tp_path_entry *before, const tp_path_entry *entry) {
    if (!entry->through.at[0]) return tp_like(entry->to.at[0], 0);
    return tp_scale(2, angle_between(tp_vec_sub(entry->through, before->to), tp_vec_sub(entry->to, entry->through)));
}

typedef struct fillet {
    tp_vec from, to;
    tp_expr turning, taken; /* its own; and what it takes of the next segment's */
} fillet;

/* Its centre is its radius r to the left of both segments, or to the right if r is negative. With the corner turning by
 * phi, and the next segment's curvature k, it starts x before the corner:  x sin phi - k x^2 / 2 = r (1 - cos phi). */
static fillet round_corner(const tp_path_entry *before, const tp_path_entry *entry, const tp_path_entry *next) {
    tp_expr zero = tp_like(entry->to.at[0], 0), one = tp_like(zero, 1);
    if (!entry->fillet) return (fillet){entry->to, entry->to, zero, zero};
    tp_expr half = tp_scale(0.5, turning_of(entry, next));
    tp_vec chord = tp_vec_sub(next->to, entry->to), in = tp_unit(tp_vec_sub(entry->to, before->to));
    tp_vec out = turned(tp_unit(chord), tp_neg(half));
    tp_expr k = tp_div(tp_scale(2, tp_sin(half)), tp_norm(chord)), sine = cross(in, out);
    tp_expr sign = tp_select(tp_lt(sine, zero), tp_neg(one), one), radius = tp_mul(sign, entry->fillet);
    tp_vec change = tp_vec_sub(out, in);
    tp_expr twice = tp_mul(radius, tp_dot(change, change));
    tp_expr x = tp_div(twice, tp_fma(sign, tp_offset(tp_sqrt(tp_fms(k, twice, tp_square(sine))), 1e-40), sine));
    tp_vec centre = tp_vec_fma(radius, left_of(in), tp_vec_scale(tp_neg(x), in));
    tp_vec inward = tp_vec_scale(tp_inverse(tp_fms(k, radius, one)), tp_vec_fma(tp_neg(k), centre, left_of(out)));
    return (fillet){
        tp_vec_fma(tp_neg(x), in, entry->to), tp_vec_add(entry->to, tp_vec_fma(tp_neg(radius), inward, centre)),
        angle_between(left_of(in), inward), next->through.at[0] ? angle_between(left_of(out), inward) : zero};
}

void tp_write_path(tp_path_entry *entries, int count, tp_expr *numbers) {
    for (int i = 0; i < count; i++, numbers += TP_PATH_NUMBERS) {
        const tp_path_entry *before = &entries[(i + count - 1) % count], *next = &entries[(i + 1) % count];
        tp_path_entry *entry = &entries[i];
        fillet last = round_corner(&entries[(i + 2 * count - 2) % count], before, entry),
               own = round_corner(before, entry, next);
        tp_expr whole = turning_of(before, entry), turning = tp_sub(whole, last.taken), zero = tp_like(whole, 0);
        tp_vec chord = tp_vec_sub(entry->to, before->to);
        if (entry->through.at[0]) {
            tp_expr legs =
                tp_mul(tp_norm(tp_vec_sub(entry->through, before->to)), tp_norm(tp_vec_sub(entry->to, entry->through)));
            entry->is_sound = tp_and(tp_and(tp_gt(legs, zero), tp_lt(tp_abs(whole), tp_like(zero, 2 * M_PI - 1e-6))),
                                     tp_ge(tp_mul(turning, whole), zero));
        } else {
            entry->is_sound =
                tp_ge(tp_dot(tp_vec_sub(own.from, last.to), chord), tp_scale(-SLACK, tp_dot(chord, chord)));
        }
        const tp_expr segments[TP_PATH_NUMBERS] = {own.from.at[0], own.from.at[1], turning,
                                                   own.to.at[0],   own.to.at[1],   own.turning};
        for (int k = 0; k < TP_PATH_NUMBERS; k++) numbers[k] = segments[k];
    }
}

void tp_trace_path(tp_tracer *t, const double *numbers, int count) {
    const double *end = numbers + count;
    tp_xy from = {end[-3], end[-2]};
    for (const double *s = numbers; s < end; s += 3)
        t->size = tp_higher(tp_xy_distance((tp_xy){s[0], s[1]}, from), t->size);
    for (const double *s = numbers; s < end; s += 3) {
        tp_xy to = {s[0], s[1]};
        if (tp_xy_distance(from, to) <= 2 * SLACK * t->size) continue;
        tp_trace_segment(t, from, to, s[2]);
        from = to;
    }
    tp_close_loop(t);
}

static void trace(const tp_recipe *recipe, const double *numbers, tp_tracer *t) {
    tp_trace_path(t, numbers, recipe->n_numbers);
}

const tp_shape_type tp_profile_type = TP_OUTLINE_TYPE("profile", keys, trace);
