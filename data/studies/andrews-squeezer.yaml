# Andrews' squeezing mechanism: a motor drives seven links against a spring.
#
# The Test Set for IVP Solvers (Bari) gives the crank's angle after 30 ms as 15.81077119629904 rad, and its speed as
# 1139.920302151208 rad/s. The lengths, masses and first angles are that problem's.
tippe: 1
title: Andrews' squeezing mechanism

parameters:
  beta: -0.0617138900142764496
  gamma: 0.4552798191630703803
  delta: 0.4873649795438425502
  epsilon: 1.2305474445498211925
  # The fixed pivots A and B, and the moving pins.
  xa: -69.34 mm
  ya: -2.27 mm
  xb: -36.35 mm
  yb: 32.73 mm
  xe: -21 mm * cos(beta)
  ye: -21 mm * sin(beta)
  xg: xa + 40 mm * cos(delta)
  yg: ya + 40 mm * sin(delta)
  xh: xa + 40 mm * sin(epsilon)
  yh: ya - 40 mm * cos(epsilon)
  share: 5.79 / 20 # of the way from G or H to E lies a short link's centre

model:
  dimensions: 2
  bodies:
    frame: {fixed: true}
    crank: {mass: 43.25 g, inertia: 2.194e-6, angle: beta, position: [0.92 mm * cos(beta), 0.92 mm * sin(beta)]}
    coupler: {mass: 3.65 g, inertia: 4.41e-7, position: [-4.5 mm * cos(beta), -4.5 mm * sin(beta)]}
    rocker:
      mass: 23.73 g
      inertia: 5.255e-6
      angle: gamma
      position:
        - xb + 10.43 mm * cos(gamma) + 18.74 mm * sin(gamma)
        - yb + 10.43 mm * sin(gamma) - 18.74 mm * cos(gamma)
    upper_link: {mass: 7.06 g, inertia: 5.667e-7, position: [xg + share * (xe - xg), yg + share * (ye - yg)]}
    lower_link: {mass: 7.06 g, inertia: 5.667e-7, position: [xh + share * (xe - xh), yh + share * (ye - yh)]}
    upper_jaw:
      mass: 70.5 g
      inertia: 1.169e-5
      angle: delta
      position:
        - xa + 23.08 mm * cos(delta) - 9.16 mm * sin(delta)
        - ya + 23.08 mm * sin(delta) + 9.16 mm * cos(delta)
    lower_jaw:
      mass: 54.98 g
      inertia: 1.912e-5
      angle: epsilon
      position:
        - xa - 12.28 mm * cos(epsilon) + 4.49 mm * sin(epsilon)
        - ya - 12.28 mm * sin(epsilon) - 4.49 mm * cos(epsilon)
  joints:
    o: {type: revolute, between: [crank, frame], at: [0, 0]}
    f: {type: revolute, between: [coupler, crank], at: [7 mm * cos(beta), 7 mm * sin(beta)]}
    b: {type: revolute, between: [rocker, frame], at: [xb, yb]}
    upper_a: {type: revolute, between: [upper_jaw, frame], at: [xa, ya]}
    lower_a: {type: revolute, between: [lower_jaw, frame], at: [xa, ya]}
    g: {type: revolute, between: [upper_link, upper_jaw], at: [xg, yg]}
    h: {type: revolute, between: [lower_link, lower_jaw], at: [xh, yh]}
    rocker_e: {type: revolute, between: [rocker, coupler], at: [xe, ye]}
    upper_e: {type: revolute, between: [upper_link, coupler], at: [xe, ye]}
    lower_e: {type: revolute, between: [lower_link, coupler], at: [xe, ye]}
  forces:
    motor: {type: torque, body: crank, value: 0.033}
    spring:
      type: spring
      between: [rocker, frame]
      at: [[9.57 mm, 0.74 mm], [14 mm, 72 mm]]
      stiffness: 4530
      length: 77.85 mm

analysis: {type: rigid, duration: 30 ms, tolerance: 1e-10}

outputs:
  crank_angle: {final: crank.angle}
  crank_speed: {final: o.speed}
  rocker_angle: {final: rocker.angle}
  upper_angle: {final: upper_jaw.angle}
  lower_angle: {final: lower_jaw.angle}

series: {every: 0.2 ms, record: [o.speed, o.force]}
