# Painleve's paradox: a rod slides tip first over a rough floor, like a piece of chalk pushed the wrong way.
#
# While the tip slides, the floor's force is m g / B, with B = 1 + 3 cos(a)^2 - 3 mu sin(a) cos(a). Above mu = 4/3,
# B can be negative, and no finite force keeps the tip out of the floor. What happens then is an impact
# without a collision, which stops the tip at once.
tippe: 1
title: Painleve's rod

parameters:
  mu: {values: [0.5, 1, 1.5, 2]}
  a: {from: 30 deg, to: 80 deg, count: 11} # between the rod and the floor
  l: 0.5 m # half its length
  v: 2 m/s
  B: 1 + 3 * cos(a)^2 - 3 * mu * sin(a) * cos(a)

model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    rod:
      mass: 1 kg
      inertia: l^2 / 3
      position: [l * cos(a), l * sin(a)]
      angle: a
      velocity: [-v, 0]
      shapes:
        tip: {type: point, at: [-l, 0]}
        far_end: {type: point, at: [l, 0]}
    floor:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1]}
  contacts:
    tip: {between: [rod.tip, floor], friction: mu}
    far_end: {between: [rod.far_end, floor], friction: mu}

analysis: {type: rigid, duration: 0.3 s}

outputs:
  first_force: {initial: tip.force}
  first_impulse: {final: tip.impulse, to: 1 ns} # 0 but in the paradox
  first_spin: {final: rod.spin, to: 1 ns}
  sticks: {first: tip.slip <= 0 and tip.force > 0}
  sink: {max: tip.depth}
  start_energy: {initial: energy.total}
  most_energy: {max: energy.total}
