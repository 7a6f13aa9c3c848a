tippe: 1
parameters:
  drag: {distribution: uniform, min: 0.01, max: 0.1}
sampling: {samples: 3, seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    frame: {fixed: true}
    motor: {mass: 1, inertia: 0.01}
    rack: {mass: 0.5, inertia: 0.002, position: [0.1, 0, 0]}
    lid: {mass: 0.2, inertia: 0.001, position: [0.3, 0, 0]}
  joints:
    shaft: {type: revolute, between: [motor, frame], at: [0, 0, 0], axis: [0, 1, 0], drive: 20 * t^2}
    guide: {type: prismatic, between: [rack, frame], at: [0.1, 0, 0], axis: [0, 0, 1]}
    mesh: {type: coupling, between: [guide, shaft], ratio: 0.1, backlash: 1 mm}
    hinge: {type: revolute, between: [lid, rack], at: [0.2, 0, 0], axis: [0, 1, 0], friction: drag, limits: {max: 0.02}}
analysis: {type: rigid, duration: 50 ms, tolerance: 1e-6}
outputs:
  effort: {final: shaft.effort}
  fastest: {max: hinge.speed}
