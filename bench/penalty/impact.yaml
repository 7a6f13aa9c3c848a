tippe: 1
title: "Benchmark: the peak force and rebound of an elastic Hertz impact"
parameters:
  R: {distribution: normal, mean: 10 mm, sd: 0.5 mm}
  v0: {distribution: uniform, min: 0.5 m/s, max: 2 m/s}
  m: 7850 kg/m^3 * 4/3 * pi * R^3
  tolerance: 1e-8
model:
  dimensions: 2
  materials: {steel: {young: 207 GPa, poisson: 0.3}}
  bodies:
    ball:
      mass: m
      inertia: 2/5 * m * R^2
      position: [0, R + 10 um]
      velocity: [0, -v0]
      shapes: {skin: {type: circle, radius: R, material: steel}}
    plate: {fixed: true, shapes: {top: {type: line, normal: [0, 1], material: steel}}}
  contacts:
    hit: {between: [ball, plate], restitution: 1}
analysis: {type: penalty, duration: 300 us, tolerance: tolerance}
outputs:
  peak_force: {max: hit.force}
  rebound: {final: ball.vy}
