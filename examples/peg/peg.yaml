# A round peg hangs from a hand by a spring, above a chamfered hole. peg.c moves the hand. y is up.
tippe: 1
title: Guiding a peg into a hole
parameters:
  radius: 10 mm
  clearance: 0.2 mm # on the diameter
  wall: radius + clearance / 2
model:
  dimensions: 3
  bodies:
    # Only prescribed coordinates can be taken over. These are where the hand starts.
    hand: {prescribed: {x: 1.2 mm, y: 35 mm, z: 0.9 mm, rotation: {axis: [0, 1, 0], angle: 0}}}
    peg:
      density: 2700 kg/m^3
      position: [1.2 mm, 35 mm, 0.9 mm]
      shapes:
        shank: {type: cylinder, radius: radius, length: 60 mm, axis: [0, 1, 0]}
    block:
      fixed: true
      shapes:
        bore:
          type: revolved
          axis: [0, 1, 0]
          path: [[0, -40 mm], [40 mm, -40 mm], [40 mm, 0], [wall + 3 mm, 0], [wall, -3 mm], [wall, -30 mm], [0, -30 mm]]
  contacts:
    fit: {between: [peg, block], friction: 0.2}
  forces:
    grip:
      type: bushing
      between: [peg, hand]
      at: [1.2 mm, 5 mm, 0.9 mm]
      stiffness: [2 N/mm, 2 N/mm, 2 N/mm]
      damping: [15, 15, 15]
      rotational_stiffness: [5, 5, 5]
      rotational_damping: [0.02, 0.02, 0.02]
analysis: {type: timestep, step: 1 ms, duration: 60 min}
outputs:
  depth: {final: 30 mm - peg.y}
