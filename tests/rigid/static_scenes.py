"""Random frictionless scenes for the tests of `forces` and `assembly`, with their matrices worked out in NumPy."""

from types import SimpleNamespace

import numpy as np
from rigid.rigid_scenes import flat, study, uniform
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

GRAVITY = 10
POSES = {2: ["x", "y", "angle"], 3: ["x", "y", "z", "qx", "qy", "qz", "qw"]}
SPEEDS = {2: ["vx", "vy", "spin"], 3: ["vx", "vy", "vz", "wx", "wy", "wz"]}


def instant(model, outputs, parameters=None, samples=None, **more):
    return study(model, outputs, parameters, samples, type="forces", **more)


def assembly(model, outputs, close, fingers=(), step=1, parameters=None, samples=None, **more):
    outputs = {"feasible": "assembly.feasible", "closure": "assembly.form_closure", **outputs}
    listed = {"close": list(close), "fingers": list(fingers)} if fingers else {"close": list(close)}
    return study(model, outputs, parameters, samples, type="assembly", step=step, **listed, **more)


class RandomScene:
    """Bodies at the origin, with points that face flats on the ground or on the body before. On a lattice, arms and
    normals are small whole numbers, so that many contacts are redundant. `hinged` pins the first body to the ground."""

    def __init__(self, dimensions, bodies, points, lattice, hinged=False, gap=0):
        self.dimensions, self.bodies, self.points, self.hinged = dimensions, bodies, points, hinged
        draw = {"distribution": "choice", "values": [-1, 0, 1]} if lattice else uniform(-1, 1)
        self.parameters = {f"m{b}": {**uniform(0.1, 10), "distribution": "loguniform"} for b in range(bodies)}
        parts = {f"b{b}": {"mass": f"m{b}", "inertia": 2, "shapes": {}} for b in range(bodies)}
        parts["ground"] = {"fixed": True, "shapes": {}}
        contacts = {}
        for i in range(points):
            arm, normal = ([f"{kind}{i}_{k}" for k in range(dimensions)] for kind in "rn")
            self.parameters |= dict.fromkeys(arm + normal, draw) | {f"gap{i}": gap}
            self.parameters[normal[i % dimensions]] = {"distribution": "choice", "values": [-1, 1]}
            at = [f"{r} - gap{i} * {n} / hypot({', '.join(normal)})" for r, n in zip(arm, normal, strict=True)]
            own, other = (f"b{b}" if b >= 0 else "ground" for b in self.sides(i))
            parts[own]["shapes"][f"p{i}"] = {"type": "point", "at": arm}
            parts[other]["shapes"][f"f{i}"] = flat(normal, at)
            contacts[f"c{i}"] = {"between": [f"{own}.p{i}", f"{other}.f{i}"]}
        self.model = {"dimensions": dimensions, "gravity": [0] * (dimensions - 1) + [-GRAVITY], "bodies": parts}
        self.model["contacts"] = contacts
        if hinged:
            kind = "revolute" if dimensions == 2 else "ball"
            self.model["joints"] = {"pin": {"type": kind, "between": ["b0", "ground"], "at": [1] * dimensions}}

    def sides(self, point):
        own = point % self.bodies
        return own, own - 1 if point // self.bodies % 2 else -1

    def wrench(self, body, arm, direction):
        rows = np.zeros((self.bodies, len(SPEEDS[self.dimensions])))
        if body >= 0:
            moment = np.cross(*(np.pad(v, (0, 3 - self.dimensions)) for v in (arm, direction)))
            rows[body] = [*direction, *(moment[2:] if self.dimensions == 2 else moment)]
        return rows.ravel()

    def matrices(self, result, row):
        """The points' rows, the inverse mass matrix with the joint folded in, and what follows from them."""

        def value(name):
            return np.broadcast_to(getattr(result, name), result.status.shape)[row]

        d, rows, features = self.dimensions, [], []
        gaps = np.array([value(f"gap{i}") for i in range(self.points)])
        for i in range(self.points):
            arm, normal = (np.array([value(f"{kind}{i}_{k}") for k in range(d)]) for kind in "rn")
            own, other = (self.wrench(b, arm, normal / np.linalg.norm(normal)) for b in self.sides(i))
            rows.append(own - other)
            features.append([np.pad(v, (0, 3 - d)) for v in (arm, normal / np.linalg.norm(normal))])
        turns = len(SPEEDS[d]) - d
        mass = np.concatenate([[value(f"m{b}")] * d + [2] * turns for b in range(self.bodies)])
        weight = mass * np.tile([0] * (d - 1) + [-GRAVITY] + [0] * turns, self.bodies)
        inverse = np.diag(1 / mass)
        joint = np.array([self.wrench(0, np.ones(d), axis) for axis in np.eye(d)])[: d * self.hinged]
        inverse -= inverse @ joint.T @ np.linalg.inv(joint @ inverse @ joint.T) @ joint @ inverse
        return SimpleNamespace(
            rows=np.array(rows), gaps=gaps, mass=mass, inverse=inverse, weight=weight, joint=joint, features=features
        )

    def gaps_at(self, m, poses):
        """The true gaps, given each body's POSES."""
        d, poses = self.dimensions, poses.reshape(self.bodies, -1)
        turns = [Rotation.from_quat(p[3:]) if d == 3 else Rotation.from_rotvec([0, 0, p[2]]) for p in poses]
        turns, places = [*turns, Rotation.identity()], np.pad(poses[:, :d], [(0, 1), (0, 3 - d)])
        gaps = m.gaps.copy()
        for i, (arm, normal) in enumerate(m.features):
            own, other = self.sides(i)
            gaps[i] += normal @ (turns[other].inv().apply(places[own] + turns[own].apply(arm) - places[other]) - arm)
        return gaps


def least_cost(cost, equations, targets, inequalities=None, floors=None):
    """HiGHS' minimum of cost . p over p >= 0 with equations p = targets and inequalities p >= floors; None if no such
    p exists. A p is the shortest of a convex set if and only if it has the least p . p' of all p' in the set."""
    bounded = {} if inequalities is None else {"A_ub": -inequalities, "b_ub": -floors}
    for presolve in (False, True):  # either may fail on a degenerate problem
        found = linprog(cost, A_eq=equations, b_eq=targets, **bounded, options={"presolve": presolve})
        if found.status in (0, 2):
            return found.fun
    raise AssertionError(found.message)
