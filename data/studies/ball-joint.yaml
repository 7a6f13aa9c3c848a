# An arm hangs from a ball in a socket that is slightly too large, and swings round in a cone. Friction in the joint
# takes its energy, and the work done there is what wears the socket. In a tight joint, friction can also set the
# ball whirling backwards round the socket, hundreds of times a second, which multiplies the load.
#
# Without friction, and as the clearance shrinks, it is the conical pendulum of an ideal `ball` joint.
tippe: 1
title: A ball joint with clearance

parameters:
  clearance: {distribution: loguniform, min: 20 um, max: 200 um}
  mu: {distribution: uniform, min: 0.05, max: 0.15}
  R: 10 mm
  L: 100 mm # from the ball's centre to the centre of mass
  mass: 0.5 kg
  inertia: 1e-3
  cone: 30 deg
  # The rate of steady precession.
  rate: sqrt(9.81 / (L * cos(cone)))

sampling: {method: sobol, samples: 64, seed: 1}

model:
  dimensions: 3
  gravity: [0, 0, -9.81]
  materials:
    steel: {young: 207 GPa, poisson: 0.3}
    acetal: {young: 3 GPa, poisson: 0.35}
  bodies:
    mount:
      fixed: true
      shapes:
        cup: {type: socket, radius: R + clearance, material: acetal}
    arm:
      mass: mass
      inertia: inertia
      position: [(L + clearance) * sin(cone), 0, -(L + clearance) * cos(cone)]
      orientation: {axis: [0, 1, 0], angle: -cone}
      velocity: [0, rate * (L + clearance) * sin(cone), 0]
      spin: [0, 0, rate]
      shapes:
        ball: {type: sphere, radius: R, at: [0, 0, L], material: steel}
  contacts:
    joint: {between: [arm, mount], damping: 50, friction: mu, slip_velocity: 5 mm/s}

analysis: {type: penalty, duration: 1 s, tolerance: 1e-7}

outputs:
  load: {mean: joint.force, from: 0.1 s}
  pressure: {max: joint.pressure}
  friction_work: {integral: joint.friction * joint.slip, unit: J}
  energy_before: {initial: energy.total}
  energy_after: {final: energy.total}
  tilt: {final: arm.tilt}
  x: {final: arm.x}
  y: {final: arm.y}
