"""The elementary functions beside SLEEF's."""

from collections.abc import Iterator

from harness import Bench, Comparison


def measure(bench: Bench) -> Iterator[Comparison]:
    for line in bench.call(bench.program("functions_beside_sleef")).splitlines():
        name, *figures = line.split()
        seconds, peer_seconds, error, peer_error = map(float, figures)
        yield Comparison(
            f"{name}, 10^9 numbers", "SLEEF", seconds * 1e9, peer_seconds * 1e9, error, peer_error, note="errors in ulp"
        )
