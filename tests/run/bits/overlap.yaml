tippe: 1
title: A rounded case lands nearly flat across the rounded edge of a block, under Hertz's law
parameters:
  tilt: {distribution: uniform, min: 0, max: 0.002}
sampling: {samples: 4, seed: 1}
model:
  dimensions: 3
  materials: {steel: {young: 207 GPa, poisson: 0.3}}
  bodies:
    case:
      density: 2000
      position: [40 mm, 0, 15.1 mm]
      orientation: {axis: [1, 2, 0], angle: tilt}
      velocity: [0, 0, -1]
      shapes: {skin: {type: box, size: [40 mm, 30 mm, 10 mm], rounding: 2 mm, material: steel}}
    block: {fixed: true, shapes: {top: {type: box, size: [0.1, 0.1, 0.02], rounding: 5 mm, material: steel}}}
  contacts:
    blow: {between: [case, block], restitution: 0.8}
analysis: {type: penalty, duration: 0.2 ms}
outputs:
  spin: {final: case.wy}
