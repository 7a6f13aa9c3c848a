# A rattleback is spun one way, begins to rock, stops, and spins back.
#
# Its base is an ellipsoid whose axes are skewed from those of its inertia. It rolls without slipping, so it loses no
# energy: the spin feeds a rocking, and the rocking a spin the other way. Spun the other way, it lasts much longer.
tippe: 1
title: A rattleback reverses its spin

parameters:
  skew: {values: [6 deg, 9 deg, 12 deg, 15 deg]}
  nudge: 0.05 rad/s

model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    stone:
      mass: 0.1 kg
      inertia: [1.2e-5, 1.3e-4, 1.4e-4]
      position: [0, 0, 9 mm]
      spin: [nudge, nudge, 2 rad/s]
      velocity: [nudge * 9 mm, -nudge * 9 mm, 0] # so that it starts by rolling
      shapes:
        base:
          type: ellipsoid
          radii: [80 mm, 20 mm, 15 mm]
          at: [0, 0, 6 mm]
          orientation: {axis: [0, 0, 1], angle: skew}
    table:
      fixed: true
      shapes:
        top: {type: plane, normal: [0, 0, 1]}
  contacts:
    foot: {between: [stone, table], friction: 1}

analysis: {type: rigid, duration: 3 s}

outputs:
  reverses: {first: stone.wz < 0, unit: s}
  spin_back: {min: stone.wz, unit: rad/s}
  most_tilt: {max: stone.tilt, unit: rad}
  energy_at_start: {initial: energy.total}
  energy_at_end: {final: energy.total}
