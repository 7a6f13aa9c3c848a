tippe: 1
parameters:
  spin: {distribution: uniform, min: 170, max: 200}
  mu: {distribution: uniform, min: 0.2, max: 0.28}
  accuracy: 1e-8
sampling: {samples: 32, seed: 1}
model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    top:
      mass: 6 g
      inertia: [8e-7, 8e-7, 7e-7]
      position: [0, 0, 15 mm - 3 mm * cos(0.1)]
      orientation: {axis: [1, 0, 0], angle: 0.1}
      spin: [0, 0, spin]
      shapes:
        ball: {type: sphere, radius: 15 mm, at: [0, 0, 3 mm]}
        stem: {type: sphere, radius: 5 mm, at: [0, 0, 16 mm]}
    table: {fixed: true, shapes: {face: {type: plane, normal: [0, 0, 1]}}}
  contacts:
    touch: {between: [top, table], friction: mu}
analysis: {type: rigid, duration: 0.5, tolerance: accuracy}
outputs:
  result: {final: cos(top.tilt)}
