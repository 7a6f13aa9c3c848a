# A ratchet wheel is flung against a load. Its pawl clicks over the teeth, and holds it when it falls back.
#
# It comes to rest on the last tooth that the pawl has passed: at a whole number of pitches.
tippe: 1
title: A ratchet

parameters:
  fling: {distribution: uniform, min: 10 rad/s, max: 25 rad/s}
  R: 25 mm # at the teeth's tips
  r: 20 mm # and roots
  s: sin(60 deg)

sampling: {method: sobol, samples: 32, seed: 1}

model:
  dimensions: 2
  bodies:
    wheel:
      inertia: 1e-3
      angle: 5 deg
      spin: fling
      prescribed: {x: 0, y: 0}
      shapes:
        teeth:
          type: profile
          path: [
            [0, r], [0, R], [-s * r, r / 2], [-s * R, R / 2], [-s * r, -r / 2], [-s * R, -R / 2],
            [0, -r], [0, -R], [s * r, -r / 2], [s * R, -R / 2], [s * r, r / 2], [s * R, R / 2]]
    pawl:
      mass: 2 g
      position: [1 mm, 22 mm]
      prescribed: {x: 1 mm, angle: 0}
      shapes:
        nose: {type: circle, radius: 1 mm}
  contacts:
    catch: {between: [pawl, wheel]}
  forces:
    load: {type: torque, body: wheel, value: -0.05 N*m}
    spring: {type: force, body: pawl, value: [0, -1 N]}

analysis: {type: rigid, duration: 0.9 s}

outputs:
  furthest: {max: wheel.angle, unit: rad}
  held_at: {final: wheel.angle, unit: rad}
  lost: furthest - held_at
