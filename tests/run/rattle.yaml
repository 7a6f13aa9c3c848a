tippe: 1
title: A disc in a ring, with every kind of column
parameters:
  mu: {values: [0.1, 0.3]}
  heading: {distribution: uniform, min: 0, max: 2 * pi}
  speed: {distribution: uniform, min: 0.5 m/s, max: 1.5 m/s}
  m: {distribution: choice, values: [-10 g, 100 g, 150 g, 200 g]}  # a negative one makes its row fail
  J: m * radius^2 / 2
  radius: 9.5 mm
  lasts: 2 ms
sampling: {samples: 300, seed: 7}
model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    disc:
      mass: m
      inertia: J
      velocity: [speed * cos(heading), speed * sin(heading)]
      shapes: {rim: {type: circle, radius: radius}}
    housing: {fixed: true, shapes: {bore: {type: ring, radius: 10 mm}}}
  contacts:
    hit: {between: [disc, housing], stiffness: 1e10, restitution: 0.8, friction: mu, slip_velocity: 10 mm/s}
analysis: {type: penalty, duration: lasts, tolerance: 1e-5}
outputs:
  touch: {first: hit.gap < 0}
  peak_force: {max: hit.force}
  last_x: {final: disc.x}
series: {every: lasts / 100, record: [disc.x, hit.force]}
