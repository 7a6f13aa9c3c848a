# The valve train again, at a speed at which its follower should never leave the cam. How often does it, within tolerances?
#
# The force is preload + k s + m speed^2 s'' while it follows the lift s. It is 0 once the follower has jumped, so the
# search is led by the rows that come near.
tippe: 1
title: How often does a valve jump?

parameters:
  speed: {distribution: normal, mean: 2425 rpm, sd: 40 rpm}
  preload: {distribution: normal, mean: 100 N, sd: 5 N}
  k: {distribution: lognormal, mean: 10 N/mm, sd: 0.5 N/mm}
  m: {distribution: normal, mean: 0.4 kg, sd: 8 g}
  h: {distribution: normal, mean: 8 mm, sd: 0.05 mm}
  base: 20 mm

sampling: {method: rare, event: jumps, precision: 10%, seed: 1}

model:
  dimensions: 2
  bodies:
    cam:
      prescribed: {x: 0, y: 0, angle: speed * t}
      shapes:
        lobe:
          type: cam
          base_radius: base
          of: u
          lift: h * (1 - abs(1 - u / pi + sin(2 * u) / (2 * pi)))
    valve:
      mass: m
      position: [0, base]
      prescribed: {x: 0, angle: 0}
      shapes:
        tappet: {type: line, normal: [0, -1]}
  contacts:
    drive: {between: [valve, cam]}
  forces:
    spring: {type: force, body: valve, value: [0, -preload - k * (valve.y - base)]}

# The first half turn has the whole rise.
analysis: {type: rigid, duration: pi / speed, stop: drive.force <= 0}

outputs:
  least_force: {min: drive.force}
  jumps: least_force <= 0
