# Four boxes are stacked carelessly. Does the stack stand?
#
# It does if, at each level, the centre of mass of the boxes above lies over the face that they rest on. Otherwise
# it starts to topple, and the run stops as soon as that is plain.
tippe: 1
title: A careless stack of boxes

parameters:
  side: 100 mm
  tall: 60 mm
  m: 0.5 kg
  dx$i: {repeat: {i: 3}, distribution: normal, mean: 0, sd: 20 mm, min: -70 mm, max: 70 mm} # from the box below
  dy$i: {repeat: {i: 3}, distribution: normal, mean: 0, sd: 20 mm, min: -70 mm, max: 70 mm}
  x0: 0
  y0: 0
  x$(i + 1): {repeat: {i: 3}, value: x$i + dx$i, unit: m}
  y$(i + 1): {repeat: {i: 3}, value: y$i + dy$i, unit: m}

sampling: {method: sobol, samples: 256, seed: 1}

model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    box$i:
      repeat: {i: 4}
      mass: m
      inertia: [m * (side^2 + tall^2) / 12, m * (side^2 + tall^2) / 12, m * side^2 / 6]
      position: [x$i, y$i, ($i + 0.5) * tall]
      shapes:
        solid: {type: box, size: [side, side, tall]}
    floor:
      fixed: true
      shapes:
        top: {type: plane, normal: [0, 0, 1]}
  contacts:
    base: {between: [box0, floor], friction: 0.6}
    level$i: {repeat: {i: 3}, between: [box$(i + 1), box$i], friction: 0.6}

analysis: {type: rigid, duration: 0.5 s, stop: box3.tilt > 1 deg}

outputs:
  stands: {final: box3.tilt < 0.001 deg} # a condition, so the summary gives its probability
  floor_load: {final: base.force}
  sink: {final: 3.5 * tall - box3.z, unit: m}
