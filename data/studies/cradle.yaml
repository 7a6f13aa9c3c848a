# Sweeps, repetition and wildcards.
tippe: 1
title: Newton's cradle, swept over the gap between its balls and their restitution

parameters:
  # The rows are all combinations of the sweeps. The first one varies slowest.
  e: {values: [0.9, 0.95, 1]}
  gap: {from: 0.1 um, to: 100 um, count: 13, scale: log}
  n: 5                        # a count may be a constant parameter: try --set n=12
  R: 12.5 mm
  m: 64 g
  v0: 0.5 m/s

model:
  dimensions: 2
  materials:
    steel: {young: 207 GPa, poisson: 0.3}
  bodies:
    # `repeat` writes an entry once for each i from 0, with $i or $(an expression of i) filled in.
    ball$i:
      repeat: {i: n}
      mass: m
      inertia: 2/5 * m * R^2
      position: [$i * (2 * R + gap), 0]
      velocity: [v0 * ($i == 0), 0]       # a comparison is 1 or 0
      shapes:
        skin: {type: circle, radius: R, material: steel}
  contacts:
    # ball* is every body whose name starts so. A pair counts once.
    hits: {between: [ball*, ball*], restitution: e}

analysis: {type: penalty, duration: n * 0.5 ms}

# Balls that are apart collide in pairs, and the last gets ((1 + e) / 2)^(n - 1) of the speed.
# Balls that almost touch pass on a wave, and the first ones recoil.
outputs:
  share$i: {repeat: {i: n}, final: ball$i.vx / v0}
  peak_force: {max: hits.peak}
