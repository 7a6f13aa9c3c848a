tippe: 1
title: Boxes of five widths fall into a tub and settle
parameters:
  boxes: 50
  lasting: 1 s
  allowed: 1e-8
  across: floor(sqrt(1.3 * boxes))
  mu: {distribution: uniform, min: 0.3, max: 0.5}
  layer$i: {repeat: {i: boxes}, value: floor($i / across)}
sampling: {seed: 1}
model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    box$i:
      repeat: {i: boxes}
      mass: 1
      inertia: 0.0015
      position: [0.07 + 0.125 * ($i - across * layer$i) + 0.02 * (layer$i - 2 * floor(layer$i / 2)), 0.065 + 0.125 * layer$i]
      angle: 0.1 * sin(5 * $i)
      velocity: [0.3 * sin(7 * $i), 0]
      shapes: {hull: {type: box, size: [0.09 + 0.004 * (3 * $i - 5 * floor(3 * $i / 5)), 0.08]}}
    tub:
      fixed: true
      shapes:
        bottom: {type: line, normal: [0, 1]}
        left: {type: line, normal: [1, 0]}
        right: {type: line, normal: [-1, 0], at: [0.04 + 0.125 * across, 0]}
  contacts:
    among: {between: [box*, box*], friction: mu}
    walls: {between: [box*, tub], friction: mu}
analysis: {type: timestep, step: 2 ms, duration: lasting, tolerance: allowed}
outputs:
  deepest: {final: "max(among.depth, walls.depth)"}
  moving: {final: energy.kinetic}
