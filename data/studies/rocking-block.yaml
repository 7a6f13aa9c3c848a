# A tall block is let go from a tilt, and rocks from corner to corner.
#
# Each landing is an inelastic impact that keeps the angular momentum about the new corner. By Housner's theory the
# spin then falls by the factor 1 - 1.5 sin(slenderness)^2, so slender blocks rock for longer.
tippe: 1
title: A rocking block

parameters:
  slenderness: {values: [10 deg, 15 deg, 20 deg]} # between the diagonal and the long side
  release: {distribution: uniform, min: 0.3, max: 0.8} # the first tilt, as a share of that which topples it
  R: 0.5 m # half the diagonal
  m: 50 kg
  tilt: release * slenderness

sampling: {method: sobol, samples: 32, seed: 1}

model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    block:
      mass: m
      inertia: m * R^2 / 3
      position: [R * sin(slenderness - tilt), R * cos(slenderness - tilt)] # its left corner is at the origin
      angle: tilt
      shapes:
        outline: {type: box, size: [2 * R * sin(slenderness), 2 * R * cos(slenderness)]}
    ground:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1]}
  contacts:
    base: {between: [block, ground], friction: 1} # enough that it never slides

analysis: {type: rigid, duration: 3 s}

outputs:
  first_landing: {first: block.angle < 0}
  rebound: {max: -block.angle, unit: rad} # the greatest tilt on the other corner
  rocks: {count: block.angle < -0.1 deg}

series: {every: 20 ms, record: [block.angle]}
