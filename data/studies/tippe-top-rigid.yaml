# The tippe top of tippe-top.yaml, with rigid contact and Coulomb's exact friction cone.
#
# Jellett's integral, the angular momentum along the line from the centre of mass to the point of contact, stays
# constant until the stem touches. Its drift shows the integrator's error.
#
# Put either of the other `analysis` lines in place of the first to run the same samples with fixed steps, or with
# compliant contact.
tippe: 1
title: Does the rigid tippe top turn over, and when?

parameters:
  spin: {distribution: uniform, min: 60 rad/s, max: 220 rad/s}
  mu: {distribution: normal, mean: 0.3, sd: 0.05, min: 0.1}
  R: 15 mm
  a: 3 mm # from the centre of mass up to the centre of the ball
  lean: 0.1 rad
  e: 0.1
  K: 1e8 # in N/m^1.5; `timestep` passes over it

sampling: {method: sobol, samples: 64, seed: 1}

model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    top:
      mass: 6 g
      inertia: [8e-7, 8e-7, 7e-7]
      position: [0, 0, R - a * cos(lean)]
      orientation: {axis: [1, 0, 0], angle: lean}
      spin: [0, 0, spin] # in world axes: about the vertical
      shapes:
        ball: {type: sphere, radius: R, at: [0, 0, a]}
        stem: {type: sphere, radius: 5 mm, at: [0, 0, 16 mm]}
    table:
      fixed: true
      shapes:
        face: {type: plane, normal: [0, 0, 1]}
  contacts:
    belly: {between: [top.ball, table], friction: mu, restitution: e, stiffness: K}
    tip: {between: [top.stem, table], friction: mu, restitution: e, stiffness: K}

analysis: {type: rigid, duration: 4 s}
# analysis: {type: timestep, scheme: moreau, step: 0.1 ms, duration: 4 s}
# analysis: {type: penalty, duration: 4 s, tolerance: 1e-6}

outputs:
  level: {first: top.tilt > 90 deg}
  on_stem: {first: tip.force > 0} # NaN if it never gets there
  greatest_tilt: {max: top.tilt}
  inverted: greatest_tilt > 150 deg # a condition, so the summary gives its probability

series:
  every: 50 ms
  record:
    tilt: top.tilt
    jellett: R * top.lz - (top.lx * (top.ball.x - top.x) + top.ly * (top.ball.y - top.y) + top.lz * (top.ball.z - top.z))
