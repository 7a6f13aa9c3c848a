tippe: 1
title: A slab on a slope, which holds or slides as friction has it
parameters:
  mu: {distribution: uniform, min: 0.3, max: 0.9}
sampling: {seed: 1}
model:
  dimensions: 2
  gravity: [9.81 / 2, -9.81 * sqrt(3) / 2]
  bodies:
    slab: {mass: 2, inertia: 0.17 / 6, position: [0, 0.05], shapes: {hull: {type: box, size: [0.4, 0.1]}}}
    ramp: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}}
  contacts:
    under: {between: [slab, ramp], friction: mu}
analysis: {type: timestep, step: 1 ms, duration: 0.5 s}
outputs:
  speed: {final: slab.vx}
  carried: {final: under.force}
  deepest: {max: under.depth}
  rocked: {max: abs(slab.angle)}
