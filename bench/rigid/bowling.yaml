tippe: 1
title: A ball is thrown without spin, and skids until it rolls
parameters:
  mu: {distribution: uniform, min: 0.2, max: 0.4}
  aim: {distribution: uniform, min: 0, max: 2 * pi}
sampling: {seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    ball:
      mass: 1
      inertia: 0.001
      position: [0, 0, 0.05]
      velocity: [2 * cos(aim), 2 * sin(aim), 0]
      shapes: {hull: {type: sphere, radius: 0.05}}
    ground: {fixed: true, shapes: {top: {type: plane, normal: [0, 0, 1]}}}
  contacts:
    under: {between: [ball, ground], friction: mu}
analysis: {type: timestep, step: 1 ms, duration: 1 s}
outputs:
  vx: {final: ball.vx}
  vy: {final: ball.vy}
  skid: {final: under.slip}
