# A tippe top as a turner makes it: a ball that is hollowed round a stem. Its mass and inertia come from the outline, and
# the hollow puts the centre of mass below the ball's centre.
#
# Jellett's integral, the angular momentum along the line from the centre of mass to the point of contact, stays
# constant while the top runs on its ball.
tippe: 1
title: A tippe top of one revolved outline

parameters:
  spin: {distribution: uniform, min: 100 rad/s, max: 250 rad/s}
  mu: {distribution: normal, mean: 0.3, sd: 0.05, min: 0.1}
  R: 15 mm
  rim: 55 deg # from the stem to where the ball is cut off
  hollow: 6 mm # how far the hollow goes below the ball's centre
  stem: 3 mm
  height: 21 mm # of the stem's end
  lean: 0.1 rad

sampling: {method: sobol, samples: 64, seed: 1}

model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    top:
      density: 700 # beech
      position: [0, 0, R] # of the ball's centre
      orientation: {axis: [1, 0, 0], angle: lean}
      spin: [0, 0, spin]
      shapes:
        wood:
          type: revolved
          axis: [0, 0, 1]
          path:
            - [0, -R]
            - {to: [R * sin(rim), R * cos(rim)], through: [R, 0]}
            - [R * sin(rim), -hollow]
            - [stem, -hollow]
            - [stem, height - stem]
            - {to: [0, height], through: [stem * sin(45 deg), height - stem + stem * cos(45 deg)]}
    table:
      fixed: true
      shapes:
        face: {type: plane, normal: [0, 0, 1]}
  contacts:
    foot: {between: [top, table], friction: mu, restitution: 0.1}

analysis: {type: rigid, duration: 3 s}

outputs:
  level: {first: top.tilt > 90 deg}
  greatest_tilt: {max: top.tilt}
  inverted: greatest_tilt > 150 deg # a condition, so the summary gives its probability

series:
  every: 50 ms
  record:
    tilt: top.tilt
    jellett: R * top.lz - (top.lx * (top.wood.x - top.x) + top.ly * (top.wood.y - top.y) + top.lz * (top.wood.z - top.z))
