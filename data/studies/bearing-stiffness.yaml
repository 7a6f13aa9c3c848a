# Twelve oversize balls preload a bearing, and a radial load moves its shaft. Their diameters scatter, so the shaft is
# off centre even without load.
#
# With equal balls, each under the force F, a small load meets the stiffness 0.75 x 12 F / interference.
tippe: 1
title: Radial stiffness of a preloaded ball bearing

parameters:
  load: {values: [100 N, 300 N, 1 kN, 3 kN]}
  interference: 8 um
  scatter: 0.2 um
  D$i: {repeat: {i: 12}, value: 8 mm + interference + scatter * z$i}
  z$i: {repeat: {i: 12}, distribution: normal, mean: 0, sd: 1}
  phi$i: {repeat: {i: 12}, value: $i * 30 deg - 90 deg}

sampling: {method: sobol, samples: 256, seed: 1}

model:
  dimensions: 2
  materials:
    steel: {young: 207 GPa, poisson: 0.3}
  bodies:
    housing:
      fixed: true
      shapes:
        race: {type: ring, radius: 24 mm, lateral_radius: -4.16 mm, material: steel}
    shaft:
      mass: 50 g
      prescribed: {angle: 0}
      shapes:
        race: {type: circle, radius: 16 mm, lateral_radius: -4.16 mm, material: steel}
    ball$i:
      repeat: {i: 12}
      mass: 2.1 g
      inertia: 1.3e-8
      position: [20 mm * cos(phi$i), 20 mm * sin(phi$i)]
      shapes:
        skin: {type: circle, radius: D$i / 2, material: steel}
  contacts:
    inner_race: {between: [ball*, shaft]}
    outer_race: {between: [ball*, housing]}
  joints:
    # Without a cage, the load would squeeze the balls round to the other side.
    cage$i:
      repeat: {i: 12}
      type: prismatic
      between: [ball$i, housing]
      at: [20 mm * cos(phi$i), 20 mm * sin(phi$i)]
      axis: [cos(phi$i), sin(phi$i)]
  forces:
    radial: {type: force, body: shaft, value: [0, -load]}

analysis: {type: equilibrium}

outputs:
  deflection: {final: -shaft.y}
  stiffness: {value: load / deflection, unit: N/m}
  ball_load: {final: inner_race.peak}
  loaded_balls: {final: inner_race.points}
  pressure: {final: inner_race.pressure}
