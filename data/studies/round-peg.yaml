# A robot pushes a round peg into a chamfered hole, through a grip that is compliant about the peg's tip. The peg is off
# centre and tilted, each in a direction of its own. The chamfer brings its tip to the hole.
#
# From the depth 2 R c / tilt on, the peg touches the bore on both sides. By Whitney's jamming condition it then advances
# only under a force that rises to about mu k_turn tilt^2 / (4 R c). The peg jams if the robot has less to give.
tippe: 1
title: A round peg in a chamfered hole

parameters:
  R: 5 mm # the hole's radius
  c: {distribution: normal, mean: 0.009, sd: 0.001, min: 0.007} # clearance ratio, (R - r) / R
  tilt: {distribution: uniform, min: 0.8 deg, max: 1.5 deg}
  heading: {distribution: uniform, min: 0, max: 360 deg} # of the tilt
  offset: {distribution: uniform, min: 0, max: 0.8 mm}
  mu: {distribution: uniform, min: 0.1, max: 0.25}
  k_turn: 50 N*m/rad
  capacity: 30 N
  chamfer: 1 mm
  half: 20 mm # of the peg's length
  start: 0.2 mm # the tip's height
  stroke: 18 mm
  period: 2 s

sampling: {method: sobol, samples: 256, seed: 1}

model:
  dimensions: 3
  bodies:
    peg:
      mass: 2 kg # with the gripper, which is balanced about the tip
      inertia: [5e-3, 5e-3, 5e-3]
      position: [offset, 0, start]
      orientation: {axis: [cos(heading), sin(heading), 0], angle: tilt}
      shapes:
        shank: {type: cylinder, radius: R * (1 - c), length: 2 * half, axis: [0, 0, 1], at: [0, 0, half]}
    hand:
      prescribed: {x: 0, y: 0, z: -stroke * sin(90 deg * t / period)^2, rotation: {axis: [0, 0, 1], angle: 0}}
    housing:
      fixed: true
      shapes:
        bore:
          type: revolved
          axis: [0, 0, 1]
          path: [[R, -30 mm], [20 mm, -30 mm], [20 mm, 0], [R + chamfer, 0], [R, -chamfer]]
  forces:
    grip:
      type: bushing
      between: [peg, hand]
      at: [offset, 0, start] # the centre of compliance
      stiffness: [0.5 N/mm, 0.5 N/mm, 200 N/mm]
      damping: [40, 40, 1000]
      rotational_stiffness: [k_turn, k_turn, k_turn]
      rotational_damping: [0.2, 0.2, 0.2]
  contacts:
    walls: {between: [peg, housing], friction: mu}

analysis: {type: timestep, step: 2 ms, duration: period}

outputs:
  push: {max: -grip.fz, unit: N}
  jams: push > capacity # a condition, so the summary gives its probability

series: {every: 40 ms, record: {force: grip.fz, angle: peg.tilt}}
