"""The reliability problems of otbenchmark, written out as studies."""

import re
from typing import Any


def parameter(marginal: Any) -> dict[str, object]:
    kind = re.search("LogNormal|Normal|Uniform|Gumbel|Exponential", str(marginal))
    assert kind, marginal
    name, mean = kind[0].lower(), marginal.getMean()[0]
    if name == "uniform":
        bounds = marginal.getRange()
        return {"distribution": name, "min": bounds.getLowerBound()[0], "max": bounds.getUpperBound()[0]}
    spread = {} if name == "exponential" else {"sd": marginal.getStandardDeviation()[0]}
    return {"distribution": name, "mean": mean, **spread}


def outputs(program: str) -> dict[str, str]:
    """A symbolic function's assignments, of which the last is its value."""
    program = program.replace("pi_", "pi").replace("var ", "")
    program = re.sub(r"if \((.*?)\)\s*(\w+) := (.*?);\s*else\s*\2 := (.*?);", r"\2 := if(\1, \3, \4);", program)
    statements = [statement.rpartition(":=") for statement in program.split(";") if statement.strip()]
    return {name.strip() or "g": value.strip() for name, _, value in statements}


def study_of(event: Any, seed: int) -> dict[str, object]:
    function, joint = event.getFunction(), event.getAntecedent().getDistribution()
    assert joint.hasIndependentCopula() and event.getOperator()(0, 1)
    named = outputs(str(function.getEvaluation()).partition("->")[2][1:-1])
    return {
        "tippe": 1,
        "parameters": {name: parameter(joint.getMarginal(k)) for k, name in enumerate(function.getInputDescription())},
        "sampling": {"method": "rare", "event": "fails", "seed": seed},
        "outputs": {**named, "fails": f"{list(named)[-1]} < {event.getThreshold()}"},
    }
