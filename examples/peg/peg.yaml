# A peg hangs from a hand by a spring, above a chamfered hole. peg.c moves the hand.
tippe: 1
title: Guiding a peg into a hole
parameters:
  width: 20 mm
  clearance: 0.2 mm
  wall: width / 2 + clearance / 2
model:
  dimensions: 2
  bodies:
    # Only prescribed coordinates can be taken over. These are where the hand starts.
    hand: {prescribed: {x: 1.5 mm, y: 35 mm, angle: 0}}
    peg:
      mass: 50 g
      inertia: 50 g * (width^2 + (60 mm)^2) / 12
      position: [1.5 mm, 35 mm]
      shapes:
        shank: {type: box, size: [width, 60 mm]}
    block:
      fixed: true
      shapes:
        left:
          type: polygon
          vertices: [[-40 mm, -40 mm], [-wall, -40 mm], [-wall, -3 mm], [-wall - 3 mm, 0], [-40 mm, 0]]
        right:
          type: polygon
          vertices: [[40 mm, -40 mm], [wall, -40 mm], [wall, -3 mm], [wall + 3 mm, 0], [40 mm, 0]]
        floor: {type: line, at: [0, -30 mm], normal: [0, 1]}
  contacts:
    fit: {between: [peg, block], friction: 0.2}
  forces:
    grip:
      type: bushing
      between: [peg, hand]
      at: [1.5 mm, 5 mm]
      stiffness: [2 N/mm, 2 N/mm]
      damping: [15, 15]
      rotational_stiffness: 5
      rotational_damping: 0.02
analysis: {type: timestep, step: 1 ms, duration: 60 min}
outputs:
  depth: {final: 30 mm - peg.y}
