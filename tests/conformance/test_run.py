"""Checks that each way in which a program can end comes back from CTest as it was."""

import signal
import tempfile
import time
import unittest
from pathlib import Path

from .run import ACC_RS, LIBGOMP, Outcome, Runner
from .suite import Suite, Test


def _run(
    scripts: list[tuple[Test, str]], runtime: str = LIBGOMP, timeout: int = 60, limit: int = 600
) -> dict[str, Outcome]:
    with tempfile.TemporaryDirectory(prefix="with blank") as folder:
        suite = Suite(Path(folder))
        for test, script in scripts:
            program = suite.program(test)
            program.parent.mkdir(parents=True, exist_ok=True)
            program.write_text(f"#!/bin/sh\n{script}\n")
            program.chmod(0o755)
        runner = Runner(suite, {}, Path("libm.so.6"), 4, timeout, int(time.time()) + limit)
        return runner.run(runtime, [test for test, _ in scripts])


class Running(unittest.TestCase):
    def test_status_and_output_are_kept(self) -> None:
        scripts = [
            (Test("c++/passes.C", {"WORD": "a; b"}), 'echo "$WORD"; echo more >&2'),
            (Test("c/fails.c"), "exit 255"),
            (Test("c/killed.c"), "kill -TERM $$"),
        ]
        expected = {
            "c++/passes.C": Outcome(0, "a; b\nmore\n"),
            "c/fails.c": Outcome(255, ""),
            "c/killed.c": Outcome(-signal.SIGTERM, ""),
        }
        self.assertEqual(_run(scripts), expected)

    def test_only_our_runs_preload_the_library(self) -> None:
        scripts = [(Test("a"), 'echo "$LD_PRELOAD"')]
        self.assertEqual(_run(scripts, ACC_RS)["a"].output, "libm.so.6\n")
        self.assertEqual(_run(scripts, LIBGOMP)["a"].output, "\n")

    def test_a_hang_is_ended(self) -> None:
        self.assertIsNone(_run([(Test("hangs"), "sleep 600")], timeout=3)["hangs"].status)

    def test_nothing_starts_after_the_deadline(self) -> None:
        self.assertEqual(_run([(Test("late"), "")], limit=-1), {})

    def test_timed_tests_run_alone(self) -> None:
        script = "mkdir busy && sleep 0.2 && rmdir busy"
        outcomes = _run([(Test(name, is_timed=True), script) for name in "abc"])
        self.assertEqual([outcome.status for outcome in outcomes.values()], [0, 0, 0])
