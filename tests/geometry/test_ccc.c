/* The convex-concave-convex pocket, whose concave arc has radius 1 here. */
#include "geometry/shapes/ccc.h"
#include "rig.h"

typedef struct profile {
    double angle[2], radius[2];
} profile;

static const profile profiles[] = {{{1, 1}, {0.5, 0.5}}, {{0.4, 1.3}, {0.8, 0.2}}, {{M_PI / 2, 0.9}, {0.25, 2}}};

static tp_shape pocket_of(const rig *r, profile p, double blend) {
    tp_shape shape = shape_of(r, &tp_ccc_type, 1);
    for (int side = 0; side < 2; side++) {
        shape.own[TP_CCC_OFFSET + side] = tp_constant(r->graph, (1 + p.radius[side]) * sin(p.angle[side]));
        shape.own[TP_CCC_RADIUS + side] = tp_constant(r->graph, p.radius[side]);
    }
    shape.own[TP_CCC_BLEND] = tp_constant(r->graph, blend);
    shape.own[TP_CCC_CONSERVATIVE] = tp_boolean(r->graph, true);
    static tp_expr path[TP_CCC_NUMBERS];
    tp_write_ccc(&shape, path);
    return shape;
}

/* A circle whose radius is known only when a row runs, as a drawn one is. */
static tp_shape drawn_circle(const rig *r, double radius) {
    tp_shape shape = shape_of(r, &tp_circle_type, radius);
    shape.radius = tp_add(shape.radius, tp_input_node(r->graph, TP_INPUT_DRAW, 0, TP_PER_ROW));
    return shape;
}

/* From the bottom at u = 0: the concave arc to |u| = 1, the convex arc to 2, then the land. `height` is along the
 * normal. */
static vec on_profile(profile p, double u, double height) {
    int side = u > 0;
    double s = side ? 1 : -1, angle = p.angle[side], radius = p.radius[side], t = fabs(u);
    if (t < 1) return (vec){{s * (1 - height) * sin(t * angle), -(1 - height) * cos(t * angle)}};
    double beta = angle * fmax(0, 2 - t),
           x = (1 + radius) * sin(angle) - (radius + height) * sin(beta) + fmax(0, t - 2);
    return (vec){{s * x, -(1 + radius) * cos(angle) + (radius + height) * cos(beta)}};
}

typedef struct query {
    profile profile;
    vec point;
} query;

static double to_profile(const void *context, double u) {
    const query *q = context;
    return apart(q->point, on_profile(q->profile, u, 0));
}

static double searched_distance(profile p, vec point) {
    query q = {p, point};
    double least = INFINITY;
    for (int piece = -12; piece < 12; piece++)
        least = fmin(least, least_value(to_profile, &q, piece / 2.0, (piece + 1) / 2.0));
    return least;
}

static void check_profile(profile p, double radius, bool drawn) {
    rig r = rig_create(2);
    tp_shape pocket = pocket_of(&r, p, 0.1);
    pocket.at = tp_vec_constant(r.graph, 0.2, -0.3, 0);
    pocket.direction = tp_vec_constant(r.graph, -0.6, 0.8, 0);
    rig_pair(&r, pocket,
             drawn ? drawn_circle(&r, radius) : shape_of(&r, radius > 0 ? &tp_circle_type : &tp_point_type, radius));
    for (int trial = 0; trial < 60; trial++) {
        double u = uniform(&r, -3, 3);
        vec p_local = on_profile(p, u, uniform(&r, 0.01, 1));
        p_local.at[1] += trial % 3 == 0 ? uniform(&r, 0, 2) : 0;
        for (int side = 0; side < 2; side++) r.body[side] = any_body(&r, 1);
        vec in_body =
            plus(plus(plain(pocket.at), p_local.at[0], (vec){{0.8, 0.6}}), p_local.at[1], plain(pocket.direction));
        r.body[1].centre = to_world(&r.body[0], in_body);
        evaluate_soundly(&r);
        assert_near(distance(&r), searched_distance(p, p_local) - radius, 1e-10);
        for (int i = 0; i < r.count; i++)
            if (exists(&r, i)) assert_near(opening_speed(&r, i), value(&r, r.rate[i]), 1e-9);
        if (radius < 1) assert_true(exists(&r, 0) && points_within(&r, INFINITY) == 1);
    }
    rig_destroy(&r);
}

static void gaps_match_a_search_of_the_profile(void **state) {
    (void)state;
    const double radii[] = {0, 0.6, 1.2};
    for (int i = 0; i < TP_COUNT(profiles); i++)
        for (int k = 0; k < TP_COUNT(radii); k++) {
            check_profile(profiles[i], radii[k], false);
            if (k > 0) check_profile(profiles[i], radii[k], true);
        }
}

static double stiffness_at(rig *r, vec centre) {
    r->body[0].centre = centre;
    evaluate(r);
    return value(r, r->touch->hertz.stiffness);
}

static void stiffness_blends_between_the_regions(void **state) {
    (void)state;
    for (int blends = 0; blends < 2; blends++) {
        rig r = rig_create(2);
        profile p = profiles[1];
        rig_pair(&r, shape_of(&r, &tp_circle_type, 0.6), pocket_of(&r, p, 0.2 * blends));
        double land = stiffness_at(&r, on_profile(p, 2.5, 0.6)), concave = stiffness_at(&r, on_profile(p, 0.3, 0.6));
        assert_near(land / (4.0 / 3 * 207e9 / 1.82 * sqrt(0.6)), 1, 1e-14);
        for (int s = -1; s <= 1; s += 2) {
            double convex = stiffness_at(&r, on_profile(p, 1.5 * s, 0.6));
            assert_true(convex < land && land < concave);
            assert_near(stiffness_at(&r, on_profile(p, 1.1 * s, 0.6)), convex + blends * (concave - convex) / 2, 1);
            assert_near(stiffness_at(&r, on_profile(p, 1.95 * s, 0.6)), convex + blends * (land - convex) * 0.896484375,
                        1);
        }
        rig_destroy(&r);
    }
}

static void the_gradient_is_that_of_the_stiffness(void **state) {
    (void)state;
    rig r = rig_create(2);
    rig_pair(&r, shape_of(&r, &tp_circle_type, 0.6), pocket_of(&r, profiles[1], 0.5));
    for (int trial = 0; trial < 100; trial++) {
        r.body[1] = any_body(&r, 1);
        vec centre = to_world(&r.body[1], on_profile(profiles[1], uniform(&r, -2.5, 2.5), 0.59)),
            step = any_vector(&r, 1e-6);
        double change = stiffness_at(&r, plus(centre, 1, step)) - stiffness_at(&r, plus(centre, -1, step));
        double stiffness = stiffness_at(&r, centre);
        assert_near(2 * dot(vector(&r, r.touch->stiffness_gradient), step), change, 1e-12 * stiffness);
    }
    rig_destroy(&r);
}

static void a_circle_barely_too_large_is_held_or_out_of_model(void **state) {
    (void)state;
    for (int larger = 0; larger < 2; larger++) {
        rig r = rig_create(2);
        rig_pair(&r, shape_of(&r, &tp_circle_type, 1 + 1e-9 * larger), pocket_of(&r, profiles[0], 0.1));
        r.body[0].centre.at[1] = 0;
        evaluate_soundly(&r);
        assert_int_equal(points_within(&r, 1e-15), 2);
        assert_false(holds(&r, r.touch->too_deep));
        assert_true(isfinite(value(&r, r.touch[0].hertz.stiffness) + value(&r, r.touch[1].hertz.stiffness)));
        for (int power = -10; power < 2; power++) {
            r.body[0].centre.at[1] = -pow(10, power);
            evaluate_soundly(&r);
            assert_true(gap(&r, 0) < 0 && holds(&r, r.touch->too_deep));
        }
        rig_destroy(&r);
    }
}

static void reach_ends_the_lands_and_never_the_arcs(void **state) {
    (void)state;
    const double reaches[] = {0.01, 2};
    for (int k = 0; k < TP_COUNT(reaches); k++) {
        rig r = rig_create(2);
        tp_shape pocket = pocket_of(&r, profiles[1], 0.1);
        pocket.own[TP_CCC_REACH] = tp_constant(r.graph, reaches[k]);
        rig_pair(&r, drawn_circle(&r, 0.4), pocket);
        for (int trial = 0; trial < 200; trial++) {
            double u = uniform(&r, -4, 4), height = uniform(&r, 0.01, 0.4);
            vec centre = r.body[0].centre = on_profile(profiles[1], u, height);
            evaluate_soundly(&r);
            bool meets = fabs(u) < 2 || sqrt(dot(centre, centre)) <= reaches[k];
            assert_int_equal(points_within(&r, 0), meets);
            if (meets) assert_near(distance(&r), height - 0.4, 1e-14);
        }
        /* A circle that sinks is stopped before it is lost, and one behind the seat is left alone. */
        r.body[0].centre = on_profile(profiles[1], 0.5, -0.1);
        evaluate_soundly(&r);
        assert_true(holds(&r, r.touch->too_deep));
        r.body[0].centre = on_profile(profiles[1], 0.5, -0.4);
        evaluate_soundly(&r);
        assert_int_equal(exists(&r, 0), reaches[k] > 1.4);
        rig_destroy(&r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gaps_match_a_search_of_the_profile),
                                       cmocka_unit_test(stiffness_blends_between_the_regions),
                                       cmocka_unit_test(the_gradient_is_that_of_the_stiffness),
                                       cmocka_unit_test(a_circle_barely_too_large_is_held_or_out_of_model),
                                       cmocka_unit_test(reach_ends_the_lands_and_never_the_arcs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
