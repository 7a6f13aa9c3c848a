tippe: 1
title: A tower of five cubes, each a little out of line
parameters:
  offset: {distribution: uniform, min: -5 mm, max: 5 mm}
  turn: {distribution: uniform, min: -20 deg, max: 20 deg}
sampling: {seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    cube$i:
      repeat: {i: 5}
      mass: 1
      inertia: 0.01 / 6
      position: [offset * (($i == 1) - ($i == 3)), offset * ($i == 2), 0.05 + 0.1 * $i]
      orientation: {axis: [0, 0, 1], angle: turn * (($i == 1) - ($i == 3))}
      shapes: {hull: {type: box, size: [0.1, 0.1, 0.1]}}
    ground: {fixed: true, shapes: {top: {type: plane, normal: [0, 0, 1]}}}
  contacts:
    under: {between: [cube0, ground], friction: 0.3}
    on$i: {repeat: {i: 4}, between: [cube$(i + 1), cube$i], friction: 0.3}
analysis: {type: timestep, step: 1 ms, duration: 1 s}
outputs:
  carried: {final: under.force}
  top: {final: cube4.z}
  strayed: {max: "hypot(cube4.x, cube4.y)"}
