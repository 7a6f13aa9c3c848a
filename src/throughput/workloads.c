#include "throughput/workloads.h"

#define HEAD "tippe: 1\nsampling: {samples: 4096, seed: 1}\n"

/* Hertz's peak force is K (5 m v^2 / (4 K))^(3/5). */
static const char IMPACT[] = HEAD //
    "parameters:\n"
    "  v: {distribution: uniform, min: 0.5, max: 2}\n"
    "  K: {distribution: uniform, min: 1e10, max: 2e10}\n"
    "model:\n"
    "  dimensions: 2\n"
    "  bodies:\n"
    "    ball: {mass: 0.03, inertia: 1e-6, position: [0, 0.01001], velocity: [0, -v],\n"
    "           shapes: {skin: {type: circle, radius: 0.01}}}\n"
    "    plate: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}}\n"
    "  contacts: {hit: {between: [ball, plate], stiffness: K, restitution: 1}}\n"
    "analysis: {type: penalty, duration: 300 us, tolerance: 1e-8}\n"
    "outputs:\n"
    "  peak: {max: hit.force}\n"
    "  error: peak / (K * (5 * 0.03 * v^2 / (4 * K))^0.6) - 1\n";

/* A spinning ball rattles between two walls. Whatever friction does, each hit leaves e of its speed across them. */
static const char CHANNEL[] = HEAD //
    "parameters:\n"
    "  v: {distribution: uniform, min: 0.5, max: 1.5}\n"
    "  w: {distribution: uniform, min: 0, max: 100}\n"
    "  e: {distribution: uniform, min: 0.8, max: 0.9}\n"
    "model:\n"
    "  dimensions: 2\n"
    "  bodies:\n"
    "    ball: {mass: 0.14, inertia: 1e-5, velocity: [0, v], spin: w, shapes: {skin: {type: circle, radius: 9.5 mm}}}\n"
    "    walls: {fixed: true, shapes: {top: {type: line, at: [0, 10 mm], normal: [0, -1]},\n"
    "                                  bottom: {type: line, at: [0, -10 mm], normal: [0, 1]}}}\n"
    "  contacts: {hit: {between: [ball, walls], stiffness: 6e10, restitution: e, friction: 0.15, slip_velocity: "
    "0.01}}\n"
    "analysis: {type: penalty, duration: 1, tolerance: 1e-7, stop: t > 10 ms and hit.gap > 0.1 mm}\n"
    "outputs:\n"
    "  hits: {count: hit.gap < 0}\n"
    "  speed: {final: abs(ball.vy)}\n"
    "  error: speed / (v * e^hits) - 1\n";

/* A block on a slope gains speed at g (sin a - mu cos a), or sticks. */
static const char INCLINE[] = HEAD //
    "parameters: {mu: {distribution: uniform, min: 0.3, max: 0.9}}\n"
    "model:\n"
    "  dimensions: 2\n"
    "  gravity: [5, -8]\n"
    "  bodies:\n"
    "    block: {mass: 2, inertia: 0.03, position: [0, 0.05], shapes: {outline: {type: box, size: [0.4, 0.1]}}}\n"
    "    slope: {fixed: true, shapes: {face: {type: line, normal: [0, 1]}}}\n"
    "  contacts: {sole: {between: [block, slope], friction: mu}}\n"
    "analysis: {type: timestep, step: 1 ms, duration: 0.2}\n"
    "outputs:\n"
    "  speed: {final: block.vx}\n"
    "  error: speed - 0.2 * max(0, 5 - 8 * mu)\n";

/* A sliding sphere ends up rolling at 5/7 of its speed. */
static const char BOWLING[] = HEAD //
    "parameters:\n"
    "  mu: {distribution: uniform, min: 0.2, max: 0.4}\n"
    "  heading: {distribution: uniform, min: 0, max: 2 * pi}\n"
    "model:\n"
    "  dimensions: 3\n"
    "  gravity: [0, 0, -9.81]\n"
    "  bodies:\n"
    "    ball: {mass: 1, inertia: 0.001, position: [0, 0, 0.05], velocity: [cos(heading), sin(heading), 0],\n"
    "           shapes: {skin: {type: sphere, radius: 0.05}}}\n"
    "    lane: {fixed: true, shapes: {face: {type: plane, normal: [0, 0, 1]}}}\n"
    "  contacts: {road: {between: [ball, lane], friction: mu}}\n"
    "analysis: {type: timestep, step: 1 ms, duration: 0.2}\n"
    "outputs:\n"
    "  speed: {final: 'hypot(ball.vx, ball.vy)'}\n"
    "  error: speed * 7 / 5 - 1\n";

// clang-format off
#define LCP(word, kind, n) {"lcp-" word "-" #n, "problems", .family = (kind), .size = (n)}
#define FAMILY(word, kind) LCP(word, kind, 4), LCP(word, kind, 16), LCP(word, kind, 64), LCP(word, kind, 256)

const tp_workload tp_workloads[TP_WORKLOAD_COUNT] = {
    FAMILY("definite", TP_LCP_DEFINITE),
    FAMILY("redundant", TP_LCP_REDUNDANT),
    FAMILY("friction", TP_LCP_FRICTION),
    {"penalty-impact", "rows", .study = IMPACT},
    {"penalty-channel", "rows", .study = CHANNEL},
    {"timestep-incline", "steps", INCLINE, .counts_steps = true},
    {"timestep-bowling", "steps", BOWLING, .counts_steps = true}};
// clang-format on
