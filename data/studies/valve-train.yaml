# A cam drives a flat follower against a spring. Above some speed the spring can no longer slow the follower, which jumps.
#
# While it follows the lift s, the force is preload + k s + m speed^2 s''. The cycloidal lift makes that vanish first
# at about 2800 rpm.
tippe: 1
title: The speed at which a valve jumps

parameters:
  speed: {from: 2000 rpm, to: 3000 rpm, count: 5}
  preload: {distribution: normal, mean: 100 N, sd: 5 N}
  k: 10 N/mm
  m: 0.4 kg
  h: 8 mm
  base: 20 mm

sampling: {method: sobol, samples: 16, seed: 1}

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

analysis: {type: rigid, duration: 2 * pi / speed}

outputs:
  least_force: {min: drive.force}
  jumps: least_force <= 0
