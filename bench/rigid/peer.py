"""The benchmark's scenes in MuJoCo. Each call of mj_step takes all of a row's steps, so Python costs it nothing."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np

SETTINGS = [
    f'solver="{solver}" cone="{cone}"' for solver, cone in product(("Newton", "CG", "PGS"), ("pyramidal", "elliptic"))
]


@dataclass
class Scene:
    """`prepare` sets a row's parameters; `error` takes the state at its end, and then those parameters."""

    gravity: str
    bodies: str
    steps: int
    prepare: Callable[..., None]
    error: Callable[..., float]
    step: float = 1e-3
    assets: str = ""

    def run(self, setting: str, rows: np.ndarray) -> tuple[float, float]:
        """The seconds that a step takes, and the worst error."""
        model = mujoco.MjModel.from_xml_string(f"""
            <mujoco>
              <option timestep="{self.step}" gravity="{self.gravity}" {setting}/>
              <default><geom friction="0.3"/></default>
              <asset>{self.assets}</asset>
              <worldbody><geom type="plane" size="0 0 1"/>{self.bodies}</worldbody>
            </mujoco>""")
        data = mujoco.MjData(model)
        seconds, errors = 0.0, []
        for row in rows:
            mujoco.mj_resetData(model, data)
            self.prepare(model, data, *row)
            start = time.perf_counter()
            mujoco.mj_step(model, data, nstep=self.steps)
            seconds += time.perf_counter() - start
            errors.append(self.error(data, *row))
        return seconds / (self.steps * len(rows)), max(errors)


def sliding_speed(mu: np.ndarray) -> np.ndarray:
    return 0.5 * 9.81 * np.maximum(0, 0.5 - mu * np.sqrt(0.75))


def rolling_error(vx: np.ndarray, vy: np.ndarray, aim: np.ndarray) -> float:
    return float(np.max(np.abs(vx + 1j * vy - 10 / 7 * np.exp(1j * aim))))


def set_friction(model: mujoco.MjModel, _: mujoco.MjData, mu: float) -> None:
    model.geom_friction[:, 0] = mu


def throw(model: mujoco.MjModel, data: mujoco.MjData, mu: float, aim: float) -> None:
    set_friction(model, data, mu)
    data.qvel[:2] = 2 * np.cos(aim), 2 * np.sin(aim)


def misalign(_: mujoco.MjModel, data: mujoco.MjData, offset: float, turn: float) -> None:
    poses = data.qpos.reshape(5, 7)
    poses[2, 1] = offset
    for cube, sign in ((1, 1), (3, -1)):
        poses[cube, 0] = sign * offset
        poses[cube, 3:] = np.cos(turn / 2), 0, 0, sign * np.sin(turn / 2)


INCLINE = Scene(
    f"{9.81 / 2} 0 {-9.81 * np.sqrt(0.75)}",
    """<body pos="0 0 0.05">
         <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/><joint type="hinge" axis="0 1 0"/>
         <geom type="box" size="0.2 0.05 0.05" mass="2"/>
       </body>""",
    500,
    set_friction,
    lambda data, mu: abs(data.qvel[0] - sliding_speed(mu)),
)
BOWLING = Scene(
    "0 0 -9.81",
    '<body pos="0 0 0.05"><freejoint/><geom type="sphere" size="0.05" mass="1"/></body>',
    1000,
    throw,
    lambda data, _, aim: rolling_error(data.qvel[0], data.qvel[1], aim),
)
STACK = Scene(
    "0 0 -9.81",
    "".join(
        f'<body pos="0 0 {0.05 + 0.1 * i}"><freejoint/><geom type="box" size="0.05 0.05 0.05" mass="1"/></body>'
        for i in range(5)
    ),
    1000,
    misalign,
    lambda data, *_: abs(data.qpos[30] - 0.45),
)


def disc(i: int) -> str:
    return f'<geom type="sphere" size="{0.05 + 0.002 * (3 * i % 5)}"/>'


def box(i: int) -> str:
    half_width, tilt = 0.045 + 0.002 * (3 * i % 5), np.degrees(0.1 * np.sin(5 * i))
    return f'<geom type="box" size="{half_width} 0.05 0.04" euler="0 {-tilt} 0"/>'


def pile(count: int, shape: Callable[[int], str]) -> Scene:
    """The scene of pile.yaml or boxes.yaml. Its error is the deepest overlap at the end."""
    across = int(np.sqrt(1.3 * count))
    bodies = f"""<geom type="plane" size="0 0 1" zaxis="1 0 0"/>
        <geom type="plane" size="0 0 1" zaxis="-1 0 0" pos="{0.04 + 0.125 * across} 0 0"/>"""
    for i in range(count):
        layer, place = divmod(i, across)
        bodies += f"""<body pos="{0.07 + 0.125 * place + 0.02 * (layer % 2)} 0 {0.065 + 0.125 * layer}">
            <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/><joint type="hinge" axis="0 1 0"/>
            <inertial pos="0 0 0" mass="1" diaginertia="0.0015 0.0015 0.0015"/>
            {shape(i)}
          </body>"""

    def drop(model: mujoco.MjModel, data: mujoco.MjData, mu: float) -> None:
        set_friction(model, data, mu)
        data.qvel[::3] = 0.3 * np.sin(7 * np.arange(count))

    return Scene("0 0 -9.81", bodies, 500, drop, lambda data, _: -data.contact.dist.min(initial=0), 2e-3)
