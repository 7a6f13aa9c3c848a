/* The points at which two rigid solids touch. "Up" is y in either dimension. */
#include "geometry/manifold.h"
#include "unions.h"

enum { ROOM = 8 };
static const double TOLERANCE = 1e-9;
static const tp_triple UP = {{0, 1, 0}};

static scene scenes[2];
static tp_manifold_point points[ROOM + 1], scratch[ROOM];

static tp_side cuboid(int side, int dimensions, tp_triple half) {
    begin(&scenes[side], dimensions, AT_REST);
    add_box(&scenes[side], 0, tp_times(-1, half), half, &AT_REST);
    finish(&scenes[side]);
    return (tp_side){.solid = scenes[side].solid};
}

/* A unit cube on another. */
static tp_encounter stack(int dimensions) {
    tp_encounter e = {.a_to_b = AT_REST, .tolerance = TOLERANCE};
    for (int side = 0; side < 2; side++) e.side[side] = cuboid(side, dimensions, xyz(0.5, 0.5, 0.5));
    e.a_to_b.shift = UP;
    return e;
}

static tp_manifold search(const tp_encounter *e) {
    tp_manifold m = {points, .capacity = ROOM};
    tp_update_manifold(&m, e, scratch);
    return m;
}

/* Turns side 0 about its own centre, and one of side 1's axes. */
static void turn(tp_encounter *e, int axis, double angle) {
    tp_triple *a = &e->a_to_b.row[(axis + 1) % 3], *b = &e->a_to_b.row[(axis + 2) % 3], was = *a;
    *a = tp_plus(tp_times(cos(angle), was), -sin(angle), *b);
    *b = tp_plus(tp_times(cos(angle), *b), sin(angle), was);
}

static void the_deepest_point_is_the_way_out(void **state) {
    (void)state;
    for (int seed = 0; seed < 600; seed++) {
        reseed(seed);
        int dimensions = 2 + seed % 2;
        tp_encounter e = {.a_to_b = random_motion(dimensions, 0), .tolerance = TOLERANCE};
        for (int side = 0; side < 2; side++) e.side[side] = cuboid(side, dimensions, random_point(3, 0.3, 0.9));
        if (seed % 3 == 0) e.side[0] = (tp_side){.radius = seed % 9 ? 0.4 : 0};
        tp_triple way = tp_direction(random_point(dimensions, -1, 1));
        double near = 0, far = 4;
        for (int i = 0; i < 40; i++) {
            e.a_to_b.shift = tp_times((near + far) / 2, way);
            *(tp_nearest_points(e.side, &e.a_to_b).distance > 0 ? &far : &near) = (near + far) / 2;
        }
        e.a_to_b.shift = tp_times(near - 1e-5, way);
        tp_witness deepest = tp_signed_distance(&e, NULL);
        require(deepest.distance < 0 && deepest.distance > -1.001e-5);
        require(search(&e).count == 1);
        e.a_to_b.shift = tp_plus(e.a_to_b.shift, 1e-6 - deepest.distance, deepest.normal);
        require(fabs(tp_signed_distance(&e, NULL).distance - 1e-6) < 1e-9);
    }
}

/* A corner sinks in beside a seam, so only its flank reaches the other region. */
static void a_dent_beside_a_seam_is_no_deeper_than_it_is(void **state) {
    (void)state;
    for (int seed = 0; seed < 100; seed++) {
        reseed(seed);
        int dimensions = 2 + seed % 2;
        tp_encounter e = {.a_to_b = AT_REST, .tolerance = TOLERANCE};
        begin(&scenes[1], dimensions, AT_REST);
        add_box(&scenes[1], 0, xyz(-3, -1, -3), xyz(0, 0, 3), &AT_REST);
        add_box(&scenes[1], 1, xyz(0, -1, -3), xyz(3, 0, 3), &AT_REST);
        finish(&scenes[1]);
        begin(&scenes[0], dimensions, AT_REST);
        add_box(&scenes[0], 0, xyz(0, 0, 0), xyz(1, 1, 1), &AT_REST);
        finish(&scenes[0]);
        e.side[0] = (tp_side){.solid = scenes[0].solid};
        turn(&e, 2, uniform(0.6, 0.97));
        if (dimensions == 3) turn(&e, 0, -uniform(0.1, 0.5));
        double depth = uniform(1e-6, 1e-3);
        e.a_to_b.shift = xyz(depth * uniform(-2, 2), -depth, 0);
        for (int region = 0; region < 2; region++) {
            e.side[1] = (tp_side){.solid = scenes[1].solid, .region = region};
            require(tp_signed_distance(&e, NULL).distance > -1.001 * depth);
        }
    }
}

static void rounding_does_not_change_the_points_of_flush_boxes(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        reseed(seed);
        int dimensions = 2 + seed % 2;
        tp_encounter e = stack(dimensions);
        for (int axis = dimensions == 2 ? 2 : 0; axis < 3; axis++) turn(&e, axis, uniform(-1e-12, 1e-12));
        e.a_to_b.shift = tp_plus(xyz(0, 1 - 1e-6, 0), 1, random_point(dimensions, -1e-12, 1e-12));
        tp_manifold m = search(&e);
        require(m.finding == TP_FOUND && m.count == 2 * (dimensions - 1));
        for (int i = 0; i < m.count; i++)
            require(fabs(fabs(points[i].place.at[0]) - 0.5) < 1e-10 && fabs(points[i].gap + 1e-6) < 1e-10);
    }
    tp_encounter e = stack(3);
    e.a_to_b.shift = xyz(0.01, 0.02, 0.03);
    assert_int_equal(search(&e).finding, TP_SWALLOWED);
}

/* The overlap of two faces has a side for each edge of one that reaches the other. */
static int count_overlap_sides(const tp_motion *a_to_b) {
    const tp_motion motions[2] = {*a_to_b, tp_reversed(a_to_b)};
    int count = 0;
    for (int i = 0; i < 8; i++) {
        double u = i & 1 ? 0.5 : -0.5, low = 0, high = 1;
        tp_triple from = tp_moved(&motions[i / 4], i & 2 ? xyz(u, 0, -0.5) : xyz(-0.5, 0, u));
        tp_triple along = tp_turned(&motions[i / 4], i & 2 ? xyz(0, 0, 1) : xyz(1, 0, 0));
        for (int k = 0; k < 3; k += 2) {
            double p = (-0.5 - from.at[k]) / along.at[k], q = (0.5 - from.at[k]) / along.at[k];
            low = fmax(low, fmin(p, q));
            high = fmin(high, fmax(p, q));
        }
        count += low < high;
    }
    return count;
}

static void twisted_boxes_touch_at_the_corners_of_their_overlap(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        reseed(seed);
        tp_encounter e = stack(3);
        turn(&e, 1, M_PI / 2 * whole(4) + uniform(0.01, M_PI / 2 - 0.01));
        e.a_to_b.shift = random_point(3, seed % 2 ? -0.05 : -0.6, seed % 2 ? 0.05 : 0.6);
        e.a_to_b.shift.at[1] = 1;
        tp_manifold m = search(&e);
        require(m.count == count_overlap_sides(&e.a_to_b));
        for (int i = 0; i < m.count; i++) require(apart(points[i].normal, UP) < 1e-12 && fabs(points[i].gap) < 1e-12);
    }
}

static void a_contact_keeps_its_name_from_one_pair_to_the_next(void **state) {
    (void)state;
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        tp_encounter e = stack(dimensions);
        tp_manifold m = {points, .capacity = ROOM};
        e.shift = xyz(1e-3, 0, 0);
        for (int step = -20; step <= 20; step++) {
            e.a_to_b.shift.at[0] = 1e-3 * step;
            tp_update_manifold(&m, &e, scratch);
            assert_true(m.count == 2 * (dimensions - 1) && m.last_name == m.count);
        }
    }
}

static void a_manifold_holds_while_its_sides_hardly_move(void **state) {
    (void)state;
    tp_encounter e = stack(3);
    e.side[1] = cuboid(1, 3, xyz(9, 0.5, 9));
    e.shift = xyz(1e-3, 0, 0);
    tp_manifold m = {points, .capacity = ROOM};
    int searches = 0;
    for (int step = 0; step < 1000; step++) {
        e.a_to_b.shift.at[0] = 1e-3 * step;
        searches += tp_update_manifold(&m, &e, scratch);
    }
    assert_true(m.count == 4 && searches < 20);
}

static void a_face_about_to_land_has_its_points(void **state) {
    (void)state;
    for (int seed = 0; seed < 100; seed++) {
        reseed(seed);
        int dimensions = 2 + seed % 2;
        tp_encounter e = stack(dimensions);
        for (int axis = dimensions == 2 ? 2 : 0; axis < 3; axis++) turn(&e, axis, uniform(-0.02, 0.02));
        e.a_to_b.shift = xyz(0.3, 1.05, 0);
        e.shift = xyz(0, -0.1, 0);
        tp_manifold m = search(&e);
        require(m.count >= 2 * (dimensions - 1));
        for (int i = 0; i < m.count; i++) require(points[i].gap > 0.02 && points[i].gap < 0.08);
    }
}

static void a_box_that_slides_past_a_corner_meets_nothing(void **state) {
    (void)state;
    for (int n = 0; n < 8; n++) {
        tp_encounter e = stack(2 + n / 4);
        double clearance = n & 1 ? 1e-4 : 0, ahead = n & 2 ? 1e-3 : 0;
        e.a_to_b.shift = xyz(1 + ahead, 1 + clearance, 0);
        e.shift = xyz(-0.01, 0, 0);
        tp_manifold m = search(&e);
        assert_true(m.count == 0 && m.finding == TP_FOUND);
        assert_true(fabs(tp_signed_distance(&e, &m).distance - hypot(clearance, ahead)) < 1e-12);
    }
}

static void a_corner_counts_where_it_will_land(void **state) {
    (void)state;
    for (int sense = -1; sense <= 1; sense += 2) {
        tp_encounter e = stack(2);
        e.side[0] = (tp_side){0};
        e.a_to_b.shift = xyz(0.5 - 0.01 * sense, 0.52, 0);
        e.shift = xyz(0.05 * sense, -0.05, 0);
        assert_int_equal(search(&e).count, sense < 0);
    }
}

static void a_fine_polygon_has_the_vertices_that_come_lowest_in_the_step(void **state) {
    (void)state;
    enum { COUNT = 200 };
    tp_triple at[COUNT];
    for (int i = 0; i < COUNT; i++) at[i] = xyz(cos(2 * M_PI * i / COUNT), 0.8 * sin(2 * M_PI * i / COUNT), 0);
    tp_arena arena = {0};
    const tp_part part = {.n_vertices = COUNT, .vertices = at};
    const tp_part floor = {.n_vertices = 1, .vertices = &AT_REST.shift, .normal = UP};
    tp_encounter e = {
        {{.solid = tp_solid_create(&arena, 2, &part, 1)}, {.solid = tp_solid_create(&arena, 2, &floor, 1)}},
        .slack = 0.1,
        .tolerance = TOLERANCE};
    tp_manifold m = {points, .capacity = 4};
    for (int seed = 0; seed < 200; seed++) {
        reseed(seed);
        e.a_to_b = random_motion(2, 0);
        e.a_to_b.shift.at[1] = 1;
        e.turn = xyz(0, 0, uniform(-0.08, 0.08));
        tp_expire_manifold(&m);
        tp_update_manifold(&m, &e, scratch);
        require(m.count == 4);
        int lower = 0;
        for (int i = 0; i < COUNT; i++) {
            tp_triple p = tp_moved(&e.a_to_b, at[i]);
            lower += p.at[1] + fmin(e.turn.at[2] * p.at[0], 0) < m.at[3].least_gap + 1e-12;
        }
        require(lower == 4);
    }
    tp_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_deepest_point_is_the_way_out),
                                       cmocka_unit_test(a_dent_beside_a_seam_is_no_deeper_than_it_is),
                                       cmocka_unit_test(rounding_does_not_change_the_points_of_flush_boxes),
                                       cmocka_unit_test(twisted_boxes_touch_at_the_corners_of_their_overlap),
                                       cmocka_unit_test(a_contact_keeps_its_name_from_one_pair_to_the_next),
                                       cmocka_unit_test(a_manifold_holds_while_its_sides_hardly_move),
                                       cmocka_unit_test(a_face_about_to_land_has_its_points),
                                       cmocka_unit_test(a_fine_polygon_has_the_vertices_that_come_lowest_in_the_step),
                                       cmocka_unit_test(a_box_that_slides_past_a_corner_meets_nothing),
                                       cmocka_unit_test(a_corner_counts_where_it_will_land)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (int side = 0; side < 2; side++) tp_arena_free(&scenes[side].arena);
    return failed;
}
