tippe: 1
parameters:
  slenderness: {distribution: uniform, min: 0.15, max: 0.2}
  release: {distribution: uniform, min: 0.5, max: 0.8}
  tilt: release * slenderness
  accuracy: 1e-8
sampling: {samples: 32, seed: 1}
model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    block:
      mass: 50
      inertia: 50 * 0.5^2 / 3
      position: [0.5 * sin(slenderness - tilt), 0.5 * cos(slenderness - tilt)]
      angle: tilt
      shapes: {outline: {type: box, size: [sin(slenderness), cos(slenderness)]}}
    ground: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}}
  contacts:
    base: {between: [block, ground], friction: 1}
analysis: {type: rigid, duration: 3, tolerance: accuracy}
outputs:
  result: {final: block.angle}
