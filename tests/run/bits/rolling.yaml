tippe: 1
parameters:
  arm: {distribution: uniform, min: 1 mm, max: 5 mm}
sampling: {samples: 3, seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    floor: {fixed: true, shapes: {top: {type: plane, normal: [0, 0, 1]}}}
    ball:
      mass: 0.2
      inertia: 7.2e-5
      position: [0, 0, 0.031]
      velocity: [0.05, 0, 0]
      spin: [1, 0, 2]
      shapes: {skin: {type: sphere, radius: 0.03}}
  contacts:
    road: {between: [ball, floor], friction: 0.3, rolling_resistance: arm, spin_resistance: 1 mm}
analysis: {type: timestep, duration: 40 ms, step: 1 ms}
outputs:
  x: {final: ball.x}
  spin: {final: ball.wz}
