/* An ellipsoid against each zone of a `revolved`. Where its inward normal is n, it is touched from within by a ball.
 * Newton's method on n makes that ball's gap least, from seeds that are found in closed form, and the ball is then the
 * probe. A hollow or an edge may touch it twice. */
#include "geometry/ellipsoid/contact.h"
#include "geometry/shapes/ellipsoid.h"
#include "geometry/turned/circle.h"
#include "geometry/turned/pairing.h"

enum { DESCENT_STEPS = 10, STEPS_AROUND = 2 };
/* The ball is this share of the largest that fits there. */
static const double INNER_BALL = 0.75;
/* A step turns by this tangent at most. One that loses more than rounding is cut to the last share. */
static const double LONGEST_TURN = 0.5, ROUNDING = 1e-13, CUT = 0.3;
/* The descent ends with a step of the first angle. A point is a minimum if its normals agree within the second. */
static const double CONVERGED = 1e-6, SETTLED = 1e-5;
/* Where the gap is level round a circle, a step is held by this much stiffness. */
static const double LEAST_STIFFNESS = 1e-7;
/* A hollow goes round the ellipsoid where its normal has this sine towards the axis. */
static const double INWARD = 1e-3;

typedef struct meeting {
    const tp_probing *v;
    const tp_zone *zone;
    tp_quadric own; /* in the target's axes */
    tp_vec way;     /* NULLs; or the zone stays as it is at this angle, and runs straight on from there */
    tp_vec level;   /* for that: the normal of the deepest point, in the meridian plane */
} meeting;

typedef struct trial {
    tp_vec normal, outermost; /* n, and M n / h */
    tp_expr reach, gap;
    tp_probe ball;
    tp_sight sight;
} trial;

static tp_vec axis_of(const meeting *m) { return tp_vec_constant(m->v->pair->zero->graph, 0, 0, 1); }

static tp_sight sight_from(const meeting *m, tp_vec p) {
    if (!m->way.at[0]) return tp_see(m->v, (tp_target){.zone = m->zone}, p);
    tp_expr r = tp_dot(m->way, p);
    tp_sight s = tp_see_zone(m->v->other, m->zone, tp_rz(r, p.at[2]));
    tp_sweep_sight(m->v, &s, tp_max(tp_abs(r), m->v->pair->slack), m->way);
    s.bend[1] = m->v->pair->zero;
    s.hoop = tp_vec_zero(r->graph);
    return s;
}

static trial trial_at(const meeting *m, tp_vec normal) {
    tp_vec scaled = tp_mat_vec(m->own.squares, normal);
    trial t = {normal, .reach = tp_sqrt(tp_dot(normal, scaled))};
    t.outermost = tp_vec_scale(tp_inverse(t.reach), scaled);
    t.ball.radius = tp_div(tp_scale(INNER_BALL, tp_square(m->own.least_radius)), t.reach);
    t.ball.centre = tp_vec_fma(t.ball.radius, normal, tp_vec_sub(m->v->origin, t.outermost));
    t.sight = sight_from(m, t.ball.centre);
    t.gap = tp_sub(t.sight.distance, t.ball.radius);
    return t;
}

/* As n turns by d, the ball moves by -W d, where W are the radii of curvature less its own, and the target's normal
 * turns by B times that. So (1 + B W) d is what n lacks. The eigenvalues of that are real, and a negative one is
 * mirrored, so that the step goes downhill. */
static tp_vec newton_step(const meeting *m, const trial *t) {
    tp_vec n = t->normal, tangent[2], moved[2];
    tp_vec hoop = t->sight.along[1];
    tangent[0] = tp_safe_unit(tp_vec_fma(tp_neg(tp_dot(hoop, n)), n, hoop));
    tangent[1] = tp_cross(n, tangent[0]);
    tp_expr a[2][2], one = m->v->pair->one;
    for (int j = 0; j < 2; j++) {
        moved[j] =
            tp_vec_fma(tp_neg(tp_dot(t->outermost, tangent[j])), t->outermost, tp_mat_vec(m->own.squares, tangent[j]));
        moved[j] = tp_vec_fma(tp_neg(t->ball.radius), tangent[j], tp_vec_scale(tp_inverse(t->reach), moved[j]));
    }
    for (int i = 0; i < 4; i++) {
        tp_expr sum = tp_like(one, i / 2 == i % 2);
        for (int k = 0; k < 2; k++) {
            tp_vec along = t->sight.along[k];
            sum = tp_fma(tp_mul(t->sight.bend[k], tp_dot(along, tangent[i / 2])), tp_dot(along, moved[i % 2]), sum);
        }
        a[i / 2][i % 2] = sum;
    }
    tp_expr half = tp_scale(0.5, tp_sub(a[0][0], a[1][1]));
    tp_expr least = tp_sub(tp_add(half, a[1][1]), tp_sqrt(tp_above_zero(tp_fma(half, half, tp_mul(a[0][1], a[1][0])))));
    tp_expr shift = tp_positive_part(tp_fma(tp_like(one, -2), least, tp_like(one, 2 * LEAST_STIFFNESS)));
    for (int i = 0; i < 2; i++) a[i][i] = tp_add(a[i][i], shift);
    tp_expr x = tp_dot(t->sight.normal, tangent[0]), y = tp_dot(t->sight.normal, tangent[1]);
    tp_vec step = tp_vec_fma(tp_fms(a[0][1], y, tp_mul(a[1][1], x)), tangent[0],
                             tp_vec_scale(tp_fms(a[1][0], x, tp_mul(a[0][0], y)), tangent[1]));
    tp_expr determinant = tp_fms(a[0][1], a[1][0], tp_mul(a[0][0], a[1][1]));
    return tp_vec_scale(tp_inverse(tp_max(determinant, tp_scale(1 / LONGEST_TURN, tp_safe_norm(step)))), step);
}

/* Each step is cut until it gains. The last is from a normal that counts as constant, and gives the derivatives. */
static trial descended(const meeting *m, tp_vec best, int steps) {
    tp_expr zero = m->v->pair->zero, goes_on = tp_boolean(zero->graph, true), least = NULL;
    tp_expr noise = tp_scale(ROUNDING, tp_add(tp_safe_norm(m->v->origin), m->v->pair->size));
    tp_vec step = tp_vec_zero(zero->graph);
    for (int i = 0; i < steps; i++) {
        trial t = trial_at(m, i ? tp_unit(tp_vec_add(best, step)) : best);
        tp_expr gains = i ? tp_le(t.gap, tp_add(least, noise)) : goes_on;
        step = tp_vec_when(goes_on, tp_vec_select(gains, newton_step(m, &t), tp_vec_scale(tp_like(zero, CUT), step)),
                           step);
        best = tp_vec_when(goes_on, tp_vec_select(gains, t.normal, best), best);
        least = i ? tp_when(goes_on, tp_select(gains, t.gap, least), least) : t.gap;
        goes_on = tp_gt(tp_dot(step, step), tp_like(zero, CONVERGED * CONVERGED));
    }
    best = tp_unit(tp_vec_add(best, step));
    for (int k = 0; k < 3; k++) best.at[k] = tp_frozen(best.at[k]);
    trial last = trial_at(m, best);
    return trial_at(m, tp_unit(tp_vec_add(best, newton_step(m, &last))));
}

static tp_approach approach_of(const meeting *m, const trial *t) {
    const tp_probing *v = m->v;
    tp_approach a = tp_approach_of(v, &t->ball, &t->sight);
    tp_fence_borders(v, &t->ball, &t->sight, &a);
    const tp_vec *along = t->sight.along;
    tp_vec bent = tp_vec_scale(t->reach, tp_mat_vec(m->own.inverse, along[1]));
    a.curvature[v->side] = (tp_curvature_tensor){
        tp_dot(bent, along[1]), tp_mul(t->reach, tp_dot(tp_mat_vec(m->own.inverse, along[0]), along[0])),
        tp_dot(bent, along[0])};
    /* An edge must not reach the ball's centre. */
    if (!tp_is_face(m->zone->form))
        a.deepest = tp_fma(tp_like(a.gap, TP_DEEPEST_IN_ELLIPSOID / INNER_BALL), t->ball.radius, m->zone->radius);
    return a;
}

static tp_approach point_around(const void *context, tp_vec way) {
    meeting m = *(const meeting *)context;
    m.way = way;
    tp_vec normal = tp_from_meridian(m.level, way, axis_of(&m));
    trial t = m.zone->form->kind == TP_CONE ? trial_at(&m, normal) : descended(&m, normal, STEPS_AROUND);
    return approach_of(&m, &t);
}

/* The normal between it and a point of the target's, or the line through that along `line`. */
static tp_vec normal_from(const meeting *m, tp_vec point, const tp_vec *line) {
    const tp_mat to_own = {{m->v->axes[0], m->v->axes[1], m->v->axes[2]}};
    tp_other_core core = tp_point_core(tp_mat_vec(to_own, tp_vec_sub(point, m->v->origin)));
    if (line) core.line = tp_mat_vec(to_own, *line), core.is_line = tp_not(core.is_line);
    return tp_mat_transposed_vec(to_own, tp_normal_from_core(m->v->own->placed.shape, &core));
}

/* The minima keep their sides of this, which is fixed in the ellipsoid and in none of its planes of symmetry. */
static tp_vec reference_of(const meeting *m) {
    const tp_vec *axes = m->v->axes;
    tp_expr one = m->v->pair->one;
    tp_vec way = tp_vec_fma(tp_like(one, 0.45), axes[2], tp_vec_fma(tp_like(one, 0.7), axes[1], axes[0]));
    return tp_left_of(way);
}

/* Of the ellipsoid's equation on the ring, grown by the ring's ball and by a gap. */
static tp_circle_form form_of_ring(const meeting *m, tp_expr gap) {
    const tp_probing *v = m->v;
    tp_vec hub = tp_vec_fma(m->zone->centre.at[1], axis_of(m), tp_vec_neg(v->origin));
    tp_quadratic form = tp_linear_form(tp_vec_zero(v->pair->zero->graph));
    for (int k = 0; k < 3; k++) {
        tp_vec axis = v->axes[k];
        tp_add_square(
            &form, tp_inverse(tp_square(tp_add(v->own->placed.shape->own[k], tp_add(m->zone->radius, gap)))),
            (tp_harmonic){tp_dot(axis, hub), tp_vec_scale(m->zone->centre.at[0], tp_rz(axis.at[0], axis.at[1]))});
    }
    return tp_principal_form(&form, reference_of(m));
}

/* Of its centre's height over each plane that touches the zone's middle, less a gap, squared; less its reach squared.
 */
static tp_circle_form form_of_hollow(const meeting *m, tp_expr gap) {
    const tp_probing *v = m->v;
    tp_vec n, at = tp_zone_point(m->zone, 0.5, &n);
    tp_quadratic form = tp_linear_form(tp_vec_zero(v->pair->zero->graph));
    for (int k = 0; k < 4; k++) {
        tp_vec p = k < 3 ? v->axes[k] : v->origin;
        tp_harmonic x = {tp_mul(n.at[1], p.at[2]), tp_vec_scale(n.at[0], tp_rz(p.at[0], p.at[1]))};
        if (k == 3) x.mean = tp_sub(x.mean, tp_add(tp_dot(n, at), gap));
        tp_add_square(&form, k < 3 ? tp_neg(tp_square(v->own->placed.shape->own[k])) : v->pair->one, x);
    }
    return tp_principal_form(&form, reference_of(m));
}

/* Gives the number of seeds. `form` is set where there are two about the axis. A groove's two also lean to its ends. */
static int find_seeds(const meeting *m, tp_expr gap, tp_circle_form *form, tp_vec seeds[2]) {
    const tp_zone *zone = m->zone;
    const tp_zone_form *kind = zone->form;
    tp_vec axis = axis_of(m), hub = tp_vec_scale(zone->centre.at[1], axis), radial;
    tp_in_meridian(m->v->origin, &radial);
    bool goes_round = kind->kind == TP_RING || kind->normal[0].x + kind->normal[1].x < -INWARD ||
                      (kind->kind == TP_GROOVE && kind->faces_in && !kind->faces_out);
    if (kind->kind == TP_DOME) return *seeds = normal_from(m, hub, NULL), 1;
    if (kind->kind == TP_BARREL || (kind->kind == TP_CONE && !goes_round)) {
        tp_vec normal = tp_middle_normal(zone);
        if (!kind->is_flat) radial = normal_from(m, hub, &axis);
        return *seeds = tp_unit(tp_from_meridian(normal, radial, axis)), 1;
    }
    if (goes_round) *form = (kind->kind == TP_RING ? form_of_ring : form_of_hollow)(m, gap);
    for (int i = 0; i < 2; i++) {
        tp_vec normal, e = radial;
        if (goes_round)
            e = tp_minimum_on(form, tp_select(form->has_two, tp_like(form->g, i ? -1 : 1), tp_lowest_side(form)));
        tp_zone_point(zone, i ? 0.85 : 0.15, &normal);
        seeds[i] = kind->kind == TP_RING ? normal_from(m, tp_from_meridian(zone->centre, e, axis), NULL)
                                         : tp_from_meridian(normal, e, axis);
    }
    return 2;
}

/* Where both have found one minimum, it is the point's on whose side it lies. */
static void keep_one_of_twins(const meeting *m, const tp_circle_form *form, const trial t[2], tp_approach found[2]) {
    const tp_turned_pair *pair = m->v->pair;
    tp_expr are_one = tp_lt(tp_safe_norm(tp_vec_sub(t[0].normal, t[1].normal)), tp_like(pair->one, TP_SAME_ANGLE));
    are_one = tp_and(are_one, tp_lt(tp_safe_norm(tp_vec_sub(t[0].sight.along[1], t[1].sight.along[1])),
                                    tp_like(pair->one, TP_SAME_ANGLE)));
    tp_vec radial = tp_vec_neg(tp_left_of(t->sight.along[1]));
    tp_vec normal = tp_rz(tp_dot(t->normal, radial), t->normal.at[2]);
    tp_expr claim = m->zone->form->kind == TP_GROOVE
                        ? tp_offset(tp_wedge(tp_middle_normal(m->zone), normal), TP_SAME_ANGLE / 4)
                        : tp_claim_of_first(form, radial);
    /* One that has not arrived yet has no claim. */
    claim = tp_select(tp_is_positive(found[1].beyond), pair->one,
                      tp_select(tp_is_positive(found->beyond), tp_neg(pair->one), claim));
    for (int i = 0; i < 2; i++) {
        tp_expr beyond = tp_mul(tp_offset(tp_scale(i ? 1 : -1, claim), -TP_FENCE_SLACK), pair->size);
        tp_fence_in(&found[i], tp_select(are_one, beyond, tp_neg(pair->far)));
    }
}

static void offer_seat(const meeting *m, tp_point_key key, const trial t[2], tp_approach found[2], tp_nearness n) {
    meeting seat = *m;
    tp_expr is_first = tp_le(t[0].gap, t[1].gap);
    tp_vec radial, centre = tp_vec_select(is_first, t[0].ball.centre, t[1].ball.centre);
    tp_vec at = tp_in_meridian(centre, &radial);
    tp_sight sight = tp_see_zone(m->v->other, m->zone, at);
    seat.level = sight.normal;
    /* It is not level either while its deeper side is past the zone's border. */
    const tp_circlet c = {point_around,
                          &seat,
                          .radius = tp_fms(sight.distance, sight.normal.at[0], at.at[0]),
                          .is_bore = tp_lt(tp_abs(sight.normal.at[1]), tp_like(is_first, INWARD)),
                          .fits = tp_lt(sight.normal.at[0], tp_like(is_first, -INWARD)),
                          .astray = tp_sub(tp_nearer(&found[1], found).gap, tp_min(found[0].gap, found[1].gap))};
    tp_offer_circlet(m->v, key, &c, found, 2, n);
}

/* The seeds about the axis are exact where the gap is 0. Further off, they are found again for the gap so far. */
static void seek_from_afar(const meeting *m, tp_expr gap, tp_expr distances[2]) {
    tp_circle_form form;
    tp_vec seeds[2];
    int count = find_seeds(m, tp_positive_part(gap), &form, seeds);
    for (int i = 0; i < count; i++) {
        trial t = descended(m, seeds[i], DESCENT_STEPS);
        tp_approach a = approach_of(m, &t);
        distances[i] = tp_lower_from_afar(m->v->pair, distances[i], tp_distance_within(m->v->pair, &a));
    }
}

static void meet(const meeting *m) {
    const tp_probing *v = m->v;
    const tp_shape *shape = v->own->placed.shape;
    tp_vec radial, at = tp_in_meridian(v->origin, &radial), seeds[2];
    tp_vec reach = tp_rz(tp_greatest_radius(shape), tp_sqrt(m->own.squares.row[2].at[2]));
    tp_nearness n =
        tp_nearness_of(v, (tp_target){.zone = m->zone}, tp_vec_sub(at, reach), tp_vec_add(at, reach), v->pair->zero);
    tp_circle_form form = {0};
    trial t[2];
    tp_approach found[2];
    tp_expr distances[2];
    int count = find_seeds(m, v->pair->zero, &form, seeds);
    for (int i = 0; i < count; i++) {
        t[i] = m->zone->form->is_flat ? trial_at(m, seeds[i]) : descended(m, seeds[i], DESCENT_STEPS);
        found[i] = approach_of(m, &t[i]);
        /* Any ball within it is at least as far as it is. */
        distances[i] = tp_distance_within(v->pair, &found[i]);
        tp_expr astray = tp_safe_norm(tp_vec_sub(t[i].sight.normal, t[i].normal));
        tp_fence_in(&found[i], tp_select(tp_lt(astray, tp_like(astray, SETTLED)), tp_neg(v->pair->far), v->pair->size));
    }
    tp_point_key key = {TP_ON_LOBE, 0, tp_index_of(v->other, m->zone), 0};
    if (count == 2 && form.g) seek_from_afar(m, tp_min(t[0].gap, t[1].gap), distances);
    if (count == 2) keep_one_of_twins(m, &form, t, found);
    if (count == 2 && tp_is_seat(m->zone->form, shape->typical_radius)) offer_seat(m, key, t, found, n);
    for (; key.index < count; key.index++) tp_offer(v, key, &found[key.index], distances[key.index], n);
}

void tp_probe_with_ellipsoid(const tp_probing *v) {
    meeting m = {
        v, .own = tp_quadric_of(v->own->placed.shape, tp_transpose((tp_mat){{v->axes[0], v->axes[1], v->axes[2]}}))};
    for (m.zone = v->other->zones; m.zone < v->other->zones + v->other->n_zones; m.zone++) meet(&m);
}
