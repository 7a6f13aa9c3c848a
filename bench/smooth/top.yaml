tippe: 1
title: "Benchmark: a top without a stem spins on its belly, and never leaves the table"
parameters:
  tolerance: 1e-8
  spin: {distribution: uniform, min: 60 rad/s, max: 220 rad/s}
  mu: {distribution: normal, mean: 0.3, sd: 0.05, min: 0.1}
  indentation: (6e-3 * 9.81 / 1.6e7)^(2 / 3) * 1 m
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    top:
      mass: 6 g
      inertia: [8e-7, 8e-7, 7e-7]
      position: [0, 0, 15 mm - 3 mm * cos(0.1) - indentation]
      orientation: {axis: [1, 0, 0], angle: 0.1}
      spin: [0, 0, spin]
      shapes: {ball: {type: sphere, radius: 15 mm, at: [0, 0, 3 mm]}}
    table: {fixed: true, shapes: {face: {type: plane, normal: [0, 0, 1]}}}
  contacts:
    belly: {between: [top, table], stiffness: 1.6e7, damping: 7.5, friction: mu, slip_velocity: 10 mm/s}
analysis: {type: penalty, duration: 0.5 s, tolerance: tolerance}
outputs:
  last_spin: {final: top.wz}
