# How hard must the ground shake to topple a block? The probability of `topples` at each strength is its fragility curve,
# which `tippe report` draws. Below g tan(slenderness) the block never lifts.
#
# The record is synthetic, and scaled to a peak of 1. Save it beside this file:
#   tippe example ground-motion.csv > ground-motion.csv
tippe: 1
title: The fragility of a rocking block in an earthquake

parameters:
  strength: {from: 1 m/s^2, to: 10 m/s^2, count: 10} # the ground's peak acceleration
  slenderness: {distribution: uniform, min: 10 deg, max: 14 deg} # between the diagonal and the long side
  R: {distribution: uniform, min: 0.4 m, max: 0.8 m} # half the diagonal
  m: 100 kg

sampling: {method: sobol, samples: 32, seed: 1}

tables:
  shaking: {file: ground-motion.csv, x: time, y: acceleration}

model: # as seen from the ground
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    block:
      mass: m
      inertia: m * R^2 / 3
      position: [0, R * cos(slenderness)]
      shapes:
        outline: {type: box, size: [2 * R * sin(slenderness), 2 * R * cos(slenderness)]}
    ground:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1]}
  contacts:
    base: {between: [block, ground], friction: 0.8}
  forces:
    quake: {type: force, body: block, value: [-m * strength * shaking(t), 0]}

analysis: {type: rigid, duration: 10 s, tolerance: 1e-6, stop: abs(block.angle) > 45 deg}

outputs:
  tilt: {max: abs(block.angle)}
  topples: tilt > 40 deg
  lifts: {first: abs(block.angle) > 1e-6}
