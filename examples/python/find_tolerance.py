"""Find how closely a launcher must hold a ball's speed, so that 99.9% of the impacts stay under 3 kN."""

from scipy import optimize

import tippe

study = tippe.load("""
tippe: 1
parameters:
  tolerance: 0.1 m/s
  v0: {distribution: normal, mean: 1.2 m/s, sd: tolerance / 3}
  R: {distribution: normal, mean: 10 mm, sd: 0.05 mm}
  m: {value: 7850 kg/m^3 * 4/3 * pi * R^3, unit: kg}
sampling: {method: sobol, samples: 32768}
model:
  dimensions: 2
  materials: {steel: {young: 207 GPa, poisson: 0.3}}
  bodies:
    ball:
      mass: m
      inertia: 2/5 * m * R^2
      position: [0, R + 1 um]
      velocity: [0, -v0]
      shapes: {skin: {type: circle, radius: R, material: steel}}
    plate: {fixed: true, shapes: {top: {type: line, normal: [0, 1], material: steel}}}
  contacts:
    hit: {between: [ball, plate], restitution: 1}
analysis: {type: penalty, duration: 60 us}
outputs:
  peak: {max: hit.force}
  good: peak < 3 kN
""")


# Every run has the same draws, so the quantile is a smooth function of the tolerance. A failed row would make it NaN.
def excess(tolerance: float) -> float:
    rows = study.with_parameters(tolerance=tolerance).run()
    return float(rows.peak.quantile(0.999, skipna=False)) - 3000


tolerance = optimize.brentq(excess, 0.01, 0.5, xtol=1e-4)
print(f"tolerance {tolerance:.4f} m/s")

fresh = study.with_parameters(tolerance=tolerance).run(samples=2**17, seed=2)
good = tippe.summary(fresh)["groups"][0]["outputs"]["good"]
print("yield {:.5f}, from {:.5f} to {:.5f}".format(good["probability"], *good["probability_ci"]))
