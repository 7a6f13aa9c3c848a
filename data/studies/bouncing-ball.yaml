# Histories, events, and the end of a row.
tippe: 1
title: A ball bounces from an uncertain height, with its history recorded

parameters:
  h: {distribution: triangular, min: 0.4 m, mode: 0.5 m, max: 0.7 m}
  e: {distribution: normal, mean: 0.8, sd: 0.02, max: 0.9}    # `min` and `max` truncate
  R: 20 mm
  m: 50 g

sampling: {method: lhs, samples: 200, seed: 1}

model:
  dimensions: 2
  gravity: [0, -9.81 m/s^2]
  bodies:
    ball:
      mass: m
      inertia: 2/5 * m * R^2
      position: [0, R + h]
      shapes:
        skin: {type: circle, radius: R}
    floor:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1]}
  contacts:
    # A given stiffness needs no materials: the force is stiffness * depth^exponent, with damping.
    ground: {between: [ball, floor], restitution: e, stiffness: 1e9 N/m^1.5, exponent: 1.5}

analysis:
  type: penalty
  duration: 3 s
  stop: energy.total < m * 9.81 m/s^2 * (R + 5 cm)     # it can no longer rise by 5 cm

outputs:
  landing: {first: ground.gap < 0}                     # sqrt(2 h / g), found between steps
  bounces: {count: ground.gap < 0}
  second_height: {max: ground.gap, from: 0.4 s}        # e^2 h; `from` and `to` make a window
  end: {final: t}

# A series is stored for each row, and is NaN after the row's end. `tippe report` draws its quantiles.
series:
  every: 10 ms
  record:
    height: ground.gap
    total_energy: energy.total
