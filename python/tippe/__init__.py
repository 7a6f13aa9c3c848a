"""Monte Carlo studies of mechanisms with contact: arrays in, xarray out.

study = tippe.load("ball.yaml")
rows = study.run(samples=100_000, seed=1)
rows = study.evaluate(R=radii, v0=speeds)
tippe.summary(rows)
"""

from ._errors import Error, FileError, InputError, Interrupted, StudyWarning
from ._lcp import LcpSolution, LcpStatus, solve_lcp
from ._library import Status, lib
from ._results import Report, Summary, replay, report, save, summary
from ._session import Session
from ._study import Study, load

__version__: str = lib.tp_version().decode()
__all__ = [
    "Error",
    "FileError",
    "InputError",
    "Interrupted",
    "LcpSolution",
    "LcpStatus",
    "Report",
    "Session",
    "Status",
    "Study",
    "StudyWarning",
    "Summary",
    "load",
    "replay",
    "report",
    "save",
    "solve_lcp",
    "summary",
]
