"""A table's cost against its length."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from harness import Bench, Comparison, Figure

ROWS, STEPS, KNOTS = 4096, 4000, 500
LENGTHS = (1_000, 10_000, 100_000)


def shaken_oscillator(bench: Bench, points: int, analysis: dict[str, object], duration: float) -> Path:
    """Each row passes as many knots, from its own place in the record, so a longer record is read all over."""
    time = np.arange(points) * 0.01
    record = bench.scratch / f"record-{points}.csv"
    np.savetxt(record, np.c_[time, np.sin(time) + np.sin(7 * time)], "%.6f", ",", header="time,shaking", comments="")
    study = {
        "tippe": 1,
        "parameters": {"start": {"distribution": "uniform", "min": 0, "max": time[-1] - 0.01 * KNOTS}},
        "sampling": {"samples": ROWS},
        "tables": {"ground": {"file": record.name, "x": "time", "y": "shaking"}},
        "model": {
            "dimensions": 2,
            "bodies": {"p": {"mass": 1, "prescribed": {"y": 0, "angle": 0}}},
            "forces": {"push": {"type": "force", "body": "p", "value": ["ground(start + t) - 4 * p.x", 0]}},
        },
        "analysis": analysis | {"duration": duration},
        "outputs": {"x": {"final": "p.x"}},
    }
    path = bench.scratch / f"{analysis['type']}-{points}-{duration}.json"
    path.write_text(json.dumps(study))
    return path


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    duration = 0.01 * KNOTS
    analyses: list[dict[str, object]] = [{"type": "penalty"}, {"type": "timestep", "step": duration / STEPS}]
    for analysis in analyses:
        studies = [shaken_oscillator(bench, n, analysis, time) for time in (duration, 0) for n in LENGTHS]
        seconds = np.reshape(bench.time(*(partial(bench.run_study, study) for study in studies)), (2, -1))
        stepping = seconds[0] - seconds[1]
        for points, own in zip(LENGTHS[1:], stepping[1:], strict=True):
            note = f"{ROWS} rows through {KNOTS} knots each, less a run of no duration"
            yield Comparison(
                f"{analysis['type']}, {points} points", f"{LENGTHS[0]} points", own, stepping[0], note=note
            )
    yield Figure(f"reading and storing {LENGTHS[-1]} points", seconds[1, -1] - seconds[1, 0], "s")
