tippe: 1
parameters:
  rub: {distribution: uniform, min: 0.1, max: 0.6}
sampling: {samples: 8, seed: 1}
model:
  dimensions: 2
  bodies:
    base: {fixed: true}
    p: {mass: 1, inertia: 1, velocity: [1, 0]}
  joints:
    guide: {type: prismatic, between: [p, base], at: [0, 0], axis: [1, 0], friction: 0.1}
  forces:
    push: {type: force, body: p, value: ["if(p.vx < 0.5, 1, 0) - 1 N/m * p.x - rub * sign(p.vx)", 0]}
analysis: {type: rigid, duration: 6}
outputs:
  x: {final: p.x}
  stuck: {duration: p.vx == 0}
