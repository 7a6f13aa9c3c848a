"""A follower that jumps off its cam: in Exudyn, and by an integration with the exact pitch curve."""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.integrate import solve_ivp

vars(sys)["exudynFast"] = True  # its build without range checks
import exudyn  # noqa: E402
from exudyn import itemInterface as items  # noqa: E402

BASE, ROLLER, LIFT = 0.03, 0.01, 0.01
MASS, LOAD, STIFFNESS, DURATION = 0.2, 100.0, 3e9, 0.0125
START = BASE + ROLLER - (LOAD / STIFFNESS) ** (2 / 3)
# On fine segments, Exudyn's force tends to 5/3 of a modulus times the area of overlap, which is 4/3 sqrt(2 R) depth^1.5
# for the reduced radius R.
REDUCED = BASE * ROLLER / (BASE + ROLLER)
MODULUS = STIFFNESS / (5 / 3 * 4 / 3 * np.sqrt(2 * REDUCED))


def pitch_curve(u: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The roller's centre in the cam's frame, as a complex number, and its derivative."""
    sine, axis = np.sin(u / 2), 1j * np.exp(-1j * u)
    radius = BASE + ROLLER + LIFT * sine**4
    return radius * axis, (2 * LIFT * sine**3 * np.cos(u / 2) - 1j * radius) * axis


def exact_height(speed: float, by_area: bool) -> float:
    """At the end, under Exudyn's law or with a constant stiffness."""

    def rates(t: float, state: np.ndarray) -> list[float]:
        u, up = speed * t, 1j * np.exp(-1j * speed * t)
        for _ in range(5):
            point, tangent = pitch_curve(u)
            u += ((state[0] * up - point) / tangent).real
        normal = 1j * tangent / abs(tangent)
        depth = max(((point - state[0] * up) / normal).real, 0)
        curvature = np.angle(pitch_curve(u - 1e-5)[1] / pitch_curve(u + 1e-5)[1]) / (2e-5 * abs(tangent))
        stiffness = STIFFNESS * (np.sqrt(ROLLER * (1 - ROLLER * curvature) / REDUCED) if by_area else 1)
        return [state[1], (stiffness * depth**1.5 * (normal / up).real - LOAD) / MASS]

    return solve_ivp(rates, (0, DURATION), [START, 0], "DOP853", rtol=1e-9, atol=1e-11).y[0, -1]


@dataclass(frozen=True)
class Setting:
    segments: int
    steps: int
    solver: str


class Cam:
    """The model is built once. A row changes only the cam's speed."""

    def __init__(self, setting: Setting) -> None:
        point, tangent = pitch_curve(np.linspace(2 * np.pi, 0, setting.segments + 1))
        along = -tangent / abs(tangent)
        rim = point + 1j * ROLLER * along

        self.container = exudyn.SystemContainer()
        system = self.system = self.container.AddSystem()
        ground = system.AddNode(items.NodePointGround())
        fixed = system.AddMarker(items.MarkerNodeCoordinate(nodeNumber=ground, coordinate=0))
        self.nodes, markers = [], []
        for height, mass, held in ((0, 1e9, (0, 1)), (START, MASS, (0, 2))):
            node = system.AddNode(items.NodeRigidBody2D(referenceCoordinates=[0, height, 0]))
            system.AddObject(items.ObjectRigidBody2D(nodeNumber=node, mass=mass, inertia=mass))
            for coordinate in held:
                marker = system.AddMarker(items.MarkerNodeCoordinate(nodeNumber=node, coordinate=coordinate))
                system.AddObject(items.ObjectConnectorCoordinate(markerNumbers=[fixed, marker]))
            markers.append(system.AddMarker(items.MarkerNodeRigid(nodeNumber=node)))
            self.nodes.append(node)
        system.AddLoad(items.LoadForceVector(markerNumber=markers[1], loadVector=[0, -LOAD, 0]))
        data = [-1, 0, 0] * setting.segments
        contact = items.ObjectContactCurveCircles(
            markerNumbers=markers,
            nodeNumber=system.AddNode(
                items.NodeGenericData(initialCoordinates=data, numberOfDataCoordinates=len(data))
            ),
            circlesRadii=[ROLLER],
            segmentsData=exudyn.MatrixContainer(np.c_[rim[:-1].real, rim[:-1].imag, rim[1:].real, rim[1:].imag]),
            contactStiffness=MODULUS,
            contactModel=1,
        )
        system.AddObject(contact)
        system.Assemble()

        self.settings = exudyn.SimulationSettings()
        time = self.settings.timeIntegration
        time.endTime, time.numberOfSteps, time.automaticStepSize = DURATION, setting.steps, False
        self.settings.solution.file.write = False
        self.solver = getattr(exudyn.DynamicSolverType, setting.solver)

    def height(self, speed: float) -> float:
        self.system.systemData.SetODE2Coordinates_t([0, 0, speed, 0, 0, 0], exudyn.ConfigurationType.Initial)
        self.system.SolveDynamic(self.settings, solverType=self.solver)
        return self.system.GetNodeOutput(self.nodes[1], exudyn.OutputVariableType.Position)[1]
