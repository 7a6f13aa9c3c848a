# What share of parts will seat? A finger pushes on a plate's chamfer, to move it against three locators in one step.
#
# Without friction, the finger and the locators lock the plate only if the finger's line of action meets that of the
# top locator between the two side locators. Here they meet at the centre, so the upper one must lie above that.
#
# With every tolerance set, a run has one row and prints its working:
#   tippe run assembly.yaml --samples 1 --set height=4mm
tippe: 1
title: One-step assembly of a plate under tolerances

parameters:
  L: 20 mm
  height: {distribution: normal, mean: 1 mm, sd: 0.8 mm} # of the upper side locator, above the plate's centre
  gap$i: {repeat: {i: 3}, distribution: normal, mean: 2 mm, sd: 0.1 mm} # to the top, upper and lower locators

sampling: {method: sobol, samples: 131072, seed: 1}

model:
  dimensions: 2
  gravity: [0, -9.81]
  bodies:
    plate:
      mass: 0.2 kg
      inertia: 1.6e-4
      shapes:
        outline:
          type: polygon
          vertices: [[-2 * L, -1.5 * L], [0.5 * L, -1.5 * L], [1.5 * L, -0.5 * L], [1.5 * L, L], [-2 * L, L]]
    fixture:
      fixed: true
      shapes:
        top: {type: point, at: [0, L + gap0]}
        upper: {type: point, at: [-2 * L - gap1, height]}
        lower: {type: point, at: [-2 * L - gap2, -L]}
        rest: {type: line, at: [0, -1.5 * L], normal: [0, 1]}
    pusher:
      fixed: true # the analysis finds how it must move
      shapes:
        tip: {type: point, at: [L + 1 mm, -L - 1 mm]}
  contacts:
    finger: {between: [plate, pusher]}
    top: {between: [plate, fixture.top]}
    upper: {between: [plate, fixture.upper]}
    lower: {between: [plate, fixture.lower]}
    rest: {between: [plate, fixture.rest]} # not in `close`: it may open, but carries no load

analysis: {type: assembly, step: 0.1 s, close: [finger, top, upper, lower], fingers: [finger]}

outputs:
  seats: {final: assembly.feasible} # 1 or 0, so the summary gives its probability
  locked: {final: assembly.form_closure}
  finger_rate: {final: finger.rate} # negative: it closes its gap
  finger_force: {final: finger.force} # the least that does it; NaN where the plate does not seat
  turn: {final: plate.angle}
