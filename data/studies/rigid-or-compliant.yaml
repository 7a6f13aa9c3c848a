# One scene for two analyses: a ball with backspin bounces twice, sliding through both impacts.
#
# Swap the two `analysis` lines below to run it with compliant contact. The samples stay the same, and the results
# agree the better, the stiffer the contact and the shorter the step.
tippe: 1
title: A bouncing ball, with rigid or compliant contact

parameters:
  fineness: {values: [1, 10, 100]}
  h: 1 ms / fineness # `timestep` errs in proportion to the step
  K: 1e7 * fineness^2.5 # `penalty` differs in proportion to an impact's duration, which goes as K^-0.4
  e: {distribution: uniform, min: 0.7, max: 0.8}
  mu: {distribution: uniform, min: 0.05, max: 0.1}
  R: 30 mm
  m: 0.2 kg

sampling: {method: sobol, samples: 32, seed: 1}

model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    ball:
      mass: m
      inertia: 2/5 * m * R^2
      position: [0, R + 0.2 m]
      velocity: [2 m/s, 0]
      spin: 50 rad/s
      shapes:
        skin: {type: circle, radius: R}
    floor:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1]}
  contacts:
    hit: {between: [ball, floor], restitution: e, friction: mu, stiffness: K} # rigid analyses pass over `stiffness`

analysis: {type: timestep, scheme: moreau, step: h, duration: 0.6 s}
# analysis: {type: penalty, duration: 0.6 s}

outputs:
  x: {final: ball.x}
  y: {final: ball.y}
  spin: {final: ball.spin}
