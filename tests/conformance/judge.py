"""Decides whether an outcome is what a test expects. Each function gives the fault, or None."""

import re
import signal
import warnings

from .run import Outcome
from .suite import Test

# One test has "[[" in its pattern, which Python reads as Tcl does, but warns of.
warnings.filterwarnings("ignore", "Possible nested set", FutureWarning)

_OUR_ERROR = re.compile(r"^acc-rs: error: ", re.MULTILINE)

#: In a test that must fail, these patterns are the program's own. The rest are libgomp's wording.
_PROGRAM_OUTPUT = re.compile(r"CheCKpOInT|STOP")

#: The patterns which say only that the program ended, by `stop` or `abort` in a kernel.
_KERNEL_STOPPED = re.compile(r"cuStreamSynchronize error|^\$$")

#: The loader says this, and goes on without the library.
_NOT_LOADED = "from LD_PRELOAD cannot be preloaded"


def ending(outcome: Outcome) -> str:
    """How a run ended, in words."""
    if outcome.status is None:
        return "ran out of time"
    if outcome.status < 0:
        return f"was killed by {signal.Signals(-outcome.status).name}"
    return f"exited with status {outcome.status}"


def as_written(test: Test, outcome: Outcome) -> str | None:
    """DejaGnu's judgement, which holds libgomp to its own wording."""
    if outcome.status is None or (outcome.status != 0) != test.should_fail:
        return ending(outcome)
    return _missing("".join(test.output), outcome)


def in_our_wording(test: Test, outcome: Outcome) -> str | None:
    """The same judgement, except that a clean error of ours stands for any error of libgomp."""
    if _NOT_LOADED in outcome.output:
        return "ran without acc-rs"
    if not test.should_fail:
        return as_written(test, outcome)

    printed = [pattern for pattern in test.output if _PROGRAM_OUTPUT.search(pattern)]
    stops_itself = all(
        pattern in printed or _KERNEL_STOPPED.search(pattern) for pattern in test.output
    )
    if not (stops_itself and stopped_itself(outcome)) and (fault := clean_error(outcome)):
        return fault
    return _missing("".join(printed), outcome)


def success(outcome: Outcome) -> str | None:
    return None if outcome.status == 0 else ending(outcome)


def clean_error(outcome: Outcome) -> str | None:
    if outcome.status == 1 and _OUR_ERROR.search(outcome.output):
        return None
    return f"{ending(outcome)}, in place of a clean error"


def stopped_itself(outcome: Outcome) -> bool:
    """Whether the program's own `abort`, `assert` or `stop` ended it."""
    if outcome.status is None or "panicked at" in outcome.output:
        return False
    return outcome.status > 0 or outcome.status == -signal.SIGABRT


def _missing(pattern: str, outcome: Outcome) -> str | None:
    if re.search(pattern, outcome.output, re.DOTALL):
        return None
    return f"did not print {pattern!r}"
