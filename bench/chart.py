"""Draws the speed-ups over libgomp as a bar chart, on a logarithmic scale."""

import sys
from pathlib import Path

from .results import ACC_RS, Results
from .verdicts import number, targets


def chart(results: Results, path: Path) -> None:
    """One bar for each case that has a target, the largest first, with a tick at the target."""
    # A node that only measures need not have it.
    try:
        from matplotlib import pyplot  # type: ignore[import-not-found]
    except ImportError:
        sys.exit("--chart needs matplotlib, which is python3-matplotlib on Debian")

    bars = sorted(
        (speedup, name, least)
        for name, target in targets().items()
        if name in results.cases
        and (speedup := results.cases[name].speedup(ACC_RS))
        and (least := target.least_speedup(results.cores))
    )
    if not bars:
        sys.exit("No case was run under both runtimes, so there is nothing to draw")
    speedups, _, leasts = zip(*bars, strict=True)
    labels = [f"{name}: {number(speedup)}×" for speedup, name, _ in bars]

    # Text stays text, and the same figures give the same file.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "acc-rs"})
    figure, axes = pyplot.subplots(figsize=(8, 1 + len(bars) / 4), layout="constrained")
    axes.barh(labels, [speedup - 1 for speedup in speedups], left=1, log=True)
    axes.scatter(leasts, labels, marker="|", s=200, color="black", label="Target")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.legend(loc="lower right")
    figure.suptitle(f"How many times faster than libgomp, on {results.gpu}")
    figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})
