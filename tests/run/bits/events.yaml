tippe: 1
parameters:
  v: {distribution: uniform, min: 0.2, max: 0.4}
  e: {distribution: uniform, min: 0.3, max: 0.6}
sampling: {samples: 3, seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    ground: {fixed: true, shapes: {top: {type: plane, normal: [0, 0, 1]}}}
    block:
      mass: 1
      inertia: 2e-3
      position: [0, 0, 0.025]
      velocity: [v, 0, 0]
      spin: [0, 0, 2]
      shapes: {hull: {type: box, size: [0.2, 0.1, 0.05]}}
    ball: {mass: 0.2, inertia: 3e-5, position: [0.03, 0.01, 0.075], shapes: {skin: {type: sphere, radius: 0.02}}}
  contacts:
    base: {between: [block, ground], friction: 0.3}
    hit: {between: [ball, block], friction: 0.2, restitution: e}
analysis: {type: rigid, duration: 0.2}
outputs:
  x: {final: ball.x}
  turn: {final: block.qz}
  load: {integral: base.force}
  blows: {final: hit.impacts}
