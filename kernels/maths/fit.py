"""Writes constants.h: each polynomial interpolates its function at Chebyshev's points."""

from collections.abc import Callable

from mpmath import (  # type: ignore[import-not-found]
    asin,
    atan,
    atanh,
    chebyfit,
    cos,
    erf,
    erfc,
    exp,
    floor,
    log,
    loggamma,
    mp,
    mpf,
    pi,
    sin,
    sqrt,
)

mp.prec = 1500
DOUBLE, FLOAT = 53, 24
Function = Callable[[mpf], mpf]


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def literal(value: mpf, bits: int) -> str:
    digits, exponent = float(rounded(value, bits)).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}" + ("f" if bits == FLOAT else "")


def define(name: str, words: list[str]) -> None:
    lines = [", ".join(words[at : at + 3]) for at in range(0, len(words), 3)]
    print(f"#define {name}" + (" " if len(lines) == 1 else " \\\n    ") + ", \\\n    ".join(lines))


def parts(name: str, value: mpf, count: int, bits: int = DOUBLE, first_bits: int = 0) -> None:
    """A constant as a sum. A short first part has exact products with small integers."""
    for number in range(count):
        part = rounded(value, first_bits if first_bits and number == 0 else bits)
        define(f"{name}_{number + 1}" if count > 1 else name, [literal(part, bits)])
        value -= part


def polynomial(
    name: str, function: Function, span: tuple[float, float], terms: int, bits: int = DOUBLE
) -> None:
    with mp.workprec(300):
        define(name, [literal(each, bits) for each in chebyfit(function, list(span), terms)])


def of_square(function: Function) -> Function:
    return lambda square: function(sqrt(square))


def scaled_erfc(q: mpf) -> mpf:
    x = 4 * (1 + q) / (1 - q)
    return (1 + 2 * x) * erfc(x) * exp(x * x) - 1


def stirling(inverse: mpf) -> mpf:
    x = 1 / inverse
    return x * (loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2)


print("/* Written by fit.py. A polynomial starts with its highest power. */")
for suffix, bits in ("", DOUBLE), ("_F", FLOAT):
    is_double = bits == DOUBLE
    parts("LN2" + suffix, log(2), 2, bits)
    parts("SHORT_LN2" + suffix, log(2), 2, bits, 41 if is_double else 15)
    parts("LOG2_E" + suffix, 1 / log(2), 2 if is_double else 1, bits)
    parts("HALF_PI" + suffix, pi / 2, 3, bits)
    parts("TWO_OVER_PI" + suffix, 2 / pi, 1, bits)
    for name, function, low, high, terms in (
        ("EXP", lambda r: (exp(r) - 1 - r) / r**2, -0.3467, 0.3468, (11, 6)),
        ("SIN", of_square(lambda r: (sin(r) - r) / r**3), 0, 0.79**2, (7, 4)),
        ("COS", of_square(lambda r: (cos(r) - 1 + r * r / 2) / r**4), 0, 0.79**2, (6, 3)),
    ):
        polynomial(f"{name}_TERMS{suffix}", function, (low, high), terms[not is_double], bits)
parts("LN10", log(10), 2)
parts("LOG10_E", 1 / log(10), 2)
parts("THIRD", mpf(1) / 3, 2)
polynomial("LOG_TERMS_F", lambda f: (log(1 + f) - f + f * f / 2) / f**3, (-0.293, 0.4143), 9, FLOAT)
polynomial("LOG_TERMS", of_square(lambda s: 2 * (atanh(s) - s) / s**3), (0, 0.02944), 7)
polynomial(
    "FINE_LOG_TERMS", of_square(lambda s: 2 * (atanh(s) - s - s**3 / 3) / s**5), (0, 0.02944), 8
)
polynomial("ATAN_TERMS", of_square(lambda q: (atan(q) - q) / q**3), (0, 1), 21)
polynomial("ASIN_TERMS", of_square(lambda x: (asin(x) - x) / x**3), (0, 0.25), 13)
polynomial("ERF_TERMS", of_square(lambda x: erf(x) / x - 1), (0, 1), 13)
polynomial("ERFC_TERMS", scaled_erfc, (-1, 0.7461), 23)
parts("LOG_ROOT_TWO_PI", log(2 * pi) / 2, 2)
polynomial("STIRLING_TERMS", of_square(stirling), (0, 0.01), 7)
define(
    "TWO_OVER_PI_WORDS", [f"{int(floor(2 / pi * 2 ** (64 * n))) % 2**64:#018x}" for n in range(21)]
)
