tippe: 1
title: "Benchmark: one turn of a slider-crank with clearance at its wrist pin"
parameters:
  tolerance: 1e-7
  clearance: {distribution: uniform, min: 0.4 mm, max: 0.5 mm}
  alpha: {distribution: uniform, min: 0.05, max: 0.15}
  mu: {distribution: uniform, min: 0.02, max: 0.08}
model:
  dimensions: 2
  bodies:
    crank: {prescribed: {x: 0, y: 0, angle: 5000 rpm * t}}
    rod:
      mass: 0.21
      inertia: 2.5e-4
      position: [0.11, 0]
      velocity: [0, 5000 rpm * 25 mm]
      spin: -5000 rpm * 50 / 120
      shapes: {pin: {type: circle, radius: 10 mm - clearance, at: [60 mm, 0]}}
    slider:
      mass: 0.14
      position: [0.17, 0]
      prescribed: {y: 0, angle: 0}
      shapes: {eye: {type: ring, radius: 10 mm}}
  joints:
    big_end: {type: revolute, between: [crank, rod], at: [50 mm, 0]}
  contacts:
    wrist: {between: [rod, slider], stiffness: 6e10, damping: alpha, friction: mu, slip_velocity: 10 mm/s}
analysis: {type: penalty, duration: 12 ms, tolerance: tolerance}
outputs:
  peak_acceleration: {max: abs(slider.ax)}
  speed: {final: slider.vx}
