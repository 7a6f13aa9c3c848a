tippe: 1
title: A convex part is dropped at a random attitude, and comes to rest
parameters:
  q$i: {repeat: {i: 4}, distribution: normal, mean: 0, sd: 1}
sampling: {seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    part:
      density: 1000
      position: [0, 0, 0.1]
      orientation: [q0, q1, q2, q3]
      shapes: {skin: {type: convex, file: part.obj, unit: m}}
    ground: {fixed: true, shapes: {top: {type: plane, normal: [0, 0, 1]}}}
  contacts:
    under: {between: [part, ground], friction: 0.3}
analysis: {type: timestep, step: 1 ms, duration: 1 s}
outputs:
  gap: {final: under.gap}
  x: {final: part.x}
  y: {final: part.y}
