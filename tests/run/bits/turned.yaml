tippe: 1
title: A rounded roller falls into a countersink, onto a ball
parameters:
  turn: {distribution: uniform, min: 0.2, max: 1.2}
  r: {distribution: uniform, min: 4 mm, max: 5 mm}
sampling: {samples: 4, seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    roller:
      density: 7850
      position: [2 mm, 0, 20 mm]
      orientation: {axis: [1, 2, 0], angle: turn}
      shapes: {skin: {type: cylinder, radius: r, length: 12 mm, rounding: 1 mm, axis: [0, 0, 1]}}
    ball: {density: 7850, position: [0, 0, 6 mm], shapes: {skin: {type: sphere, radius: 4 mm}}}
    block:
      fixed: true
      shapes:
        seat: {type: revolved, axis: [0, 0, 1], path: [[0, -10 mm], [20 mm, -10 mm], [20 mm, 20 mm], [0, 0]]}
  contacts:
    all: {between: [[roller, ball], [ball, block]], friction: 0.2}
analysis: {type: timestep, step: 1 ms, duration: 0.1 s}
outputs:
  height: {final: roller.z}
  tilt: {final: roller.tilt}
