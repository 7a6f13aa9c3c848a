tippe: 1
title: A rounded wedge of random size strikes the inside of a socket
parameters:
  reach: {distribution: uniform, min: 30 mm, max: 40 mm}
sampling: {samples: 4, seed: 1}
model:
  dimensions: 3
  bodies:
    wedge:
      density: 1000
      position: [0, 0, -85 mm]
      velocity: [0, 0, -1]
      shapes: {skin: {type: convex, vertices: [[0, 0, 0], [reach, 0, 0], [0, 0.03, 0], [0, 0, 0.03]], rounding: 2 mm}}
    cup: {fixed: true, shapes: {wall: {type: socket, radius: 0.1}}}
  contacts:
    blow: {between: [wedge, cup], friction: 0.3}
analysis: {type: timestep, step: 1 ms, duration: 30 ms}
outputs:
  spin: {final: wedge.wy}
