# A cylindrical roller bearing at rest carries a radial load. Its twelve rollers differ slightly in diameter.
#
# With equal rollers and no clearance, the one on the load line carries 1 / sum(cos(angle)^(19/9)) = 0.3406 of the load.
tippe: 1
title: Roller loads in a cylindrical roller bearing

parameters:
  scatter: 0.3 um
  D$i: {repeat: {i: 12}, distribution: normal, mean: 8 mm, sd: scatter}
  phi$i: {repeat: {i: 12}, value: $i * 30 deg - 90 deg}
  pitch: 20 mm
  length: 10 mm
  load: 5 kN

sampling: {method: sobol, samples: 32, seed: 1}

model:
  dimensions: 2
  materials:
    steel: {young: 207 GPa, poisson: 0.3}
  bodies:
    housing:
      fixed: true
      shapes:
        race: {type: ring, radius: pitch + 4 mm, material: steel}
    shaft:
      mass: 50 g
      prescribed: {angle: 0}
      shapes:
        race: {type: circle, radius: pitch - 4 mm, width: 15 mm, material: steel}
    roller$i:
      repeat: {i: 12}
      density: 7850
      position: [pitch * cos(phi$i), pitch * sin(phi$i)]
      shapes:
        skin: {type: circle, radius: D$i / 2, width: length, material: steel} # a width makes it a cylinder
  joints:
    cage$i:
      repeat: {i: 12}
      type: prismatic
      between: [roller$i, housing]
      at: [pitch * cos(phi$i), pitch * sin(phi$i)]
      axis: [cos(phi$i), sin(phi$i)]
  contacts:
    inner_race: {between: [roller*, shaft], damping: 5}
    outer_race: {between: [roller*, housing], damping: 5}
  forces:
    radial: {type: force, body: shaft, value: [0, "-load * min(t / 0.5 ms, 1)"]}

analysis: {type: penalty, duration: 2 ms, tolerance: 1e-6}

outputs:
  roller_load: {final: inner_race.peak}
  share: roller_load / load
  pressure: {final: inner_race.pressure}
  deflection: {final: -shaft.y, unit: m}
