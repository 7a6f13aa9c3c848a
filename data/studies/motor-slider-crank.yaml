# A DC motor brings a pump's slider-crank up to speed, and a PI controller holds it there against a measured load.
# The wrist pin has worn, and knocks each time that its load turns round. Archard's law says how fast the wear goes on.
tippe: 1
title: A worn slider-crank under a motor with speed control

parameters:
  clearance: {values: [10 um, 50 um, 200 um]}
  mu: {distribution: uniform, min: 0.05, max: 0.15}
  bore: 10 mm
  target: 600 rpm
  supply: 24          # V
  resistance: 1       # ohm
  inductance: 1e-3    # H
  k_motor: 0.1        # N*m/A, and V*s/rad
  archard: 1e-14      # m^3 lost for each N*m of load times sliding

sampling: {method: sobol, samples: 8, seed: 1}

tables:
  piston_load: # against the crank's angle: the pump delivers on the way out
    x: [0 deg, 170 deg, 190 deg, 260 deg, 350 deg, 360 deg]
    y: [5 N, 5 N, 0 N, -25 N, -25 N, 5 N]
    outside: repeat

model:
  dimensions: 2
  bodies:
    crank: {inertia: 2e-3, prescribed: {x: 0, y: 0}}
    rod:
      mass: 0.21
      inertia: 2.5e-4
      position: [0.11, 0]
      shapes:
        pin: {type: circle, radius: bore - clearance, at: [60 mm, 0]}
    slider:
      mass: 0.14
      position: [0.17, 0]
      prescribed: {y: 0, angle: 0}
      shapes:
        eye: {type: ring, radius: bore}
  joints:
    big_end: {type: revolute, between: [crank, rod], at: [50 mm, 0]}
  contacts:
    wrist: {between: [rod, slider], stiffness: 1e10, restitution: 0.5, friction: mu, slip_velocity: 0.01}
  signals:
    error: target - crank.spin
    demand: 2 * error + 40 * summed
    volts: {value: "clamp(demand, -supply, supply)", unit: V}
  states:
    summed: {rate: error + (volts - demand) / 2} # the second term keeps it from winding up at full voltage
    current: {rate: (volts - resistance * current - k_motor * crank.spin) / inductance, unit: A}
    worn: {rate: archard * wrist.force * wrist.slip, unit: m^3}
  forces:
    motor: {type: torque, body: crank, value: k_motor * current}
    pump: {type: force, body: slider, value: [piston_load(crank.angle), 0]}

analysis: {type: penalty, duration: 0.6 s, tolerance: 1e-6}

outputs:
  start_up: {first: crank.spin > 0.95 * target}
  peak_current: {max: current}
  # The fourth turn, between two passes through the outer dead centre.
  turn_starts: {value: t, when: crank.angle > 3 rev}
  turn_ends: {value: t, when: crank.angle > 4 rev}
  mean_speed: 1 rev / (turn_ends - turn_starts)
  knock: {max: wrist.force, from: 0.4 s}
  wear: {final: worn}

series: {every: 5 ms, record: [crank.spin, current]}
