# A pinion whose teeth are out of place turns a braked wheel once.
#
# Each tooth moves the wheel by its own pitch error, so the transmission error along the pitch circle spans twice the
# errors' amplitude.
tippe: 1
title: Transmission error from pitch errors

parameters:
  error: {distribution: uniform, min: 2 um, max: 10 um}
  play: 100 um
  speed: 10 rad/s

sampling: {method: sobol, samples: 8, seed: 1}

model:
  dimensions: 2
  bodies:
    pinion:
      prescribed: {x: 0, y: 0, angle: speed * t}
      shapes:
        teeth: {type: gear, module: 2 mm, teeth: 20, of: i, pitch_errors: error * sin(2 * pi * i / 20)}
    wheel:
      inertia: 1e-4
      position: [60 mm, 0]
      angle: pi / 40
      prescribed: {x: 60 mm, y: 0}
      shapes:
        teeth: {type: gear, module: 2 mm, teeth: 40, backlash: play}
  contacts:
    mesh: {between: [pinion, wheel]}
  forces:
    brake: {type: torque, body: wheel, value: 2 N*m}

analysis: {type: rigid, duration: 2 * pi / speed}

outputs:
  ahead: {max: &lead (pi / 40 - wheel.angle - pinion.angle / 2) * 40 mm, from: 5 ms}
  behind: {min: *lead, from: 5 ms}
  span: ahead - behind
