# The woodpecker toy, with Glocker's parameters: a bird on a spring, on a sleeve that sits loosely on a pole.
#
# As the bird swings back, the sleeve tilts and friction locks it. As it swings forward the sleeve drops, and the beak
# strikes the pole. Each drop pays for the losses of one cycle, so the toy keeps pecking only if its play, its spring
# and its friction suit each other. Otherwise it hangs still, or slides down.
tippe: 1
title: How often does the woodpecker toy keep pecking?

parameters:
  play: {distribution: normal, mean: 0.6 mm, sd: 0.15 mm, min: 0.1 mm} # between the pole and the bore
  k: {distribution: normal, mean: 5.6e-3, sd: 0.8e-3, min: 1e-3} # the spring, in N*m/rad
  mu: {distribution: normal, mean: 0.3, sd: 0.06, min: 0.05}
  pole: 2.5 mm # radius
  bore: pole + play
  half_height: 5.8 mm

sampling: {method: sobol, samples: 128, seed: 1}

model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    sleeve:
      mass: 0.3 g
      inertia: 5e-9
      shapes:
        near_top: {type: point, at: [bore, half_height]}
        near_foot: {type: point, at: [bore, -half_height]}
        far_top: {type: point, at: [-bore, half_height]}
        far_foot: {type: point, at: [-bore, -half_height]}
    bird:
      mass: 4.5 g
      inertia: 7e-7
      position: [25 mm, 0]
      spin: -25 rad/s # a flick, away from the pole
      velocity: [0, -0.375 m/s]
      shapes:
        beak: {type: point, at: [-20.1 mm, 20 mm]}
    rod:
      fixed: true
      shapes:
        near: {type: line, normal: [1, 0], at: [pole, 0]}
        far: {type: line, normal: [-1, 0], at: [-pole, 0]}
  joints:
    hinge: {type: revolute, between: [bird, sleeve], at: [10 mm, 0]}
  forces:
    spring: {type: torsion-spring, between: [bird, sleeve], stiffness: k}
  contacts:
    peck: {between: [bird.beak, rod.near], friction: mu, restitution: 0.5}
    near_side: {between: [sleeve.near*, rod.near], friction: mu}
    far_side: {between: [sleeve.far*, rod.far], friction: mu}

analysis: {type: rigid, duration: 2 s}

outputs:
  early: {final: peck.impacts, to: 1 s}
  pecks: {final: peck.impacts}
  descent: {final: -sleeve.y}
  fastest: {max: -sleeve.vy, from: 1 s}
  keeps_pecking: pecks - early >= 3 and fastest < 2 m/s

series: {every: 5 ms, record: [sleeve.y, bird.angle]}
