"""The ccc contact law beside elasticity: a steel sphere on the true profile, by boundary elements on a half-space.

With h the gap between the undeformed surfaces and C Boussinesq's compliance, the cells' pressures solve the LCP
p >= 0, w = C p + h >= 0, p'w = 0. Lengths are in metres, and the pocket's frame has its origin at M.
"""

import json
from collections.abc import Iterator

import h5py
import numpy as np
from harness import Bench, Figure
from numpy.typing import NDArray

Array = NDArray[np.float64]

BALL, SEAT, SHOULDER, JUNCTION = 10e-3, 10.5e-3, 5e-3, np.radians(60)
YOUNG, POISSON = 207e9, 0.3
DEPTHS = [0.2e-6, 2e-6, 20e-6]
# Each place is a region and the angle in degrees from the axis to the normal.
PLACES = [("concave", a) for a in (0, 54, 57, 59, 60)] + [("convex", a) for a in (59.5, 59, 58, 57, 55, 30, 3, 1, 0)]
SHOULDER_CENTRE = (SEAT + SHOULDER) * np.array([np.sin(JUNCTION), -np.cos(JUNCTION)])


def surface_point(region: str, degrees: float) -> tuple[Array, Array]:
    """A point on the right half of the profile, and the normal there."""
    normal = np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    return (-SEAT * normal if region == "concave" else SHOULDER_CENTRE + SHOULDER * normal), normal


def profile() -> Array:
    """Points half a micron or so apart, from the left of the seat to the right land."""
    angles = np.linspace(-JUNCTION, JUNCTION, 40001)
    seat = SEAT * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    angles = np.linspace(JUNCTION, 0, 20001)[1:]
    shoulder = SHOULDER_CENTRE + SHOULDER * np.stack([-np.sin(angles), np.cos(angles)], axis=1)
    land = shoulder[-1] + np.outer(np.linspace(0, BALL, 20001)[1:], [1, 0])
    return np.concatenate([seat, shoulder, land])


def cell_compliance(x: Array, y: Array, width: float, length: float) -> Array:
    """Love's deflection of both bodies [m/Pa] at (x, y) from the middle of a rectangle under uniform pressure."""
    total = np.zeros_like(x)
    for sx in (-1, 1):
        for sy in (-1, 1):
            u, v = x + sx * width / 2, y + sy * length / 2
            total += sx * sy * (u * np.arcsinh(v / np.abs(u)) + v * np.arcsinh(u / np.abs(v)))
    return 2 * (1 - POISSON**2) / (np.pi * YOUNG) * total


def problem(region: str, degrees: float, depth: float, cells: int) -> tuple[Array, Array, float]:
    """C, h and the area that a cell stands for. Only cells in overlap can touch, and y < 0 mirrors y > 0."""
    point, normal = surface_point(region, degrees)
    relative = profile() - point
    along, height = relative @ [normal[1], -normal[0]], relative @ normal
    near = np.hypot(along, height) < 0.8 * BALL
    along, height = along[near], height[near]
    overlap = along[BALL - np.sqrt(BALL**2 - along**2) - height < depth]
    width, length = np.ptp(overlap) / cells, np.sqrt(2 * BALL * depth) / (cells // 3)
    x, y = np.meshgrid(overlap.min() + width * (np.arange(cells) + 0.5), length * (np.arange(cells // 3) + 0.5))
    gap = BALL - np.sqrt(BALL**2 - x**2 - y**2) - np.interp(x, along, height) - depth
    x, y, gap = x[gap < 0], y[gap < 0], gap[gap < 0]
    compliance = sum(cell_compliance(x[:, None] - x, y[:, None] + sign * y, width, length) for sign in (-1, 1))
    return np.asarray(compliance), gap, 2 * width * length


def elastic_force(bench: Bench, region: str, degrees: float, depth: float, cells: int = 48) -> float:
    compliance, gap, area = problem(region, degrees, depth, cells)
    with h5py.File(bench.scratch / "contact.h5", "w") as file:
        file["M"], file["q"] = compliance, gap
    bench.call(bench.tippe, "solve", "contact.h5", "-o", "pressure.h5", "--force", "--quiet")
    with h5py.File(bench.scratch / "pressure.h5") as file:
        return float(file["z"][0].sum() * area)


def law_force(bench: Bench, region: str, degrees: float, blends: list[float]) -> Array:
    """The penalty law's force, by depth and blend."""
    point, normal = surface_point(region, degrees)
    centre = [f"{point[i]:.17g} + {normal[i]:.17g} * ({BALL} - depth)" for i in range(2)]
    pocket = {"type": "ccc", "radius": SEAT, "blend": "blend", "material": "steel"}
    for side in ("left", "right"):
        pocket |= {side: float(SHOULDER_CENTRE[0]), f"{side}_radius": SHOULDER}
    skin = {"type": "circle", "radius": BALL, "material": "steel"}
    study = {
        "tippe": 1,
        "parameters": {"depth": {"values": DEPTHS}, "blend": {"values": blends}},
        "model": {
            "dimensions": 2,
            "materials": {"steel": {"young": YOUNG, "poisson": POISSON}},
            "bodies": {
                "ball": {"mass": 1, "inertia": 1, "position": centre, "shapes": {"skin": skin}},
                "cage": {"fixed": True, "shapes": {"pocket": pocket}},
            },
            "contacts": {"seat": {"between": ["ball", "cage"], "restitution": 1}},
        },
        "analysis": {"type": "penalty", "duration": 0},
        "outputs": {"force": {"final": "seat.force"}},
    }
    (bench.scratch / "law.json").write_text(json.dumps(study))
    with h5py.File(bench.run_study(bench.scratch / "law.json")) as file:
        return np.reshape(file["force"][()], (len(DEPTHS), len(blends)))


def measure(bench: Bench) -> Iterator[Figure]:
    changes = []
    for region, degrees in PLACES:
        for depth, (blended, raw) in zip(DEPTHS, law_force(bench, region, degrees, [0.1, 0]), strict=True):
            force = elastic_force(bench, region, degrees, depth)
            changes.append(abs(elastic_force(bench, region, degrees, depth, cells=33) / force - 1))
            note = f"the law misses by {blended / force - 1:+.1%} with blend 0.1, {raw / force - 1:+.1%} with none"
            yield Figure(f"elastic force, {region} arc at {degrees} deg, {depth * 1e6:g} um deep", force, "N", note)
    yield Figure("largest change of an elastic force on a grid of half as many cells", 100 * max(changes), "%")
