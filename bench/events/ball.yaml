tippe: 1
parameters:
  h: {distribution: uniform, min: 0.5, max: 1}
  e: {distribution: uniform, min: 0.85, max: 0.9}
  accuracy: 1e-8
sampling: {samples: 32, seed: 1}
model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    ball: {mass: 0.1, inertia: 1e-4, position: [0, 0.05 + h], shapes: {skin: {type: circle, radius: 0.05}}}
    floor: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}}
  contacts:
    hit: {between: [ball, floor], restitution: e}
analysis: {type: rigid, duration: 3, tolerance: accuracy}
outputs:
  result: {final: ball.y - 0.05}
