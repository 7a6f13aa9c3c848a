# A block in a 3-2-1 fixture: three locators under it, two behind it, one beside it, and a clamp on the far corner.
#
# Six locators fix six degrees of freedom, so their height errors decide where a hole drilled in the block ends up.
# The clamp is the seventh contact that form closure needs. Without friction it holds the block only while every
# locator pushes back, and so only for some of its directions.
tippe: 1
title: A block seated in a 3-2-1 fixture

parameters:
  error$i: {repeat: {i: 6}, distribution: normal, mean: 0, sd: 10 um} # how far each locator stands proud
  lean_x: {distribution: normal, mean: 1.25, sd: 0.15} # the clamp pushes along -[lean_x, lean_y, 0.5]
  lean_y: {distribution: normal, mean: 1, sd: 0.15}
  play: 0.1 mm # the block starts this far from its nominal place, along each axis

sampling: {method: sobol, samples: 131072, seed: 1}

model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    block:
      mass: 2.5 kg
      inertia: [1.667e-3, 2.417e-3, 3.417e-3]
      position: [play, play, play]
      shapes:
        solid: {type: box, size: [100 mm, 80 mm, 40 mm]}
        corner: {type: point, at: [50 mm, 40 mm, 20 mm]}
        hole: {type: point, at: [30 mm, 20 mm, 20 mm]}
    nest:
      fixed: true
      shapes:
        pin0: {type: point, at: [40 mm, 0, -20 mm + error0]}
        pin1: {type: point, at: [-40 mm, 30 mm, -20 mm + error1]}
        pin2: {type: point, at: [-40 mm, -30 mm, -20 mm + error2]}
        pin3: {type: point, at: [40 mm, -40 mm + error3, 0]}
        pin4: {type: point, at: [-40 mm, -40 mm + error4, 0]}
        pin5: {type: point, at: [-50 mm + error5, 0, 0]}
        pad: {type: plane, at: [51 mm, 41 mm, 21 mm], normal: [-lean_x, -lean_y, -0.5]}
  contacts:
    locator$i: {repeat: {i: 6}, between: [block.solid, nest.pin$i]}
    clamp: {between: [block.corner, nest.pad]}

analysis:
  type: assembly
  step: 1 s
  close: [locator0, locator1, locator2, locator3, locator4, locator5, clamp]
  fingers: [clamp]

outputs:
  seats: {final: assembly.feasible}
  locked: {final: assembly.form_closure} # it stays seated under any load, if the clamp is strong enough
  hole_dx: {final: block.hole.x - 30 mm, unit: m}
  hole_dy: {final: block.hole.y - 20 mm, unit: m}
  hole_error: hypot(hole_dx, hole_dy)
  in_tolerance: hole_error < 25 um
