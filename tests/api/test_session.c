#include "support.h"

#include <stdio.h>

static const double STEP = 1e-3;
static const char *const ANALYSES[] = {"penalty, tolerance: 1e-10", "timestep, step: 1"};

typedef struct rig {
    tp_study *study;
    tp_session *session;
} rig;

static rig open_rig(const char *model, const char *analysis, double duration) {
    char text[2048];
    snprintf(text, sizeof text, "tippe: 1\nmodel: %s\nanalysis: {type: %s, duration: %g}\noutputs: {end: {final: t}}\n",
             model, analysis, duration);
    rig made = {load(text), NULL};
    assert_ok(tp_session_open(made.study, 0, STEP, &made.session, &err));
    return made;
}

static void close_rig(rig r) {
    tp_session_free(r.session);
    tp_study_free(r.study);
}

static int32_t signal_of(rig r, const char *name) { return tp_study_find(r.study, TP_SIGNALS, name); }
static double get(rig r, const char *name) { return tp_session_get(r.session, signal_of(r, name)); }
static void set(rig r, const char *name, double value) {
    assert_ok(tp_session_set(r.session, signal_of(r, name), value, &err));
}

static void advance(rig r, int steps) {
    while (steps--) assert_ok(tp_session_step(r.session, &err));
}

static const char PUCK[] = "{dimensions: 2, bodies: {puck: {mass: 2, inertia: 4, position: [1, 0]}},"
                           " forces: {push: {type: force, body: puck, value: [0, 6]},"
                           " twist: {type: torque, body: puck, value: 0}}}";

static void a_force_that_is_set_gives_its_impulse(void **state) {
    (void)state;
    for (int a = 0; a < 2; a++) {
        rig r = open_rig(PUCK, ANALYSES[a], 10);
        assert_near(get(r, "puck.x"), 1, 0);
        set(r, "push.fx", 10);
        set(r, "twist.torque", -8);
        advance(r, 100);
        set(r, "push.fx", -4);
        advance(r, 50);
        assert_near(tp_session_time(r.session), 0.15, 1e-15);
        assert_near(get(r, "puck.vx"), (10 * 0.1 - 4 * 0.05) / 2, 1e-12);
        assert_near(get(r, "puck.vy"), 6 * 0.15 / 2, 1e-12);
        assert_near(get(r, "puck.spin"), -8 * 0.15 / 4, 1e-12);
        close_rig(r);
    }
}

static void a_state_follows_what_is_set_until_it_leaves_a_table(void **state) {
    (void)state;
    static const char lagging[] = "{dimensions: 2, bodies: {puck: {mass: 2, inertia: 4}},"
                                  " states: {felt: {rate: (gain(knob.fx) - felt) / 1e-7}},"
                                  " forces: {knob: {type: force, body: puck, value: [0, 0]},"
                                  " lift: {type: force, body: puck, value: [0, felt]}}}\n"
                                  "tables: {gain: {x: [0, 10], y: [0, 30]}}";
    for (int a = 0; a < 2; a++) {
        rig r = open_rig(lagging, ANALYSES[a], 10);
        set(r, "knob.fx", 4);
        advance(r, 100);
        assert_near(get(r, "model.felt"), 12, 1e-6);
        assert_near(get(r, "puck.vy"), 12 * 0.1 / 2, a ? 6.1 * STEP : 1e-6);
        set(r, "knob.fx", 11);
        advance(r, 1);
        assert_refused(tp_session_step(r.session, &err), "table 'gain'");
        close_rig(r);
    }
}

static void a_cam_that_is_turned_stays_on_its_shaft(void **state) {
    (void)state;
    static const char cam[] = "{dimensions: 2, bodies: {cam: {density: 1, prescribed: {x: 1, y: 2, angle: 3 * t},"
                              " shapes: {s: {type: circle, radius: 1, width: 1, at: [0.5, 0]}}}}}";
    for (int a = 0; a < 2; a++) {
        rig r = open_rig(cam, ANALYSES[a], 10);
        set(r, "cam.angle", 0.2);
        advance(r, 2);
        assert_near(get(r, "cam.x"), 1 + 0.5 * cos(0.2), 1e-12);
        assert_near(get(r, "cam.y"), 2 + 0.5 * sin(0.2), 1e-12);
        set(r, "cam.x", 1.4);
        advance(r, 1);
        assert_near(get(r, "cam.x"), 1.4, 1e-12);
        close_rig(r);
    }
}

static const char TOWED[] = "{dimensions: 2, bodies: {hand: {prescribed: {x: 1, y: 0, angle: 3 * t}},"
                            " cart: {mass: 1, inertia: 1}},"
                            " forces: {rope: {type: spring, between: [cart, hand], stiffness: 100}}}";

/* Towed from rest at speed v by a spring: x = v (t - sin(w t) / w). */
static void a_hand_that_is_moved_tows_a_mass(void **state) {
    (void)state;
    const double within[] = {1e-9, 1e-3};
    for (int a = 0; a < 2; a++) {
        rig r = open_rig(TOWED, ANALYSES[a], 10);
        for (int k = 1; k <= 200; k++) {
            set(r, "hand.x", 1 + 0.5 * k * STEP);
            advance(r, 1);
        }
        assert_near(get(r, "hand.x"), 1.1, 1e-12);
        assert_near(get(r, "hand.vx"), 0.5, 1e-9);
        assert_near(get(r, "cart.x"), 0.5 * (0.2 - sin(2) / 10), within[a]);
        assert_near(get(r, "hand.angle"), 0.6, 1e-12);
        set(r, "hand.angle", 0.7);
        advance(r, 3);
        assert_near(get(r, "hand.x"), 1.1, 1e-12);
        assert_near(get(r, "hand.angle"), 0.7, 1e-12);
        assert_near(get(r, "hand.spin"), 0, 1e-9);
        close_rig(r);
    }
}

static const char HUNG[] = "{dimensions: 2, bodies: {hand: {prescribed: {x: 0, y: 0, angle: 0}},"
                           " rod: {mass: 1, inertia: 1, position: [0, -1]}},"
                           " joints: {pin: {type: revolute, between: [rod, hand], at: [0, 0]}}}";

/* A pin that starts off at speed v leaves the rod no angular momentum about it: spin = -m l v / (I + m l^2). */
static void a_hand_that_jerks_a_pin_swings_a_rod(void **state) {
    (void)state;
    for (int a = 0; a < 2; a++) {
        rig r = open_rig(HUNG, ANALYSES[a], 10);
        for (int k = 1; k <= 100; k++) {
            set(r, "hand.x", k * STEP);
            advance(r, 1);
        }
        assert_near(get(r, "rod.spin"), -0.5, 1e-5);
        close_rig(r);
    }
}

static const char LIFT[] =
    "{dimensions: 2, gravity: [0, -10], contacts: {rest: {between: [ball, lift], restitution: %g}}, bodies: {"
    " lift: {prescribed: {x: 0, y: 0, angle: 0}, shapes: {top: {type: line, normal: [0, 1]}}},"
    " ball: {mass: 1, inertia: 1, position: [0, 1], shapes: {skin: {type: circle, radius: 1}}}}}";

static rig open_lift(double restitution) {
    char model[sizeof LIFT + 32];
    snprintf(model, sizeof model, LIFT, restitution);
    return open_rig(model, "timestep, scheme: moreau, step: 1", 10);
}

static void a_lift_that_is_jerked_strikes_its_ball(void **state) {
    (void)state;
    for (int half = 0; half <= 2; half++) {
        rig r = open_lift(0.5 * half);
        advance(r, 20);
        double fastest = 0;
        for (int k = 1; k <= 10; k++) {
            set(r, "lift.y", k * STEP);
            advance(r, 1);
            fastest = fmax(fastest, get(r, "ball.vy"));
        }
        assert_near(fastest, 1 + 0.5 * half, 1e-9);
        close_rig(r);
    }
}

static void a_lift_that_is_shaken_keeps_its_ball(void **state) {
    (void)state;
    for (int half = 0; half <= 1; half++) {
        rig r = open_lift(0.5 * half);
        for (int k = 1; k <= 3000; k++) {
            set(r, "lift.y", 0.005 * (cos(30 * k * STEP) - 1));
            advance(r, 1);
            assert_near(get(r, "rest.gap"), 0, 0.005 * 30 * 2 * STEP);
            /* The lift's first step leaves the ball behind, and it rattles until its bounces have died. */
            if (k > 100) assert_near(get(r, "rest.force"), 10 - 4.5 * cos(30 * k * STEP), 0.5);
        }
        close_rig(r);
    }
}

static const char WRIST[] = "{dimensions: 3, bodies: {hand: {orientation: {axis: [0, 0, 1], angle: 90 deg},"
                            " prescribed: {x: 0, y: 0, z: 0, rotation: {axis: [0, 0, 1], angle: 0}},"
                            " shapes: {tip: {type: point, at: [1, 0, 0]}}}}}";

static void a_hand_in_space_turns_about_any_axis(void **state) {
    (void)state;
    for (int a = 0; a < 2; a++) {
        rig r = open_rig(WRIST, ANALYSES[a], 10);
        const char *parts[] = {"hand.qw", "hand.qx", "hand.qy", "hand.qz"};
        /* A further quarter turn about the world's x, given at twice unit length and with the other sign. */
        const double turned[] = {-1, -1, 1, -1};
        for (int k = 0; k < 4; k++) set(r, parts[k], turned[k]);
        advance(r, 1);
        assert_near(get(r, "hand.wx"), M_PI / 2 / STEP, 1e-6);
        assert_near(get(r, "hand.wz"), 0, 1e-6);
        advance(r, 2);
        assert_near(get(r, "hand.tip.z"), 1, 1e-12);
        assert_near(get(r, "hand.wx"), 0, 1e-9);
        for (int k = 0; k < 4; k++) set(r, parts[k], 0);
        assert_refused(tp_session_step(r.session, &err), "quaternion");
        close_rig(r);
    }
}

static void a_row_ends_at_its_duration(void **state) {
    (void)state;
    for (int a = 0; a < 2; a++) {
        rig r = open_rig(PUCK, ANALYSES[a], 2.5 * STEP);
        advance(r, 2);
        assert_false(tp_session_ended(r.session));
        advance(r, 1);
        assert_true(tp_session_ended(r.session));
        assert_int_equal(tp_session_outcome(r.session), TP_ROW_OK);
        assert_near(get(r, "puck.vy"), 3 * 2.5 * STEP, 1e-15);
        assert_refused(tp_session_step(r.session, &err), "ended");
        close_rig(r);
    }
}

static void a_jam_is_an_outcome_and_leaves_no_numbers(void **state) {
    (void)state;
    rig r = open_rig("{dimensions: 2, bodies: {floor: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}},"
                     " ball: {mass: 1, inertia: 1, position: [0, 1], shapes: {skin: {type: circle, radius: 1}}},"
                     " press: {prescribed: {x: 0, y: 2, angle: 0}, shapes: {face: {type: line, normal: [0, -1]}}}},"
                     " contacts: {squeeze: {between: [ball, [floor, press]]}}}",
                     ANALYSES[1], 10);
    set(r, "press.y", 1.99);
    advance(r, 1);
    assert_int_equal(tp_session_outcome(r.session), TP_ROW_JAMMED);
    assert_true(*tp_session_reason(r.session) && isnan(get(r, "ball.y")));
    close_rig(r);
}

static void mistakes_are_named(void **state) {
    (void)state;
    rig r = open_rig(PUCK, ANALYSES[0], 1);
    tp_session *none;
    assert_refused(tp_session_set(r.session, signal_of(r, "puck.x"), 0, &err), "'puck.x' cannot be set");
    assert_refused(tp_session_set(r.session, signal_of(r, "push.fx"), NAN, &err), "nan");
    assert_refused(tp_session_set(r.session, -1, 0, &err), "no signal");
    assert_true(isnan(get(r, "puck.colour")));
    assert_refused(tp_session_open(r.study, 1, STEP, &none, &err), "no row 1");
    assert_refused(tp_session_open(r.study, 0, 0, &none, &err), "step");
    close_rig(r);
}

static long allocations;

#ifdef __SANITIZE_ADDRESS__
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t), void (*)(const volatile void *));
static void on_malloc(const volatile void *memory, size_t size) { (void)memory, (void)size, allocations++; }
static void on_free(const volatile void *memory) { (void)memory; }
__attribute__((constructor)) static void count_allocations(void) {
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}
#else
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
// NOLINTEND(bugprone-reserved-identifier)
TP_API void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
TP_API void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
TP_API void *realloc(void *memory, size_t size) { return allocations++, __libc_realloc(memory, size); }
TP_API void *aligned_alloc(size_t alignment, size_t size) { return allocations++, __libc_memalign(alignment, size); }
#endif

static void guiding_the_peg_home_allocates_nothing(void **state) {
    (void)state;
    rig r = {0};
    assert_ok(tp_study_load_file(TP_SOURCE_DIR "/examples/peg/peg.yaml", &r.study, &err));
    assert_ok(tp_session_open(r.study, 0, 0, &r.session, &err));
    assert_true(allocations > 0);
    allocations = 0;
    for (int k = 1; k <= 3000; k++) {
        set(r, "hand.y", fmax(0.035 - 0.02 * k * STEP, -0.005));
        advance(r, 1);
    }
    assert_int_equal(allocations, 0);
    /* Seated 5 mm short of the hand, on a spring of 2 N/mm. */
    assert_near(get(r, "peg.y"), 0, 1e-4);
    assert_near(get(r, "grip.fy"), -10, 0.1);
    close_rig(r);
}

static const char LADEN[] =
    "{dimensions: 2, gravity: [0, -10], bodies: {tray: {prescribed: {x: 0, y: 0, angle: 0},"
    " shapes: {top: {type: line, normal: [0, 1]}}}, box$i: {repeat: {i: 40}, mass: 2, inertia: 1,"
    " position: [0, 0.05 + 0.1 * $i], shapes: {hull: {type: box, size: [1, 0.1]}}}},"
    " contacts: {among: {between: [box*, box*], friction: 0.5}, below: {between: [box*, tray], friction: 0.5}}}";

static void lifting_a_crowded_scene_allocates_nothing(void **state) {
    (void)state;
    rig r = open_rig(LADEN, ANALYSES[1], 10);
    allocations = 0;
    for (int k = 1; k <= 20; k++) {
        set(r, "tray.y", 0.5 * 3 * (k * STEP) * (k * STEP));
        advance(r, 1);
    }
    assert_int_equal(allocations, 0);
    assert_near(get(r, "below.fy"), 40 * 2 * (10 + 3), 1e-3);
    assert_near(get(r, "among.points"), 2 * 39, 0);
    assert_near(get(r, "among.gap"), 0, 1e-9);
    close_rig(r);
}

static const char TRIPOD[] =
    "{dimensions: 2, gravity: [0, -10], bodies: {floor: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}},"
    " beam: {mass: 7, inertia: 1, shapes: {a: {type: point, at: [-2, 0]}, b: {type: point, at: [-1, 0]}, c: {type: "
    "point, at: [1, 0]}}}},"
    " forces: {tip: {type: torque, body: beam, value: 0}},"
    " contacts: {a: {between: [beam.a, floor]}, b: {between: [beam.b, floor]}, c: {between: [beam.c, floor]}}}";

static void redundant_supports_share_as_equally_stiff_ones(void **state) {
    (void)state;
    rig r = open_rig(TRIPOD, ANALYSES[1], 10);
    assert_near(get(r, "b.force"), 20, 1e-6);
    set(r, "tip.torque", -65); /* which unloads a foot */
    advance(r, 3);
    set(r, "tip.torque", 0);
    advance(r, 3);
    assert_near(get(r, "a.force"), 10, 1e-6);
    assert_near(get(r, "b.force"), 20, 1e-6);
    assert_near(get(r, "c.force"), 40, 1e-6);
    set(r, "tip.torque", 14);
    assert_near(get(r, "c.force"), 40, 1e-6);
    advance(r, 1);
    assert_near(get(r, "a.force"), 14, 1e-6);
    assert_near(get(r, "c.force"), 35, 1e-6);
    close_rig(r);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_force_that_is_set_gives_its_impulse),
                                       cmocka_unit_test(a_state_follows_what_is_set_until_it_leaves_a_table),
                                       cmocka_unit_test(a_cam_that_is_turned_stays_on_its_shaft),
                                       cmocka_unit_test(a_hand_that_is_moved_tows_a_mass),
                                       cmocka_unit_test(a_hand_that_jerks_a_pin_swings_a_rod),
                                       cmocka_unit_test(a_lift_that_is_jerked_strikes_its_ball),
                                       cmocka_unit_test(a_lift_that_is_shaken_keeps_its_ball),
                                       cmocka_unit_test(a_hand_in_space_turns_about_any_axis),
                                       cmocka_unit_test(a_row_ends_at_its_duration),
                                       cmocka_unit_test(a_jam_is_an_outcome_and_leaves_no_numbers),
                                       cmocka_unit_test(redundant_supports_share_as_equally_stiff_ones),
                                       cmocka_unit_test(mistakes_are_named),
                                       cmocka_unit_test(guiding_the_peg_home_allocates_nothing),
                                       cmocka_unit_test(lifting_a_crowded_scene_allocates_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
