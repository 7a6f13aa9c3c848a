# A drawer is pushed shut. Its pin lifts a sprung pawl by the ramp, and is caught behind it if it is fast enough.
#
# It cannot latch with less kinetic energy than the rail's friction and the pawl's spring take on the way to the tip.
tippe: 1
title: Does a drawer latch?

parameters:
  push: {distribution: uniform, min: 0.2 m/s, max: 0.8 m/s}
  drag: {distribution: normal, mean: 1 N, sd: 0.1 N, min: 0.5 N}

sampling: {method: sobol, samples: 256, seed: 1}

model:
  dimensions: 2
  bodies:
    cabinet: {fixed: true}
    drawer:
      mass: 0.5
      inertia: 1e-4
      position: [-10 mm, 0]
      velocity: [push, 0]
      shapes:
        pin: {type: circle, radius: 2 mm}
    pawl:
      mass: 20 g
      inertia: 1e-6
      shapes:
        tooth: {type: polygon, vertices: [[-6 mm, 4 mm], [6 mm, -3 mm], [6 mm, 4 mm]]}
  joints:
    rail:
      type: prismatic
      between: [drawer, cabinet]
      at: [-10 mm, 0]
      axis: [1, 0]
      friction: drag
      limits: {max: 24 mm, restitution: 0.3}
    guide: {type: prismatic, between: [pawl, cabinet], at: [0, 0], axis: [0, 1], limits: {min: 0, max: 8 mm}}
  contacts:
    ramp: {between: [drawer, pawl], friction: 0.1}
  forces:
    # It presses the pawl on its stop with 2 N.
    spring: {type: spring, between: [pawl, cabinet], at: [[0, 0], [0, 20 mm]], stiffness: 400, length: 25 mm}

analysis: {type: rigid, duration: 0.5 s}

outputs:
  place: {final: drawer.x}
  lift: {max: guide.position}
  latched: place > 7 mm

series: {every: 2 ms, record: [rail.position, guide.position]}
