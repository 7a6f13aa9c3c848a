# Which tolerance matters? A steel ball strikes a plate, and five things about it are uncertain.
# `tippe run` ends with each output's Sobol' indices: the share of its variance that each parameter causes
# alone (first order), and together with the others (total). Tighten the tolerance with the largest total.
tippe: 1
title: Which tolerance drives the stress in an impact

parameters:
  R: {distribution: normal, mean: 10 mm, sd: 0.2 mm}
  speed: {distribution: triangular, min: 0.25 m/s, mode: 0.3 m/s, max: 0.35 m/s}
  E: {distribution: normal, mean: 207 GPa, sd: 5 GPa}
  rho: {distribution: uniform, min: 7750 kg/m^3, max: 7950 kg/m^3}
  e: {distribution: beta, alpha: 8, beta: 2, min: 0.6, max: 1}
  m: {value: rho * 4/3 * pi * R^3, unit: kg}

# Each sample is a group of 5 + 2 rows. Sobol' points are most even when `samples` is a power of two.
sampling: {method: saltelli, samples: 2048, seed: 1}

model:
  dimensions: 2
  materials:
    steel: {young: E, poisson: 0.3}
  bodies:
    ball:
      mass: m
      inertia: 2/5 * m * R^2
      position: [0, R + 1 um]
      velocity: [0, -speed]
      shapes:
        skin: {type: circle, radius: R, material: steel}
    plate:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1], material: steel}
  contacts:
    hit: {between: [ball, plate], restitution: e}

analysis: {type: penalty, duration: 0.15 ms}

outputs:
  peak_force: {max: hit.force}
  # Hertz's theory says that this does not depend on the ball's size: R gets indices of 0.
  peak_pressure: {max: hit.pressure}
  contact_time: {duration: hit.gap < 0}
  # An output that is always 0 or 1 is reported as a probability.
  dents: peak_pressure > 2.25 GPa
