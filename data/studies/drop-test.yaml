# An aluminium case with rounded corners falls a metre on to steel, at a random attitude. How hard is the first blow?
#
# A corner that strikes far from under the centre of mass sets the case spinning, and spares it. The stiffness and the
# pressure are Hertz's, for a ball of the corner's radius; an edge or a face that lands nearly flat is far stiffer. The
# pressure is far beyond yield, so each corner would dent.
tippe: 1
title: A drop test of a rounded case

parameters:
  q$i: {repeat: {i: 4}, distribution: normal, mean: 0, sd: 1} # together they favour no attitude
  corner: {distribution: uniform, min: 3 mm, max: 5 mm}
  speed: sqrt(2 * 9.81 m/s^2 * 1 m)

sampling: {samples: 2000, seed: 1}

model:
  dimensions: 3
  materials:
    alloy: {young: 70 GPa, poisson: 0.33}
    steel: {young: 207 GPa, poisson: 0.3}
  bodies:
    case:
      density: 1200 kg/m^3 # with what it holds
      position: [0, 0, 70 mm]
      velocity: [0, 0, -speed]
      orientation: [q0, q1, q2, q3] # it is normalised
      shapes:
        shell: {type: box, size: [60 mm, 110 mm, 20 mm], rounding: corner, material: alloy}
    floor:
      fixed: true
      shapes:
        top: {type: plane, normal: [0, 0, 1], material: steel}
  contacts:
    hit: {between: [case, floor], restitution: 0.6, friction: 0.3}

analysis:
  type: penalty
  duration: 20 ms
  stop: case.vz > -0.999 * speed and hit.gap > 1 um # the first blow is over

outputs:
  peak_force: {max: hit.force, unit: N}
  peak_acceleration: {max: case.az, unit: m/s^2}
  pressure: {max: hit.pressure, unit: Pa}
  spin: {final: sqrt(case.wx^2 + case.wy^2 + case.wz^2), unit: rad/s}
