tippe: 1
parameters:
  mu: {distribution: uniform, min: 0.3, max: 0.8}
sampling: {samples: 3, seed: 1}
model:
  dimensions: 2
  gravity: [2, -9.81]
  signals:
    demand: 0.5 * (0.8 - block.vx) + 2000 * summed
  states:
    summed: {rate: "if(demand < 1, 0.8 - block.vx, 0)"}
  bodies:
    slab: {fixed: true, shapes: {top: {type: box, at: [0, -0.1], size: [1, 0.2]}}}
    block: {mass: 0.1, inertia: 1e-4, position: [0, 0.03], angle: 0.1, shapes: {skin: {type: box, size: [0.1, 0.04]}}}
  contacts:
    seat: {between: [block, slab], stiffness: 1e8, damping: 1, friction: mu}
  forces:
    push: {type: force, body: block, value: ["min(demand, 1) - 0.4", 0]}
analysis: {type: penalty, start: equilibrium, duration: 2 ms}
outputs:
  held: {initial: seat.fx}
  summed: {final: summed}
