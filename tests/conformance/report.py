"""Compares the outcomes under the two runtimes, and prints the differences and the counts."""

import textwrap
from collections import defaultdict
from enum import Enum

from . import judge
from .excuses import Excuses
from .run import ACC_RS, LIBGOMP, Outcome, Results
from .suite import Test


class Verdict(Enum):
    """Where a test stands under acc-rs."""

    PASSED = "pass"
    ONLY_OURS = "pass, and fail under libgomp"
    EXCEPTED = "are exceptions (tests/conformance/exceptions.toml)"
    NEEDS_GPU = "need a real GPU (tests/conformance/limits.toml, or a CUDA library)"
    NEITHER = "fail, as under libgomp"
    NOT_RUN = "did not run"
    FAILED = "FAIL"


def report(tests: list[Test], results: Results, excuses: Excuses, lines: int) -> bool:
    """Prints the report, with `lines` of output for each failure. Returns whether all is well."""
    peer = results.get(LIBGOMP, {})
    peer_faults = {
        test.name: judge.as_written(test, peer[test.name]) for test in tests if test.name in peer
    }
    verdicts: dict[Verdict, list[str]] = defaultdict(list)
    if ACC_RS in results:
        for test in tests:
            outcome = results[ACC_RS].get(test.name)
            verdict = _verdict(test, outcome, peer_faults, excuses)
            verdicts[verdict].append(test.name)
            if outcome and verdict is Verdict.FAILED:
                _show(test, outcome, lines)

    if peer_faults:
        failed = [name for name, fault in peer_faults.items() if fault]
        print(f"libgomp: {len(peer_faults) - len(failed)} of {len(peer_faults)} tests pass")
        _list("It fails", failed if excuses.device == "gpu" else [])
    if verdicts:
        print(f"acc-rs ({excuses.device}), {len(tests)} tests:")
        for verdict in Verdict:
            if verdicts[verdict] or verdict is Verdict.FAILED:
                print(f"{len(verdicts[verdict]):5} {verdict.value}")
        _list("Passing here alone", verdicts[Verdict.ONLY_OURS])
        _list("Failing under both", verdicts[Verdict.NEITHER])
        _list("Failing", verdicts[Verdict.FAILED])
        if (
            not verdicts[Verdict.PASSED]
            and not verdicts[Verdict.ONLY_OURS]
            and verdicts[Verdict.NEITHER]
        ):
            print("Nothing passed under either runtime. Is the device there?")
            return False
    return not verdicts[Verdict.FAILED] and not verdicts[Verdict.NOT_RUN]


def _verdict(
    test: Test, outcome: Outcome | None, peer_faults: dict[str, str | None], excuses: Excuses
) -> Verdict:
    if outcome is None:
        return Verdict.NOT_RUN if excuses.can_start(test) else Verdict.NEEDS_GPU
    peer_fails = bool(peer_faults.get(test.name, test.known_failure))
    if judge.in_our_wording(test, outcome) is None:
        return Verdict.ONLY_OURS if peer_fails else Verdict.PASSED
    if excuses.excepts(test, outcome):
        return Verdict.EXCEPTED
    if test.name in excuses.limits:
        return Verdict.NEEDS_GPU
    # Without a GPU, libgomp's failure may be the stand-in's, so only a listed limit excuses ours.
    if peer_fails and (excuses.device == "gpu" or test.known_failure):
        return Verdict.NEITHER
    return Verdict.FAILED


def _show(test: Test, outcome: Outcome, lines: int) -> None:
    print(f"{test.name} {judge.in_our_wording(test, outcome)}")
    output = [line for line in outcome.output.splitlines() if line.strip()]
    # An error of ours says the most in its first lines.
    errors = [number for number, line in enumerate(output) if line.startswith("acc-rs: error: ")]
    start = errors[0] if errors else max(len(output) - lines, 0)
    for line in output[start : start + lines]:
        print(f"    {line[:200]}")


def _list(heading: str, names: list[str]) -> None:
    if names:
        text = f"{heading}: {' '.join(names)}"
        print(textwrap.fill(text, 120, subsequent_indent="    ", break_on_hyphens=False))
