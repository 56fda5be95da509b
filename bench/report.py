"""Prints the results as Markdown tables."""

from .results import Results
from .verdicts import Table, tables


def report(results: Results) -> bool:
    """Prints the report. Returns whether every run was right and every target is met."""
    print(
        f"GPU: {results.gpu}. CPU cores: {results.cores}. Rounds: {results.rounds}. "
        "Figures are medians ± half the range."
    )
    misses = 0
    for table in tables(results):
        print(f"\n{markdown(table)}")
        misses += table.misses
    for failure in dict.fromkeys(results.failures):
        print(f"\n{failure}")
    if misses:
        print(f"\nTargets missed: {misses}.")
    return not misses and not results.failures


def markdown(table: Table) -> str:
    rule = ["---", *("---:" for _ in table.headings[1:])]
    rows = [table.headings, rule, *([f"`{name}`", *cells] for name, *cells in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
