tippe: 1
title: "Benchmark: a row of balls that slide on a floor, with a fixed number of steps"
parameters:
  n: 8
  far: 1 # how many pegs stand out of reach of each ball
  mu: {distribution: uniform, min: 0.1, max: 0.2}
model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    ball$i:
      repeat: {i: n}
      mass: 1
      inertia: 4e-3
      position: [$i, 0.1 - (9.81 / 1e6)^(2/3)]
      velocity: [5, 0]
      shapes: {skin: {type: circle, radius: 0.1}}
    floor: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}}
    rack: {fixed: true, shapes: {peg$j: {repeat: {j: far}, type: circle, radius: 0.1, at: [$j, 10]}}}
  contacts:
    ground: {between: [ball*, floor], stiffness: 1e6, restitution: 0.5, friction: mu}
    pegs: {between: [ball*, rack], stiffness: 1e6, restitution: 0.5, friction: mu}
analysis: {type: penalty, duration: 0.1, max_step: 1e-4, integrator: explicit}
outputs:
  speed: {final: ball0.vx}
