/* Near features and nearest points, against trying every pair. */
#include "unions.h"

#ifndef SEEDS
#define SEEDS 400
#endif
enum { MOST_VISITS = 1 << 16 };
static const double SAME = 1e-8;

static scene scenes[2];
static features listed[2];
static tp_side sides[2];
static tp_motion motion[2]; /* to the other's frame */

static const void *visits[MOST_VISITS][2];
static int n_visits;

static bool record(void *limit, const tp_feature f[2]) {
    assert_true(n_visits < MOST_VISITS);
    for (int k = 0; k < 2; k++)
        visits[n_visits][k] = f[k].vertex  ? (const void *)f[k].vertex
                              : f[k].ridge ? (const void *)f[k].ridge
                                           : f[k].face;
    return ++n_visits < *(int *)limit;
}

static void search(double reach, int limit) {
    n_visits = 0;
    tp_reach all = tp_reach_of(reach);
    tp_find_near_features(sides, &motion[0], &all, record, &limit);
}

/* Of all pairs, those that are near were visited once, and those far beyond reach never. Counts the visits. */
static int check_pair(int side, const void *own, const void *other, double distance, double reach) {
    if (distance > 8 * reach + 1) return 0;
    int count = 0;
    for (int i = 0; i < n_visits; i++) count += visits[i][side] == own && visits[i][!side] == other;
    require(count == 1 || (count == 0 && distance > reach));
    return count;
}

static double between_segments(tp_triple a, tp_triple b, tp_triple c, tp_triple d) {
    double least = fmin(fmin(to_segment(a, c, d), to_segment(b, c, d)), fmin(to_segment(c, a, b), to_segment(d, a, b)));
    tp_triple n = tp_across(tp_minus(b, a), tp_minus(d, c));
    tp_triple across_ab = tp_across(n, tp_minus(b, a)), across_cd = tp_across(n, tp_minus(d, c));
    if (tp_length(n) > 1e-12 && tp_inner(across_ab, tp_minus(c, a)) * tp_inner(across_ab, tp_minus(d, a)) < 0 &&
        tp_inner(across_cd, tp_minus(a, c)) * tp_inner(across_cd, tp_minus(b, c)) < 0)
        return fabs(tp_inner(tp_direction(n), tp_minus(c, a)));
    return least;
}

static double between_edges(const tp_triple a[2], const tp_triple b[2]) {
    return between_segments(tp_moved(&motion[0], a[0]), tp_moved(&motion[0], a[1]), b[0], b[1]);
}

/* A half-space's face is as near as can be to what is behind it. */
static double to_face_or_behind(tp_triple p, const tp_face *face) {
    return face->n_borders ? to_face(p, face) : fmax(0, tp_inner(face->normal, tp_minus(p, face->point)));
}

/* `ball` is the side that is one, or -1. */
static void arrange(int seed, int ball, int n_regions) {
    reseed(seed);
    int dimensions = 2 + seed % 2, grounded = whole(6);
    for (int k = 0; k < 2; k++) {
        random_scene(&scenes[k], dimensions, (family)whole(3), n_regions, grounded == k);
        sides[k] = (tp_side){.solid = scenes[k].solid, .region = whole(n_regions)};
        list_features(&scenes[k], sides[k].region, sides[k].region, &listed[k]);
    }
    motion[0] = random_motion(dimensions, ball < 0 ? 5 : 2);
    if (!whole(4)) motion[0] = (tp_motion){{AT_REST.row[0], AT_REST.row[1], AT_REST.row[2]}, motion[0].shift};
    motion[1] = tp_reversed(&motion[0]);
    if (ball < 0) return;
    sides[ball] = (tp_side){.centre = random_point(dimensions, -1, 1)};
    sides[ball].radius = whole(2) ? uniform(0, 1) : 0;
}

static void every_near_pair_is_visited_once(void **state) {
    (void)state;
    int total = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        arrange(seed, -1, 2);
        double reach = uniform(0, 0.5);
        search(reach, MOST_VISITS);
        int count = 0;
        for (int k = 0; k < 2; k++)
            for (int i = 0; i < listed[k].n_vertices; i++)
                for (int j = 0; j < listed[!k].n_faces; j++) {
                    const tp_vertex *v = listed[k].vertices[i];
                    const tp_face *face = listed[!k].faces[j];
                    count += check_pair(k, v, face, to_face_or_behind(tp_moved(&motion[k], v->at), face), reach);
                }
        for (int i = 0; i < listed[0].n_ridges; i++)
            for (int j = 0; j < listed[1].n_ridges; j++) {
                const tp_ridge *a = listed[0].ridges[i], *b = listed[1].ridges[j];
                count += check_pair(0, a, b, between_edges(a->end, b->end), reach);
            }
        require(count == n_visits);
        total += count;
        int limit = 1 + whole(count);
        search(reach, limit);
        require(n_visits == (count ? limit : 0));
    }
    assert_true(total > SEEDS);
}

static bool is_wanted(const tp_reach *reach, int side, const tp_vertex *vertex, const tp_face *face) {
    tp_triple p = tp_moved(&motion[side], vertex->at), normal = tp_turned(&motion[!side], face->normal);
    tp_triple step = tp_plus(reach->shift, 1, tp_across(reach->turn, side ? vertex->at : p));
    if (side) step = tp_times(-1, tp_turned(&motion[1], step));
    double height = tp_inner(face->normal, tp_minus(p, face->point)), away = 0;
    double spread = reach->spread * apart(side ? vertex->at : p, reach->focus);
    bool wanted = to_face_or_behind(p, face) < reach->distance &&
                  fmin(height, height + tp_inner(face->normal, step)) < reach->height + spread;
    for (int i = 0; i < vertex->n_edges; i++) {
        wanted &= -tp_inner(vertex->edges[i], normal) < reach->lean;
        away += tp_inner(vertex->edges[i], normal);
    }
    double closing = -tp_inner(face->normal, step),
           aside = reach->aside + spread + reach->flare[height < 0] * fabs(height);
    tp_triple landing = height > 0 && closing > height ? tp_plus(p, height / closing, step) : p;
    for (const tp_border *b = face->borders; b < face->borders + face->n_borders; b++)
        wanted &= b->turn == TP_CONCAVE || tp_inner(b->outward, tp_minus(p, b->end[0])) < aside ||
                  tp_inner(b->outward, tp_minus(landing, b->end[0])) < aside;
    return wanted && away > 0;
}

static void a_narrow_search_loses_no_pair_that_is_wanted(void **state) {
    (void)state;
    int wanted = 0, narrow = 0, wide = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        arrange(seed, -1, 2);
        int dimensions = scenes[0].dimensions;
        tp_reach reach = tp_reach_of(uniform(0, 1));
        search(reach.distance, MOST_VISITS);
        wide += n_visits;
        reach.lean = uniform(0, 0.5);
        reach.height = uniform(-0.1, 0.5);
        reach.aside = uniform(0, 0.1);
        for (int k = 0; k < 2; k++) reach.flare[k] = uniform(0, 1);
        reach.focus = random_point(dimensions, -1, 1);
        reach.spread = whole(2) * uniform(0, 0.1);
        reach.shift = random_point(dimensions, -0.2, 0.2);
        reach.turn = dimensions == 3 ? random_point(3, -0.1, 0.1) : xyz(0, 0, uniform(-0.1, 0.1));
        n_visits = 0;
        tp_find_near_features(sides, &motion[0], &reach, record, &(int){MOST_VISITS});
        narrow += n_visits;
        for (int k = 0; k < 2; k++)
            for (int i = 0; i < listed[k].n_vertices; i++)
                for (int j = 0; j < listed[!k].n_faces; j++)
                    if (is_wanted(&reach, k, listed[k].vertices[i], listed[!k].faces[j]))
                        wanted += check_pair(k, listed[k].vertices[i], listed[!k].faces[j], 0, 0);
    }
    assert_true(wanted > SEEDS / 4 && narrow < wide);
}

static void a_ball_visits_every_near_feature_once(void **state) {
    (void)state;
    int total = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        int ball = seed / 2 % 2, count = 0;
        arrange(seed, ball, 2);
        const features *f = &listed[!ball];
        tp_triple p = tp_moved(&motion[ball], sides[ball].centre);
        double reach = uniform(0, 1), radius = sides[ball].radius;
        search(reach, MOST_VISITS);
        for (int i = 0; i < f->n_faces; i++)
            count += check_pair(ball, NULL, f->faces[i], to_face_or_behind(p, f->faces[i]), reach + radius);
        for (int i = 0; i < f->n_ridges && radius > 0; i++)
            count += check_pair(ball, NULL, f->ridges[i], to_segment(p, f->ridges[i]->end[0], f->ridges[i]->end[1]),
                                reach + radius);
        for (int i = 0; i < f->n_vertices && radius > 0; i++)
            count += check_pair(ball, NULL, f->vertices[i], apart(p, f->vertices[i]->at), reach + radius);
        require(count == n_visits);
        total += count;
    }
    assert_true(total > SEEDS);
}

static double to_surface(int side, tp_triple p) {
    double least = INFINITY;
    for (int i = 0; i < listed[side].n_faces; i++) least = fmin(least, to_face(p, listed[side].faces[i]));
    return least;
}

/* The least, over a part's edges, of how far they are outside another part, which is convex along each. */
static double edges_outside(int side, const tp_part *own, const tp_part *other) {
    double least = INFINITY;
    int n = own->n_vertices, planar = scenes[side].dimensions == 2;
    for (int e = 0; e < (planar ? n : 3 * n) && n > 1; e++) {
        int from = e % n, to = planar ? (e + 1) % n : from | 1 << e / n;
        if (from == to) continue;
        tp_triple p = tp_moved(&motion[side], own->vertices[from]), q = tp_moved(&motion[side], own->vertices[to]);
        for (int i = 0; i < 60; i++) {
            tp_triple near = between(p, q, 1.0 / 3), far = between(p, q, 2.0 / 3);
            double here = outside_part(&scenes[!side], other, near), there = outside_part(&scenes[!side], other, far);
            least = fmin(least, fmin(here, there));
            if (least < 0) return least;
            if (here > apart(p, q)) break;
            *(here < there ? &q : &p) = here < there ? far : near;
        }
    }
    return least;
}

static bool parts_overlap(void) {
    for (const tp_part *a = scenes[0].parts; a < scenes[0].parts + scenes[0].n_parts; a++)
        for (const tp_part *b = scenes[1].parts; b < scenes[1].parts + scenes[1].n_parts; b++)
            if (edges_outside(0, a, b) < 0 || edges_outside(1, b, a) < 0) return true;
    return false;
}

static double between_surfaces(void) {
    double least = INFINITY;
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < listed[k].n_faces; i++)
            for (int e = 0; e < listed[k].faces[i]->n_borders; e++) {
                const tp_triple *end = listed[k].faces[i]->borders[e].end;
                least = fmin(least, to_surface(!k, tp_moved(&motion[k], end[0])));
                for (int j = 0; j < listed[1].n_faces && k == 0 && scenes[0].dimensions == 3; j++)
                    for (int f = 0; f < listed[1].faces[j]->n_borders; f++)
                        least = fmin(least, between_edges(end, listed[1].faces[j]->borders[f].end));
            }
    return least;
}

/* Whether the sides are apart. */
static bool check_witness(double distance) {
    tp_witness w = tp_nearest_points(sides, &motion[0]);
    if (distance <= 0 || distance == INFINITY) {
        require(w.distance == fmax(distance, 0));
        return false;
    }
    require(fabs(w.distance - distance) < SAME && fabs(tp_length(w.normal) - 1) < 1e-12);
    require(apart(tp_plus(w.point[1], w.distance, w.normal), tp_moved(&motion[0], w.point[0])) < SAME);
    for (int k = 0; k < 2; k++)
        require(fabs(sides[k].solid ? to_surface(k, w.point[k])
                                    : apart(w.point[k], sides[k].centre) - sides[k].radius) < SAME);
    return true;
}

static void nearest_points_of_solids_are_the_nearest_of_all(void **state) {
    (void)state;
    int n_apart = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        arrange(seed, -1, 1);
        bool overlap = parts_overlap();
        n_apart += check_witness(overlap ? 0 : between_surfaces());
        if (overlap) continue;
        for (int k = 0; k < 2; k++) { /* a region's surface is open where another goes on */
            for (int i = 0; i < scenes[k].n_parts; i++) scenes[k].parts[i].region = whole(2);
            finish(&scenes[k]);
            sides[k].solid = scenes[k].solid;
            list_features(&scenes[k], 0, 0, &listed[k]);
        }
        check_witness(between_surfaces());
    }
    assert_in_range(n_apart, SEEDS / 4, 3 * SEEDS / 4);
}

static void nearest_points_of_a_ball_are_the_nearest_of_all(void **state) {
    (void)state;
    int n_apart = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        int ball = seed / 2 % 2;
        arrange(seed, ball, 1);
        tp_triple p = tp_moved(&motion[ball], sides[ball].centre);
        n_apart += check_witness(inside(&scenes[!ball], p) ? 0 : to_surface(!ball, p) - sides[ball].radius);
    }
    assert_in_range(n_apart, SEEDS / 4, 7 * SEEDS / 8);
}

static void set_sides(void) {
    for (int k = 0; k < 2; k++) {
        finish(&scenes[k]);
        sides[k] = (tp_side){.solid = scenes[k].solid};
    }
}

static void what_is_wholly_inside_is_at_no_distance_even_in_a_crack(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        int inner = i % 2;
        for (int k = 0; k < 2; k++) begin(&scenes[k], 2 + i / 2, AT_REST);
        add_box(&scenes[inner], 0, xyz(-1, -1, -1), xyz(1, 1, 1), &AT_REST);
        add_box(&scenes[!inner], 0, xyz(-3, -3, -3), xyz(-1e-10, 3, 3), &AT_REST);
        add_box(&scenes[!inner], 0, xyz(1e-10, -3, -3), xyz(3, 3, 3), &AT_REST);
        set_sides();
        require(tp_nearest_points(sides, &AT_REST).distance == 0);
        sides[inner].solid = NULL;
        require(tp_nearest_points(sides, &AT_REST).distance == 0);
    }
}

static void half_spaces_are_apart_only_if_they_face_each_other(void **state) {
    (void)state;
    for (int k = 0; k < 2; k++) {
        begin(&scenes[k], 3, AT_REST);
        add_half_space(&scenes[k], 0, xyz(k, 0, 2 * k), xyz(0, 0, 1 - 2 * k));
    }
    set_sides();
    tp_witness w = tp_nearest_points(sides, &AT_REST);
    require(w.distance == 2 && w.normal.at[2] == -1);
    reseed(1);
    motion[0] = random_motion(3, 0);
    require(tp_nearest_points(sides, &motion[0]).distance == 0);
}

/* Some reaches hold more vertices than a walk has room for. */
static void the_low_vertices_of_a_fine_part_are_visited_once(void **state) {
    (void)state;
    enum { COUNT = 600 };
    static tp_triple at[COUNT];
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        for (int i = 0; i < COUNT; i++) {
            double z = dimensions == 2 ? 0 : 1 - (2.0 * i + 1) / COUNT, ring = sqrt(1 - z * z);
            double angle = i * (dimensions == 2 ? 2 * M_PI / COUNT : M_PI * (3 - sqrt(5)));
            at[i] = xyz(ring * cos(angle), 0.7 * ring * sin(angle), 0.4 * z);
        }
        tp_arena arena = {0};
        const tp_part part = {.n_vertices = COUNT, .vertices = at, .is_hull = dimensions == 3};
        const tp_part floor = {.n_vertices = 1, .vertices = &AT_REST.shift, .normal = xyz(0, 1, 0)};
        sides[0] = (tp_side){.solid = tp_solid_create(&arena, dimensions, &part, 1)};
        sides[1] = (tp_side){.solid = tp_solid_create(&arena, dimensions, &floor, 1)};
        for (int seed = 0; seed < 60; seed++) {
            reseed(seed);
            motion[0] = random_motion(dimensions, 0);
            motion[0].shift.at[1] = 1.1;
            double reach = uniform(0, 2), least = INFINITY;
            search(reach, MOST_VISITS);
            int below = 0;
            for (int i = 0; i < COUNT; i++) {
                least = fmin(tp_moved(&motion[0], at[i]).at[1], least);
                below += tp_moved(&motion[0], at[i]).at[1] <= reach;
            }
            require(n_visits == below);
            for (int i = 0; i < n_visits; i++) {
                require(tp_moved(&motion[0], ((const tp_vertex *)visits[i][0])->at).at[1] <= reach);
                for (int j = 0; j < i; j++) require(visits[j][0] != visits[i][0]);
            }
            require(fabs(tp_nearest_points(sides, &motion[0]).distance - least) < 1e-14);
        }
        tp_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_near_pair_is_visited_once),
        cmocka_unit_test(a_narrow_search_loses_no_pair_that_is_wanted),
        cmocka_unit_test(the_low_vertices_of_a_fine_part_are_visited_once),
        cmocka_unit_test(a_ball_visits_every_near_feature_once),
        cmocka_unit_test(nearest_points_of_solids_are_the_nearest_of_all),
        cmocka_unit_test(nearest_points_of_a_ball_are_the_nearest_of_all),
        cmocka_unit_test(what_is_wholly_inside_is_at_no_distance_even_in_a_crack),
        cmocka_unit_test(half_spaces_are_apart_only_if_they_face_each_other),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (int k = 0; k < 2; k++) tp_arena_free(&scenes[k].arena);
    return failed;
}
