# A first study. `tippe check FILE` shows what was understood, and `tippe run FILE` runs it.
tippe: 1                      # the format's version
title: A steel ball of uncertain size and speed strikes a steel plate

# A parameter is a constant, a sweep, a random draw or an expression of the others.
# A number may carry a unit. A bare number is in SI, like every result.
parameters:
  R: {distribution: normal, mean: 10 mm, sd: 0.05 mm}
  v0: {distribution: uniform, min: 0.5 m/s, max: 2 m/s}
  e: 0.9                      # try: tippe run FILE --set e=1
  m: {value: 7850 kg/m^3 * 4/3 * pi * R^3, unit: kg}

# Each sample is one row of the result. Sobol' points fill the space more evenly than random ones.
sampling: {method: sobol, samples: 16384, seed: 1}

model:
  dimensions: 2
  materials:
    steel: {young: 207 GPa, poisson: 0.3}
  bodies:
    ball:
      mass: m
      inertia: 2/5 * m * R^2
      position: [0, R + 0.01 mm]      # of the centre of mass
      velocity: [0, -v0]
      shapes:
        skin: {type: circle, radius: R, material: steel}      # the section of a sphere
    plate:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1], material: steel}    # solid behind its normal
  # Only listed pairs touch. Hertz's stiffness follows from the materials and the curvatures.
  contacts:
    hit: {between: [ball, plate], restitution: e}

# `penalty` resolves the contact force in time, with steps that adapt to each row.
analysis: {type: penalty, duration: 0.3 ms}

# An output is one number a row: a signal reduced over time, or an expression of other outputs.
outputs:
  peak_force: {max: hit.force}
  peak_pressure: {max: hit.pressure}
  indentation: {max: hit.depth}
  contact_time: {duration: hit.gap < 0}
  rebound: {final: ball.vy}
  ratio: rebound / v0                 # comes out as e
  overload: peak_force > 3.5 kN       # 1 or 0, so the summary gives its probability
