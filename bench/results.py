"""The figures of one run of the benchmark, as they are kept in JSON."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

# The series of a case: what ran it.
LIBGOMP = "libgomp"
ACC_RS = "acc-rs"
CUDA = "plain CUDA"
REBUILT = "acc-rs, rebuilt"
PROFILED = "acc-rs with its profile"
TWIN = "its twin"
FIRST_START = "first start"
SECOND_START = "second start"


@dataclass
class Case:
    """One measured quantity, with a figure for each round of each series."""

    unit: str
    series: dict[str, list[float]] = field(default_factory=dict)

    def median(self, series: str) -> float:
        return statistics.median(self.series[series])

    def spread(self, series: str) -> float:
        """Half the range of the figures, as a share of their median."""
        figures, median = self.series[series], self.median(series)
        return (max(figures) - min(figures)) / 2 / abs(median) if median else 0

    def speedup(self, series: str) -> float | None:
        """How many times faster than libgomp, where both ran and this is a time or a rate."""
        if self.unit == "MiB" or not {series, LIBGOMP} <= self.series.keys():
            return None
        ratio = self.median(series) / self.median(LIBGOMP)
        return ratio if self.unit.endswith("/s") else 1 / ratio


@dataclass
class Results:
    gpu: str
    cores: int
    rounds: int
    cases: dict[str, Case] = field(default_factory=dict)
    #: A message for each run that crashed or got a wrong result.
    failures: list[str] = field(default_factory=list)

    def add(self, name: str, series: str, figure: float, unit: str) -> None:
        self.cases.setdefault(name, Case(unit)).series.setdefault(series, []).append(figure)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        fields = json.loads(path.read_text())
        cases = {name: Case(**case) for name, case in fields["cases"].items()}
        return Results(**fields | {"cases": cases})
