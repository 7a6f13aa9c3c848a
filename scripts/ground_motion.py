"""Print data/studies/ground-motion.csv: white noise through Kanai and Tajimi's soil filter, under an envelope."""

import numpy as np
from scipy import signal

STEP, DURATION = 0.02, 10  # s
SOIL, DAMPING = 5 * np.pi, 0.6  # firm ground: rad/s, and a share of the critical
DRIFT = 1.5  # rad/s: a high pass keeps the ground from wandering off


def main() -> None:
    time = np.arange(round(DURATION / STEP) + 1) * STEP
    envelope = np.minimum(time / 1.5, 1) ** 2 * np.exp(-0.6 * np.maximum(time - 5, 0))
    above = np.polymul([2 * DAMPING * SOIL, SOIL**2], [1, 0, 0])
    below = np.polymul([1, 2 * DAMPING * SOIL, SOIL**2], [1, 2 * DAMPING * DRIFT, DRIFT**2])
    shaking = signal.lsim((above, below), envelope * np.random.default_rng(1).normal(size=len(time)), time)[1]
    print("time [s],acceleration")
    for t, a in zip(time, shaking / abs(shaking).max(), strict=True):
        print(f"{t:.2f},{a:.4f}")


if __name__ == "__main__":
    main()
