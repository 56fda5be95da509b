"""Holds the figures to their targets, and lays each comparison out as a table."""

import itertools
import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from .results import (
    ACC_RS,
    CUDA,
    FIRST_START,
    LIBGOMP,
    PROFILED,
    REBUILT,
    SECOND_START,
    TWIN,
    Case,
    Results,
)

#: "No slower" allows this much more time, and so does the profile.
_ALLOWANCE = 1.1
#: A kernel's time is steady, so a loop has less.
_LOOP_ALLOWANCE = 1.05
#: Maths in single precision differs in its last bit, which mostly cancels in a checksum.
_CHECKSUM_TOLERANCE = 1e-7


@dataclass
class Table:
    """Rows of text. The last column says whether the row's target is met."""

    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    misses: int = 0

    def add(self, cells: list[str], met: bool | None) -> None:
        self.rows.append([*cells, {True: "yes", False: "NO", None: ""}[met]])
        self.misses += met is False


@dataclass(frozen=True)
class Target:
    """One row of targets.toml."""

    speedup: float | None = None
    cores: int = 2
    at_most: float | None = None

    def least_speedup(self, cores: int) -> float | None:
        return self.speedup and (self.speedup if cores >= self.cores else 1)

    def judge(self, case: Case, cores: int) -> tuple[str, bool | None]:
        """The target in words, and whether it is met."""
        if self.at_most is not None:
            met = ACC_RS in case.series and case.median(ACC_RS) <= self.at_most
            return f"at most {self.at_most:g} {case.unit}", met
        least, speedup = self.least_speedup(cores), case.speedup(ACC_RS) or 0
        if least is None:
            return "", None
        if least == 1:
            return "no slower", speedup * _ALLOWANCE >= 1
        return f"{least:g}×", speedup >= least


def targets() -> dict[str, Target]:
    rows = tomllib.loads(Path(__file__).with_name("targets.toml").read_text())
    return {name: Target(**row) for name, row in rows.items()}


def number(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def tables(results: Results) -> list[Table]:
    """Every comparison that the results allow."""
    every = [_against_libgomp, _against_cuda, _against_twins, _second_starts, _profile_costs]
    return [table for make in every if (table := make(results)).rows]


def _figure(case: Case, series: str) -> str:
    if series not in case.series:
        return ""
    spread = f" ±{case.spread(series):.0%}" if len(case.series[series]) > 1 else ""
    return f"{number(case.median(series))} {case.unit.replace('us', 'µs')}{spread}"


def _against_libgomp(results: Results) -> Table:
    table = Table(["Case", LIBGOMP, ACC_RS, "Plain CUDA", "Speed-up", "Target", "Met"])
    known = targets()
    for name in known | results.cases:
        case = results.cases.get(name)
        if case is None or not {LIBGOMP, ACC_RS} & case.series.keys() or TWIN in case.series:
            continue
        if name.startswith(("loop_", "checksum_")):
            continue
        figures = [_figure(case, series) for series in (LIBGOMP, ACC_RS, CUDA)]
        speedup = case.speedup(ACC_RS)
        target, met = known.get(name, Target()).judge(case, results.cores)
        table.add([name, *figures, f"{number(speedup)}×" if speedup else "", target], met)
    return table


def _loop_case(results: Results, row: str, language: str, loop: str) -> Case | None:
    """A loop's times or checksums in one language, with those of its one CUDA kernel."""
    case, in_c = (results.cases.get(f"{row}_{each}{loop}") for each in (language, ""))
    if case is None or in_c is None or CUDA not in in_c.series:
        return case
    return Case(case.unit, case.series | {CUDA: in_c.series[CUDA]})


def _against_cuda(results: Results) -> Table:
    headings = ["Loop", "Plain CUDA", LIBGOMP, "Built", "Target", "Rebuilt", "Target", "Sums agree"]
    table = Table([*headings, "Met"])
    loops = tomllib.loads(Path(__file__).with_name("loops.toml").read_text())
    for language, (loop, row) in itertools.product(["", "fortran_"], loops.items()):
        name = language + loop
        case, sums = (_loop_case(results, each, language, loop) for each in ("loop", "checksum"))
        if case is None or sums is None:
            continue
        first, *others = (each for series in sums.series.values() for each in series)
        agree = all(math.isclose(first, each, rel_tol=_CHECKSUM_TOLERANCE) for each in others)
        if not {CUDA, LIBGOMP, ACC_RS, REBUILT} <= case.series.keys():
            cells = [_figure(case, series) for series in (CUDA, LIBGOMP, ACC_RS)]
            cells += ["", _figure(case, REBUILT), "", "yes" if agree else "NO"]
            table.add([name, *cells], None if agree else False)
            continue
        ratios = {series: case.median(series) / case.median(CUDA) for series in case.series}
        cells, met = [_figure(case, CUDA), number(ratios[LIBGOMP])], agree
        for series, key in (ACC_RS, "built"), (REBUILT, "rebuilt"):
            cells += [number(ratios[series]), f"{row[key]:g}" if key in row else LIBGOMP]
            met &= ratios[series] <= row.get(key, ratios[LIBGOMP]) * _LOOP_ALLOWANCE
        table.add([name, *cells, "yes" if agree else "NO"], met)
    return table


def _against_twins(results: Results) -> Table:
    table = Table(["Case", ACC_RS, "Its twin", "Cost", "Target", "Met"])
    for name, case in results.cases.items():
        if {ACC_RS, TWIN} <= case.series.keys():
            _add_cost(table, name, case, [ACC_RS, TWIN], case.median(ACC_RS) / case.median(TWIN))
    return table


def _add_cost(table: Table, name: str, case: Case, shown: list[str], ratio: float) -> None:
    figures = [*(_figure(case, series) for series in shown), f"{ratio - 1:+.1%}"]
    table.add([name, *figures, f"under {_ALLOWANCE - 1:.0%}"], ratio < _ALLOWANCE)


def _second_starts(results: Results) -> Table:
    starts = FIRST_START, SECOND_START
    table = Table(["Case", "First start", "Second start", "Target", "Met"])
    for name, case in results.cases.items():
        if not set(starts) <= case.series.keys():
            continue
        cells = [name, *(_figure(case, start) for start in starts)]
        if name.endswith("_cache"):
            cached = all(case.series[FIRST_START]) and not any(case.series[SECOND_START])
            table.add([*cells, "only the first adds any"], cached)
        elif name.endswith("_start_up"):
            table.add([*cells, "faster"], case.median(SECOND_START) < case.median(FIRST_START))
    return table


def _profile_costs(results: Results) -> Table:
    table = Table(["Case", ACC_RS, "With the profile", "Cost", "Target", "Met"])
    for name, case in results.cases.items():
        if {ACC_RS, PROFILED} <= case.series.keys() and not name.endswith("_start_up"):
            ratio = case.median(PROFILED) / case.median(ACC_RS)
            _add_cost(table, name, case, [ACC_RS, PROFILED], ratio)
    return table
