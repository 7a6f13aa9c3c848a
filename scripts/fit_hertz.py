"""Print the Chebyshev coefficients of src/geometry/hertz.c, from the elliptic integrals at high precision."""

from typing import Any

import mpmath as mp

WIDTH, RANGE, TERMS = 4, 10.5, 52  # s = ln(1 + (L/WIDTH)^2) runs from 0 to RANGE, where L = ln(B/A)


def ellipse(log_k: Any) -> tuple[Any, Any, Any, Any]:
    """k, Km, Em and A/B."""
    k = mp.exp(log_k)
    first, second = mp.elliprf(0, k * k, 1), 2 * mp.elliprg(0, k * k, 1)
    return k, first, second, k * k * (first - second) / (second - k * k * first)


def logarithms(s: Any) -> tuple[Any, Any]:
    """ln(pi C / q) and ln(q k (pi / (2 Em))^2), where q = cosh(L/2). Both are 0 for a circular contact."""
    spread = WIDTH * mp.sqrt(mp.expm1(s))
    log_k = mp.findroot(lambda x: mp.log(ellipse(x)[3]) + spread, (-spread / 2, -spread * 2 / 3), solver="anderson")
    k, first, second, _ = ellipse(log_k)
    q = mp.cosh(spread / 2)
    return mp.log(mp.pi * mp.sqrt(second) / (2 * k * first**1.5 * q)), mp.log(q * k * (mp.pi / (2 * second)) ** 2)


def main() -> None:
    mp.mp.dps = 40
    angles = [mp.pi * (i + 0.5) / TERMS for i in range(TERMS)]
    values = [logarithms(RANGE * (1 + mp.cos(angle)) / 2) for angle in angles]
    for column, name in enumerate(["stiffness_series", "pressure_series"]):
        terms = [
            sum(row[column] * mp.cos(n * angle) for row, angle in zip(values, angles, strict=True)) * (2 if n else 1)
            for n in range(TERMS)
        ]
        print(f"static const double {name}[TERMS] = {{{', '.join(repr(float(term / TERMS)) for term in terms)}}};")


if __name__ == "__main__":
    main()
