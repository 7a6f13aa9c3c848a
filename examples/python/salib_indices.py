"""Drive a study from SALib, and set its Sobol' indices beside Tippe's own."""

from SALib.analyze import sobol as analysis
from SALib.sample import sobol as sampling

import tippe

ranges = {"R": [0.009, 0.011], "v0": [0.8, 1.2], "E": [140e9, 260e9]}
steel = {"young": "E", "poisson": 0.3}
ball = {"mass": "7850 * 4/3 * pi * R^3", "inertia": 1e-6, "position": [0, "R + 1 um"], "velocity": [0, "-v0"]}
ball["shapes"] = {"skin": {"type": "circle", "radius": "R", "material": "steel"}}
plate = {"fixed": True, "shapes": {"top": {"type": "line", "normal": [0, 1], "material": "steel"}}}
study = tippe.load(
    {
        "tippe": 1,
        "parameters": {name: {"distribution": "uniform", "min": a, "max": b} for name, (a, b) in ranges.items()},
        "sampling": {"method": "saltelli", "samples": 2048},
        "model": {
            "dimensions": 2,
            "materials": {"steel": steel},
            "bodies": {"ball": ball, "plate": plate},
            "contacts": {"hit": {"between": ["ball", "plate"], "restitution": 1}},
        },
        "analysis": {"type": "penalty", "duration": "80 us"},
        "outputs": {"peak": {"max": "hit.force"}},
    }
)

problem = {"num_vars": len(ranges), "names": list(ranges), "bounds": list(ranges.values())}
design = sampling.sample(problem, 2048, calc_second_order=False, seed=1)
rows = study.evaluate(dict(zip(ranges, design.T, strict=True)))
theirs = analysis.analyze(problem, rows.peak.values, calc_second_order=False, seed=1)
ours = tippe.summary(study.run())["groups"][0]["outputs"]["peak"]["sobol"]

print("      first order         total\n     SALib  Tippe   SALib  Tippe")
for name, first, total in zip(ranges, theirs["S1"], theirs["ST"], strict=True):
    print(f"{name:3}  {first:.3f}  {ours[name]['first']:.3f}   {total:.3f}  {ours[name]['total']:.3f}")
