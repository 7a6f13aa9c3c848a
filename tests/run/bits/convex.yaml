tippe: 1
title: An ellipsoid and a rounded wedge of random size fall on a rounded block
parameters:
  reach: {distribution: uniform, min: 30 mm, max: 40 mm}
sampling: {samples: 8, seed: 1}
model:
  dimensions: 3
  bodies:
    egg:
      density: 1000
      position: [-50 mm, 0, 32 mm]
      orientation: {axis: [1, 2, 0], angle: 0.5}
      velocity: [0, 0, -1]
      shapes: {skin: {type: ellipsoid, radii: [reach, 20 mm, 10 mm]}}
    wedge:
      density: 1000
      position: [30 mm, 0, 22 mm]
      orientation: {axis: [1, 2, 0], angle: 0.3}
      velocity: [0, 0, -1]
      shapes: {skin: {type: convex, vertices: [[0, 0, 0], [reach, 0, 0], [0, 0.03, 0], [0, 0, 0.03]], rounding: 2 mm}}
    block: {fixed: true, shapes: {top: {type: box, size: [0.1, 0.1, 0.02], rounding: 5 mm}}}
  contacts:
    blow: {between: [[egg, wedge], block], stiffness: 1e8, restitution: 0.8, friction: 0.3}
analysis: {type: penalty, duration: 12 ms}
outputs:
  egg_spin: {final: egg.wy}
  wedge_spin: {final: wedge.wy}
