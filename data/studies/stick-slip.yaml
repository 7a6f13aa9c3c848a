# A motor winds up a shaft until the brake on its rotor lets go; the rotor leaps ahead, sticks again, and so on.
#
# The shaft's torque peaks a little above the breakaway torque, and the first slip comes soon after
# breakaway / (stiffness x speed). The stuck rotor is a stiff problem, which the default integrator notices by itself.
tippe: 1
title: Stick-slip of a braked rotor under uncertain friction

parameters:
  coulomb: {distribution: normal, mean: 20 N*m, sd: 1 N*m, min: 15 N*m}
  excess: {distribution: uniform, min: 1.15, max: 1.4}
  breakaway: {value: excess * coulomb, unit: N*m}

sampling: {method: sobol, samples: 1024, seed: 1}

model:
  dimensions: 2
  bodies:
    frame: {fixed: true}
    motor: {prescribed: {x: 0, y: 0, angle: 0.5 rad/s * t}}
    rotor: {inertia: 0.1, prescribed: {x: 0, y: 0}} # only its angle is free, so it needs no mass
  forces:
    shaft: {type: torsion-spring, between: [motor, rotor], stiffness: 100}
    brake:
      type: rotational-friction
      between: [rotor, frame]
      breakaway_torque: breakaway
      breakaway_velocity: 0.1 rad/s
      coulomb_torque: coulomb
      viscous: 0.001

analysis: {type: penalty, duration: 2 s}

outputs:
  first_slip: {first: rotor.spin > 1}
  slips: {count: rotor.spin > 1}
  peak_torque: {max: shaft.torque}
  peak_speed: {max: rotor.spin}
  work: {integral: motor.drive_torque * motor.spin, unit: J}
  heat: {integral: brake.torque * brake.speed, unit: J}
  stored: {final: energy.total} # work - heat

series: {every: 10 ms, record: [rotor.spin, shaft.torque]}
