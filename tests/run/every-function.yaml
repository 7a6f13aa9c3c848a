tippe: 1
title: An oblique Hertz impact that uses every distribution and function
parameters:
  R: {distribution: normal, mean: 10 mm, sd: 0.1 mm, min: 9.8 mm}
  E: {distribution: lognormal, mean: 200 GPa, sd: 10 GPa}
  v: {distribution: weibull, shape: 3, scale: 1 m/s}
  e: {distribution: beta, alpha: 2.5, beta: 1.5, min: 0.2, max: 1}
  mu: {distribution: triangular, min: 0.05, mode: 0.1, max: 0.4}
  groove: {distribution: loguniform, min: 11 mm, max: 1 m}
  u: {distribution: uniform, min: -1, max: 1}
  n: {distribution: choice, values: [1, 2.3], weights: [1, 3]}
sampling: {method: random, samples: 70, seed: 3, correlations: [[R, E, 0.6]]}
model:
  dimensions: 2
  materials: {steel: {young: E, poisson: 0.3}}
  bodies:
    ball:
      mass: 30 g
      inertia: 0.4 * 30 g * R^2
      position: [0, R + 1 um]
      velocity: [u, -v]
      shapes: {skin: {type: circle, radius: R, material: steel}}
    plate: {fixed: true, shapes: {top: {type: line, normal: [0, 1], lateral_radius: -groove, material: steel}}}
  contacts:
    hit: {between: [ball, plate], restitution: e, friction: mu}
  forces:
    shake: {type: force, body: ball, value: [10 * sin(1e5 * t) * exp(-1e4 * t), 0]}
analysis: {type: penalty, duration: 0.1 ms, tolerance: 1e-5, integrator: auto}
outputs:
  pressure: {max: hit.pressure}
  force: {rms: hit.force}
  lasts: {duration: hit.gap < 0}
  heading: {mean: "atan2(ball.vx, 2 + abs(ball.vy))"}
  angles: asin(u) + acos(u / 2) * atan(v) - tan(u) * cos(1000 * u)
  powers: log(v) + v^n * tanh(u) + hypot(u, v) + floor(10 * u) * sign(u) + sqrt(e)
series: {every: 10 us, record: [hit.force, energy.total]}
