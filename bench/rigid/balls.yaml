tippe: 1
title: Balls in a square tub settle into the hollows of the layer below
parameters:
  balls: 200
  lasting: 70 ms
  allowed: 1e-8
  across: floor(balls^(1/3) + 1)
  layer$i: {repeat: {i: balls}, value: floor($i / across^2)}
  line$i: {repeat: {i: balls}, value: floor($i / across)}
  inset$i: {repeat: {i: balls}, value: 0.052 + 0.052 * (layer$i - 2 * floor(layer$i / 2))}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    ball$i:
      repeat: {i: balls}
      mass: 1
      inertia: 0.001
      position:
        - inset$i + 0.104 * ($i - across * line$i)
        - inset$i + 0.104 * (line$i - across * layer$i)
        - 0.051 + 0.069 * layer$i
      shapes: {hull: {type: sphere, radius: 0.05 + 0.0002 * sin(7 * $i)}}
    tub:
      fixed: true
      shapes:
        bottom: {type: plane, normal: [0, 0, 1]}
        left: {type: plane, normal: [1, 0, 0]}
        front: {type: plane, normal: [0, 1, 0]}
        right: {type: plane, normal: [-1, 0, 0], at: [0.052 + 0.104 * across, 0, 0]}
        back: {type: plane, normal: [0, -1, 0], at: [0, 0.052 + 0.104 * across, 0]}
  contacts:
    among: {between: [ball*, ball*], friction: 0.3}
    walls: {between: [ball*, tub], friction: 0.3}
analysis: {type: timestep, step: 2 ms, duration: lasting, tolerance: allowed}
outputs:
  deepest: {final: "max(among.depth, walls.depth)"}
