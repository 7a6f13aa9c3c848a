# An ellipse of random size bounces on a gear's teeth, in a slot.
tippe: 1
parameters:
  a: {from: 20 mm, to: 25 mm, count: 4}
model:
  dimensions: 2
  gravity: [0, -100]
  bodies:
    frame:
      fixed: true
      shapes:
        teeth: {type: gear, module: 4 mm, teeth: 20, at: [0, -40 mm]}
        slot:
          type: profile
          hole: true
          path: [[-30 mm, -20 mm], [30 mm, -20 mm], {to: [30 mm, 60 mm], fillet: 10 mm}, {to: [-30 mm, 60 mm], through: [0, 70 mm]}]
    egg:
      density: 1000
      position: [2 mm, 25 mm]
      angle: 0.3
      shapes: {rim: {type: curve, of: u, x: a * cos(u), y: 15 mm * sin(u), width: 10 mm}}
  contacts:
    hit: {between: [egg, frame], restitution: 0.5, friction: 0.2}
analysis: {type: rigid, duration: 40 ms}
outputs:
  x: {final: egg.x}
  spin: {final: egg.spin}
