# A robot pushes a tilted peg into a hole and pulls it out again, through a grip that is compliant about the peg's tip.
#
# From the depth 2 R c / tilt on, the peg touches both walls, and they straighten it against the grip's moment M.
# By Whitney's jamming condition it then advances only under a force of more than 2 mu M / depth. That force is
# greatest at twice this depth, where it is mu k_turn tilt^2 / (4 R c). The peg jams if the robot has less to give.
tippe: 1
title: Mounting and demounting a peg

parameters:
  R: 5 mm # the hole's half-width
  c: {distribution: normal, mean: 0.009, sd: 0.001, min: 0.007} # clearance ratio, (R - r) / R
  r: R * (1 - c)
  tilt: {distribution: uniform, min: 0.8 deg, max: 1.5 deg}
  mu: {distribution: uniform, min: 0.1, max: 0.25} # it could wedge at once if tilt > c / mu
  k_turn: 50 N*m/rad
  capacity: 30 N
  half: 20 mm # of the peg's length
  start: 1 mm # the tip's depth at the start and the end
  stroke: 20 mm
  period: 4 s

sampling: {method: sobol, samples: 256, seed: 1}

model:
  dimensions: 2
  bodies:
    peg:
      mass: 25 g
      inertia: 3.5e-6
      position: [-half * sin(tilt), half * cos(tilt) - start]
      angle: tilt
      shapes:
        shank: {type: box, size: [2 * r, 2 * half]}
    hand:
      prescribed: {x: 0, y: -stroke * sin(pi * t / period)^2, angle: 0}
    housing:
      fixed: true
      shapes:
        left: {type: box, at: [-R - 10 mm, -15 mm], size: [20 mm, 30 mm]}
        right: {type: box, at: [R + 10 mm, -15 mm], size: [20 mm, 30 mm]}
  forces:
    grip:
      type: bushing
      between: [peg, hand]
      at: [0, -start] # the centre of compliance
      stiffness: [2 N/mm, 200 N/mm]
      damping: [10, 100]
      rotational_stiffness: k_turn
      rotational_damping: 0.02
  contacts:
    walls: {between: [peg, housing], friction: mu}

analysis: {type: timestep, step: 2 ms, duration: period}

outputs:
  push: {max: -grip.fy, to: period / 2, unit: N}
  pull: {max: grip.fy, from: period / 2, unit: N}
  wall_load: {max: walls.peak}
  jams: push > capacity # a condition, so the summary gives its probability

series: {every: 40 ms, record: {force: grip.fy, angle: peg.angle}}
