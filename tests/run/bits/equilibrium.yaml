tippe: 1
parameters:
  k: {distribution: uniform, min: 1e7, max: 1e9}
sampling: {samples: 3, seed: 1}
model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    frame: {fixed: true, shapes: {floor: {type: line, at: [0, -0.03], normal: [0, 1]}}}
    arm: {mass: 1, inertia: 0.01, position: [0.1, 0], shapes: {tip: {type: circle, at: [0.1, 0], radius: 0.01}}}
  joints:
    pin: {type: revolute, between: [arm, frame], at: [0, 0]}
  contacts:
    seat: {between: [arm, frame], stiffness: k}
analysis: {type: equilibrium}
outputs:
  angle: {final: pin.angle}
  load: {final: seat.force}
