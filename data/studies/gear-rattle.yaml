# An engine's speed ripples, and its pinion drives an idle wheel that only a drag holds back.
#
# The teeth part once the ripple slows the wheel faster than the drag can: J ripple order^2 / 2 > drag, or from a ripple
# of 0.5 mrad on. Then they rattle across the backlash.
tippe: 1
title: Gear rattle

parameters:
  ripple: {values: [0.4 mrad, 0.6 mrad, 1.5 mrad]}
  play: {distribution: uniform, min: 40 um, max: 80 um}
  speed: 20 rad/s
  order: 200 rad/s # of the ripple
  J: 1e-3 kg*m^2
  drag: 0.01 N*m

sampling: {method: sobol, samples: 8, seed: 1}

model:
  dimensions: 2
  bodies:
    pinion:
      prescribed: {x: 0, y: 0, angle: speed * t + ripple * (1 - cos(order * t))}
      shapes:
        teeth: {type: gear, module: 2 mm, teeth: 20}
    wheel:
      inertia: J
      position: [60 mm, 0]
      angle: pi / 40 + play / 80 mm # against the driving flanks
      spin: -speed / 2
      prescribed: {x: 60 mm, y: 0}
      shapes:
        teeth: {type: gear, module: 2 mm, teeth: 40, backlash: play}
  contacts:
    mesh: {between: [pinion, wheel], restitution: 0.5}
  forces:
    oil: {type: torque, body: wheel, value: drag}

analysis: {type: rigid, duration: 0.1 s}

outputs:
  least_force: {min: mesh.force}
  impacts: {final: mesh.impacts}
