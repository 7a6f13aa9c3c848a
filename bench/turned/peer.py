"""A preloaded ball bearing whose shaft is suddenly loaded: in Exudyn, and by an integration of its equations."""

import sys

import numpy as np
from scipy.integrate import solve_ivp

vars(sys)["exudynFast"] = True  # its build without range checks
import exudyn  # noqa: E402
from exudyn import itemInterface as items  # noqa: E402

BALLS, BALL, GROOVE, PITCH, PRELOAD = 8, 4e-3, 4.2e-3, 0.02, 4e-6
BALL_MASS, MASS, STIFFNESS, ORBIT, AXIAL, DURATION = 2e-3, 0.5, 2e10, 400.0, 100.0, 2e-3
# The radii of the circles of the inner and the outer groove's centres.
CENTRES = PITCH + (GROOVE - BALL + PRELOAD) * np.array([1, -1])
OUTWARD = np.array([[np.cos(angle), np.sin(angle), 0] for angle in 2 * np.pi * np.arange(BALLS) / BALLS])
PLACES, VELOCITIES = PITCH * OUTWARD, ORBIT * PITCH * np.cross([0, 0, 1], OUTWARD)


def force_of_race(places: np.ndarray, centres: float) -> np.ndarray:
    across = places * [1, 1, 0]
    away = places - centres * across / np.linalg.norm(across, axis=1)[:, None]
    length = np.linalg.norm(away, axis=1)[:, None]
    return -STIFFNESS * np.maximum(length + BALL - GROOVE, 0) ** 1.5 * away / length


def exact_shift(load: float) -> np.ndarray:
    """The shaft's, at the end."""

    def rates(_: float, state: np.ndarray) -> np.ndarray:
        places, velocities = state.reshape(2, -1, 3)
        inner, outer = force_of_race(places[1:] - places[0], CENTRES[0]), force_of_race(places[1:], CENTRES[1])
        shaft = ([load, 0, AXIAL] - inner.sum(axis=0)) / MASS
        return np.r_[velocities.ravel(), shaft, ((inner + outer) / BALL_MASS).ravel()]

    start = np.r_[np.zeros(3), PLACES.ravel(), np.zeros(3), VELOCITIES.ravel()]
    return solve_ivp(rates, (0, DURATION), start, "DOP853", rtol=1e-11, atol=1e-12).y[:3, -1]


class Bearing:
    """The model is built once. A row changes only the load. A great inertia keeps the shaft from turning."""

    def __init__(self, steps: int, solver: str) -> None:
        self.container = exudyn.SystemContainer()
        system = self.system = self.container.AddSystem()
        housing = system.AddMarker(items.MarkerBodyRigid(bodyNumber=system.AddObject(items.ObjectGround())))
        self.shaft = system.AddNode(items.NodeRigidBodyRxyz())
        system.AddObject(items.ObjectRigidBody(nodeNumber=self.shaft, mass=MASS, inertia=[1e9, 1e9, 1e9, 0, 0, 0]))
        shaft = system.AddMarker(items.MarkerNodeRigid(nodeNumber=self.shaft))
        self.load = system.AddLoad(items.LoadForceVector(markerNumber=shaft))
        for place, velocity in zip(PLACES, VELOCITIES, strict=True):
            node = system.AddNode(
                items.NodeRigidBodyRxyz(referenceCoordinates=[*place, 0, 0, 0], initialVelocities=[*velocity, 0, 0, 0])
            )
            system.AddObject(items.ObjectRigidBody(nodeNumber=node, mass=BALL_MASS, inertia=[1, 1, 1, 0, 0, 0]))
            ball = system.AddMarker(items.MarkerNodeRigid(nodeNumber=node))
            for race, centres in zip((shaft, housing), CENTRES, strict=True):
                data = system.AddNode(
                    items.NodeGenericData(initialCoordinates=[-1e-6] + 3 * [0], numberOfDataCoordinates=4)
                )
                system.AddObject(
                    items.ObjectContactSphereTorus(
                        markerNumbers=[ball, race],
                        nodeNumber=data,
                        sphereRadius=BALL,
                        torusMajorRadius=centres,
                        torusMinorRadius=GROOVE,
                        torusAxis=[0, 0, 1],
                        contactStiffness=STIFFNESS,
                        contactStiffnessExponent=1.5,
                    )
                )
        system.Assemble()
        self.settings, self.solver = exudyn.SimulationSettings(), getattr(exudyn.DynamicSolverType, solver)
        self.settings.timeIntegration.endTime = DURATION
        self.settings.timeIntegration.numberOfSteps = steps
        self.settings.timeIntegration.automaticStepSize = False
        self.settings.timeIntegration.discontinuous.useRecommendedStepSize = False  # it would stall at each touch
        self.settings.solution.file.write = False

    def shift(self, load: float) -> np.ndarray:
        self.system.SetLoadParameter(self.load, "loadVector", [load, 0, AXIAL])
        self.system.SolveDynamic(self.settings, solverType=self.solver)
        return np.array(self.system.GetNodeOutput(self.shaft, exudyn.OutputVariableType.Position))
