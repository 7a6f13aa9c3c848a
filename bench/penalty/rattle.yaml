tippe: 1
title: "Benchmark: a journal thrown about in a bearing with clearance"
parameters:
  R: {distribution: uniform, min: 9.5 mm, max: 9.6 mm}
  heading: {distribution: uniform, min: 0, max: 2 * pi}
  v0: {distribution: uniform, min: 0.5 m/s, max: 1.5 m/s}
  w0: {distribution: uniform, min: 0, max: 100 rad/s}
  alpha: {distribution: uniform, min: 0.3, max: 0.6}
  mu: {distribution: uniform, min: 0.1, max: 0.2}
model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    journal:
      mass: 140 g
      inertia: 1e-5
      velocity: [v0 * cos(heading), v0 * sin(heading)]
      spin: w0
      shapes: {pin: {type: circle, radius: R}}
    housing: {fixed: true, shapes: {bore: {type: ring, radius: 10 mm}}}
  contacts:
    joint: {between: [journal, housing], stiffness: 6e10, damping: alpha, friction: mu, slip_velocity: 10 mm/s}
analysis: {type: penalty, duration: 10 ms, tolerance: 1e-7}
outputs:
  touch: {first: joint.gap < 0}
  peak_force: {max: joint.force}
  start: {initial: energy.total}
  end: {final: energy.total}
  reach: {max: "hypot(journal.x, journal.y)"}
