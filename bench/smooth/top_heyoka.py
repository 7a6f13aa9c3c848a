"""top.yaml in heyoka's batch mode.

It reads each row's spin and friction, and writes its last vertical spin. It prints the median CPU seconds of the
integration alone, and the order. The top stays on the table, so it has no events.
"""

import argparse
import statistics
import time
from typing import Any

import heyoka as hy
import numpy as np

MASS, ACROSS, ALONG, GRAVITY, RADIUS, OFFSET, LEAN = 6e-3, 8e-7, 7e-7, 9.81, 15e-3, 3e-3, 0.1
STIFFNESS, DAMPING, SLIP_VELOCITY, DURATION = 1.6e7, 7.5, 0.01, 0.5


def cross(a: list[Any], b: list[Any]) -> list[Any]:
    return [a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3] for i in range(3)]


def dot(a: list[Any], b: list[Any]) -> Any:
    return hy.sum([x * y for x, y in zip(a, b, strict=True)])


def equations() -> list[tuple[Any, Any]]:
    z, *rest = hy.make_vars("z", "ex", "ey", "ez", "vx", "vy", "vz", "wx", "wy", "wz")
    e, v, w = rest[:3], rest[3:6], rest[6:]
    depth = RADIUS - z - OFFSET * e[2]
    arm = [OFFSET * e[0], OFFSET * e[1], -z - 0.5 * depth]
    at_point = [a + b for a, b in zip(v, cross(w, arm), strict=True)]
    normal = STIFFNESS * depth**1.5 * (1 - DAMPING * at_point[2])
    slip = hy.sqrt(at_point[0] ** 2 + at_point[1] ** 2)
    drag = -hy.par[0] * normal * hy.tanh(slip * (1 / SLIP_VELOCITY)) / slip
    force = [drag * at_point[0], drag * at_point[1], normal]
    torque, swing = cross(arm, force), cross(w, e)
    gyroscopic, axial = (ACROSS - ALONG) / ACROSS * dot(e, w), (1 / ALONG - 1 / ACROSS) * dot(e, torque)
    acceleration = [force[0] * (1 / MASS), force[1] * (1 / MASS), force[2] * (1 / MASS) - GRAVITY]
    alpha = [torque[i] * (1 / ACROSS) + axial * e[i] + gyroscopic * swing[i] for i in range(3)]
    return list(zip([z, *rest], [v[2], *swing, *acceleration, *alpha], strict=True))


def run_rows(integrator: Any, inputs: np.ndarray) -> np.ndarray:
    height = RADIUS - OFFSET * np.cos(LEAN) - (MASS * GRAVITY / STIFFNESS) ** (2 / 3)
    start = np.array([height, 0, -np.sin(LEAN), np.cos(LEAN), 0, 0, 0, 0, 0, 0])[:, None]
    last = []
    for batch in inputs.reshape(-1, integrator.batch_size, 2):
        integrator.set_time(0.0)
        integrator.state[:] = start
        integrator.state[9], integrator.pars[0] = batch.T
        integrator.propagate_until(DURATION)
        last.append(integrator.state[9].copy())
    return np.concatenate(last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs")
    parser.add_argument("outputs")
    parser.add_argument("tolerance", type=float)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--exact", action="store_true", help="no fast math, and compensated sums")
    options = parser.parse_args()
    inputs, width = np.fromfile(options.inputs), 2 * hy.recommended_simd_size()
    hy.set_nthreads(1)
    care = {"high_accuracy": True, "compact_mode": True} if options.exact else {"fast_math": True}
    integrator = hy.taylor_adaptive_batch(equations(), np.zeros((10, width)), tol=options.tolerance, **care)
    times = []
    for _ in range(options.repeats):
        began = time.process_time()
        last = run_rows(integrator, inputs)
        times.append(time.process_time() - began)
    last.tofile(options.outputs)
    print(statistics.median(times), integrator.order)


if __name__ == "__main__":
    main()
