# An angular-contact ball bearing under axial and radial load. Each race is its outline about the axis, so the contact
# angles and the load on each ball follow from the geometry. The grooves' radii scatter.
#
# Harris's equations give the same: with A the distance between the grooves' centres, a ball at the angle psi is pressed
# by sqrt((A sin(alpha) + axial_shift)^2 + (A cos(alpha) + radial_shift cos(psi))^2) - A.
tippe: 1
title: Deflection and ball loads of an angular-contact bearing

parameters:
  radial: {values: [0, 2 kN, 4 kN]}
  axial: 3 kN
  D: 12.7 mm # of a ball
  pitch: 32.5 mm # the radius of the balls' circle
  alpha: 25 deg # the free contact angle
  fi: {distribution: uniform, min: 0.52, max: 0.53} # each groove's radius, over D
  fo: {distribution: uniform, min: 0.525, max: 0.535}
  # The grooves' centres, and how far their edges are from those.
  ri: pitch + (fi - 0.5) * D * cos(alpha)
  zi: (fi - 0.5) * D * sin(alpha)
  ro: pitch - (fo - 0.5) * D * cos(alpha)
  zo: -(fo - 0.5) * D * sin(alpha)
  side: D * sin(65 deg)
  rise: D * cos(65 deg)
  psi$i: {repeat: {i: 12}, value: $i * 30 deg}

sampling: {method: sobol, samples: 64, seed: 1}

model:
  dimensions: 3
  materials:
    steel: {young: 207 GPa, poisson: 0.3}
  bodies:
    shaft:
      mass: 0.1
      prescribed: {rotation: {axis: [0, 0, 1], angle: 0}}
      shapes:
        race:
          type: revolved
          axis: [0, 0, 1]
          material: steel
          path:
            - [22.5 mm, 9 mm]
            - [22.5 mm, -9 mm]
            - [ri - fi * rise, -9 mm]
            - [ri - fi * rise, zi - fi * side]
            - {to: [ri - fi * rise, zi + fi * side], through: [ri - fi * D, zi]}
            - [ri - fi * rise, 9 mm]
    housing:
      fixed: true
      shapes:
        race:
          type: revolved
          axis: [0, 0, 1]
          material: steel
          path:
            - [42.5 mm, 9 mm]
            - [42.5 mm, -9 mm]
            - [ro + fo * rise, -9 mm]
            - [ro + fo * rise, zo - fo * side]
            - {to: [ro + fo * rise, zo + fo * side], through: [ro + fo * D, zo]}
            - [ro + fo * rise, 9 mm]
    ball$i:
      repeat: {i: 12}
      mass: 8.4 g
      position: [pitch * cos(psi$i), pitch * sin(psi$i), 0]
      prescribed: {rotation: {axis: [0, 0, 1], angle: 0}}
      shapes:
        skin: {type: sphere, radius: D / 2, material: steel}
  contacts:
    inner_race: {between: [ball*, shaft]}
    outer_race: {between: [ball*, housing]}
  forces:
    load: {type: force, body: shaft, value: [radial, 0, axial]}
    # Without a cage, the load would squeeze the balls round to the other side.
    cage$i:
      repeat: {i: 12}
      type: force
      body: ball$i
      value:
        - 100 N/um * (ball$i.y * cos(psi$i) - ball$i.x * sin(psi$i)) * sin(psi$i)
        - 100 N/um * (ball$i.x * sin(psi$i) - ball$i.y * cos(psi$i)) * cos(psi$i)
        - 0

analysis: {type: equilibrium}

outputs:
  axial_shift: {final: shaft.z}
  radial_shift: {final: shaft.x}
  ball_load: {final: inner_race.peak}
  pressure: {final: inner_race.pressure}
