# A die is thrown on to a table. How often does it show a six, and how often if it is loaded?
#
# One throw is chaotic, and changes with the step. The statistics do not. Four normal numbers make a quaternion that
# favours no orientation, so by symmetry a fair die shows each face one time in six.
tippe: 1
title: A thrown die

parameters:
  bias: {values: [0, 2 mm]} # from the centre of mass to the cube's centre, towards the six
  q$i: {repeat: {i: 4}, distribution: normal, mean: 0, sd: 1}
  w$i: {repeat: {i: 3}, distribution: normal, mean: 0, sd: 20 rad/s}
  side: 16 mm
  m: 5 g

sampling: {samples: 600, seed: 1}

model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  bodies:
    die:
      mass: m
      inertia: m * side^2 / 6
      position: [0, 0, 60 mm]
      velocity: [0.4 m/s, 0, 0]
      orientation: [q0, q1, q2, q3] # it is normalised
      spin: [w0, w1, w2]
      shapes:
        cube: {type: box, size: [side, side, side], at: [0, 0, bias]}
    table:
      fixed: true
      shapes:
        top: {type: plane, normal: [0, 0, 1]}
  contacts:
    hit: {between: [die, table], restitution: 0.4, friction: 0.4}

analysis:
  type: timestep
  scheme: moreau
  step: 0.5 ms
  duration: 3 s
  stop: energy.kinetic < 1e-12 and hit.points >= 3 # at rest on a face

outputs:
  time_to_rest: {final: t, unit: s}
  height: {final: die.cube.z}
  # How far each of the die's axes points up: the last row of its rotation matrix.
  up_x: {final: 2 * (die.qx * die.qz - die.qw * die.qy)}
  up_y: {final: 2 * (die.qy * die.qz + die.qw * die.qx)}
  up_z: {final: cos(die.tilt)}
  face: floor(3.5 + 0.5 * up_x + 1.5 * up_y + 2.5 * up_z + 0.5) # opposite faces add up to 7
  six: face == 6
