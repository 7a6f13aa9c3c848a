# A crank's pin enters a slot of a Geneva wheel, turns it by a quarter, and leaves.
#
# Without clearance the wheel's speed peaks at 1 / (sqrt(2) - 1) = 2.414 times the crank's. With it, the pin crosses the
# slot as the wheel begins to slow.
tippe: 1
title: A Geneva drive with clearance

parameters:
  clearance: {distribution: uniform, min: 5 um, max: 50 um}
  speed: 10 rad/s
  R: 50 mm # of the crank and the wheel
  w: 3 mm + clearance # half a slot's width
  b: 15 mm # from the wheel's centre to a slot's bottom
  c: 22 mm

sampling: {method: sobol, samples: 16, seed: 1}

model:
  dimensions: 2
  bodies:
    crank:
      prescribed: {x: 0, y: 0, angle: speed * t - 60 deg}
      shapes:
        pin: {type: circle, radius: 3 mm, at: [R, 0]}
    wheel:
      inertia: 2e-4
      position: [sqrt(2) * R, 0]
      angle: 45 deg
      prescribed: {x: sqrt(2) * R, y: 0}
      shapes:
        cross:
          type: profile
          path: [
            {to: [R, -w], through: [c, -c]}, [b, -w], [b, w], [R, w],
            {to: [w, R], through: [c, c]}, [w, b], [-w, b], [-w, R],
            {to: [-R, w], through: [-c, c]}, [-b, w], [-b, -w], [-R, -w],
            {to: [-w, -R], through: [-c, -c]}, [-w, -b], [w, -b], [w, -R]]
  contacts:
    slot: {between: [crank, wheel], friction: 0.1}
  forces:
    bearing: {type: torque, body: wheel, value: -1e-3 * wheel.spin}

analysis: {type: rigid, duration: 105 deg / speed}

outputs:
  peak_ratio: {max: -wheel.spin / speed}
  turned: {final: 45 deg - wheel.angle, unit: rad}
