tippe: 1
title: "Benchmark: a tippe top turns over and rises on to its stem"
parameters:
  tolerance: 1e-8
  spin: {distribution: uniform, min: 170 rad/s, max: 200 rad/s}
  mu: {distribution: uniform, min: 0.25, max: 0.35}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  materials:
    plastic: {young: 182 MPa, poisson: 0.3}
  bodies:
    top:
      mass: 6 g
      inertia: [8e-7, 8e-7, 7e-7]
      position: [0, 0, 15 mm - 3 mm * cos(0.1)]
      orientation: {axis: [1, 0, 0], angle: 0.1}
      spin: [0, 0, spin]
      shapes:
        ball: {type: sphere, radius: 15 mm, at: [0, 0, 3 mm], material: plastic}
        stem: {type: sphere, radius: 5 mm, at: [0, 0, 16 mm], material: plastic}
    table: {fixed: true, shapes: {face: {type: plane, normal: [0, 0, 1], material: plastic}}}
  contacts:
    touch: {between: [top, table], damping: 7.5, friction: mu, slip_velocity: 10 mm/s}
analysis: {type: penalty, duration: 2 s, tolerance: tolerance}
outputs:
  level: {first: top.tilt > 90 deg}
  last_spin: {final: top.wz}
