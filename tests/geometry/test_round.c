/* Points, circles and spheres against round shapes, lines and planes. */
#include "solids.h"

static const vec pentagon[] = {
    {{-0.9, -0.7}}, {{0.1, -0.7}}, {{1, -0.7}}, {{0.7, 0.8}}, {{-0.5, 0.4}}}; /* one flat vertex */

static tp_shape other_shape(rig *r, const tp_shape_type *type) {
    tp_shape shape = shape_of(r, type, 1.2);
    shape.at = constant(r, any_vector(r, 0.3));
    shape.direction = tp_unit(constant(r, any_vector(r, 1)));
    return shape;
}

static void check_pose(rig *r, int round) {
    evaluate_soundly(r);
    vec centre = to_world(&r->body[round], plain(r->shape[round].at));
    double radius = r->shape[round].radius->value, height = from_shape(r, 1 - round, centre);
    assert_near(gap(r, 0), height - radius, 1e-12);
    assert_near(distance(r), height - radius, 1e-12);
    if (!exists(r, 0)) return;
    assert_near(opening_speed(r, 0), value(r, r->rate[0]), 1e-9);
    vec outward = plus((vec){{0}}, round == 0 ? 1 : -1, normal(r, 0));
    assert_near(from_shape(r, 1 - round, plus(centre, -height, outward)), 0, 1e-9);
    assert_near(apart(position(r, 0), plus(centre, -(height + radius) / 2, outward)), 0, 1e-12);
}

static void check_pair(int dimensions, const tp_shape_type *round_type, const tp_shape_type *type, int round) {
    rig r = rig_create(dimensions);
    tp_shape shapes[2];
    shapes[round] = shape_of(&r, round_type, round_type == &tp_point_type ? 0 : 0.4);
    shapes[round].at = constant(&r, any_vector(&r, 0.3));
    shapes[1 - round] = other_shape(&r, type);
    rig_pair(&r, shapes[0], shapes[1]);
    for (int trial = 0; trial < 200; trial++) {
        for (int side = 0; side < 2; side++) r.body[side] = any_body(&r, 1);
        check_pose(&r, round);
    }
    rig_destroy(&r);
}

static void gaps_and_normals_match_the_nearest_point(void **state) {
    (void)state;
    const tp_shape_type *planar[] = {&tp_circle_type, &tp_ring_type, &tp_line_type};
    const tp_shape_type *spatial[] = {&tp_sphere_type, &tp_socket_type, &tp_plane_type};
    for (int i = 0; i < 3; i++)
        for (int round = 0; round < 2; round++) {
            check_pair(2, &tp_point_type, planar[i], round);
            check_pair(2, &tp_circle_type, planar[i], round);
            check_pair(3, &tp_point_type, spatial[i], round);
            check_pair(3, &tp_sphere_type, spatial[i], round);
        }
}

static void coincident_centres_have_a_normal(void **state) {
    (void)state;
    const tp_shape_type *types[] = {&tp_socket_type, &tp_sphere_type};
    const double gaps[] = {0.6, -1.4};
    for (int i = 0; i < 2; i++) {
        rig r = rig_create(3);
        rig_pair(&r, shape_of(&r, &tp_sphere_type, 0.4), shape_of(&r, types[i], 1));
        r.body[0].velocity = any_vector(&r, 100);
        evaluate_soundly(&r);
        assert_near(gap(&r, 0), gaps[i], 1e-15);
        assert_int_equal(holds(&r, r.touch->too_deep), i > 0);
        rig_destroy(&r);
    }
}

static void centred_round_shapes_have_no_lever(void **state) {
    (void)state;
    rig r = rig_create(2);
    rig_pair(&r, shape_of(&r, &tp_ring_type, 1), shape_of(&r, &tp_circle_type, 0.5));
    assert_true(tp_vec_is_zero(r.touch->lever[0]) && tp_vec_is_zero(r.touch->lever[1]));
    assert_true(tp_is_constant(r.touch->hertz.stiffness));
    rig_destroy(&r);
}

static void a_flat_face_has_hertz_stiffness(void **state) {
    (void)state;
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        rig r = rig_create(dimensions);
        tp_shape ball = shape_of(&r, dimensions == 2 ? &tp_circle_type : &tp_sphere_type, 0.01),
                 box = box_of(&r, 2, 2, 2);
        assert_near(tp_stiffness_on_face(&ball, &box)->value, 4.0 / 3 * 207e9 / 1.82 * sqrt(0.01), 1e-4);
        rig_destroy(&r);
    }
}

static void the_table_has_the_listed_pairs(void **state) {
    (void)state;
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        rig r = rig_create(dimensions);
        int count = 0;
        for (int i = 0; i < TP_SHAPE_TYPE_COUNT; i++)
            for (int j = 0; j <= i; j++) {
                tp_shape a = shape_of(&r, tp_shape_types[i], 1), b = shape_of(&r, tp_shape_types[j], 1);
                if (a.type->dimensions == 5 - dimensions || b.type->dimensions == 5 - dimensions) continue;
                assert_int_equal(tp_shapes_meet(&a, &b), tp_shapes_meet(&b, &a));
                /* These meet by their meridians, which only a study gives them. */
                if (tp_has_surface(&a, TP_SURFACE_TURNED) || tp_has_surface(&b, TP_SURFACE_TURNED)) continue;
                count += tp_shapes_meet(&a, &b);
            }
        /* Those of a point, of a ball, the others of polygons and boxes, and those of the four kinds of outline; or in
         * space, those of a convex part and of an ellipsoid. */
        assert_int_equal(count, dimensions == 2 ? 6 + 6 + 7 + 4 * 7 + 10 : 4 + 4 + 3 + 6 + 7);
        tp_shape point = shape_of(&r, &tp_point_type, 0), ring = shape_of(&r, &tp_ring_type, 1),
                 box = box_of(&r, 1, 1, 1);
        assert_false(tp_shapes_meet(&point, &point));
        assert_false(tp_shapes_meet(&box, &ring));
        rig_destroy(&r);
    }
}

static void extents_reach_the_farthest_point(void **state) {
    (void)state;
    rig r = rig_create(3);
    tp_shape box = box_of(&r, 2, 4, 2), sphere = shape_of(&r, &tp_sphere_type, 1),
             polygon = polygon_of(&r, pentagon, 5);
    box.at = sphere.at = tp_vec_constant(r.graph, -3, 0, 4);
    assert_near(tp_shape_extent(&box)->value, sqrt(16 + 4 + 25), 1e-14);
    assert_near(tp_shape_extent(&sphere)->value, 6, 1e-14);
    assert_near(tp_shape_extent(&polygon)->value, hypot(1, 0.7), 1e-14);
    sphere.type = &tp_socket_type;
    assert_null(tp_shape_extent(&sphere));
    rig_destroy(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_and_normals_match_the_nearest_point), cmocka_unit_test(coincident_centres_have_a_normal),
        cmocka_unit_test(centred_round_shapes_have_no_lever),       cmocka_unit_test(a_flat_face_has_hertz_stiffness),
        cmocka_unit_test(the_table_has_the_listed_pairs),           cmocka_unit_test(extents_reach_the_farthest_point)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
