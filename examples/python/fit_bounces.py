"""Fit a ball's restitution and friction to noisy measurements of its bounces."""

import numpy as np
from scipy import optimize, stats

import tippe

study = tippe.load("""
tippe: 1
parameters: {e: 0.5, mu: 0.5, along: 1 m/s, down: 1 m/s, R: 20 mm}
model:
  dimensions: 2
  bodies:
    ball:
      mass: 50 g
      inertia: 2/5 * 50 g * R^2
      position: [0, R + 1 mm]
      velocity: [along, -down]
      shapes: {skin: {type: circle, radius: R}}
    floor: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}}
  contacts:
    hit: {between: [ball, floor], restitution: e, friction: mu}
analysis: {type: rigid, duration: 5 ms}
outputs: {vx: {final: ball.vx}, vy: {final: ball.vy}}
""")

# In place of a camera: the textbook's bounce with e = 0.8 and mu = 0.2, which slides or ends by rolling, and noise.
random = np.random.default_rng(1)
along, down = random.uniform(0.5, 4, 40), random.uniform(1, 3, 40)
measured = np.r_[along - np.minimum(0.2 * 1.8 * down, 2 / 7 * along), 0.8 * down] + random.normal(0, 0.02, 80)


def residuals(guess: np.ndarray) -> np.ndarray:
    rows = study.evaluate(e=guess[0], mu=guess[1], along=along, down=down)
    return np.concatenate([rows.vx, rows.vy]) - measured


fit = optimize.least_squares(residuals, [0.5, 0.1], bounds=(0, 1), diff_step=1e-4)
freedom = len(measured) - len(fit.x)
covariance = np.linalg.inv(fit.jac.T @ fit.jac) * 2 * fit.cost / freedom
half_widths = stats.t.ppf(0.975, freedom) * np.sqrt(np.diag(covariance))
for name, value, half_width in zip(["restitution", "friction"], fit.x, half_widths, strict=True):
    print(f"{name} {value:.4f} +/- {half_width:.4f}")
